//! Build options.

#![no_main]

use ferrocl_abi::options::BuildOptions;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    _ = BuildOptions::parse_for_link(text);
    let Ok(options) = BuildOptions::parse(text) else { return };
    // What was accepted means the same when each flag is quoted.
    let quoted = |flag: &String| format!("\"{}\" ", flag.replace('\\', r"\\").replace('"', "\\\""));
    let again = BuildOptions::parse(options.flags.iter().map(quoted).collect::<String>());
    assert_eq!(again, Ok(options));
});
