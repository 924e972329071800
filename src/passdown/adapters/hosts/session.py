"""The run that stands for one session of a coding agent."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from passdown.adapters.hosts.event import Event
from passdown.adapters.hosts.project import Project
from passdown.adapters.hosts.watchlist import Watchlist
from passdown.runs import Run, Store, connect
from passdown.runs.rules.rules_file import read_rules

_LOCK_SECONDS = 10
# The host decides whether a sub-agent starts. The ledger only hears of it afterwards, and must not refuse it.
_NO_HOP_LIMIT = 1_000_000


def open_store(project: Project) -> Store:
    if project.store.startswith(project.folder):
        project.make_folder()
    return connect(project.store, timeout=_LOCK_SECONDS)


def start_run(store: Store, event: Event, project: Project) -> Run:
    """The session's run, with the rules file as it is now."""
    run = store.find(event.key) or store.start(key=event.key, max_hops=_NO_HOP_LIMIT)
    if project.has_rules:
        # Taking `log_only` out of the file has to switch the gate on, not leave the run as it was.
        run.configure(rules=project.rules, log_only=read_rules(project.rules).settings.get("log_only", False))
    return run


@contextmanager
def session_run(event: Event, project: Project, watchlist: Watchlist) -> Iterator[Run | None]:
    """None if the project has no rules file and nothing has been recorded for this session."""
    with open_store(project) as store:
        yield start_run(store, event, project) if project.has_rules else store.find(event.key)
    with suppress(OSError):  # Without a list, the next call is just slower.
        _refresh(event, project, watchlist)


def recorded_tools(run: Run) -> list[str]:
    """Those whose outcomes some rule depends on. The host's own log keeps all the rest."""
    rules = run.rules()
    return ["*"] if any("calls" in (rule.when or "") for rule in rules) else [t for rule in rules for t in rule.until]


def _refresh(event: Event, project: Project, watchlist: Watchlist) -> None:
    """Closing a store changes its files, so this has to come afterwards, with a connection that only reads."""
    stamp = watchlist.stamp()
    if stamp is None or watchlist.is_current():
        return
    with open_store(project) as store:
        run = store.find(event.key)
        gated = [tool for rule in run.rules() for tool in rule.blocks] if run else []
        recorded = recorded_tools(run) if run else []
    watchlist.save(stamp, gated, recorded)
