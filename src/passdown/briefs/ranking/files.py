"""Shrinking file work to each file's path, what happened to it, and the symbols in it that mattered."""

import re
from collections import Counter
from collections.abc import Iterable

from passdown.briefs.pieces import Piece
from passdown.briefs.ranking.relevance import Relevance
from passdown.briefs.ranking.terms import definitions, file_name, find_terms
from passdown.briefs.view import View
from passdown.contract import Call, Entry
from passdown.contract.text import one_line

# A line of search output or of a stack trace, which ties the symbols on it to a file.
_LOCATED_LINE = re.compile(r'\n[ \t]{0,12}+(?:File ")?([\w./@+-]{3,200}\.\w{1,6})(?::|-\d+-|", line )(.{0,300})')
_MOST_FILES = 400
_MOST_SYMBOLS = 40
_MOST_NAMES = 30
_PLAIN_DEFINITION = 0.02
_DEFINED, _WRITTEN, _READ, _MATCHED = 4, 3, 2, 1


class _File:
    def __init__(self) -> None:
        self.changes: list[Call] = []
        self.reads: list[Call] = []
        self.sightings: list[Call] = []

    @property
    def calls(self) -> list[Call]:
        return self.changes or self.reads or self.sightings


class Files:
    def __init__(self, view: View, relevance: Relevance) -> None:
        self._view = view
        self._relevance = relevance
        folders = Counter(call.folder.rstrip("/") for call in view.of(Call) if call.folder)
        self.root = view.text(folders.most_common(1)[0][0]) if folders else _root_from_paths(view, relevance)
        self._files: dict[str, _File] = {}
        self._homes: dict[str, tuple[int, str]] = {}
        self._listed: dict[str, tuple[str, Entry]] = {}
        for call in view.of(Call):
            self._note(call)
        for entry_id, reading in relevance.readings.items():
            for path in (*reading.terms.paths, *reading.arg_terms.paths):
                known = self._listed.get(file_name(path))
                if not known or ("/" in path and "/" not in known[0]):
                    self._listed[file_name(path)] = (self.relative(path), view.by_id[entry_id])

    def relative(self, text: str) -> str:
        return text.replace(f"{self.root}/", "") if self.root else text

    def _file(self, path: str) -> tuple[str, _File]:
        path = self.relative(path).removeprefix("./")
        if path not in self._files:
            self._files[path] = _File()
        return path, self._files[path]

    def _note(self, call: Call) -> None:
        for path in call.files_changed:
            self._file(path)[1].changes.append(call)
        for path in call.files_read:
            self._file(path)[1].reads.append(call)
        if not (reading := self._relevance.readings.get(call.id)):
            return

        touched = call.files_changed or call.files_read
        if len(touched) == 1:
            path = self._file(touched[0])[0]
            code = reading.args if call.files_changed else reading.text
            self._house(definitions(code), _DEFINED, path)
            self._house(reading.arg_terms.symbols if call.files_changed else (), _WRITTEN, path)
            self._house(reading.terms.symbols if call.files_read or not call.error else (), _READ, path)
        else:
            for found, line in _LOCATED_LINE.findall("\n" + reading.text[:20_000]):
                path, file = self._file(found)
                file.sightings.append(call)
                self._house(find_terms(line).symbols, _MATCHED, path)

    def _house(self, symbols: Iterable[str], claim: int, path: str) -> None:
        """Each symbol is shown once, beside the file with the best and latest claim to it."""
        homes, home = self._homes, (claim, path)
        for symbol in symbols:
            if symbol not in homes or homes[symbol][0] <= claim:
                homes[symbol] = home

    def pieces(self) -> list[Piece]:
        symbols: dict[str, list[str]] = {}
        for symbol, (_, path) in self._homes.items():
            symbols.setdefault(path, []).append(symbol)
        paths = list(self._files)
        if len(paths) > _MOST_FILES:
            paths = sorted(paths, key=lambda path: self._relevance.focus(self._files[path].calls[-1]))[-_MOST_FILES:]
        pieces = [self._file_piece(path, self._files[path], symbols.get(path, [])) for path in paths]
        return pieces + self._listings()

    def _file_piece(self, path: str, file: _File, symbols: list[str]) -> Piece:
        relevance = self._relevance
        calls = file.calls
        last = calls[-1]
        if file.changes:
            verb, value, group = "changed", 1.0 + 2 * relevance.focus(last), 0
        elif file.reads:
            verb, value, group = "read", 0.5 * relevance.focus(last), 1
        else:
            verb, value, group = "seen", 0.0, 2
        times = f" ×{len(calls)}" if len(calls) > 1 and file.changes else ""
        shown = one_line(self._view.text(path))
        piece = Piece(
            f"[{last.id}] {verb}{times} {shown}",
            value + relevance.text_match(path),
            terms=relevance.terms_in(shown),
            section="files",
            order=group * 1e12 + last.seq,
            entries=tuple(call.id for call in file.changes + file.reads),
            whole=False,
            lead=": ",
        )
        unweighed = _PLAIN_DEFINITION * relevance.focus(last)
        weights = {symbol: relevance.weights.get(symbol, unweighed) for symbol in symbols}
        for symbol in sorted(symbols, key=lambda symbol: -weights[symbol])[:_MOST_SYMBOLS]:
            piece.add(Piece(symbol, terms={symbol: weights[symbol]}), inline=True)
        return piece

    def _listings(self) -> list[Piece]:
        """Files that were named somewhere and never opened, by folder."""
        opened = {file_name(path) for path, file in self._files.items() if file.changes or file.reads}
        weights = self._relevance.weights
        groups: dict[str, Piece] = {}
        for name in sorted(self._listed.keys() & weights.keys() - opened, key=lambda name: (-weights[name], name)):
            path, entry = self._listed[name]
            folder = path[: -len(name)]
            label = f"seen in {folder}" if folder else f"[{entry.id}] mentions"
            if label not in groups:
                groups[label] = Piece(
                    label, section="files", order=3e12 + bool(not folder) * 1e9 + entry.seq, lead=": "
                )
            if len(groups[label].children) < _MOST_NAMES:
                groups[label].add(Piece(name, terms={name: weights[name]}), inline=True)
        return list(groups.values())


def _root_from_paths(view: View, relevance: Relevance) -> str:
    """A file that appears both by a relative and by an absolute path gives the working folder away."""
    relative = {path for call in view.of(Call) for path in call.files_read + call.files_changed if path[0] not in "/~"}
    by_name = {file_name(path): "/" + path.removeprefix("./") for path in sorted(relative)}
    roots = Counter(
        path.removesuffix(ending)
        for reading in relevance.readings.values()
        for path in (*reading.terms.paths, *reading.arg_terms.paths)
        if path[0] == "/" and (ending := by_name.get(file_name(path))) and path.endswith(ending)
    )
    return roots.most_common(1)[0][0] if roots else ""
