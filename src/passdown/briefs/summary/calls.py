"""Offering calls: what failed and why, what was changed, what other agents reported, and what lookups returned."""

import re
from collections import Counter
from collections.abc import Container

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import quote
from passdown.briefs.summary.outcomes import SHORT_RESULT, ending
from passdown.briefs.summary.quotes import Quote, Voice
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import ACCOUNT, PROSE
from passdown.briefs.tables.lookups import Lookups
from passdown.briefs.tables.records import parsed
from passdown.briefs.tables.shaping import Shaper
from passdown.briefs.tables.wants import Wants
from passdown.calls import command_of
from passdown.contract import Call, Message
from passdown.contract.text import clip, one_line
from passdown.contract.values import leaves
from passdown.extract.commands import message_in, runs_of
from passdown.extract.failures import aim_of
from passdown.extract.progress import Plan
from passdown.extract.prose import LIST_MARK, states_rule
from passdown.extract.story import is_form, prompt_of
from passdown.extract.thoughts import Thought
from passdown.extract.todos import keeps_todos
from passdown.extract.words import STOP_WORDS, stems

_MOST_READ, _LEAST_READ, _CHARS_A_CALL = 2000, 60, 80
_JUST_NOW = 2  # No turn has yet said what came of a call this young.
_DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")
_COMMENT = re.compile(r'\s*(?://|# |/?\*+ |"""|-- )\s*\w+ \w')
_IS_TEST = re.compile(r"test|spec")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+[→\t]")
_ABOUT_THE_FAULT = re.compile(r"^(?:E |>)|[Ee]rror|FAIL|[Aa]ssert|[Ee]xpected|left:|right:")
_CONCLUDES = re.compile(
    r"(?i)summary|conclusion|recommend|key (?:finding|insight|point|decision)|root cause|verdict|answer"
)
_LIMITS = re.compile(r"(?i)limit|constraint|scope|non-goal|must|rule|risk|not ")
_REPORT = Voice({**ACCOUNT.worth, "statement": 0.7, "code": 0.08, "output": 0.15}, reach=1200, ending=0.9)
_PLAN = Voice({**PROSE.worth, "code": 0.12}, reach=4000, ending=0.8)
_PAGE = Voice({**PROSE.worth, "code": 0.05, "output": 0.12}, reach=700)
_DATA = Voice({**PROSE.worth, "code": 0.6, "output": 0.6}, reach=900)
_PLAN_WORTH = {"approved": 2.8, "proposed": 2.8, "not approved": 2.0, "replaced": 0.0, "shelved": 0.0}
_OLD_KEYS, _NEW_KEYS = ("old_string", "old_str", "old", "oldString"), ("new_string", "new_str", "new", "newString")
_CONTENT_KEYS = ("content", "file_text", "contents", "text")


