//! `ferrocl export`: turns a capture into a C program.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::captured::compare::Element;
use crate::captured::{Captured, host_program};

/// Turn a captured launch into a C program that needs only an OpenCL loader
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ferrocl export launches/0001-blur -o blur && make -C blur run")]
pub struct Export {
    /// One launch's folder
    folder: PathBuf,
    /// A new or empty folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The type of the data behind pointers to a typedef or a struct
    #[arg(long, value_name = "TYPE")]
    element: Option<Element>,
}

impl Export {
    pub fn run(&self) -> Result<ExitCode> {
        let (captured, output) = (Captured::load(&self.folder)?, self.output.display());
        let failed = || format!("cannot write to {output}");
        fs::create_dir_all(&self.output).with_context(failed)?;
        ensure!(fs::read_dir(&self.output)?.next().is_none(), "{output} is not empty");
        host_program::write(&captured, self.element, &self.output).with_context(failed)?;
        captured
            .manifest
            .caveats
            .iter()
            .for_each(|it| eprintln!("ferrocl: note: {}", it.escape_debug()));
        println!(
            "Wrote {output}. `make run` there builds the program, runs it and checks the result."
        );
        Ok(ExitCode::SUCCESS)
    }
}
