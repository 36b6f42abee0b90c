//! Calls to builtin functions, under the names that Clang would give them.

use super::Result;
use super::declarations::global_symbol;
use super::translator::{Translator, Value, list};
use super::types::{Scalar, Type};
use crate::front::{builtins, tidy};

/// SPIR-V's integers have no sign, but OpenCL C's overloads do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// An argument with what its parameter's type has beyond SPIR-V's.
pub struct Argument<'a> {
    value: &'a Value,
    sign: Sign,
    points_to_const: bool,
}

impl Value {
    pub fn with_sign(&self, sign: Sign) -> Argument<'_> {
        Argument { value: self, sign, points_to_const: false }
    }

    pub fn signed(&self) -> Argument<'_> {
        self.with_sign(Sign::Signed)
    }

    pub fn unsigned(&self) -> Argument<'_> {
        self.with_sign(Sign::Unsigned)
    }

    pub fn read_only(&self) -> Argument<'_> {
        Argument { points_to_const: true, ..self.unsigned() }
    }
}

/// A scalar type's name in OpenCL C and in a mangled name.
fn names(scalar: Scalar, sign: Sign) -> (&'static str, &'static str) {
    match (scalar, sign) {
        (Scalar::Bool, _) => ("bool", "b"),
        (Scalar::Float(16), _) => ("half", "Dh"),
        (Scalar::Float(32), _) => ("float", "f"),
        (Scalar::Float(_), _) => ("double", "d"),
        (Scalar::Int(8), Sign::Signed) => ("char", "c"),
        (Scalar::Int(8), Sign::Unsigned) => ("uchar", "h"),
        (Scalar::Int(16), Sign::Signed) => ("short", "s"),
        (Scalar::Int(16), Sign::Unsigned) => ("ushort", "t"),
        (Scalar::Int(32), Sign::Signed) => ("int", "i"),
        (Scalar::Int(32), Sign::Unsigned) => ("uint", "j"),
        (Scalar::Int(_), Sign::Signed) => ("long", "l"),
        (Scalar::Int(_), Sign::Unsigned) => ("ulong", "m"),
    }
}

/// A type's name in OpenCL C, such as `uint4`.
pub fn source_name(ty: &Type, sign: Sign) -> Result<String> {
    Ok(format!("{}{}", names(ty.scalar()?, sign).0, width_suffix(ty)))
}

pub fn width_suffix(ty: &Type) -> String {
    if ty.lanes() == 1 { String::new() } else { ty.lanes().to_string() }
}

/// The Itanium ABI writes each compound type once, and later refers to it by its number.
#[derive(Default)]
struct Mangler {
    seen: Vec<String>,
}

/// A type written out in full, and as it is written where it stands.
type Spelling = (String, String);

impl Mangler {
    fn compound(&mut self, prefix: &str, (full, short): Spelling) -> Spelling {
        let full = format!("{prefix}{full}");
        let short = match self.seen.iter().position(|earlier| *earlier == full) {
            Some(0) => "S_".into(),
            Some(index) => format!("S{:X}_", index - 1),
            None => {
                self.seen.push(full.clone());
                format!("{prefix}{short}")
            }
        };
        (full, short)
    }

    fn plain(&mut self, ty: &Type, sign: Sign) -> Result<Spelling> {
        let name = match *ty {
            Type::Scalar(scalar) | Type::Vector(scalar, _) => {
                let code = names(scalar, sign).1;
                let element = (code.to_owned(), code.to_owned());
                let lanes = ty.lanes();
                return Ok(if lanes == 1 {
                    element
                } else {
                    self.compound(&format!("Dv{lanes}_"), element)
                });
            }
            Type::Image(image) => image.mangled_name(),
            Type::Sampler => "ocl_sampler".into(),
            Type::Event => "ocl_event".into(),
            Type::Reservation => "ocl_reserveid".into(),
            Type::DeviceEvent => "ocl_clkevent".into(),
            _ => return Err(format!("no builtin function takes {ty}")),
        };
        Ok(self.compound(&format!("{}{name}", name.len()), Spelling::default()))
    }

    fn pointer(&mut self, space: u32, pointee: &Type, argument: &Argument) -> Result<Spelling> {
        let mut spelling = self.plain(pointee, argument.sign)?;
        let space = if space == 0 { String::new() } else { format!("U3AS{space}") };
        let qualifiers = space + if argument.points_to_const { "K" } else { "" };
        if !qualifiers.is_empty() {
            spelling = self.compound(&qualifiers, spelling);
        }
        Ok(self.compound("P", spelling))
    }
}

impl Translator<'_> {
    pub fn mangle(&self, name: &str, arguments: &[Argument]) -> Result<String> {
        let mut symbol =
            format!("_Z{}{name}{}", name.len(), if arguments.is_empty() { "v" } else { "" });
        let mut mangler = Mangler::default();
        for argument in arguments {
            let (_, spelling) = match &argument.value.ty {
                ty @ Type::Pointer { space, .. } => {
                    mangler.pointer(*space, &self.pointee(ty)?, argument)?
                }
                ty => mangler.plain(ty, argument.sign)?,
            };
            symbol += &spelling;
        }
        Ok(symbol)
    }

    pub fn call(&mut self, result: &Type, name: &str, arguments: &[Argument]) -> Result<Value> {
        let call = self.call_text(result, name, arguments)?;
        self.compute(result, call)
    }

    /// Declares a builtin, and returns the instruction that would call it.
    pub fn call_text(
        &mut self,
        result: &Type,
        name: &str,
        arguments: &[Argument],
    ) -> Result<String> {
        let symbol = self.mangle(name, arguments)?;
        if builtins::describe(&symbol).is_none() {
            let overload = tidy::source_name(&symbol);
            return Err(format!("its operands need '{overload}', and there is no such builtin"));
        }
        let values: Vec<_> = arguments.iter().map(|argument| argument.value).collect();
        self.symbol_call_text(result, &symbol, &values)
    }

    /// Calls one of the few functions whose names are not mangled.
    pub fn call_symbol(
        &mut self,
        result: &Type,
        symbol: &str,
        arguments: &[&Value],
    ) -> Result<Value> {
        let call = self.symbol_call_text(result, symbol, arguments)?;
        self.compute(result, call)
    }

    fn symbol_call_text(
        &mut self,
        result: &Type,
        symbol: &str,
        arguments: &[&Value],
    ) -> Result<String> {
        let convention = if symbol.starts_with("llvm.") { "" } else { "spir_func" };
        let symbol = global_symbol(symbol);
        let parameters = list(arguments.iter().map(|argument| &argument.ty));
        let head = format!("declare {convention} {result} {symbol}({parameters}) nounwind");
        match self.support.get(&symbol) {
            Some(earlier) if !earlier.starts_with(&head) => {
                return Err("its result type does not suit its operands".into());
            }
            Some(_) => {}
            None => {
                let declaration = self.marked(head)?;
                self.support.insert(symbol.clone(), declaration);
            }
        }
        Ok(format!("call {convention} {result} {symbol}({})", list(arguments)))
    }
}
