"""The pages that show what crossed: one handoff, and a transcript that someone drops in."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Response, UploadFile

from passdown.audits import audit, audit_handoff, marked
from passdown.audits.reports.terminal import headline, survival, where
from passdown.briefs import Brief, redact
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.contract import PassdownError
from passdown.extract import extract
from passdown.handoffs.parcel import attempt_of
from passdown.handoffs.trails import Stop
from passdown.runs import Run, overview
from passdown.server.board.rendering import render
from passdown.server.web.caller import Caller, Calling
from passdown.server.web.guard import largest_upload
from passdown.server.web.sessions import check_form
from passdown.transcripts import FORMATS, list_conversations
from passdown.transcripts.conversations import pick

router = APIRouter()

_LISTED_OF_A_FATE = 40
_CONVERSATIONS_LISTED = 1000


@router.get("/handoffs/{handoff_id}")
def handoff_page(caller: Calling, handoff_id: str, attempt: Annotated[int | None, Query(ge=1)] = None) -> Response:
    run = caller.run_of(handoff_id)
    summary = run.summary()  # First, since a decision names its last event as the state that was seen.
    handoff = run.delegation(handoff_id)
    chosen = attempt_of(handoff, attempt) if handoff.attempts else None
    crossing = overview.crossing(run, handoff, chosen)
    shown: dict[str, Any] = {"attempt": chosen, "crossing": crossing}
    if chosen:
        brief = run.shown(handoff, chosen.number)
        losses = [loss for loss in audit_handoff(run, handoff).losses if chosen.number in (loss.hop, *loss.also_at)]
        later = sum(len(text) + 1 for _, text in crossing.updates if text)
        shown |= {"brief": brief, "first_text": brief.text[: len(brief.text) - later], "losses": losses}
        shown |= {"receipt": run.receipt(handoff, chosen.number), **_left_out(run, brief, crossing.losses)}
    result = run.read(handoff.result) if handoff.result else None
    return render(caller, "handoff", run=summary, handoff=handoff, result=result, marked=marked, **shown)


@router.get("/audit")
def audit_form(caller: Calling) -> Response:
    return render(caller, "audit", **_blank_form(caller))


@router.post("/audit")
def audit_file(
    caller: Calling,
    file: UploadFile,
    task: Annotated[str, Form()] = "",
    conversation: Annotated[str, Form()] = "",
    source_format: Annotated[str, Form()] = "",
    form_key: Annotated[str, Form()] = "",
) -> Response:
    check_form(caller.request, form_key)
    name = file.filename or "transcript"
    page = _blank_form(caller) | {"task": task, "source_format": source_format, "name": name}
    try:
        # As bytes: text would be taken for the path of a file on the server.
        found = list_conversations(file.file.read(), source_format=source_format or None)
        chosen = pick(found, conversation or 1)
        if len(found) > 1:
            name = f"{name} #{chosen.number}"
            labels = [(each.number, redact(each.label)) for each in found[:_CONVERSATIONS_LISTED]]
            page |= {"conversations": labels, "conversation": chosen.number, "held": len(found)}
        transcript = chosen.read()
        report = audit(transcript, name=name)
        brief = compile_brief(extract(transcript), Assignment(task=task.strip()))
    except PassdownError as error:
        # The reader's advice is for a command line, and this form has the same choices.
        cause = re.sub(r"[;:,.] [^;:,.]*--[a-z].*", "", str(error), flags=re.DOTALL)
        return render(caller, "audit", 422, **page | {"fault": f"{name}: {cause}"})
    helpers: dict[str, Any] = {"marked": marked, "survival": survival, "where": where, "headline": headline(report)}
    return render(caller, "audit", **page | helpers | {"report": report, "brief": brief})


def _blank_form(caller: Caller) -> dict[str, Any]:
    most = largest_upload(caller.request.app.state.settings)
    texts = dict.fromkeys(("fault", "task", "source_format", "name"), "")
    return {"report": None, "conversations": [], "formats": FORMATS, "most": most, **texts}


def _left_out(run: Run, brief: Brief, losses: list[Stop]) -> dict[str, Any]:
    fates, missed = ("withheld", "shortened", "referenced"), losses[-_LISTED_OF_A_FATE:]
    listed = {fate: [item for item in brief.manifest if item.fate == fate][-_LISTED_OF_A_FATE:] for fate in fates}
    named = [*(item.id for each in listed.values() for item in each), *(stop.entry for stop in missed)]
    return {"left_out": listed, "missed": missed, "entries": overview.entries_named(run, named)}
