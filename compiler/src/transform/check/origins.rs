//! Follows values that were never written through arithmetic and block parameters.
//!
//! A value's *origin* is zero, or the site at which such memory went into it. A value is unwritten as
//! a whole or not at all, so where some of its bits may be written it counts as written.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::graph::Graph;
use crate::ir::*;

pub struct Origins {
    /// A value that is not here is known to be written.
    known: FxHashMap<Value, Value>,
    /// For each block, the places of the parameters that have an origin beside them.
    carried: FxHashMap<Block, Vec<usize>>,
}

impl Origins {
    /// Gives each block the parameters for the origins of its own. Edges must not have grown yet.
    pub fn new(kernel: &mut Function, graph: &Graph, doubtful: &FxHashSet<Value>) -> Self {
        let (mut known, mut carried) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for &block in &graph.order {
            for (index, param) in kernel.blocks[block].params.clone().into_iter().enumerate() {
                if doubtful.contains(&param) {
                    known.insert(param, kernel.add_param(block, I64));
                    carried.entry(block).or_default().push(index);
                }
            }
        }
        Self { known, carried }
    }

    pub fn of(&self, value: Value) -> Option<Value> {
        self.known.get(&value).copied()
    }

    pub fn or_zero(&self, builder: &mut Builder, value: Value) -> Value {
        self.of(value).unwrap_or_else(|| builder.constant(I64, 0))
    }

    pub fn set(&mut self, value: Value, origin: Option<Value>) {
        self.known.extend(origin.map(|origin| (value, origin)));
    }

    pub fn pass_along(&self, builder: &mut Builder, edge: &mut Edge) {
        for &index in self.carried.get(&edge.to).into_iter().flatten() {
            edge.args.push(self.or_zero(builder, edge.args[index]));
        }
    }

    /// Finds the origin of arithmetic that has just been appended.
    pub fn derive(&mut self, builder: &mut Builder, value: Value) {
        let Inst { op, args, ty, .. } = builder.function[value].clone();
        let origins: Vec<Option<Value>> = match op {
            Op::Select if args[1..].iter().any(|&arg| self.of(arg).is_some()) => {
                let [yes, no] = [1, 2].map(|index| self.or_zero(builder, args[index]));
                vec![self.of(args[0]), Some(builder.select(args[0], yes, no))]
            }
            // The usual way to put written bits into a word.
            Op::Binary { op: Binary::Or, .. } if ty != BOOL => {
                let both = self.of(args[0]).zip(self.of(args[1]));
                vec![both.map(|(left, right)| builder.math(Math::UMin, &[left, right]))]
            }
            Op::Binary { op: op @ (Binary::And | Binary::Or), .. } => {
                let decisive = u64::from(op == Binary::Or);
                let sides = [(args[0], args[1]), (args[1], args[0])];
                sides.map(|(own, other)| self.unless(builder, own, other, decisive)).into()
            }
            _ => args.iter().map(|&arg| self.of(arg)).collect(),
        };
        let either = |one, other| builder.math(Math::UMax, &[one, other]);
        self.set(value, origins.into_iter().flatten().reduce(either));
    }

    /// The origin of `own`, unless `other` is a written `decisive`, which settles the result alone.
    fn unless(
        &self,
        builder: &mut Builder,
        own: Value,
        other: Value,
        decisive: u64,
    ) -> Option<Value> {
        let origin = self.of(own)?;
        let (settles, instead) =
            (builder.compare_with(Compare::EQ, other, decisive), self.or_zero(builder, other));
        Some(builder.select(settles, instead, origin))
    }
}

/// The values that may come from memory.
pub fn doubtful_values(kernel: &Function, graph: &Graph) -> FxHashSet<Value> {
    let mut users = FxHashMap::<Value, Vec<Value>>::default();
    let mut pending = Vec::new();
    for data in graph.order.iter().map(|&block| &kernel.blocks[block]) {
        for &value in &data.body {
            match &kernel[value] {
                Inst { op: Op::Load(_) | Op::Atomic(..), .. } => pending.push(value),
                Inst { op, args, .. } if op.is_arithmetic() => {
                    args.iter().for_each(|&arg| users.entry(arg).or_default().push(value));
                }
                _ => {}
            }
        }
        for edge in &data.terminator.edges {
            for (&arg, &param) in edge.args.iter().zip(&kernel.blocks[edge.to].params) {
                users.entry(arg).or_default().push(param);
            }
        }
    }
    let mut doubtful = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if doubtful.insert(value) {
            pending.extend(users.get(&value).into_iter().flatten());
        }
    }
    doubtful
}
