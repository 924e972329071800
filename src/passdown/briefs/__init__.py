"""From entries to a brief: tell their story, and fit it to a size.

`passdown.brief` makes one from a transcript or a list of entries, and a run makes one for each handoff.
"""

from passdown.briefs.brief import Brief, Fate, ManifestItem
from passdown.briefs.whole import entry_text
from passdown.text.redaction import redact
from passdown.text.tokens import estimate_tokens

__all__ = ["Brief", "Fate", "ManifestItem", "entry_text", "estimate_tokens", "redact"]
