"""Coding agents, through their hooks. `clients` has one module for each host, and the rest serves them all.

`hook` runs before every tool call. At their top, it and the modules that it imports load nothing else of Passdown's,
and neither `typing`, `dataclasses` nor `pathlib`. The rest is loaded when there is work to do.
"""
