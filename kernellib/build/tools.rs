//! Runs Clang and `llvm-nm`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::source::{INCLUDE_DIRECTORY, PRELUDE};
use crate::{Result, llvm};

const FLAGS: [&str; 14] = [
    "--target=spir64-unknown-unknown",
    "-cl-std=CL3.0",
    // Clang would declare these builtins with its own opaque types, which the library does not use.
    "-Xclang=-cl-ext=-__opencl_c_device_enqueue",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-O2",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-mllvm=-disable-vector-combine",
    "-ffp-contract=off",
    // Type-based aliasing would not hold between the library's accesses and a program's.
    "-fno-strict-aliasing",
    "-fno-ident",
    "-Wundef",
    "-emit-llvm",
    "-c",
];

/// The symbols of a bitcode file.
#[derive(Default)]
pub struct Symbols {
    pub defined: Vec<String>,
    pub imported: Vec<String>,
}

/// Changes whenever the same source might give other bitcode.
pub fn compiler_identity() -> Result<String> {
    Ok(run(tool("clang")?.arg("--version"))? + &FLAGS.join(" "))
}

pub fn is_compiled(bitcode: &Path) -> bool {
    bitcode.exists() && symbol_file(bitcode).exists()
}

pub fn compile(source: &Path, defines: &[String], bitcode: &Path) -> Result<()> {
    let mut clang = tool("clang")?;
    clang.args(FLAGS).args(["-I", INCLUDE_DIRECTORY, "-include", PRELUDE]).args(defines);
    run(clang.arg(source).arg("-o").arg(bitcode))?;
    let listing = run(tool("llvm-nm")?.args(["--extern-only", "--portability"]).arg(bitcode))?;
    // An interrupted build must not leave half a listing behind.
    let partial = bitcode.with_extension("partial");
    fs::write(&partial, listing)?;
    Ok(fs::rename(partial, symbol_file(bitcode))?)
}

pub fn symbols(bitcode: &Path) -> Result<Symbols> {
    let mut symbols = Symbols::default();
    for line in fs::read_to_string(symbol_file(bitcode))?.lines() {
        let mut fields = line.split_whitespace();
        match (fields.next(), fields.next()) {
            (Some(name), Some("U")) => symbols.imported.push(name.into()),
            (Some(name), Some(_)) => symbols.defined.push(name.into()),
            _ => {}
        }
    }
    Ok(symbols)
}

fn symbol_file(bitcode: &Path) -> PathBuf {
    bitcode.with_extension("symbols")
}

fn tool(name: &str) -> Result<Command> {
    llvm::tool(name).map(Command::new)
}

fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    let diagnostics = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(format!("{command:?} failed:\n{diagnostics}").into());
    }
    for line in diagnostics.lines().filter(|line| line.contains("warning:")) {
        println!("cargo::warning={line}");
    }
    Ok(String::from_utf8(output.stdout)?)
}
