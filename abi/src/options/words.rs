//! Splits an option string into words.
//!
//! The specification says only that double quotes keep blanks. People write these strings both as
//! for a shell and as C, so a shell's rules hold except where C has the likelier meaning: `'a'` is
//! a character, `\n` keeps its backslash, and a macro's parentheses keep their blanks.

/// Splits `text` into options. Returns `None` if a double quote is left open.
pub fn split(text: &str) -> Option<Vec<String>> {
    let mut words: Vec<String> = Vec::new();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let defines = rest.starts_with("-D") || words.last().is_some_and(|word| word == "-D");
        words.push(take_word(&mut rest, defines)?);
        rest = rest.trim_ascii_start();
    }
    Some(words)
}

fn take_word(rest: &mut &str, defines: bool) -> Option<String> {
    let mut word = String::new();
    let mut quoted = false;
    let mut open_parentheses = 0_usize;
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        *rest = after;
        match first {
            '"' => quoted = !quoted,
            '\\' if after.starts_with(['"', '\\']) || !quoted && after.starts_with([' ', '\'']) => {
                word += &after[..1];
                *rest = &after[1..];
            }
            _ if quoted => word.push(first),
            '\'' if defines && let Some(length) = character_literal(after) => {
                word.push(first);
                word += &after[..length];
                *rest = &after[length..];
            }
            '\'' if (matches!(word.as_str(), "" | "-D" | "-I") || word.ends_with('='))
                && let Some((inside, beyond)) = after.split_once('\'') =>
            {
                word += inside;
                *rest = beyond;
            }
            _ if first.is_ascii_whitespace() => {
                if open_parentheses == 0 || !continues_definition(after) {
                    break;
                }
                word.push(' ');
                *rest = after.trim_ascii_start();
            }
            _ => {
                match first {
                    '(' if defines => open_parentheses += 1,
                    ')' => open_parentheses = open_parentheses.saturating_sub(1),
                    _ => {}
                }
                word.push(first);
            }
        }
    }
    (!quoted).then_some(word)
}

/// The length, up to and with its closing quote, of the character literal whose body starts here.
fn character_literal(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'\\', escaped, b'\'', ..] if escaped.is_ascii() => Some(3),
        [plain, b'\'', ..] if plain.is_ascii() => Some(2),
        _ => None,
    }
}

fn continues_definition(text: &str) -> bool {
    let text = text.trim_ascii_start();
    !matches!(text.as_bytes(), [] | [b'-', b'A'..=b'Z' | b'a'..=b'z', ..])
}
