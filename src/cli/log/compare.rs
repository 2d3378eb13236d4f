//! `nirt log --diff` and `--report`.

use std::io::Write;
use std::path::Path;

use super::Steps;
use crate::cli::{Exit, Outcome, write_atomically};
use crate::debug::{
    Diff, Dump, LogStep, MAX_INTERLEAVED, Timeline, TimelineStep, align_names, write_banner,
};
use crate::ir::Shader;
use crate::syntax::{parse, to_text};

/// A dump as it is shown.
struct View {
    number: usize,
    text: String,
    /// `None` if it cannot be read, in which case its own text is shown.
    shader: Option<Shader>,
}

/// Mesa renumbers values now and then. Here they keep their names from step to step.
#[derive(Default)]
struct Views {
    recent: Vec<View>,
}

impl View {
    fn new(dump: &Dump, model: Option<&Shader>) -> Self {
        let mut shader = parse(&dump.text).ok();
        if let Some((shader, model)) = shader.as_mut().zip(model) {
            align_names(shader, model);
        }
        let text = shader.as_ref().map_or_else(|| dump.text.clone(), to_text);
        Self { number: dump.number, text, shader }
    }
}

impl Views {
    /// Gives `show` the step's diff. A first dump is compared with itself.
    fn advance<T>(&mut self, step: &LogStep, show: impl FnOnce(&Diff) -> T) -> T {
        let before = step.before.as_ref().map(|dump| {
            let position = self.recent.iter().position(|view| view.number == dump.number);
            position.map_or_else(|| View::new(dump, None), |at| self.recent.remove(at))
        });
        let after = View::new(&step.after, before.as_ref().and_then(|view| view.shader.as_ref()));
        let shown = show(&Diff::new(&before.as_ref().unwrap_or(&after).text, &after.text));
        if self.recent.len() == MAX_INTERLEAVED {
            self.recent.remove(0);
        }
        self.recent.push(after);
        shown
    }
}

pub fn print_diffs(steps: &mut Steps, out: &mut dyn Write, color: bool) -> Outcome {
    let mut views = Views::default();
    for step in steps {
        let (step, mut text) = (step?, String::new());
        let title = step.after.title();
        views.advance(&step, |diff| {
            let banner = match step.before {
                None => format!("{title}: a new {} shader", step.after.stage_name()),
                Some(_) if diff.is_empty() => format!("{title}: no change"),
                Some(_) => title,
            };
            write_banner(&mut text, color, &banner);
            diff.write(&mut text, Diff::CONTEXT, color);
        });
        out.write_all(text.as_bytes())?;
    }
    Ok(Exit::Success)
}

pub fn write_report(steps: &mut Steps, name: &str, path: &Path) -> Outcome {
    let (mut views, mut timeline) = (Views::default(), Timeline::new(name));
    for step in steps {
        let step = step?;
        let (dump, stage) = (&step.after, step.after.stage_name());
        let mut entry = TimelineStep::new(dump.pass.as_ref().unwrap_or(&stage), dump.instructions);
        entry.number = Some(dump.number);
        entry.facts = vec![format!("{stage} shader at line {}", dump.line)];
        entry.series = step.origin;
        views.advance(&step, |diff| timeline.push(entry, Some(diff)));
    }
    write_atomically(path, timeline.to_html().as_bytes()).map(|()| Exit::Success)
}
