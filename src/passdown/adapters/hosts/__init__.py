"""Claude Code and Codex, through their hooks.

`hook`, `event`, `project` and `watchlist` run before every tool call. They import nothing of Passdown's but each
other, and neither `typing`, `dataclasses` nor `pathlib`. The rest is loaded when there is work to do.
"""
