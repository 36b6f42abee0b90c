//! Changes LLVM IR in place.

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef};
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex};

use super::*;

/// Where an attribute sits.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Parameter(usize),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Parameter(index) => index as u32 + 1,
        }
    }
}

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Val {
    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(self.ty().0))
    }

    pub fn replace_uses(self, new: Val) {
        llvm!(LLVMReplaceAllUsesWith(self.0, new.0));
    }

    /// Removes an instruction in favour of `new`.
    pub fn replace(self, new: Val) {
        self.replace_uses(new);
        self.erase();
    }

    /// Removes an instruction that nothing uses.
    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }

    pub fn set_operand(self, index: u32, new: Val) {
        llvm!(LLVMSetOperand(self.0, index, new.0));
    }

    pub fn rename(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn make_internal(self) {
        self.set_linkage(Linkage::LLVMInternalLinkage);
    }

    pub fn set_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.0, bytes));
    }

    pub fn set_volatile(self, volatile: bool) {
        llvm!(LLVMSetVolatile(self.0, volatile.into()));
    }

    pub fn set_no_signed_wrap(self) {
        if self.kind() == ValueKind::LLVMInstructionValueKind {
            llvm!(LLVMSetNSW(self.0, 1));
        }
    }

    /// Takes `nsw` off an addition, a subtraction, a multiplication or a shift.
    pub fn allow_signed_wrap(self) {
        llvm!(LLVMSetNSW(self.0, 0));
    }

    pub fn drop_fast_math(self) {
        if llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            llvm!(LLVMSetFastMathFlags(self.0, 0));
        }
    }

    /// Gives a function, or a call, the C calling convention.
    pub fn use_c_convention(self) {
        self.set_convention(Convention::C);
    }

    /// The number that a function's attribute holds, if it has the attribute.
    pub fn attribute(self, place: Place, name: &str) -> Option<u64> {
        let found = llvm!(LLVMGetEnumAttributeAtIndex(self.0, place.index(), attribute_kind(name)));
        let is_number = |_: &_| llvm!(LLVMIsEnumAttribute(found)) != 0;
        let number = |found| llvm!(LLVMGetEnumAttributeValue(found));
        (!found.is_null()).then(|| Some(found).filter(is_number).map_or(0, number))
    }

    /// The type that a function's attribute holds, as `byval` does, if it has the attribute.
    pub fn type_attribute(self, place: Place, name: &str) -> Option<Ty> {
        let found = llvm!(LLVMGetEnumAttributeAtIndex(self.0, place.index(), attribute_kind(name)));
        (!found.is_null()).then(|| Ty(llvm!(LLVMGetTypeAttributeValue(found))))
    }

    pub fn add_attribute(self, place: Place, name: &str, number: u64) {
        let made = llvm!(LLVMCreateEnumAttribute(self.context(), attribute_kind(name), number));
        llvm!(LLVMAddAttributeAtIndex(self.0, place.index(), made));
    }

    /// Promises that a function's integer result lies in `range`.
    pub fn limit_result(self, range: std::ops::Range<u64>) {
        let bits = self.global_type().result().scalar_bits().unwrap_or(64);
        let (context, kind) = (self.context(), attribute_kind("range"));
        let made =
            llvm!(LLVMCreateConstantRangeAttribute(context, kind, bits, &range.start, &range.end));
        llvm!(LLVMAddAttributeAtIndex(self.0, LLVMAttributeReturnIndex, made));
    }

    pub fn add_text_attribute(self, name: &str, value: &str) {
        let (name_length, length) = (name.len() as u32, value.len() as u32);
        let (name, value) = (name.as_ptr().cast(), value.as_ptr().cast());
        let made =
            llvm!(LLVMCreateStringAttribute(self.context(), name, name_length, value, length));
        llvm!(LLVMAddAttributeAtIndex(self.0, Place::Function.index(), made));
    }

    /// From a function or a call.
    pub fn remove_attribute(self, place: Place, name: &str) {
        let (index, kind) = (place.index(), attribute_kind(name));
        match self.kind() {
            ValueKind::LLVMFunctionValueKind => {
                llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, index, kind));
            }
            _ => llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, index, kind)),
        }
    }

    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32))
    }

    fn attach(self, name: &str, node: LLVMMetadataRef) {
        let node = llvm!(LLVMMetadataAsValue(self.context(), node));
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(name), node));
    }

    pub fn remove_metadata(self, name: &str) {
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(name), std::ptr::null_mut()));
    }

    /// Attaches metadata that has no operands, such as `invariant.load`.
    pub fn flag(self, name: &str) {
        let empty = llvm!(LLVMMDNodeInContext2(self.context(), std::ptr::null_mut(), 0));
        self.attach(name, empty);
    }

    /// Puts an access in a class of type-based alias analysis, named by its path from the root. Two
    /// accesses may overlap only if the path of one starts with that of the other.
    pub fn set_alias_class(self, path: &[&str]) {
        let context = self.context();
        let text =
            |name: &str| llvm!(LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len()));
        let node = |operands: &mut [_]| {
            llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len()))
        };
        let zero = llvm!(LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(context), 0, 0)));
        let root = node(&mut [text("memory")]);
        let class = path.iter().fold(root, |parent, name| node(&mut [text(name), parent, zero]));
        self.attach("tbaa", node(&mut [class, class, zero]));
    }

    /// Makes a store, whose address is a multiple of `alignment`, non-temporal.
    pub fn bypass_caches(self, alignment: u32) {
        let context = self.context();
        let mut one =
            llvm!(LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), 1, 0)));
        self.attach("nontemporal", llvm!(LLVMMDNodeInContext2(context, &mut one, 1)));
        self.set_alignment(alignment);
    }

    /// Gives the loop that this branch closes a property, such as `llvm.loop.unroll.full`.
    pub fn set_loop_property(self, property: &str) {
        let context = self.context();
        let mut name =
            llvm!(LLVMMDStringInContext2(context, property.as_ptr().cast(), property.len()));
        let itself = llvm!(LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0));
        let mut operands = [itself, llvm!(LLVMMDNodeInContext2(context, &mut name, 1))];
        let node = llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len()));
        llvm!(LLVMMetadataReplaceAllUsesWith(itself, node));
        self.attach("llvm.loop", node);
    }

    /// Marks a branch as nearly always taking its first edge.
    pub fn expect_first_edge(self) {
        let context = self.context();
        let name = "branch_weights";
        let weight = |count| {
            llvm!(LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), count, 0)))
        };
        let title = llvm!(LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len()));
        let mut operands = [title, weight(200), weight(1)];
        let node = llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len()));
        self.attach("prof", node);
    }

    /// The relative frequencies of a branch's edges, if they are given.
    pub fn branch_weights(self) -> Vec<u64> {
        let node = Val::checked(llvm!(LLVMGetMetadata(self.0, self.metadata_kind("prof"))));
        node.into_iter().flat_map(Val::operands).filter_map(Val::constant_bits).collect()
    }

    pub fn add_incoming(self, mut value: Val, mut from: Label) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }
}
