//! Programs that are more than one source: SPIR-V modules, units, and state between kernels.

mod spirv;
mod variables;
