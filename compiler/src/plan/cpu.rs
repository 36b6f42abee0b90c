//! What each family of cores can do, and at what cost.
//!
//! The costs only rank packets and accesses for one kernel. Those marked *fitted* were chosen so that
//! the ranking agrees with the times of the kernels in `benches/` on Zen 3 and Zen 4. The rest are
//! round figures for any out-of-order core of the last ten years; `llvm-mca` gives a core's own.

use ferrocl_abi::target::{Target, Variant};

/// A family of cores, with the instructions that code may use on it.
#[derive(Clone, Copy, Debug)]
pub struct CpuModel {
    pub variant: Variant,
    /// The vector registers that are left for values, with two for constants and temporaries.
    pub vector_registers: u32,
    /// Whether a gather instruction beats one load for each lane, where no lane is idle.
    pub fast_gathers: bool,
    pub throughput: Throughput,
    pub latency: Latency,
    /// Instructions over which the core overlaps one pass through a block with the next. Fitted.
    pub overlap_window: f64,
    /// Streams of addresses that the prefetcher follows with ease. Fitted.
    pub prefetch_streams: usize,
}

/// Cycles for each operation in a long run of independent ones. A vector is one register.
#[derive(Clone, Copy, Debug)]
pub struct Throughput {
    /// Four integer units.
    pub scalar: f64,
    /// Three vector units.
    pub vector: f64,
    /// Two shuffle units.
    pub shuffle: f64,
    /// A division or a square root.
    pub float_divide: f64,
    pub scalar_divide: f64,
    /// Through floating point.
    pub vector_divide: f64,
    /// Of 64 bits, lane by lane.
    pub wide_divide: f64,
    /// By a constant, as a multiplication.
    pub constant_divide: f64,
    /// The same, a multiplication and a conversion, in 64 bits where those are no instructions.
    pub emulated_wide_divide: f64,
    pub emulated_wide_multiply: f64,
    pub emulated_wide_convert: f64,
    /// Counting bits, by table look-ups.
    pub count_bits: f64,
    /// A scalar access, or a vector load from the thread's own memory, which is in the first cache.
    pub near_access: f64,
    /// Any other vector access. Fitted.
    pub far_access: f64,
    /// One lane of a gather or a scatter, and the same under a mask. Fitted.
    pub lane_access: f64,
    pub masked_lane_access: f64,
    /// The same in a loop over the lanes: eight instructions on four units.
    pub looped_lane_access: f64,
    /// The test of a likely stride.
    pub stride_test: f64,
    /// For each lane. What each work-item pays in any case is left out.
    pub atomic: f64,
    pub call: f64,
    /// The same for an atomic on local memory whose operands and results pass through the stack.
    pub spilled_atomic: f64,
    /// Going on to the next packet, and to the next region.
    pub packet: f64,
    pub barrier: f64,
    /// A branch that is predicted, and the average for one that follows data. Fitted.
    pub branch: f64,
    pub data_branch: f64,
    /// For each result, if no value had a register; and the same in a tight loop, where spills lie on
    /// the path from one iteration to the next. Fitted.
    pub spill: f64,
    pub loop_spill: f64,
    /// A load and a store in each iteration, and the copies that LLVM makes around them. Fitted.
    pub carried_spill: f64,
    /// A store, and a load for each access under that mask. Fitted.
    pub mask_spill: f64,
}

/// Cycles from the operands to the result. Anything else takes one.
#[derive(Clone, Copy, Debug)]
pub struct Latency {
    /// A multiplication, or an addition in floating point.
    pub multiply: f64,
    pub fma: f64,
    /// A division or a square root.
    pub divide: f64,
    /// Two shifts side by side, and their union.
    pub rotate: f64,
    /// From the first cache.
    pub load: f64,
    pub gather: f64,
}

const OUT_OF_ORDER: CpuModel = CpuModel {
    variant: Variant::Sse2,
    vector_registers: 14,
    fast_gathers: false,
    throughput: Throughput {
        scalar: 0.25,
        vector: 0.33,
        shuffle: 0.5,
        float_divide: 4.0,
        scalar_divide: 7.0,
        vector_divide: 13.0,
        wide_divide: 40.0,
        constant_divide: 3.0,
        emulated_wide_divide: 10.0,
        emulated_wide_multiply: 2.5,
        emulated_wide_convert: 8.0,
        count_bits: 3.0,
        near_access: 0.5,
        far_access: 1.0,
        lane_access: 1.1,
        masked_lane_access: 1.7,
        looped_lane_access: 2.0,
        stride_test: 1.5,
        atomic: 1.5,
        call: 10.0,
        spilled_atomic: 6.0,
        packet: 1.5,
        barrier: 2.0,
        branch: 0.5,
        data_branch: 4.0,
        spill: 0.3,
        loop_spill: 1.0,
        carried_spill: 2.0,
        mask_spill: 2.0,
    },
    latency: Latency {
        multiply: 3.0,
        fma: 4.0,
        divide: 13.0,
        rotate: 2.0,
        load: 4.0,
        gather: 20.0,
    },
    overlap_window: 50.0,
    prefetch_streams: 8,
};

/// AMD's cores up to Zen 3 run a gather from microcode.
const EARLY_AMD: CpuModel = OUT_OF_ORDER;
/// Intel's cores, and AMD's from Zen 4.
const WITH_GATHERS: CpuModel = CpuModel { fast_gathers: true, ..OUT_OF_ORDER };

impl CpuModel {
    /// AVX-512 has eight, and the first cannot mask.
    pub const MASK_REGISTERS: u32 = 7;

    pub fn of(target: &Target) -> Self {
        let family = match target.tune_cpu.as_str() {
            "bdver4" | "znver1" | "znver2" | "znver3" => EARLY_AMD,
            _ => WITH_GATHERS,
        };
        let vector_registers = if target.variant >= Variant::Avx512 { 30 } else { 14 };
        Self { variant: target.variant, vector_registers, ..family }
    }

    /// The lanes of 32 bits in a register.
    pub fn native_width(&self) -> u32 {
        self.variant.vector_bits() / 32
    }

    pub fn has_gathers(&self) -> bool {
        matches!(self.variant, Variant::Avx2 | Variant::Avx512)
    }

    pub fn has_mask_registers(&self) -> bool {
        self.variant.has_mask_registers()
    }

    /// Whether vectors of elements of this size can be loaded and stored under a mask.
    pub fn has_masked_access(&self, bytes: u32) -> bool {
        self.has_mask_registers()
            || (bytes >= 4 && matches!(self.variant, Variant::Avx | Variant::Avx2))
    }

    /// Whether vectors of 64-bit integers can be multiplied and converted.
    pub fn has_wide_integers(&self) -> bool {
        self.variant == Variant::Avx512
    }

    pub fn has_streaming_stores(&self) -> bool {
        self.variant != Variant::Neon
    }
}
