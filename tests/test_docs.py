import re
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_python_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text("\n".join(BLOCK.findall(page.read_text("utf-8"))), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


def test_the_command_line_reference_is_up_to_date():
    printed = subprocess.check_output([sys.executable, "-m", "scripts.cli_reference"], cwd=ROOT, encoding="utf-8")
    assert (ROOT / "docs" / "cli.md").read_text("utf-8") == printed, "run `make docs`"


def test_the_readme_shows_a_real_brief(cli):
    readme = (ROOT / "README.md").read_text("utf-8")
    command, shown = re.search(
        r"`passdown (brief [^`]+)`, in part:\n\n```markdown\n(.*?)^```", readme, re.S | re.M
    ).groups()
    assert set(shown.splitlines()) <= set(cli(*command.split(), cwd=ROOT).stdout.splitlines())


def test_the_readme_shows_a_real_audit(cli):
    command, shown = re.search(
        r"(?ms)^\$ passdown (audit .*?)\n(.*?)^```", (ROOT / "README.md").read_text("utf-8")
    ).groups()
    assert shown in cli(*command.split(), cwd=ROOT).stdout


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)", prose_of(page)):
            target = page.parent / path if path else page
            headings = re.findall(r"(?m)^#+ (.*)", prose_of(target)) if anchor and target.is_file() else []
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            if not target.exists() or (anchor and anchors.count(anchor) != 1):
                broken.append(f"{page.name} links to {path}#{anchor}")
    assert broken == []
