"""Offering what was changed, in the words that explain it: commit messages, documents and comments."""

from collections import Counter
from collections.abc import Mapping

from passdown.briefs.pieces import Piece
from passdown.briefs.summary.lines import line, quote_line
from passdown.briefs.summary.outcomes import ending
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import ACCOUNT, PAGE
from passdown.contract import Call, Json
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line
from passdown.contract.values import leaves
from passdown.extract.commands import Run, message_in

DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")
_COMMENT = lazy_pattern(r'^\s{0,40}(?://|# |/?\*{1,3} |"""|-- )\s{0,9}\w{1,40} \w')
_OLD = ("old_string", "old_str", "old", "oldString")
_NEW = ("new_string", "new_str", "new", "newString")
_CONTENT = ("content", "file_text", "contents", "text")
_LONGEST_READ, _LONGEST_GIST, _LONGEST_SWAP = 3000, 220, 160
_MESSAGE = ACCOUNT._replace(reach=700, ending=0)


def commit_piece(telling: Telling, call: Call, command: str, run: Run) -> Piece:
    what, result = "git commit" if run.git == "commit" else " ".join(run.words[:3]), ending(telling, call)
    fade = telling.fade(call, 80, 0.6)
    message = telling.view.text(message_in(command, run))
    subject, _, body = message.partition("\n")
    quoted = quote_line(call, f"$ {what} → {result}", 2.8 * fade, lead=". Its message:")
    return quoted.offer(body if subject[:60] in result else message, _MESSAGE, 2.2 * fade)


def edit_pieces(telling: Telling, call: Call, later_edits: Counter[str]) -> list[Piece]:
    """`later_edits` counts those offered for each file. Each further one says less."""
    args = telling.view.args(call)
    paths = clip(", ".join(telling.paths(call.files_changed)), 200)
    old, new, content = _first(args, _OLD), _first(args, _NEW), _first(args, _CONTENT)
    if content and paths.endswith(DOCUMENTS):
        is_plan = any(plan.text.strip()[:200] == content.strip()[:200] for plan in telling.story.plans.values())
        if is_plan or not telling.may_read(content):
            return []
        return [quote_line(call, f"Wrote {paths}:").offer(content, PAGE, 1.9 * telling.fade(call, 40, 0.7))]

    if new or content:
        before = set(map(str.strip, old.split("\n")))
        added = [each for each in (new or content)[:_LONGEST_READ].split("\n") if each.strip() not in before]
    else:
        added = [each[1:] for leaf in leaves(args) for each in leaf[:_LONGEST_READ].split("\n") if each[:1] == "+"]
    # A comment says why, which the code does not.
    comments = " ".join(filter(_COMMENT.match, added))
    gist = clip(one_line(comments if len(comments) > 60 else " ".join(added)), _LONGEST_GIST)
    is_swap = bool(old and new) and len(old + new) < _LONGEST_SWAP and "\n" not in old + new
    what = f": {one_line(old)} → {one_line(new)}" if is_swap else f", adding: {gist}" * bool(gist)
    worth = (1.4 if comments else 1.0 if what else 0.2) * telling.fade(call, 30, 0.6) * 0.6 ** later_edits[paths]
    worth *= 0.7 if "test" in paths or "spec" in paths else 1
    later_edits[paths] += 1
    piece = line([call], f"{'Wrote' if content else 'Edited'} {paths}{what}", max(worth, 2.5 * telling.fade(call, 2)))
    piece.said = gist
    return [piece]


def _first(args: Mapping[str, Json], keys: tuple[str, ...]) -> str:
    return next((args[key] for key in keys if isinstance(args.get(key), str)), "")
