import re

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


def test_what_the_docs_and_examples_import_is_saved():
    saved = "".join(path.read_text("utf-8") for path in surface.FOLDER.glob("*.txt"))
    code = [*surface.user_pages(), *(path.read_text("utf-8") for path in surface.ROOT.glob("examples/**/*.py"))]
    imports = re.findall(r"from (passdown[\w.]*) import ([\w, ]+)", "\n".join(code))
    names = {f"{module}.{name.strip()}" for module, listed in imports for name in listed.split(",")}
    assert "passdown.contract.Handoff" in names
    assert [name for name in names if not re.search(rf"(?m)^{re.escape(name)}\b", saved)] == []
