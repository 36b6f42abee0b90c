//! The settings that send a kernel down one path through the compiler.

use std::fmt;
use std::str::FromStr;

use ferrocl::devices::target::Selection;
use ferrocl_abi::target::Variant;

const NAMED: [(&str, &str); 10] = [
    ("quick", "TIER=quick"),
    ("scalar", "TIER=optimized,WIDTH=1"),
    ("vector", "TIER=optimized"),
    ("pair", "TIER=optimized,WIDTH=2"),
    ("narrow", "TIER=optimized,WIDTH=8"),
    ("wide", "TIER=optimized,WIDTH=32"),
    ("general", "TIER=optimized,SPECIALIZE=none"),
    ("specialized", "TIER=optimized,SPECIALIZE=all"),
    ("sse2", "TIER=optimized,CPU=sse2"),
    ("avx2", "TIER=optimized,CPU=avx2"),
];

#[derive(Clone, Debug)]
pub struct Mode {
    name: String,
    pub variables: Vec<(String, String)>,
}

impl Mode {
    /// Every named mode, but for variants that are not older than this machine's own.
    pub fn standard_names() -> Vec<&'static str> {
        let is_standard = |name: &&str| Variant::named(name).is_none_or(is_older);
        NAMED.into_iter().map(|(name, _)| name).filter(is_standard).collect()
    }
}

fn is_older(variant: Variant) -> bool {
    let own = Selection::current().map(|selection| selection.target.variant);
    own.is_ok_and(|own| own != Variant::Neon && variant < own)
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let settings = NAMED.iter().find(|named| named.0 == name).map_or(name, |named| named.1);
        let variables = settings.split(',').map(|setting| {
            let (variable, value) = setting.split_once('=')?;
            Some((format!("FERROCL_{variable}"), value.to_owned()))
        });
        let variables = variables.collect::<Option<_>>().ok_or_else(|| {
            let names = NAMED.map(|(name, _)| name).join(", ");
            format!("expected one of {names}, or settings such as TIER=optimized,WIDTH=4")
        })?;
        Ok(Self { name: name.to_owned(), variables })
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}
