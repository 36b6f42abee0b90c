//! How work-items map to SIMD lanes, and what follows from that for each value and branch.

pub mod accesses;
pub mod choice;
mod cost;
mod divergence;
mod fission;
mod locality;
pub mod packs;
mod rules;
pub mod schedule;
mod shapes;

use ferrocl_abi::target::Variant;

use crate::ir::graph::Graph;
use crate::ir::{BOOL, Function, Type, Value};
pub use divergence::Divergence;
pub use shapes::{Scope, Shape, Shapes, Stride};

/// The work-items that run together: `rows` rows, each of `strips` vectors of `width` lanes.
///
/// Several strips hide latency. Several rows fill a packet where rows are short, and share what
/// does not depend on the row, as a register-blocked matrix product does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    pub width: u32,
    pub strips: u32,
    pub rows: u32,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Columns run along the first of these dimensions, and rows along the second.
    Grid([usize; 3]),
    /// Columns are consecutive linear local ids.
    Linear,
}

impl Packet {
    pub const SCALAR: Self = Self { width: 1, strips: 1, rows: 1, order: Order::Grid([0, 1, 2]) };

    pub fn columns(self) -> u32 {
        self.width * self.strips
    }

    /// With the roles of its first two dimensions exchanged.
    fn transposed(self) -> Self {
        match self.order {
            Order::Grid([along, down, across]) => {
                Self { order: Order::Grid([down, along, across]), ..self }
            }
            Order::Linear => self,
        }
    }

    pub fn lanes(self) -> u32 {
        self.columns() * self.rows
    }
}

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
