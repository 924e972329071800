"""What a principal may touch. Every protocol asks here."""

from passdown.runs import NotAuthorized, Run, Store
from passdown.server.principal import Principal


def open_run(store: Store, principal: Principal, run_id: str) -> Run:
    """The run with this id or prefix. A principal that is limited to one run cannot learn whether others exist."""
    if principal.run is None:
        return store.run(run_id)
    if not run_id or not principal.run.startswith(run_id):
        raise NotAuthorized(f"{principal.name} is limited to the run {principal.run}")
    return store.run(principal.run)
