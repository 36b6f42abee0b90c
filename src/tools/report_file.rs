//! A file of JSON lines, through which the processes of a program report to the `ferrocl` command.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use crate::process::announce;

/// Holds no path if nobody has asked for a report.
pub struct ReportFile(pub Option<PathBuf>);

impl ReportFile {
    /// Adds a line in one write, so that processes do not mix their lines. The file is opened each
    /// time, since the application may close any descriptor.
    pub fn append(&self, entry: &impl Serialize) {
        let Some(path) = &self.0 else { return };
        let line = serde_json::to_string(entry).unwrap_or_default() + "\n";
        let opened = OpenOptions::new().append(true).create(true).open(path);
        if let Err(error) = opened.and_then(|mut file| file.write_all(line.as_bytes())) {
            announce(format_args!("cannot write {}: {error}", path.display()));
        }
    }
}
