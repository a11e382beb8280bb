PYTHON ?= python3
BIN := .venv/bin
DEV := .venv/.dev
READY := .venv/.prepared
TOOLS := .venv/tools/bin/weed
# What a compiled kernel may call, or take a constant from.
ALGORITHMS := $(filter-out $(foreach part,cli explorer export mining spark,glocal/$(part)/%),$(shell find glocal -name '*.py'))

.PHONY: demo test test-all check setup

demo: $(READY)
	$(BIN)/python -m glocal.demo demo/archive
	rm -rf demo/store demo/report
	$(BIN)/glocal mine demo/archive/catalogue.csv --store demo/store
	$(BIN)/glocal export demo/store links --to demo/links.csv
	$(BIN)/glocal report demo/store --to demo/report
	@echo "Open the report: $(CURDIR)/demo/report/index.html"

test: $(READY) $(DEV)
	$(BIN)/pytest -m "not slow"

# Also the tests that start a cluster, a server or many JVMs.
test-all: $(READY) $(DEV) $(TOOLS)
	$(BIN)/pytest

check: $(DEV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY) $(DEV)

# An S3 server and Compose, for the tests in tests/deploy.
$(TOOLS): | .venv/.installed
	@command -v micromamba >/dev/null || { echo "make test-all needs micromamba, to install SeaweedFS and Compose"; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/tools" --override-channels --channel conda-forge seaweedfs docker-compose

# Numba's cache does not notice a change in another file than the kernel's own, so it is dropped.
$(READY): .venv/.installed $(ALGORITHMS)
	find glocal -name '*.nb[ic]' -delete
	$(BIN)/glocal prepare
	@touch $@

$(DEV): .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Glocal needs Python 3.11 or later: try make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing Spark and the other libraries, which takes a few minutes, once."
	$(BIN)/pip install --quiet --editable .
	@touch $@
