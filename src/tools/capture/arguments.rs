//! Describes a launch's arguments, and finds the memory that they share.

use std::ops::Range;

use ferrocl_abi::signature::{ArgumentKind, ImageKind};

use super::manifest::{self, Addressing, Filter, MemoryKind, Value};
use super::store::CaptureError;
use crate::runtime::objects::image::Image;
use crate::runtime::objects::kernel::{Arguments, Binding};
use crate::runtime::objects::sampler;
use crate::runtime::{Kernel, Memory};

pub struct Described {
    pub arguments: Vec<manifest::Argument>,
    pub objects: Vec<manifest::Object>,
    /// Addresses, which the launch keeps valid.
    pub memory: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    pub kind: MemoryKind,
    pub span: Range<usize>,
}

struct View {
    /// Tells objects apart, even those with the same bytes.
    identity: usize,
    span: Range<usize>,
    image: Option<manifest::Image>,
    whole: Block,
}

pub fn describe(kernel: &Kernel, given: &Arguments) -> Result<Described, CaptureError> {
    if kernel.signature().uses_device_queues {
        return Err(CaptureError::DeviceQueue);
    }
    let mut views: Vec<View> = Vec::new();
    let mut add = |view: View| {
        let known = views.iter().position(|other| other.identity == view.identity);
        let object = known.unwrap_or(views.len());
        views.extend(known.is_none().then_some(view));
        Value::Object { object }
    };
    let mut arguments = Vec::new();
    for (argument, binding) in kernel.signature().arguments.iter().zip(&given.bindings) {
        let bytes = &given.block[argument.offset as usize..][..argument.size as usize];
        let unknown = || CaptureError::UnknownMemory(argument.name.clone());
        let value = match binding {
            _ if matches!(argument.kind, ArgumentKind::Pipe { .. }) => {
                return Err(CaptureError::Pipe(argument.name.clone()));
            }
            _ if argument.kind == ArgumentKind::Queue => return Err(CaptureError::DeviceQueue),
            Binding::Local(size) => Value::Local { size: *size as usize },
            Binding::Sampler(bits) => describe_sampler(*bits),
            Binding::Memory { object, .. } => {
                let memory = object.upgrade().ok_or_else(unknown)?;
                if memory.image.as_ref().is_some_and(|image| image.levels > 1) {
                    return Err(CaptureError::Mipmap(argument.name.clone()));
                }
                add(view_of(&memory))
            }
            Binding::Address(_) => {
                let address = given.address(argument);
                let found = kernel.program.context.shared_memory.find(address);
                let span = found.map(|(start, it)| start..start + it.size).ok_or_else(unknown)?;
                let whole = Block { kind: MemoryKind::Shared, span };
                add(View { identity: address, span: address..whole.span.end, image: None, whole })
            }
            _ if argument.kind == ArgumentKind::Value => Value::Value { bytes: bytes.to_vec() },
            _ => Value::Null,
        };
        let (name, type_name) = (argument.name.clone(), argument.type_name.clone());
        arguments.push(manifest::Argument { name, type_name, value });
    }
    let memory = merge(&views);
    let place = |view: &View| {
        let index = memory.iter().position(|it| it.span.contains(&view.span.start)).unwrap_or(0);
        let offset = view.span.start - memory[index].span.start;
        manifest::Object { memory: index, offset, size: view.span.len(), image: view.image }
    };
    Ok(Described { arguments, objects: views.iter().map(place).collect(), memory })
}

/// Objects that were made apart may still overlap, through `CL_MEM_USE_HOST_PTR`.
fn merge(views: &[View]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for view in views {
        let mut merged = view.whole.clone();
        let overlaps =
            |it: &Block| it.span.start < view.whole.span.end && view.whole.span.start < it.span.end;
        let place = blocks.iter().position(overlaps).unwrap_or(blocks.len());
        for other in blocks.extract_if(.., |it| overlaps(it)) {
            if other.kind != merged.kind || other.span != merged.span {
                merged.kind = MemoryKind::Buffer;
            }
            merged.span =
                merged.span.start.min(other.span.start)..merged.span.end.max(other.span.end);
        }
        blocks.insert(place, merged);
    }
    blocks
}

fn view_of(memory: &Memory) -> View {
    let lineage =
        std::iter::successors(Some(memory), |it| it.parent().map(|(parent, _)| &***parent));
    let root = lineage.last().unwrap_or(memory);
    let kind = if root.image.is_some() { MemoryKind::Image } else { MemoryKind::Buffer };
    View {
        identity: std::ptr::from_ref(memory).addr(),
        span: memory.address..memory.address + memory.size,
        image: memory.image.as_ref().map(describe_image),
        whole: Block { kind, span: root.address..root.address + root.size },
    }
}

fn describe_image(image: &Image) -> manifest::Image {
    manifest::Image {
        kind: match image.kind {
            ImageKind::Image1d => manifest::ImageKind::Line,
            ImageKind::Image1dBuffer => manifest::ImageKind::LineOfBuffer,
            ImageKind::Image1dArray => manifest::ImageKind::Lines,
            ImageKind::Image2d => manifest::ImageKind::Plane,
            ImageKind::Image2dArray => manifest::ImageKind::Planes,
            ImageKind::Image3d => manifest::ImageKind::Volume,
        },
        channel_order: image.format.order,
        channel_type: image.format.data_type,
        extent: image.layout.extent,
        row_pitch: image.layout.pitches[0],
        slice_pitch: image.layout.reported_slice_pitch(),
    }
}

fn describe_sampler(bits: u64) -> Value {
    const ADDRESSING_BITS: u64 = 0xe;
    let modes = [
        (sampler::Addressing::ClampToEdge, Addressing::ClampToEdge),
        (sampler::Addressing::Clamp, Addressing::Clamp),
        (sampler::Addressing::Repeat, Addressing::Repeat),
        (sampler::Addressing::MirroredRepeat, Addressing::MirroredRepeat),
    ];
    let mode = modes.into_iter().find(|mode| mode.0 as u64 == bits & ADDRESSING_BITS);
    let is_linear = bits & sampler::Filter::Linear as u64 != 0;
    Value::Sampler {
        normalized: bits & 1 != 0,
        addressing: mode.map_or(Addressing::None, |mode| mode.1),
        filter: if is_linear { Filter::Linear } else { Filter::Nearest },
    }
}
