"""Reading inside one folder and nowhere else, and writing without overwriting."""

import json
import math
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from passdown.contract import Json, TranscriptError
from passdown.contract.text import printable
from passdown.interchange.errors import InterchangeError
from passdown.text.decoding import read_text
from passdown.transcripts.parsing import json_problem

MOST_BYTES = 256 * 2**20


class Folder:
    """The names that it is asked for come from other people's files."""

    def __init__(self, path: Path, *, within: Path | None = None) -> None:
        self.path = Path(os.path.realpath(path))
        if within and not self.path.is_relative_to(os.path.realpath(within)):
            raise InterchangeError(f"{path} leads outside {within}")

    def has(self, name: str) -> bool:
        return os.path.lexists(self.path / name)

    def read(self, name: str) -> bytes:
        if not name.isprintable() or not (file := Path(os.path.realpath(self.path / name))).is_relative_to(self.path):
            raise InterchangeError(f"{name!r} leads outside the folder")
        try:
            if not file.is_file():
                raise InterchangeError(f"{name} is {'not a file' if file.exists() else 'missing'}")
            if file.stat().st_size > MOST_BYTES:
                raise InterchangeError(f"{name} is larger than {MOST_BYTES >> 20} MB")
            return file.read_bytes()
        except OSError as error:
            raise InterchangeError(f"{name} cannot be read ({error.strerror})") from None

    def text(self, name: str) -> str:
        return decode(self.read(name), name)


def text_of_file(path: Path) -> str:
    """A file that the user named, who may name a link."""
    real = Path(os.path.realpath(path))
    return Folder(real.parent).text(real.name)


def decode(content: bytes, name: str) -> str:
    try:
        return read_text(content) if content.strip() else ""
    except TranscriptError as error:
        raise InterchangeError(f"{name} cannot be read as text: {error}") from None


def parse_json(text: str) -> Json:
    def finite(number: str) -> float:
        if not math.isfinite(value := float(number)):
            raise ValueError(f"{number:.40} is not a finite number")
        return value

    try:
        return json.loads(text, parse_constant=finite, parse_float=finite)
    except json.JSONDecodeError as error:
        raise InterchangeError(json_problem(error).removeprefix("" if "\n" in text else "line 1, ")) from None
    except (ValueError, RecursionError) as error:
        raise InterchangeError(f"not valid JSON: {error}") from None


def json_text(value: Json, *, indent: int | None = 2) -> str:
    """Readable in any script, and escaped if it holds what a terminal or a reader of lines would act on."""
    text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False)
    return (text if printable(text) == text else json.dumps(value, indent=indent)) + "\n"


def require_free(paths: Iterable[Path], overwrite: bool) -> None:
    for path in paths:
        if path.is_dir():
            raise InterchangeError(f"{path} is a folder: name a file")
        if os.path.lexists(path) and not overwrite:
            raise InterchangeError(f"{path} exists already: choose another place, or say to overwrite it")


def write_files(files: Mapping[Path, str], overwrite: bool) -> None:
    """Nothing is written unless every name is free. Each file appears whole, and only you can read it."""
    try:
        require_free(files, overwrite)
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, "draft")
                draft.touch(mode=0o600)
                draft.write_bytes(text.encode())
                if not overwrite:
                    path.touch(exist_ok=False)  # Fails if another writer has got there since the check.
                draft.replace(path)
    except OSError as error:
        raise InterchangeError(f"cannot write {error.filename2 or error.filename}: {error.strerror}") from None
