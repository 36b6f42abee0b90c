//! Finds the values that are best held in memory order, each work-item's components together.
//!
//! A *pack* starts as the members of a load's bundle, and goes on through whatever does the same to
//! each of them: element-wise arithmetic, and block parameters. It needs no shuffles on its way,
//! and it fills the registers even in a narrow packet, which leaves room for more values.
//!
//! ```text
//! apart:     x0 x1 x2 x3 | y0 y1 y2 y3    two shuffles from memory, and two back
//! as a pack: x0 y0 x1 y1 x2 y2 x3 y3      none
//! ```

mod grow;
mod weigh;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::View;
use crate::analysis::Shapes;
use crate::analysis::bundles::Bundle;
use crate::ir::*;

pub type Members = SmallVec<[Value; 4]>;

pub struct Pack {
    /// Of one type, and from one block.
    pub members: Members,
    /// The member in whose place the whole pack is computed.
    pub leader: Value,
    /// Whether something needs its members apart.
    pub is_split: bool,
    /// For each strip, to gather its operands and to split it.
    pub shuffles: u32,
}

/// Where a list of values comes from, when it is needed in memory order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Just the pack with this number.
    Whole(usize),
    /// Members of that pack, in another order.
    Swizzled(usize),
    Uniform,
    Repeated,
    Separate,
}

#[derive(Default)]
pub struct Packs {
    packs: Vec<Pack>,
    /// The number of each member's pack, and its place there.
    places: FxHashMap<Value, (usize, u32)>,
}

impl std::ops::Index<usize> for Packs {
    type Output = Pack;

    fn index(&self, number: usize) -> &Pack {
        &self.packs[number]
    }
}

impl Packs {
    pub fn of(view: &View) -> Self {
        let several = view.bundles.all().iter().filter(|bundle| bundle.members.len() > 1);
        let (loads, stores): (Vec<&Bundle>, Vec<&Bundle>) =
            several.partition(|bundle| matches!(view.function[bundle.leader].op, Op::Load(_)));
        if loads.is_empty() {
            return Self::default();
        }
        weigh::keep_worthwhile(view, grow::from_loads(view, &loads), &stores)
    }

    pub fn is_empty(&self) -> bool {
        self.packs.is_empty()
    }

    pub fn holding(&self, value: Value) -> Option<&Pack> {
        self.places.get(&value).map(|place| &self.packs[place.0])
    }

    /// The place of a member in its pack.
    pub fn component(&self, member: Value) -> u32 {
        self.places[&member].1
    }

    pub fn source(&self, values: &[Value], shapes: &Shapes) -> Source {
        let number = |value: &Value| self.places.get(value).map(|place| place.0);
        match number(&values[0]) {
            Some(first) if self.packs[first].members[..] == *values => Source::Whole(first),
            Some(first) if values.iter().all(|value| number(value) == Some(first)) => {
                Source::Swizzled(first)
            }
            _ if values.iter().all(|&value| shapes[value].known() == Some(0)) => Source::Uniform,
            _ if values.iter().all(|&value| value == values[0]) => Source::Repeated,
            _ => Source::Separate,
        }
    }

    fn add(&mut self, pack: Pack) {
        let number = self.packs.len();
        self.places.extend((0..).zip(&pack.members).map(|(at, &member)| (member, (number, at))));
        self.packs.push(pack);
    }
}

/// The operand with this index of each of `instructions`.
pub fn operands(function: &Function, instructions: &[Value], index: usize) -> Members {
    instructions.iter().map(|&value| function[value].args[index]).collect()
}

/// What an edge passes for some of its target's parameters.
pub fn arguments(function: &Function, edge: &Edge, parameters: &[Value]) -> Members {
    let all = &function.blocks[edge.to].params;
    let index = |parameter: &Value| all.iter().position(|known| known == parameter);
    parameters.iter().filter_map(index).map(|index| edge.args[index]).collect()
}
