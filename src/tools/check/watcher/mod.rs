//! One thread's side of the conversation with checked code.

mod accesses;

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ferrocl_abi::check::{
    Action, Bounds, GLOBAL_FENCES, LOCAL_FENCE, Ledger, Message, Site, Topic,
};
use ferrocl_abi::frame::Service;

use self::accesses::Source;
use super::FaultKey;
use super::barriers::Rounds;
use super::global::GlobalMemory;
use super::global_races::Racer;
use super::races::{LocalRaces, Touch};
use super::report::{Fault, FaultKind};
use crate::devices::cpu::execution::Executor;
use crate::devices::cpu::geometry::{coordinates, volume};
use crate::runtime::launch::host_call;
use crate::tools::Launch;

/// A read that is left out can keep a loop from ending, so this many are reported at once.
const ENDLESS: u64 = 1 << 26;

/// Hears of the accesses of a launch that runs on one thread.
pub trait Observer {
    /// A group begins.
    fn begin_group(&mut self) {}

    /// The group's work-items have passed a barrier.
    fn pass_barrier(&mut self) {}

    /// A work-item comes to a loop's body, or to an access that `access` hears of next.
    fn reach(&mut self, _site: &Site, _global_id: [u64; 3]) {}

    /// An access to local or global memory, inside its object, is about to be made.
    fn access(&mut self, access: Access);
}

/// One work-item's access to memory.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub site: &'a Site,
    /// The work-item's linear id in its group.
    pub item: u32,
    pub address: usize,
    pub bytes: usize,
    pub is_local: bool,
    /// Whether it is a silent store, which changes no bit.
    pub is_silent: bool,
}

/// A [`Site`] that outlives its code.
pub struct Place {
    pub action: Action,
    pub file: String,
    pub line: u32,
}

impl Place {
    pub fn of(site: &Site) -> Self {
        Self { action: site.action, file: text(site.file).unwrap_or_default(), line: site.line }
    }
}

/// Who the run is for.
pub enum Audience<'a> {
    /// `ferrocl check`, which wants all faults.
    Check(&'a GlobalMemory<'a>),
    /// Another tool, which wants the accesses, and no fault that takes memory from other launches
    /// or that changes no result.
    Survey(&'a mut (dyn Observer + Send)),
}

/// Follows the groups that one thread runs, and collects their faults.
pub struct Watcher<'a> {
    launch: &'a Launch<'a>,
    /// The thread's local block, and then its private block.
    scratch: Range<usize>,
    audience: Audience<'a>,
    /// The group's first global id, and its size.
    origin: [u64; 3],
    size: [u64; 3],
    local_races: LocalRaces<'a>,
    /// For each byte of local memory, whether it was written.
    local_written: Vec<bool>,
    racer: Option<Racer>,
    rounds: Rounds<'a>,
    ledger: Ledger,
    /// By the number of each site, the memory that it last found unwritten.
    sources: Vec<Option<Source>>,
    /// As `Circumstances::judge` keeps them.
    ordered_commands: [u32; 2],
    /// For each address that holds a pointer, that pointer and its object.
    pointers: HashMap<u64, (u64, Bounds)>,
    pub faults: HashMap<FaultKey, Fault>,
}

/// The host function of checked code.
///
/// # Safety
///
/// `host` is a [`Watcher`] that nothing else uses, and `data` is as the [`Service`] describes it.
pub unsafe extern "C" fn checked_host_call(
    host: *const c_void,
    service: u32,
    data: *const u8,
) -> i64 {
    // SAFETY: the caller vouches for the watcher.
    if service == Service::Printf as u32 && unsafe { (*host.cast::<Watcher>()).is_survey() } {
        return 0;
    }
    if service != Service::Check as u32 {
        // SAFETY: the caller vouches for the watcher and the data.
        return unsafe {
            let host = (*host.cast::<Watcher>()).launch.call.host;
            host_call(std::ptr::with_exposed_provenance(host), service, data)
        };
    }
    // SAFETY: the caller vouches for both. The message is in the work-item's private memory.
    let hear = || unsafe {
        let (watcher, message) = (&mut *host.cast::<Watcher>().cast_mut(), data.cast_mut().cast());
        watcher
            .hear_harmless_word(message)
            .map_or_else(|| watcher.hear(message), |()| std::ptr::null())
    };
    catch_unwind(AssertUnwindSafe(hear)).map_or(0, |origin| origin.expose_provenance() as i64)
}

