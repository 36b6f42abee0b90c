//! Answers what a running kernel asks of device-side queues.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ferrocl_abi::enqueue::{NdRange, Operation, Request};

use super::graph::Refusal;
use super::{Child, Member};
use crate::devices::cpu::geometry::volume;
use crate::devices::limits;
use crate::runtime::launch::{LaunchError, Range, Snapshot};
use crate::runtime::objects::context::report_error;
use crate::runtime::objects::device_queue::Room;
use crate::runtime::objects::kernel::{Arguments, Binding, group_size_limit, preferred_multiple};
use crate::runtime::objects::program::KernelCode;
use crate::sync::lock;
use crate::tools::check::Objects;
use crate::tools::inspectors;

/// What a command takes of its queue's size, beside its block's arguments.
const COMMAND_BYTES: u32 = 64;
/// OpenCL C's `CLK_ENQUEUE_FAILURE`.
const FAILURE: i64 = -101;

/// Why a kernel's command is not enqueued.
#[derive(Debug, thiserror::Error)]
enum EnqueueError {
    #[error("the queue is not a device-side queue of its device and context")]
    Queue,
    #[error("the range has {0} dimensions")]
    Dimensions(u32),
    #[error("the wait list has an invalid event, or does not suit its length")]
    WaitList,
    #[error("the queue is full")]
    Full,
    #[error("a local argument has a size of zero")]
    ArgumentSize,
    #[error("{limit} events are in use, which is the limit", limit = limits::DEVICE_EVENTS)]
    Events,
    #[error(transparent)]
    Launch(#[from] LaunchError),
}

impl EnqueueError {
    /// Its `CLK_` code in OpenCL C.
    fn code(&self) -> i64 {
        match self {
            Self::Queue => -102,
            Self::Launch(LaunchError::LocalMemory { .. }) => -5,
            Self::Dimensions(_) | Self::Launch(_) => -160,
            Self::WaitList => -57,
            Self::Full => -161,
            Self::ArgumentSize => -51,
            Self::Events => -100,
        }
    }
}

/// # Safety
///
/// `host` is null or a [`Member`], and `data` is a [`Request`] as its operation describes it.
pub unsafe fn answer(host: *const c_void, data: *const u8) -> i64 {
    // SAFETY: the caller vouches for both.
    unsafe {
        let request = data.cast::<Request>().read_unaligned();
        host.cast::<Member>().as_ref().map_or(-1, |member| member.answer(&request))
    }
}

impl<'a> Member<'a> {
    /// # Safety
    ///
    /// The pointers of `request` are as its operation describes them.
    unsafe fn answer(&self, request: &Request) -> i64 {
        let (parent, handle) = (self.family.parent, request.handle);
        let graph = || lock(&self.family.graph);
        match request.operation {
            Operation::Kernel | Operation::Marker => {
                // SAFETY: the caller vouches for the request.
                let enqueued = unsafe { self.enqueue(request) };
                return enqueued.map_or_else(|error| self.refuse(&error), |event| event as i64);
            }
            Operation::DefaultQueue => {
                return parent
                    .available
                    .default
                    .as_ref()
                    .map_or(0, |it| Arc::as_ptr(it).addr() as i64);
            }
            Operation::CreateUserEvent => {
                return graph().create_user_event().map_or(-1, |it| it as i64);
            }
            Operation::IsValidEvent => return graph().is_event(handle).into(),
            Operation::RetainEvent => graph().retain(handle),
            Operation::ReleaseEvent => graph().release(handle),
            Operation::SetUserEventStatus => graph().set_status(handle, request.number),
            Operation::CaptureProfile => {
                let address = request.data.expose_provenance();
                let write = move |times| {
                    let place = std::ptr::with_exposed_provenance_mut::<[u64; 2]>(address);
                    // SAFETY: the kernel gave global memory for two times, which outlives its family.
                    unsafe { place.write_unaligned(times) };
                };
                graph().capture_profile(handle, Box::new(write));
            }
            // SAFETY: the caller vouches for the request.
            _ => return unsafe { self.query(request) } as i64,
        }
        0
    }

