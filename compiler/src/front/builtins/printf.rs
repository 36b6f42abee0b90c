//! Turns each call of `printf` into a record in private memory and a call of the driver, as
//! [`Service::Printf`] describes.

use ferrocl_abi::frame::{PrintfArgument, Service};
use inkwell::AddressSpace;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::ContextRef;
use inkwell::module::Module;
use inkwell::values::{BasicValueEnum, PointerValue};

use super::values::{Call, call, delete_if_unused, primitive};

pub const SYMBOL: &str = "printf";
const CONSTANT_SPACE: u16 = 2;

pub fn lower(module: &Module) -> Result<(), BuilderError> {
    let declared = module.get_function(SYMBOL).filter(|f| f.as_global_value().is_declaration());
    let Some(printf) = declared else { return Ok(()) };
    let context = module.get_context();
    let parameters = [context.i32_type().into(), context.ptr_type(AddressSpace::default()).into()];
    let host_call =
        primitive(module, "__ferrocl_host_call", context.i64_type().fn_type(&parameters, false));

    let builder = context.create_builder();
    for site in Call::all_of(printf) {
        builder.position_before(&site.instruction());
        let mut record = Record { context, builder: &builder, fields: Vec::new(), bytes: 0 };
        record.fill(&site.arguments().collect::<Vec<_>>())?;
        let data = record.store(&site)?;
        let service = context.i32_type().const_int(Service::Printf as u64, false);
        if let Some(BasicValueEnum::IntValue(status)) =
            call(&builder, host_call, &[service.into(), data.into()])?
        {
            site.replace(&builder, status)?;
        }
    }
    delete_if_unused(printf);
    Ok(())
}

struct Record<'a, 'ctx> {
    context: ContextRef<'ctx>,
    builder: &'a Builder<'ctx>,
    /// Scalars, with their offsets.
    fields: Vec<(u32, BasicValueEnum<'ctx>)>,
    bytes: u32,
}

impl<'ctx> Record<'_, 'ctx> {
    fn fill(&mut self, arguments: &[BasicValueEnum<'ctx>]) -> Result<(), BuilderError> {
        let no_format = self.context.i64_type().const_zero().into();
        let (format, values) = arguments.split_first().unwrap_or((&no_format, &[]));
        self.push(*format, 8);
        self.push(self.context.i32_type().const_int(values.len() as u64, false).into(), 4);
        values.iter().try_for_each(|value| self.push_argument(*value))
    }

    fn push_argument(&mut self, value: BasicValueEnum<'ctx>) -> Result<(), BuilderError> {
        let elements = self.elements(value)?;
        let (class, element_bytes) = match elements[0] {
            BasicValueEnum::FloatValue(float) => (b'f', float.get_type().get_bit_width() / 8),
            BasicValueEnum::IntValue(int) => (b'i', int.get_type().get_bit_width() / 8),
            BasicValueEnum::PointerValue(pointer)
                if pointer.get_type().get_address_space() == CONSTANT_SPACE.into() =>
            {
                (b's', 8)
            }
            _ => (b'p', 8),
        };
        let header = PrintfArgument {
            class,
            element_bytes: element_bytes as u8,
            elements: elements.len() as u8,
        };
        for byte in [header.class, header.element_bytes, header.elements] {
            self.push(self.context.i8_type().const_int(byte.into(), false).into(), 1);
        }
        for element in elements {
            self.push(element, element_bytes);
        }
        Ok(())
    }

    /// The scalars of `value`, each a whole number of bytes.
    fn elements(
        &self,
        value: BasicValueEnum<'ctx>,
    ) -> Result<Vec<BasicValueEnum<'ctx>>, BuilderError> {
        let int = self.context.i32_type();
        Ok(match value {
            BasicValueEnum::VectorValue(vector) => {
                let mut elements = Vec::new();
                for lane in 0..vector.get_type().get_size() {
                    let index = int.const_int(lane.into(), false);
                    let element = self.builder.build_extract_element(vector, index, "")?;
                    elements.extend(self.elements(element)?);
                }
                elements
            }
            BasicValueEnum::IntValue(truth) if truth.get_type().get_bit_width() == 1 => {
                vec![self.builder.build_int_z_extend(truth, int, "")?.into()]
            }
            BasicValueEnum::IntValue(_)
            | BasicValueEnum::FloatValue(_)
            | BasicValueEnum::PointerValue(_) => vec![value],
            // No conversion prints an aggregate.
            _ => vec![int.const_zero().into()],
        })
    }

    fn push(&mut self, value: BasicValueEnum<'ctx>, bytes: u32) {
        self.fields.push((self.bytes, value));
        self.bytes += bytes;
    }

    fn store(self, site: &Call<'ctx>) -> Result<PointerValue<'ctx>, BuilderError> {
        let function = site.instruction().get_parent().and_then(|block| block.get_parent());
        let start = function.and_then(|f| f.get_first_basic_block()?.get_first_instruction());
        let at_entry = self.context.create_builder();
        at_entry.position_before(&start.ok_or(BuilderError::UnsetPosition)?);
        let byte = self.context.i8_type();
        let record = at_entry.build_alloca(byte.array_type(self.bytes), "printf")?;
        for (offset, value) in self.fields {
            let offset = self.context.i64_type().const_int(offset.into(), false);
            // SAFETY: an offset in bytes takes exactly one index.
            let field = unsafe { self.builder.build_in_bounds_gep(byte, record, &[offset], "") }?;
            let store = self.builder.build_store(field, value)?;
            store.set_alignment(1).expect("a store takes any power of two");
        }
        Ok(record)
    }
}