impl<'a> Watcher<'a> {
    pub fn new(launch: &'a Launch<'a>, scratch: Range<usize>, audience: Audience<'a>) -> Self {
        Self {
            launch,
            scratch,
            audience,
            origin: [0; 3],
            size: [1; 3],
            local_races: LocalRaces::new(launch.call.local_bytes as usize, launch.lock_step()),
            local_written: vec![true; launch.call.local_bytes as usize],
            racer: Racer::new(launch.grid, launch.lock_step()),
            rounds: Rounds::default(),
            ledger: Ledger::default(),
            sources: Vec::new(),
            ordered_commands: [0; 2],
            pointers: HashMap::new(),
            faults: HashMap::new(),
        }
    }

    pub fn run_group(&mut self, executor: &mut Executor, number: u64) {
        self.begin_group(number);
        executor.set_host((&raw mut *self).cast());
        executor.set_ledger(&raw mut self.ledger);
        executor.run(number..number + 1);
        self.ledger.fences = u64::MAX;
        self.close_round();
        self.pointers.clear();
    }

    fn is_survey(&self) -> bool {
        matches!(self.audience, Audience::Survey(_))
    }

    #[inline]
    fn observe(&mut self, tell: impl FnOnce(&mut dyn Observer)) {
        if let Audience::Survey(observer) = &mut self.audience {
            tell(&mut **observer);
        }
    }

    fn begin_group(&mut self, number: u64) {
        self.observe(|observer| observer.begin_group());
        self.racer.iter_mut().for_each(|racer| racer.begin_group(number));
        // A function that is too large to be checked may write any of it.
        self.local_written
            .fill(self.launch.call.zeroes_local || self.launch.code.facts.follows_pointers);
        (self.origin, self.size) = self.bounds_of(number);
        if self.launch.kernel.signature().observes_groups {
            self.rounds.begin_group(volume(self.size) as usize, &mut self.ledger);
        }
        self.update_ledger();
    }

    /// A survey hears of every access, so its code may enter none.
    fn update_ledger(&mut self) {
        let (start, may_enter) = (self.scratch.start, !self.is_survey());
        self.local_races.describe(&mut self.ledger, start, may_enter);
        let written = self.local_written.as_mut_ptr().expose_provenance();
        self.ledger.written = written.wrapping_sub(start) as u64;
    }

    /// The first global id of a group, and its size.
    fn bounds_of(&self, group: u64) -> ([u64; 3], [u64; 3]) {
        let (grid, ids) = (self.launch.grid, coordinates(group, self.launch.grid.groups));
        let before = |axis: usize| ids[axis] * grid.local[axis];
        (
            std::array::from_fn(|axis| grid.offset[axis] + before(axis)),
            std::array::from_fn(|axis| grid.local[axis].min(grid.global[axis] - before(axis))),
        )
    }

