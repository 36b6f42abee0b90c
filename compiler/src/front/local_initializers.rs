//! Gives local variables their initial values, which only SPIR-V can state.
//!
//! Local memory is new for each work-group, so a kernel starts by copying the values there.

use super::call_graph::CallGraph;
use super::space;
use crate::llvm::{Builder, Layout, Module, Val};

const COPY: &str = "_Z21async_work_group_copyPU3AS3hPU3AS1Khm9ocl_event";
const BARRIER: &str = "_Z7barrierj";
const CLK_LOCAL_MEM_FENCE: u32 = 1;

pub fn lower(module: &Module, graph: &CallGraph, kernels: &[Val]) {
    let b = Builder::new(module);
    let mut copies = Vec::new();
    for variable in module.variables() {
        let is_local = variable.ty().address_space() == space::LOCAL;
        if let Some(value) = variable.initializer().filter(|it| is_local && !it.is_undefined()) {
            copies.push((variable, module.add_constant("initial", value, space::GLOBAL)));
            variable.set_initializer(Some(value.ty().undefined()));
        }
    }
    if copies.is_empty() {
        return;
    }
    for &kernel in kernels {
        let reached = graph.reached_from(kernel);
        let mut needed = copies.clone();
        needed.retain(|copy| reached.iter().any(|&(global, _)| global == copy.0));
        b.insert_before(kernel.instructions()[0]);
        for &(variable, source) in &needed {
            let size = b.constant(b.int(64), Layout::of(module).size(variable.global_type()));
            let arguments = [variable, source, size, b.pointer().zero()];
            let ty = b.function_type(b.pointer(), &arguments.map(Val::ty));
            b.call_function(module.declare(COPY, ty), &arguments);
        }
        if !needed.is_empty() {
            b.call_procedure(module, BARRIER, &[b.i32(CLK_LOCAL_MEM_FENCE)]);
        }
    }
}
