"""A compiled brief and its manifest."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from passdown.briefs.messages import Format, as_messages
from passdown.contract import VERSION, Artifact, Json, Pattern, digest
from passdown.text.tokens import estimate_tokens

Fate = Literal["kept", "shortened", "referenced", "withheld"]
FATES: tuple[Fate, ...] = ("kept", "shortened", "referenced", "withheld")


class ManifestItem(NamedTuple):
    """What became of one entry. Whatever was shortened or referenced can be read whole by its id."""

    id: str
    kind: str
    fate: Fate
    why: str = ""


@dataclass(frozen=True, kw_only=True, repr=False)
class Brief:
    """What one receiver is shown."""

    text: str
    manifest: tuple[ManifestItem, ...]
    pattern: Pattern = "summary"
    attachments: tuple[Artifact, ...] = ()
    """Images and PDFs that the text names. A message list carries them, outside the size limit."""
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Brief of {len(self.text):,} characters from {len(self.manifest):,} entries>"

    @property
    def tokens(self) -> int:
        """An estimate."""
        return estimate_tokens(self.text)

    @property
    def digest(self) -> str:
        return digest(self.text)

    def counts(self) -> dict[Fate, int]:
        found = Counter(item.fate for item in self.manifest)
        return {fate: found[fate] for fate in FATES}

    def messages(self, format: Format = "openai") -> list[Json]:
        """The brief as a message list for a model API: `openai`, `responses`, `anthropic` or `gemini`."""
        return as_messages(self.text, format, self.attachments)

    def to_json(self) -> dict[str, Json]:
        return {
            "version": VERSION,
            "pattern": self.pattern,
            "text": self.text,
            "chars": len(self.text),
            "tokens": self.tokens,
            "digest": self.digest,
            "counts": self.counts(),
            "manifest": [{key: value for key, value in item._asdict().items() if value} for item in self.manifest],
            "warnings": list(self.warnings),
        }
