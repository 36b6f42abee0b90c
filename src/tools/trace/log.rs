//! One line for each call and each launch.

use std::fs::{File, OpenOptions};
use std::io::Write;

use super::duration;
use super::spans::Finished;
use crate::config::{CONFIG, TraceOutput};
use crate::process::announce;
use crate::tools::names::readable;

pub enum Log {
    StandardError,
    /// Opened to append, since the application's children may trace too.
    File(File),
}

impl Log {
    pub fn from_environment() -> Option<Self> {
        let TraceOutput::File(path) = CONFIG.tools.trace.as_ref()? else {
            return Some(Self::StandardError);
        };
        let opened = OpenOptions::new().append(true).create(true).open(path);
        Some(opened.map(Self::File).unwrap_or_else(|error| {
            announce(format_args!("cannot write {}: {error}; tracing here", path.display()));
            Self::StandardError
        }))
    }

    pub fn add(&self, span: &Finished) {
        let (name, time) = (span.field("name"), duration(span.duration));
        let mut text = match span.kind {
            "call" => {
                format!("{name}({}) = {} [{time}]\n", span.field("arguments"), span.field("result"))
            }
            "launch" => format!(
                "  ran {}: {}, {} code of width {} [{time}]\n",
                readable(name),
                span.field("range"),
                span.field("tier").to_lowercase(),
                span.field("width"),
            ),
            _ => return,
        };
        text.extend(span.field("reason").lines().map(|line| format!("    {line}\n")));
        self.write(&text);
    }

    /// Nothing is buffered, so a crash loses nothing.
    pub fn write(&self, text: &str) {
        _ = match self {
            Self::StandardError => std::io::stderr().write_all(text.as_bytes()),
            Self::File(file) => (&*file).write_all(text.as_bytes()),
        };
    }
}
