//! The drivers to compare, and how a program is made to see one of them with empty caches.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::{driver, vendors};

const OWN_NAME: &str = "ferrocl";

/// Where drivers and bindings keep compiled kernels: most under the first, unless another is set.
const CACHE_VARIABLES: [&str; 8] = [
    "XDG_CACHE_HOME",
    "FERROCL_CACHE_DIR",
    "POCL_CACHE_DIR",
    "NEO_CACHE_DIR",
    "MESA_SHADER_CACHE_DIR",
    "AMD_COMGR_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "SYCL_CACHE_DIR",
];

pub struct Driver {
    pub name: String,
    pub library: PathBuf,
    variables: Vec<(String, String)>,
    /// Holds its vendor file and its caches.
    folder: TempDir,
}

/// Returns the drivers that `--driver` names, or else ferrocl and each other installed one, with
/// the variables of `--env`.
pub fn choose(named: &[String], settings: &[String]) -> Result<Vec<Driver>> {
    let is_other =
        |(_, library): &(_, PathBuf)| library.file_name() != Some(OsStr::new(driver::LIBRARY));
    let mut installed: Vec<_> = (vendors::registered_libraries().into_iter().filter(is_other))
        .map(|(origin, library)| match origin.ends_with(".icd") {
            true => (short_name(origin.as_ref()), library),
            false => (short_name(&library), library),
        })
        .collect();
    installed.sort();
    installed.dedup();
    installed.insert(0, (OWN_NAME.into(), driver::library()?));
    let chosen = match named {
        [] => installed,
        _ => named.iter().map(|text| find(text, &installed)).collect::<Result<_>>()?,
    };
    let mut drivers: Vec<Driver> = Vec::new();
    for (name, library) in chosen {
        let is_new = drivers.iter().all(|driver| driver.name != name);
        ensure!(is_new, "two drivers are called `{name}`; name them, as in --driver NAME=DRIVER");
        drivers.push(Driver::new(name, library).context("cannot make a temporary folder")?);
    }
    for setting in settings {
        let parts =
            setting.split_once(':').and_then(|(name, it)| Some((name, it.split_once('=')?)));
        let (name, (variable, value)) =
            parts.with_context(|| format!("--env {setting}: expected NAME:VARIABLE=VALUE"))?;
        let driver = drivers.iter_mut().find(|driver| driver.name == name);
        let driver =
            driver.with_context(|| format!("--env {setting}: no driver is called `{name}`"))?;
        driver.variables.push((variable.into(), value.into()));
    }
    Ok(drivers)
}

/// `text` is `[NAME=]DRIVER`.
fn find(text: &str, installed: &[(String, PathBuf)]) -> Result<(String, PathBuf)> {
    let (name, driver) = match text.split_once('=') {
        Some((name, driver)) if !name.contains('/') => (Some(name.to_owned()), driver),
        _ => (None, text),
    };
    let path = Path::new(driver);
    let library = match installed.iter().find(|(name, _)| name == driver) {
        Some((_, library)) => library.clone(),
        None if !path.is_file() => {
            let names: Vec<_> = installed.iter().map(|(name, _)| &**name).collect();
            bail!("`{driver}` is neither a file nor an installed driver ({})", names.join(", "));
        }
        None if path.extension() == Some(OsStr::new("icd")) => {
            vendors::library_in(path).with_context(|| format!("{driver} names no library"))?
        }
        None => std::path::absolute(path)?,
    };
    Ok((name.unwrap_or_else(|| short_name(path)), library))
}

/// `pocl` for `/etc/OpenCL/vendors/pocl.icd` and for `libpocl.so.2`.
fn short_name(path: &Path) -> String {
    let name = path.file_prefix().unwrap_or_default().to_string_lossy();
    name.strip_prefix("lib").unwrap_or(&name).into()
}

impl Driver {
    fn new(name: String, library: PathBuf) -> std::io::Result<Self> {
        let folder = TempDir::with_prefix("ferrocl-compare-")?;
        for inner in CACHE_VARIABLES.into_iter().chain(["vendors"]) {
            fs::create_dir(folder.path().join(inner))?;
        }
        let line = [library.as_os_str().as_bytes(), b"\n"].concat();
        fs::write(folder.path().join("vendors/driver.icd"), line)?;
        Ok(Self { name, library, variables: Vec::new(), folder })
    }

    /// Makes this the only driver of `command`, with caches that only its earlier runs have filled.
    pub fn select(&self, command: &mut Command) {
        let folder = self.folder.path();
        command
            .env("OCL_ICD_VENDORS", folder.join("vendors"))
            .env_remove("OCL_ICD_FILENAMES")
            .envs(CACHE_VARIABLES.map(|variable| (variable, folder.join(variable))))
            .envs(self.variables.iter().cloned());
    }
}
