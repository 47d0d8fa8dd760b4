PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
EXTRA := .venv-extra/bin
CORPUS ?= ../shared/corpus
FIELD ?= $(dir $(CORPUS))field
TRANSCRIPTS ?= $(dir $(CORPUS))transcripts
OUTCOMES ?= $(dir $(CORPUS))outcomes

# The tests start hundreds of processes, and each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-extra test-slow test-collector test-coding-agents test-install test-corpus docs complaint-network

demo: .venv/.installed
	$(BIN)/swarmscope demo

test: .venv/.test-installed
	$(BIN)/pytest -n 3 --dist loadfile

lint: .venv/.lint-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/check_reading.py
	$(BIN)/python scripts/generate_docs.py --check

# PyTorch is a large download, so the extra has an environment of its own.
test-extra: .venv-extra/.installed
	CORPUS=$(CORPUS) $(EXTRA)/pytest -s -m 'extra$(if $(wildcard $(CORPUS)),, and not corpus)'

test-slow: .venv/.test-installed
	$(BIN)/pytest -n 3 -m 'slow and not extra'

test-collector: .venv/.test-installed
	$(BIN)/pytest -m collector

test-coding-agents: .venv/.test-installed
	npm install --prefix tests/coding_agents --no-package-lock --no-audit --no-fund
	$(BIN)/pytest -m coding_agents

test-install: .venv/.test-installed
	$(BIN)/pytest -m install

test-corpus: .venv/.test-installed
	CORPUS=$(CORPUS) FIELD=$(FIELD) TRANSCRIPTS=$(TRANSCRIPTS) OUTCOMES=$(OUTCOMES) $(BIN)/pytest -s -m 'corpus and not extra'

docs: .venv/.installed
	$(BIN)/python scripts/generate_docs.py

complaint-network: .venv-extra/.installed
	$(EXTRA)/python src/swarmscope/detectors/interrupt/training/complaint_network.py

.venv/bin/pip .venv-extra/bin/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("swarmscope needs Python 3.11 or later")'
	$(PYTHON) -m venv $(firstword $(subst /, ,$@))

.venv/.installed: pyproject.toml constraints.txt | .venv/bin/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/.%-installed: pyproject.toml constraints.txt | .venv/bin/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[$*]'
	@touch $@

.venv-extra/.installed: pyproject.toml constraints.txt | .venv-extra/bin/pip
	$(EXTRA)/pip install -q --no-compile -c constraints.txt -e '.[test,test-integrations,training,sentence-transformers,langchain,autogen,openai-agents]'
	@touch $@
