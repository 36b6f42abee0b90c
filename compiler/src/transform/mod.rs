//! From IR to IR.

mod arguments;
pub mod check;
mod indices;
mod private;
pub mod ssa;
mod streaming;
pub mod workgroup;

use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::specialization::Specialization;

use crate::ir::Function;
pub use private::interleaved;

/// The kernel's loops need not be canonical, and are not afterwards.
pub fn prepare(
    kernel: &mut Function,
    signature: &KernelSignature,
    specialization: &Specialization,
) {
    arguments::read_once(kernel, signature);
    private::choose_layouts(kernel);
    let origins = crate::analysis::provenance::Origins::of(kernel);
    origins.mark_spaces(kernel);
    indices::narrow(kernel, &origins, specialization.small_objects);
    // Only where the range is cut into long rows does a thread fill whole lines, one after another.
    if specialization.exceeds_caches && specialization.disjoint && !signature.observes_groups {
        streaming::mark_streaming(kernel);
    }
}
