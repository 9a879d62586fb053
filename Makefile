# Each target sets up what it needs, in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-long lint bench

demo: $(VENV)/.installed
	@$(BIN)/polyir opt examples/blur.mlir --diff --explain --stats --prove

# Hundreds of tests start polyir afresh. Without cached bytecode, each would compile it again.
test test-long: export PYTHONDONTWRITEBYTECODE :=

test: $(VENV)/.tested
	$(BIN)/pytest -q -n auto -m "not long"

test-long: $(VENV)/.tested
	$(BIN)/pytest -q -n auto -m long

lint: $(VENV)/.linted
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p polyir
	$(BIN)/lint-imports

# Benchmarks measure the compiled build, so they get an install of their own.
bench:
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q ".[test]"
	.venv-bench/bin/python -P benchmarks/run.py

# WHEEL=file tests a built wheel instead of the checkout.
PACKAGE = $(if $(WHEEL),$(WHEEL),-e .)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q $(PACKAGE)
	@touch $@

$(VENV)/.tested: $(VENV)/.installed
	$(BIN)/pip install -q $(PACKAGE)[test]
	@touch $@

$(VENV)/.linted: $(VENV)/.tested
	$(BIN)/pip install -q $(PACKAGE)[lint]
	@touch $@
