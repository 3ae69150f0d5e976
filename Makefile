PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEV_INSTALLED := .venv/.dev-installed
DEFAULT_EXAMPLE = $$($(BIN)/python -c "import explorer.experiment as e; print(e.DEFAULT_EXAMPLE)")

.PHONY: run test pin lint benchmark dist check-dist

# With no display, say so and print the default example's report instead.
run: $(INSTALLED)
	@if $(BIN)/python -c "import sys, explorer.gui.display as d; sys.exit(d.display_problem())"; \
	then $(BIN)/gpu-explorer $(FILE); else $(BIN)/gpu-explorer run $(or $(FILE),$(DEFAULT_EXAMPLE)); fi

# Many tests start Python, which would compile the package each time under PYTHONDONTWRITEBYTECODE.
test: $(DEV_INSTALLED)
	$(BIN)/python -m compileall -q explorer
	$(BIN)/python -c "import explorer.engine; explorer.engine.build()"
	$(BIN)/python -m pytest -q -n auto

# After a change that is meant to move cycles or counters.
pin: $(DEV_INSTALLED)
	$(BIN)/python tests/pinned/test_pinned_figures.py

lint: $(DEV_INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(DEV_INSTALLED)
	$(BIN)/python -m compileall -q explorer
	$(BIN)/python benchmarks/engine.py
	$(BIN)/python benchmarks/release.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/estimates.py
	$(BIN)/python benchmarks/window.py
	$(BIN)/python benchmarks/animation.py
	$(BIN)/python benchmarks/accesses.py
	$(BIN)/python benchmarks/lessons.py
	$(BIN)/python benchmarks/lecture.py
	$(BIN)/python benchmarks/hive.py

dist:
	$(PYTHON) packaging/make_dist.py

check-dist:
	$(PYTHON) packaging/check.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(DEV_INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ $(INSTALLED)
