//! Makes up a kernel. This module chooses its range and its declarations.
//!
//! Each kernel draws its own mix of constructs, so that some are simple enough for the compiler's
//! fast paths and others have everything at once.

mod aliases;
mod expressions;
mod idioms;
mod indices;
mod partial;
mod statements;

use fastrand::Rng;

use super::tree::*;
use crate::job::Range;
use crate::number::{Number, Scalar};

/// The most elements of a buffer that a kernel may reach.
const BUFFER_LIMIT: usize = 1 << 17;
const MOST_ITEMS: usize = 700;

/// Whether a value is meant to be the same for all work-items of a group.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Uniform,
    Varying,
}

/// How work-items keep out of each other's way in an array.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    /// Anyone reads anywhere.
    Shared,
    /// Each has `slots` elements, side by side or a whole range apart.
    Owned {
        slots: usize,
        interleaved: bool,
        order: Order,
    },
    Atomic(Atomic),
    Private,
}

/// How the work-items are lined up in an owned array.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Plain,
    Reversed,
    Transposed,
    /// Shifted down by this much, without the first work-items.
    Shifted(usize),
    /// Shifted up by this much in a byte, which wraps.
    Wrapped(usize),
    /// Only those whose hash is small, at that hash.
    Hashed(indices::Hash),
}

struct Features {
    groups: bool,
    barriers: bool,
    collectives: Option<Party>,
    vectors: bool,
    jumps: bool,
    /// Operations that are defined only under their guard.
    partial_operations: bool,
    /// Indices that wrap, under a bounds check.
    hashes: bool,
    aliases: bool,
    scalars: Vec<Scalar>,
    index_type: Scalar,
}

/// The work-item's coordinates, in variables.
#[derive(Default)]
struct Ids {
    /// Without the offset.
    global: Vec<Expression>,
    /// The linear global id comes first, then the linear local id, if groups are used.
    linear: Vec<Expression>,
    /// The id in dimension 0, along which packets mostly lie: the local one, if groups are used.
    column: Option<Expression>,
    /// All that count up from one work-item to the next.
    all: Vec<Expression>,
}

struct Generator<'a> {
    random: &'a mut Rng,
    kernel: Kernel,
    features: Features,
    ids: Ids,
    usages: Vec<Usage>,
    /// Variables that statements assign at will.
    data: Vec<(usize, Shape)>,
    /// Small integers that are not negative: sizes, counts and loop counters.
    small: Vec<(Expression, Shape)>,
    flow: statements::Flow,
}

