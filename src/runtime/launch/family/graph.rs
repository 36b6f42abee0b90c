//! The commands and events of one family, and which of them are ready.
//!
//! A command is *complete* once its own work has ended and its children are complete.

use smallvec::SmallVec;

use crate::devices::limits;
use crate::process::nanoseconds;

/// A node's place. It is given to another once the node is complete and has no references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(u32);

/// Why a command or an event cannot be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    WaitList,
    TooManyEvents,
}

/// Why a family has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trouble {
    #[error("a device-side user event was given the status {0}")]
    Status(i32),
    #[error("{0} device-side commands wait for a user event that is never set, or for an ancestor")]
    Stuck(usize),
}

/// Where the two times of `capture_event_profiling_info` go.
pub type ProfileSink = Box<dyn FnOnce([u64; 2]) + Send>;

pub struct Graph<Work> {
    nodes: Vec<Node<Work>>,
    free: Vec<NodeId>,
    ready: Vec<NodeId>,
    /// The commands whose work has been neither taken nor dropped.
    waiting: usize,
    events: u32,
    failure: Option<Trouble>,
}

struct Node<Work> {
    /// Tells the node from earlier ones in its place.
    generation: u32,
    work: Option<Work>,
    /// The nearest ancestor that has an event. No other's completion can be seen.
    ancestor: Option<NodeId>,
    /// The events that it still waits for.
    blockers: u32,
    /// Its own work, and each descendant that has it as `ancestor`.
    unfinished: u32,
    has_failed: bool,
    event: Option<Box<Event>>,
}

#[derive(Default)]
struct Event {
    references: u32,
    is_user: bool,
    waiters: SmallVec<[NodeId; 2]>,
    start: u64,
    /// From `start` to the end of its own work, and to its completion.
    times: [u64; 2],
    profile: Option<ProfileSink>,
}

impl<Work> Default for Graph<Work> {
    fn default() -> Self {
        let (nodes, free, ready) = (Vec::new(), Vec::new(), Vec::new());
        Self { nodes, free, ready, waiting: 0, events: 0, failure: None }
    }
}

impl<Work> Graph<Work> {
    /// Adds a command that `parent` enqueues. Returns its event if it `wants_event`, or else zero.
    pub fn enqueue(
        &mut self,
        parent: Option<NodeId>,
        work: Work,
        wait_list: &[u64],
        wants_event: bool,
    ) -> Result<u64, Refusal> {
        let earlier: Option<SmallVec<[_; 4]>> = wait_list.iter().map(|&it| self.find(it)).collect();
        let earlier = earlier.ok_or(Refusal::WaitList)?;
        let event = wants_event.then(|| self.new_event(false)).transpose()?;
        let ancestor = parent.and_then(|parent| match self.node(parent) {
            Node { event: Some(_), .. } => Some(parent),
            Node { ancestor, .. } => *ancestor,
        });
        ancestor.into_iter().for_each(|ancestor| self.node(ancestor).unfinished += 1);
        let id = self.add(Some(work), ancestor, event);
        self.waiting += 1;

        let (mut blockers, mut has_failed) = (1, false);
        for earlier in earlier {
            match self.node(earlier) {
                Node { unfinished: 1.., event: Some(event), .. } => {
                    event.waiters.push(id);
                    blockers += 1;
                }
                complete => has_failed |= complete.has_failed,
            }
        }
        self.node(id).blockers = blockers;
        let handle = if wants_event { self.handle(id) } else { 0 };
        if self.unblock(id, has_failed) {
            self.finish_part(id, true);
        }
        Ok(handle)
    }

    pub fn create_user_event(&mut self) -> Result<u64, Refusal> {
        let event = self.new_event(true)?;
        let id = self.add(None, None, Some(event));
        Ok(self.handle(id))
    }

    pub fn is_event(&self, handle: u64) -> bool {
        self.find(handle).is_some()
    }

    pub fn retain(&mut self, handle: u64) {
        if let Some((_, event)) = self.event(handle) {
            event.references = event.references.saturating_add(1);
        }
    }

    pub fn release(&mut self, handle: u64) {
        if let Some((id, event)) = self.event(handle) {
            event.references -= 1;
            self.free_if_unused(id);
        }
    }

