# Every target sets up what it needs in .venv. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: demo test test-consumers lint bench studies notebook clean

demo: .venv/.base
	mkdir -p build
	$(BIN)/ogive fit examples/simulated_growth.csv --save build/growth.json --plot build/growth.png

test: .venv/.test
	$(BIN)/pytest -m "not consumers"

# Runs each export in the program it is meant for. Those that are not installed are skipped.
test-consumers: .venv/.test .venv/.consumers
	$(BIN)/pytest -m consumers

lint: .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# All benchmarks, or some: make bench ONLY="smooth noisy"
bench: .venv/.benchmark
	$(BIN)/python -m benchmarks $(ONLY)

studies: .venv/.base
	$(BIN)/python examples/learning.py
	$(BIN)/python examples/frozen_biases.py

notebook: .venv/.base
	$(INSTALL) --editable ".[notebook]"
	$(BIN)/marimo run examples/notebook.py

clean:
	rm -rf .venv build

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

# All extras, and one of the dependency groups in pyproject.toml.
.venv/.%: .venv/.base
	$(INSTALL) --editable ".[all]" --group $*
	touch $@
