# Every target does its own set-up. It needs only make, and Python or uv.

PYTHON := $(shell cat .python-version)
LAB := .venv/bin/lab
DEV := .venv/dev/bin/python
UV := $(or $(shell command -v uv),.venv/bootstrap/bin/uv)
LOCK := $(UV) pip compile --quiet --universal --python-version $(PYTHON) --generate-hashes --no-header --no-annotate $(ARGS)
# Trust the system's certificates, so that set-up works behind a company's proxy.
export UV_SYSTEM_CERTS := 1

.PHONY: up demo down test lint format bench lock dev

up: $(LAB)  ## Start the lab
	@$(LAB) up

demo: up  ## Start the lab and run the example pipelines
	@$(LAB) demo

down: $(LAB)  ## Stop the lab, keeping its data
	@$(LAB) down

test: dev  ## Test against a throwaway lab. ARGS go to pytest
	$(DEV) -m pytest $(ARGS)

lint: dev
	$(DEV) -m ruff check
	$(DEV) -m ruff format --check
	$(DEV) -m mypy
	$(DEV) -m sqlfluff lint dbt/*/models

format: dev
	$(DEV) -m ruff check --fix-only
	$(DEV) -m ruff format

bench: dev  ## Measure the lab beside stock tools. ARGS name benchmarks, or --json FILE
	$(DEV) -m benchmarks $(ARGS)

lock: | $(UV)  ## Resolve the locks again after a change to pyproject.toml. ARGS=--upgrade takes the newest
	$(LOCK) pyproject.toml --extra stack -o elt_lab/locks/stack.lock
	$(LOCK) pyproject.toml -c elt_lab/locks/stack.lock -o elt_lab/locks/command.lock
	$(LOCK) --group dev -c elt_lab/locks/stack.lock -o elt_lab/locks/dev.lock
	$(LOCK) --group hub -o elt_lab/locks/hub.lock

dev: $(LAB)
	@.venv/bin/python -m elt_lab.install.dev .venv/dev

$(LAB): pyproject.toml elt_lab/locks/command.lock | $(UV)
	@echo "Installing the lab command into .venv ..."
	@$(UV) venv --quiet --allow-existing --python '>=$(PYTHON)' .venv
	@$(UV) pip install --quiet --python .venv --compile-bytecode -r elt_lab/locks/command.lock
	@$(UV) pip install --quiet --python .venv --no-deps --editable .
	@touch $@

.venv/bootstrap/bin/uv:
	@python3 -m pip install --quiet --disable-pip-version-check --target .venv/bootstrap uv 2>/dev/null \
	  || { python3 -m venv .venv/bootstrap && .venv/bootstrap/bin/pip install --quiet uv; } \
	  || { echo "Could not install uv. Check the network, or install uv or python3-venv, and try again."; exit 1; }
