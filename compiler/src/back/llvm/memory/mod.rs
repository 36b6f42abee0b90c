//! Loads and stores, by the methods of `plan::access`.

pub mod addresses;
mod loads;
mod prefetch;
mod stores;
pub mod uniform;

use cranelift_codegen::entity::SecondaryMap;

use super::arithmetic::llvm_type;
use super::masks::{Mask, Masks};
use super::values::Values;
use crate::analysis::bundles::Bundle;
use crate::ir::*;
use crate::llvm::{Builder, Opcode, Ty, Val};
use crate::plan::access::{AccessPlan, Method};
use crate::plan::prefetch::Prefetch;
use crate::plan::{self, Plan};
use addresses::Addresses;

/// Emits the bundles of one function.
pub struct Memory {
    prefetches: SecondaryMap<Value, Option<Prefetch>>,
}

impl Memory {
    pub fn new(plan: &Plan) -> Self {
        Self { prefetches: plan::prefetch::plan(plan) }
    }

    /// Moves `bundle`, which stands in `block`, and defines what it loads.
    pub fn bundle(&self, values: &mut Values, block: Block, bundle: &Bundle, mask: &Mask) {
        let (b, masks, plan) = (values.b, values.masks, values.plan);
        let mover = Mover::new(values, bundle, mask);
        let strips = mover.strips(mask);
        if let Some(prefetch) = self.prefetches[bundle.leader].filter(|_| mask.is_full()) {
            let rows = strips.iter().step_by(plan.packet.strips as usize);
            prefetch::emit(
                b,
                prefetch,
                &rows.map(|row| row.addresses.of_lane(masks, 0)).collect::<Vec<_>>(),
            );
        }
        let loaded = mover.run(plan.access(block, bundle, !mask.is_full()), &strips);
        if let Some(pack) = plan.packs.holding(bundle.leader) {
            return values.define_pack(pack, loaded.into());
        }
        for (index, &(member, _)) in bundle.members.iter().enumerate().take(loaded.len()) {
            let ty = values.scalar_type(member).vector(plan.packet.width);
            let strips = loaded.iter().skip(index).step_by(bundle.members.len());
            values.define(
                member,
                strips.map(|&strip| masks.hold(b.reinterpret(strip, ty))).collect(),
            );
        }
    }
}

/// Gives an LLVM load or store what `access` knows of it.
pub fn mark(inst: Val, access: Access) -> Val {
    inst.set_volatile(access.volatile);
    if access.space == Space::Constant
        && !access.volatile
        && inst.opcode() == Some(Opcode::LLVMLoad)
    {
        inst.flag("invariant.load");
    }
    inst
}

/// Idle lanes may read the sink, which is not constant.
fn through_sink(access: Access) -> Access {
    let space = if access.space == Space::Constant { Space::Shared } else { access.space };
    Access { space, ..access }
}

/// One strip of a bundle.
#[derive(Clone, Copy)]
struct Strip {
    index: u32,
    addresses: Addresses,
    active: Option<Val>,
}

/// Moves one bundle.
struct Mover<'a> {
    b: &'a Builder<'a>,
    masks: Masks<'a>,
    values: &'a Values<'a>,
    bundle: &'a Bundle,
    access: Access,
    is_store: bool,
    element: Ty,
    /// The bytes of an element, and the elements from a lane's first to its last.
    size: i64,
    span: u32,
    width: u32,
}

impl<'a> Mover<'a> {
    fn new(values: &'a Values, bundle: &'a Bundle, mask: &Mask) -> Self {
        let (b, function) = (values.b, values.plan.function);
        let (op, ty) = (function[bundle.leader].op, function.accessed_type(bundle.leader));
        let access = op.access().expect("a bundle is made of accesses");
        Self {
            b,
            masks: values.masks,
            values,
            bundle,
            access: if mask.is_full() { access } else { through_sink(access) },
            is_store: matches!(op, Op::Store(_)),
            element: llvm_type(b, if ty == Type::Ptr { I64 } else { ty }),
            size: ty.bytes().into(),
            span: bundle.span(),
            width: values.plan.packet.width,
        }
    }

    /// Rows that load from the same addresses share their strips.
    fn strips(&self, mask: &Mask) -> Vec<Strip> {
        let plan = self.values.plan;
        let pointer = plan.function[self.bundle.leader].args[0];
        let all_rows = self.is_store || plan.shapes[pointer].rows_differ;
        let shift = -self.size * i64::from(self.bundle.leader_element());
        let strip = |index| Strip {
            index,
            addresses: Addresses::of(self.values, pointer, shift, index),
            active: if all_rows { mask.strip(index) } else { self.masks.in_any_row(mask, index) },
        };
        if all_rows { plan.packet.all_strips() } else { 0..plan.packet.strips }.map(strip).collect()
    }

    /// Gives what `load` gives for each strip, in order.
    fn run(&self, plan: AccessPlan, strips: &[Strip]) -> Vec<Val> {
        let b = self.b;
        let by =
            |method: Method| strips.iter().flat_map(|&strip| self.strip(method, strip)).collect();
        let Some((stride, fast)) = plan.guess else { return by(plan.method) };
        let test = |strip: &Strip| {
            let follows = strip.addresses.follow_stride(self.masks, stride);
            strip.active.map_or(follows, |active| b.binary(Opcode::LLVMOr, follows, b.not(active)))
        };
        let holds = self.masks.all(&strips.iter().map(test).collect::<Vec<_>>());
        b.either(holds, || by(fast), || by(plan.method))
    }

    fn strip(&self, method: Method, strip: Strip) -> Vec<Val> {
        let moves = || match self.is_store {
            true => {
                self.store(method, strip);
                Vec::new()
            }
            false => self.load(method, strip),
        };
        let is_slow = matches!(method, Method::Indexed | Method::ByLane);
        match strip.active.filter(|_| is_slow && self.values.plan.packet.all_strips().len() > 1) {
            // A strip with no active lane is spared a slow access.
            Some(active) => self.b.either(self.masks.any(&[active]), moves, || self.nothing()),
            None => moves(),
        }
    }

    /// What an idle strip gives.
    fn nothing(&self) -> Vec<Val> {
        match self.values.plan.packs.holding(self.bundle.leader) {
            _ if self.is_store => Vec::new(),
            Some(_) => vec![self.element.vector(self.width * self.span).zero()],
            None => vec![self.element.vector(self.width).zero(); self.bundle.members.len()],
        }
    }

    fn mark(&self, inst: Val) -> Val {
        mark(inst, self.access)
    }

    /// The address of the last lane, where lanes go backwards.
    fn reversed_start(&self, first: Val) -> Val {
        self.b.offset(first, -self.size * i64::from(self.width - 1))
    }

    /// Copies the element of each active lane.
    fn copy_lanes(&self, to: Val, from: Val, active: Val) {
        let (b, element) = (self.b, self.element);
        self.masks.for_each_bit(self.masks.bits(active), |lane| {
            b.store(b.element(element, to, lane), b.load(element, b.element(element, from, lane)));
        });
    }
}
