//! Reads environment variables. `docs/environment.md` lists them.

use crate::process::announce;

/// A mistyped value is reported, since it would otherwise seem to have no effect.
pub fn variable<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
    let parsed = value.to_str().and_then(|text| parse(text.trim()));
    if parsed.is_none() {
        announce(format_args!("ignoring {name}={}: expected {expected}", value.display()));
    }
    parsed
}
