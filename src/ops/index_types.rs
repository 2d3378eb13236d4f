//! How each type of index is stored, read and written.

use std::fmt::Write;

use cranelift_entity::EntityRef;

use super::index::{DescriptorType, Feedback, RoundingMode, SwizzleMask, Word, WriteMask};
use super::{
    Access, AluFlags, AluOp, AluType, AtomicOp, BaseType, Dialect, Dim, InterpMode, IntrinsicOp,
    IoFlags, IoSemantics, Modes, Scope, Semantics, Stage, parse_location, write_location,
};
use crate::names::{Names, Symbol};
use crate::num::parse_word;

/// What the spelling of an index depends on besides its value.
pub struct IndexContext<'a> {
    pub names: &'a Names,
    pub stage: Stage,
    pub dialect: Dialect,
    /// `None` for an intrinsic that we do not know.
    pub op: Option<IntrinsicOp>,
    /// The width of the stored value, which picks the letters of a write mask.
    pub components: u8,
}

/// Why a text is not a value of an index's type.
#[derive(Debug)]
pub struct BadValue {
    /// The part that was not understood.
    pub word: String,
    /// What it should have been, with its article.
    pub expected: &'static str,
    pub choices: Vec<&'static str>,
}

impl BadValue {
    fn new(word: &str, expected: &'static str) -> Self {
        Self::among(word, expected, [])
    }

    fn among(
        word: &str,
        expected: &'static str,
        choices: impl IntoIterator<Item = &'static str>,
    ) -> Self {
        Self { word: word.to_owned(), expected, choices: choices.into_iter().collect() }
    }
}

/// The type of an index's value.
pub trait IndexType: Copy {
    fn to_bits(self) -> u64;
    fn from_bits(bits: u64) -> Self;
    fn parse(text: &str, names: &mut Names) -> Result<Self, BadValue>;
    fn write(self, out: &mut String, context: &IndexContext);

    /// The number that classic text adds in a comment to a value that it prints by name.
    fn classic_number(self) -> Option<u32> {
        None
    }
}

/// Appends a number, without the cost of `fmt`.
pub fn write_decimal(out: &mut String, number: impl Into<i128>) {
    let number: i128 = number.into();
    if number < 0 {
        out.push('-');
    }
    let mut rest = number.unsigned_abs() as u64;
    let mut digits = [0; 20];
    let mut start = digits.len();
    loop {
        start -= 1;
        digits[start] = b'0' + (rest % 10) as u8;
        rest /= 10;
        if rest == 0 {
            break;
        }
    }
    digits[start..].iter().for_each(|&digit| out.push(char::from(digit & 0x7f)));
}

/// The letters that name the components of a vector of the given width.
pub fn component_letters(components: u8) -> &'static [u8] {
    if components > 4 { b"abcdefghijklmnop" } else { b"xyzw" }
}

/// The component that a letter of either alphabet names.
pub fn component_of_letter(letter: u8) -> Option<u8> {
    match letter {
        b'x'..=b'z' => Some(letter - b'x'),
        b'w' => Some(3),
        b'a'..=b'p' => Some(letter - b'a'),
        _ => None,
    }
}

macro_rules! number_index {
    ($($type:ty),*) => {$(
        impl IndexType for $type {
            fn to_bits(self) -> u64 {
                u64::from(self as u32)
            }
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }
            fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
                let number = parse_word(text);
                number.map(|n| n as Self).ok_or_else(|| BadValue::new(text, "a 32-bit number"))
            }
            fn write(self, out: &mut String, _: &IndexContext) {
                write_decimal(out, self as i32);
            }
        }
    )*};
}
number_index!(u32, i32);

