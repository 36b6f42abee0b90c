//! The passes of each tier, in order. `lift` comes between the first two lists, and `emit` or
//! Cranelift between the last two.

use ferrocl_abi::protocol::Tier;

use super::kernel::{self, KernelPass};
use super::native::{self, NativePass};
use super::source::{self, SourcePass};

/// One way through the compiler.
pub struct Passes {
    /// What the code counts as.
    pub tier: Tier,
    pub source: &'static [SourcePass],
    pub kernel: &'static [KernelPass],
    pub native: &'static [NativePass],
    /// Whether LLVM's code generator optimizes.
    pub optimizes: bool,
}

/// Scalar code, as soon as may be.
pub const QUICK: Passes = Passes {
    tier: Tier::Quick,
    source: &[
        source::DEFINE_OPERATIONS,
        source::CLEAR_VARIABLES,
        source::END_WORK_ITEMS,
        source::ZERO_PRIVATE,
        source::LINK_BUILTINS,
        source::WRAP_ENTRY,
        source::DEFINE_QUERIES,
        source::SETTLE,
        source::PROMOTE_VARIABLES,
        source::WRAP_SIGNED,
        source::INLINE_SMALL,
        source::STRUCTURE,
    ],
    kernel: &[
        kernel::CLEAN_UP,
        kernel::ISOLATE_BARRIERS,
        kernel::CANONICALIZE_LOOPS,
        kernel::LIMIT_REGIONS,
        kernel::SUMMARIZE,
        kernel::BUILD_WORK_GROUP,
    ],
    native: &[native::PROMOTE_SLOTS],
    optimizes: false,
};

/// The fastest code.
pub const OPTIMIZED: Passes = Passes {
    tier: Tier::Optimized,
    source: &[
        source::DEFINE_OPERATIONS,
        source::CLEAR_VARIABLES,
        source::END_WORK_ITEMS,
        source::ZERO_PRIVATE,
        source::LINK_BUILTINS,
        source::WRAP_ENTRY,
        source::COPY_IMAGE_DESCRIPTORS,
        source::DEFINE_QUERIES,
        source::SETTLE,
        source::PROMOTE_VARIABLES,
        source::WRAP_SIGNED,
        source::INLINE,
        source::DECLARE_DISJOINT,
        source::TAG_ACCESSES,
        source::SIMPLIFY,
        source::HOIST,
        source::KEEP_LONG_LOOPS,
        source::UNROLL,
        source::NUMBER_VALUES,
        source::STRUCTURE,
    ],
    kernel: &[
        kernel::CLEAN_UP,
        kernel::READ_ARGUMENTS,
        kernel::LAY_OUT_PRIVATE,
        kernel::MARK_SPACES,
        kernel::NARROW_INDICES,
        kernel::MARK_STREAMING,
        kernel::ISOLATE_BARRIERS,
        kernel::CANONICALIZE_LOOPS,
        kernel::LIMIT_REGIONS,
        kernel::FISSION,
        kernel::CHOOSE_PACKET,
        kernel::SUMMARIZE,
        kernel::INTERLEAVE,
        kernel::BUILD_WORK_GROUP,
        kernel::CANONICALIZE_LOOPS,
        kernel::SCHEDULE,
    ],
    native: &[
        native::PROMOTE_SLOTS,
        native::OPTIMIZE,
        native::SINK,
        native::VECTORIZE_LOOPS,
        native::SPLIT_BLOCKS,
    ],
    optimizes: true,
};

/// With the tests of `ferrocl check`. Nothing optimizes the kernel before they are in.
pub const CHECKED: Passes = Passes {
    tier: Tier::Checked,
    source: &[
        source::DEFINE_OPERATIONS,
        source::END_WORK_ITEMS,
        source::ZERO_PRIVATE,
        source::MARK_FOR_CHECKS,
        source::LINK_BUILTINS,
        source::WRAP_ENTRY,
        source::DEFINE_QUERIES,
        source::SETTLE,
        source::PROMOTE_SCALARS,
        source::WRAP_SIGNED,
        source::INLINE_FOR_CHECKS,
        source::STRUCTURE,
    ],
    kernel: &[
        kernel::CLEAN_UP,
        kernel::INSTRUMENT,
        kernel::ISOLATE_BARRIERS,
        kernel::CANONICALIZE_LOOPS,
        kernel::CHOOSE_CHECKED_PACKET,
        kernel::SUMMARIZE,
        kernel::BUILD_WORK_GROUP,
        kernel::CANONICALIZE_LOOPS,
    ],
    native: &[native::PROMOTE_SLOTS, native::OPTIMIZE],
    optimizes: true,
};

/// For a kernel built with `-g`. It counts as optimized, since nothing better will follow it.
pub const DEBUGGED: Passes = Passes {
    tier: Tier::Optimized,
    source: &[
        source::DEFINE_OPERATIONS,
        source::END_WORK_ITEMS,
        source::ZERO_PRIVATE,
        source::LINK_BUILTINS,
        source::WRAP_ENTRY,
        source::DESCRIBE_ENTRY,
        source::DEFINE_QUERIES,
        source::SETTLE,
        source::WRAP_SIGNED,
        source::INLINE_FOR_DEBUGGER,
        source::STRUCTURE,
    ],
    kernel: &[
        kernel::CLEAN_UP,
        kernel::WATCH_VARIABLES,
        kernel::ISOLATE_BARRIERS,
        kernel::CANONICALIZE_LOOPS,
        kernel::SUMMARIZE,
        kernel::BUILD_WORK_GROUP,
    ],
    native: &[native::REMOVE_DEAD_CODE],
    optimizes: false,
};

pub const ALL: [&Passes; 4] = [&QUICK, &OPTIMIZED, &CHECKED, &DEBUGGED];
