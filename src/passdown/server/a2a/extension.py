"""The extension that carries a handoff out in a message's metadata, and its receipt back in an artifact."""

from a2a.helpers import new_data_part
from a2a.types import Artifact, Message, Task
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct

from passdown.contract import ContractError, Handoff, Json, Receipt, digest

EXTENSION = "urn:passdown:a2a:handoff:v1"


def seal(message: Message, handoff: Json) -> None:
    """Add a handoff to a message whose first part is its brief."""
    # The digest is of what will arrive: every number becomes a double on the way, and a huge integer is rounded.
    as_carried = MessageToDict(ParseDict(handoff, Struct()))
    packet = {"handoff": as_carried, "digest": digest(as_carried), "brief_digest": digest(message.parts[0].text)}
    message.metadata.update({EXTENSION: packet})
    message.extensions.append(EXTENSION)


def unseal(message: Message) -> Handoff | None:
    """The handoff in a message, once it and its brief are shown to be what was sent."""
    packet = MessageToDict(message.metadata).get(EXTENSION)
    if packet is None:
        return None
    if not isinstance(packet, dict) or "handoff" not in packet:
        raise ContractError(f"the metadata for {EXTENSION} must be an object with handoff, digest and brief_digest")
    for name, value in (("digest", packet["handoff"]), ("brief_digest", message.parts[0].text)):
        if packet.get(name) != digest(value):
            raise ContractError(f"{name} does not match what arrived, so the message was changed on its way")
    return Handoff.from_json(packet["handoff"])


def receipt_artifact(receipt: Receipt) -> Artifact:
    part = new_data_part(receipt.to_json(), "application/json")
    return Artifact(artifact_id=f"receipt-{receipt.attempt}", name="receipt", parts=[part], extensions=[EXTENSION])


def receipt_in(task: Task) -> Receipt | None:
    found = [part for artifact in task.artifacts if EXTENSION in artifact.extensions for part in artifact.parts]
    return Receipt.from_json(MessageToDict(found[-1]).get("data")) if found else None
