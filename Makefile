PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
# The folder with make_org.py and baseline.py.
TOOLS ?= ../shared/tools

.PHONY: site lint test lowest bench bench-generated reference screenshot conformance

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --system-certs --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	touch $@

site: .venv/ready
	$(BIN)/mkdocs build --strict
	@echo "To view it: $(BIN)/python -m http.server --bind 127.0.0.1 --directory build"
	@echo "Then open http://127.0.0.1:8000/ for the manual, or /memory/ for the demo."

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest --numprocesses auto --dist worksteal

# Wheels only: some old source packages download more while they build.
lowest: .venv/ready
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--requirements pyproject.toml --extra notebook --extra meaning --extra mcp
	$(BIN)/uv pip install --python $(LOWEST) --no-deps --editable .
	$(LOWEST)/bin/python tools/lowest.py

# REPOSITORIES names clones of real repositories.
bench: .venv/ready
	$(BIN)/python benchmarks/real.py $(TOOLS) $(REPOSITORIES) $(ARGS)

bench-generated: .venv/ready
	$(BIN)/python benchmarks/run.py $(TOOLS) $(ARGS)
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/finding.py
	$(BIN)/python benchmarks/rechecking.py
	$(BIN)/python benchmarks/transcripts.py

reference: .venv/ready
	$(BIN)/python tools/reference.py

screenshot: .venv/ready
	$(BIN)/python tools/screenshot.py

conformance: .venv/ready
	$(BIN)/python conformance/run.py $(ARGS)
	$(BIN)/python conformance/audit.py
	$(BIN)/python conformance/usage.py
