# A thin front to the CMake presets, which also installs what is missing.
#
#   make              the optimized program, at build/release/strop
#   make demo         that, then the bundled examples on this CPU and on Cortex-M
#   make wheel        the Python package, with the program in it, in build/dist
#   make wheel-abi3   the same for every Python from 3.12, in build/abi3
#   make windows      strop.exe and a wheel, cross-built into build/windows
#   make test         the checks and tests; test-full adds long sweeps and large networks
#   make fuzz         each reader's fuzzer for FUZZ_SECONDS, under ASan and UBSan
#   make models       the public models that tests and benchmarks use, into CACHE
#   make bench        strop beside its peers; bench-host has the large networks
#
# What is slow to make and does not depend on the checkout is kept in CACHE.

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/strop
VENV := $(CACHE)/venv-peers
WHEEL_VENV := $(CACHE)/venv-wheel
KERAS_VENV := $(CACHE)/venv-keras
SDK_VENV := $(CACHE)/venv-sdks
PYTHON := PATH="$(VENV)/bin:$$PATH" $(VENV)/bin/python
STROP := build/release/strop
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600

# In a recipe for one of PLATFORMS, these name that platform's files.
PLATFORMS := windows
PLATFORM :=
PLATFORM_CACHE = $(CACHE)$(if $(PLATFORM),/$(PLATFORM))
XNNPACK_PREFIX = $(PLATFORM_CACHE)/xnnpack-20241108
PYTHON_PREFIX = $(PLATFORM_CACHE)/python-abi3
CROSS_FLAGS = $(XNNPACK_FLAGS) -DSTROP_CROSS_PREFIX=$(PLATFORM_CACHE)/libraries

ifdef XNNPACK_SOURCE_DIR
XNNPACK_FLAGS = -DSTROP_XNNPACK=ON -DSTROP_XNNPACK_SOURCE_DIR=$(abspath $(XNNPACK_SOURCE_DIR))
else
BUILD_XNNPACK = scripts/build-xnnpack.sh $(XNNPACK_PREFIX) $(PLATFORM)
XNNPACK_FLAGS = -DSTROP_XNNPACK_PREFIX=$(XNNPACK_PREFIX) \
                -DSTROP_XNNPACK=$$(test -e $(XNNPACK_PREFIX)/complete && echo ON || echo OFF)
endif

export JOBS
export STROP_CACHE := $(CACHE)
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_SLOPPINESS := pch_defines,time_macros

CMAKE = cmake --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=$$(command -v ccache)
CONFIGURE = $(CMAKE) $(XNNPACK_FLAGS) --preset
BUILD_WHEEL = PATH="$(WHEEL_VENV)/bin:$$PATH" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) scripts/build-wheel.sh
C_SOURCES = $(shell find bench examples include python src tests -name '*.cpp' -o -name '*.[ch]')
PYTHON_SOURCES = $(shell find bench examples python scripts -name '*.py' -o -name '*.pyi')
PYTEST = $(PYTHON) -m pytest --quiet --numprocesses=$(JOBS)

.PHONY: all demo wheel test test-full test-neon check sanitize fuzz format clean
.PHONY: wheel-abi3 $(PLATFORMS) $(PLATFORMS:=-program)
.PHONY: models bench bench-host bench-scaling bench-tracing
.PHONY: build-tools cortex-m-tools wheel-tools test-tools test-build bare-build sanitize-build bench-build
.NOTPARALLEL:

all: build-tools
	@$(CONFIGURE) release >/dev/null
	@cmake --build build/release --parallel $(JOBS) --target strop

demo: cortex-m-tools all
	@scripts/demo.sh $(STROP)

wheel: build-tools wheel-tools
	@$(BUILD_WHEEL) own build/dist $(XNNPACK_FLAGS) $(WARNINGS)

wheel-abi3: build-tools wheel-tools
	@scripts/fetch-python.sh $(PYTHON_PREFIX)
	@$(BUILD_WHEEL) abi3 build/abi3 $(XNNPACK_FLAGS) -DSTROP_PYTHON_PREFIX=$(PYTHON_PREFIX) $(WARNINGS)

windows windows-program: private PLATFORM := windows

$(PLATFORMS): %: %-program wheel-tools
	@scripts/fetch-python.sh $(PYTHON_PREFIX) $@
	@$(BUILD_WHEEL) $@ build/$@ $(CROSS_FLAGS) -DSTROP_PYTHON_PREFIX=$(PYTHON_PREFIX)

$(PLATFORMS:=-program): %-program:
	@scripts/install-packages.sh build $*
	@scripts/build-libraries.sh $* $(PLATFORM_CACHE)/libraries
	@$(BUILD_XNNPACK)
	@$(CMAKE) $(CROSS_FLAGS) --preset $* >/dev/null
	@cmake --build build/$* --parallel $(JOBS) --target strop
	@cp -r $(PLATFORM_CACHE)/*/licenses build/$*/

