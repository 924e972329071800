"""The `summary` pattern: what each entry is worth to this task, and how it shrinks."""
