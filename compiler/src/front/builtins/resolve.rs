//! Finds what defines a builtin, from its symbol alone.

use std::borrow::Cow;

use ferrocl_kernellib::{self as kernellib, Symbol};

use super::adaptor::{Adaptor, Elements};
use super::mangling::{self, Overload, Parameter};
use super::shuffle;
use crate::front::space;

/// The functions whose vector forms give -1 where the scalar ones give 1.
const TESTS: [&str; 14] = [
    "isequal",
    "isnotequal",
    "isgreater",
    "isgreaterequal",
    "isless",
    "islessequal",
    "islessgreater",
    "isordered",
    "isunordered",
    "isfinite",
    "isinf",
    "isnan",
    "isnormal",
    "signbit",
];

pub enum Definition {
    Library(&'static Symbol),
    Adapted(Adaptor),
    Shuffle,
}

impl Definition {
    pub fn library_symbol(&self) -> Option<&'static Symbol> {
        match self {
            Self::Library(symbol) => Some(symbol),
            Self::Adapted(adaptor) => Some(adaptor.callee),
            Self::Shuffle => None,
        }
    }
}

pub fn resolve(symbol: &str) -> Option<Definition> {
    if let Some(symbol) = kernellib::find(symbol) {
        return Some(Definition::Library(symbol));
    }
    let wanted = mangling::parse(symbol)?;
    if shuffle::is_shuffle(&wanted) {
        return Some(Definition::Shuffle);
    }
    if let Some(callee) = closest(overloads(wanted.name), &wanted.parameters) {
        return Some(Definition::Adapted(Adaptor { callee, elements: Elements::Together }));
    }
    by_element(&wanted).map(Definition::Adapted)
}

fn by_element(wanted: &Overload) -> Option<Adaptor> {
    let width = wanted.parameters.iter().map(|parameter| parameter.lanes).find(|n| *n > 1)?;
    let name = scalar_name(wanted.name, width)?;
    // Where the library has vector forms, as of `normalize`, elements depend on one another.
    let takes_vector = |overload: &Overload| overload.parameters.iter().any(|p| p.lanes > 1);
    if overloads(&name).any(|(_, overload)| takes_vector(&overload)) {
        return None;
    }
    let scalars: Vec<_> = wanted.parameters.iter().map(|p| Parameter { lanes: 1, ..*p }).collect();
    let elements = match wanted.name {
        "select" => Elements::Select,
        name if TESTS.contains(&name) => Elements::Test,
        _ => Elements::Each,
    };
    Some(Adaptor { callee: closest(overloads(&name), &scalars)?, elements })
}

/// Conversions carry their width in their name: `convert_int4_sat` is four of `convert_int_sat`.
fn scalar_name(name: &str, width: u32) -> Option<Cow<'_, str>> {
    if !name.starts_with("convert_") {
        return Some(name.into());
    }
    let (before, after) = name.split_once(&width.to_string())?;
    Some(format!("{before}{after}").into())
}

type Candidate = (&'static Symbol, Overload<'static>);

fn overloads(name: &str) -> impl Iterator<Item = Candidate> + use<> {
    let symbols = kernellib::with_prefix(&mangling::prefix(name));
    symbols.iter().filter_map(|symbol| Some((symbol, mangling::parse(symbol.name)?)))
}

/// The candidate that takes `arguments` with the fewest casts to generic pointers.
fn closest(
    candidates: impl Iterator<Item = Candidate>,
    arguments: &[Parameter],
) -> Option<&'static Symbol> {
    let casts = |(parameter, argument): (&Parameter, &Parameter)| {
        let generic =
            Parameter { pointer: argument.pointer.and(Some(space::GENERIC)), ..*argument };
        [*argument, generic].iter().position(|form| form == parameter)
    };
    let viable = candidates
        .filter(|(_, overload)| overload.parameters.len() == arguments.len())
        .filter_map(|(symbol, overload)| {
            let total: Option<usize> = overload.parameters.iter().zip(arguments).map(casts).sum();
            Some((total?, symbol))
        });
    viable.min_by_key(|(total, _)| *total).map(|(_, symbol)| symbol)
}
