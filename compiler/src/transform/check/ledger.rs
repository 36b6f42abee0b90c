//! Emits what checked code enters in the [`Ledger`] by itself: its barriers, and the accesses to local
//! memory that nothing can race with.

use std::mem::offset_of;

use ferrocl_abi::check::{Action, Cell, ITEM_BITS, Ledger, Record, STATED_FENCES};
use ferrocl_abi::frame::MAX_GROUP_SIZE;

use super::{OWNED, Reach, expect};
use crate::ir::*;

const WORD: u64 = 4;
const WRITTEN_WORD: u64 = 0x0101_0101;
const _: () = assert!(MAX_GROUP_SIZE < 1 << ITEM_BITS);

fn field_address(builder: &mut Builder, field: usize) -> Value {
    let ledger = builder.query(Query::Ledger, Type::Ptr);
    builder.offset_by(ledger, field as u64)
}

fn read_field(builder: &mut Builder, field: usize, ty: Type) -> Value {
    let address = field_address(builder, field);
    builder.load(OWNED, address, ty)
}

pub fn linear_id(builder: &mut Builder) -> Value {
    let id = builder.query(Query::LinearId, I32);
    builder.cast(Cast::ZExt, id, I64)
}

fn waiting_place(builder: &mut Builder) -> Value {
    let (all, id) =
        (read_field(builder, offset_of!(Ledger, waiting), Type::Ptr), linear_id(builder));
    builder.offset(all, id, size_of::<u64>() as i64)
}

/// Notes that the work-item waits at `site`, a barrier with these `fences`.
pub fn arrive(builder: &mut Builder, site: Value, fences: Value) {
    let place = waiting_place(builder);
    builder.store(OWNED, place, site);
    let stated = builder.binary_with(Binary::And, fences, STATED_FENCES);
    let (is_stated, all) =
        (builder.compare_with(Compare::NE, stated, 0), builder.constant(I64, u64::MAX));
    let (own, field) = (
        builder.select(is_stated, fences, all),
        field_address(builder, offset_of!(Ledger, fences)),
    );
    let others = builder.load(OWNED, field, I64);
    let joined = builder.binary(Binary::Or, others, own);
    builder.store(OWNED, field, joined);
}

/// Tests whether the ledger has the work-item at a barrier. That is so for the first one past it.
pub fn is_waiting(builder: &mut Builder) -> Value {
    let place = waiting_place(builder);
    let site = builder.load(OWNED, place, I64);
    builder.compare_with(Compare::NE, site, 0)
}

/// The words of an access that [`enter`] can take.
pub fn words_of(function: &Function, reach: Reach) -> Option<u64> {
    let is_plain = matches!(reach.action, Action::Read | Action::Write);
    let bytes = function.constant(reach.bytes).filter(|&it| it == WORD || it == 2 * WORD);
    Some(bytes.filter(|_| is_plain)? / WORD)
}

/// Enters an access to local memory, or goes to `doubtful` for the driver to judge it. `origin` is
/// that of a value that is written.
pub fn enter(
    builder: &mut Builder,
    (reach, words): (Reach, u64),
    site: Value,
    origin: Option<Value>,
    doubtful: Block,
) {
    let address = builder.as_integer(reach.address);
    let misalignment = builder.binary_with(Binary::And, address, WORD - 1);
    for flaw in [Some(misalignment), origin].into_iter().flatten() {
        let is_sound = builder.compare_with(Compare::EQ, flaw, 0);
        expect(builder, is_sound, doubtful);
    }
    let (now, id) = (read_field(builder, offset_of!(Ledger, now), I64), linear_id(builder));
    let number = builder.binary_with(Binary::Add, id, 1);
    let own = Own { now, stamp: builder.binary(Binary::Add, now, number), site, doubtful };
    // Entering a word twice changes nothing, so the driver may still judge all of them.
    for word in 0..words {
        let address = builder.binary_with(Binary::Add, address, word * WORD);
        let mut entry = |table: usize, scale: u64| {
            let start = read_field(builder, table, Type::Ptr);
            builder.offset(start, address, scale as i64)
        };
        let cell = entry(offset_of!(Ledger, cells), size_of::<Cell>() as u64 / WORD);
        let written = entry(offset_of!(Ledger, written), 1);
        let [write, read] = [offset_of!(Cell, write), offset_of!(Cell, read)]
            .map(|record| builder.offset_by(cell, record as u64));
        match reach.action {
            Action::Read => own.read(builder, [write, read], written),
            _ => own.write(builder, [write, read], written),
        }
    }
}

/// The access that is being entered.
struct Own {
    now: Value,
    stamp: Value,
    site: Value,
    doubtful: Block,
}

impl Own {
    fn read(&self, builder: &mut Builder, [write, read]: [Value; 2], written: Value) {
        let bytes = builder.load(OWNED, written, I32);
        let is_written = builder.compare_with(Compare::EQ, bytes, WRITTEN_WORD);
        expect(builder, is_written, self.doubtful);
        let (latest, fenced) =
            (stamp_of(builder, write), read_field(builder, offset_of!(Ledger, fenced), I64));
        let (is_foreign, done) =
            (builder.compare(Compare::NE, latest, self.stamp), builder.new_block());
        builder.require(is_foreign, done);
        let is_ordered = builder.compare(Compare::BELOW, latest, fenced);
        expect(builder, is_ordered, self.doubtful);
        let first = stamp_of(builder, read);
        let is_first = builder.compare(Compare::BELOW, first, self.now);
        builder.require(is_first, done);
        self.record(builder, read);
        builder.jump(done);
        builder.block = done;
    }

    fn write(&self, builder: &mut Builder, [write, read]: [Value; 2], written: Value) {
        for record in [write, read] {
            let stamp = stamp_of(builder, record);
            let is_past = builder.compare(Compare::BELOW, stamp, self.now);
            let is_own = builder.compare(Compare::EQ, stamp, self.stamp);
            let is_harmless = builder.binary(Binary::Or, is_past, is_own);
            expect(builder, is_harmless, self.doubtful);
        }
        self.record(builder, write);
        let all = builder.constant(I32, WRITTEN_WORD);
        builder.store(OWNED, written, all);
    }

    fn record(&self, builder: &mut Builder, record: Value) {
        for (field, value) in
            [(offset_of!(Record, stamp), self.stamp), (offset_of!(Record, site), self.site)]
        {
            let address = builder.offset_by(record, field as u64);
            builder.store(OWNED, address, value);
        }
    }
}

fn stamp_of(builder: &mut Builder, record: Value) -> Value {
    let address = builder.offset_by(record, offset_of!(Record, stamp) as u64);
    builder.load(OWNED, address, I64)
}
