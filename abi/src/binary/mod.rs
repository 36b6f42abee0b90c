//! Program binaries. `docs/binaries.md` describes the format.
//!
//! Every later release must read what this one writes. So each section has stored types of its
//! own, in its own file, and converts them to and from the types that the driver and the compiler
//! work with. A released stored type never changes: new facts go in a new section, or in a new
//! version of the machine code section.

mod blocks;
mod legacy_code;
mod machine_code;
mod program;
mod sub_group_counts;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use crate::protocol::Code;
use crate::signature::ProgramSignature;
use crate::specialization::Specialization;
use crate::target::Variant;

const MAGIC: &[u8; 8] = b"ferrocl\0";
/// The version of the header, of the list of sections and of the program section.
const VERSION: u32 = 1;

/// The tag of the section that holds the [`Contents`] and the IR.
const PROGRAM: u32 = 1;
/// The tag of machine code with no version, which is read and no longer written.
const LEGACY_CODE: u32 = 2;
/// The tag of machine code with a version.
const MACHINE_CODE: u32 = 3;
/// The tag of the kernels' required numbers of sub-groups.
const SUB_GROUP_COUNTS: u32 = 4;
/// The tag of what device-side enqueue needs.
const BLOCKS: u32 = 5;

/// A program binary, decoded.
#[derive(Clone, Debug)]
pub struct Binary {
    /// What kind of program this is.
    pub contents: Contents,
    /// The program as neutral IR.
    pub ir: ByteBuf,
    /// The machine code that this release can run. The IR stands in for any other.
    pub code: Vec<MachineCode>,
    /// What made `code`, if the binary says.
    pub generator: Option<Generator>,
}

/// What a binary's IR is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// The result of `clCompileProgram`.
    Object,
    /// The result of `clLinkProgram` with `-create-library`.
    Library,
    /// A program whose kernels can run.
    Executable(ProgramSignature),
}

/// One kernel, compiled ahead of time for one kind of CPU.
#[derive(Clone, Debug)]
pub struct MachineCode {
    /// The kernel's name.
    pub kernel: String,
    /// The CPUs that can run the code.
    pub target: Requirements,
    /// The launches that the code serves.
    pub specialization: Specialization,
    /// The code, and what the driver must know to run it.
    pub code: Code,
}

/// What machine code needs of a CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirements {
    /// The build of the builtin library that the code holds, which decides the bits of its results.
    pub variant: Variant,
    /// The LLVM names of the features that the code may use.
    pub features: Vec<String>,
}

/// The compiler that made a binary's machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generator {
    /// The version of ferrocl.
    pub release: String,
    /// The major and minor version of its LLVM.
    pub llvm: (u32, u32),
}

impl Generator {
    /// The compiler of this release.
    pub fn current() -> Self {
        Self { release: env!("CARGO_PKG_VERSION").into(), llvm: crate::LLVM_VERSION }
    }
}

/// Why bytes are not a program binary that this release reads.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    /// The magic number is missing.
    #[error("this is not a ferrocl program binary")]
    Foreign,
    /// The binary has this version, which is of a later release.
    #[error("the binary has format version {0}, and this release reads up to {VERSION}")]
    Version(u32),
    /// The checksum is missing or wrong.
    #[error("the binary is damaged or cut short: its checksum does not match")]
    Checksum,
    /// The checksum is right, and a section that this release knows does not decode.
    #[error("the binary is malformed")]
    Malformed,
}

impl Binary {
    /// A binary with no machine code.
    pub fn new(contents: Contents, ir: ByteBuf) -> Self {
        Self { contents, ir, code: Vec::new(), generator: None }
    }

    /// The bytes of the binary. Machine code is written only with its [`Self::generator`].
    pub fn encode(&self) -> Vec<u8> {
        let mut sections =
            vec![(PROGRAM, ByteBuf::from(program::encode(&self.contents, &self.ir)))];
        if let Some(generator) = &self.generator {
            sections.push((MACHINE_CODE, machine_code::encode(generator, &self.code).into()));
        }
        if let Some(counts) = sub_group_counts::encode(&self.contents) {
            sections.push((SUB_GROUP_COUNTS, counts.into()));
        }
        if let Some(blocks) = blocks::encode(&self.contents) {
            sections.push((BLOCKS, blocks.into()));
        }
        seal(&encoded(&sections))
    }

    /// Reads a binary of this release or of any earlier one.
    pub fn decode(bytes: &[u8]) -> Result<Self, BinaryError> {
        let sections: Vec<(u32, &Bytes)> = decoded(unseal(bytes)?)?;
        let section = |wanted| sections.iter().find(|(tag, _)| *tag == wanted).map(|it| it.1);
        let (contents, ir) = program::decode(section(PROGRAM).ok_or(BinaryError::Malformed)?)?;
        let mut binary = Self::new(contents, ir);
        if let Some(section) = section(SUB_GROUP_COUNTS) {
            sub_group_counts::restore(section, &mut binary.contents)?;
        }
        if let Some(section) = section(BLOCKS) {
            blocks::restore(section, &mut binary.contents)?;
        }
        if let Some(section) = section(MACHINE_CODE) {
            let (generator, code) = machine_code::decode(section)?;
            (binary.generator, binary.code) = (Some(generator), code);
        } else if let Some(section) = section(LEGACY_CODE) {
            binary.code = legacy_code::decode(section)?;
        }
        Ok(binary)
    }
}

/// Puts the header before a list of sections.
pub fn seal(body: &[u8]) -> Vec<u8> {
    [MAGIC, &VERSION.to_le_bytes()[..], blake3::hash(body).as_bytes(), body].concat()
}

fn unseal(bytes: &[u8]) -> Result<&[u8], BinaryError> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?;
    let (&version, rest) = rest.split_first_chunk().ok_or(BinaryError::Checksum)?;
    match u32::from_le_bytes(version) {
        VERSION => {}
        other => return Err(BinaryError::Version(other)),
    }
    let (checksum, body) = rest.split_first_chunk().ok_or(BinaryError::Checksum)?;
    (blake3::hash(body) == *checksum).then_some(body).ok_or(BinaryError::Checksum)
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always has an encoding")
}

fn decoded<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, BinaryError> {
    postcard::from_bytes(bytes).map_err(|_| BinaryError::Malformed)
}
