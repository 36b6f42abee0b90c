//! Every environment variable of the driver. `docs/environment.md` lists them.
//!
//! Each field of [`CONFIG`] is read once, when it is first needed, so an application may still set
//! a variable after it has listed the platforms.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use ferrocl_abi::protocol::{PassOptions, Tier};

use crate::process::announce;

const MAX_WIDTH: u32 = 256;

/// What the environment asks of the driver.
pub struct Config {
    /// `FERROCL_LOG`.
    pub log: LazyLock<LogLevel>,
    /// `FERROCL_DEVICE_TYPE`: whether the device calls itself a GPU.
    pub poses_as_gpu: LazyLock<bool>,
    /// `FERROCL_CPU`: the target of kernels.
    pub cpu: LazyLock<Option<String>>,
    /// `FERROCL_THREADS`: a limit on the compute units.
    pub threads: LazyLock<Option<usize>>,
    /// `FERROCL_MEMORY_MIB`: a limit on the memory that the device reports.
    pub memory_mib: LazyLock<Option<usize>>,
    /// The variables that steer compilation.
    pub jit: LazyLock<JitConfig>,
    /// The variables that turn tools on.
    pub tools: LazyLock<ToolsConfig>,
}

/// The configuration of this process.
pub static CONFIG: Config = Config {
    log: LazyLock::new(|| match raw("FERROCL_LOG") {
        Some(level) if level == "debug" => LogLevel::Debug,
        Some(level) if level != "off" => LogLevel::Error,
        _ => LogLevel::Off,
    }),
    poses_as_gpu: LazyLock::new(|| {
        raw("FERROCL_DEVICE_TYPE").is_some_and(|name| name.eq_ignore_ascii_case("gpu"))
    }),
    cpu: LazyLock::new(|| Some(raw("FERROCL_CPU")?.to_string_lossy().into())),
    threads: LazyLock::new(|| positive("FERROCL_THREADS")),
    memory_mib: LazyLock::new(|| positive("FERROCL_MEMORY_MIB")),
    jit: LazyLock::new(JitConfig::read),
    tools: LazyLock::new(ToolsConfig::read),
};

/// How much the driver prints to standard error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    /// Nothing.
    Off,
    /// The reason for each error.
    Error,
    /// Also each piece of code that is loaded.
    Debug,
}

/// What optimized code assumes of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specialize {
    /// Nothing.
    None,
    /// What holds of the launch, and in time the values of some arguments.
    Auto,
    /// Also the value of every scalar argument, from the first launch.
    All,
}

/// How code is made and kept.
#[derive(Clone, Debug)]
pub struct JitConfig {
    /// `FERROCL_TIER`, which `FERROCL_VERIFY` overrides. None lets measured time decide.
    pub tier: Option<Tier>,
    /// `FERROCL_WIDTH`: work-items in a packet, in place of the compiler's choice.
    pub width: Option<u32>,
    /// `FERROCL_SKIP_PASSES`, `FERROCL_VERIFY_IR` and `FERROCL_QUICK_BACK_END`.
    pub passes: PassOptions,
    /// `FERROCL_LINE_TABLES`: whether optimized code tells profilers its source lines.
    pub line_tables: bool,
    /// `FERROCL_SPECIALIZE`.
    pub specialize: Specialize,
    /// `FERROCL_CACHE_DIR`, or the folder that `XDG_CACHE_HOME` or `HOME` implies.
    pub cache_folder: Option<PathBuf>,
    /// `FERROCL_CACHE_MIB`.
    pub cache_bytes: u64,
    /// `FERROCL_COMPILER_SECONDS`: the limit for one request.
    pub compiler_time: Duration,
    /// `FERROCL_COMPILER_MIB`: the limit for one compiler process.
    pub compiler_bytes: u64,
}

