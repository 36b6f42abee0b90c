//! Translates normalized LLVM IR into the compiler's own IR.
//!
//! Each LLVM value becomes its *parts*: the scalars of a vector or an aggregate, in order.

mod calls;
mod constants;
mod instructions;
mod intrinsics;
mod overflow;

use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use ferrocl_abi::signature::{ArgumentKind, KernelSignature};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::Failure;
use crate::debug::{self, DebugInfo};

use crate::ir::graph::Graph;
use crate::ir::*;
use crate::llvm::debug::{Declaration, Meta};
use crate::llvm::{Label, Layout, Module, Opcode, Ty, TypeKind, Val};

/// The odds from which `__builtin_expect` makes an edge rare.
const RARITY: u64 = 100;

type Parts = SmallVec<[Value; 2]>;
type Lifted<T> = Result<T, Failure>;

fn unsupported(what: Val) -> Failure {
    let place = what.opcode().filter(|_| !what.is_constant()).and_then(|_| what.source_line());
    let place = place.map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
    Failure(format!("{place}error: cannot compile `{}`", what.describe()))
}

/// Translates `entry` and all that it reaches. `debug` is present if the kernel is to be debugged.
pub fn lift(
    module: &Module,
    entry: Val,
    debug: Option<debug::Source>,
    signature: &KernelSignature,
) -> Lifted<(Program, Option<DebugInfo>)> {
    let declared = debug.as_ref().map(|source| source.variables(module, entry)).unwrap_or_default();
    let mut shared = Shared {
        layout: Layout::of(module),
        callees: PrimaryMap::new(),
        data: PrimaryMap::new(),
        lines: [SourceLine::default()].into_iter().collect(),
        known_callees: FxHashMap::default(),
        known_data: FxHashMap::default(),
        known_lines: FxHashMap::default(),
        declared,
        debug: debug.map(|source| DebugInfo {
            source,
            locations: SecondaryMap::new(),
            variables: Vec::new(),
        }),
    };
    let kernel = shared.lift_function(entry, Some(signature))?;
    Ok((
        Program { kernel, callees: shared.callees, data: shared.data, lines: shared.lines },
        shared.debug,
    ))
}

/// What the functions of a program have in common.
struct Shared {
    layout: Layout,
    callees: PrimaryMap<Callee, Function>,
    data: PrimaryMap<Data, DataObject>,
    lines: PrimaryMap<Location, SourceLine>,
    /// None while a function is being lifted.
    known_callees: FxHashMap<Val, Option<Callee>>,
    known_data: FxHashMap<Val, Data>,
    known_lines: FxHashMap<Meta, Location>,
    /// Source variables, with their addresses.
    declared: Vec<(Val, Declaration)>,
    debug: Option<DebugInfo>,
}

impl Shared {
    fn lift_function(&mut self, source: Val, kernel: Option<&KernelSignature>) -> Lifted<Function> {
        let result = self.leaves(source.global_type().result()).first().map_or(Type::Void, |l| l.0);
        let name = kernel.map_or_else(|| source.name(), |kernel| kernel.name.clone());
        let mut function = Function::new(name, Vec::new(), result);
        let mut lifter = Lifter {
            shared: self,
            builder: Builder::new(&mut function, ENTRY),
            parts: FxHashMap::default(),
            blocks: FxHashMap::default(),
            never_poison: FxHashSet::default(),
        };
        lifter.parameters(source, kernel);
        lifter.body(source)?;
        if kernel.is_some() {
            lifter.find_variables();
        }

        Ok(function)
    }

    fn callee(&mut self, source: Val) -> Lifted<Callee> {
        if let Some(&known) = self.known_callees.get(&source) {
            return known.ok_or_else(|| Failure(format!("error: {} is recursive", source.name())));
        }
        self.known_callees.insert(source, None);
        let function = self.lift_function(source, None)?;
        let callee = self.callees.push(function);
        self.known_callees.insert(source, Some(callee));
        Ok(callee)
    }

    fn location(&mut self, inst: Val) -> Location {
        let Some(place) = inst.location() else { return Location::default() };
        *self.known_lines.entry(place).or_insert_with(|| {
            let Some((file, line)) = inst.source_line() else { return Location::default() };
            let location = self.lines.push(SourceLine { file, line });
            self.debug.iter_mut().for_each(|debug| debug.locations[location] = Some(place));
            location
        })
    }

    /// The type of each part, and its offset in memory.
    fn leaves(&self, ty: Ty) -> SmallVec<[(Type, u64); 4]> {
        let Some(count) = ty.member_count() else {
            return match ty.kind() {
                TypeKind::LLVMVoidTypeKind => SmallVec::new(),
                _ => smallvec![(scalar_type(ty), 0)],
            };
        };
        let of_member = |index| {
            let start = self.layout.member_offset(ty, index);
            self.leaves(ty.member(index)).into_iter().map(move |(ty, offset)| (ty, start + offset))
        };
        (0..count).flat_map(of_member).collect()
    }
}

/// For a vector, the type of an element.
fn scalar_type(ty: Ty) -> Type {
    match ty.scalar().scalar_bits() {
        Some(bits) if ty.is_float() => Type::Float(bits),
        Some(bits) => Type::Int(bits),
        None => Type::Ptr,
    }
}

