PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench papers

demo: .venv/installed
	@mkdir -p demo
	$(BIN)/sqlnb fit fixtures/penguins.csv --target species --where "year < 2009" --exclude year --db demo/penguins.duckdb --replace
	$(BIN)/duckdb -readonly -echo demo/penguins.duckdb < docs/demo.sql
	$(BIN)/sqlnb report fixtures/penguins.csv --where "year = 2009" --db demo/penguins.duckdb -o demo/report.html

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-benchmarks
	$(BIN)/python -m benchmarks.speed --quick

papers: .venv/installed-dev
	$(BIN)/python -m benchmarks.papers

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[demo]"
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ .venv/installed

.venv/installed-benchmarks: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --editable ".[benchmarks]"
	@touch $@
