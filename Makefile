PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# uv is much faster where it is installed. Compiled bytecode halves the app's start-up.
INSTALL := $(if $(shell command -v uv),uv pip install --quiet --compile-bytecode --python $(BIN)/python,$(BIN)/python -m pip install --quiet)
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test lint format smoke bench screenshots lock

run: $(VENV)/.installed
	$(BIN)/python -m streamlit run app.py $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix --quiet .
	$(BIN)/ruff format .

smoke: $(VENV)/.installed-dev
	$(BIN)/python -m scripts.smoke

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

screenshots: $(VENV)/.installed-dev
	$(BIN)/python -m scripts.screenshots

# rfc3987-syntax comes with the test gateway, which never uses it, and adds seconds to every import of jsonschema.
lock:
	$(COMPILE) pyproject.toml -o requirements.txt
	$(COMPILE) --group dev -c requirements.txt --no-emit-package rfc3987-syntax -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Notewright needs Python 3.11 or later: make PYTHON=python3.11 run")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: requirements.txt | $(BIN)/python
	@echo "Installing the pinned requirements. The first time takes a few minutes."
	$(INSTALL) -r requirements.txt
	@touch $@

$(VENV)/.installed-dev: requirements-dev.txt $(VENV)/.installed
	$(INSTALL) --no-deps -r requirements-dev.txt
	@touch $@
