"""A run's policy, decoded once for each change to it."""

import json
from collections.abc import Iterable

from passdown.contract import Rule
from passdown.journal.cache import Cache
from passdown.journal.run_state import RunState, wording_key
from passdown.journal.view import View
from passdown.rules import Policy, Settings


def policy_of(view: View) -> Policy:
    state, followed = view.state, view.head.followed
    kept = view.last_policy or view.cache.get("policy" + state.policy)
    if not kept or kept[0] != state.policy or kept[1] != followed:
        names = state.settings.keys() & Settings.__annotations__.keys()
        settings = Settings(**{name: state.settings[name] for name in names})
        kept = state.policy, followed, Policy(settings, _standing(view, state.rules), json.loads(followed))
        view.cache.put("policy" + state.policy, kept)
    view.last_policy = kept
    return kept[2]


def decoded_policy(cache: Cache, state: RunState) -> Policy | None:
    kept = cache.get("policy" + state.policy)
    return kept[2] if kept else None


def worded_like(view: View, text: str) -> list[Rule]:
    """The rules in force with these words. A run that is gaining many rules need not decode its policy for each."""
    return _standing(view, (each for each in view.state.worded.get(wording_key(text), ()) if each in view.state.rules))


def _standing(view: View, ids: Iterable[str]) -> list[Rule]:
    """One that was only quoted goes when the application takes back the words that it came from."""
    rules = (each for each in view.entries_named(ids) if isinstance(each, Rule))
    return [rule for rule in rules if rule.declared or "*" not in rule.withheld_from]
