PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install demo ui test lint test-slow test-servers bench constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("interest-tasks needs Python 3.11 to 3.14. Name one: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev,s3,celery,delta,postgres,redis]'
	touch $@

demo: install
	$(BIN)/interest-tasks demo

ui: install
	$(BIN)/interest-tasks ui

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint --processes 0 sql

test-slow: install
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m slow

test-servers: install
	$(BIN)/pytest -m servers --durations 5

bench: install
	$(PIP) --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed

# Pin the newest versions that pyproject.toml allows.
constraints: install
	$(PIP) uv
	$(BIN)/uv pip compile --quiet --upgrade --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml
