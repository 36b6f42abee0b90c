//! Judges the accesses to local and global memory that a watcher hears of.

use std::ops::Range;

use ferrocl_abi::check::{Action, Bounds, Message, Site, Topic};

use super::{Access, Audience, Place, Watcher, id_in, text};
use crate::tools::check::FaultKey;
use crate::tools::check::global::{GlobalMemory, Region};
use crate::tools::check::global_races;
use crate::tools::check::races::{Conflict, Touch};
use crate::tools::check::report::FaultKind;
use crate::tools::check::shadow::{Shadow, Unwritten};

/// Memory that a read found unwritten.
#[derive(Clone, Copy)]
pub struct Source {
    address: usize,
    bounds: Bounds,
    why: Unwritten,
}

/// An access that has passed the test of its bounds.
#[derive(Clone)]
struct Heard<'a> {
    touch: Touch<'a>,
    addresses: Range<usize>,
    bytes: usize,
    bounds: Bounds,
    /// For a write of up to 8 bytes: its value, and whether that is there already.
    value: u64,
    is_silent: bool,
    /// Whether it leaves its bytes written, if it changes that. An update leaves them as they are.
    leaves_written: Option<bool>,
}

const WORD: usize = size_of::<u32>();

impl<'a> Watcher<'a> {
    /// Answers the message if it is of the commonest kind: a plain access to one aligned word of a
    /// buffer, which races with nothing. What it has noted by the time it gives up may be noted again.
    ///
    /// # Safety
    ///
    /// `message` is as checked code fills it in, and that code is loaded for `'a`.
    #[inline(always)]
    pub(super) unsafe fn hear_harmless_word(&mut self, message: *const Message) -> Option<()> {
        let Audience::Check(memory) = self.audience else { return None };
        // SAFETY: the fields that are read come with the topic, and the word is inside its object.
        unsafe {
            if (*message).topic != Topic::Access || (*message).bytes != WORD as u64 {
                return None;
            }
            let (site, address) = (&*(*message).site, (*message).address as usize);
            let (addresses, item) = (address..address + WORD, (*message).linear_id as u32);
            let region = memory.region_of(&addresses)?;
            let offset = address - region.span.start;
            if site.is_volatile || region.is_judged || !offset.is_multiple_of(WORD) {
                return None;
            }
            let (racer, shadow) = (self.racer.as_mut()?, region.shadow.as_ref()?);
            let touch = |value, is_silent| {
                memory.remember(site);
                global_races::Touch { site, item, offset, bytes: WORD, value, is_silent }
            };
            match site.action {
                Action::Read if shadow.unwritten(addresses.clone()).is_none() => {
                    let Some(accesses) = region.accesses(false) else { return Some(()) };
                    racer.read_alone(accesses, &touch(0, false))
                }
                Action::Write if region.read_only.is_empty() => {
                    let value = (*message).value;
                    let touch = touch(value, bits_at(address, WORD) == Some(value));
                    racer.write_alone(region.accesses(true)?, &touch)?;
                    shadow.note_write(addresses, (*message).origin.is_null());
                    Some(())
                }
                _ => None,
            }
        }
    }

