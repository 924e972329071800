"""The board's buttons."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel
from starlette.responses import JSONResponse, RedirectResponse

from passdown.contract import Call, Entry
from passdown.contract.text import clip, one_line, printable
from passdown.runs.overview import known_agents, outcome_of_need
from passdown.server.api.bodies import Count
from passdown.server.board.wording import gist, run_url
from passdown.server.web.caller import Calling
from passdown.server.web.sessions import check_form, page_on_board
from passdown.text.redaction import redact

router = APIRouter()


class Pressed(BaseModel):
    action: Literal[
        "approve", "refuse", "lift", "answer", "took_effect", "no_effect", "retry", "reassign", "cancel", "dismiss"
    ]
    about: str = ""
    """The call, rule, question or handoff."""
    escalation: int = 0
    text: str = ""
    """The reason, the answer, or the new receiver."""
    seen: Count | None = None
    back: str = ""
    form_key: str = ""


@router.post("/runs/{run_id}/actions")
def act(caller: Calling, run_id: str, form: Annotated[Pressed, Form()]) -> Response:
    check_form(caller.request, form.form_key)
    run = caller.run(run_id)
    person, about, text = caller.decisions(run, form.seen), form.about, form.text.replace("\r\n", "\n").strip()

    def refuse() -> str:
        person.dismiss(form.escalation, text)
        return f"Refused {_label(run.read(about))}."

    def dismiss() -> str:
        person.dismiss(form.escalation, text)
        return "Dismissed."

    def answer() -> str:
        person.answer(about, text)
        return f"Answered {_label(run.read(about))}."

    def reassign() -> str:
        is_new = text not in known_agents(run, elsewhere=caller.principal.run_id is None)
        queued = f"Queued {_quoted(person.retry(about, text).task)} for {text}."
        return f"{queued} No agent of that name has been seen lately." if is_new else queued

    actions: dict[str, Callable[[], str]] = {
        "approve": lambda: f"Approved {_label(person.approve(about, text))} once.",
        "refuse": refuse,
        "lift": lambda: f"Lifted rule {about}, {_label(person.lift(about, text))}.",
        "answer": answer,
        "took_effect": lambda: f"Settled {_label(person.settle(about, 'ok'))}: it took effect.",
        "no_effect": lambda: f"Settled {_label(person.settle(about, 'failed'))}: it can be tried again.",
        "retry": lambda: f"Queued {_quoted(person.retry(about).task)} again.",
        "reassign": reassign,
        "cancel": lambda: f"Canceled {_quoted(person.cancel(about, text).task)}.",
        "dismiss": dismiss,
    }
    outcome = actions[form.action]()
    if caller.request.headers.get("accept") == "application/json":
        return JSONResponse({"detail": printable(outcome)})
    return RedirectResponse(form.back if page_on_board(form.back) == form.back else run_url(run.id), 303)


@router.get("/runs/{run_id}/needs/{seq}")
def need_outcome(caller: Calling, run_id: str, seq: int) -> Response:
    """For a card that has been resolved while its page was open."""
    return JSONResponse({"detail": printable(outcome_of_need(caller.run(run_id), seq))})


def _label(entry: Entry) -> str:
    return gist(entry) if isinstance(entry, Call) else _quoted(gist(entry))


def _quoted(text: str) -> str:
    return f"“{clip(one_line(redact(text[:2000])), 80)}”"
