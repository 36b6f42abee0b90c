//! Looks at LLVM IR.

use std::ffi::c_char;
use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMUseRef;
use llvm_sys::target::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMGEPFlagInBounds};

use super::*;

/// Copies bytes that LLVM owns.
pub(super) fn copy(start: *const c_char, length: usize) -> Vec<u8> {
    if length == 0 {
        return Vec::new();
    }
    // SAFETY: LLVM gave the pointer together with this length.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }.to_vec()
}

pub(super) fn text(start: *const c_char, length: usize) -> String {
    String::from_utf8_lossy(&copy(start, length)).into_owned()
}

pub fn functions(module: &Module) -> Vec<Val> {
    module.functions()
}

/// Methods that pass the handle to one function of the C API.
macro_rules! getters {
    ($($name:ident -> $result:ty = $function:ident $(=> $convert:expr)?;)*) => {$(
        pub fn $name(self) -> $result {
            let raw = llvm!($function(self.0));
            $(let raw = $convert(raw);)?
            raw
        }
    )*};
}

fn truth(flag: i32) -> bool {
    flag != 0
}

impl Val {
    getters! {
        ty -> Ty = LLVMTypeOf => Ty;
        kind -> ValueKind = LLVMGetValueKind;
        is_null -> bool = LLVMIsNull => truth;
        is_undefined -> bool = LLVMIsUndef => truth;
        is_constant -> bool = LLVMIsConstant => truth;
        is_declaration -> bool = LLVMIsDeclaration => truth;
        is_volatile -> bool = LLVMGetVolatile => truth;
        is_disjoint -> bool = LLVMGetIsDisjoint => truth;
        is_non_negative -> bool = LLVMGetNNeg => truth;
        no_signed_wrap -> bool = LLVMGetNSW => truth;
        alignment -> u32 = LLVMGetAlignment;
        block -> Label = LLVMGetInstructionParent => Label;
        next_instruction -> Val = LLVMGetNextInstruction => Val;
        callee -> Val = LLVMGetCalledValue => Val;
        called_type -> Ty = LLVMGetCalledFunctionType => Ty;
        initializer -> Option<Val> = LLVMGetInitializer => Val::checked;
        global_type -> Ty = LLVMGlobalGetValueType => Ty;
        allocated_type -> Ty = LLVMGetAllocatedType => Ty;
        indexed_type -> Ty = LLVMGetGEPSourceElementType => Ty;
        int_predicate -> IntPredicate = LLVMGetICmpPredicate;
        real_predicate -> RealPredicate = LLVMGetFCmpPredicate;
        rmw_op -> RmwOp = LLVMGetAtomicRMWBinOp;
        is_in_bounds -> bool = LLVMGEPGetNoWrapFlags => |flags| flags & LLVMGEPFlagInBounds != 0;
        is_atomic -> bool = LLVMGetOrdering
            => |order| order != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic;
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.0, &mut length));
        text(start, length)
    }

    /// The value as LLVM prints it.
    pub fn describe(self) -> String {
        take_message(llvm!(LLVMPrintValueToString(self.0))).trim().to_owned()
    }

    /// For an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            ValueKind::LLVMInstructionValueKind => Some(llvm!(LLVMGetInstructionOpcode(self.0))),
            ValueKind::LLVMConstantExprValueKind => Some(llvm!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    /// Returns true for an instruction or a constant expression with this opcode.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand(self, index: u32) -> Val {
        Val(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operands(self) -> Vec<Val> {
        (0..llvm!(LLVMGetNumOperands(self.0)) as u32).map(|index| self.operand(index)).collect()
    }

    pub fn call_arguments(self) -> Vec<Val> {
        (0..llvm!(LLVMGetNumArgOperands(self.0))).map(|index| self.operand(index)).collect()
    }

    /// The function that this instruction calls, if it is a direct call.
    pub fn called_function(self) -> Option<Val> {
        let callee = (self.opcode() == Some(Opcode::LLVMCall)).then(|| self.callee());
        callee.filter(|callee| callee.kind() == ValueKind::LLVMFunctionValueKind)
    }

    /// The bits of a scalar integer or floating-point constant of up to 64 bits.
    pub fn constant_bits(self) -> Option<u64> {
        let bits = self.ty().scalar_bits().filter(|&bits| bits <= 64)?;
        match self.kind() {
            ValueKind::LLVMConstantIntValueKind => Some(llvm!(LLVMConstIntGetZExtValue(self.0))),
            ValueKind::LLVMConstantFPValueKind => {
                let integer = llvm!(LLVMIntTypeInContext(LLVMGetTypeContext(self.ty().0), bits));
                Val(llvm!(LLVMConstBitCast(self.0, integer))).constant_bits()
            }
            _ => None,
        }
    }

    /// The text of a string of metadata.
    pub fn metadata_text(self) -> Option<String> {
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &mut length));
        (!start.is_null()).then(|| text(start, length as usize))
    }

    /// A member of a constant vector, array or struct.
    pub fn member(self, index: u32) -> Option<Val> {
        Val::checked(llvm!(LLVMGetAggregateElement(self.0, index)))
    }

    /// The bytes of a constant array of plain numbers.
    pub fn raw_data(self) -> Vec<u8> {
        let mut length = 0usize;
        // The binding declares the C API's `size_t *` as a `usize`.
        let start = llvm!(LLVMGetRawDataValues(self.0, &raw mut length as usize));
        copy(start, length)
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let (start, count) = (llvm!(LLVMGetIndices(self.0)), llvm!(LLVMGetNumIndices(self.0)));
        // SAFETY: LLVM keeps this many indices, and at least one, with the instruction.
        unsafe { std::slice::from_raw_parts(start, count as usize) }.to_vec()
    }

    /// Lanes that a shuffle leaves undefined come from lane 0.
    pub fn shuffle_mask(self) -> Vec<usize> {
        let lanes = 0..llvm!(LLVMGetNumMaskElements(self.0));
        lanes.map(|lane| llvm!(LLVMGetMaskValue(self.0, lane)).max(0) as usize).collect()
    }

    pub fn incoming(self) -> Vec<(Val, Label)> {
        let source = |index| {
            let value = Val(llvm!(LLVMGetIncomingValue(self.0, index)));
            (value, Label(llvm!(LLVMGetIncomingBlock(self.0, index))))
        };
        (0..llvm!(LLVMCountIncoming(self.0))).map(source).collect()
    }

    pub fn users(self) -> Vec<Val> {
        let present = |usage: LLVMUseRef| (!usage.is_null()).then_some(usage);
        let first = present(llvm!(LLVMGetFirstUse(self.0)));
        let uses = successors(first, |&usage| present(llvm!(LLVMGetNextUse(usage))));
        uses.map(|usage| Val(llvm!(LLVMGetUser(usage)))).collect()
    }

    pub fn parameters(self) -> Vec<Val> {
        let indices = 0..llvm!(LLVMCountParams(self.0));
        indices.map(|index| Val(llvm!(LLVMGetParam(self.0, index)))).collect()
    }

    pub fn blocks(self) -> Vec<Label> {
        let present = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(Label(block));
        let first = present(llvm!(LLVMGetFirstBasicBlock(self.0)));
        successors(first, |block| present(llvm!(LLVMGetNextBasicBlock(block.0)))).collect()
    }

    /// All the instructions of a function.
    pub fn instructions(self) -> Vec<Val> {
        self.blocks().into_iter().flat_map(Label::instructions).collect()
    }

    /// The file and line of an instruction, if it has them.
    pub fn source_line(self) -> Option<(String, u32)> {
        let line = llvm!(LLVMGetDebugLocLine(self.0));
        (line != 0).then(|| {
            let mut length = 0;
            let start = llvm!(LLVMGetDebugLocFilename(self.0, &mut length));
            (text(start, length as usize), line)
        })
    }

    /// The start of a message about any value: `file:line:column: `, or as much as is known.
    pub fn diagnostic_prefix(self) -> String {
        let is_instruction = self.kind() == ValueKind::LLVMInstructionValueKind;
        let line = (is_instruction || self.is_function()).then(|| self.source_line());
        let Some((file, line)) = line.flatten() else { return String::new() };
        match if is_instruction { llvm!(LLVMGetDebugLocColumn(self.0)) } else { 0 } {
            0 => format!("{file}:{line}: "),
            column => format!("{file}:{line}:{column}: "),
        }
    }
}