# With the flags of the tested build, the wheel's objects come from ccache.
test: WARNINGS := -DSTROP_WERROR=ON
test: test-build bare-build wheel check sanitize
	ctest --test-dir build/release --parallel $(JOBS) --output-on-failure
	$(PYTEST) $(if $(STROP_TEST_FULL),,-m "not full")

test-full: test-neon wheel-abi3 $(PLATFORMS)
	@scripts/install-packages.sh platforms
	@STROP_TEST_FULL=1 $(MAKE) --no-print-directory test

.PHONY: sdk-tools
test-full: sdk-tools
sdk-tools: wheel-tools
	@scripts/install-packages.sh sdks
	@scripts/make-venv.sh $(SDK_VENV) tests/mcu/packages/requirements.txt

.PHONY: debian-13-tools
test-full: debian-13-tools
debian-13-tools:
	@scripts/install-packages.sh debian-13

test-neon: build-tools
	@scripts/install-packages.sh neon
	@cmake --log-level=WARNING -G Ninja -S tests/cpu/neon -B build/neon \
	       -DCMAKE_CXX_COMPILER_LAUNCHER=$$(command -v ccache) >/dev/null
	cmake --build build/neon --parallel $(JOBS)
	for cpu in cortex-a53 cortex-a76 max; do \
	  qemu-aarch64 -cpu $$cpu -L /usr/aarch64-linux-gnu build/neon/neon_test || exit; done

check: test-build
	@clang-format-19 --dry-run --Werror $(C_SOURCES)
	$(VENV)/bin/ruff format --check --quiet .
	$(VENV)/bin/ruff check --quiet .
	@$(VENV)/bin/mypy $(PYTHON_SOURCES)
	$(PYTHON) scripts/tidy.py build/release $(CACHE)/tidy

sanitize: sanitize-build
	$(PYTHON) scripts/tidy.py build/sanitize $(CACHE)/tidy tests/fuzz
	ctest --test-dir build/sanitize --parallel $(JOBS) --output-on-failure

fuzz: all sanitize-build
	STROP_FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTEST) -rfP --show-capture=stdout tests/fuzz/test_fuzzers.py

models: test-tools
	$(PYTHON) scripts/download_models.py $(CACHE)/models $(if $(MODELS_SERVER),--server=$(MODELS_SERVER))
	$(PYTHON) scripts/make_golden.py $(CACHE)/models

bench: bench-build
	$(PYTHON) bench/cortex_m.py
	$(PYTHON) bench/riscv.py
	$(PYTHON) bench/element_types.py
	$(PYTHON) bench/forest.py
	$(PYTHON) bench/streaming.py
	$(PYTHON) bench/host.py --set tiny
	$(PYTHON) bench/quantize.py
	$(PYTHON) bench/accuracy.py
	$(PYTHON) bench/real_time.py

bench-host: bench-build
	$(PYTHON) bench/host.py

bench-scaling: test-tools all
	$(PYTHON) bench/scaling.py

bench-tracing: all
	cmake --build build/release --target bench_tracing
	build/release/bench_tracing $(or $(MODEL),$(CACHE)/networks/mobilenet_v2/model.pt2)

format: test-tools
	@clang-format-19 -i $(C_SOURCES)
	$(VENV)/bin/ruff format --quiet .

clean:
	rm -rf build

build-tools:
	@scripts/install-packages.sh build
	@$(BUILD_XNNPACK)

cortex-m-tools:
	@scripts/install-packages.sh build cortex-m

wheel-tools:
	@scripts/install-packages.sh python
	@scripts/make-venv.sh $(WHEEL_VENV) python/requirements.txt

test-tools: cortex-m-tools build-tools wheel-tools
	@scripts/install-packages.sh test
	@scripts/make-venv.sh $(VENV) tests/requirements.txt
	@scripts/make-venv.sh $(KERAS_VENV) tests/formats/keras3/requirements.txt

test-build: test-tools
	@$(CONFIGURE) release -DSTROP_TESTS=ON -DSTROP_WERROR=ON -DSTROP_PYTHON=ON \
	              -DPython_EXECUTABLE=$(WHEEL_VENV)/bin/python >/dev/null
	cmake --build build/release --parallel $(JOBS)

bare-build: test-tools
	@$(CMAKE) --preset bare >/dev/null
	CCACHE_DEPEND=1 cmake --build build/bare --parallel $(JOBS) --target strop

sanitize-build: test-tools
	@$(CONFIGURE) sanitize >/dev/null
	cmake --build build/sanitize --parallel $(JOBS)

bench-build: test-tools all
	@$(VENV)/bin/uv pip install --quiet --native-tls --no-deps --python $(VENV)/bin/python -r bench/requirements.txt
	@cmake --build build/release --target bench_host_session simulate_c
