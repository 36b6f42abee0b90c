//! The conversation between the driver and a compiler process.
//!
//! The driver starts `ferrocl-compiler --serve` with a stream socket as its standard input. It
//! sends a [`Request`] and reads a [`Response`], one at a time. No request depends on an earlier
//! one, and the compiler exits as soon as the socket closes.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::options::BuildOptions;
use crate::signature::{KernelSignature, ProgramSignature};
use crate::specialization::Specialization;
use crate::target::Target;

/// What the driver asks of the compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "one request exists at a time")]
pub enum Request {
    /// Runs a front end.
    Compile(CompileRequest),
    /// Links objects and libraries.
    Link(LinkRequest),
    /// Makes machine code.
    Generate(GenerateRequest),
}

/// The compiler's answer to one request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Response {
    /// Answers `Compile` and `Link`.
    Module(Module),
    /// Answers `Generate`.
    Code(Code),
    /// Answers a request that could not be met.
    Failure {
        /// The build log.
        log: String,
    },
}

/// Asks for one source as neutral IR.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompileRequest {
    /// What to compile.
    pub source: Source,
    /// The options of the build call.
    pub options: BuildOptions,
    /// The application's working directory, as the bytes of its path.
    pub directory: ByteBuf,
    /// Also link the result by itself, as `clBuildProgram` does.
    pub executable: bool,
    /// The device's OpenCL C extensions and feature macros, by name.
    pub language_features: Vec<String>,
}

/// A program as the application gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    /// OpenCL C, or C++ for OpenCL.
    OpenClC {
        /// The main file.
        text: ByteBuf,
        /// The embedded headers, each with the name that includes it.
        headers: Vec<(String, ByteBuf)>,
    },
    /// SPIR-V.
    Spirv {
        /// The binary module.
        module: ByteBuf,
        /// The values of specialization constants, by id.
        constants: Vec<(u32, ByteBuf)>,
    },
}

/// Asks for several modules as one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinkRequest {
    /// The neutral IR of each object and library.
    pub modules: Vec<ByteBuf>,
    /// The options of the link call.
    pub options: BuildOptions,
    /// False for a library.
    pub executable: bool,
}

/// CPU-neutral IR, with no builtins linked in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// The bitcode.
    pub ir: ByteBuf,
    /// Present for an executable.
    pub signature: Option<ProgramSignature>,
    /// The build log, with any warnings.
    pub log: String,
    /// Every file that the front end read, or looked for and did not find.
    pub dependencies: Vec<Dependency>,
    /// False if the same request may give another result, as with `__TIME__`.
    pub cacheable: bool,
}

/// A file on which a module depends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    /// As it was looked up: a relative path starts at the working directory.
    pub path: ByteBuf,
    /// The hash of the bytes that were read, or none if there was no such file.
    pub contents: Option<blake3::Hash>,
}

/// Asks for one kernel of an executable as machine code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GenerateRequest {
    /// The executable's neutral IR.
    pub ir: ByteBuf,
    /// The kernel in it.
    pub kernel: KernelSignature,
    /// The CPU to compile for.
    pub target: Target,
    /// The kind of code.
    pub settings: CodeSettings,
    /// Fill in [`Code::listings`].
    pub listings: bool,
}

/// With the IR, the kernel and the target, these determine the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CodeSettings {
    /// How much effort goes into the code.
    pub tier: Tier,
    /// What the code may assume.
    pub specialization: Specialization,
    /// Work-items in a packet, a power of two, in place of the cost model's choice.
    pub width: Option<u32>,
    /// Whether all private memory starts as zero, for `cl_khr_initialize_memory`.
    pub zeroes_private: bool,
    /// Whether optimized code comes with DWARF line tables. They do not change its instructions.
    pub line_tables: bool,
    /// The switches for the compiler's developers.
    pub passes: PassOptions,
}

impl CodeSettings {
    /// Leaves all other choices to the compiler.
    pub fn new(tier: Tier, specialization: Specialization) -> Self {
        Self {
            tier,
            specialization,
            width: None,
            zeroes_private: false,
            line_tables: false,
            passes: PassOptions::default(),
        }
    }
}

/// How the compiler runs its passes. By default it runs them all, and only that.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PassOptions {
    /// Optional passes to leave out.
    pub skipped: Vec<String>,
    /// The passes whose [`PassReport`] has the IR, or `all`.
    pub printed: Vec<String>,
    /// Run the verifiers after each pass.
    pub verify: bool,
    /// Make quick code with LLVM, also where Cranelift could.
    pub quick_with_llvm: bool,
}

/// A trade between the time to compile and the time to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tier {
    /// Scalar code, made as fast as possible.
    Quick,
    /// The best code, vectorized across work-items.
    Optimized,
    /// With the tests of `ferrocl check`, as [`crate::check`] describes.
    Checked,
}

