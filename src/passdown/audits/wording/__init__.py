"""Losses that show in the wording: what was sent, read against what retells it."""
