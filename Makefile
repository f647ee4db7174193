# Each target builds what it needs in .venv, given only Python 3.11 or later, pip and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint test-wheel test-big-endian test-lowest docs bytecode clean

demo: .venv/.runtime bytecode
	$(BIN)/python examples/demo.py

test: .venv/.dev bytecode
	$(BIN)/lit --succinct --verbose --no-progress-bar tests/lit
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadgroup

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	cd tests && ../$(BIN)/lint-imports --no-logo --no-cache ../pyproject.toml

test-wheel: .venv/.dev
	$(BIN)/python tests/check_wheel.py

test-big-endian: .venv/.dev bytecode
	$(BIN)/python tests/big_endian.py $(if $(QUICK),--quick)

test-lowest: bytecode
	$(BIN)/python tests/lowest_versions.py $(if $(QUICK),--quick)

docs: .venv/.runtime
	$(BIN)/python docs/generate.py
	$(BIN)/python -m xonnx.passes.framework.patterns.generate_stub

# An editable install compiles nothing, and PYTHONDONTWRITEBYTECODE would double every start-up.
bytecode: | $(BIN)/python
	@$(BIN)/python -m compileall -q __init__.py api backend dialects driver formats ir ops passes patterns runtime targets tools values verify

clean:
	rm -rf .venv build dist xonnx.egg-info

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch .venv/.runtime $@