/// An enum that is stored as its position, and read by name in any case.
macro_rules! enum_index {
    ($type:ty, $expected:literal, |$value:ident| $classic_number:expr) => {
        impl IndexType for $type {
            fn to_bits(self) -> u64 {
                self as u64
            }
            fn from_bits(bits: u64) -> Self {
                Self::ALL[bits as usize]
            }
            fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
                let all = || Self::ALL.iter().copied();
                Self::from_name(text)
                    .or_else(|| all().find(|each| each.name().eq_ignore_ascii_case(text)))
                    .ok_or_else(|| BadValue::among(text, $expected, all().map(Self::name)))
            }
            fn write(self, out: &mut String, _: &IndexContext) {
                out.push_str(self.name());
            }
            fn classic_number(self) -> Option<u32> {
                let $value = self;
                $classic_number
            }
        }
    };
}
enum_index!(Scope, "a scope", |scope| Some(scope as u32));
enum_index!(Dim, "a dimensionality", |dim| Some(dim as u32));
enum_index!(RoundingMode, "a rounding mode", |mode| Some(mode as u32));
enum_index!(AtomicOp, "an atomic operation", |_op| None);
enum_index!(AluOp, "an ALU operation", |_op| None);
enum_index!(DescriptorType, "a descriptor type", |kind| match kind {
    Self::InputAttachment => Some(10),
    Self::InlineUbo => Some(1_000_138_000),
    Self::AccelerationStructure => Some(1_000_150_000),
    Self::Unknown => None,
    _ => Some(kind as u32),
});

impl IndexType for InterpMode {
    fn to_bits(self) -> u64 {
        self as u64
    }
    fn from_bits(bits: u64) -> Self {
        Self::ALL[bits as usize]
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        Self::from_name(text)
            .or_else(|| Self::ALL.get(text.parse::<usize>().ok()?).copied())
            .ok_or_else(|| BadValue::among(text, "an interpolation mode", Self::names()))
    }
    fn write(self, out: &mut String, context: &IndexContext) {
        match context.dialect {
            Dialect::Classic => write_decimal(out, self as u8),
            Dialect::Modern => out.push_str(self.name()),
        }
    }
}

impl IndexType for bool {
    fn to_bits(self) -> u64 {
        self.into()
    }
    fn from_bits(bits: u64) -> Self {
        bits != 0
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        text.parse().map_err(|_| BadValue::among(text, "a boolean", ["true", "false"]))
    }
    fn write(self, out: &mut String, _: &IndexContext) {
        out.push_str(if self { "true" } else { "false" });
    }
    fn classic_number(self) -> Option<u32> {
        Some(self.into())
    }
}

impl IndexType for Feedback {
    fn to_bits(self) -> u64 {
        self.0.into()
    }
    fn from_bits(bits: u64) -> Self {
        Self(bits != 0)
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        Ok(Self(text != "()"))
    }
    fn write(self, out: &mut String, _: &IndexContext) {
        out.push_str("()");
    }
    fn classic_number(self) -> Option<u32> {
        Some(0)
    }
}

impl IndexType for Word {
    fn to_bits(self) -> u64 {
        self.map_or(0, |symbol| symbol.index() as u64 + 1)
    }
    fn from_bits(bits: u64) -> Self {
        (bits as usize).checked_sub(1).map(Symbol::new)
    }
    fn parse(text: &str, names: &mut Names) -> Result<Self, BadValue> {
        Ok((text != "none").then(|| names.intern(text)))
    }
    fn write(self, out: &mut String, context: &IndexContext) {
        out.push_str(self.map_or("none", |symbol| &context.names[symbol]));
    }
    fn classic_number(self) -> Option<u32> {
        self.is_none().then_some(0)
    }
}

impl IndexType for WriteMask {
    fn to_bits(self) -> u64 {
        self.0.into()
    }
    fn from_bits(bits: u64) -> Self {
        Self(bits as u16)
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        let from_letters =
            text.bytes().try_fold(0, |mask, letter| Some(mask | 1 << component_of_letter(letter)?));
        from_letters
            .or_else(|| parse_word(text)?.try_into().ok())
            .map(Self)
            .ok_or_else(|| BadValue::new(text, "a write mask such as `xyw`"))
    }
    fn write(self, out: &mut String, context: &IndexContext) {
        let width = context.components.max((u16::BITS - self.0.leading_zeros()) as u8);
        let letters = component_letters(width).iter().enumerate();
        out.extend(letters.filter(|(at, _)| self.0 >> at & 1 != 0).map(|(_, &l)| char::from(l)));
    }
    fn classic_number(self) -> Option<u32> {
        Some(self.0.into())
    }
}

