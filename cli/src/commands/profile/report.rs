//! The profile of a program, and its form for a terminal.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use ferrocl::tools::names::readable;
use ferrocl::tools::profile::{CodeSamples, Origin, Samples};
use ferrocl::tools::trace::duration;
use ferrocl_abi::protocol::{RemarkKind, Tier};
use serde::Serialize;

use super::lines::{Lines, Place, plain};
use crate::remarks::Wording;
use crate::table::Table;

/// Code with less of the time than this is not compiled again for its lines.
const LEAST_PLACED_SHARE: f64 = 0.005;
/// What the terminal shows.
const MOST_KERNELS: usize = 12;
const MOST_LINES: usize = 8;
const LEAST_LINE_SHARE: f64 = 0.02;
/// Kernels of one name are told apart by this many digits of their program's hash.
const HASH_DIGITS: usize = 6;

/// Times are in nanoseconds, summed over threads.
#[derive(Serialize)]
pub struct Report {
    pub running: u64,
    pub building: u64,
    pub waiting: u64,
    /// The slowest first.
    pub kernels: Vec<Kernel>,
}

#[derive(Default, Serialize)]
pub struct Kernel {
    pub name: String,
    pub running: u64,
    /// The part of `running` on quick code, which has no lines.
    pub quick: u64,
    /// The time that its launches waited for the compiler.
    pub waiting: u64,
    /// How its hottest optimized code runs, or why that has no lines.
    pub code: Option<String>,
    /// Those that have code, in the order of the source.
    pub lines: Vec<Line>,
    #[serde(skip)]
    pub files: BTreeMap<PathBuf, Vec<String>>,
}

#[derive(Default, Serialize)]
pub struct Line {
    pub file: PathBuf,
    pub line: u32,
    pub source: Option<String>,
    pub running: u64,
    /// Its part of the kernel's time on optimized code.
    pub share: f64,
    pub remarks: Vec<Wording>,
    #[serde(skip)]
    pub assembly: Vec<String>,
}

pub fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn time_of(code: &CodeSamples) -> u64 {
    code.outside + code.times.iter().map(|(_, time)| time).sum::<u64>()
}

impl Report {
    pub fn new(processes: Vec<Samples>) -> Result<Self> {
        let mut gathered = HashMap::<_, (u64, Vec<CodeSamples>)>::new();
        let (mut building, mut running) = (0, 0);
        for process in processes {
            building += process.building;
            process
                .waits
                .into_iter()
                .for_each(|(key, time)| gathered.entry(key).or_default().0 += time);
            for code in process.codes {
                running += time_of(&code);
                gathered.entry((code.program, code.kernel.clone())).or_default().1.push(code);
            }
        }
        let mut namesakes = HashMap::<_, usize>::new();
        gathered.keys().for_each(|(_, name)| *namesakes.entry(name.clone()).or_default() += 1);
        let mut kernels = Vec::new();
        for ((program, symbol), (waiting, codes)) in gathered {
            let name = match namesakes[&symbol] {
                1 => readable(&symbol),
                _ => format!("{} #{:.HASH_DIGITS$}", readable(&symbol), program.to_hex().as_str()),
            };
            kernels.push(Kernel { name, waiting, ..Kernel::of(codes, running)? });
        }
        kernels.sort_by_key(|it| (Reverse((it.running, it.waiting)), it.name.clone()));
        let waiting = kernels.iter().map(|kernel| kernel.waiting).sum();
        Ok(Self { running, building, waiting, kernels })
    }

    pub fn summary(&self) -> String {
        let [running, waiting, building] =
            [self.running, self.waiting, self.building].map(duration);
        format!(
            "threads spent {running} in kernels, {waiting} waiting for their code, and {building} in builds"
        )
    }
}

impl Kernel {
    /// `whole` is the time of all kernels.
    fn of(mut codes: Vec<CodeSamples>, whole: u64) -> Result<Self> {
        let (mut kernel, mut lines) = (Self::default(), BTreeMap::<Place, Line>::new());
        codes.sort_by_key(|code| Reverse(time_of(code)));
        for code in codes {
            let time = time_of(&code);
            kernel.running += time;
            if code.tier == Tier::Quick {
                kernel.quick += time;
            } else if share(time, whole) >= LEAST_PLACED_SHARE {
                kernel.place(&code, &super::read(&code.origin)?, &mut lines);
            }
        }
        let optimized = kernel.running - kernel.quick;
        let finish = |((file, number), line): (Place, Line)| {
            let text = kernel.files.get(&file).and_then(|it| it.get(number as usize - 1));
            let source = text.map(|text| text.trim().to_owned());
            Line { file, line: number, source, share: share(line.running, optimized), ..line }
        };
        Ok(Self { lines: lines.into_iter().map(finish).collect(), ..kernel })
    }

