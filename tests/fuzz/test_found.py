"""One small case for each kind of fault that fuzzing found in an export whose hashes were made again."""

import json

import pytest

from tests.fuzz.samples import exports
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("changes", [{"at": 10**400}, {"at": 2**63}, {"type": 1.5}], ids=["float", "integer", "type"])
def test_an_event_that_a_store_cannot_keep_is_refused(changes):
    *lines, last = exports()["run"].decode().split("\n")
    assert not TARGETS["run"].run("\n".join([*lines, json.dumps(json.loads(last) | changes)]).encode())


def test_a_handoff_file_with_half_a_character_in_a_kind_is_refused():
    assert not TARGETS["handoff"].run(exports()["handoff"].replace(b'"kind": "artifact"', rb'"kind": "\ud83d"'))
