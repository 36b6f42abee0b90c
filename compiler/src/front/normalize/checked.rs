//! Prepares a kernel for the tests of `ferrocl check`: marks what lifting would lose, and puts it in
//! SSA form without losing an access that may be at fault.

use ferrocl_abi::check::{GLOBAL_FENCES, LOCAL_FENCE, STATED_FENCES};

use crate::Failure;
use crate::front::space;
use crate::ir::{FENCE_MARK, UNWRITTEN_MARK};
use crate::llvm::machine::run_passes;
use crate::llvm::{Builder, Layout, Module, Opcode, Place, Ty, TypeKind, Val};

/// The size of the largest vector.
const MARK_BYTES: u64 = 128;
const BARRIERS: [&str; 2] = ["_Z7barrierj", "_Z18work_group_barrierj"];
const FENCES: [&str; 4] =
    ["_Z9mem_fencej", "_Z14read_mem_fencej", "_Z15write_mem_fencej", "_Z22atomic_work_item_fencej"];

/// Marks where each of the program's own variables begins to live, as [`UNWRITTEN_MARK`] says.
pub fn mark_variables(module: &Module) {
    let (b, layout, mark) =
        (Builder::new(module), Layout::of(module), add_mark(module, UNWRITTEN_MARK));
    let instructions = module.functions().into_iter().flat_map(Val::instructions);
    for variable in instructions.filter(|inst| inst.is(Opcode::LLVMAlloca)).collect::<Vec<_>>() {
        let (ty, mut starts) = (variable.allocated_type(), variable.users());
        starts.retain(|user| calls(*user, &["llvm.lifetime.start"]));
        for &start in if starts.is_empty() { std::slice::from_ref(&variable) } else { &starts } {
            b.insert_before(start.next_instruction());
            start.location().into_iter().for_each(|line| b.locate(line));
            if ty.scalar().scalar_bits().is_some() {
                let value = b.load(ty, mark);
                value.set_volatile(true);
                b.store(variable, value);
            } else if !holds_pointer(ty) && layout.size(ty) >= layout.size(mark.ty()) {
                b.store(variable, mark);
            }
        }
    }
}

/// Marks the flags of each barrier and fence that the program calls, as [`FENCE_MARK`] says.
pub fn mark_fences(module: &Module) {
    let (b, mark) = (Builder::new(module), add_mark(module, FENCE_MARK));
    for call in
        module.functions().into_iter().filter(|it| it.is_declaration()).flat_map(Val::call_sites)
    {
        let stated = if calls(call, &BARRIERS) { STATED_FENCES } else { 0 };
        let flags = call.call_arguments().first().copied().filter(|it| it.ty().is_integer());
        if let Some(flags) = flags.filter(|_| stated != 0 || calls(call, &FENCES)) {
            b.insert_before(call);
            let flags = b.binary_with(Opcode::LLVMAnd, flags, LOCAL_FENCE | GLOBAL_FENCES);
            let place = b.element(b.int(8), mark, b.binary_with(Opcode::LLVMOr, flags, stated));
            b.load(b.int(8), place).set_volatile(true);
        }
    }
}

fn add_mark(module: &Module, name: &str) -> Val {
    module.add_constant(name, Builder::new(module).int(8).array(MARK_BYTES).zero(), space::CONSTANT)
}

fn calls(inst: Val, prefixes: &[&str]) -> bool {
    let name = inst.called_function().map(Val::name).unwrap_or_default();
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Only inlined code gets tests, so `noinline` must not keep a function with pointers out.
pub fn allow_inlining(module: &Module) {
    for function in module.functions() {
        if function.parameters().iter().any(|parameter| parameter.ty().is_pointer()) {
            function.remove_attribute(Place::Function, "noinline");
        }
    }
}

/// SROA drops accesses that it sees to be out of bounds. So it gets only the variables that hold
/// pointers, whose objects are best followed through registers.
pub fn simplify(module: &Module, entry: Val) -> Result<(), Failure> {
    run_passes(module, "function(mem2reg)", None)?;
    let builder = Builder::new(module);
    let instructions = entry.instructions();
    let mut escapes = Vec::new();
    for (&variable, &next) in instructions.iter().zip(&instructions[1..]) {
        if variable.opcode() == Some(Opcode::LLVMAlloca)
            && !holds_pointer(variable.allocated_type())
        {
            let ty = builder.function_type(builder.void(), &[variable.ty()]);
            builder.insert_before(next);
            escapes.push(builder.call(
                builder.void(),
                builder.add_function("ferrocl.escape", ty),
                &[variable],
            ));
        }
    }
    run_passes(module, "function(sroa)", None)?;
    escapes.into_iter().for_each(Val::erase);
    // Some of the rest escaped only into what SROA has now taken apart.
    run_passes(module, "function(mem2reg)", None)
}

fn holds_pointer(ty: Ty) -> bool {
    match (ty.kind(), ty.member_count()) {
        (TypeKind::LLVMStructTypeKind, Some(count)) => {
            (0..count).any(|it| holds_pointer(ty.member(it)))
        }
        (_, Some(_)) => holds_pointer(ty.member(0)),
        (_, None) => ty.is_pointer(),
    }
}
