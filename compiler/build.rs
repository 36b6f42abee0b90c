//! Builds the C++ shim, links Clang and lld, and copies Clang's OpenCL header for embedding.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const LLVM_MAJOR: u32 = 22;
/// The variable by which the `llvm-sys` crate, too, finds an LLVM that is not on the `PATH`.
const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";
const SOURCES: [&str; 3] = ["clang", "lld", "llvm"];
const HEADERS: [&str; 2] = ["shim/shim.h", "shim/files.h"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    build_shim(&out)?;

    let libraries = llvm_config(&["--libdir"])?;
    println!("cargo::rustc-link-search=native={libraries}");
    for library in ["static:-bundle=lldELF", "static:-bundle=lldCommon", "clang-cpp", "z", "zstd"] {
        println!("cargo::rustc-link-lib={library}");
    }

    let header = format!("{libraries}/clang/{LLVM_MAJOR}/include/opencl-c-base.h");
    println!("cargo::rerun-if-changed={header}");
    fs::copy(header, out.join("opencl-c-base.h"))?;
    Ok(())
}

fn llvm_config(arguments: &[&str]) -> Result<String> {
    let program = match env::var_os(PREFIX_VARIABLE) {
        Some(prefix) => Path::new(&prefix).join("bin/llvm-config"),
        None => format!("llvm-config-{LLVM_MAJOR}").into(),
    };
    let output = Command::new(&program).args(arguments).output().map_err(|error| {
        format!(
            "{}: {error}; install LLVM {LLVM_MAJOR} or set {PREFIX_VARIABLE}",
            program.display()
        )
    })?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn build_shim(out: &Path) -> Result<()> {
    let mut build = cc::Build::new();
    build.cpp(true).warnings(false).debug(false).opt_level(1);
    if env::var_os("CXX").is_none() {
        // It reads Clang's headers in half the time that GCC takes.
        build.compiler(Path::new(&llvm_config(&["--bindir"])?).join("clang++"));
    }
    build.flags(llvm_config(&["--cxxflags"])?.split_whitespace());
    build.flag("-fvisibility-inlines-hidden");

    let mut settings = DefaultHasher::new();
    (build.get_compiler().args(), llvm_config(&["--version"])?).hash(&mut settings);
    for header in HEADERS {
        fs::read(header)?.hash(&mut settings);
    }
    let objects = thread::scope(|scope| {
        let (build, settings) = (&build, &settings);
        let jobs =
            SOURCES.map(|name| scope.spawn(move || compile(build, name, settings.clone(), out)));
        let objects = jobs.map(|job| job.join().unwrap_or_else(|_| Err("cc panicked".into())));
        objects.into_iter().collect::<Result<Vec<_>>>()
    })?;
    build.objects(objects).try_compile("ferrocl_shim")?;
    Ok(())
}

/// Clang's headers take long to compile, so an object is kept for as long as its inputs are.
fn compile(
    build: &cc::Build,
    name: &str,
    mut inputs: DefaultHasher,
    out: &Path,
) -> Result<PathBuf> {
    let source = format!("shim/{name}.cpp");
    fs::read(&source)?.hash(&mut inputs);
    let object = out.join(format!("{name}-{:016x}.o", inputs.finish()));
    if !object.exists() {
        for fresh in build.clone().file(source).try_compile_intermediates()? {
            fs::rename(fresh, &object)?;
        }
    }
    Ok(object)
}
