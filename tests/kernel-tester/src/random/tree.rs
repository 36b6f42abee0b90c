//! The syntax tree of a random kernel.

use crate::job::Range;
use crate::number::{Number, Scalar, hash};

#[derive(Clone, Debug)]
pub struct Kernel {
    pub range: Range,
    /// Whether a range that allows it is compiled for uniform groups alone.
    pub promises_uniform_groups: bool,
    pub sub_group_size: usize,
    /// Scalar arguments.
    pub parameters: Vec<(Scalar, Number)>,
    /// All are declared at the top, and start as zero.
    pub variables: Vec<Type>,
    pub arrays: Vec<Array>,
    pub pointers: Vec<Pointer>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }
}

impl Type {
    pub fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
}

#[derive(Clone, Debug)]
pub struct Array {
    pub space: Space,
    pub scalar: Scalar,
    /// For a buffer this is a limit: it is made just as long as the kernel needs.
    pub length: usize,
    pub declaration: Declaration,
    /// Local arrays have no initial contents.
    pub fill: Fill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declaration {
    Plain,
    /// A local array that the host sizes.
    Argument,
    /// A private array inside the kernel's struct.
    Member,
    /// A second way to the buffer of the array `owner`, from its element `offset` on.
    Alias {
        owner: usize,
        offset: usize,
        route: Route,
    },
}

/// How a kernel comes by a second pointer into a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    SameBuffer,
    OverlappingBuffer,
    SubBuffer,
    StructArgument,
    IntegerArgument,
    /// Loaded from a buffer of pointers.
    PointerBuffer,
    /// Loaded from a constant buffer of integers.
    IntegerBuffer,
    /// Computed from the first pointer, and kept in private memory.
    VolatileVariable,
    /// Computed from the first pointer, as an integer.
    IntegerRoundTrip,
}

/// Element `i` is `hash(i + salt) % modulus`. Reals are centred on zero, in eighths.
#[derive(Clone, Copy, Debug)]
pub struct Fill {
    pub salt: u64,
    pub modulus: i128,
}

impl Array {
    pub fn is_buffer(&self) -> bool {
        matches!(self.space, Space::Global | Space::Constant)
    }

    pub fn initial(&self, index: usize) -> Number {
        let Fill { salt, modulus } = self.fill;
        let value = i128::from(hash(index as u64 + salt)) % modulus;
        self.scalar.cast(match self.scalar.is_real() {
            true => Number::Real((value - modulus / 2) as f64 / 8.0),
            false => Number::Integer(value),
        })
    }

    /// [`Self::initial`] in the notation of written tests.
    pub fn initial_formula(&self) -> String {
        let Fill { salt, modulus } = self.fill;
        match self.scalar.is_real() {
            true => format!("(hash(i + {salt}) % {modulus} - {}) / 8.0", modulus / 2),
            false => format!("hash(i + {salt}) % {modulus}"),
        }
    }
}

/// Starts at the first element of its `target`, whose element type it has.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub target: usize,
    /// If not, it stays in the address space of `target`.
    pub generic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Array(usize),
    Pointer(usize),
}

/// How an access is written. The index of a vector counts whole vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Function,
    PointerCast,
    /// Of a scalar.
    VolatileLocal,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub ty: Type,
    pub operation: Operation,
    pub operands: Vec<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Constant(Number),
    Variable(usize),
    Parameter(usize),
    /// With a dimension, which some queries ignore.
    Query(Query, usize),
    /// `[index]`
    Load(Base, Access),
    Arithmetic(Arithmetic),
    Compare(Comparison),
    And,
    Or,
    /// `[condition, if true, if false]`
    Choose,
    Convert,
    ConvertSaturating,
    Reinterpret,
    Call(Function),
    /// Lanes of the one operand.
    Swizzle(Vec<usize>),
    /// `[vector, index]`
    Element,
    /// A vector of scalars, or of one scalar repeated.
    Compose,
}

/// An enum whose variants each have a spelling in OpenCL C.
macro_rules! spelled {
    ($name:ident { $($variant:ident = $spelling:literal),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(match self { $(Self::$variant => $spelling),* })
            }
        }
    };
}

