//! Which lanes are active.
//!
//! Without mask registers, a mask is a vector of integers that are all ones or all zeros, as
//! comparisons give them and blends take them. Vectors of `i1` would be packed and unpacked
//! wherever they cross a block.

use smallvec::SmallVec;

use super::arithmetic::math;
use crate::analysis::Packet;
use crate::ir::Math;
use crate::llvm::{Builder, IntPredicate, Opcode, Ty, Val};
use crate::plan::cpu::CpuModel;

/// One scalar for each row, or one vector for each strip. Rows that are alike have one entry.
pub type Parts = SmallVec<[Val; 4]>;

/// The active lanes of a packet. The default has them all.
#[derive(Clone, Default)]
pub struct Mask {
    /// One for each strip, or none if all lanes are active.
    pub strips: Parts,
    /// Some lane is known to be idle, so it is no use testing for a full mask.
    pub is_partial: bool,
}

impl Mask {
    pub fn is_full(&self) -> bool {
        self.strips.is_empty()
    }

    pub fn strip(&self, strip: u32) -> Option<Val> {
        self.strips.get(strip as usize).copied()
    }
}

/// Emits operations on the masks of one packet.
#[derive(Clone, Copy)]
pub struct Masks<'a> {
    pub b: &'a Builder<'a>,
    pub packet: Packet,
    /// The type of one strip's mask.
    pub ty: Ty,
    /// Where idle lanes load from and store to.
    pub sink: Val,
}

impl<'a> Masks<'a> {
    pub fn new(b: &'a Builder, packet: Packet, cpu: &CpuModel, sink: Val) -> Self {
        let bits = (cpu.variant.vector_bits() / packet.width).clamp(8, 64);
        let ty = b.int(if cpu.has_mask_registers() { 1 } else { bits }).vector(packet.width);
        Self { b, packet, ty, sink }
    }

    /// A mask as a vector of `i1`.
    pub fn truths(self, mask: Val) -> Val {
        match mask.ty().scalar().scalar_bits() {
            Some(1) => mask,
            _ => self.b.compare_with(IntPredicate::LLVMIntSLT, mask, 0),
        }
    }

    /// A vector as it is held: truth values become a mask.
    pub fn hold(self, vector: Val) -> Val {
        let is_truth = vector.ty().scalar().scalar_bits() == Some(1);
        if is_truth { self.b.cast(Opcode::LLVMSExt, vector, self.ty) } else { vector }
    }

    /// A mask as a vector of `i1`, with each lane repeated for `count` components.
    pub fn spread(self, mask: Val, count: u32) -> Val {
        let places = (0..self.packet.width * count).map(|at| at / count);
        self.truths(if count == 1 { mask } else { self.b.permute(mask, places) })
    }

    pub fn strip_or_ones(self, mask: &Mask, strip: u32) -> Val {
        mask.strip(strip).unwrap_or_else(|| self.ty.ones())
    }

    /// A bit for each lane of a strip's mask.
    pub fn bits(self, mask: Val) -> Val {
        self.b.reinterpret(self.truths(mask), self.b.int(self.packet.width))
    }

    /// A bit for each lane of the packet.
    pub fn all_bits(self, mask: &Mask) -> Val {
        let (b, packet) = (self.b, self.packet);
        let add = |lower, strip| {
            let bits = b.resize(self.bits(self.strip_or_ones(mask, strip)), packet.lanes(), false);
            b.binary(
                Opcode::LLVMOr,
                lower,
                b.binary_with(Opcode::LLVMShl, bits, (strip * packet.width).into()),
            )
        };
        packet.all_strips().fold(b.int(packet.lanes()).zero(), add)
    }

    fn combine(self, opcode: Opcode, masks: impl IntoIterator<Item = Val>) -> Option<Val> {
        masks.into_iter().reduce(|one, other| self.b.binary(opcode, one, other))
    }

    /// Whether any lane of `masks` is active. No mask at all stands for a full one.
    pub fn any(self, masks: &[Val]) -> Val {
        let test = |mask| self.b.compare_with(IntPredicate::LLVMIntNE, self.bits(mask), 0);
        self.combine(Opcode::LLVMOr, masks.iter().copied()).map_or(self.b.int(1).ones(), test)
    }

    /// Whether all are, likewise.
    pub fn all(self, masks: &[Val]) -> Val {
        let test = |mask| self.b.compare_with(IntPredicate::LLVMIntEQ, self.bits(mask), u64::MAX);
        self.combine(Opcode::LLVMAnd, masks.iter().copied()).map_or(self.b.int(1).ones(), test)
    }

    /// The lanes of a strip that are active in any row.
    pub fn in_any_row(self, mask: &Mask, strip: u32) -> Option<Val> {
        let rows = mask.strips.iter().skip(strip as usize).step_by(self.packet.strips as usize);
        self.combine(Opcode::LLVMOr, rows.copied())
    }

    /// `address`, unless all of `masks` are idle.
    pub fn address_or_sink(self, masks: &[Val], address: Val) -> Val {
        self.b.select(self.any(masks), address, self.sink)
    }

    /// The number of the lowest set bit, as an `i64`.
    pub fn lowest_bit(self, bits: Val) -> Val {
        self.b.resize(math(self.b, Math::TrailingZeros, &[bits]), 64, false)
    }

    /// A loop that gives `body` the number of each set bit.
    pub fn for_each_bit(self, bits: Val, body: impl FnOnce(Val)) {
        let b = self.b;
        let (before, repeat, after) = (b.current(), b.new_label(), b.new_label());
        b.branch(b.compare_with(IntPredicate::LLVMIntNE, bits, 0), repeat, after);
        b.enter(repeat);
        let left = b.phi(&[(bits, before)]);
        body(self.lowest_bit(left));
        let rest = b.binary(Opcode::LLVMAnd, left, b.binary_with(Opcode::LLVMSub, left, 1));
        left.add_incoming(rest, b.current());
        let again = b.branch(b.compare_with(IntPredicate::LLVMIntNE, rest, 0), repeat, after);
        again.set_loop_property("llvm.loop.unroll.disable");
        b.enter(after);
    }
}
