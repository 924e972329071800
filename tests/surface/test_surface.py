import pytest

from scripts import surface


# CrewAI's part is checked with the adapters, in its own environment.
@pytest.mark.parametrize("part", sorted(surface.PARTS.keys() - {"crewai"}))
def test_the_public_surface_is_as_saved(part):
    if report := surface.differences(part):
        pytest.fail(report, pytrace=False)


def test_a_lost_argument_and_a_new_name_are_both_reported(monkeypatch):
    lines = list(surface.PARTS["python"]())
    changed = [line.replace(", dry_run=False", "") for line in lines]
    monkeypatch.setitem(surface.PARTS, "python", lambda: [*changed, "passdown.novelty()"])
    gone, _, new = surface.differences("python").partition("New.")
    assert "passdown.runs.Agent.check(tool, args=None, *, dry_run=False)" in gone
    assert "passdown.novelty()" in new
