//! Adds the tests of `ferrocl check` to a kernel. `ferrocl_abi::check` is the driver's side.
//!
//! Beside each pointer goes its *object*: the argument or variable that it was derived from. So an
//! access is caught even where it lands in another valid object. An access that fails its test is
//! reported and left out, and a read then gives zero.

pub mod found_pointers;
mod messages;
mod objects;

use ferrocl_abi::check::{Action, Extent, Topic};
use ferrocl_abi::signature::{ArgumentKind, KernelSignature};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::cleanup;
use crate::ir::graph::Graph;
use crate::ir::*;
use messages::Messenger;
use objects::{Object, Objects, Place};

/// The bytes that an instruction reads or writes through one pointer.
#[derive(Clone, Copy)]
struct Reach {
    action: Action,
    address: Value,
    bytes: Value,
    object: Object,
}

pub fn instrument(program: &mut Program, signature: &KernelSignature) {
    let Program { kernel, data, lines, .. } = program;
    let graph = Graph::of(kernel);
    let order = &graph.order;
    let has_local_memory = signature.local_bytes > 0
        || signature.arguments.iter().any(|argument| argument.kind == ArgumentKind::Local);
    let used = order.iter().flat_map(|&block| kernel.operands(block)).collect();
    let extents = signature.arguments.len() * size_of::<Extent>();
    let mut pass = Pass {
        used,
        watch_flag: Query::Argument(signature.argument_bytes + extents as u32),
        objects: Objects::new(kernel, signature),
        messenger: Messenger::new(kernel, data, lines),
        has_local_memory,
    };
    for &block in order {
        let body = std::mem::take(&mut kernel.blocks[block].body);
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
        for edge in &mut terminator.edges {
            pass.objects.pass_along(builder, &mut pass.messenger, edge);
        }
        builder.function.blocks[builder.block].terminator = terminator;
    }
    cleanup::simplify(kernel);
}

struct Pass<'a> {
    objects: Objects<'a>,
    messenger: Messenger<'a>,
    has_local_memory: bool,
    /// The values that the kernel, as it was, reads anywhere.
    used: FxHashSet<Value>,
    /// Nonzero if the driver wants to hear of accesses to global memory, and of loops.
    watch_flag: Query,
}

impl Pass<'_> {
    fn instruction(&mut self, builder: &mut Builder, value: Value) {
        // LLVM must not take the tests for ones that cannot fail.
        match &mut builder.function.values[value].op {
            Op::Offset { in_bounds: promise, .. } | Op::Binary { no_overflow: promise, .. } => {
                *promise = false;
            }
            Op::Barrier => self.messenger.tell_arrival(builder),
            _ => {}
        }
        let reaches = self.reaches(builder, value);
        let tests: Vec<_> =
            reaches.iter().filter_map(|&it| Some((it, fits(builder, it)?))).collect();
        if tests.is_empty() {
            self.perform(builder, value, &reaches);
        } else {
            self.perform_if(builder, value, &reaches, &tests);
        }
        if builder.type_of(value) == Type::Ptr {
            self.objects.derive(builder, &mut self.messenger, value);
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
        let reach = |(action, address)| {
            let object = self.objects.of(builder, &mut self.messenger, address);
            Reach { action, address, bytes, object }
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
        let leave = |builder: &mut Builder, result: Value| {
            builder.terminate(
                None,
                vec![Edge { to: after, args: gives.then_some(result).into_iter().collect() }],
            );
        };
        let stand_in = match inst.op {
            // As if it had succeeded, so that a loop around it ends.
            Op::Atomic(Atomic::CompareExchange, _) => inst.args[1],
            _ if gives => builder.constant(inst.ty, 0),
            _ => value,
        };
        for &(reach, test) in tests {
            let refused = builder.new_block();
            builder.require(test, refused);
            let allowed = std::mem::replace(&mut builder.block, refused);
            self.messenger.tell_access(builder, Topic::OutOfBounds, reach);
            leave(builder, stand_in);
            builder.block = allowed;
        }
        let performed = builder.function.values.push(inst);
        self.perform(builder, performed, reaches);
        leave(builder, performed);
        builder.block = after;
        if gives {
            let inst = &mut builder.function.values[value];
            if matches!(inst.op, Op::Load(_)) {
                self.objects.note_load(value, inst.args[0]);
            }
            (inst.op, inst.args) = (Op::Phi, SmallVec::new());
            builder.function.blocks[after].params.push(value);
        }
    }

    fn perform(&mut self, builder: &mut Builder, value: Value, reaches: &[Reach]) {
        let stored = stored_value(builder.function, value);
        for &reach in reaches.iter().rev() {
            let is_wanted = match reach.object.place {
                Place::Local => None,
                Place::Any if self.has_local_memory => {
                    let either = [is_local(builder, reach.address), self.watches_global(builder)];
                    Some(builder.binary(Binary::Or, either[0], either[1]))
                }
                Place::Any | Place::Global => Some(self.watches_global(builder)),
                Place::Elsewhere | Place::Internal => continue,
            };
            let rest = is_wanted.map(|is_wanted| {
                let (wanted, rest) = (builder.new_block(), builder.new_block());
                builder.branch(is_wanted, wanted, rest);
                builder.block = wanted;
                rest
            });
            if reach.action == Action::Write {
                self.messenger.set_value(builder, stored);
            }
            self.messenger.tell_access(builder, Topic::Access, reach);
            if let Some(rest) = rest {
                builder.jump(rest);
                builder.block = rest;
            }
        }
        if let Some(pointer) = stored.filter(|&it| builder.type_of(it) == Type::Ptr) {
            let object = self.objects.of(builder, &mut self.messenger, pointer);
            self.messenger.tell_stored_pointer(builder, reaches[0].address, pointer, object);
        }
        builder.append(value);
    }

    fn begin_iteration(&mut self, builder: &mut Builder) {
        let is_watched = self.watches_global(builder);
        let (watched, rest) = (builder.new_block(), builder.new_block());
        builder.branch(is_watched, watched, rest);
        builder.block = watched;
        self.messenger.tell_iteration(builder);
        builder.jump(rest);
        builder.block = rest;
    }

    fn watches_global(&self, builder: &mut Builder) -> Value {
        let flag = builder.query(self.watch_flag, I64);
        builder.compare_with(Compare::EQ, flag, 1)
    }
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

fn is_local(builder: &mut Builder, address: Value) -> Value {
    let (start, size) =
        (builder.query(Query::LocalBlock, Type::Ptr), builder.query(Query::LocalBytes, I64));
    let offset = distance(builder, start, address);
    builder.compare(Compare::BELOW, offset, size)
}

fn distance(builder: &mut Builder, from: Value, to: Value) -> Value {
    let (from, to) = (builder.as_integer(from), builder.as_integer(to));
    builder.binary(Binary::Sub, to, from)
}
