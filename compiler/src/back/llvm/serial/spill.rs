//! The lanes of a value in a stack slot, where a loop can index them.

use crate::back::llvm::arithmetic::llvm_type;
use crate::back::llvm::values::Values;
use crate::ir::{Type, Value};
use crate::llvm::{Builder, Ty, Val};

#[derive(Clone, Copy)]
pub struct Spill<'a> {
    b: &'a Builder<'a>,
    slot: Val,
    ty: Type,
    /// A type whose vectors are laid out as arrays are.
    stored: Type,
    lanes: u32,
}

impl<'a> Spill<'a> {
    fn new(values: &Values<'a>, ty: Type) -> Self {
        let stored = match ty {
            Type::Int(bits) => Type::Int(bits.next_power_of_two().max(8)),
            _ => ty,
        };
        let (b, lanes) = (values.b, values.plan.packet.lanes());
        Self { b, slot: b.stack_slot(llvm_type(b, stored).array(lanes.into())), ty, stored, lanes }
    }

    pub fn of(values: &Values<'a>, value: Value) -> Self {
        let spill = Self::new(values, values.plan.function[value].ty);
        spill.b.store(spill.slot, spill.convert(values.whole(value), spill.stored));
        spill
    }

    pub fn zeroed(values: &Values<'a>, ty: Type) -> Self {
        let spill = Self::new(values, ty);
        spill.b.store(spill.slot, spill.element().vector(spill.lanes).zero());
        spill
    }

    fn element(self) -> Ty {
        llvm_type(self.b, self.stored)
    }

    fn convert(self, value: Val, to: Type) -> Val {
        if self.ty == self.stored { value } else { self.b.resize(value, to.bits(), false) }
    }

    pub fn lane(self, lane: Val) -> Val {
        self.convert(
            self.b.load(self.element(), self.b.element(self.element(), self.slot, lane)),
            self.ty,
        )
    }

    pub fn set_lane(self, lane: Val, value: Val) {
        self.b.store(
            self.b.element(self.element(), self.slot, lane),
            self.convert(value, self.stored),
        );
    }

    pub fn whole(self) -> Val {
        self.convert(self.b.load(self.element().vector(self.lanes), self.slot), self.ty)
    }
}
