PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test lint notebooks site

lab: .venv/learner
	$(BIN)/regkit lab my-course

test: .venv/developer
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: .venv/learner
	$(BIN)/autograder build

site: .venv/developer
	$(BIN)/python -m autograder.site

.venv/learner: pyproject.toml constraints.txt
	@$(PYTHON) build_backend.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/developer: .venv/learner
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
