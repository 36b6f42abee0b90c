//! The settings that send a kernel down one path through the compiler.

use std::fmt;
use std::str::FromStr;

const NAMED: [(&str, &str); 8] = [
    ("quick", "TIER=quick"),
    ("scalar", "TIER=optimized,WIDTH=1"),
    ("vector", "TIER=optimized"),
    ("pair", "TIER=optimized,WIDTH=2"),
    ("narrow", "TIER=optimized,WIDTH=8"),
    ("wide", "TIER=optimized,WIDTH=32"),
    ("general", "TIER=optimized,SPECIALIZE=none"),
    ("specialized", "TIER=optimized,SPECIALIZE=all"),
];

#[derive(Clone, Debug)]
pub struct Mode {
    name: String,
    pub variables: Vec<(String, String)>,
}

impl Mode {
    pub fn standard_names() -> [&'static str; NAMED.len()] {
        NAMED.map(|(name, _)| name)
    }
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
            let names = Self::standard_names().join(", ");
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
