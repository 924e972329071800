"""Programs whose job is to run another command."""

from collections.abc import Sequence
from itertools import pairwise

from passdown.contract.patterns import lazy_pattern

SHELLS = frozenset("sh bash zsh dash ksh ash fish csh tcsh pwsh powershell".split())

# Each wrapper's options that take a value, and how many of its own arguments come before the command.
_WRAPPERS: dict[str, tuple[str, int]] = {
    "sudo": ("-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "time": ("-f -o", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "xargs": ("-I -n -P -d -L -s -a -E --max-args --max-procs --delimiter", 0),
    "flock": ("-w -E", 1),
    "taskset": ("", 1),
    "chroot": ("", 1),
    "strace": ("-e -o -p -s", 0),
    "exec": ("-a", 0),
    "npx": ("-p --package", 0),
    "uvx": ("--from --with -p --python", 0),
    "uv run": ("--with --project --directory --package --extra --group --env-file -p --python", 0),
    "conda run": ("-n -p --name", 0),
    **dict.fromkeys("nohup command builtin setsid unbuffer caffeinate busybox coproc bunx xvfb-run".split(), ("", 0)),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "pipx run", "bundle exec"), ("", 0)),
    **dict.fromkeys(("npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x", "python -m"), ("", 0)),
}
_RUN_AFTER_DASHES = frozenset("doppler op infisical dotenv dotenvx aws-vault mise sops".split())
_RUNS_TEXT = SHELLS | {"eval", "watch", "su", "cmd", "trap", "iex", "invoke-expression", "env", "flock", "script"}
CAN_WRAP = frozenset(
    [*(name.split()[0] for name in _WRAPPERS), *_RUNS_TEXT, *_RUN_AFTER_DASHES, "git", "find", "source", "."]
)
_VERSIONED = lazy_pattern(r"(python|pip)[\d.]+|(py)")
_TAKES_SCRIPT = lazy_pattern(r"-[a-zA-Z]{0,6}c[a-zA-Z]{0,6}|(?i:--?command|/[ck])")
_ASSIGNMENT = lazy_pattern(r"\w+=")


def program_of(word: str) -> str:
    """A program's name without its folder, version or `.exe`. Windows and macOS ignore its letter case."""
    if word.startswith(("$(which ", "$(command -v ", "`which ")):
        word = word.rstrip(")`").rpartition(" ")[2]
    name = word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    return (found[1] or "python") if name[:1] == "p" and (found := _VERSIONED.fullmatch(name)) else name


def wrapped(program: str, args: Sequence[str]) -> list[list[str]]:
    """The commands that these arguments name."""
    if program == "find":
        starts = [at + 1 for at, word in enumerate(args) if word in ("-exec", "-execdir", "-ok", "-okdir")]
        return [_up_to_terminator(args[start:]) for start in starts]
    if program in _RUN_AFTER_DASHES:
        return [list(args[args.index("--") + 1 :])] if "--" in args else []
    if program == "python" and "-m" in args[:4] and all(word[:1] == "-" for word in args[: args.index("-m")]):
        args = args[args.index("-m") :]
    if args and f"{program} {args[0]}" in _WRAPPERS:
        program, args = f"{program} {args[0]}", args[1:]
    if program not in _WRAPPERS or (program == "command" and args[:1] in (["-v"], ["-V"])):
        return []
    options, own = _WRAPPERS[program]
    valued, at = options.split(), 0
    while at < len(args) and (args[at].startswith("-") or _ASSIGNMENT.match(args[at])):
        at += 2 if args[at] in valued else 1
    return [list(args[at + own :])] if args[at + own :] else []


def script_of(program: str, args: Sequence[str], stdin: str | None) -> str | None:
    """The shell text that this command runs, if that can be seen."""
    if program in ("source", "."):
        return stdin
    if program == "git":
        return _run_by_git(args)
    if program not in _RUNS_TEXT:
        return None
    if program in ("eval", "iex", "invoke-expression"):
        return " ".join(args)
    if program == "trap":
        return args[0] if args else None
    if program == "watch":
        return " ".join(args[2:] if args[:1] == ["-n"] else [word for word in args if not word.startswith("-n")])
    if program == "env":
        return " ".join(args[1:]) if args[:1] in (["-S"], ["--split-string"]) else None
    for at, word in enumerate(args[:-1] if program != "flock" else args[:-1][:2]):
        if _TAKES_SCRIPT.fullmatch(word):
            rest = [each for each in args[at + 1 :] if each != "--"] or [""]
            return " ".join(rest) if program in ("cmd", "pwsh", "powershell") else rest[0]
    names_a_file = any(not word.startswith(("-", "<(", "/dev/stdin")) for word in args) and "-s" not in args
    return stdin if program in SHELLS and not names_a_file else None


def _run_by_git(args: Sequence[str]) -> str | None:
    if list(args[:2]) in (["submodule", "foreach"], ["bisect", "run"]):
        return " ".join(word for word in args[2:] if word != "--recursive")
    pairs = pairwise(args) if args and args[0] == "rebase" else ()
    return next((script for flag, script in pairs if flag in ("-x", "--exec")), None)


def _up_to_terminator(words: Sequence[str]) -> list[str]:
    return list(words[: next((at for at, word in enumerate(words) if word in (";", "+")), len(words))])
