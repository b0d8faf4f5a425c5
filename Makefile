PYTHON ?= python3.14
BIN := .venv/bin
READY := .venv/ready
CHECK_PYTHON := import sys; sys.version_info[:2] == (3, 14) or sys.exit( \
	"fruitlib needs Python 3.14, not %d.%d. Name it: make PYTHON=PATH" % sys.version_info[:2])

.PHONY: book test replication ablation labs doctor lint bench sync pins help

book: $(READY) ## Build the quick edition, on simulated specimens, into _build/html
	$(BIN)/fruitlib book

test: $(READY) ## Run the tests
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

replication: $(READY) ## Build the full edition, with public photos; RECORD=1 records its results
	$(BIN)/fruitlib book --edition full

ablation: $(READY) ## Run the trials, which take hours and resume; RECORD=1 records them
	$(BIN)/fruitlib ablation

labs: $(READY) ## Check the labs, and pack their hand-outs into _build/labs
	$(BIN)/fruitlib labs

doctor: $(READY) ## Check that this environment can run the book
	$(BIN)/fruitlib doctor

lint: $(READY) ## Check style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY) ## Time fruitlib beside its peers
	$(BIN)/python benchmarks/segment.py
	$(BIN)/python benchmarks/components.py
	$(BIN)/python benchmarks/cherry.py
	$(BIN)/python benchmarks/grader.py
	$(BIN)/python benchmarks/retinex.py
	$(BIN)/python benchmarks/detector.py
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/large.py
	$(BIN)/python benchmarks/parallel.py
	$(BIN)/python benchmarks/groups.py

sync: $(READY) ## Write each notebook's .ipynb twin from its script
	$(BIN)/jupytext --quiet --update --to ipynb notebooks/*/*.py
	$(BIN)/jupyter nbconvert --log-level WARN --clear-output notebooks/*/*.ipynb

pins: ## Resolve requirements.txt for every system; needs uv
	uv pip compile pyproject.toml --quiet --universal --all-extras --python-version 3.14 \
		--no-annotate --custom-compile-command 'make pins' --output-file requirements.txt

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' Makefile

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c '$(CHECK_PYTHON)'
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[dev]'
	touch $@
