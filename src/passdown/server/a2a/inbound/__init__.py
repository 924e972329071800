"""Serving an inbox as an A2A agent. A task is a handoff, and a context is a run."""
