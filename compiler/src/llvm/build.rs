//! Makes LLVM IR. Methods that take a type or a value accept scalars and vectors alike.

use std::ffi::{CString, c_char};
use std::marker::PhantomData;

use llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent as SEQ_CST;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::{LLVMBuilderRef, LLVMContextRef, LLVMModuleRef};

use super::*;

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'m> {
    raw: LLVMBuilderRef,
    context: LLVMContextRef,
    module: LLVMModuleRef,
    lifetime: PhantomData<&'m ()>,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}

/// Types, constants and globals.
impl<'m> Builder<'m> {
    pub fn new(module: &'m Module) -> Self {
        let module = module.as_mut_ptr();
        let context = llvm!(LLVMGetModuleContext(module));
        let raw = llvm!(LLVMCreateBuilderInContext(context));
        Self { raw, context, module, lifetime: PhantomData }
    }

    pub fn void(&self) -> Ty {
        Ty(llvm!(LLVMVoidTypeInContext(self.context)))
    }

    pub fn int(&self, bits: u32) -> Ty {
        Ty(llvm!(LLVMIntTypeInContext(self.context, bits)))
    }

    pub fn float(&self, bits: u32) -> Ty {
        Ty(match bits {
            16 => llvm!(LLVMHalfTypeInContext(self.context)),
            32 => llvm!(LLVMFloatTypeInContext(self.context)),
            _ => llvm!(LLVMDoubleTypeInContext(self.context)),
        })
    }

    pub fn pointer(&self) -> Ty {
        self.pointer_in(0)
    }

    pub fn pointer_in(&self, space: u32) -> Ty {
        Ty(llvm!(LLVMPointerTypeInContext(self.context, space)))
    }

    pub fn function_type(&self, result: Ty, parameters: &[Ty]) -> Ty {
        let mut raw: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
        Ty(llvm!(LLVMFunctionType(result.0, raw.as_mut_ptr(), raw.len() as u32, 0)))
    }

    /// The constant with these bits, in every lane if `ty` is a vector.
    pub fn constant(&self, ty: Ty, bits: u64) -> Val {
        if let Some(lanes) = ty.lanes() {
            return self.constant_vector(ty.scalar(), std::iter::repeat_n(bits, lanes as usize));
        }
        let width = ty.scalar_bits().unwrap_or(64);
        let bits = if width < 64 { bits & ((1 << width) - 1) } else { bits };
        let integer = llvm!(LLVMConstInt(self.int(width).0, bits, 0));
        Val(match ty.is_pointer() {
            true => llvm!(LLVMConstIntToPtr(integer, ty.0)),
            false => llvm!(LLVMConstBitCast(integer, ty.0)),
        })
    }

    pub fn constant_vector(&self, element: Ty, lanes: impl IntoIterator<Item = u64>) -> Val {
        let mut raw: Vec<_> =
            lanes.into_iter().map(|bits| self.constant(element, bits).0).collect();
        Val(llvm!(LLVMConstVector(raw.as_mut_ptr(), raw.len() as u32)))
    }

    pub fn i32(&self, number: u32) -> Val {
        self.constant(self.int(32), number.into())
    }

    pub fn bytes(&self, bytes: &[u8]) -> Val {
        Val(llvm!(LLVMConstStringInContext2(self.context, bytes.as_ptr().cast(), bytes.len(), 1)))
    }

    pub fn packed_struct(&self, members: &[Val]) -> Val {
        let mut raw = raw_values(members);
        Val(llvm!(LLVMConstStructInContext(self.context, raw.as_mut_ptr(), raw.len() as u32, 1)))
    }

    /// An internal constant, which `define` completes.
    pub fn declare_constant(&self, ty: Ty) -> Val {
        let global = Val(llvm!(LLVMAddGlobal(self.module, ty.0, c"data".as_ptr())));
        llvm!(LLVMSetGlobalConstant(global.0, 1));
        global.make_internal();
        global
    }

