//! Tells LLVM which loops to unroll.
//!
//! Loops that index private arrays are unrolled far past its usual limits, since with constant
//! indices such an array becomes registers. LLVM does as it is told at any size, so the budget is
//! kept here. An array's loops are unrolled all together or not at all, since one that is left keeps
//! the array in memory.
//!
//! `#pragma unroll` is written for GPUs. On a long body whose copies would all be alike, it gains
//! nothing here and multiplies the compile time, so such a loop stays.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Block;
use crate::ir::graph::Graph;
use crate::llvm::{Label, Opcode, Ty, Val};

/// Elements of an array that may become registers.
const LARGEST_IN_REGISTERS: u32 = 256;
/// An array of more scalars than this would be spilled in any case. It is not worth copying a loop
/// body of so many instructions, whose copies no longer fit the core's cache of decoded code.
const MOST_UNSPILLED: u32 = 64;
const HEAVY_BODY: u64 = 128;
/// Instructions that unrolling may add to a kernel: enough for the rounds of several hashes.
const BUDGET: u64 = 24_000;
/// LLVM's threshold for all copies together is 150 at this level, and some instructions are free.
const LARGEST_UNROLLED_UNASKED: u64 = 150;
/// A loop stays only if its body has so many instructions, and its copies would have so many.
const LONG_BODY: u64 = 32;
const LONG_COPIES: u64 = 800;
/// A loop is unrolled if one in so many of its instructions would then be constant.
const INSTRUCTIONS_PER_CONSTANT: u64 = 3;

/// The iterations of each loop that is to be unrolled, by its header.
type Unrolled = FxHashMap<Block, u64>;

/// Returns true if it marked any loop. LLVM leaves alone those whose length it does not know.
pub fn mark_loops(function: Val) -> bool {
    let is_small =
        |array: &Val| array.allocated_type().member_count() <= Some(LARGEST_IN_REGISTERS);
    let arrays: Vec<Val> = arrays(function).filter(is_small).collect();
    if arrays.is_empty() {
        return false;
    }
    let (loops, mut marked) = (Loops::of(function), Unrolled::default());
    for array in arrays {
        let (mut with_array, elements) =
            (marked.clone(), array.allocated_type().member_count().unwrap_or(1));
        let headers = index_counters(array).into_iter().map(|it| loops.blocks[&it.block()]);
        let is_heavy = |header| loops.own_size(header) >= HEAVY_BODY;
        if scalars(array.allocated_type()) > MOST_UNSPILLED && headers.clone().any(is_heavy) {
            continue;
        }
        for header in headers {
            for latch in loops.latches(header) {
                with_array
                    .entry(header)
                    .or_insert(iterations(latch).unwrap_or(elements.into()).max(1));
            }
        }
        if loops.growth(&with_array) <= BUDGET {
            marked = with_array;
        }
    }
    for latch in marked.keys().flat_map(|&header| loops.latches(header)) {
        latch.set_loop_property("llvm.loop.unroll.full");
    }
    !marked.is_empty()
}

/// Forbids unrolling the innermost loops that would gain nothing from it.
pub fn keep_long_loops(function: Val) {
    let loops = Loops::of(function);
    let indexing: FxHashSet<Label> =
        arrays(function).flat_map(index_counters).map(Val::block).collect();
    for &header in loops.graph.order.iter().filter(|&&block| loops.graph.is_header(block)) {
        let (blocks, label) = (loops.graph.loop_blocks(header), loops.label(header));
        let [latch] = loops.latches(header)[..] else { continue };
        let is_innermost = blocks[1..].iter().all(|&block| !loops.graph.is_header(block));
        let Some(count) = iterations(latch).filter(|_| is_innermost) else { continue };
        let body: Vec<Val> = blocks.iter().flat_map(|&it| loops.label(it).instructions()).collect();
        let size = body.len() as u64;
        let is_long = size >= LONG_BODY && size.saturating_mul(count) >= LONG_COPIES;
        if is_long && !indexing.contains(&label) && !would_fold(&body, label, latch) {
            latch.set_loop_property("llvm.loop.unroll.disable");
        }
    }
}

/// Forbids unrolling the loops that are too large for LLVM to unroll unasked. It would price every
/// instruction in them to find that out, once for each loop around it.
pub fn keep_large_loops(function: Val) {
    let loops = Loops::of(function);
    for &header in loops.graph.order.iter().filter(|&&block| loops.graph.is_header(block)) {
        let first = loops.graph[header].position;
        let sizes = &loops.sizes[first..first + loops.graph.loop_blocks(header).len()];
        if sizes.iter().sum::<u64>() > LARGEST_UNROLLED_UNASKED {
            for latch in loops.latches(header) {
                latch.set_loop_property("llvm.loop.unroll.disable");
            }
        }
    }
}

