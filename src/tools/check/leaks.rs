//! Counts the objects that the application has references to, and names those left at exit.

use super::Checker;
use super::report::Entry;
use crate::process::{announce, generation};
use crate::sync::lock;
use crate::tools::checker;

impl Checker {
    /// Notes that the application has its first reference to an object, or has given up its last.
    pub fn note_held(&self, kind: &'static str, is_held: bool) {
        *lock(&self.held).entry(kind).or_default() += if is_held { 1 } else { -1 };
    }
}

/// The loader calls this after the exit handlers, so after the destructors of C++ variables too.
#[used]
// SAFETY: the loader calls each entry as a C function.
#[unsafe(link_section = ".fini_array")]
static AT_UNLOAD: extern "C" fn() = report;

extern "C" fn report() {
    // A forked child has its parent's objects, and is not expected to release them.
    let Some(checker) =
        crate::tools::were_started().then(checker).flatten().filter(|_| generation() == 0)
    else {
        return;
    };
    let held = lock(&checker.held).clone();
    let leaks: Vec<_> = held.into_iter().filter(|&(_, count)| count > 0).collect();
    let words = |&(kind, count): &(&str, i64)| {
        format!("{count} {kind}{}", if count == 1 { "" } else { "s" })
    };
    if !leaks.is_empty() {
        let list: Vec<_> = leaks.iter().map(words).collect();
        announce(format_args!("never released before exit: {}", list.join(", ")));
    }
    for (kind, count) in leaks {
        checker.report.append(&Entry::Leak(kind.into(), count as u64));
    }
}
