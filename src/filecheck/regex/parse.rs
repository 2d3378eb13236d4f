//! Compiles the text of a regular expression, refusing what LLVM's library refuses.

use super::RegexError;
use super::bracket::{Bracket, parse_bracket};
use super::program::{Assertion, ByteSet, Instruction, Program};

const MAX_NESTING: usize = 200;
const MAX_INSTRUCTIONS: usize = 100_000;

type Parsed<T = ()> = Result<T, &'static str>;

impl Program {
    pub fn parse(expression: &[u8], ignore_case: bool) -> Result<Self, RegexError> {
        let program = Self { ignore_case, ..Self::default() };
        let mut parser = Parser { rest: expression, program, open_groups: Vec::new() };
        match parser.alternation() {
            Ok(()) => Ok(parser.program),
            Err(message) => {
                Err(RegexError { offset: expression.len() - parser.rest.len(), message })
            }
        }
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    program: Program,
    open_groups: Vec<usize>,
}

impl Parser<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest.first() == Some(&byte);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn here(&self) -> usize {
        self.program.code.len()
    }

    fn alternation(&mut self) -> Parsed {
        let start = self.here();
        let mut exits = Vec::new();
        loop {
            let branch = self.here();
            self.sequence()?;
            if !self.eat(b'|') {
                break;
            }
            let fork = Instruction::Fork(self.here() - branch + 1);
            self.program.code.insert(branch, fork);
            exits.push(self.here());
            self.program.code.push(Instruction::Skip(0));
        }
        for &exit in &exits {
            self.program.code[exit] = Instruction::Skip(self.here() - exit - 1);
        }
        if !exits.is_empty() {
            self.mark_compound(start);
        }
        Ok(())
    }

    fn mark_compound(&mut self, start: usize) {
        let end = self.here();
        self.forget_compounds(start);
        self.program.compounds.push(start..end);
    }

    fn forget_compounds(&mut self, start: usize) {
        let compounds = &mut self.program.compounds;
        compounds.truncate(compounds.partition_point(|compound| compound.start < start));
    }

    fn sequence(&mut self) -> Parsed {
        let start = self.here();
        let mut after_literal = false;
        while let Some(&next) = self.rest.first() {
            if next == b'|' || (next == b')' && !self.open_groups.is_empty()) {
                break;
            }
            let atom = self.here();
            self.rest = &self.rest[1..];
            self.atom(next)?;
            if self.at_repetition() {
                if next == b'^' {
                    return Err("`^` cannot be repeated");
                }
                self.repetition(atom)?;
                after_literal = false;
            } else {
                after_literal = self.join_literals(atom, after_literal);
            }
            if self.here() > MAX_INSTRUCTIONS {
                return Err("it is too large once its repetitions are written out");
            }
        }
        if self.here() == start { Err("an alternative is empty") } else { Ok(()) }
    }

    /// Whether the last atom is a literal, which then extends a literal just before it.
    fn join_literals(&mut self, atom: usize, after_literal: bool) -> bool {
        let code = &mut self.program.code;
        let [Instruction::Literal { end: new_end, .. }] = code[atom..] else { return false };
        if after_literal && let Instruction::Literal { end, .. } = &mut code[atom - 1] {
            *end = new_end;
            code.pop();
        }
        true
    }

    fn atom(&mut self, first: u8) -> Parsed {
        match first {
            b'(' => return self.group(),
            b'\\' => return self.escape(),
            b')' => return Err("a `)` has no `(`"),
            b'*' | b'+' | b'?' => return Err("there is nothing to repeat"),
            b'{' if self.rest.first().is_some_and(u8::is_ascii_digit) => {
                return Err("there is nothing to repeat");
            }
            b'^' => self.program.push_assertion(Assertion::LineStart),
            b'$' => self.program.push_assertion(Assertion::LineEnd),
            b'.' => self.push_set(ByteSet::default().others_in_line()),
            b'[' => match parse_bracket(&mut self.rest, self.program.ignore_case)? {
                Bracket::Set(set) => self.push_set(set),
                Bracket::Boundary(assertion) => self.program.push_assertion(assertion),
            },
            byte => self.push_byte(byte),
        }
        Ok(())
    }

