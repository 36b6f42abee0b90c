//! Turns an object file into a shared object that keeps the promises of [`ferrocl_abi::frame`].

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::thread;

use ferrocl_abi::frame::IMPORTS;
use object::{Object, ObjectSection, ObjectSymbol, SectionFlags, elf};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::Failure;
use crate::shim::{self, Arguments, Sink};

const OPTIONS: &[&str] = &[
    "ld.lld",
    "-shared",
    "-Bsymbolic",
    "--threads=1",
    "--eh-frame-hdr",
    "--hash-style=gnu",
    "-O0",
    "-znow",
    "-zrelro",
    "-znoexecstack",
];

/// A shared object is at most this many times its object file, and its own headers. Each symbol,
/// relocation and gap for alignment that it has stems from one that takes room in the object file.
const MOST_GROWTH: usize = 6;
const HEADERS: usize = 8 << 10;

/// Names this process's descriptors, since lld takes only paths.
const DESCRIPTORS: &str = "/proc/self/fd";

/// lld keeps global state.
static LINKER: Mutex<()> = Mutex::new(());

/// Links an object file. As a side effect, lld resets LLVM's command-line options to their defaults.
pub fn link_shared(object: &[u8]) -> Result<Vec<u8>, Failure> {
    check(object).map_err(failure)?;
    if Path::new(DESCRIPTORS).is_dir() { link_in_memory(object) } else { link_in_folder(object) }
}

/// For a system with no `/proc`.
fn link_in_folder(object: &[u8]) -> Result<Vec<u8>, Failure> {
    let folder = tempfile::TempDir::with_prefix("ferrocl-")
        .map_err(|error| failure(format!("with no /proc it needs a folder in TMPDIR: {error}")))?;
    let [from, to] = ["kernel.o", "kernel.so"].map(|name| folder.path().join(name));
    fs::write(&from, object).map_err(failure)?;
    run(&from.to_string_lossy(), &to.to_string_lossy())?;
    fs::read(to).map_err(failure)
}

fn link_in_memory(object: &[u8]) -> Result<Vec<u8>, Failure> {
    let mut input = File::from(memfd_create(c"kernel.o", MemfdFlags::CLOEXEC).map_err(failure)?);
    input.write_all(object).map_err(failure)?;
    // For a regular file, even one in memory, lld would make a temporary one beside it.
    let (mut reader, writer) = io::pipe().map_err(failure)?;
    // SAFETY: the descriptor is open, and the command takes no argument.
    let capacity = unsafe { libc::fcntl(writer.as_raw_fd(), libc::F_GETPIPE_SZ) };
    let mut read_all = move || {
        let mut shared = Vec::new();
        reader.read_to_end(&mut shared).map(|_| shared)
    };
    // A thread to empty the pipe would double the time of a small link.
    if usize::try_from(capacity).is_ok_and(|room| room >= MOST_GROWTH * object.len() + HEADERS) {
        run_on_descriptors(input.into(), writer.into())?;
        return read_all().map_err(failure);
    }
    thread::scope(|scope| {
        let output = thread::Builder::new().spawn_scoped(scope, read_all).map_err(failure)?;
        run_on_descriptors(input.into(), writer.into())?;
        output.join().map_err(|_| failure("its reader panicked"))?.map_err(failure)
    })
}

fn run_on_descriptors(input: OwnedFd, output: OwnedFd) -> Result<(), Failure> {
    let [from, to] = [&input, &output].map(|file| format!("{DESCRIPTORS}/{}", file.as_raw_fd()));
    run(&from, &to)
}

fn run(input: &str, output: &str) -> Result<(), Failure> {
    let arguments = Arguments::new(OPTIONS.iter().copied().chain([input, "-o", output]))?;
    let (mut log, mut can_run_again) = (Sink::default(), true);

    let _alone = LINKER.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the arguments are C strings, and no other thread is in lld.
    let linked = unsafe {
        shim::ferrocl_lld_link(
            arguments.pointers.as_ptr(),
            arguments.pointers.len(),
            &mut log,
            &mut can_run_again,
        )
    };
    // A panic ends the process, once it has answered.
    assert!(can_run_again, "{}", String::from_utf8_lossy(&log.0));
    if linked { Ok(()) } else { Err(failure(log.into_text())) }
}

fn failure(reason: impl std::fmt::Display) -> Failure {
    Failure(format!("error: cannot link the kernel's machine code: {reason}\n"))
}

fn check(object: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(object)?;
    for symbol in file.symbols().filter(ObjectSymbol::is_undefined) {
        let name = symbol.name()?;
        if !IMPORTS.contains(&name) && name != "_GLOBAL_OFFSET_TABLE_" {
            return Err(format!("it needs '{name}', which kernels may not import").into());
        }
    }
    for section in file.sections().filter(|section| section.size() > 0) {
        let name = section.name()?;
        let writable = matches!(
            section.flags(),
            SectionFlags::Elf { sh_flags } if sh_flags & u64::from(elf::SHF_WRITE) != 0
        );
        // Constants that hold addresses are written once, by the loader.
        if writable && !name.starts_with(".data.rel.ro") {
            return Err(format!("it has writable data in '{name}'").into());
        }
    }
    Ok(())
}