    /// Returns true if the access reads only bytes that were never written.
    ///
    /// # Safety
    ///
    /// `message` has the topic `Access`, for so many `bytes`.
    pub(super) unsafe fn hear_access(
        &mut self,
        touch: Touch<'a>,
        bytes: usize,
        message: *const Message,
    ) -> bool {
        let Touch { site, item } = touch;
        // SAFETY: these fields come with the topic, and the last two with a write. The bytes are
        // inside their object.
        let heard = unsafe {
            let address = (*message).address as usize;
            let is_store = site.action == Action::Write;
            let value = if is_store { (*message).value } else { 0 };
            Heard {
                touch,
                addresses: address..address + bytes,
                bytes,
                bounds: (*message).bounds,
                value,
                is_silent: is_store && bits_at(address, bytes) == Some(value),
                leaves_written: match site.action {
                    Action::Write => Some((*message).origin.is_null()),
                    action => (action == Action::Synchronize).then_some(true),
                },
            }
        };
        let address = heard.addresses.start;
        let is_local = address.wrapping_sub(self.scratch.start) < self.local_written.len();
        if !is_local && self.scratch.contains(&address) {
            return false;
        }
        self.racer.iter_mut().for_each(|racer| racer.note_site(site, !is_local));
        let is_silent = heard.is_silent;
        self.observe(|it| it.access(Access { site, item, address, bytes, is_local, is_silent }));
        let why = match self.audience {
            _ if is_local => self.local_access(&heard),
            Audience::Check(memory) => self.global_access(memory, &heard),
            Audience::Survey(_) => None,
        };
        why.inspect(|&why| self.remember(site, Source { address, bounds: heard.bounds, why }))
            .is_some()
    }

    fn local_access(&mut self, heard: &Heard<'a>) -> Option<Unwritten> {
        let (offset, bytes) = (heard.addresses.start - self.scratch.start, heard.bytes);
        if let Some((conflict, rival)) =
            self.local_races.access(offset, bytes, heard.touch, heard.is_silent)
        {
            self.note_conflict(
                heard.clone(),
                conflict,
                Some(rival.site),
                self.global_id(rival.item),
            );
        }
        self.update_ledger();
        let written = self.local_written.get_mut(offset..offset + bytes)?;
        match heard.leaves_written {
            Some(is_written) => written.fill(is_written),
            None if !written.contains(&true) => return Some(Unwritten::SinceCreation),
            None => {}
        }
        None
    }

    fn global_access(&mut self, memory: &'a GlobalMemory, heard: &Heard<'a>) -> Option<Unwritten> {
        let (Touch { site, item }, addresses) = (heard.touch, heard.addresses.clone());
        let in_shadow = |shadow: &Shadow| match heard.leaves_written {
            Some(is_written) => {
                shadow.note_write(addresses.clone(), is_written);
                None
            }
            None => shadow.unwritten(addresses.clone()),
        };
        let Some(region) = memory.region_of(&addresses) else {
            return heard.leaves_written.and_then(|_| in_shadow(&*Shadow::find(addresses.start)?));
        };
        let writes = site.action != Action::Read;
        if let Some((racer, accesses)) = self.racer.as_mut().zip(region.accesses(writes)) {
            memory.remember(site);
            let (offset, bytes) = (addresses.start - region.span.start, heard.bytes);
            let Heard { value, is_silent, .. } = *heard;
            let touch = global_races::Touch { site, item, offset, bytes, value, is_silent };
            if let Some(rival) = racer.access(accesses, &touch) {
                let id = id_in(self.bounds_of(rival.group), rival.item);
                self.note_conflict(heard.clone(), rival.conflict, memory.site(rival.site), id);
            }
        }
        if region.is_judged || !region.read_only.is_empty() {
            self.judge_use(memory, region, heard.clone());
        }
        in_shadow(region.shadow.as_ref()?)
    }

    /// Looks for what the host has forbidden. An access that locks are made of may only read.
    #[inline(never)]
    fn judge_use(&mut self, memory: &GlobalMemory, region: &Region, heard: Heard) {
        let (site, addresses) = (heard.touch.site, heard.addresses.clone());
        let writes = !matches!(site.action, Action::Read | Action::Synchronize);
        let mut found = region.shadow.as_ref().filter(|_| region.is_judged).and_then(|shadow| {
            let ordered = &mut self.ordered_commands;
            memory.circumstances.judge(memory.checker, shadow, (addresses.clone(), writes), ordered)
        });
        if writes && region.read_only.iter().any(|part| part.contains(&addresses.start)) {
            let (object, offset) = self.place_of(addresses.start, heard.bounds);
            found = Some(FaultKind::ReadOnly { object, offset });
        }
        if let Some(mut kind) = found {
            if let FaultKind::MappedRegion { object, offset }
            | FaultKind::QueueConflict { object, offset, .. } = &mut kind
            {
                (*object, *offset) = self.place_of(addresses.start, heard.bounds);
            }
            let key = FaultKey::new(site, Some(site), std::ptr::null());
            self.note(key, site, self.global_id(heard.touch.item), |_| kind);
        }
    }

