//! Makes `unreachable` and traps end the work-item.
//!
//! Julia and Rust end a failed bounds check that way. LLVM would take the check for always true.

use crate::llvm::{self, Builder, Module, Opcode, Place, Val};

/// The function whose call ends the work-item. LLVM knows nothing of it, so it keeps the path there.
pub const END_WORK_ITEM: &str = "ferrocl.end_work_item";

/// Puts a call of [`END_WORK_ITEM`] before each `unreachable`, and in place of each trap.
pub fn end_work_items(module: &Module) {
    let builder = Builder::new(module);
    let functions = llvm::functions(module);
    let end = builder.add_function(END_WORK_ITEM, builder.function_type(builder.void(), &[]));
    for attribute in ["noreturn", "nounwind", "cold"] {
        end.add_attribute(Place::Function, attribute, 0);
    }
    for function in functions {
        // A function that says so and returns all the same goes on to its caller's `unreachable`.
        function.remove_attribute(Place::Function, "noreturn");
        for inst in function.instructions() {
            let callee = inst.called_function();
            callee.inspect(|_| inst.remove_attribute(Place::Function, "noreturn"));
            let is_trap = callee.is_some_and(|callee| callee.name() == "llvm.trap");
            let is_end = inst.opcode() == Some(Opcode::LLVMUnreachable)
                && !(function.subprogram().is_some() && follows_cleanups(inst));
            if is_trap || is_end {
                builder.insert_before(inst);
                builder.call(builder.void(), end, &[]);
            }
            if is_trap {
                inst.erase();
            }
        }
    }
}

/// Whether `unreachable` is only the default of the switches by which Clang leaves scopes. Those
/// read a variable that is only ever set to constants, and their default alone has no source line.
fn follows_cleanups(unreachable: Val) -> bool {
    let holds_cases = |variable: Val| {
        let sets_constant = |user: Val| match user.opcode() {
            Some(Opcode::LLVMStore) => user.operand(0).is_constant(),
            opcode => opcode == Some(Opcode::LLVMLoad),
        };
        variable.opcode() == Some(Opcode::LLVMAlloca)
            && variable.users().into_iter().all(sets_constant)
    };
    let leaves_scope = |branch: Val| {
        branch.opcode() == Some(Opcode::LLVMSwitch)
            && branch.operand(0).opcode() == Some(Opcode::LLVMLoad)
            && holds_cases(branch.operand(0).operand(0))
    };
    let block = unreachable.block();
    let branches = block.branches_to();
    unreachable.location().is_none()
        && block.instructions().eq([unreachable])
        && !branches.is_empty()
        && branches.into_iter().all(leaves_scope)
}
