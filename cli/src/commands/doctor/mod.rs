//! Checks each link in the chain from a program to a running kernel.

mod probe;

use std::process::{Command, ExitCode};
use std::{env, fmt};

use anyhow::Result;
use ferrocl::devices::target::Selection;
use ferrocl::{Cache, Toolchain};
use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::Source;
use serde::Serialize;

use crate::driver;
use crate::installation::{is_loader_lent, standard_vendors};
use crate::output::Format;
use crate::vendors::{registered_for_pyopencl, registered_libraries, resolve_library};
use probe::Probe;

const REINSTALL: &str = "install ferrocl again, with `make install` or from its packages";

/// Check the installation, and say how to mend what is wrong
#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if a check fails. Warnings leave it at 0.")]
pub struct Doctor {
    #[command(flatten)]
    format: Format,
    #[arg(long, hide = true, value_enum)]
    probe: Option<Probe>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Finding {
    status: Status,
    found: String,
    remedy: Option<String>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

#[derive(Serialize)]
struct Report {
    checks: Vec<Check>,
}

fn ok(found: impl fmt::Display) -> Finding {
    Finding { status: Status::Ok, found: found.to_string(), remedy: None }
}

fn warning(found: impl fmt::Display, remedy: impl Into<String>) -> Finding {
    Finding { status: Status::Warning, remedy: Some(remedy.into()), ..ok(found) }
}

fn failed(found: impl fmt::Display, remedy: impl Into<String>) -> Finding {
    Finding { status: Status::Failed, ..warning(found, remedy) }
}

impl Doctor {
    pub fn run(&self) -> Result<ExitCode> {
        if let Some(probe) = self.probe {
            return Ok(probe.perform());
        }
        let mut checks = Vec::from(
            [
                ("loader", loader()),
                ("driver", library()),
                ("vendor file", vendor_file()),
                ("target", target()),
                ("compiler", compiler()),
                ("cache", cache()),
            ]
            .map(|(name, finding)| Check { name, finding }),
        );
        let has_failed =
            |checks: &[Check]| checks.iter().any(|check| check.finding.status == Status::Failed);
        if !has_failed(&checks) && Toolchain::current().is_some() {
            checks.push(Check { name: "test kernel", finding: test_kernel()? });
        }
        let status = if has_failed(&checks) { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        self.format.print(&Report { checks })?;
        Ok(status)
    }
}

fn loader() -> Finding {
    let mut command = Command::new(env::current_exe().unwrap_or_default());
    match Probe::Platforms.ask(&mut command) {
        Ok(_) if is_loader_lent() => {
            ok("the system has none, so `ferrocl run` lends the wheel's to programs")
        }
        Ok(platforms) => ok(format!("libOpenCL.so.1 offers programs {platforms}")),
        Err(problem) if problem == probe::NO_LOADER => {
            failed(problem, "install a loader: ocl-icd-libopencl1 on Debian, ocl-icd elsewhere")
        }
        Err(problem) => warning(
            format!("listing the platforms fails: {problem}"),
            format!(
                "a driver in {} may be broken; `ferrocl run` avoids the others",
                standard_vendors().display()
            ),
        ),
    }
}

fn library() -> Finding {
    driver::library().map_or_else(|error| failed(error, REINSTALL), |path| ok(path.display()))
}

fn vendor_file() -> Finding {
    let own = driver::library().unwrap_or_else(|_| driver::LIBRARY.into());
    let register = |file: &str| format!("write the line {} into {file}", own.display());
    let found =
        registered_libraries().into_iter().find(|(_, path)| path.ends_with(driver::LIBRARY));
    let scope = match found {
        Some(_) => "",
        None => ", for pyopencl; other programs see it under `ferrocl run`",
    };
    let Some((file, library)) = found.or_else(registered_for_pyopencl) else {
        return warning(
            "none names ferrocl, so only programs under `ferrocl run` see it",
            register(&standard_vendors().join("ferrocl.icd").to_string_lossy()),
        );
    };
    let names = format!("{file} names {}", library.display());
    match resolve_library(&library) {
        Err(problem) => {
            failed(format!("{names}, which cannot be loaded: {problem}"), register(&file))
        }
        Ok(path) if path.canonicalize().ok() == own.canonicalize().ok() => ok(names + scope),
        Ok(_) => warning(format!("{names}, which is another copy of ferrocl"), register(&file)),
    }
}

fn target() -> Finding {
    match Selection::current() {
        Ok(chosen) => {
            ok(format!("{}, in {} mode", chosen.target.variant.name(), chosen.mode.name()))
        }
        Err(error) => failed(error, "unset FERROCL_CPU, or set it to `native`"),
    }
}

fn compiler() -> Finding {
    let Some(path) = ferrocl::devices::installation::find_compiler() else {
        return warning(
            "none, so only binaries from `ferrocl compile` run",
            "to build from source, install it: apt install ferrocl-compiler",
        );
    };
    // A program with the time in it is never taken from the cache.
    let text = b"constant char built[] = __TIME__;".to_vec().into();
    let source = Source::OpenClC { text, headers: Vec::new() };
    match Toolchain::current().map(|tools| tools.compile(source, BuildOptions::default(), true)) {
        Some(Err(failure)) => failed(
            format!("{} does not work: {}", path.display(), failure.log.trim_end()),
            format!("see whether `ldd {}` misses a library; if not, {REINSTALL}", path.display()),
        ),
        _ => ok(path.display()),
    }
}

fn cache() -> Finding {
    let remedy = "set FERROCL_CACHE_DIR to a folder that you alone can write to";
    let cache = match Cache::open() {
        Ok(cache) => cache,
        Err(error) => return warning(format!("{error}; every run compiles anew"), remedy),
    };
    let folder = cache.folder().display();
    match tempfile::tempfile_in(cache.folder()) {
        Ok(_) => ok(folder),
        Err(error) => warning(format!("cannot write to {folder}: {error}"), remedy),
    }
}

fn test_kernel() -> Result<Finding> {
    let mut device = String::new();
    for tier in ["quick", "optimized"] {
        match Probe::Kernel.ask(driver::command(env::current_exe()?)?.env("FERROCL_TIER", tier)) {
            Ok(name) => device = name,
            Err(problem) => return Ok(failed(format!("on the {tier} tier: {problem}"), REINSTALL)),
        }
    }
    Ok(ok(format!("right results on both tiers, on {device}")))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Check { name, finding } in &self.checks {
            let status = ["ok", "warning", "FAILED"][finding.status as usize];
            writeln!(f, "{status:8} {name:12} {}", finding.found)?;
            if let Some(remedy) = &finding.remedy {
                writeln!(f, "{:21} to mend it, {remedy}", "")?;
            }
        }
        Ok(())
    }
}
