//! Finds the library's source files and the headers that they include.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

pub const INCLUDE_DIRECTORY: &str = "include";
/// Included before every file.
pub const PRELUDE: &str = "include/prelude.h";

pub struct Source {
    pub path: PathBuf,
    /// The file and every header that it may include, concatenated.
    pub text: String,
}

/// The `.cl` files under `directory`, in a fixed order.
pub fn find_all(directory: &Path) -> Result<Vec<Source>> {
    let mut paths = BTreeSet::new();
    for entry in fs::read_dir(directory)? {
        paths.insert(entry?.path());
    }
    let mut sources = Vec::new();
    for path in paths {
        if path.is_dir() {
            sources.extend(find_all(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            let (mut text, mut seen) = (String::new(), BTreeSet::new());
            append_with_headers(Path::new(PRELUDE), &mut text, &mut seen)?;
            append_with_headers(&path, &mut text, &mut seen)?;
            sources.push(Source { path, text });
        }
    }
    Ok(sources)
}

fn append_with_headers(path: &Path, text: &mut String, seen: &mut BTreeSet<PathBuf>) -> Result<()> {
    if !seen.insert(path.canonicalize()?) {
        return Ok(());
    }
    let contents = fs::read_to_string(path)?;
    text.push_str(&contents);
    for name in contents.lines().filter_map(included_name) {
        let places = [path.with_file_name(name), Path::new(INCLUDE_DIRECTORY).join(name)];
        // Clang reports a header that is in neither place.
        if let Some(header) = places.iter().find(|place| place.exists()) {
            append_with_headers(header, text, seen)?;
        }
    }
    Ok(())
}

fn included_name(line: &str) -> Option<&str> {
    let operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    operand.split(['"', '<', '>']).nth(1)
}
