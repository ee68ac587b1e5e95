# `make demo` installs the runtime and geocodes; `make test` installs the rest and checks all of it.

PYTHON ?= python3
BIN := .venv/bin
# The release that the tests are known to pass with. Set TORCH=torch to take the newest.
TORCH ?= torch==2.13.0
TENSORRT_BINDINGS := 10.16.1.11 11.4.0.106

# The extras whose lower bounds `test-lowest` tries. The others need a GPU.
EXTRAS := cpu train serve geopy study gis ray

.PHONY: demo test lint test-lowest test-newest

demo: .venv/runtime
	$(BIN)/hagm-sdk geocode --model taipei "台北市松山區民生東路3段135號2樓"
	$(BIN)/hagm-sdk geocode --model cambridge "795 Massachusetts Avenue"

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

# The two ends of the ranges in pyproject.toml. Each downloads several GB, so CI runs neither.
test-lowest: RESOLUTION := lowest-direct
test-newest: RESOLUTION := highest
test-lowest test-newest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv/$@
	$(BIN)/uv pip compile --quiet --no-deps --resolution $(RESOLUTION) \
		pyproject.toml $(EXTRAS:%=--extra %) --output-file .venv/$@/pins.txt
	$(BIN)/uv pip install --quiet --python .venv/$@ --requirements .venv/$@/pins.txt --editable ".[dev]"
	.venv/$@/bin/pytest $(TESTS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/pip install --quiet uv

.venv/runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[cpu]"
	touch $@

.venv/development: pyproject.toml Makefile | $(BIN)/python
	$(BIN)/pip install --quiet "$(TORCH)" --editable ".[cpu,train,dev]"
ifeq ($(shell uname -sm),Linux x86_64)
	for version in $(TENSORRT_BINDINGS); do \
		$(BIN)/pip install --quiet --no-deps --upgrade tensorrt-cu13-bindings==$$version \
			--target .venv/tensorrt-bindings/$${version%%.*} || exit; \
	done
endif
	touch $@