impl Label {
    getters! {
        terminator -> Val = LLVMGetBasicBlockTerminator => Val;
    }

    pub fn instructions(self) -> impl Iterator<Item = Val> {
        let first = Val::checked(llvm!(LLVMGetFirstInstruction(self.0)));
        successors(first, |inst| Val::checked(llvm!(LLVMGetNextInstruction(inst.0))))
    }

    /// The terminators that lead to the block.
    pub fn branches_to(self) -> Vec<Val> {
        Val(llvm!(LLVMBasicBlockAsValue(self.0))).users()
    }

    pub fn successors(self) -> Vec<Label> {
        let exit = self.terminator().0;
        let indices = 0..llvm!(LLVMGetNumSuccessors(exit));
        indices.map(|index| Label(llvm!(LLVMGetSuccessor(exit, index)))).collect()
    }
}

impl Ty {
    getters! {
        kind -> TypeKind = LLVMGetTypeKind;
        result -> Ty = LLVMGetReturnType => Ty;
        address_space -> u32 = LLVMGetPointerAddressSpace;
        zero -> Val = LLVMConstNull => Val;
        ones -> Val = LLVMConstAllOnes => Val;
        undefined -> Val = LLVMGetUndef => Val;
        poison -> Val = LLVMGetPoison => Val;
    }

