//! Types and operations as words. An operation's details follow its name, each after a dot.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use crate::ir::*;

/// The names of `Compare::outcomes`, without the bit for unordered operands.
const OUTCOMES: [&str; 8] = ["never", "eq", "gt", "ge", "lt", "le", "ne", "ordered"];

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Void => write!(out, "void"),
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Float(bits) => write!(out, "f{bits}"),
            Self::Ptr => write!(out, "ptr"),
        }
    }
}

pub fn parse_type(word: &str) -> Option<Type> {
    match word.split_at_checked(1)? {
        ("v", "oid") => Some(Type::Void),
        ("p", "tr") => Some(Type::Ptr),
        ("i", bits) => bits.parse().ok().filter(|&bits| bits > 0).map(Type::Int),
        ("f", bits @ ("16" | "32" | "64")) => bits.parse().ok().map(Type::Float),
        _ => None,
    }
}

/// A constant: a signed or a decimal number, or else its bits.
pub fn constant(bits: u64, ty: Type) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match ty {
        Type::Float(32) if single.is_finite() => format!("{single:?}"),
        Type::Float(64) if double.is_finite() => format!("{double:?}"),
        Type::Int(2..=64) => ty.wrap(bits as i64).to_string(),
        Type::Float(_) => format!("{bits:#x}"),
        _ => bits.to_string(),
    }
}

pub fn parse_constant(word: &str, ty: Type) -> Option<u64> {
    match (word.strip_prefix("0x"), ty) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
        (_, Type::Float(32)) => Some(word.parse::<f32>().ok()?.to_bits().into()),
        (_, Type::Float(64)) => Some(word.parse::<f64>().ok()?.to_bits()),
        _ => Some(word.parse::<i128>().ok()? as u64),
    }
}

/// `.word` if `is_set`.
fn flag(is_set: bool, word: &str) -> String {
    if is_set { format!(".{word}") } else { String::new() }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}", self.space, flag(!self.aligned, "unaligned"))?;
        write!(out, "{}{}", flag(self.volatile, "volatile"), flag(self.streaming, "streaming"))
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Const(bits) => write!(out, "{bits:#x}"),
            Self::Data(data) => write!(out, "data.{}", data.as_u32()),
            Self::Parameter(index) => write!(out, "parameter.{index}"),
            Self::Storage(storage) => write!(out, "storage.{}", storage.as_u32()),
            Self::Query(mut query) => {
                write!(out, "{query}")?;
                let mut result = Ok(());
                visit_numbers(&mut query, |number| {
                    result = result.and_then(|()| write!(out, ".{number}"));
                    Some(number)
                });
                result
            }
            Self::Binary { op, no_overflow } => write!(out, "{op}{}", flag(no_overflow, "nsw")),
            Self::Compare(Compare { outcomes, signed }) => {
                let (sign, name) = (if signed { 's' } else { 'u' }, usize::from(outcomes & 7));
                let unordered = flag(outcomes & Compare::UNORDERED != 0, "unordered");
                write!(out, "cmp.{sign}{}{unordered}", OUTCOMES[name])
            }
            Self::Cast(cast) => write!(out, "{cast}"),
            Self::Math(math) => write!(out, "{math}"),
            Self::Offset { scale, in_bounds } => {
                write!(out, "offset.{scale}{}", flag(in_bounds, "inbounds"))
            }
            Self::Load(access) => write!(out, "load.{access}"),
            Self::Store(access) => write!(out, "store.{access}"),
            Self::Atomic(Atomic::Update(fold), access) => {
                write!(out, "atomic.update.{fold}.{access}")
            }
            Self::Atomic(atomic, access) => write!(out, "atomic.{atomic}.{access}"),
            Self::Call { callee, pure, lanewise } => {
                write!(
                    out,
                    "call.{}{}{}",
                    callee.as_u32(),
                    flag(pure, "pure"),
                    flag(lanewise, "lanewise")
                )
            }
            Self::SubGroup(SubGroup::Reduce { fold, cluster }) => {
                write!(out, "sub_group.reduce.{fold}.{cluster}")
            }
            Self::SubGroup(SubGroup::Scan { fold, inclusive }) => {
                write!(out, "sub_group.scan.{fold}{}", flag(inclusive, "inclusive"))
            }
            Self::SubGroup(op) => write!(out, "sub_group.{op}"),
            Self::Get(variable) => write!(out, "get.{}", variable.as_u32()),
            Self::Set(variable) => write!(out, "set.{}", variable.as_u32()),
            Self::Watch(number) => write!(out, "watch.{number}"),
            op => out.write_str(PLAIN.iter().find(|plain| plain.0 == op).ok_or(fmt::Error)?.1),
        }
    }
}

