//! Keeps in memory the parsed headers that programs keep starting with.
//!
//! Array libraries build hundreds of small programs behind the same `#include` lines, and parsing
//! those takes several times as long as the rest. A source's *preamble* is its first directives, up
//! to the last such line. Even an empty one stands for OpenCL C's own header.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::rc::Rc;

use ferrocl_abi::protocol::Dependency;

use super::Job;
use super::files::Files;
use crate::shim::{self, Bytes};

/// Precompiling costs about as much as parsing twice, so a preamble is first parsed this often.
const PLAIN_BUILDS: u32 = 2;
const MOST_REMEMBERED: usize = 8;

pub struct Preamble {
    precompiled: NonNull<c_void>,
    dependencies: Vec<Dependency>,
}

enum State {
    Seen(u32),
    Ready(Rc<Preamble>),
    Unfit,
}

thread_local! {
    /// The preambles that were seen, with the most recently used last.
    static KNOWN: RefCell<Vec<(blake3::Hash, State)>> = RefCell::default();
}

/// The job's preamble if it is worth having precompiled, and the files behind it as they are now.
pub fn for_job(job: &Job) -> Option<(Rc<Preamble>, Files)> {
    // Embedded headers are no dependencies, so a change in them would go unseen.
    if !job.headers.is_empty() {
        return None;
    }
    let key = key(job);
    KNOWN.with_borrow_mut(|known| {
        let index = known.iter().position(|entry| entry.0 == key);
        let mut state = match index.map_or(State::Seen(0), |index| known.remove(index).1) {
            State::Seen(PLAIN_BUILDS) => {
                Preamble::new(job).map_or(State::Unfit, |it| State::Ready(Rc::new(it)))
            }
            State::Seen(times) => State::Seen(times + 1),
            settled => settled,
        };
        let mut found = None;
        if let State::Ready(preamble) = &state {
            let mut files = job.files();
            match files.agree_with(&preamble.dependencies) {
                true => found = Some((Rc::clone(preamble), files)),
                false => state = State::Seen(1),
            }
        }
        if known.len() == MOST_REMEMBERED {
            known.remove(0);
        }
        known.push((key, state));
        found
    })
}

fn key(job: &Job) -> blake3::Hash {
    let source = job.source.bytes();
    // SAFETY: `Text` has a NUL after its end.
    let size = unsafe { shim::ferrocl_clang_preamble_size(Bytes::new(source)) };
    let options = job.options.iter().map(String::as_bytes);
    let mut hasher = blake3::Hasher::new();
    for part in options.chain([job.directory, &source[..size]]) {
        hasher.update(&part.len().to_le_bytes()).update(part);
    }
    hasher.finalize()
}

impl Preamble {
    fn new(job: &Job) -> Option<Self> {
        let mut files = job.files();
        // SAFETY: the input outlives the call, and the result refers to none of it.
        let precompiled = unsafe { shim::ferrocl_clang_precompile(&job.input(&mut files)) };
        Some(Self { precompiled: NonNull::new(precompiled)?, dependencies: files.dependencies })
    }

    pub fn raw(&self) -> *const c_void {
        self.precompiled.as_ptr()
    }
}

