//! Decides on a packet, and on how it holds and orders values.

pub mod choice;
mod cost;
mod fission;
pub mod packs;
pub mod schedule;

use ferrocl_abi::target::Variant;

use crate::analysis::{Packet, Shapes};
use crate::ir::graph::Graph;
use crate::ir::{BOOL, Function, Type, Value};

/// A function as one packet runs it on one kind of CPU.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub function: &'a Function,
    pub graph: &'a Graph,
    pub shapes: &'a Shapes,
    pub packet: Packet,
    pub variant: Variant,
}

impl View<'_> {
    /// The vector registers that are left for values, with two for constants and temporaries.
    fn available_registers(&self) -> u32 {
        if self.variant >= Variant::Avx512 { 30 } else { 14 }
    }

    /// The registers that one strip of `count` values takes, side by side.
    fn registers(&self, ty: Type, count: usize) -> u32 {
        let bits = if ty == BOOL { 32 } else { ty.bits() };
        (bits * self.packet.width * count as u32).div_ceil(self.variant.vector_bits())
    }

    /// The vector registers that hold a value which is in no pack.
    fn registers_holding(&self, value: Value) -> u32 {
        match self.shapes[value].known() {
            Some(_) => 0,
            None => {
                self.registers(self.function[value].ty, 1) * self.packet.strips * self.rows(value)
            }
        }
    }

    /// The rows that a value is held for.
    fn rows(&self, value: Value) -> u32 {
        if self.shapes[value].rows_differ { self.packet.rows } else { 1 }
    }
}
