"""A caller's tasks with one agent, the latest to change first."""

from a2a.types import ListTasksRequest, ListTasksResponse
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.errors import InvalidParamsError
from a2a.utils.task import (
    ListTasksCursor,
    apply_history_length,
    decode_list_tasks_cursor,
    encode_list_tasks_cursor,
    validate_history_length,
    validate_page_size,
)

from passdown.runs import Delegation, Run
from passdown.server.a2a.inbound.caller import Caller
from passdown.server.a2a.inbound.tasks import changed_at, latest_of, memos_by_task, state_of, task_of

MOST_LISTED = 1000
"""How many of a caller's newest tasks are listed when it names no context."""


def list_tasks(caller: Caller, asked: ListTasksRequest) -> ListTasksResponse:
    size = asked.page_size if asked.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
    validate_page_size(size)
    validate_history_length(asked)
    cursor = decode_list_tasks_cursor(asked.page_token) if asked.page_token else None
    if asked.page_token and cursor is None:
        raise InvalidParamsError("pageToken is not one that this server gave")

    matches = []
    for run, sent in _candidates(caller, asked.context_id):
        latest = latest_of(run, sent.id) if sent.passed_to else sent
        at = changed_at(run, latest)
        if asked.status in (0, state_of(latest, sent.id)) and at >= asked.status_timestamp_after.ToNanoseconds():
            matches.append(ListTasksCursor(at, sent.id))
    matches.sort(key=ListTasksCursor.sort_key, reverse=True)
    rest = [each for each in matches if cursor is None or each.sort_key() < cursor.sort_key()]
    tasks = [task_of(caller, each.task_id, with_artifacts=asked.include_artifacts) for each in rest[:size]]
    return ListTasksResponse(
        tasks=[apply_history_length(task, asked) for task in tasks],
        next_page_token=encode_list_tasks_cursor(rest[size - 1]) if len(rest) > size else "",
        page_size=size,
        total_size=len(matches),
    )


def _candidates(caller: Caller, context_id: str) -> list[tuple[Run, Delegation]]:
    if context_id or caller.principal.run_id:
        runs = list(filter(None, [caller.find_context(context_id)]))
    else:
        newest = caller.store.handoffs(sender=caller.name, limit=MOST_LISTED)
        runs = [caller.store.run(run_id) for run_id in dict.fromkeys(each.run_id for each in newest)]
    return [
        (run, run.delegation(task_id))
        for run in runs
        for task_id, ((_, first), *_) in memos_by_task(run.agent(caller.name).entries()).items()
        if first["agent"] == caller.agent and context_id in ("", first["context"])
    ]
