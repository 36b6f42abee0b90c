//! Kernels' names as people read them.

/// Returns the name with its C++ mangling undone, and with control characters escaped.
///
/// SYCL names a kernel by the mangled name of its type, `_ZTS…`, so that gives the type.
pub fn readable(name: &str) -> String {
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    let demangled = symbol.and_then(|symbol| symbol.demangle(&Default::default()).ok());
    let text = demangled.as_deref().unwrap_or(name);
    let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    text.trim_start_matches("typeinfo name for ").chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_demangled_and_stay_on_one_line() {
        assert_eq!(readable("_ZTSN4dpnp3addIfEE"), "dpnp::add<float>");
        assert_eq!(readable("_Z5scalePf"), "scale(float*)");
        assert_eq!(readable("_Zebra"), "_Zebra");
        assert_eq!(readable("f"), "f");
        assert_eq!(readable("a\nb"), "a\\nb");
    }
}
