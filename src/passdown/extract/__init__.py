"""From a transcript to entries, with no model. Everything is quoted and nothing is paraphrased."""

from passdown.extract.extractor import extract

__all__ = ["extract"]
