//! What a kernel's shared object may hold.

use ferrocl_compiler::back::lld::link_shared;
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetMachine};

fn link(ir: &str) -> Result<Vec<u8>, String> {
    Target::initialize_native(&Default::default()).unwrap();
    let (context, triple) = (Context::create(), TargetMachine::get_default_triple());
    let text = MemoryBuffer::create_from_memory_range_copy(format!("{ir}\0").as_bytes(), "");
    let module = context.create_module_from_ir(text).unwrap();
    let (level, model) = (OptimizationLevel::None, CodeModel::Default);
    let target = Target::from_triple(&triple).unwrap();
    let machine =
        target.create_target_machine(&triple, "", "", level, RelocMode::PIC, model).unwrap();
    let object = machine.write_to_memory_buffer(&module, FileType::Object).unwrap();
    link_shared(object.as_slice()).map_err(|failure| failure.0)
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