impl IndexType for SwizzleMask {
    fn to_bits(self) -> u64 {
        self.0.into()
    }
    fn from_bits(bits: u64) -> Self {
        Self(bits as u32)
    }
    /// Four lanes of a quad, as in `1032`, or `((id & 31) | 0) ^ 1`.
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
        let (fields, width): (Option<Vec<u32>>, _) = if text.starts_with('(') {
            (numbers.map(|part| part.parse().ok().filter(|&n| n < 32)).collect(), 5)
        } else {
            (text.chars().map(|digit| digit.to_digit(4)).collect(), 2)
        };
        fields
            .filter(|fields| matches!((fields.len(), width), (3, 5) | (4, 2)))
            .map(|fields| Self(fields.iter().rev().fold(0, |mask, field| mask << width | field)))
            .ok_or_else(|| BadValue::new(text, "a pattern such as `1032` or `((id & 31) | 0) ^ 1`"))
    }
    fn write(self, out: &mut String, context: &IndexContext) {
        if context.op == Some(IntrinsicOp::QuadSwizzleAmd) {
            (0..4).for_each(|lane| write_decimal(out, self.0 >> (2 * lane) & 3));
        } else {
            let [and, or, xor] = [0, 5, 10].map(|shift| self.0 >> shift & 31);
            let _ = write!(out, "((id & {and}) | {or}) ^ {xor}");
        }
    }
    fn classic_number(self) -> Option<u32> {
        Some(self.0)
    }
}

fn flag_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split('|').map(str::trim);
    words.filter(|word| !matches!(*word, "" | "0" | "none" | "NONE"))
}

impl IndexType for Modes {
    fn to_bits(self) -> u64 {
        self.bits().into()
    }
    fn from_bits(bits: u64) -> Self {
        Self::from_bits_retain(bits as u32)
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        flag_words(text).try_fold(Self::empty(), |modes, word| {
            let bad = || BadValue::among(word, "a variable mode", Self::all().words());
            Ok(modes | Self::from_word_or_group(word).ok_or_else(bad)?)
        })
    }
    fn write(self, out: &mut String, context: &IndexContext) {
        if self.is_empty() && context.dialect == Dialect::Modern {
            out.push('0');
        }
        self.write_words(out, "|");
    }
    fn classic_number(self) -> Option<u32> {
        Some(Modes::classic_number(self))
    }
}

impl IndexType for Semantics {
    fn to_bits(self) -> u64 {
        self.bits().into()
    }
    fn from_bits(bits: u64) -> Self {
        Self::from_bits_retain(bits as u8)
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        flag_words(text).try_fold(Self::empty(), |semantics, word| {
            let flag = Self::from_word(word).or_else(|| match &*word.to_ascii_uppercase() {
                "ACQ_REL" => Some(Self::ACQ_REL),
                upper => Self::from_word(upper).or(Self::from_name(upper)),
            });
            let bad = || BadValue::among(word, "a memory semantic", Self::all().words());
            Ok(semantics | flag.ok_or_else(bad)?)
        })
    }
    fn write(self, out: &mut String, _: &IndexContext) {
        if !self.intersects(Self::ACQ_REL) {
            out.push_str(if self.is_empty() { "NONE" } else { "NONE|" });
        }
        self.write_words(out, "|");
    }
    fn classic_number(self) -> Option<u32> {
        Some(self.bits().into())
    }
}

impl IndexType for Access {
    fn to_bits(self) -> u64 {
        self.bits().into()
    }
    fn from_bits(bits: u64) -> Self {
        Self::from_bits_retain(bits as u32)
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        if text == "none" {
            return Ok(Self::empty());
        }
        if let Some(number) = parse_word(text) {
            return Ok(Self::from_bits_retain(number));
        }
        flag_words(text).try_fold(Self::empty(), |access, word| {
            let bad = || BadValue::among(word, "an access qualifier", Self::all().words());
            Ok(access | Self::from_any_word(word).ok_or_else(bad)?)
        })
    }
    fn write(self, out: &mut String, context: &IndexContext) {
        if context.dialect == Dialect::Classic || !Self::all().contains(self) {
            write_decimal(out, self.bits());
        } else if self.is_empty() {
            out.push_str("none");
        } else {
            self.write_words(out, "|");
        }
    }
}

impl IndexType for AluFlags {
    fn to_bits(self) -> u64 {
        self.bits().into()
    }
    fn from_bits(bits: u64) -> Self {
        Self::from_bits_retain(bits as u16)
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        if text == "fp-fast-math" {
            return Ok(Self::empty());
        }
        Self::parse_float_controls(text).ok_or_else(|| BadValue::new(text, "a float control"))
    }
    fn write(self, out: &mut String, _: &IndexContext) {
        if self.is_empty() {
            out.push_str("fp-fast-math");
        }
        self.write_float_controls(out);
    }
}

