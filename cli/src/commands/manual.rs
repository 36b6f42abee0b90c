//! `ferrocl manual`: writes the manual pages.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

/// Write the man pages
#[derive(clap::Args)]
pub struct Manual {
    folder: PathBuf,
}

impl Manual {
    pub fn run(&self) -> Result<ExitCode> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(crate::Command::command(), &self.folder))
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}
