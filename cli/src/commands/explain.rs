use std::collections::HashMap;
use std::process::ExitCode;
use std::{fmt, fs};

use anyhow::Result;
use ferrocl_abi::frame::MAX_GROUP_SIZE;
use ferrocl_abi::protocol::{Remark, RemarkKind};
use ferrocl_abi::target::Target;
use serde::Serialize;

use crate::output::Format;
use crate::source::{SourceFile, own_target, parse_cpu};

/// Say how each kernel is vectorized, and which lines cost speed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ferrocl explain blur.cl
  ferrocl explain gemm.cl -D TILE=16 --local 16x16 --cpu avx512 --json")]
pub struct Explain {
    #[command(flatten)]
    source: SourceFile,
    /// Explain only this kernel; may be repeated
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// The work-group size, such as 256 or 16x16 [default: any, with long rows]
    #[arg(long, value_name = "SIZE", value_parser = parse_group_size)]
    local: Option<[u32; 3]>,
    /// A variant such as avx2, or LLVM's name for a CPU [default: this machine]
    #[arg(long, value_name = "NAME", value_parser = parse_cpu)]
    cpu: Option<Target>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    cpu: String,
    kernels: Vec<KernelReport>,
}

#[derive(Default, Serialize)]
struct KernelReport {
    name: String,
    width: u32,
    /// Columns and rows.
    packet: Option<[u32; 2]>,
    scalar_because: Option<String>,
    remarks: Vec<LineRemark>,
}

#[derive(Serialize)]
struct LineRemark {
    file: String,
    line: u32,
    kind: &'static str,
    meaning: &'static str,
    source: Option<String>,
}

impl Explain {
    pub fn run(&self) -> Result<ExitCode> {
        let target = self.cpu.clone().map_or_else(own_target, Ok)?;
        let program = self.source.build()?;
        let mut sources = Sources::default();
        let mut kernels = Vec::new();
        for kernel in program.kernels(&self.kernel)? {
            let (width, mut listings) = program.listings(kernel, &target, self.local)?;
            listings.remarks.sort();
            listings.remarks.dedup();
            let mut report =
                KernelReport { name: kernel.name.clone(), width, ..Default::default() };
            listings.remarks.into_iter().for_each(|remark| report.add(remark, &mut sources));
            kernels.push(report);
        }
        self.format.print(&Report { cpu: target.cpu, kernels })?;
        Ok(ExitCode::SUCCESS)
    }
}

impl KernelReport {
    fn add(&mut self, Remark { file, line, kind }: Remark, sources: &mut Sources) {
        let (kind, meaning) = match kind {
            RemarkKind::Packet { columns, rows } => return self.packet = Some([columns, rows]),
            RemarkKind::Scalar(reason) => return self.scalar_because = Some(reason),
            RemarkKind::Gather => ("gather", "each work-item loads from an address of its own"),
            RemarkKind::Scatter => ("scatter", "each work-item stores to an address of its own"),
            RemarkKind::CheckedAccess => (
                "checked-access",
                "one vector access where addresses prove adjacent, else one each",
            ),
            RemarkKind::DivergentBranch => {
                ("divergent-branch", "work-items may disagree, and then both ways are run")
            }
            RemarkKind::DivergentLoop => {
                ("divergent-loop", "a packet goes on until its last work-item is done")
            }
            RemarkKind::Serialized => ("serialized", "runs for one work-item after another"),
        };
        let source = sources.line(&file, line);
        self.remarks.push(LineRemark { file, line, kind, meaning, source });
    }
}

/// The lines of each file that a remark has named.
#[derive(Default)]
struct Sources(HashMap<String, Vec<String>>);

impl Sources {
    fn line(&mut self, file: &str, line: u32) -> Option<String> {
        let lines = self.0.entry(file.to_owned()).or_insert_with(|| {
            let is_file = fs::metadata(file).is_ok_and(|metadata| metadata.is_file());
            let bytes = is_file.then(|| fs::read(file).ok()).flatten().unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            text.trim_start_matches('\u{feff}').lines().map(|line| line.trim().to_owned()).collect()
        });
        lines.get((line as usize).checked_sub(1)?).cloned()
    }
}

fn parse_group_size(text: &str) -> Result<[u32; 3], String> {
    let sizes: Option<Vec<u32>> = text.split(['x', ',']).map(|size| size.parse().ok()).collect();
    let mut sizes =
        sizes.filter(|sizes| sizes.len() <= 3).ok_or("expected a size such as 256 or 16x16")?;
    sizes.resize(3, 1);
    match sizes.iter().fold(1_u64, |items, &size| items.saturating_mul(size.into())) {
        1..=MAX_GROUP_SIZE => Ok([sizes[0], sizes[1], sizes[2]]),
        _ => Err(format!("a group has from 1 to {MAX_GROUP_SIZE} work-items")),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for KernelReport { name, width, packet, scalar_because, remarks } in &self.kernels {
            write!(f, "kernel {name}, for {}: width {width}", self.cpu)?;
            match (scalar_because, packet) {
                (Some(reason), _) => writeln!(f, ", not vectorized: {reason}")?,
                (_, Some([columns, rows @ (2..)])) => writeln!(f, ", as {rows} rows of {columns}")?,
                _ => writeln!(f)?,
            }
            if remarks.is_empty() && scalar_because.is_none() {
                writeln!(f, "  no gather, no scatter and no divergence")?;
            }
            for line in remarks.chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line)) {
                let source = line[0].source.as_deref().unwrap_or_default();
                writeln!(f, "  {}:{}: {source}", line[0].file, line[0].line)?;
                for LineRemark { kind, meaning, .. } in line {
                    writeln!(f, "    {}: {meaning}", kind.replace('-', " "))?;
                }
            }
        }
        Ok(())
    }
}
