//! Lays a captured program out as files that any driver can build.

use std::path::Path;
use std::{fs, io};

use ferrocl::tools::capture::manifest::{Language, Unit};
use ferrocl::tools::capture::quoted;

use super::Captured;

pub struct WrittenUnit<'a> {
    pub unit: &'a Unit,
    /// The unit's file name, in the folder that it was written to.
    pub file: String,
    pub options: String,
}

impl Captured {
    /// The options name `folder` as `seen_as`.
    pub fn write_sources(&self, folder: &Path, seen_as: &Path) -> io::Result<Vec<WrittenUnit<'_>>> {
        let mut written = Vec::new();
        for (index, (unit, files)) in
            self.manifest.program.units.iter().zip(&self.units).enumerate()
        {
            let number = if index == 0 { String::new() } else { format!("-{index}") };
            let tree = format!("include{number}");
            let mut searched: Vec<&str> = unit.include_folders.iter().map(String::as_str).collect();
            if unit.headers.iter().any(|header| header.found_as.starts_with('/'))
                && !searched.contains(&".")
            {
                searched.push(".");
            }
            let mut options = unit.options.clone();
            for inner in searched {
                // `create_dir_all` fails on a path that ends in `.` and does not exist yet.
                fs::create_dir_all(folder.join(&tree).join(inner).components())?;
                let path = seen_as.join(&tree).join(inner);
                options +=
                    &format!(" -I {}", quoted(path.to_string_lossy().trim_end_matches("/.")));
            }
            // Of two headers with one name, the first counts.
            for (header, text) in unit.headers.iter().zip(&files.headers).rev() {
                let path = folder.join(&tree).join(&header.path);
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(path, redirect_includes(text, unit))?;
            }
            let (ending, main) = match unit.language {
                Language::OpenclC => ("cl", redirect_includes(&files.main, unit)),
                Language::Spirv => ("spv", files.main.clone()),
                Language::Binary => ("bin", files.main.clone()),
            };
            let file = format!("program{number}.{ending}");
            fs::write(folder.join(&file), main)?;
            written.push(WrittenUnit { unit, file, options: options.trim_start().into() });
        }
        Ok(written)
    }
}

/// No search path changes where `#include "/an/absolute/path"` leads, so the line itself must.
fn redirect_includes(text: &[u8], unit: &Unit) -> Vec<u8> {
    let redirect = |line: &[u8]| {
        let directive = str::from_utf8(line).ok()?.trim_start().strip_prefix('#')?;
        let name = directive.trim_start().strip_prefix("include")?.split(['"', '<', '>']).nth(1)?;
        let header = unit.headers.iter().find(|it| name.starts_with('/') && it.found_as == name)?;
        Some(str::from_utf8(line).ok()?.replacen(name, &header.path, 1).into_bytes())
    };
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    lines.flat_map(|line| redirect(line).unwrap_or_else(|| line.to_vec())).collect()
}