/// Whether the copies of a loop's body would be much simpler, once each knows its counters.
fn would_fold(body: &[Val], header: Label, latch: Val) -> bool {
    let mut known = FxHashSet::default();
    for &inst in body {
        let operands = inst.operands();
        let is_known = |value: &Val| value.is_constant() || known.contains(value);
        let is_carried = |value: &Val| value.is(Opcode::LLVMPHI) && value.block() == header;
        let folds = match inst.opcode() {
            // Variables that take turns would only be renamed.
            _ if is_carried(&inst) && operands.iter().any(is_carried) => return true,
            _ if is_carried(&inst) => is_counter(inst),
            Some(Opcode::LLVMBr | Opcode::LLVMSwitch | Opcode::LLVMSelect) if inst != latch => {
                if operands.iter().any(|it| known.contains(it) && !it.ty().is_float()) {
                    return true;
                }
                false
            }
            // A vector's element is costly to choose at run time.
            Some(Opcode::LLVMExtractElement | Opcode::LLVMInsertElement)
                if operands.last().is_some_and(|index| known.contains(index)) =>
            {
                return true;
            }
            _ => operands.iter().all(is_known),
        };
        known.extend(folds.then_some(inst));
    }
    known.len() as u64 * INSTRUCTIONS_PER_CONSTANT >= body.len() as u64
}

/// Whether a phi starts at a constant, and goes on by constant steps.
fn is_counter(phi: Val) -> bool {
    let follows = |next: Val| {
        next.opcode().is_some()
            && next.operands().into_iter().all(|it| it == phi || it.is_constant())
    };
    phi.operands().into_iter().all(|source| source.is_constant() || follows(source))
}

fn arrays(function: Val) -> impl Iterator<Item = Val> {
    function.blocks()[0].instructions().filter(|inst| inst.is(Opcode::LLVMAlloca))
}

/// The scalars in a value of this type. A struct's members are taken to be like its first.
fn scalars(ty: Ty) -> u32 {
    match ty.member_count() {
        Some(count @ 1..) => count.saturating_mul(scalars(ty.member(0))),
        _ => 1,
    }
}

/// The blocks of an LLVM function as a graph.
struct Loops {
    labels: Vec<Label>,
    blocks: FxHashMap<Label, Block>,
    graph: Graph,
    /// The instructions of each block, in the graph's order.
    sizes: Vec<u64>,
}

impl Loops {
    fn of(function: Val) -> Self {
        let labels = function.blocks();
        let blocks: FxHashMap<Label, Block> =
            (0..).zip(&labels).map(|(index, &label)| (label, Block::from_u32(index))).collect();
        let label = |block: Block| labels[block.as_u32() as usize];
        let graph =
            Graph::new(|block| label(block).successors().iter().map(|to| blocks[to]).collect());
        let sizes = graph.order.iter().map(|&it| label(it).instructions().count() as u64).collect();
        Self { labels, blocks, graph, sizes }
    }

    fn label(&self, block: Block) -> Label {
        self.labels[block.as_u32() as usize]
    }

    fn latches(&self, header: Block) -> Vec<Val> {
        let repeats = |from: &&Block| self.graph.is_back_edge(**from, header);
        let sources = self.graph[header].predecessors.iter().filter(repeats);
        sources.map(|&from| self.label(from).terminator()).collect()
    }

    /// The instructions of a loop, without those of the loops in it.
    fn own_size(&self, header: Block) -> u64 {
        let blocks = self.graph.order.iter().zip(&self.sizes);
        blocks.filter(|&(&it, _)| self.graph[it].in_loop == Some(header)).map(|it| it.1).sum()
    }

    /// The instructions that unrolling would add.
    fn growth(&self, unrolled: &Unrolled) -> u64 {
        let copies = |block: Block| {
            let counts = self.graph.loops_around(block).filter_map(|header| unrolled.get(&header));
            counts.fold(1u64, |all, &own| all.saturating_mul(own))
        };
        let blocks = self.graph.order.iter().zip(&self.sizes);
        let added = blocks.map(|(&block, size)| size.saturating_mul(copies(block) - 1));
        added.fold(0, u64::saturating_add)
    }
}

/// About how often a loop runs, if its `latch` compares a counter with a constant.
fn iterations(latch: Val) -> Option<u64> {
    let number = |value: Val| {
        let spare = 64 - value.ty().scalar_bits()?.min(64);
        Some((value.constant_bits()? as i64) << spare >> spare)
    };
    let test = latch.operands().into_iter().find(|operand| operand.is(Opcode::LLVMICmp))?;
    let (tested, end) = (test.operand(0), number(test.operand(1))?);
    let counter = if tested.is(Opcode::LLVMAdd) { tested.operand(0) } else { tested };
    let sources = counter.is(Opcode::LLVMPHI).then(|| counter.operands())?;
    let step = sources
        .iter()
        .filter(|next| next.is(Opcode::LLVMAdd))
        .find_map(|next| number(next.operand(1)))?;
    let start = sources.into_iter().find_map(number).unwrap_or(0);
    Some(end.abs_diff(start).checked_div(step.unsigned_abs())?.saturating_add(1))
}

/// The phis that the indices of `array` come from. None if a loaded value indexes it.
fn index_counters(array: Val) -> Vec<Val> {
    let (mut pointers, mut indices) = (vec![array], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            if let Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) = user.opcode() {
                indices.extend(&user.operands()[1..]);
                pointers.push(user);
            }
        }
    }
    phis_behind(indices).unwrap_or_default()
}

/// None unless the values come from constants and phis alone.
fn phis_behind(mut values: Vec<Val>) -> Option<Vec<Val>> {
    let (mut seen, mut phis) = (FxHashSet::default(), Vec::new());
    while let Some(value) = values.pop() {
        if value.is_constant() || !seen.insert(value) {
            continue;
        }
        match value.opcode()? {
            Opcode::LLVMLoad | Opcode::LLVMCall => return None,
            Opcode::LLVMPHI => phis.push(value),
            _ => {}
        }
        values.extend(value.operands());
    }
    Some(phis)
}
