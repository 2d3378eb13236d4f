//! Bracket expressions: `[a-z]`, `[^[:space:]]`, `[[.hyphen.]]`.

use super::program::{Assertion, ByteSet};

const NOT_CLOSED: &str = "a `[` is not closed";
const BAD_RANGE: &str = "a character range is not valid";

/// POSIX's names for the bytes from 0 to 127, with `/` between synonyms and `-` for none.
const BYTE_NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline \
    VT/vertical-tab FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM \
    SUB ESC IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark number-sign \
    dollar-sign percent-sign ampersand apostrophe left-parenthesis right-parenthesis asterisk \
    plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two three four \
    five six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign \
    question-mark commercial-at - - - - - - - - - - - - - - - - - - - - - - - - - - \
    left-square-bracket backslash/reverse-solidus right-square-bracket \
    circumflex/circumflex-accent underscore/low-line grave-accent \
    - - - - - - - - - - - - - - - - - - - - - - - - - - left-brace/left-curly-bracket \
    vertical-line right-brace/right-curly-bracket tilde DEL";

pub enum Bracket {
    Set(ByteSet),
    Boundary(Assertion),
}

/// Reads what follows a `[`.
pub fn parse_bracket(rest: &mut &[u8], ignore_case: bool) -> Result<Bracket, &'static str> {
    for (text, boundary) in [(b"[:<:]]", Assertion::WordStart), (b"[:>:]]", Assertion::WordEnd)] {
        if let Some(after) = rest.strip_prefix(text) {
            *rest = after;
            return Ok(Bracket::Boundary(boundary));
        }
    }
    let negated = rest.starts_with(b"^");
    *rest = &rest[usize::from(negated)..];
    let mut set = ByteSet::default();
    if let [b']' | b'-', ..] = rest {
        set.extend(rest.split_off_first().copied());
    }
    while !matches!(rest, [] | [b']', ..] | [b'-', b']', ..]) {
        add_term(rest, &mut set)?;
    }
    if rest.starts_with(b"-") {
        set.extend(rest.split_off_first().copied());
    }
    *rest = rest.strip_prefix(b"]").ok_or(NOT_CLOSED)?;
    if ignore_case {
        let given = set;
        let letters = (b'a'..=b'z').chain(b'A'..=b'Z');
        set.extend(letters.filter(|&letter| given.contains(letter ^ 0x20)));
    }
    Ok(Bracket::Set(if negated { set.others_in_line() } else { set }))
}

fn add_term(rest: &mut &[u8], set: &mut ByteSet) -> Result<(), &'static str> {
    match rest {
        [b'-', ..] | [b'[', b'=', b'-' | b']', ..] => return Err(BAD_RANGE),
        [b'[', b':', ..] => {
            let member = class(delimited(rest, b":]")?).ok_or("unknown character class")?;
            set.extend((1..128).filter(member));
        }
        [b'[', b'=', ..] => set.insert(named_byte(delimited(rest, b"=]")?)?),
        _ => {
            let first = symbol(rest)?;
            let mut last = first;
            if matches!(rest, [b'-', next, ..] if *next != b']') {
                *rest = &rest[1..];
                last = symbol(rest)?;
            }
            // LLVM orders bytes as signed numbers.
            let range = first.cast_signed()..=last.cast_signed();
            if range.is_empty() {
                return Err(BAD_RANGE);
            }
            set.extend(range.map(i8::cast_unsigned));
        }
    }
    Ok(())
}

/// The text between a two-byte opener and `closer`.
fn delimited<'a>(rest: &mut &'a [u8], closer: &[u8]) -> Result<&'a [u8], &'static str> {
    let inside = &rest[2..];
    let length = memchr::memmem::find(inside, closer).ok_or(NOT_CLOSED)?;
    *rest = &inside[length + closer.len()..];
    Ok(&inside[..length])
}

fn symbol(rest: &mut &[u8]) -> Result<u8, &'static str> {
    if rest.starts_with(b"[.") {
        return named_byte(delimited(rest, b".]")?);
    }
    rest.split_off_first().copied().ok_or(NOT_CLOSED)
}

fn named_byte(name: &[u8]) -> Result<u8, &'static str> {
    if let [byte] = name {
        return Ok(*byte);
    }
    let mut bytes = (0..).zip(BYTE_NAMES.split_ascii_whitespace());
    let found = bytes.find(|(_, names)| names.split('/').any(|known| known.as_bytes() == name));
    found.map(|(byte, _)| byte).ok_or("unknown collating element")
}

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
