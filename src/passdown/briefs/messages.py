"""A brief as a message list for a model API.

The list is one user turn. Other agents' calls are quoted inside it and never replayed as the receiver's own, so no
call lacks its result, no id or reasoning item is foreign, and the list starts and ends as every provider requires.
"""

from collections.abc import Sequence
from typing import Literal, get_args

from passdown.contract import Artifact, Json, UsageError

Format = Literal["openai", "responses", "anthropic", "gemini"]
MESSAGE_FORMATS: tuple[Format, ...] = get_args(Format)

_PDF = "application/pdf"
# What all four APIs take inline. Anything else stays a reference in the text.
_PORTABLE = frozenset(["image/png", "image/jpeg", "image/webp", _PDF])


def can_attach(artifact: Artifact) -> bool:
    return bool(artifact.data) and artifact.media_type in _PORTABLE


def as_messages(text: str, format: Format, attachments: Sequence[Artifact] = ()) -> list[Json]:
    if format not in MESSAGE_FORMATS:
        raise UsageError(f"there is no message format {format!r}: choose from {', '.join(MESSAGE_FORMATS)}")
    parts = [_part(artifact, format) for artifact in attachments]
    if format == "gemini":
        return [{"role": "user", "parts": [*parts, {"text": text}]}]
    text_part = {"type": "input_text" if format == "responses" else "text", "text": text}
    return [{"role": "user", "content": [*parts, text_part] if parts else text}]


def _part(artifact: Artifact, format: Format) -> Json:
    is_pdf = artifact.media_type == _PDF
    url = f"data:{artifact.media_type};base64,{artifact.data}"
    file = {"filename": artifact.name or f"{artifact.id}.pdf", "file_data": url}
    match format:
        case "openai":
            return {"type": "file", "file": file} if is_pdf else {"type": "image_url", "image_url": {"url": url}}
        case "responses":
            return (
                {"type": "input_file", **file}
                if is_pdf
                else {"type": "input_image", "image_url": url, "detail": "auto"}
            )
        case "anthropic":
            source = {"type": "base64", "media_type": artifact.media_type, "data": artifact.data}
            return {"type": "document" if is_pdf else "image", "source": source}
        case "gemini":
            return {"inlineData": {"mimeType": artifact.media_type, "data": artifact.data}}
