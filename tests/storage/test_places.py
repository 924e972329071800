"""Where the default store is, and that Git never stages a store."""

import subprocess
from pathlib import Path

import pytest

import passdown


def git(*args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *args], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project" / "src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return Path.cwd()


@pytest.mark.parametrize("place", [None, "runs.db", "src/my [runs].db", "new/folder/runs.db"])
@pytest.mark.parametrize("linked", [False, True])
def test_git_stages_no_part_of_a_store(project, monkeypatch, place, linked):
    git("init")
    if linked:
        git("commit", "--allow-empty", "-m", "Start")
        git("worktree", "add", "../linked")
        monkeypatch.chdir("../linked")
    Path("app.py").touch()
    with passdown.connect(place) as store, passdown.connect(place):
        store.start("Log in with password=Zq7xK2mP9v")
        git("add", ".")
        assert [name for name in git("ls-files").split("\n")[:-1] if ".gitignore" not in name] == ["app.py"]
    assert not Path(".gitignore").exists()


def test_a_subfolder_uses_the_store_above_it(project, cli):
    cli("send", "coder", "First")
    assert cli("send", "coder", "Second", cwd="src").returncode == 0
    with passdown.connect() as store:
        assert [run.title for run in store.runs()] == ["Second", "First"]
    assert list(Path("src").iterdir()) == []


@pytest.mark.parametrize("mark", [".git", "passdown.toml"])
def test_a_new_store_goes_to_the_top_of_its_own_project(project, monkeypatch, mark):
    passdown.connect(project.parent / ".passdown" / "passdown.db").close()
    (project / mark).touch()
    monkeypatch.chdir("src")
    with passdown.connect() as store:
        assert store.location == str(project / ".passdown" / "passdown.db")
