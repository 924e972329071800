"""Starting the command line."""

import gc
import sys

from passdown.cli import overview


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A brief is UTF-8 wherever it is piped, whatever the locale says.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if sys.argv[1:] in (["--help"], ["-h"]):
        print(overview())
        return
    gc.set_threshold(50_000)  # Importing makes many objects and no garbage.
    from passdown.cli.group import cli

    try:
        cli(prog_name="passdown")
    finally:
        gc.freeze()  # Python would collect once more on its way out.
