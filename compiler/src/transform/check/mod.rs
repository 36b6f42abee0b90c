//! Adds the tests of `ferrocl check` to a kernel. `ferrocl_abi::check` is the driver's side.
//!
//! Beside each pointer goes its *object*: the argument or variable that it was derived from. So an
//! access is caught even where it lands in another valid object. An access that fails its test is
//! reported and left out, and a read then gives zero. Beside each value goes its *origin*, which says
//! whether it was ever written.

pub mod found_pointers;
mod ledger;
mod marks;
mod messages;
mod objects;
mod origins;
mod twins;
mod watching;

use cranelift_codegen::entity::PrimaryMap;
use ferrocl_abi::check::{Action, Extent, GLOBAL_FENCES, LOCAL_FENCE, Topic};
use ferrocl_abi::signature::KernelSignature;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::cleanup;
use crate::ir::graph::Graph;
use crate::ir::*;
use marks::Mark;
use messages::Messenger;
use objects::{Object, Objects, Place};
use origins::Origins;

const OWNED: Access = Access::plain(Space::Owned);

/// The bytes that an instruction reads or writes through one pointer.
#[derive(Clone, Copy)]
struct Reach {
    action: Action,
    is_volatile: bool,
    address: Value,
    bytes: Value,
    object: Object,
}

pub fn instrument(program: &mut Program, signature: &KernelSignature) {
    let Program { kernel, data, lines, .. } = program;
    let graph = Graph::of(kernel);
    let (order, twinned) = (&graph.order, marks::twinned_variables(kernel));
    let marks =
        kernel.instructions().filter_map(|it| Some((it, marks::mark_of(kernel, it)?))).collect();
    let used = order.iter().flat_map(|&block| kernel.operands(block)).collect();
    let extents = signature.arguments.len() * size_of::<Extent>();
    let doubtful = origins::doubtful_values(kernel, &graph);
    let mut bodies: PrimaryMap<Block, _> =
        kernel.blocks.values_mut().map(|data| std::mem::take(&mut data.body)).collect();
    let mut pass = Pass {
        used,
        marks,
        keeps_ledger: !signature.uses_sub_groups,
        loop_flag: Query::Argument(signature.argument_bytes + extents as u32),
        objects: Objects::new(kernel, signature, &twinned),
        origins: Origins::new(kernel, &graph, &doubtful),
        messenger: Messenger::new(kernel, data, lines),
    };
    for storage in kernel.storage.keys().filter(|storage| twinned.get(storage) == Some(&false)) {
        let builder = &mut Builder::new(kernel, ENTRY);
        let variable = builder.push(Op::Storage(storage), &[], Type::Ptr);
        pass.note_escape(builder, variable);
    }
    for &block in order {
        let body = std::mem::take(&mut bodies[block]);
        let mut terminator = std::mem::take(&mut kernel.blocks[block].terminator);
        let builder = &mut Builder::new(kernel, block);
        if graph.is_header(block) {
            let mut locations = body.iter().map(|&value| builder.function[value].location);
            builder.location = locations.find(|&it| it != Location::default()).unwrap_or_default();
            pass.begin_iteration(builder);
        }
        for value in body {
            builder.location = builder.function[value].location;
            pass.instruction(builder, value);
        }
        // A rare branch is a builtin's, for an odd operand whose result may well be thrown away.
        if let Some(condition) = terminator.condition().filter(|_| terminator.rare.is_none()) {
            builder.location = terminator.location;
            pass.require_written(builder, condition, Action::Branch);
        }
        for edge in &mut terminator.edges {
            pass.objects.pass_along(builder, &mut pass.messenger, edge);
            pass.origins.pass_along(builder, edge);
        }
        builder.function.blocks[builder.block].terminator = terminator;
    }
    twinned.keys().for_each(|&storage| kernel.storage[storage].bytes *= 2);
    cleanup::simplify(kernel);
}

struct Pass<'a> {
    objects: Objects<'a>,
    origins: Origins,
    messenger: Messenger<'a>,
    marks: FxHashMap<Value, Mark>,
    /// The values that the kernel, as it was, reads anywhere.
    used: FxHashSet<Value>,
    /// Whether it enters accesses to local memory itself. Lanes would overwrite each other's entries.
    keeps_ledger: bool,
    /// Nonzero if the driver wants to hear of loops.
    loop_flag: Query,
}

