//! Finds data races on a group's local memory.
//!
//! Between two barriers, work-items run one after another. So it is enough to keep, for each
//! place, its latest write and its first read since the last barrier. Checked code enters
//! harmless accesses in the same cells by itself.

use ferrocl_abi::check::{Action, Cell, ITEM_BITS, Ledger, Record, Site};

/// Until an access needs less, one cell stands for this many bytes.
const WORD_SHIFT: u32 = 2;

/// What is wrong with two accesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conflict {
    Race,
    /// A barrier lies between a write and a read, but its flags leave their memory out.
    MissingFence,
}

#[derive(Clone, Copy)]
pub struct Touch<'a> {
    pub site: &'a Site,
    /// The work-item's linear id.
    pub item: u32,
}

const PERIOD: u64 = 1 << ITEM_BITS;

pub struct LocalRaces<'a> {
    cells: Vec<Cell<'a>>,
    shift: u32,
    /// As in the [`Ledger`].
    now: u64,
    fenced: u64,
    /// Work-items whose ids differ only in this many low bits run in lock step, and cannot race.
    lock_step_bits: u32,
}

impl<'a> LocalRaces<'a> {
    pub fn new(bytes: usize, lock_step: u32) -> Self {
        let cells = vec![Cell::default(); bytes.div_ceil(1 << WORD_SHIFT)];
        let lock_step_bits = lock_step.ilog2();
        Self { cells, shift: WORD_SHIFT, now: PERIOD, fenced: PERIOD, lock_step_bits }
    }

    pub fn pass_barrier(&mut self, is_fenced: bool) {
        self.now += PERIOD;
        self.fenced = if is_fenced { self.now } else { self.fenced };
    }

    /// Tells code about the cells of the local memory at `start`, and whether it `may_enter` accesses.
    pub fn describe(&mut self, ledger: &mut Ledger, start: usize, may_enter: bool) {
        let before = (start >> WORD_SHIFT) * size_of::<Cell>();
        ledger.cells = self.cells.as_mut_ptr().expose_provenance().wrapping_sub(before) as u64;
        let is_open = may_enter && self.shift == WORD_SHIFT;
        (ledger.now, ledger.fenced) = if is_open { (self.now, self.fenced) } else { (0, 0) };
    }

    /// Returns an access that this one races with. A write is `silent` if it changes no bit: many
    /// work-items may set one flag.
    pub fn access(
        &mut self,
        offset: usize,
        bytes: usize,
        touch: Touch<'a>,
        silent: bool,
    ) -> Option<(Conflict, Touch<'a>)> {
        if (offset | bytes) & ((1 << self.shift) - 1) != 0 {
            self.split_into_bytes();
        }
        let (now, action) = (self.now, touch.site.action);
        let own = Record { stamp: now + u64::from(touch.item) + 1, site: Some(touch.site) };
        let by_other = |record: Record<'a>, since: u64| {
            let site = record.site.filter(|_| record.stamp >= since)?;
            let item = (record.stamp % PERIOD - 1) as u32;
            ((item ^ touch.item) >> self.lock_step_bits != 0).then_some(Touch { site, item })
        };
        let is_plain = |earlier: &Touch| earlier.site.action == Action::Write;
        let (mut rival, mut unfenced) = (None, None);
        for cell in self.cells.get_mut(offset >> self.shift..(offset + bytes) >> self.shift)? {
            let (write, read) = (by_other(cell.write, now), by_other(cell.read, now));
            rival = rival.or(match action {
                Action::Read => write,
                Action::Write => write.filter(|it| !(silent && is_plain(it))).or(read),
                _ => write.filter(is_plain).or(read),
            });
            if action == Action::Read {
                unfenced = unfenced.or(by_other(cell.write, self.fenced).filter(is_plain));
            }
            match action {
                Action::Write => cell.write = own,
                // After a write, that write stands for its own work-item's reads.
                _ if cell.write.stamp >= now => {}
                Action::Read if cell.read.stamp < now => cell.read = own,
                Action::Read => {}
                _ => cell.write = own,
            }
        }
        // It may hand a lock over, which orders any other memory.
        if action == Action::Synchronize {
            self.pass_barrier(true);
        }
        rival.map(|it| (Conflict::Race, it)).or(unfenced.map(|it| (Conflict::MissingFence, it)))
    }

    #[cold]
    fn split_into_bytes(&mut self) {
        self.cells = self.cells.iter().flat_map(|&cell| [cell; 1 << WORD_SHIFT]).collect();
        self.shift = 0;
    }
}
