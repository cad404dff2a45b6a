PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint setup check-packaging tutorials screenshots

run: setup
	$(BIN)/python -m scripts.run

test: setup
	QT_QPA_PLATFORM=offscreen $(BIN)/python -m pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# CHECKS picks from: wheel sdist git
check-packaging: setup
	$(BIN)/python -m scripts.check_packaging $(CHECKS)

tutorials: setup
	$(BIN)/python -m scripts.make_tutorials

screenshots: setup
	QT_QPA_PLATFORM=offscreen $(BIN)/python -m scripts.screenshots

setup: $(VENV)/installed
	@sh scripts/qt_libraries.sh

$(VENV)/installed: setup.py
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -d $(BIN) || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable ".[qt,dev]"
	touch $@
