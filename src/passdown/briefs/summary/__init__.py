"""The `summary` pattern: where things stand, the rules, and the episodes in order."""
