"""The command line, the routes, the MCP tools and the contract's schema, without their descriptions."""

import json
from collections.abc import Iterator

import click

import passdown
from passdown.contract.schema import SCHEMA_NAMES, json_schema

_PROSE = ("description", "title", "summary", "examples")


def commands() -> Iterator[str]:
    from passdown.cli.group import cli

    return _command(click.Context(cli, info_name="passdown"))


def _command(context: click.Context) -> Iterator[str]:
    path, command = context.command_path, context.command
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield " ".join([path, *map(_argument, arguments)])
    for option in command.params:
        if isinstance(option, click.Option):
            notes = [
                "" if option.is_flag else _choices(option) or "VALUE",
                "required" * option.required,
                "repeatable" * option.multiple,
                f"${option.envvar}" if option.envvar else "",
            ]
            yield " ".join(filter(None, [path, "/".join(option.opts + option.secondary_opts), *notes]))
    if isinstance(command, click.Group):
        for name in sorted(command.list_commands(context)):
            yield from _command(click.Context(command.get_command(context, name), parent=context, info_name=name))


def _argument(argument: click.Argument) -> str:
    written = (_choices(argument) or argument.name.upper()) + "..." * (argument.nargs == -1)
    return written if argument.required else f"[{written}]"


def _choices(parameter: click.Parameter) -> str:
    return "|".join(getattr(parameter.type, "choices", ()))


def routes() -> Iterator[str]:
    from passdown.server import create_app

    with passdown.connect(":memory:") as store:
        document = create_app(store).openapi()
    for path, methods in sorted(document["paths"].items()):
        for method, operation in sorted(methods.items()):
            route = f"{method.upper()} {path}"
            yield f"{route} is {operation['operationId']}"
            for each in operation.get("parameters", ()):
                if each["in"] != "path":
                    yield f"{route} {each['in']} {_field(each['name'], each['schema'], each.get('required', False))}"
            messages = {"takes": operation.get("requestBody", {}), **operation["responses"]}
            for label, message in messages.items():
                if label == "takes" or label.startswith("2"):
                    yield from (
                        f"{route} {label} {media} {_shape(content.get('schema', {}))}"
                        for media, content in message.get("content", {}).items()
                    )
    yield from _definitions(document["components"]["schemas"])


def mcp_tools() -> Iterator[str]:
    from passdown.server.mcp.handlers import TOOLS

    for name, tool in sorted(TOOLS.items()):
        schema = tool.model_json_schema()
        yield from _definitions({name: schema} | {f"{name} {each}": it for each, it in schema.get("$defs", {}).items()})


def contract_schema() -> Iterator[str]:
    return _definitions({name: it for each in SCHEMA_NAMES for name, it in json_schema(each)["$defs"].items()})


def _definitions(definitions: dict) -> Iterator[str]:
    for name, schema in sorted(definitions.items()):
        yield name if "properties" in schema else f"{name} {_shape(schema)}"
        for field, inner in sorted(schema.get("properties", {}).items()):
            yield f"{name}.{_field(field, inner, field in schema.get('required', ()))}"


def _field(name: str, schema: dict, required: bool) -> str:
    return f"{name}{' required' * required} {_shape(schema)}"


def _shape(schema: dict) -> str:
    def bare(value: object) -> object:
        if isinstance(value, dict):
            if "$ref" in value:
                return value["$ref"].rpartition("/")[2]
            kept = {
                key: bare(item) for key, item in value.items() if not (key in _PROSE and not isinstance(item, dict))
            }
            return kept["type"] if kept.keys() == {"type"} else kept
        return list(map(bare, value)) if isinstance(value, list) else value

    return json.dumps(bare(schema), sort_keys=True)
