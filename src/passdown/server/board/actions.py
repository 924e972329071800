"""The board's buttons."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel
from starlette.responses import JSONResponse, RedirectResponse

from passdown.server.board.wording import run_url
from passdown.server.web.caller import Calling
from passdown.server.web.sessions import check_form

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
    back: str = ""
    form_key: str = ""


@router.post("/runs/{run_id}/actions")
def act(caller: Calling, run_id: str, form: Annotated[Pressed, Form()]) -> Response:
    check_form(caller.request, form.form_key)
    run = caller.run(run_id)
    person, about, text = caller.decisions(run), form.about, form.text.replace("\r\n", "\n").strip()
    actions: dict[str, tuple[Callable[[], object], str]] = {
        "approve": (lambda: person.approve(about, text), f"Approved {about} once."),
        "refuse": (lambda: person.dismiss(form.escalation, text), f"Refused {about}."),
        "lift": (lambda: person.lift(about, text), f"Lifted rule {about}."),
        "answer": (lambda: person.answer(about, text), f"Answered {about}."),
        "took_effect": (lambda: person.settle(about, "ok"), f"Settled {about}: it took effect."),
        "no_effect": (lambda: person.settle(about, "failed"), f"Settled {about}: it can be tried again."),
        "retry": (lambda: person.retry(about), "Queued again."),
        "reassign": (lambda: person.retry(about, text), f"Queued for {text}."),
        "cancel": (lambda: person.cancel(about, text), "Canceled."),
        "dismiss": (lambda: person.dismiss(form.escalation, text), "Dismissed."),
    }
    perform, outcome = actions[form.action]
    perform()
    if caller.request.headers.get("accept") == "application/json":
        return JSONResponse({"detail": outcome})
    on_board = re.fullmatch(r"/|/(runs|handoffs)/[\w%.~-]+", form.back, re.ASCII)
    return RedirectResponse(form.back if on_board else run_url(run.id), 303)
