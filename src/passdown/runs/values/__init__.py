"""Plain values and small helpers that need no store."""
