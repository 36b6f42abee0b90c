//! Tests of the compiler: kernels with known results, run on every tier, width and specialization.

mod batch;
mod case;
mod emulated;
mod execute;
mod files;
mod formula;
mod guarded;
mod job;
mod mode;
mod number;
mod random;
mod worker;

use clap::Parser;

/// Runs kernels with known results on the driver that was built beside this program
#[derive(Parser)]
enum Command {
    /// Run kernels whose launches and results are written in their comments
    Run(files::Files),
    /// Compile those kernels for aarch64, and run them under qemu-aarch64
    Aarch64(emulated::Emulated),
    /// Run random kernels against an interpreter, and shrink those that fail
    Random(random::Campaign),
    /// Print the random kernel of a seed, as a test
    Show { seed: u64 },
    #[command(hide = true)]
    Worker,
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Run(files) => files.run(),
        Command::Aarch64(emulated) => emulated.run(),
        Command::Random(campaign) => campaign.run(),
        Command::Show { seed } => {
            print!("{}", random::show(seed));
            Ok(())
        }
        Command::Worker => worker::serve(),
    }
}
