//! Finds data races on a group's local memory.
//!
//! Between two barriers, work-items run one after another. So it is enough to keep, for each
//! place, its latest write and its first read since the last barrier.

use ferrocl_abi::check::{Action, Site};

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

#[derive(Clone, Copy, Default)]
struct Cell<'a> {
    /// The cell is blank unless this is the present one.
    period: u64,
    write: Option<Touch<'a>>,
    read: Option<Touch<'a>>,
}

pub struct LocalRaces<'a> {
    cells: Vec<Cell<'a>>,
    shift: u32,
    period: u64,
    /// The first period since a barrier that ordered local memory.
    fenced: u64,
    /// Work-items whose ids differ only in this many low bits run in lock step, and cannot race.
    lock_step_bits: u32,
}

impl<'a> LocalRaces<'a> {
    pub fn new(bytes: usize, lock_step: u32) -> Self {
        let cells = vec![Cell::default(); bytes.div_ceil(1 << WORD_SHIFT)];
        Self { cells, shift: WORD_SHIFT, period: 0, fenced: 0, lock_step_bits: lock_step.ilog2() }
    }

    pub fn pass_barrier(&mut self, is_fenced: bool) {
        self.period += 1;
        self.fenced = if is_fenced { self.period } else { self.fenced };
    }

    /// Returns an access that this one races with. A write is `silent` if it changes no bit: many
    /// work-items may set one flag.
    #[inline(always)]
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
        let is_other = |earlier: &Touch| (earlier.item ^ touch.item) >> self.lock_step_bits != 0;
        let is_plain = |earlier: &Touch| earlier.site.action == Action::Write;
        let (mut rival, mut unfenced) = (None, None);
        for cell in self.cells.get_mut(offset >> self.shift..(offset + bytes) >> self.shift)? {
            if cell.period != self.period {
                if cell.period >= self.fenced && touch.site.action == Action::Read {
                    unfenced = unfenced.or(cell.write.filter(is_other).filter(is_plain));
                }
                *cell = Cell { period: self.period, ..Cell::default() };
            }
            let (write, read) = (cell.write.filter(is_other), cell.read.filter(is_other));
            rival = rival.or(match touch.site.action {
                Action::Read => write,
                Action::Write => write.filter(|it| !(silent && is_plain(it))).or(read),
                _ => write.filter(is_plain).or(read),
            });
            match touch.site.action {
                // After a write, that write stands for its own work-item's reads.
                Action::Read if cell.write.is_none() => _ = cell.read.get_or_insert(touch),
                Action::Read => {}
                Action::Write => cell.write = Some(touch),
                _ => _ = cell.write.get_or_insert(touch),
            }
        }
        // It may hand a lock over, which orders any other memory.
        if touch.site.action == Action::Synchronize {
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
