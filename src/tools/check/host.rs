//! Follows the application's commands: what they write, what is mapped meanwhile, and their order.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::Checker;
use super::order::Turn;
use super::report::{CommandFault, Entry, FaultKind};
use super::shadow::Shadow;
use crate::object::Ref;
use crate::process::announce;
use crate::runtime::transfer::Block;
use crate::runtime::{Event, Queue, Work};
use crate::sync::lock;

/// A region that is mapped.
#[derive(Clone)]
pub(super) struct Mapping {
    shadow: Weak<Shadow>,
    /// It keeps nothing alive.
    block: Block,
    is_for_writing: bool,
}

/// What was true of a command when it was enqueued.
#[derive(Clone, Default)]
pub(super) struct Circumstances {
    turn: Option<Arc<Turn>>,
    maps: Arc<Vec<Mapping>>,
}

/// Work that runs with its circumstances known to the checks.
#[derive(Clone)]
pub struct Checked {
    circumstances: Circumstances,
    /// What runs.
    pub work: Work,
}

thread_local!(static CURRENT: RefCell<Circumstances> = RefCell::default());

impl Checked {
    /// Calls `run` on the work.
    pub(crate) fn around<T>(&self, run: impl FnOnce(&Work) -> T) -> T {
        let outer = CURRENT.replace(self.circumstances.clone());
        let outcome = run(&self.work);
        CURRENT.set(outer);
        outcome
    }
}

impl Circumstances {
    /// Those of the command that this thread leads.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    /// Returns true if [`Self::judge`] must hear of accesses to this memory.
    pub fn concern(&self, shadow: &Arc<Shadow>) -> bool {
        self.turn.is_some() || self.maps_of(shadow).next().is_some()
    }

    /// Notes an access, and returns its fault, with `object` as the words for the memory. `ordered`
    /// is the number of a command that is known not to conflict, for a caller that asks again.
    pub fn judge(
        &self,
        checker: &Checker,
        shadow: &Arc<Shadow>,
        (addresses, writes): (Range<usize>, bool),
        ordered: &mut [u32; 2],
    ) -> Option<FaultKind> {
        let place = |address: usize| (shadow.words.clone(), (address - shadow.span.start) as i64);
        let mut forbidden = self.maps_of(shadow).filter(|map| writes || map.is_for_writing);
        let in_map = |map: &Mapping| {
            map.block.first_byte_from(addresses.start).filter(|it| *it < addresses.end)
        };
        let mut fault = forbidden
            .find_map(in_map)
            .map(place)
            .map(|(object, offset)| FaultKind::MappedRegion { object, offset });
        let Some(turn) = &self.turn else { return fault };
        for (address, last) in shadow.commands(addresses) {
            // A read conflicts only with the last write.
            for (last, ordered) in last.iter().zip(&mut *ordered).take(1 + usize::from(writes)) {
                let number = last.load(Relaxed);
                if number == 0 || number == turn.number || number == *ordered {
                    continue;
                }
                *ordered = number;
                let other =
                    lock(&checker.order).turn(number).filter(|it| !it.is_ordered_with(turn));
                fault = fault.or(other.map(|other| {
                    let ((object, offset), other) = (place(address), other.words.clone());
                    FaultKind::QueueConflict { object, offset, other }
                }));
            }
            last[usize::from(!writes)].store(turn.number, Relaxed);
        }
        fault
    }

    fn maps_of(&self, shadow: &Arc<Shadow>) -> impl Iterator<Item = &Mapping> {
        self.maps.iter().filter(|map| map.shadow.as_ptr() == Arc::as_ptr(shadow))
    }
}

impl Checker {
    /// Notes a command that is about to be enqueued, and has its work take that along.
    pub fn note_command(&self, queue: &Ref<Queue>, wait_list: &[Ref<Event>], work: &mut Work) {
        let words = words_for(work);
        let turn = lock(&self.order).enqueue(queue, wait_list, words.clone());
        if words.is_some() {
            let circumstances = Circumstances { turn, maps: Arc::clone(&lock(&self.maps)) };
            *work = Work::Checked(Box::new(Checked { circumstances, work: std::mem::take(work) }));
        }
    }

