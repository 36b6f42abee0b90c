//! The table of kernels that ends a trace.

use std::collections::BTreeMap;
use std::fmt;

use super::duration;
use super::spans::Finished;
use crate::tools::names::readable;

/// Kernels of one name are told apart by this many digits of their program's hash.
const HASH_DIGITS: usize = 6;

/// A row for each kernel, by its name and its program's hash.
#[derive(Default)]
pub struct Table(BTreeMap<(String, String), Row>);

#[derive(Default)]
struct Row {
    launches: u64,
    running: u64,
    compiling: u64,
    /// The code of the latest launch.
    tier: String,
    width: String,
    why: String,
}

impl Table {
    pub fn add(&mut self, span: &Finished) {
        if !matches!(span.kind, "launch" | "compile") {
            return;
        }
        let key = (readable(span.field("name")), span.field("program").into());
        let row = self.0.entry(key).or_default();
        if span.kind == "compile" {
            row.compiling += span.duration;
        } else {
            row.launches += 1;
            row.running += span.duration;
            (row.tier, row.width) = (span.field("tier").to_lowercase(), span.field("width").into());
            row.why = span.field("why").into();
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let launched: Vec<_> = self.0.iter().filter(|(_, row)| row.launches > 0).collect();
        let namesakes = launched.chunk_by(|(one, _), (other, _)| one.0 == other.0);
        let mut rows: Vec<_> = namesakes
            .flat_map(|all| {
                all.iter().map(|((name, program), row)| match all.len() {
                    1 => (name.clone(), row),
                    _ => (format!("{name} #{program:.HASH_DIGITS$}"), row),
                })
            })
            .collect();
        rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.running));
        let Some(longest) = rows.iter().map(|(name, _)| name.len()).max() else {
            return Ok(());
        };
        let room = longest.max("kernel".len());
        let mut line = |[name, launches, total, each, compile, width, tier]: [&str; 7]| {
            writeln!(
                f,
                "{name:room$} {launches:>9} {total:>10} {each:>10} {compile:>10} {width:>6}  {tier}"
            )
        };
        line(["kernel", "launches", "time", "each", "compile", "width", "code"])?;
        for (name, row) in &rows {
            let [total, each, compile] =
                [row.running, row.running / row.launches, row.compiling].map(duration);
            line([
                name,
                &row.launches.to_string(),
                &total,
                &each,
                &compile,
                &row.width,
                &format!("{}, {}", row.tier, row.why),
            ])?;
        }
        Ok(())
    }
}
