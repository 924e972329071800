import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def server():
    """A chat endpoint on loopback. `script` maps a prompt to a reply, a status, raw bytes, or None for silence."""
    released = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append({**request, "path": self.path, "key": self.headers["Authorization"]})
            answer = server.script(request["messages"][0]["content"])
            if answer is None:
                released.wait(30)
                return
            if answer is ConnectionResetError:
                return
            if isinstance(answer, tuple):
                status, retry_after, body = answer
                self.send_response(status)
                self.send_header("Retry-After", retry_after)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())
                return
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Retry-After", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            if not isinstance(answer, (int, bytes)):
                message = answer if isinstance(answer, dict) else {"content": answer}
                answer = json.dumps({"choices": [{"message": message}]}).encode()
            self.wfile.write(answer if isinstance(answer, bytes) else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        released.set()
        server.shutdown()
