//! The global memory of one checked launch, as all of its threads see it.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU8};
use std::sync::{Arc, OnceLock};

use ferrocl_abi::check::{Site, Watch};

use super::Checker;
use super::global_races::{Accesses, KNOWN_SITES};
use super::host::Circumstances;
use super::shadow::Shadow;
use crate::tools::Launch;

pub struct GlobalMemory<'a> {
    pub checker: &'a Checker,
    pub circumstances: Circumstances,
    pub regions: Vec<Region>,
    /// The sites that [`Accesses`] name, by their numbers.
    sites: Box<[AtomicPtr<Site>]>,
}

/// An allocation that arguments lead into, or the program's variables.
pub struct Region {
    pub span: Range<usize>,
    pub shadow: Option<Arc<Shadow>>,
    /// Whether the command's circumstances need to hear of its accesses.
    pub is_judged: bool,
    /// The parts that the kernel has only as read-only objects.
    pub read_only: Vec<Range<usize>>,
    /// A [`Watch`]. Plain reads are of no interest until the first write, which the reads of all
    /// later work-items then race with, if any do.
    watch: AtomicU8,
    accesses: OnceLock<Accesses>,
}

impl<'a> GlobalMemory<'a> {
    /// On the thread that leads the launch.
    pub fn new(checker: &'a Checker, launch: &Launch) -> Self {
        let (objects, circumstances) = (&launch.objects.0, Circumstances::current());
        let mut regions: Vec<Region> = Vec::new();
        let globals =
            launch.call.globals..launch.call.globals + launch.kernel.globals_bytes() as usize;
        let wholes = objects.iter().map(|object| match &object.shadow {
            Some(shadow) => (shadow.span.clone(), Some(shadow)),
            None => (object.span.clone(), None),
        });
        for (span, shadow) in wholes.chain([(globals, None)]) {
            if span.is_empty() || regions.iter().any(|region| region.span == span) {
                continue;
            }
            let overlaps = |one: &Range<usize>, other: &Range<usize>| {
                one.start < other.end && other.start < one.end
            };
            let is_writable =
                |part| objects.iter().any(|it| !it.is_read_only && overlaps(&it.span, part));
            let parts = objects.iter().map(|object| &object.span).filter(|it| overlaps(it, &span));
            // A function that is too large to be checked may write any of it.
            if let Some(shadow) = shadow.filter(|_| launch.code.facts.follows_pointers) {
                shadow.note_write(span.clone(), true);
            }
            let is_judged = shadow.is_some_and(|shadow| circumstances.concern(shadow));
            let is_quiet = !is_judged && shadow.is_none_or(|shadow| shadow.is_all_written());
            regions.push(Region {
                read_only: parts.filter(|part| !is_writable(part)).cloned().collect(),
                span,
                shadow: shadow.cloned(),
                is_judged,
                watch: AtomicU8::new(if is_quiet { Watch::Writes } else { Watch::All } as u8),
                accesses: OnceLock::new(),
            });
        }
        let sites = (0..KNOWN_SITES).map(|_| AtomicPtr::default()).collect();
        Self { checker, circumstances, regions, sites }
    }

    #[inline]
    pub fn region_of(&self, addresses: &Range<usize>) -> Option<&Region> {
        self.regions
            .iter()
            .find(|it| it.span.start <= addresses.start && addresses.end <= it.span.end)
    }

    #[inline]
    pub fn remember(&self, site: &Site) {
        if let Some(slot) =
            self.sites.get(site.number as usize).filter(|it| it.load(Relaxed).is_null())
        {
            slot.store(std::ptr::from_ref(site).cast_mut(), Relaxed);
        }
    }

    pub fn site(&self, number: usize) -> Option<&Site> {
        // SAFETY: sites are constants of the launch's code, which is loaded while it runs.
        unsafe { self.sites.get(number)?.load(Relaxed).as_ref() }
    }
}

impl Region {
    pub fn watch_address(&self) -> usize {
        self.watch.as_ptr().expose_provenance()
    }

    /// None for a read before the region's first write.
    #[inline]
    pub fn accesses(&self, writes: bool) -> Option<&Accesses> {
        self.accesses.get().or_else(|| {
            writes.then(|| {
                self.watch.store(Watch::All as u8, Relaxed);
                self.accesses.get_or_init(|| Accesses::new(self.span.len()))
            })
        })
    }
}
