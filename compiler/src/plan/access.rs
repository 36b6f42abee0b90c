//! Chooses how each bundle of loads or stores moves, and says what that costs.
//!
//! No idle lane writes to shared memory, and none reads a page that no active lane reads: a buffer
//! may end at the end of a page. The thread's own blocks have margins, so there a masked load is
//! a plain one, and a masked store writes back what it found.

use ferrocl_abi::frame::BLOCK_MARGIN;
use ferrocl_abi::protocol::RemarkKind;

use super::Plan;
use super::branches::BlockPlan;
use super::packs::Source;
use crate::analysis::Stride;
use crate::analysis::bundles::Bundle;
use crate::ir::*;

/// The size of the *sink*, where idle lanes load from and store to.
pub const SINK_BYTES: u64 = 1024;
/// How often a likely stride holds. A guess.
const LIKELIHOOD: f64 = 0.8;
/// The most elements from one lane to the next that a vector access covers.
const LONGEST_PERIOD: i64 = 16;
/// The bytes that one access moves for a lane, and that a vector access may skip for each.
const PIECE: i64 = 32;
/// Strides past this overflow the 32-bit offsets of a gather instruction.
const LARGEST_INDEXED_STRIDE: u64 = 1 << 24;

/// How one strip moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// One load that all lanes share.
    Broadcast,
    /// One vector access, over `period` elements for each lane.
    Vector { period: u32, masking: Masking },
    /// One vector access, with the lanes in reverse order.
    Reversed,
    /// A gather or a scatter instruction.
    Indexed,
    /// An access for each lane, written out. Idle lanes use the sink.
    ByLane,
    /// A loop over the active lanes, which is slower but short.
    LaneLoop,
}

/// How a vector access spares the idle lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Masking {
    /// There are none.
    None,
    /// The memory is the thread's own, and an active lane of the row is within its margin.
    Margin,
    /// The memory is the thread's own. A strip with no active lane moves the sink instead.
    Sink,
    /// By a masked instruction.
    Instruction,
    /// By a loop over the active lanes. A load within one page does without.
    Emulated,
}

/// How a bundle moves.
#[derive(Clone, Copy, Debug)]
pub struct AccessPlan {
    /// A stride to test for at run time, and the method to use where it holds.
    pub guess: Option<(i64, Method)>,
    pub method: Method,
    /// For the whole packet.
    pub cycles: f64,
    /// Machine instructions, roughly.
    pub size: f64,
}

impl AccessPlan {
    pub(super) fn new(plan: &Plan, bundle: &Bundle, masked: bool, block: BlockPlan) -> Self {
        let planner = Planner::new(plan, bundle, masked, block.is_compact);
        let address = plan.function[bundle.leader].args[0];
        let stride = plan.shapes[address].stride;
        let scattered = planner.scattered(plan.shapes[address].known());
        // A vector access that skips elements may cost more than one access for each lane.
        let pays = |&method: &Method| match method {
            Method::Vector { period, .. }
                if i64::from(period) > planner.span && !block.is_compact =>
            {
                planner.cycles(method) <= planner.cycles(scattered)
            }
            _ => true,
        };
        let dense = |stride: i64| planner.dense(stride).filter(pays);
        let (guess, method) = match stride {
            Stride::Known(stride) => (None, dense(stride).unwrap_or(scattered)),
            Stride::Likely(stride) if !block.is_cold => {
                (dense(stride).map(|fast| (stride, fast)), scattered)
            }
            _ => (None, scattered),
        };
        let (mut cycles, mut size) = (planner.cycles(method), planner.size(method));
        if let Some((_, fast)) = guess {
            let test = plan.cpu.throughput.stride_test * planner.registers;
            cycles = test + LIKELIHOOD * planner.cycles(fast) + (1.0 - LIKELIHOOD) * cycles;
            size += planner.size(fast);
        }
        let rows = f64::from(plan.rows(address));
        Self { guess, method, cycles: rows * cycles, size: rows * size }
    }

    /// What a user should hear of it.
    pub fn remark(&self, is_store: bool) -> Option<RemarkKind> {
        match self.method {
            _ if self.guess.is_some() => Some(RemarkKind::CheckedAccess),
            Method::Broadcast | Method::Vector { .. } | Method::Reversed => None,
            _ => Some(if is_store { RemarkKind::Scatter } else { RemarkKind::Gather }),
        }
    }
}

/// What the choice rests on.
struct Planner<'a> {
    plan: &'a Plan<'a>,
    address: Value,
    is_store: bool,
    is_owned: bool,
    /// Vectors of other types are not laid out as arrays are.
    is_native: bool,
    /// The bytes of an element, and the elements from the first to the last.
    size: i64,
    span: i64,
    masked: bool,
    is_compact: bool,
    /// Whether the members are held in memory order, and so need no shuffles.
    is_packed: bool,
    /// For a row of one member.
    registers: f64,
}

