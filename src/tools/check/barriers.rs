//! Finds barriers that only part of a group reaches.
//!
//! A *round* is every work-item's next barrier. All of one round arrive before any of the next.

use ferrocl_abi::check::Site;

use super::races::Touch;

#[derive(Default)]
pub struct Rounds<'a> {
    /// Where each work-item waits in this round.
    waiting: Vec<Option<&'a Site>>,
    arrived: usize,
}

pub struct Divergence<'a> {
    pub first: Touch<'a>,
    pub arrived: usize,
    pub group_size: usize,
    pub absent: u32,
}

impl<'a> Rounds<'a> {
    pub fn begin_group(&mut self, items: usize) {
        self.waiting.resize(items, None);
    }

    /// Whether a work-item that does something must have passed a barrier that is still open.
    #[inline]
    pub fn has_passed(&self, item: u32) -> bool {
        self.waiting.get(item as usize).is_some_and(Option::is_some)
    }

    pub fn arrive(&mut self, Touch { site, item }: Touch<'a>) {
        if let Some(place) = self.waiting.get_mut(item as usize) {
            *place = Some(site);
            self.arrived += 1;
        }
    }

    pub fn close(&mut self) -> Option<Divergence<'a>> {
        if std::mem::take(&mut self.arrived) == 0 {
            return None;
        }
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
