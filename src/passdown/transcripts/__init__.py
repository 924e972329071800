"""One reader for each format, all producing a `Transcript`."""
