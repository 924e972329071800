"""Formats that give only a speaker's name."""

_PEOPLE = frozenset(
    {"user", "human", "userproxy", "userproxyagent", "humanproxy", "admin", "customer", "client", "caller", "me", "you"}
)


def is_person(name: str) -> bool:
    return name.lower().replace("_", "").replace(" ", "") in _PEOPLE
