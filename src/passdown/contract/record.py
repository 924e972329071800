"""What every type in the contract shares: immutability, a JSON form and a version.

The types are plain dataclasses, and Pydantic is loaded only to check JSON that comes from outside or to write the
schema. Importing it takes longer than compiling a whole brief.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast, dataclass_transform

from passdown.contract.errors import ContractError, VersionError
from passdown.contract.values import EMPTY, Json, digest, freeze, thaw

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter

VERSION = "1.0"
"""A minor version only adds optional fields. A major version may change anything."""

T = TypeVar("T")


@dataclass_transform(frozen_default=True, kw_only_default=True)
def record(cls: type[T]) -> type[T]:
    """Make a class an immutable dataclass with keyword-only fields."""
    return dataclass(init=False, kw_only=True, eq=False, repr=False)(cls)


@record
class Record:
    """An immutable value with a JSON form."""

    extra: Mapping[str, Json] = EMPTY
    """Fields that this version does not know. They are written back beside the known ones."""

    _required_text: ClassVar[tuple[str, ...]] = ()

    # The methods that a dataclass would generate are written once here, as generating them slows every start.
    def __init__(self, **given: Any) -> None:
        shape = _shape_of(type(self))
        values = self.__dict__
        values.update(shape.defaults)
        values.update(given)
        if len(values) > len(shape.defaults):
            self._refuse(min(given.keys() - shape.defaults.keys()), "is not one of its fields")
        for name in shape.required:
            if name not in given:
                self._refuse(name, "is missing")
        self.__post_init__()

    def __setattr__(self, name: str, value: object = None) -> None:
        raise FrozenInstanceError(f"cannot change {name}: a {_noun(type(self))} is immutable")

    __delattr__ = __setattr__

    def __post_init__(self) -> None:
        values = self.__dict__
        for name in self._required_text:
            if not isinstance(values[name], str) or not values[name].strip():
                self._refuse(name, "must be text that is not empty")
        for name in _shape_of(type(self)).tuples:
            if type(values[name]) is not tuple:
                if not isinstance(values[name], (list, tuple)):
                    self._refuse(name, f"must be a list, not {values[name]!r}")
                values[name] = tuple(values[name])
        if values["extra"] is not EMPTY:
            self._freeze("extra")

    def _refuse(self, name: str, problem: str) -> None:
        raise ContractError(f"invalid {_noun(type(self))}: {name} {problem}")

    def _freeze(self, *names: str) -> None:
        for name in names:
            self.__dict__[name] = freeze(self.__dict__[name])

    def _require_one_of(self, name: str, literal: Any) -> None:
        if self.__dict__[name] not in (choices := literal.__args__):
            self._refuse(name, f"must be one of {', '.join(choices)}, not {self.__dict__[name]!r}")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.__dict__ == self.__dict__

    def __hash__(self) -> int:
        return hash(tuple(self.__dict__[name] for name in _shape_of(type(self)).defaults))

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self._set_fields().items())
        return f"{type(self).__name__}({shown})"

    def _set_fields(self) -> dict[str, Any]:
        values = self.__dict__
        return {
            name: values[name]
            for name, default in _shape_of(type(self)).defaults.items()
            if name in ("kind", "version") or values[name] != default
        }

    def to_json(self) -> dict[str, Json]:
        """A JSON object. Fields at their default are left out, so a new optional field changes no digest."""
        known = {name: _as_json(value) for name, value in self._set_fields().items()}
        return {**known.pop("extra", {}), **known}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Check a JSON object and build the record. Raises `ContractError`, which names each bad field."""
        from pydantic import ValidationError

        if isinstance(data, Mapping) and "version" in data:
            check_version(data["version"])
        try:
            built: Self = _adapter(cast("type", cls)).validate_python(data)
        except ValidationError as error:
            problems = "; ".join(map(_describe, error.errors()))
            raise ContractError(f"invalid {_noun(cls)}: {problems}") from None
        return built

    def digest(self) -> str:
        return digest(self.to_json())

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: "GetCoreSchemaHandler") -> Any:
        from pydantic_core import core_schema

        inner: Any = handler(source)
        if inner["type"] == "definition-ref":
            return inner
        return core_schema.no_info_before_validator_function(
            cls._gather_unknown,
            inner,
            ref=inner.pop("ref", None),
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: "GetJsonSchemaHandler") -> Any:
        schema = handler(core)
        handler.resolve_ref_schema(schema)["properties"].pop("extra", None)
        return schema

    @classmethod
    def _gather_unknown(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        names = _shape_of(cls).defaults.keys() - {"extra"}
        unknown = {key: value for key, value in data.items() if key not in names}
        return {**{key: value for key, value in data.items() if key in names}, "extra": unknown}


def check_version(version: object) -> None:
    """Refuse data whose major version is newer than this code's."""
    found = re.fullmatch(r"(\d{1,9})\.\d{1,9}", version) if isinstance(version, str) else None
    if not found:
        raise ContractError(f'version must look like "{VERSION}", not {version!r}')
    if int(found[1]) > int(VERSION.partition(".")[0]):
        raise VersionError(
            f"this data has contract version {version}, and this Passdown reads version {VERSION}: upgrade Passdown"
        )


class _Shape:
    """What building a record needs to know of its class."""

    def __init__(self, cls: Any) -> None:
        self.defaults = {field.name: field.default for field in fields(cls)}
        self.required = [name for name, default in self.defaults.items() if default is MISSING]
        self.tuples = [field.name for field in fields(cls) if getattr(field.type, "__origin__", None) is tuple]


_shape_of: Callable[[Any], _Shape] = cache(_Shape)


@cache
def _adapter(cls: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(cls)


def _noun(cls: type) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", " ", cls.__name__).lower()


def _as_json(value: Any) -> Json:
    if isinstance(value, Record):
        return value.to_json()
    return [_as_json(item) for item in value] if isinstance(value, tuple) else thaw(value)


def _describe(problem: Mapping[str, Any]) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"{place} is missing"
    cause = problem.get("ctx", {}).get("error")
    message = str(cause).partition(": ")[2] if isinstance(cause, ContractError) else problem["msg"]
    return f"{place}: {message}" if place else str(message)
