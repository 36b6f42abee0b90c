//! Finds two work-items whose order can decide the result of a launch.
//!
//! Checked code runs the groups one after another, and a group's work-items one after another
//! between barriers. Each byte remembers one write and one read. Two accesses are *unordered* if
//! they are of different groups, or of different work-items with no barrier between them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use ferrocl_abi::check::Action;

use super::report::Cause;
use crate::tools::check::{Access, Observer, Place};

const PAGE_BYTES: usize = 1024;

/// An access that a byte remembers.
#[derive(Clone, Copy, Default)]
struct Touch {
    /// Counts the barriers and the starts of groups before it. Zero stands for no access.
    epoch: u32,
    item: u16,
    /// An index into [`RaceDetector::sites`].
    site: u16,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    /// A store or an atomic.
    write: Touch,
    read: Touch,
}

/// Watches a run of checked code for the first unordered pair of accesses that do not commute.
#[derive(Default)]
pub struct RaceDetector {
    pages: HashMap<usize, Box<[Cell]>>,
    /// The pages that the launch is known to change. Reads elsewhere count only after a write.
    changing: HashSet<usize>,
    /// The action and the place of each site, and each site's index by its address.
    sites: Vec<(Action, String)>,
    site_indices: HashMap<usize, u16>,
    epoch: u32,
    group_start: u32,
    /// Work-items whose ids differ only in this many low bits run in lock step.
    lock_step_bits: u32,
    /// What was found, with a sentence on it.
    pub found: Option<(Cause, String)>,
}

impl RaceDetector {
    pub fn new(changing: impl Iterator<Item = Range<usize>>, lock_step: u32) -> Self {
        let pages =
            changing.flat_map(|span| span.start / PAGE_BYTES..span.end.div_ceil(PAGE_BYTES));
        Self { changing: pages.collect(), lock_step_bits: lock_step.ilog2(), ..Self::default() }
    }

    fn site_index(&mut self, access: &Access) -> u16 {
        *self.site_indices.entry(std::ptr::from_ref(access.site).addr()).or_insert_with(|| {
            let Place { action, file, line } = Place::of(access.site);
            self.sites.push((action, format!("{file}:{line}")));
            u16::try_from(self.sites.len() - 1).unwrap_or(u16::MAX)
        })
    }
}

fn is_atomic(action: Action) -> bool {
    !matches!(action, Action::Read | Action::Write)
}

impl Observer for RaceDetector {
    fn begin_group(&mut self) {
        self.epoch += 1;
        self.group_start = self.epoch;
    }

    fn pass_barrier(&mut self) {
        self.epoch += 1;
    }

    fn access(&mut self, access: Access) {
        let action = access.site.action;
        // Races on local memory are the checker's own faults.
        if self.found.is_some() || (access.is_local && !is_atomic(action)) {
            return;
        }
        let site = self.site_index(&access);
        let touch = Touch { epoch: self.epoch, item: access.item as u16, site };
        let is_unordered = |earlier: &Touch| match earlier.epoch {
            0 => false,
            epoch if epoch < self.group_start => !access.is_local,
            epoch => {
                epoch == touch.epoch && (earlier.item ^ touch.item) >> self.lock_step_bits != 0
            }
        };
        // A write that changes nothing commutes with all that came before, as a read does with reads.
        let only_reads = action == Action::Read || access.is_silent;
        for address in access.address..access.address + access.bytes {
            let number = address / PAGE_BYTES;
            if only_reads && !self.changing.contains(&number) && !self.pages.contains_key(&number) {
                continue;
            }
            let page =
                self.pages.entry(number).or_insert_with(|| [Cell::default(); PAGE_BYTES].into());
            let cell = &mut page[address % PAGE_BYTES];
            let earlier_action = |earlier: &Touch| self.sites[usize::from(earlier.site)].0;
            let commutes = |earlier: &Touch| {
                access.is_silent
                    || (action, earlier_action(earlier)) == (Action::Update, Action::Update)
            };
            let write = Some(cell.write).filter(|it| is_unordered(it) && !commutes(it));
            if let Some(rival) =
                write.or(Some(cell.read).filter(|it| !only_reads && is_unordered(it)))
            {
                let places = [rival, touch].map(|it| &self.sites[usize::from(it.site)].1);
                let places = match places {
                    [one, other] if one == other => one.clone(),
                    [one, other] => format!("{one} and {other}"),
                };
                self.found = Some(match is_atomic(action) && is_atomic(earlier_action(&rival)) {
                    true => {
                        (Cause::AtomicOrder, format!("the order of the atomics at {places} shows"))
                    }
                    false => (Cause::Race, format!("work-items race on global memory at {places}")),
                });
                return;
            }
            // An access that others are unordered with is the more telling one to keep.
            let kept = if only_reads { &mut cell.read } else { &mut cell.write };
            if !is_unordered(kept) {
                *kept = touch;
            }
        }
    }
}
