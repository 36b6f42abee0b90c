//! Compares memory with its recording.

use std::fmt;

use cl3::memory::*;
use ferrocl::tools::capture::manifest::{Argument, Manifest, Object, Value};
use serde::Serialize;

/// A scalar type of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Element {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl Element {
    pub fn named(name: &str) -> Option<Self> {
        clap::ValueEnum::from_str(name, false).ok()
    }

    /// The type of a memory's elements, if all its arguments agree on one.
    pub fn of(manifest: &Manifest, memory: usize) -> Option<Self> {
        let mut elements =
            users(manifest, memory).map(|(_, argument, object)| match object.image {
                Some(image) => Self::of_channels(image.channel_type),
                None => Self::named(
                    argument.type_name.strip_suffix('*')?.trim_end_matches(char::is_numeric),
                ),
            });
        let first = elements.next()??;
        elements.all(|other| other == Some(first)).then_some(first)
    }

    /// Returns none for a format that packs its channels into shared bytes.
    fn of_channels(channel_type: u32) -> Option<Self> {
        Some(match channel_type {
            CL_SNORM_INT8 | CL_SIGNED_INT8 => Self::Char,
            CL_UNORM_INT8 | CL_UNSIGNED_INT8 => Self::Uchar,
            CL_SNORM_INT16 | CL_SIGNED_INT16 => Self::Short,
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 => Self::Ushort,
            CL_SIGNED_INT32 => Self::Int,
            CL_UNSIGNED_INT32 => Self::Uint,
            CL_HALF_FLOAT => Self::Half,
            CL_FLOAT => Self::Float,
            _ => return None,
        })
    }

    /// Returns an element's bits as an integer, with a sign if its type has one.
    fn integer(self, bytes: &[u8]) -> i128 {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let spare = 64 - 8 * bytes.len();
        match self {
            Self::Char | Self::Short | Self::Int | Self::Long => {
                ((bits << spare) as i64 >> spare).into()
            }
            _ => bits.into(),
        }
    }

    /// Whether two elements with different bits count as equal.
    fn are_close(self, a: &[u8], b: &[u8], tolerance: f64) -> bool {
        let allowed = |a: f64, b: f64| tolerance * a.abs().max(b.abs()).max(1.0);
        match self.real(a).zip(self.real(b)) {
            // The bits of a NaN may differ even between two runs on one driver.
            Some((a, b)) if a.is_nan() && b.is_nan() => true,
            Some((a, b)) => {
                tolerance > 0.0 && (a - b).is_finite() && (a - b).abs() <= allowed(a, b)
            }
            None => {
                let (a, b) = (self.integer(a), self.integer(b));
                a.abs_diff(b) as f64 <= allowed(a as f64, b as f64).ceil()
            }
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort | Self::Half => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }

    /// Returns an element's value, or none for an integer.
    pub fn real(self, bytes: &[u8]) -> Option<f64> {
        match self {
            Self::Half => Some(widen_half(u16::from_le_bytes(bytes.try_into().ok()?))),
            Self::Float => Some(f32::from_le_bytes(bytes.try_into().ok()?).into()),
            Self::Double => Some(f64::from_le_bytes(bytes.try_into().ok()?)),
            _ => None,
        }
    }

    /// Returns an element as text, with just the digits that tell it from its neighbours.
    pub fn show(self, bytes: &[u8]) -> String {
        match (self, self.real(bytes)) {
            (Self::Double, Some(real)) => format!("{real:?}"),
            (_, Some(real)) => format!("{:?}", real as f32),
            (_, None) => self.integer(bytes).to_string(),
        }
    }
}

fn widen_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let size = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}

/// The arguments that are views of a memory, with their indices.
pub fn users(
    manifest: &Manifest,
    memory: usize,
) -> impl Iterator<Item = (usize, &Argument, &Object)> {
    manifest.arguments.iter().enumerate().filter_map(move |(index, argument)| {
        let Value::Object { object } = argument.value else { return None };
        let object = &manifest.objects[object];
        (object.memory == memory).then_some((index, argument, object))
    })
}

#[derive(Serialize)]
pub struct Difference {
    argument: usize,
    name: String,
    /// The offset from the argument's start. Outside the argument, the place is in its parent buffer.
    byte_offset: i64,
    element: i64,
    recorded: String,
    actual: String,
    /// How many elements of the whole memory differ.
    elements_that_differ: usize,
    elements: usize,
    #[serde(skip)]
    element_bytes: usize,
}

/// Finds the first elements that differ by more than the tolerance. Memory of no known type is
/// compared exactly, as bytes.
pub fn first_difference(
    recorded: &[u8],
    actual: &[u8],
    element: Option<Element>,
    tolerance: f64,
) -> Option<Difference> {
    let (element, tolerance) = element.map_or((Element::Uchar, 0.0), |it| (it, tolerance));
    let size = element.bytes();
    let pairs = recorded.chunks(size).zip(actual.chunks(size)).enumerate();
    let mut differing = pairs.filter(|(_, (a, b))| a != b && !element.are_close(a, b, tolerance));
    let (index, (expected, found)) = differing.next()?;
    Some(Difference {
        argument: 0,
        name: String::new(),
        byte_offset: (index * size) as i64,
        element: index as i64,
        recorded: element.show(expected),
        actual: element.show(found),
        elements_that_differ: 1 + differing.count(),
        elements: recorded.len().div_ceil(size),
        element_bytes: size,
    })
}

impl Difference {
    /// Restates the difference for the first argument that has its place.
    pub fn name(self, manifest: &Manifest, memory: usize) -> Self {
        let place = self.byte_offset as usize;
        let has_it =
            |object: &Object| (object.offset..object.offset + object.size).contains(&place);
        let best = users(manifest, memory).min_by_key(|(_, _, object)| !has_it(object));
        let Some((argument, Argument { name, .. }, object)) = best else { return self };
        let byte_offset = self.byte_offset - object.offset as i64;
        let element = byte_offset.div_euclid(self.element_bytes as i64);
        Self { argument, name: name.clone(), byte_offset, element, ..self }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { argument, name, byte_offset, element, recorded, actual, .. } = self;
        write!(
            f,
            "argument {argument} (`{}`), element {element} at byte {byte_offset}: ",
            name.escape_debug()
        )?;
        write!(
            f,
            "{actual}, recorded as {recorded}; {} of {} differ",
            self.elements_that_differ, self.elements
        )
    }
}
