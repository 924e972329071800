"""A brief as a message list for a model API.

The list is one user turn. Other agents' calls are quoted inside it and never replayed as the receiver's own, so no
call lacks its result, no id or reasoning item is foreign, and the list starts and ends as every provider requires.
"""

import binascii
import struct
from collections.abc import Sequence
from io import BytesIO
from typing import Literal, get_args

from passdown.contract import Artifact, Json, UsageError

Format = Literal["openai", "responses", "anthropic", "gemini"]
MESSAGE_FORMATS: tuple[Format, ...] = get_args(Format)

_PDF = "application/pdf"
# What all four APIs take inline. Anything else stays a reference in the text.
_PORTABLE = frozenset(["image/png", "image/jpeg", "image/webp", _PDF])
# The tightest of their limits. Past one, the whole request is refused. Sizes are of the base64.
_MOST_IN_ALL = 18_000_000
_MOST_IN_AN_IMAGE = 5_000_000
_LONGEST_SIDE = 8000
_MOST_FILES = 100
_MANY_FILES, _LONGEST_SIDE_OF_MANY = 20, 2000


def can_attach(artifact: Artifact) -> bool:
    return bool(artifact.data) and artifact.media_type in _PORTABLE


def too_large(attachments: Sequence[Artifact]) -> list[str]:
    """The ids of those that a request has no room for. The newest get room first."""
    left, kept, size, longest = [], 0, 0, 0
    for artifact in reversed(attachments):
        own, is_image = len(artifact.data or ""), artifact.media_type != _PDF
        fits = size + own <= _MOST_IN_ALL and kept < _MOST_FILES and not (is_image and own > _MOST_IN_AN_IMAGE)
        side = max(longest, _longest_side(artifact.data or "") if fits and is_image else 0)
        if fits and side <= (_LONGEST_SIDE if kept < _MANY_FILES else _LONGEST_SIDE_OF_MANY):
            kept, size, longest = kept + 1, size + own, side
        else:
            left.append(artifact.id)
    return left[::-1]


def _longest_side(data: str) -> int:
    import imagesize

    try:
        return int(max(imagesize.get(BytesIO(binascii.a2b_base64(data)))))
    except (ValueError, struct.error):  # Its header cannot be read, which is for the provider to judge.
        return 0


def as_messages(text: str, format: Format, attachments: Sequence[Artifact] = ()) -> list[Json]:
    if format not in MESSAGE_FORMATS:
        raise UsageError(f"there is no message format {format!r}: choose from {', '.join(MESSAGE_FORMATS)}")
    left = too_large(attachments)
    parts = [_part(artifact, format) for artifact in attachments if artifact.id not in left]
    if left:
        text = f"{text.rstrip()}\n\nNot attached, as too large for one request: {', '.join(left)}."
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
