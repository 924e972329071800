"""The HTTP API, the board, MCP and A2A. Each is a thin layer over `runs`, behind its own extra."""
