//! Decides how a function runs in a packet. The cost model prices a [`Plan`], and the back end
//! carries the same plan out.

pub mod access;
pub mod branches;
pub mod choice;
mod cost;
pub mod cpu;
pub mod fission;
mod groups;
mod notes;
pub mod packs;
pub mod prefetch;
mod remarks;
pub mod schedule;
pub mod serial;

use crate::analysis::bundles::{Bundle, Bundles};
use crate::analysis::{Packet, Scope, Shapes};
use crate::ir::graph::Graph;
use crate::ir::{Access, BOOL, Block, Function, Type, Value};
use access::AccessPlan;
use branches::Branches;
use cpu::CpuModel;
use packs::Packs;

/// A function with canonical loops, as one packet sees it on one kind of CPU.
pub struct View<'a> {
    pub function: &'a Function,
    pub graph: &'a Graph,
    pub packet: Packet,
    pub cpu: &'a CpuModel,
    pub shapes: Shapes,
    pub bundles: Bundles,
}

impl<'a> View<'a> {
    pub fn new(
        function: &'a Function,
        graph: &'a Graph,
        packet: Packet,
        cpu: &'a CpuModel,
    ) -> Self {
        let shapes = Shapes::of(function, graph, Scope::Packet(packet));
        let bundles = Bundles::of(function, graph, &shapes);
        Self { function, graph, packet, cpu, shapes, bundles }
    }

    /// The registers that one strip of `count` values takes, side by side.
    fn registers(&self, ty: Type, count: usize) -> u32 {
        let bits = if ty == BOOL { 32 } else { ty.bits() };
        (bits * self.packet.width * count as u32).div_ceil(self.cpu.variant.vector_bits())
    }

    /// One value's share of the registers for a row of `count`, side by side.
    fn share_of_registers(&self, ty: Type, count: usize) -> f64 {
        f64::from(self.registers(ty, count) * self.packet.strips) / count as f64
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
    pub fn rows(&self, value: Value) -> u32 {
        if self.shapes[value].rows_differ { self.packet.rows } else { 1 }
    }
}

/// How a packet holds each value, and carries out each access and branch.
pub struct Plan<'a> {
    view: View<'a>,
    pub packs: Packs,
    pub branches: Branches,
    owned_atomics: usize,
}

impl<'a> std::ops::Deref for Plan<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

impl<'a> Plan<'a> {
    pub fn new(
        function: &'a Function,
        graph: &'a Graph,
        packet: Packet,
        cpu: &'a CpuModel,
    ) -> Self {
        let view = View::new(function, graph, packet, cpu);
        Self {
            packs: Packs::of(&view),
            branches: Branches::plan(&view),
            owned_atomics: serial::count_owned_atomics(function),
            view,
        }
    }

    /// How `bundle`, which stands in `block`, moves where some lanes are idle or where none is.
    pub fn access(&self, block: Block, bundle: &Bundle, masked: bool) -> AccessPlan {
        AccessPlan::new(self, bundle, masked, self.branches[block])
    }

    /// Whether a store with no idle lane, of so many bytes for each, bypasses the caches.
    pub fn streams(&self, access: Access, lane_bytes: u32) -> bool {
        let fills_registers =
            (8 * lane_bytes * self.packet.width).is_multiple_of(self.cpu.variant.vector_bits());
        access.streaming && fills_registers && self.may_stream()
    }

    /// Whether any store may bypass the caches.
    pub fn has_streaming_stores(&self) -> bool {
        let mut accesses =
            self.function.instructions().filter_map(|value| self.function[value].op.access());
        self.may_stream() && accesses.any(|access| access.streaming)
    }

    /// Only a packet of one row fills whole lines, one after another.
    fn may_stream(&self) -> bool {
        self.cpu.has_streaming_stores() && self.packet.rows == 1 && self.packet.lanes() > 1
    }
}
