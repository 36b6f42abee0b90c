//! The range of a launch as the application gives it, and its rules.

use ferrocl_abi::signature::KernelSignature;

use super::LaunchError;
use crate::devices::cpu::geometry::{self, Grid, volume};
use crate::devices::limits;
use crate::runtime::objects::kernel::group_size_limit;

/// An ND-range. Unused dimensions have a size of 1 and an offset of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// From 1 to 3.
    pub dimensions: u64,
    /// The global id of the first work-item.
    pub offset: [u64; 3],
    /// The number of work-items.
    pub global: [u64; 3],
    /// The size of a group, or none if the choice is the driver's.
    pub local: Option<[u64; 3]>,
}

impl Range {
    /// A single work-item.
    pub const TASK: Self =
        Self { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };

    /// Returns true if all groups have one size.
    pub fn is_uniform(&self) -> bool {
        self.local.is_none_or(|local| self.is_divided_by(local))
    }

    pub(super) fn count_items(&self) -> Result<u64, LaunchError> {
        let Self { offset, global, .. } = *self;
        if (0..3).any(|axis| offset[axis].checked_add(global[axis]).is_none()) {
            return Err(LaunchError::Offset { offset, global });
        }
        global.into_iter().try_fold(1, u64::checked_mul).ok_or(LaunchError::GlobalSize(global))
    }

    pub(super) fn check_local_size(&self, kernel: &KernelSignature) -> Result<(), LaunchError> {
        let required = required_size(kernel);
        let Some(local) = self.stated_local_size(kernel) else { return Ok(()) };
        if let Some(required) = required.filter(|&required| required != local) {
            return Err(LaunchError::RequiredSize { local, required });
        }
        if local.iter().any(|&size| size > limits::GROUP_SIZE as u64) {
            return Err(LaunchError::ItemSize(local));
        }
        let limit = group_size_limit(kernel);
        if !(1..=limit).contains(&volume(local)) {
            return Err(LaunchError::GroupSize { local, limit });
        }
        let count = volume(local).div_ceil(kernel.sub_group_size().into());
        if let Some(required) = kernel.required_sub_group_count.filter(|&it| count != u64::from(it))
        {
            return Err(LaunchError::SubGroupCount { local, required });
        }
        if kernel.uniform_groups && !self.is_divided_by(local) {
            return Err(LaunchError::Uneven { local, global: self.global });
        }
        Ok(())
    }

    pub(super) fn local_size(&self, kernel: &KernelSignature, threads: u64) -> [u64; 3] {
        self.stated_local_size(kernel).unwrap_or_else(|| {
            geometry::local_size(
                self.global,
                threads,
                group_size_limit(kernel),
                kernel.uniform_groups,
            )
        })
    }

    /// The local size that the application or the kernel asks for.
    fn stated_local_size(&self, kernel: &KernelSignature) -> Option<[u64; 3]> {
        let row = |count: u32| [u64::from(count) * u64::from(kernel.sub_group_size()), 1, 1];
        self.local.or(required_size(kernel)).or(kernel.required_sub_group_count.map(row))
    }

    pub(super) fn is_divided_by(&self, local: [u64; 3]) -> bool {
        (0..3).all(|axis| self.global[axis].is_multiple_of(local[axis]))
    }

    pub(super) fn cut(&self, local: [u64; 3]) -> Grid {
        let Self { dimensions, offset, global, .. } = *self;
        Grid { dimensions, offset, global, ..Grid::SINGLE_ITEM }.with_local(local)
    }
}

fn required_size(kernel: &KernelSignature) -> Option<[u64; 3]> {
    kernel.required_group_size.map(|size| size.map(u64::from))
}