struct Lifter<'a> {
    shared: &'a mut Shared,
    builder: Builder<'a>,
    parts: FxHashMap<Val, Parts>,
    blocks: FxHashMap<Label, Block>,
    /// Of the current block.
    never_poison: FxHashSet<Val>,
}

impl Lifter<'_> {
    fn parts(&mut self, value: Val) -> Lifted<Parts> {
        if let Some(known) = self.parts.get(&value) {
            return Ok(known.clone());
        }
        // Constants are worked out in the entry block, ahead of every use.
        let here = std::mem::replace(&mut self.builder.block, ENTRY);
        let parts = self.constant(value)?;
        self.builder.block = here;
        self.parts.insert(value, parts.clone());
        Ok(parts)
    }

    fn scalar(&mut self, value: Val) -> Lifted<Value> {
        match self.parts(value)?[..] {
            [only] => Ok(only),
            _ => Err(unsupported(value)),
        }
    }

    fn parameters(&mut self, source: Val, kernel: Option<&KernelSignature>) {
        for (index, parameter) in source.parameters().into_iter().enumerate() {
            let leaves = self.shared.leaves(parameter.ty());
            let part = |(ty, offset): (Type, u64)| {
                let Some(argument) = kernel.map(|kernel| &kernel.arguments[index]) else {
                    let parameters = &mut self.builder.function.parameters;
                    parameters.push(ty);
                    let number = parameters.len() as u32 - 1;
                    return self.builder.push(Op::Parameter(number), &[], ty);
                };
                let query = match argument.kind {
                    ArgumentKind::Value if ty == Type::Ptr => Query::ArgumentAddress,
                    ArgumentKind::Value | ArgumentKind::Sampler | ArgumentKind::Queue => {
                        Query::Argument
                    }
                    ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Pipe { .. } => {
                        Query::Buffer
                    }
                    ArgumentKind::Local => Query::LocalArgument,
                    ArgumentKind::Image(..) => Query::Image,
                };
                self.builder.query(query(argument.offset + offset as u32), ty)
            };
            let parts = leaves.into_iter().map(part).collect();
            self.parts.insert(parameter, parts);
        }
    }

    fn body(&mut self, source: Val) -> Lifted<()> {
        let labels = source.blocks();
        for &label in &labels {
            let block = self.builder.new_block();
            self.blocks.insert(label, block);
            for phi in phis(label) {
                let leaves = self.shared.leaves(phi.ty());
                let params =
                    leaves.iter().map(|leaf| self.builder.function.add_param(block, leaf.0));
                self.parts.insert(phi, params.collect());
            }
        }
        self.builder.jump(self.blocks[&labels[0]]);
        let label = |block: Block| (block.as_u32() as usize).checked_sub(1).map(|i| labels[i]);
        let graph = Graph::new(|block| {
            let successors = label(block).map_or_else(|| vec![labels[0]], Label::successors);
            successors.iter().map(|to| self.blocks[to]).collect()
        });
        for label in graph.order.into_iter().filter_map(label) {
            self.builder.block = self.blocks[&label];
            self.never_poison = overflow::never_poison(label);
            for inst in label.instructions() {
                self.builder.location = self.shared.location(inst);
                if inst == label.terminator() {
                    self.terminator(inst, label)?;
                } else if inst.opcode() != Some(Opcode::LLVMPHI) {
                    let parts = self.instruction(inst)?;
                    self.parts.insert(inst, parts);
                }
            }
        }
        Ok(())
    }

    fn find_variables(&mut self) {
        let Some(debug) = &mut self.shared.debug else { return };
        for (address, declaration) in &self.shared.declared {
            let lifted = self.parts.get(address).and_then(|parts| parts.first());
            if let Some(Op::Storage(storage)) = lifted.map(|&value| self.builder.function[value].op)
            {
                debug.variables.push((storage, *declaration));
            }
        }
    }

    fn terminator(&mut self, inst: Val, label: Label) -> Lifted<()> {
        let mut edges = Vec::new();
        for to in label.successors() {
            let mut args = Vec::new();
            for phi in phis(to) {
                let source = phi.incoming().into_iter().find(|source| source.1 == label);
                args.extend(self.parts(source.ok_or_else(|| unsupported(phi))?.0)?);
            }
            edges.push(Edge { to: self.blocks[&to], args });
        }
        let result = self.builder.function.result;
        let value = match (inst.opcode(), edges.len()) {
            (Some(Opcode::LLVMBr), 1) => None,
            (Some(Opcode::LLVMBr), _) => Some(self.scalar(inst.operand(0))?),
            (Some(Opcode::LLVMRet | Opcode::LLVMUnreachable), _) if result == Type::Void => None,
            (Some(Opcode::LLVMRet), _) => Some(self.scalar(inst.operand(0))?),
            (Some(Opcode::LLVMUnreachable), _) => Some(self.builder.constant(result, 0)),
            _ => return Err(unsupported(inst)),
        };
        let rare = match inst.branch_weights()[..] {
            [first, second] if first.max(second) / RARITY > first.min(second) => {
                Some(usize::from(second < first))
            }
            _ => None,
        };
        let terminator = Terminator { value, edges, rare, location: self.builder.location };
        self.builder.function.blocks[self.builder.block].terminator = terminator;
        Ok(())
    }
}

fn phis(label: Label) -> impl Iterator<Item = Val> {
    label.instructions().take_while(|inst| inst.opcode() == Some(Opcode::LLVMPHI))
}
