"""The HTTP API. Each route checks who is asking, then makes one call into `runs`."""

import warnings
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import PydanticJsonSchemaWarning

from passdown.runs import Store
from passdown.runs.internals import database_of
from passdown.server.api import claims, decisions, entries, events, gate, handoffs, runs
from passdown.server.web.problems import MEDIA_TYPE, Refusal
from passdown.storage import StoreError

DESCRIPTION: dict[str, Any] = {
    "title": "Passdown",
    "version": version("passdown"),
    "description": "Hand work from one AI agent to the next. The bearer token decides who is acting. "
    "Times are seconds since 1970 UTC. An entry leaves out the fields that are at their default.",
    "generate_unique_id_function": lambda route: route.name,
    "separate_input_output_schemas": False,
}


def add_to(app: FastAPI) -> None:
    for module in (runs, entries, gate, handoffs, claims, decisions, events):
        app.include_router(module.routes.router, prefix="/api/v1")
    store: Store = app.state.store

    @app.get("/healthz", tags=["operations"], openapi_extra={"security": []})
    def health() -> dict[str, str]:
        """Whether this server can reach its store. It needs no token."""
        try:
            database_of(store).read(lambda tx: tx.now)
        except StoreError:
            raise Refusal(503, "store_unreachable", "the store does not answer") from None
        return {"status": "ok"}

    generate = app.openapi

    def describe() -> dict[str, Any]:
        if app.openapi_schema is None:
            # Pydantic cannot write out a frozen default, and the schema loses nothing without it.
            with warnings.catch_warnings(action="ignore", category=PydanticJsonSchemaWarning):
                _finish(generate())
        return generate()

    app.openapi = describe  # type: ignore[method-assign]


def _finish(schema: dict[str, Any]) -> None:
    """What FastAPI cannot know: the guard's token, the media type of a refusal, and one computed field."""
    owner = {"type": "string", "description": "Who has to act next."}
    schema["components"]["schemas"]["Delegation"]["properties"]["owner"] = owner
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}]
    for operations in schema["paths"].values():
        for operation in operations.values():
            for status, response in operation["responses"].items():
                if status == "default":
                    response["content"] = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
