//! Moves program-scope variables into the program's block, and writes the kernel that fills it.
//!
//! Each kernel is a shared object of its own, with its own copy of the constants. So a constant
//! moves too if it points into the block, or if something in the block points to it.

use ferrocl_abi::signature::INITIALIZER;
use inkwell::builder::{Builder, BuilderError};
use inkwell::module::{Linkage, Module};
use inkwell::targets::TargetData;
use inkwell::types::AnyTypeEnum;
use inkwell::values::{BasicValueEnum, FunctionValue, GlobalValue, PointerValue};
use inkwell::{AddressSpace, llvm_sys};
use rustc_hash::{FxHashMap, FxHashSet};

use super::space;
use crate::Failure;
use crate::llvm::checked::{SPIR_FUNCTION, SPIR_KERNEL, Value};

const SYMBOL_PREFIX: &str = "__ferrocl_global.";
/// The block is aligned to a page.
const MAX_ALIGNMENT: u64 = 4096;

pub fn address_space(variable: &GlobalValue) -> AddressSpace {
    variable.as_pointer_value().get_type().get_address_space()
}

pub fn is_in(variable: &GlobalValue, space: u32) -> bool {
    AddressSpace::try_from(space) == Ok(address_space(variable))
}

/// Whether kernels, or a constructor, can change it. Other variables are plain constants.
pub fn is_program_scope(variable: &GlobalValue) -> bool {
    !variable.is_declaration()
        && !variable.is_constant()
        && variable.get_linkage() != Linkage::Appending
        && !is_in(variable, space::LOCAL)
}

pub fn size_and_alignment(layout: &TargetData, variable: &GlobalValue) -> (u64, u64) {
    let contents = variable.get_value_type();
    let alignment = variable.get_alignment().max(layout.get_abi_alignment(&contents));
    (layout.get_abi_size(&contents), alignment.into())
}

/// The functions that construct C++ variables, in the order in which they must run.
pub fn take_constructors<'c>(module: &Module<'c>) -> Vec<FunctionValue<'c>> {
    let list =
        module.get_global("llvm.global_ctors").and_then(|list| Value::of(list).initializer());
    let mut entries: Vec<_> = list
        .into_iter()
        .flat_map(Value::operands)
        .filter_map(|entry| {
            let mut fields = entry.operands();
            Some((fields.next()?.as_integer()?, fields.next()?.as_function()?))
        })
        .collect();
    entries.sort_by_key(|&(priority, _)| priority);
    entries.into_iter().map(|(_, function)| function).collect()
}

/// Gives the size of the block.
pub fn place<'c>(
    module: &Module<'c>,
    layout: &TargetData,
    constructors: &[FunctionValue<'c>],
) -> Result<u64, Failure> {
    let moved = variables_to_move(module);
    if moved.is_empty() && constructors.is_empty() {
        return Ok(0);
    }
    if module.get_function(INITIALIZER).is_some() {
        return Err(Failure(format!("error: the name '{INITIALIZER}' is reserved\n")));
    }
    write_initializer(module, layout, &moved, constructors)
        .map_err(|error| Failure(format!("error: cannot initialize variables: {error}\n")))?;

    let mut end = 0_u64;
    for variable in moved {
        let (size, alignment) = size_and_alignment(layout, &variable);
        let offset = end.checked_next_multiple_of(alignment).filter(|_| alignment <= MAX_ALIGNMENT);
        let placed = offset.and_then(|offset| Some((offset, offset.checked_add(size.max(1))?)));
        let Some((offset, new_end)) = placed else {
            let reason = format!("too large, or aligned to more than {MAX_ALIGNMENT} bytes");
            return Err(Failure(format!("error: a program-scope variable is {reason}\n")));
        };
        end = new_end;
        Value::of(variable).remove_initializer();
        Value::of(variable).rename(&format!("{SYMBOL_PREFIX}{offset}"));
        variable.set_constant(false);
        variable.set_linkage(Linkage::External);
    }
    Ok(end.max(1))
}

