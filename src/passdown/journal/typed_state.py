"""The run's typed state: the user's Pydantic model, changed one field at a time."""

import sys
from collections.abc import Mapping
from typing import Any

from passdown.contract import Json, StateChange, inputs, thaw
from passdown.contract.entries import readable
from passdown.contract.recordable import recordable
from passdown.journal import audiences, hidden_values
from passdown.journal.errors import StateConflict, StateError
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.view import View

Models = dict[str, Any]


def register(models: Models, state: object) -> str | None:
    """Remember the model of a state given as a class or an instance, and return its name."""
    model = state if isinstance(state, type) else type(state)
    if hasattr(model, "model_validate"):
        models[model.__qualname__] = model
        return f"{model.__module__}:{model.__qualname__}"
    if state is not None and not isinstance(state, Mapping):
        raise StateError(f"state must be a Pydantic model or a dict, not {model.__name__}")
    return None


def initial_values(state: Any) -> dict[str, Json]:
    if isinstance(state, type):
        state = _validate(state, {})
    if hasattr(state, "model_dump"):
        return _dump(state)
    return _plain(state or {})


def last_changes(view: View) -> dict[str, StateChange]:
    """For each field, the entry that gave it its value."""
    changed_by = view.state.changed_by
    found = {each.id: each for each in view.entries_named(set(changed_by.values())) if isinstance(each, StateChange)}
    return {name: found[changed_by[name]] for name in sorted(changed_by)}


def values(view: View, reader: str | None = None) -> dict[str, Json]:
    return {name: thaw(entry.changes[name]) for name, entry in last_changes(view).items() if readable(entry, reader)}


def read(view: View, models: Models, reader: str | None) -> Any:
    """The model, without the fields withheld from the reader. A process that lacks the model gets a dict."""
    whole, visible = values(view), values(view, reader)
    model = _model(view, models)
    if model is None:
        return visible
    instance = _validate(model, whole)
    for name in whole.keys() - visible.keys():
        instance.__dict__.pop(name, None)
        (instance.__pydantic_extra__ or {}).pop(name, None)
    return instance


def update(
    journal: Journal, models: Models, author: str, changes: Mapping[str, object], seen: Mapping[str, int], since: int
) -> list[StateChange]:
    """`since` is the last event that the author knows of, and `seen` a later one for fields that it wrote itself."""
    last = last_changes(journal)
    declared = policy_of(journal).settings.state_audience
    for name in changes:
        audience = audiences.of_field(declared, name)
        if audience and author.casefold() not in map(str.casefold, audience):
            raise StateError(f"{name} is withheld from {author}, who therefore cannot change it")
        if name in last and last[name].seq > max(since, seen.get(name, 0)):
            raise StateConflict(
                f"{last[name].author} changed {name} in {last[name].id} after {author} last read the state: "
                "read it again, then decide"
            )
    before = values(journal)
    after = _checked(journal, models, before, changes)
    # A validator may have changed other fields as well.
    return record(journal, author, {k: v for k, v in after.items() if k in changes or v != before.get(k)})


def record(journal: Journal, author: str, changes: Mapping[str, Json]) -> list[StateChange]:
    """One entry for each audience."""
    settings = policy_of(journal).settings
    if settings.state_model and not journal.state.changed_by:
        audiences.check_spelling(settings.state_audience, changes)
    groups: dict[tuple[str, ...], dict[str, Json]] = {}
    for name, value in changes.items():
        groups.setdefault(audiences.of_field(settings.state_audience, name), {})[name] = value
    return [journal.add(StateChange, author, changes=group, audience=audience) for audience, group in groups.items()]


def _checked(view: View, models: Models, before: dict[str, Json], changes: Mapping[str, object]) -> dict[str, Json]:
    name = policy_of(view).settings.state_model
    if name is None:
        return {**before, **_plain(changes)}
    model = _model(view, models)
    if model is None:
        raise StateError(f"this run's state is a {name}, so a change must be checked: pass state= to connect()")
    for field in changes:
        if field not in model.model_fields and model.model_config.get("extra") != "allow":
            raise StateError(f"{model.__name__} has no field {field!r}: {inputs.suggestion(field, model.model_fields)}")
    instance = _validate(model, {**before, **_plain(changes)})
    for field, given in changes.items():
        kept = getattr(instance, field, None)
        # A model that became one of its base class has lost the fields that only it had.
        narrowed = hasattr(kept, "model_dump") and type(kept) in type(given).__mro__[1:]
        if narrowed and (lost := hidden_values.differences(given, kept)):
            raise _cannot_keep(f"{field}.{lost[0]}")
    return _dump(instance)


def _model(view: View, models: Models) -> Any:
    module, _, name = (policy_of(view).settings.state_model or "").partition(":")
    # The store names the class, so it is looked for among what is loaded and never imported.
    model = models.get(name) or getattr(sys.modules.get(module), name, None)
    return model if hasattr(model, "model_validate") else None


def _validate(model: Any, fields: Json) -> Any:
    import json

    from pydantic import ValidationError

    try:
        # As JSON, which is how it is stored, so that a strict model takes a date written as text.
        return model.model_validate_json(json.dumps(fields), by_name=True)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise StateError(f"the state would not be a valid {model.__name__}: {problems}") from None


def _dump(instance: Any) -> dict[str, Json]:
    return dict(_checked_dump(instance, ""))


def _checked_dump(instance: Any, place: str) -> Json:
    dumped = recordable(instance.model_dump(mode="json", round_trip=True, by_alias=False)).value
    try:
        lost = hidden_values.differences(instance, _validate(type(instance), dumped))
    except StateError as error:
        raise StateError(f"{place or 'this'} would not read back once it was stored: {error}") from None
    if lost:
        raise _cannot_keep(", ".join(f"{place}.{each}".lstrip(".") for each in lost[:5]))
    return dumped


def _plain(fields: Mapping[str, object]) -> dict[str, Json]:
    for name, value in fields.items():
        for place, part in hidden_values.parts_of(value, name):
            if not hasattr(part, "model_dump"):
                raise _cannot_keep(place)
            _checked_dump(part, place)
    return dict(recordable(fields).value)


def _cannot_keep(places: str) -> StateError:
    return StateError(
        f"{places} would not read back as it is. Pydantic does not dump secrets, excluded fields, private attributes "
        "or a subclass's own fields: use a plain field, with an audience if need be, or keep it out of the state"
    )
