"""A short, seeded run of each target. `python -m tests.fuzz --help` says how to run one for longer."""

import re
from random import Random

import pytest

from tests.fuzz.mutation import Mutator
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_changed_file_is_used_or_refused(name):
    target, chance = TARGETS[name], Random(name)
    samples = target.samples()
    assert all(map(target.run, samples))
    # The samples' words and not the code's, or any change to the code would change what is tried.
    mutator = Mutator(chance, re.findall(r"\w+", b" ".join(samples).decode()), samples)
    for _ in range(400 if name == "transcript" else 25):
        target.run(mutator.file(chance.choice(samples)))
