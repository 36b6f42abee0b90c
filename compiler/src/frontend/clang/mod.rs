//! The front end for OpenCL C and C++ for OpenCL.

mod command_line;
mod files;
mod text;

use ferrocl_abi::protocol::CompileRequest;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::TargetTriple;

use self::files::Files;
use self::text::Text;
use super::{TRIPLE, Unit};
use crate::Failure;
use crate::shim::{self, Arguments, Bytes, Sink};

pub fn compile<'c, 'a>(
    context: &'c Context,
    request: &CompileRequest,
    source: &[u8],
    headers: impl Iterator<Item = (&'a str, &'a [u8])>,
) -> Result<Unit<'c>, Failure> {
    let arguments = Arguments::new(command_line::arguments(request)?)?;
    let source = Text::new(source);
    let mut files = Files::new(&request.directory, headers);
    let (mut log, mut reads_clock) = (Sink::default(), false);
    // SAFETY: all that is passed outlives the call, and `Text` has a NUL after its end.
    let module = unsafe {
        shim::ferrocl_clang_compile(
            context.raw(),
            arguments.pointers.as_ptr(),
            arguments.pointers.len(),
            c"<source>".as_ptr(),
            Bytes::new(source.bytes()),
            (&raw mut files).cast(),
            &mut log,
            &mut reads_clock,
        )
    };
    let log = log.into_text();
    if module.is_null() {
        return Err(Failure(log));
    }
    // SAFETY: the shim hands over a module of `context`.
    let module = unsafe { Module::new(module) };
    // The shim hid the architecture from Clang's code generator.
    module.set_triple(&TargetTriple::create(TRIPLE));
    Ok(Unit { module, log, dependencies: files.dependencies, cacheable: !reads_clock })
}
