//! Keeps what a debugger needs of a kernel that was built with `-g`.
//!
//! Such a kernel is inlined but not optimized, and runs one work-item at a time. Its variables
//! stay in the private block, where each work-item has its own. The work-group function keeps the
//! current address of each in a stack slot, and tells the debugger to look through that.

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::ir::{self, Function, Location, Op, Storage, Type};
use crate::llvm::debug::{self, DebugBuilder, Declaration, Meta};
use crate::llvm::{self, Builder, Module, Val};

/// What the debugger shows, and the primitive behind it.
const IDS: [(&str, &str); 3] = [
    ("__global_id", "__ferrocl_global_id"),
    ("__local_id", "__ferrocl_local_id"),
    ("__group_id", "__ferrocl_group_id"),
];

pub fn is_requested(module: &Module) -> bool {
    debug::units(module).iter().any(|unit| unit.describe().contains("emissionKind: FullDebug"))
}

/// The part of a kernel's debug information that exists before it is lifted.
pub struct Source {
    pub units: Vec<Val>,
    /// Stands for the work-group function.
    pub function: Meta,
    /// For the code around the kernel's own.
    pub nowhere: Meta,
    /// The stack slots of `IDS`.
    ids: [Val; 3],
}

impl Source {
    /// Prepares `entry`, which calls `kernel`, for inlining.
    pub fn attach(module: &Module, entry: Val, kernel: Val) -> Option<Self> {
        let units = debug::units(module);
        let (function, nowhere) =
            DebugBuilder::new(module).artificial_function("work-group", kernel.subprogram()?);
        let (builder, first) = (Builder::new(module), entry.instructions()[0]);
        let wide = builder.int(64);
        let slots = IDS.map(|_| {
            builder.insert_before(first);
            builder.stack_slot(wide.array(3))
        });
        builder.insert_before(first);
        for (&slot, (_, primitive)) in slots.iter().zip(IDS) {
            let declared =
                llvm::functions(module).into_iter().find(|known| known.name() == primitive);
            let declare =
                || builder.add_function(primitive, builder.function_type(wide, &[builder.int(32)]));
            let primitive = declared.unwrap_or_else(declare);
            for axis in 0..3 {
                let id = builder.call(wide, primitive, &[builder.i32(axis)]);
                builder.store(builder.element(wide, slot, builder.i32(axis)), id);
            }
        }
        entry.set_subprogram(function);
        entry.instructions().into_iter().for_each(|inst| inst.set_location(nowhere));
        Some(Self { units, function, nowhere, ids: slots })
    }

    /// The variables of the inlined kernel, with the ids added to each of its frames.
    pub fn variables(&self, module: &Module, entry: Val) -> Vec<(Val, Declaration)> {
        let mut variables: Vec<_> =
            entry.instructions().into_iter().flat_map(Val::declarations).collect();
        let (builder, mut frames) = (DebugBuilder::new(module), FxHashSet::default());
        for (_, sibling) in variables.clone() {
            if sibling.frame().is_some_and(|frame| frames.insert(frame)) {
                let ids = IDS.map(|(name, _)| builder.triple_beside(name, sibling));
                variables.extend(self.ids.into_iter().zip(ids));
            }
        }
        variables
    }
}

pub struct DebugInfo {
    pub source: Source,
    pub locations: SecondaryMap<Location, Option<Meta>>,
    /// In the order of their `Op::Watch` numbers.
    pub variables: Vec<(Storage, Declaration)>,
}

impl DebugInfo {
    /// Publishes the addresses of the variables wherever another work-item may take over.
    pub fn watch_variables(&self, kernel: &mut Function) {
        let publish = |builder: &mut ir::Builder| {
            builder.location = Location::default();
            for (number, &(storage, _)) in (0..).zip(&self.variables) {
                let address = builder.push(Op::Storage(storage), &[], Type::Ptr);
                builder.push(Op::Watch(number), &[address], Type::Void);
            }
        };
        ir::Builder::rewrite(kernel, |builder, value| {
            builder.append(value);
            if builder.function[value].op == Op::Barrier {
                publish(builder);
            }
        });
        publish(&mut ir::Builder::new(kernel, ir::ENTRY));
    }
}
