//! Kernel objects: a kernel of a program, and the arguments that have been set.

use std::ops::Range;
use std::sync::{Arc, Weak};

use ferrocl_abi::signature::{Argument, KernelSignature};
use ferrocl_abi::specialization::Fixed;

use super::memory::Memory;
use super::program::{KernelCode, Program};
use crate::devices::cpu::geometry::volume;
use crate::devices::{Device, limits};
use crate::object::{Object, Ref};
use crate::runtime::launch::Plan;
use crate::sync::{Lock, rank};

/// Why a kernel object cannot be made.
#[derive(Clone, Debug, thiserror::Error)]
pub enum KernelError {
    /// No device has a successful build.
    #[error("the program has not been built into an executable")]
    NoExecutable,
    /// No kernel has this name.
    #[error("the program has no kernel `{0}`")]
    NoSuchKernel(String),
    /// The builds disagree about this kernel.
    #[error("kernel `{0}` has other arguments on one device than on another")]
    Differs(String),
}

/// What the application gives for an argument.
pub enum Value<'a> {
    /// A value of the argument's size.
    Bytes(&'a [u8]),
    /// A sampler's bits.
    Sampler(u64),
    /// A buffer or an image.
    Memory(&'a Ref<Memory>),
    /// Null, or any address in the process.
    Address(usize),
    /// The size of a `local` argument.
    LocalBytes(u64),
}

/// What is known of an argument beside its bytes in the block.
#[derive(Clone)]
pub(crate) enum Binding {
    Unset,
    /// A value, or a null pointer.
    Plain,
    Sampler(u64),
    /// A kernel object does not keep its arguments alive. A launch does.
    Memory {
        object: Weak<Object<Memory>>,
        span: Range<usize>,
        format: Option<Fixed>,
    },
    /// A pointer, with the size of the allocation that it points into, if that is known.
    Address(Option<usize>),
    Local(u64),
}

/// The arguments of a kernel object: their bytes, and a binding for each.
#[derive(Clone)]
pub(crate) struct Arguments {
    pub block: Vec<u8>,
    pub bindings: Vec<Binding>,
    /// The application has said that the kernel follows pointers that it finds in memory.
    pub reaches_further: bool,
}

/// What calls on a kernel object change.
#[derive(Clone)]
pub(crate) struct State {
    pub arguments: Arguments,
    /// Counts the changes to the arguments.
    pub revision: u64,
    /// The plan of the latest launch, and the revision that it was made for.
    pub latest_plan: Option<(u64, Arc<Plan>)>,
}

/// A kernel object.
pub struct Kernel {
    /// The program that it is from.
    pub program: Ref<Program>,
    /// Its code for each of the program's devices.
    code: Vec<Option<Arc<KernelCode>>>,
    /// The code for one device, for what they have in common.
    any: Arc<KernelCode>,
    pub(crate) state: Lock<State, rank::KernelState>,
    attachment: Arc<()>,
}

impl Kernel {
    /// Makes an object for the kernel `name`, with no argument set.
    pub fn new(program: &Ref<Program>, name: &str) -> Result<Ref<Self>, KernelError> {
        let (code, attachment) = program.with_builds(|builds| {
            builds.iter().find_map(|build| build.executable()).ok_or(KernelError::NoExecutable)?;
            let code = builds.iter().map(|build| build.executable()?.kernel(name).cloned());
            Ok((code.collect::<Vec<_>>(), program.attach()))
        })?;
        let any = code.iter().flatten().next().cloned();
        let any = any.ok_or_else(|| KernelError::NoSuchKernel(name.into()))?;
        let signature = any.signature();
        if code.iter().flatten().any(|other| other.signature().arguments != signature.arguments) {
            return Err(KernelError::Differs(name.into()));
        }
        let arguments = Arguments {
            block: vec![0; signature.argument_bytes as usize],
            bindings: vec![Binding::Unset; signature.arguments.len()],
            reaches_further: false,
        };
        let state = Lock::new(State { arguments, revision: 0, latest_plan: None });
        Ok(Object::new(Self { program: program.clone(), code, any, state, attachment }))
    }

    /// Makes another object with the same arguments.
    pub fn duplicate(&self) -> Ref<Self> {
        Object::new(Self {
            program: self.program.clone(),
            code: self.code.clone(),
            any: Arc::clone(&self.any),
            state: Lock::new(self.state.lock().clone()),
            attachment: Arc::clone(&self.attachment),
        })
    }

    /// Returns the kernel's name, arguments and attributes.
    pub fn signature(&self) -> &KernelSignature {
        self.any.signature()
    }

    /// Returns its code, or none if the program was not built for this device.
    #[inline]
    pub fn code_for(&self, device: &Ref<Device>) -> Option<&Arc<KernelCode>> {
        self.program.serving_indices(device).find_map(|index| self.code[index].as_ref())
    }

    /// Sets an argument. `value` must be of the argument's kind.
    pub fn set(&self, index: usize, value: Value) {
        let number;
        let word = |value: usize| value.to_ne_bytes();
        let (bytes, binding): (&[u8], _) = match value {
            Value::Bytes(bytes) => (bytes, Binding::Plain),
            Value::Address(0) => (&[0; 8], Binding::Plain),
            Value::Sampler(bits) => {
                number = bits.to_ne_bytes();
                (&number, Binding::Sampler(bits))
            }
            Value::Memory(memory) => {
                let descriptor = memory.image.as_ref().map(|image| &image.descriptor);
                let address = descriptor.map(|it| std::ptr::from_ref(it).expose_provenance());
                number = word(address.unwrap_or(memory.address));
                let format = descriptor.map(|it| Fixed::ImageFormat {
                    channel_order: it.channel_order,
                    channel_type: it.channel_type,
                });
                let span = memory.address..memory.address + memory.size;
                (&number, Binding::Memory { object: Arc::downgrade(memory), span, format })
            }
            Value::Address(address) => {
                number = word(address);
                let allocation = self.program.context.shared_memory.find(address);
                (&number, Binding::Address(allocation.map(|(_, found)| found.size)))
            }
            // Its offset is filled in at launch.
            Value::LocalBytes(size) => (&[0; 8], Binding::Local(size)),
        };
        let offset = self.signature().arguments[index].offset as usize;
        let State { arguments, revision, .. } = &mut *self.state.lock();
        let slot = &mut arguments.block[offset..][..bytes.len()];
        if slot != bytes || !arguments.bindings[index].is_same(&binding) {
            slot.copy_from_slice(bytes);
            arguments.bindings[index] = binding;
            *revision += 1;
        }
    }

    /// Returns true if every argument has been set.
    pub fn has_all_arguments(&self) -> bool {
        !self.state.lock().arguments.bindings.iter().any(|it| matches!(it, Binding::Unset))
    }

    /// Notes that the kernel reaches memory through pointers that are not its arguments.
    pub fn note_indirect_access(&self) {
        let State { arguments, revision, .. } = &mut *self.state.lock();
        *revision += u64::from(!arguments.reaches_further);
        arguments.reaches_further = true;
    }

    /// Returns the size of its local memory, with the `local` arguments that have been set.
    pub fn local_bytes(&self, signature: &KernelSignature) -> u64 {
        let size = |binding: &Binding| if let Binding::Local(size) = binding { *size } else { 0 };
        let arguments = &self.state.lock().arguments;
        arguments.bindings.iter().map(size).fold(signature.local_bytes, u64::saturating_add)
    }
}

impl Arguments {
    /// Returns the value of a pointer argument.
    pub fn address(&self, argument: &Argument) -> usize {
        let bytes = self.block[argument.offset as usize..].first_chunk();
        bytes.map_or(0, |&bytes| usize::from_ne_bytes(bytes))
    }
}

impl Binding {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain, Self::Plain) | (Self::Sampler(_), Self::Sampler(_)) => true,
            (Self::Memory { object, .. }, Self::Memory { object: other, .. }) => {
                object.ptr_eq(other)
            }
            (Self::Address(size), Self::Address(other)) => size == other,
            (Self::Local(size), Self::Local(other)) => size == other,
            _ => false,
        }
    }
}

/// Returns the most work-items that a group of this kernel may have.
pub fn group_size_limit(signature: &KernelSignature) -> u64 {
    let device_limit = limits::GROUP_SIZE as u64;
    match signature.required_group_size {
        Some(size) => volume(size.map(u64::from)).min(device_limit),
        None if !signature.observes_groups => device_limit,
        // Half, since the signature has only an estimate.
        None => (limits::PRIVATE_BYTES / 2 / signature.private_bytes.max(1)).clamp(1, device_limit),
    }
}

/// Returns the number that the size of the kernel's groups had best be a multiple of.
pub fn preferred_multiple(signature: &KernelSignature) -> u64 {
    /// Most packets of work-items are this wide, or a part of it.
    const WIDTH: u64 = 32;
    WIDTH.min(group_size_limit(signature))
}
