//! Draws a diagnostic over an excerpt of its source.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Footer, Severity, Source};

impl Diagnostic {
    /// The message, the labelled lines of `source` and the footers, ending in a newline.
    pub fn render(&self, source: &Source, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Remark => Level::NOTE.with_name("remark"),
        };
        let mut title = level.primary_title(self.message.as_str());
        if let Some(code) = self.code {
            title = title.id(code);
        }
        let footers = self.footers.iter().map(|footer| match footer {
            Footer::Note(text) => Level::NOTE.message(text.as_str()),
            Footer::Help(text) => Level::HELP.message(text.as_str()),
        });
        let group = Group::with_title(title).elements(self.excerpt(source)).elements(footers);
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group]) + "\n"
    }

    /// Only the lines from the first label to the last, as the renderer indexes all it is given.
    fn excerpt<'a>(
        &'a self,
        source: &'a Source,
    ) -> Option<Snippet<'a, annotate_snippets::Annotation<'a>>> {
        let clamp = |offset: u32| source.text.floor_char_boundary(offset as usize);
        let first = self.labels.iter().map(|l| clamp(l.span.start)).min()?;
        let last = self.labels.iter().map(|l| clamp(l.span.end)).max()?;
        let start = source.line_around(first).start;
        let end = source.line_around(last.max(first)).end;
        let annotations = self.labels.iter().enumerate().map(|(index, label)| {
            let kind = match index {
                0 => AnnotationKind::Primary,
                _ => AnnotationKind::Context,
            };
            let from = clamp(label.span.start);
            let to = clamp(label.span.end).max(from);
            let caption = Some(label.text.as_str()).filter(|text| !text.is_empty());
            kind.span(from - start..to - start).label(caption)
        });
        let snippet = Snippet::source(&source.text[start..end])
            .line_start(source.line_number(start))
            .path(source.name.as_str());
        Some(snippet.annotations(annotations))
    }
}
