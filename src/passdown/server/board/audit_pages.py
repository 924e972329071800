"""The pages that show what crossed: one handoff, and a transcript that someone drops in."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Response, UploadFile

from passdown.audits import audit, audit_handoff, marked
from passdown.audits.terminal import headline, survival
from passdown.briefs import Brief
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.contract import PassdownError
from passdown.extract import extract
from passdown.runs import Run, overview
from passdown.runs.handoffs.parcel import attempt_of
from passdown.server.board.rendering import render
from passdown.server.web.caller import Calling
from passdown.server.web.sessions import check_form
from passdown.transcripts import read_transcript

router = APIRouter()

_LISTED_OF_A_FATE = 40


@router.get("/handoffs/{handoff_id}")
def handoff_page(caller: Calling, handoff_id: str, attempt: Annotated[int | None, Query(ge=1)] = None) -> Response:
    run = caller.run_of(handoff_id)
    handoff, summary = run.delegation(handoff_id), run.summary()
    shown: dict[str, Any] = {"attempt": None}
    if handoff.attempts:
        chosen = attempt_of(handoff, attempt)
        brief = run.shown(handoff, chosen.number)
        losses = [loss for loss in audit_handoff(run, handoff).losses if chosen.number in (loss.hop, *loss.also_at)]
        shown = {"attempt": chosen, "brief": brief, "receipt": run.receipt(handoff, chosen.number), "losses": losses}
        shown |= _left_out(run, brief)
    result = run.read(handoff.result) if handoff.result else None
    return render(caller, "handoff", run=summary, handoff=handoff, result=result, marked=marked, **shown)


@router.get("/audit")
def audit_form(caller: Calling) -> Response:
    return render(caller, "audit", report=None, fault="", task="", most=caller.request.app.state.settings.max_body)


@router.post("/audit")
def audit_file(
    caller: Calling, file: UploadFile, task: Annotated[str, Form()] = "", form_key: Annotated[str, Form()] = ""
) -> Response:
    check_form(caller.request, form_key)
    form: dict[str, Any] = {"task": task, "most": caller.request.app.state.settings.max_body}
    try:
        # As bytes: text would be taken for the path of a file on the server.
        transcript = read_transcript(file.file.read())
        report = audit(transcript, name=file.filename or "transcript")
        brief = compile_brief(extract(transcript), Assignment(task=task.strip()))
    except PassdownError as error:
        return render(caller, "audit", 422, report=None, fault=f"{file.filename or 'The file'}: {error}", **form)
    helpers: dict[str, Any] = {"marked": marked, "survival": survival, "headline": headline(report)}
    return render(caller, "audit", report=report, brief=brief, fault="", **helpers, **form)


def _left_out(run: Run, brief: Brief) -> dict[str, Any]:
    fates = ("withheld", "shortened", "referenced")
    listed = {fate: [item for item in brief.manifest if item.fate == fate][-_LISTED_OF_A_FATE:] for fate in fates}
    return {
        "left_out": listed,
        "entries": overview.entries_named(run, [item.id for each in listed.values() for item in each]),
    }
