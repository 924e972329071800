"""The gate in a run: checking a tool call against its rules, and writing down how the call began and ended."""
