//! Computes the indices into small objects in 32 bits.
//!
//! An extension to 64 bits loses a stride, since `uint i = id - 1` may wrap in an idle lane. But
//! an offset that stays inside a small object is the sign extension of its own low 32 bits, and
//! those keep their stride through any wrap. They also make gathers half as wide.
//!
//! ```text
//! v1: i64 = zext v0
//! v2: ptr = offset.4.inbounds buffer.0:ptr, v1    becomes    offset.4.inbounds buffer.0:ptr, v0
//! ```

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::provenance::{Extent, Origins, is_short_step};
use crate::analysis::{Scope, Shapes};
use crate::ir::graph::Graph;
use crate::ir::*;

/// `small_arguments` says whether the buffers and images of the launch are small objects.
pub fn narrow(kernel: &mut Function, small_arguments: bool) {
    let origins = &Origins::of(kernel);
    let least = if small_arguments { Extent::Argument } else { Extent::Small };
    // Only for speed: uniform indices are better left to LLVM in 64 bits.
    let shapes = Shapes::of(kernel, &Graph::of(kernel), Scope::Group);
    let mut narrower = Narrower {
        definitions: kernel.defining_blocks(),
        known: FxHashMap::default(),
        added: FxHashMap::default(),
        kernel,
    };
    let instructions: Vec<Value> = narrower.kernel.instructions().collect();
    for &access in &instructions {
        let inst = &narrower.kernel[access];
        let Some(&address) = inst.args.first().filter(|_| inst.op.access().is_some()) else {
            continue;
        };
        if origins[address].extent >= least
            && !origins[address].in_bounds
            && !shapes[address].is_uniform()
        {
            narrower.kernel.values[access].args[0] =
                narrower.flatten(address, origins).unwrap_or(address);
        }
    }
    for offset in instructions {
        let inst = &narrower.kernel[offset];
        if matches!(inst.op, Op::Offset { in_bounds: true, scale } if scale != 0)
            && origins[offset].extent >= least
            && !shapes[inst.args[1]].is_uniform()
        {
            narrower.kernel.values[offset].args[1] = narrower.half(inst.args[1], Half::Low);
        }
    }
    let mut added = narrower.added;
    for data in kernel.blocks.values_mut() {
        let mut after = |value: &Value| added.remove(value).unwrap_or_default();
        let mut body: Vec<Value> = data.params.iter().flat_map(&mut after).collect();
        for value in &data.body {
            body.push(*value);
            body.extend(after(value));
        }
        data.body = body;
    }
    // What is left follows leaves.
    let mut first: Vec<Value> = added.into_values().flatten().collect();
    first.sort_unstable();
    kernel.blocks[ENTRY].body.splice(0..0, first);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Half {
    Low,
    /// Of a value whose low half is zero.
    High,
    /// Of an address, as one offset.
    Flat,
}

struct Narrower<'f> {
    kernel: &'f mut Function,
    definitions: SecondaryMap<Value, Option<Block>>,
    known: FxHashMap<(Value, Half), Value>,
    /// New instructions, under the value that they are to follow.
    added: FxHashMap<Value, Vec<Value>>,
}

