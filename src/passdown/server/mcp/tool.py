"""What a tool is: a model of its arguments, whose docstring describes it and whose `call` does it."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Self

from mcp import types
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from passdown.contract import Json, UsageError
from passdown.contract.text import one_line
from passdown.server.mcp.caller import Caller
from passdown.storage.threads import in_thread

PAGE = 20_000
"""Characters. Hosts cut a tool's result, or move it to a file, at some tens of thousands."""
LONGEST_WAIT = 50
"""Seconds. Clients commonly give up on a request after a minute."""

Reply = dict[str, Json]
"""`text` is for the model, and the other keys are for programs."""
Name = Annotated[str, Field(max_length=200)]
Seconds = Annotated[float, Field(ge=0, le=LONGEST_WAIT)]


class Tool(BaseModel):
    # An unknown argument is refused, so that no call can seem to have named its own agent or authority.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)

    tool_name: ClassVar[str]

    @classmethod
    def describe(cls) -> types.Tool:
        schema = cls.model_json_schema()
        writes = issubclass(cls, Write)
        return types.Tool(
            name=cls.tool_name,
            description=one_line(schema["description"]),
            input_schema={
                "type": "object",
                "properties": {name: _plain(field) for name, field in schema["properties"].items()},
                "required": schema.get("required", []),
                "additionalProperties": False,
            },
            annotations=types.ToolAnnotations(read_only_hint=not writes, destructive_hint=False, open_world_hint=False),
        )

    @classmethod
    def parse(cls, arguments: Mapping[str, Json]) -> Self:
        try:
            # Models write null for an argument that they mean to leave out.
            return cls.model_validate({name: value for name, value in arguments.items() if value is not None})
        except ValidationError as error:
            problems = "; ".join(map(_problem, error.errors()[:10]))
            takes = (name + " (required)" * field.is_required() for name, field in cls.model_fields.items())
            raise UsageError(f"{problems}. {cls.tool_name} takes: {', '.join(takes)}") from None

    async def answer(self, caller: Caller) -> Reply:
        return await in_thread(lambda: self.call(caller))

    def call(self, caller: Caller) -> Reply:
        raise NotImplementedError


class Write(Tool):
    idempotency_key: Name | None = None
    """Any new text. Repeating the call with it returns the first result and changes nothing."""

    async def answer(self, caller: Caller) -> Reply:
        return await in_thread(lambda: self.once(caller, lambda: self.call(caller)))

    def once(self, caller: Caller, work: Callable[[], Reply]) -> Reply:
        request = [
            self.tool_name,
            self.model_dump(mode="json", exclude={"idempotency_key", "wait"}, exclude_defaults=True),
        ]
        reply: Reply = caller.once(self.idempotency_key, request, work)
        return reply


class InRun(Tool):
    run: Name | None = None
    """The run's id. Not needed with `claim`."""
    claim: Name | None = None
    """Your claim, while you work on a handoff."""


ADDRESSING = {"run", "claim", "idempotency_key"}
"""The arguments that say where and how often, and are not passed on to the Python API."""


def page(text: str, offset: int, more: str) -> Reply:
    """One page of a text. `more` is the call that gets the next, without its offset and closing bracket."""
    if offset > len(text):
        raise UsageError(f"offset {offset} is past the end: there are {len(text):,} characters")
    end = offset + PAGE
    if end >= len(text):
        return {"text": text[offset:], "next_offset": None}
    onward = f"\n\n[Characters {offset:,} to {end:,} of {len(text):,}. For the rest, call {more}, offset={end}).]"
    return {"text": text[offset:end] + onward, "next_offset": end}


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """A field's schema with no titles and no unions with null, which cost tokens and which some hosts refuse."""
    options = [option for option in field.get("anyOf", ()) if option != {"type": "null"}]
    merged = {**(options[0] if options else {}), **field}
    kept = {key: value for key, value in merged.items() if key not in ("anyOf", "title", "maxLength")}
    if not kept.get("default"):
        kept.pop("default", None)
    return kept | {"description": one_line(kept["description"])}


def _problem(error: Mapping[str, Any]) -> str:
    place = ".".join(map(str, error["loc"]))[:80]
    known = {"missing": f"{place} is missing", "extra_forbidden": f"there is no argument {place!r}"}
    return known.get(error["type"], f"{place}: {error['msg']}")