    pub fn define(&self, global: Val, contents: Val) {
        llvm!(LLVMSetInitializer(global.0, contents.0));
    }

    pub fn add_function(&self, name: &str, ty: Ty) -> Val {
        let name = CString::new(name).unwrap_or_default();
        Val(llvm!(LLVMAddFunction(self.module, name.as_ptr(), ty.0)))
    }
}

/// Blocks and control flow.
impl Builder<'_> {
    pub fn start(&self, function: Val) {
        self.enter(Label(llvm!(LLVMAppendBasicBlockInContext(self.context, function.0, UNNAMED))));
    }

    pub fn current(&self) -> Label {
        Label(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    pub fn new_label(&self) -> Label {
        let function = llvm!(LLVMGetBasicBlockParent(self.current().0));
        Label(llvm!(LLVMAppendBasicBlockInContext(self.context, function, UNNAMED)))
    }

    pub fn enter(&self, label: Label) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, label.0));
    }

    /// New instructions go before `instruction`, on its source line.
    pub fn insert_before(&self, instruction: Val) {
        llvm!(LLVMPositionBuilderBefore(self.raw, instruction.0));
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(instruction.0)));
    }

    /// The source location of new instructions.
    pub fn locate(&self, location: debug::Meta) {
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, location.0));
    }

    pub fn jump(&self, to: Label) {
        llvm!(LLVMBuildBr(self.raw, to.0));
    }

    pub fn branch(&self, condition: Val, yes: Label, no: Label) -> Val {
        Val(llvm!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0)))
    }

    pub fn ret(&self, value: Option<Val>) {
        match value {
            Some(value) => llvm!(LLVMBuildRet(self.raw, value.0)),
            None => llvm!(LLVMBuildRetVoid(self.raw)),
        };
    }

    pub fn unreachable(&self) {
        llvm!(LLVMBuildUnreachable(self.raw));
    }

    pub fn phi(&self, sources: &[(Val, Label)]) -> Val {
        let phi = Val(llvm!(LLVMBuildPhi(self.raw, sources[0].0.ty().0, UNNAMED)));
        sources.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    /// Runs `usual` or `other`, and gives the results of the one that ran.
    pub fn either(
        &self,
        condition: Val,
        usual: impl FnOnce() -> Vec<Val>,
        other: impl FnOnce() -> Vec<Val>,
    ) -> Vec<Val> {
        let [first, second, after] = [(); 3].map(|()| self.new_label());
        self.branch(condition, first, second).expect_first_edge();
        self.enter(first);
        let (one, one_end) = (usual(), self.current());
        self.jump(after);
        self.enter(second);
        let (other, other_end) = (other(), self.current());
        self.jump(after);
        self.enter(after);
        let merge = |(one, other)| self.phi(&[(one, one_end), (other, other_end)]);
        one.into_iter().zip(other).map(merge).collect()
    }

    /// Like `either`, with no results.
    pub fn if_else(&self, condition: Val, usual: impl FnOnce(), other: impl FnOnce()) {
        fn no_results(emit: impl FnOnce()) -> Vec<Val> {
            emit();
            Vec::new()
        }
        self.either(condition, || no_results(usual), || no_results(other));
    }

    pub fn call(&self, result: Ty, callee: Val, arguments: &[Val]) -> Val {
        let types: Vec<Ty> = arguments.iter().map(|argument| argument.ty()).collect();
        let (ty, mut raw) = (self.function_type(result, &types), raw_values(arguments));
        let count = raw.len() as u32;
        Val(llvm!(LLVMBuildCall2(self.raw, ty.0, callee.0, raw.as_mut_ptr(), count, UNNAMED)))
    }

    pub fn intrinsic(&self, name: &str, overloads: &[Ty], arguments: &[Val]) -> Val {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "LLVM has no intrinsic {name}");
        let mut raw: Vec<_> = overloads.iter().map(|ty| ty.0).collect();
        let callee =
            Val(llvm!(LLVMGetIntrinsicDeclaration(self.module, id, raw.as_mut_ptr(), raw.len())));
        self.call(callee.global_type().result(), callee, arguments)
    }

    /// Tells LLVM the alignment of a call's pointer argument.
    pub fn align_argument(&self, call: Val, index: u32, bytes: u64) {
        let kind = llvm!(LLVMGetEnumAttributeKindForName(c"align".as_ptr(), 5));
        let attribute = llvm!(LLVMCreateEnumAttribute(self.context, kind, bytes));
        llvm!(LLVMAddCallSiteAttribute(call.0, index + 1, attribute));
    }
}

