PYTHON ?= python3
BIN := .venv/bin
# uv installs in seconds, and Python then compiles only the modules that it uses. uv does not read
# pip's settings, so it is told pip's index. Where it fails, pip does the job.
INDEX = $$($(BIN)/pip config list | sed -n "s/.*\.index-url='\(.*\)'/--default-index=\1/p" | head -n 1)
install = $(BIN)/uv pip install --quiet --python $(BIN)/python $(INDEX) $(2) \
	--only-binary :all: --no-binary regkit -c constraints.txt -e $(1) \
	|| $(BIN)/pip install --quiet -c constraints.txt -e $(1)

.PHONY: lab test lint notebooks site

lab: .venv/learner
	$(BIN)/regkit lab my-course

test: .venv/developer
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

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
	-$(BIN)/pip install --quiet --only-binary :all: uv
	@echo "Installing regkit and its libraries."
	@$(call install,.)
	touch $@

.venv/developer: .venv/learner
	$(call install,".[dev]",--compile-bytecode)
	touch $@
