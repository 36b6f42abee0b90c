//! The driver library that belongs to this command, and how a program is made to load it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub const LIBRARY: &str = "libferrocl.so";

/// Finds the driver.
pub fn library() -> Result<PathBuf> {
    find_library(LIBRARY)
}

/// Finds a library beside the command, as in a build folder, or else in the command's prefix.
pub fn find_library(name: &str) -> Result<PathBuf> {
    let command = std::env::current_exe().context("cannot find the command's own file")?;
    let folder = command.parent().unwrap_or(Path::new("/"));
    let installed = folder.with_file_name("lib").join("ferrocl");
    let found = [folder, &installed]
        .into_iter()
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    found.with_context(|| {
        format!("{name} is in neither {} nor {}", folder.display(), installed.display())
    })
}

/// A command whose OpenCL loader sees this driver and no other.
pub fn command(program: impl AsRef<OsStr>) -> Result<Command> {
    let library = library()?;
    let mut command = Command::new(program);
    // ocl-icd takes a library in the first variable. Khronos's loader takes only a folder there,
    // so it finds no vendor files, and reads the second.
    command.env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    Ok(command)
}
