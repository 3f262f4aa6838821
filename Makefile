PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile

.PHONY: run test test-slow lint compare-release benchmark constraints

run: $(VENV)/.product  ## the default study; for another, make run ARGS="dataset=wine"
	$(BIN)/foldwise $(ARGS)

test: $(VENV)/.tools  ## the quick tests
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(VENV)/.tools  ## those with servers, browsers, Java, LaTeX or installs
	$(PYTEST) -m slow $(ARGS)

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

compare-release: $(VENV)/.tools  ## today's results against those of the latest release, or of RELEASE=COMMIT
	$(BIN)/python tests/release/compare.py $(if $(RELEASE),--release $(RELEASE)) $(ARGS)

benchmark: $(VENV)/.tools  ## foldwise against its peers; about fifteen minutes
	$(BIN)/python benchmarks/speed.py $(ARGS)

constraints:  ## pin what is installed now
	$(BIN)/python -m pip list --format=freeze --exclude foldwise --exclude pip > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "foldwise needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e .
	@touch $@

$(VENV)/.tools: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e '.[dev]'
	@touch $@ $(VENV)/.product
