"""Reading and writing ADK's contents."""

import base64
import re
from collections.abc import Sequence
from typing import Any

from google.genai import types

from passdown.adapters import core
from passdown.adapters.core import WITHHELD, Dialect, IsPrivate, Said
from passdown.contract import Artifact
from passdown.transcripts import Attachment

_QUOTING = "For context:"
"""How ADK opens another agent's turn, which it files under the user role."""
_QUOTED_CALL = re.compile(r"\[[^\]]+\] (?:called tool `(?P<called>[^`]+)`|`[^`]+` tool returned result)")
_MARKER = re.compile(r"<<<[A-Z_]+>>>")


def read(content: types.Content) -> Said:
    parts, texts, files = content.parts or (), [], []
    for part in parts:
        call, response, blob, link = part.function_call, part.function_response, part.inline_data, part.file_data
        texts += [
            part.text,
            call and [call.name, core.text_of(call.args)],
            response and core.text_of(response.response),
        ]
        if blob and blob.data:
            data = base64.b64encode(blob.data).decode()
            files.append(Attachment(blob.mime_type or "", blob.display_name or "", data))
        if link:
            files.append(Attachment(link.mime_type or "", link.display_name or "", uri=link.file_uri))
    text = core.read_content(texts)[0]
    from_user = content.role == "user" and not (
        text.startswith(_QUOTING) or any(each.function_response for each in parts)
    )
    quoted = (_QUOTED_CALL.match(part.text or "") for part in parts)
    calling = any(part.function_call for part in parts) or any(match and match["called"] for match in quoted)
    return Said("user" if from_user else "other", text, files, None, calling)


def _write(text: str, files: Sequence[Artifact]) -> types.Content:
    parts = [types.Part.from_bytes(data=base64.b64decode(file.data or ""), mime_type=file.media_type) for file in files]
    return types.Content(role="user", parts=[*parts, types.Part(text=text)])


def _blank(content: types.Content, private: IsPrivate) -> types.Content:
    def blank(part: Any) -> Any:
        call, response, quoted = part.function_call, part.function_response, _QUOTED_CALL.match(part.text or "")
        if call and private([call.name, call.args]):
            return part.model_copy(update={"function_call": call.model_copy(update={"args": {}})})
        if response and private(response.response):
            blanked = response.model_copy(update={"response": {"result": WITHHELD}})
            return part.model_copy(update={"function_response": blanked})
        rest = _MARKER.sub("", part.text[quoted.end() :]) if quoted else ""
        if quoted and private([quoted["called"], rest] if quoted["called"] else rest):
            return types.Part(text=f"{quoted[0]}: {WITHHELD}")
        return part

    return content.model_copy(update={"parts": [*map(blank, content.parts or ())]})


DIALECT = Dialect(read, _write, _blank)
