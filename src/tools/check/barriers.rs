//! Finds barriers that only part of a group reaches.
//!
//! A *round* is every work-item's next barrier. All of one round arrive before any of the next.

use ferrocl_abi::check::{Ledger, Site};

use super::races::Touch;

#[derive(Default)]
pub struct Rounds<'a> {
    /// Where each work-item waits in this round. Checked code writes it.
    waiting: Vec<Option<&'a Site>>,
}

pub struct Divergence<'a> {
    pub first: Touch<'a>,
    pub arrived: usize,
    pub group_size: usize,
    pub absent: u32,
}

impl<'a> Rounds<'a> {
    pub fn begin_group(&mut self, items: usize, ledger: &mut Ledger) {
        self.waiting.resize(items, None);
        ledger.waiting = self.waiting.as_mut_ptr().expose_provenance() as u64;
    }

    pub fn is_waiting(&self, item: u32) -> bool {
        self.waiting.get(item as usize).is_some_and(Option::is_some)
    }

    pub fn close(&mut self) -> Option<Divergence<'a>> {
        let first = (0..)
            .zip(&self.waiting)
            .find_map(|(item, site)| Some(Touch { site: (*site)?, item }))?;
        let is_there = |site: &Option<&Site>| site.is_some_and(|it| std::ptr::eq(it, first.site));
        let divergence =
            self.waiting.iter().position(|it| !is_there(it)).map(|absent| Divergence {
                first,
                arrived: self.waiting.iter().filter(|it| is_there(it)).count(),
                group_size: self.waiting.len(),
                absent: absent as u32,
            });
        self.waiting.fill(None);
        divergence
    }
}
