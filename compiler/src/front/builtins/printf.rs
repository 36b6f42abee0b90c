//! Turns each call of `printf` into a record in private memory and a call of the driver, as
//! [`Service::Printf`] describes.

use ferrocl_abi::frame::{PrintfArgument, Service};

use rustc_hash::FxHashMap;

use crate::front::space;
use crate::llvm::{Builder, Module, Place, Ty, Val};

pub const SYMBOL: &str = "printf";

/// The primitives that give the two halves of a call of the driver.
const HOST_FUNCTION: &str = "__ferrocl_host_function";
const HOST: &str = "__ferrocl_host";

pub fn lower(module: &Module) {
    let Some(printf) = module.function(SYMBOL).filter(|f| f.is_declaration()) else { return };
    let b = Builder::new(module);
    let host =
        [HOST_FUNCTION, HOST].map(|name| module.declare(name, b.function_type(b.pointer(), &[])));
    let mut printers = FxHashMap::default();
    for call in printf.call_sites().into_iter().filter(|call| call.ty().is_integer()) {
        let given = call.call_arguments();
        let types: Vec<Ty> = given.iter().map(|argument| argument.ty()).collect();
        let printer =
            *printers.entry(types).or_insert_with_key(|types| define_printer(module, types));
        b.insert_before(call);
        let arguments: Vec<Val> =
            host.iter().map(|&part| b.call_function(part, &[])).chain(given).collect();
        b.replace_with_integer(call, b.call_function(printer, &arguments));
    }
    printf.delete_if_unused();
}

/// A function that takes the host's function and its first argument, and then values of `types`.
/// It stays a call, since a record for each lane of a packet would be a flood of scattered bytes.
fn define_printer(module: &Module, types: &[Ty]) -> Val {
    let b = Builder::new(module);
    let parameters = [&[b.pointer(); 2], types].concat();
    let printer = b.add_function("ferrocl.printf", b.function_type(b.int(64), &parameters));
    printer.add_attribute(Place::Function, "noinline", 0);
    b.start(printer);
    let (given, mut record) =
        (printer.parameters(), Record { b: &b, fields: Vec::new(), bytes: 0 });
    record.fill(&given[2..]);
    let data = b.stack_slot(b.int(8).array(record.bytes.into()));
    for (offset, value) in record.fields {
        b.store(b.offset(data, offset.into()), value);
    }
    b.ret(Some(b.call(b.int(64), given[0], &[given[1], b.i32(Service::Printf as u32), data])));
    printer
}

struct Record<'a> {
    b: &'a Builder<'a>,
    /// Scalars, with their offsets.
    fields: Vec<(u32, Val)>,
    bytes: u32,
}

impl Record<'_> {
    fn fill(&mut self, arguments: &[Val]) {
        let no_format = self.b.int(64).zero();
        let (&format, values) = arguments.split_first().unwrap_or((&no_format, &[]));
        self.push(format, 8);
        self.push(self.b.i32(values.len() as u32), 4);
        values.iter().for_each(|&value| self.push_argument(value));
    }

    fn push_argument(&mut self, value: Val) {
        let elements = self.elements(value);
        let ty = elements[0].ty();
        let (class, element_bytes) = match ty.scalar_bits() {
            Some(bits) => (if ty.is_float() { b'f' } else { b'i' }, bits / 8),
            None if ty.address_space() == space::CONSTANT => (b's', 8),
            None => (b'p', 8),
        };
        let header = PrintfArgument {
            class,
            element_bytes: element_bytes as u8,
            elements: elements.len() as u8,
        };
        for byte in [header.class, header.element_bytes, header.elements] {
            self.push(self.b.constant(self.b.int(8), byte.into()), 1);
        }
        for element in elements {
            self.push(element, element_bytes);
        }
    }

    /// The scalars of `value`, each a whole number of bytes.
    fn elements(&self, value: Val) -> Vec<Val> {
        let (b, ty) = (self.b, value.ty());
        match (ty.lanes(), ty.scalar_bits()) {
            (Some(width), _) => {
                (0..width).flat_map(|lane| self.elements(b.extract(value, b.i32(lane)))).collect()
            }
            (_, Some(1)) => vec![b.resize(value, 32, false)],
            // No conversion prints an aggregate.
            (_, None) if !ty.is_pointer() => vec![b.i32(0)],
            _ => vec![value],
        }
    }

    fn push(&mut self, value: Val, bytes: u32) {
        self.fields.push((self.bytes, value));
        self.bytes += bytes;
    }
}
