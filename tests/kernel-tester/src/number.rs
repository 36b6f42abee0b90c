//! The scalar types of OpenCL C, and their values.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

/// Wide enough for a value of any [`Scalar`].
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

impl Scalar {
    pub const ALL: [Self; 10] = {
        use Scalar::*;
        [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Float, Double]
    };

    pub fn name(self) -> &'static str {
        ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"]
            [self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    pub fn bytes(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 4, 8][self as usize]
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn is_real(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    /// The signed integer type of the same size.
    pub fn signed(self) -> Self {
        Self::ALL[2 * self.bytes().ilog2() as usize]
    }

    pub fn unsigned(self) -> Self {
        Self::ALL[self.signed() as usize + 1]
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let least = if self.is_signed_integer() { -1 << (self.bits() - 1) } else { 0 };
        (least, least + (1 << self.bits()) - 1)
    }

    /// Converts as a cast does: integers wrap, and reals round to the nearest.
    pub fn cast(self, value: Number) -> Number {
        match (self, value) {
            (Self::Float, Number::Integer(value)) => Number::Real((value as f32).into()),
            (Self::Float, Number::Real(value)) => Number::Real((value as f32).into()),
            (Self::Double, _) => Number::Real(value.real()),
            _ => self.with_bits(value.integer() as u64),
        }
    }

    pub fn with_bits(self, bits: u64) -> Number {
        let unused = 64 - self.bits();
        match self {
            Self::Float => Number::Real(f32::from_bits(bits as u32).into()),
            Self::Double => Number::Real(f64::from_bits(bits)),
            _ if self.is_signed_integer() => {
                Number::Integer(((bits << unused) as i64 >> unused).into())
            }
            _ => Number::Integer((bits << unused >> unused).into()),
        }
    }

    pub fn bits_of(self, value: Number) -> u64 {
        let value = self.cast(value);
        match self {
            Self::Float => (value.real() as f32).to_bits().into(),
            Self::Double => value.real().to_bits(),
            _ => value.integer() as u64,
        }
    }

    pub fn encode(self, values: &[Number]) -> Vec<u8> {
        let bytes = |&value| self.bits_of(value).to_le_bytes().into_iter().take(self.bytes());
        values.iter().flat_map(bytes).collect()
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<Number> {
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks_exact(self.bytes()).map(|bytes| self.with_bits(bits(bytes))).collect()
    }
}

impl Number {
    /// Rounds toward zero.
    pub fn integer(self) -> i128 {
        match self {
            Self::Integer(value) => value,
            Self::Real(value) => value as i128,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    pub fn is_true(self) -> bool {
        self.real() != 0.0
    }

    /// Equal bits, except that all NaNs are alike.
    pub fn is_identical(self, other: Self) -> bool {
        match (self, other) {
            (Self::Real(a), Self::Real(b)) => {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }
            _ => self == other,
        }
    }
}

impl From<bool> for Number {
    fn from(value: bool) -> Self {
        Self::Integer(value.into())
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::Integer(value as i128)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Real(value) => write!(f, "{value:?}"),
        }
    }
}

/// 64 well-mixed bits: the source of all irregular test data.
pub fn hash(value: u64) -> u64 {
    let mix = |value: u64| (value ^ value >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = mix(mix(mix(value.wrapping_add(1))));
    mixed ^ mixed >> 32
}
