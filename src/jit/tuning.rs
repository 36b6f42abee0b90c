//! The environment variables that steer compilation.

use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use ferrocl_abi::protocol::Tier;

use super::compiler::Limits;
use crate::environment::variable;

const MAX_WIDTH: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specialize {
    None,
    Auto,
    /// Every scalar argument is fixed, before the launch.
    All,
}

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// None lets measured time decide.
    pub tier: Option<Tier>,
    pub width: Option<u32>,
    pub specialize: Specialize,
    pub cache_bytes: u64,
    pub compiler_limits: Limits,
    /// Tell of each piece of code that is loaded.
    pub verbose: bool,
}

impl Tuning {
    pub fn current() -> &'static Self {
        static CURRENT: LazyLock<Tuning> = LazyLock::new(Tuning::read);
        &CURRENT
    }

    fn read() -> Self {
        let tier = variable("FERROCL_TIER", "quick, optimized or auto", |text| match text {
            "quick" => Some(Some(Tier::Quick)),
            "optimized" => Some(Some(Tier::Optimized)),
            "auto" => Some(None),
            _ => None,
        });
        let specialize = variable("FERROCL_SPECIALIZE", "none, auto or all", |text| match text {
            "none" => Some(Specialize::None),
            "auto" => Some(Specialize::Auto),
            "all" => Some(Specialize::All),
            _ => None,
        });
        let width = variable("FERROCL_WIDTH", "a power of two up to 256", |text| {
            u32::from_str(text).ok().filter(|&width| width.is_power_of_two() && width <= MAX_WIDTH)
        });
        let time = variable("FERROCL_COMPILER_SECONDS", "a positive number", |text| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|time| !time.is_zero())
        });
        let bytes = |name, default_mib: u64| {
            let parse = |text: &str| u64::from_str(text).ok()?.checked_mul(1 << 20);
            variable(name, "a whole number of MiB", parse).unwrap_or(default_mib << 20)
        };
        Self {
            tier: tier.flatten(),
            width,
            specialize: specialize.unwrap_or(Specialize::Auto),
            verbose: std::env::var_os("FERROCL_LOG").is_some_and(|level| level == "debug"),
            cache_bytes: bytes("FERROCL_CACHE_MIB", 1024),
            compiler_limits: Limits {
                time: time.unwrap_or(Duration::from_secs(600)),
                memory: bytes("FERROCL_COMPILER_MIB", 4096),
            },
        }
    }
}
