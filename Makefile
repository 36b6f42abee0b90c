# make              builds the driver, the compiler and the command into target/release
# make driver       builds all but the compiler, and so needs no LLVM
# make demo         runs a kernel through the ICD loader
# make test         runs the tests; `make conformance` and `make random-kernels` are the long ones
# make bench        measures speed beside PoCL and Intel's runtime, and draws the chart
# make clients      installs real programs and checks their results; CLIENTS="dpnp ffmpeg" picks some
# make lint         checks format, lints and types
# make install      installs into PREFIX, under DESTDIR; also install-driver and uninstall
# make wheel        builds a wheel into target/wheel, and `make conda` a package into target/conda
# make deb          builds Debian packages into target/debian; `make deb-test` tries them
# make package-test builds all three kinds, and tries each away from the source; needs root
# make aarch64-test cross-builds everything for Arm, and runs it under QEMU
#
# Where there is apt, each installs the Debian packages that it lacks. A build installs none if
# LLVM comes from elsewhere, as in the conda environment of packaging/environment.yml.

BUILD_PACKAGES = g++ pkg-config clang-22 lld-22 llvm-22-dev libclang-22-dev libclang-cpp22-dev \
	liblld-22-dev libpolly-22-dev libffi-dev libxml2-dev libzstd-dev zlib1g-dev \
	ocl-icd-opencl-dev opencl-c-headers
TEST_PACKAGES = python3-venv clinfo gdb libmpfr-dev piglit spirv-tools valgrind \
	openmpi-bin qemu-user libc6-dev-arm64-cross libgcc-12-dev-arm64-cross
DEB_PACKAGES = build-essential cargo-web debhelper fakeroot lintian python3 rustc-web

CARGO ?= cargo
PYTHON ?= python3
CONDA ?= $(firstword $(shell for it in micromamba mamba conda; do command -v $$it; done) micromamba)
OUT = $(or $(CARGO_TARGET_DIR),target)/$(CARGO_BUILD_TARGET:%=%/)release
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
VENV = target/venv
ON_DRIVER = OCL_ICD_VENDORS=$(abspath $(OUT))/libferrocl.so

# The prefix of an LLVM 22 that is not Debian's. kernellib/build/llvm.rs looks in the same order.
OTHER_LLVM = $(filter-out /usr/lib/llvm-22,$(or $(LLVM_SYS_221_PREFIX),$(shell \
	llvm-config --version 2>/dev/null | grep -q '^22\.' && llvm-config --prefix)))
BUILD_ENV = $(CURDIR)/target/build-env
IN_BUILD_ENV = $(CONDA) run -p "$(BUILD_ENV)"
CARGO_ABOUT = target/tools/bin/cargo-about
LICENCES = target/licences.json

PREFIX ?= /usr/local
# The loader reads one folder for the whole system. Any other prefix is left self-contained.
VENDORDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/etc/OpenCL/vendors
STAGE = $(DESTDIR)$(PREFIX)
WRITE = install -D -m 644 /dev/stdin
# Under sudo there is seldom a Cargo, and what was built before is installed.
if_cargo = $(if $(shell command -v $(CARGO)),$1)

.PHONY: driver install install-driver install-files uninstall
.PHONY: programs wheel conda deb deb-test package-test aarch64-test lint-workflow
.PHONY: build demo test bench lint random-kernels conformance clients build-packages test-packages
.NOTPARALLEL:

build: build-packages
	$(CARGO) build --release --locked

# What the packages hold. The builtins come first, so that a missing LLVM shows at once.
programs: build-packages
	$(CARGO) build --release --locked -p ferrocl-kernellib
	$(CARGO) build --release --locked -p ferrocl -p ferrocl-cli -p ferrocl-layer -p ferrocl-compiler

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
	CONDA=$(CONDA) $(PYTHON) tests/clients/run_clients.py $(OUT)/libferrocl.so $(CLIENTS)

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

wheel: build-packages target/build-env/ready
	$(IN_BUILD_ENV) $(MAKE) $(LICENCES)
	$(IN_BUILD_ENV) packaging/build-wheel $(LICENCES)

conda: target/build-env/ready
	$(IN_BUILD_ENV) $(MAKE) $(LICENCES)
	rm -rf target/conda
	FERROCL_VERSION=$(VERSION) FERROCL_LICENCES="$(abspath $(LICENCES))" $(IN_BUILD_ENV) \
		rattler-build build --channel conda-forge --recipe packaging/conda --output-dir target/conda

deb:
	@packaging/install-missing $(BUILD_PACKAGES) $(DEB_PACKAGES)
	$(MAKE) $(LICENCES)
	packaging/build-debs $(VERSION) $(LICENCES)

deb-test:
	@packaging/install-missing debootstrap
	packaging/test-debs

package-test: lint-workflow wheel conda deb deb-test $(VENV)/ready
	@packaging/install-missing bubblewrap mmdebstrap
	CONDA=$(CONDA) $(VENV)/bin/pytest tests/packages

aarch64-test: test-packages
	@packaging/install-missing cargo-web mmdebstrap rustc-web
	tests/aarch64/build
	tests/aarch64/run

lint-workflow: target/build-env/ready
	$(IN_BUILD_ENV) actionlint

target/build-env/ready: packaging/environment.yml
	@command -v $(CONDA) >/dev/null || { echo "This needs micromamba, mamba or conda." >&2; exit 1; }
	rm -rf "$(BUILD_ENV)"
	$(CONDA) env create --yes --quiet -p "$(BUILD_ENV)" -f $<
	touch $@

# Fails on a crate whose licence is unknown, or not one that about.toml accepts.
$(LICENCES): Cargo.lock packaging/notices/about.toml | $(CARGO_ABOUT)
	$(CARGO) fetch --locked --quiet
	$(CARGO_ABOUT) generate --config=packaging/notices/about.toml --format=json --frozen --fail \
		--workspace --all-features --output-file=$@

# It runs once, so optimizing it would cost more time than it saves.
target/tools/bin/cargo-about:
	$(CARGO) install --locked --debug --features cli --root target/tools \
		--config profile.dev.debug=false --config profile.dev.package.spdx.opt-level=2 cargo-about@0.9.3

build-packages:
	@$(if $(OTHER_LLVM),,packaging/install-missing $(BUILD_PACKAGES))

test-packages:
	@packaging/install-missing $(BUILD_PACKAGES) $(TEST_PACKAGES)

$(VENV)/ready: tests/requirements.txt
	@packaging/install-missing python3-venv
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@
