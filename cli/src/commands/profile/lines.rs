//! Finds the source line of each address in a piece of optimized code.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ferrocl::jit::toolchain::Toolchain;
use ferrocl::tools::profile::Origin;
use ferrocl_abi::frame::ENTRY_PREFIX;
use ferrocl_abi::protocol::Remark;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol};

/// A file and a line in it.
pub type Place = (PathBuf, u32);

/// The line, if any, of the code from each offset on.
type Places = BTreeMap<i64, Option<Place>>;

/// What the compiler says of a piece of code when it makes it again with line tables.
pub struct Lines {
    /// The first offset from the entry of each run of instructions.
    runs: Places,
    pub assembly: HashMap<Place, Vec<String>>,
    pub remarks: Vec<Remark>,
}

impl Lines {
    pub fn of(origin: &Origin) -> Result<Self> {
        let toolchain = Toolchain::current().context("ferrocl-compiler is not installed")?;
        let mut request = origin.request.clone();
        (request.listings, request.settings.line_tables) = (true, true);
        let symbol = format!("{ENTRY_PREFIX}{}", request.kernel.name);
        let code = toolchain.generate(request)?;
        let (ran, described): (ElfFile64, ElfFile64) =
            (ElfFile64::parse(&origin.object[..])?, ElfFile64::parse(&code.object[..])?);
        let is_same = section(&ran, ".text") == section(&described, ".text");
        ensure!(is_same, "compiling it again gave other instructions");

        let entry = described.symbol_by_name(&symbol).context("its code has no entry")?.address();
        let listings = code.listings.unwrap_or_default();
        let (runs, files) = read_table(&described, entry)?;
        Ok(Self { runs, assembly: by_line(&listings.assembly, &files), remarks: listings.remarks })
    }

    /// The line that a thread was busy with when it was interrupted at `offset`. An interrupt comes
    /// after the instruction that took the time.
    pub fn place(&self, offset: i64) -> Option<&Place> {
        self.runs.range(..offset).next_back()?.1.as_ref()
    }
}

/// A path as line tables and remarks both have it.
pub fn plain(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().components().filter(|it| *it != Component::CurDir).collect()
}

fn section<'a>(file: &ElfFile64<'a>, name: &str) -> &'a [u8] {
    file.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default()
}

/// Returns the runs of instructions, and the files by their numbers.
fn read_table(file: &ElfFile64, entry: u64) -> Result<(Places, HashMap<u64, PathBuf>)> {
    let load = |id: gimli::SectionId| {
        gimli::Result::Ok(gimli::EndianSlice::new(section(file, id.name()), gimli::LittleEndian))
    };
    let (dwarf, mut runs, mut files) = (gimli::Dwarf::load(load)?, BTreeMap::new(), HashMap::new());
    let mut units = dwarf.units();
    while let Some(header) = units.next()? {
        let unit = dwarf.unit(header)?;
        let Some(mut rows) = unit.line_program.clone().map(|program| program.rows()) else {
            continue;
        };
        let text =
            |value| dwarf.attr_string(&unit, value).map(|it| it.to_string_lossy().into_owned());
        while let Some((header, row)) = rows.next_row()? {
            let mut place = None;
            if let (Some(file), Some(line), false) =
                (row.file(header), row.line(), row.end_sequence())
            {
                let folder = file.directory(header).map(text).transpose()?.unwrap_or_default();
                let path = plain(Path::new(&folder).join(text(file.path_name())?));
                files.insert(row.file_index(), path.clone());
                place = Some((path, line.get() as u32));
            }
            runs.insert(row.address().wrapping_sub(entry) as i64, place);
        }
    }
    Ok((runs, files))
}

/// Sorts instructions by the `.loc FILE LINE` directives before them.
fn by_line(assembly: &str, files: &HashMap<u64, PathBuf>) -> HashMap<Place, Vec<String>> {
    let (mut lines, mut place) = (HashMap::<_, Vec<_>>::new(), None);
    for text in assembly.lines() {
        let mut words = text.split_whitespace();
        match words.next() {
            Some(".loc") => {
                let [file, line] = [(); 2].map(|()| words.next()?.parse::<u32>().ok());
                place = file.and_then(|file| files.get(&file.into()).cloned()).zip(line);
            }
            Some(word) if text.starts_with('\t') && !word.starts_with(['.', '#', '/']) => {
                let instruction = text.trim().replacen('\t', " ", 1);
                place
                    .iter()
                    .for_each(|it| lines.entry(it.clone()).or_default().push(instruction.clone()));
            }
            _ => {}
        }
    }
    lines
}
