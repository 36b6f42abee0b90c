//! One thread's side of the conversation with checked code.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ferrocl_abi::check::{Action, Bounds, Message, Site, Topic};
use ferrocl_abi::frame::Service;

use super::FaultKey;
use super::barriers::Rounds;
use super::races::{Shadow, Touch};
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

/// Follows the groups that one thread runs, and collects their faults.
pub struct Watcher<'a> {
    launch: &'a Launch<'a>,
    /// The thread's local block, and then its private block.
    scratch: Range<usize>,
    observer: Option<&'a mut (dyn Observer + Send)>,
    /// The group's first global id, and its size.
    origin: [u64; 3],
    size: [u64; 3],
    shadow: Shadow<'a>,
    rounds: Rounds<'a>,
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
    if service == Service::Printf as u32 && unsafe { (*host.cast::<Watcher>()).observer.is_some() }
    {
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
    let hear = || unsafe { (*host.cast::<Watcher>().cast_mut()).hear(data.cast_mut().cast()) };
    catch_unwind(AssertUnwindSafe(hear)).map_or(-1, |()| 0)
}

impl<'a> Watcher<'a> {
    pub fn new(
        launch: &'a Launch<'a>,
        scratch: Range<usize>,
        observer: Option<&'a mut (dyn Observer + Send)>,
    ) -> Self {
        Self {
            launch,
            scratch,
            observer,
            origin: [0; 3],
            size: [1; 3],
            shadow: Shadow::new(launch.call.local_bytes as usize, launch.lock_step()),
            rounds: Rounds::default(),
            pointers: HashMap::new(),
            faults: HashMap::new(),
        }
    }

    pub fn run_group(&mut self, executor: &mut Executor, number: u64) {
        self.begin_group(number);
        executor.set_host((&raw mut *self).cast());
        executor.run(number..number + 1);
        self.close_round();
        self.pointers.clear();
    }

    fn begin_group(&mut self, number: u64) {
        self.observer.iter_mut().for_each(|observer| observer.begin_group());
        let grid = self.launch.grid;
        for (axis, id) in coordinates(number, grid.groups).into_iter().enumerate() {
            let before = id * grid.local[axis];
            self.origin[axis] = grid.offset[axis] + before;
            self.size[axis] = grid.local[axis].min(grid.global[axis] - before);
        }
        if self.launch.kernel.signature().observes_groups {
            self.rounds.begin_group(volume(self.size) as usize);
        }
    }

    /// # Safety
    ///
    /// `message` is as checked code fills it in, and that code is loaded for `'a`.
    #[inline]
    unsafe fn hear(&mut self, message: *mut Message) {
        // SAFETY: each topic reads only the fields that come with it. The address of an
        // access has passed the test of its bounds.
        unsafe {
            let touch = || Touch { site: &*(*message).site, item: (*message).linear_id as u32 };
            if let (Topic::Access | Topic::Iteration, Some(observer)) =
                ((*message).topic, &mut self.observer)
            {
                observer.reach(touch().site, (*message).global_id);
            }
            match (*message).topic {
                Topic::Iteration => {}
                Topic::Access => {
                    let (address, bytes) = ((*message).address, (*message).bytes as usize);
                    let silent = touch().site.action == Action::Write && bytes <= 8 && {
                        let old = std::ptr::with_exposed_provenance::<u8>(address as usize);
                        std::slice::from_raw_parts(old, bytes)
                            == &(*message).value.to_le_bytes()[..bytes]
                    };
                    self.resume(touch().item);
                    let offset = (address as usize).wrapping_sub(self.scratch.start);
                    let is_local = offset < self.launch.call.local_bytes as usize;
                    if is_local
                        && let Some(rival) = self.shadow.access(offset, bytes, touch(), silent)
                    {
                        self.note_race(touch(), rival, address, (*message).bounds);
                    }
                    if let Some(observer) = &mut self.observer
                        && (is_local || !self.scratch.contains(&(address as usize)))
                    {
                        let (Touch { site, item }, address) = (touch(), address as usize);
                        observer.access(Access {
                            site,
                            item,
                            address,
                            bytes,
                            is_local,
                            is_silent: silent,
                        });
                    }
                }
                Topic::Arrival => {
                    self.resume(touch().item);
                    self.rounds.arrive(touch());
                }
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
    }

    #[inline]
    fn resume(&mut self, item: u32) {
        if self.rounds.has_passed(item) {
            self.close_round();
        }
    }

    fn close_round(&mut self) {
        self.shadow.forget();
        self.observer.iter_mut().for_each(|observer| observer.pass_barrier());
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
    fn note_race(&mut self, touch: Touch, rival: Touch, address: u64, bounds: Bounds) {
        let key = FaultKey::new(touch.site, Some(rival.site), bounds.name);
        self.note(key, touch.site, self.global_id(touch.item), |watcher| {
            let (object, start) = match text(bounds.name) {
                Some(name) => (name, bounds.start),
                None => ("local memory".into(), watcher.scratch.start as u64),
            };
            let other = watcher.launch.step(Place::of(rival.site), watcher.global_id(rival.item));
            FaultKind::DataRace { object, offset: address.wrapping_sub(start) as i64, other }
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
        let local = coordinates(linear_id.into(), self.size);
        std::array::from_fn(|axis| self.origin[axis] + local[axis])
    }
}

fn text(name: *const c_char) -> Option<String> {
    // SAFETY: the names in sites and bounds are strings in the running code's constant data.
    (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
}
