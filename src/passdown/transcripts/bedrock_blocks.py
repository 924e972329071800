"""Bedrock Converse names a content block's type by its only key. Here each becomes a typed part like any other."""

from passdown.contract.values import Json
from passdown.transcripts.fields import Record, as_text, dig, mapping, mappings, string

_MEDIA = ("image", "document", "video", "audio")
_SETTINGS = ("cachePoint", "toolAddition", "toolRemoval")
BLOCKS = frozenset(
    (
        "toolUse",
        "toolResult",
        "reasoningContent",
        "guardContent",
        "citationsContent",
        "searchResult",
        *_MEDIA,
        *_SETTINGS,
    )
)


def typed_block(block: Record) -> Record:
    for key, kind in (("toolUse", "tool_use"), ("toolResult", "tool_result")):
        if key in block:
            fields = mapping(block[key])
            content = [_result(item) for item in mappings(fields.get("content"))]
            return {**fields, "type": kind, "id": fields.get("toolUseId"), "content": content}
    if "reasoningContent" in block:
        return {"type": "reasoning", "text": dig(block, "reasoningContent", "reasoningText", "text")}
    if "citationsContent" in block:
        return {"type": "text", "text": _text(dig(block, "citationsContent", "content"))}
    if found := mapping(block.get("searchResult")):
        return _document(found.get("title"), _text(found.get("content")))
    if guarded := mapping(dig(block, "guardContent", "text")):
        # What a guardrail checks an answer against is a source, and not the words of whoever sent it.
        is_a_source = "grounding_source" in as_text(guarded.get("qualifiers"))
        return _document("", string(guarded.get("text"))) if is_a_source else {**guarded, "type": "text"}
    return {"type": "cache-point"} if block.keys() & _SETTINGS else _media(mapping(block.get("guardContent")) or block)


def _result(block: Record) -> Record:
    if found := mapping(block.get("searchResult")):
        lines = (string(found.get("title")), string(found.get("source")), _text(found.get("content")))
        return {"type": "text", "text": "\n".join(filter(None, lines))}
    return {"type": "text", "text": as_text(block["json"])} if "json" in block else _media(block)


def _media(block: Record) -> Record:
    for kind in _MEDIA:
        source, name = mapping(dig(block, kind, "source")), dig(block, kind, "name")
        if text := string(source.get("text")) or _text(source.get("content")):
            return _document(name, text)
        if source:
            media_type = f"{'application' if kind == 'document' else kind}/{string(dig(block, kind, 'format')) or '*'}"
            held = {"data": source.get("bytes"), "uri": dig(source, "s3Location", "uri"), "media_type": media_type}
            return {"type": kind, "name": name, "source": held}
    return block


def _document(name: Json, text: str) -> Record:
    return {"type": "document", "name": name, "source": {"type": "text", "media_type": "text/plain", "data": text}}


def _text(blocks: Json) -> str:
    return "".join(string(block.get("text")) for block in mappings(blocks))
