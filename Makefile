PYTHON ?= python3
VENV ?= .venv
LOWEST := build/lowest
LOWEST_EXTRAS ?= server,dask
PYTEST := -m pytest --numprocesses auto --dist loadfile

.PHONY: setup eval test test-lowest lint

setup: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --editable ".[server,test,lint]"
	touch $@

eval: setup
	$(VENV)/bin/python -m hierrun.eval --solver nastran

test: setup
	OMP_NUM_THREADS=1 $(VENV)/bin/python $(PYTEST)

# Each ">=" in pyproject.toml becomes "==".
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '[a-z-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > $(LOWEST)/versions.txt
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/versions.txt \
		--editable ".[$(LOWEST_EXTRAS),test]"
	OMP_NUM_THREADS=1 $(LOWEST)/bin/python $(PYTEST)

lint: setup
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports
