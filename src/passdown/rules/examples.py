"""The calls that a rule must stop and allow, tried each time that its file is read."""

from passdown.contract import USER, Json, Rule
from passdown.rules.errors import RuleError
from passdown.rules.judging import judge
from passdown.rules.policy import Policy, Settings
from passdown.rules.proposal import Proposal, Replayed

KEYS = ("must_stop", "must_allow")


def try_examples(fields: dict[str, Json], examples: dict[str, Json], folder: str, now: float) -> None:
    """An example is a shell command, or a table of a call's arguments. Nothing has happened before it."""
    rule = Rule(id="r", author=USER, **fields)
    policy = Policy(Settings(protect_own_files=False), [rule])
    agent = next(iter(rule.applies_to), "agent")
    tool = next(iter(rule.blocks), "").replace("*", "")
    for key, listed in examples.items():
        for example in listed if isinstance(listed, list) else [listed]:
            if not isinstance(example, (str, dict)):
                raise RuleError(f"{key}: an example is a command, or a table of arguments such as {{amount = 450}}")
            args = {"command": example} if isinstance(example, str) else example
            call = Proposal(agent, tool or ("bash" if "command" in args else "write"), args, folder)
            found = judge(policy, call, Replayed(now))
            if bool(found) != (key == "must_stop"):
                why = f": {found[0].detail}" if found and found[0].detail else ""
                raise RuleError(f"{key}: it {'stops' if found else 'allows'} {example!r:.200}{why}")