    fn push_set(&mut self, set: ByteSet) {
        self.program.code.push(Instruction::Run { set, min: 1, max: Some(1) });
    }

    fn push_byte(&mut self, byte: u8) {
        let added = self.program.intern(&[byte]);
        self.program.code.push(Instruction::Literal { start: added.start, end: added.end });
    }

    fn group(&mut self) -> Parsed {
        if self.open_groups.len() == MAX_NESTING {
            return Err("its groups are nested more than 200 deep");
        }
        let group = self.program.open_group();
        self.open_groups.push(group);
        if !matches!(self.rest, [] | [b')', ..]) {
            self.alternation()?;
        }
        self.open_groups.pop();
        self.program.close_group(group);
        if self.eat(b')') { Ok(()) } else { Err("a `(` is not closed") }
    }

    fn escape(&mut self) -> Parsed {
        let byte = *self.rest.split_off_first().ok_or("it ends in a backslash")?;
        if !matches!(byte, b'1'..=b'9') {
            self.push_byte(byte);
            return Ok(());
        }
        let group = usize::from(byte - b'0');
        if group > self.program.groups || self.open_groups.contains(&group) {
            return Err("a back-reference names no earlier group");
        }
        self.program.push_back_reference(group);
        Ok(())
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn repetition(&mut self, atom: usize) -> Parsed {
        let (min, max) = match self.rest.split_off_first() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        if self.at_repetition() {
            return Err("a repetition cannot be repeated, and there are no lazy ones");
        }
        self.forget_compounds(atom);
        let body = self.program.code.split_off(atom);
        let single = match body[..] {
            _ if max == Some(0) => return Ok(()),
            [Instruction::Literal { start, .. }] => ByteSet::of(self.program.bytes[start]),
            [Instruction::Run { set, .. }] => set,
            _ => return self.write_out(&body, min.into(), max.map(usize::from)),
        };
        self.program.code.push(Instruction::Run { set: single, min, max });
        Ok(())
    }

    fn write_out(&mut self, body: &[Instruction], min: usize, max: Option<usize>) -> Parsed {
        let start = self.here();
        let copies = max.unwrap_or(min.max(1));
        if start + copies * (body.len() + 1) > MAX_INSTRUCTIONS {
            return Err("it is too large once its repetitions are written out");
        }
        let code = &mut self.program.code;
        let mut forks = Vec::new();
        for copy in 0..copies {
            if copy >= min {
                forks.push(code.len());
                code.push(Instruction::Fork(0));
            }
            let loops = max.is_none() && copy + 1 == copies;
            code.extend(loops.then_some(Instruction::LoopStart));
            code.extend_from_slice(body);
            code.extend(loops.then_some(Instruction::LoopEnd(body.len() + 1)));
        }
        for fork in forks {
            code[fork] = Instruction::Fork(code.len() - fork - 1);
        }
        self.mark_compound(start);
        Ok(())
    }

    fn bounds(&mut self) -> Parsed<(u8, Option<u8>)> {
        let min = self.count()?.unwrap_or(0);
        let max = if self.eat(b',') { self.count()? } else { Some(min) };
        if max.is_some_and(|max| max < min) {
            return Err("the bounds of a repetition are in the wrong order");
        }
        if !self.eat(b'}') {
            return Err("a `{` is not closed; as the first `}}` ends a regex, write `(a{2})`");
        }
        Ok((min, max))
    }

    fn count(&mut self) -> Parsed<Option<u8>> {
        let mut count = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            let tens = u8::checked_mul(count.unwrap_or(0), 10);
            let next = tens.and_then(|tens| tens.checked_add(digit - b'0'));
            count = Some(next.ok_or("a repetition count is above 255")?);
            self.rest = rest;
        }
        Ok(count)
    }
}
