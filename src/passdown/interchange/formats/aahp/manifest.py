"""What reading and writing MANIFEST.json share."""

from hashlib import sha256

from passdown.contract.text import clip, one_line

MANIFEST = "MANIFEST.json"
LOCK = "HANDOFF.lock"
EXPORTER = "passdown"
SECTION_PREFIX = "passdown_"
"""Starts the name of each section whose list items are entries of one kind."""


def checksum(content: bytes) -> str:
    """Without carriage returns, so that a checkout on Windows gives the same."""
    return "sha256:" + sha256(content.replace(b"\r", b"")).hexdigest()


def task_title(text: str) -> str:
    return clip(one_line(text), 200) or "Untitled"
