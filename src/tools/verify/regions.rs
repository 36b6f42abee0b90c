//! The pieces of memory that a launch can write, and how two results for them differ.

use std::ops::Range;

use ferrocl_abi::signature::{Argument, ArgumentKind, ImageAccess};
use ferrocl_abi::specialization::Fixed;

use super::report::Difference;
use super::snapshot::{Changes, Snapshot};
use crate::runtime::Kernel;
use crate::runtime::objects::kernel::{Arguments, Binding};

/// `CL_HALF_FLOAT` and `CL_FLOAT`.
const FLOAT_CHANNELS: [(u32, Float); 2] = [(0x10dd, Float::HALF), (0x10de, Float::SINGLE)];

/// An argument's memory, the program's variables, or memory that a pointer in those leads to.
#[derive(Clone)]
pub struct Region {
    name: String,
    pub span: Range<usize>,
    /// The type of the elements, if they are known to be floating-point numbers.
    float: Option<Float>,
    is_restrict: bool,
}

/// A binary format of IEEE 754.
#[derive(Clone, Copy)]
struct Float {
    bytes: usize,
    infinity: u64,
}

impl Region {
    pub fn untyped(name: String, span: Range<usize>) -> Self {
        Self { name, span, float: None, is_restrict: false }
    }

    /// Returns the regions of the arguments, and whether a pointer argument has none, since OpenCL
    /// did not allocate its memory.
    pub fn of_arguments(kernel: &Kernel, given: &Arguments) -> (Vec<Self>, bool) {
        let (mut regions, mut has_unknown) = (Vec::new(), false);
        let arguments = kernel.signature().arguments.iter().zip(&given.bindings).enumerate();
        for (index, (argument, binding)) in arguments.filter(|(_, (it, _))| may_be_written(it)) {
            let name = format!("argument {index} (`{}`)", argument.name.escape_debug());
            let element =
                argument.type_name.trim_end_matches('*').trim_end_matches(char::is_numeric);
            let (span, float) = match binding {
                Binding::Memory {
                    span,
                    format: Some(Fixed::ImageFormat { channel_type, .. }),
                    ..
                } => {
                    let channels = FLOAT_CHANNELS.iter().find(|it| it.0 == *channel_type);
                    (span.clone(), channels.map(|it| it.1))
                }
                Binding::Memory { span, .. } => (span.clone(), Float::named(element)),
                Binding::Address(_) => {
                    let address = given.address(argument);
                    let Some((start, found)) = kernel.program.context.shared_memory.find(address)
                    else {
                        has_unknown = true;
                        continue;
                    };
                    regions
                        .push(Self::untyped(format!("the allocation of {name}"), start..address));
                    (address..start + found.size, Float::named(element))
                }
                _ => continue,
            };
            regions.push(Self { name, span, float, is_restrict: argument.is_restrict });
        }
        (regions, has_unknown)
    }

    /// Whether the byte at `address` is part of an element that is a NaN after both runs. In memory
    /// of another type, or of none that is known, one of the two must be the NaN that arithmetic makes.
    fn has_nans_at(&self, address: usize, snapshot: &Snapshot, runs: [&Changes; 2]) -> bool {
        let elements = |float: Float| {
            let start = address - (address - self.span.start) % float.bytes;
            runs.map(|run| {
                let mut bytes = (start..start + float.bytes).map(|at| snapshot.byte_after(run, at));
                let bits = bytes.try_rfold(0, |bits, byte| Some(bits << 8 | u64::from(byte?)));
                float.magnitude(bits.unwrap_or(0))
            })
        };
        let are_nans = |float: Float| elements(float).iter().all(|&it| it > float.infinity);
        match self.float {
            Some(float) => are_nans(float),
            None => [Float::SINGLE, Float::DOUBLE]
                .into_iter()
                .any(|float| are_nans(float) && elements(float).contains(&float.default_nan())),
        }
    }
}

/// Returns a sentence on a `restrict` argument that overlaps another region, if there is one.
pub fn broken_restrict(regions: &[Region]) -> Option<String> {
    regions.iter().filter(|region| region.is_restrict).find_map(|one| {
        let overlaps = |other: &&Region| {
            !std::ptr::eq(one, *other)
                && one.span.start.max(other.span.start) < one.span.end.min(other.span.end)
        };
        let other = regions.iter().find(overlaps)?;
        Some(format!("{} is `restrict`, and overlaps {}", one.name, other.name))
    })
}

fn may_be_written(argument: &Argument) -> bool {
    !matches!(argument.kind, ArgumentKind::Constant | ArgumentKind::Image(_, ImageAccess::ReadOnly))
}

impl Float {
    const HALF: Self = Self { bytes: 2, infinity: 0x7c00 };
    const SINGLE: Self = Self { bytes: 4, infinity: f32::INFINITY.to_bits() as u64 };
    const DOUBLE: Self = Self { bytes: 8, infinity: f64::INFINITY.to_bits() };

    fn named(name: &str) -> Option<Self> {
        match name {
            "half" => Some(Self::HALF),
            "float" => Some(Self::SINGLE),
            "double" => Some(Self::DOUBLE),
            _ => None,
        }
    }

    fn magnitude(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (65 - 8 * self.bytes))
    }

    /// The quiet NaN with no payload.
    fn default_nan(self) -> u64 {
        self.infinity | self.infinity >> 1
    }
}

/// Finds the first difference between the runs of quick and of optimized code, and says whether all
/// are between NaNs. Any other difference comes first.
pub fn compare(
    regions: &[Region],
    snapshot: &Snapshot,
    runs: [&Changes; 2],
) -> Option<(Difference, bool)> {
    let region_of = |address: usize| regions.iter().find(|region| region.span.contains(&address));
    let first = snapshot.differences(runs).next()?;
    let is_in_nans =
        |at: &usize| region_of(*at).is_some_and(|it| it.has_nans_at(*at, snapshot, runs));
    let other = snapshot.differences(runs).find(|address| !is_in_nans(address));
    let address = other.unwrap_or(first);
    let region = region_of(address).expect("the snapshot is of the regions");
    let [quick, optimized] = runs.map(|run| snapshot.byte_after(run, address).unwrap_or(0));
    let difference = Difference {
        object: region.name.clone(),
        byte_offset: (address - region.span.start) as u64,
        quick,
        optimized,
        bytes_that_differ: snapshot.differences(runs).count() as u64,
    };
    Some((difference, other.is_none()))
}
