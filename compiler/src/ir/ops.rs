//! What each operation means. The back ends, the analyses and the verifier all rest on this page.
//!
//! Idle lanes compute with junk, so every operation is defined for every input: there is no poison,
//! and nothing traps but an access to a bad address. Integers wrap. Floating point is IEEE 754,
//! rounding to nearest; only the sign and payload of a NaN are open. Where a result is said to be
//! *arbitrary*, it is some value of its type.

use strum::{Display, EnumString};

use super::{Callee, Data, Storage, Variable};

/// An operation. Those up to `Row` are *leaves*: they stand in no block, and may be used anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits, zero-extended to the type.
    Const(u64),
    /// The address of read-only data.
    Data(Data),
    /// The function's parameter with this index.
    Parameter(u32),
    /// The address of a variable in memory: for private memory, the work-item's own.
    Storage(Storage),
    /// A fact of the launch or of the work-item. Only in a kernel.
    Query(Query),
    /// A lane's column in its packet, as an `i32`. Only in a work-group function.
    Column,
    /// A lane's row in its packet, likewise.
    Row,

    /// A block's parameter: what the edge that was taken passes for it.
    Phi,
    /// Two operands and a result of one type.
    Binary {
        op: Binary,
        /// A fact, not a licence: no work-item that runs the operation has a signed overflow in it.
        no_overflow: bool,
    },
    /// Two operands of one type, and a truth value.
    Compare(Compare),
    /// The second operand if the first is true, and else the third.
    Select,
    /// One operand, as another type.
    Cast(Cast),
    /// Operands and a result of one type.
    Math(Math),
    /// A pointer plus `scale` times a signed index, modulo 2^64.
    ///
    /// With an `i32` index, the offset is below 2^30 in size in each work-item that accesses memory
    /// through the result. In any other work-item the result is arbitrary.
    Offset {
        scale: i64,
        /// Wherever the result is accessed, both pointers are in one object.
        in_bounds: bool,
    },

    /// Reads from an address.
    Load(Access),
    /// Writes the second operand to the address that is the first.
    Store(Access),
    /// Address, then the operands. Gives the old value.
    Atomic(Atomic, Access),
    /// A sequentially consistent fence.
    Fence,
    /// Destination, source, `i64` size. They may overlap.
    Copy,
    /// Destination, byte, `i64` size.
    Fill,
    /// Calls a function of the program.
    Call {
        callee: Callee,
        /// Whether the result depends on the operands alone, and nothing else happens.
        pure: bool,
        /// Whether the callee is also lanewise: it maps floats to a float with no loop and no
        /// memory, so that any operands are safe, and a vector of them can go in one call.
        lanewise: bool,
    },
    /// Function, host, service, data: a `frame::HostCall`.
    HostCall,
    /// Waits for all the work-items of the group that have not returned. Only in a kernel.
    Barrier,
    /// An operation on the active lanes of the packet.
    SubGroup(SubGroup),
    /// Reads a variable, which holds one value for all lanes. It must have been set.
    Get(Variable),
    /// Gives a variable the operand's value in any one active lane.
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

    /// Whether the operation must run even if nothing uses its result.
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

/// What a kernel can ask. The first eight are OpenCL C's work-item functions, for one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Query {
    GlobalId(usize),
    GlobalSize(usize),
    GlobalOffset(usize),
    LocalId(usize),
    LocalSize(usize),
    EnqueuedSize(usize),
    GroupId(usize),
    GroupCount(usize),
    /// The work-item's number in its group.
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
    /// The block of program-scope variables.
    Globals,
    /// The memory of the work-group functions, such as reductions.
    GroupScratch,
    // The rest are the parameters of `frame::Entry`, and fields of `frame::Frame`.
    LocalBlock,
    LocalBytes,
    PrivateBlock,
    PrivateBytes,
    HostFunction,
    Host,
    /// The thread's `check::Ledger`.
    Ledger,
}

