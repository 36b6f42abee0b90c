//! Prefetches ahead of an access, as `plan::prefetch` asks.

use crate::analysis::locality::CACHE_LINE;
use crate::llvm::{Builder, Opcode, Val};
use crate::plan::prefetch::Prefetch;

/// `rows` are the first addresses of the access's rows.
pub fn emit(b: &Builder, Prefetch { history, times, row_bytes }: Prefetch, rows: &[Val]) {
    // Whatever these hold at first, a prefetch of it does no harm.
    let (places, turn) = (b.stack_slot(b.int(64).array(history)), b.stack_slot(b.int(64)));
    let next_turn = b.binary_with(Opcode::LLVMAdd, b.freeze(b.read(turn)), 1);
    b.store(turn, next_turn);
    let oldest =
        b.element(b.int(64), places, b.binary_with(Opcode::LLVMAnd, next_turn, history - 1));
    let here = b.reinterpret(rows[0], b.int(64));
    let moved = b.binary(Opcode::LLVMSub, here, b.freeze(b.load(b.int(64), oldest)));
    b.store(oldest, here);
    for &row in rows {
        let ahead = b.element(b.int(8).array(times), row, moved);
        for line in (0..row_bytes).step_by(CACHE_LINE as usize) {
            // For reading, into every level, as data.
            let args = [b.offset(ahead, line), b.i32(0), b.i32(3), b.i32(1)];
            b.intrinsic("llvm.prefetch", &[row.ty()], &args);
        }
    }
}
