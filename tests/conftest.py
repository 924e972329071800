import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

for name in ("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_TRACKING", "CREWAI_DISABLE_VERSION_CHECK"):
    os.environ[name] = "true"
for name in ("CREWAI_TRACING_ENABLED", "LANGSMITH_TRACING", "LOGFIRE_SEND_TO_LOGFIRE", "ANONYMIZED_TELEMETRY"):
    os.environ[name] = "false"
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    DO_NOT_TRACK="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    OPENAI_API_KEY="not-a-key",
)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def _private_home(tmp_path_factory, monkeypatch):
    """No test sees the real home folder or a real store."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("PASSDOWN_URL", raising=False)
    monkeypatch.chdir(home)


@pytest.fixture(scope="session")
def real_data():
    """Public transcripts, which are not part of the repository."""
    folder = Path(os.environ.get("PASSDOWN_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real transcripts here: set PASSDOWN_DATA to their folder")
    return folder


@pytest.fixture
def cli():
    """Run the real command in its own process."""

    def run(*args, stdin=None, **options):
        command = [sys.executable, "-m", "passdown", *map(str, args)]
        return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120, **options)

    return run
