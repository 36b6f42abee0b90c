//! Finds data races on global memory, within a group and between groups.
//!
//! For each word, one cell keeps its last write and another a read, each packed into 64 bits. Threads
//! share the cells without a lock: an update that is lost hides a race, and makes none up.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ferrocl_abi::check::{Action, Site};

use super::cells::Cells;
use super::races::Conflict;
use crate::devices::cpu::geometry::{Grid, volume};

const WORD: usize = 4;
/// A cell has room for the numbers of so many sites, and for one more that stands for the rest.
pub const KNOWN_SITES: usize = 1023;
/// Past this many barriers, the work-items of a group are no longer told apart in time.
const LAST_PERIOD: u64 = 1023;

/// From the lowest bit: the bytes of the word, whether it is atomic, a hash of what was written, the
/// site, the barriers that its group had passed, and the work-item. Zero is no access.
#[derive(Clone, Copy)]
struct Cell(u64);

impl Cell {
    const BYTES: u64 = 0xf;
    const ATOMIC: u64 = 1 << 4;
    const HASH: u64 = 0x7f << 5;

    fn bytes(self) -> u64 {
        self.0 & Self::BYTES
    }

    fn site(self) -> usize {
        (self.0 >> 12) as usize & KNOWN_SITES
    }

    fn period(self) -> u64 {
        self.0 >> 22 & LAST_PERIOD
    }

    fn item(self) -> u64 {
        self.0 >> 32
    }
}

/// The cells of one region.
pub struct Accesses {
    writes: Cells<AtomicU64>,
    reads: Cells<AtomicU64>,
}

impl Accesses {
    pub fn new(bytes: usize) -> Self {
        Self { writes: Cells::new(bytes.div_ceil(WORD)), reads: Cells::new(bytes.div_ceil(WORD)) }
    }
}

/// An earlier access that conflicts with the present one.
pub struct Rival {
    pub conflict: Conflict,
    pub site: usize,
    pub group: u64,
    pub item: u32,
}

/// One access.
pub struct Touch<'a> {
    pub site: &'a Site,
    pub item: u32,
    pub offset: usize,
    pub bytes: usize,
    /// What a write stores, and whether that changes no bit.
    pub value: u64,
    pub is_silent: bool,
}

/// Where one thread is in its group. A work-item is numbered by its group and then its linear id.
pub struct Racer {
    group_bits: u32,
    lock_step_bits: u32,
    group: u64,
    period: u64,
    /// The first period since a barrier that ordered global memory.
    fenced: u64,
    /// The group has done what may take a lock or a signal, and so may follow any other access.
    is_synchronized: bool,
    /// The cell of the latest write, and the work-item that made it.
    last_write: (*const AtomicU64, u32),
}

impl Racer {
    /// None if the launch has too many work-items to number.
    pub fn new(grid: &Grid, lock_step: u32) -> Option<Self> {
        let group_bits = volume(grid.local).max(lock_step.into()).next_power_of_two().ilog2();
        (volume(grid.groups).checked_mul(1 << group_bits)? <= 1 << 32).then(|| Self {
            group_bits,
            lock_step_bits: lock_step.ilog2(),
            group: 0,
            period: 0,
            fenced: 0,
            is_synchronized: false,
            last_write: (std::ptr::null(), 0),
        })
    }

    pub fn begin_group(&mut self, group: u64) {
        (self.group, self.period, self.fenced, self.is_synchronized) = (group, 0, 0, false);
    }

    pub fn pass_barrier(&mut self, is_fenced: bool) {
        self.period = (self.period + 1).min(LAST_PERIOD);
        self.fenced = if is_fenced { self.period } else { self.fenced };
    }

    /// Notes any access to shared memory.
    #[inline]
    pub fn note_site(&mut self, site: &Site, is_global: bool) {
        self.is_synchronized |= (site.is_volatile && is_global)
            || matches!(site.action, Action::Synchronize | Action::OrderedUpdate);
    }

    /// The cell of an access, but for its bytes.
    #[inline(always)]
    fn cell_of(&self, &Touch { site, item, value, .. }: &Touch) -> u64 {
        let hash = value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52 & Cell::HASH;
        (self.group << self.group_bits | u64::from(item)) << 32
            | self.period << 22
            | ((site.number as usize).min(KNOWN_SITES) as u64) << 12
            | hash
    }

    /// Notes a plain read of one word, unless another work-item has written it.
    #[inline(always)]
    pub fn read_alone(&self, accesses: &Accesses, touch: &Touch) -> Option<()> {
        let (own, word) = (Cell(self.cell_of(touch) | Cell::BYTES), touch.offset / WORD);
        let cells = [accesses.writes.get(word)?, accesses.reads.get(word)?];
        self.read(cells, own, touch.item).is_none().then_some(())
    }