impl<'a> Planner<'a> {
    fn new(plan: &'a Plan, bundle: &Bundle, masked: bool, is_compact: bool) -> Self {
        let (inst, ty) =
            (&plan.function[bundle.leader], plan.function.accessed_type(bundle.leader));
        let is_packed = is_packed(plan, bundle);
        Self {
            plan,
            address: inst.args[0],
            is_store: matches!(inst.op, Op::Store(_)),
            is_owned: inst.op.access().is_some_and(|access| access.space == Space::Owned),
            is_native: ty.is_native(),
            size: ty.bytes().into(),
            span: bundle.span().into(),
            masked,
            is_compact,
            is_packed,
            registers: plan
                .share_of_registers(ty, if is_packed { bundle.members.len() } else { 1 }),
        }
    }

    /// The way to move a strip at once, if its lanes are `stride` apart.
    fn dense(&self, stride: i64) -> Option<Method> {
        let period = stride / self.size;
        let fits = self.is_native
            && stride % self.size == 0
            && (1..=LONGEST_PERIOD).contains(&period)
            && stride <= PIECE.max(2 * self.size * self.span)
            // A store must not write between its elements.
            && (!self.is_store || period == self.span);
        match stride {
            0 if !self.is_store => Some(Method::Broadcast),
            _ if fits => {
                Some(Method::Vector { period: period as u32, masking: self.masking(stride)? })
            }
            _ => {
                (self.is_native && stride == -self.size && !self.masked).then_some(Method::Reversed)
            }
        }
    }

    fn masking(&self, stride: i64) -> Option<Masking> {
        let (packet, cpu, shape) =
            (self.plan.packet, self.plan.cpu, self.plan.shapes[self.address]);
        let reach = |lanes: u32| stride.unsigned_abs() * u64::from(lanes);
        let near_active_lane = shape.known().is_some() && (packet.rows == 1 || !shape.rows_differ);
        let is_plain = stride == self.size;
        // Longer records fill registers by themselves, and spreading the mask would only add shuffles.
        let is_short_load = !self.is_store && stride <= PIECE / 2;
        if !self.masked {
            Some(Masking::None)
        } else if self.is_owned && reach(packet.width) <= SINK_BYTES {
            let in_margin = near_active_lane && reach(packet.columns()) <= BLOCK_MARGIN as u64;
            Some(if in_margin { Masking::Margin } else { Masking::Sink })
        } else if cpu.has_mask_registers()
            || ((is_plain || is_short_load) && cpu.has_masked_access(self.size as u32))
        {
            Some(Masking::Instruction)
        } else {
            is_plain.then_some(Masking::Emulated)
        }
    }

    /// The way to move each lane by itself. They are `stride` apart, if that is known.
    fn scattered(&self, stride: Option<i64>) -> Method {
        let cpu = self.plan.cpu;
        let has_instruction =
            if self.is_store { cpu.has_mask_registers() } else { cpu.has_gathers() }
                && self.is_native
                && self.size >= 4
                && self.span == 1
                && stride.is_none_or(|stride| stride.unsigned_abs() < LARGEST_INDEXED_STRIDE);
        let pays = self.masked || self.is_compact || (stride.is_none() && cpu.fast_gathers);
        match (has_instruction && pays, self.is_compact && self.is_native) {
            (true, _) => Method::Indexed,
            (false, true) => Method::LaneLoop,
            (false, false) => Method::ByLane,
        }
    }

    /// For one row.
    fn cycles(&self, method: Method) -> f64 {
        let (costs, span) = (&self.plan.cpu.throughput, self.span as f64);
        let shuffled = if self.is_packed { 0.0 } else { self.registers };
        let is_near = self.is_owned && !self.is_store;
        let transfer = self.registers * if is_near { costs.near_access } else { costs.far_access };
        match method {
            Method::Broadcast | Method::Reversed | Method::Vector { period: 1, .. } => transfer,
            Method::Vector { period, .. } => {
                f64::from(period) * (transfer + costs.shuffle * shuffled * span.log2().max(1.0))
            }
            Method::Indexed | Method::ByLane | Method::LaneLoop => {
                let lane = match method {
                    Method::LaneLoop => costs.looped_lane_access,
                    _ if self.masked => costs.masked_lane_access,
                    _ => costs.lane_access,
                };
                // A scattered store claims a cache line for each lane.
                let lines = if self.is_store && !self.is_owned { 2.0 } else { 1.0 };
                let pieces = (span * self.size as f64 / PIECE as f64).ceil();
                // With a stride, no address has to be taken out of a vector.
                let addressing =
                    if self.plan.shapes[self.address].known().is_some() { 0.8 } else { 1.0 };
                addressing
                    * (f64::from(self.plan.packet.columns()) * lane * lines * pieces
                        + (span - 1.0) * shuffled)
            }
        }
    }

    /// The instructions for one row: each access comes with two for its address or its shuffles.
    fn size(&self, method: Method) -> f64 {
        let packet = self.plan.packet;
        3.0 * f64::from(match method {
            Method::ByLane => packet.columns(),
            Method::LaneLoop => 4 * packet.strips,
            _ => packet.strips,
        })
    }
}

/// Whether the members of `bundle` are held in memory order.
pub(super) fn is_packed(plan: &Plan, bundle: &Bundle) -> bool {
    match plan.function[bundle.leader].op {
        Op::Store(_) => {
            matches!(
                plan.packs.source(&bundle.stored_values(plan.function), &plan.shapes),
                Source::Whole(_)
            )
        }
        _ => plan.packs.holding(bundle.leader).is_some(),
    }
}
