//! The first step of a launch: what it takes from its kernel object.

use std::sync::Arc;

use ferrocl_abi::specialization::Specialization;

use super::{LaunchError, Range};
use crate::runtime::objects::kernel::Arguments;
use crate::runtime::objects::program::KernelCode;

/// A checked launch with the values of its arguments, which later calls on the kernel object do not
/// change. It is all that a plan is made from.
pub(super) struct Snapshot {
    pub kernel: Arc<KernelCode>,
    pub range: Range,
    pub items: u64,
    /// The compute units of the device.
    pub threads: u64,
    /// The argument block.
    pub block: Vec<u8>,
    pub local_bytes: u64,
    /// What code may assume of the arguments.
    pub facts: Specialization,
    /// The address of its place in a family, or zero.
    pub host: usize,
}

impl Snapshot {
    /// Runs under the lock of the arguments, so it compiles nothing and waits for nothing.
    pub fn take(
        kernel: &Arc<KernelCode>,
        arguments: &Arguments,
        range: &Range,
        threads: u64,
    ) -> Result<Self, LaunchError> {
        let signature = kernel.signature();
        let items = range.count_items()?;
        range.check_local_size(signature)?;
        let (block, local_bytes) = arguments.lay_out(signature)?;
        let facts = arguments.facts(items);
        let kernel = Arc::clone(kernel);
        Ok(Self { kernel, range: *range, items, threads, block, local_bytes, facts, host: 0 })
    }
}