    /// Notes that the application knows, or will know, of the end of this event.
    pub fn note_seen(&self, event: &Event) {
        if let Some(queue) = event.queue() {
            lock(&self.order).note_ended(queue, event.position() + 1);
        }
    }

    /// Notes that the application has waited for all of a queue's commands.
    pub fn note_finished(&self, queue: &Ref<Queue>) {
        let count = queue.enqueued();
        lock(&self.order).note_ended(queue, count);
    }

    /// Notes a semaphore or a command buffer, past which the order of commands is not followed.
    pub fn note_unknown_order(&self) {
        lock(&self.order).give_up();
    }

    /// Notes that a region is mapped. What the host may write counts as written.
    pub fn note_map(&self, block: &Block, is_for_writing: bool) {
        let Some(shadow) = block.shadow() else { return };
        block.rows().filter(|_| is_for_writing).for_each(|row| shadow.note_write(row, true));
        let mut maps = lock(&self.maps);
        let maps = Arc::make_mut(&mut maps);
        maps.retain(|map| map.shadow.strong_count() > 0);
        maps.push(Mapping {
            shadow: Arc::downgrade(shadow),
            block: block.unowned(),
            is_for_writing,
        });
    }

    /// Notes that the map at this address has ended.
    pub fn note_unmap(&self, address: usize) {
        let mut maps = lock(&self.maps);
        if let Some(index) = maps.iter().rposition(|map| map.block.address() == address) {
            Arc::make_mut(&mut maps).remove(index);
        }
    }

    /// Notes a copy, or without `from` a fill, that is about to run.
    pub fn note_transfer(&self, from: Option<&Block>, to: &Block) {
        let command = if from.is_some() { COPY } else { FILL };
        // A buffer may be read into the very memory that it uses.
        if from.is_none_or(|from| from.address() != to.address()) {
            from.iter().for_each(|from| self.judge_block(command, from, false));
            self.judge_block(command, to, true);
        }
        let Some(target) = to.shadow() else { return };
        let source = from.and_then(|from| Some((from, from.shadow()?)));
        let Some((from, source)) = source.filter(|(_, source)| !source.is_all_written()) else {
            return to.rows().for_each(|row| target.note_write(row, true));
        };
        for (from, to) in from.rows().flatten().zip(to.rows().flatten()) {
            target.note_write(to..to + 1, source.unwritten(from..from + 1).is_none());
        }
    }

    fn judge_block(&self, command: &str, block: &Block, writes: bool) {
        let (circumstances, mut ordered) = (Circumstances::current(), [0; 2]);
        let Some(shadow) = block.shadow().filter(|it| circumstances.concern(it)) else { return };
        let judge = |row| circumstances.judge(self, shadow, (row, writes), &mut ordered);
        let Some(kind) = block.rows().map(judge).fold(None, Option::or) else { return };
        let action = if writes { "write" } else { "read" }.into();
        let fault = CommandFault { command: command.into(), action, kind };
        if self.is_news(None, format!("{command} {} {}", fault.action, fault.kind.subject())) {
            announce(fault.to_string().trim_end());
            self.report.append(&Entry::CommandFault(Box::new(fault)));
        }
    }
}

const COPY: &str = "a copy, read or write command";
const FILL: &str = "a fill command";

/// None for work that uses no memory.
fn words_for(work: &Work) -> Option<String> {
    match work {
        Work::Inspected(launch) => {
            Some(format!("kernel `{}`", crate::tools::names::readable(launch.name())))
        }
        Work::Copy(_) => Some(COPY.into()),
        Work::Fill(_) => Some(FILL.into()),
        _ => None,
    }
}
