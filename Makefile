# A thin front for CMake: `make` builds build/bin/hemera, with all that it needs.

BUILD ?= build
# One translation unit a folder is quickest for a whole build. `make develop` compiles each file apart instead.
OPTIONS ?= -DCMAKE_UNITY_BUILD=ON
PREFIX ?= $(HOME)/.local
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)

ifneq ($(CONDA),)
ENV := $(CURDIR)/.env
DEPENDENCIES := .env/ready
export PATH := $(ENV)/bin:$(PATH)
CMAKE := "$(ENV)/bin/cmake"
PYTHON := "$(ENV)/bin/python"
CMAKE_FLAGS := -DCMAKE_PREFIX_PATH="$(ENV)" -DCMAKE_C_COMPILER="$(ENV)/bin/gcc" -DCMAKE_CXX_COMPILER="$(ENV)/bin/g++" -DPython_EXECUTABLE=$(PYTHON)
# Debian 12's xdist lacks this.
SHARING := --dist worksteal
else
DEPENDENCIES := $(BUILD)/debian-packages-ready
CMAKE := cmake
PYTHON := /usr/bin/python3
CMAKE_FLAGS := -DPython_EXECUTABLE=$(PYTHON)
endif

PYTEST := PYTHONPATH="$(abspath $(BUILD))/python" HEMERA="$(abspath $(BUILD))/bin/hemera" $(PYTHON) -m pytest

.PHONY: all run develop test test-long test-sanitized docs lint install wheel bundle clean

all: $(BUILD)/build.ninja
	$(CMAKE) --build $(BUILD) --target products

run: all
	$(BUILD)/bin/hemera generate examples/generate/ttj.toml -o events.lhe.gz

# An edit recompiles only the files that it touches, and contracts are checked. Test it by `make test BUILD=build-develop`.
develop:
	$(MAKE) BUILD=build-develop OPTIONS="-DHEMERA_CONTRACTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG='-Og -g1'"

test: $(BUILD)/build.ninja
	$(CMAKE) --build $(BUILD)
	$(PYTEST) -m "not long" --numprocesses 2 $(SHARING) $(TESTS)

test-long: $(BUILD)/build.ninja
	$(CMAKE) --build $(BUILD)
	$(PYTEST) -m long $(TESTS)

test-sanitized: $(DEPENDENCIES)
	$(MAKE) build-sanitized/build.ninja BUILD=build-sanitized OPTIONS="$(OPTIONS) -DHEMERA_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug"
	$(CMAKE) --build build-sanitized --target hemera unit_tests
	ctest --test-dir build-sanitized --label-regex 'unit|command' --parallel 2 --output-on-failure

docs: all
	PYTHONPATH="$(abspath $(BUILD))/python" $(PYTHON) -m sphinx -W -q docs $(BUILD)/site

lint: $(BUILD)/build.ninja
	$(CMAKE) --build $(BUILD) --target build.ninja
	scripts/lint $(BUILD)

install: all
	$(CMAKE) --install $(BUILD) --prefix "$(PREFIX)"

wheel:
	python3 -m pip wheel --no-deps --wheel-dir dist .

bundle: $(BUILD)/build.ninja
	$(CMAKE) --build $(BUILD) --target hemera backend_tests
	scripts/make-bundle $(BUILD)

clean:
	rm -rf $(BUILD)

$(BUILD)/build.ninja: | $(DEPENDENCIES)
	$(CMAKE) -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS) $(OPTIONS)

all test test-long lint bundle: $(DEPENDENCIES)

.env/ready: environment.yml
	rm -rf .env
	"$(CONDA)" env create --yes --quiet --prefix "$(ENV)" --file environment.yml
	@# Apart, because ROOT's package brings a Minuit2 that needs all of ROOT.
	"$(CONDA)" create --yes --quiet --prefix "$(ENV)/minuit2" --no-deps --override-channels --channel conda-forge minuit2=6.37
	scripts/rename-minuit2 "$(ENV)/minuit2/lib"
	touch $@

$(BUILD)/debian-packages-ready: scripts/install-debian-packages
	scripts/install-debian-packages
	mkdir -p $(BUILD)
	touch $@
