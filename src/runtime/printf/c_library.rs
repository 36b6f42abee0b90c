//! The parts of `printf` that the C library does: digits, and output.

use std::ffi::c_int;
use std::io::{self, ErrorKind};

use super::directive::Directive;
use crate::process::PerProcess;
use crate::sync::{Lock, rank};

/// Sign, point, exponent, and the 309 digits of the largest `double`.
const LONGEST_NUMBER: usize = 330;

#[derive(Clone, Copy)]
pub enum Number {
    /// For `d`, `i`, `o`, `u`, `x` and `X`.
    Integer(u64),
    /// For `a`, `e`, `f`, `g` and their capitals.
    Float(f64),
}

/// Formats in the "C" locale, whichever one the application has set.
pub fn append_number(text: &mut Vec<u8>, directive: &Directive, number: Number) -> Option<()> {
    let length: &[u8] = if matches!(number, Number::Integer(_)) { b"ll" } else { b"" };
    let format = [b"%", &directive.flags[..], b"*.*", length, &[directive.conversion, 0]].concat();
    let width = directive.width as c_int;
    let precision = directive.precision.map_or(-1, |precision| precision as c_int);
    let room = directive.width + directive.precision.unwrap_or(0) + LONGEST_NUMBER;
    let start = text.len();
    text.resize(start + room, 0);
    // SAFETY: the format was built above, and takes exactly these arguments. The locale is set for
    // this thread alone, and put back before it is freed.
    let written = unsafe {
        let plain = libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), std::ptr::null_mut());
        if plain.is_null() {
            return None;
        }
        let before = libc::uselocale(plain);
        let (end, format) = (text[start..].as_mut_ptr().cast(), format.as_ptr().cast());
        let written = match number {
            Number::Integer(value) => libc::snprintf(end, room, format, width, precision, value),
            Number::Float(value) => libc::snprintf(end, room, format, width, precision, value),
        };
        libc::uselocale(before);
        libc::freelocale(plain);
        written
    };
    text.truncate(start + usize::try_from(written).ok()?);
    Some(())
}

/// Writes to standard output at once, so that nothing is lost if the kernel then crashes, and in
/// one piece.
pub fn print(mut text: &[u8]) -> io::Result<()> {
    static TURN: PerProcess<Lock<(), rank::Leaf>> = PerProcess::new();
    let _turn = TURN.get_or_init(Lock::default).lock();
    while !text.is_empty() {
        // SAFETY: the pointer and the length are those of a slice.
        let written = unsafe { libc::write(libc::STDOUT_FILENO, text.as_ptr().cast(), text.len()) };
        match usize::try_from(written).map_err(|_| io::Error::last_os_error()) {
            Ok(written) => text = &text[written..],
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => wait_for_room(),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn wait_for_room() {
    let mut output = libc::pollfd { fd: libc::STDOUT_FILENO, events: libc::POLLOUT, revents: 0 };
    // SAFETY: there is one valid entry.
    unsafe { libc::poll(&mut output, 1, -1) };
}