/// Arithmetic.
impl Builder<'_> {
    pub fn binary(&self, opcode: Opcode, left: Val, right: Val) -> Val {
        Val(llvm!(LLVMBuildBinOp(self.raw, opcode, left.0, right.0, UNNAMED)))
    }

    pub fn binary_with(&self, opcode: Opcode, left: Val, right: u64) -> Val {
        self.binary(opcode, left, self.constant(left.ty(), right))
    }

    pub fn not(&self, value: Val) -> Val {
        self.binary(Opcode::LLVMXor, value, value.ty().ones())
    }

    pub fn negate_float(&self, value: Val) -> Val {
        Val(llvm!(LLVMBuildFNeg(self.raw, value.0, UNNAMED)))
    }

    pub fn cast(&self, opcode: Opcode, value: Val, ty: Ty) -> Val {
        Val(llvm!(LLVMBuildCast(self.raw, opcode, value.0, ty.0, UNNAMED)))
    }

    /// Truncates or extends integers to `bits`.
    pub fn resize(&self, value: Val, bits: u32, signed: bool) -> Val {
        let ty = value.ty().with_element(self.int(bits));
        Val(llvm!(LLVMBuildIntCast2(self.raw, value.0, ty.0, signed.into(), UNNAMED)))
    }

    /// The same bits as another type, pointers included.
    pub fn reinterpret(&self, value: Val, ty: Ty) -> Val {
        match (value.ty().is_pointer(), ty.is_pointer()) {
            (true, false) => {
                let integer = value.ty().with_element(self.int(64));
                self.reinterpret(self.cast(Opcode::LLVMPtrToInt, value, integer), ty)
            }
            (false, true) => {
                let integer = self.reinterpret(value, ty.with_element(self.int(64)));
                self.cast(Opcode::LLVMIntToPtr, integer, ty)
            }
            (true, true) => Val(llvm!(LLVMBuildPointerCast(self.raw, value.0, ty.0, UNNAMED))),
            (false, false) => self.cast(Opcode::LLVMBitCast, value, ty),
        }
    }

    pub fn compare(&self, predicate: IntPredicate, left: Val, right: Val) -> Val {
        Val(llvm!(LLVMBuildICmp(self.raw, predicate, left.0, right.0, UNNAMED)))
    }

    pub fn compare_with(&self, predicate: IntPredicate, left: Val, right: u64) -> Val {
        self.compare(predicate, left, self.constant(left.ty(), right))
    }

    pub fn compare_floats(&self, predicate: RealPredicate, left: Val, right: Val) -> Val {
        Val(llvm!(LLVMBuildFCmp(self.raw, predicate, left.0, right.0, UNNAMED)))
    }

    pub fn select(&self, condition: Val, yes: Val, no: Val) -> Val {
        Val(llvm!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Val) -> Val {
        Val(llvm!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    pub fn extract(&self, vector: Val, lane: Val) -> Val {
        Val(llvm!(LLVMBuildExtractElement(self.raw, vector.0, lane.0, UNNAMED)))
    }

    pub fn insert(&self, vector: Val, lane: u32, value: Val) -> Val {
        Val(llvm!(LLVMBuildInsertElement(self.raw, vector.0, value.0, self.i32(lane).0, UNNAMED)))
    }

    pub fn shuffle(&self, left: Val, right: Val, lanes: impl IntoIterator<Item = u32>) -> Val {
        let mask = self.constant_vector(self.int(32), lanes.into_iter().map(u64::from));
        Val(llvm!(LLVMBuildShuffleVector(self.raw, left.0, right.0, mask.0, UNNAMED)))
    }

    pub fn permute(&self, vector: Val, lanes: impl IntoIterator<Item = u32>) -> Val {
        self.shuffle(vector, vector.ty().poison(), lanes)
    }

    pub fn splat(&self, value: Val, lanes: u32) -> Val {
        let first = self.insert(value.ty().vector(lanes).poison(), 0, value);
        self.permute(first, (0..lanes).map(|_| 0))
    }

    pub fn vector_of(&self, values: &[Val]) -> Val {
        let empty = values[0].ty().vector(values.len() as u32).poison();
        (0..).zip(values).fold(empty, |vector, (lane, &value)| self.insert(vector, lane, value))
    }

    /// Joins a power of two of vectors of one type.
    pub fn concatenate(&self, vectors: &[Val]) -> Val {
        if let [only] = vectors {
            return *only;
        }
        let (low, high) = vectors.split_at(vectors.len() / 2);
        let (low, high) = (self.concatenate(low), self.concatenate(high));
        self.shuffle(low, high, 0..2 * low.ty().lanes().unwrap_or(1))
    }
}

/// Memory. Accesses assume no alignment.
impl Builder<'_> {
    /// Memory in the current function's first block.
    pub fn stack_slot(&self, ty: Ty) -> Val {
        let here = self.current();
        let first = llvm!(LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(here.0)));
        let location = llvm!(LLVMGetCurrentDebugLocation2(self.raw));
        llvm!(LLVMPositionBuilder(self.raw, first, LLVMGetFirstInstruction(first)));
        let slot = Val(llvm!(LLVMBuildAlloca(self.raw, ty.0, UNNAMED)));
        self.enter(here);
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, location));
        slot
    }

    /// The address of element number `index`.
    pub fn element(&self, ty: Ty, base: Val, mut index: Val) -> Val {
        Val(llvm!(LLVMBuildGEP2(self.raw, ty.0, base.0, &mut index.0, 1, UNNAMED)))
    }

    pub fn offset(&self, base: Val, bytes: i64) -> Val {
        if bytes == 0 {
            return base;
        }
        self.element(self.int(8), base, self.constant(self.int(64), bytes as u64))
    }

    pub fn load(&self, ty: Ty, address: Val) -> Val {
        let load = Val(llvm!(LLVMBuildLoad2(self.raw, ty.0, address.0, UNNAMED)));
        load.set_alignment(1);
        load
    }

    /// What a stack slot holds.
    pub fn read(&self, slot: Val) -> Val {
        self.load(slot.allocated_type(), slot)
    }

    pub fn store(&self, address: Val, value: Val) -> Val {
        let store = Val(llvm!(LLVMBuildStore(self.raw, value.0, address.0)));
        store.set_alignment(1);
        store
    }

    /// Makes a load or a store of `bytes` atomic.
    pub fn make_atomic(&self, access: Val, bytes: u32) -> Val {
        access.set_alignment(bytes);
        llvm!(LLVMSetOrdering(access.0, SEQ_CST));
        access
    }

    pub fn atomic_update(&self, op: RmwOp, address: Val, value: Val) -> Val {
        Val(llvm!(LLVMBuildAtomicRMW(self.raw, op, address.0, value.0, SEQ_CST, 0)))
    }

    /// Gives the old value.
    pub fn compare_exchange(&self, address: Val, expected: Val, new: Val) -> Val {
        let (address, expected) = (address.0, expected.0);
        let pair =
            llvm!(LLVMBuildAtomicCmpXchg(self.raw, address, expected, new.0, SEQ_CST, SEQ_CST, 0));
        Val(llvm!(LLVMBuildExtractValue(self.raw, pair, 0, UNNAMED)))
    }

    pub fn fence(&self) {
        llvm!(LLVMBuildFence(self.raw, SEQ_CST, 0, UNNAMED));
    }
}
