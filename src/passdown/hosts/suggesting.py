"""Turning prohibitions that name a command or a path into rules, for a person to accept. The cues are English."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from passdown.contract import Request, Rule, TranscriptError
from passdown.contract.text import one_line, printable
from passdown.extract import extract
from passdown.hosts import instructions
from passdown.hosts.clients import host_named
from passdown.hosts.logs import logs_for
from passdown.hosts.project import Project
from passdown.hosts.settings import write_whole
from passdown.known_hosts import HOST_NAMES
from passdown.rules import RuleError
from passdown.rules.forms.commands import pattern_of
from passdown.rules.rules_file import parse_rules, read_rules
from passdown.text.prose import LIST_MARK, rule_sentences
from passdown.text.redaction import redact
from passdown.text.second_thoughts import about_rules
from passdown.transcripts import read_transcript

_SESSIONS_READ = 5
_FORBIDS = re.compile(
    r"\b(?:never|do not|don['’]?t|must not|mustn['’]t|should not|shouldn['’]t|avoid)\b"
    r"(?! (?:forget|skip|hesitate))[*:, ]*"
    r"|^\W*no (?=`|force)|\b(?=leave \S.{0,60} (?:alone|untouched))",
    re.IGNORECASE,
)
# What follows these is a reason or the thing to do instead.
_CLAUSE_END = re.compile(
    r"[;(—–]| - |[.!](?: |$)|[,:] (?:and |but )?(?:use|always|just|only|prefer|run|it|they|that|we|i|please|ask)\b"
    r"| (?:because|since|instead|but|rather) ",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:without|unless|until|before|except|if|when|while|during|after|outside|against)\b", re.I)
_ASKING = re.compile(r"\b(?:ask|approv|permission|confirm|consent|say so|tell you|told|request|checking with)", re.I)
_CODE = re.compile(r"`([^`]{1,200})`")
_CHANGES = re.compile(
    r"(?:\w+ly |ever |hand-)?(?:edit|modify|touch|change|write|delete|remove|overwrite|alter|leave)\b", re.I
)
_PROGRAMS = "git npm npx yarn pnpm pip pip3 uv poetry docker kubectl helm terraform gh cargo make rm sudo curl wget"
_TYPED_COMMAND = re.compile(
    r"\b(?:(?:git|npm|yarn|pnpm|pip|docker|kubectl|helm|terraform|cargo) (?:push|commit|reset|rebase|stash|clean|add"
    r"|merge|checkout|install|publish|apply|destroy|delete|prune|uninstall)\b(?: --?[a-zA-Z][\w-]*)*|rm -[a-z]+|sudo\b)"
)
_IDIOMS = {
    r"\bforce[- ]?push": ["git push --force", "git push --force-with-lease", "git push +*"],
    r"^(?:\w+ly )?push (?:\w+ly |straight )?to (?:the )?`?(main|master|develop|production)\b": [
        r"git push \1",
        r"git push *:\1",
    ],
    r"^(?:use|pass) `?--no-verify": ["git commit --no-verify", "git push --no-verify"],
    r"^(?:commit or )?push(?: or commit)?(?: anything| changes| code)?$": ["git push"],
    r"^(?:push or )?commit(?: or push)?(?: anything| changes| code)?$": ["git commit"],
}


class Suggestion(NamedTuple):
    text: str
    commands: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    until: tuple[str, ...] = ()
    source: str = ""

    def toml(self) -> str:
        fields = {"text": self.text, "commands": self.commands, "protect": self.protect, "until": self.until}
        lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items() if value)
        return "[[rules]]\n" + "".join(lines)


def suggestions(project: Project) -> list[Suggestion]:
    """From the instruction files and the latest sessions, without what the rules file has already."""
    found = [
        each for source, text in _prohibitions(project.root) for each in suggested(text, Path(project.root), source)
    ]
    return not_yet_in(project, found)


def forbidding(command: str) -> Suggestion:
    """With the other ways to say a force-push, which a person who forbids one means too."""
    is_force = pattern_of(command) == pattern_of("git push --force")
    return Suggestion(one_line(printable(f"Never run `{command}`.")), (command, *["git push +*"] * is_force))


def not_yet_in(project: Project, found: Iterable[Suggestion]) -> list[Suggestion]:
    rules = read_rules(project.rules).rules if project.has_rules else []
    covered = {name.rstrip("/*") for fields in rules for name in (*fields["commands"], *fields["protect"])}
    texts = {fields["text"] for fields in rules}
    new = []
    for each in found:
        named = {name.rstrip("/*") for name in (*each.commands, *each.protect)}
        if each.text not in texts and not named <= covered:
            covered |= named
            new.append(each)
    return new


def add_rules(project: Project, accepted: Iterable[Suggestion]) -> None:
    """The file is changed only if it can still be read afterwards."""
    path = Path(project.rules)
    try:
        before = path.read_bytes().decode() if project.has_rules else ""
    except UnicodeDecodeError:
        raise RuleError(f"{path} was left as it is: save it as UTF-8, or add the rules by hand") from None
    added = "\n" * (1 + (not before.endswith("\n"))) * bool(before) + "\n".join(each.toml() for each in accepted)
    after = before + (added.replace("\n", "\r\n") if "\r\n" in before else added)
    parse_rules(after)
    write_whole(path.resolve(), after.encode())


def _prohibitions(root: str) -> Iterator[tuple[str, str]]:
    files = {each.path: each for name in HOST_NAMES for each in instructions.standing(host_named(name), root)}
    yield from ((str(path), rule) for path, each in files.items() for rule in rule_sentences(each.text))
    for log in islice(logs_for(root), _SESSIONS_READ):
        try:
            entries = extract(read_transcript(log.source))
        except TranscriptError:
            continue
        requests = [entry for entry in entries if isinstance(entry, Request)]
        typed = {request.id for request in requests}
        rules = [entry for entry in entries if isinstance(entry, Rule) and entry.origin in typed]
        doubted = about_rules(rules, requests)
        yield from ((f"a {log.host.name} session", rule.text) for rule in rules if rule.id not in doubted)


def suggested(passage: str, root: Path, source: str = "") -> Iterator[Suggestion]:
    """A passage is a sentence, or a list under its heading."""
    heading, *items = passage.split("\n")
    if items and _CONDITION.search(heading) and not _ASKING.search(heading):
        return
    opening = f"{heading.strip('*#: ')} " if _FORBIDS.search(heading) else ""
    for line in [LIST_MARK.sub("", item, count=1) for item in items] or [heading]:
        sentence = line if not items or _FORBIDS.search(line) else opening + line
        sentence = one_line(printable(redact(sentence.replace("**N", "N").replace("** ", " "))))
        if each := _rule_in(sentence, root):
            yield each._replace(source=source)


def _rule_in(sentence: str, root: Path) -> Suggestion | None:
    masked = _CODE.sub(lambda found: "`" + "x" * len(found[1]) + "`", sentence)
    cue = _FORBIDS.search(masked)
    if not cue or _CONDITION.search(masked, 0, cue.start()):
        return None
    end = found.start() if (found := _CLAUSE_END.search(masked, cue.end())) else len(masked)
    condition = _CONDITION.search(masked, cue.end(), end)
    clause = sentence[cue.end() : condition.start() if condition else end].strip(" *,")
    until: tuple[str, ...] = ()
    if condition and not _ASKING.search(rest := sentence[condition.start() : end]):
        until = tuple(filter(_is_pattern, _CODE.findall(rest)))
        if not until or condition[0].lower() not in ("without", "until", "before", "unless"):
            return None  # A rule that ignored the condition would stop too much.
    protect = _paths_in(clause, root) if _CHANGES.match(clause) else ()
    commands = () if protect else _commands_in(clause)
    return Suggestion(sentence, commands, protect, until) if commands or protect else None


def _commands_in(clause: str) -> tuple[str, ...]:
    idioms = ((re.search(idiom, clause, re.IGNORECASE), commands) for idiom, commands in _IDIOMS.items())
    named = [found.expand(command) for found, commands in idioms if found for command in commands]
    is_run = re.match(r"(?:run|execute|invoke) (?:the )?`", clause, re.IGNORECASE)
    named += [code for code in _CODE.findall(clause) if is_run or code.split(" ")[0] in _PROGRAMS.split()]
    named += _TYPED_COMMAND.findall(_CODE.sub("", clause))
    return tuple(dict.fromkeys(filter(_is_pattern, named)))


def _is_pattern(text: str) -> bool:
    try:
        pattern_of(text)
    except RuleError:
        return False
    return True


def _paths_in(clause: str, root: Path) -> tuple[str, ...]:
    """Only what is itself the thing not to change: in "the tests in `api/`", the folder is not."""
    whole = r"(?:(?:any )?(?:anything|files?|code) (?:in|under|inside) )?(?:the |any )?(?:generated )?"
    objects = re.split(r",? (?:or|and|nor) |, ", _CHANGES.sub("", clause, count=1).strip().removeprefix("to "))
    paths = []
    for each in objects:
        each = _CHANGES.sub("", each, count=1).strip() if _CHANGES.match(each) else each
        ending = r"(?: (folder|directory|dir|files?))?(?: (?:alone|untouched|by hand|manually|directly|at all))?"
        if found := re.fullmatch(rf"{whole}`?([\w.*/@-]{{1,200}})`?{ending}", each, re.IGNORECASE):
            path = found[1].removeprefix("./").rstrip("/")
            looks_like_one = found[2] in ("folder", "directory", "dir") or re.search(r"/|\*\.\w", found[1])
            if path.strip("./*") and (looks_like_one or (root / path).exists()):
                paths.append(path)
    return tuple(paths)
