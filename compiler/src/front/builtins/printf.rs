//! Turns each call of `printf` into a record in private memory and a call of the driver, as
//! [`Service::Printf`] describes.

use ferrocl_abi::frame::{PrintfArgument, Service};

use crate::front::space;
use crate::llvm::{Builder, Module, Val};

pub const SYMBOL: &str = "printf";

pub fn lower(module: &Module) {
    let Some(printf) = module.function(SYMBOL).filter(|f| f.is_declaration()) else { return };
    let b = Builder::new(module);
    let ty = b.function_type(b.int(64), &[b.int(32), b.pointer()]);
    let host_call = module.declare("__ferrocl_host_call", ty);

    for call in printf.call_sites().into_iter().filter(|call| call.ty().is_integer()) {
        b.insert_before(call);
        let mut record = Record { b: &b, fields: Vec::new(), bytes: 0 };
        record.fill(&call.call_arguments());
        let data = b.stack_slot(b.int(8).array(record.bytes.into()));
        b.insert_before(call);
        for (offset, value) in record.fields {
            b.store(b.offset(data, offset.into()), value);
        }
        let status = b.call_function(host_call, &[b.i32(Service::Printf as u32), data]);
        b.replace_with_integer(call, status);
    }
    printf.delete_if_unused();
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
