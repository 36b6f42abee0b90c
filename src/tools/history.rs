//! What each program was made from, kept only while a tool needs it.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use blake3::Hash;
use ferrocl_abi::protocol::{Dependency, Source};

use crate::jit::toolchain::Ir;
use crate::process::announce;
use crate::sync::lock;

/// What line tables call the text that the application gave.
const MAIN_FILE: &str = "<source>";
/// Where they place the headers of `clCompileProgram`.
const EMBEDDED_FOLDER: &str = "<headers>";

/// The inputs of one program.
pub enum History {
    Compiled(Unit),
    Linked { inputs: Vec<Arc<History>>, options: String },
    Binary(Vec<u8>),
}

/// One run of a front end.
#[derive(Clone)]
pub struct Unit {
    pub source: Source,
    /// The build options as the application gave them.
    pub options: String,
    pub directory: PathBuf,
    /// The files that it included, by the paths that they were looked up under.
    pub files: Vec<(PathBuf, Vec<u8>)>,
}

/// The history of each program, by the hash of its IR.
#[derive(Default)]
pub struct Histories(Mutex<HashMap<Hash, Arc<History>>>);

impl Histories {
    pub fn add(&self, ir: Hash, history: History) {
        lock(&self.0).insert(ir, Arc::new(history));
    }

    pub fn of(&self, ir: &Ir) -> Option<Arc<History>> {
        lock(&self.0).get(&ir.hash()).cloned()
    }
}

impl History {
    /// The text of a line that the program's line tables name, unless several units have it.
    pub fn line(&self, file: &str, number: u32) -> Option<String> {
        let text = match self {
            Self::Compiled(unit) => unit.text_of(file)?,
            Self::Linked { inputs, .. } => {
                let mut lines = inputs.iter().filter_map(|input| input.line(file, number));
                return lines.next().filter(|first| lines.all(|other| other == *first));
            }
            Self::Binary(_) => return None,
        };
        let text = String::from_utf8_lossy(text);
        let line = text.lines().nth(number.checked_sub(1)? as usize)?;
        Some(line.trim_start_matches('\u{feff}').trim().to_owned())
    }

    /// Each file of source with its text. Several units may have a file of one name.
    pub fn files(&self) -> Vec<(PathBuf, String)> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        match self {
            Self::Compiled(Unit {
                source: Source::OpenClC { text: main, headers }, files, ..
            }) => {
                let embedded = headers
                    .iter()
                    .map(|(name, it)| (Path::new(EMBEDDED_FOLDER).join(name), text(it)));
                let included = files.iter().map(|(path, bytes)| (path.clone(), text(bytes)));
                [(MAIN_FILE.into(), text(main))]
                    .into_iter()
                    .chain(embedded)
                    .chain(included)
                    .collect()
            }
            Self::Linked { inputs, .. } => inputs.iter().flat_map(|input| input.files()).collect(),
            Self::Compiled(_) | Self::Binary(_) => Vec::new(),
        }
    }
}

impl Unit {
    pub fn new(source: Source, options: &[u8]) -> Self {
        let directory = std::env::current_dir().unwrap_or_else(|_| "/".into());
        let options = String::from_utf8_lossy(options).into_owned();
        Self { source, options, directory, files: Vec::new() }
    }

    pub fn with_files(mut self, dependencies: &[Dependency]) -> Self {
        for dependency in dependencies.iter().filter(|it| it.contents.is_some()) {
            let path = PathBuf::from(OsStr::from_bytes(&dependency.path));
            match std::fs::read(self.directory.join(&path)) {
                Ok(bytes) if Some(blake3::hash(&bytes)) == dependency.contents => {
                    self.files.push((path, bytes));
                }
                _ => announce(format_args!("{} changed during a build", path.display())),
            }
        }
        self
    }

    /// The absolute form of a path, with no `.` or `..` in it.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        Path::new("/").join(confined(&self.directory.join(path)))
    }

    fn text_of(&self, file: &str) -> Option<&[u8]> {
        let Source::OpenClC { text, .. } = &self.source else { return None };
        if file == MAIN_FILE {
            return Some(text);
        }
        let found = self.files.iter().find(|(path, _)| self.resolve(path) == self.resolve(file));
        found.map(|(_, bytes)| &bytes[..])
    }
}

/// A relative path that cannot leave the folder that it is joined to.
pub fn confined(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => plain.push(name),
            Component::ParentDir => _ = plain.pop(),
            _ => {}
        }
    }
    plain
}
