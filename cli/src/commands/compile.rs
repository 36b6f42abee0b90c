//! `ferrocl compile`: makes a program binary or a listing ahead of time.

use std::fs;
use std::io::{IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use ferrocl_abi::protocol::Listings;
use ferrocl_abi::target::Target;

use crate::source::{Program, SourceFile, own_target, parse_cpu};

/// Compile ahead of time, to a binary that runs where no compiler is installed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ferrocl compile blur.cl -o blur.bin                   for this machine
  ferrocl compile blur.cl -o blur.bin --all-variants    for every CPU of its architecture
  ferrocl compile blur.cl --cpu znver4 --emit asm       print assembly for another CPU")]
pub struct Compile {
    #[command(flatten)]
    source: SourceFile,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// A variant such as avx2, or LLVM's name for a CPU; may be repeated [default: this machine]
    #[arg(long, value_name = "NAME", value_parser = parse_cpu)]
    cpu: Vec<Target>,
    /// Add code for each variant of this machine's architecture
    #[arg(long)]
    all_variants: bool,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Binary)]
    emit: Emit,
    /// List only this kernel; may be repeated
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// A binary for clCreateProgramWithBinary
    Binary,
    /// LLVM IR before vectorization
    ScalarIr,
    /// LLVM IR after vectorization
    Ir,
    /// Assembly
    Asm,
}

impl Compile {
    pub fn run(&self) -> Result<ExitCode> {
        self.check_output()?;
        let targets = self.targets()?;
        let program = self.source.build()?;
        let bytes = match self.emit {
            Emit::Binary => binary(&program, &targets)?,
            Emit::ScalarIr => self.listings(&program, &targets, |listings| listings.scalar_ir)?,
            Emit::Ir => self.listings(&program, &targets, |listings| listings.vector_ir)?,
            Emit::Asm => self.listings(&program, &targets, |listings| listings.assembly)?,
        };
        match &self.output {
            Some(path) => fs::write(path, bytes)
                .with_context(|| format!("cannot write {}", path.display()))?,
            None => std::io::stdout().write_all(&bytes)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn check_output(&self) -> Result<()> {
        if self.emit == Emit::Binary {
            ensure!(
                self.kernel.is_empty(),
                "a binary holds every kernel; --kernel goes with --emit"
            );
            let is_shown = self.output.is_none() && std::io::stdout().is_terminal();
            ensure!(!is_shown, "name a file for the binary with -o, or choose a text with --emit");
        }
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let output = self.output.as_deref().and_then(identity);
        ensure!(
            output.is_none() || output != identity(&self.source.file),
            "the output would overwrite the source"
        );
        Ok(())
    }

    fn targets(&self) -> Result<Vec<Target>> {
        let mut targets = self.cpu.clone();
        if self.all_variants {
            let variants = own_target()?.variant.architecture().variants();
            targets.extend(variants.iter().map(|variant| variant.baseline_target()));
        } else if targets.is_empty() {
            targets.push(own_target()?);
        }
        Ok(targets)
    }

    fn listings(
        &self,
        program: &Program,
        targets: &[Target],
        text: fn(Listings) -> String,
    ) -> Result<Vec<u8>> {
        let mut all = String::new();
        for kernel in program.kernels(&self.kernel)? {
            for target in targets {
                all += &text(
                    program.listings(kernel, target, program.usual_settings(kernel, None))?.1,
                );
            }
        }
        Ok(all.into_bytes())
    }
}

fn binary(program: &Program, targets: &[Target]) -> Result<Vec<u8>> {
    let compile = |(done, target): (usize, &Target)| {
        if targets.len() > 1 && std::io::stderr().is_terminal() {
            eprintln!("[{}/{}] compiling for {}", done + 1, targets.len(), target.cpu);
        }
        let binary = program.toolchain.compile_ahead(&program.module, std::slice::from_ref(target));
        binary.with_context(|| format!("cannot compile for {}", target.cpu))
    };
    let mut binaries = targets.iter().enumerate().map(compile);
    let mut merged = binaries.next().context("there is no target")??;
    for binary in binaries {
        merged.code.append(&mut binary?.code);
    }
    Ok(merged.encode())
}
