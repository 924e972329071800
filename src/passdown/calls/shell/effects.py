"""Which files a script reads and changes, and whether it does more than look."""

import re
from dataclasses import dataclass, field

from passdown.calls.shell.steps import BACKGROUND, BRANCH, Step, read_script
from passdown.calls.shell.syntax import DEVICE, TooComplex
from passdown.contract.patterns import lazy_pattern
from passdown.text.remembering import remembered

_PATH = lazy_pattern(r"(?:[\w.~@+-]*/)*[\w@+-][\w.@+-]*\.[A-Za-z]\w{0,7}|(?:[\w.~@+-]*/)*(?:\.\w[\w.-]+|\w+file)")
_SCRIPT_WRITES = lazy_pattern(r"open\([^()\n]{1,200}, ?['\"][wa]|\.write_text\(|writeFileSync\(")
_QUOTED_PATH = lazy_pattern(r"['\"]((?:[\w.-]*/)+[\w.-]+\.\w{1,6}|[\w-]+\.(?:py|js|ts|json|md|txt|toml|ya?ml))['\"]")

_VIEWERS = frozenset("cat head tail less more nl sed awk bat jq wc diff get-content".split())
_SEARCHERS = frozenset("grep egrep fgrep rg ag find fd ls tree which pgrep lsof command select-string".split())
_INERT = frozenset(
    "cd pushd popd pwd echo printf sort uniq cut tr true false : test [ sleep export set source . date stat du df ps "
    "file exit wait read local unset basename dirname realpath whoami uname env printenv type column xargs".split()
) | {""}
_FILE_CHANGERS = frozenset(["rm", "mv", "cp", "touch", "tee", "patch", "truncate"])
_CHANGERS = frozenset(["mkdir", "rmdir", "ln", "chmod", "chown", "kill", "pkill", "apply_patch"])
_READING_VERBS = frozenset(
    "status diff log logs show list ls view get describe search grep blame info rev-parse ls-files ls-tree "
    "merge-base rev-list shortlog ps".split()
)
_CHANGING_VERBS = frozenset(
    "add am apply checkout cherry-pick clean clone close commit create delete deploy destroy init install "
    "merge migrate mv publish pull push rebase remove reset restore revert rm stash switch uninstall update "
    "upgrade".split()
)
_LISTING_FLAGS = frozenset("-a -r -v -vv --all --list --show-current".split())


@dataclass(slots=True, repr=False, eq=False)
class Command:
    changed: bool | None = False
    runs: list[list[str]] = field(default_factory=list)
    """The words of each part that does more than look or move about."""
    hidden: str = ""
    """Why a zero exit code would not show that all of those parts succeeded."""
    searches: bool = False
    files_read: list[str] = field(default_factory=list)
    files_changed: list[str] = field(default_factory=list)
    folder: str | None = None
    """Where an opening `cd` goes."""
    steps: list[Step] = field(default_factory=list)


@remembered
def read_command(text: str) -> Command:
    """The answer is shared with other callers: do not change it."""
    try:
        command = Command(steps=read_script(text).steps)
    except TooComplex:
        return Command(changed=None, runs=[text[:200].split()[:3] or ["?"]], hidden=BRANCH)
    for step in command.steps:
        if step.writes:
            command.changed = True
            command.files_changed += _paths(step.writes)
        if not step.wraps:
            _read_step(step, command)
    if command.changed is None and _SCRIPT_WRITES.search(text):
        command.changed = True
        command.files_changed += _QUOTED_PATH.findall(text)[:1]
    return command


def edits_in_place(step: Step) -> bool:
    return step.program in ("sed", "gsed", "perl", "ruby") and any(
        re.match(r"-[nprsuzElaw0]*i|--in-place", word) for word in step.args
    )


def _read_step(step: Step, command: Command) -> None:
    program, args = step.program, step.args
    if program == "cd" and args and not command.runs:
        command.folder = command.folder or args[0]
    elif program in _FILE_CHANGERS or edits_in_place(step):
        if program != "tee" or any(not (word.startswith("-") or DEVICE.fullmatch(word)) for word in args):
            command.changed = True
            command.files_changed += _paths(args[-1:] if program == "cp" else args)
    elif program in _VIEWERS:
        operands = [word for word in args if not word.startswith("-")]
        command.files_read += _paths(operands[1:] if program in ("jq", "awk", "sed") else operands)
    elif program in _SEARCHERS:
        command.searches = True
        if "-delete" in args:
            command.changed = True
        if "grep" in program or program == "rg":
            command.files_read += _paths([word for word in args if not word.startswith("-")][1:])
    elif program not in _INERT and not _only_reports(program, args, verbs := _verbs(program, args)):
        command.runs.append([program, *args])
        changes = program in _CHANGERS or not _CHANGING_VERBS.isdisjoint(verbs)
        command.changed = True if changes or command.changed else None
        if step.hidden and command.hidden != BACKGROUND and program not in _CHANGERS:
            command.hidden = step.hidden


def _verbs(program: str, args: list[str]) -> list[str]:
    while program == "git" and args[:1] in (["-C"], ["-c"]):
        args = args[2:]
    verbs = [word for word in args[:3] if not word.startswith("-")][:2]
    # What follows a changing verb is its object, as in `git add log`.
    return verbs[:1] if verbs and verbs[0] in _CHANGING_VERBS and verbs[0] != "stash" else verbs


def _only_reports(program: str, args: list[str], verbs: list[str]) -> bool:
    if program == "git" and args[:1] in (["branch"], ["remote"], ["tag"]):
        return _LISTING_FLAGS.issuperset(args[1:])
    return not _READING_VERBS.isdisjoint(verbs) or args[-1:] in (["--version"], ["--help"])


def _paths(words: list[str]) -> list[str]:
    return [word for word in words if len(word) < 300 and not word.startswith("-") and _PATH.fullmatch(word)]
