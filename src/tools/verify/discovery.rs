//! Finds the memory that a kernel writes through pointers that are not its arguments.

use std::collections::BTreeMap;
use std::ops::Range;

use ferrocl_abi::check::Action;

use super::regions::Region;
use super::snapshot::{self, merge};
use crate::runtime::objects::shared_memory::SharedMemory;
use crate::tools::check::{Access, Observer};

/// Watches a run of checked code, and keeps what each byte outside the known regions held.
pub struct Discovery {
    /// In order, and apart.
    known: Vec<Range<usize>>,
    /// Each write, with the index in `saved` of what it replaced. Writes may overlap, so the log is
    /// undone from its end.
    log: Vec<(Range<usize>, usize)>,
    saved: Vec<u8>,
    /// The longest write from each address, so that a repeated one is logged once.
    longest: BTreeMap<usize, usize>,
}

impl Discovery {
    pub fn new(known: &[Region]) -> Self {
        let known = merge(known.iter().map(|region| region.span.clone()));
        Self { known, log: Vec::new(), saved: Vec::new(), longest: BTreeMap::new() }
    }

    /// Undoes the writes that were found, and returns their regions. A shared allocation is taken
    /// whole, since the next run may write to another part of it.
    pub fn undo(self, shared: &SharedMemory) -> Vec<Region> {
        for (span, first) in self.log.iter().rev() {
            // SAFETY: the kernel has written these bytes.
            unsafe { snapshot::write(span.start, &self.saved[*first..][..span.len()]) };
        }
        let whole = |span: Range<usize>| match shared.find(span.start) {
            Some((start, allocation)) => start..span.end.max(start + allocation.size),
            None => span,
        };
        let written = merge(self.log.into_iter().map(|(span, _)| span));
        let region = |span: Range<usize>| {
            Region::untyped(
                format!("the memory at {:#x}, which a pointer leads to", span.start),
                span,
            )
        };
        merge(written.into_iter().map(whole)).into_iter().map(region).collect()
    }
}

impl Observer for Discovery {
    fn access(&mut self, Access { site, address, bytes, is_local, .. }: Access) {
        let span = address..address + bytes;
        let next = self.known.partition_point(|known| known.start <= address);
        let is_known = next.checked_sub(1).is_some_and(|it| span.end <= self.known[it].end);
        if is_local || is_known || site.action == Action::Read {
            return;
        }
        let longest = self.longest.entry(address).or_default();
        if bytes > *longest {
            *longest = bytes;
            self.log.push((span, self.saved.len()));
            // SAFETY: the kernel is about to access these bytes.
            self.saved.extend_from_slice(unsafe { snapshot::bytes_at(address, bytes) });
        }
    }
}
