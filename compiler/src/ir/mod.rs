//! The compiler's own form of a kernel: SSA over scalars, with block parameters in place of phis.
//!
//! LLVM's C API has no dominator tree, loop info or cloning, so barriers and lanes are worked out
//! here, in safe Rust, and both back ends start from the result. Source vectors and aggregates
//! have been split into their scalars. `ops.rs` says what each operation means, and `verify.rs` what
//! holds of a function.

pub mod bits;
mod builder;
pub mod graph;
mod ops;
pub mod text;
pub mod verify;

use cranelift_codegen::entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use builder::Builder;
pub use ops::*;

macro_rules! entities {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
entities!(Value "v", Block "b", Variable "var", Storage "storage", Data "data", Callee "fn");
entities!(Location "line");

/// Every function starts here. No edge leads to it.
pub const ENTRY: Block = Block(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Float(u32),
    Ptr,
}

pub const BOOL: Type = Type::Int(1);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Int(bits) | Self::Float(bits) => bits,
            Self::Ptr => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// Whether machines have registers of just this size.
    pub fn is_native(self) -> bool {
        matches!(self.bits(), 8 | 16 | 32 | 64)
    }

    /// The signed number that the low bits of `number` stand for in this type.
    pub fn wrap(self, number: i64) -> i64 {
        let spare = 64 - self.bits().clamp(1, 64);
        number << spare >> spare
    }
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: SmallVec<[Value; 3]>,
    pub ty: Type,
    pub location: Location,
}

impl Inst {
    pub fn divides_integers(&self) -> bool {
        matches!(self.op, Op::Binary { op, .. } if op.divides_integers())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: Block,
    pub args: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(to: Block) -> Self {
        Self { to, args: Vec::new() }
    }
}

/// How a block ends. With no edge it returns `value`, and with one it jumps. With two, it takes the
/// first if `value` is true.
#[derive(Clone, Debug, Default)]
pub struct Terminator {
    pub value: Option<Value>,
    pub edges: Vec<Edge>,
    /// The number of an edge that is hardly ever taken.
    pub rare: Option<usize>,
    pub location: Location,
}

impl Terminator {
    pub fn condition(&self) -> Option<Value> {
        self.value.filter(|_| self.edges.len() == 2)
    }

    pub fn operands(&self) -> impl Iterator<Item = Value> {
        self.value.into_iter().chain(self.edges.iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.value.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub body: Vec<Value>,
    pub terminator: Terminator,
}

/// A variable in memory.
#[derive(Clone, Copy, Debug)]
pub struct StorageData {
    pub bytes: u64,
    pub align: u64,
    pub kind: StorageKind,
}

impl StorageData {
    /// For private memory, the distance from one lane's first byte to the next lane's.
    pub fn lane_bytes(self) -> Option<u64> {
        match self.kind {
            StorageKind::Local => None,
            StorageKind::Private => Some(self.bytes.max(1).next_multiple_of(self.align)),
            StorageKind::Interleaved(element) => Some(element.into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageKind {
    Local,
    Private,
    /// Private, laid out `[element][lane]` in elements of this many bytes.
    Interleaved(u32),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Type>,
    pub result: Type,
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub variables: PrimaryMap<Variable, Type>,
    pub storage: PrimaryMap<Storage, StorageData>,
    /// By the value that is their address.
    pub globals: FxHashMap<Value, Global>,
}

/// A constant of zeros in a kernel that is to be checked. A volatile load from it gives the value of
/// a variable that was never written, and a store of its address says that all of one never was.
pub const UNWRITTEN_MARK: &str = "ferrocl.unwritten";
/// Another. A volatile load from it stands for a fence, whose flags are the load's offset.
pub const FENCE_MARK: &str = "ferrocl.fences";

/// A `local`, `constant` or program-scope variable.
#[derive(Clone, Debug)]
pub struct Global {
    pub symbol: String,
    pub bytes: u64,
}

impl Function {
    pub fn new(name: String, parameters: Vec<Type>, result: Type) -> Self {
        Self {
            name,
            parameters,
            result,
            values: PrimaryMap::new(),
            blocks: [BlockData::default()].into_iter().collect(),
            variables: PrimaryMap::new(),
            storage: PrimaryMap::new(),
            globals: FxHashMap::default(),
        }
    }

    /// The bits of a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// An integer constant as a signed number.
    pub fn number(&self, value: Value) -> Option<i64> {
        let ty = self[value].ty;
        self.constant(value).filter(|_| ty.bits() <= 64).map(|bits| ty.wrap(bits as i64))
    }

    /// Whether `amount` is plainly below the width of its type.
    pub fn is_shift_amount(&self, amount: Value) -> bool {
        let inst = &self[amount];
        let bound = match inst.op {
            Op::Binary { op: Binary::And, .. } => inst.args[1],
            _ => amount,
        };
        self.constant(bound).is_some_and(|bound| bound < inst.ty.bits().into())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let location = Location::default();
        let param = self.values.push(Inst { op: Op::Phi, args: SmallVec::new(), ty, location });
        self.blocks[block].params.push(param);
        param
    }

    /// Every instruction that stands in a block.
    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(|block| block.body.iter().copied())
    }

    /// The block that defines each value. Leaves have none.
    pub fn defining_blocks(&self) -> SecondaryMap<Value, Option<Block>> {
        let mut definitions = SecondaryMap::new();
        for (block, data) in self.blocks.iter() {
            for &value in data.params.iter().chain(&data.body) {
                definitions[value] = Some(block);
            }
        }
        definitions
    }

    /// Every value that `block` reads.
    pub fn operands(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.blocks[block];
        let of_body = data.body.iter().flat_map(|&value| self[value].args.iter().copied());
        of_body.chain(data.terminator.operands())
    }

    /// What each edge into `block` passes for its parameter number `index`.
    pub fn incoming<'a>(
        &'a self,
        graph: &'a graph::Graph,
        block: Block,
        index: usize,
    ) -> impl Iterator<Item = Value> + 'a {
        let edges =
            graph[block].predecessors.iter().flat_map(|&from| &self.blocks[from].terminator.edges);
        edges.filter(move |edge| edge.to == block).map(move |edge| edge.args[index])
    }

    /// Whether only rare edges lead to `block`.
    pub fn is_rare(&self, graph: &graph::Graph, block: Block) -> bool {
        graph[block].predecessors.iter().all(|&from| {
            let terminator = &self.blocks[from].terminator;
            terminator.rare.is_some_and(|rare| terminator.edges[rare].to == block)
        })
    }

    /// The type that a load, a store or an atomic moves.
    pub fn accessed_type(&self, access: Value) -> Type {
        match self[access].op {
            Op::Store(_) | Op::Atomic(Atomic::Store, _) => self[self[access].args[1]].ty,
            _ => self[access].ty,
        }
    }
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

/// Read-only bytes.
#[derive(Clone, Debug, Default)]
pub struct DataObject {
    pub bytes: Vec<u8>,
    pub align: u64,
    /// In order of their place.
    pub pointers: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub at: usize,
    pub to: Data,
    pub offset: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

/// A kernel with all that it reaches.
#[derive(Clone, Debug)]
pub struct Program {
    pub kernel: Function,
    /// Plain scalar functions that know nothing of work-items.
    pub callees: PrimaryMap<Callee, Function>,
    pub data: PrimaryMap<Data, DataObject>,
    /// The default location stands for an unknown line.
    pub lines: PrimaryMap<Location, SourceLine>,
}

impl Program {
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.callees.values().chain([&self.kernel])
    }
}
