PYTHON ?= python3
BIN := .venv/bin

# Compiling every installed module takes longer than installing it, and CI imports few of them.
INSTALL := install --quiet $(if $(CI),--no-compile)
PYTEST := -m pytest -n auto --maxprocesses 4

# CrewAI does not install on Python 3.14 or newer.
CREWAI := $(shell $(PYTHON) -c 'import sys; print(".venv-crewai/.ready" * (sys.version_info < (3, 14)))')

.PHONY: demo environments test test-adapters test-clients lint docs surface bench clean

demo: .venv/.runtime
	$(BIN)/passdown brief examples/webhook_retries.jsonl --max-tokens 900
	$(BIN)/passdown demo

environments: .venv/.dev $(CREWAI) .clients/.ready

test: .venv/.dev test-adapters
	$(BIN)/python $(PYTEST) --ignore tests/adapters

test-adapters: .venv/.dev $(CREWAI)
	$(BIN)/python $(PYTEST) tests/adapters
	$(if $(CREWAI),.venv-crewai/bin/python $(PYTEST) tests/adapters,@echo "CrewAI's tests are skipped: they need Python 3.11 to 3.13")

# The real Codex, Gemini CLI and OpenCode against a scripted model. It needs Linux, bubblewrap and Node.js 20.
test-clients: .venv/.dev .clients/.ready
	tests/clients/sandbox.sh $(BIN)/python -m pytest -p no:cacheprovider -n auto --maxprocesses 4 tests/clients $(ONLY)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/python -m scripts.cli_reference > docs/cli.md

surface: .venv/.dev .venv-crewai/.ready
	$(BIN)/python -m scripts.surface python adapters commands routes mcp keys schema
	.venv-crewai/bin/python -m scripts.surface crewai

bench: .venv/.dev .venv-bench/.ready
	.venv-bench/bin/python -m benchmarks $(ROWS)

clean:
	rm -rf .clients .venv .venv-* .mypy_cache .pytest_cache .ruff_cache .import_linter_cache

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Passdown needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip $(INSTALL) --constraint constraints.txt --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip $(INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $@

# CrewAI cannot be installed beside the other frameworks.
.venv-crewai/.ready: pyproject.toml constraints-crewai.txt
	$(PYTHON) -m venv .venv-crewai
	.venv-crewai/bin/pip $(INSTALL) --constraint constraints-crewai.txt --editable '.[crewai]' pytest pytest-xdist hypothesis jsonschema
	touch $@

.clients/.ready: tests/clients/package.json
	mkdir -p .clients
	cp $< .clients/
	npm install --prefix .clients --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel error
	touch $@

# The peers are no dependency of Passdown.
.venv-bench/.ready: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip $(INSTALL) --constraint constraints.txt --requirement benchmarks/requirements.txt --editable .
	touch $@
