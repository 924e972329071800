"""What a shell command does, as far as its text shows."""

import re
from dataclasses import dataclass, field

_HEREDOC = re.compile(r"<<-? ?['\"]?(\w+)['\"]?")
_WORD = re.compile(r"""(?:[^\s'"|&;<>\\]+|\\.?|'[^']*'|"(?:[^"\\]+|\\.)*+")+|\d?>&\d|&?>>?|&&|\|\||[|;\n<]""")
_PATH = re.compile(r"(?:[\w.~@+-]*/)*[\w@+-][\w.@+-]*\.[A-Za-z]\w{0,7}|(?:[\w.~@+-]*/)*(?:\.\w[\w.-]+|\w+file)")
_SCRIPT_WRITES = re.compile(r"open\([^()\n]{1,200}, ?['\"][wa]|\.write_text\(|writeFileSync\(")
_QUOTED_PATH = re.compile(r"['\"]((?:[\w.-]*/)+[\w.-]+\.\w{1,6}|[\w-]+\.(?:py|js|ts|json|md|txt|toml|ya?ml))['\"]")
_SEPARATORS = frozenset(["&&", "||", "|", ";", "\n"])
_LONGEST_SCANNED = 20_000

_VIEWERS = frozenset(["cat", "head", "tail", "less", "more", "nl", "sed", "awk", "bat", "jq", "wc", "diff"])
_SEARCHERS = frozenset(["grep", "egrep", "rg", "ag", "find", "fd", "ls", "tree", "which", "pgrep"])
_INERT = frozenset(
    "cd pwd echo printf sort uniq cut tr true test [ sleep export set source date stat du df ps file".split()
)
_FILE_CHANGERS = frozenset(["rm", "mv", "cp", "touch", "tee", "patch", "truncate"])
_CHANGERS = frozenset(["mkdir", "rmdir", "ln", "chmod", "chown", "kill", "pkill", "apply_patch"])
_WRAPPERS = frozenset(["sudo", "time", "env", "xargs", "nohup", "command", "do", "then"])
_READING_VERBS = frozenset(
    "status diff log show list ls view get describe search grep blame info rev-parse ls-files".split()
)
_CHANGING_VERBS = frozenset(
    "add am apply checkout cherry-pick clean clone close commit create delete deploy destroy init install "
    "merge migrate mv publish pull push rebase remove reset restore revert rm stash switch uninstall update "
    "upgrade".split()
)


@dataclass(slots=True, repr=False, eq=False)
class Command:
    changed: bool | None = False
    runs: list[list[str]] = field(default_factory=list)
    """The words of each part that does more than look or move about."""
    searches: bool = False
    files_read: list[str] = field(default_factory=list)
    files_changed: list[str] = field(default_factory=list)
    folder: str | None = None
    """Where an opening `cd` goes."""


def parse_command(text: str) -> Command:
    command = Command()
    words: list[str] = []
    for word in [*_WORD.findall(_without_heredocs(text)[:_LONGEST_SCANNED]), ";"]:
        if word not in _SEPARATORS:
            words.append(word)
        elif words:
            _read_part(_take_redirects(words, command), command)
            words = []
    if command.changed is None and _SCRIPT_WRITES.search(text):
        command.changed = True
        command.files_changed += _QUOTED_PATH.findall(text)[:1]
    return command


def _without_heredocs(text: str) -> str:
    if "<<" not in text:
        return text.replace("\\\n", " ")
    kept, closer = [], None
    for line in text.replace("\\\n", " ").split("\n"):
        if closer is not None:
            closer = None if line.strip() == closer else closer
        else:
            opener = _HEREDOC.search(line)
            closer = opener[1] if opener else None
            kept.append(_HEREDOC.sub("", line))
    return "\n".join(kept)


def _take_redirects(words: list[str], command: Command) -> list[str]:
    kept: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word in (">", ">>", "&>", "&>>") or word.startswith(">&"):
            if kept[-1:] in (["1"], ["2"]):
                kept.pop()
            target = "" if word.startswith(">&") else next(remaining, "").strip("'\"")
            if target and not target.startswith("/dev/"):
                command.changed = True
                command.files_changed += _paths([target])
        else:
            kept.append(word)
    return kept


def _read_part(words: list[str], command: Command) -> None:
    while words and (words[0] in _WRAPPERS or words[0] == "timeout" or "=" in words[0]):
        words = words[2 if words[0] == "timeout" else 1 :]
    if not words or words[0].startswith("#"):
        return
    program, rest = words[0].lstrip("(").rpartition("/")[2], words[1:]
    verbs = [word for word in rest[:3] if not word.startswith("-")][:2]
    if program == "cd" and rest and not command.runs:
        command.folder = command.folder or rest[0].strip("'\"")
    elif program in _FILE_CHANGERS or (program in ("sed", "perl") and any(w.startswith(("-i", "-pi")) for w in rest)):
        command.changed = True
        command.files_changed += _paths(rest[-1:] if program == "cp" else rest)
    elif program in _VIEWERS:
        command.files_read += _paths(rest)
    elif program in _SEARCHERS:
        command.searches = True
        if "-delete" in rest:
            command.changed = True
        if "grep" in program or program == "rg":
            command.files_read += _paths([word for word in rest if not word.startswith("-")][1:])
    elif program not in _INERT and not _READING_VERBS.intersection(verbs):
        command.runs.append(words)
        changes = program in _CHANGERS or _CHANGING_VERBS.intersection(verbs)
        command.changed = True if changes or command.changed else None


def _paths(words: list[str]) -> list[str]:
    unquoted = (word.strip("'\"") for word in words if len(word) < 300 and not word.startswith("-"))
    return [word for word in unquoted if _PATH.fullmatch(word)]
