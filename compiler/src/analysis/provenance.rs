//! Finds what each pointer points into.
//!
//! A leaf has its own origin, an offset keeps that of its base, and a choice between pointers keeps
//! what holds of all of them. Any other pointer, such as one that is loaded, is unknown.

use cranelift_codegen::entity::SecondaryMap;
use ferrocl_abi::specialization::SMALL_OBJECT_BYTES;

use crate::ir::graph::Graph;
use crate::ir::*;

/// In order of what is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Unknown,
    /// An argument's, so small if the launch says so.
    Argument,
    Small,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The one variable that it can point into.
    pub storage: Option<Storage>,
    pub space: Space,
    pub extent: Extent,
    /// Low bits that are zero in its offset from the start.
    pub zeros: u32,
    /// Whether it is known to lie in or near its object. LLVM may move terms so that it need not.
    pub in_bounds: bool,
}

const UNKNOWN: Origin = Origin {
    storage: None,
    space: Space::Shared,
    extent: Extent::Unknown,
    zeros: 0,
    in_bounds: false,
};

impl Origin {
    fn either(self, other: Self) -> Self {
        Self {
            storage: self.storage.filter(|_| self.storage == other.storage),
            space: if self.space == other.space { self.space } else { Space::Shared },
            extent: self.extent.min(other.extent),
            zeros: self.zeros.min(other.zeros),
            in_bounds: self.in_bounds && other.in_bounds,
        }
    }
}

pub struct Origins(SecondaryMap<Value, Option<Origin>>);

impl std::ops::Index<Value> for Origins {
    type Output = Origin;

    fn index(&self, pointer: Value) -> &Origin {
        self.0[pointer].as_ref().unwrap_or(&UNKNOWN)
    }
}

impl Origins {
    pub fn of(function: &Function) -> Self {
        let graph = Graph::of(function);
        let mut origins = Self(SecondaryMap::new());
        let is_pointer = |value: &Value| function[*value].ty == Type::Ptr;
        for value in function.values.keys().filter(|v| is_pointer(v) && function[*v].op.is_leaf()) {
            origins.0[value] = Some(origins.derive(function, value));
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &graph.order {
                let data = &function.blocks[block];
                for (index, &param) in data.params.iter().enumerate().filter(|p| is_pointer(p.1)) {
                    let sources = function.incoming(&graph, block, index).chain([param]);
                    let origin =
                        sources.filter_map(|source| origins.0[source]).reduce(Origin::either);
                    changed |= std::mem::replace(&mut origins.0[param], origin) != origin;
                }
                for &value in data.body.iter().filter(|value| is_pointer(value)) {
                    origins.0[value] = Some(origins.derive(function, value));
                }
            }
        }
        origins
    }

    fn derive(&self, function: &Function, pointer: Value) -> Origin {
        let inst = &function[pointer];
        let start =
            |space, extent| Origin { storage: None, space, extent, zeros: 64, in_bounds: true };
        match inst.op {
            Op::Storage(storage) => {
                let is_small = function.storage[storage].bytes < SMALL_OBJECT_BYTES;
                let extent = if is_small { Extent::Small } else { Extent::Unknown };
                Origin { storage: Some(storage), ..start(Space::Owned, extent) }
            }
            Op::Query(Query::LocalArgument(_) | Query::GroupScratch) => {
                start(Space::Owned, Extent::Small)
            }
            Op::Data(_) | Op::Query(Query::ArgumentAddress(_) | Query::Image(_)) => {
                start(Space::Constant, Extent::Small)
            }
            Op::Query(Query::Buffer(_) | Query::ImageField(..)) => {
                start(Space::Shared, Extent::Argument)
            }
            Op::Offset { scale, in_bounds } => {
                let base = self[inst.args[0]];
                let added = scale.trailing_zeros() + low_zeros(function, inst.args[1], 4);
                let in_bounds = in_bounds || (base.in_bounds && is_short_step(function, pointer));
                Origin { zeros: base.zeros.min(added), in_bounds, ..base }
            }
            Op::Select => self[inst.args[1]].either(self[inst.args[2]]),
            _ => UNKNOWN,
        }
    }
}

fn low_zeros(function: &Function, value: Value, depth: u32) -> u32 {
    let inst = &function[value];
    let of = |index: usize| low_zeros(function, inst.args[index], depth - 1);
    match inst.op {
        Op::Const(bits) => bits.trailing_zeros(),
        _ if depth == 0 => 0,
        Op::Cast(Cast::ZExt | Cast::SExt | Cast::Widen) => of(0),
        Op::Binary { op: Binary::Add | Binary::Sub, .. } => of(0).min(of(1)),
        Op::Binary { op: Binary::And | Binary::Mul, .. } => of(0).max(of(1)),
        Op::Binary { op: Binary::Shl, .. } => {
            (function.constant(inst.args[1]).unwrap_or(0) % u64::from(inst.ty.bits())) as u32
        }
        _ => 0,
    }
}

/// Whether `pointer` is a small constant away from another.
pub fn is_short_step(function: &Function, pointer: Value) -> bool {
    let Op::Offset { scale, .. } = function[pointer].op else { return false };
    let bytes =
        function.number(function[pointer].args[1]).and_then(|index| index.checked_mul(scale));
    bytes.is_some_and(|bytes| bytes.unsigned_abs() < 1 << 20)
}