fn variables_to_move<'c>(module: &Module<'c>) -> Vec<GlobalValue<'c>> {
    let mut pending: Vec<_> =
        module.get_globals().filter(is_program_scope).map(Value::of).collect();
    if pending.is_empty() {
        return Vec::new();
    }
    let mut neighbours: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for variable in module.get_globals().map(Value::of) {
        for target in pointed_to(variable.initializer()) {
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
    let is_moved = |v: &GlobalValue<'c>| !v.is_declaration() && moved.contains(&Value::of(*v));
    module.get_globals().filter(is_moved).collect()
}

fn pointed_to(constant: Option<Value>) -> Vec<Value> {
    let mut globals = Vec::new();
    constant.into_iter().for_each(|constant| constant.collect_globals(&mut globals));
    globals
}

fn write_initializer<'c>(
    module: &Module<'c>,
    layout: &TargetData,
    variables: &[GlobalValue<'c>],
    constructors: &[FunctionValue<'c>],
) -> Result<(), BuilderError> {
    let context = module.get_context();
    let kernel = module.add_function(INITIALIZER, context.void_type().fn_type(&[], false), None);
    kernel.set_call_conventions(SPIR_KERNEL);
    let filler = Filler { module, layout, builder: context.create_builder() };
    filler.builder.position_at_end(context.append_basic_block(kernel, ""));
    for &variable in variables {
        if let Some(value) = Value::of(variable).initializer() {
            filler.fill(variable.as_pointer_value(), 0, value)?;
        }
    }
    for &constructor in constructors {
        filler.builder.build_call(constructor, &[], "")?.set_call_convention(SPIR_FUNCTION);
    }
    filler.builder.build_return(None).map(drop)
}

struct Filler<'a, 'c> {
    module: &'a Module<'c>,
    layout: &'a TargetData,
    builder: Builder<'c>,
}

impl<'c> Filler<'_, 'c> {
    /// Copies plain data in bulk, and stores each address by itself.
    fn fill(
        &self,
        base: PointerValue<'c>,
        offset: u64,
        value: Value<'c>,
    ) -> Result<(), BuilderError> {
        if value.is_zero_or_undefined() {
            return Ok(());
        }
        let value_type = value.value_type();
        let is_aggregate = value_type.is_array_type() || value_type.is_struct_type();
        if is_aggregate && !pointed_to(Some(value)).is_empty() {
            for (index, element) in (0..).zip(value.operands()) {
                let inner = match value_type {
                    AnyTypeEnum::StructType(fields) => {
                        self.layout.offset_of_element(&fields, index)
                    }
                    _ => Some(u64::from(index) * self.layout.get_abi_size(&element.value_type())),
                };
                self.fill(base, offset + inner.unwrap_or_default(), element)?;
            }
            return Ok(());
        }

        let context = self.module.get_context();
        let long = |value| context.i64_type().const_int(value, false);
        // SAFETY: the offset lies in the variable, and an initializer is a first-class value.
        let (target, value) = unsafe {
            (base.const_gep(context.i8_type(), &[long(offset)]), BasicValueEnum::new(value.raw()))
        };
        if is_aggregate {
            let space = AddressSpace::try_from(space::CONSTANT).ok();
            let source = self.module.add_global(value.get_type(), space, "initial");
            source.set_initializer(&value);
            source.set_constant(true);
            source.set_linkage(Linkage::Private);
            let size = long(self.layout.get_store_size(&value_type));
            self.builder.build_memcpy(target, 1, source.as_pointer_value(), 1, size)?;
        } else {
            let store = self.builder.build_store(target, value)?;
            // SAFETY: the value is a store.
            unsafe { llvm_sys::core::LLVMSetAlignment(Value::of(store).raw(), 1) };
        }
        Ok(())
    }
}
