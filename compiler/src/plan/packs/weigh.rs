//! Keeps the packs that save more instructions than they cost. Packs that feed each other form a
//! *family*, which stays or goes as a whole.

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::*;
use crate::analysis::sets::DisjointSets;

/// How much more an instruction counts for each loop around it.
const LOOP_WEIGHT: f64 = 8.0;

/// The families of `packs` that pay. `stores` are the bundles that they may end in.
pub fn keep_worthwhile(view: &View, packs: Packs, stores: &[&Bundle]) -> Packs {
    let count = packs.packs.len();
    let mut scales = Scales {
        view,
        packs,
        definitions: view.function.defining_blocks(),
        gains: vec![0.0; count],
        families: DisjointSets::new(count),
        computed: vec![false; count],
    };
    let bundled: FxHashSet<Value> =
        stores.iter().flat_map(|bundle| &bundle.members).map(|member| member.0).collect();
    let stores = stores.iter().map(|&bundle| (bundle.leader, bundle)).collect();
    view.graph.order.iter().for_each(|&block| scales.block(block, &stores, &bundled));

    let Scales { packs, gains, mut families, .. } = scales;
    let mut totals = vec![0.0; count];
    gains.iter().enumerate().for_each(|(number, gain)| totals[families.find(number)] += gain);
    let mut kept = Packs::default();
    for (number, pack) in packs.packs.into_iter().enumerate() {
        if totals[families.find(number)] > 0.0 {
            kept.add(pack);
        }
    }
    kept
}

struct Scales<'a> {
    view: &'a View<'a>,
    packs: Packs,
    definitions: SecondaryMap<Value, Option<Block>>,
    gains: Vec<f64>,
    families: DisjointSets,
    /// Whether the walk has passed each pack's leader.
    computed: Vec<bool>,
}

impl Scales<'_> {
    fn block(
        &mut self,
        block: Block,
        stores: &FxHashMap<Value, &Bundle>,
        bundled: &FxHashSet<Value>,
    ) {
        let function = self.view.function;
        let (data, weight) = (&function.blocks[block], self.weight(block));
        for &value in data.params.iter().chain(&data.body) {
            let inst = &function[value];
            let number = self.packs.places.get(&value).map(|place| place.0);
            if number.is_none() || !inst.op.is_arithmetic() {
                let apart = if bundled.contains(&value) { &inst.args[..1] } else { &inst.args };
                apart.iter().for_each(|&arg| self.split(arg));
            }
            if let Some(bundle) = stores.get(&value) {
                self.store(bundle, weight);
            }
            if let Some(number) = number.filter(|&number| self.packs[number].leader == value) {
                self.compute(number, weight);
            }
        }
        data.terminator.value.inspect(|&value| self.split(value));
        for edge in &data.terminator.edges {
            for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.to].params) {
                match self.packs.places.get(&param) {
                    Some(&(number, 0)) => {
                        let passed = arguments(function, edge, &self.packs[number].members);
                        self.gains[number] -= weight * f64::from(self.gather(&passed, number));
                    }
                    Some(_) => {}
                    None => self.split(arg),
                }
            }
        }
    }

    fn weight(&self, block: Block) -> f64 {
        LOOP_WEIGHT.powi(self.view.graph.loops_around(block).count().min(8) as i32)
    }

    fn registers(&self, values: &[Value]) -> u32 {
        self.view.registers(self.view.function[values[0]].ty, values.len())
    }

    /// The shuffles between memory order and a vector for each value.
    fn transposition(&self, values: &[Value]) -> u32 {
        // Vectors of `i1` have no shuffles of their own.
        let detour = if self.view.function[values[0]].ty == BOOL { 4 } else { 1 };
        let apart = self.registers(&values[..1]) * values.len() as u32;
        detour * apart.max(self.registers(values) * values.len().next_power_of_two().ilog2())
    }

    fn compute(&mut self, number: usize, weight: f64) {
        let (function, members) = (self.view.function, self.packs[number].members.clone());
        let inst = &function[members[0]];
        let saved = match inst.op {
            Op::Phi => 0,
            Op::Load(_) => self.transposition(&members),
            _ => self.registers(&members[..1]) * members.len() as u32 - self.registers(&members),
        };
        let indices = (0..inst.args.len()).filter(|_| inst.op.is_arithmetic());
        let spent: u32 =
            indices.map(|index| self.gather(&operands(function, &members, index), number)).sum();
        self.packs.packs[number].shuffles += spent;
        self.gains[number] += weight * (f64::from(saved) - f64::from(spent));
        self.computed[number] = true;
    }

    fn store(&mut self, bundle: &Bundle, weight: f64) {
        let values = bundle.stored_values(self.view.function);
        match self.packs.source(&values, &self.view.shapes) {
            Source::Whole(number) | Source::Swizzled(number) => {
                let spent = f64::from(self.gather(&values, number));
                self.gains[number] += weight * (f64::from(self.transposition(&values)) - spent);
            }
            _ => values.iter().for_each(|&value| self.split(value)),
        }
    }

    /// The shuffles that bring `values` into memory order for the pack `user`.
    fn gather(&mut self, values: &[Value], user: usize) -> u32 {
        let source = self.packs.source(values, &self.view.shapes);
        if let Source::Whole(number) | Source::Swizzled(number) = source {
            self.require(number);
            self.families.join(number, user);
        }
        match source {
            Source::Whole(_) => 0,
            Source::Swizzled(_) | Source::Repeated => self.registers(values),
            Source::Uniform => {
                let defining_block = self.definitions[self.packs[user].leader];
                let is_new = |&&value: &&Value| {
                    value != values[0] && self.definitions[value] == defining_block
                };
                values.iter().filter(is_new).count() as u32 / 2
            }
            Source::Separate => {
                values.iter().for_each(|&value| self.split(value));
                self.transposition(values)
            }
        }
    }

    /// Notes that `value` is needed as a vector of its own.
    fn split(&mut self, value: Value) {
        let Some(&(number, _)) = self.packs.places.get(&value) else { return };
        self.require(number);
        if !std::mem::replace(&mut self.packs.packs[number].is_split, true) {
            let spent = self.transposition(&self.packs[number].members);
            self.packs.packs[number].shuffles += spent;
            self.gains[number] -= self.definitions[value]
                .map_or(1.0, |defining_block| self.weight(defining_block))
                * f64::from(spent);
        }
    }

    /// A pack cannot serve what comes between its members.
    fn require(&mut self, number: usize) {
        if !self.computed[number] {
            self.gains[number] = f64::NEG_INFINITY;
        }
    }
}
