//! Records launches, each in a folder that is enough to run it again.

mod arguments;
pub mod manifest;
mod program;
mod store;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use self::arguments::{Block, Described};
use self::manifest::{Data, Manifest};
pub use self::program::quoted;
pub(crate) use self::store::CaptureError;
use self::store::{Folder, Store};
use super::history::History;
use super::{Tools, file_stem};
use crate::config::CONFIG;
use crate::process::announce;
use crate::runtime::Kernel;
use crate::runtime::launch::Range;
use crate::runtime::objects::kernel::Arguments;
use crate::runtime::objects::program::KernelCode;

/// Chooses launches, and writes their captures into one folder.
pub(crate) struct Recorder {
    store: Store,
    /// The kernels to record, or empty for all.
    kernels: Vec<String>,
    /// The numbers of the launches to record, or empty for all.
    launches: Vec<u64>,
    /// Launches of those kernels so far.
    count: AtomicU64,
    has_stopped: AtomicBool,
}

/// All that a capture says of a launch, apart from what its memory holds.
pub(crate) struct Description {
    kernel: String,
    history: Arc<History>,
    range: manifest::Range,
    described: Described,
    caveats: Vec<String>,
}

/// A launch that is enqueued, and will be recorded when it runs.
pub(crate) struct Recording {
    recorder: &'static Recorder,
    number: u64,
    description: Description,
}

impl Recorder {
    pub(super) fn from_environment() -> Option<Self> {
        let config = &*CONFIG.tools;
        Some(Self {
            kernels: config.capture_kernels.clone(),
            launches: config.capture_launches.clone(),
            ..Self::new(config.capture.clone()?)
        })
    }

    /// A recorder that chooses every launch.
    pub(super) fn new(root: PathBuf) -> Self {
        Self {
            store: Store::new(root, CONFIG.tools.capture_bytes),
            kernels: Vec::new(),
            launches: Vec::new(),
            count: AtomicU64::new(0),
            has_stopped: AtomicBool::new(false),
        }
    }

    /// Runs `launch`, whether or not it can be recorded, and returns its capture's folder too. The
    /// manifest is first written beforehand, so that a kernel that crashes or hangs can be replayed.
    pub(super) fn record<T, E>(
        &self,
        number: u64,
        description: &Description,
        launch: impl FnOnce() -> Result<T, E>,
    ) -> (Result<T, E>, Option<PathBuf>) {
        let give_up = |error| self.give_up(number, &description.kernel, &error);
        if self.has_stopped.load(Relaxed) {
            return (launch(), None);
        }
        let name = format!("{number:04}-{}", file_stem(&description.kernel));
        let Ok(folder) = self.store.new_folder(&name).map_err(give_up) else {
            return (launch(), None);
        };
        let begun = description.save_before(&folder);
        let outcome = launch();
        let ended = match (begun, &outcome) {
            (Ok(manifest), Ok(_)) => description.save_after(&folder, manifest),
            (begun, _) => begun.map(drop),
        };
        if ended.map_err(give_up).is_err() {
            folder.discard();
            return (outcome, None);
        }
        (outcome, Some(folder.path))
    }

    /// Counts a launch, and returns its number if it is wanted.
    fn choose(&self, kernel: &String) -> Option<u64> {
        let is_named = self.kernels.is_empty() || self.kernels.contains(kernel);
        let number = is_named.then(|| self.count.fetch_add(1, Relaxed) + 1)?;
        (self.launches.is_empty() || self.launches.contains(&number)).then_some(number)
    }

    /// Says why a launch is not captured, and stops recording if later ones cannot be either.
    pub(super) fn give_up(&self, number: u64, kernel: &str, error: &CaptureError) {
        let launch = format!("launch {number} (`{}`)", kernel.escape_debug());
        let reason = match error {
            CaptureError::Limit => format!(
                "the size limit of {} MiB is reached; raise it with --limit or FERROCL_CAPTURE_MIB",
                self.store.limit >> 20
            ),
            CaptureError::Write(..) => error.to_string(),
            _ => return announce(format_args!("{launch} is not captured: {error}")),
        };
        if !self.has_stopped.swap(true, Relaxed) {
            announce(format_args!("{launch} and later ones are not captured: {reason}"));
        }
    }
}

