//! Runs the tests that are written down as `.cl` files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::batch::{Batch, Verdict};
use crate::case::Case;

#[derive(clap::Args)]
pub struct Files {
    /// Files, or folders of them [default: tests/kernels]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    batch: Batch,
}

impl Files {
    pub fn run(&self) -> Result<()> {
        let cases = load(&self.paths)?;
        self.batch.run(|index, workers| {
            let Some((path, case)) = cases.get(index) else { return Verdict::End };
            let mut verdict = Verdict::Passed;
            for worker in workers {
                if let Err(failure) = worker.check(case) {
                    println!(
                        "{} fails in mode {}: {}",
                        path.display(),
                        worker.mode,
                        failure.message
                    );
                    verdict = Verdict::Failed;
                }
            }
            verdict
        })
    }
}

pub fn load(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Case)>> {
    let standard = [ferrocl_test_support::repository().join("tests/kernels")];
    let mut cases = Vec::new();
    for path in if paths.is_empty() { &standard } else { paths } {
        add(path, &mut cases)?;
    }
    cases.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(cases)
}

fn add(path: &Path, cases: &mut Vec<(PathBuf, Case)>) -> Result<()> {
    let named = || path.display().to_string();
    if path.is_dir() {
        for entry in fs::read_dir(path).with_context(named)? {
            let path = entry?.path();
            if path.is_dir() || path.extension().is_some_and(|extension| extension == "cl") {
                add(&path, cases)?;
            }
        }
    } else {
        let source = fs::read_to_string(path).with_context(named)?;
        cases.push((path.to_owned(), Case::parse(&source).with_context(named)?));
    }
    Ok(())
}
