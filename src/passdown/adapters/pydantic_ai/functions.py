"""Tools and output functions, as a rule names them and their arguments."""

import inspect
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_ai.output import NativeOutput, OutputContext, PromptedOutput, TextOutput, ToolOutput
from typing_extensions import is_typeddict

from passdown.adapters import shared


def output_functions(spec: Any) -> list[str]:
    if isinstance(spec, list | tuple):
        return [name for each in spec for name in output_functions(each)]
    if isinstance(spec, NativeOutput | PromptedOutput):
        return output_functions(spec.outputs)
    if isinstance(spec, ToolOutput | TextOutput):
        return output_functions(spec.output if isinstance(spec, ToolOutput) else spec.output_function)
    return [spec.__name__] if inspect.isfunction(spec) or inspect.ismethod(spec) else []


def output_arguments(output: Any, context: OutputContext) -> dict[str, Any]:
    """Hooks get a lone argument without its name."""
    names = list(context.object_def.json_schema.get("properties", ())) if context.object_def else ["text"]
    is_record = isinstance(output, BaseModel) or is_dataclass(output) or is_typeddict(context.output_type)
    return {names[0]: output} if len(names) == 1 and not is_record else shared.arguments(_fields(output))


def as_declared(args: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """When a tool's one parameter is a record, the model is offered its fields, and those are what a rule names."""
    flattened = len(args) == 1 and args.keys().isdisjoint(schema.get("properties", args))
    return named if flattened and isinstance(named := _fields(*args.values()), dict) else args


def _fields(record: Any) -> Any:
    if is_dataclass(record):
        return {each.name: getattr(record, each.name) for each in fields(record)}
    return dict(record) if isinstance(record, BaseModel) else record
