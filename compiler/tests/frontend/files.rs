//! Includes, and the dependencies that the cache relies on.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ferrocl_abi::protocol::{CompileRequest, Source};

use crate::{accepted, assert_refused, request};

fn request_in(directory: &Path, text: &str, options: &str) -> CompileRequest {
    let directory = directory.as_os_str().as_bytes().to_vec().into();
    CompileRequest { directory, ..request(text, options) }
}

#[test]
fn every_place_that_was_tried_is_a_dependency() {
    let directory = tempfile::tempdir().unwrap();
    let header = b"\xef\xbb\xbf#pragma once\r\nint one() { return 1; }\r\n";
    fs::create_dir(directory.path().join("my dir")).unwrap();
    fs::write(directory.path().join("my dir/a.h"), header).unwrap();
    let source =
        "#include \"a.h\"\n#include \"my dir/a.h\"\n#if __has_include(<b.h>)\n#error\n#endif";
    let module = accepted(&request_in(directory.path(), source, "-I absent -I \"my dir\""));

    let found = |path: &str| {
        let dependency = module.dependencies.iter().find(|known| known.path == path.as_bytes());
        dependency.unwrap_or_else(|| panic!("{path} is missing")).contents
    };
    assert_eq!(found("my dir/a.h"), Some(blake3::hash(header)));
    for path in ["absent/a.h", "absent/b.h", "my dir/b.h", "./b.h"] {
        assert_eq!(found(path), None);
    }
}

#[test]
fn embedded_headers_come_first_and_include_each_other() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("b.h"), "#error from the disk").unwrap();
    let mut request = request_in(directory.path(), "#include <b.h>\nconstant int n = N;", "-I.");
    let Source::OpenClC { headers, .. } = &mut request.source else { unreachable!() };
    let texts = [
        ("b.h", "#include \"sub/c.h\""),
        ("b.h", "#error the second of its name"),
        ("./sub/c.h", "#include \"../d.h\""),
        ("d.h", "#define N 1"),
    ];
    headers.extend(texts.map(|(name, text)| (name.into(), text.as_bytes().to_vec().into())));
    assert_eq!(accepted(&request).dependencies, []);
}

#[test]
fn an_endless_file_counts_as_missing() {
    assert_refused(&request("#include \"/dev/zero\"", ""), "'/dev/zero' file not found");
}
