//! Debug information.

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMDIBuilderRef, LLVMMetadataRef};
use llvm_sys::{LLVMDbgRecordKind, LLVMModuleFlagBehavior};

use super::*;

const DW_ATE_UNSIGNED: u32 = 7;
const DW_OP_DEREF: u64 = 6;

/// A node of metadata. It belongs to the context, not to a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Meta(pub(super) LLVMMetadataRef);

/// A source variable, as one inlined call of its function has it.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    variable: Meta,
    location: Meta,
}

impl Meta {
    fn checked(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }
}

impl Declaration {
    /// For a variable at the top of its function, that function and the call it was inlined at.
    pub fn frame(self) -> Option<(Meta, Option<Meta>)> {
        let scope = llvm!(LLVMDIVariableGetScope(self.variable.0));
        let is_function = matches!(
            llvm!(LLVMGetMetadataKind(scope)),
            LLVMMetadataKind::LLVMDISubprogramMetadataKind
        );
        is_function.then(|| {
            (Meta(scope), Meta::checked(llvm!(LLVMDILocationGetInlinedAt(self.location.0))))
        })
    }
}

impl Val {
    pub fn location(self) -> Option<Meta> {
        Meta::checked(llvm!(LLVMInstructionGetDebugLoc(self.0)))
    }

    pub fn set_location(self, location: Meta) {
        llvm!(LLVMInstructionSetDebugLoc(self.0, location.0));
    }

    pub fn subprogram(self) -> Option<Meta> {
        Meta::checked(llvm!(LLVMGetSubprogram(self.0)))
    }

    pub fn set_subprogram(self, subprogram: Meta) {
        llvm!(LLVMSetSubprogram(self.0, subprogram.0));
    }

    /// The variables that are declared just before an instruction, with their addresses.
    pub fn declarations(self) -> Vec<(Val, Declaration)> {
        let mut found = Vec::new();
        let mut record = llvm!(LLVMGetFirstDbgRecord(self.0));
        while !record.is_null() {
            if matches!(
                llvm!(LLVMDbgRecordGetKind(record)),
                LLVMDbgRecordKind::LLVMDbgRecordDeclare
            ) {
                let variable = Meta(llvm!(LLVMDbgVariableRecordGetVariable(record)));
                let location = Meta(llvm!(LLVMDbgRecordGetDebugLoc(record)));
                let address = Val::checked(llvm!(LLVMDbgVariableRecordGetValue(record, 0)));
                found.extend(address.map(|address| (address, Declaration { variable, location })));
            }
            record = llvm!(LLVMGetNextDbgRecord(record));
        }
        found
    }
}

const UNITS: &std::ffi::CStr = c"llvm.dbg.cu";

/// A module's compile units.
pub fn units(module: &Module) -> Vec<Val> {
    let count = llvm!(LLVMGetNamedMetadataNumOperands(module.as_mut_ptr(), UNITS.as_ptr()));
    let mut units = vec![std::ptr::null_mut(); count as usize];
    llvm!(LLVMGetNamedMetadataOperands(module.as_mut_ptr(), UNITS.as_ptr(), units.as_mut_ptr()));
    units.into_iter().map(Val).collect()
}

pub fn add_units(module: &Module, units: &[Val]) {
    for unit in units {
        llvm!(LLVMAddNamedMetadataOperand(module.as_mut_ptr(), UNITS.as_ptr(), unit.0));
    }
    let (b, behavior) =
        (Builder::new(module), LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning);
    for (key, number) in
        [("Debug Info Version", llvm!(LLVMDebugMetadataVersion())), ("Dwarf Version", 4)]
    {
        let (module, number) = (module.as_mut_ptr(), llvm!(LLVMValueAsMetadata(b.i32(number).0)));
        llvm!(LLVMAddModuleFlag(module, behavior, key.as_ptr().cast(), key.len(), number));
    }
}

pub struct DebugBuilder {
    pub(super) raw: LLVMDIBuilderRef,
    pub(super) context: LLVMContextRef,
}

impl Drop for DebugBuilder {
    fn drop(&mut self) {
        llvm!(LLVMDIBuilderFinalize(self.raw));
        llvm!(LLVMDisposeDIBuilder(self.raw));
    }
}

impl DebugBuilder {
    pub fn new(module: &Module) -> Self {
        let module = module.as_mut_ptr();
        Self {
            raw: llvm!(LLVMCreateDIBuilder(module)),
            context: llvm!(LLVMGetModuleContext(module)),
        }
    }

    /// A function without source, in the unit of the function `beside`. Also gives a location in it.
    pub fn artificial_function(&self, name: &str, beside: Meta) -> (Meta, Meta) {
        let (raw, file, none) = (self.raw, llvm!(LLVMDIScopeGetFile(beside.0)), c"".as_ptr());
        let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageOpenCL;
        let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindFull;
        let own_unit = llvm!(LLVMDIBuilderCreateCompileUnit(
            raw, language, file, none, 0, 0, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0, none, 0
        ));
        let ty = llvm!(LLVMDIBuilderCreateSubroutineType(raw, file, std::ptr::null_mut(), 0, 0));
        let (start, flags) = (name.as_ptr().cast(), LLVMDIFlagArtificial);
        let function = llvm!(LLVMDIBuilderCreateFunction(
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
            flags,
            0
        ));
        // The C API makes functions only in a new unit, and gdb misses those inlined across units.
        let [made, own_unit, beside] = [function, own_unit, beside.0]
            .map(|node| Val(llvm!(LLVMMetadataAsValue(self.context, node))));
        if let Some(index) = made.operands().iter().position(|&operand| operand == own_unit) {
            let unit = llvm!(LLVMValueAsMetadata(beside.operand(index as u32).0));
            llvm!(LLVMReplaceMDNodeOperandWith(made.0, index as u32, unit));
        }
        let location = llvm!(LLVMDIBuilderCreateDebugLocation(
            self.context,
            0,
            0,
            function,
            std::ptr::null_mut()
        ));
        (Meta(function), Meta(location))
    }

    /// A new `size_t[3]` in the scope of `sibling`.
    pub fn triple_beside(&self, name: &str, sibling: Declaration) -> Declaration {
        let (raw, scope) = (self.raw, llvm!(LLVMDIVariableGetScope(sibling.variable.0)));
        let element =
            llvm!(LLVMDIBuilderCreateBasicType(raw, c"size_t".as_ptr(), 6, 64, DW_ATE_UNSIGNED, 0));
        let mut range = llvm!(LLVMDIBuilderGetOrCreateSubrange(raw, 0, 3));
        let ty = llvm!(LLVMDIBuilderCreateArrayType(raw, 3 * 64, 0, element, &mut range, 1));
        let (file, start) = (llvm!(LLVMDIScopeGetFile(scope)), name.as_ptr().cast());
        let variable = llvm!(LLVMDIBuilderCreateAutoVariable(
            raw,
            scope,
            start,
            name.len(),
            file,
            0,
            ty,
            0,
            0,
            0
        ));
        Declaration { variable: Meta(variable), ..sibling }
    }

    /// Says that the stack slot `pointer` holds the variable's address.
    pub fn declare_through(&self, pointer: Val, declaration: Declaration, block: Label) {
        let mut steps = [DW_OP_DEREF];
        let path = llvm!(LLVMDIBuilderCreateExpression(self.raw, steps.as_mut_ptr(), steps.len()));
        let Declaration { variable, location } = declaration;
        llvm!(LLVMDIBuilderInsertDeclareRecordAtEnd(
            self.raw, pointer.0, variable.0, path, location.0, block.0
        ));
    }
}
