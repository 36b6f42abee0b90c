//! Tells accesses through generic and private pointers which memory they go to.

use crate::analysis::provenance::Origins;
use crate::ir::{Function, Space};

/// Gives each access that may be to shared memory the space of its pointer's origin.
pub fn mark(kernel: &mut Function) {
    let origins = Origins::of(kernel);
    for inst in kernel.values.values_mut() {
        if let Some(access) = inst.op.access_mut().filter(|access| access.space == Space::Shared) {
            access.space = origins[inst.args[0]].space;
        }
    }
}
