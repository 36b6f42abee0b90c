//! Entry points. Each is a kernel that calls its function, with the metadata that Clang writes.

use rspirv::spirv::{Decoration, ExecutionMode, FunctionParameterAttribute};

use super::Result;
use super::calls::{Sign, source_name};
use super::declarations::{global_symbol, linked_name};
use super::functions::Parameter;
use super::parse::{Id, Instruction};
use super::translator::{Translator, list, quoted};
use super::types::{Scalar, Type};
use crate::front::signature::FROM_IL;
use crate::front::space;

impl Translator<'_> {
    pub fn write_kernel(&mut self, entry: &Instruction, uniform_groups: bool) -> Result<()> {
        let (id, symbol) = (entry.word(1)?, global_symbol(linked_name(entry.string(2)?)?));
        let function = self.function(id)?;
        if function.result != Type::Void || !function.is_defined {
            return Err("a kernel must have a body and return nothing".into());
        }
        let (mut parameters, mut arguments, mut loads) = (Vec::new(), Vec::new(), String::new());
        for (index, parameter) in function.parameters.iter().enumerate() {
            let (ty, name) = (&parameter.ty, format!("%argument.{index}"));
            arguments.push(parameter.with_name(&name));
            if ty.is_aggregate() {
                parameters.push(format!("ptr byval({ty}) {name}.address"));
                loads += &format!("{name} = load {ty}, ptr {name}.address ");
            } else {
                parameters.push(parameter.with_name(&name));
            }
        }
        let (parameters, arguments) = (list(parameters), list(arguments));
        let metadata = self.argument_metadata(&function.parameters)? + &self.mode_metadata(id)?;
        self.declare(format_args!(
            "define spir_kernel void {symbol}({parameters}) nounwind \"{FROM_IL}\" \
             \"uniform-work-group-size\"=\"{uniform_groups}\" {metadata} \
             {{ {loads} call spir_func void {}({arguments}) ret void }}",
            function.symbol
        ))
    }

    fn mode_metadata(&self, function: Id) -> Result<String> {
        let mut metadata = String::new();
        for it in self.annotations.execution_modes.get(&function).into_iter().flatten() {
            let words = it.words_from(2)?.into_iter();
            let (kind, sizes): (_, Result<Vec<u64>>) = match ExecutionMode::from_u32(it.word(1)?) {
                Some(ExecutionMode::LocalSize) => {
                    ("reqd_work_group_size", Ok(words.map(u64::from).collect()))
                }
                Some(ExecutionMode::LocalSizeId) => {
                    ("reqd_work_group_size", words.map(|id| self.number(id)).collect())
                }
                Some(ExecutionMode::SubgroupSize) => {
                    ("intel_reqd_sub_group_size", Ok(words.map(u64::from).collect()))
                }
                // The reader contracts nothing of its own accord.
                Some(
                    ExecutionMode::ContractionOff
                    | ExecutionMode::LocalSizeHint
                    | ExecutionMode::LocalSizeHintId
                    | ExecutionMode::VecTypeHint,
                ) => continue,
                _ => return Err(format!("the mode {it} is not supported")),
            };
            let sizes = sizes?;
            if sizes.iter().any(|&size| size == 0 || size > u32::MAX.into()) {
                return Err(format!("the mode {it} has a size that is out of range"));
            }
            metadata +=
                &format!(" !{kind} !{{{}}}", list(sizes.iter().map(|size| format!("i64 {size}"))));
        }
        Ok(metadata)
    }

    fn argument_metadata(&self, parameters: &[Parameter]) -> Result<String> {
        const KINDS: [&str; 6] =
            ["addr_space", "access_qual", "type", "base_type", "type_qual", "name"];
        let rows: Vec<_> =
            parameters.iter().map(|p| self.describe_argument(p)).collect::<Result<_>>()?;
        let column = |(index, kind)| {
            let entries = rows.iter().map(|row: &[String; 6]| &row[index]);
            format!(" !kernel_arg_{kind} !{{{}}}", list(entries))
        };
        Ok(KINDS.into_iter().enumerate().map(column).collect())
    }

    fn describe_argument(&self, parameter: &Parameter) -> Result<[String; 6]> {
        let ty = parameter.copied.as_ref().unwrap_or(&parameter.ty);
        let (address_space, access) = match (ty, &parameter.ty) {
            (_, &Type::Pointer { space, .. }) if parameter.copied.is_some() => match space {
                space::PRIVATE => (space::PRIVATE, "none"),
                _ => return Err("an argument that is passed by value must be private".into()),
            },
            (
                &Type::Pointer {
                    space: space @ (space::GLOBAL | space::CONSTANT | space::LOCAL),
                    ..
                },
                _,
            ) => (space, "none"),
            (Type::Image(image), _) => (space::GLOBAL, image.access),
            (Type::Sampler | Type::Array(_) | Type::Struct(_), _) => (space::PRIVATE, "none"),
            _ if ty.scalar().is_ok_and(|scalar| scalar != Scalar::Bool) => (space::PRIVATE, "none"),
            _ => return Err(format!("%{} has a type that a kernel cannot take", parameter.id)),
        };
        let has = |attribute| self.has_attribute(parameter.id, attribute);
        let is_buffer = address_space != space::PRIVATE && access == "none";
        let qualifiers = [
            ("const", has(FunctionParameterAttribute::NoWrite) || address_space == space::CONSTANT),
            ("restrict", has(FunctionParameterAttribute::NoAlias)),
            ("volatile", self.is_decorated(parameter.id, Decoration::Volatile)),
        ];
        let qualifiers: Vec<_> =
            qualifiers.iter().filter(|q| q.1 && is_buffer).map(|q| q.0).collect();
        let type_name = match self.pointee(ty) {
            Ok(pointee) => self.type_name(&pointee) + "*",
            Err(_) => self.type_name(ty),
        };
        let name = self.annotations.names.get(&parameter.id).unwrap_or(&"");
        let string = |text: &str| format!("!{}", quoted(text));
        let (type_name, qualifiers) = (string(&type_name), string(&qualifiers.join(" ")));
        let address_space = format!("i32 {address_space}");
        Ok([address_space, string(access), type_name.clone(), type_name, qualifiers, string(name)])
    }

    fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Image(image) => format!("{}_t", image.name()),
            Type::Sampler => "sampler_t".into(),
            Type::Struct(fields) => {
                let name = self.annotations.names.get(&fields.id).unwrap_or(&"");
                format!("struct {}", name.trim_start_matches("struct.")).trim_end().into()
            }
            _ => source_name(ty, Sign::Signed).unwrap_or_else(|_| "void".into()),
        }
    }
}
