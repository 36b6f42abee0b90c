//! Finds the loads, and the stores, that move neighbouring elements for each work-item: the
//! components of a vector, the fields of a struct. Such a *bundle* moves as whole vectors and is
//! shuffled, where its members alone would each be a gather or a scatter.
//!
//! ```text
//! v1: f32 = load.shared v0                   ; leads the bundle, with element 0
//! v2: ptr = offset.1 v0, 8:i64
//! v3: f32 = load.shared v2                   ; element 2
//! ```

use std::ops::Range;

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Shapes;
use crate::ir::graph::Graph;
use crate::ir::*;

/// The most bytes that a bundle covers for one work-item.
const LARGEST: i64 = 64;
/// The most unused elements between two loads of a bundle.
const LARGEST_HOLE: i64 = 2;

#[derive(Clone, Debug)]
pub struct Bundle {
    /// The first load or the last store. The whole bundle runs in its place.
    pub leader: Value,
    /// Each access, with the number of its element, in that order.
    pub members: SmallVec<[(Value, u32); 4]>,
}

impl Bundle {
    /// Elements from the first to the last.
    pub fn span(&self) -> u32 {
        self.members.last().map_or(0, |last| last.1 + 1)
    }

    /// What a bundle of stores writes, in memory order.
    pub fn stored_values(&self, function: &Function) -> SmallVec<[Value; 4]> {
        self.members.iter().map(|member| function[member.0].args[1]).collect()
    }

    pub fn leader_element(&self) -> u32 {
        self.members.iter().find(|member| member.0 == self.leader).map_or(0, |member| member.1)
    }
}

/// An address without its constant part, and the size of the access.
type Family = (Value, SmallVec<[(Value, i64); 2]>, u32);

#[derive(Clone, Copy)]
struct Candidate {
    access: Value,
    offset: i64,
    place: usize,
}

/// The bundles of a function. Each load and store whose address differs within a row is in one.
#[derive(Default)]
pub struct Bundles {
    /// Block by block, in the order of their leaders.
    all: Vec<Bundle>,
    of_blocks: SecondaryMap<Block, Range<usize>>,
    of_leaders: FxHashMap<Value, usize>,
}

impl Bundles {
    pub fn of(function: &Function, graph: &Graph, shapes: &Shapes) -> Self {
        let mut bundles = Self::default();
        for &block in &graph.order {
            let (start, mut found) = (bundles.all.len(), find(function, block, shapes));
            found.sort_by_key(|bundle| bundle.leader);
            bundles.of_leaders.extend(found.iter().map(|bundle| bundle.leader).zip(start..));
            bundles.all.extend(found);
            bundles.of_blocks[block] = start..bundles.all.len();
        }
        bundles
    }

    pub fn all(&self) -> &[Bundle] {
        &self.all
    }

    pub fn in_block(&self, block: Block) -> &[Bundle] {
        &self.all[self.of_blocks[block].clone()]
    }

    pub fn led_by(&self, leader: Value) -> Option<&Bundle> {
        self.of_leaders.get(&leader).map(|&index| &self.all[index])
    }
}

fn find(function: &Function, block: Block, shapes: &Shapes) -> Vec<Bundle> {
    let mut finder = Finder { function, shapes, bundles: Vec::new() };
    let mut loads: FxHashMap<Family, Vec<Candidate>> = FxHashMap::default();
    let mut stores: Option<(Family, Vec<Candidate>)> = None;
    for (place, &access) in function.blocks[block].body.iter().enumerate() {
        let inst = &function[access];
        if inst.op.is_arithmetic() {
            continue;
        }
        let is_store = matches!(inst.op, Op::Store(_));
        let is_spread =
            (is_store || matches!(inst.op, Op::Load(_))) && shapes[inst.args[0]].known() != Some(0);
        let found = is_spread.then(|| split_address(function, access));
        if inst.op.has_effect() {
            loads.drain().for_each(|(_, family)| finder.divide(family));
        }
        let continues = |(family, members): &(Family, Vec<Candidate>)| {
            found.as_ref().is_some_and(|(own, offset)| {
                let apart = |other: &Candidate| other.offset.abs_diff(*offset) >= own.2.into();
                is_store && own == family && members.len() < 64 && members.iter().all(apart)
            })
        };
        if let Some((_, members)) = stores.take_if(|open| !continues(open)) {
            finder.divide(members);
        }
        let Some((family, offset)) = found else { continue };
        let candidate = Candidate { access, offset, place };
        if inst.op.access().is_some_and(|access| access.volatile) {
            finder.divide(vec![candidate]);
        } else if is_store {
            stores.get_or_insert((family, Vec::new())).1.push(candidate);
        } else {
            loads.entry(family).or_default().push(candidate);
        }
    }
    loads.into_values().chain(stores.map(|open| open.1)).for_each(|family| finder.divide(family));
    finder.bundles
}

fn split_address(function: &Function, access: Value) -> (Family, i64) {
    let (mut root, mut terms, mut offset) = (function[access].args[0], SmallVec::new(), 0i64);
    while let Op::Offset { scale, .. } = function[root].op {
        let (mut index, mut elements) = (function[root].args[1], 0i64);
        while let Op::Binary { op: Binary::Add, .. } = function[index].op
            && let Some(number) = function.number(function[index].args[1])
        {
            elements = elements.wrapping_add(number);
            index = function[index].args[0];
        }
        match function.number(index) {
            Some(number) => elements = elements.wrapping_add(number),
            None => terms.push((index, scale)),
        }
        offset = offset.wrapping_add(function[index].ty.wrap(elements).wrapping_mul(scale));
        root = function[root].args[0];
    }
    ((root, terms, function.accessed_type(access).bytes()), offset)
}

struct Finder<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    bundles: Vec<Bundle>,
}

impl Finder<'_> {
    /// Cuts accesses of one family into bundles.
    fn divide(&mut self, mut family: Vec<Candidate>) {
        family.sort_by_key(|candidate| candidate.offset);
        let mut rest = &family[..];
        while let Some(&first) = rest.first() {
            let inst = &self.function[first.access];
            let is_store = matches!(inst.op, Op::Store(_));
            let ty = self.function.accessed_type(first.access);
            let size = i64::from(ty.bytes());
            // Past one stride begin the elements of the next work-item.
            let stride = self.shapes[inst.args[0]].guess().filter(|&stride| stride != 0);
            let room = stride.map_or(LARGEST, |stride| stride.saturating_abs().min(LARGEST));
            let step = if is_store { size } else { size * (1 + LARGEST_HOLE) };
            let joins = |pair: &[Candidate]| {
                let distance = pair[1].offset.saturating_sub(first.offset);
                ty.is_native()
                    && self.function.accessed_type(pair[1].access).is_native()
                    && distance <= room - size
                    && distance % size == 0
                    && pair[1].offset - pair[0].offset <= step
            };
            let (members, after) =
                rest.split_at(1 + rest.windows(2).take_while(|p| joins(p)).count());
            let order = |member: &&Candidate| if is_store { !member.place } else { member.place };
            let leader = members.iter().min_by_key(order).unwrap_or(&first).access;
            let number = |member: &Candidate| ((member.offset - first.offset) / size) as u32;
            let members = members.iter().map(|member| (member.access, number(member))).collect();
            self.bundles.push(Bundle { leader, members });
            rest = after;
        }
    }
}
