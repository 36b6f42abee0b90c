//! What compiled code may assume of the launches that it serves.

use serde::{Deserialize, Serialize};

/// Buffers and images below this size, in bytes, can be addressed with 32-bit offsets.
pub const SMALL_OBJECT_BYTES: u64 = 1 << 30;
/// Global ids below this leave room in an `int` for the idle lanes of a packet.
pub const SMALL_ID_LIMIT: u64 = 1 << 30;

/// The default assumes nothing. No assumption changes a result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specialization {
    /// The size of the groups.
    pub groups: GroupShape,
    /// Offset plus global size is at most [`SMALL_ID_LIMIT`] in each dimension.
    pub small_ids: bool,
    /// The global offset is zero in each dimension.
    pub zero_offset: bool,
    /// Each pointer or image argument is null or in an object of under [`SMALL_OBJECT_BYTES`].
    pub small_objects: bool,
    /// No two buffer or image arguments overlap, and the kernel reaches them in no other way.
    pub disjoint: bool,
    /// The launch goes through more memory than the caches hold. Only a hint.
    pub exceeds_caches: bool,
    /// Arguments whose value is known, by index, in order.
    pub fixed: Vec<(u32, Fixed)>,
}

impl Specialization {
    /// Whether code with these assumptions can run a launch of which `facts` hold.
    pub fn admits(&self, facts: &Self) -> bool {
        (matches!(self.groups, GroupShape::Typical(_)) || self.groups == facts.groups)
            && (!self.small_ids || facts.small_ids)
            && (!self.zero_offset || facts.zero_offset)
            && (!self.small_objects || facts.small_objects)
            && (!self.disjoint || facts.disjoint)
            && self.fixed.iter().all(|fixed| facts.fixed.contains(fixed))
    }
}

/// What is known of the size of a launch's groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GroupShape {
    /// Every group has this size, the last ones too.
    Exact([u32; 3]),
    /// Any size runs, and this one guides the layout of lanes. It is rounded by
    /// [`GroupShape::typical`] so that few distinct values occur.
    Typical([u32; 3]),
}

impl GroupShape {
    /// The typical shape that stands for groups of this size.
    pub fn typical(size: [u64; 3]) -> Self {
        let rounded = |size: u64, most: u64| 1 << size.clamp(1, most).ilog2();
        let [x, y, z] = size;
        Self::Typical(match (x, y) {
            (1, 1) => [1, 1, rounded(z, 64)],
            (1, _) => [1, rounded(y, 64), rounded(z, 4)],
            _ => [rounded(x, 64), if y < 64 { rounded(y, 4) } else { 64 }, 1],
        })
    }
}

impl Default for GroupShape {
    fn default() -> Self {
        Self::Typical([64, 1, 1])
    }
}

/// The known value of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fixed {
    /// A scalar or a sampler: its bytes in the argument block, zero-extended.
    Bits(u64),
    /// The format of an image.
    ImageFormat {
        /// A `cl_channel_order`.
        channel_order: u32,
        /// A `cl_channel_type`.
        channel_type: u32,
    },
}
