//! The functions that a module may import with no other module to define them.

use super::Result;
use super::declarations::global_symbol;
use super::functions::Function;
use super::translator::{Translator, Value, list, quoted};
use super::types::{INT, LONG, Type};
use crate::front::signature::FROM_IL;
use crate::front::{builtins, intrinsics, libm, space};

/// What SYCL's `assert` calls, by `cl_intel_devicelib_assert`. It takes the expression, the file,
/// the line and the function, and then the three global and the three local ids.
const ASSERT_FAIL: &str = "__devicelib_assert_fail";
const ASSERT_FORMAT: &str = "%s:%d: %s: global id: [%lu,%lu,%lu], local id: [%lu,%lu,%lu] \
    Assertion `%s` failed.\n\0";

pub fn is_provided(symbol: &str) -> bool {
    symbol == ASSERT_FAIL
        || intrinsics::is_supported(symbol)
        || libm::is_known(symbol)
        || builtins::describe(symbol).is_some()
}

impl Translator<'_> {
    /// Writes a function that has no body in this module. `head` is its result, name and parameters.
    pub fn import(&mut self, function: &Function, head: &str, parameters: &[Value]) -> Result<()> {
        let is_text = |value: &Value| matches!(value.ty, Type::Pointer { .. });
        match parameters {
            [expression, file, line, name, ids @ ..]
                if function.symbol == global_symbol(ASSERT_FAIL)
                    && [expression, file, name].into_iter().all(is_text)
                    && line.ty == INT
                    && ids.iter().map(|id| &id.ty).eq([&LONG; 6]) =>
            {
                let printed = [file, line, name].into_iter().chain(ids).chain([expression]);
                self.define_assert(head, &list(printed))
            }
            _ => self.declare(format_args!("declare {head} \"{FROM_IL}\"")),
        }
    }

    /// A failed assertion prints its message and ends the work-item. The definition is weak, so
    /// that one which is linked in takes its place.
    fn define_assert(&mut self, head: &str, printed: &str) -> Result<()> {
        let (space, length, text) = (space::CONSTANT, ASSERT_FORMAT.len(), quoted(ASSERT_FORMAT));
        self.declare(format_args!(
            "@assert.format = private addrspace({space}) constant [{length} x i8] c{text}"
        ))?;
        let print = self.printf_call(&format!("ptr addrspace({space}) @assert.format, {printed}"));
        self.declare(format_args!("define weak {head} {{ {print} unreachable }}"))
    }

    /// Declares `printf`, and returns the instruction that calls it with `arguments`.
    pub fn printf_call(&mut self, arguments: &str) -> String {
        let parameters = format!("(ptr addrspace({}), ...)", space::CONSTANT);
        let declaration = format!("declare spir_func i32 @printf{parameters}\n");
        self.support.insert(global_symbol("printf"), declaration);
        format!("call spir_func i32 {parameters} @printf({arguments})")
    }
}
