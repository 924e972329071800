"""The run that stands for one session of a coding agent."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from passdown.hosts.event import Event
from passdown.hosts.project import Project
from passdown.hosts.watchlist import Watchlist
from passdown.journal.policy import policy_of
from passdown.rules import Policy, Settings
from passdown.rules.own_files import RULE_ID
from passdown.rules.rules_file import read_rules
from passdown.runs import Run, Store, connect, internals

_LOCK_SECONDS = 10


def open_store(project: Project) -> Store:
    if project.store.startswith(project.folder):
        project.make_folder()
    return connect(project.store, timeout=_LOCK_SECONDS)


def start_run(store: Store, event: Event, project: Project) -> Run:
    """The session's run, with the rules file as it is now."""
    run = store.find(event.key) or store.start(key=event.key)
    if project.has_rules:
        # Taking `log_only` out of the file has to switch the gate on, not leave the run as it was.
        log_only = read_rules(project.rules).settings.get("log_only", False)
        run.configure(rules=project.rules, replace=True, log_only=log_only)
    return run


@contextmanager
def session_run(event: Event, project: Project, watchlist: Watchlist) -> Iterator[Run | None]:
    """None if the project has no rules file and nothing has been recorded for this session."""
    with open_store(project) as store:
        yield start_run(store, event, project) if project.has_rules else store.find(event.key)
    with suppress(OSError):  # Without a list, the next call is just slower.
        _refresh(event, project, watchlist)


def recorded_tools(policy: Policy) -> list[str]:
    """Those whose outcomes some rule names. The host's own log keeps all the rest."""
    return [*policy.counted_tools, *(tool for rule in policy.rules for tool in rule.until)]


def _refresh(event: Event, project: Project, watchlist: Watchlist) -> None:
    """Closing a store changes its files, so this has to come afterwards, with a connection that only reads."""
    stamp = watchlist.stamp()
    if stamp is None or watchlist.is_current():
        return
    with open_store(project) as store:
        run = store.find(event.key)
        policy = internals.read(run, policy_of) if run else Policy(Settings(), [])
    by_meaning = [rule for rule in policy.for_any_tool if rule.id != RULE_ID]
    watchlist.save(
        stamp,
        {
            "gated": [tool for rule in policy.rules if rule not in by_meaning for tool in rule.blocks],
            "recorded": recorded_tools(policy),
            "follows_edits": any(rule.until for rule in policy.rules),
            "rules": [rule.to_json() for rule in policy.rules if rule.enforced],
            "counted": sorted(policy.counted_tools),
            "named": [tool for rule in by_meaning for tool in rule.blocks],
            "settings": {
                "files": {path: {} for path in policy.settings.files},
                "protect_own_files": policy.settings.protect_own_files,
            },
        },
    )
