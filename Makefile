PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint mutants bench docs

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/dev: .venv/base
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	touch $@

demo: .venv/base
	@$(BIN)/benchlog speedup fixtures/logs

test: .venv/dev
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

mutants: .venv/dev
	$(BIN)/python benchmarks/mutants.py

# An installed package has its bytecode compiled, and a checkout may not.
bench: .venv/base
	$(BIN)/python -m compileall -q benchlog
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/recorder.py
	$(BIN)/python benchmarks/recorder_gpu.py
	$(BIN)/python benchmarks/gate.py
	$(BIN)/python benchmarks/trend.py
	$(BIN)/python benchmarks/outliers.py

docs: .venv/base
	$(BIN)/python docs/generate.py
	$(BIN)/benchlog plot fixtures/logs -o docs/scaling.png
	$(BIN)/benchlog outliers fixtures/cluster -o docs/cluster.png; test $$? = 1
