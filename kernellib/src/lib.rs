//! The builtin library: an archive of LLVM bitcode for each CPU variant, with an index of symbols.

use ferrocl_abi::target::Variant;

include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// One compiled source file of the library.
pub struct Member {
    /// The file's path under `src/`.
    pub name: &'static str,
    /// The primitives, and the functions of other members, that it calls in any variant.
    pub imports: &'static [&'static str],
    bitcode: [Option<&'static [u8]>; Variant::ALL.len()],
}

impl Member {
    /// The member's bitcode, or `None` if `FERROCL_VARIANTS` left `variant` out of this build.
    pub fn bitcode(&self, variant: Variant) -> Option<&'static [u8]> {
        self.bitcode[variant as usize]
    }
}

/// Something that the library defines.
pub struct Symbol {
    /// The mangled name.
    pub name: &'static str,
    member: u16,
}

impl Symbol {
    /// The member that defines the symbol.
    pub fn member(&self) -> &'static Member {
        &MEMBERS[usize::from(self.member)]
    }
}

/// All members of the library.
pub fn members() -> &'static [Member] {
    &MEMBERS
}

/// The symbol with exactly this name.
pub fn find(name: &str) -> Option<&'static Symbol> {
    SYMBOLS.binary_search_by(|symbol| symbol.name.cmp(name)).ok().map(|index| &SYMBOLS[index])
}

/// The symbols whose names begin with `prefix`, in order.
pub fn with_prefix(prefix: &str) -> &'static [Symbol] {
    let rest = &SYMBOLS[SYMBOLS.partition_point(|symbol| symbol.name < prefix)..];
    &rest[..rest.partition_point(|symbol| symbol.name.starts_with(prefix))]
}
