//! What the rest of the compiler assumes of the library's bitcode.

use std::collections::HashSet;

use ferrocl_abi::target::Variant;
use ferrocl_kernellib::{self as kernellib, Member};

use super::{built_variants, is_primitive};
use crate::front::builtins::traits::{Traits, describe};
use crate::llvm::{Context, Module};

const ON_EVERY_CPU: &str = "abs assume bitreverse bswap copysign ctlz ctpop cttz fabs fmuladd \
    fptosi.sat fptoui.sat fshl fshr is.fpclass lifetime maxnum memcpy memmove memset minnum sadd \
    smax smin smul.with sqrt ssub uadd umax umin umul.with usub";
const ROUNDING: &str = "ceil floor rint roundeven trunc";

fn may_call(variant: Variant, intrinsic: &str) -> bool {
    let is_among = |families: &str| {
        families.split(' ').any(|family| intrinsic.starts_with(&format!("llvm.{family}.")))
    };
    is_among(ON_EVERY_CPU)
        || intrinsic == "llvm.assume"
        || (variant.has_rounding() && is_among(ROUNDING))
        || (variant.has_fma() && is_among("fma"))
}

fn unsupported_in(member: &Member, variant: Variant) -> HashSet<String> {
    let context = Context::create();
    let text = Module::read(&context, member.bitcode(variant).unwrap()).unwrap().to_string();
    let is_odd_integer = |word: &str| {
        let bits = word.strip_prefix('i').and_then(|digits| digits.parse::<u32>().ok());
        bits.is_some_and(|bits| ![1, 8, 16, 32, 64].contains(&bits))
    };
    let is_unsupported = |word: &&str| match word.strip_prefix('@') {
        Some(name) => name.starts_with("llvm.") && !may_call(variant, name),
        None => is_odd_integer(word) || ["frem", "syncscope", "target"].contains(word),
    };
    let code = text.lines().filter(|line| line.starts_with("  "));
    let words = code.flat_map(|line| line.split([' ', ',', '(', ')', '<', '>']));
    words.filter(is_unsupported).map(str::to_owned).collect()
}

#[test]
fn it_holds_only_what_the_back_ends_take() {
    let mut checked = HashSet::new();
    for variant in built_variants() {
        for member in kernellib::members() {
            // The first variant that has some bitcode is the one with the fewest instructions.
            if checked.insert(member.bitcode(variant).unwrap().as_ptr()) {
                assert_eq!(
                    unsupported_in(member, variant),
                    [].into(),
                    "{} {variant:?}",
                    member.name
                );
            }
        }
    }
}

#[test]
fn a_member_calls_only_builtins_and_gains_no_trait_through_them() {
    for member in kernellib::members() {
        let own = Traits::of(member);
        for import in member.imports.iter().filter(|name| !is_primitive(name)) {
            let traits =
                describe(import).unwrap_or_else(|| panic!("{} calls {import}", member.name));
            assert!(own.observes_groups >= traits.observes_groups, "{} {import}", member.name);
            assert!(own.uses_sub_groups >= traits.uses_sub_groups, "{} {import}", member.name);
        }
    }
}

#[test]
fn traits_tell_which_builtins_see_groups() {
    let cases = [
        ("_Z13get_global_idj", false, false),
        ("_Z20get_global_linear_idv", false, false),
        ("_Z3sinDv4_f", false, false),
        ("_Z8prefetchPU3AS1Kfm", false, false),
        ("_Z10atomic_incPU3AS1Vi", false, false),
        ("printf", false, false),
        ("_Z14get_num_groupsj", true, false),
        ("_Z7barrierj", true, false),
        ("_Z21work_group_reduce_addf", true, false),
        ("_Z21async_work_group_copyPU3AS3Dv4_fPU3AS1KS_m9ocl_event", true, false),
        ("_Z16get_sub_group_idv", true, true),
        ("_Z19sub_group_broadcastDv2_ij", true, true),
    ];
    for (symbol, observes_groups, uses_sub_groups) in cases {
        let traits = Traits { observes_groups, uses_sub_groups, uses_device_queues: false };
        assert_eq!(describe(symbol), Some(traits), "{symbol}");
    }
}

#[test]
fn other_symbols_are_not_builtins() {
    let deep = format!("_Z3sin{}f", "P".repeat(1 << 20));
    let others = ["", "sin", "_Z", "_Z3sini", "_Z3sinff", "_Z9normalizeDv8_f", "_Z3sinS_", "_Z1é"];
    for symbol in others.into_iter().chain([deep.as_str()]) {
        assert_eq!(describe(symbol), None, "{symbol:.40}");
    }
}
