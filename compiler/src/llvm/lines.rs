//! Line tables for code that has no other debug information.

use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMDIBuilderRef, LLVMMetadataRef};

use super::debug::{DebugBuilder, Meta, add_units};
use super::*;

/// The one compile unit of a module. It is complete once this is dropped.
pub struct LineUnit {
    builder: DebugBuilder,
    file: LLVMMetadataRef,
}

impl LineUnit {
    pub fn new(module: &Module, main_file: &str) -> Self {
        add_units(module, &[]);
        let builder = DebugBuilder::new(module);
        let raw = builder.raw;
        let (file, none) = (file(raw, main_file), c"".as_ptr());
        let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageOpenCL;
        let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindLineTablesOnly;
        llvm!(LLVMDIBuilderCreateCompileUnit(
            raw, language, file, none, 0, 1, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0, none, 0
        ));
        Self { builder, file }
    }

    /// Makes `function` a part of the unit, and returns its scope.
    pub fn add_function(&self, function: Val) -> Meta {
        let name = function.name();
        let (raw, file, start, none) =
            (self.builder.raw, self.file, name.as_ptr().cast(), c"".as_ptr());
        let ty = llvm!(LLVMDIBuilderCreateSubroutineType(raw, file, std::ptr::null_mut(), 0, 0));
        let scope = Meta(llvm!(LLVMDIBuilderCreateFunction(
            raw,
            file,
            start,
            name.len(),
            none,
            0,
            file,
            0,
            ty,
            0,
            1,
            0,
            0,
            1
        )));
        function.set_subprogram(scope);
        scope
    }

    /// A line of any file, inside the function `scope`. Line zero is no line.
    pub fn location(&self, scope: Meta, path: &str, line: u32) -> Meta {
        let scope = match line {
            0 => scope.0,
            _ => llvm!(LLVMDIBuilderCreateLexicalBlockFile(
                self.builder.raw,
                scope.0,
                file(self.builder.raw, path),
                0
            )),
        };
        Meta(llvm!(LLVMDIBuilderCreateDebugLocation(
            self.builder.context,
            line,
            0,
            scope,
            std::ptr::null_mut()
        )))
    }
}

fn file(builder: LLVMDIBuilderRef, path: &str) -> LLVMMetadataRef {
    llvm!(LLVMDIBuilderCreateFile(builder, path.as_ptr().cast(), path.len(), c"".as_ptr(), 0))
}
