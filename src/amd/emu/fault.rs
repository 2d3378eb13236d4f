//! What stops a run.

use crate::amd::isa::Program;
use crate::diag::{Diagnostic, Span};

pub(super) type Outcome<T = ()> = Result<T, Box<Fault>>;

/// An error in the instruction that is being executed.
#[derive(Debug)]
pub(super) struct Fault {
    diagnostic: Diagnostic,
    /// Another statement that has a part in it, and its caption.
    other: Option<(u32, String)>,
}

impl Fault {
    #[cold]
    pub fn new(code: &'static str, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { diagnostic: Diagnostic::error(message).with_code(code), other: None })
    }

    pub fn out_of_bounds(message: impl Into<String>) -> Box<Self> {
        Self::new("out-of-bounds", message)
    }

    pub fn unsupported(what: impl std::fmt::Display) -> Box<Self> {
        Self::new("unsupported", format!("the emulator does not model {what}"))
    }

    pub fn with(mut self: Box<Self>, statement: u32, caption: impl Into<String>) -> Box<Self> {
        self.other = Some((statement, caption.into()));
        self
    }

    pub fn help(mut self: Box<Self>, text: impl Into<String>) -> Box<Self> {
        self.diagnostic = self.diagnostic.help(text);
        self
    }

    /// The message for a fault in `statement`, which may be one past the last.
    pub fn locate(self, program: &Program, statement: u32) -> Diagnostic {
        let span = |index: u32| {
            let statements = &program.statements;
            statements.get(index as usize).or(statements.last()).map_or(Span::NONE, |it| it.span)
        };
        let located = self.diagnostic.at(span(statement));
        match self.other {
            Some((other, caption)) => located.label(span(other), caption),
            None => located,
        }
    }
}
