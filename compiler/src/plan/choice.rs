//! Chooses a kernel's packet: the cheapest for each work-item, of those that fit its groups.

use ferrocl_abi::protocol::{GenerateRequest, Tiling};

use super::cost::{Estimate, estimate, has_loop_on_data};
use super::cpu::CpuModel;
use super::groups::{Groups, MOST_COLUMNS};
use super::packs::Packs;
use super::{Plan, View};
use crate::analysis::locality::{reuses_across_rows, streams_by_itself};
use crate::analysis::{Packet, Scope, Shapes, polling};
use crate::ir::graph::Graph;
use crate::ir::*;
use crate::transform::private::interleaved;

/// Machine instructions past which more strips are not worth their compile time.
const SIZE_BUDGET: f64 = 5000.0;
/// Without a loop, so many instructions more than one register of lanes needs count like twice the
/// cycles: they take long to compile, and each is fetched anew for each packet. Fitted.
const SIZE_PER_DOUBLING: f64 = 2000.0;
/// A larger packet must cost less than this share of a smaller one's cycles.
const MARGIN: f64 = 0.98;
/// The same for lanes to leave dimension 0.
const TRANSPOSITION_MARGIN: f64 = 0.7;
/// The factor by which the estimate for a loop on data may be off.
const MOST_MISJUDGED: f64 = 3.0;
/// The rival of a kernel with other loops must be estimated at less than this share of the cycles.
const LEAST_RIVAL_GAIN: f64 = 0.9;
/// Instructions, with their tests, past which checked code stays scalar.
const LARGEST_CHECKED_PACKET: usize = 1500;
/// Work-items in a row of a tile that is to reuse cache lines.
const NARROW_TILE: u32 = 32;

/// How a kernel's work-items are to run.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub packet: Packet,
    pub tiling: Tiling,
    /// Why the packet is one work-item.
    pub scalar_reason: Option<&'static str>,
    /// Whether the kernel's own loops are to be vectorized in place of its work-items.
    pub vectorize_loops: bool,
    /// A narrower and a wider packet that only a run can judge, by their lanes.
    pub rivals: [Option<u32>; 2],
}

impl Choice {
    pub fn scalar(reason: &'static str) -> Self {
        Self { scalar_reason: Some(reason), ..Self::of(Packet::SCALAR) }
    }

    pub fn of(packet: Packet) -> Self {
        Self {
            packet,
            tiling: Tiling::default(),
            scalar_reason: None,
            vectorize_loops: false,
            rivals: [None; 2],
        }
    }
}

/// The cycles of one work-item as scalar code.
pub fn scalar_cycles(kernel: &Function, graph: &Graph, cpu: &CpuModel) -> f64 {
    let plan = Plan::new(kernel, graph, Packet::SCALAR, cpu);
    estimate(&plan, &plan.shapes).cycles
}

/// A packet of one register's width, to judge a kernel by before its own is chosen.
pub fn native_packet(request: &GenerateRequest, cpu: &CpuModel) -> Packet {
    Groups::new(request.settings.specialization.groups, false).row(cpu.native_width(), 1)
}

fn groups_of(kernel: &Function, request: &GenerateRequest) -> Groups {
    let has_barriers = kernel.instructions().any(|value| kernel[value].op == Op::Barrier);
    Groups::new(request.settings.specialization.groups, has_barriers)
}

/// The packet of a kernel that uses sub-groups, if it does.
pub fn sub_group(kernel: &Function, request: &GenerateRequest) -> Option<Choice> {
    let packet = || groups_of(kernel, request).sub_group(request.kernel.sub_group_size());
    request.kernel.uses_sub_groups.then(packet).map(Choice::of)
}

/// Checked code is scalar unless a width is asked for, since its tests make vector code long. Within a
/// group the driver counts on work-items taking turns.
pub fn checked(program: &Program, request: &GenerateRequest, cpu: &CpuModel) -> Choice {
    let (kernel, scalar) = (&program.kernel, Choice::scalar("it is being checked"));
    let may_be_vector = !request.kernel.observes_groups
        && kernel.instructions().count() <= LARGEST_CHECKED_PACKET
        && !polling::may_wait(program);
    sub_group(kernel, request).unwrap_or_else(|| match request.settings.width {
        Some(2..) if may_be_vector => Choice::of(native_packet(request, cpu)),
        None if may_be_vector && Graph::of(kernel).has_loops() => {
            Choice { rivals: [None, Some(cpu.native_width())], ..scalar }
        }
        _ => scalar,
    })
}

/// The packet of a kernel that counts on so many work-items running in lock step.
pub fn in_lock_step(kernel: &Function, request: &GenerateRequest, lanes: u32) -> Choice {
    Choice::of(groups_of(kernel, request).sub_group(lanes))
}

