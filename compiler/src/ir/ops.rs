//! What an instruction can do. No operation traps, apart from an access to a bad address.

use super::{Callee, Data, Storage, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Leaves stand in no block, and may be used anywhere.
    /// Zero-extended.
    Const(u64),
    Data(Data),
    Parameter(u32),
    Storage(Storage),
    /// Only in a kernel.
    Query(Query),
    /// A lane's column in its packet, as an `i32`. Only in a work-group function.
    Column,
    /// A lane's row in its packet, likewise.
    Row,

    /// A block's parameter.
    Phi,
    /// `no_overflow` is a fact: no work-item that runs the operation has a signed overflow in it.
    Binary {
        op: Binary,
        no_overflow: bool,
    },
    Compare(Compare),
    Select,
    Cast(Cast),
    Math(Math),
    /// A pointer plus `scale` times a signed index. An `i32` index promises that the offset is
    /// below 2^30 in size wherever the result is accessed, so it cannot wrap between lanes.
    Offset {
        scale: i64,
        in_bounds: bool,
    },

    Load(Access),
    /// Address, value.
    Store(Access),
    /// Address, then the operands. Gives the old value.
    Atomic(Atomic, Access),
    Fence,
    /// Destination, source, `i64` size. They may overlap.
    Copy,
    /// Destination, byte, `i64` size.
    Fill,
    Call {
        callee: Callee,
        pure: bool,
    },
    /// Function, host, service, data.
    HostCall,
    /// Only in a kernel.
    Barrier,
    SubGroup(SubGroup),
    /// A variable holds one value for all lanes.
    Get(Variable),
    /// Takes the value of any active lane.
    Set(Variable),
    /// Tells a debugger the address of the source variable with this number.
    Watch(u32),
}

impl Op {
    pub fn is_leaf(self) -> bool {
        use Op::*;
        matches!(self, Const(_) | Data(_) | Parameter(_) | Storage(_) | Query(_) | Column | Row)
    }

    /// Whether the result depends on the operands alone, and nothing else happens.
    pub fn is_arithmetic(self) -> bool {
        use Op::*;
        matches!(self, Binary { .. } | Compare(_) | Select | Cast(_) | Math(_) | Offset { .. })
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        match self {
            Self::Load(access) => access.volatile,
            Self::Call { pure, .. } => !pure,
            Self::SubGroup(op) => op == SubGroup::Barrier,
            Self::Get(_) | Self::Phi => false,
            _ => !self.is_leaf() && !self.is_arithmetic(),
        }
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => Some(access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => Some(access),
            _ => None,
        }
    }
}

impl From<Binary> for Op {
    fn from(op: Binary) -> Self {
        Self::Binary { op, no_overflow: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    GlobalId(usize),
    GlobalSize(usize),
    GlobalOffset(usize),
    LocalId(usize),
    LocalSize(usize),
    EnqueuedSize(usize),
    GroupId(usize),
    GroupCount(usize),
    LinearId,
    Dimensions,
    /// The scalar at this offset in the argument block.
    Argument(u32),
    /// The buffer whose address is at this offset.
    Buffer(u32),
    /// The image descriptor whose address is at this offset.
    Image(u32),
    /// The field at the second offset in that descriptor.
    ImageField(u32, u32),
    /// The `local` buffer whose place is at this offset.
    LocalArgument(u32),
    /// The address of this offset in the argument block.
    ArgumentAddress(u32),
    Globals,
    GroupScratch,
    LocalBlock,
    LocalBytes,
    PrivateBlock,
    PrivateBytes,
    HostFunction,
    Host,
}

impl Query {
    pub fn is_item_id(self) -> bool {
        matches!(self, Self::GlobalId(_) | Self::LocalId(_) | Self::LinearId)
    }
}

/// The first four also serve floating point, where division is `SDiv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

impl Binary {
    pub fn divides(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }

    pub fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::SDiv | Self::SRem | Self::AShr)
    }
}

/// True for the outcomes whose bits are set. Integers are never unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compare {
    pub outcomes: u8,
    pub signed: bool,
}

impl Compare {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;

    pub const EQ: Self = Self::unsigned(Self::EQUAL);
    pub const NE: Self = Self::unsigned(Self::LESS | Self::GREATER);
    pub const LT: Self = Self::signed(Self::LESS);
    pub const GT: Self = Self::signed(Self::GREATER);
    pub const GE: Self = Self::signed(Self::GREATER | Self::EQUAL);
    pub const BELOW: Self = Self::unsigned(Self::LESS);
    pub const NAN: Self = Self::signed(Self::UNORDERED);

    pub const fn signed(outcomes: u8) -> Self {
        Self { outcomes, signed: true }
    }

    pub const fn unsigned(outcomes: u8) -> Self {
        Self { outcomes, signed: false }
    }

    /// The same test with the operands exchanged.
    pub fn mirrored(self) -> Self {
        let kept = self.outcomes & (Self::EQUAL | Self::UNORDERED);
        let moved = (self.outcomes & Self::GREATER) << 1 | (self.outcomes & Self::LESS) >> 1;
        Self { outcomes: kept | moved, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    /// A sign extension of an id, which wraps in no lane.
    Widen,
    /// The same bits as another type, pointers included.
    Bits,
    /// Between floating-point types.
    Float,
    FromSigned,
    FromUnsigned,
    /// The result is arbitrary when out of range.
    ToSigned,
    ToUnsigned,
}

/// Operands and result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Neg,
    FAbs,
    CopySign,
    Sqrt,
    Fma,
    Floor,
    Ceil,
    Trunc,
    Nearest,
    Abs,
    SMin,
    SMax,
    UMin,
    UMax,
    PopCount,
    LeadingZeros,
    TrailingZeros,
    ByteSwap,
    BitReverse,
    FunnelLeft,
    FunnelRight,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// Whether the address is a multiple of the size.
    pub aligned: bool,
    pub volatile: bool,
    /// A store that need not leave its data in a cache.
    pub streaming: bool,
}

impl Access {
    pub const fn plain(space: Space) -> Self {
        Self { space, aligned: true, volatile: false, streaming: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Other threads may see it.
    Shared,
    /// Nothing writes to it during the launch.
    Constant,
    /// In the local or private block, which belongs to this thread and has margins.
    Owned,
}

/// All are sequentially consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Store,
    Exchange,
    /// Expected, then new.
    CompareExchange,
    Update(Fold),
    Subtract,
}

/// A way to combine two integers or two floating-point numbers. The order is that of the
/// `FOLD_` constants in the kernellib.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Add,
    Mul,
    Min,
    Max,
    UMin,
    UMax,
    And,
    Or,
    Xor,
}

impl Fold {
    pub const ALL: [Self; 9] = {
        use Fold::*;
        [Add, Mul, Min, Max, UMin, UMax, And, Or, Xor]
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubGroup {
    Ballot,
    Barrier,
    /// Value, lane.
    Shuffle,
    Reduce {
        fold: Fold,
        cluster: u32,
    },
    Scan {
        fold: Fold,
        inclusive: bool,
    },
}
