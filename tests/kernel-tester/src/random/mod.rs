//! Random kernels, checked against an interpreter of their syntax tree.
//!
//! The generator aims at valid kernels but need not succeed: the interpreter rejects whatever
//! OpenCL leaves undefined (a race, a barrier that only some reach, an overflow, a stray index), and
//! the statement at fault is dropped. The same check lets the shrinker make any edit it likes.

mod generate;
mod interpret;
mod print;
mod shrink;
mod tree;

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::batch::{Batch, Verdict};
use crate::case::Case;
use crate::worker::{Failure, Worker};
use tree::Kernel;

#[derive(clap::Args)]
pub struct Campaign {
    /// The first seed
    #[arg(short, long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to run
    #[arg(short, long, default_value_t = 20_000)]
    count: usize,
    /// Stop after this many kernels have failed
    #[arg(long, default_value_t = 5)]
    failures: usize,
    /// The time to spend on making each failing kernel smaller
    #[arg(long, default_value_t = 90)]
    shrink_seconds: u64,
    /// Where failing kernels are saved, as tests
    #[arg(short, long, default_value = "target/random-failures")]
    output: PathBuf,
    #[command(flatten)]
    batch: Batch,
}

impl Campaign {
    pub fn run(&self) -> Result<()> {
        let failures = AtomicUsize::new(0);
        self.batch.run(|index, workers| {
            if index >= self.count || failures.load(Relaxed) >= self.failures {
                return Verdict::End;
            }
            if index > 0 && index % 100 == 0 {
                eprintln!("{index} of {}, {} failed", self.count, failures.load(Relaxed));
            }
            let seed = self.seed + index as u64;
            let (kernel, text) = valid_kernel(seed);
            let case = parse(&text);
            for worker in workers {
                if let Err(failure) = worker.check(&case) {
                    failures.fetch_add(1, Relaxed);
                    println!("seed {seed} fails in mode {}: {}", worker.mode, failure.message);
                    match self.shrink_and_save(seed, kernel, failure, worker) {
                        Ok(path) => println!("seed {seed} is saved as {}", path.display()),
                        Err(error) => println!("seed {seed} could not be saved: {error}"),
                    }
                    return Verdict::Failed;
                }
            }
            Verdict::Passed
        })
    }

    fn shrink_and_save(
        &self,
        seed: u64,
        kernel: Kernel,
        mut failure: Failure,
        worker: &mut Worker,
    ) -> Result<PathBuf> {
        let deadline = Instant::now() + Duration::from_secs(self.shrink_seconds);
        let small = shrink::shrink(kernel, |candidate| {
            if Instant::now() >= deadline {
                return false;
            }
            let Ok(text) = as_test(candidate) else { return false };
            match worker.check(&parse(&text)) {
                Err(new) if new.kind == failure.kind => failure = new,
                _ => return false,
            }
            true
        });
        let text = as_test(&small).expect("only valid kernels are kept");
        let heading = format!("In mode {}: {}", worker.mode, failure.message);
        let heading: String = heading.lines().map(|line| format!("// {line}\n")).collect();
        let path = self.output.join(format!("seed_{seed}.cl"));
        fs::create_dir_all(&self.output)?;
        fs::write(&path, heading + &text)?;
        Ok(path)
    }
}

pub fn show(seed: u64) -> String {
    valid_kernel(seed).1
}

fn valid_kernel(seed: u64) -> (Kernel, String) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut kernel = generate::kernel(&mut random);
    loop {
        match as_test(&kernel) {
            Ok(text) => return (kernel, text),
            Err(interpret::Invalid::At(statement, _)) => kernel.replace(statement, Vec::new()),
            Err(interpret::Invalid::NoEffect) => kernel = generate::kernel(&mut random),
        }
    }
}

/// The kernel in the notation of written tests, so that what is saved is just what was run.
fn as_test(kernel: &Kernel) -> Result<String, interpret::Invalid> {
    Ok(print::test(kernel, &interpret::run(kernel)?))
}

fn parse(text: &str) -> Case {
    Case::parse(text).expect("the printer follows the notation")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_construct_survives_the_repairs() {
        let texts: Vec<_> = (0..150).map(show).collect();
        let constructs = "barrier( goto switch continue break return do atomic_ sub_group_ \
                          work_group_ vload vstore struct offset get_local_id float double uchar \
                          alias overlap sub_buffer address stored_address volatile )[ (volatile nextafter";
        for construct in constructs.split_whitespace() {
            assert!(texts.iter().any(|text| text.contains(construct)), "{construct}");
        }
    }

    #[test]
    fn shrinking_keeps_the_cause_and_little_else() {
        let has_cause =
            |kernel: &Kernel| as_test(kernel).is_ok_and(|text| text.contains("atomic_"));
        let kernel = (0..).map(|seed| valid_kernel(seed).0).find(has_cause).unwrap();
        let small = shrink::shrink(kernel, has_cause);
        assert!(has_cause(&small));
        assert!(small.statements().len() <= 3, "{}", as_test(&small).unwrap());
    }
}
