"""The readers. Each has `read(records, out)` and is imported only when its format turns up."""
