//! Asks the kernel for the features and the model.

use std::arch::is_aarch64_feature_detected as has;

use ferrocl_abi::cpus::Architecture;

use super::{Machine, present};

impl Machine {
    /// The machine that this process runs on.
    pub fn detect() -> Self {
        let features = present([
            ("neon", true),
            ("lse", has!("lse")),
            ("rdm", has!("rdm")),
            ("dotprod", has!("dotprod")),
            ("fullfp16", has!("fp16")),
            ("fp16fml", has!("fhm")),
            ("rcpc", has!("rcpc")),
            ("jsconv", has!("jsconv")),
            ("complxnum", has!("fcma")),
            ("sha3", has!("sha3")),
            ("i8mm", has!("i8mm")),
            ("bf16", has!("bf16")),
            ("sve", has!("sve")),
            ("sve2", has!("sve2")),
        ]);
        let features = Architecture::Aarch64.without_gaps(features);
        Self { architecture: Architecture::Aarch64, features, model: model() }
    }
}

fn model() -> Option<&'static str> {
    const MAIN_ID: &str = "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1";
    const ARM: u64 = 0x41;
    let text = std::fs::read_to_string(MAIN_ID).ok()?;
    let id = u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()?;
    let (implementer, part) = (id >> 24 & 0xff, id >> 4 & 0xfff);
    Some(match (implementer, part) {
        (ARM, 0xd03) => "cortex-a53",
        (ARM, 0xd05) => "cortex-a55",
        (ARM, 0xd08) => "cortex-a72",
        (ARM, 0xd0b) => "cortex-a76",
        (ARM, 0xd0c) => "neoverse-n1",
        (ARM, 0xd40) => "neoverse-v1",
        (ARM, 0xd49) => "neoverse-n2",
        (ARM, 0xd4f) => "neoverse-v2",
        _ => return None,
    })
}
