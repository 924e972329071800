"""The launcher. A hook runs before every tool call, and importing Click alone would triple its cost."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in (["hook", "claude-code"], ["hook", "codex"]):
        from passdown.adapters.hosts.hook import run_hook

        sys.exit(run_hook(arguments[1]))

    from passdown.cli import main as run_command

    run_command()


if __name__ == "__main__":
    main()
