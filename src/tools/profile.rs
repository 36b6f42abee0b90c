//! Saves the samples of running kernels, for `ferrocl profile` to place on source lines.
//!
//! The application runs the code that it always does. Line tables come later: the command has each
//! hot piece of code compiled once more with them, from the [`Origin`] that is saved here.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use blake3::Hash;
use ferrocl_abi::protocol::{self, CodeSettings, GenerateRequest, Tier};
use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::target::Target;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{profiler, tools};
use crate::config::CONFIG;
use crate::devices::cpu::execution::LoadedCode;
use crate::devices::cpu::sampler::{self, Histogram};
use crate::jit::toolchain::{CodeOrder, Ir};
use crate::process::{PerProcess, announce};
use crate::sync::lock;

/// The ending of each file that holds a [`Samples`].
pub const SAMPLES_EXTENSION: &str = "samples";

/// What one process has measured so far. Times are in nanoseconds, summed over threads.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Samples {
    /// The time in build calls.
    pub building: u64,
    /// The time that launches waited for the compiler, by program and kernel.
    pub waits: HashMap<(Hash, String), u64>,
    /// Each piece of code that has samples.
    pub codes: Vec<CodeSamples>,
}

/// The samples of one piece of code.
#[derive(Clone, Serialize, Deserialize)]
pub struct CodeSamples {
    /// The hash of its program.
    pub program: Hash,
    /// Its kernel's name.
    pub kernel: String,
    /// What kind of code it is.
    pub tier: Tier,
    /// The file with its [`Origin`].
    pub origin: PathBuf,
    /// Offsets from its entry, each with a time.
    pub times: Vec<(i64, u64)>,
    /// The time in functions of the driver or of the C library.
    pub outside: u64,
}

/// What a piece of code was made from.
#[derive(Serialize, Deserialize)]
pub struct Origin {
    /// What the compiler was asked.
    pub request: GenerateRequest,
    /// The shared object that ran.
    pub object: ByteBuf,
    /// The program's source files, with their text.
    pub files: Vec<(PathBuf, String)>,
}

pub(crate) struct Profiler {
    folder: PathBuf,
    state: PerProcess<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Without its `codes`.
    samples: Samples,
    watched: Vec<Watched>,
}

struct Watched {
    ir: Arc<Ir>,
    kernel: KernelSignature,
    target: Target,
    settings: CodeSettings,
    tier: Tier,
    /// Until the origin is saved.
    object: Option<ByteBuf>,
    histogram: Arc<Histogram>,
}

impl Profiler {
    pub(super) fn from_environment() -> Option<Self> {
        extern "C" fn at_exit() {
            save();
        }
        let folder = CONFIG.tools.profile.clone()?;
        // SAFETY: the handler does not unwind, and the library is never unloaded.
        unsafe { libc::atexit(at_exit) };
        Some(Self { folder, state: PerProcess::new() })
    }

    /// Has `code`, which was made for `order` and loaded from `object`, sampled whenever it runs.
    pub fn watch(&self, ir: &Arc<Ir>, order: CodeOrder, object: ByteBuf, code: &mut LoadedCode) {
        // A process that is killed loses only its last second.
        sampler::turn_on(save);
        lock(self.state()).watched.push(Watched {
            ir: Arc::clone(ir),
            kernel: order.kernel.clone(),
            target: order.target.clone(),
            settings: order.settings.clone(),
            tier: code.facts.tier,
            object: Some(object),
            histogram: code.start_sampling(),
        });
    }

    pub fn note_build(&self, nanoseconds: u64) {
        lock(self.state()).samples.building += nanoseconds;
    }

    pub fn note_wait(&self, ir: &Ir, kernel: &str, nanoseconds: u64) {
        *lock(self.state()).samples.waits.entry((ir.hash(), kernel.into())).or_default() +=
            nanoseconds;
    }

    fn state(&self) -> &Mutex<State> {
        self.state.get_or_init(Mutex::default)
    }

    fn save(&self) -> io::Result<()> {
        let Some(state) = self.state.get() else { return Ok(()) };
        let (mut state, process) = (lock(state), std::process::id());
        let mut samples = state.samples.clone();
        std::fs::create_dir_all(&self.folder)?;
        for (number, code) in state.watched.iter_mut().enumerate() {
            let (times, outside) = (code.histogram.times(), code.histogram.outside());
            if times.is_empty() && outside == 0 {
                continue;
            }
            let origin = self.folder.join(format!("{process}-{number}.origin"));
            if let Some(object) = code.object.take() {
                self.write(&origin, &code.origin(object))?;
            }
            let (program, kernel) = (code.ir.hash(), code.kernel.name.clone());
            samples.codes.push(CodeSamples {
                program,
                kernel,
                tier: code.tier,
                origin,
                times,
                outside,
            });
        }
        self.write(&self.folder.join(format!("{process}.{SAMPLES_EXTENSION}")), &samples)
    }

    /// Replaces the file whole, since the process may be killed at any time.
    fn write(&self, path: &Path, contents: &impl Serialize) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        protocol::send(&mut file, contents)?;
        file.persist(path).map(drop::<File>).map_err(|failure| failure.error)
    }
}

impl Watched {
    fn origin(&self, object: ByteBuf) -> Origin {
        let Self { ir, kernel, target, settings, .. } = self;
        let history = tools().and_then(|tools| tools.histories.of(ir));
        Origin {
            request: CodeOrder { ir, kernel, target, settings }.request(),
            object,
            files: history.map(|history| history.files()).unwrap_or_default(),
        }
    }
}

fn save() {
    if let Ok(Some(Err(error))) = std::panic::catch_unwind(|| profiler().map(Profiler::save)) {
        announce(format_args!("cannot save the profile: {error}"));
    }
}
