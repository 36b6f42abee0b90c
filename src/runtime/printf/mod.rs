//! OpenCL C's `printf`. Directives are parsed here, and the C library formats each number.

mod c_library;
mod directive;

use ferrocl_abi::frame::PrintfArgument;

pub use self::c_library::print;
use self::c_library::{Number, append_number};
use self::directive::Directive;

/// One argument of a call.
pub struct Argument<'a> {
    /// Its type.
    pub kind: PrintfArgument,
    /// `element_bytes * elements` bytes.
    pub value: &'a [u8],
}

/// Returns the text, and whether every directive was valid and had a fitting argument. One that did
/// not stays in the text as it was written.
pub fn format<'a>(
    mut format: &[u8],
    mut arguments: impl Iterator<Item = Argument<'a>>,
    string_at: impl Fn(u64) -> &'a [u8],
) -> (Vec<u8>, bool) {
    let mut text = Vec::new();
    let mut valid = true;
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        text.extend(&format[..start]);
        let written = &format[start..];
        if let Some(rest) = written.strip_prefix(b"%%") {
            text.push(b'%');
            format = rest;
            continue;
        }
        format = &written[1..];
        let converted = Directive::parse(&mut format)
            .and_then(|directive| convert(&directive, &arguments.next()?, &string_at));
        valid &= converted.is_some();
        text.extend(converted.as_deref().unwrap_or(&written[..written.len() - format.len()]));
    }
    text.extend(format);
    (text, valid)
}

fn convert<'a>(
    directive: &Directive,
    argument: &Argument,
    string_at: impl Fn(u64) -> &'a [u8],
) -> Option<Vec<u8>> {
    let PrintfArgument { class, element_bytes, elements } = argument.kind;
    if !matches!(element_bytes, 1 | 2 | 4 | 8) || usize::from(elements) < directive.elements {
        return None;
    }
    let mut text = Vec::new();
    let values = argument.value.chunks_exact(element_bytes.into()).take(directive.elements);
    for (index, value) in values.enumerate() {
        if index > 0 {
            text.push(b',');
        }
        let bits = value.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = u64::BITS - directive.integer_bits.min(u32::from(element_bytes) * 8);
        let number = match (directive.conversion, class) {
            (b'd' | b'i', b'i') => Number::Integer(((bits << unused) as i64 >> unused) as u64),
            (b'o' | b'u' | b'x' | b'X', b'i' | b's' | b'p') => {
                Number::Integer(bits << unused >> unused)
            }
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', b'f') => {
                Number::Float(float_value(bits, element_bytes)?)
            }
            (b'c', b'i') => return Some(directive.pad(&[bits as u8])),
            (b'p', b'i' | b's' | b'p') => {
                return Some(directive.pad(format!("{bits:#x}").as_bytes()));
            }
            (b's', b's' | b'p') => {
                let string = if bits == 0 { b"(null)" } else { string_at(bits) };
                let length = string.len().min(directive.precision.unwrap_or(usize::MAX));
                return Some(directive.pad(&string[..length]));
            }
            _ => return None,
        };
        append_number(&mut text, directive, number)?;
    }
    Some(text)
}

fn float_value(bits: u64, bytes: u8) -> Option<f64> {
    let value = match bytes {
        2 => half::f16::from_bits(bits as u16).into(),
        4 => f32::from_bits(bits as u32).into(),
        8 => f64::from_bits(bits),
        _ => return None,
    };
    // The sign of a NaN may differ between tiers, and the text must not.
    Some(if value.is_nan() { f64::NAN } else { value })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one(text: &str, class: u8, element_bytes: u8, value: &[u8]) -> (String, bool) {
        let elements = value.len() as u8 / element_bytes;
        let argument = Argument { kind: PrintfArgument { class, element_bytes, elements }, value };
        let (text, valid) = format(text.as_bytes(), [argument].into_iter(), |_| b"string");
        (String::from_utf8(text).unwrap(), valid)
    }

    #[test]
    fn formats_scalars_and_vectors() {
        let minus_two = (-2_i32).to_le_bytes();
        let floats = [1.5_f32, -f32::NAN].map(f32::to_le_bytes).concat();
        let cases: [(&str, u8, u8, &[u8], &str); 12] = [
            ("100%% %+05d!", b'i', 4, &minus_two, "100% -0002!"),
            ("%hhu", b'i', 4, &minus_two, "254"),
            ("%#x", b'i', 4, &minus_two, "0xfffffffe"),
            ("%lu", b'i', 8, &[0xff; 8], "18446744073709551615"),
            ("%td", b'i', 8, &[0, 0, 0, 0, 1, 0, 0, 0], "4294967296"),
            ("%v4hhd", b'i', 1, &minus_two, "-2,-1,-1,-1"),
            ("%-3c|", b'i', 4, &[b'A', 0, 0, 0], "A  |"),
            ("%6.2v2hlf", b'f', 4, &floats, "  1.50,   nan"),
            ("%v2hg", b'f', 2, &[0x00, 0xbe, 0x01, 0x00], "-1.5,5.96046e-08"),
            ("%a", b'f', 8, &0.75_f64.to_le_bytes(), "0x1.8p-1"),
            ("%5.3s", b's', 8, &[1; 8], "  str"),
            ("%p", b'p', 8, &[0x10, 0, 0, 0, 0, 0, 0, 0], "0x10"),
        ];
        for (text, class, element_bytes, value, expected) in cases {
            assert_eq!(one(text, class, element_bytes, value), (expected.into(), true));
        }
    }

    #[test]
    fn a_faulty_directive_is_shown_as_written() {
        for text in ["%s", "%f", "%n", "%v2d", "%v5d", "%*d", "%99999999999999999999d", "a %"] {
            assert_eq!(one(text, b'i', 4, &[7, 0, 0, 0]), (text.into(), false));
        }
        assert_eq!(one("%d %d", b'i', 4, &[7, 0, 0, 0]), ("7 %d".into(), false));
    }
}
