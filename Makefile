# make              builds the driver, the compiler and the command into target/release
# make driver       builds all but the compiler, and so needs no LLVM
# make demo         runs a kernel through the ICD loader
# make test         runs the tests; `make conformance` and `make random-kernels` are the long ones
# make bench        measures speed beside PoCL and Intel's runtime, and draws the chart
# make clients      installs real programs and checks their results; CLIENTS="dpnp ffmpeg" picks some
# make lint         checks format, lints and types
# make install      installs into PREFIX, under DESTDIR; also install-driver and uninstall
# make deb          builds Debian packages into target/debian; `make deb-test` tries them
#
# Each installs the Debian packages that it needs, if they are missing.

BUILD_PACKAGES = g++ pkg-config clang-22 lld-22 llvm-22-dev libclang-22-dev libclang-cpp22-dev \
	liblld-22-dev libpolly-22-dev libffi-dev libxml2-dev libzstd-dev zlib1g-dev \
	ocl-icd-opencl-dev opencl-c-headers
TEST_PACKAGES = python3-venv clinfo gdb libmpfr-dev piglit spirv-tools valgrind \
	openmpi-bin qemu-user libc6-dev-arm64-cross libgcc-12-dev-arm64-cross
DEB_PACKAGES = build-essential cargo-web debhelper fakeroot lintian rustc-web

CARGO ?= cargo
PYTHON ?= python3
OUT = target/release
VENV = target/venv
ON_DRIVER = OCL_ICD_VENDORS=$(abspath $(OUT))/libferrocl.so

PREFIX ?= /usr/local
# The loader reads one folder for the whole system. Any other prefix is left self-contained.
VENDORDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/etc/OpenCL/vendors
STAGE = $(DESTDIR)$(PREFIX)
WRITE = install -D -m 644 /dev/stdin
# Under sudo there is seldom a Cargo, and what was built before is installed.
if_cargo = $(if $(shell command -v $(CARGO)),$1)

.PHONY: driver install install-driver install-files uninstall deb deb-test
.PHONY: build demo test bench lint random-kernels conformance clients build-packages test-packages
.NOTPARALLEL:

build: build-packages
	$(CARGO) build --release --locked

driver:
	$(CARGO) build --release --locked -p ferrocl -p ferrocl-cli -p ferrocl-layer

demo: build
	$(CC) -O2 -Wall -o $(OUT)/demo examples/c/mandelbrot.c -lOpenCL
	$(ON_DRIVER) $(OUT)/demo

test: test-packages build $(VENV)/ready
	$(CARGO) test --release --locked --no-fail-fast
	$(CARGO) test --locked -p ferrocl --lib --features model-check interleavings
	$(CARGO) build --locked -p ferrocl
	$(VENV)/bin/pytest

# The peers come from conda-forge, through micromamba.
bench: build
	benches/throughput.py $(OUT)/libferrocl.so pocl intel --chart docs/throughput.svg
	benches/throughput.py $(OUT)/libferrocl.so pocl intel --suite wider
	benches/latency.py $(OUT)/libferrocl.so pocl intel
	benches/device_side.py $(OUT)/libferrocl.so intel
	benches/waiting.py $(OUT)/libferrocl.so pocl intel
	benches/suite.py $(OUT)/libferrocl.so intel pocl
	benches/scaling.py $(OUT)/libferrocl.so
	@packaging/install-missing clpeak hashcat libclblast1
	benches/programs.py $(OUT)/libferrocl.so pocl intel

random-kernels: build
	$(OUT)/kernel-tester random --seed 1000 --count 20000

clients: build
	@packaging/install-missing python3-venv
	$(PYTHON) tests/clients/run_clients.py $(OUT)/libferrocl.so $(CLIENTS)

# All of piglit, or with SUITE=FOLDER a built OpenCL-CTS.
SUITE ?= /usr/lib/$(shell $(CC) -dumpmachine)/piglit
conformance: test-packages build
	$(PYTHON) tests/conformance/run.py $(SUITE) --jobs $(shell nproc)

lint: build-packages $(VENV)/ready
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc --release --locked --workspace --no-deps --lib
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

install: $(call if_cargo,build) install-files
	install -D $(OUT)/ferrocl-compiler "$(STAGE)/libexec/ferrocl/ferrocl-compiler"

install-driver: $(call if_cargo,driver) install-files

install-files:
	install -D -m 644 $(OUT)/libferrocl.so "$(STAGE)/lib/ferrocl/libferrocl.so"
	install -D -m 644 $(OUT)/libferrocl_layer.so "$(STAGE)/lib/ferrocl/libferrocl_layer.so"
	install -D $(OUT)/ferrocl "$(STAGE)/bin/ferrocl"
	umask 022 && $(OUT)/ferrocl manual "$(STAGE)/share/man/man1"
	$(OUT)/ferrocl completions bash | $(WRITE) "$(STAGE)/share/bash-completion/completions/ferrocl"
	$(OUT)/ferrocl completions zsh | $(WRITE) "$(STAGE)/share/zsh/site-functions/_ferrocl"
	$(OUT)/ferrocl completions fish | $(WRITE) "$(STAGE)/share/fish/vendor_completions.d/ferrocl.fish"
	printf %s "$(PREFIX)/lib/ferrocl/" | cat - icd/ferrocl.icd | \
		$(WRITE) "$(DESTDIR)$(VENDORDIR)/ferrocl.icd"

uninstall:
	rm -f "$(DESTDIR)$(VENDORDIR)/ferrocl.icd" "$(STAGE)/bin/ferrocl" \
		"$(STAGE)/share/man/man1/ferrocl.1" "$(STAGE)"/share/man/man1/ferrocl-*.1 \
		"$(STAGE)/share/bash-completion/completions/ferrocl" \
		"$(STAGE)/share/zsh/site-functions/_ferrocl" \
		"$(STAGE)/share/fish/vendor_completions.d/ferrocl.fish"
	rm -rf "$(STAGE)/lib/ferrocl" "$(STAGE)/libexec/ferrocl"

deb: build-packages
	@packaging/install-missing $(DEB_PACKAGES)
	packaging/build-debs

deb-test:
	@packaging/install-missing debootstrap
	packaging/test-debs

build-packages:
	@packaging/install-missing $(BUILD_PACKAGES)

test-packages:
	@packaging/install-missing $(BUILD_PACKAGES) $(TEST_PACKAGES)

$(VENV)/ready: tests/requirements.txt
	@packaging/install-missing python3-venv
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@
