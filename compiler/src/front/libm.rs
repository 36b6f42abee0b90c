//! Turns C's math functions into the OpenCL builtins that have their meaning.
//!
//! Clang makes `__builtin_sinf` an intrinsic, `__builtin_fmodf` an instruction and `__builtin_erff`
//! a call of `erff`. SPIR-V that was made from C++ may import any of them by its C name.

use super::signature::FROM_IL;
use super::{builtins, intrinsics};
use crate::llvm::{Builder, Module, Opcode, Ty, Val};

/// The functions that Clang never calls by their C names.
const INTRINSICS: &str = "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor \
    fma fmax fmin fmod frexp ldexp llrint llround log log10 log2 lrint lround modf nearbyint pow \
    powi rint round roundeven sin sincos sinh sqrt tan tanh trunc";
const CALLS: &str = "acosh asinh atanh cbrt erf erfc expm1 fdim hypot ilogb lgamma log1p logb \
    nextafter remainder remquo scalbln scalbn tgamma";

/// The function that `symbol` stands for, if it is an intrinsic that the back end does not take.
fn intrinsic_named(symbol: &str) -> Option<&'static str> {
    let name = INTRINSICS.split(' ').find(|name| intrinsics::is_of_family(symbol, name));
    name.filter(|_| !intrinsics::is_supported(symbol))
}

/// The function among `names` of which `symbol` is the C name, and the bits of its first operand.
fn function_named(symbol: &str, names: &'static str) -> Option<(&'static str, u32)> {
    names.split(' ').find_map(|name| match symbol.strip_prefix(name)? {
        "" => Some((name, 64)),
        "f" => Some((name, 32)),
        _ => None,
    })
}

/// Returns true if a SPIR-V module may import `symbol` as a math function.
pub fn is_known(symbol: &str) -> bool {
    let is_among = |names| function_named(symbol, names).is_some();
    intrinsic_named(symbol).is_some() || is_among(INTRINSICS) || is_among(CALLS)
}

/// Replaces the intrinsics and the instruction.
pub fn replace_intrinsics(module: &Module) {
    let rewriter = Rewriter { module, b: Builder::new(module) };
    for function in module.functions() {
        if let Some(name) =
            function.is_intrinsic().then(|| intrinsic_named(&function.name())).flatten()
        {
            for call in function.call_sites() {
                rewriter.replace(call, name, &call.call_arguments());
            }
        }
        for remainder in function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMFRem)) {
            rewriter.replace(remainder, "fmod", &remainder.operands());
        }
    }
}

/// Replaces the calls by C names. Only a closed module shows that the program defines none of them.
pub fn replace_undefined_functions(module: &Module) {
    let rewriter = Rewriter { module, b: Builder::new(module) };
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let (symbol, is_import) = (function.name(), function.text_attribute(FROM_IL).is_some());
        let imported = || function_named(&symbol, INTRINSICS).filter(|_| is_import);
        let Some((name, bits)) = function_named(&symbol, CALLS).or_else(imported) else { continue };
        for call in function.call_sites() {
            let arguments = call.call_arguments();
            let first = arguments.first().map(|first| first.ty());
            if first.is_some_and(|ty| ty.is_float() && ty.scalar_bits() == Some(bits)) {
                rewriter.replace(call, name, &arguments);
            }
        }
    }
}

struct Rewriter<'m> {
    module: &'m Module<'m>,
    b: Builder<'m>,
}

impl Rewriter<'_> {
    /// Leaves `instruction` as it is, to be refused later, if no builtin has its types.
    fn replace(&self, instruction: Val, name: &str, arguments: &[Val]) {
        self.b.insert_before(instruction);
        if let Some(results) = self.results(instruction, name, arguments) {
            self.b.replace_with_members(instruction, &results);
        }
    }

    fn results(&self, instruction: Val, name: &str, arguments: &[Val]) -> Option<Vec<Val>> {
        let (b, wanted, ty) = (&self.b, instruction.ty(), arguments.first()?.ty());
        let int = ty.with_element(b.int(32));
        let through_memory = |second: Ty, x: Val| {
            let slot = b.stack_slot(second);
            b.insert_before(instruction);
            Some(vec![self.call(name, ty, &[x, slot])?, b.read(slot)])
        };
        let result = match (name, arguments) {
            // These intrinsics give a pair.
            ("frexp", &[x]) => return through_memory(int, x),
            ("modf", &[x]) => return through_memory(ty, x),
            ("sincos", &[_]) => {
                return ["sin", "cos"].iter().map(|name| self.call(name, ty, arguments)).collect();
            }
            ("lround" | "llround" | "lrint" | "llrint", _) if wanted.scalar().is_integer() => {
                let whole = self.call(name.trim_start_matches('l'), ty, arguments)?;
                b.cast(Opcode::LLVMFPToSI, whole, wanted)
            }
            ("scalbln", &[x, power]) if power.ty() == b.int(64) => {
                self.call("ldexp", ty, &[x, self.call("convert_int_sat", int, &[power])?])?
            }
            ("ilogb", _) => self.call(name, int, arguments)?,
            ("nearbyint" | "roundeven", _) => self.call("rint", ty, arguments)?,
            ("scalbn", _) => self.call("ldexp", ty, arguments)?,
            ("powi", _) => self.call("pown", ty, arguments)?,
            _ => self.call(name, ty, arguments)?,
        };
        Some(vec![result])
    }

    /// Calls the builtin `name`, if it has an overload for these arguments.
    fn call(&self, name: &str, result: Ty, arguments: &[Val]) -> Option<Val> {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let pointee = if name == "modf" { result } else { result.with_element(self.b.int(32)) };
        let mut symbol = format!("_Z{}{name}", name.len());
        for &ty in &types {
            symbol += &match ty.is_pointer() {
                true => format!("PU3AS{}{}", ty.address_space(), mangled(pointee)?),
                false => mangled(ty)?,
            };
        }
        builtins::describe(&symbol)?;
        let function = self.module.declare(&symbol, self.b.function_type(result, &types));
        Some(self.b.call_function(function, arguments))
    }
}

fn mangled(ty: Ty) -> Option<String> {
    let element = match (ty.is_float(), ty.scalar().scalar_bits()?) {
        (true, 16) => "Dh",
        (true, 32) => "f",
        (true, 64) => "d",
        (false, 32) => "i",
        (false, 64) => "l",
        _ => return None,
    };
    Some(ty.lanes().map_or(element.into(), |lanes| format!("Dv{lanes}_{element}")))
}
