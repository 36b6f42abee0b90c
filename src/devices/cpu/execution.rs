//! Runs work-groups of a compiled kernel on the calling thread.

use std::ffi::c_void;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use ferrocl_abi::check::Ledger;
use ferrocl_abi::frame::{Entry, Frame, HostCall};
use ferrocl_abi::protocol::Code;

use super::allocation::OutOfMemory;
use super::float_environment::FlushedDenormals;
use super::geometry::{self, Grid};
use super::guard;
use super::library::Library;
use super::sampler::Histogram;
use super::scratch::Scratch;

/// A kernel's machine code, mapped into the process.
pub struct LoadedCode {
    library: Library,
    /// What the compiler says of it. The object itself has been taken out.
    pub facts: Code,
    /// The size of its shared object.
    pub object_bytes: u64,
    histogram: Option<Arc<Histogram>>,
}

impl LoadedCode {
    /// Loads the code of `kernel`. `file` is where the cache has the same object.
    pub fn new(mut code: Code, file: Option<&Path>, kernel: &str) -> io::Result<Self> {
        let object_bytes = code.object.len() as u64;
        let library = Library::load(&std::mem::take(&mut code.object), file, kernel)?;
        Ok(Self { library, facts: code, object_bytes, histogram: None })
    }

    /// Has each run of the code sampled, and returns where the samples go.
    pub fn start_sampling(&mut self) -> Arc<Histogram> {
        let histogram = Histogram::new(self.library.entry() as usize, self.object_bytes as usize);
        Arc::clone(self.histogram.insert(Arc::new(histogram)))
    }

    /// Returns the stack that a thread needs to run it.
    pub fn stack_bytes(&self) -> usize {
        self.facts.memory.stack as usize
    }
}

/// The memory that each work-group finds filled with zeros, for `cl_khr_initialize_memory`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ZeroedMemory {
    /// Its local memory.
    pub local: bool,
    /// The private memory of its work-items.
    pub private: bool,
}

/// What a kernel is given, apart from its range. Whoever makes one keeps alive what it points to.
pub struct Call {
    /// The argument block.
    pub arguments: Vec<u8>,
    /// The address of the program's block of variables.
    pub globals: usize,
    /// The size of the local block.
    pub local_bytes: u64,
    /// Whether the local block is filled with zeros before each group.
    pub zeroes_local: bool,
    /// The kernel's way back into the driver.
    pub host_call: HostCall,
    /// The first argument of `host_call`.
    pub host: usize,
}

/// The calling thread, ready to run groups of one launch. Like all of the driver, it relies on the
/// default floating-point modes.
pub struct Executor<'a> {
    frame: Frame,
    entry: Entry,
    flushes_denormals: bool,
    scratch: Scratch,
    call: &'a Call,
    histogram: Option<&'a Histogram>,
}

impl<'a> Executor<'a> {
    /// Takes the memory that the groups need on this thread.
    #[inline(always)]
    pub fn new(call: &'a Call, grid: &Grid, code: &'a LoadedCode) -> Result<Self, OutOfMemory> {
        let frame = Frame {
            global_size: grid.global,
            global_offset: grid.offset,
            local_size: grid.local,
            group_count: grid.groups,
            dimensions: grid.dimensions,
            arguments: call.arguments.as_ptr(),
            globals: ptr::with_exposed_provenance_mut(call.globals),
            local_bytes: call.local_bytes,
            private_bytes: code.facts.memory.private_bytes(grid.local).unwrap_or(u64::MAX),
            host_call: call.host_call,
            host: ptr::with_exposed_provenance(call.host),
            ledger: ptr::null_mut(),
        };
        Ok(Self {
            scratch: Scratch::new(frame.local_bytes, frame.private_bytes)?,
            frame,
            entry: code.library.entry(),
            flushes_denormals: code.facts.flushes_denormals,
            call,
            histogram: code.histogram.as_deref(),
        })
    }

    /// The addresses of this thread's local and private blocks, and of the margin between them.
    pub fn scratch(&self) -> Range<usize> {
        self.scratch.local.addr()..self.scratch.private.addr() + self.frame.private_bytes as usize
    }

    /// Gives every byte of the local and private blocks this value.
    pub fn fill_scratch(&mut self, byte: u8) {
        // SAFETY: the blocks belong to this executor, and no code is running on them.
        unsafe {
            self.scratch.local.write_bytes(byte, self.frame.local_bytes as usize);
            self.scratch.private.write_bytes(byte, self.frame.private_bytes as usize);
        }
    }

    /// Sets the first argument of the call's host function.
    pub fn set_host(&mut self, host: *const c_void) {
        self.frame.host = host;
    }

    /// Checked code needs one.
    pub fn set_ledger(&mut self, ledger: *mut Ledger) {
        self.frame.ledger = ledger;
    }

    /// Runs these groups, of which there is at least one.
    #[inline]
    pub fn run(&mut self, groups: Range<u64>) {
        assert!(
            groups.start < groups.end && groups.end <= geometry::volume(self.frame.group_count)
        );
        match self.histogram {
            None => self.run_groups(groups),
            Some(histogram) => histogram.during(|| self.run_groups(groups)),
        }
    }

    #[inline]
    fn run_groups(&mut self, groups: Range<u64>) {
        let _floats = self.flushes_denormals.then(FlushedDenormals::enter);
        if !self.call.zeroes_local {
            return self.enter(groups);
        }
        for group in groups {
            // SAFETY: the block belongs to this executor, and no code is running on it.
            unsafe { self.scratch.local.write_bytes(0, self.frame.local_bytes as usize) };
            self.enter(group..group + 1);
        }
    }

    #[inline]
    fn enter(&mut self, groups: Range<u64>) {
        let (local, private) = (self.scratch.local, self.scratch.private);
        // SAFETY: the code is loaded, and the frame, the blocks and the groups are as `Entry`
        // asks. Beyond that, a kernel is the application's own native code.
        unsafe {
            if guard::is_on() {
                return guard::run(self.call, self.entry, &self.frame, [local, private], groups);
            }
            (self.entry)(&self.frame, local, private, groups.start, groups.end);
        }
    }
}
