# All that builds ferrocl on any Linux, with no root. What it links runs on glibc 2.28 and later.
name: ferrocl-build
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rust >=1.95
  - llvmdev 22.1.*
  - clangdev 22.1.*
  - lld 22.1.*
  - zlib
  - zstd-static
  - gcc
  - gxx
  - sysroot_linux-64 2.28.*
  - make
  # The loader and the headers, for `make demo`. The wheel takes a copy of the loader.
  - ocl-icd
  - opencl-headers
  # For the packages.
  - python >=3.11
  - pip
  - auditwheel
  - patchelf
  - rattler-build
  - actionlint
