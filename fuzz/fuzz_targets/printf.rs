//! The formats of OpenCL C's `printf`.

#![no_main]

use ferrocl::runtime::printf::{Argument, format};
use ferrocl_abi::frame::PrintfArgument;

type RawArgument<'a> = (u8, u8, &'a [u8]);

libfuzzer_sys::fuzz_target!(|input: (&[u8], Vec<RawArgument>)| {
    let (text, arguments) = input;
    let arguments = arguments.into_iter().map(|(class, size, bytes)| {
        let (class, element_bytes) = (b"ifsp"[usize::from(class % 4)], 1 << (size % 4));
        let elements = (bytes.len() / usize::from(element_bytes)).min(16) as u8;
        let value = &bytes[..usize::from(elements * element_bytes)];
        Argument { kind: PrintfArgument { class, element_bytes, elements }, value }
    });
    let (printed, valid) = format(text, arguments, |_| b"string");
    assert!(text.contains(&b'%') || (valid && printed == text));
});
