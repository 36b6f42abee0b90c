//! One `%` directive: flags, width, precision, vector size, length and conversion.

const FLAGS: &[u8] = b"-+ #0";
/// The greatest width or precision.
const WIDEST: usize = 1 << 16;

pub struct Directive {
    /// Each at most once.
    pub flags: Vec<u8>,
    pub width: usize,
    pub precision: Option<usize>,
    pub elements: usize,
    pub integer_bits: u32,
    pub conversion: u8,
}

impl Directive {
    /// Takes a directive, without its `%`, from the front of `text`.
    pub fn parse(text: &mut &[u8]) -> Option<Self> {
        let given = take_while(text, |byte| FLAGS.contains(byte));
        let flags = FLAGS.iter().copied().filter(|flag| given.contains(flag)).collect();
        let width = take_number(text)?;
        let precision = if take(text, b".") { Some(take_number(text)?) } else { None };
        let is_vector = take(text, b"v");
        let elements = match is_vector {
            true => take_number(text).filter(|size| [2, 3, 4, 8, 16].contains(size))?,
            false => 1,
        };
        let lengths = [
            ("hh", 8),
            ("hl", 32),
            ("h", 16),
            ("ll", 64),
            ("l", 64),
            ("z", 64),
            ("t", 64),
            ("j", 64),
        ];
        let length = lengths.into_iter().find(|(length, _)| take(text, length.as_bytes()));
        // A vector is not promoted, so its own elements say how wide it is.
        let integer_bits = length.map_or(if is_vector { 64 } else { 32 }, |(_, bits)| bits);
        let &conversion = text.split_off_first()?;
        let fits = !is_vector || !b"csp".contains(&conversion);
        fits.then_some(Self { flags, width, precision, elements, integer_bits, conversion })
    }

    pub fn pad(&self, text: &[u8]) -> Vec<u8> {
        let blanks = vec![b' '; self.width.saturating_sub(text.len())];
        if self.flags.contains(&b'-') { [text, &blanks].concat() } else { [&blanks, text].concat() }
    }
}

fn take(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| wanted(byte)).count());
    *text = rest;
    taken
}

/// No digits mean zero.
fn take_number(text: &mut &[u8]) -> Option<usize> {
    take_while(text, u8::is_ascii_digit).iter().try_fold(0, |number, digit| {
        Some(number * 10 + usize::from(digit - b'0')).filter(|&number| number <= WIDEST)
    })
}
