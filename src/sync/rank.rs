//! The lock order. A thread may take a lock only if all that it holds come earlier in this list.

use std::cell::Cell;

#[cfg(feature = "model-check")]
use shuttle::thread_local;

/// A place in the lock order.
pub trait Rank {
    /// Counted from the outermost lock.
    const POSITION: u32;
}

macro_rules! ranks {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        enum Position {
            $($name),+
        }

        const NAMES: &[&str] = &[$(stringify!($name)),+];

        $(
            $(#[$doc])+
            pub enum $name {}

            impl Rank for $name {
                const POSITION: u32 = Position::$name as u32;
            }
        )+
    };
}

ranks! {
    /// What a command buffer has recorded.
    CommandBuffer,
    /// A context, while a command takes its place on several of its queues.
    Spanning,
    /// The signals and waits of a semaphore.
    Semaphore,
    /// A kernel's arguments and its latest plan.
    KernelState,
    /// A memory object, while it is filled with zeros.
    Zeroing,
    /// The commands of a queue that later ones must follow.
    QueueOrder,
    /// The commands of a batch.
    Batch,
    /// An event's work, successors and callbacks.
    EventLinks,
    /// The callbacks that are due.
    CallbackQueue,
    /// A pool's tasks and its watcher.
    PoolState,
    /// The leaders that sleep until their jobs' members have left.
    PoolLeaders,
    /// Any lock under which no other is taken.
    Leaf,
}

const IS_CHECKED: bool = cfg!(any(debug_assertions, test));

thread_local! {
    /// A bit for the rank of each lock that this thread holds.
    static HELD: Cell<u64> = const { Cell::new(0) };
}

/// The record that this thread holds a lock. It has no size in a release build.
pub(super) struct Held(#[cfg(any(debug_assertions, test))] u64);

impl Held {
    #[inline]
    #[track_caller]
    pub fn new<R: Rank>() -> Self {
        if IS_CHECKED {
            let held = HELD.with(Cell::get);
            let name = NAMES[R::POSITION as usize];
            assert!(held >> R::POSITION == 0, "{name} is locked under {}", innermost(held));
            HELD.with(|it| it.set(held | 1 << R::POSITION));
        }
        Self(
            #[cfg(any(debug_assertions, test))]
            (1 << R::POSITION),
        )
    }
}

#[cfg(any(debug_assertions, test))]
impl Drop for Held {
    fn drop(&mut self) {
        HELD.with(|held| held.set(held.get() & !self.0));
    }
}

fn innermost(held: u64) -> &'static str {
    NAMES[held.ilog2() as usize]
}

/// Checks, in a debug build, that this thread holds no lock while it does `what`.
#[inline]
#[track_caller]
pub fn assert_no_lock_held(what: &str) {
    if IS_CHECKED {
        let held = HELD.with(Cell::get);
        assert!(held == 0, "{} is locked while {what}", innermost(held));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::Lock;

    #[test]
    fn locks_may_be_taken_in_order_and_released_in_any() {
        let (outer, inner) = (Lock::<_, QueueOrder>::new(1), Lock::<_, EventLinks>::new(2));
        let (first, second) = (outer.lock(), inner.lock());
        drop(first);
        drop(second);
        assert_eq!(*outer.lock() + *inner.lock(), 3);
        assert_no_lock_held("the test ends");
    }

    #[test]
    #[should_panic = "QueueOrder is locked under EventLinks"]
    fn a_lock_out_of_order_is_caught() {
        let (outer, inner) = (Lock::<_, QueueOrder>::new(()), Lock::<_, EventLinks>::new(()));
        let _guards = (inner.lock(), outer.lock());
    }

    #[test]
    #[should_panic = "Leaf is locked under Leaf"]
    fn two_locks_of_one_rank_are_caught() {
        let locks = [(); 2].map(Lock::<_, Leaf>::new);
        let _guards = (locks[0].lock(), locks[1].lock());
    }

    #[test]
    #[should_panic = "Batch is locked while the application runs"]
    fn a_lock_around_foreign_code_is_caught() {
        let lock = Lock::<_, Batch>::new(());
        let _guard = lock.lock();
        assert_no_lock_held("the application runs");
    }
}
