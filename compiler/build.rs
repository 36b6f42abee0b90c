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
/// `static`, the default, starts several times faster than `shared`.
const LINKING_VARIABLE: &str = "FERROCL_LLVM_LINKING";

const HEADERS: [&str; 2] = ["shim/shim.h", "shim/files.h"];
const TARGETS: [&str; 2] = ["X86", "AArch64"];
/// Each comes before those that it needs.
const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Options Parse Serialization Sema APINotes \
    AnalysisLifetimeSafety Analysis Edit ASTMatchers AST Lex Basic Support";
const LLVM_COMPONENTS: &str = "lto dtlto executionengine passes option coverage frontenddriver frontendhlsl frontendopenmp windowsdriver";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    println!("cargo::rerun-if-env-changed={LINKING_VARIABLE}");
    let is_static = match env::var(LINKING_VARIABLE).as_deref() {
        Ok("static") | Err(_) => true,
        Ok("shared") => false,
        Ok(other) => {
            return Err(format!("{LINKING_VARIABLE} is 'static' or 'shared', not '{other}'").into());
        }
    };
    let out = PathBuf::from(env::var("OUT_DIR")?);
    build_shim(&out, is_static)?;

    let libraries = llvm_config(&["--libdir"])?;
    println!("cargo::rustc-link-search=native={libraries}");
    link_libraries(is_static)?;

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

fn link_libraries(is_static: bool) -> Result<()> {
    // As `dylib`s they follow every Rust crate on the command line, which GNU ld needs.
    let archive = |name: &str| println!("cargo::rustc-link-lib=dylib:+verbatim=lib{name}.a");
    let shared = |name: &str| println!("cargo::rustc-link-lib=dylib={name}");
    ["lldELF", "lldCommon"].into_iter().for_each(archive);
    if is_static {
        CLANG_LIBRARIES.split(' ').for_each(|name| archive(&format!("clang{name}")));
        let components = LLVM_COMPONENTS.split(' ').chain(TARGETS);
        let query: Vec<_> = ["--link-static", "--libs"].into_iter().chain(components).collect();
        let flags = llvm_config(&query)?;
        let names = flags.split_whitespace().filter_map(|flag| flag.strip_prefix("-l"));
        names.filter(|name| name.starts_with("LLVM")).for_each(archive);
        archive("stdc++");
        // At a fixed address, LLVM's tables need no relocation, and their pages stay shared.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    } else {
        shared("clang-cpp");
        shared(&format!("LLVM-{LLVM_MAJOR}"));
        shared("stdc++");
    }
    ["z", "zstd", "m"].into_iter().for_each(shared);
    Ok(())
}

fn build_shim(out: &Path, is_static: bool) -> Result<()> {
    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).warnings(false).debug(false).opt_level(1);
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
        let jobs = ["clang", "lld", "llvm"]
            .map(|name| scope.spawn(move || compile(build, name, settings.clone(), out)));
        let objects = jobs.map(|job| job.join().unwrap_or_else(|_| Err("cc panicked".into())));
        objects.into_iter().collect::<Result<Vec<_>>>()
    })?;
    if is_static {
        let built = llvm_config(&["--targets-built"])?;
        let absent = built.split_whitespace().filter(|target| !TARGETS.contains(target));
        let absent: String = absent.map(|target| format!("ABSENT({target})")).collect();
        build.define("ABSENT_TARGETS", absent.as_str()).file("shim/absent.cpp");
    }
    // LLVM follows on the command line and needs the stand-ins, and GNU ld never looks back.
    build.link_lib_modifier("+whole-archive");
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
