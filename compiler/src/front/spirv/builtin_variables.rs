//! Built-in variables. A function that mentions one gets a private copy, filled by the work-item
//! functions, so any cast or access chain works on it.

use rspirv::spirv::{BuiltIn, Decoration};

use super::parse::Id;
use super::translator::{Translator, Value};
use super::types::{INT, LONG, PRIVATE_POINTER, Scalar, Type};
use super::{Result, constants};

enum Shape {
    /// The function takes a dimension.
    PerDimension,
    Whole(Type),
}

fn function_of(builtin: u32) -> Result<(&'static str, Shape)> {
    let mask = Shape::Whole(Type::Vector(Scalar::Int(32), 4));
    Ok(match BuiltIn::from_u32(builtin).ok_or("its built-in is unknown")? {
        BuiltIn::GlobalInvocationId => ("get_global_id", Shape::PerDimension),
        BuiltIn::GlobalSize => ("get_global_size", Shape::PerDimension),
        BuiltIn::GlobalOffset => ("get_global_offset", Shape::PerDimension),
        BuiltIn::LocalInvocationId => ("get_local_id", Shape::PerDimension),
        BuiltIn::WorkgroupSize => ("get_local_size", Shape::PerDimension),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", Shape::PerDimension),
        BuiltIn::WorkgroupId => ("get_group_id", Shape::PerDimension),
        BuiltIn::NumWorkgroups => ("get_num_groups", Shape::PerDimension),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", Shape::Whole(LONG)),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", Shape::Whole(LONG)),
        BuiltIn::WorkDim => ("get_work_dim", Shape::Whole(INT)),
        BuiltIn::SubgroupSize => ("get_sub_group_size", Shape::Whole(INT)),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", Shape::Whole(INT)),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", Shape::Whole(INT)),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", Shape::Whole(INT)),
        BuiltIn::SubgroupId => ("get_sub_group_id", Shape::Whole(INT)),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", Shape::Whole(INT)),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", mask),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", mask),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", mask),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", mask),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", mask),
        other => return Err(format!("the built-in {other:?} is not supported")),
    })
}

impl Translator<'_> {
    pub fn builtin_variable(&mut self, ty: Type, builtin: u32) -> Result<Value> {
        function_of(builtin)?;
        Ok(Value::new(ty, self.fresh_name()))
    }

    /// If `id` is a built-in variable, makes sure that this function's copy exists.
    pub fn prepare_builtin_variable(&mut self, id: Id) -> Result<()> {
        let Some(builtin) = self.decoration_word(id, Decoration::BuiltIn) else { return Ok(()) };
        let variable = self.values[&id].clone();
        if variable.is_constant() || !self.body()?.builtin_variables.insert(id) {
            return Ok(());
        }
        let start = self.body()?.lines.len();
        let ty = self.pointee(&variable.ty)?;
        let contents = match function_of(builtin)? {
            (name, Shape::Whole(result)) => self.call(&result, name, &[])?,
            (name, Shape::PerDimension) => {
                let each =
                    (0..3).map(|axis| self.call(&LONG, name, &[constants::int(axis).unsigned()]));
                let each = each.collect::<Result<_>>()?;
                self.construct(&Type::Vector(Scalar::Int(64), 3), each)?
            }
        };
        let contents = self.resize(&contents, &ty, "zext")?;
        let copy = self.compute(&PRIVATE_POINTER, format_args!("alloca {ty}"))?;
        self.run(format_args!("store {contents}, {copy}"))?;
        let is_private = matches!(variable.ty, Type::Pointer { space: 0, .. });
        let cast = if is_private { "bitcast" } else { "addrspacecast" };
        self.run(format_args!("{} = {cast} {copy} to {}", variable.text, variable.ty))?;
        self.move_to_entry(start)
    }

    /// Moves the lines from `start` on to the function's first block.
    pub fn move_to_entry(&mut self, start: usize) -> Result<()> {
        let body = self.body()?;
        body.entry.extend(body.lines.drain(start..));
        Ok(())
    }
}
