//! Chooses a kernel's packet.

use ferrocl_abi::protocol::{GenerateRequest, Tiling};
use ferrocl_abi::specialization::GroupShape;

use super::cost::{Estimate, estimate};
use super::packs::Packs;
use super::{View, fission};
use crate::analysis::locality::{reuses_across_rows, streams_by_itself};
use crate::analysis::{Order, Packet, Scope, Shapes};
use crate::ir::graph::Graph;
use crate::ir::*;
use crate::transform::interleaved;

/// Machine instructions past which more strips are not worth their compile time.
const SIZE_BUDGET: f64 = 5000.0;
/// A larger packet must save this share.
const MARGIN: f64 = 0.98;
const MOST_COLUMNS: u32 = 64;

/// Lanes leave dimension 0 only for this much of a saving.
const TRANSPOSITION_MARGIN: f64 = 0.7;
const NARROW_TILE: u32 = 32;

pub struct Choice {
    pub packet: Packet,
    pub tiling: Tiling,
    /// Why the packet is one work-item.
    pub scalar_reason: Option<&'static str>,
    /// Whether the kernel's own loops are to be vectorized in place of its work-items.
    pub vectorize_loops: bool,
}

impl Choice {
    pub fn scalar(reason: &'static str) -> Self {
        Self { scalar_reason: Some(reason), ..Self::of(Packet::SCALAR) }
    }

    fn of(packet: Packet) -> Self {
        Self { packet, tiling: Tiling::default(), scalar_reason: None, vectorize_loops: false }
    }
}

/// The cycles of one work-item as scalar code.
pub fn scalar_cycles(kernel: &Function, graph: &Graph, request: &GenerateRequest) -> f64 {
    let uniform = Shapes::of(kernel, graph, Scope::Packet(Packet::SCALAR));
    estimate(kernel, graph, Packet::SCALAR, request.target.variant, &uniform).cycles
}

/// Divides the loops that would be short of registers in a packet of one register's width.
pub fn divide_loops(kernel: &mut Function, graph: &mut Graph, request: &GenerateRequest) {
    let variant = request.target.variant;
    let groups = Groups::new(request.settings.specialization.groups, false);
    let packet = groups.row(variant.vector_bits() / 32, 1);
    let shapes = &Shapes::of(kernel, graph, Scope::Packet(packet));
    let divisions = fission::find(View { function: kernel, graph, shapes, packet, variant });
    if !divisions.is_empty() {
        divisions.iter().for_each(|division| division.apply(kernel));
        tidy::simplify(kernel);
        *graph = crate::transform::ssa::canonicalize_loops(kernel);
    }
}

pub fn choose(kernel: &Function, graph: &Graph, request: &GenerateRequest) -> Choice {
    let has_barriers = kernel.instructions().any(|value| kernel[value].op == Op::Barrier);
    let mut groups = Groups::new(request.settings.specialization.groups, has_barriers);
    let native = request.target.variant.vector_bits() / 32;
    let (vector, scalar) = (Choice::of, Choice::scalar);
    if request.kernel.uses_sub_groups {
        return vector(groups.sub_group(request.kernel.sub_group_size()));
    }
    let forced = request.settings.width.map(|lanes| 1 << lanes.clamp(1, 4 * MOST_COLUMNS).ilog2());
    match forced {
        Some(1) => return scalar("a width of 1 was asked for"),
        Some(lanes) => return vector(groups.forced(lanes, native)),
        None => {}
    }
    let data = Shapes::of(kernel, graph, Scope::Packet(groups.forced(native, native)));
    let price = |groups: &Groups, packet: Packet| {
        let laid_out = interleaved(kernel, packet.lanes());
        let Estimate { cycles, size } =
            estimate(&laid_out, graph, packet, request.target.variant, &data);
        let affordable = size <= SIZE_BUDGET || packet.lanes() <= native;
        if affordable { cycles * groups.packets_per_item(packet) } else { f64::INFINITY }
    };
    // Many kernels take dimension 0 for the row of a matrix, and 1 for the column.
    let plain_price = |groups: &Groups| price(groups, groups.row(native, 1));
    let transposed = groups
        .transposed()
        .filter(|other| plain_price(other) < plain_price(&groups) * TRANSPOSITION_MARGIN);
    let is_transposed = transposed.is_some() && groups.axes[..2] == [0, 1];
    groups = transposed.unwrap_or(groups);
    let mut best = (Packet::SCALAR, price(&groups, Packet::SCALAR));
    let mut widths = vec![native / 2, native];
    if has_narrow_data(kernel) {
        widths.extend([2 * native, 4 * native]);
    }
    if has_packs(kernel, graph, groups.row(2, 1), request) {
        widths.extend([2, 4].into_iter().filter(|&width| width < native / 2));
    }
    for packet in groups.candidates(widths) {
        let cycles = price(&groups, packet);
        if cycles < best.1 * MARGIN {
            best = (packet, cycles);
        }
    }
    let streams =
        |&block: &Block| graph.is_header(block) && streams_by_itself(kernel, graph, block);
    let choice = match best.0 {
        Packet::SCALAR if graph.order.iter().any(streams) => Choice {
            vectorize_loops: true,
            ..scalar("each work-item has a run of memory, so its loop is vectorized")
        },
        Packet::SCALAR if groups.size == [1, 1, 1] => scalar("its groups have one work-item"),
        Packet::SCALAR => scalar("gathers and idle lanes would cost more than SIMD gains"),
        packet => vector(packet),
    };
    let is_narrow = !request.kernel.observes_groups
        && groups.size[1] > 1
        && reuses_across_rows(kernel, graph, Packet { rows: 2, ..groups.row(native, 1) });
    let narrow = is_narrow.then(|| choice.packet.columns().max(NARROW_TILE));
    let transposed = is_transposed && choice.scalar_reason.is_none();
    Choice { tiling: Tiling { transposed, narrow }, ..choice }
}