    /// Ends a user event, unless it has ended. A negative status fails it, and the family.
    pub fn set_status(&mut self, handle: u64, status: i32) {
        let Some((id, Event { is_user: true, .. })) = self.event(handle) else { return };
        if self.node(id).unfinished > 0 && status <= 0 {
            self.failure = self.failure.or((status < 0).then_some(Trouble::Status(status)));
            self.finish_part(id, status < 0);
        }
    }

    /// Gives `sink` the times of an event once it is complete.
    pub fn capture_profile(&mut self, handle: u64, sink: ProfileSink) {
        match self.find(handle).map(|id| self.node(id)) {
            Some(Node { unfinished: 0, event: Some(event), .. }) => sink(event.times),
            Some(Node { event: Some(event), .. }) => event.profile = Some(sink),
            _ => {}
        }
    }

    /// Takes the work of up to `most` of the latest ready commands. Each needs an [`Self::end_work`].
    pub fn take_ready(&mut self, most: usize) -> Vec<(NodeId, Work)> {
        let taken = self.ready.drain(self.ready.len().saturating_sub(most)..);
        self.waiting -= taken.len();
        taken.filter_map(|id| Some((id, self.nodes[id.0 as usize].work.take()?))).collect()
    }

    /// Notes that the work of a command, which began at `start`, has ended.
    pub fn end_work(&mut self, id: NodeId, start: u64) {
        if let Some(event) = &mut self.node(id).event {
            (event.start, event.times[0]) = (start, nanoseconds() - start);
        }
        self.finish_part(id, false);
    }

    /// How the family has fared, once nothing is ready or running.
    pub fn outcome(&self) -> Result<(), Trouble> {
        let stuck = (self.waiting > 0).then_some(Trouble::Stuck(self.waiting));
        self.failure.or(stuck).map_or(Ok(()), Err)
    }

    /// Counts off one of the things that a node's completion needs, and all that follows from it.
    fn finish_part(&mut self, id: NodeId, has_failed: bool) {
        let mut pending = SmallVec::<[_; 4]>::from_slice(&[(id, has_failed)]);
        while let Some((id, has_failed)) = pending.pop() {
            let node = self.node(id);
            node.has_failed |= has_failed;
            node.unfinished -= 1;
            if node.unfinished > 0 {
                continue;
            }
            let has_failed = node.has_failed;
            pending.extend(node.ancestor.map(|ancestor| (ancestor, has_failed)));
            for waiter in node.event.as_mut().map(|event| event.complete()).unwrap_or_default() {
                if self.unblock(waiter, has_failed) {
                    pending.push((waiter, true));
                }
            }
            self.free_if_unused(id);
        }
    }

    /// Takes a blocker off a command. Returns true if that was the last, and its work was dropped
    /// since one of them had failed.
    fn unblock(&mut self, id: NodeId, has_failed: bool) -> bool {
        let node = self.node(id);
        node.has_failed |= has_failed;
        node.blockers -= 1;
        match (node.blockers, node.has_failed) {
            (0, false) => self.ready.push(id),
            (0, true) => {
                node.work = None;
                self.waiting -= 1;
                return true;
            }
            _ => {}
        }
        false
    }

    fn new_event(&mut self, is_user: bool) -> Result<Box<Event>, Refusal> {
        if self.events == limits::DEVICE_EVENTS {
            return Err(Refusal::TooManyEvents);
        }
        self.events += 1;
        Ok(Box::new(Event { references: 1, is_user, ..Event::default() }))
    }

    fn add(
        &mut self,
        work: Option<Work>,
        ancestor: Option<NodeId>,
        event: Option<Box<Event>>,
    ) -> NodeId {
        let (blockers, unfinished, has_failed) = (0, 1, false);
        let node = Node { generation: 1, work, ancestor, blockers, unfinished, has_failed, event };
        let Some(id) = self.free.pop() else {
            self.nodes.push(node);
            return NodeId(self.nodes.len() as u32 - 1);
        };
        // Never zero, and never with the top bit, so that a handle is a positive number.
        let generation = self.node(id).generation % i32::MAX as u32 + 1;
        *self.node(id) = Node { generation, ..node };
        id
    }

