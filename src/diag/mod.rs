//! Source text, spans into it, and the diagnostics that point there.

mod render;
mod source;
mod suggest;

pub use source::{MAX_SOURCE_BYTES, Source, Span};
pub use suggest::{nearest, one_of, plural};

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Remark,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Remark => "remark",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// An underlined piece of source text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// A line that follows the source excerpt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Footer {
    Note(String),
    Help(String),
}

/// A message about one [`Source`], rendered as rustc's are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Printed as `error[code]`.
    pub code: Option<&'static str>,
    pub message: String,
    /// The first label is the primary one.
    pub labels: Vec<Label>,
    pub footers: Vec<Footer>,
}

/// For `?` in a function that can fail in several places at once.
impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            code: None,
            message: message.into(),
            labels: Vec::new(),
            footers: Vec::new(),
        }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub fn remark(message: impl Into<String>) -> Self {
        Self::new(Severity::Remark, message)
    }

    pub fn with_code(mut self, code: &'static str) -> Self {
        self.code = Some(code);
        self
    }

    /// Underlines `span` without a caption.
    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    /// Underlines `span`, unless it is [`Span::NONE`].
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        if span != Span::NONE {
            let text = text.into();
            self.labels.push(Label { span, text });
        }
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.footers.push(Footer::Note(text.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.footers.push(Footer::Help(text.into()));
        self
    }

    /// Adds "did you mean" if one of `known` is a near miss of `name`.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, known) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Where the primary label points.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }
}
