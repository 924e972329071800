import json
from pathlib import Path

import passdown
from tests.assist.test_model_help import SUBTLE, TALK, proposal, scripted


def test_the_model_option_of_brief(server, cli):
    server.script = scripted(proposal(SUBTLE))
    Path("talk.json").write_text(json.dumps(TALK))
    done = cli("brief", "talk.json", "--model", "tiny", "--model-url", server.url)
    assert f"advisory: {SUBTLE}" in done.stdout
    assert "Authority: manager" in done.stdout
    server.script = lambda prompt: 429
    fallen_back = cli("brief", "talk.json", "--model", server.url)
    assert (fallen_back.returncode, fallen_back.stdout) == (0, cli("brief", "talk.json").stdout)
    assert "warning: the model's server answered 429" in fallen_back.stderr


def test_the_model_argument_of_brief():
    assert f"advisory: {SUBTLE}" in passdown.brief(TALK, model=scripted(proposal(SUBTLE))).text
