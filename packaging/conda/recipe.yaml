# `make conda` builds this with rattler-build. A feedstock gives a release's URL as the source, runs
# `make target/licences.json` in build.sh, and adds `about.homepage` and `extra.recipe-maintainers`.
schema_version: 1

context:
  version: ${{ env.get("FERROCL_VERSION") }}
  llvm: "22.1"

package:
  name: ferrocl
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    file: build.sh
    env:
      FERROCL_LICENCES: ${{ env.get("FERROCL_LICENCES") }}

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ compiler("rust") }}
    - ${{ stdlib("c") }}
    - make
    - python
  host:
    - llvmdev ${{ llvm }}.*
    - clangdev ${{ llvm }}.*
    - lld ${{ llvm }}.*
    - zlib
    - zstd-static
  run:
    - ocl-icd
  # These are linked statically, so that the compiler starts quickly.
  ignore_run_exports:
    from_package:
      - llvmdev
      - clangdev
      - zlib
      - zstd-static
      - ${{ compiler("cxx") }}

tests:
  - package_contents:
      files:
        - etc/OpenCL/vendors/ferrocl.icd
  - script:
      - ferrocl doctor

about:
  summary: An OpenCL driver for CPUs
  description: |
    ferrocl runs OpenCL kernels on all cores of the CPU, vectorized across work-items. Its command
    traces, checks, captures and replays any OpenCL program.
  license: MIT OR Apache-2.0
  license_file:
    - LICENSE-APACHE
    - LICENSE-MIT
    - THIRD-PARTY-NOTICES
