# Each target builds what it needs in .venv, given only Python 3.11 or later, pip and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint test-wheel test-big-endian test-lowest test-tensorflow docs bytecode clean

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

# TensorFlow is large, so it has an environment of its own, and CI leaves it out.
test-tensorflow: .venv/tensorflow/.installed
	.venv/tensorflow/bin/python examples/xla_from_tensorflow.py
	.venv/tensorflow/bin/pytest --quiet tests/targets/stablehlo/test_tensorflow.py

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

.venv/tensorflow/.installed: pyproject.toml | $(BIN)/python
	$(PYTHON) -m venv .venv/tensorflow
	.venv/tensorflow/bin/python -m pip install --quiet --disable-pip-version-check --editable . \
		'tensorflow==2.22.*' 'tf2onnx==1.17.*' onnxruntime pytest
	touch $@
