"""Images, audio and files, in each provider's spelling."""

from passdown.transcripts.fields import Record, first, mapping, string
from passdown.transcripts.model import Attachment

_ANY = "application/octet-stream"
_MEDIA_TYPES = {
    **dict.fromkeys(("image", "image_url", "input_image", "image-url", "image-data", "computer_screenshot"), "image/*"),
    **dict.fromkeys(("audio", "input_audio", "audio-url"), "audio/*"),
    **dict.fromkeys(("video", "video-url"), "video/*"),
    **dict.fromkeys(("document", "file", "input_file", "document-url", "hosted_file", "uploaded-file"), _ANY),
    **dict.fromkeys(("binary", "blob", "data", "uri", "media", "resource_link", "container_upload"), _ANY),
    **dict.fromkeys(("file-data", "file-url"), _ANY),
    "text-plain": "text/plain",
}
_HOLDERS = ("source", "image_url", "input_audio", "file", "inlineData", "inline_data", "fileData", "file_data")


def is_attachment(kind: str) -> bool:
    return kind in _MEDIA_TYPES


def attachment(part: Record, kind: str = "file") -> Attachment:
    holder = first(part, *_HOLDERS)
    fields = {**part, **mapping(holder)}
    media_type = string(first(fields, "media_type", "mime_type", "mimeType", "mediaType"))
    name = string(first(fields, "filename", "title", "name", "display_name", "displayName"))
    data = string(first(fields, "data", "base64", "file_data", "content"))
    uri = string(first(fields, "url", "uri", "file_uri", "fileUri", "file_url", "file_id", "path")) or string(holder)
    if uri == data and not uri.startswith("data:"):
        uri = ""
    for value in (uri, data):
        if value.startswith("data:"):
            header, _, data = value.partition(",")
            media_type, uri = header[5:].partition(";")[0] or media_type, ""
    if fields.get("type") == "text":  # Anthropic's plain-text document is the one kind that is not in base64.
        import base64

        data = base64.b64encode(data.encode(errors="replace")).decode()
    if not media_type and kind == "input_audio" and string(fields.get("format")):
        media_type = f"audio/{fields['format']}"
    return Attachment(media_type or _MEDIA_TYPES[kind], name, data or None, uri or None)
