//! The loops that run a region over the packets of a group.

use super::Blueprint;
use super::frame::{Launch, narrow};
use super::region::Guard;
use crate::analysis::Order;
use crate::ir::*;

/// A loop that runs at least once, over `0..size` in steps.
struct Counter {
    /// Counts steps.
    index: Value,
    step: u32,
    size: Value,
    /// The size, unless a guard has lowered it.
    limit: Variable,
    /// None if one step is known to cover the size.
    repeat: Option<(Variable, Block)>,
}

impl Counter {
    fn open(builder: &mut Builder, size: Value, step: u32) -> Self {
        let (zero, limit) = (builder.constant(I32, 0), builder.variable(size));
        if builder.function.constant(size).is_some_and(|size| size <= step.into()) {
            return Self { index: zero, step, size, limit, repeat: None };
        }
        let repeat = (builder.variable(zero), builder.enter_new_block());
        Self { index: builder.get(repeat.0), step, size, limit, repeat: Some(repeat) }
    }

    fn position(&self, builder: &mut Builder, index: Value) -> Value {
        let step = builder.constant(I32, self.step.into());
        if self.step == 1 { index } else { builder.exact(Binary::Mul, index, step) }
    }

    /// Whether the last step may reach past the size.
    fn overshoots(&self, function: &Function) -> bool {
        self.step > 1
            && function.constant(self.size).is_none_or(|size| size % u64::from(self.step) != 0)
    }

    fn steps(&self, builder: &mut Builder) -> Value {
        let rounded = builder.binary_with(Binary::Add, self.size, (self.step - 1).into());
        builder.binary_with(Binary::LShr, rounded, self.step.ilog2().into())
    }

    fn close(&self, builder: &mut Builder) {
        let Some((variable, head)) = self.repeat else { return };
        let one = builder.constant(I32, 1);
        let next = builder.exact(Binary::Add, self.index, one);
        builder.set(variable, next);
        let (position, limit) = (self.position(builder, next), builder.get(self.limit));
        let finished = builder.compare(Compare::GE, position, limit);
        builder.require(finished, head);
    }
}

pub struct Packets {
    /// Columns, rows, slices.
    counters: Vec<Counter>,
    /// These are `i32`.
    pub local_ids: [Value; 3],
    pub linear_id: Value,
    /// The lane's number in the packet.
    pub lane: Value,
    pub record: Value,
    /// Where lanes go when they are through with the region.
    pub done: Block,
}

impl Packets {
    /// Goes on where only the lanes that are in the group are active.
    pub fn open(builder: &mut Builder, blueprint: &Blueprint, launch: &mut Launch) -> Self {
        let packet = blueprint.packet;
        let sizes = launch.axes.map(|axis| narrow(builder, axis.size, I32));
        let spans = match packet.order {
            Order::Grid(axes) => axes.map(|axis| sizes[axis]).to_vec(),
            Order::Linear => vec![product(builder, sizes)],
        };
        let steps = [packet.columns(), packet.rows, 1];
        let outer_first = spans.into_iter().zip(steps).rev();
        let mut counters: Vec<_> =
            outer_first.map(|(size, step)| Counter::open(builder, size, step)).collect();
        counters.reverse();

        let [column, row] = [Op::Column, Op::Row].map(|op| builder.push(op, &[], I32));
        let mut number = builder.constant(I32, 0);
        let (mut places, mut inside) = ([number; 3], None);
        for (index, counter) in counters.iter().enumerate().rev() {
            places[index] = counter.position(builder, counter.index);
            if counter.step > 1 {
                places[index] = builder.exact(Binary::Add, places[index], [column, row][index]);
            }
            if counter.overshoots(builder.function) {
                let fits = builder.compare(Compare::LT, places[index], counter.size);
                inside =
                    Some(inside.map_or(fits, |earlier| builder.binary(Binary::And, earlier, fits)));
            }
            let steps = counter.steps(builder);
            number = multiply_add(builder, number, steps, counter.index);
        }
        let done = builder.new_block();
        if let Some(inside) = inside {
            builder.require(inside, done);
        }

        let mut local_ids = places;
        let linear_id = match packet.order {
            Order::Grid(axes) => {
                axes.into_iter().zip(places).for_each(|(axis, place)| local_ids[axis] = place);
                let rows_before = multiply_add(builder, local_ids[2], sizes[1], local_ids[1]);
                multiply_add(builder, rows_before, sizes[0], local_ids[0])
            }
            Order::Linear => {
                for axis in 0..2 {
                    local_ids[axis + 1] =
                        builder.binary(Binary::SDiv, local_ids[axis], sizes[axis]);
                    local_ids[axis] = builder.binary(Binary::SRem, local_ids[axis], sizes[axis]);
                }
                places[0]
            }
        };
        let columns = builder.constant(I32, packet.columns().into());
        let lane = multiply_add(builder, row, columns, column);
        let block = launch.answer(builder, Query::PrivateBlock, Type::Ptr);
        let mut record = builder.offset_by(block, blueprint.layout.first_record);
        if blueprint.layout.record_stride != 0 {
            let number = builder.cast(Cast::ZExt, number, I64);
            record = builder.offset(record, number, blueprint.layout.record_stride as i64);
        }
        Self { counters, local_ids, linear_id, lane, record, done }
    }

    /// Ends the current row early, after the last packet that a guard lets work.
    pub fn skip_idle(&self, builder: &mut Builder, guard: Guard, limit: Value) {
        let (columns, ty) = (&self.counters[0], builder.type_of(limit));
        let size = builder.cast(Cast::ZExt, columns.size, ty);
        let zero = builder.constant(ty, 0);
        let limit = if guard.signed { builder.math(Math::SMax, &[limit, zero]) } else { limit };
        let limit = builder.math(Math::UMin, &[limit, size]);
        let limit = builder.cast(Cast::Trunc, limit, I32);
        let limit = builder.binary_with(Binary::Add, limit, guard.inclusive.into());
        let limit = builder.math(Math::UMin, &[limit, columns.size]);
        builder.set(columns.limit, limit);
    }

    pub fn close(&self, builder: &mut Builder) {
        builder.block = self.done;
        self.counters.iter().for_each(|counter| counter.close(builder));
    }
}

fn multiply_add(builder: &mut Builder, value: Value, factor: Value, term: Value) -> Value {
    let product = builder.exact(Binary::Mul, value, factor);
    builder.exact(Binary::Add, product, term)
}

fn product(builder: &mut Builder, sizes: [Value; 3]) -> Value {
    match sizes.iter().map(|&size| builder.function.constant(size)).product() {
        Some(known) => builder.constant(I32, known),
        None => {
            sizes[1..].iter().fold(sizes[0], |all, &size| builder.exact(Binary::Mul, all, size))
        }
    }
}
