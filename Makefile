PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# The tests start hundreds of processes, which should not each compile the source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel benchmarks

demo: .venv/installed
	$(BIN)/nia demo

# Two test processes share the cores, so a thread that spins takes the other's time.
test: .venv/installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE \
		$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: .venv/installed
	rm -rf dist
	$(BIN)/python -m build

benchmarks: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,benchmarks]"
	$(BIN)/python benchmarks/about.py
	$(BIN)/python benchmarks/linking.py
	$(BIN)/python benchmarks/sentiment.py
	$(BIN)/python benchmarks/topics.py
	$(BIN)/python benchmarks/false_alarms.py
	$(BIN)/python benchmarks/events.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/stream.py
	$(BIN)/python benchmarks/exposure.py
	$(BIN)/python benchmarks/prediction.py
	$(BIN)/python benchmarks/pages.py
	$(BIN)/python benchmarks/operations.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip show --quiet gensim 2>/dev/null || infra/deploy/gensim.sh $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
