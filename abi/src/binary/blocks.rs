//! The section for device-side enqueue: the kernels that use it, and the blocks that they enqueue.

use serde::{Deserialize, Serialize};

use super::program::{StoredKernel, restore_all};
use super::{BinaryError, Contents, decoded, encoded};
use crate::signature::{ArgumentKind, KernelSignature};

#[derive(Serialize, Deserialize)]
struct Stored {
    /// The indices of the kernels that use device-side queues.
    parents: Vec<u32>,
    blocks: Vec<StoredKernel>,
    /// The indices of the blocks that use them.
    parent_blocks: Vec<u32>,
    explains_refusals: bool,
}

/// The section, or `None` if the program has no use for it.
pub(super) fn encode(contents: &Contents) -> Option<Vec<u8>> {
    let Contents::Executable(program) = contents else { return None };
    let parents_in = |kernels: &[KernelSignature]| -> Vec<u32> {
        (0..).zip(kernels).filter(|(_, it)| it.uses_device_queues).map(|(index, _)| index).collect()
    };
    let stored = Stored {
        parents: parents_in(&program.kernels),
        blocks: program.blocks.iter().map(StoredKernel::of).collect(),
        parent_blocks: parents_in(&program.blocks),
        explains_refusals: program.explains_refusals,
    };
    (!stored.parents.is_empty() || !stored.blocks.is_empty()).then(|| encoded(&stored))
}

pub(super) fn restore(section: &[u8], contents: &mut Contents) -> Result<(), BinaryError> {
    let Contents::Executable(program) = contents else { return Err(BinaryError::Malformed) };
    let stored: Stored = decoded(section)?;
    program.blocks = restore_all(stored.blocks)?;
    program.explains_refusals = stored.explains_refusals;
    let lists =
        [(&mut program.kernels, stored.parents), (&mut program.blocks, stored.parent_blocks)];
    for (kernels, parents) in lists {
        for index in parents {
            kernels.get_mut(index as usize).ok_or(BinaryError::Malformed)?.uses_device_queues =
                true;
        }
    }
    program.blocks.iter().all(is_block).then_some(()).ok_or(BinaryError::Malformed)
}

fn is_block(kernel: &KernelSignature) -> bool {
    let mut kinds = kernel.arguments.iter().map(|argument| argument.kind);
    kinds.next() == Some(ArgumentKind::Value) && kinds.all(|kind| kind == ArgumentKind::Local)
}
