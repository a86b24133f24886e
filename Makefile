# The everyday commands; docs/setup.md describes them.

PYTHON ?= python3
STORE ?= $(or $(PULSEMEM_STORE),pulsemem.db)
PORT ?= 8000

BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: help serve test lint schema neo4j bench bench-deps constraints

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

# With exec, a signal to make reaches the server and not just its shell.
serve: .venv/installed-core ## Start the server; takes STORE and PORT
	exec $(BIN)/pulsemem serve --store "$(STORE)" --port "$(PORT)"

test: .venv/installed-dev ## Run the tests on SQLite and Neo4j; ARGS go to pytest
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup $(ARGS)

lint: .venv/installed-dev ## Check style, formatting, the direction of imports and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	PYRIGHT_PYTHON_IGNORE_WARNINGS=1 $(BIN)/pyright

schema: .venv/installed-core ## Rewrite schema/schema.graphql from the code
	$(BIN)/pulsemem schema > schema/schema.graphql

neo4j: ## Start Neo4j and its Browser without Docker; ARGS=--help lists the options
	@exec $(PYTHON) -m tests.neo4j_server $(ARGS)

bench: .venv/installed-bench ## Time every operation beside its peers; takes DATA, and ARGS=--short for a few minutes
	$(BIN)/python -m benchmarks.scale "$(or $(DATA),$(error Name the data folder, as in DATA=../data))" $(ARGS)

bench-deps: .venv/installed-bench ## Install what the benchmarks need

constraints: .venv/installed-uv ## Pin what pyproject.toml asks for; ARGS=--upgrade moves existing pins too
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --fork-strategy fewest \
		--quiet --no-annotate --custom-compile-command "make constraints" --output-file constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: name one, as in PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed-core: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) --editable ".[files,mcp,meaning]"
	@touch $@

.venv/installed-dev .venv/installed-bench: .venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) --editable ".[$*]"
	@touch $@ .venv/installed-core

.venv/installed-uv: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	@touch $@
