//! The times of a comparison and their ratios, as a table and as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use ferrocl::tools::names::readable;
use ferrocl::tools::trace::duration;
use ferrocl_layer::{KernelTally, Tally};
use serde::Serialize;

use crate::table::Table;
use crate::watch::counted;

/// A table has this many kernels, the slowest first. JSON has all.
const LISTED_KERNELS: usize = 20;

#[derive(Serialize)]
pub struct Report {
    pub drivers: Vec<DriverRuns>,
}

#[derive(Serialize)]
pub struct DriverRuns {
    name: String,
    library: PathBuf,
    /// The first is cold.
    pub runs: Vec<Run>,
}

#[derive(Serialize)]
pub struct Run {
    pub status: u8,
    process: Time,
    /// These three are none if the layer was never loaded.
    calls: Option<Time>,
    builds: Option<Time>,
    all_kernels: Option<Time>,
    /// Launches that failed, or whose end the program did not wait for.
    untimed_launches: u64,
    kernels: BTreeMap<String, Kernel>,
}

#[derive(Clone, Copy, Serialize)]
struct Time {
    seconds: f64,
    /// To the same run of the first driver. None if either failed or took no time.
    ratio: Option<f64>,
}

#[derive(Serialize)]
struct Kernel {
    launches: u64,
    /// Of all launches, but its ratio is for one, since a program may tune how many it makes.
    #[serde(flatten)]
    time: Time,
}

impl Time {
    fn of(nanoseconds: u64) -> Self {
        Self { seconds: nanoseconds as f64 / 1e9, ratio: None }
    }
}

impl DriverRuns {
    pub fn new(name: String, library: PathBuf) -> Self {
        Self { name, library, runs: Vec::new() }
    }
}

impl Run {
    pub fn new(status: u8, process: Duration, tally: Option<Tally>) -> Self {
        let has_layer = tally.is_some();
        let time = |nanoseconds| has_layer.then(|| Time::of(nanoseconds));
        let tally = tally.unwrap_or_default();
        let mut all = KernelTally::default();
        tally.kernels.values().for_each(|&kernel| all.add(kernel));
        let kernel =
            |it: KernelTally| Kernel { launches: it.launches, time: Time::of(it.nanoseconds) };
        Self {
            status,
            process: Time::of(process.as_nanos() as u64),
            calls: time(tally.call_nanoseconds),
            builds: time(tally.build_nanoseconds),
            all_kernels: time(all.nanoseconds),
            untimed_launches: tally.launches.saturating_sub(all.launches),
            kernels: tally.kernels.into_iter().map(|(name, it)| (name, kernel(it))).collect(),
        }
    }

    fn add_ratios(&mut self, first: &Self) {
        let ratio = |own: f64, first: f64| (own > 0.0 && first > 0.0).then(|| own / first);
        let totals = [
            (Some(&mut self.process), Some(first.process)),
            (self.calls.as_mut(), first.calls),
            (self.builds.as_mut(), first.builds),
            (self.all_kernels.as_mut(), first.all_kernels),
        ];
        for (own, first) in totals.into_iter().filter_map(|(own, first)| own.zip(first)) {
            own.ratio = ratio(own.seconds, first.seconds);
        }
        let each = |kernel: &Kernel| kernel.time.seconds / kernel.launches as f64;
        for (name, own) in &mut self.kernels {
            own.time.ratio =
                first.kernels.get(name).and_then(|first| ratio(each(own), each(first)));
        }
    }
}

impl Report {
    pub fn add_ratios(&mut self) {
        let Some((first, others)) = self.drivers.split_first_mut() else { return };
        for (own, first) in
            others.iter_mut().flat_map(|other| other.runs.iter_mut().zip(&first.runs))
        {
            if (own.status, first.status) == (0, 0) {
                own.add_ratios(first);
            }
        }
    }

    /// The table of the run with this index on each driver.
    fn table(&self, title: &str, index: usize) -> Table {
        let runs: Vec<&Run> = self.drivers.iter().map(|driver| &driver.runs[index]).collect();
        let mut table = Table::default();
        let names = self.drivers.iter().flat_map(|driver| [driver.name.clone(), String::new()]);
        table.add(title, names);
        let mut add = |label: &str, time: &dyn Fn(&Run) -> Option<Time>| {
            table.add(label, runs.iter().flat_map(|run| cells(time(run))));
        };
        add("whole process", &|run| Some(run.process));
        add("in OpenCL calls", &|run| run.calls);
        add("in builds", &|run| run.builds);
        add("in kernels", &|run| run.all_kernels);

        let mut slowest = BTreeMap::<&str, f64>::new();
        for (name, kernel) in runs.iter().flat_map(|run| &run.kernels) {
            let seconds = slowest.entry(name).or_default();
            *seconds = seconds.max(kernel.time.seconds);
        }
        let mut slowest: Vec<_> = slowest.into_iter().collect();
        slowest.sort_by(|a, b| b.1.total_cmp(&a.1));
        for &(name, _) in slowest.iter().take(LISTED_KERNELS) {
            let mut counts: Vec<_> =
                runs.iter().map(|run| run.kernels.get(name).map_or(0, |it| it.launches)).collect();
            if counts.iter().all(|&count| count == counts[0]) {
                counts.truncate(1);
            }
            let counts: Vec<_> = counts.iter().map(u64::to_string).collect();
            let label = format!("  {} × {}", readable(name), counts.join("/"));
            add(&label, &|run| Some(run.kernels.get(name)?.time));
        }
        if let Some(rest) = slowest.len().checked_sub(LISTED_KERNELS).filter(|&rest| rest > 0) {
            table.add(format!("  and {}", counted(rest, "more kernel", "more kernels")), []);
        }
        table
    }
}

fn cells(time: Option<Time>) -> [String; 2] {
    let Some(Time { seconds, ratio }) = time else { return ["-".into(), String::new()] };
    [duration((seconds * 1e9) as u64), ratio.map(|it| format!("{it:.2}×")).unwrap_or_default()]
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let first = &self.drivers[0];
        write!(f, "{}", self.table("cold", 0))?;
        match first.runs.len() {
            1 => {}
            2 => write!(f, "\n{}", self.table("again", 1))?,
            last => write!(f, "\n{}", self.table(&format!("run {last}"), last - 1))?,
        }
        if self.drivers.len() > 1 {
            writeln!(f, "\nAbove 1×, a driver takes longer than {}.", first.name)?;
        }
        for DriverRuns { name, runs, .. } in &self.drivers {
            for (number, run) in (1..).zip(runs) {
                let untimed = counted(run.untimed_launches as usize, "launch was", "launches were");
                let notes = [
                    (run.status != 0, format!("failed with status {}", run.status)),
                    (
                        run.calls.is_none(),
                        "made no call through a loader with layers and a platform".into(),
                    ),
                    (run.untimed_launches > 0, format!("is incomplete: {untimed} not timed")),
                ];
                for (_, note) in notes.iter().filter(|note| note.0) {
                    writeln!(f, "Run {number} on {name} {note}.")?;
                }
            }
        }
        Ok(())
    }
}
