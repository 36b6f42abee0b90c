//! Builds the C++ shim, links Clang and lld, and copies Clang's OpenCL header for embedding.

#[path = "../kernellib/build/llvm.rs"]
mod llvm;

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// `static`, the default, starts several times faster than `shared`.
const LINKING_VARIABLE: &str = "FERROCL_LLVM_LINKING";

const HEADERS: [&str; 2] = ["shim/shim.h", "shim/files.h"];
const TARGETS: [&str; 2] = ["X86", "AArch64"];
/// Each comes before those that it needs.
const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Options Parse Serialization Sema APINotes \
    AnalysisLifetimeSafety Analysis Edit ASTMatchers AST Lex Basic Support";
const LLVM_COMPONENTS: &str = "lto dtlto executionengine passes option coverage frontenddriver frontendhlsl frontendopenmp windowsdriver";

fn main() {
    if let Err(error) = build() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

fn build() -> Result<()> {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed={LINKING_VARIABLE}");
    let is_static = match env::var(LINKING_VARIABLE).as_deref() {
        Ok("static") | Err(_) => true,
        Ok("shared") => false,
        Ok(other) => {
            return Err(format!("{LINKING_VARIABLE} is 'static' or 'shared', not '{other}'").into());
        }
    };
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let libraries = PathBuf::from(llvm::config(&["--libdir"])?);
    check_installation(&libraries, is_static)?;
    build_shim(&out, is_static)?;
    link_libraries(&libraries, is_static)?;

    let resources = llvm::output_of(&llvm::tool("clang")?, &["-print-resource-dir"])?;
    let header = format!("{resources}/include/opencl-c-base.h");
    println!("cargo::rerun-if-changed={header}");
    fs::copy(header, out.join("opencl-c-base.h"))?;
    Ok(())
}

/// Distributions divide LLVM among packages. This names a missing one before a long build does.
fn check_installation(libraries: &Path, is_static: bool) -> Result<()> {
    let headers = PathBuf::from(llvm::config(&["--includedir"])?);
    for (project, header) in [
        ("LLVM", "llvm/IR/Module.h"),
        ("Clang", "clang/Basic/Version.h"),
        ("lld", "lld/Common/Driver.h"),
    ] {
        let package = format!("the development files of {project} {}", llvm::MAJOR);
        llvm::installed(headers.join(header), &package)?;
    }
    llvm::installed(libraries.join("liblldELF.a"), "lld's static libraries")?;
    if is_static {
        let package = format!("Clang's static libraries, or set {LINKING_VARIABLE}=shared");
        llvm::installed(libraries.join("libclangBasic.a"), &package)?;
    }
    Ok(())
}

fn link_libraries(libraries: &Path, is_static: bool) -> Result<()> {
    println!("cargo::rustc-link-search=native={}", libraries.display());
    // As `dylib`s they follow every Rust crate on the command line, which GNU ld needs.
    let archive = |name: &str| println!("cargo::rustc-link-lib=dylib:+verbatim=lib{name}.a");
    let shared = |name: &str| println!("cargo::rustc-link-lib=dylib={name}");
    ["lldELF", "lldCommon"].into_iter().for_each(archive);
    if is_static {
        CLANG_LIBRARIES.split(' ').for_each(|name| archive(&format!("clang{name}")));
        let components = LLVM_COMPONENTS.split(' ').chain(TARGETS);
        let query: Vec<_> = ["--link-static", "--libs"].into_iter().chain(components).collect();
        let flags = llvm::config(&query)?;
        let names = flags.split_whitespace().filter_map(|flag| flag.strip_prefix("-l"));
        names.filter(|name| name.starts_with("LLVM")).for_each(archive);
        archive("stdc++");
        // At a fixed address, LLVM's tables need no relocation, and their pages stay shared.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    } else {
        shared("clang-cpp");
        shared(&format!("LLVM-{}", llvm::MAJOR));
        shared("stdc++");
    }
    // Copies in LLVM's prefix or in conda's are not on the machines where the compiler is installed.
    let conda = env::var_os("CONDA_PREFIX").map(|prefix| Path::new(&prefix).join("lib"));
    for name in ["z", "zstd"] {
        let mut folders = [libraries].into_iter().chain(conda.as_deref());
        match folders.find(|folder| is_static && folder.join(format!("lib{name}.a")).exists()) {
            Some(folder) => {
                println!("cargo::rustc-link-search=native={}", folder.display());
                archive(name);
            }
            None => shared(name),
        }
    }
    shared("m");
    Ok(())
}

fn build_shim(out: &Path, is_static: bool) -> Result<()> {
    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).warnings(false).debug(false).opt_level(1);
    if env::var_os("CXX").is_none() {
        // It reads Clang's headers in half the time that GCC takes.
        build.compiler(llvm::tool("clang++")?);
    }
    build.flags(llvm::config(&["--cxxflags"])?.split_whitespace());
    build.flag("-fvisibility-inlines-hidden");

    let mut settings = DefaultHasher::new();
    (build.get_compiler().args(), llvm::config(&["--version"])?).hash(&mut settings);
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
        let built = llvm::config(&["--targets-built"])?;
        let absent = built.split_whitespace().filter(|target| !TARGETS.contains(target));
        let absent: String = absent.map(|target| format!("ABSENT({target})")).collect();
        build
            .define("ABSENT_TARGETS", absent.as_str())
            .files(["shim/absent.cpp", "shim/old_glibc.cpp"]);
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
