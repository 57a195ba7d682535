PYTHON ?= python3
# `make check LOCK=` uses the newest packages instead of the pinned ones.
LOCK ?= $(wildcard requirements.lock)

# Material prints a notice about its successor on every run.
export NO_MKDOCS_2_WARNING := 1

BIN := .venv/bin
# The maintained forks of MkDocs and Material are used once the blog names them.
PROGRAM := $(if $(wildcard properdocs.yml),properdocs,mkdocs)
MATERIALX := $(shell grep -ios '^mkdocs-materialx[<>=~!,.*0-9 ]*' requirements.txt)
INSTALLED := .venv/installed-$(if $(LOCK),locked,newest)

.PHONY: help venv serve build check test accept new lock

help:
	@echo 'make serve | new TITLE="..." | accept | check | build | lock    (see README.md)'

venv: $(INSTALLED)

$(INSTALLED): requirements.txt $(LOCK)
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "This needs Python 3.11 or later. Name one, as in: make serve PYTHON=python3.12")'
	rm -f .venv/installed-*
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt $(if $(LOCK),-c $(LOCK),--upgrade --upgrade-strategy eager)
ifneq ($(MATERIALX),)
	@# Proofpages brings Material, which installs into the same folder as MaterialX.
	$(BIN)/python -m pip uninstall --quiet --yes mkdocs-material mkdocs-materialx
	$(BIN)/python -m pip install --quiet '$(MATERIALX)' $(if $(LOCK),-c $(LOCK))
endif
	touch $@

serve: venv
	$(BIN)/$(PROGRAM) serve --livereload $(ARGS)

build: venv
	$(BIN)/$(PROGRAM) build --strict $(ARGS)

check accept: venv
	$(BIN)/proofpages $@ $(ARGS)

test: check

# Otherwise posts and tests would see another environment for each command.
unexport ARGS
# Through the environment, so that quotation marks and dollars in a title stay text.
unexport TITLE
new: export POST_TITLE := $(value TITLE)
new: venv
	@$(BIN)/proofpages new $(ARGS) -- "$$POST_TITLE"

lock: venv
	$(BIN)/python -m pip list --format freeze --exclude proofpages --exclude pip > requirements.lock
