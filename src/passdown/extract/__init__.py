"""From a transcript to entries, with no model. Everything is quoted and nothing is paraphrased."""

from passdown.extract.calls import command_of, describe_call
from passdown.extract.extractor import extract, extract_by_turn
from passdown.extract.labels import call_label
from passdown.extract.outcomes import judge_result
from passdown.extract.prose import rule_sentences, sentences

__all__ = [
    "call_label",
    "command_of",
    "describe_call",
    "extract",
    "extract_by_turn",
    "judge_result",
    "rule_sentences",
    "sentences",
]
