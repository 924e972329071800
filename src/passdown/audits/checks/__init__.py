"""The checks made at each hop of a trace. They choose what mattered there, and the detectors judge it."""
