//! `ferrocl explain`: reports how each kernel of a file is vectorized.

use std::collections::HashMap;
use std::process::ExitCode;
use std::{fmt, fs};

use anyhow::Result;

use ferrocl_abi::protocol::{Remark, RemarkKind};

use serde::Serialize;

use crate::output::Format;
use crate::remarks::Wording;
use crate::source::{SourceFile, UsualLaunch};

/// Say how each kernel is vectorized, and which lines cost speed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ferrocl explain blur.cl
  ferrocl explain gemm.cl -D TILE=16 --local 16x16 --cpu avx512 --json")]
pub struct Explain {
    #[command(flatten)]
    source: SourceFile,
    #[command(flatten)]
    launch: UsualLaunch,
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
    #[serde(flatten)]
    wording: Wording,
    source: Option<String>,
}

impl Explain {
    pub fn run(&self) -> Result<ExitCode> {
        let target = self.launch.target()?;
        let program = self.source.build()?;
        let mut sources = Sources::default();
        let mut kernels = Vec::new();
        for kernel in program.kernels(&self.launch.kernel)? {
            let settings = program.usual_settings(kernel, self.launch.local);
            let (width, mut listings) = program.listings(kernel, &target, settings)?;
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
        match (Wording::of(&kind), kind) {
            (Some(wording), _) => {
                let source = sources.line(&file, line);
                self.remarks.push(LineRemark { file, line, wording, source });
            }
            (_, RemarkKind::Packet { columns, rows }) => self.packet = Some([columns, rows]),
            (_, RemarkKind::Scalar(reason)) => self.scalar_because = Some(reason),
            _ => {}
        }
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
                for LineRemark { wording, .. } in line {
                    writeln!(f, "    {}: {}", wording.title(), wording.meaning)?;
                }
            }
        }
        Ok(())
    }
}
