//! Prefetches where each packet takes a few lines from pages that are far apart, which hardware
//! does not foresee. An access remembers where it was some runs ago, and expects to move as far
//! again.

use super::Transfer;
use crate::back::llvm::addresses::Addresses;
use crate::back::llvm::emitter::Emitter;
use crate::ir::{Function, Space};
use crate::llvm::Opcode;

/// How many iterations a strided loop looks ahead.
const STEPS: u64 = 4;
/// How many packets a tiled kernel looks ahead. That is a whole number of its groups, mostly.
const PACKETS: u64 = 16;
/// Longer rows are streams to the hardware.
const LONGEST_ROW: i64 = 128;

/// Whether a work-group function may move tiles through local memory, or through private arrays.
pub fn uses_own_memory(function: &Function) -> bool {
    let mut accesses = function.instructions().filter_map(|value| function[value].op.access());
    accesses.any(|access| access.space == Space::Owned)
}

impl Emitter<'_> {
    pub(super) fn prefetch(&self, transfers: &[Transfer], is_store: bool) {
        let b = self.b;
        let Addresses::Strided { first, stride: stride @ 1..=16 } = transfers[0].addresses else {
            return;
        };
        let row_bytes = stride * i64::from(self.packet.columns());
        let has_rows = transfers.len() > self.packet.strips as usize;
        let memory = match self.strides_over_range {
            true if !is_store => 1,
            false if self.uses_own_memory && has_rows && row_bytes <= LONGEST_ROW => PACKETS,
            _ => return,
        };
        // Whatever these hold at first, a prefetch of it does no harm.
        let (history, turn) = (b.stack_slot(b.int(64).array(memory)), b.stack_slot(b.int(64)));
        let next_turn = b.binary_with(Opcode::LLVMAdd, b.freeze(b.read(turn)), 1);
        b.store(turn, next_turn);
        let oldest =
            b.element(b.int(64), history, b.binary_with(Opcode::LLVMAnd, next_turn, memory - 1));
        let here = b.reinterpret(first, b.int(64));
        let moved = b.binary(Opcode::LLVMSub, here, b.freeze(b.load(b.int(64), oldest)));
        b.store(oldest, here);
        let times = b.int(8).array(if memory == 1 { STEPS } else { 1 });
        for row in transfers.iter().step_by(self.packet.strips as usize) {
            let ahead = b.element(times, self.lane_address(row.addresses, 0), moved);
            for line in (0..row_bytes).step_by(64) {
                // For reading, into every level, as data.
                b.intrinsic(
                    "llvm.prefetch",
                    &[first.ty()],
                    &[b.offset(ahead, line), b.i32(0), b.i32(3), b.i32(1)],
                );
            }
        }
    }
}
