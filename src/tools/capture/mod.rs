//! Records launches, each in a folder that is enough to run it again.

mod arguments;
pub mod manifest;
mod program;
mod store;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use self::arguments::{Block, Described};
use self::manifest::{Data, Manifest};
pub use self::program::quoted;
use self::store::{CaptureError, Folder, Store};
use super::history::History;
use super::{Tools, file_stem};
use crate::config::CONFIG;
use crate::process::announce;
use crate::runtime::Kernel;
use crate::runtime::launch::Range;
use crate::runtime::objects::kernel::Arguments;
use crate::runtime::objects::program::KernelCode;

pub struct Recorder {
    store: Store,
    /// Empty for all.
    kernels: Vec<String>,
    launches: Vec<u64>,
    /// Launches of those kernels so far.
    count: AtomicU64,
    has_stopped: AtomicBool,
}

/// A launch that is enqueued, and will be recorded when it runs.
pub struct Recording {
    recorder: &'static Recorder,
    number: u64,
    kernel: String,
    history: Arc<History>,
    range: manifest::Range,
    described: Described,
    caveats: Vec<String>,
}

impl Recorder {
    pub(super) fn from_environment() -> Option<Self> {
        let config = &*CONFIG.tools;
        Some(Self {
            store: Store::new(config.capture.clone()?, config.capture_bytes),
            kernels: config.capture_kernels.clone(),
            launches: config.capture_launches.clone(),
            count: AtomicU64::new(0),
            has_stopped: AtomicBool::new(false),
        })
    }

    /// The launch's number, if it is wanted.
    fn choose(&self, kernel: &String) -> Option<u64> {
        let is_named = self.kernels.is_empty() || self.kernels.contains(kernel);
        let number = is_named.then(|| self.count.fetch_add(1, Relaxed) + 1)?;
        (self.launches.is_empty() || self.launches.contains(&number)).then_some(number)
    }

    fn give_up(&self, number: u64, kernel: &str, error: &CaptureError) {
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
    pub(crate) fn prepare(
        tools: &'static Tools,
        kernel: &Kernel,
        code: &KernelCode,
        arguments: &Arguments,
        range: &Range,
    ) -> Option<Self> {
        let (recorder, name) = (tools.recorder.as_ref()?, &kernel.signature().name);
        let number = recorder.choose(name).filter(|_| !recorder.has_stopped.load(Relaxed))?;
        let history = tools.histories.of(code.tiers.ir()).ok_or(CaptureError::UnknownProgram);
        let parts = history.and_then(|it| Ok((it, arguments::describe(kernel, arguments)?)));
        let (history, described) =
            parts.inspect_err(|it| recorder.give_up(number, name, it)).ok()?;
        let sizes = |all: [u64; 3]| all.map(|it| it as usize)[..range.dimensions as usize].to_vec();
        let caveats = [
            (code.has_globals(), "program-scope variables start at their initial values"),
            (
                arguments.reaches_further,
                "memory that the kernel reaches through stored pointers is missing",
            ),
        ];
        Some(Self {
            recorder,
            number,
            kernel: name.clone(),
            history,
            range: manifest::Range {
                offset: sizes(range.offset),
                global: sizes(range.global),
                local: range.local.map(sizes),
            },
            described,
            caveats: caveats.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect(),
        })
    }

    /// The launch runs whether or not it can be recorded. The manifest is first written before it
    /// does, so that a kernel that crashes or hangs can be replayed too.
    pub(crate) fn around<T, E>(self, launch: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let give_up = |error| self.recorder.give_up(self.number, &self.kernel, &error);
        if self.recorder.has_stopped.load(Relaxed) {
            return launch();
        }
        let name = format!("{:04}-{}", self.number, file_stem(&self.kernel));
        let Ok(folder) = self.recorder.store.new_folder(&name).map_err(give_up) else {
            return launch();
        };
        let begun = self.save_before(&folder);
        let outcome = launch();
        let ended = match (begun, &outcome) {
            (Ok(manifest), Ok(_)) => self.save_after(&folder, manifest),
            (begun, _) => begun.map(drop),
        };
        if ended.map_err(give_up).is_err() {
            folder.discard();
        }
        outcome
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