class Calls:
    def __init__(self, telling: Telling, shown_elsewhere: Container[str]) -> None:
        self._telling = telling
        self._view = telling.view
        self.pieces: list[Piece] = []
        self.dead_ends: list[Piece] = []
        """The failures that nothing has overcome, the latest first."""
        self.done: list[Piece] = []
        """What changed the world outside its files, the latest first."""
        self.plans: list[Piece] = []

        story = telling.story
        calls = [call for call in self._view.of(Call) if call.id not in story.delegated]
        recent = min(_MOST_READ, max(_LEAST_READ, int(telling.rough_chars / _CHARS_A_CALL)))
        self._wants = Wants(self._view.readable)
        self._lookups = Lookups(calls[-recent:], self._wants, telling.age, self._view.result)
        self._narrow = sum(len(str(call.result)) for call in calls[-40:]) > 1.5 * telling.rough_chars
        self._on_files = any(call.files_changed or call.files_read for call in calls)
        self._changes: Counter[str] = Counter()
        self._allowance = telling.most_read
        self._answered = {each.asked.seq for each in story.episodes if each.asked}
        self._opening = {e.id for each in story.episodes for e in [e for e in each.entries if isinstance(e, Call)][:2]}
        self._last_words = max(
            (e.seq for e in self._view.readable if isinstance(e, Message) and e.voice == "agent"), default=0
        )
        # The same call made again says nothing new, so the last one stands for all.
        repeats: dict[object, list[Call]] = {}
        for count, call in enumerate(reversed(calls)):
            if call.outcome in ("failed", "denied") and call.id not in story.plans:
                if call.id not in story.overcome or count < recent:
                    aim = aim_of(call.tool, call.args), call.outcome, call.id in story.overcome
                    repeats.setdefault(aim, []).append(call)
            elif count < recent or call.id in story.plans or (count < _MOST_READ and self._lasts(call)):
                repeats.setdefault((call.tool, call.args, call.outcome), []).append(call)
        for same in repeats.values():
            if same[0].id not in shown_elsewhere:
                self._offer(same)

    def _lasts(self, call: Call) -> bool:
        """Whether it may matter long after: a report, a document, or a change to more than a file."""
        if call.files_changed or call.files_read:
            is_document = (call.files_changed or call.files_read)[0].endswith(_DOCUMENTS)
            return is_document and (bool(call.files_changed) or call.id in self._opening)
        return bool(call.changed or prompt_of(call) or is_form(call))

    def _offer(self, same: list[Call]) -> None:
        call, story = same[0], self._telling.story
        if plan := story.plans.get(call.id):
            self._offer_plan(plan)
        elif call.outcome in ("failed", "denied"):
            self._offer_failure(same)
        elif keeps_todos(call.tool, call.args) or call.unsettled:
            pass
        elif is_form(call):
            self._offer_form(call)
        elif prompt := prompt_of(call):
            self._offer_report(call, prompt)
        elif command := command_of(call.tool, call.args):
            self._offer_command(same, command)
        elif call.files_changed:
            self._offer_change(call)
        elif call.files_read:
            self._offer_reading(call)
        else:
            self._offer_result(same)

    def _head(self, same: list[Call], text: str, worth: float) -> Piece:
        call = same[0]
        line = f"[{call.id}] {text}"
        piece = Piece(line, worth * len(line) / 100, section="story", order=call.seq)
        piece.entries = tuple(each.id for each in same)
        piece.whole = "…" not in line and all(each.result == call.result for each in same)
        self.pieces.append(piece)
        return piece

    def _line(self, same: list[Call], worth: float, most: int = 130) -> Piece:
        call = same[0]
        said = f"{self._telling.label(call, most)}{f' ×{len(same)}' * (len(same) > 1)} → {ending(self._telling, call)}"
        piece = self._head(same, said, worth)
        piece.whole = piece.whole and one_line(self._view.result(call)[:2000]) in said
        return piece

    def _quote(self, call: Call, label: str, worth: float = 0.0, before: float = 0.0) -> Quote:
        line = f"[{call.id}] {label}"
        quoted = Quote(line, "story", call.seq - before, (call.id,), worth * len(line) / 100)
        quoted.whole = False
        self.pieces.append(quoted)
        return quoted

    def _may_read(self, text: str) -> bool:
        self._allowance -= min(len(text), 17_000)
        return self._allowance > -17_000

    def _offer_plan(self, plan: Plan) -> None:
        call, later = plan.call, plan.later
        status = {
            "approved": "approved by the user",
            "proposed": "put to the user, with no answer yet",
            "not approved": "NOT approved when it was put to the user",
            "replaced": "replaced by a later one",
            "shelved": "shelved by the user",
        }[plan.status]
        if later:
            status += f' (later, {later.request.id}: "{clip(one_line(self._view.text(later.words)), 200)}")'
        quoted = self._quote(call, f"Plan, {status}{':' if _PLAN_WORTH[plan.status] else '.'}", 1.5)
        if worth := _PLAN_WORTH[plan.status] * self._telling.fade(call, 150, 0.7):
            binding = plan.status != "not approved"
            quoted.offer(self._telling.relative(self._view.text(plan.text)), _PLAN, worth)
            for passage in quoted.passages if binding else ():
                lead = passage.parent.said if passage.parent else ""
                is_limit = states_rule(passage.said) or (len(lead) < 40 and _LIMITS.search(lead))
                is_step = passage.said[0].isdigit() and (
                    LIST_MARK.match(passage.said) or passage.thought.kind == "heading"
                )
                if is_limit or is_step:
                    passage.value = max(passage.value, (4.5 if is_limit else 3.2) * len(passage.text) / 100)
            self.plans += [quoted] * binding
        if call.outcome == "denied":
            self.dead_ends.append(quoted)

    def _offer_failure(self, same: list[Call]) -> None:
        call, telling = same[0], self._telling
        overcome = telling.story.overcome.get(call.id)
        ran = bool(runs_of(call.tool, call.args))
        # A missing file or a mistyped edit is a slip, where a failed program or request is a finding.
        weight = (
            1.0
            if ran or call.outcome == "denied"
            else 0.3
            if _names_a_file(call) or command_of(call.tool, call.args)
            else 1.3
        )
        if overcome and weight < 1:
            return
        piece = self._line(
            same, weight * (0.6 * telling.fade(call, 30, 0.5) if overcome else 3.0 * telling.fade(call, 15, 0.4)), 110
        )
        if overcome:
            piece.text += f" (later worked: {overcome.id})"
            piece.entries += (overcome.id,) * (overcome.id in telling.new)
            piece.whole = False
            return
        self.dead_ends.append(piece)
        if ran and telling.age(call) < _JUST_NOW:
            lines = [
                line
                for line in telling.relative(self._view.result(call))[-4000:].split("\n")
                if _ABOUT_THE_FAULT.search(line)
            ]
            for line in [line for line in dict.fromkeys(lines) if one_line(line) not in piece.text][-4:]:
                piece.add(Piece(quote(clip(line, 200)), 1.5 * min(len(line), 200) / 100))

    def _offer_form(self, call: Call) -> None:
        """Where the log has the answer as the user's own turn, that is shown instead."""
        if not any(0 < seq - call.seq <= 2 for seq in self._answered):
            asked = [leaf for leaf in leaves(self._view.args(call)) if "?" in leaf]
            answer = clip(one_line(self._view.result(call)), 800)
            self._head(
                [call], f'Asked the user "{clip(one_line(" ".join(asked)), 400)}" → the tool says: {answer}', 3.5
            )

    def _offer_report(self, call: Call, prompt: str) -> None:
        telling, report = self._telling, self._view.result(call)
        task = call.args.get("description")
        gist = clip(one_line(self._view.text(task if isinstance(task, str) else prompt)), 160)
        who = (
            call.args.get("name")
            or call.args.get("subagent_type")
            or ("a sub-agent" if call.tool in ("Task", "Agent") else call.tool)
        )
        label = f'Asked {clip(one_line(self._view.text(str(who))), 60)} "{gist}"; its report, unverified:'
        # What is short was written as a conclusion. What is long is mostly material for the work that followed.
        worth = (2.6 if len(report) < 2500 or call.seq > self._last_words else 1.9) * telling.fade(call, 40, 0.7)
        quoted = self._quote(call, label)
        if self._may_read(report):
            quoted.offer(telling.relative(report), _REPORT, worth)
            for passage in quoted.passages:
                if passage.parent and passage.parent is not quoted and _CONCLUDES.search(passage.parent.said[:60]):
                    passage.value = max(
                        passage.value, worth * _REPORT.worth.get(passage.thought.kind, 0) * len(passage.text) / 100
                    )
        if len(gist) < len(prompt) and self._may_read(prompt):
            asked = self._quote(call, "Told a sub-agent:", before=0.5)
            asked.offer(
                telling.relative(self._view.text(prompt)), _PAGE, 0.9, lambda thought: 0.5 * states_rule(thought.text)
            )

    def _offer_command(self, same: list[Call], command: str) -> None:
        call, telling = same[0], self._telling
        runs = runs_of(call.tool, call.args)
        if told := next((run for run in runs if run.git in ("commit", "pr")), None):
            what = "git commit" if told.git == "commit" else " ".join(told.words[:3])
            result = ending(telling, call)
            quoted = self._quote(call, f"$ {what} → {result}", 2.8 * telling.fade(call, 80, 0.6))
            message = self._view.text(message_in(command, told))
            subject = message.partition("\n")[0]
            body = message.removeprefix(subject).strip() if subject[:60] in result else message
            quoted.text += ". Its message:" * bool(body and not quoted.text.endswith("."))
            quoted.offer(body, ACCOUNT._replace(reach=700, ending=0), 2.2 * telling.fade(call, 80, 0.6))
            return
        unsaid = call.seq > self._last_words
        if not (unsaid or runs or call.changed) and len(self._view.result(call)) > SHORT_RESULT:
            return
        if call.changed:
            worth = (1.2 if call.files_changed else 1.9) * telling.fade(call, 40, 0.45)
        else:
            worth = (1.5 if any(run.check for run in runs) else 0.9 if runs else 0.4) * telling.fade(call, 15, 0.25)
        piece = self._line(same, max(worth, 2.5 * telling.fade(call, 2) * unsaid), 300 if call.files_changed else 130)
        if telling.age(call) < _JUST_NOW and unsaid and not piece.whole:
            self._add_output(piece, call, 1.2, from_end=bool(runs))

    def _add_output(self, piece: Piece, call: Call, worth: float, *, from_end: bool) -> None:
        result = self._telling.relative(self._view.result(call))
        if len(result) > SHORT_RESULT:
            lines = (
                [line for line in result[-1500:].split("\n")[1:] if line.strip()]
                if from_end and len(result) > 1500
                else [line for line in result[:1500].split("\n") if line.strip()]
            )
            piece.marks_gaps = True
            for start in range(0, len(lines), 4):
                text = quote("\n".join(clip(line, 200) for line in lines[start : start + 4]))
                distance = len(lines) - start - 4 if from_end else start
                piece.add(Piece(text, worth * 0.5 ** (max(distance, 0) / 4) * len(text) / 100))

    def _offer_change(self, call: Call) -> None:
        telling, args = self._telling, self._view.args(call)
        paths = clip(", ".join(telling.paths(call.files_changed)), 200)
        old, new, content = (
            next((args[k] for k in keys if isinstance(args.get(k), str)), "")
            for keys in (_OLD_KEYS, _NEW_KEYS, _CONTENT_KEYS)
        )
        if content and paths.endswith(_DOCUMENTS):
            is_plan = any(plan.text.strip()[:200] == content.strip()[:200] for plan in telling.story.plans.values())
            if not is_plan and self._may_read(content):
                self._quote(call, f"Wrote {paths}:").offer(content, _PAGE, 1.9 * telling.fade(call, 40, 0.7))
            return
        before = set(map(str.strip, old.split("\n")))
        if new or content:
            added = [line for line in (new or content)[:3000].split("\n") if line.strip() not in before]
        else:
            added = [line[1:] for leaf in leaves(args) for line in leaf[:3000].split("\n") if line.startswith("+")]
        # A comment says why, which the code does not.
        comments = [line for line in added if _COMMENT.match(line)]
        gist = clip(one_line(" ".join(comments if len(" ".join(comments)) > 60 else added)), 220)
        is_swap = bool(old) and len(old) + len(new) < 160 and "\n" not in old + new
        what = f": {one_line(old)} → {one_line(new)}" if is_swap else f", adding: {gist}" * bool(gist)
        worth = (1.4 if comments else 1.0) * telling.fade(call, 30, 0.6) * 0.6 ** self._changes[paths]
        self._changes[paths] += 1
        worth = max(worth * (0.7 if _IS_TEST.search(paths) else 1), 2.5 * telling.fade(call, 2))
        piece = self._head([call], f"{'Wrote' if content else 'Edited'} {paths}{what}", worth)
        piece.whole, piece.said = False, gist

    def _offer_reading(self, call: Call) -> None:
        """A document that the user pointed to often says what the work is."""
        telling = self._telling
        path = telling.paths(call.files_read)[0]
        if call.id in self._opening and path.endswith(_DOCUMENTS) and self._may_read(text := self._view.result(call)):
            page = _LINE_NUMBER.sub("", text[:20_000])
            self._quote(call, f"Read {path}:").offer(
                page, _PAGE._replace(reach=1200), 2.0 * telling.fade(call, 100, 0.7)
            )
        elif len(telling.story.calls) <= 6 or (call.seq > self._last_words and telling.age(call) < _JUST_NOW):
            piece = self._head([call], f"Read {path}", 2.0)
            piece.whole = False
            if len(telling.story.calls) <= 6:
                self._add_output(piece, call, 0.5, from_end=False)

    def _offer_result(self, same: list[Call]) -> None:
        call, telling = same[0], self._telling
        text = self._view.result(call).strip()
        most = 400 if call.changed else 160
        label = f"{'Done: ' * bool(call.changed and call.proven)}{telling.label(call, most)}"
        worth = 3.0 * telling.fade(call, 40, 0.4) if call.changed else 1.6 * telling.fade(call, 8, 0.1)
        if len(text) <= SHORT_RESULT or not call.proven:
            piece = self._head(same, f"{label}{f' ×{len(same)}' * (len(same) > 1)} → {ending(telling, call)}", worth)
            piece.whole = piece.whole and len(text) <= SHORT_RESULT
        elif not self._may_read(text):
            return
        elif data := parsed(text):
            piece = self._head(same, f"{label} →", worth if call.changed or text[0] == "[" else 0.0)
            piece.terms = {leaf: 0.0 for leaf in leaves(call.args) if leaf in label}
            # Where an agent works on files, it says what a lookup showed, and the rows are just the evidence.
            focus = self._lookups.focus(call) * (0.3 if self._on_files and call.seq < self._last_words else 1)
            value = self._view.value(data.value) if data.has_secret or self._view.has_hidden else data.value
            Shaper(self._wants, call, focus, self._narrow).add(piece, value)
        elif _is_prose(text) or not self._on_files:
            piece = self._quote(call, f"{label} →", worth if call.changed else 0.0)
            piece.whole = "…" not in label
            scale = (2.0 if call.id in self._opening else 1.3) * telling.fade(call, 6, 0.5)
            piece.offer(text, _PAGE if _is_prose(text) else _DATA, scale, self._on_topic)
        else:
            piece = self._head(same, f"{label} → ok", worth if call.changed else 0.5 * worth)
            piece.whole = False
            if telling.age(call) < _JUST_NOW and call.seq > self._last_words:
                self._add_output(piece, call, 1.0, from_end=False)
        if call.changed:
            self.done.append(piece)

    def _on_topic(self, thought: Thought) -> float:
        """A page is mostly beside the point. What answers the question has its words, and often a figure."""
        if thought.kind in ("code", "output"):
            return 0.0
        shared = len(self._wants.query.keys() & stems(thought.text))
        return min(1.2, 0.2 * shared) * (1.0 if any(map(str.isdigit, thought.text)) else 0.6)


def _names_a_file(call: Call) -> bool:
    return any("path" in key.lower() for key in call.args)


def _is_prose(text: str) -> bool:
    """Whether it reads like a ticket or a page, and not like code, a listing or a log."""
    words = text[:2000].lower().split()
    return len(words) > 20 and sum(map(STOP_WORDS.__contains__, words)) > 0.13 * len(words)
