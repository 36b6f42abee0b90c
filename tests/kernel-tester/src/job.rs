//! A program and its launches, as they are handed to whatever runs them.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub source: String,
    pub options: String,
    pub launches: Vec<Launch>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub range: Range,
    pub arguments: Vec<Argument>,
}

/// One number for each dimension. `local` and `offset` may be empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Argument {
    Value(Vec<u8>),
    Buffer(Vec<u8>),
    /// Leads to the buffer of the argument `owner`, from its byte `offset` on.
    View {
        kind: ViewKind,
        owner: usize,
        offset: usize,
    },
    Local(usize),
}

/// How an argument leads to another argument's buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewKind {
    /// The same buffer object, with no offset.
    Alias,
    /// Another buffer on the same host memory.
    Overlap,
    SubBuffer,
    /// A value that holds the address. The driver is not told of it.
    Address,
    /// A buffer that holds the address. The driver is not told of it.
    StoredAddress,
}

impl ViewKind {
    const ALL: [Self; 5] =
        [Self::Alias, Self::Overlap, Self::SubBuffer, Self::Address, Self::StoredAddress];

    /// Its keyword in written tests.
    pub fn name(self) -> &'static str {
        ["alias", "overlap", "sub_buffer", "address", "stored_address"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

/// For each launch, what its buffers hold afterwards.
pub type Outputs = Vec<Vec<Vec<u8>>>;

impl Range {
    pub fn global_size(&self, dimension: usize) -> usize {
        self.global.get(dimension).copied().unwrap_or(1)
    }

    pub fn local_size(&self, dimension: usize) -> usize {
        self.local.get(dimension).copied().unwrap_or(1)
    }

    pub fn global_offset(&self, dimension: usize) -> usize {
        self.offset.get(dimension).copied().unwrap_or(0)
    }

    pub fn group_count(&self, dimension: usize) -> usize {
        self.global_size(dimension).div_ceil(self.local_size(dimension))
    }

    pub fn items(&self) -> usize {
        self.global.iter().product()
    }

    pub fn is_uniform(&self) -> bool {
        self.global.iter().zip(&self.local).all(|(global, local)| global % local == 0)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [("", &self.global), (" local ", &self.local), (" offset ", &self.offset)];
        for (word, sizes) in parts.into_iter().filter(|(_, sizes)| !sizes.is_empty()) {
            let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
            write!(f, "{word}{}", sizes.join("x"))?;
        }
        Ok(())
    }
}
