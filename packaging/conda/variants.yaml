# On conda-forge, the global pinning takes the place of this file.
c_compiler: [gcc]
cxx_compiler: [gxx]
rust_compiler: [rust]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
