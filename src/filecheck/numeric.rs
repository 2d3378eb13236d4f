//! Numeric blocks: `[[#%FORMAT,NAME: == EXPRESSION]]`, of which every part is optional.

use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;

use super::error::{Mistake, Parsed};
use super::integer::{Integer, MAX_BITS};
use super::text::{eat, lossy, skip_blanks, split_once, take_number, take_while, trim_end};
use super::variables::{Names, Values, Variable, take_name};

const MAX_NESTING: usize = 200;
const MAX_PRECISION: u32 = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Conversion {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

/// How a number is spelt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format {
    conversion: Conversion,
    /// The least number of digits.
    precision: u32,
    /// Whether `0x` comes first.
    prefixed: bool,
}

impl Format {
    fn radix(self) -> u32 {
        match self.conversion {
            Conversion::Unsigned | Conversion::Signed => 10,
            Conversion::LowerHex | Conversion::UpperHex => 16,
        }
    }

    /// A regular expression for any number in this format.
    pub fn wildcard(self) -> String {
        let (sign, letters) = match self.conversion {
            Conversion::Unsigned => ("", ""),
            Conversion::Signed => ("-?", ""),
            Conversion::LowerHex => ("", "a-f"),
            Conversion::UpperHex => ("", "A-F"),
        };
        let prefix = if self.prefixed { "0x" } else { sign };
        match self.precision {
            0 => format!("{prefix}[0-9{letters}]+"),
            width => format!("{prefix}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{width}}}"),
        }
    }

    pub fn write(self, value: &Integer, out: &mut Vec<u8>) -> Result<(), Fault> {
        if value.is_negative() {
            if self.conversion != Conversion::Signed {
                return Err(Fault::Negative);
            }
            out.push(b'-');
        }
        if self.prefixed {
            out.extend_from_slice(b"0x");
        }
        let start = out.len();
        value.write_digits(self.radix(), self.precision as usize, out);
        if self.conversion == Conversion::UpperHex {
            out[start..].make_ascii_uppercase();
        }
        Ok(())
    }

    /// The value of text that this format matched.
    pub fn read(self, mut text: &[u8]) -> Result<Integer, Fault> {
        let negative = eat(&mut text, b"-");
        let digits = if self.prefixed { &text[2..] } else { text };
        Integer::parse(negative, digits, self.radix()).ok_or(Fault::TooLarge)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.prefixed { "%#" } else { "%" })?;
        if self.precision != 0 {
            write!(f, ".{}", self.precision)?;
        }
        f.write_str(["u", "d", "x", "X"][self.conversion as usize])
    }
}

/// Why a substitution has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Undefined(Variable),
    DivisionByZero,
    Negative,
    TooLarge,
}

