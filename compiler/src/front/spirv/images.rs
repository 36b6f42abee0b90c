//! Image types and instructions.

use ferrocl_abi::frame::ImageDescriptor;
use rspirv::spirv::{Dim, ImageOperands, Op};

use super::calls::Argument;
use super::declarations::global_symbol;
use super::parse::Instruction;
use super::translator::{Translator, Value};
use super::types::{INT, LONG, PRIVATE_POINTER, Scalar, Type};
use super::{Result, constants};

/// OpenCL C's enumerants are SPIR-V's plus these.
const FIRST_CHANNEL_ORDER: u64 = 0x10B0;
const FIRST_CHANNEL_TYPE: u64 = 0x10D0;
/// `CLK_UNSIGNED_INT8`, which follows the signed types and leads the unsigned ones.
const FIRST_UNSIGNED_TYPE: u64 = 0x10DA;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    shape: &'static str,
    dimensions: usize,
    is_array: bool,
    is_depth: bool,
    pub access: &'static str,
}

impl Image {
    pub fn new(it: &Instruction) -> Result<Self> {
        let (is_depth, is_array, is_multisampled) =
            (it.word(2)? == 1, it.word(3)? == 1, it.word(4)? == 1);
        let (shape, dimensions) =
            match (Dim::from_u32(it.word(1)?), is_array, is_depth, is_multisampled) {
                (Some(Dim::Dim1D), _, false, false) => ("1d", 1),
                (Some(Dim::DimBuffer), false, false, false) => ("1d_buffer", 1),
                (Some(Dim::Dim2D), _, _, false) => ("2d", 2),
                (Some(Dim::Dim3D), false, false, false) => ("3d", 3),
                _ => return Err("this kind of image is not supported".into()),
            };
        let access = match it.word(7).unwrap_or(0) {
            0 => "read_only",
            1 => "write_only",
            _ => "read_write",
        };
        Ok(Self { shape, dimensions, is_array, is_depth, access })
    }

    /// The type's name in OpenCL C, without the `_t`.
    pub fn name(self) -> String {
        let array = if self.is_array { "_array" } else { "" };
        format!("image{}{array}{}", self.shape, if self.is_depth { "_depth" } else { "" })
    }

    pub fn mangled_name(self) -> String {
        let initials: String = self.access.split('_').map(|word| &word[..1]).collect();
        format!("ocl_{}_{initials}", self.name())
    }

    /// The type of a texel in OpenCL C.
    fn texel(self, component: Scalar) -> Type {
        if self.is_depth { Type::Scalar(component) } else { Type::Vector(component, 4) }
    }

    /// The number of coordinates. OpenCL C has four where there are three.
    fn coordinates(self) -> u32 {
        (self.dimensions as u32 + u32::from(self.is_array)).next_power_of_two()
    }
}

fn kind_of(image: &Value) -> Result<Image> {
    if let Type::Image(kind) = image.ty { Ok(kind) } else { Err("it needs an image".into()) }
}

/// The ending of the builtin for a texel type, or none if the image's format decides the sign.
fn texel_suffix(
    texel: &Type,
    it: &Instruction,
    image_operands: usize,
) -> Result<Option<&'static str>> {
    let operands = ImageOperands::from_bits_truncate(it.word(image_operands).unwrap_or(0));
    Ok(match texel.scalar()? {
        Scalar::Float(16) => Some("h"),
        Scalar::Float(_) => Some("f"),
        _ if operands.contains(ImageOperands::SIGN_EXTEND) => Some("i"),
        _ if operands.contains(ImageOperands::ZERO_EXTEND) => Some("ui"),
        _ => None,
    })
}

