//! Checks the invariants of the IR, in the blocks that can be reached.
//!
//! - **SSA.** Each value but a leaf is defined once, and its definition dominates each use. No edge
//!   leads to the entry.
//! - **Types.** Each operation has the operands and the result that `ops.rs` gives it, and each
//!   edge passes what its target takes.
//! - **Roles.** Queries and barriers are only in a kernel; columns and rows only in a work-group
//!   function.
//! - **Canonical loops**, where they are asked for. The graph is reducible. A loop has one latch,
//!   which only jumps back. An edge that leaves a loop leads to a block of its own, and a value is
//!   used outside its loop only on such an edge.

use cranelift_codegen::entity::SecondaryMap;

use super::graph::Graph;
use super::text::Printer;
use super::*;
use crate::Failure;

/// What a function is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Kernel,
    WorkGroup,
    Callee,
}

/// Checks all of `program`, whose main function has this `role`.
pub fn verify(program: &Program, role: Role, canonical_loops: bool) -> Result<(), Failure> {
    let callees = program.callees.values().map(|callee| (callee, Role::Callee));
    for (function, role) in callees.chain([(&program.kernel, role)]) {
        let (graph, positions) = (Graph::of(function), SecondaryMap::new());
        let mut verifier = Verifier { program, function, role, graph, positions };
        verifier.find_definitions()?;
        verifier.graph.order.iter().try_for_each(|&block| verifier.block(block))?;
        if canonical_loops {
            verifier.loops()?;
        }
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    role: Role,
    graph: Graph,
    /// The block that defines each value, and its place there.
    positions: SecondaryMap<Value, Option<(Block, usize)>>,
}

impl Verifier<'_> {
    /// Fails unless `holds`, at `value` or else at the end of `block`.
    fn require(
        &self,
        holds: bool,
        block: Block,
        value: Option<Value>,
        fault: &str,
    ) -> Result<(), Failure> {
        if holds {
            return Ok(());
        }
        let printer = Printer::new(self.function);
        let at = value.map(|value| format!(", `{}`", printer.instruction(value)));
        let (name, block) = (&self.function.name, printer.block(block));
        Err(Failure(format!("in {name}, {block}{}: {fault}", at.unwrap_or_default())))
    }

    fn find_definitions(&mut self) -> Result<(), Failure> {
        for &block in &self.graph.order {
            let data = &self.function.blocks[block];
            for (place, &value) in data.params.iter().chain(&data.body).enumerate() {
                let op = self.function[value].op;
                let is_first = self.positions[value].replace((block, place)).is_none();
                self.require(is_first, block, Some(value), "it is defined twice")?;
                let fits = !op.is_leaf() && (op == Op::Phi) == (place < data.params.len());
                self.require(fits, block, Some(value), "it cannot stand here")?;
            }
        }
        let is_start = self.graph[ENTRY].predecessors.is_empty();
        self.require(is_start, ENTRY, None, "an edge leads to the entry")
    }

    fn block(&self, block: Block) -> Result<(), Failure> {
        let (function, data) = (self.function, &self.function.blocks[block]);
        for (place, &value) in (data.params.len()..).zip(&data.body) {
            let inst = &function[value];
            inst.args.iter().try_for_each(|&arg| self.operand(arg, block, place, Some(value)))?;
            self.require(self.is_well_typed(inst), block, Some(value), "its types do not fit")?;
        }
        let Terminator { value, edges, rare, .. } = &data.terminator;
        data.terminator
            .operands()
            .try_for_each(|arg| self.operand(arg, block, usize::MAX, None))?;
        let wanted = [function.result, Type::Void, BOOL].get(edges.len()).copied();
        let fits = wanted == Some(value.map_or(Type::Void, |value| function[value].ty))
            && rare.is_none_or(|edge| edge < edges.len());
        self.require(fits, block, None, "the terminator's operand does not fit")?;
        let passes = |edge: &Edge| {
            let [args, params] = [&edge.args, &function.blocks[edge.to].params];
            args.iter().map(|&arg| function[arg].ty).eq(params.iter().map(|&p| function[p].ty))
        };
        self.require(edges.iter().all(passes), block, None, "an edge does not fit its target")
    }

    fn operand(
        &self,
        arg: Value,
        block: Block,
        place: usize,
        user: Option<Value>,
    ) -> Result<(), Failure> {
        if self.function[arg].op.is_leaf() {
            let fits = self.is_well_typed(&self.function[arg]);
            return self.require(
                fits,
                block,
                user,
                "a leaf has the wrong type, or no meaning here",
            );
        }
        let dominates = self.positions[arg].is_some_and(|(defining_block, defining_place)| {
            if defining_block == block {
                defining_place < place
            } else {
                self.graph.dominates(defining_block, block)
            }
        });
        self.require(dominates, block, user, "an operand's definition does not dominate this use")
    }

    fn is_well_typed(&self, inst: &Inst) -> bool {
        use Type::{Float, Int, Ptr, Void};
        let (function, ty) = (self.function, inst.ty);
        let args: SmallVec<[Type; 4]> = inst.args.iter().map(|&arg| function[arg].ty).collect();
        let is_number =
            |is_float: bool| matches!((ty, is_float), (Float(_), true) | (Int(_), false));
        let writes = |access: Access| access.space != Space::Constant;
        match (inst.op, &args[..]) {
            _ if args.contains(&Void) => false,
            (Op::Const(bits), []) => ty != Void && (ty.bits() >= 64 || bits >> ty.bits() == 0),
            (Op::Data(data), []) => ty == Ptr && self.program.data.is_valid(data),
            (Op::Parameter(index), []) => function.parameters.get(index as usize) == Some(&ty),
            (Op::Storage(storage), []) => ty == Ptr && function.storage.is_valid(storage),
            (Op::Query(_), []) => self.role == Role::Kernel && ty != Void,
            (Op::Column | Op::Row, []) => self.role == Role::WorkGroup && ty == I32,
            (Op::Binary { op, .. }, _) => args[..] == [ty, ty] && is_number(op.is_float()),
            (Op::Compare(Compare { outcomes, .. }), &[left, right]) => {
                let known = if left.is_float() { 0..16 } else { 1..7 };
                ty == BOOL && left == right && known.contains(&outcomes)
            }
            (Op::Select, _) => args[..] == [BOOL, ty, ty],
            (Op::Cast(cast), &[from]) => match (cast, from, ty) {
                (Cast::Trunc, Int(from), Int(to)) => from > to,
                (Cast::ZExt | Cast::SExt | Cast::Widen, Int(from), Int(to)) => from < to,
                (Cast::Bits, ..) => from.bits() == ty.bits(),
                (Cast::Float, Float(from), Float(to)) => from != to,
                (Cast::FromSigned | Cast::FromUnsigned, Int(_), Float(_)) => true,
                (Cast::ToSigned | Cast::ToUnsigned, Float(_), Int(_)) => true,
                _ => false,
            },
            (Op::Math(math), _) => {
                args.len() == math.operand_count()
                    && args.iter().all(|&arg| arg == ty)
                    && is_number(math.is_float())
            }
            (Op::Offset { .. }, [Ptr, Int(32 | 64)]) => ty == Ptr,
            (Op::Load(_) | Op::Atomic(Atomic::Load, _), [Ptr]) => ty != Void,
            (Op::Store(access) | Op::Atomic(Atomic::Store, access), [Ptr, _]) => {
                ty == Void && writes(access)
            }
            (Op::Atomic(Atomic::CompareExchange, _), _) => args[..] == [Ptr, ty, ty],
            (Op::Atomic(..), _) => args[..] == [Ptr, ty],
            (Op::Barrier, []) => ty == Void && self.role == Role::Kernel,
            (Op::Fence | Op::SubGroup(SubGroup::Barrier), [])
            | (Op::Copy, [Ptr, Ptr, Int(64)])
            | (Op::Fill, [Ptr, Int(8), Int(64)])
            | (Op::Watch(_), [Ptr]) => ty == Void,
            (Op::Call { callee, .. }, _) => (self.program.callees.get(callee))
                .is_some_and(|callee| callee.parameters == args[..] && callee.result == ty),
            (Op::HostCall, [Ptr, Ptr, Int(32), Ptr]) => ty == I64,
            (Op::SubGroup(SubGroup::Ballot), [Int(_)]) => is_number(false),
            (Op::SubGroup(SubGroup::Shuffle), &[source, Int(_)])
            | (Op::SubGroup(SubGroup::Reduce { .. } | SubGroup::Scan { .. }), &[source]) => {
                source == ty
            }
            (Op::Get(variable), []) => function.variables.get(variable) == Some(&ty),
            (Op::Set(variable), [set]) => {
                ty == Void && function.variables.get(variable) == Some(set)
            }
            _ => false,
        }
    }

    fn loops(&self) -> Result<(), Failure> {
        let (function, graph) = (self.function, &self.graph);
        self.require(graph.reducible, ENTRY, None, "a loop has two entries")?;
        for &block in &graph.order {
            let latches =
                graph[block].predecessors.iter().filter(|&&from| graph.is_back_edge(from, block));
            let edges_of_latches: usize = latches.map(|&latch| graph[latch].successors.len()).sum();
            self.require(edges_of_latches <= 1, block, None, "its loop has no latch of its own")?;
            let is_own = |exit: &(Block, Block)| graph[exit.1].predecessors.len() == 1;
            self.require(
                graph[block].exits.iter().all(is_own),
                block,
                None,
                "its loop shares an exit",
            )?;
            let stays_in_loop = |arg: Value| {
                let header = self.positions[arg].and_then(|position| graph[position.0].in_loop);
                header.is_none_or(|header| graph.loop_contains(header, block))
            };
            let is_closed = function.operands(block).all(stays_in_loop);
            self.require(is_closed, block, None, "a value is used outside its loop")?;
        }
        Ok(())
    }
}
