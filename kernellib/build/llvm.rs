//! Finds LLVM, for the build scripts of the builtin library and of the compiler.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::Result;

/// Stored binaries hold this version's bitcode, which an older LLVM cannot read.
pub const MAJOR: u32 = 22;
/// The variable by which the `llvm-sys` crate, too, finds an LLVM that is not on the `PATH`.
pub const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";

/// Returns what `llvm-config` prints for these arguments.
pub fn config(arguments: &[&str]) -> Result<String> {
    static PROGRAM: LazyLock<std::result::Result<PathBuf, String>> = LazyLock::new(find_config);
    output_of(PROGRAM.as_ref().map_err(String::as_str)?, arguments)
}

/// Returns the path of a program that is installed with LLVM, such as `clang`.
pub fn tool(name: &str) -> Result<PathBuf> {
    installed(Path::new(&config(&["--bindir"])?).join(name), &format!("{name} {MAJOR}"))
}

/// Returns `path` if it exists, and otherwise an error that asks for `package`.
pub fn installed(path: PathBuf, package: &str) -> Result<PathBuf> {
    match path.exists() {
        true => Ok(path),
        false => Err(format!("{} is missing; install {package}", path.display()).into()),
    }
}

/// Runs a program, and returns its standard output without the space around it.
pub fn output_of(program: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn find_config() -> std::result::Result<PathBuf, String> {
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    // The plain name comes first, so that an active environment wins over the system.
    let candidates = match env::var_os(PREFIX_VARIABLE).filter(|prefix| !prefix.is_empty()) {
        Some(prefix) => vec![Path::new(&prefix).join("bin/llvm-config")],
        None => vec!["llvm-config".into(), format!("llvm-config-{MAJOR}").into()],
    };
    let mut refusals = String::new();
    for program in candidates {
        let reason = match output_of(&program, &["--version"]) {
            Ok(version) if version.starts_with(&format!("{MAJOR}.")) => return Ok(program),
            Ok(version) => format!("it is of LLVM {version}"),
            Err(error) => error.to_string(),
        };
        refusals += &format!("  {}: {reason}\n", program.display());
    }
    Err(format!(
        "LLVM {MAJOR} is missing:\n{refusals}Put its llvm-config on the PATH, or set \
         {PREFIX_VARIABLE} to its prefix. The conda environment of packaging/environment.yml has it."
    ))
}