spelled!(Query {
    GlobalId = "get_global_id",
    GlobalSize = "get_global_size",
    GlobalOffset = "get_global_offset",
    LocalId = "get_local_id",
    LocalSize = "get_local_size",
    EnqueuedLocalSize = "get_enqueued_local_size",
    GroupId = "get_group_id",
    GroupCount = "get_num_groups",
    GlobalLinearId = "get_global_linear_id",
    LocalLinearId = "get_local_linear_id",
    SubGroupId = "get_sub_group_id",
    SubGroupLocalId = "get_sub_group_local_id",
    SubGroupSize = "get_sub_group_size",
});

impl Query {
    pub fn is_about_sub_groups(self) -> bool {
        matches!(self, Self::SubGroupId | Self::SubGroupLocalId | Self::SubGroupSize)
    }

    pub fn takes_dimension(self) -> bool {
        !self.is_about_sub_groups() && !matches!(self, Self::GlobalLinearId | Self::LocalLinearId)
    }
}

spelled!(Arithmetic {
    Add = "+",
    Subtract = "-",
    Multiply = "*",
    Divide = "/",
    Remainder = "%",
    And = "&",
    Or = "|",
    Xor = "^",
    ShiftLeft = "<<",
    ShiftRight = ">>",
});

spelled!(Comparison {
    Equal = "==",
    Unequal = "!=",
    Less = "<",
    AtMost = "<=",
    Greater = ">",
    AtLeast = ">=",
});

spelled!(Function {
    Min = "min",
    Max = "max",
    Clz = "clz",
    Popcount = "popcount",
    Rotate = "rotate",
    MulHi = "mul_hi",
    AddSat = "add_sat",
    SubSat = "sub_sat",
    Hadd = "hadd",
    // A function of the program's own, which is never inlined.
    Scramble = "scramble",
    Negate = "-",
    Fabs = "fabs",
    Floor = "floor",
    Rint = "rint",
    Trunc = "trunc",
    Sqrt = "sqrt",
    Copysign = "copysign",
    Nextafter = "nextafter",
    Fma = "fma",
});

// Each gives the same result in any order. A `Ticket` increments one element, and adds the value
// that it got, plus its operand, to the next.
spelled!(Atomic {
    Add = "atomic_add",
    Subtract = "atomic_sub",
    Min = "atomic_min",
    Max = "atomic_max",
    And = "atomic_and",
    Or = "atomic_or",
    Xor = "atomic_xor",
    Ticket = "atomic_inc",
});

spelled!(Party { Group = "work_group", SubGroup = "sub_group" });

spelled!(Collective {
    Sum = "reduce_add",
    Min = "reduce_min",
    Max = "reduce_max",
    InclusiveSum = "scan_inclusive_add",
    ExclusiveSum = "scan_exclusive_add",
    InclusiveMax = "scan_inclusive_max",
    Any = "any",
    All = "all",
    Broadcast = "broadcast",
    Shuffle = "shuffle",
});

#[derive(Clone, Debug)]
pub struct Statement {
    pub action: Action,
    pub operands: Vec<Expression>,
    pub blocks: Vec<Vec<Statement>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// `[value]`, to a variable or to one lane of it.
    Assign(usize, Option<usize>),
    /// `[index, value]`, to an element of a vector variable.
    AssignElement(usize),
    /// `[index, value]`
    Store(Base, Access),
    /// `[offset]` from a base, to a pointer.
    Point(usize, Base),
    /// `[index, value]`, on an array.
    Atomic(Atomic, usize),
    /// Copies the struct to its spare, or back.
    CopyStruct {
        restore: bool,
    },
    /// `[condition]`, and two blocks.
    If,
    /// `[first value, condition, next value]`, and the body.
    Loop {
        counter: usize,
        tests_first: bool,
    },
    /// `[selector]`, and a block for each label. None is the default.
    Switch(Vec<Option<i32>>),
    Break,
    Continue,
    Return,
    Goto(usize),
    Label(usize),
    /// It always orders local memory.
    Barrier {
        orders_global: bool,
    },
    /// `[value]` or `[value, source]`, to a variable.
    Collective(Party, Collective, usize),
}

impl Statement {
    pub fn new(action: Action, operands: impl Into<Vec<Expression>>) -> Self {
        Self { action, operands: operands.into(), blocks: Vec::new() }
    }