/// One kernel as machine code, with what the driver must know to run it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    /// A shared object, as [`crate::frame`] describes it.
    pub object: ByteBuf,
    /// `Optimized` also where `Quick` was asked for, if the kernel has only one kind of code.
    pub tier: Tier,
    /// Work-items in a packet.
    pub width: u32,
    /// Other widths that may be faster, where the cost model cannot know. The likelier comes first.
    pub rivals: Vec<u32>,
    /// How the code would have a range cut.
    pub tiling: Tiling,
    /// The private memory and the stack that it needs.
    pub memory: MemoryNeeds,
    /// A rough count of cycles for one work-item as scalar code, with loops at a guess.
    pub item_cost: u64,
    /// Whether `item_cost` rests on such a guess.
    pub has_loops: bool,
    /// For quick and checked code, the instructions of one work-item, as a sum.
    pub work: Vec<WorkTerm>,
    /// The scalar arguments that are worth a [`Specialization::fixed`], such as loop bounds.
    pub worth_fixing: Vec<u32>,
    /// Whether it may use a pointer that is not derived from an argument or a variable, such as one
    /// that it loads. Accesses that checked code tells the driver of do not count.
    pub follows_pointers: bool,
    /// Whether it is to run with denormal operands and results flushed to zero.
    pub flushes_denormals: bool,
    /// Present if the request asked for them.
    pub listings: Option<Listings>,
}

/// Instructions that run in each trip of some nested loops.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkTerm {
    /// How many.
    pub instructions: u64,
    /// The loops.
    pub bounds: Vec<LoopBound>,
}

/// A loop that counts up to about the value of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LoopBound {
    /// The argument's index.
    pub argument: u32,
    /// What each trip adds, which is not zero.
    pub step: u64,
}

/// How best to cut the range of a kernel that does not observe its groups. Any cut is right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tiling {
    /// The rows of packets run along dimension 1, not 0.
    pub transposed: bool,
    /// Tiles should be tall, and have rows of no more than this many work-items.
    pub narrow: Option<u32>,
}

/// What one thread needs in order to run a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemoryNeeds {
    /// The bytes of the private block that do not depend on the group's size.
    pub private_fixed: u64,
    /// The bytes of the private block for each work-item of a group.
    pub private_per_item: u64,
    /// An upper bound.
    pub stack: u64,
}

impl MemoryNeeds {
    /// The size of the private block for groups of the enqueued size, or none on overflow.
    pub fn private_bytes(&self, local_size: [u64; 3]) -> Option<u64> {
        let items = local_size.into_iter().try_fold(1, u64::checked_mul)?;
        self.private_per_item.checked_mul(items)?.checked_add(self.private_fixed)
    }
}

/// What `ferrocl dump` and `ferrocl explain` show.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Listings {
    /// The kernel before vectorization.
    pub scalar_ir: String,
    /// The work-group function after it.
    pub vector_ir: String,
    /// The machine code as text.
    pub assembly: String,
    /// What the vectorizer decided, by line.
    pub remarks: Vec<Remark>,
    /// In the order in which they ran.
    pub passes: Vec<PassReport>,
}

/// One step of the compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PassReport {
    /// As [`PassOptions`] takes it.
    pub name: String,
    /// Whether it may be skipped.
    pub optional: bool,
    /// The time that it took.
    pub nanoseconds: u64,
    /// The instructions that it left, or for machine code the bytes.
    pub size: u64,
    /// The IR that it left, if that was asked for.
    pub text: Option<String>,
}

/// A decision of the vectorizer about one line of source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Remark {
    /// The source file.
    pub file: String,
    /// Zero for the kernel as a whole.
    pub line: u32,
    /// The decision.
    pub kind: RemarkKind,
}

/// What a [`Remark`] says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RemarkKind {
    /// A packet is this many work-items of each of this many rows.
    Packet {
        /// The work-items of each row.
        columns: u32,
        /// The rows.
        rows: u32,
    },
    /// The kernel is not vectorized, for this reason.
    Scalar(String),
    /// A load with an address for each lane.
    Gather,
    /// A store with an address for each lane.
    Scatter,
    /// An access that is checked for adjacent addresses before it becomes a gather or a scatter.
    CheckedAccess,
    /// A branch that the lanes of a packet may take differently.
    DivergentBranch,
    /// A loop that the lanes of a packet may leave at different times.
    DivergentLoop,
    /// An atomic or a call that runs once for each work-item of a packet.
    Serialized,
}

/// Writes a message: its length as a little-endian `u64`, then its `postcard` encoding.
pub fn send(stream: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    const HEADER: usize = size_of::<u64>();
    let mut bytes = postcard::to_extend(message, vec![0; HEADER]).map_err(io::Error::other)?;
    let length = (bytes.len() - HEADER) as u64;
    bytes[..HEADER].copy_from_slice(&length.to_le_bytes());
    stream.write_all(&bytes)
}

/// Reads a message that [`send`] wrote.
pub fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    let mut header = [0; size_of::<u64>()];
    stream.read_exact(&mut header)?;
    let length = u64::from_le_bytes(header);
    let mut bytes = Vec::new();
    if stream.take(length).read_to_end(&mut bytes)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