fn has_narrow_data(kernel: &Function) -> bool {
    kernel.instructions().any(|value| {
        kernel[value].op.access().is_some() && matches!(kernel.accessed_type(value).bits(), 8 | 16)
    })
}

/// Packs fill the registers of even the narrowest packet.
fn has_packs(
    function: &Function,
    graph: &Graph,
    packet: Packet,
    request: &GenerateRequest,
) -> bool {
    let shapes = &Shapes::of(function, graph, Scope::Packet(packet));
    !Packs::of(View { function, graph, shapes, packet, variant: request.target.variant }).is_empty()
}

/// The groups that the code will meet.
struct Groups {
    /// Along `axes`.
    size: [u32; 3],
    /// The dimensions, with those of size 1 last.
    axes: [usize; 3],
    exact: bool,
    /// Private memory that lasts across barriers is kept by packet. A grid of packets over a group
    /// of unknown shape would have no useful bound on that.
    needs_linear: bool,
}

impl Groups {
    fn new(shape: GroupShape, has_barriers: bool) -> Self {
        let (GroupShape::Exact(size) | GroupShape::Typical(size)) = shape;
        let exact = matches!(shape, GroupShape::Exact(_));
        let mut axes = [0, 1, 2];
        axes.sort_by_key(|&axis| size[axis] == 1);
        Self {
            size: axes.map(|axis| size[axis]),
            axes,
            exact,
            needs_linear: has_barriers && !exact,
        }
    }

    fn transposed(&self) -> Option<Self> {
        let ([columns, rows, slices], [along, down, across]) = (self.size, self.axes);
        let other = Self { size: [rows, columns, slices], axes: [down, along, across], ..*self };
        (rows > 1 && !self.needs_linear).then_some(other)
    }

    fn row(&self, width: u32, strips: u32) -> Packet {
        let order = if self.needs_linear { Order::Linear } else { Order::Grid(self.axes) };
        Packet { width, strips, rows: 1, order }
    }

    /// Only a group's last sub-group may be short.
    fn sub_group(&self, width: u32) -> Packet {
        let fits_rows = self.exact && (self.size[0].is_multiple_of(width) || self.size[1] == 1);
        let order = if fits_rows { Order::Grid(self.axes) } else { Order::Linear };
        Packet { width, strips: 1, rows: 1, order }
    }

    /// A packet of `lanes`, with rows where the group has them.
    fn forced(&self, lanes: u32, native: u32) -> Packet {
        let width = lanes.min(native);
        let rows = if self.size[1] > 1 && !self.needs_linear {
            (lanes / width / 2).clamp(1, 4)
        } else {
            1
        };
        Packet { rows, ..self.row(width, lanes / width / rows) }
    }

    /// From small to large.
    fn candidates(&self, widths: Vec<u32>) -> Vec<Packet> {
        let [columns, rows, _] = self.size;
        let items: u32 = self.size.iter().product();
        let mut packets = Vec::new();
        for width in widths.into_iter().filter(|&width| width <= MOST_COLUMNS) {
            for strips in [1, 2, 4].into_iter().filter(|strips| strips * width <= MOST_COLUMNS) {
                let row = self.row(width, strips);
                if row.columns() < 2 * columns {
                    let heights = [1, 2, 4].into_iter().filter(|&height| {
                        height == 1
                            || (height <= rows && height * strips <= 8 && !self.needs_linear)
                    });
                    packets.extend(heights.map(|rows| Packet { rows, ..row }));
                }
                if rows > 1
                    && !columns.is_multiple_of(width)
                    && row.columns() < 2 * items
                    && strips <= 2
                {
                    packets.push(Packet { order: Order::Linear, ..row });
                }
            }
        }
        packets.sort_by_key(|packet| (packet.lanes(), packet.strips * packet.rows, packet.rows));
        packets
    }

    fn packets_per_item(&self, packet: Packet) -> f64 {
        let [columns, rows, slices] = self.size;
        let items = columns * rows * slices;
        let (packets, partial) = match packet.order {
            Order::Linear => (items.div_ceil(packet.columns()), true),
            Order::Grid(_) => (
                columns.div_ceil(packet.columns()) * rows.div_ceil(packet.rows) * slices,
                !columns.is_multiple_of(packet.columns()) || !rows.is_multiple_of(packet.rows),
            ),
        };
        // Masks and the division of linear ids are not in the estimate.
        f64::from(packets) / f64::from(items) * if partial { 1.25 } else { 1.0 }
    }
}
