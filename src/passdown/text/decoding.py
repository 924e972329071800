"""From a file or its bytes to text: gzip, encodings and the size limit."""

import io
import json
import os
from collections.abc import Callable, Iterator
from typing import BinaryIO, TypeAlias, cast

from passdown.contract.errors import TranscriptError
from passdown.contract.patterns import lazy_pattern

File: TypeAlias = str | os.PathLike[str] | bytes
"""A path, or a file's content."""

MAX_BYTES = 512 * 2**20
_CHUNK = 2**18
_SAMPLE = 4096
_GZIP = b"\x1f\x8b"
_CONTROL = lazy_pattern(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
# Western text has a few bytes that are not UTF-8, and other scripts have runs of them.
_ANOTHER_SCRIPT = lazy_pattern(r"[\udc80-\udcff]{2}\S{0,4}[\udc80-\udcff]{3}")
_STRAY_BYTES = lazy_pattern(r"[\udc80-\udcff]+")


def read_text(source: File) -> str:
    """The text of a file, however it was compressed or encoded, with `\\n` for each line ending."""

    def refuse(problem: str) -> None:
        raise TranscriptError(problem)

    return unix_newlines("".join(read_lines(source, refuse)))


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(source: File, warn: Callable[[str], None]) -> Iterator[str]:
    """The lines of a file, each with its `\\n`, without holding all of it."""
    try:
        with _open(source) as file:
            _check_size(file.seek(0, os.SEEK_END))
            stream = _unzipped(file, warn) if _opening(file).startswith(_GZIP) else file
            encoding = json.detect_encoding(opening := _opening(stream))
            sample = opening.decode(encoding, "replace")
            # Any bytes at all decode as UTF-16, so without a byte order mark it has to open like a transcript.
            is_unlikely = encoding.endswith(("-le", "-be")) and not sample[:2].isascii()
            if is_unlikely or len(_CONTROL.findall(sample)) > len(sample) / 50:
                raise TranscriptError("this is a binary file, not text")
            errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
            warned = False
            for line in io.TextIOWrapper(stream, encoding, errors, newline="\n"):
                if line.isascii() or not _STRAY_BYTES.search(line):
                    yield line
                    continue
                if not warned and (warned := bool(_ANOTHER_SCRIPT.search(line))):
                    warn("some text is garbled, as it is neither Unicode nor Windows-1252: save the file as UTF-8")
                yield _STRAY_BYTES.sub(lambda run: run[0].encode(errors=errors).decode("cp1252", "replace"), line)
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


def _opening(stream: BinaryIO) -> bytes:
    stream.seek(0)
    opening = stream.read(_SAMPLE)
    stream.seek(0)
    return opening


def _unzipped(file: BinaryIO, warn: Callable[[str], None]) -> BinaryIO:
    import gzip
    import zlib

    stream, size = gzip.GzipFile(fileobj=file), 0
    try:
        # The size in the trailer is not to be trusted. Measuring first is quick, and parsing too much is not.
        while chunk := stream.read1(_CHUNK):
            size += len(chunk)
            _check_size(size, " once unzipped")
    except EOFError:
        warn("the gzip file is cut short")
        stream.seek(0)
        return io.BytesIO(stream.read(size))
    except (gzip.BadGzipFile, zlib.error) as error:
        raise TranscriptError(f"the gzip file is damaged: {error}") from None
    return cast("BinaryIO", stream)


def _check_size(size: int, when: str = "") -> None:
    if size > MAX_BYTES:
        raise TranscriptError(f"the input is larger than the limit of {MAX_BYTES // 2**20} MB{when}")