pub fn kernel(random: &mut Rng) -> Kernel {
    let features = features(random);
    let mut drawn = range(random, features.groups);
    // A guard turns no lane off in a row that is shorter than what it lets through.
    if features.partial_operations && drawn.local_size(0) < 16 {
        drawn = range(random, features.groups);
    }
    let kernel = Kernel {
        range: drawn,
        promises_uniform_groups: random.bool(),
        sub_group_size: 4 << random.usize(..4),
        parameters: Vec::new(),
        variables: Vec::new(),
        arrays: Vec::new(),
        pointers: Vec::new(),
        body: Vec::new(),
    };
    let mut generator = Generator {
        random,
        kernel,
        features,
        ids: Ids::default(),
        usages: Vec::new(),
        data: Vec::new(),
        small: Vec::new(),
        flow: statements::Flow::default(),
    };
    generator.declare_ids();
    generator.declare_parameters();
    generator.declare_arrays();
    generator.declare_variables();
    generator.write_body();
    generator.kernel
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn features(random: &mut Rng) -> Features {
    use Scalar::*;
    let groups = random.u8(..3) > 0;
    let mut scalars = vec![pick(random, &[Int, Uint, Uint, Float])];
    scalars.extend((0..random.usize(..4)).map(|_| pick(random, &Scalar::ALL)));
    let collectives = [None, None, None, None, None, Some(Party::Group), Some(Party::SubGroup)];
    Features {
        groups,
        barriers: groups && random.u8(..3) > 0,
        collectives: pick(random, &collectives).filter(|_| groups),
        vectors: random.u8(..4) == 0,
        jumps: random.u8(..3) > 0,
        // LLVM knows the most about local ids.
        partial_operations: random.u8(..4) < if groups { 3 } else { 1 },
        hashes: random.u8(..3) == 0,
        // The compiler takes buffers for disjoint only in kernels that ignore their groups.
        aliases: random.u8(..6) < if groups { 1 } else { 3 },
        scalars,
        index_type: pick(random, &[Int, Int, Int, Uint, Uint, Long, Ulong]),
    }
}

fn range(random: &mut Rng, uses_groups: bool) -> Range {
    loop {
        let dimensions = pick(random, &[1, 1, 1, 2, 2, 2, 3]);
        let widths: &[usize] = match dimensions {
            1 => &[1, 2, 3, 7, 8, 13, 16, 31, 32, 33, 50, 64, 64, 65, 100, 128, 129, 256],
            _ => &[1, 1, 2, 3, 4, 5, 8, 8, 12, 16, 16, 17, 32, 64, 70],
        };
        let mut local = vec![pick(random, widths)];
        local.extend((1..dimensions).map(|_| pick(random, &[1, 1, 2, 3, 4, 4, 5, 8, 16])));
        let is_uniform = random.u8(..3) > 0;
        let mut size = |&local: &usize| match is_uniform {
            true => local * random.usize(1..4),
            false => local * random.usize(1..3) + random.usize(..local),
        };
        let global: Vec<_> = local.iter().map(&mut size).collect();
        let offsets = [0, 1, 5, 64, 250, 32760, (1 << 31) - 9, (1 << 32) - 21];
        let has_offset = random.u8(..4) == 0;
        let offset = local.iter().filter(|_| has_offset).map(|_| pick(random, &offsets)).collect();
        if !uses_groups && random.bool() {
            local.clear();
        }
        let range = Range { global, local, offset };
        if range.items() <= MOST_ITEMS {
            return range;
        }
    }
}

impl Generator<'_> {
    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(self.random, choices)
    }

    fn pick_array(&mut self, wanted: impl Fn(&Array, Usage) -> bool) -> Option<usize> {
        let all = 0..self.usages.len();
        let fitting: Vec<_> =
            all.filter(|&a| wanted(&self.kernel.arrays[a], self.usages[a])).collect();
        self.random.choice(fitting)
    }

    fn scalar(&mut self) -> Scalar {
        pick(self.random, &self.features.scalars)
    }

    fn lanes(&mut self) -> usize {
        if self.features.vectors && self.chance(50) {
            self.pick(&[2, 2, 2, 3, 3, 4, 4, 4, 4, 4, 8, 8, 16])
        } else {
            1
        }
    }

    fn index_type(&mut self) -> Scalar {
        match self.chance(85) {
            true => self.features.index_type,
            false => self.pick(&[Scalar::Int, Scalar::Uint, Scalar::Long, Scalar::Ulong]),
        }
    }

    fn group_items(&self) -> usize {
        self.kernel.range.local.iter().product()
    }

    fn new_variable(&mut self, ty: impl Into<Type>) -> usize {
        self.kernel.variables.push(ty.into());
        self.kernel.variables.len() - 1
    }

    fn variable(&self, index: usize) -> Expression {
        Expression::new(self.kernel.variables[index], Operation::Variable(index), [])
    }

    /// A new variable that gets this value at the start of the kernel.
    fn define(&mut self, value: Expression) -> Expression {
        let variable = self.new_variable(value.ty);
        self.kernel.body.push(Statement::new(Action::Assign(variable, None), [value]));
        self.variable(variable)
    }

    fn parameter(&mut self, scalar: Scalar, value: Number) -> Expression {
        self.kernel.parameters.push((scalar, scalar.cast(value)));
        Expression::new(scalar, Operation::Parameter(self.kernel.parameters.len() - 1), [])
    }

    /// A size of the launch, which the compiler may or may not be able to see.
    fn size(&mut self, size: usize) -> Expression {
        let scalar = self.features.index_type;
        match self.chance(50) {
            true => Expression::constant(scalar, size as i128),
            false => self.parameter(scalar, size.into()),
        }
    }

    fn declare_ids(&mut self) {
        let query = Expression::query;
        let dimensions = self.kernel.range.global.len();
        for d in 0..dimensions {
            let id = if self.features.groups && self.chance(25) {
                query(Query::GroupId, d) * query(Query::EnqueuedLocalSize, d)
                    + query(Query::LocalId, d)
            } else if self.kernel.range.offset.is_empty() {
                query(Query::GlobalId, d)
            } else {
                query(Query::GlobalId, d) - query(Query::GlobalOffset, d)
            };
            let scalar = self.index_type();
            let id = self.define(id.to(scalar));
            self.ids.global.push(id);
        }
        self.ids.all = self.ids.global.clone();
        self.ids.column = Some(self.ids.global[0].clone());
        self.declare_linear_id(self.ids.global.clone(), Query::GlobalSize, Query::GlobalLinearId);
        if self.features.groups {
            let scalar = self.index_type();
            let local: Vec<_> =
                (0..dimensions).map(|d| self.define(query(Query::LocalId, d).to(scalar))).collect();
            self.ids.all.extend(local.clone());
            self.ids.column = Some(local[0].clone());
            self.declare_linear_id(local, Query::LocalSize, Query::LocalLinearId);
        }
        if self.features.collectives == Some(Party::SubGroup) {
            self.ids.all.extend([query(Query::SubGroupLocalId, 0), query(Query::SubGroupId, 0)]);
        }
    }

    fn declare_linear_id(&mut self, mut ids: Vec<Expression>, size: Query, builtin: Query) {
        let mut linear = ids.pop().expect("a range has a dimension");
        while let Some(id) = ids.pop() {
            let size = match size == Query::GlobalSize && self.chance(60) {
                true => self.size(self.kernel.range.global[ids.len()]),
                false => Expression::query(size, ids.len()),
            };
            linear = linear * size + id;
        }
        if self.chance(15) {
            linear = Expression::query(builtin, 0).to(self.features.index_type);
        }
        let linear = self.define(linear);
        self.ids.linear.push(linear.clone());
        self.ids.all.push(linear);
    }

    fn declare_parameters(&mut self) {
        for _ in 0..3 {
            let scalar =
                self.pick(&[Scalar::Int, Scalar::Int, Scalar::Uint, Scalar::Uchar, Scalar::Long]);
            let value = self.random.usize(..7);
            let count = self.parameter(scalar, value.into());
            self.small.push((count, Shape::Uniform));
        }
        if self.features.groups {
            let dimension = self.random.usize(..self.kernel.range.global.len());
            let queries = [Query::GroupId, Query::GroupCount];
            self.small.extend(queries.map(|q| (Expression::query(q, dimension), Shape::Uniform)));
        }
    }

    fn new_array(&mut self, space: Space, scalar: Scalar, length: usize, usage: Usage) -> usize {
        let modulus = if scalar.is_real() { 401 } else { self.pick(&[5, 100, 1 << 64, 1 << 64]) };
        let fill = Fill { salt: self.random.u64(..1_000_000), modulus };
        let declaration = match space {
            Space::Local if self.chance(30) => Declaration::Argument,
            Space::Private if self.chance(30) => Declaration::Member,
            _ => Declaration::Plain,
        };
        self.kernel.arrays.push(Array { space, scalar, length, declaration, fill });
        self.usages.push(usage);
        self.usages.len() - 1
    }

    fn owned(&mut self, slots: usize) -> Usage {
        let shift = self.random.usize(1..4);
        let orders = [
            Order::Reversed,
            Order::Transposed,
            Order::Shifted(shift),
            Order::Wrapped(250 - shift),
        ];
        let order = if self.features.hashes && self.chance(20) {
            Order::Hashed(self.hash())
        } else if self.chance(60) {
            Order::Plain
        } else {
            self.pick(&orders)
        };
        Usage::Owned { slots, interleaved: self.chance(60), order }
    }

    fn atomic_usage(&mut self) -> (Scalar, Usage) {
        use Atomic::*;
        match self.pick(&[Add, Add, Add, Subtract, Min, Max, And, Or, Xor, Ticket, Ticket]) {
            Ticket => (Scalar::Uint, Usage::Atomic(Ticket)),
            atomic => (self.pick(&[Scalar::Int, Scalar::Uint]), Usage::Atomic(atomic)),
        }
    }

    fn declare_arrays(&mut self) {
        for count in 0..self.random.usize(1..4) {
            let (scalar, slots) = (self.scalar(), self.pick(&[1, 1, 1, 2, 3, 4, 5, 8]));
            match self.chance(12) {
                true => self.new_array(Space::Constant, scalar, 4096, Usage::Shared),
                false => self.new_array(Space::Global, scalar, BUFFER_LIMIT, Usage::Shared),
            };
            let (scalar, usage) = (self.scalar(), self.owned(slots));
            let owner = self.new_array(Space::Global, scalar, BUFFER_LIMIT, usage);
            if self.features.aliases && (count == 0 || self.chance(10)) {
                self.declare_alias(owner);
            }
        }
        if self.chance(20) {
            let (scalar, usage) = self.atomic_usage();
            self.new_array(Space::Global, scalar, 16, usage);
        }
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 2, 3]) {
            let (scalar, length) = (self.scalar(), self.pick(&[1, 2, 3, 4, 5, 8, 9, 16, 20]));
            self.new_array(Space::Private, scalar, length, Usage::Private);
        }
        for _ in 0..if self.features.barriers { self.random.usize(1..3) } else { 0 } {
            let scalar = if self.chance(30) { Scalar::Uint } else { self.scalar() };
            let length = self.group_items() * self.pick(&[1, 1, 2, 3]) + self.pick(&[0, 0, 1, 4]);
            self.new_array(Space::Local, scalar, length, Usage::Shared);
        }
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let can_roam = |array: &Array, usage| match usage {
                Usage::Shared => array.space == Space::Global,
                _ => usage == Usage::Private,
            };
            if let Some(target) = self.pick_array(can_roam) {
                let generic = self.chance(25);
                self.kernel.pointers.push(Pointer { target, generic });
            }
        }
    }

    fn declare_variables(&mut self) {
        for count in 0..self.random.usize(3..8) {
            let shape = if count == 0 || self.chance(20) { Shape::Uniform } else { Shape::Varying };
            let shape = if count == 1 { Shape::Varying } else { shape };
            let ty = Type { scalar: self.scalar(), lanes: self.lanes() };
            let first_shape = if self.chance(25) { Shape::Uniform } else { shape };
            let value = self.value(ty, first_shape, 1);
            self.define(value);
            self.data.push((self.kernel.variables.len() - 1, shape));
        }
    }
}
