PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs

demo: .venv/installed
	$(BIN)/python examples/unequal_bidders.py

test: .venv/installed-test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Runs the pages and the examples that have changed, and fails on any warning. To run them all, remove build/.
docs: .venv/installed-docs
	$(BIN)/sphinx-build --fail-on-warning --jobs 2 --conf-dir docs/site --doctree-dir build/pages . build/site

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
