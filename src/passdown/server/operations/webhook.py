"""Telling the operator's own address that something needs a person, signed as Standard Webhooks specifies."""

import base64
import binascii
import hmac
import json
import logging
import math
import time
from datetime import UTC, datetime
from hashlib import sha256
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, urlsplit

from passdown.contract import UsageError
from passdown.contract.retry_after import seconds_to_wait
from passdown.runs import Store
from passdown.runs.overview import Need
from passdown.server.operations import outbox
from passdown.server.settings import Settings

_TIMEOUT = 20
_PAUSE_AT_429 = 30
_SHORTEST_KEY = 16


class Webhook:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._address = urlsplit(settings.webhook_url)
        self._board = settings.public_url.rstrip("/")
        self._key = _key_of(settings.webhook_secret)
        self._quiet_until = 0.0

    def send_next(self) -> bool:
        """Whether there was anything to send."""
        if time.monotonic() < self._quiet_until or (notice := outbox.take(self._store)) is None:
            return False
        try:
            status, asked = self._post(notice.need)
            fault = "" if 200 <= status < 300 else f"status {status}"
        except (OSError, HTTPException, UnicodeError) as error:
            status, asked, fault = 0, None, type(error).__name__
        pause = min(_PAUSE_AT_429 * (status == 429) if asked is None else asked, outbox.LONGEST_PAUSE)
        if fault:
            self._quiet_until = math.inf if status == 410 else time.monotonic() + pause
            then = "is not used again until a restart" if status == 410 else "will be tried again"
            # The rest of the URL is often a secret.
            message = "the webhook at %s failed on attempt %d (%s), and %s"
            logging.getLogger("passdown").warning(message, self._address.hostname, notice.attempts, fault, then)
        outbox.finish(self._store, notice, delivered=not fault, at_least=pause)
        return True

    def _post(self, need: Need) -> tuple[int, float | None]:
        """The status, and how long the receiver asks to be left alone."""
        escalation = need.escalation
        link = f"{self._board}/runs/{quote(escalation.run_id, safe='')}" if self._board else None
        data = {**escalation.to_json(), "run_title": need.title, "url": link}
        when = datetime.fromtimestamp(escalation.at, UTC).isoformat()
        body = json.dumps({"type": f"escalation.{escalation.kind}", "timestamp": when, "data": data}).encode()
        message_id = "msg_" + sha256(f"{escalation.run_id} {escalation.seq}".encode()).hexdigest()[:32]
        now = str(int(time.time()))
        signature = hmac.digest(self._key, f"{message_id}.{now}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "user-agent": "passdown",
            "webhook-id": message_id,
            "webhook-timestamp": now,
            "webhook-signature": "v1," + base64.b64encode(signature).decode(),
        }
        # Not urllib, which would follow a redirect to an address that the operator never named.
        address = self._address
        connection = (HTTPSConnection if address.scheme == "https" else HTTPConnection)(
            address.netloc, timeout=_TIMEOUT
        )
        try:
            connection.request("POST", (address.path or "/") + (address.query and f"?{address.query}"), body, headers)
            response = connection.getresponse()
            return response.status, seconds_to_wait(response.getheader("retry-after"))
        finally:
            connection.close()


def _key_of(secret: str) -> bytes:
    try:
        key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    if len(key) < _SHORTEST_KEY:
        raise UsageError(
            f"a webhook needs PASSDOWN_WEBHOOK_SECRET, with {_SHORTEST_KEY} or more bytes in base64: "
            "`openssl rand -base64 32` makes one"
        )
    return key
