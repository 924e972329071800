"""Tools and output functions, as a rule names them and their arguments."""

import inspect
from dataclasses import fields, is_dataclass
from functools import partial
from types import UnionType
from typing import Any, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic_ai import DeferredToolRequests
from pydantic_ai.output import NativeOutput, OutputContext, PromptedOutput, TextOutput, ToolOutput, _ChoicesActions
from typing_extensions import is_typeddict

from passdown.adapters import core
from passdown.adapters.core import Router

AMONG_SEVERAL = (
    "Pydantic AI does not say which of several native or prompted outputs it is about to run, "
    "so Passdown cannot check an output function or an action among them: declare it with ToolOutput"
)


def output_functions(spec: Any) -> list[str]:
    functions = [each.__name__ for each in _outputs(spec) if inspect.isfunction(each) or inspect.ismethod(each)]
    return [*functions, *(_action_name(*pair) for each in _outputs(spec) for pair in _actions(each).items())]


def allows_pauses(spec: Any) -> bool:
    return DeferredToolRequests in _outputs(spec)


def chosen_action(router: Router, context: OutputContext, pick: Any) -> tuple[str, dict[str, Any]] | None:
    """The function that this pick from a `Choices` set is about to call, and the arguments bound to it."""
    # A set may be given to one run alone, and a hook is shown only the type of its keys.
    for choices in _ChoicesActions.__subclasses__() if isinstance(pick, str | int) else ():
        if (action := _actions(choices).get(pick)) is None:
            continue
        if context.output_type is None and context.object_def and repr(pick) in repr(context.object_def.json_schema):
            router.unsupported(AMONG_SEVERAL)
        if context.output_type is choices.keys_type:
            bound = action if isinstance(action, partial) else partial(action)
            args = inspect.signature(bound.func).bind_partial(*bound.args, **bound.keywords).arguments
            return _action_name(pick, action), dict(args)
    return None


def _outputs(spec: Any) -> list[Any]:
    if isinstance(spec, list | tuple):
        return [output for each in spec for output in _outputs(each)]
    if get_origin(spec) in (Union, UnionType):
        return _outputs(get_args(spec))
    if isinstance(spec, NativeOutput | PromptedOutput):
        return _outputs(spec.outputs)
    if isinstance(spec, ToolOutput | TextOutput):
        return _outputs(spec.output if isinstance(spec, ToolOutput) else spec.output_function)
    return [spec]


def _actions(output: Any) -> dict[Any, Any]:
    choices = _ChoicesActions.of(output)
    return {key: value for key, value in choices.values.items() if callable(value)} if choices else {}


def _action_name(key: object, action: Any) -> str:
    name = getattr(action.func if isinstance(action, partial) else action, "__name__", "")
    return name if name.isidentifier() else str(key)


def output_arguments(output: Any, context: OutputContext) -> dict[str, Any]:
    """Hooks get a lone argument without its name."""
    names = list(context.object_def.json_schema.get("properties", ())) if context.object_def else ["text"]
    is_record = isinstance(output, BaseModel) or is_dataclass(output) or is_typeddict(context.output_type)
    return {names[0]: output} if len(names) == 1 and not is_record else core.arguments(_fields(output))


def as_declared(args: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """When a tool's one parameter is a record, the model is offered its fields, and those are what a rule names."""
    flattened = len(args) == 1 and args.keys().isdisjoint(schema.get("properties", args))
    return named if flattened and isinstance(named := _fields(*args.values()), dict) else args


def _fields(record: Any) -> Any:
    if is_dataclass(record):
        return {each.name: getattr(record, each.name) for each in fields(record)}
    return dict(record) if isinstance(record, BaseModel) else record