impl Translator<'_> {
    pub fn image(&mut self, it: &Instruction) -> Result<Option<Value>> {
        Ok(Some(match it.op() {
            Op::SampledImage => {
                let [image, sampler] = self.operands(it, 0)?;
                let ty = Type::SampledImage(kind_of(&image)?);
                let half = self.compute(&ty, format_args!("insertvalue {ty} undef, {image}, 0"))?;
                self.compute(&ty, format_args!("insertvalue {half}, {sampler}, 1"))?
            }
            Op::Image => self.split_sampled(it)?.0,
            Op::ImageSampleExplicitLod => {
                let (image, sampler) = self.split_sampled(it)?;
                self.read_image(it, &image, Some(&sampler))?
            }
            Op::ImageRead => {
                let image = self.operand(it, 0)?;
                self.read_image(it, &image, None)?
            }
            Op::ImageWrite => self.write_image(it)?,
            Op::ImageQueryFormat => {
                self.query_enumerant(it, "get_image_channel_data_type", FIRST_CHANNEL_TYPE)?
            }
            Op::ImageQueryOrder => {
                self.query_enumerant(it, "get_image_channel_order", FIRST_CHANNEL_ORDER)?
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.query_size(it)?,
            Op::ImageQueryLevels => {
                let image = self.operand(it, 0)?;
                self.call(&INT, "get_image_num_mip_levels", &[image.signed()])?
            }
            _ => return Ok(None),
        }))
    }

    fn split_sampled(&mut self, it: &Instruction) -> Result<(Value, Value)> {
        let pair = self.operand(it, 0)?;
        let Type::SampledImage(kind) = pair.ty else {
            return Err("it needs a sampled image".into());
        };
        let image = self.compute(&Type::Image(kind), format_args!("extractvalue {pair}, 0"))?;
        Ok((image, self.compute(&Type::Sampler, format_args!("extractvalue {pair}, 1"))?))
    }

    /// The level of detail or the two gradients among the image operands at `index`. A level that
    /// is plainly zero counts as none.
    fn detail(&mut self, it: &Instruction, index: usize) -> Result<Vec<Value>> {
        let named = ImageOperands::from_bits_truncate(it.word(index).unwrap_or(0));
        if named.contains(ImageOperands::GRAD) {
            return self.operands::<2>(it, index + 1).map(Vec::from);
        }
        let level = named.contains(ImageOperands::LOD).then(|| self.operand(it, index + 1));
        Ok(level.transpose()?.into_iter().filter(|level| level.bits() != Some(0)).collect())
    }

    /// The mip level that `detail` names, as an image.
    fn level_of(&mut self, image: &Value, detail: &[Value]) -> Result<Value> {
        let level = match detail {
            [] => return Ok(image.clone()),
            [level] if level.ty.is_float() => self.cast("fptosi", level, &INT)?,
            [level] => self.resize(level, &INT, "sext")?,
            _ => return Err("gradients need a sampler and floating-point coordinates".into()),
        };
        let words = size_of::<ImageDescriptor>().div_ceil(size_of::<u64>());
        let room = self.stack_slot(&PRIVATE_POINTER, format_args!("[{words} x i64]"))?;
        self.call_symbol(&image.ty, "__ferrocl_image_level", &[image, &level, &room])
    }

    fn coordinate(&mut self, it: &Instruction, image: &Value) -> Result<Value> {
        let given = self.operand(it, 1)?;
        self.with_lanes(&given, kind_of(image)?.coordinates())
    }

    /// The first `count` elements of `given`, with zeros for those that it lacks.
    fn with_lanes(&mut self, given: &Value, count: u32) -> Result<Value> {
        if given.ty.lanes() == count {
            return Ok(given.clone());
        }
        let (scalar, mut elements) = (given.ty.scalar()?, self.elements(given)?);
        elements.resize(count as usize, constants::scalar(scalar, 0));
        self.construct(
            &if count == 1 { Type::Scalar(scalar) } else { Type::Vector(scalar, count) },
            elements,
        )
    }

    fn has_unsigned_format(&mut self, image: &Value) -> Result<Value> {
        let format = self.call(&INT, "get_image_channel_data_type", &[image.signed()])?;
        self.compare("icmp uge", &format, &constants::int(FIRST_UNSIGNED_TYPE))
    }

    fn read_image(
        &mut self,
        it: &Instruction,
        image: &Value,
        sampler: Option<&Value>,
    ) -> Result<Value> {
        let result = self.result_type(it)?;
        let texel =
            self.read_texel(it, image, sampler, &kind_of(image)?.texel(result.scalar()?))?;
        if texel.ty.lanes() == 1 && result.lanes() == 4 {
            // A depth, which is always a float, reads as an image with only red does.
            let [zero, one] =
                [0.0, 1_f32].map(|it| constants::scalar(Scalar::Float(32), it.to_bits().into()));
            return self.construct(&result, vec![texel, zero.clone(), zero, one]);
        }
        self.with_lanes(&texel, result.lanes())
    }

    fn read_texel(
        &mut self,
        it: &Instruction,
        image: &Value,
        sampler: Option<&Value>,
        texel: &Type,
    ) -> Result<Value> {
        let coordinate = self.coordinate(it, image)?;
        let (mut image, mut detail) = (image.clone(), self.detail(it, 2)?);
        if sampler.is_none() || !coordinate.ty.is_float() {
            image = self.level_of(&image, &std::mem::take(&mut detail))?;
        } else if let [x, y] = &mut detail[..] {
            let lanes = (kind_of(&image)?.dimensions as u32).next_power_of_two();
            (*x, *y) = (self.with_lanes(x, lanes)?, self.with_lanes(y, lanes)?);
        }
        let operands = [Some(&image), sampler, Some(&coordinate)].into_iter().flatten();
        let arguments: Vec<Argument> = operands.chain(&detail).map(Value::signed).collect();
        if let Some(suffix) = texel_suffix(texel, it, 2)? {
            return self.call(texel, &format!("read_image{suffix}"), &arguments);
        }
        let is_unsigned = self.has_unsigned_format(&image)?;
        let unsigned = self.call(texel, "read_imageui", &arguments)?;
        let signed = self.call(texel, "read_imagei", &arguments)?;
        self.select(&is_unsigned, &unsigned, &signed)
    }

    fn write_image(&mut self, it: &Instruction) -> Result<Value> {
        let (image, detail) = (self.operand(it, 0)?, self.detail(it, 3)?);
        let (image, texel) = (self.level_of(&image, &detail)?, self.operand(it, 2)?);
        let texel = self.with_lanes(&texel, kind_of(&image)?.texel(texel.ty.scalar()?).lanes())?;
        let coordinate = self.coordinate(it, &image)?;
        if let Some(suffix) = texel_suffix(&texel.ty, it, 3)? {
            let color = if suffix == "ui" { texel.unsigned() } else { texel.signed() };
            let arguments = [image.signed(), coordinate.signed(), color];
            return self.call(&Type::Void, &format!("write_image{suffix}"), &arguments);
        }
        // The choice needs a branch, which goes in a function so that this block stays whole.
        let named = [(&image, "%image"), (&coordinate, "%at"), (&texel, "%texel")];
        let [a, b, c] = named.map(|(value, name)| Value::new(value.ty.clone(), name));
        let signed =
            self.call_text(&Type::Void, "write_imagei", &[a.signed(), b.signed(), c.signed()])?;
        let unsigned =
            self.call_text(&Type::Void, "write_imageui", &[a.signed(), b.signed(), c.unsigned()])?;
        let symbol = global_symbol(&format!("write.{}", kind_of(&image)?.mangled_name()));
        let definition = format!(
            "define internal spir_func void {symbol}(i1 %is.unsigned, {a}, {b}, {c}) nounwind {{
                br i1 %is.unsigned, label %unsigned, label %signed
                unsigned: {unsigned} ret void
                signed: {signed} ret void
            }}\n"
        );
        self.support.insert(symbol.clone(), definition);
        let is_unsigned = self.has_unsigned_format(&image)?;
        self.run(format_args!(
            "call spir_func void {symbol}({is_unsigned}, {image}, {coordinate}, {texel})"
        ))
    }

    fn query_enumerant(&mut self, it: &Instruction, name: &str, first: u64) -> Result<Value> {
        let image = self.operand(it, 0)?;
        let enumerant = self.call(&INT, name, &[image.signed()])?;
        self.binary("sub", &enumerant, &constants::int(first))
    }

    fn query_size(&mut self, it: &Instruction) -> Result<Value> {
        let (image, mut level) = (self.operand(it, 0)?, self.operands_from(it, 1)?);
        level.retain(|level| level.bits() != Some(0));
        let (image, result) = (self.level_of(&image, &level)?, self.result_type(it)?);
        let (kind, element) = (kind_of(&image)?, Type::Scalar(result.scalar()?));
        let sizes =
            ["get_image_width", "get_image_height", "get_image_depth"].map(|name| (name, INT));
        let layers = kind.is_array.then_some(("get_image_array_size", LONG));
        let mut elements = Vec::new();
        for (name, ty) in sizes.into_iter().take(kind.dimensions).chain(layers) {
            let size = self.call(&ty, name, &[image.signed()])?;
            elements.push(self.resize(&size, &element, "zext")?);
        }
        self.construct(&result, elements)
    }
}
