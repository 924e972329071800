"""A private PostgreSQL cluster on a free loopback port."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "s3cret-word"


class Cluster:
    def __init__(self):
        self._programs = _find_programs()
        # PostgreSQL refuses to run as root, and its own user cannot enter pytest's temporary folders.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="passdown-postgres-"))
        self._data = self._folder / "data"
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = _free_port()
        self.url = f"postgresql://passdown:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=password", "--pwfile=password"]
        self.run("initdb", "--username=passdown", *options, self._data)
        with (self._data / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
        self.start()

    def start(self):
        self.run("pg_ctl", "start", "--wait", "-D", self._data, "-l", "log")

    def crash(self):
        """Stop with no checkpoint, so that the next start has to recover."""
        self.run("pg_ctl", "stop", "--wait", "-m", "immediate", "-D", self._data)

    def empty(self):
        """The URL of a database that has no store in it."""
        self.sql("DROP SCHEMA IF EXISTS passdown CASCADE")
        return self.url

    def sql(self, statement, *params):
        import psycopg

        with psycopg.connect(self.url, autocommit=True, options="-c search_path=passdown") as connection:
            cursor = connection.execute(statement, params or None)
            return cursor.fetchall() if cursor.description else None

    def remove(self):
        if (self._data / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def run(self, program, *args, stdin=None):
        """Run one of PostgreSQL's programs, and return what it printed."""
        options = {"cwd": self._folder, "user": self._user, "capture_output": True, "encoding": "utf-8", "timeout": 180}
        done = subprocess.run([self._programs / program, *args], input=stdin, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@contextmanager
def pgbouncer(cluster, folder, mode):
    """The URL of a pooler with two server connections, which it hands out in turn."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed: apt-get install pgbouncer")
    port = _free_port()
    (folder / "users").write_text(f'"passdown" "{PASSWORD}"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = plain\nauth_file = {folder / 'users'}\npool_mode = {mode}\n"
        f"default_pool_size = {2 if mode == 'transaction' else 30}\nserver_round_robin = 1\n"
        "log_connections = 0\nlog_disconnections = 0\n"
    )
    as_user = ["-u", "postgres"] if os.geteuid() == 0 else []
    with subprocess.Popen([program, *as_user, folder / "pgbouncer.ini"], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("process up" in line for line in process.stderr), "PgBouncer did not start"
            yield cluster.empty().replace(f":{cluster.port}/", f":{port}/")
        finally:
            process.kill()


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _find_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if found[-1]:
        return Path(found[-1]).parent
    if os.environ.get("CI"):
        pytest.fail("PostgreSQL is not installed, and CI must not skip its tests")
    pytest.skip("PostgreSQL is not installed: apt-get install postgresql")


_running = []


@pytest.fixture(scope="session")
def cluster():
    """One for each test process, however many folders import this fixture."""
    if _running:
        yield _running[0]
        return
    _running.append(Cluster())
    yield _running[0]
    _running.pop().remove()


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    """Where to open a new store, once for each back end."""
    return str(tmp_path / "store.db") if request.param == "sqlite" else request.getfixturevalue("cluster").empty()
