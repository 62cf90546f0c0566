# Each target makes the environment that it needs, in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

DECLARATIONS := $(shell find typestore -name '*.pxd')
BUILD_INPUTS := pyproject.toml setup.py $(DECLARATIONS) $(DECLARATIONS:.pxd=.py) $(shell find typestore -name '*.pyx')
BUILT := $(VENV)/.built-$(or $(TYPESTORE_BUILD),default)

.PHONY: build demo test lint coverage bench fuzz mutate

build: $(BUILT)

demo: $(BUILT)
	@$(BIN)/typestore --version
	$(BIN)/typestore show examples/server.ll
	$(BIN)/typestore layout examples/server.ll struct.connection

test: $(VENV)/.extra-test
	$(BIN)/pytest -n auto --maxprocesses 8 $(TESTS)

lint: $(VENV)/.extra-test $(VENV)/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# Only the pure build can be measured: TYPESTORE_BUILD=pure make coverage
coverage: $(VENV)/.extra-test $(VENV)/.extra-coverage
	$(BIN)/pytest -n auto --maxprocesses 8 --cov $(TESTS)

bench: $(VENV)/.extra-bench
	$(BIN)/python -m benchmarks

fuzz: $(VENV)/.extra-test $(VENV)/.extra-fuzz
	HYPOTHESIS_PROFILE=long $(BIN)/pytest -n auto -m hypothesis
	$(BIN)/python -m tests.fuzz --seconds $(or $(SECONDS_EACH),600)

mutate: $(VENV)/.extra-test $(VENV)/.extra-mutate
	$(BIN)/mutmut run
	$(BIN)/mutmut results

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(BUILT): $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@rm -f $(VENV)/.built-* && touch $@

# An extra's packages are read from pyproject.toml, so that adding them compiles nothing again.
$(VENV)/.extra-%: pyproject.toml $(BUILT)
	$(BIN)/python -c "import tomllib; project = tomllib.load(open('$<', 'rb'))['project']; \
		print(*project['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $@.txt
	@touch $@