/// For a kernel that may run in any packet.
pub fn choose(
    kernel: &Function,
    graph: &Graph,
    request: &GenerateRequest,
    cpu: &CpuModel,
) -> Choice {
    let (mut groups, native) = (groups_of(kernel, request), cpu.native_width());
    match request.settings.width.map(|lanes| 1 << lanes.clamp(1, 4 * MOST_COLUMNS).ilog2()) {
        Some(1) => return Choice::scalar("a width of 1 was asked for"),
        Some(lanes) => return Choice::of(groups.forced(lanes, native)),
        None => {}
    }
    let data = Shapes::of(kernel, graph, Scope::Packet(groups.forced(native, native)));
    let chooser = Chooser { kernel, graph, cpu, data };
    // Many kernels take dimension 0 for the row of a matrix, and 1 for the column.
    let plain_price = |groups: &Groups| chooser.price(groups, groups.row(native, 1));
    let transposed = groups
        .transposed()
        .filter(|other| plain_price(other) < plain_price(&groups) * TRANSPOSITION_MARGIN);
    let is_transposed = transposed.is_some() && groups.axes[..2] == [0, 1];
    groups = transposed.unwrap_or(groups);
    let streams =
        |&block: &Block| graph.is_header(block) && streams_by_itself(kernel, graph, block);
    let cheapest = chooser.cheapest(&groups);
    let choice = match cheapest {
        Packet::SCALAR if graph.order.iter().any(streams) => Choice {
            vectorize_loops: true,
            ..Choice::scalar("each work-item has a run of memory, so its loop is vectorized")
        },
        Packet::SCALAR if groups.size == [1, 1, 1] => {
            Choice::scalar("its groups have one work-item")
        }
        Packet::SCALAR => Choice::scalar("gathers and idle lanes would cost more than SIMD gains"),
        packet => Choice::of(packet),
    };
    let is_narrow = !request.kernel.observes_groups
        && groups.size[1] > 1
        && reuses_across_rows(kernel, graph, Packet { rows: 2, ..groups.row(native, 1) });
    let narrow = is_narrow.then(|| choice.packet.columns().max(NARROW_TILE));
    let transposed = is_transposed && choice.scalar_reason.is_none();
    let is_plain = !is_transposed && !choice.vectorize_loops;
    let rivals = if is_plain { chooser.rivals(&groups, cheapest) } else { [None; 2] };
    Choice { tiling: Tiling { transposed, narrow }, rivals, ..choice }
}

struct Chooser<'a> {
    kernel: &'a Function,
    graph: &'a Graph,
    cpu: &'a CpuModel,
    /// The shapes in a packet of ordinary width.
    data: Shapes,
}

impl Chooser<'_> {
    fn estimate(&self, packet: Packet) -> Estimate {
        let laid_out = interleaved(self.kernel, packet.lanes());
        estimate(&Plan::new(&laid_out, self.graph, packet, self.cpu), &self.data)
    }

    /// The cycles for each work-item, or infinity if the code would be too large.
    fn price(&self, groups: &Groups, packet: Packet) -> f64 {
        let Estimate { cycles, size } = self.estimate(packet);
        // The share of the code that a packet of one register would do without.
        let excess = 1.0 - f64::from(self.cpu.native_width()) / f64::from(packet.lanes());
        if excess > 0.0 && size > SIZE_BUDGET {
            return f64::INFINITY;
        }
        let burden = if self.graph.has_loops() { 0.0 } else { size * excess.max(0.0) };
        cycles * groups.packets_per_item(packet) * (1.0 + burden / SIZE_PER_DOUBLING)
    }

    fn cheapest(&self, groups: &Groups) -> Packet {
        let mut best = (Packet::SCALAR, self.price(groups, Packet::SCALAR));
        // No packet is smaller than one that it contains.
        let mut too_large: Vec<Packet> = Vec::new();
        for packet in groups.candidates(self.widths(groups)) {
            if too_large.iter().any(|&smaller| packet.contains(smaller)) {
                continue;
            }
            match self.price(groups, packet) {
                f64::INFINITY => too_large.push(packet),
                cycles if cycles < best.1 * MARGIN => best = (packet, cycles),
                _ => {}
            }
        }
        best.0
    }

    /// Where data ends a loop, the model knows neither how many lanes idle nor how long gathers wait.
    /// A packet that it passed over for its size alone is worth compiling for a kernel that runs long.
    fn rivals(&self, groups: &Groups, chosen: Packet) -> [Option<u32>; 2] {
        let (native, items) = (self.cpu.native_width(), groups.size.iter().product::<u32>());
        let cycles = |packet| self.estimate(packet).cycles * groups.packets_per_item(packet);
        let wider = native.max(2 * chosen.lanes());
        let wider = (wider <= items.min(MOST_COLUMNS)).then(|| groups.forced(wider, native));
        let (narrower, tolerance) = match has_loop_on_data(self.kernel, self.graph, &self.data) {
            true => ((chosen != Packet::SCALAR).then_some(Packet::SCALAR), MOST_MISJUDGED),
            false if chosen.lanes() != native => return [None; 2],
            false if self.graph.has_loops() => (None, LEAST_RIVAL_GAIN),
            false => (None, MARGIN),
        };
        let bound = tolerance * cycles(chosen);
        [narrower, wider].map(|rival| Some(rival.filter(|&it| cycles(it) < bound)?.lanes()))
    }

    /// The lanes in a strip that are worth trying.
    fn widths(&self, groups: &Groups) -> Vec<u32> {
        let (kernel, native) = (self.kernel, self.cpu.native_width());
        let mut widths = vec![native / 2, native];
        let is_narrow = |value: Value| {
            kernel[value].op.access().is_some()
                && matches!(kernel.accessed_type(value).bits(), 8 | 16)
        };
        if kernel.instructions().any(is_narrow) {
            widths.extend([2 * native, 4 * native]);
        }
        // Packs fill the registers of even the narrowest packet.
        if !Packs::of(&View::new(kernel, self.graph, groups.row(2, 1), self.cpu)).is_empty() {
            widths.extend([2, 4].into_iter().filter(|&width| width < native / 2));
        }
        widths
    }
}
