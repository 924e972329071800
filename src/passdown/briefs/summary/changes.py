"""Offering what was changed, in the words that explain it: commit messages, documents and the edits themselves."""

from bisect import bisect
from collections import Counter

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import quote
from passdown.briefs.summary.lines import quote_line
from passdown.briefs.summary.outcomes import ending
from passdown.briefs.summary.plans import document_piece
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import ACCOUNT, PAGE
from passdown.contract import Call
from passdown.contract.text import clip
from passdown.extract.commands import Run, message_in
from passdown.extract.edits import content_of, edit_of, gist_of, words_changed

DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")
_MESSAGE = ACCOUNT._replace(reach=700, ending=0)
_MOST_EDITS = 8  # of one file


def commit_piece(telling: Telling, call: Call, command: str, run: Run) -> Piece:
    what, result = "git commit" if run.git == "commit" else " ".join(run.words[:3]), ending(telling, call)
    fade = telling.fade(call, 80, 0.6)
    message = telling.view.text(message_in(command, run))
    subject, _, body = message.partition("\n")
    quoted = quote_line(call, f"$ {what} → {result}", 2.8 * fade, lead=". Its message:")
    return quoted.offer(body if subject[:60] in result else message, _MESSAGE, 2.2 * fade)


class _File(Piece):
    __slots__ = ()

    def render(self) -> str:
        shown = [edit.text for edit in reversed(self.children) if edit.chosen]
        if len(shown) > 1:
            return "\n".join([f"{self.text}:", *map(quote, shown)])
        return ": ".join([self.text, *shown])


class Edits:
    """One line for each file in each episode. It is given the edits from the latest back."""

    def __init__(self, telling: Telling) -> None:
        self._telling = telling
        self._episodes = [request.seq for request in telling.story.requests]
        self._lines: dict[tuple[str, int], _File] = {}
        self._later: Counter[str] = Counter()
        self._alike: Counter[frozenset[str]] = Counter()
        self._removed_later: dict[str, set[str]] = {}
        self._rewritten: set[str] = set()

    def offer(self, call: Call) -> list[Piece]:
        telling = self._telling
        paths = clip(", ".join(telling.paths(call.files_changed)), 200)
        if call.files_changed[0] in telling.story.removed and len(call.files_changed) == 1:
            return []
        if paths in self._rewritten or self._later[paths] >= _MOST_EDITS:
            return []
        args = telling.view.args(call)
        edit = edit_of(args)
        if edit.writes_all:
            self._rewritten.add(paths)
        if edit.writes_all and paths.endswith(DOCUMENTS):
            return self._document(call, paths, content_of(args))
        undone = self._removed_later.setdefault(paths, set())
        standing = [line for line in edit.added if line not in undone]
        undone.update(edit.removed)
        if edit.added and not standing:
            return []
        gist, is_fair = gist_of(edit._replace(added=standing))
        worth = (1.35 if is_fair else 0.9) * telling.fade(call, 40, 0.7) * 0.85 ** self._later[paths]
        worth *= max(0.7, 0.9 ** self._alike[words := words_changed(edit)])
        worth *= 0.8 if "test" in paths or "spec" in paths or paths.startswith("/tmp/") else 1
        worth = max(worth, 2.5 * telling.fade(call, 2))
        self._later[paths] += 1
        self._alike[words] += 1

        key = paths, bisect(self._episodes, call.seq)
        is_new = key not in self._lines
        if is_new:
            label = f"[{call.id}] {'Wrote' if edit.writes_all else 'Edited'} {paths}"
            value = 0.0 if gist else 0.2 * worth * len(label) / 100
            self._lines[key] = _File(label, value, section="story", order=call.seq, entries=(call.id,), whole=False)
        if gist:
            piece = Piece(gist, worth * (len(gist) + 8) / 100, entries=(call.id,), whole=False, said=gist)
            self._lines[key].add(piece, inline=True)
        return [self._lines[key]] if is_new else []

    def _document(self, call: Call, path: str, content: str) -> list[Piece]:
        telling = self._telling
        was_put = any(plan.text.strip()[:200] == content.strip()[:200] for plan in telling.story.plans.values())
        if was_put or not telling.may_read(content):
            return []
        return [document_piece(telling, call, f"Wrote {path}:", content, PAGE, 1.9 * telling.fade(call, 40, 0.7))]
