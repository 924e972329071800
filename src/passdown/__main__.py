"""The launcher. A hook runs before every tool call, and importing Click alone would triple its cost."""

import gc
import sys

from passdown.known_hosts import HOSTS


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) == 2 and arguments[0] == "hook" and arguments[1] in HOSTS:
        gc.disable()  # Almost everything that a hook builds lives until it exits.
        from passdown.hosts.hook import run_hook

        status = run_hook(arguments[1])
        gc.freeze()  # Python would collect once more on its way out.
        sys.exit(status)

    from passdown.cli.main import main as run_command

    run_command()


if __name__ == "__main__":
    main()
