//! Compiles each `.cl` file under `src/` to bitcode for each variant, and indexes the results.
//!
//! A result is named by a hash of all that it depends on: the compiler, the flags, the text of the
//! file and its headers, and those variant macros that this text mentions. So a rebuild compiles
//! only what changed, and variants share the files in which they do not differ.

#[path = "build/index.rs"]
mod index;
#[path = "build/llvm.rs"]
mod llvm;
#[path = "build/source.rs"]
mod source;
#[path = "build/tools.rs"]
mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, thread};

use source::Source;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Each macro, with the method of `ferrocl_abi::target::Variant` that gives its value.
const MACROS: [(&str, &str); 4] = [
    ("FERROCL_HAS_FMA", "has_fma"),
    ("FERROCL_HAS_ROUNDING", "has_rounding"),
    ("FERROCL_HAS_HALF_CONVERSION", "has_half_conversion"),
    ("FERROCL_HAS_ESTIMATES", "has_estimates"),
];

/// The generated code asserts that this table agrees with `ferrocl_abi`.
const VARIANTS: [(&str, [bool; 4]); 6] = [
    ("sse2", [false, false, false, false]),
    ("sse41", [false, true, false, false]),
    ("avx", [false, true, false, false]),
    ("avx2", [true, true, true, false]),
    ("avx512", [true, true, true, true]),
    ("neon", [true, true, true, false]),
];

/// One run of Clang.
struct Job<'a> {
    source: &'a Source,
    defines: Vec<String>,
}

/// A source file, with its bitcode file for each of [`VARIANTS`] that is built.
struct Member<'a> {
    source: &'a Source,
    bitcode: Vec<Option<PathBuf>>,
}

fn main() {
    if let Err(error) = build() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

fn build() -> Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=include");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let store = out.join("bitcode");
    fs::create_dir_all(&store)?;

    let selected = selected_variants()?;
    let compiler = tools::compiler_identity()?;
    let sources = source::find_all(Path::new("src"))?;
    let mut jobs = BTreeMap::new();
    let mut members = Vec::new();
    for source in &sources {
        let bitcode = VARIANTS.iter().map(|(name, values)| {
            selected.contains(name).then(|| {
                let defines = defines(source, values);
                let mut hasher = DefaultHasher::new();
                (&compiler, &source.path, &source.text, &defines).hash(&mut hasher);
                let path = store.join(format!("{:016x}.bc", hasher.finish()));
                jobs.insert(path.clone(), Job { source, defines });
                path
            })
        });
        members.push(Member { source, bitcode: bitcode.collect() });
    }

    for entry in fs::read_dir(&store)? {
        let path = entry?.path();
        if !jobs.contains_key(&path.with_extension("bc")) {
            fs::remove_file(path)?;
        }
    }
    jobs.retain(|bitcode, _| !tools::is_compiled(bitcode));
    run_in_parallel(jobs)?;
    Ok(fs::write(out.join("index.rs"), index::generate(&members)?)?)
}

fn selected_variants() -> Result<BTreeSet<&'static str>> {
    println!("cargo::rerun-if-env-changed=FERROCL_VARIANTS");
    let all = VARIANTS.map(|(name, _)| name);
    let list = env::var("FERROCL_VARIANTS").unwrap_or_default();
    if list.trim().is_empty() {
        return Ok(all.into());
    }
    let find = |wanted: &str| {
        all.into_iter().find(|name| *name == wanted).ok_or_else(|| {
            format!("FERROCL_VARIANTS: `{wanted}` is not one of {}", all.join(", ")).into()
        })
    };
    list.split(',').map(str::trim).map(find).collect()
}

fn defines(source: &Source, values: &[bool]) -> Vec<String> {
    let mentioned = MACROS.iter().zip(values).filter(|((name, _), _)| source.text.contains(name));
    mentioned.map(|((name, _), value)| format!("-D{name}={}", u8::from(*value))).collect()
}

fn run_in_parallel(jobs: BTreeMap<PathBuf, Job>) -> Result<()> {
    let queue = Mutex::new(jobs);
    let next = || queue.lock().expect("no thread panics with the lock").pop_first();
    let work = || -> Result<()> {
        while let Some((bitcode, job)) = next() {
            tools::compile(&job.source.path, &job.defines, &bitcode)?;
        }
        Ok(())
    };
    let threads: usize = env::var("NUM_JOBS")?.parse()?;
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
    })
}
