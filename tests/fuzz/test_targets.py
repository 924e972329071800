"""A short, seeded run of each target. `python -m tests.fuzz --help` says how to run one for longer."""

from random import Random

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_changed_file_is_used_or_refused(name):
    target, chance = TARGETS[name], Random(name)
    assert all(map(target.run, target.samples()))
    for _ in range(400 if name == "transcript" else 25):
        target.run(target.mutate(chance.choice(target.samples()), chance))