/// The operations that have no details.
const PLAIN: [(Op, &str); 9] = [
    (Op::Column, "column"),
    (Op::Row, "row"),
    (Op::Phi, "phi"),
    (Op::Select, "select"),
    (Op::Fence, "fence"),
    (Op::Copy, "copy"),
    (Op::Fill, "fill"),
    (Op::HostCall, "host_call"),
    (Op::Barrier, "barrier"),
];

/// Replaces each number in `query` by what `visit` gives for it.
fn visit_numbers(query: &mut Query, mut visit: impl FnMut(u32) -> Option<u32>) -> Option<()> {
    use Query::*;
    match query {
        GlobalId(axis) | GlobalSize(axis) | GlobalOffset(axis) | LocalId(axis)
        | LocalSize(axis) | EnqueuedSize(axis) | GroupId(axis) | GroupCount(axis) => {
            *axis = visit(*axis as u32).filter(|&axis| axis < 3)? as usize;
        }
        Argument(offset)
        | Buffer(offset)
        | Image(offset)
        | LocalArgument(offset)
        | ArgumentAddress(offset) => *offset = visit(*offset)?,
        ImageField(image, field) => (*image, *field) = (visit(*image)?, visit(*field)?),
        _ => {}
    }
    Some(())
}

/// The details of an operation that are still to be read.
struct Details<'a>(std::iter::Peekable<std::str::Split<'a, char>>);

impl Details<'_> {
    fn next<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    fn flag(&mut self, word: &str) -> bool {
        self.0.next_if_eq(&word).is_some()
    }

    fn access(&mut self) -> Option<Access> {
        let (space, aligned) = (self.next()?, !self.flag("unaligned"));
        Some(Access {
            space,
            aligned,
            volatile: self.flag("volatile"),
            streaming: self.flag("streaming"),
        })
    }

    fn compare(&mut self) -> Option<Compare> {
        let (sign, name) = self.0.next()?.split_at_checked(1)?;
        let ordered = OUTCOMES.iter().position(|&known| known == name)? as u8;
        let outcomes = ordered | if self.flag("unordered") { Compare::UNORDERED } else { 0 };
        ["s", "u"].contains(&sign).then_some(Compare { outcomes, signed: sign == "s" })
    }
}

/// Any operation but a constant.
pub fn parse_op(word: &str) -> Option<Op> {
    let mut details = Details(word.split('.').peekable());
    let name = details.0.next()?;
    let op = match name {
        "data" => Op::Data(Data::from_u32(details.next()?)),
        "parameter" => Op::Parameter(details.next()?),
        "storage" => Op::Storage(Storage::from_u32(details.next()?)),
        "cmp" => Op::Compare(details.compare()?),
        "offset" => Op::Offset { scale: details.next()?, in_bounds: details.flag("inbounds") },
        "load" => Op::Load(details.access()?),
        "store" => Op::Store(details.access()?),
        "atomic" => match details.next()? {
            Atomic::Update(_) => Op::Atomic(Atomic::Update(details.next()?), details.access()?),
            atomic => Op::Atomic(atomic, details.access()?),
        },
        "call" => Op::Call {
            callee: Callee::from_u32(details.next()?),
            pure: details.flag("pure"),
            lanewise: details.flag("lanewise"),
        },
        "sub_group" => Op::SubGroup(match details.next()? {
            SubGroup::Reduce { .. } => {
                SubGroup::Reduce { fold: details.next()?, cluster: details.next()? }
            }
            SubGroup::Scan { .. } => {
                SubGroup::Scan { fold: details.next()?, inclusive: details.flag("inclusive") }
            }
            op => op,
        }),
        "get" => Op::Get(Variable::from_u32(details.next()?)),
        "set" => Op::Set(Variable::from_u32(details.next()?)),
        "watch" => Op::Watch(details.next()?),
        _ if let Ok(op) = name.parse() => Op::Binary { op, no_overflow: details.flag("nsw") },
        _ if let Ok(cast) = name.parse() => Op::Cast(cast),
        _ if let Ok(math) = name.parse() => Op::Math(math),
        _ if let Ok(mut query) = name.parse() => {
            visit_numbers(&mut query, |_| details.next())?;
            Op::Query(query)
        }
        _ => PLAIN.iter().find(|plain| plain.1 == name)?.0,
    };
    details.0.next().is_none().then_some(op)
}
