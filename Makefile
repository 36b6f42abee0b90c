# make           builds the driver, the compiler and the command into target/release
# make demo      runs a kernel through the ICD loader
# make test      runs the tests
# make lint      checks format, lints and types
#
# Each installs the Debian packages that it needs, if they are missing.

BUILD_PACKAGES = g++ pkg-config clang-22 lld-22 llvm-22-dev libclang-22-dev libclang-cpp22-dev \
	liblld-22-dev libpolly-22-dev libffi-dev libxml2-dev libzstd-dev zlib1g-dev \
	ocl-icd-opencl-dev opencl-c-headers
TEST_PACKAGES = python3-venv clinfo gdb libmpfr-dev piglit spirv-tools valgrind

CARGO ?= cargo
PYTHON ?= python3
OUT = target/release
VENV = target/venv
ON_DRIVER = OCL_ICD_VENDORS=$(abspath $(OUT))/libferrocl.so

.PHONY: build demo test lint random-kernels conformance build-packages test-packages
.NOTPARALLEL:

build: build-packages
	$(CARGO) build --release --locked

demo: build
	$(CC) -O2 -Wall -o $(OUT)/demo examples/c/mandelbrot.c -lOpenCL
	$(ON_DRIVER) $(OUT)/demo

test: test-packages build $(VENV)/ready
	$(CARGO) test --release --locked --no-fail-fast
	$(VENV)/bin/pytest

random-kernels: build
	$(OUT)/kernel-tester random --seed 1000 --count 20000

# All of piglit, or with SUITE=FOLDER a built OpenCL-CTS.
SUITE ?= /usr/lib/$(shell $(CC) -dumpmachine)/piglit
conformance: test-packages build
	$(PYTHON) tests/conformance/run.py $(SUITE) --jobs $(shell nproc)

lint: build-packages $(VENV)/ready
	$(CARGO) fmt --check
	$(CARGO) clippy --release --locked --all-targets -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

build-packages:
	@packaging/install-missing $(BUILD_PACKAGES)

test-packages:
	@packaging/install-missing $(BUILD_PACKAGES) $(TEST_PACKAGES)

$(VENV)/ready: tests/requirements.txt
	@packaging/install-missing python3-venv
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@
