import os
import subprocess
import sys

import pytest

from tests.adapters.frameworks import IN_CREWAI_ENVIRONMENT
from tests.conftest import ROOT

EXAMPLES = [
    path
    for path in sorted(ROOT.glob("examples/frameworks/with_*.py"))
    if ("crewai" in path.name) == IN_CREWAI_ENVIRONMENT
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem.removeprefix("with_"))
def test_an_example_runs_offline(example):
    offline = {name: value for name, value in os.environ.items() if name != "PASSDOWN_EXAMPLE_MODEL"}
    done = subprocess.run([sys.executable, example], capture_output=True, text=True, timeout=300, env=offline)

    assert done.returncode == 0, done.stderr
    assert [line for line in done.stdout.splitlines() if line.endswith(" ran")] == ["lookup_order('A-1001') ran"]
    assert "Answer: Your refund is in review.\nHandoff: triage -> refunds, done\n" in done.stdout
    assert "For a person: refunds needs manager to approve issue_refund" in done.stdout
    assert "CoverageWarning" not in done.stderr
