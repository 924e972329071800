"""From a file or its bytes to text: gzip, encodings and the size limit."""

import codecs
import io
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO, TypeAlias

from passdown.contract.errors import TranscriptError

File: TypeAlias = str | os.PathLike[str] | bytes
"""A path, or a file's content."""

MAX_BYTES = 512 * 2**20
_CHUNK = 2**18
_SAMPLE = 4096
_GZIP = b"\x1f\x8b"
_CONTROLS = bytes([*range(7), *range(14, 27), *range(28, 32)])
# Western text has a few such bytes, and other scripts have runs of them.
_ANOTHER_SCRIPT = re.compile(rb"[\x80-\xff]{5}")
_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh9")


def read_text(source: File) -> str:
    """The text of a file, however it was compressed or encoded, with `\\n` for each line ending."""

    def refuse(problem: str) -> None:
        raise TranscriptError(problem)

    return unix_newlines("".join(read_lines(source, refuse)))


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(source: File, warn: Callable[[str], None]) -> Iterator[str]:
    """The lines of a file, each with its `\\n`, without holding all of it."""
    unfinished: list[bytes] = []
    warned = False

    def decode(line: bytes) -> str:
        nonlocal warned
        try:
            return line.decode()
        except UnicodeDecodeError:
            if not warned and (warned := bool(_ANOTHER_SCRIPT.search(line))):
                warn("some text is garbled, as it is neither Unicode nor Windows-1252: save the file as UTF-8")
            return _repaired(line)

    for chunk in _as_utf8(_chunks(source, warn)):
        lines = io.BytesIO(chunk).readlines()
        rest = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        if lines:
            lines[0] = b"".join([*unfinished, lines[0]])
            unfinished.clear()
            yield from map(decode, lines)
        unfinished.append(rest)
    last = decode(b"".join(unfinished))
    unfinished.clear()
    yield last


def _repaired(line: bytes) -> str:
    repaired = line.decode(errors="replace")
    # With no valid UTF-8 beyond ASCII, this is a Windows code page rather than damage.
    return line.decode("cp1252", "replace") if repaired.replace("\ufffd", "").isascii() else repaired


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    encoding = json.detect_encoding(first)
    recode: Callable[[bytes], bytes] = bytes
    if not encoding.startswith("utf-8"):
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        recode = lambda chunk: decoder.decode(chunk).encode()  # noqa: E731
    raw, first = first[:_SAMPLE], recode(first).removeprefix(codecs.BOM_UTF8)
    if raw.startswith(_BINARY_STARTS) or _is_binary(first[:_SAMPLE], guessed=encoding.endswith(("-le", "-be"))):
        raise TranscriptError("this is a binary file, not text")
    yield first
    yield from map(recode, chunks)


def _is_binary(sample: bytes, *, guessed: bool) -> bool:
    # Any bytes at all decode as UTF-16, so without a byte order mark it has to look like Latin text.
    if guessed and len(sample.decode(errors="ignore").encode("ascii", "ignore")) < len(sample) / 2:
        return True
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > len(sample) / 50


def _chunks(source: File, warn: Callable[[str], None]) -> Iterator[bytes]:
    try:
        with _open(source) as file:
            _check_size(file.seek(0, os.SEEK_END))
            file.seek(0)
            zipped = file.read(2) == _GZIP
            file.seek(0)
            yield from _gunzip(file, warn) if zipped else iter(lambda: file.read(_CHUNK), b"")
    except OSError as error:
        raise TranscriptError(f"cannot read {source!s:.200}: {error.strerror or error}") from None


def _open(source: File) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        file = open(source, "rb")  # noqa: PTH123, SIM115 - the caller closes it, and pathlib is slow to import
    except ValueError as error:
        raise TranscriptError(f"{source!r:.200} is not a path: {error}") from None
    if file.seekable():
        return file
    with file:  # A pipe, such as the shell's <(...).
        return io.BytesIO(file.read(MAX_BYTES + 1))


def _gunzip(file: BinaryIO, warn: Callable[[str], None]) -> Iterator[bytes]:
    import gzip
    import zlib

    def unpacked() -> Iterator[bytes]:
        file.seek(0)
        with gzip.GzipFile(fileobj=file) as stream:
            yield from iter(lambda: stream.read1(_CHUNK), b"")

    try:
        # The size in the trailer is not to be trusted. Measuring first is quick, and parsing too much is not.
        size = 0
        try:
            for chunk in unpacked():
                size += len(chunk)
                _check_size(size, " once unzipped")
        except EOFError:
            warn("the gzip file is cut short")
        yield from unpacked()
    except EOFError:
        return
    except (gzip.BadGzipFile, zlib.error) as error:
        raise TranscriptError(f"the gzip file is damaged: {error}") from None


def _check_size(size: int, when: str = "") -> None:
    if size > MAX_BYTES:
        raise TranscriptError(f"the input is larger than the limit of {MAX_BYTES // 2**20} MB{when}")