impl Pass<'_> {
    fn instruction(&mut self, builder: &mut Builder, value: Value) {
        if let Some(&mark) = self.marks.get(&value) {
            return self.mark(builder, value, mark);
        }
        let Inst { op, args, ty, .. } = builder.function[value].clone();
        match &mut builder.function.values[value].op {
            // LLVM must not take the tests for ones that cannot fail.
            Op::Offset { in_bounds: promise, .. } | Op::Binary { no_overflow: promise, .. } => {
                *promise = false;
            }
            Op::Barrier => self.messenger.arrive(builder),
            Op::Fence => {
                let all = builder.constant(I64, LOCAL_FENCE | GLOBAL_FENCES);
                self.messenger.add_fences(builder, all);
            }
            Op::Call { .. } | Op::Cast(_) => {
                args.iter().for_each(|&it| self.note_escape(builder, it))
            }
            _ => {}
        }
        let reaches = self.reaches(builder, value);
        for reach in &reaches {
            self.require_written(builder, reach.address, reach.action);
        }
        let tests: Vec<_> =
            reaches.iter().filter_map(|&it| Some((it, fits(builder, it)?))).collect();
        if tests.is_empty() {
            let origin = self.perform(builder, value, &reaches);
            self.origins.set(value, origin);
        } else {
            self.perform_if(builder, value, &reaches, &tests);
        }
        if op == Op::Barrier {
            let is_first = ledger::is_waiting(builder);
            only_if(builder, is_first, |it| self.messenger.tell_departure(it));
        }
        if op.is_arithmetic() {
            self.origins.derive(builder, value);
        }
        if ty == Type::Ptr {
            self.objects.derive(builder, &mut self.messenger, value);
        }
    }

    fn mark(&mut self, builder: &mut Builder, value: Value, mark: Mark) {
        match mark {
            Mark::Unwritten => {
                let origin = self.messenger.site(builder, Action::Declaration, false);
                self.origins.set(value, Some(origin));
                let inst = &mut builder.function.values[value];
                (inst.op, inst.args) = (Op::Const(0), SmallVec::new());
            }
            Mark::Forget(variable) => {
                let object = self.objects.of(builder, &mut self.messenger, variable);
                twins::note_whole(builder, object, false);
            }
            Mark::Fence(base) => {
                let flags = distance(builder, base, builder.function[value].args[0]);
                self.messenger.add_fences(builder, flags);
            }
        }
    }

    /// What a pointer leads to may now be written unseen, so all of it counts as written.
    fn note_escape(&mut self, builder: &mut Builder, value: Value) {
        if builder.type_of(value) == Type::Ptr {
            let object = self.objects.of(builder, &mut self.messenger, value);
            twins::note_whole(builder, object, true);
        }
    }

    fn require_written(&mut self, builder: &mut Builder, value: Value, action: Action) {
        if let Some(origin) = self.origins.of(value) {
            let is_unwritten = builder.compare_with(Compare::NE, origin, 0);
            only_if(builder, is_unwritten, |it| self.messenger.tell_unwritten(it, action, origin));
        }
    }

    fn reaches(&mut self, builder: &mut Builder, value: Value) -> SmallVec<[Reach; 2]> {
        let Inst { op, args, .. } = builder.function[value].clone();
        let actions: SmallVec<[Action; 2]> = match op {
            Op::Load(_) => smallvec![Action::Read],
            Op::Store(_) | Op::Fill => smallvec![Action::Write],
            Op::Copy => smallvec![Action::Write, Action::Read],
            Op::Atomic(Atomic::Update(_) | Atomic::Subtract, _) => {
                let shows_order = self.used.contains(&value) || builder.type_of(value).is_float();
                smallvec![if shows_order { Action::OrderedUpdate } else { Action::Update }]
            }
            Op::Atomic(..) => smallvec![Action::Synchronize],
            _ => return SmallVec::new(),
        };
        let bytes = match (op, stored_value(builder.function, value)) {
            (Op::Copy | Op::Fill, _) => args[2],
            (_, moved) => {
                builder.constant(I64, builder.type_of(moved.unwrap_or(value)).bytes().into())
            }
        };
        let is_volatile = op.access().is_some_and(|access| access.volatile);
        let reach = |(action, address)| {
            let object = self.objects.of(builder, &mut self.messenger, address);
            Reach { action, is_volatile, address, bytes, object }
        };
        actions.into_iter().zip(args).map(reach).collect()
    }

    /// `value` becomes a parameter of the block that follows, so that its uses stay as they are.
    fn perform_if(
        &mut self,
        builder: &mut Builder,
        value: Value,
        reaches: &[Reach],
        tests: &[(Reach, Value)],
    ) {
        let inst = builder.function[value].clone();
        let (after, gives) = (builder.new_block(), inst.ty != Type::Void);
        let leave = |builder: &mut Builder, result: Value, origin: Option<Value>| {
            let origin = origin.unwrap_or_else(|| builder.constant(I64, 0));
            let args = if gives { vec![result, origin] } else { Vec::new() };
            builder.terminate(None, vec![Edge { to: after, args }]);
        };
        let stand_in = match inst.op {
            // As if it had succeeded, so that a loop around it ends.
            Op::Atomic(Atomic::CompareExchange, _) => inst.args[1],
            _ if gives => builder.constant(inst.ty, 0),
            _ => value,
        };
        for &(reach, test) in tests {
            let refused = builder.new_block();
            expect(builder, test, refused);
            let allowed = std::mem::replace(&mut builder.block, refused);
            self.messenger.tell_access(builder, Topic::OutOfBounds, reach);
            leave(builder, stand_in, None);
            builder.block = allowed;
        }
        let performed = builder.function.values.push(inst);
        let origin = self.perform(builder, performed, reaches);
        leave(builder, performed, origin);
        builder.block = after;
        if gives {
            let inst = &mut builder.function.values[value];
            if matches!(inst.op, Op::Load(_)) {
                self.objects.note_load(value, inst.args[0]);
            }
            (inst.op, inst.args) = (Op::Phi, SmallVec::new());
            builder.function.blocks[after].params.push(value);
            let joined = builder.function.add_param(after, I64);
            self.origins.set(value, origin.and(Some(joined)));
        }
    }

    /// Appends `value`, and returns the origin of what it reads.
    fn perform(&mut self, builder: &mut Builder, value: Value, reaches: &[Reach]) -> Option<Value> {
        let stored = stored_value(builder.function, value);
        let mut origin = None;
        match *reaches {
            [to, from]
                if to.object.place == Place::Twinned && from.object.place == Place::Twinned =>
            {
                twins::note_copy(builder, to, from);
            }
            _ => {
                reaches.iter().rev().for_each(|&reach| origin = self.watch(builder, reach, stored))
            }
        }
        if let Some(pointer) = stored.filter(|&it| builder.type_of(it) == Type::Ptr) {
            self.note_escape(builder, pointer);
            let object = self.objects.of(builder, &mut self.messenger, pointer);
            self.messenger.tell_stored_pointer(builder, reaches[0].address, pointer, object);
        }
        builder.append(value);
        origin.filter(|_| builder.type_of(value) != Type::Void)
    }

    fn begin_iteration(&mut self, builder: &mut Builder) {
        let flag = builder.query(self.loop_flag, I64);
        let is_watched = builder.compare_with(Compare::EQ, flag, 1);
        only_if(builder, is_watched, |builder| self.messenger.tell_iteration(builder));
    }
}