    fn free_if_unused(&mut self, id: NodeId) {
        let node = self.node(id);
        if node.unfinished == 0 && node.event.as_ref().is_none_or(|it| it.references == 0) {
            self.events -= u32::from(node.event.take().is_some());
            self.free.push(id);
        }
    }

    fn node(&mut self, id: NodeId) -> &mut Node<Work> {
        &mut self.nodes[id.0 as usize]
    }

    fn handle(&mut self, id: NodeId) -> u64 {
        u64::from(self.node(id).generation) << 32 | u64::from(id.0)
    }

    /// The node of an event that kernels have a reference to.
    fn find(&self, handle: u64) -> Option<NodeId> {
        let node = self.nodes.get(handle as u32 as usize)?;
        let is_held = node.event.as_ref()?.references > 0;
        (is_held && u64::from(node.generation) == handle >> 32).then_some(NodeId(handle as u32))
    }

    fn event(&mut self, handle: u64) -> Option<(NodeId, &mut Event)> {
        let id = self.find(handle)?;
        Some((id, self.node(id).event.as_mut()?))
    }
}

impl Event {
    /// Returns the commands that waited for it.
    fn complete(&mut self) -> SmallVec<[NodeId; 2]> {
        if self.start > 0 {
            self.times[1] = nanoseconds() - self.start;
        }
        if let Some(sink) = self.profile.take() {
            sink(self.times);
        }
        std::mem::take(&mut self.waiters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_ready(graph: &mut Graph<char>) -> String {
        let ready = graph.take_ready(usize::MAX);
        ready.iter().for_each(|&(id, _)| graph.end_work(id, 1));
        ready.into_iter().map(|(_, name)| name).collect()
    }

    #[test]
    fn an_event_is_complete_only_after_all_descendants() {
        let mut graph = Graph::default();
        let first = graph.enqueue(None, 'a', &[], true).unwrap();
        graph.enqueue(None, 'z', &[first], false).unwrap();
        for next in ['b', 'c'] {
            let [(id, _)] = graph.take_ready(9)[..] else { panic!("one command is ready") };
            graph.enqueue(Some(id), next, &[], false).unwrap();
            graph.end_work(id, 1);
        }
        assert_eq!([run_ready(&mut graph), run_ready(&mut graph)], ["c", "z"]);
        assert_eq!(graph.outcome(), Ok(()));
    }

    #[test]
    fn a_chain_without_events_takes_no_more_room_as_it_grows() {
        let mut graph = Graph::default();
        graph.enqueue(None, 'a', &[], true).unwrap();
        for _ in 0..1000 {
            let (id, _) = graph.take_ready(1)[0];
            graph.enqueue(Some(id), 'b', &[], false).unwrap();
            graph.end_work(id, 1);
        }
        assert_eq!(graph.nodes.len(), 3);
    }

    #[test]
    fn a_failure_passes_along_wait_lists() {
        let mut graph = Graph::default();
        let user = graph.create_user_event().unwrap();
        let first = graph.enqueue(None, 'a', &[user], true).unwrap();
        graph.enqueue(None, 'b', &[first], false).unwrap();
        graph.enqueue(None, 'c', &[], false).unwrap();
        assert_eq!((run_ready(&mut graph), graph.outcome()), ("c".into(), Err(Trouble::Stuck(2))));
        graph.set_status(user, -3);
        graph.enqueue(None, 'd', &[first], false).unwrap();
        assert_eq!((run_ready(&mut graph), graph.outcome()), ("".into(), Err(Trouble::Status(-3))));
    }

    #[test]
    fn a_released_event_is_invalid_and_makes_room_once_complete() {
        let mut graph = Graph::default();
        let events: Vec<_> =
            std::iter::from_fn(|| graph.enqueue(None, 'a', &[], true).ok()).collect();
        assert_eq!(events.len(), limits::DEVICE_EVENTS as usize);
        graph.release(events[0]);
        assert_eq!(graph.create_user_event(), Err(Refusal::TooManyEvents));
        run_ready(&mut graph);
        let reused = graph.create_user_event().unwrap();
        assert!(graph.is_event(reused) && !graph.is_event(events[0]));
        assert!(!graph.is_event(0) && !graph.is_event(u64::MAX));
        assert_eq!(graph.enqueue(None, 'b', &[events[0]], false), Err(Refusal::WaitList));
    }
}
