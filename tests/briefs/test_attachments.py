"""No attachment gets a whole request refused."""

import base64
import struct

import pytest

from passdown.briefs.messages import MESSAGE_FORMATS, as_messages, too_large
from passdown.contract import Artifact


def png(number, height=100, size=0):
    header = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sIIBBBBBI", 13, b"IHDR", 100, height, 8, 2, 0, 0, 0, 0)
    data = base64.b64encode(header + bytes(size + 64)).decode()
    return Artifact(id=f"b{number}", author="a", media_type="image/png", data=data)


@pytest.mark.parametrize(
    ("images", "left"),
    [
        ([{"height": 8000}, {"height": 9000}], ["b2"]),
        ([{"size": 4_000_000}, {}], ["b1"]),
        ([{"size": 3_000_000}] * 5, ["b1"]),
        ([{}] * 21, []),
        ([{}] * 20 + [{"height": 2001}], ["b1"]),
        ([{}] * 101, ["b1"]),
    ],
)
def test_what_a_request_has_no_room_for_is_left_out(images, left):
    assert too_large([png(number, **image) for number, image in enumerate(images, 1)]) == left


@pytest.mark.parametrize("format", MESSAGE_FORMATS)
def test_the_receiver_is_told_what_was_left_out(format):
    (message,) = as_messages("The brief", format, [png(1, height=9000), png(2)])
    *files, text = message.get("content") or message["parts"]
    assert (len(files), text["text"]) == (1, "The brief\n\nNot attached, as too large for one request: b1.")
