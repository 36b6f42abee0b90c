//! The section that says how many sub-groups kernels require in each work-group.

use super::{BinaryError, Contents, decoded, encoded};

/// The index of a kernel in its program, and its count.
type Stored = Vec<(u32, u32)>;

/// The section, or `None` if no kernel requires a count.
pub(super) fn encode(contents: &Contents) -> Option<Vec<u8>> {
    let Contents::Executable(program) = contents else { return None };
    let kernels = (0..).zip(&program.kernels);
    let counts: Stored = kernels
        .filter_map(|(index, kernel)| Some((index, kernel.required_sub_group_count?)))
        .collect();
    (!counts.is_empty()).then(|| encoded(&counts))
}

pub(super) fn restore(section: &[u8], contents: &mut Contents) -> Result<(), BinaryError> {
    let Contents::Executable(program) = contents else { return Err(BinaryError::Malformed) };
    for (index, count) in decoded::<Stored>(section)? {
        let kernel = program.kernels.get_mut(index as usize).filter(|_| count > 0);
        kernel.ok_or(BinaryError::Malformed)?.required_sub_group_count = Some(count);
    }
    Ok(())
}
