# uv supplies the interpreter and the packages. For torch without CUDA: make run UV_TORCH_BACKEND=cpu
PYTHON ?= python3
UV ?= $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin
# Python caches bytecode on first import. Where that is disabled, every start would be three times slower.
INSTALL = $(UV) pip install --python .venv --upgrade $(if $(PYTHONDONTWRITEBYTECODE),--compile-bytecode)

.PHONY: run demo test test-install lint wheel

run: .venv/installed
	$(BIN)/gist app

demo: .venv/installed
	$(BIN)/gist demo

test: .venv/installed-dev
	$(BIN)/pytest

test-install: .venv/installed-dev
	UV=$(abspath $(UV)) $(BIN)/pytest -m install tests/browser

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: | $(UV)
	$(UV) build --wheel

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet uv

.venv/created: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	touch $@

.venv/installed: pyproject.toml .venv/created
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml .venv/created
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/installed