impl Recording {
    /// Returns none if the launch is not chosen, or cannot be recorded.
    pub fn prepare(
        tools: &'static Tools,
        kernel: &Kernel,
        code: &KernelCode,
        arguments: &Arguments,
        range: &Range,
    ) -> Option<Self> {
        let (recorder, name) = (tools.recorder.as_ref()?, &kernel.signature().name);
        let number = recorder.choose(name).filter(|_| !recorder.has_stopped.load(Relaxed))?;
        let description = Description::new(tools, kernel, code, arguments, range);
        let description = description.inspect_err(|it| recorder.give_up(number, name, it)).ok()?;
        Some(Self { recorder, number, description })
    }

    /// Runs `launch`, and records the memory before and after it.
    pub fn around<T, E>(&self, launch: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.recorder.record(self.number, &self.description, launch).0
    }
}

impl Description {
    pub fn new(
        tools: &Tools,
        kernel: &Kernel,
        code: &KernelCode,
        arguments: &Arguments,
        range: &Range,
    ) -> Result<Self, CaptureError> {
        let sizes = |all: [u64; 3]| all.map(|it| it as usize)[..range.dimensions as usize].to_vec();
        let caveats = [
            (code.has_globals(), "program-scope variables start at their initial values"),
            (
                arguments.reaches_further,
                "memory that the kernel reaches through stored pointers is missing",
            ),
        ];
        Ok(Self {
            kernel: kernel.signature().name.clone(),
            history: tools.histories.of(code.tiers.ir()).ok_or(CaptureError::UnknownProgram)?,
            range: manifest::Range {
                offset: sizes(range.offset),
                global: sizes(range.global),
                local: range.local.map(sizes),
            },
            described: arguments::describe(kernel, arguments)?,
            caveats: caveats.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect(),
        })
    }

    fn save_before(&self, folder: &Folder) -> Result<Manifest, CaptureError> {
        let save = |(index, block): (usize, &Block)| {
            let before = save_memory(folder, format!("memory-{index}.before"), block)?;
            Ok(manifest::Memory { kind: block.kind, before, after: None })
        };
        let manifest = Manifest {
            format: manifest::FORMAT.into(),
            version: manifest::VERSION,
            kernel: self.kernel.clone(),
            program: program::save(&self.history, folder)?,
            range: self.range.clone(),
            arguments: self.described.arguments.clone(),
            objects: self.described.objects.clone(),
            memory: self.described.memory.iter().enumerate().map(save).collect::<Result<_, _>>()?,
            caveats: self.caveats.clone(),
        };
        folder.save_manifest(&manifest).map(|()| manifest)
    }

    fn save_after(&self, folder: &Folder, mut manifest: Manifest) -> Result<(), CaptureError> {
        for (index, (block, memory)) in
            self.described.memory.iter().zip(&mut manifest.memory).enumerate()
        {
            memory.after = Some(save_memory(folder, format!("memory-{index}.after"), block)?);
        }
        folder.save_manifest(&manifest)
    }
}

fn save_memory(folder: &Folder, file: String, block: &Block) -> Result<Data, CaptureError> {
    let length = block.span.len();
    let mut copy = Vec::<u8>::new();
    if !folder.can_hold(length) || copy.try_reserve_exact(length).is_err() {
        return Err(CaptureError::Limit);
    }
    // SAFETY: the launch holds these bytes, and the room was reserved. A copy keeps the file true
    // to its hash even if another queue writes to them meanwhile.
    unsafe {
        copy.as_mut_ptr().copy_from(std::ptr::with_exposed_provenance(block.span.start), length);
        copy.set_len(length);
    }
    folder.save(file, &copy)
}
