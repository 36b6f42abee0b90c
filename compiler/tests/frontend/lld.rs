//! What a kernel's shared object may hold.

use std::fs;
use std::process::Command;

use ferrocl_compiler::back::lld::link_shared;

fn link(ir: &str) -> Result<Vec<u8>, String> {
    let source = tempfile::NamedTempFile::new().unwrap();
    fs::write(&source, ir).unwrap();
    let mut clang = Command::new("clang-22");
    let object = clang.args(["-c", "-fPIC", "-o-", "-xir"]).arg(source.path()).output().unwrap();
    assert!(object.status.success(), "{}", String::from_utf8_lossy(&object.stderr));
    link_shared(&object.stdout).map_err(|failure| failure.0)
}

#[test]
fn constants_of_any_size_and_listed_imports_link() {
    let shared = link(
        "@table = constant [1000000 x i8] zeroinitializer
         @address = constant ptr @table
         declare void @memset()
         define void @f() { call void @memset() ret void }",
    );
    let shared = shared.unwrap();
    assert!(shared.starts_with(b"\x7fELF") && shared.len() > 1_000_000);
}

#[test]
fn other_imports_and_writable_data_do_not() {
    let import = link("declare void @sinf() define void @f() { call void @sinf() ret void }");
    assert!(import.unwrap_err().contains("'sinf'"));
    assert!(link("@count = global i32 0").unwrap_err().contains("writable data"));
}
