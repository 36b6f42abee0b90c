//! SPIR-V's types, which display as LLVM's.

use std::fmt;
use std::rc::Rc;

use rspirv::spirv::{AccessQualifier, Decoration, Op, StorageClass};

use super::Result;
use super::images::Image;
use super::parse::{Id, Instruction};
use super::translator::Translator;
use crate::front::space;

/// How deep types nest: SPIR-V's own limit for structures, applied to arrays too.
const MAX_DEPTH: u32 = 255;
/// The scalars in one type. The limit keeps every size in bits far from overflow.
const MAX_SCALARS: u64 = 1 << 40;

pub const BOOL: Type = Type::Scalar(Scalar::Bool);
pub const INT: Type = Type::Scalar(Scalar::Int(32));
pub const LONG: Type = Type::Scalar(Scalar::Int(64));
/// A private pointer with no pointee, since no type has the id 0.
pub const PRIVATE_POINTER: Type = Type::Pointer { space: space::PRIVATE, id: 0 };
/// A generic pointer with no pointee.
pub const GENERIC_POINTER: Type = Type::Pointer { space: space::GENERIC, id: 0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int(u32),
    Float(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u32),
    Array(Rc<Aggregate>),
    Struct(Rc<Aggregate>),
    /// The pointee is looked up by the pointer type's id, since it may be declared later.
    Pointer {
        space: u32,
        id: Id,
    },
    Image(Image),
    Sampler,
    SampledImage(Image),
    Event,
    Pipe {
        writes: bool,
    },
    Reservation,
    Queue,
    DeviceEvent,
    Opaque,
    Function(Rc<[Type]>),
}

#[derive(Debug)]
pub struct Aggregate {
    pub id: Id,
    /// A structure's members, or the one type of an array's elements.
    members: Vec<Type>,
    length: u64,
    depth: u32,
    scalars: u64,
}

impl PartialEq for Aggregate {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Aggregate {}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(bits) | Self::Float(bits) => bits,
        }
    }
}

impl Type {
    pub fn scalar(&self) -> Result<Scalar> {
        match *self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Ok(scalar),
            _ => Err(format!("it needs a scalar or a vector, not {self}")),
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar(), Ok(Scalar::Float(_)))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Struct(_))
    }

    pub fn lanes(&self) -> u32 {
        if let Self::Vector(_, lanes) = *self { lanes } else { 1 }
    }

    /// The same shape with other elements.
    pub fn with(&self, scalar: Scalar) -> Self {
        if let Self::Vector(_, lanes) = *self {
            Self::Vector(scalar, lanes)
        } else {
            Self::Scalar(scalar)
        }
    }

    /// The type that holds this one in memory and in aggregates. LLVM would pack a vector of `i1`
    /// into bits, which no pointer can reach, so each Boolean gets a byte.
    pub fn stored(&self) -> Self {
        match self {
            Self::Scalar(Scalar::Bool) | Self::Vector(Scalar::Bool, _) => self.with(Scalar::Int(8)),
            // A pointer to `void` steps by bytes.
            Self::Void => Self::Scalar(Scalar::Int(8)),
            _ => self.clone(),
        }
    }

    pub fn member_count(&self) -> u64 {
        match self {
            Self::Vector(_, lanes) => (*lanes).into(),
            Self::Array(aggregate) | Self::Struct(aggregate) => aggregate.length,
            _ => 0,
        }
    }

    /// The type of the member `index`. Any index will do for a vector or an array.
    pub fn member(&self, index: u64) -> Result<Self> {
        let member = match self {
            Self::Vector(scalar, _) => Some(Self::Scalar(*scalar)),
            Self::Array(array) => array.members.first().cloned(),
            Self::Struct(fields) => fields.members.get(index as usize).cloned(),
            _ => None,
        };
        member.ok_or_else(|| format!("{self} has no member {index}"))
    }

    pub fn is_sized(&self) -> bool {
        !matches!(self, Self::Void | Self::Opaque | Self::Function(_))
    }

    pub fn scalars(&self) -> u64 {
        match self {
            Self::Array(aggregate) | Self::Struct(aggregate) => aggregate.scalars,
            _ => self.lanes().into(),
        }
    }

    fn depth(&self) -> u32 {
        match self {
            Self::Array(aggregate) | Self::Struct(aggregate) => aggregate.depth,
            _ => 0,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Float(16) => out.write_str("half"),
            Self::Float(32) => out.write_str("float"),
            Self::Float(_) => out.write_str("double"),
            _ => write!(out, "i{}", self.bits()),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void | Self::Function(_) => out.write_str("void"),
            Self::Opaque => out.write_str("i8"),
            Self::Scalar(scalar) => scalar.fmt(out),
            Self::Vector(scalar, lanes) => write!(out, "<{lanes} x {scalar}>"),
            Self::Array(array) => write!(out, "[{} x {}]", array.length, array.members[0].stored()),
            Self::Struct(fields) => write!(out, "%struct.{}", fields.id),
            Self::Pointer { space, .. } => write!(out, "ptr addrspace({space})"),
            Self::Image(_) | Self::Pipe { .. } => write!(out, "ptr addrspace({})", space::GLOBAL),
            Self::Sampler => write!(out, "ptr addrspace({})", space::CONSTANT),
            Self::SampledImage(image) => {
                write!(out, "{{{}, {}}}", Self::Image(*image), Self::Sampler)
            }
            Self::Event | Self::Reservation | Self::Queue | Self::DeviceEvent => {
                out.write_str("ptr")
            }
        }
    }
}