    /// Notes a plain write of one word, unless another work-item has used it.
    #[inline(always)]
    pub fn write_alone(&mut self, accesses: &Accesses, touch: &Touch) -> Option<()> {
        let (own, word) = (Cell(self.cell_of(touch) | Cell::BYTES), touch.offset / WORD);
        let [write, read] = [accesses.writes.get(word)?, accesses.reads.get(word)?];
        let [written, read] = [write, read].map(|cell| Cell(cell.load(Relaxed)));
        if self.conflict(written, own).or(self.conflict(read, own)).is_some() {
            return None;
        }
        self.note_write(write, written, own, touch);
        Some(())
    }

    #[inline(always)]
    fn note_write(&mut self, cell: &AtomicU64, earlier: Cell, own: Cell, touch: &Touch) {
        self.last_write = (cell, touch.item);
        if !touch.is_silent || earlier.0 != 0 {
            cell.store(own.0, Relaxed);
        }
    }

    pub fn access(&mut self, accesses: &Accesses, touch: &Touch) -> Option<Rival> {
        let Touch { site, item, offset, bytes, .. } = *touch;
        let is_atomic = site.is_volatile || !matches!(site.action, Action::Read | Action::Write);
        let own = self.cell_of(touch) | if is_atomic { Cell::ATOMIC } else { 0 };
        let mut found = None;
        for word in offset / WORD..(offset + bytes).div_ceil(WORD) {
            let [first, end] =
                [offset, offset + bytes].map(|it| it.saturating_sub(word * WORD).min(WORD));
            let own = Cell(own | ((1 << end) - (1 << first)));
            let cells = [accesses.writes.get(word)?, accesses.reads.get(word)?];
            found = found.or(match site.action {
                Action::Read => self.read(cells, own, item),
                _ => self.write(cells, own, touch),
            });
        }
        let (conflict, cell) = found.filter(|_| !self.is_synchronized)?;
        let (group, item) = (cell.item() >> self.group_bits, cell.item() % (1 << self.group_bits));
        Some(Rival { conflict, site: cell.site(), group, item: item as u32 })
    }

    /// A plain read beside atomics is the usual start of an atomic minimum or exchange.
    #[inline]
    fn read(
        &self,
        [write, read]: [&AtomicU64; 2],
        own: Cell,
        item: u32,
    ) -> Option<(Conflict, Cell)> {
        if self.conflict(Cell(read.load(Relaxed)), own) != Some(Conflict::Race) {
            read.store(own.0, Relaxed);
        }
        let earlier = Cell(write.load(Relaxed));
        let is_excused = earlier.0 & Cell::ATOMIC != 0 || self.last_write == (write, item);
        Some((self.conflict(earlier, own).filter(|_| !is_excused)?, earlier))
    }

    /// Any number of work-items may write one value to one place.
    #[inline]
    fn write(
        &mut self,
        [write, read]: [&AtomicU64; 2],
        own: Cell,
        touch: &Touch,
    ) -> Option<(Conflict, Cell)> {
        let (written, read) = (Cell(write.load(Relaxed)), Cell(read.load(Relaxed)));
        self.note_write(write, written, own, touch);
        let is_plain = own.0 & Cell::ATOMIC == 0;
        let differs = match (is_plain, written.0 & Cell::ATOMIC == 0) {
            (true, true) => (written.0 ^ own.0) & Cell::HASH != 0,
            (one, other) => one || other,
        };
        let rivals = [(written, differs), (read, is_plain && read.0 & Cell::ATOMIC == 0)];
        let races = |&(cell, counts): &(Cell, bool)| {
            counts && self.conflict(cell, own) == Some(Conflict::Race)
        };
        Some((Conflict::Race, rivals.into_iter().find(races).filter(|_| !touch.is_silent)?.0))
    }

    #[inline(always)]
    fn conflict(&self, earlier: Cell, own: Cell) -> Option<Conflict> {
        let apart = earlier.item() ^ own.item();
        match earlier.period() {
            _ if earlier.bytes() & own.bytes() == 0 || apart >> self.lock_step_bits == 0 => None,
            _ if apart >> self.group_bits != 0 => Some(Conflict::Race),
            _ if self.period == LAST_PERIOD => None,
            period if period == self.period => Some(Conflict::Race),
            period => (period >= self.fenced).then_some(Conflict::MissingFence),
        }
    }
}
