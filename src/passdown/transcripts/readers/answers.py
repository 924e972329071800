"""A question that an agent put through its host's form, and the person's answer."""

from passdown.transcripts.builder import Builder
from passdown.transcripts.fields import Record, mappings, string


def add_answer(out: Builder, asked: Record, answers: list[str]) -> None:
    """An option's label means little alone, so the question carries what the chosen ones said."""
    said = [answer.strip() for answer in answers if answer.strip()]
    # A host may repeat a typed answer in the note beside it.
    answer = "\n".join(dict.fromkeys(text for text in said if not any(text in it and text != it for it in said)))
    chosen = [
        f"({label}: {meaning})"
        for option in mappings(asked.get("options"))
        if (label := string(option.get("label"))) and (meaning := string(option.get("description")))
        if any(label == text or label in text.split(", ") for text in said)
    ]
    out.say("agent", " ".join([string(asked.get("question")), *chosen]))
    out.say("user", answer)
