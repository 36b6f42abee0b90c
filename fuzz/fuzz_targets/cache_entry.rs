//! Entries of the kernel cache.

#![no_main]

use ferrocl::jit::cache::{decode_entry, encode_entry};
use ferrocl_abi::protocol::{Code, Module};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let key = blake3::hash(b"key");
    assert!(decode_entry::<Module>(&key, bytes).is_none());
    let entry = encode_entry(&key, bytes);
    decode_entry::<Module>(&key, &entry);
    decode_entry::<(blake3::Hash, Code)>(&key, &entry);
});
