//! Finds how each value differs between lanes.
//!
//! The analysis starts from the hope that all is uniform, and repeats until nothing changes. A
//! branch on a value that differs makes the parameters differ where its paths join. The function's
//! loops must be canonical, so that a value leaves a loop only through a parameter.
//!
//! ```text
//! v0: i32 = mul global_id.0:i32, 3:i32       ; stride 3
//! v1: i32 = smin v0, argument.8:i32          ; likely stride 3
//! v2: i32 = mul v0, v0                       ; varying
//! ```

mod rules;
mod verify;

use cranelift_codegen::entity::SecondaryMap;

use super::divergence::Divergence;
use super::{Order, Packet};
use crate::ir::graph::Graph;
use crate::ir::*;

/// The step from one lane of a row to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    /// In the wrapping arithmetic of the value's type.
    Known(i64),
    /// Often this, as for a clamped index. It is worth a check at run time.
    Likely(i64),
    Varying,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub stride: Stride,
    pub rows_differ: bool,
    /// With a known stride, the low bits that are zero in the first lane of each row.
    pub zeros: u32,
}

impl Shape {
    pub const UNIFORM: Self = Self { stride: Stride::Known(0), rows_differ: false, zeros: 0 };

    const UNKNOWN: Self = Self { stride: Stride::Varying, rows_differ: true, zeros: 0 };

    pub fn is_uniform(self) -> bool {
        self.stride == Stride::Known(0) && !self.rows_differ
    }

    pub fn known(self) -> Option<i64> {
        match self.stride {
            Stride::Known(stride) => Some(stride),
            _ => None,
        }
    }

    /// The known or the likely stride.
    pub fn guess(self) -> Option<i64> {
        match self.stride {
            Stride::Known(stride) | Stride::Likely(stride) => Some(stride),
            Stride::Varying => None,
        }
    }

    /// A value that is one or the other, the same one in all lanes.
    pub(super) fn either(self, other: Self) -> Self {
        let stride = if self.stride == other.stride { self.stride } else { self.mixed(other) };
        let rows_differ = self.rows_differ || other.rows_differ;
        Self { stride, rows_differ, zeros: self.zeros.min(other.zeros) }
    }

    /// The stride of a value that each lane takes from one or the other.
    pub(super) fn mixed(self, other: Self) -> Stride {
        match (self.guess(), other.guess()) {
            (Some(0), Some(stride)) | (Some(stride), Some(0)) => Stride::Likely(stride),
            (Some(one), Some(other)) if one == other => Stride::Likely(one),
            _ => Stride::Varying,
        }
    }
}

/// Which work-items are compared.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// All those of a group.
    Group,
    Packet(Packet),
}

pub struct Shapes {
    values: SecondaryMap<Value, Option<Shape>>,
    /// The shape of a value that the analysis has not reached.
    otherwise: Shape,
    pub control: Divergence,
}

impl std::ops::Index<Value> for Shapes {
    type Output = Shape;

    fn index(&self, value: Value) -> &Shape {
        self.values[value].as_ref().unwrap_or(&self.otherwise)
    }
}

impl Shapes {
    pub fn of(function: &Function, graph: &Graph, scope: Scope) -> Self {
        let is_scalar = matches!(scope, Scope::Packet(packet) if packet.lanes() == 1);
        let otherwise = if is_scalar { Shape::UNIFORM } else { Shape::UNKNOWN };
        let mut shapes =
            Self { values: SecondaryMap::new(), otherwise, control: Divergence::default() };
        if is_scalar {
            return shapes;
        }
        for (value, inst) in function.values.iter().filter(|(_, inst)| inst.op.is_leaf()) {
            shapes.values[value] = Some(leaf(function, inst, scope));
        }
        while shapes.improve(function, graph, scope) {}
        shapes
    }

    /// One pass over the function. Returns true if a parameter's shape or a branch changed.
    fn improve(&mut self, function: &Function, graph: &Graph, scope: Scope) -> bool {
        let has_rows = matches!(scope, Scope::Packet(packet) if packet.rows > 1);
        let mut changed = false;
        for &block in &graph.order {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                let sources = function.incoming(graph, block, index).chain([param]);
                let known = sources.filter_map(|source| self.values[source]);
                let mut shape = known.reduce(Shape::either).unwrap_or(Shape::UNKNOWN);
                if self.control[block].is_join {
                    shape = Shape { stride: shape.mixed(shape), rows_differ: has_rows, zeros: 0 };
                }
                shape = rules::fit(shape, function[param].ty);
                changed |= self.values[param].replace(shape) != Some(shape);
            }
            for &value in &data.body {
                self.values[value] = Some(rules::result(function, value, self, scope));
            }
            if data.terminator.condition().is_some_and(|condition| !self[condition].is_uniform()) {
                changed |= self.control.add_branch(graph, block);
            }
        }
        changed
    }
}

fn leaf(function: &Function, inst: &Inst, scope: Scope) -> Shape {
    let storage = match inst.op {
        Op::Const(bits) => return Shape { zeros: bits.trailing_zeros(), ..Shape::UNIFORM },
        Op::Storage(storage) => Some(function.storage[storage]),
        _ => None,
    };
    let private_stride = storage.and_then(|storage| storage.lane_bytes());
    let is_id = matches!(inst.op, Op::Query(query) if query.is_item_id());
    let Scope::Packet(packet) = scope else {
        let differs = is_id || private_stride.is_some();
        return if differs {
            Shape { stride: Stride::Varying, ..Shape::UNIFORM }
        } else {
            Shape::UNIFORM
        };
    };
    let of = |stride| Shape { stride, rows_differ: packet.rows > 1, zeros: 0 };
    let column = |zeros| Shape { stride: Stride::Known(1), rows_differ: false, zeros };
    let aligned = packet.columns().trailing_zeros();
    if let Some(bytes) = private_stride {
        return of(Stride::Known(bytes as i64));
    }
    match (inst.op, packet.order) {
        (Op::Column, _) => column(64),
        (Op::Row, _) => of(Stride::Known(0)),
        // Only a lanewise function has such a parameter and several lanes.
        (Op::Parameter(_), _) if inst.ty.is_float() => of(Stride::Varying),
        (Op::Query(Query::LinearId), Order::Linear) => column(aligned),
        (Op::Query(Query::LinearId), Order::Grid([0, ..])) => of(Stride::Known(1)),
        (Op::Query(Query::LinearId), Order::Grid(_)) => of(Stride::Likely(1)),
        (Op::Query(query @ (Query::LocalId(axis) | Query::GlobalId(axis))), order) => match order {
            Order::Linear => of(Stride::Likely((axis == 0).into())),
            Order::Grid([along, ..]) if along == axis => {
                column(if query == Query::LocalId(axis) { aligned } else { 0 })
            }
            Order::Grid([_, down, _]) if down == axis => of(Stride::Known(0)),
            Order::Grid(_) => Shape::UNIFORM,
        },
        _ => Shape::UNIFORM,
    }
}
