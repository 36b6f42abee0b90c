//! The order that in-order queues and barriers give to recorded commands.

use super::recording::{Indices, Step};

/// What the next recorded step must follow, apart from its own wait list.
pub struct Order {
    /// For each queue, whether it is in order, and its latest step.
    queues: Vec<(bool, Option<u32>)>,
    latest_barrier: Option<u32>,
    /// The latest barrier without a wait list, which follows all steps before it.
    latest_full_barrier: u32,
}

impl Order {
    /// `in_order` has an element for each queue.
    pub fn new(in_order: impl Iterator<Item = bool>) -> Self {
        let queues = in_order.map(|in_order| (in_order, None)).collect();
        Self { queues, latest_barrier: None, latest_full_barrier: 0 }
    }

    /// Turns the wait list of a step that comes after `earlier` into all that it waits for.
    pub fn place(&mut self, earlier: &[Step], step: &mut Step) {
        let index = earlier.len() as u32;
        let mut after: Indices = std::mem::take(&mut step.after);
        if step.is_barrier && after.is_empty() {
            after.extend(std::mem::replace(&mut self.latest_full_barrier, index)..index);
        }
        after.extend(self.latest_barrier);
        if step.is_barrier {
            self.latest_barrier = Some(index);
        }
        let (in_order, latest) = &mut self.queues[step.queue];
        if *in_order {
            // The latest step of the queue stands for all before it.
            after.retain(|it| earlier[*it as usize].queue != step.queue);
            after.extend(latest.replace(index));
        }
        after.sort_unstable();
        after.dedup();
        step.after = after;
    }
}
