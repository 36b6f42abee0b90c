//! Closes a module, so that nothing more can be linked to it and each kernel can be compiled alone.

use ferrocl_abi::signature::ProgramSignature;

use super::call_graph::CallGraph;
use super::tidy::KERNEL_BODY_PREFIX;
use super::{blocks, globals, libm, local_initializers, recursion, signature};
use crate::llvm::{Layout, Linkage, Module, Val};
use crate::{Failure, debug};

/// Keeps a program's own `memcpy` or `dot` apart from the one that LLVM or a builtin means.
const USER_SUFFIX: &str = ".user";

pub fn close(module: &Module) -> Result<ProgramSignature, Failure> {
    let blocks = blocks::lower(module)?;
    let mut kernels = module.functions();
    kernels.retain(|function| function.is_kernel());
    kernels.iter().for_each(|&kernel| redirect_calls(module, kernel));
    let (layout, constructors) = (Layout::of(module), globals::constructors(module));
    let roots = [&kernels[..], &constructors, &globals::program_scope_variables(module)].concat();
    libm::replace_undefined_functions(module);
    let graph = CallGraph::new(layout, &roots).or_else(|_| {
        recursion::remove(module, &roots);
        CallGraph::new(layout, &roots)
    })?;
    local_initializers::lower(module, &graph, &kernels);

    let describe = |kernel| signature::describe(layout, &graph, kernel);
    kernels.retain(|&kernel| blocks.iter().all(|block| block.kernel != kernel));
    let kernels: Vec<_> = kernels.into_iter().map(describe).collect::<Result<_, _>>()?;
    let blocks = blocks.iter().map(|block| describe(block.kernel).map(|it| block.complete(it)));
    let blocks = blocks.collect::<Result<_, _>>()?;
    let explains_refusals =
        kernels.iter().any(|kernel| kernel.uses_device_queues) && debug::is_requested(module);
    internalize(module);
    let globals_bytes = globals::place(module, &constructors)?;
    Ok(ProgramSignature { kernels, globals_bytes, blocks, explains_refusals })
}

/// A SPIR-V module calls a kernel of another module by the kernel's own name.
fn redirect_calls(module: &Module, kernel: Val) {
    if let Some(body) = module.function(&format!("{KERNEL_BODY_PREFIX}{}", kernel.name())) {
        kernel.replace_uses(body);
    }
}

fn internalize(module: &Module) {
    for global in module.globals().into_iter().filter(|global| !global.is_declaration()) {
        global.forget_placement();
        match global.linkage() {
            _ if global.is_kernel() => global.set_linkage(Linkage::LLVMExternalLinkage),
            // `llvm.used` and its kin are only lists for a linker.
            Linkage::LLVMAppendingLinkage => _ = global.delete_if_unused(),
            Linkage::LLVMPrivateLinkage => {}
            _ => {
                global.make_internal();
                global.rename(&(global.name() + USER_SUFFIX));
            }
        }
    }
}