impl Query {
    /// Whether the answer differs between the work-items of a group.
    pub fn is_item_id(self) -> bool {
        matches!(self, Self::GlobalId(_) | Self::LocalId(_) | Self::LinearId)
    }
}

/// Integer division rounds towards zero. Its result is arbitrary for a divisor of zero, and for the
/// lowest number over -1. A shift takes its amount modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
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
    FAdd,
    FSub,
    FMul,
    FDiv,
}

impl Binary {
    pub fn divides_integers(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }

    pub fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::SDiv | Self::SRem | Self::AShr)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv)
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

/// A conversion. Those to floating point round to nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Cast {
    Trunc,
    #[strum(serialize = "zext")]
    ZExt,
    #[strum(serialize = "sext")]
    SExt,
    /// A sign extension of an id, which wraps in no lane, not even an idle one.
    Widen,
    /// The same bits as another type, pointers included.
    Bits,
    /// Between floating-point types.
    Float,
    FromSigned,
    FromUnsigned,
    /// Rounds towards zero. The result is arbitrary for NaN, and when out of range.
    ToSigned,
    /// Likewise.
    ToUnsigned,
}

/// Those up to `Nearest` are IEEE 754's operations, and the rest work on integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Math {
    FNeg,
    FAbs,
    CopySign,
    Sqrt,
    /// One over an `f32`, and one over its root, to 14 bits. Only on a CPU that has such estimates,
    /// and the bits are that CPU's.
    EstimateRecip,
    EstimateRsqrt,
    Fma,
    Floor,
    Ceil,
    /// Rounds towards zero.
    FTrunc,
    /// Rounds to the nearest integer, and ties to even.
    Nearest,
    /// The lowest number gives itself.
    Abs,
    SMin,
    SMax,
    UMin,
    UMax,
    PopCount,
    /// Zero gives the width.
    LeadingZeros,
    /// Likewise.
    TrailingZeros,
    ByteSwap,
    BitReverse,
    /// The high half of the first two operands, joined and shifted by the third modulo the width.
    FunnelLeft,
    /// The low half, likewise.
    FunnelRight,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
}

impl Math {
    pub fn operand_count(self) -> usize {
        use Math::*;
        match self {
            Fma | FunnelLeft | FunnelRight => 3,
            CopySign | SMin | SMax | UMin | UMax | SAddSat | UAddSat | SSubSat | USubSat => 2,
            _ => 1,
        }
    }

    pub fn is_float(self) -> bool {
        self as u8 <= Self::Nearest as u8
    }
}

/// What is known of a load, a store or an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// Whether the address is a multiple of the size.
    pub aligned: bool,
    /// Whether the access happens each time, in order with the other volatile ones.
    pub volatile: bool,
    /// A store that need not leave its data in a cache.
    pub streaming: bool,
}

impl Access {
    pub const fn plain(space: Space) -> Self {
        Self { space, aligned: true, volatile: false, streaming: false }
    }
}

/// Who else may touch the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    /// Other threads may.
    Shared,
    /// Nothing writes to it during the launch.
    Constant,
    /// No other thread: it is in the local or the private block, which have margins.
    Owned,
}

/// All are sequentially consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Atomic {
    Load,
    Store,
    Exchange,
    /// Expected, then new.
    CompareExchange,
    /// Folds the operand into the memory.
    Update(Fold),
    Subtract,
}

/// A way to combine two integers or two floating-point numbers. `Min` and `Max` are signed, and
/// prefer a number to a NaN. The order is that of the `FOLD_` constants in the kernellib.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Fold {
    #[default]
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

/// A sub-group is a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum SubGroup {
    /// A bit for each active lane whose operand is not zero.
    Ballot,
    /// Keeps accesses from moving across it.
    Barrier,
    /// The first operand in the lane that the second names, modulo the width. It is arbitrary if that
    /// lane is idle.
    Shuffle,
    /// The fold over the active lanes in the lane's aligned run of `cluster`.
    Reduce { fold: Fold, cluster: u32 },
    /// The fold over the active lanes before this one.
    Scan { fold: Fold, inclusive: bool },
}
