"""What a call means for where the work stands: a check of the code, or a step in version control."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from passdown.calls import command_of, name_words
from passdown.calls.shell.effects import read_command
from passdown.contract import Json
from passdown.contract.patterns import lazy_pattern
from passdown.text.remembering import remembered

Check = Literal["tests", "types", "lint", "build", "checks"]

_CHECKS: dict[str, Check] = {
    **dict.fromkeys(
        "test tests pytest unittest jest vitest mocha rspec phpunit ctest tox nox runtests".split(), "tests"
    ),
    **dict.fromkeys("typecheck type-check tsc mypy pyright ty dialyzer".split(), "types"),
    **dict.fromkeys("lint ruff eslint biome flake8 pylint credo clippy rubocop vet golangci-lint".split(), "lint"),
    **dict.fromkeys("build compile".split(), "build"),
    **dict.fromkeys("check verify precommit pre-commit".split(), "checks"),
}
_CHECK_NOTHING = frozenset("git gh mkdir rmdir chmod ln kill pkill curl psql sqlite3 createdb dropdb".split())
_INSTALLS = frozenset("add install remove uninstall format".split())
_FILTERS = ("-k", "-t", "-m", "-g", "-run", "-p", "--filter", "--grep", "--test", "--only", "--lf", "--project")
_ANY_RUNNER = frozenset("make just task tox nox".split())
_HEREDOC = lazy_pattern(r"<<-? ?['\"]?(\w{1,40})['\"]?\n")
_TRAILER = lazy_pattern(r"(?im)^[^\w\n]{0,8}(?:co-authored-by|signed-off-by|generated with)\b.*$")


class Run(NamedTuple):
    """One program that a call ran."""

    words: tuple[str, ...]
    folder: str = ""
    check: Check | None = None
    whole: bool = False
    """Whether it checked everything, and not a file or a name."""

    def covers(self, other: "Run") -> bool:
        """Whether passing this shows that the other would now pass."""
        if not (self.whole and self.check == other.check and self.folder == other.folder):
            return False
        return self.words[0] in _ANY_RUNNER or _runner(self.words) == _runner(other.words)

    @property
    def git(self) -> str:
        """The subcommand, for git, and `pr` for opening a pull request."""
        if self.words[:3] in (("gh", "pr", "create"), ("glab", "mr", "create")):
            return "pr"
        rest = self.words[3:] if self.words[1:2] in (("-C",), ("-c",)) else self.words[1:]
        return rest[0] if rest and self.words[0] == "git" else ""


def runs_of(tool: str, args: Mapping[str, Json]) -> tuple[Run, ...]:
    """What it ran, besides looking around. A tool such as `run_tests` counts as a program."""
    if text := command_of(tool, args):
        return _runs(text)
    words = name_words(tool)
    check = _CHECKS.get(words[-1]) if words and words[:-1] in ((), ("run",)) else None
    return (Run((tool, *map(str, args.values())), "", check, not args),) if check and check != "checks" else ()


@remembered
def _runs(text: str) -> tuple[Run, ...]:
    command = read_command(text)
    return tuple(_run(words, command.folder or "") for words in command.runs)


def _run(words: list[str], folder: str) -> Run:
    named = [word for word in words[:6] if not word.startswith("-") and " " not in word]
    if words[0] not in _CHECK_NOTHING and _INSTALLS.isdisjoint(named):
        for word in named:
            if check := _CHECKS.get(word.partition(":")[0].removeprefix("./").removesuffix(".py").removesuffix(".sh")):
                place = words.index(word)
                narrowed = any(it.startswith(_FILTERS) for it in words[place:] + words[:place] if it != "-m") or any(
                    it[0] != "-" and it not in (".", "./...", "run", "test", "tests", "tests/", "check")
                    for it in words[place + 1 :]
                    if it
                )
                return Run(tuple(words), folder, check, not (narrowed or ":" in word or "-m" in words[place:]))
    return Run(tuple(words), folder)


def _runner(words: tuple[str, ...]) -> str:
    """`pytest` for `python -m pytest`, and `npm` for `npm test`."""
    return next(
        (word for word in words if word in _CHECKS and word not in ("test", "build", "lint", "check")), words[0]
    )


def message_in(command: str, run: Run) -> str:
    """What a commit or a pull request says of itself."""
    given = [text for flag, text in zip(run.words, run.words[1:], strict=False) if _takes_message(flag)]
    typed = [text for text in given if "<<" not in text and not text.startswith("$")]
    for opening in list(_HEREDOC.finditer(command))[-1:]:
        typed.append(command[opening.end() :].partition(f"\n{opening[1]}")[0])
    return _TRAILER.sub("", "\n\n".join(typed)).strip()


def _takes_message(flag: str) -> bool:
    return flag in ("--message", "--title", "--body", "-t", "-b") or (flag[:1] == "-" and flag.endswith("m"))
