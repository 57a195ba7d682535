PYTHON ?= python3
# `make venv LOCK=` installs the newest versions instead.
LOCK ?= requirements.lock
BIN := .venv/bin
READY := .venv/.ready
# Posts need none of the tools for development, and compile only what they import.
BLOG := .venv/.serving
export PYTHONDONTWRITEBYTECODE :=
# Material prints a notice about its successor on every run.
export NO_MKDOCS_2_WARNING := 1
# Otherwise posts and tests would see another environment for each command.
unexport ARGS
# Read from the environment, so that no shell interprets a title.
unexport TITLE
new: export POST_TITLE := $(value TITLE)

.PHONY: serve build test check accept new lint bench venv tools lock

serve: $(BLOG)
	$(BIN)/mkdocs serve --livereload $(ARGS)

build: $(BLOG)
	$(BIN)/mkdocs build --strict $(ARGS)

# The blog's own tests are left to the check, which runs them all.
test: $(READY)
	@status=0; \
	$(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder -o testpaths=tests/proofpages \
	  $(PYTEST_ARGS) || status=1; \
	$(BIN)/proofpages check $(ARGS) || status=1; \
	exit $$status

check: $(BLOG)
	$(BIN)/proofpages check $(ARGS)

accept: $(BLOG)
	$(BIN)/proofpages accept $(ARGS)

new: $(BLOG)
	@test -n "$$POST_TITLE" || { echo 'Give a title: make new TITLE="My post"'; exit 2; }
	@$(BIN)/proofpages new $(ARGS) -- "$$POST_TITLE"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=code $(BIN)/lint-imports --no-cache

bench: $(READY)
	$(BIN)/python tests/benchmarks/run.py $(ARGS)

venv: $(BLOG)

tools: $(READY)

.venv/.serving: pyproject.toml package.json $(LOCK)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
	  || { echo 'Python 3.11 or newer is needed. Name one: make PYTHON=python3.12'; exit 2; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python .ci/install.py blog $(LOCK)
	touch $@

.venv/.ready: .venv/.serving
	$(BIN)/python .ci/install.py blog,dev $(LOCK)
	@# Some packages ship examples that are not Python.
	$(BIN)/python -m compileall -qq -j 0 .venv/lib 2>/dev/null || true
	$(BIN)/python -m compileall -q --invalidation-mode checked-hash code/proofpages
	touch $@

lock: $(READY)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	  --extra blog --extra dev --output-file requirements.lock $(ARGS) pyproject.toml