    #[cold]
    fn note_conflict(
        &mut self,
        heard: Heard,
        conflict: Conflict,
        rival: Option<&Site>,
        id: [u64; 3],
    ) {
        let (site, address) = (heard.touch.site, heard.addresses.start);
        let key = FaultKey::new(site, rival.or(Some(site)), heard.bounds.name);
        self.note(key, site, self.global_id(heard.touch.item), |watcher| {
            let (object, offset) = watcher.place_of(address, heard.bounds);
            let unknown = || Place { action: Action::Write, file: String::new(), line: 0 };
            let other = watcher.launch.step(rival.map_or_else(unknown, Place::of), id);
            let space = if watcher.scratch.contains(&address) { "LOCAL" } else { "GLOBAL" };
            match conflict {
                Conflict::Race => FaultKind::DataRace { object, offset, other },
                Conflict::MissingFence => FaultKind::MissingFence {
                    object,
                    offset,
                    other,
                    flag: format!("CLK_{space}_MEM_FENCE"),
                },
            }
        });
    }

    #[cold]
    fn remember(&mut self, site: &Site, source: Source) {
        let number = site.number as usize;
        self.sources.resize(self.sources.len().max(number + 1), None);
        self.sources[number] = Some(source);
    }

    #[cold]
    pub(super) fn note_unwritten(&mut self, site: &Site, id: [u64; 3], origin: &Site) {
        self.note(FaultKey::new(site, Some(origin), c"".as_ptr()), site, id, |watcher| {
            let source = watcher.sources.get(origin.number as usize).copied().flatten();
            let memory =
                source.map_or_else(|| "a private variable".into(), |it| watcher.describe(it));
            FaultKind::Unwritten { memory, other: watcher.launch.step(Place::of(origin), id) }
        });
    }

    /// Says where unwritten memory came from.
    fn describe(&self, Source { address, bounds, why }: Source) -> String {
        let (object, offset) = self.place_of(address, bounds);
        let Some(shadow) = Shadow::find(address) else {
            return format!("offset {offset} of {object}");
        };
        let history = match why {
            Unwritten::SinceCreation => "that was created without data",
            Unwritten::Copied => "to which a kernel or a copy gave such a value",
        };
        format!("offset {offset} of {object}, in {} {history}", shadow.words)
    }

    /// Words for the object of an access, and the offset in it.
    fn place_of(&self, address: usize, bounds: Bounds) -> (String, i64) {
        let (object, start) = match text(bounds.name) {
            Some(name) => (name, bounds.start as usize),
            None if self.scratch.contains(&address) => ("local memory".into(), self.scratch.start),
            None => (format!("the memory at {address:#x}"), address),
        };
        (object, address.wrapping_sub(start) as i64)
    }
}

/// The value of 1, 2, 4 or 8 bytes, zero-extended.
///
/// # Safety
///
/// The bytes can be read.
#[inline]
unsafe fn bits_at(address: usize, bytes: usize) -> Option<u64> {
    let first = std::ptr::with_exposed_provenance::<u8>(address);
    // SAFETY: the caller vouches for the bytes.
    unsafe {
        Some(match bytes {
            1 => first.read().into(),
            2 => first.cast::<u16>().read_unaligned().into(),
            4 => first.cast::<u32>().read_unaligned().into(),
            8 => first.cast::<u64>().read_unaligned(),
            _ => return None,
        })
    }
}