/// Goes on where `condition` holds, as it nearly always does.
fn expect(builder: &mut Builder, condition: Value, otherwise: Block) {
    let tested = builder.block;
    builder.require(condition, otherwise);
    builder.function.blocks[tested].terminator.rare = Some(1);
}

/// Has `body` run only where `condition`, which seldom holds, does.
fn only_if(builder: &mut Builder, condition: Value, body: impl FnOnce(&mut Builder)) {
    let (taken, rest) = (builder.new_block(), builder.new_block());
    builder.branch(condition, taken, rest);
    builder.function.blocks[builder.block].terminator.rare = Some(0);
    builder.block = taken;
    body(builder);
    builder.jump(rest);
    builder.block = rest;
}

fn stored_value(function: &Function, value: Value) -> Option<Value> {
    let inst = &function[value];
    matches!(inst.op, Op::Store(_) | Op::Atomic(Atomic::Store, _)).then(|| inst.args[1])
}

/// Emits a test that all the bytes lie in their object, unless that is certain.
fn fits(builder: &mut Builder, Reach { address, bytes, object, .. }: Reach) -> Option<Value> {
    let count = builder.function.constant(bytes);
    let end = object.offset.zip(count).and_then(|(offset, count)| offset.checked_add(count));
    let is_certain =
        end.zip(builder.function.constant(object.size)).is_some_and(|(end, size)| end <= size);
    if is_certain || count == Some(0) || object.place == Place::Internal {
        return None;
    }
    let offset = distance(builder, object.start, address);
    let last = builder.binary_with(Binary::Sub, bytes, 1);
    let room = builder.math(Math::USubSat, &[object.size, last]);
    let inside = builder.compare(Compare::BELOW, offset, room);
    if count.is_some() {
        return Some(inside);
    }
    let is_empty = builder.compare_with(Compare::EQ, bytes, 0);
    Some(builder.binary(Binary::Or, inside, is_empty))
}

fn distance(builder: &mut Builder, from: Value, to: Value) -> Value {
    let (from, to) = (builder.as_integer(from), builder.as_integer(to));
    builder.binary(Binary::Sub, to, from)
}
