//! Tells LLVM which accesses cannot overlap.
//!
//! The launch only knows that its arguments do not overlap. A pointer that the kernel finds in
//! memory or in a struct argument, or makes from an integer, may still lead into one of them.

use ferrocl_abi::signature::{ArgumentKind, KernelSignature};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{self, Module, Opcode, Place, Val, ValueKind};

/// Marks the buffer parameters of `entry` as `noalias`, if that is true of disjoint arguments.
/// The kernel must be inlined into `entry`, with its variables in SSA form.
pub fn declare_disjoint(module: &Module, entry: Val, signature: &KernelSignature) {
    let instructions: Vec<Val> =
        llvm::functions(module).into_iter().flat_map(Val::instructions).collect();
    let parameters = entry.parameters().into_iter().zip(&signature.arguments);
    let images: Vec<Val> = parameters
        .filter(|(_, argument)| matches!(argument.kind, ArgumentKind::Image(..)))
        .map(|(parameter, _)| parameter)
        .collect();
    let is_observed = |inst: Val| inst.ty().scalar_bits().is_none() || !inst.users().is_empty();
    if signature.observes_groups
        || signature.uses_sub_groups
        || instructions.iter().any(|&inst| may_synchronize(inst) && is_observed(inst))
        || !have_known_origins(instructions.into_iter().flat_map(addresses).collect(), &images)
    {
        return;
    }
    for (index, argument) in signature.arguments.iter().enumerate() {
        if matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant) {
            entry.add_attribute(Place::Parameter(index), "noalias", 0);
        }
    }
}

/// Whether `inst` can tell a work-item that another has written something. `noalias` would let LLVM
/// move other accesses across it.
pub fn may_synchronize(inst: Val) -> bool {
    match inst.opcode() {
        Some(Opcode::LLVMFence | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => true,
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => inst.is_atomic() || inst.is_volatile(),
        _ => false,
    }
}

/// The pointers that `inst` may access memory through.
fn addresses(inst: Val) -> Vec<Val> {
    match inst.opcode() {
        Some(Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => {
            vec![inst.operand(0)]
        }
        Some(Opcode::LLVMStore) => vec![inst.operand(1)],
        Some(Opcode::LLVMCall) => {
            inst.call_arguments().into_iter().filter(|arg| arg.ty().is_pointer()).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether each pointer is derived from a parameter, a variable or the data of one of `images`.
fn have_known_origins(mut pointers: Vec<Val>, images: &[Val]) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(pointer) = pointers.pop() {
        if pointer.ty().points_to_local_memory() || !seen.insert(pointer) {
            continue;
        }
        match pointer.opcode() {
            _ if let Some(sources) = derived_from(pointer) => pointers.extend(sources),
            Some(Opcode::LLVMLoad) if images.contains(&pointer.operand(0)) => {}
            Some(Opcode::LLVMAlloca) => {}
            // A called function's parameters are checked as the arguments of its calls.
            None if pointer.is_constant() || pointer.kind() == ValueKind::LLVMArgumentValueKind => {
            }
            _ => return false,
        }
    }
    true
}

/// Kinds of memory that do not overlap, for LLVM's type-based alias analysis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    Local,
    /// Any global or constant memory.
    Global,
    /// A part of that: the buffer of the argument with this index.
    Buffer(usize),
}

/// Tells LLVM which memory each plain load and store of `entry` goes to, where that is known.
///
/// Unlike `noalias`, this says nothing of barriers, atomics or pointers of unknown origin, so it holds
/// in every kernel. Buffers are told apart only if the launch has them `disjoint`.
pub fn tag_accesses(entry: Val, signature: &KernelSignature, disjoint: bool) {
    let parameters = entry.parameters().into_iter().zip(&signature.arguments).enumerate();
    let buffers = parameters
        .filter(|(_, (_, argument))| {
            matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant)
        })
        .map(|(index, (parameter, _))| {
            (parameter, if disjoint { Memory::Buffer(index) } else { Memory::Global })
        });
    let mut known: FxHashMap<Val, Option<Memory>> =
        buffers.map(|(parameter, memory)| (parameter, Some(memory))).collect();
    for inst in entry.instructions() {
        let is_plain =
            (inst.is(Opcode::LLVMLoad) || inst.is(Opcode::LLVMStore)) && !may_synchronize(inst);
        let memory = is_plain.then(|| memory_of(addresses(inst)[0], &mut known)).flatten();
        match memory {
            Some(Memory::Local) => inst.set_alias_class(&["local"]),
            Some(Memory::Global) => inst.set_alias_class(&["global"]),
            Some(Memory::Buffer(index)) => {
                inst.set_alias_class(&["global", &format!("buffer {index}")])
            }
            None => {}
        }
    }
}

/// The one memory that all the sources of `pointer` are in.
fn memory_of(pointer: Val, known: &mut FxHashMap<Val, Option<Memory>>) -> Option<Memory> {
    let (mut pending, mut seen, mut found) = (vec![pointer], FxHashSet::default(), Vec::new());
    while let Some(source) = pending.pop() {
        match known.get(&source) {
            _ if !seen.insert(source) => {}
            Some(&memory) => found.push(memory),
            None => match derived_from(source) {
                Some(sources) => pending.extend(sources),
                None => found.push(source.ty().points_to_local_memory().then_some(Memory::Local)),
            },
        }
    }
    let either = |one: Option<Memory>, other: Option<Memory>| match (one?, other?) {
        (one, other) if one == other => Some(one),
        (Memory::Local, _) | (_, Memory::Local) => None,
        _ => Some(Memory::Global),
    };
    let memory = found.into_iter().reduce(either).flatten();
    known.insert(pointer, memory);
    memory
}

/// The pointers whose object `pointer` shares, if it is derived from others.
fn derived_from(pointer: Val) -> Option<Vec<Val>> {
    match pointer.opcode()? {
        Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast | Opcode::LLVMFreeze => {
            Some(vec![pointer.operand(0)])
        }
        Opcode::LLVMSelect => Some(pointer.operands()[1..].to_vec()),
        Opcode::LLVMPHI => Some(pointer.operands()),
        _ => None,
    }
}
