"""JSON Schema for the contract."""

from typing import Any

from passdown.contract.entries import ENTRY_TYPES
from passdown.contract.errors import UsageError
from passdown.contract.handoff import Handoff, Receipt
from passdown.contract.record import VERSION, Record
from passdown.contract.values import thaw

SCHEMA_NAMES = ("handoff", "entry", "receipt", *ENTRY_TYPES)


def json_schema(name: str = "handoff") -> dict[str, Any]:
    """The schema of a handoff, a receipt, any entry, or one kind of entry."""
    from pydantic import ConfigDict, TypeAdapter
    from pydantic.json_schema import GenerateJsonSchema

    class Generator(GenerateJsonSchema):
        def encode_default(self, dft: Any) -> Any:
            return dft.to_json() if isinstance(dft, Record) else thaw(dft)

        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

    if name not in SCHEMA_NAMES:
        raise UsageError(f"there is no schema called {name!r}: choose from {', '.join(SCHEMA_NAMES)}")
    types = {"handoff": Handoff, "receipt": Receipt, **ENTRY_TYPES}
    chosen = list(ENTRY_TYPES) if name == "entry" else [name]
    # As members of a tuple, all the types land in `$defs` and share one configuration.
    together: Any = tuple[tuple(types[each] for each in chosen)]  # type: ignore[misc]
    adapter = TypeAdapter(together, config=ConfigDict(use_attribute_docstrings=True))
    schema = adapter.json_schema(schema_generator=Generator)
    for definition in schema["$defs"].values():
        if "kind" in definition["properties"]:
            definition["required"].insert(0, "kind")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Passdown {name}, version {VERSION}",
        **({"oneOf": schema["prefixItems"]} if name == "entry" else schema["prefixItems"][0]),
        "$defs": schema["$defs"],
    }
