//! The driver's search of SPIR-V for specialization constants.

#![no_main]

use ferrocl::runtime::objects::program::spirv::specialization_constants;

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    assert!(specialization_constants(module).is_none() || module.len().is_multiple_of(4));
});
