//! The builtin library as LLVM bitcode, for each CPU variant.

use ferrocl_abi::target::Variant;

include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// One source file of the library.
pub struct Unit {
    pub name: &'static str,
    /// The primitives, and the functions of other units, that it calls in any variant.
    pub imports: &'static [&'static str],
    bitcode: [Option<&'static [u8]>; Variant::ALL.len()],
}

impl Unit {
    /// None if `FERROCL_VARIANTS` left `variant` out of this build.
    pub fn bitcode(&self, variant: Variant) -> Option<&'static [u8]> {
        self.bitcode[variant as usize]
    }
}

/// Something that the library defines.
pub struct Symbol {
    pub name: &'static str,
    unit: u16,
}

impl Symbol {
    pub fn unit(&self) -> &'static Unit {
        &UNITS[usize::from(self.unit)]
    }
}

pub fn units() -> &'static [Unit] {
    &UNITS
}

pub fn find(name: &str) -> Option<&'static Symbol> {
    SYMBOLS.binary_search_by(|symbol| symbol.name.cmp(name)).ok().map(|index| &SYMBOLS[index])
}

/// The symbols whose names begin with `prefix`, in order.
pub fn with_prefix(prefix: &str) -> &'static [Symbol] {
    let rest = &SYMBOLS[SYMBOLS.partition_point(|symbol| symbol.name < prefix)..];
    &rest[..rest.partition_point(|symbol| symbol.name.starts_with(prefix))]
}
