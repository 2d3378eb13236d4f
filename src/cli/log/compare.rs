//! `nirt log --diff` and `--report`.

use std::io::Write;
use std::path::Path;

use super::Steps;
use crate::cli::{Exit, Outcome, write_atomically};
use crate::debug::{Diff, LogStep, Timeline, TimelineStep, align_names, write_banner};
use crate::ir::Shader;
use crate::syntax::{parse, to_text, value_name};

/// A function, and a value's old and new names.
type Renames = Vec<[String; 3]>;

/// Gives `show` a step's diff, always in the names of the later dump. Where Mesa has numbered
/// the values afresh, `show` also gets the new names. A first dump is compared with itself.
fn compare<T>(step: &LogStep, show: impl FnOnce(&Diff, Option<Renames>) -> T) -> T {
    const FEW_LINES: usize = 4;
    let before = step.before.as_ref().unwrap_or(&step.after);
    let plain = Diff::new(&before.text, &step.after.text);
    if plain.size() > FEW_LINES
        && let (Ok(old), Ok(new)) = (parse(&before.text), parse(&step.after.text))
    {
        let mut renamed = old.clone();
        align_names(&mut renamed, &new);
        let (old_text, new_text) = (to_text(&renamed), to_text(&new));
        let aligned = Diff::new(&old_text, &new_text);
        // Names that have stayed are better evidence than a slightly shorter diff.
        if 3 * aligned.size() < 2 * plain.size() {
            return show(&aligned, Some(renames(&old, &renamed)));
        }
    }
    show(&plain, None)
}

fn renames(old: &Shader, renamed: &Shader) -> Renames {
    let mut renames = Vec::new();
    for (id, func) in old.functions.iter() {
        renames.extend(func.all_insts().filter(|&inst| func.has_result(inst)).map(|value| {
            let name = |shader: &Shader| value_name(&shader.globals, &shader.functions[id], value);
            [old.globals.names[func.name].to_owned(), name(old), name(renamed)]
        }));
    }
    renames
}

pub fn print_diffs(steps: &mut Steps, out: &mut dyn Write, color: bool) -> Outcome {
    for step in steps {
        let (step, mut text) = (step?, String::new());
        let title = step.after.title();
        compare(&step, |diff, renames| {
            let banner = match step.before {
                None => format!("{title}: a new {} shader", step.after.stage_name()),
                Some(_) if diff.is_empty() => format!("{title}: no change"),
                Some(_) if renames.is_some() => format!("{title}, in its new numbering"),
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
    let mut timeline = Timeline::new(name);
    for step in steps {
        let step = step?;
        let (dump, stage) = (&step.after, step.after.stage_name());
        let mut entry = TimelineStep::new(dump.pass.as_ref().unwrap_or(&stage), dump.instructions);
        entry.number = Some(dump.number);
        entry.facts = vec![format!("{stage} shader at line {}", dump.line)];
        entry.series = step.origin;
        compare(&step, |diff, renames| {
            entry.facts.extend(renames.is_some().then(|| "in its new numbering".to_owned()));
            entry.renames = renames;
            timeline.push(entry, Some(diff));
        });
    }
    write_atomically(path, timeline.to_html().as_bytes()).map(|()| Exit::Success)
}
