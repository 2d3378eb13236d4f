//! Reads LLVM's AMDGPU assembly, as its assembler takes it and as its disassembler prints it.

mod cursor;
mod header;
mod immediate;
mod instruction;
mod modifier;

use rustc_hash::FxHashMap;

use super::{Form, Header, Machine, Program, Statement, Value};
use crate::diag::{Diagnostic, Span};
use cursor::{Cursor, Parsed};
use header::HeaderReader;

/// Directives that say nothing about what the code does.
const IGNORED_DIRECTIVES: [&str; 7] =
    [".text", ".globl", ".p2align", ".type", ".size", ".amdgcn_target", ".section"];

/// Reads a whole file, and checks that every instruction can be encoded.
pub fn parse(text: &str) -> Result<Program, Diagnostic> {
    let mut lines = lines(text).peekable();
    let mut header = HeaderReader::new();
    while let Some(line) = lines.next_if(|line| line.code.at_end()) {
        header.comment(line.comment)?;
    }
    let first_code = lines.peek().map_or(text.len(), |line| line.code.offset());
    let header = header.finish(Span::new(first_code, first_code))?;
    let mut reader =
        Reader { machine: header.machine, statements: Vec::new(), labels: Labels::default() };
    lines.try_for_each(|line| reader.line(line.code))?;
    reader.finish(header)
}

/// Whether the comments at the top name a target. NIR may start with `;` comments too.
pub fn has_header(text: &str) -> bool {
    let mut comments = lines(text).take_while(|line| line.code.at_end()).map(|line| line.comment);
    comments.any(|mut comment| comment.eat("target") && comment.eat(":"))
}

struct Line<'a> {
    code: Cursor<'a>,
    comment: Cursor<'a>,
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let body = text.trim_start_matches('\u{feff}');
    body.split_inclusive('\n').scan(text.len() - body.len(), |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        let code = line.split(';').next().and_then(|code| code.split("//").next()).unwrap_or(line);
        let comment = line[code.len()..].trim_start_matches([';', '/']);
        let comment = Cursor::new(comment, *next - comment.len());
        Some(Line { code: Cursor::new(code, start), comment })
    })
}

#[derive(Default)]
struct Labels<'a> {
    /// The statement that each label stands before.
    definitions: FxHashMap<&'a str, u32>,
    /// Until all labels are known, a branch holds an index into this.
    uses: Vec<(&'a str, Span)>,
}

struct Reader<'a> {
    machine: Machine,
    statements: Vec<Statement>,
    labels: Labels<'a>,
}

impl<'a> Reader<'a> {
    fn line(&mut self, mut line: Cursor<'a>) -> Parsed<()> {
        while self.label(&mut line)? {}
        if line.at_end() || IGNORED_DIRECTIVES.contains(&line.peek_word()) {
            return Ok(());
        }
        let first = instruction::read(&mut line, self.machine, &mut self.labels, Form::DualFirst)?;
        let second = match first.instruction.modifiers.form {
            Form::DualFirst => Some(self.second_half(&mut line, &first)?),
            _ => None,
        };
        self.statements.push(first);
        self.statements.extend(second);
        line.expect_end()
    }

    fn second_half(&mut self, line: &mut Cursor<'a>, first: &Statement) -> Parsed<Statement> {
        line.expect("::")?;
        if !line.sees("v_dual_") {
            return Err(line.expected("a `v_dual_` instruction"));
        }
        let second = instruction::read(line, self.machine, &mut self.labels, Form::DualSecond)?;
        let verdict = first.instruction.check_dual(&second.instruction);
        verdict.map_err(|why| Diagnostic::error(why).at(first.span.to(second.span)))?;
        Ok(second)
    }

    fn label(&mut self, line: &mut Cursor<'a>) -> Parsed<bool> {
        let mut ahead = *line;
        let name = ahead.peek_word();
        if name.is_empty() || !ahead.eat(name) || !ahead.sees(":") {
            return Ok(false);
        }
        if self.labels.definitions.insert(name, self.statements.len() as u32).is_some() {
            return Err(ahead.error(format!("label `{name}` is defined twice")));
        }
        ahead.eat(":");
        *line = ahead;
        Ok(true)
    }

    fn finish(mut self, header: Header) -> Parsed<Program> {
        let sources = self.statements.iter_mut().flat_map(|s| &mut s.instruction.sources);
        for source in sources {
            if let Value::Label(index) = &mut source.value {
                let (name, span) = self.labels.uses[*index as usize];
                let unknown =
                    || Diagnostic::error(format!("label `{name}` is not defined")).at(span);
                *index = *self.labels.definitions.get(name).ok_or_else(unknown)?;
            }
        }
        Ok(Program { header, statements: self.statements })
    }
}