impl JitConfig {
    fn read() -> Self {
        let tiers =
            [("quick", Some(Tier::Quick)), ("optimized", Some(Tier::Optimized)), ("auto", None)];
        let specialize =
            [("none", Specialize::None), ("auto", Specialize::Auto), ("all", Specialize::All)];
        let width = parsed("FERROCL_WIDTH", "a power of two up to 256", |text| {
            u32::from_str(text).ok().filter(|&width| width.is_power_of_two() && width <= MAX_WIDTH)
        });
        let compiler_time = seconds("FERROCL_COMPILER_SECONDS");
        let cache_folder = path("FERROCL_CACHE_DIR").or_else(|| {
            let home = raw("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
            Some(home.or_else(|| Some(path("HOME")?.join(".cache")))?.join("ferrocl"))
        });
        Self {
            tier: match CONFIG.tools.verify {
                Some(_) => Some(Tier::Optimized),
                None => one_of("FERROCL_TIER", &tiers).flatten(),
            },
            width,
            passes: PassOptions {
                skipped: list("FERROCL_SKIP_PASSES", "names, with commas"),
                printed: Vec::new(),
                verify: switch("FERROCL_VERIFY_IR"),
                quick_with_llvm: one_of(
                    "FERROCL_QUICK_BACK_END",
                    &[("cranelift", false), ("llvm", true)],
                ) == Some(true),
            },
            line_tables: switch("FERROCL_LINE_TABLES"),
            specialize: one_of("FERROCL_SPECIALIZE", &specialize).unwrap_or(Specialize::Auto),
            cache_folder,
            cache_bytes: bytes("FERROCL_CACHE_MIB", 1024),
            compiler_time: compiler_time.unwrap_or(Duration::from_secs(600)),
            compiler_bytes: bytes("FERROCL_COMPILER_MIB", 4096),
        }
    }
}

/// Which tools are on, and where they write.
#[derive(Clone, Debug)]
pub struct ToolsConfig {
    /// `FERROCL_TRACE`.
    pub trace: Option<TraceOutput>,
    /// `FERROCL_TIMELINE`: a file.
    pub timeline: Option<PathBuf>,
    /// `FERROCL_DUMP`: a folder.
    pub dump: Option<PathBuf>,
    /// `FERROCL_CAPTURE`: a folder.
    pub capture: Option<PathBuf>,
    /// `FERROCL_CAPTURE_KERNELS`. Empty for all.
    pub capture_kernels: Vec<String>,
    /// `FERROCL_CAPTURE_LAUNCHES`. Empty for all.
    pub capture_launches: Vec<u64>,
    /// `FERROCL_CAPTURE_MIB`.
    pub capture_bytes: u64,
    /// `FERROCL_CHECK`.
    pub check: bool,
    /// `FERROCL_CHECK_REPORT`: a file.
    pub check_report: Option<PathBuf>,
    /// `FERROCL_VERIFY`: a folder for captures. None while `check` is on.
    pub verify: Option<PathBuf>,
    /// `FERROCL_VERIFY_REPORT`: a file.
    pub verify_report: Option<PathBuf>,
    /// `FERROCL_PROFILE`: a folder for samples.
    pub profile: Option<PathBuf>,
    /// `FERROCL_CATCH`: whether a kernel that crashes fails its command, and not the process.
    pub catch: bool,
    /// `FERROCL_TIME_LIMIT`: for one launch.
    pub time_limit: Option<Duration>,
}

/// Where the log of calls and launches goes.
#[derive(Clone, Debug)]
pub enum TraceOutput {
    /// To standard error.
    StandardError,
    /// To the end of this file.
    File(PathBuf),
}

impl ToolsConfig {
    fn read() -> Self {
        let trace = raw("FERROCL_TRACE").and_then(|value| match value.to_str() {
            Some("0") => None,
            Some("1") => Some(TraceOutput::StandardError),
            _ => Some(TraceOutput::File(value.into())),
        });
        let check = switch("FERROCL_CHECK");
        Self {
            trace,
            timeline: path("FERROCL_TIMELINE"),
            dump: path("FERROCL_DUMP"),
            capture: path("FERROCL_CAPTURE"),
            capture_kernels: list("FERROCL_CAPTURE_KERNELS", "names, with commas"),
            capture_launches: list("FERROCL_CAPTURE_LAUNCHES", "numbers, with commas"),
            capture_bytes: bytes("FERROCL_CAPTURE_MIB", 4096),
            check,
            check_report: path("FERROCL_CHECK_REPORT"),
            verify: path("FERROCL_VERIFY").filter(|_| !check),
            verify_report: path("FERROCL_VERIFY_REPORT"),
            profile: path("FERROCL_PROFILE"),
            catch: switch("FERROCL_CATCH"),
            time_limit: seconds("FERROCL_TIME_LIMIT"),
        }
    }
}

/// An empty variable counts as unset.
fn raw(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// A mistyped value is reported, since it would otherwise seem to have no effect.
fn parsed<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let value = raw(name)?;
    let parsed = value.to_str().and_then(|text| parse(text.trim()));
    if parsed.is_none() {
        announce(format_args!("ignoring {name}={}: expected {expected}", value.display()));
    }
    parsed
}

fn one_of<T: Copy>(name: &str, choices: &[(&str, T)]) -> Option<T> {
    let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
    let (last, others) = words.split_last()?;
    parsed(name, &format!("{} or {last}", others.join(", ")), |text| {
        choices.iter().find(|(word, _)| *word == text).map(|(_, value)| *value)
    })
}

fn switch(name: &str) -> bool {
    one_of(name, &[("0", false), ("1", true)]).unwrap_or(false)
}

fn positive(name: &str) -> Option<usize> {
    parsed(name, "a positive whole number", |text| text.parse().ok().filter(|&number| number > 0))
}

fn seconds(name: &str) -> Option<Duration> {
    parsed(name, "a positive number", |text| {
        Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|time| !time.is_zero())
    })
}

/// The variable is in MiB.
fn bytes(name: &str, default_mib: u64) -> u64 {
    let parse = |text: &str| u64::from_str(text).ok()?.checked_mul(1 << 20);
    parsed(name, "a whole number of MiB", parse).unwrap_or(default_mib << 20)
}

fn list<T: FromStr>(name: &str, expected: &str) -> Vec<T> {
    let parse = |text: &str| text.split(',').map(|item| item.trim().parse().ok()).collect();
    parsed(name, expected, parse).unwrap_or_default()
}

/// The path is made absolute, since the application may change its working directory.
fn path(name: &str) -> Option<PathBuf> {
    std::path::absolute(raw(name)?).ok()
}
