//! Source as editors save it, made into what Clang reads.

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// DOS editors end a file with this.
const END_OF_FILE: u8 = 0x1a;

/// Source text with a NUL after its end, as Clang's lexer needs.
pub struct Text(Vec<u8>);

impl Text {
    pub fn new(saved: &[u8]) -> Self {
        let decoded = from_utf16(saved);
        let mut bytes = decoded.as_ref().map_or(saved, String::as_bytes);
        while let [rest @ .., 0 | END_OF_FILE] = bytes {
            bytes = rest;
        }
        let mut clean = Vec::with_capacity(bytes.len() + 2);
        // A program may be several files, each with its mark, joined end to end.
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            clean.extend_from_slice(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line));
        }
        // On a last line with no end, Clang takes quadratic time to work out columns.
        if !clean.ends_with(b"\n") {
            clean.push(b'\n');
        }
        clean.push(0);
        Self(clean)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0[..self.0.len() - 1]
    }
}

fn from_utf16(saved: &[u8]) -> Option<String> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match saved {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return None,
    };
    let units: Vec<_> = rest.as_chunks().0.iter().copied().map(unit).collect();
    Some(String::from_utf16_lossy(&units))
}
