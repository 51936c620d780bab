# Each target makes the virtual environment that it needs.
PYTHON ?= python3
DATA ?= ../shared/data
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test test-all wheel bench figures

demo: .venv-demo/ready
	mkdir -p demo
	.venv-demo/$(BIN)/rosenblatt train breast-cancer -o demo/cancer.model --report demo/report.html
	.venv-demo/$(BIN)/rosenblatt predict demo/cancer.model breast-cancer --sort --limit 3 --keep 1 --explain
	.venv-demo/$(BIN)/rosenblatt trace worksheet --html demo/trace.html
	.venv-demo/$(BIN)/rosenblatt plot iris2 --kind curve -o demo/iris-errors.png
	.venv-demo/$(BIN)/rosenblatt plot iris2 -o demo/iris-regions.png
	@echo "Open demo/report.html and demo/trace.html in a browser. The two figures of Iris are beside them."

# test leaves out the slow tests that tests/slow.txt lists.
test: CHOSEN = -m "not slow"
test test-all: .venv-test/ready
	.venv-test/$(BIN)/ruff check .
	.venv-test/$(BIN)/ruff format --check .
	.venv-test/$(BIN)/mypy
	.venv-test/$(BIN)/lint-imports
	.venv-test/$(BIN)/python -m compileall -q src
	.venv-test/$(BIN)/pytest -q -n auto --maxprocesses 4 $(CHOSEN)

# Builds the wheel, installs it outside the checkout, and runs the main jobs from there.
wheel:
	$(PYTHON) .ci/try_install.py

bench: .venv-bench/ready
	.venv-bench/$(BIN)/python benchmarks/run.py --data $(DATA) $(ONLY)

figures: .venv-demo/ready
	.venv-demo/$(BIN)/python docs/draw_figures.py

.venv-demo/ready: WANTED = -e .
.venv-test/ready: WANTED = -e ".[app,dask,vectors]" --group test --group lint
.venv-bench/ready: WANTED = -e ".[app,dask,vectors]" --group bench

# The environment's pip only fetches uv, which installs the rest several times faster.
.venv-%/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt uv
	.venv-$*/$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-$* -c constraints.txt $(WANTED)
	touch $@
