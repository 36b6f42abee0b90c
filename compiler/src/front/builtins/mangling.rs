//! Reads the part of the Itanium C++ mangling that builtins' names use.

use smallvec::SmallVec;

/// A mangled name, taken apart.
#[derive(Debug, PartialEq, Eq)]
pub struct Overload<'a> {
    pub name: &'a str,
    pub parameters: SmallVec<[Parameter<'a>; 6]>,
}

/// A parameter's type without `const`, `volatile`, `restrict`, `_Atomic` and image access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter<'a> {
    /// The code of a scalar type, or a type's name.
    pub element: &'a str,
    /// The vector's length, or 1 for a scalar.
    pub lanes: u32,
    /// The address space, if this is a pointer to such a type.
    pub pointer: Option<u32>,
}

impl Parameter<'_> {
    pub fn element_bytes(&self) -> Option<u32> {
        match self.element {
            "c" | "h" => Some(1),
            "s" | "t" | "Dh" => Some(2),
            "i" | "j" | "f" => Some(4),
            "l" | "m" | "d" => Some(8),
            _ => None,
        }
    }
}

/// What every mangled overload of `name` begins with.
pub fn prefix(name: &str) -> String {
    format!("_Z{}{name}", name.len())
}

pub fn parse(symbol: &str) -> Option<Overload<'_>> {
    let mut reader =
        Reader { rest: symbol.strip_prefix("_Z")?, earlier: SmallVec::new(), depth: 0 };
    let name = reader.name()?;
    let mut parameters = SmallVec::new();
    while !reader.rest.is_empty() {
        parameters.push(reader.any_type()?.parameter);
    }
    Some(Overload { name, parameters })
}

#[derive(Clone, Copy)]
struct Type<'a> {
    parameter: Parameter<'a>,
    /// The address space that qualifies this type.
    space: u32,
}

impl<'a> Type<'a> {
    fn scalar(element: &'a str) -> Self {
        Self { parameter: Parameter { element, lanes: 1, pointer: None }, space: 0 }
    }

    fn named(name: &'a str) -> Self {
        let unqualified = ["_ro", "_wo", "_rw"].iter().find_map(|access| name.strip_suffix(access));
        Self::scalar(unqualified.filter(|_| name.starts_with("ocl_image")).unwrap_or(name))
    }

    fn pointer_to(mut self) -> Option<Self> {
        // The library spells an opaque type as a pointer to a struct of its name.
        if !self.parameter.element.starts_with("ocl_")
            && self.parameter.pointer.replace(self.space).is_some()
        {
            return None;
        }
        Some(Self { space: 0, ..self })
    }
}

struct Reader<'a> {
    rest: &'a str,
    /// The types that a substitution can refer to.
    earlier: SmallVec<[Type<'a>; 12]>,
    depth: u32,
}

impl<'a> Reader<'a> {
    /// No builtin's parameter nests as deep, and a program's names must not exhaust the stack.
    const MAX_DEPTH: u32 = 8;

    fn any_type(&mut self) -> Option<Type<'a>> {
        if self.skip("S") {
            return self.substitution();
        }
        if self.skip("Dh") {
            return Some(Type::scalar("Dh"));
        }
        if self.rest.starts_with(|code| "vbchstijlmfd".contains(code)) {
            return self.take(1).map(Type::scalar);
        }
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= Self::MAX_DEPTH)?;
        let compound = self.compound_type()?;
        self.depth -= 1;
        self.earlier.push(compound);
        Some(compound)
    }

    fn compound_type(&mut self) -> Option<Type<'a>> {
        if self.skip("P") {
            self.any_type()?.pointer_to()
        } else if self.skip("Dv") {
            let lanes = self.number()?;
            let mut vector = self.skip("_").then(|| self.any_type())??;
            vector.parameter.lanes = lanes;
            Some(vector)
        } else if self.skip("U7_Atomic") {
            self.any_type()
        } else if self.rest.starts_with(['U', 'r', 'V', 'K']) {
            let space =
                if self.skip("U") { self.name()?.strip_prefix("AS")?.parse().ok()? } else { 0 };
            self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
            Some(Type { space, ..self.any_type()? })
        } else {
            self.name().map(Type::named)
        }
    }

    fn substitution(&mut self) -> Option<Type<'a>> {
        let (digits, rest) = self.rest.split_once('_')?;
        self.rest = rest;
        let index = match digits {
            "" => 0,
            _ => usize::from(u16::from_str_radix(digits, 36).ok()?) + 1,
        };
        self.earlier.get(index).copied()
    }

    fn name(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        self.take(length as usize)
    }

    fn number(&mut self) -> Option<u32> {
        self.take(self.rest.bytes().take_while(u8::is_ascii_digit).count())?.parse().ok()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn skip(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }
}
