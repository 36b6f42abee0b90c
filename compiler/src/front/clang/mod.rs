//! The front end for OpenCL C and C++ for OpenCL.

pub(super) mod command_line;
mod files;
mod late_builtins;
mod preamble;
mod text;

use std::ffi::c_void;
use std::ptr;

use ferrocl_abi::protocol::CompileRequest;

use self::files::Files;
use self::late_builtins::Families;
use self::preamble::Preamble;
use self::text::Text;
use super::{TRIPLE, TranslationUnit};
use crate::Failure;
use crate::llvm::{Context, Module};
use crate::shim::{self, Arguments, Bytes, Input, Sink};

/// One source, with all that decides what Clang makes of it.
struct Job<'a> {
    options: Vec<String>,
    arguments: Arguments,
    source: Text,
    directory: &'a [u8],
    headers: Vec<(&'a str, &'a [u8])>,
}

pub fn compile<'c, 'a>(
    context: &'c Context,
    request: &'a CompileRequest,
    source: &[u8],
    headers: impl Iterator<Item = (&'a str, &'a [u8])>,
) -> Result<TranslationUnit<'c>, Failure> {
    let (headers, mut families) = (Vec::from_iter(headers), Families::default());
    loop {
        let job = Job::new(request, source, headers.clone(), &families)?;
        // Diagnostics come only from a build without a preamble, so that they never depend on
        // earlier builds.
        let result = preamble::for_job(&job)
            .and_then(|(preamble, files)| job.run(context, Some(&preamble), files).ok())
            .filter(|unit| unit.log.is_empty())
            .map_or_else(|| job.run(context, None, job.files()), Ok);
        match result {
            Err(Failure(log)) if families.add_missing(&log) => {}
            result => return result,
        }
    }
}

impl<'a> Job<'a> {
    fn new(
        request: &'a CompileRequest,
        source: &[u8],
        headers: Vec<(&'a str, &'a [u8])>,
        families: &Families,
    ) -> Result<Self, Failure> {
        let options = [command_line::arguments(request)?, families.arguments()].concat();
        let arguments = Arguments::new(options.iter().map(String::as_str))?;
        Ok(Self {
            options,
            arguments,
            source: Text::new(source),
            directory: &request.directory,
            headers,
        })
    }

    fn files(&self) -> Files {
        Files::new(self.directory, self.headers.iter().copied())
    }

    fn input(&self, files: &mut Files) -> Input<'_> {
        Input {
            arguments: self.arguments.pointers.as_ptr(),
            argument_count: self.arguments.pointers.len(),
            name: c"<source>".as_ptr(),
            source: Bytes::new(self.source.bytes()),
            files: ptr::from_mut(files).cast::<c_void>(),
        }
    }

    fn run<'c>(
        &self,
        context: &'c Context,
        preamble: Option<&Preamble>,
        mut files: Files,
    ) -> Result<TranslationUnit<'c>, Failure> {
        let (input, preamble) =
            (self.input(&mut files), preamble.map_or(ptr::null(), Preamble::raw));
        let (mut log, mut reads_clock) = (Sink::default(), false);
        // SAFETY: all that is passed outlives the call, and `Text` has a NUL after its end.
        let module = unsafe {
            shim::ferrocl_clang_compile(context.raw(), &input, preamble, &mut log, &mut reads_clock)
        };
        let log = log.into_text();
        // SAFETY: the shim hands over a module of `context`, or null.
        let Some(module) = (unsafe { Module::from_raw(context, module) }) else {
            return Err(Failure(log));
        };
        // The shim hid the architecture from Clang's code generator.
        module.set_triple(TRIPLE);
        Ok(TranslationUnit {
            module,
            log,
            dependencies: files.dependencies,
            cacheable: !reads_clock,
        })
    }
}
