"""The coding agents. This is below everything, because the launcher and the rules need it as well as `hosts`."""

# Each has a module in `hosts/clients`. Beside its name are the files that could switch its hooks off.
HOSTS = {
    "claude-code": (".claude/settings*.json", "~/.claude/settings*.json"),
    "codex": (".codex/hooks.json", ".codex/config.toml", "~/.codex/hooks.json", "~/.codex/config.toml"),
    "gemini": (".gemini/settings.json", "~/.gemini/settings.json", "~/.gemini/trustedFolders.json"),
    "opencode": (".opencode/plugins/passdown.js", "~/.config/opencode/plugins/passdown.js"),
}
HOST_NAMES = tuple(HOSTS)