impl Narrower<'_> {
    fn add(&mut self, after: Value, op: Op, args: &[Value]) -> Value {
        let location = self.kernel[after].location;
        let ty = if matches!(op, Op::Offset { .. }) { Type::Ptr } else { I32 };
        let value = self.kernel.values.push(Inst { op, args: args.into(), ty, location });
        if !op.is_leaf() {
            self.added.entry(after).or_default().push(value);
        }
        value
    }

    fn half(&mut self, value: Value, half: Half) -> Value {
        if let Some(&known) = self.known.get(&(value, half)) {
            return known;
        }
        let result = if half == Half::High { self.high(value) } else { self.low(value) };
        self.known.insert((value, half), result);
        result
    }

    /// An accessed address whose terms may each be large, as one offset: their sum is small.
    fn flatten(&mut self, address: Value, origins: &Origins) -> Option<Value> {
        if let Some(&known) = self.known.get(&(address, Half::Flat)) {
            return Some(known);
        }
        let Inst { op, args, .. } = self.kernel[address].clone();
        let flat = if is_short_step(self.kernel, address) {
            let base = self.flatten(args[0], origins)?;
            self.add(address, op, &[base, args[1]])
        } else {
            let (mut base, mut terms) = (address, Vec::new());
            while !origins[base].in_bounds {
                let Op::Offset { scale, .. } = self.kernel[base].op else { return None };
                terms.push((self.kernel[base].args[1], scale));
                base = self.kernel[base].args[0];
            }
            let unit = 1 << terms.iter().fold(1 << 6, |all, term| all | term.1).trailing_zeros();
            let mut sum = None;
            for (index, scale) in terms.into_iter().rev() {
                let mut term = self.half(index, Half::Low);
                if scale != unit {
                    let factor = self.add(address, Op::Const((scale / unit) as u32 as u64), &[]);
                    term = self.add(address, Binary::Mul.into(), &[term, factor]);
                }
                sum = Some(
                    sum.map_or(term, |sum| self.add(address, Binary::Add.into(), &[sum, term])),
                );
            }
            self.add(address, Op::Offset { scale: unit, in_bounds: true }, &[base, sum?])
        };
        self.known.insert((address, Half::Flat), flat);
        Some(flat)
    }

    fn low(&mut self, value: Value) -> Value {
        let Inst { op, args, .. } = self.kernel[value].clone();
        let right = args.get(1).and_then(|&arg| self.kernel.constant(arg));
        let (op, operands) = match op {
            Op::Const(bits) => (Op::Const(bits & 0xffff_ffff), vec![]),
            Op::Cast(Cast::ZExt | Cast::SExt | Cast::Widen) if self.kernel[args[0]].ty == I32 => {
                return args[0];
            }
            Op::Cast(Cast::ZExt | Cast::SExt) if self.kernel[args[0]].ty.bits() < 32 => {
                (op, vec![args[0]])
            }
            Op::Binary { op: Binary::And, .. } if right == Some(0xffff_ffff) => {
                return self.half(args[0], Half::Low);
            }
            // How LLVM writes the sign extension of a truncation, perhaps with a scale.
            Op::Binary { op: Binary::AShr | Binary::LShr, .. }
                if let Some(shift @ 16..=32) = right
                    && self.is_high_only(args[0], 8) =>
            {
                let scale = self.add(value, Op::Const(32 - shift), &[]);
                (Binary::Shl.into(), vec![self.half(args[0], Half::High), scale])
            }
            Op::Binary { op, .. } if keeps_low_bits(op, right) => {
                (op.into(), args.iter().map(|&arg| self.half(arg, Half::Low)).collect())
            }
            Op::Select => {
                (op, vec![args[0], self.half(args[1], Half::Low), self.half(args[2], Half::Low)])
            }
            Op::Phi => return self.parameter(value),
            _ => (Op::Cast(Cast::Trunc), vec![value]),
        };
        self.add(value, op, &operands)
    }

    fn parameter(&mut self, wide: Value) -> Value {
        let block = self.definitions[wide].unwrap_or(ENTRY);
        let params = &self.kernel.blocks[block].params;
        let (index, new_index) =
            (params.iter().position(|&p| p == wide).unwrap_or(0), params.len());
        let narrow = self.kernel.add_param(block, I32);
        self.known.insert((wide, Half::Low), narrow);
        let mut edges = Vec::new();
        for (from, data) in self.kernel.blocks.iter_mut() {
            for (number, edge) in
                data.terminator.edges.iter_mut().enumerate().filter(|e| e.1.to == block)
            {
                edge.args.push(narrow);
                edges.push((from, number, edge.args[index]));
            }
        }
        for (from, number, arg) in edges {
            self.kernel.blocks[from].terminator.edges[number].args[new_index] =
                self.half(arg, Half::Low);
        }
        narrow
    }

    fn is_high_only(&self, value: Value, depth: u32) -> bool {
        let inst = &self.kernel[value];
        let arg = |index: usize| depth > 0 && self.is_high_only(inst.args[index], depth - 1);
        match inst.op {
            Op::Const(bits) => bits.trailing_zeros() >= 32,
            Op::Binary { op: Binary::Shl, .. } => {
                matches!(self.kernel.constant(inst.args[1]), Some(32..64))
            }
            Op::Binary { op: Binary::Add | Binary::Sub, .. } => arg(0) && arg(1),
            Op::Binary { op: Binary::Mul, .. } => arg(0) || arg(1),
            _ => false,
        }
    }

    fn high(&mut self, value: Value) -> Value {
        let Inst { op, args, .. } = self.kernel[value].clone();
        let Op::Binary { op, .. } = op else {
            return self.add(value, Op::Const(self.kernel.constant(value).unwrap_or(0) >> 32), &[]);
        };
        let operands = match op {
            Binary::Shl => {
                let rest = self.kernel.constant(args[1]).unwrap_or(32) - 32;
                [self.half(args[0], Half::Low), self.add(value, Op::Const(rest), &[])]
            }
            Binary::Mul => {
                let high = usize::from(!self.is_high_only(args[0], 8));
                [self.half(args[1 - high], Half::Low), self.half(args[high], Half::High)]
            }
            _ => [self.half(args[0], Half::High), self.half(args[1], Half::High)],
        };
        self.add(value, op.into(), &operands)
    }
}

/// Whether the low half of the result depends on the low halves of the operands alone.
fn keeps_low_bits(op: Binary, right: Option<u64>) -> bool {
    use Binary::*;
    matches!((op, right), (Add | Sub | Mul | And | Or | Xor, _) | (Shl, Some(..32)))
}
