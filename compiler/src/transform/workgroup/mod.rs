//! Turns a kernel into a *work-group function*, which has the signature of `frame::Entry`.
//!
//! The kernel is cut at its barriers into regions. The function loops over groups, and for each
//! runs region after region, each in a loop over the group's packets, and each saying which comes
//! next. That one mechanism covers barriers in loops and under conditions.
//!
//! ```text
//! A; barrier(); B    becomes    for each group { for each packet { A }  for each packet { B } }
//! ```
//!
//! The result is still a program for one lane. It knows its place in the packet from `Op::Column`
//! and `Op::Row`, which are zero in scalar code.

pub mod barriers;
mod carry;
mod frame;
mod layout;
mod packets;
mod region;
mod translate;

use ferrocl_abi::protocol::MemoryNeeds;
use ferrocl_abi::specialization::Specialization;
use rustc_hash::FxHashSet;

use crate::analysis::Packet;
use crate::ir::graph::Graph;
use crate::ir::*;
use carry::Carry;
use frame::Launch;
use layout::Layout;
use region::Region;

use super::{cleanup, ssa};

/// The number of the region that follows a group's last.
const DONE: u64 = 0;

/// All that is decided before any code is made.
struct Blueprint<'a> {
    kernel: &'a Function,
    packet: Packet,
    specialization: &'a Specialization,
    carry: Carry,
    layout: Layout,
    regions: Vec<Region>,
}

/// The kernel's barriers must be isolated, and its loops canonical.
pub fn build(
    kernel: &Function,
    graph: &Graph,
    packet: Packet,
    specialization: &Specialization,
) -> (Function, MemoryNeeds) {
    let carry = Carry::plan(kernel, graph, packet);
    let layout = Layout::new(kernel, &carry, packet, specialization.groups);
    let regions =
        carry.starts.iter().map(|&start| Region::new(kernel, graph, &carry, start, packet));
    let blueprint =
        Blueprint { kernel, packet, specialization, regions: regions.collect(), carry, layout };
    (blueprint.assemble(), blueprint.layout.needs)
}

impl Blueprint<'_> {
    fn assemble(&self) -> Function {
        let parameters = vec![Type::Ptr, Type::Ptr, Type::Ptr, I64, I64];
        let mut function = Function::new(self.kernel.name.clone(), parameters, Type::Void);
        let mut builder = Builder::new(&mut function, ENTRY);
        let mut launch = Launch::begin(&mut builder, self.specialization);
        let done = builder.constant(I32, DONE);
        let next = builder.variable(done);
        let shared = self.carry.shared_variables(self.kernel, builder.function);
        let starts: Vec<Block> = self.regions.iter().map(|_| builder.new_block()).collect();
        let group_done = builder.new_block();
        builder.jump(starts[0]);
        // Regions jump straight to each other, unless that would make a loop with two entries.
        let follow = |from: Block| self.regions[from.as_u32() as usize].next.iter().copied();
        let direct = Graph::new(|from| follow(from).map(|to| Block::from_u32(to as u32)).collect())
            .reducible;
        let dispatcher = builder.new_block();
        let mut promoted = FxHashSet::default();
        for (index, region) in self.regions.iter().enumerate() {
            builder.block = starts[index];
            builder.set(next, done);
            let exits = translate::Exits { next, shared: &shared };
            promoted.extend(translate::region(&mut builder, self, &mut launch, index, exits));
            match direct {
                true => {
                    dispatch(&mut builder, next, region.next.iter().copied(), &starts, group_done)
                }
                false => builder.jump(dispatcher),
            }
        }
        builder.block = dispatcher;
        dispatch(&mut builder, next, 1..starts.len(), &starts, group_done);
        builder.block = group_done;
        launch.end(&mut builder);
        ssa::promote(&mut function, &promoted, &FxHashSet::default());
        cleanup::simplify(&mut function);
        function
    }
}

/// Jumps to the region among `choices` that `next` names, or else to `done`.
fn dispatch(
    builder: &mut Builder,
    next: Variable,
    choices: impl Iterator<Item = usize>,
    starts: &[Block],
    done: Block,
) {
    let next = builder.get(next);
    for choice in choices {
        let other = builder.compare_with(Compare::NE, next, choice as u64);
        builder.require(other, starts[choice]);
    }
    builder.jump(done);
}
