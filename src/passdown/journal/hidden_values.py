"""Finding what Pydantic leaves out or masks when it dumps a model, and the store would therefore lose."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

from passdown.contract import Json

_DEEPEST = 60


def differences(given: Any, read_back: Any) -> list[str]:
    """The places where two models differ."""
    ours, theirs = dict(_leaves(given, "")), dict(_leaves(read_back, ""))
    return [place for place, value in ours.items() if place not in theirs or repr(value) != repr(theirs[place])]


def parts_of(value: Any, place: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The outermost models and secrets in a plain value."""
    if _is_secret(value) or _is_model(value):
        yield place, value
    elif depth < _DEEPEST:
        for name, item in _items(value) or ():
            yield from parts_of(item, f"{place}.{name}", depth + 1)


def _leaves(value: Any, place: str, depth: int = 0) -> Iterator[tuple[str, Json]]:
    from pydantic_core import to_jsonable_python

    if _is_secret(value):
        yield place, value.get_secret_value()
    elif depth < _DEEPEST and (items := _items(value)):
        for name, item in items:
            yield from _leaves(item, f"{place}.{name}".lstrip("."), depth + 1)
    elif isinstance(value, (set, frozenset)):
        yield place, sorted(map(str, value))
    else:
        plain = to_jsonable_python(value, bytes_mode="base64", fallback=lambda unknown: type(unknown).__name__)
        yield place, int(plain) if isinstance(plain, float) and plain.is_integer() else plain


def _items(value: Any) -> list[tuple[object, Any]] | None:
    if _is_model(value):
        fields = {name: item for name, item in vars(value).items() if name in type(value).model_fields}
        return list({**fields, **(value.__pydantic_extra__ or {}), **(value.__pydantic_private__ or {})}.items())
    if hasattr(type(value), "__dataclass_fields__"):
        return [(name, getattr(value, name, None)) for name in type(value).__dataclass_fields__]
    if isinstance(value, Mapping):
        return [(key.value if isinstance(key, Enum) else key, item) for key, item in value.items()]
    return list(enumerate(value)) if isinstance(value, (list, tuple)) else None


def _is_model(value: object) -> bool:
    return hasattr(type(value), "__pydantic_fields__") and hasattr(value, "model_dump")


def _is_secret(value: object) -> bool:
    return hasattr(type(value), "get_secret_value")
