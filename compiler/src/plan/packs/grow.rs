//! Follows packs forward from loads, whether they pay or not.

use cranelift_codegen::entity::SecondaryMap;
use smallvec::SmallVec;

use super::*;

/// Users of one member past which matching them up would take too long.
const MOST_USERS: usize = 64;

/// All the packs that start at `loads`.
pub fn from_loads(view: &View, loads: &[&Bundle]) -> Packs {
    let mut grower = Grower::new(view);
    for bundle in loads {
        let members: Members = bundle.members.iter().map(|member| member.0).collect();
        let is_dense = (0..).zip(&bundle.members).all(|(element, member)| member.1 == element);
        if is_dense && grower.can_pack(&members) {
            grower.add(members, bundle.leader);
        }
    }
    let mut next = 0;
    while let Some(members) = grower.packs.packs.get(next).map(|pack| pack.members.clone()) {
        grower.follow_users(&members);
        grower.follow_edges(&members);
        next += 1;
    }
    grower.packs
}

struct Grower<'a> {
    view: &'a View<'a>,
    packs: Packs,
    definitions: SecondaryMap<Value, Option<Block>>,
    positions: SecondaryMap<Value, usize>,
    /// Those that are element-wise, in order.
    users: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    /// The edges that pass each value.
    edges: SecondaryMap<Value, Vec<&'a Edge>>,
}

impl<'a> Grower<'a> {
    fn new(view: &'a View<'a>) -> Self {
        let function = view.function;
        let mut grower = Self {
            view,
            packs: Packs::default(),
            definitions: function.defining_blocks(),
            positions: SecondaryMap::new(),
            users: SecondaryMap::new(),
            edges: SecondaryMap::new(),
        };
        for data in view.graph.order.iter().map(|&block| &function.blocks[block]) {
            for (position, &value) in data.body.iter().enumerate() {
                grower.positions[value] = position;
                if is_element_wise(function, &function[value]) {
                    function[value].args.iter().for_each(|&arg| grower.users[arg].push(value));
                }
            }
            for edge in &data.terminator.edges {
                edge.args.iter().for_each(|&arg| grower.edges[arg].push(edge));
            }
        }
        grower
    }

    fn add(&mut self, members: Members, leader: Value) {
        self.packs.add(Pack { members, leader, is_split: false, shuffles: 0 });
    }

    /// Whether the values are distinct, alike, different in each lane, and in no pack yet.
    fn can_pack(&self, values: &[Value]) -> bool {
        let View { function, shapes, .. } = self.view;
        let kind =
            |value: Value| (function[value].ty, self.definitions[value], shapes[value].rows_differ);
        // LLVM 22 pads such a vector of truths, and its combiner for AVX-512 may then never end.
        if function[values[0]].ty == BOOL && !values.len().is_power_of_two() {
            return false;
        }
        values.iter().enumerate().all(|(index, &value)| {
            kind(value) == kind(values[0])
                && function[value].ty != Type::Ptr
                && shapes[value].known().is_none()
                && self.packs.holding(value).is_none()
                && !values[..index].contains(&value)
        })
    }

    fn can_pack_parameters(&self, values: &[Value]) -> bool {
        let is_plain = |inst: &Inst| inst.op == Op::Phi && inst.ty.is_native();
        values.iter().all(|&value| is_plain(&self.view.function[value])) && self.can_pack(values)
    }

    fn follow_users(&mut self, members: &[Value]) {
        let function = self.view.function;
        if members.iter().any(|&member| self.users[member].len() > MOST_USERS) {
            return;
        }
        for first in self.users[members[0]].clone() {
            let Some(peers) = self.peers(first, members).filter(|it| self.can_pack(it)) else {
                continue;
            };
            let mut lists: Vec<Members> = (0..function[first].args.len())
                .map(|index| operands(function, &peers, index))
                .collect();
            lists.retain(|list| self.packs.source(list, &self.view.shapes) == Source::Separate);
            if !lists.iter().all(|list| self.can_pack_parameters(list)) {
                continue;
            }
            // A sum that a loop carries is found from what is added to it.
            for list in lists {
                if self.can_pack(&list) {
                    self.add(list.clone(), list[0]);
                }
            }
            let last = peers.iter().copied().max_by_key(|&peer| self.positions[peer]);
            self.add(peers, last.unwrap_or(first));
        }
    }

    /// For each member, the instruction that does to it what `first` does to the first.
    fn peers(&self, first: Value, members: &[Value]) -> Option<Members> {
        let function = self.view.function;
        let model = &function[first];
        let index = model.args.iter().position(|&arg| arg == members[0])?;
        let mut peers = Members::from_slice(&[first]);
        for (component, &member) in (0..).zip(members).skip(1) {
            let likeness = |&user: &Value| {
                let inst = &function[user];
                let fits = inst.op == model.op
                    && inst.args[index] == member
                    && !peers.contains(&user)
                    && self.can_pack(&[first, user]);
                let pairs = model.args.iter().zip(&inst.args).filter(|_| fits);
                let sum = pairs.map(|(&one, &other)| self.likeness(one, other, component));
                Some((sum.sum::<Option<u32>>().filter(|_| fits)?, user))
            };
            // Of equals, the earliest.
            let found = self.users[member].iter().rev().filter_map(likeness);
            peers.push(found.max_by_key(|found| found.0)?.1);
        }
        Some(peers)
    }

    /// How well two operands go together, as the first component and as a later one.
    fn likeness(&self, first: Value, other: Value, component: u32) -> Option<u32> {
        let place = |value: Value| self.packs.places.get(&value).copied();
        let is_uniform = |value: Value| self.view.shapes[value].known() == Some(0);
        match place(first).zip(place(other)) {
            _ if self.view.function[first].ty != self.view.function[other].ty => None,
            _ if first == other => Some(4),
            Some((one, two)) if one.0 == two.0 => {
                Some(if (one.1, two.1) == (0, component) { 3 } else { 1 })
            }
            _ if is_uniform(first) && is_uniform(other) => {
                let bits = [first, other].map(|value| self.view.function.constant(value));
                Some(if bits[0].is_some() && bits[0] == bits[1] { 4 } else { 2 })
            }
            _ => self.can_pack_parameters(&[first, other]).then_some(2),
        }
    }

    fn follow_edges(&mut self, members: &[Value]) {
        for edge in self.edges[members[0]].clone() {
            let all = &self.view.function.blocks[edge.to].params;
            let receiver = |member: &Value| {
                let pairs = edge.args.iter().zip(all).filter(|pair| pair.0 == member);
                pairs.map(|pair| *pair.1).find(|&param| self.packs.holding(param).is_none())
            };
            let receivers = members.iter().map(receiver).collect::<Option<Members>>();
            if let Some(params) = receivers.filter(|params| self.can_pack_parameters(params)) {
                self.add(params.clone(), params[0]);
            }
        }
    }
}

/// Integer division is left out, since its code depends on each divisor.
fn is_element_wise(function: &Function, inst: &Inst) -> bool {
    let has_pointer = inst.args.iter().any(|&arg| function[arg].ty == Type::Ptr);
    inst.op.is_arithmetic() && !inst.divides_integers() && !has_pointer
}
