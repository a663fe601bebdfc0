PYTHON ?= python3
BIN := .venv/bin
# The folder with make_org.py and baseline.py.
TOOLS ?= ../shared/tools

.PHONY: site test bench reference

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

site: .venv/ready
	$(BIN)/mkdocs build --strict
	@echo "To view it: $(BIN)/python -m http.server --bind 127.0.0.1 --directory build"
	@echo "Then open http://127.0.0.1:8000/ for the manual, or /memory/ for the demo."

test: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto

bench: .venv/ready
	$(BIN)/python -m pip install --quiet zensical
	$(BIN)/python benchmarks/run.py $(TOOLS)
	$(BIN)/python benchmarks/growth.py

reference: .venv/ready
	$(BIN)/python tools/reference.py
