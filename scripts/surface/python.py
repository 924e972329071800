"""Public Python names and signatures. Annotations are left out, as each Python version prints them differently."""

import ast
import dataclasses
import inspect
import textwrap
from collections.abc import Iterator
from importlib import import_module
from typing import Literal, Unpack, get_args, get_origin, is_typeddict

_HANDLES = ("Agent", "Conversation", "Delivery", "LoopAgent", "Run", "Store")
_PROTOCOLS = ("__aenter__", "__await__", "__bool__", "__call__", "__enter__", "__iter__", "__len__")


def describe(*modules: str) -> Iterator[str]:
    exported = {
        f"{name}.{member}": getattr(module, member)
        for name in modules
        for module in [import_module(name)]
        for member in sorted(module.__all__)
    }
    homes = {id(value): name for name, value in exported.items()}
    for name, value in exported.items():
        if get_origin(value) is Literal:
            yield f"{name} = {' | '.join(map(repr, get_args(value)))}"
        elif not _is_ours(value):
            yield name
        elif homes[id(value)] != name:
            yield f"{name} is {homes[id(value)]}"
        elif inspect.isclass(value):
            yield from _class(name, value)
        else:
            yield _function(name, value)


def _is_ours(value: object) -> bool:
    return (inspect.isclass(value) or inspect.isfunction(value)) and value.__module__.startswith("passdown")


def _class(name: str, cls: type) -> Iterator[str]:
    ours = list(filter(_is_ours, cls.__mro__))
    caught_as = [each.__name__ for each in cls.__mro__[1:-2]] if issubclass(cls, Exception) else []
    yield f"{name}: class{' < ' if caught_as else ''}{', '.join(caught_as)}"
    if is_typeddict(cls):
        yield from (f"{name}[{key!r}]" for key in cls.__annotations__)
        return
    if constructor := _constructor(cls):
        yield f"{name}({constructor})"
    members = {member for each in ours for member in (*vars(each), *inspect.get_annotations(each), *_attributes(each))}
    for member in sorted(each for each in members if not each.startswith("_") or each in _PROTOCOLS):
        value = getattr(cls, member, None)
        is_method = inspect.isfunction(value) or inspect.ismethod(value)
        yield _function(f"{name}.{member}", value) if is_method else f"{name}.{member}"


def _constructor(cls: type) -> str:
    if dataclasses.is_dataclass(cls):
        fields = [each for each in dataclasses.fields(cls) if each.init and not each.name.startswith("_")]
        fields.sort(key=lambda each: each.kw_only)
        written = [each.name + _default(each.default, each.default_factory) for each in fields]
        if any(each.kw_only for each in fields):
            written.insert(sum(not each.kw_only for each in fields), "*")
        return ", ".join(written)
    if issubclass(cls, tuple):
        return _parameters(cls)
    made_by_users = not issubclass(cls, Exception) and cls.__name__.removeprefix("Async") not in _HANDLES
    return _parameters(cls.__init__) if made_by_users and _is_ours(cls.__init__) else ""


def _attributes(cls: type) -> Iterator[str]:
    """Those that its own `__init__` sets."""
    if inspect.isfunction(init := vars(cls).get("__init__")) and init.__code__.co_filename.endswith(".py"):
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(init)))):
            if (
                isinstance(node, ast.Attribute)
                and isinstance(node.ctx, ast.Store)
                and ast.unparse(node.value) == "self"
            ):
                yield node.attr


def _function(name: str, function) -> str:
    return f"{name}({_parameters(function)}){' async' if inspect.iscoroutinefunction(function) else ''}"


def _parameters(function) -> str:
    written, starred = [], False
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for each in parameters:
        if each.kind is each.VAR_POSITIONAL:
            written.append(f"*{each.name}")
            starred = True
            continue
        unpacked = each.kind is each.VAR_KEYWORD and get_origin(each.annotation) is Unpack
        if (unpacked or each.kind is each.KEYWORD_ONLY) and not starred:
            written.append("*")
            starred = True
        if unpacked:
            options = get_args(each.annotation)[0]
            written += [key + ("" if key in options.__required_keys__ else "=...") for key in options.__annotations__]
        else:
            written.append(("**" if each.kind is each.VAR_KEYWORD else "") + each.name + _default(each.default))
    return ", ".join(written)


def _default(value: object, factory: object = dataclasses.MISSING) -> str:
    if value is inspect.Parameter.empty or (value is dataclasses.MISSING and factory is dataclasses.MISSING):
        return ""
    return f"={value!r}" if value is None or type(value) in (str, int, float, bool, tuple) else "=..."
