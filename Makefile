PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests start hundreds of processes, each of which would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
export DENO_NO_UPDATE_CHECK := 1

.PHONY: run quick test test-all drill lint bench pins

run: $(VENV)/.installed
	$(BIN)/dicesim run configs/riddler.yaml

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

test-all: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal --all

quick: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

drill: $(VENV)/.installed-dev
	$(BIN)/python -m drill

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/deno lint --quiet
	$(BIN)/deno fmt --quiet --check

bench: $(VENV)/.installed-dev
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks

# Needs uv. The file serves every supported Python and system.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "dicesim needs Python 3.11 to 3.14: try make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing dicesim into $(VENV). This takes a minute or two, once."
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".[dev]"
	@touch $@ $(VENV)/.installed