    /// An `if` with no `else`.
    pub fn when(condition: Expression, block: impl Into<Vec<Self>>) -> Self {
        Self::new(Action::If, [condition]).with_blocks([block.into(), Vec::new()])
    }

    pub fn with_blocks(self, blocks: impl Into<Vec<Vec<Statement>>>) -> Self {
        Self { blocks: blocks.into(), ..self }
    }
}

impl Kernel {
    /// Every statement in source order. A statement's place in this list is its number.
    pub fn statements(&self) -> Vec<&Statement> {
        fn add<'a>(block: &'a [Statement], all: &mut Vec<&'a Statement>) {
            for statement in block {
                all.push(statement);
                statement.blocks.iter().for_each(|block| add(block, all));
            }
        }
        let mut all = Vec::new();
        add(&self.body, &mut all);
        all
    }

    pub fn replace(&mut self, number: usize, replacement: Vec<Statement>) {
        fn visit(block: &mut Vec<Statement>, to_skip: &mut usize, new: &[Statement]) -> bool {
            (0..block.len()).any(|index| {
                if *to_skip == 0 {
                    block.splice(index..=index, new.iter().cloned());
                    return true;
                }
                *to_skip -= 1;
                block[index].blocks.iter_mut().any(|block| visit(block, to_skip, new))
            })
        }
        assert!(visit(&mut self.body, &mut { number }, &replacement), "no statement {number}");
    }

    /// The array that owns the memory of this one, and the element at which this one starts.
    pub fn storage(&self, array: usize) -> (usize, usize) {
        match self.arrays[array].declaration {
            Declaration::Alias { owner, offset, .. } => (owner, offset),
            _ => (array, 0),
        }
    }
}

impl Expression {
    pub fn new(ty: impl Into<Type>, operation: Operation, operands: impl Into<Vec<Self>>) -> Self {
        Self { ty: ty.into(), operation, operands: operands.into() }
    }

    pub fn constant(ty: impl Into<Type>, value: i128) -> Self {
        let ty = ty.into();
        Self::new(ty, Operation::Constant(ty.scalar.cast(Number::Integer(value))), [])
    }

    pub fn query(query: Query, dimension: usize) -> Self {
        let scalar = if query.is_about_sub_groups() { Scalar::Uint } else { Scalar::Ulong };
        Self::new(scalar, Operation::Query(query, dimension), [])
    }

    /// Converts each lane.
    pub fn to(self, scalar: Scalar) -> Self {
        match self.ty.scalar == scalar {
            true => self,
            false => Self::new(self.ty.with_scalar(scalar), Operation::Convert, [self]),
        }
    }

    /// The other operand takes this one's type.
    pub fn apply(self, arithmetic: Arithmetic, other: impl Operand) -> Self {
        let (ty, other) = (self.ty, other.like(&self));
        Self::new(ty, Operation::Arithmetic(arithmetic), [self, other])
    }

    pub fn call(self, function: Function, other: impl Operand) -> Self {
        let (ty, other) = (self.ty, other.like(&self));
        Self::new(ty, Operation::Call(function), [self, other])
    }

    pub fn compare(self, comparison: Comparison, other: impl Operand) -> Self {
        let scalar = if self.ty.lanes == 1 { Scalar::Int } else { self.ty.scalar.signed() };
        let (ty, other) = (self.ty.with_scalar(scalar), other.like(&self));
        Self::new(ty, Operation::Compare(comparison), [self, other])
    }

    pub fn and(self, other: Self) -> Self {
        Self::new(Scalar::Int, Operation::And, [self, other])
    }

    pub fn or(self, other: Self) -> Self {
        Self::new(Scalar::Int, Operation::Or, [self, other])
    }

    pub fn choose(self, if_true: Self, if_false: Self) -> Self {
        Self::new(if_true.ty, Operation::Choose, [self, if_true, if_false])
    }
}

pub trait Operand {
    fn like(self, model: &Expression) -> Expression;
}

impl Operand for Expression {
    fn like(self, model: &Expression) -> Expression {
        self.to(model.ty.scalar)
    }
}

impl Operand for usize {
    fn like(self, model: &Expression) -> Expression {
        Expression::constant(model.ty, self as i128)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $arithmetic:ident),*) => {$(
        impl<T: Operand> std::ops::$operator<T> for Expression {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.apply(Arithmetic::$arithmetic, other)
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr ShiftRight
);
