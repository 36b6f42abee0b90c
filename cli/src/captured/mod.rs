//! A captured launch, read from its folder and checked.

mod codes;
pub mod compare;
pub mod device;
pub mod host_program;
mod sources;
mod validate;

use std::fs::OpenOptions;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ferrocl::tools::capture::manifest::{self, Data, Image, Language, Manifest, Object, Unit};
use serde::Deserialize;

const MOST_MANIFEST_BYTES: u64 = 256 << 20;
const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

/// The lists follow those of the manifest.
pub struct Captured {
    pub manifest: Manifest,
    manifest_path: PathBuf,
    units: Vec<UnitFiles>,
    pub memory: Vec<MemoryFiles>,
}

struct UnitFiles {
    main: Vec<u8>,
    headers: Vec<Vec<u8>>,
}

pub struct MemoryFiles {
    before: Vec<u8>,
    after: Option<Vec<u8>>,
}

impl Captured {
    pub fn load(folder: &Path) -> Result<Self> {
        let manifest_path = folder.join(manifest::FILE_NAME);
        if !manifest_path.exists()
            && let Some(inner) = first_launch_in(folder)
        {
            bail!("{} holds launches; name one, such as {}", folder.display(), inner.display());
        }
        let manifest =
            read_manifest(&manifest_path).with_context(|| manifest_path.display().to_string())?;
        let read = |data: &Data| {
            let path = folder.join(&data.file);
            read_data(&path, data).with_context(|| path.display().to_string())
        };
        let unit = |unit: &Unit| {
            let headers = unit.headers.iter().map(|it| read(&it.data)).collect::<Result<_>>()?;
            Ok(UnitFiles { main: read(&unit.data)?, headers })
        };
        let memory = |memory: &manifest::Memory| {
            let after = memory.after.as_ref().map(read).transpose()?;
            Ok(MemoryFiles { before: read(&memory.before)?, after })
        };
        Ok(Self {
            units: manifest.program.units.iter().map(unit).collect::<Result<_>>()?,
            memory: manifest.memory.iter().map(memory).collect::<Result<_>>()?,
            manifest,
            manifest_path,
        })
    }

    /// Replaces the first unit that mentions the kernel.
    pub fn edit(&mut self, source: Vec<u8>) {
        let mentions =
            |it: &UnitFiles| String::from_utf8_lossy(&it.main).contains(&self.manifest.kernel);
        let index = self.units.iter().position(mentions).unwrap_or(0);
        let is_spirv = source.starts_with(&SPIRV_MAGIC);
        let unit = &mut self.manifest.program.units[index];
        unit.language = if is_spirv { Language::Spirv } else { Language::OpenclC };
        unit.constants.retain(|_| is_spirv);
        self.units[index].main = source;
    }

    /// The image that a memory of that kind is made as. Others are views of it.
    fn first_image(&self, memory: usize) -> Option<Image> {
        self.manifest.objects.iter().find(|object| object.memory == memory)?.image
    }

    fn is_whole(&self, object: &Object) -> bool {
        object.size == self.memory[object.memory].before.len()
    }

    pub fn after(&self, memory: usize) -> Result<&[u8]> {
        self.memory[memory].after.as_deref().with_context(|| {
            let path = self.manifest_path.display();
            format!("{path}: the kernel ran, but the recorded launch never ended, so there is no output to compare")
        })
    }
}

fn first_launch_in(folder: &Path) -> Option<PathBuf> {
    let inner = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    inner.filter(|path| path.join(manifest::FILE_NAME).exists()).min()
}

fn read_manifest(path: &Path) -> Result<Manifest> {
    #[derive(Deserialize)]
    struct Heading {
        format: String,
        version: u32,
    }
    let bytes = read_file(path, |length| {
        ensure!(length <= MOST_MANIFEST_BYTES, "it is too large to be a manifest");
        Ok(())
    })?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let Heading { format, version } = serde_json::from_slice(text).context("it is damaged")?;
    ensure!(format == manifest::FORMAT, "it is not the manifest of a capture");
    let newest = manifest::VERSION;
    ensure!(
        (1..=newest).contains(&version),
        "it has format version {version}, and this release reads up to {newest}"
    );
    let manifest = serde_json::from_slice(text).context("it is damaged")?;
    validate::manifest(&manifest)?;
    Ok(manifest)
}

fn read_data(path: &Path, data: &Data) -> Result<Vec<u8>> {
    let bytes = read_file(path, |length| {
        ensure!(
            length == data.bytes,
            "it has {length} bytes, and the manifest says {}",
            data.bytes
        );
        Ok(())
    })?;
    let is_whole = blake3::hash(&bytes).to_hex().as_str() == data.blake3;
    ensure!(is_whole, "it is damaged or was edited: its checksum does not match the manifest");
    Ok(bytes)
}

/// A link could lead out of the capture, and a pipe might never end.
fn read_file(path: &Path, check_length: impl Fn(u64) -> Result<()>) -> Result<Vec<u8>> {
    ensure!(!path.is_symlink(), "it is a symbolic link, which a capture cannot have");
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let mut file = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    check_length(metadata.len())?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
