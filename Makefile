PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
# Each worker runs control planes of its own.
WORKERS ?= 2
# The order of sets is part of a simulated run.
export PYTHONHASHSEED := 0
# Some images set this, and each process that a test starts would then compile Moorage anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-slow test-real test-netbox test-e2e test-pods sweep sim soak bench test-install lint format constraints deploy docs

demo: $(READY)
	$(BIN)/moorage demo $(SCENARIOS)

install: $(READY)

test: $(READY)
	$(BIN)/moorage sandbox --prepare --with neutron
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m 'not netbox and not slow and not sweep' $(TESTS)

# SKIP=nightly leaves the longest out, here and in test-netbox.
test-slow: $(READY)
	$(BIN)/moorage sandbox --prepare --with neutron
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m 'slow and not netbox$(if $(SKIP), and not $(SKIP))' $(TESTS)

# The tests that `make test` runs in the simulator, on real servers instead.
test-real: $(READY)
	$(BIN)/moorage sandbox --prepare --with neutron
	MOORAGE_TEST_REAL=1 $(BIN)/pytest -n $(WORKERS) --dist worksteal -m 'simulated and not netbox and not slow and not sweep' $(TESTS)

test-netbox: $(READY)
	$(BIN)/moorage sandbox --prepare --with neutron,netbox
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m 'netbox$(if $(SKIP), and not $(SKIP))' $(TESTS)

# With stand-ins, unless variables name the real managers: see docs/internals/testing.md. ONLY picks tests by name.
test-e2e: $(READY)
	$(BIN)/moorage sandbox --prepare --with neutron
	$(BIN)/pytest -n $(WORKERS) --dist worksteal tests/e2e -k '$(ONLY)'

# It needs root. ONLY picks tests by name.
test-pods: $(READY)
	$(BIN)/python -m tests.pods -k '$(ONLY)'

# ONLY picks cases by name, such as metal3.bind.crash-before. or just move. POINT picks one request.
# SKIP=nightly runs one case in five.
sweep: $(READY)
	SWEEP_POINT='$(POINT)' $(BIN)/pytest -n $(if $(POINT),0,$(WORKERS)) --dist worksteal tests/sweep -m 'sweep$(if $(SKIP), and not $(SKIP))' -k '$(ONLY)'

# SEED replays one run, and prints all that happens in it. KIND picks one kind of run, such as tenants.
SEEDS ?= 200
sim: $(READY)
	$(BIN)/python -m tests.sim --workers $(WORKERS) $(if $(SEED),--replay $(SEED),--seeds $(SEEDS)) $(if $(KIND),--kind $(KIND))

SECONDS ?= 300
soak: $(READY)
	SOAK_SEED=$(or $(SEED),1) SOAK_SECONDS=$(SECONDS) $(BIN)/pytest tests/resilience/test_soak.py

# ARGS='--help' lists the parts, and tells how to time another provider.
bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

test-install: $(READY)
	.ci/test-install $(BIN)/python

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# The chart is written from src/moorage/install.
deploy: $(READY)
	rm -rf charts/moorage
	$(BIN)/moorage manifests --chart charts/moorage

# The manual's tables of flags, keys, findings and metrics are written from the code.
docs: $(READY)
	$(BIN)/python -m tests.manual.tables

# Pins whatever is installed in the virtual environment, and then with hashes what the image needs of that.
constraints:
	$(BIN)/pip freeze --exclude-editable > constraints.txt
	.ci/lock-image $(BIN)/python

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Moorage needs Python 3.11 or newer; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