    /// The size of an integer or floating-point type.
    pub fn scalar_bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMIntegerTypeKind => Some(llvm!(LLVMGetIntTypeWidth(self.0))),
            TypeKind::LLVMHalfTypeKind => Some(16),
            TypeKind::LLVMFloatTypeKind => Some(32),
            TypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// The length of a vector.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMVectorTypeKind).then(|| llvm!(LLVMGetVectorSize(self.0)))
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Ty {
        if self.lanes().is_some() { self.member(0) } else { self }
    }

    /// Returns true for a scalar integer.
    pub fn is_integer(self) -> bool {
        self.kind() == TypeKind::LLVMIntegerTypeKind
    }

    pub fn is_float(self) -> bool {
        let scalar = self.scalar();
        scalar.scalar_bits().is_some() && scalar.kind() != TypeKind::LLVMIntegerTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.scalar().kind() == TypeKind::LLVMPointerTypeKind
    }

    pub fn points_to_local_memory(self) -> bool {
        self.address_space() == 3
    }

    /// How many members a vector, an array or a struct has.
    pub fn member_count(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMStructTypeKind => Some(llvm!(LLVMCountStructElementTypes(self.0))),
            TypeKind::LLVMArrayTypeKind => Some(llvm!(LLVMGetArrayLength2(self.0)) as u32),
            _ => self.lanes(),
        }
    }

    pub fn member(self, index: u32) -> Ty {
        Ty(match self.kind() {
            TypeKind::LLVMStructTypeKind => llvm!(LLVMStructGetTypeAtIndex(self.0, index)),
            _ => llvm!(LLVMGetElementType(self.0)),
        })
    }

    pub fn vector(self, lanes: u32) -> Ty {
        Ty(llvm!(LLVMVectorType(self.0, lanes)))
    }

    pub fn array(self, length: u64) -> Ty {
        Ty(llvm!(LLVMArrayType2(self.0, length)))
    }

    /// `element` in the shape of this type: a vector of the same length, or a scalar.
    pub fn with_element(self, element: Ty) -> Ty {
        self.lanes().map_or(element, |lanes| element.vector(lanes))
    }
}

/// A module's sizes and offsets.
#[derive(Clone, Copy)]
pub struct Layout(LLVMTargetDataRef);

impl Layout {
    pub fn of(module: &Module) -> Self {
        Self(llvm!(LLVMGetModuleDataLayout(module.as_mut_ptr())))
    }

    pub fn size(self, ty: Ty) -> u64 {
        llvm!(LLVMABISizeOfType(self.0, ty.0))
    }

    pub fn alignment(self, ty: Ty) -> u32 {
        llvm!(LLVMABIAlignmentOfType(self.0, ty.0))
    }

    pub fn member_offset(self, ty: Ty, index: u32) -> u64 {
        match ty.kind() {
            TypeKind::LLVMStructTypeKind => llvm!(LLVMOffsetOfElement(self.0, ty.0, index)),
            _ => u64::from(index) * self.size(ty.member(0)),
        }
    }
}
