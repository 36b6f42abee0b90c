//! Program binaries.

#![no_main]

use ferrocl_abi::binary::{Binary, seal};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A fuzzer cannot find checksums, so the bytes are also tried as a body with the right one.
    for binary in [Binary::decode(bytes), Binary::decode(&seal(bytes))].into_iter().flatten() {
        let encoded = binary.encode();
        assert_eq!(Binary::decode(&encoded).unwrap().encode(), encoded);
    }
});
