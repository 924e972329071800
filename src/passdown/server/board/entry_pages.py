"""One entry: whole, with its content, what followed from it, and what became of it at each hop."""

from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from fastapi import APIRouter, Response

from passdown.contract import Artifact, Entry, UsageError
from passdown.runs import Run, overview
from passdown.server.board.rendering import render
from passdown.server.web.caller import Calling

router = APIRouter()

# Nothing that can hold a script, as SVG and HTML can.
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_LONGEST_SHOWN = 200_000


class Preview(NamedTuple):
    is_image: bool = False
    text: str = ""


@router.get("/runs/{run_id}/entries/{entry_id}")
def entry_page(caller: Calling, run_id: str, entry_id: str) -> Response:
    run = caller.run(run_id)
    entry, stops = run.read(entry_id), run.trail(entry_id)
    return render(
        caller,
        "entry",
        run=run.summary(),
        entry=entry,
        links=overview.links_of(run, entry),
        preview=_preview(run, entry),
        stops=stops,
        stretches=[list(alike) for _, alike in groupby(stops, lambda stop: (stop.fate, stop.why))],
    )


@router.get("/runs/{run_id}/entries/{entry_id}/content")
def entry_content(caller: Calling, run_id: str, entry_id: str) -> Response:
    run = caller.run(run_id)
    content, entry = run.content(entry_id), run.read(entry_id)
    kind, name = getattr(entry, "media_type", ""), getattr(entry, "name", "") or entry.id
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"}
    return Response(content, 200, headers, kind if kind in _IMAGES else "application/octet-stream")


def _preview(run: Run, entry: Entry) -> Preview | None:
    """None if no bytes were stored."""
    if not isinstance(entry, Artifact):
        return None
    try:
        content = run.content(entry)
    except UsageError:
        return None
    if entry.media_type in _IMAGES or len(content) > _LONGEST_SHOWN or b"\0" in content:
        return Preview(is_image=entry.media_type in _IMAGES)
    try:
        return Preview(text=content.decode())
    except UnicodeDecodeError:
        return Preview()