    /// Adds the times of `code` to `lines`. The first code also gives the remarks and the assembly.
    fn place(&mut self, code: &CodeSamples, origin: &Origin, lines: &mut BTreeMap<Place, Line>) {
        let described = match Lines::of(origin) {
            Ok(described) => described,
            Err(error) => {
                self.code.get_or_insert(format!("no lines: {error:#}"));
                return;
            }
        };
        let is_first = lines.is_empty();
        for (place, time) in
            code.times.iter().filter_map(|&(at, it)| Some((described.place(at)?, it)))
        {
            lines.entry(place.clone()).or_default().running += time;
        }
        if !is_first {
            return;
        }
        for (place, assembly) in described.assembly.into_iter().filter(|it| it.0.1 > 0) {
            lines.entry(place).or_default().assembly = assembly;
        }
        for remark in described.remarks {
            match (Wording::of(&remark.kind), remark.kind) {
                (Some(wording), _) if remark.line > 0 => {
                    lines
                        .entry((plain(remark.file), remark.line))
                        .or_default()
                        .remarks
                        .push(wording);
                }
                (_, RemarkKind::Scalar(why)) => self.code = Some(format!("not vectorized: {why}")),
                (_, RemarkKind::Packet { columns, rows }) => {
                    self.code = Some(format!("{} work-items at a time", columns * rows));
                }
                _ => {}
            }
        }
        for (path, text) in &origin.files {
            let is_clear = origin.files.iter().all(|other| other.0 != *path || other.1 == *text);
            let text = text.trim_start_matches('\u{feff}').lines().map(str::to_owned);
            self.files.extend(is_clear.then(|| (plain(path), text.collect())));
        }
    }

    /// The part of its time on optimized code that is on no line.
    pub fn unplaced_share(&self) -> f64 {
        (1.0 - self.lines.iter().map(|line| line.share).sum::<f64>()).max(0.0)
    }

    fn write_lines(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(code) = &self.code else { return Ok(()) };
        writeln!(f, "\n{}: {code}", self.name)?;
        let mut hot: Vec<_> = self.lines.iter().filter(|it| it.share >= LEAST_LINE_SHARE).collect();
        hot.sort_by_key(|line| Reverse(line.running));
        for Line { file, line, source, share, remarks, .. } in hot.into_iter().take(MOST_LINES) {
            let source = source.as_deref().unwrap_or_default();
            writeln!(f, "{:>7}  {}:{line}: {source}", percent(*share), file.display())?;
            for remark in remarks {
                writeln!(f, "{:11}{}: {}", "", remark.title(), remark.meaning)?;
                writeln!(f, "{:11}help: {}", "", remark.help)?;
            }
        }
        if !self.lines.is_empty() && self.unplaced_share() >= LEAST_LINE_SHARE {
            writeln!(f, "{:>7}  {UNPLACED}", percent(self.unplaced_share()))?;
        }
        Ok(())
    }
}

pub const UNPLACED: &str =
    "on no line: loops over work-items, values kept across barriers, and calls of the driver";

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.kernels.is_empty() {
            return writeln!(
                f,
                "ferrocl: nothing was sampled: no kernel ran on ferrocl for long enough"
            );
        }
        writeln!(f, "ferrocl: {}", self.summary())?;
        let shown = &self.kernels[..self.kernels.len().min(MOST_KERNELS)];
        let mut table = Table::default();
        table.add("kernel", ["time", "share", "on quick code", "waited"].map(String::from));
        for Kernel { name, running, quick, waiting, .. } in shown {
            let shares = [share(*running, self.running), share(*quick, *running)].map(percent);
            table.add(
                name,
                [duration(*running)].into_iter().chain(shares).chain([duration(*waiting)]),
            );
        }
        write!(f, "{table}")?;
        if shown.len() < self.kernels.len() {
            writeln!(f, "and {} more", self.kernels.len() - shown.len())?;
        }
        let is_hot = |kernel: &&Kernel| share(kernel.running, self.running) >= LEAST_LINE_SHARE;
        shown.iter().filter(is_hot).try_for_each(|kernel| kernel.write_lines(f))?;
        if self.kernels.iter().map(|kernel| kernel.quick).sum::<u64>() > self.running / 2 {
            writeln!(f, "\nQuick code has no lines. Run it again, or with --optimized.")?;
        }
        Ok(())
    }
}
