//! Enqueues a graph of work as one command, on one queue or across several.
//!
//! Each queue gets two events that take the command's place in its order. The parts lie between
//! them, and follow only each other:
//!
//! ```text
//! queue 0:  earlier → begin → part 0 → part 2 → end → later
//!                                    ↘           ↑ ↘
//! queue 1:  earlier → begin ─────────→ part 1 ───┘  end → later
//! ```

use super::event::{Edge, Event, Payload, Place};
use super::queue::Queue;
use crate::devices::cpu::pool::PoolError;
use crate::object::Ref;
use crate::runtime::Work;

/// A node of the graph.
pub struct Part<'a> {
    /// The index of the queue whose device runs it.
    pub queue: usize,
    pub work: Work,
    pub small: bool,
    /// The indices of the earlier parts that it waits for. It fails if one of them does.
    pub after: &'a [u32],
}

/// Returns the event of the whole. `queues` share a context, and may name one queue twice.
pub fn enqueue<'a>(
    queues: &[Ref<Queue>],
    command_type: u32,
    parts: impl Iterator<Item = Part<'a>>,
    wait_list: &[Ref<Event>],
) -> Result<Ref<Event>, PoolError> {
    queues.iter().try_for_each(|queue| queue.device.pool.start())?;
    let (mut brackets, mut bracket_of) = (Vec::new(), Vec::new());
    let mut known = std::collections::HashMap::new();
    // Two commands that took their places on two queues in opposite orders would wait for each other.
    let turn = (queues.len() > 1).then(|| queues[0].context.spanning.lock());
    for queue in queues {
        bracket_of.push(*known.entry(queue.stream()).or_insert_with(|| {
            brackets.push(queue.stage_pair(command_type));
            brackets.len() - 1
        }));
    }
    drop(turn);

    let whole = brackets[0].1.event.clone();
    if queues.len() > 1 {
        whole.mark_spanning(queues.iter().all(|queue| queue.mode().profiling));
    }
    let mut events: Vec<Ref<Event>> = Vec::new();
    for Part { queue, work, small, after } in parts {
        let begin = &brackets[bracket_of[queue]].0.event;
        // With the position of the command, a thread that waits for it runs the parts too.
        let place = Place { position: begin.position(), follows_all: false, profiled: false };
        let payload = Payload::Work(work);
        let event = Event::command(queues[queue].clone(), command_type, place, small, payload);
        event.follow(begin, Edge::WaitList);
        after.iter().for_each(|&earlier| event.follow(&events[earlier as usize], Edge::WaitList));
        whole.follow(&event, Edge::WaitList);
        event.release(None);
        events.push(event);
    }
    for (begin, end) in &brackets {
        begin.require(wait_list);
        begin.event.set_payload(Payload::Begin(whole.clone()));
        whole.follow(&begin.event, Edge::WaitList);
        if end.event != whole {
            end.event.follow(&whole, Edge::Order);
        }
    }
    for (begin, end) in brackets {
        end.release();
        begin.release();
    }
    Ok(whole)
}
