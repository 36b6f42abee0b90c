//! Saves a program so that it builds again without the application's files.

use std::path::{Path, PathBuf};

use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::Source;

use super::manifest::{self, Constant, Header, Language};
use super::store::{CaptureError, Folder};
use crate::tools::history::{History, Unit, confined};

/// Where the headers of `clCompileProgram` go in the tree.
const EMBEDDED: &str = "embedded-headers";

pub fn save(history: &History, folder: &Folder) -> Result<manifest::Program, CaptureError> {
    let mut units = Vec::new();
    save_units(history, folder, &mut units)?;
    let link_options = match history {
        History::Linked { options, .. } => Some(options.clone()),
        _ => None,
    };
    Ok(manifest::Program { units, link_options })
}

/// A library is taken apart into its units.
fn save_units(
    history: &History,
    folder: &Folder,
    units: &mut Vec<manifest::Unit>,
) -> Result<(), CaptureError> {
    let stem = match units.len() {
        0 => "program".into(),
        index => format!("program-{index}"),
    };
    match history {
        History::Linked { inputs, .. } => {
            return inputs.iter().try_for_each(|input| save_units(input, folder, units));
        }
        History::Binary(bytes) => {
            units.push(bare_unit(Language::Binary, folder.save(format!("{stem}.bin"), bytes)?));
        }
        History::Compiled(unit) => units.push(save_unit(unit, &stem, folder)?),
    }
    Ok(())
}

fn bare_unit(language: Language, data: manifest::Data) -> manifest::Unit {
    manifest::Unit {
        language,
        data,
        original_options: String::new(),
        options: String::new(),
        include_folders: Vec::new(),
        headers: Vec::new(),
        constants: Vec::new(),
    }
}

fn save_unit(unit: &Unit, stem: &str, folder: &Folder) -> Result<manifest::Unit, CaptureError> {
    let flags = BuildOptions::parse(&unit.options).unwrap_or_default().flags;
    let (searches, others): (Vec<_>, Vec<_>) = flags.iter().partition(|it| it.starts_with("-I"));
    let mut saved = match &unit.source {
        Source::Spirv { module, constants } => {
            let constants =
                constants.iter().map(|(id, it)| Constant { id: *id, bytes: it.to_vec() });
            let data = folder.save(format!("{stem}.spv"), module)?;
            manifest::Unit { constants: constants.collect(), ..bare_unit(Language::Spirv, data) }
        }
        Source::OpenClC { text, headers } => {
            let mut saved = bare_unit(Language::OpenclC, folder.save(format!("{stem}.cl"), text)?);
            let searched = searches.iter().map(|flag| &flag["-I".len()..]).chain(["."]);
            let tree = Tree::new(unit, searched);
            let embedded = headers.iter().map(|(name, text)| {
                (Path::new(EMBEDDED).join(confined(name.as_ref())), Path::new(name), &text[..])
            });
            let files = unit
                .files
                .iter()
                .map(|(path, text)| (tree.place(&unit.resolve(path)), &**path, &text[..]));
            for (index, (path, found_as, text)) in embedded.chain(files).enumerate() {
                let data = folder.save(format!("{stem}.header-{index}.h"), text)?;
                saved.headers.push(Header {
                    path: as_text(&path),
                    found_as: as_text(found_as),
                    data,
                });
            }
            saved.include_folders.extend((!headers.is_empty()).then(|| EMBEDDED.into()));
            saved.include_folders.extend(tree.searched.iter().map(|it| as_text(&tree.place(it))));
            saved
        }
    };
    saved.original_options.clone_from(&unit.options);
    saved.options = match unit.options.contains("-I") {
        true => others.iter().map(|flag| quoted(flag)).collect::<Vec<_>>().join(" "),
        false => unit.options.clone(),
    };
    Ok(saved)
}

/// The smallest part of the file system that has a unit's headers and the folders that led to them.
struct Tree {
    root: PathBuf,
    searched: Vec<PathBuf>,
}

impl Tree {
    fn new<'a>(unit: &Unit, searched: impl Iterator<Item = &'a str>) -> Self {
        let was_used = |folder: &&str| unit.files.iter().any(|(path, _)| path.starts_with(folder));
        let searched: Vec<_> = searched.filter(was_used).map(|it| unit.resolve(it)).collect();
        let homes = unit.files.iter().map(|(path, _)| unit.resolve(path.join("..")));
        let common = |a: PathBuf, b: PathBuf| {
            a.components().zip(b.components()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
        };
        Self { root: homes.chain(searched.clone()).reduce(common).unwrap_or_default(), searched }
    }

    fn place(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).to_owned()
    }
}

fn as_text(path: &Path) -> String {
    if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().into_owned() }
}

/// A flag as a word of an option string. Other drivers expect quotation marks around the value.
pub fn quoted(flag: &str) -> String {
    if !flag.contains(|c: char| c.is_whitespace() || "\"'\\()".contains(c)) {
        return flag.into();
    }
    let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let name_end = flag.find('=').filter(|&end| is_plain(&flag[..end]));
    let (name, value) = flag.split_at(name_end.map_or(0, |end| end + 1));
    format!("{name}\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_flags_read_back() {
        for flag in [
            "-DA=1",
            "-DSUM=1 + 2",
            r#"-DT="b c\n""#,
            "-DC=' '",
            "-DF(a, b)=a+b",
            r"-DB=\",
            "-Imy dir",
        ] {
            assert_eq!(BuildOptions::parse(quoted(flag)).unwrap().flags, [flag]);
        }
    }
}
