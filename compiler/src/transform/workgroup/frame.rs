//! Reads the launch frame, and loops over the groups of one call.

use std::mem::offset_of;

use ferrocl_abi::frame::Frame;
use ferrocl_abi::specialization::{GroupShape, Specialization};
use rustc_hash::FxHashMap;

use crate::ir::*;

const CONSTANT: Access = Access::plain(Space::Constant);

/// The parameters of `frame::Entry`.
#[derive(Clone, Copy)]
enum Parameter {
    Frame,
    Local,
    Private,
    First,
    End,
}

impl Parameter {
    fn value(self, builder: &mut Builder) -> Value {
        let ty = builder.function.parameters[self as usize];
        builder.push(Op::Parameter(self as u32), &[], ty)
    }
}

/// The current group. All are `i64`, or constants.
#[derive(Clone, Copy, Default)]
pub struct Axis {
    pub id: Value,
    /// The global id of its first work-item.
    pub base: Value,
    pub size: Value,
}

pub struct Launch<'a> {
    specialization: &'a Specialization,
    /// The answers that hold for the whole launch, computed in the entry block.
    answers: FxHashMap<(Query, Type), Value>,
    pub axes: [Axis; 3],
    ids: [Variable; 3],
    number: Variable,
    head: Block,
}

impl<'a> Launch<'a> {
    /// Opens the loop over groups.
    pub fn begin(builder: &mut Builder, specialization: &'a Specialization) -> Self {
        let mut rest = Parameter::First.value(builder);
        let mut launch = Self {
            specialization,
            answers: FxHashMap::default(),
            axes: Default::default(),
            ids: Default::default(),
            number: builder.variable(rest),
            head: ENTRY,
        };
        for axis in 0..3 {
            let count = launch.answer(builder, Query::GroupCount(axis), I64);
            let id = if axis == 2 { rest } else { builder.binary(Binary::URem, rest, count) };
            launch.ids[axis] = builder.variable(id);
            rest = builder.binary(Binary::UDiv, rest, count);
        }
        launch.head = builder.enter_new_block();
        for axis in 0..3 {
            let [step, offset, total] =
                [Query::EnqueuedSize, Query::GlobalOffset, Query::GlobalSize]
                    .map(|query| launch.answer(builder, query(axis), I64));
            let id = builder.get(launch.ids[axis]);
            let before = builder.binary(Binary::Mul, id, step);
            let left = builder.binary(Binary::Sub, total, before);
            let size = match specialization.groups {
                GroupShape::Exact(_) => step,
                GroupShape::Typical(_) => builder.math(Math::UMin, &[step, left]),
            };
            launch.axes[axis] =
                Axis { id, base: builder.binary(Binary::Add, before, offset), size };
        }
        launch
    }

    /// Closes the loop over groups, and returns.
    pub fn end(&mut self, builder: &mut Builder) {
        let [latch, finished] = [(); 2].map(|()| builder.new_block());
        let number = builder.get(self.number);
        let (next, end) =
            (builder.binary_with(Binary::Add, number, 1), Parameter::End.value(builder));
        builder.set(self.number, next);
        let more = builder.compare(Compare::BELOW, next, end);
        builder.require(more, finished);
        for axis in 0..3 {
            let next = builder.binary_with(Binary::Add, self.axes[axis].id, 1);
            builder.set(self.ids[axis], next);
            if axis < 2 {
                let count = self.answer(builder, Query::GroupCount(axis), I64);
                let wraps = builder.compare(Compare::EQ, next, count);
                builder.require(wraps, latch);
                let zero = builder.constant(I64, 0);
                builder.set(self.ids[axis], zero);
            }
        }
        builder.jump(latch);
        builder.block = latch;
        builder.jump(self.head);
    }

    /// Any query but those for the ids of a work-item.
    pub fn answer(&mut self, builder: &mut Builder, query: Query, ty: Type) -> Value {
        match query {
            Query::GroupId(axis) => return narrow(builder, self.axes[axis].id, ty),
            Query::LocalSize(axis) => return narrow(builder, self.axes[axis].size, ty),
            _ => {}
        }
        if let Some(&known) = self.answers.get(&(query, ty)) {
            return known;
        }
        let value = self.read(&mut Builder::new(builder.function, ENTRY), query, ty);
        self.answers.insert((query, ty), value);
        value
    }

    fn read(&mut self, builder: &mut Builder, query: Query, ty: Type) -> Value {
        let field = match (query, self.specialization.groups) {
            (Query::GlobalOffset(_), _) if self.specialization.zero_offset => {
                return builder.constant(ty, 0);
            }
            (Query::EnqueuedSize(axis), GroupShape::Exact(size)) => {
                return builder.constant(ty, size[axis].into());
            }
            (Query::LocalBlock, _) => return Parameter::Local.value(builder),
            (Query::PrivateBlock | Query::GroupScratch, _) => {
                return Parameter::Private.value(builder);
            }
            (Query::ArgumentAddress(0), _) => offset_of!(Frame, arguments),
            (Query::ArgumentAddress(offset), _) => {
                let block = self.answer(builder, Query::ArgumentAddress(0), Type::Ptr);
                return builder.offset_by(block, offset.into());
            }
            (Query::Argument(offset) | Query::Buffer(offset) | Query::Image(offset), _) => {
                let address = self.answer(builder, Query::ArgumentAddress(offset), Type::Ptr);
                return builder.load(CONSTANT, address, ty);
            }
            (Query::ImageField(image, offset), _) => {
                let descriptor = self.answer(builder, Query::Image(image), Type::Ptr);
                let address = builder.offset_by(descriptor, offset.into());
                return builder.load(CONSTANT, address, ty);
            }
            (Query::LocalArgument(offset), _) => {
                let place = self.answer(builder, Query::Argument(offset), I64);
                let block = Parameter::Local.value(builder);
                return builder.offset(block, place, 1);
            }
            (Query::GlobalSize(axis), _) => offset_of!(Frame, global_size) + 8 * axis,
            (Query::GlobalOffset(axis), _) => offset_of!(Frame, global_offset) + 8 * axis,
            (Query::EnqueuedSize(axis), _) => offset_of!(Frame, local_size) + 8 * axis,
            (Query::GroupCount(axis), _) => offset_of!(Frame, group_count) + 8 * axis,
            (Query::Dimensions, _) => offset_of!(Frame, dimensions),
            (Query::Globals, _) => offset_of!(Frame, globals),
            (Query::LocalBytes, _) => offset_of!(Frame, local_bytes),
            (Query::PrivateBytes, _) => offset_of!(Frame, private_bytes),
            (Query::HostFunction, _) => offset_of!(Frame, host_call),
            (Query::Host, _) => offset_of!(Frame, host),
            (Query::Ledger, _) => offset_of!(Frame, ledger),
            (
                Query::GlobalId(_)
                | Query::LocalId(_)
                | Query::LinearId
                | Query::GroupId(_)
                | Query::LocalSize(_),
                _,
            ) => {
                unreachable!("{query:?} changes during a launch")
            }
        };
        let frame = Parameter::Frame.value(builder);
        let address = builder.offset_by(frame, field as u64);
        // Every target is little-endian, so a narrow load gives the low part.
        builder.load(CONSTANT, address, ty)
    }
}

/// A constant stays one.
pub fn narrow(builder: &mut Builder, value: Value, ty: Type) -> Value {
    match builder.function.constant(value) {
        Some(bits) => builder.constant(ty, bits),
        None => builder.cast(Cast::Trunc, value, ty),
    }
}
