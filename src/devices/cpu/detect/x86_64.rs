//! Asks `cpuid` for the features and the model.

use std::arch::x86_64::_xgetbv;

use ferrocl_abi::cpus::Architecture;
use raw_cpuid::{CpuId, CpuIdReader};

use super::{Machine, present};

/// The bits of `XCR0` for the registers that the operating system must save.
const AVX_STATE: u64 = 0b110;
const AVX512_STATE: u64 = 0b1110_0110;

impl Machine {
    /// The machine that this process runs on.
    pub fn detect() -> Self {
        let cpuid = CpuId::new();
        let features = Architecture::X86_64.without_gaps(features(&cpuid));
        let model = cpuid.get_vendor_info().zip(cpuid.get_feature_info());
        let model = model.and_then(|(vendor, info)| match (vendor.as_str(), info.family_id()) {
            ("GenuineIntel", 6) => intel_model(info.model_id()),
            ("AuthenticAMD", family) => amd_model(family, info.model_id()),
            _ => None,
        });
        Self { architecture: Architecture::X86_64, features, model }
    }
}

fn features(cpuid: &CpuId<impl CpuIdReader>) -> Vec<&'static str> {
    let basic = cpuid.get_feature_info();
    let newer = cpuid.get_extended_feature_info();
    let amd = cpuid.get_extended_processor_and_feature_identifiers();
    macro_rules! has {
        ($leaf:ident.$query:ident) => {
            $leaf.as_ref().is_some_and(|leaf| leaf.$query())
        };
    }

    // SAFETY: the OSXSAVE bit says that this instruction may run.
    let saved = if has!(basic.has_oxsave) { unsafe { _xgetbv(0) } } else { 0 };
    let avx = has!(basic.has_avx) && saved & AVX_STATE == AVX_STATE;
    let avx2 = avx && has!(newer.has_avx2);
    let avx512 = avx2 && has!(newer.has_avx512f) && saved & AVX512_STATE == AVX512_STATE;
    present([
        ("sse2", true),
        ("sse3", has!(basic.has_sse3)),
        ("ssse3", has!(basic.has_ssse3)),
        ("sse4.1", has!(basic.has_sse41)),
        ("sse4.2", has!(basic.has_sse42)),
        ("sse4a", has!(amd.has_sse4a)),
        ("popcnt", has!(basic.has_popcnt)),
        ("lzcnt", has!(amd.has_lzcnt)),
        ("movbe", has!(basic.has_movbe)),
        ("bmi", has!(newer.has_bmi1)),
        ("bmi2", has!(newer.has_bmi2)),
        ("tbm", has!(amd.has_tbm)),
        ("avx", avx),
        ("avx2", avx2),
        ("f16c", avx && has!(basic.has_f16c)),
        ("fma", avx && has!(basic.has_fma)),
        ("fma4", avx && has!(amd.has_fma4)),
        ("xop", avx && has!(amd.has_xop)),
        ("gfni", has!(newer.has_gfni)),
        ("avxvnni", avx2 && has!(newer.has_avx_vnni)),
        ("avxifma", avx2 && has!(newer.has_avx_ifma)),
        ("avxneconvert", avx2 && has!(newer.has_avx_ne_convert)),
        ("avxvnniint8", avx2 && has!(newer.has_avx_vnni_int8)),
        ("avxvnniint16", avx2 && has!(newer.has_avx_vnni_int16)),
        ("avx512f", avx512),
        ("avx512cd", avx512 && has!(newer.has_avx512cd)),
        ("avx512bw", avx512 && has!(newer.has_avx512bw)),
        ("avx512dq", avx512 && has!(newer.has_avx512dq)),
        ("avx512vl", avx512 && has!(newer.has_avx512vl)),
        ("avx512vbmi", avx512 && has!(newer.has_avx512vbmi)),
        ("avx512vbmi2", avx512 && has!(newer.has_avx512vbmi2)),
        ("avx512vnni", avx512 && has!(newer.has_avx512vnni)),
        ("avx512ifma", avx512 && has!(newer.has_avx512_ifma)),
        ("avx512bitalg", avx512 && has!(newer.has_avx512bitalg)),
        ("avx512vpopcntdq", avx512 && has!(newer.has_avx512vpopcntdq)),
        ("avx512bf16", avx512 && has!(newer.has_avx512_bf16)),
        ("avx512fp16", avx512 && has!(newer.has_avx512_fp16)),
    ])
}

fn intel_model(model: u8) -> Option<&'static str> {
    Some(match model {
        0x0f | 0x16 => "core2",
        0x17 | 0x1d => "penryn",
        0x1a | 0x1e | 0x1f | 0x2e => "nehalem",
        0x25 | 0x2c | 0x2f => "westmere",
        0x2a | 0x2d => "sandybridge",
        0x3a | 0x3e => "ivybridge",
        0x3c | 0x3f | 0x45 | 0x46 => "haswell",
        0x3d | 0x47 | 0x4f | 0x56 => "broadwell",
        0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6 => "skylake",
        0x55 => "skylake-avx512",
        0x7d | 0x7e => "icelake-client",
        0x6a | 0x6c => "icelake-server",
        0x8c | 0x8d => "tigerlake",
        0xa7 => "rocketlake",
        0x97 | 0x9a => "alderlake",
        0xb7 | 0xba | 0xbf => "raptorlake",
        0xaa | 0xac => "meteorlake",
        0xb5 | 0xc5 | 0xc6 => "arrowlake",
        0xbd => "lunarlake",
        0x8f => "sapphirerapids",
        0xcf => "emeraldrapids",
        0xad | 0xae => "graniterapids",
        0x37 | 0x4a | 0x4c | 0x4d | 0x5a | 0x5d => "silvermont",
        0x5c | 0x5f => "goldmont",
        0x7a => "goldmont-plus",
        0x86 | 0x96 | 0x9c => "tremont",
        0xbe => "gracemont",
        0xaf => "sierraforest",
        _ => return None,
    })
}

fn amd_model(family: u8, model: u8) -> Option<&'static str> {
    Some(match (family, model) {
        (0x10, _) => "amdfam10",
        (0x14, _) => "btver1",
        (0x15, 0x00..=0x01) => "bdver1",
        (0x15, 0x02..=0x2f) => "bdver2",
        (0x15, 0x30..=0x5f) => "bdver3",
        (0x15, _) => "bdver4",
        (0x16, _) => "btver2",
        (0x17, 0x00..=0x2f) => "znver1",
        (0x17, _) => "znver2",
        (0x19, 0x10..=0x1f | 0x60..=0x7f | 0xa0..=0xaf) => "znver4",
        (0x19, _) => "znver3",
        (0x1a, _) => "znver5",
        _ => return None,
    })
}