/// Mesa's numbers for base types, which leave room for a bit size to be or-ed in.
const BASE_TYPE_NUMBERS: [(BaseType, u64); 4] =
    [(BaseType::Int, 2), (BaseType::Uint, 4), (BaseType::Bool, 6), (BaseType::Float, 128)];

impl IndexType for Option<AluType> {
    fn to_bits(self) -> u64 {
        let number = |ty: AluType| BASE_TYPE_NUMBERS.iter().find(|(base, _)| *base == ty.base);
        self.and_then(|ty| Some(number(ty)?.1 | u64::from(ty.bits))).unwrap_or(0)
    }
    fn from_bits(bits: u64) -> Self {
        let &(base, number) =
            BASE_TYPE_NUMBERS.iter().find(|(_, number)| bits & 0x86 == *number)?;
        Some(AluType { base, bits: (bits ^ number) as u8 })
    }
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        if text == "invalid" {
            return Ok(None);
        }
        text.parse().map(Some).map_err(|_| BadValue::new(text, "a type such as `float32`"))
    }
    fn write(self, out: &mut String, _: &IndexContext) {
        match self {
            Some(ty) => drop(write!(out, "{ty}")),
            None => out.push_str("invalid"),
        }
    }
    fn classic_number(self) -> Option<u32> {
        Some(self.to_bits() as u32)
    }
}

impl IndexType for IoSemantics {
    fn to_bits(self) -> u64 {
        u64::from(self.location)
            | u64::from(self.slots) << 32
            | u64::from(self.gs_streams) << 40
            | u64::from(self.flags.bits()) << 48
    }
    fn from_bits(bits: u64) -> Self {
        Self {
            location: bits as u32,
            slots: (bits >> 32) as u8,
            gs_streams: (bits >> 40) as u8,
            flags: IoFlags::from_bits_retain((bits >> 48) as u16),
        }
    }
    /// `VARYING_SLOT_VAR0 slots=1 mediump gs_streams(x=0 y=0 z=1 w=1)`.
    fn parse(text: &str, _: &mut Names) -> Result<Self, BadValue> {
        let mut words = text.split([' ', '\t', '(', ')']).filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default();
        let location = parse_location(name)
            .filter(|&location| location < 128)
            .ok_or_else(|| BadValue::new(name, "a location such as `VARYING_SLOT_VAR0`"))?;
        let mut io = Self { location, slots: 1, ..Self::default() };
        for word in words.filter(|&word| word != "gs_streams") {
            let bad = || BadValue::among(word, "part of I/O semantics", IoFlags::all().words());
            match word.split_once('=') {
                Some(("slots", count)) => io.slots = count.parse().map_err(|_| bad())?,
                Some((letter @ ("x" | "y" | "z" | "w"), stream @ ("0" | "1" | "2" | "3"))) => {
                    let component = component_of_letter(letter.as_bytes()[0]).unwrap_or(0);
                    io.gs_streams |= (stream.as_bytes()[0] - b'0') << (2 * component);
                }
                _ => io.flags |= IoFlags::from_word(word).ok_or_else(bad)?,
            }
        }
        Ok(io)
    }
    fn write(self, out: &mut String, context: &IndexContext) {
        let mode = context.op.map_or(Modes::empty(), |op| op.info().effect.fixed_modes());
        match context.dialect {
            Dialect::Classic => write_decimal(out, self.location),
            Dialect::Modern => write_location(out, self.location, context.stage, mode),
        }
        out.push_str(" slots=");
        write_decimal(out, self.slots);
        let late = IoFlags::NO_VALIDATE | IoFlags::NO_SIGNED_ZERO;
        out.extend((self.flags - late).words().flat_map(|word| [" ", word]));
        let stores = context.op.is_some_and(|op| op.info().value_src.is_some());
        if self.gs_streams != 0 || stores && context.stage == Stage::Geometry {
            let [x, y, z, w] = [0, 1, 2, 3].map(|component| self.stream(component));
            let _ = write!(out, " gs_streams(x={x} y={y} z={z} w={w})");
        }
        out.extend((self.flags & late).words().flat_map(|word| [" ", word]));
    }
    fn classic_number(self) -> Option<u32> {
        Some(IoSemantics::classic_number(self))
    }
}
