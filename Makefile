PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := build/lowest
INSTALLED := $(VENV)/.installed

.PHONY: demo demo-lowest test test-live lint setup

demo: $(INSTALLED)
	@rm -rf demo-run
	@$(BIN)/keptword verify examples/logs --out demo-run --fail-on never

# The demo, a policy and a gated experiment, with every dependency at its lower bound.
demo-lowest:
	rm -rf $(LOWEST)
	$(PYTHON) -m venv $(LOWEST)
	$(PYTHON) tools/lowest-versions.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt .
	$(LOWEST)/bin/keptword verify examples/logs --out $(LOWEST)/demo --fail-on never
	$(LOWEST)/bin/keptword audit $(LOWEST)/demo
	$(LOWEST)/bin/keptword run refunds --agent reference --candidate reference --out $(LOWEST)/gated
	$(LOWEST)/bin/python -c "import keptword.review.server, keptword.server.running"

test: $(INSTALLED)
	$(BIN)/pytest -n auto

# Real models on this machine. The first time, it fetches llama.cpp and 700 MB of weights.
test-live: $(INSTALLED)
	PYTHON=$(PYTHON) tools/local-model/set-up .live
	$(BIN)/pytest -m live tests/live

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --editable ".[all]" --group dev
	$(BIN)/python -m compileall -q src
	@touch $@
