//! What a launch makes of its arguments.

use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::specialization::{Fixed, SMALL_OBJECT_BYTES, Specialization};
use smallvec::SmallVec;

use super::LaunchError;
use crate::devices::cpu::topology;
use crate::devices::limits;
use crate::runtime::objects::kernel::{Arguments, Binding};

/// Below this, the size of the cache is not worth looking up.
const LEAST_STREAM: u64 = 16 << 20;
/// A launch with fewer work-items than this implies is taken to use only a part of its buffers.
const MOST_BYTES_PER_ITEM: u64 = 256;

impl Arguments {
    /// Gives the argument block with each `local` argument placed, and the local block's size.
    pub(super) fn lay_out(&self, kernel: &KernelSignature) -> Result<(Vec<u8>, u64), LaunchError> {
        let mut block = self.block.clone();
        let (mut asked, mut end) = (kernel.local_bytes, kernel.local_bytes);
        if asked > limits::LOCAL_BYTES {
            return Err(LaunchError::LocalMemory { what: "its variables".into(), bytes: asked });
        }
        for (index, (binding, argument)) in self.bindings.iter().zip(&kernel.arguments).enumerate()
        {
            let Binding::Local(size) = *binding else { continue };
            // The padding does not count against the limit, since the application cannot know it.
            asked = asked.saturating_add(size);
            if asked > limits::LOCAL_BYTES {
                let what = format!("argument {index} (`{}`)", argument.name);
                return Err(LaunchError::LocalMemory { what, bytes: asked });
            }
            let start = end.next_multiple_of(limits::BUFFER_ALIGNMENT as u64);
            block[argument.offset as usize..][..size_of::<u64>()]
                .copy_from_slice(&start.to_ne_bytes());
            end = start + size;
        }
        Ok((block, end))
    }

    /// What code may assume of these arguments, in a launch of `items`.
    pub(super) fn facts(&self, items: u64) -> Specialization {
        let mut facts = Specialization {
            small_objects: true,
            disjoint: !self.reaches_further,
            ..Specialization::default()
        };
        let is_small = |bytes: usize| (bytes as u64) < SMALL_OBJECT_BYTES;
        let mut spans = SmallVec::<[_; 16]>::new();
        for (index, binding) in (0..).zip(&self.bindings) {
            match binding {
                Binding::Memory { span, format, .. } => {
                    facts.small_objects &= is_small(span.len());
                    facts.fixed.extend(format.map(|format| (index, format)));
                    spans.push((span.start, span.end));
                }
                Binding::Address(size) => {
                    facts.small_objects &= size.is_some_and(is_small);
                    // Shared memory may hold pointers to anything.
                    facts.disjoint = false;
                }
                Binding::Sampler(bits) => facts.fixed.push((index, Fixed::Bits(*bits))),
                Binding::Unset | Binding::Plain | Binding::Local(_) => {}
            }
        }
        let bytes: u64 = spans.iter().map(|span| (span.1 - span.0) as u64).sum();
        facts.exceeds_caches = bytes >= LEAST_STREAM
            && bytes / MOST_BYTES_PER_ITEM <= items
            && bytes >= 2 * topology::last_cache().0;
        spans.sort_unstable();
        facts.disjoint &= spans.windows(2).all(|pair| pair[0].1 <= pair[1].0);
        facts
    }
}