    /// # Safety
    ///
    /// As for [`Self::answer`].
    unsafe fn enqueue(&self, request: &Request) -> Result<u64, EnqueueError> {
        let parent = self.family.parent;
        let mut queues = parent.available.queues.iter();
        let queue = queues.find(|queue| Arc::as_ptr(queue).addr() as u64 == request.handle);
        let queue = queue.ok_or(EnqueueError::Queue)?;
        let wait_list = match (request.wait_count, request.wait_list.is_null()) {
            (0, true) if request.operation == Operation::Kernel => &[][..],
            // SAFETY: the kernel gave this many events.
            (count @ 1.., false) => unsafe {
                std::slice::from_raw_parts(request.wait_list, count as usize)
            },
            _ => return Err(EnqueueError::WaitList),
        };
        let (mut launch, mut objects, mut bytes) = (None, Objects::default(), COMMAND_BYTES);
        if request.operation == Operation::Kernel {
            let block = self.block(request);
            // SAFETY: the caller vouches for the request.
            let (range, arguments) = unsafe { (range(request)?, arguments(block, request)?) };
            if !range.global.contains(&0) {
                launch = Some(Snapshot::take(block, &arguments, &range, parent.threads)?);
            }
            if inspectors().is_some() {
                objects = Objects::of(&parent.context, block.signature(), &arguments);
            }
            bytes += block.signature().argument_bytes;
        }
        let _room = Room::take(queue, bytes).ok_or(EnqueueError::Full)?;
        let (child, wants_event) = (Child { launch, objects, _room }, request.wants_event != 0);
        let added = lock(&self.family.graph).enqueue(self.node, child, wait_list, wants_event);
        added.map_err(|refusal| match refusal {
            Refusal::WaitList => EnqueueError::WaitList,
            Refusal::TooManyEvents => EnqueueError::Events,
        })
    }

    /// Returns the code for the kernel. The application hears the first reason of each family.
    #[cold]
    fn refuse(&self, error: &EnqueueError) -> i64 {
        let parent = self.family.parent;
        if !self.family.has_explained_refusal.swap(true, Relaxed) {
            report_error(Some(&parent.context), &format!("a kernel's enqueue failed: {error}"));
        }
        if parent.blocks.explains_refusals { error.code() } else { FAILURE }
    }

    /// # Safety
    ///
    /// As for [`Self::answer`].
    unsafe fn query(&self, request: &Request) -> u64 {
        let block = self.block(request).signature();
        let (limit, width) = (group_size_limit(block), u64::from(block.sub_group_size()));
        match request.operation {
            Operation::PreferredMultiple => preferred_multiple(block),
            Operation::SubGroupSize => width,
            // SAFETY: this operation comes with a range.
            Operation::SubGroupCount => unsafe { range(request) }.map_or(0, |range| {
                let range = Range { global: range.global.map(|size| size.max(1)), ..range };
                let local = range.local_size(block, self.family.parent.threads);
                volume(local.map(|size| size.min(limit))).div_ceil(width)
            }),
            Operation::MostSubGroups => limit.div_ceil(width),
            Operation::SizeForSubGroups => {
                Some(request.handle * width).filter(|&items| items <= limit).unwrap_or(0)
            }
            _ => limit,
        }
    }

    fn block(&self, request: &Request) -> &'a Arc<KernelCode> {
        &self.family.parent.blocks.kernels[request.number as usize]
    }
}

/// # Safety
///
/// `request` has a range.
unsafe fn range(request: &Request) -> Result<Range, EnqueueError> {
    // SAFETY: the caller vouches for it.
    let NdRange { dimensions, offset, global, local } = unsafe { request.range.read_unaligned() };
    let used = ..dimensions as usize;
    if !(1..=3).contains(&dimensions) {
        return Err(EnqueueError::Dimensions(dimensions));
    }
    let padded = |sizes: [u64; 3], unused| {
        std::array::from_fn(|axis| sizes[used].get(axis).copied().unwrap_or(unused))
    };
    Ok(Range {
        dimensions: dimensions.into(),
        offset: padded(offset, 0),
        global: padded(global, 1),
        local: local[used].iter().any(|&size| size > 0).then(|| padded(local, 1)),
    })
}

/// # Safety
///
/// `request` has the literal and the local sizes of `block`.
unsafe fn arguments(block: &KernelCode, request: &Request) -> Result<Arguments, EnqueueError> {
    let signature = block.signature();
    let mut bytes = vec![0; signature.argument_bytes as usize];
    let (literal, locals) = (&signature.arguments[0], signature.arguments.len() - 1);
    let place = &mut bytes[literal.offset as usize..][..literal.size as usize];
    if !request.data.is_null() {
        // SAFETY: the caller vouches for the literal.
        place.copy_from_slice(unsafe { std::slice::from_raw_parts(request.data, place.len()) });
    }
    // SAFETY: the caller vouches for the sizes.
    let local = |index| match unsafe { request.local_sizes.add(index).read_unaligned() } {
        0 => Err(EnqueueError::ArgumentSize),
        size => Ok(Binding::Local(size)),
    };
    let bindings = [Ok(Binding::Plain)].into_iter().chain((0..locals).map(local));
    Ok(Arguments {
        block: bytes,
        bindings: bindings.collect::<Result<_, _>>()?,
        reaches_further: false,
    })
}