    /// Returns the answer to the message.
    ///
    /// # Safety
    ///
    /// `message` is as checked code fills it in, and that code is loaded for `'a`.
    #[inline(never)]
    unsafe fn hear(&mut self, message: *mut Message) -> *const Site {
        // SAFETY: each topic reads only the fields that come with it.
        unsafe {
            let touch = || Touch { site: &*(*message).site, item: (*message).linear_id as u32 };
            match (*message).topic {
                Topic::Iteration => self.observe(|it| it.reach(touch().site, (*message).global_id)),
                Topic::Access => {
                    self.observe(|observer| observer.reach(touch().site, (*message).global_id));
                    if self.hear_access(touch(), (*message).bytes as usize, message) {
                        return touch().site;
                    }
                }
                Topic::Unwritten if self.is_survey() => {}
                Topic::Unwritten => {
                    self.note_unwritten(touch().site, (*message).global_id, &*(*message).origin);
                }
                // Each lane of a sub-group tells of it.
                Topic::Departure if !self.rounds.is_waiting((*message).linear_id as u32) => {}
                Topic::Departure => self.close_round(),
                Topic::OutOfBounds => {
                    let (address, bytes) = ((*message).address, (*message).bytes);
                    self.note_stray(
                        touch().site,
                        (*message).global_id,
                        address,
                        bytes,
                        (*message).bounds,
                    );
                }
                Topic::PointerStored => {
                    self.pointers.insert((*message).address, ((*message).value, (*message).bounds));
                }
                Topic::PointerLoaded => {
                    let (address, value) = ((*message).address, (*message).value);
                    let known = self.pointers.get(&address).filter(|it| it.0 == value);
                    (*message).bounds = known.map_or(Bounds::UNKNOWN, |it| it.1);
                }
            }
        }
        std::ptr::null()
    }

    fn close_round(&mut self) {
        let stated = std::mem::take(&mut self.ledger.fences);
        let fences = if self.is_survey() { u64::MAX } else { stated };
        self.local_races.pass_barrier(fences & LOCAL_FENCE != 0);
        self.update_ledger();
        self.racer.iter_mut().for_each(|racer| racer.pass_barrier(fences & GLOBAL_FENCES != 0));
        self.observe(|observer| observer.pass_barrier());
        let Some(found) = self.rounds.close() else { return };
        let (site, item) = (found.first.site, self.global_id(found.first.item));
        self.note(FaultKey::new(site, None, std::ptr::null()), site, item, |watcher| {
            FaultKind::DivergentBarrier {
                arrived: found.arrived as u64,
                group_size: found.group_size as u64,
                absent: watcher.launch.work_item(watcher.global_id(found.absent)),
            }
        });
    }

    #[cold]
    fn note_stray(
        &mut self,
        site: &Site,
        item: [u64; 3],
        address: u64,
        bytes: u64,
        bounds: Bounds,
    ) {
        self.note(FaultKey::new(site, None, bounds.name), site, item, |_| {
            match text(bounds.name) {
                None => FaultKind::NullPointer { address, bytes },
                Some(object) => FaultKind::OutOfBounds {
                    object,
                    offset: address.wrapping_sub(bounds.start) as i64,
                    bytes,
                    object_bytes: bounds.size,
                },
            }
        });
    }

    fn note(
        &mut self,
        key: FaultKey,
        site: &Site,
        item: [u64; 3],
        kind: impl FnOnce(&Self) -> FaultKind,
    ) {
        let mut times = 1;
        if let Some(known) = self.faults.get_mut(&key) {
            known.times += 1;
            if known.times == ENDLESS {
                self.launch.publish(known.clone());
            }
            // A thread gets its groups in no fixed order, and reports name the lowest work-item.
            let named = &known.step.work_item.global;
            if item[..named.len()].iter().rev().ge(named.iter().rev()) {
                return;
            }
            times = known.times;
        }
        let kernel = self.launch.kernel.signature().name.clone();
        let fault = Fault {
            kernel,
            step: self.launch.step(Place::of(site), item),
            kind: kind(self),
            times,
        };
        self.faults.insert(key, fault);
    }

    fn global_id(&self, linear_id: u32) -> [u64; 3] {
        id_in((self.origin, self.size), linear_id)
    }
}

/// The global id of a work-item of the group with this first id and size.
fn id_in((origin, size): ([u64; 3], [u64; 3]), linear_id: u32) -> [u64; 3] {
    let local = coordinates(linear_id.into(), size);
    std::array::from_fn(|axis| origin[axis] + local[axis])
}

fn text(name: *const c_char) -> Option<String> {
    // SAFETY: the names in sites and bounds are strings in the running code's constant data.
    (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
}
