"""JSON values: frozen containers, the canonical form and digests."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn, TypeAlias

from passdown.contract.errors import ContractError

Json: TypeAlias = Any

_encode_sorted = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
    raise TypeError("this value is part of an immutable record; copy it to change it")


class FrozenDict(dict[str, Any]):
    """A dict that cannot change. It still compares, prints and serialises as a dict."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class FrozenList(list[Any]):
    """A list that cannot change."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


EMPTY = FrozenDict()


def freeze(value: Json) -> Json:
    """A deep copy of a JSON value that cannot be changed."""
    if value is None or isinstance(value, (str, int, float, FrozenDict, FrozenList)):
        return value
    if isinstance(value, (list, tuple)):
        return FrozenList(map(freeze, value))
    if isinstance(value, Mapping):
        return FrozenDict({str(key): freeze(item) for key, item in value.items()})
    raise ContractError(f"a {type(value).__name__} is not a JSON value")


def thaw(value: Json) -> Json:
    """A deep copy of a JSON value in ordinary dicts and lists."""
    if isinstance(value, dict):
        return {key: thaw(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [thaw(item) for item in value]
    return value


def leaves(value: Json) -> Iterator[str]:
    """Each string and number in a JSON value, with 3.0 as 3."""
    if isinstance(value, str):
        yield str(value)
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(_whole_floats_as_ints(value))


def _whole_floats_as_ints(value: Json) -> Json:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, dict):
        return {key: _whole_floats_as_ints(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_whole_floats_as_ints(item) for item in value]
    return value


def canonical_json(value: Json) -> str:
    """One ASCII spelling for each JSON value: sorted keys, no spaces, and 3.0 written as 3.

    Some transports turn every integer into a float, and a digest has to survive them.
    """
    try:
        return _encode_sorted(_whole_floats_as_ints(value))
    except (TypeError, ValueError) as error:
        raise ContractError(f"not a JSON value: {error}") from error


def digest(value: Json) -> str:
    """The SHA-256 of a value's canonical JSON, as `sha256:` and hex."""
    import hashlib  # Loads OpenSSL, which a plain brief never needs.

    return "sha256:" + hashlib.sha256(canonical_json(value).encode()).hexdigest()
