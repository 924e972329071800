"""Offering what others answered: a sub-agent's report, and a person's reply through a tool."""

from passdown.briefs.pieces import Piece
from passdown.briefs.summary.lines import line, quote_line
from passdown.briefs.summary.outcomes import ending
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import PAGE, REPORT
from passdown.contract import Call, Message
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line
from passdown.contract.values import leaves
from passdown.extract.unbacked import unbacked
from passdown.text.prose import states_rule

_CONCLUDES = lazy_pattern(r"(?i)summary|conclusion|recommend|key (?:finding|insight|point|decision)|root cause|verdict")
_SHORT_REPORT = 2500


def report_pieces(telling: Telling, call: Call, prompt: str) -> list[Piece]:
    view, task = telling.view, call.args.get("description")
    gist = clip(one_line(view.text(task if isinstance(task, str) else prompt)), 160)
    name = call.args.get("name") or call.args.get("subagent_type") or call.tool
    who = "a sub-agent" if name in ("Task", "Agent", "spawn_agent") else clip(one_line(view.text(str(name))), 60)
    is_running = call.id in telling.story.running
    report = _last_said(telling, call) if is_running else view.result(call)
    what = "what it has said so far" if is_running else "its report"
    quoted = quote_line(call, f'Asked {who} "{gist}"; {what}, unverified:')
    # What is short was written as a conclusion. What is long is mostly material for the work that followed.
    worth = (2.6 if len(report) < _SHORT_REPORT or telling.is_unexplained(call) else 1.6) * telling.fade(call, 40, 0.7)
    if telling.may_read(report):
        for passage in quoted.offer(telling.relative(report), REPORT, worth).passages:
            if passage.parent and _CONCLUDES.search(passage.parent.said[:60]):
                passage.raise_to(worth * REPORT.worth.get(passage.thought.kind, 0))
    told = quote_line(call, "Told a sub-agent:")
    told.order -= 0.5
    if len(gist) < len(prompt) and telling.may_read(prompt):
        told.offer(telling.relative(view.text(prompt)), PAGE, 0.7, lambda thought: 0.7 * states_rule(thought.text))
    return [told, quoted, *_contradiction(telling, call, report, prompt)]


def _contradiction(telling: Telling, call: Call, report: str, prompt: str) -> list[Piece]:
    found = unbacked(
        report, [entry for entry in telling.story.work_of.get(call.id, ()) if isinstance(entry, Call)], prompt
    )
    if not found:
        return []
    shown = f"{telling.label(found.call, 160)} → {ending(telling, found.call)}"
    piece = line([found.call], f"Its own log does not bear out the report {call.id}, as {found.why}: {shown}", 6)
    piece.order = call.seq + 0.5
    return [piece]


def _last_said(telling: Telling, call: Call) -> str:
    said = [
        entry.text
        for entry in telling.story.work_of.get(call.id, ())
        if isinstance(entry, Message) and entry.voice == "agent"
    ]
    return telling.view.text(said[-1]) if said else ""


def form_pieces(telling: Telling, call: Call) -> list[Piece]:
    """Any tool can claim to speak for the user. Where the log has the answer as their own turn, that is shown."""
    if any(each.asked and 0 < each.asked.seq - call.seq <= 2 for each in telling.story.episodes):
        return []
    asked = clip(one_line(" ".join(leaf for leaf in leaves(telling.view.args(call)) if "?" in leaf)), 400)
    answer = clip(one_line(telling.view.result(call)), 800)
    return [line([call], f'Asked the user "{asked}" → the tool says: {answer}', 3.5)]
