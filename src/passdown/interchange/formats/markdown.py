"""Lists and tables in Markdown, in which any text stays one value and can be read back exactly."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from passdown.contract import Json

_SPECIAL = re.compile(r"&(?=#|amp;|lt;)|<(?=[A-Za-z!/?])|\n|^\s|\s\Z|^[-—]\Z")
_ESCAPED = re.compile(r"<br ?/?>|&(amp|lt|#[0-9]{1,7});")
_NAMED = {"&": "&amp;", "<": "&lt;", "\n": "<br>"}
_FIELD = re.compile(r"[ \t]+[-*] ([A-Za-z_ ]{1,20}): (.*)")
_DIVIDER = re.compile(r":?-+:?")


def escape(text: str) -> str:
    marked = _SPECIAL.sub(lambda found: _NAMED.get(found[0]) or f"&#{ord(found[0])};", text)
    return marked if marked.isprintable() else "".join(c if c.isprintable() else f"&#{ord(c)};" for c in marked)


def unescape(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        name = found[1] or found[0]
        if name.startswith("#"):
            return chr(int(name[1:])) if int(name[1:]) < 0x110000 else found[0]
        return {"amp": "&", "lt": "<"}.get(name, "\n")

    return _ESCAPED.sub(character, text.strip(" \t"))


def item_lines(item: Mapping[str, Json]) -> Iterator[str]:
    """The text as a list item, and each other field under it. A list's values get a line each."""
    yield f"- {escape(item['text'])}"
    for name, values in item.items():
        for value in () if name == "text" else values if isinstance(values, list) else [values]:
            yield f"  - {name}: {escape(str(value))}"


def read_items(lines: Iterable[str]) -> tuple[list[list[tuple[str, str]]], list[str]]:
    """Each item's fields, and the lines that belong to none."""
    items: list[list[tuple[str, str]]] = []
    rest = []
    for line in lines:
        if line.startswith(("- ", "* ")):
            items.append([("text", unescape(line[2:]))])
        elif items and (found := _FIELD.fullmatch(line)):
            items[-1].append((found[1].strip().lower(), unescape(found[2])))
        else:
            rest.append(line)
    return items, rest


def table_lines(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    # AAHP's tools split a row at every bar, so a backslash before one would not do.
    body = ([escape(cell).replace("|", "&#124;") or "-" for cell in row] for row in rows)
    cells = [columns, ["---"] * len(columns), *body]
    return [f"| {' | '.join(row)} |" for row in cells]


def read_tables(lines: Sequence[str], columns: set[str]) -> tuple[list[tuple[int, dict[str, str]]], list[str]]:
    """The rows, with their line numbers, of each table that has these columns, and every other line."""
    rows, rest = [], []
    header: list[str] = []
    for number, line in enumerate(lines, 1):
        bare = line.strip(" \t")
        cells = [cell.strip(" \t") for cell in re.split(r"(?<!\\)\|", bare)[1 : -1 if bare.endswith("|") else None]]
        names = [cell.strip("*").lower() for cell in cells]
        if not bare.startswith("|"):
            header = []
        elif not header and columns <= set(names):
            header = names
            continue
        if not header:
            rest.append(line)
        elif not all(map(_DIVIDER.fullmatch, cells)):
            filled = ((name, cell) for name, cell in zip(header, cells, strict=False) if cell not in ("-", "—"))
            rows.append((number, {name: unescape(cell.replace("\\|", "|")) for name, cell in filled}))
    return rows, rest
