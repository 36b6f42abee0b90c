//! Entry points. Each is a kernel that calls its function, with the metadata that Clang writes.

use std::collections::BTreeMap;

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, FunctionParameterAttribute};

use super::Result;
use super::calls::{Sign, source_name};
use super::declarations::{global_symbol, linked_name};
use super::functions::Parameter;
use super::parse::{Id, Instruction};
use super::translator::{Known, Translator, Value, list, quoted};
use super::types::{Scalar, Type};
use crate::front::signature::{FROM_IL, SUB_GROUP_COUNT};
use crate::front::space;

impl Translator<'_> {
    /// The symbol of the function of `entry`, if that runs once before any kernel and is none itself.
    pub fn initializer(&self, entry: &Instruction) -> Result<Option<String>> {
        let mut modes = self.annotations.execution_modes.get(&entry.word(1)?).into_iter().flatten();
        if !modes.any(|it| it.word(1) == Ok(ExecutionMode::Initializer as u32)) {
            return Ok(None);
        }
        let function = self.function(entry.word(1)?)?;
        if function.result != Type::Void || !function.parameters.is_empty() {
            return Err("an initializer must take and return nothing".into());
        }
        Ok(Some(function.symbol.clone()))
    }

    /// Lists initializers as Clang lists the constructors of C++ variables.
    pub fn list_initializers(&mut self, symbols: &[String]) -> Result<()> {
        const ENTRY: &str = "{i32, ptr, ptr}";
        if symbols.is_empty() {
            return Ok(());
        }
        let entries =
            symbols.iter().map(|symbol| format!("{ENTRY} {{i32 0, ptr {symbol}, ptr null}}"));
        let (count, entries) = (symbols.len(), list(entries));
        self.declare(format_args!(
            "@llvm.global_ctors = appending global [{count} x {ENTRY}] [{entries}]"
        ))
    }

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
        const GROUP_SIZE: &str = "reqd_work_group_size";
        let mut stated = BTreeMap::new();
        for it in self.annotations.execution_modes.get(&function).into_iter().flatten() {
            use ExecutionMode::*;
            let kind = match ExecutionMode::from_u32(it.word(1)?) {
                Some(LocalSize | LocalSizeId) => GROUP_SIZE,
                Some(SubgroupSize) => "intel_reqd_sub_group_size",
                Some(SubgroupsPerWorkgroup | SubgroupsPerWorkgroupId) => SUB_GROUP_COUNT,
                // The reader contracts and reorders nothing of its own accord.
                Some(ContractionOff | FPFastMathDefault) => continue,
                Some(LocalSizeHint | LocalSizeHintId | VecTypeHint) => continue,
                _ => return Err(format!("the mode {it} is not supported")),
            };
            let size = |index: usize| match it.operands()[index] {
                Operand::IdRef(id) => self.number(id),
                _ => it.literal(index),
            };
            stated.insert(kind, (2..it.operands().len()).map(size).collect::<Result<Vec<_>>>()?);
        }
        // A constant that stands for the group's size overrides the modes of every kernel.
        for constant in self.ids_of(BuiltIn::WorkgroupSize).filter_map(|id| self.values.get(&id)) {
            if let Known::Members(sizes) = &constant.known {
                stated.insert(GROUP_SIZE, sizes.iter().filter_map(Value::bits).collect());
            }
        }
        let mut metadata = String::new();
        for (kind, sizes) in stated {
            if sizes.iter().any(|&size| size == 0 || size > u32::MAX.into()) {
                return Err(format!("it requires the size {sizes:?}, which is out of range"));
            }
            let sizes = list(sizes.iter().map(|size| format!("i64 {size}")));
            metadata += &format!(" !{kind} !{{{sizes}}}");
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
            (Type::Pipe { writes: false }, _) => (space::GLOBAL, "read_only"),
            (Type::Pipe { writes: true }, _) => (space::GLOBAL, "write_only"),
            (Type::Sampler | Type::Queue | Type::Array(_) | Type::Struct(_), _) => {
                (space::PRIVATE, "none")
            }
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
        let mut qualifiers: Vec<_> =
            qualifiers.iter().filter(|q| q.1 && is_buffer).map(|q| q.0).collect();
        qualifiers.extend(matches!(ty, Type::Pipe { .. }).then_some("pipe"));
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
            Type::Queue => "queue_t".into(),
            Type::Struct(fields) => {
                let name = self.annotations.names.get(&fields.id).unwrap_or(&"");
                format!("struct {}", name.trim_start_matches("struct.")).trim_end().into()
            }
            _ => source_name(ty, Sign::Signed).unwrap_or_else(|_| "void".into()),
        }
    }
}