impl Drop for Preamble {
    fn drop(&mut self) {
        // SAFETY: the shim made it, and no compilation is using it.
        unsafe { shim::ferrocl_clang_drop_preamble(self.precompiled.as_ptr()) };
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use ferrocl_abi::options::BuildOptions;
    use ferrocl_abi::protocol::{CompileRequest, Source};

    use super::*;
    use crate::llvm::Context;

    const HEADER: &str = "#pragma once\n\
        constant int first[] = {sizeof(__FILE__), __LINE__};\n\
        static float twice(float x) { return mad(x, 2.0f, 0.0f); }\n\
        inline __attribute__((noinline)) float sum(float x) { return x * x + 1; }\n\
        inline kernel void other(global int *p) { *p = first[0]; }\n";
    const KERNEL: &str = "kernel void k(global float *p) {\n\
        p[__COUNTER__] = twice(*p) * sum(*p) + first[1] + __LINE__ + sizeof(__FILE__); }";

    fn request(directory: &Path, options: &str) -> CompileRequest {
        CompileRequest {
            source: Source::OpenClC { text: Vec::new().into(), headers: Vec::new() },
            options: BuildOptions::parse(options).unwrap(),
            directory: directory.as_os_str().as_bytes().to_vec().into(),
            executable: true,
            language_features: Vec::new(),
        }
    }

    fn job<'a>(request: &'a CompileRequest, source: &str) -> Job<'a> {
        Job::new(request, source.as_bytes(), Vec::new(), &Default::default()).unwrap()
    }

    fn once_familiar(job: &Job) -> Option<(Rc<Preamble>, Files)> {
        (0..PLAIN_BUILDS).for_each(|_| assert!(for_job(job).is_none()));
        for_job(job)
    }

    fn result(job: &Job, preamble: Option<&Preamble>, files: Files) -> (String, Vec<Dependency>) {
        let context = Context::create();
        let unit = job.run(&context, preamble, files).unwrap_or_else(|log| panic!("{log}"));
        (unit.module.to_string(), unit.dependencies)
    }

    #[test]
    fn a_preamble_has_the_effect_of_its_text() {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("a.h"), HEADER).unwrap();
        let starts = [
            HEADER.trim_start_matches("#pragma once"),
            "#include \"a.h\"\n",
            "#include <a.h> /* one\ntwo */\n#define LATE\n",
            "#include <a.h>\nconstant int between = 1;\n#include \"./a.h\"\n",
            "#if 1\n#include \"a.h\"\n#else\n#error\n#endif\n",
            "#if 0\n#include \"absent.h\"\n#else\nconstant int n = 1;\n#include \"a.h\"\n#endif\n",
            "#pragma OPENCL FP_CONTRACT OFF\n#include \"a.h\"\n",
        ];
        for options in ["", "-I absent", "-g", "-cl-std=CL3.0", "-cl-std=CLC++2021"] {
            for start in starts {
                let request = request(directory.path(), options);
                let job = job(&request, &format!("{start}{KERNEL}"));
                let (preamble, files) = once_familiar(&job).expect(start);
                let plain = result(&job, None, job.files());
                assert_eq!(result(&job, Some(&preamble), files), plain, "{options} {start}");
                KNOWN.take();
            }
        }
    }

    #[test]
    fn what_a_preamble_would_forget_is_parsed_each_time() {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("a.h"), HEADER).unwrap();
        fs::write(directory.path().join("open.h"), "constant int n =").unwrap();
        fs::write(directory.path().join("clock.h"), "constant char t[] = __TIME__;").unwrap();
        fs::write(directory.path().join("warning.h"), "#warning every time").unwrap();
        let request = request(directory.path(), "");
        for line in [
            "#line 100",
            "#include \"warning.h\"",
            "#if __COUNTER__\n#endif",
            "#pragma clang diagnostic error \"-Wunused\"",
            "#pragma push_macro(\"M_PI_F\")",
            "#include \"open.h\"",
            "#include \"clock.h\"",
        ] {
            let source = format!("{line}\n#include \"a.h\"\n{KERNEL}");
            let job = job(&request, &source);
            assert!(once_familiar(&job).is_none(), "{line}");
        }
    }

    #[test]
    fn a_header_that_is_edited_or_hidden_ends_its_preamble() {
        for changed in ["late/a.h", "early/a.h"] {
            let directory = tempfile::tempdir().unwrap();
            let path = |name| directory.path().join(name);
            ["early", "late"].map(path).iter().for_each(|folder| fs::create_dir(folder).unwrap());
            fs::write(path("late/a.h"), "#define N 1").unwrap();
            let request = request(directory.path(), "-I early -I late");
            let job = job(&request, "#include <a.h>\nconstant int n = N;");
            assert!(once_familiar(&job).is_some());
            fs::write(path(changed), "#define N 2").unwrap();
            assert!(for_job(&job).is_none(), "{changed}");
        }
    }
}