impl Fault {
    pub fn describe(self, names: &Names) -> String {
        match self {
            Self::Undefined(variable) => {
                format!("undefined variable `{}`", lossy(names.declarations[variable].name))
            }
            Self::DivisionByZero => "division by zero".to_owned(),
            Self::Negative => "the value is negative, which only the format `%d` allows".to_owned(),
            Self::TooLarge => format!("a number has more than {MAX_BITS} bits"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
}

const FUNCTIONS: [(&str, Operator); 6] = [
    ("add", Operator::Add),
    ("sub", Operator::Subtract),
    ("mul", Operator::Multiply),
    ("div", Operator::Divide),
    ("max", Operator::Max),
    ("min", Operator::Min),
];

/// One step of an expression in postfix order.
#[derive(Clone, Debug)]
pub enum Term {
    Literal(Integer),
    Variable(Variable),
    Apply(Operator),
}

pub fn evaluate(terms: &[Term], values: &Values) -> Result<Integer, Fault> {
    let mut stack = SmallVec::<[Integer; 4]>::new();
    for term in terms {
        let value = match *term {
            Term::Literal(ref value) => value.clone(),
            Term::Variable(name) => values.number(name).ok_or(Fault::Undefined(name))?.clone(),
            Term::Apply(operator) => {
                let right = stack.pop().unwrap_or_default();
                let left = stack.pop().unwrap_or_default();
                match operator {
                    Operator::Add => left.plus(&right),
                    Operator::Subtract => left.minus(&right),
                    Operator::Multiply => left.times(&right),
                    Operator::Divide => left.divided_by(&right).ok_or(Fault::DivisionByZero)?,
                    Operator::Max => left.max(right),
                    Operator::Min => left.min(right),
                }
            }
        };
        if value.is_too_large() {
            return Err(Fault::TooLarge);
        }
        stack.push(value);
    }
    Ok(stack.pop().unwrap_or_default())
}

pub struct Block {
    pub format: Format,
    pub defines: Option<Variable>,
    /// The expression's terms; none if any number will do.
    pub terms: Range<usize>,
}

/// The format that the variables of an expression give it.
#[derive(Clone, Copy)]
enum Implied {
    Nothing,
    Format(Format),
    Conflict(Format, Format),
}

/// Reads one numeric block.
pub struct BlockParser<'p, 'a> {
    names: &'p mut Names<'a>,
    terms: &'p mut Vec<Term>,
    line: Option<u32>,
    rest: &'a [u8],
    implied: Implied,
}

impl<'p, 'a> BlockParser<'p, 'a> {
    pub fn new(names: &'p mut Names<'a>, terms: &'p mut Vec<Term>, line: Option<u32>) -> Self {
        Self { names, terms, line, rest: &[], implied: Implied::Nothing }
    }

    /// Reads what follows the `#`. `separator` ends the name: `:`, or `=` on the command line.
    pub fn block(mut self, text: &'a [u8], separator: u8) -> Parsed<'a, Block> {
        let (explicit, precision, rest) = match split_once(text, b',') {
            Some((spec, rest)) if !spec.contains(&b'(') => {
                let (format, precision) = parse_format(spec)?;
                (format, precision, rest)
            }
            _ => (None, 0, text),
        };
        let definition = split_once(rest, separator);
        let terms = self.constraint(definition.map_or(rest, |(_, expression)| expression))?;
        let format = match (explicit, self.implied) {
            (Some(format), _) | (None, Implied::Format(format)) => format,
            (None, Implied::Nothing) => Format { precision, ..Format::default() },
            (None, Implied::Conflict(first, second)) => {
                let message = format!("the operands have the formats `{first}` and `{second}`");
                let help = format!("choose one, as in `[[#{first},...]]`");
                return Err(Mistake::new(text, message).help(help));
            }
        };
        let defines = definition.map(|(name, _)| self.define(name, format)).transpose()?;
        Ok(Block { format, defines, terms })
    }

    /// Reads the older `@LINE`, `@LINE+N` or `@LINE-N`.
    pub fn line_offset(mut self, text: &'a [u8]) -> Parsed<'a, Block> {
        let start = self.terms.len();
        self.rest = text;
        let name = take_name(&mut self.rest).unwrap_or(text);
        self.variable(name)?;
        if !self.rest.is_empty() {
            let operator = self.operator()?;
            self.literal(Some(10))?;
            self.terms.push(Term::Apply(operator));
        }
        if !self.rest.is_empty() {
            return Err(self.expected("`]]`").help("write `[[#@LINE...]]` for a full expression"));
        }
        Ok(Block { format: Format::default(), defines: None, terms: start..self.terms.len() })
    }

    fn constraint(&mut self, text: &'a [u8]) -> Parsed<'a, Range<usize>> {
        let start = self.terms.len();
        self.rest = trim_end(text);
        skip_blanks(&mut self.rest);
        if eat(&mut self.rest, b"==") || !self.rest.is_empty() {
            self.sum(0)?;
        }
        if self.rest.is_empty() {
            Ok(start..self.terms.len())
        } else {
            Err(self.expected("`+` or `-`"))
        }
    }

    fn define(&mut self, text: &'a [u8], format: Format) -> Parsed<'a, Variable> {
        let mut rest = trim_end(text);
        skip_blanks(&mut rest);
        match take_name(&mut rest) {
            Some(name) if rest.is_empty() && !name.starts_with(b"@") => {
                self.names.define_number(name, format, self.line)
            }
            _ => Err(Mistake::new(text, "this is not a valid name for a numeric variable")),
        }
    }

    fn expected(&self, what: &str) -> Box<Mistake<'a>> {
        Mistake::new(self.rest, format!("expected {what} in the numeric expression"))
    }

    fn expect(&mut self, token: &str) -> Parsed<'a> {
        let found = eat(&mut self.rest, token.as_bytes());
        if found { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn sum(&mut self, depth: usize) -> Parsed<'a> {
        if depth > MAX_NESTING {
            let message = format!("the expression is nested more than {MAX_NESTING} deep");
            return Err(Mistake::new(&self.rest[..0], message));
        }
        self.operand(depth)?;
        while !matches!(self.rest, [] | [b',' | b')', ..]) {
            let operator = self.operator()?;
            self.operand(depth)?;
            self.terms.push(Term::Apply(operator));
        }
        Ok(())
    }

    fn operator(&mut self) -> Parsed<'a, Operator> {
        if eat(&mut self.rest, b"+") {
            Ok(Operator::Add)
        } else if eat(&mut self.rest, b"-") {
            Ok(Operator::Subtract)
        } else {
            Err(self
                .expected("`+` or `-`")
                .help("to multiply or divide, use `mul(a,b)` or `div(a,b)`"))
        }
    }

    fn operand(&mut self, depth: usize) -> Parsed<'a> {
        skip_blanks(&mut self.rest);
        if eat(&mut self.rest, b"(") {
            self.sum(depth + 1)?;
            self.expect(")")?;
        } else if let Some(name) = take_name(&mut self.rest) {
            skip_blanks(&mut self.rest);
            if eat(&mut self.rest, b"(") {
                self.call(name, depth + 1)
            } else {
                self.variable(name)
            }?;
        } else {
            self.literal(None)?;
        }
        skip_blanks(&mut self.rest);
        Ok(())
    }

    fn call(&mut self, name: &'a [u8], depth: usize) -> Parsed<'a> {
        let Some(&(_, operator)) = FUNCTIONS.iter().find(|(known, _)| known.as_bytes() == name)
        else {
            let known = crate::diag::one_of(FUNCTIONS.map(|(name, _)| name));
            return Err(Mistake::new(name, "unknown function").help(format!("use {known}")));
        };
        self.sum(depth)?;
        self.expect(",")?;
        self.sum(depth)?;
        self.terms.push(Term::Apply(operator));
        self.expect(")")
    }

    fn variable(&mut self, name: &'a [u8]) -> Parsed<'a> {
        let (variable, format) = self.names.use_number(name, self.line)?;
        self.implied = match self.implied {
            Implied::Nothing => Implied::Format(format),
            Implied::Format(earlier) if earlier != format => Implied::Conflict(earlier, format),
            unchanged => unchanged,
        };
        self.terms.push(Term::Variable(variable));
        Ok(())
    }

    fn literal(&mut self, radix: Option<u32>) -> Parsed<'a> {
        let negative = eat(&mut self.rest, b"-");
        let (prefix, radix) = match (radix, self.rest) {
            (Some(radix), _) => (0, radix),
            (_, [b'0', b'x' | b'X', ..]) => (2, 16),
            (_, [b'0', b'b' | b'B', ..]) => (2, 2),
            (_, [b'0', b'o', ..]) => (2, 8),
            (_, [b'0', b'0'..=b'9', ..]) => (1, 8),
            _ => (0, 10),
        };
        self.rest = &self.rest[prefix..];
        let digits = take_while(&mut self.rest, |&byte| char::from(byte).is_digit(radix));
        // LLVM takes a bare `0x` for zero, unless it ends the expression.
        if digits.is_empty() && (prefix == 0 || self.rest.is_empty()) {
            return Err(self.expected("a number or a variable"));
        }
        let value = Integer::parse(negative, digits, radix)
            .ok_or_else(|| Mistake::new(digits, Fault::TooLarge.describe(self.names)))?;
        self.terms.push(Term::Literal(value));
        Ok(())
    }
}

/// The format, if a conversion is given, and the precision.
fn parse_format(spec: &[u8]) -> Parsed<'_, (Option<Format>, u32)> {
    let invalid = || {
        Mistake::new(spec, "invalid numeric format")
            .help("use `%u`, `%d`, `%x`, `%X`, `%#x` or `%#X`, with a precision as in `%.8x`")
    };
    let mut rest = trim_end(spec);
    skip_blanks(&mut rest);
    if !eat(&mut rest, b"%") {
        return Err(invalid());
    }
    let prefixed = eat(&mut rest, b"#");
    let precision =
        if eat(&mut rest, b".") { take_number(&mut rest).ok_or_else(invalid)? } else { 0 };
    if precision > MAX_PRECISION {
        return Err(Mistake::new(spec, format!("the precision is above {MAX_PRECISION}")));
    }
    let conversion = match rest {
        b"" if !prefixed => None,
        b"u" if !prefixed => Some(Conversion::Unsigned),
        b"d" if !prefixed => Some(Conversion::Signed),
        b"x" => Some(Conversion::LowerHex),
        b"X" => Some(Conversion::UpperHex),
        _ => return Err(invalid()),
    };
    Ok((conversion.map(|conversion| Format { conversion, precision, prefixed }), precision))
}
