//! `nirt log --verify`: runs each step's two shaders, to name the Mesa pass that miscompiled.

use std::io::Write;

use rayon::prelude::*;

use super::Steps;
use crate::cli::opt::thread_pool;
use crate::cli::{Exit, Outcome};
use crate::debug::{Dump, LogStep};
use crate::diag::{Diagnostic, Source, Span, plural};
use crate::equiv::{Effort, Settings, Side, Verdict, compare};
use crate::ir::LayoutRule;

/// How many steps each thread gets at a time.
const STEPS_PER_THREAD: usize = 8;

enum Finding {
    Confirmed,
    Skipped(String),
    Miscompiled(Box<Diagnostic>, Side),
}

fn judge(before: &Dump, after: &Dump, settings: Settings) -> Finding {
    if before.text == after.text {
        return Finding::Confirmed;
    }
    let read = |dump: &Dump| {
        dump.shader().map_err(|errors| {
            let cause = errors.iter().find(|error| error.is_error()).map_or("", |e| &e.message);
            format!("shader {} cannot be read: {cause}", dump.number)
        })
    };
    match read(before).and_then(|before| Ok(compare(&before, &read(after)?, settings))) {
        Ok(Verdict::Same(_)) => Finding::Confirmed,
        Ok(Verdict::Different(found)) => Finding::Miscompiled(found.diagnostic.into(), found.side),
        Ok(Verdict::Undecided(reason, _)) => Finding::Skipped(reason.message),
        Err(reason) => Finding::Skipped(reason),
    }
}

/// Renders a diagnostic about a dump with the line numbers of the log.
fn render_in_log(mut error: Diagnostic, dump: &Dump, log: &str, color: bool) -> String {
    let lines_before = dump.line - 1;
    for label in &mut error.labels {
        let range = label.span.range();
        label.span = Span::new(range.start + lines_before, range.end + lines_before);
    }
    error.render(&Source::new(log, "\n".repeat(lines_before) + &dump.text), color)
}

pub struct Verifier<'a> {
    pub log: &'a str,
    pub layout: Option<LayoutRule>,
    pub subgroup_size: Option<u32>,
    pub color: bool,
}

impl Verifier<'_> {
    pub fn run(&self, steps: &mut Steps, out: &mut dyn Write) -> Outcome {
        let settings = Settings {
            layout: self.layout,
            subgroup_size: self.subgroup_size,
            effort: Effort::QUICK,
            // A driver may use what it knows of the pipeline, which the dumps do not show.
            allows_specialization: true,
            ..Settings::default()
        };
        let pool = thread_pool(0)?;
        let mut pairs = steps.filter_map(|step| match step {
            Ok(LogStep { before, after, .. }) => Some(Ok((before?, after))),
            Err(failure) => Some(Err(failure)),
        });
        let (mut confirmed, mut skipped, mut miscompiled) = (0, 0, 0);
        loop {
            let batch = pairs.by_ref().take(STEPS_PER_THREAD * pool.current_num_threads());
            let batch = batch.collect::<Result<Vec<_>, _>>()?;
            if batch.is_empty() {
                break;
            }
            let judge_all = || batch.par_iter().map(|(a, b)| judge(a, b, settings)).collect();
            let findings: Vec<Finding> = pool.install(judge_all);
            for ((before, after), finding) in batch.iter().zip(findings) {
                match finding {
                    Finding::Confirmed => confirmed += 1,
                    Finding::Skipped(reason) => {
                        skipped += 1;
                        writeln!(out, "skipped {}: {reason}", after.title())?;
                    }
                    Finding::Miscompiled(error, side) => {
                        miscompiled += 1;
                        writeln!(out, "{}", self.blame(*error, side, before, after))?;
                    }
                }
            }
            out.flush()?;
        }
        let total = confirmed + skipped + miscompiled;
        if total == 0 {
            writeln!(out, "no steps to verify: NIR_DEBUG=print logs the shader after each pass")?;
            return Ok(Exit::Success);
        }
        let steps = plural(total, "step");
        writeln!(
            out,
            "{steps}: {confirmed} show no difference, {skipped} skipped, {miscompiled} miscompiled"
        )?;
        Ok(Exit::from_success(miscompiled == 0))
    }

    fn blame(&self, mut error: Diagnostic, side: Side, before: &Dump, after: &Dump) -> String {
        let pass = after.pass.as_deref().unwrap_or_default();
        error.message = format!("`{pass}` miscompiles: {}", error.message);
        let (old, new) = (before.number, after.number);
        let error = error
            .help(format!("--diff --shader={new} shows what it changed"))
            .help(format!("--shader={old} and --shader={new} print its input and its output"));
        render_in_log(
            error,
            if side == Side::Before { before } else { after },
            self.log,
            self.color,
        )
    }
}
