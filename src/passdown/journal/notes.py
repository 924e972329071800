"""Recording what agents and users say, so that passing a claim on never makes it more certain or more public."""

import mimetypes
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from passdown.contract import USER, Artifact, Call, Entry, Finding, Question, Request, Source, UsageError, inputs
from passdown.contract.entries import readable
from passdown.journal import escalations, rulebook
from passdown.journal.errors import NotAuthorized
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.view import View
from passdown.storage import blobs

E = TypeVar("E", bound=Entry)

_SETTLED = ("question", "assumption", "dead_end", "call")


def request(journal: Journal, text: str) -> Request:
    from passdown.text.prose import rule_sentences
    from passdown.text.second_thoughts import withdrawn_by

    entry = journal.add(Request, USER, text=text)
    for rule in withdrawn_by(entry, policy_of(journal).rules):
        rulebook.lift(journal, rule.id, USER, f"taken back in {entry.id}")
    rulebook.quote(journal, rule_sentences(text), USER, entry.id)
    for waiting in escalations.of_run(journal):
        if waiting.kind in ("loop", "budget"):
            escalations.close(journal, waiting.seq, USER, "the user spoke")
    return entry


def note(journal: Journal, cls: type[E], author: str, **fields: Any) -> E:
    """Add an entry, after checking the entries that it refers to."""
    for settled in fields.get("settles", ()):
        target = journal.entry(settled, author)
        if target.kind not in _SETTLED or (isinstance(target, Call) and target.outcome != "unknown"):
            raise UsageError(f"{settled} is not a question, an assumption, a dead end or a call of unknown outcome")
        escalations.resolve(journal, settled, author)
    if fields.get("replaces") and journal.entry(fields["replaces"], author).kind != cls.kind:
        raise UsageError(f"a {cls.kind} can only replace a {cls.kind}, and {fields['replaces']} is not one")
    if fields.get("evidence"):
        # An id that names nothing is dropped: a later call could take it, and seem to prove the claim.
        cited = [entry for entry in journal.entries_named(fields["evidence"]) if readable(entry, author)]
        if cls is Finding:
            fields |= _provenance(cited, fields)
        fields["evidence"] = tuple(entry.id for entry in cited)
        fields["audience"] = _audience(cited, fields.get("audience", ()), author)
    return journal.add(cls, author, **fields)


def check_settling(view: View, agent: str, settles: Sequence[str], evidence: Sequence[str]) -> None:
    """An agent's say-so does not release a write that may have happened, or stand for a person's answer."""
    for target in (view.entry(settled, agent) for settled in settles):
        if isinstance(target, Question) and (target.to or "").casefold() == USER:
            raise NotAuthorized(f"{target.id} is a question for a person, so {agent} cannot answer it")
        if not isinstance(target, Call) or not target.unsettled:
            continue
        if target.author != agent:
            raise NotAuthorized(f"{target.id} is {target.author}'s call: only that agent or a person can settle it")
        cited = (entry for entry in view.entries_named(evidence) if readable(entry, agent))
        if not any(isinstance(entry, Call) and entry.proven and entry.seq > target.seq for entry in cited):
            raise NotAuthorized(
                f"settling {target.id} needs evidence: a later call that succeeded and shows how it ended. "
                "Or have a person settle it"
            )


def from_outside(inherited: bool) -> dict[str, Any]:
    return {"source": "inherited", "verify": True} if inherited else {}


def _provenance(cited: Sequence[Entry], fields: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {"verify": fields.get("verify", False) or len(cited) < len(fields["evidence"])}
    relayed = [entry for entry in cited if isinstance(entry, Finding)]
    if any(isinstance(entry, Call) and entry.proven for entry in cited):
        return {**found, "source": "tool"}
    if not relayed:
        return {**found, "source": "user"} if any(entry.author == USER for entry in cited) else found
    sources: set[Source] = {entry.original_source or entry.source for entry in relayed}
    confidences = [entry.confidence for entry in relayed if entry.confidence is not None]
    expiries = [each for each in (fields.get("expires_at"), *(entry.expires_at for entry in relayed)) if each]
    stated = fields.get("confidence")
    return {
        "source": "inherited",
        "original_source": sources.pop() if len(sources) == 1 else "inference",
        "confidence": min([*confidences, *([] if stated is None else [stated])]) if confidences else None,
        "expires_at": min(expiries, default=None),
        "verify": found["verify"] or any(entry.verify for entry in relayed),
    }


def _audience(cited: Sequence[Entry], chosen: tuple[str, ...], author: str) -> tuple[str, ...]:
    """What is drawn from restricted entries is for those who may see all of them."""
    limits = [
        set(allowed) for allowed in (list(map(str.casefold, chosen)), *(each.readers for each in cited)) if allowed
    ]
    return tuple(sorted(set.intersection(*limits) or {author})) if limits else ()


def load_attachment(content: bytes | Path | None, name: str, media_type: str | None, uri: str | None) -> dict[str, Any]:
    if isinstance(content, Path):
        try:
            with content.open("rb") as file:
                name, content = name or content.name, file.read(blobs.MOST_BYTES + 1)
        except OSError as error:
            raise UsageError(f"cannot attach {error.filename}: {error.strerror}") from None
    if not isinstance(content, bytes) and (content is not None or not uri):
        raise UsageError("attach bytes, a pathlib.Path, or a uri")
    inputs.optional_texts(name=name, media_type=media_type or "", uri=uri or "")
    guessed = media_type or mimetypes.guess_type(name or uri or "")[0] or "application/octet-stream"
    return {"content": content, "name": name, "media_type": guessed, "uri": uri or None}


def attach(journal: Journal, author: str, content: bytes | None, **fields: Any) -> Artifact:
    if content is None:
        return journal.add(Artifact, author, **fields)
    name = blobs.put(journal.tx, journal.key, content)
    return journal.add(Artifact, author, notes={"$content": name}, sha256=name, size=len(content), **fields)


def content_of(view: View, artifact_id: str, reader: str | None) -> bytes:
    import base64

    artifact = view.entry(artifact_id, reader)
    if name := view.data_at(artifact.seq).get("$content"):
        return blobs.get(view.tx, view.key, name)
    if isinstance(artifact, Artifact) and artifact.data is not None:
        return base64.b64decode(artifact.data)
    raise UsageError(f"{artifact_id} has no stored bytes")
