//! The first message in each direction between the driver and a compiler process.
//!
//! A package can be upgraded under a running program, whose driver then starts a compiler of
//! another release. All later messages have no description of themselves, and would be misread. So
//! the driver greets, the compiler greets back, and they go on only if the greetings are equal.
//!
//! The layout of a greeting never changes.

use std::fmt;
use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use crate::protocol;

/// Starts a greeting. As the tag of a request or a response it is invalid in every release.
const MAGIC: [u8; 8] = *b"ferrocl?";

/// A hash of the files that define the messages and how code is called, which tells builds apart
/// between releases.
const INTERFACE: u64 = fnv_1a(&[
    include_bytes!("check.rs"),
    include_bytes!("frame.rs"),
    include_bytes!("options.rs"),
    include_bytes!("protocol.rs"),
    include_bytes!("signature.rs"),
    include_bytes!("specialization.rs"),
    include_bytes!("target.rs"),
]);

/// Says which release and interface the sender has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Greeting {
    magic: [u8; 8],
    /// The version of ferrocl.
    pub release: String,
    interface: u64,
}

impl Greeting {
    /// The greeting of this build.
    pub fn current() -> Self {
        Self { magic: MAGIC, release: env!("CARGO_PKG_VERSION").into(), interface: INTERFACE }
    }

    /// Writes the greeting as a message.
    pub fn send(&self, stream: &mut impl Write) -> io::Result<()> {
        protocol::send(stream, self)
    }

    /// Reads one message, and returns none if it is no greeting.
    pub fn receive(stream: &mut impl Read) -> io::Result<Option<Self>> {
        match protocol::receive::<Self>(stream) {
            Ok(greeting) => Ok((greeting.magic == MAGIC).then_some(greeting)),
            Err(error) if error.kind() == io::ErrorKind::Other => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Answers a driver from before there were greetings, with what it reads as a failed build.
pub fn refuse_ungreeted(stream: &mut impl Write) -> io::Result<()> {
    const FAILURE_TAG: u32 = 2;
    let log = "error: ferrocl-compiler is of a later release than the driver; if ferrocl was \
               upgraded while this program ran, start the program again\n";
    protocol::send(stream, &(FAILURE_TAG, log))
}

impl fmt::Display for Greeting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (interface {:016x})", self.release, self.interface)
    }
}

const fn fnv_1a(mut files: &[&[u8]]) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    while let [file, later @ ..] = files {
        let mut bytes = *file;
        while let [byte, rest @ ..] = bytes {
            hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
            bytes = rest;
        }
        files = later;
    }
    hash
}
