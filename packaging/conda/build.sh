#!/bin/bash
set -euo pipefail

export LLVM_SYS_221_PREFIX=$PREFIX
# The driver chooses among all variants when it is loaded, whatever machine built it.
export FERROCL_BUILD_CPU=distro FERROCL_VARIANTS=
export CARGO_PROFILE_RELEASE_STRIP=symbols

make programs
# The vendor file goes to $PREFIX/etc/OpenCL/vendors, which conda-forge's loader reads.
make --assume-old=build install PREFIX="$PREFIX"
python packaging/notices/notices.py "$FERROCL_LICENCES" conda "$PREFIX" \
    llvmdev clangdev lld zlib zstd-static >THIRD-PARTY-NOTICES
