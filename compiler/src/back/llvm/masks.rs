//! Which lanes are active.
//!
//! Without mask registers, a mask is a vector of integers that are all ones or all zeros, as
//! comparisons give them and blends take them. Vectors of `i1` would be packed and unpacked
//! wherever they cross a block.

use super::emitter::{Emitter, Held};
use crate::ir::Value;
use crate::llvm::{IntPredicate, Opcode, Ty, Val};

/// The default has all lanes active.
#[derive(Clone, Default)]
pub struct Mask {
    /// One for each strip, or none if all lanes are active.
    pub strips: Held,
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

impl Emitter<'_> {
    pub fn mask_type(&self) -> Ty {
        let (cpu, width) = (self.unit.cpu, self.packet.width);
        let bits = (cpu.variant.vector_bits() / width).clamp(8, 64);
        self.b.int(if cpu.has_mask_registers() { 1 } else { bits }).vector(width)
    }

    /// A mask as a vector of `i1`.
    pub fn truths(&self, mask: Val) -> Val {
        if self.unit.cpu.has_mask_registers() {
            return mask;
        }
        self.b.compare_with(IntPredicate::LLVMIntSLT, mask, 0)
    }

    pub fn strip_or_ones(&self, mask: &Mask, strip: u32) -> Val {
        mask.strip(strip).unwrap_or_else(|| self.mask_type().ones())
    }

    /// The active lanes in which `condition` is `wanted`.
    pub fn restrict(&self, mask: &Mask, condition: Value, wanted: bool) -> Mask {
        let strip = |strip| {
            let holds = self.held_vector(condition, strip);
            let chosen = if wanted { holds } else { self.b.not(holds) };
            mask.strip(strip)
                .map_or(chosen, |active| self.b.binary(Opcode::LLVMAnd, active, chosen))
        };
        Mask { strips: self.strips().map(strip).collect(), is_partial: mask.is_partial }
    }

    /// A bit for each lane of a mask.
    pub fn bits(&self, mask: Val) -> Val {
        self.b.reinterpret(self.truths(mask), self.b.int(self.packet.width))
    }

    /// A bit for each lane of the packet.
    pub fn all_bits(&self, mask: &Mask) -> Val {
        let b = self.b;
        let add = |lower, strip| {
            let bits =
                b.resize(self.bits(self.strip_or_ones(mask, strip)), self.packet.lanes(), false);
            let placed = b.binary_with(Opcode::LLVMShl, bits, (strip * self.packet.width).into());
            b.binary(Opcode::LLVMOr, lower, placed)
        };
        self.strips().fold(b.int(self.packet.lanes()).zero(), add)
    }

    fn combine(&self, opcode: Opcode, masks: impl IntoIterator<Item = Val>) -> Option<Val> {
        masks.into_iter().reduce(|one, other| self.b.binary(opcode, one, other))
    }

    pub fn any(&self, masks: &[Val]) -> Val {
        let test = |mask| self.b.compare_with(IntPredicate::LLVMIntNE, self.bits(mask), 0);
        self.combine(Opcode::LLVMOr, masks.iter().copied()).map_or(self.b.int(1).ones(), test)
    }

    pub fn all(&self, masks: &[Val]) -> Val {
        let test = |mask| self.b.compare_with(IntPredicate::LLVMIntEQ, self.bits(mask), u64::MAX);
        self.combine(Opcode::LLVMAnd, masks.iter().copied()).map_or(self.b.int(1).ones(), test)
    }

    /// The lanes of a strip that are active in any row.
    pub fn in_any_row(&self, mask: &Mask, strip: u32) -> Option<Val> {
        let rows = mask.strips.iter().skip(strip as usize).step_by(self.packet.strips as usize);
        self.combine(Opcode::LLVMOr, rows.copied())
    }

    /// `address`, unless all of `masks` are idle.
    pub fn address_or_sink(&self, masks: &[Val], address: Val) -> Val {
        self.b.select(self.any(masks), address, self.sink)
    }
}
