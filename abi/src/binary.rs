//! Program binaries. `docs/binaries.md` describes the format.
//!
//! Every later release must read what this one writes. The sections are `postcard` encodings, so
//! a change to a type that they hold needs a new [`VERSION`], and a reader for the old layout.

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use crate::protocol::Code;
use crate::signature::{Argument, ArgumentKind, ProgramSignature};
use crate::specialization::Specialization;
use crate::target::Target;

const MAGIC: &[u8; 8] = b"ferrocl\0";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = MAGIC.len() + size_of::<u32>() + blake3::OUT_LEN;

/// The tag of the section that holds the [`Contents`] and the IR.
const PROGRAM: u32 = 1;
/// The tag of the optional section that holds [`MachineCode`].
const MACHINE_CODE: u32 = 2;

/// A bound on what a binary can make the driver allocate for each kernel object.
const MAX_ARGUMENT_BYTES: u32 = 1 << 24;

#[derive(Clone, Debug)]
pub struct Binary {
    pub contents: Contents,
    pub ir: ByteBuf,
    pub code: Vec<MachineCode>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Contents {
    Object,
    Library,
    Executable(ProgramSignature),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineCode {
    pub kernel: String,
    pub target: Target,
    pub specialization: Specialization,
    pub code: Code,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("this is not a ferrocl program binary")]
    Foreign,
    #[error("the binary has format version {0}, and this release reads up to {VERSION}")]
    Version(u32),
    #[error("the binary is damaged or cut short: its checksum does not match")]
    Checksum,
    #[error("the binary is malformed")]
    Malformed,
}

impl Binary {
    pub fn encode(&self) -> Vec<u8> {
        let mut sections = vec![(PROGRAM, ByteBuf::from(encoded(&(&self.contents, &self.ir))))];
        if !self.code.is_empty() {
            sections.push((MACHINE_CODE, encoded(&self.code).into()));
        }
        seal(&encoded(&sections))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, BinaryError> {
        let sections: Vec<(u32, &Bytes)> = decoded(unseal(bytes)?)?;
        let section = |wanted| sections.iter().find(|(tag, _)| *tag == wanted);
        let (contents, ir) = decoded(section(PROGRAM).ok_or(BinaryError::Malformed)?.1)?;
        let code = section(MACHINE_CODE).map(|(_, bytes)| decoded(bytes)).transpose()?;
        match &contents {
            Contents::Executable(signature) if !is_sound(signature) => Err(BinaryError::Malformed),
            _ => Ok(Self { contents, ir, code: code.unwrap_or_default() }),
        }
    }
}

/// Puts the header before a body.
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
    let (checksum, _) = rest.split_first_chunk().ok_or(BinaryError::Checksum)?;
    let body = &bytes[HEADER_BYTES..];
    (blake3::hash(body) == *checksum).then_some(body).ok_or(BinaryError::Checksum)
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always has an encoding")
}

fn decoded<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, BinaryError> {
    postcard::from_bytes(bytes).map_err(|_| BinaryError::Malformed)
}

/// Whether each argument has the size of its kind and lies inside its block.
fn is_sound(signature: &ProgramSignature) -> bool {
    signature.kernels.iter().all(|kernel| {
        let fits = |argument: &Argument| {
            let end = argument.offset.checked_add(argument.size);
            end.is_some_and(|end| end <= kernel.argument_bytes)
                && (argument.kind == ArgumentKind::Value || argument.size == u64::BITS / 8)
        };
        kernel.argument_bytes <= MAX_ARGUMENT_BYTES
            && kernel.arguments.iter().all(fits)
            && kernel.required_group_size.is_none_or(|size| !size.contains(&0))
            && kernel.sub_group_size() > 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn library() -> Binary {
        Binary { contents: Contents::Library, ir: ByteBuf::from("some IR"), code: Vec::new() }
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_refused() {
        let bytes = library().encode();
        assert_eq!(Binary::decode(&bytes).unwrap().ir, library().ir);
        for position in 0..bytes.len() {
            assert!(Binary::decode(&bytes[..position]).is_err());
            for bit in 0..8 {
                let mut damaged = bytes.clone();
                damaged[position] ^= 1 << bit;
                assert!(Binary::decode(&damaged).is_err());
            }
        }
    }

    #[test]
    fn a_later_version_is_named_and_an_unknown_section_is_skipped() {
        let mut bytes = library().encode();
        bytes[MAGIC.len()] = 9;
        assert_eq!(Binary::decode(&bytes).unwrap_err(), BinaryError::Version(9));

        let program = encoded(&(Contents::Object, Bytes::new(b"IR")));
        let sections = vec![(77_u32, Bytes::new(b"?")), (PROGRAM, Bytes::new(&program))];
        assert_eq!(Binary::decode(&seal(&encoded(&sections))).unwrap().contents, Contents::Object);
    }
}
