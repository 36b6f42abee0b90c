//! Moves program-scope variables into the program's block, and writes the kernel that fills it.
//!
//! Each kernel is a shared object of its own, with its own copy of the constants. So a constant
//! moves too if it points into the block, or if something in the block points to it.

use ferrocl_abi::signature::INITIALIZER;
use rustc_hash::{FxHashMap, FxHashSet};

use super::space;
use crate::Failure;
use crate::llvm::{Builder, Convention, Layout, Linkage, Module, TypeKind, Val};

const SYMBOL_PREFIX: &str = "__ferrocl_global.";
/// The block is aligned to a page.
const MAX_ALIGNMENT: u64 = 4096;

/// The variables that kernels, or a constructor, can change. The others are constant or local.
pub fn program_scope_variables(module: &Module) -> Vec<Val> {
    let mut variables = module.variables();
    variables.retain(|variable| {
        !variable.is_declaration()
            && !variable.is_read_only()
            && variable.linkage() != Linkage::LLVMAppendingLinkage
            && variable.ty().address_space() != space::LOCAL
    });
    variables
}

pub fn size_and_alignment(layout: Layout, variable: Val) -> (u64, u64) {
    let contents = variable.global_type();
    (layout.size(contents), variable.alignment().max(layout.alignment(contents)).into())
}

/// The functions that construct C++ variables, in the order in which they must run.
pub fn constructors(module: &Module) -> Vec<Val> {
    let list = module.variable("llvm.global_ctors").and_then(Val::initializer);
    let with_priority = |entry: Val| match entry.operands()[..] {
        [priority, function, ..] if function.is_function() => {
            Some((priority.constant_bits()?, function))
        }
        _ => None,
    };
    let mut entries: Vec<_> =
        list.into_iter().flat_map(Val::operands).filter_map(with_priority).collect();
    entries.sort_by_key(|&(priority, _)| priority);
    entries.into_iter().map(|(_, function)| function).collect()
}

/// Gives each variable its offset in the block, and returns the block's size.
pub fn place(module: &Module, constructors: &[Val]) -> Result<u64, Failure> {
    let moved = variables_to_move(module);
    if moved.is_empty() && constructors.is_empty() {
        return Ok(0);
    }
    if module.function(INITIALIZER).is_some() {
        return Err(Failure(format!("error: the name '{INITIALIZER}' is reserved\n")));
    }
    write_initializer(module, &moved, constructors);

    let mut end = 0_u64;
    for variable in moved {
        let (size, alignment) = size_and_alignment(Layout::of(module), variable);
        let offset = end.checked_next_multiple_of(alignment).filter(|_| alignment <= MAX_ALIGNMENT);
        let placed = offset.and_then(|offset| Some((offset, offset.checked_add(size.max(1))?)));
        let Some((offset, new_end)) = placed else {
            let reason = format!("too large, or aligned to more than {MAX_ALIGNMENT} bytes");
            return Err(Failure(format!("error: a program-scope variable is {reason}\n")));
        };
        end = new_end;
        variable.set_initializer(None);
        variable.rename(&format!("{SYMBOL_PREFIX}{offset}"));
        variable.set_read_only(false);
        variable.set_linkage(Linkage::LLVMExternalLinkage);
    }
    Ok(end.max(1))
}

fn variables_to_move(module: &Module) -> Vec<Val> {
    let mut pending = program_scope_variables(module);
    if pending.is_empty() {
        return Vec::new();
    }
    let mut variables = module.variables();
    let mut neighbours: FxHashMap<Val, Vec<Val>> = FxHashMap::default();
    for &variable in &variables {
        for target in variable.initializer().into_iter().flat_map(pointed_to) {
            neighbours.entry(variable).or_default().push(target);
            neighbours.entry(target).or_default().push(variable);
        }
    }
    let mut moved = FxHashSet::default();
    while let Some(variable) = pending.pop() {
        if moved.insert(variable) {
            pending.extend(neighbours.get(&variable).into_iter().flatten());
        }
    }
    variables.retain(|variable| !variable.is_declaration() && moved.contains(variable));
    variables
}

fn pointed_to(constant: Val) -> Vec<Val> {
    let mut globals = Vec::new();
    constant.collect_globals(&mut globals);
    globals
}

fn write_initializer(module: &Module, variables: &[Val], constructors: &[Val]) {
    let b = Builder::new(module);
    let kernel = b.add_function(INITIALIZER, b.function_type(b.void(), &[]));
    kernel.set_convention(Convention::SPIR_KERNEL);
    b.start(kernel);
    for &variable in variables {
        if let Some(contents) = variable.initializer() {
            fill(module, &b, variable, contents);
        }
    }
    for &constructor in constructors {
        b.call_function(constructor, &[]);
    }
    b.ret(None);
}

/// Writes `constant` to `address`, in zeroed memory: plain data in bulk, and each pointer alone.
fn fill(module: &Module, b: &Builder, address: Val, constant: Val) {
    if constant.is_null() || constant.is_undefined() {
        return;
    }
    let (ty, layout) = (constant.ty(), Layout::of(module));
    if !matches!(ty.kind(), TypeKind::LLVMArrayTypeKind | TypeKind::LLVMStructTypeKind) {
        b.store(address, constant);
    } else if pointed_to(constant).is_empty() {
        let source = module.add_constant("initial", constant, space::CONSTANT);
        let (size, volatile) = (b.constant(b.int(64), layout.size(ty)), b.int(1).zero());
        let overloads = [address.ty(), source.ty(), size.ty()];
        b.intrinsic("llvm.memcpy", &overloads, &[address, source, size, volatile]);
    } else {
        for (index, member) in (0..).zip(constant.operands()) {
            fill(module, b, b.offset(address, layout.member_offset(ty, index) as i64), member);
        }
    }
}
