"""Each real client, set up for the scripted model, with the steps that its model can take."""

import json
import os
import platform
import subprocess
from pathlib import Path

from tests.clients.model import Step


class Client:
    name: str
    instruction_file: str
    window: int
    """A number of tokens that fills the context."""

    def __init__(self, model, project):
        self.model, self.project = model, project
        self.modules = Path(os.environ["PASSDOWN_CLIENTS"])
        self.environment = {"PATH": f"{os.environ['PATH']}:{self.modules / '.bin'}", "DO_NOT_TRACK": "1"}
        self.set_up(Path.home())

    def run(self, *command, cwd=None, check=True):
        cwd = cwd or self.project
        environment = {**os.environ, **self.environment, "PWD": str(cwd)}
        done = subprocess.run(
            list(map(str, command)), cwd=cwd, env=environment, input="", capture_output=True, text=True, timeout=200
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def install(self, *options, cwd=None):
        return self.run("passdown", "hook", "install", self.name, "--trust", *options, cwd=cwd)

    def work(self, prompt, *steps, subagent=(), cwd=None, resume=False, options=()):
        """Give the client a prompt, and return what its model was sent."""
        self.model.play(steps, subagent)
        done = self.run(*self.command(prompt, resume, options), cwd=cwd)
        self.screen = done.stdout + done.stderr
        assert self.model.scripts == {False: [], True: []}, self.screen
        return self.model.requests

    def filling(self, step):
        """The same step, after which the client compacts."""
        return step._replace(tokens=self.window)


class Codex(Client):
    name, instruction_file, window = "codex", "AGENTS.md", 200_000

    def set_up(self, home):
        (home / ".codex").mkdir()
        (home / ".codex" / "config.toml").write_text(f"""
model = "gpt-6.3-astra"
model_provider = "scripted"
model_auto_compact_token_limit = {self.window // 2}
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
web_search = "disabled"
analytics = {{ enabled = false }}
otel = {{ metrics_exporter = "none" }}

[features]
apps = false
plugins = false
daemon_auto_start = false
enable_request_compression = false
unbounded_connection_retries = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.model.url}/v1"
request_max_retries = 0
stream_max_retries = 0

[projects.{json.dumps(str(self.project))}]
trust_level = "trusted"
""")

    def command(self, prompt, resume, options):
        return ["codex", "exec", *options, *(["resume", "--last"] if resume else []), prompt]

    def shell(self, command, folder=None, **more):
        arguments = {"cmd": command, **more} | ({"workdir": str(folder)} if folder else {})
        return Step("exec", f"text(await tools.exec_command({json.dumps(arguments)}))")

    def write(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+written\n*** End Patch"
        return Step("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")

    def delegate(self, task):
        spawn = {"task_name": "helper", "message": task, "fork_turns": "none"}
        return [
            Step("spawn_agent", spawn, namespace="collaboration"),
            Step("wait_agent", {"timeout_ms": 120_000}, namespace="collaboration"),
        ]


class Gemini(Client):
    name, instruction_file, window = "gemini", "GEMINI.md", 950_000

    def set_up(self, home):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        (home / ".gemini").mkdir()
        (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
        (home / ".gemini" / "trustedFolders.json").write_text(json.dumps({str(self.project): "TRUST_PARENT"}))
        self.environment |= {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        self.environment |= {"GEMINI_CLI_NO_RELAUNCH": "true"}

    def command(self, prompt, resume, options):
        return ["gemini", "--yolo", "-m", "gemini-2.5-pro", *options, *["--resume", "latest"] * resume, "-p", prompt]

    def shell(self, command, folder=None):
        return Step("run_shell_command", {"command": f"cd {folder} && {command}" if folder else command})

    def write(self, path):
        return Step("write_file", {"file_path": str(path), "content": "written\n"})

    def delegate(self, task):
        return [Step("invoke_agent", {"agent_name": "generalist", "prompt": task})]


class OpenCode(Client):
    name, instruction_file, window = "opencode", "AGENTS.md", 100_000

    def set_up(self, home):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "none"},
            "models": {"model": {"limit": {"context": self.window, "output": 2000}}},
        }
        settings = {
            **dict.fromkeys(["autoupdate", "lsp", "formatter", "snapshot"], False),
            **dict.fromkeys(["model", "small_model"], "scripted/model"),
            "share": "disabled",
            "permission": {"external_directory": "allow"},
            "provider": {"scripted": provider},
        }
        (home / ".config" / "opencode").mkdir(parents=True)
        (home / ".config" / "opencode" / "opencode.json").write_text(json.dumps(settings))
        self.environment |= {f"OPENCODE_DISABLE_{what}": "1" for what in ("MODELS_FETCH", "DEFAULT_PLUGINS")}
        # The package's launcher is put in place by an install script, and those are not run.
        machine = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
        binaries = self.modules / f"opencode-linux-{machine}" / "bin"
        self.environment |= {"PATH": f"{binaries}:{self.environment['PATH']}", "npm_config_offline": "true"}

    def command(self, prompt, resume, options):
        return ["opencode", "run", *options, *["--continue"] * resume, prompt]

    def shell(self, command, folder=None):
        return Step(
            "bash", {"command": command, "description": "A step"} | ({"workdir": str(folder)} if folder else {})
        )

    def write(self, path):
        return Step("write", {"filePath": str(path), "content": "written\n"})

    def delegate(self, task):
        return [Step("task", {"description": "Help", "prompt": task, "subagent_type": "general"})]


CLIENTS = {client.name: client for client in (Codex, Gemini, OpenCode)}