fn address_space(class: u32) -> Result<u32> {
    match StorageClass::from_u32(class) {
        Some(StorageClass::Function | StorageClass::Input) => Ok(space::PRIVATE),
        Some(StorageClass::CrossWorkgroup) => Ok(space::GLOBAL),
        Some(StorageClass::UniformConstant) => Ok(space::CONSTANT),
        Some(StorageClass::Workgroup) => Ok(space::LOCAL),
        Some(StorageClass::Generic) => Ok(space::GENERIC),
        _ => Err("its storage class is not supported".into()),
    }
}

impl Translator<'_> {
    pub fn declare_type(&mut self, it: &Instruction) -> Result<()> {
        let id = if it.op() == Op::TypeForwardPointer { it.word(0)? } else { it.result()? };
        let declared = match it.op() {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => BOOL,
            Op::TypeInt => match it.word(0)? {
                bits @ (8 | 16 | 32 | 64) => Type::Scalar(Scalar::Int(bits)),
                _ => return Err("integers have 8, 16, 32 or 64 bits".into()),
            },
            Op::TypeFloat => match it.words_from(0)?[..] {
                [bits @ (16 | 32 | 64)] => Type::Scalar(Scalar::Float(bits)),
                _ => return Err("only half, float and double are supported".into()),
            },
            Op::TypeVector => match (self.type_of(it.word(0)?)?, it.word(1)?) {
                (Type::Scalar(scalar), lanes @ (2 | 3 | 4 | 8 | 16)) => Type::Vector(scalar, lanes),
                _ => return Err("vectors have 2, 3, 4, 8 or 16 scalars".into()),
            },
            Op::TypeArray => {
                let length = self.number(it.word(1)?)?;
                Type::Array(aggregate(id, vec![self.type_of(it.word(0)?)?], length, length)?)
            }
            Op::TypeStruct => self.declare_struct(id, self.types_of(it)?)?,
            Op::TypeForwardPointer if self.types.contains_key(&id) => return Ok(()),
            Op::TypeForwardPointer => Type::Pointer { space: address_space(it.word(1)?)?, id },
            Op::TypePointer => {
                self.pointees.insert(id, self.type_of(it.word(1)?)?);
                Type::Pointer { space: address_space(it.word(0)?)?, id }
            }
            Op::TypeImage => Type::Image(Image::new(it)?),
            Op::TypeSampledImage => match self.type_of(it.word(0)?)? {
                Type::Image(image) => Type::SampledImage(image),
                _ => return Err("it needs an image type".into()),
            },
            Op::TypeSampler => Type::Sampler,
            Op::TypeEvent => Type::Event,
            Op::TypePipe => match AccessQualifier::from_u32(it.word(0)?) {
                Some(AccessQualifier::ReadOnly) => Type::Pipe { writes: false },
                Some(AccessQualifier::WriteOnly) => Type::Pipe { writes: true },
                _ => return Err("a pipe is either read or written".into()),
            },
            Op::TypeReserveId => Type::Reservation,
            Op::TypeQueue => Type::Queue,
            Op::TypeDeviceEvent => Type::DeviceEvent,
            Op::TypeOpaque => Type::Opaque,
            Op::TypeFunction => {
                let types = self.types_of(it)?;
                let is_result = |result: &Type| result.is_sized() || *result == Type::Void;
                if !types.first().is_some_and(is_result) || !types[1..].iter().all(Type::is_sized) {
                    return Err("a parameter or the result has no size".into());
                }
                Type::Function(types.into())
            }
            _ => return Err("this type is not supported".into()),
        };
        self.types.insert(id, declared);
        Ok(())
    }

    fn types_of(&self, it: &Instruction) -> Result<Vec<Type>> {
        it.words_from(0)?.into_iter().map(|id| self.type_of(id)).collect()
    }

    fn declare_struct(&mut self, id: Id, members: Vec<Type>) -> Result<Type> {
        let list = super::translator::list(members.iter().map(Type::stored));
        let packed = self.is_decorated(id, Decoration::CPacked);
        let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
        self.declare(format!("%struct.{id} = type {open}{list}{close}"))?;
        let length = members.len() as u64;
        Ok(Type::Struct(aggregate(id, members, length, 1)?))
    }
}

fn aggregate(id: Id, members: Vec<Type>, length: u64, copies: u64) -> Result<Rc<Aggregate>> {
    if !members.iter().all(Type::is_sized) {
        return Err("a member has no size".into());
    }
    let depth = 1 + members.iter().map(Type::depth).max().unwrap_or(0);
    let scalars =
        members.iter().map(Type::scalars).sum::<u64>().max(1).saturating_mul(copies.max(1));
    if depth > MAX_DEPTH || scalars > MAX_SCALARS {
        return Err(format!("types nest at most {MAX_DEPTH} deep and hold at most 2^40 scalars"));
    }
    Ok(Rc::new(Aggregate { id, members, length, depth, scalars }))
}
