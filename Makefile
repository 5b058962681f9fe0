PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable

.PHONY: run test test-all bench

run: .venv/.serve
	$(BIN)/quakecast demo --port $(PORT)

test: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(MARKS)

# Adds the slow tests, and the libraries that some tests compare answers with.
test-all: .venv/.peers
	$(MAKE) test MARKS='-m ""'

bench: .venv/.peers
	$(BIN)/python -m benchmarks $(SUBJECTS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.serve: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the service into .venv"
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the service, torch and the test tools into .venv"
	$(INSTALL) '.[train,dev]'
	@touch $@ .venv/.serve

.venv/.peers: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the service, torch, the test tools and the peers into .venv"
	$(INSTALL) '.[train,dev,peers]'
	@touch $@ .venv/.dev .venv/.serve
