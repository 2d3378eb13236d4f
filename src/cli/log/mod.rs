//! `nirt log`.

mod compare;
mod find;
mod verify;

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

use regex_automata::meta::Regex;

use super::command::parse_pattern;
use super::io::display_name;
use super::opt::layout_parser;
use super::{Exit, Failure, Io, Outcome};
use crate::debug::{LogReader, LogStep};
use crate::diag::{one_of, plural};
use crate::ir::LayoutRule;
use crate::ops::Stage;
use verify::Verifier;

const BUFFER_BYTES: usize = 256 << 10;

/// List, compare and verify the shaders in a Mesa log
///
/// Reads the output of NIR_DEBUG=print, RADV_DEBUG=shaders and the like, as a stream.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  nirt log driver.log
  nirt log driver.log --verify
  nirt log driver.log --find 'barrier.*shared'
  nirt log driver.log --shader=12 > in.nir")]
pub struct Arguments {
    /// The log; `-` is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Print shader N, counted from 0, or look only at the step that led to it
    #[arg(long, value_name = "N", conflicts_with_all = ["find", "report"])]
    shader: Option<usize>,
    /// Look only at the shaders of this stage, such as `fragment`
    #[arg(long, value_name = "STAGE", value_parser = parse_stage)]
    stage: Option<Stage>,
    /// Show what each pass changed
    #[arg(long, group = "action")]
    diff: bool,
    /// Show the steps at which lines that match this regular expression came or went
    #[arg(long, value_name = "PATTERN", group = "action", value_parser = parse_pattern)]
    find: Option<Regex>,
    /// Write a web page with each step's diff
    #[arg(long, value_name = "OUT.html", group = "action")]
    report: Option<PathBuf>,
    /// Run the shader before and after each pass, and exit with 1 if a pass changed its results
    #[arg(long, group = "action")]
    verify: bool,
    /// The invocations in a subgroup [default: what the headers fix, or 32]
    #[arg(long, value_name = "N", requires = "verify")]
    subgroup_size: Option<u32>,
    /// How buffers and push constants are laid out where the text does not say
    #[arg(long, value_name = "RULE", value_parser = layout_parser(), requires = "verify")]
    layout: Option<LayoutRule>,
}

fn parse_stage(text: &str) -> Result<Stage, String> {
    let names = || one_of(Stage::names().map(str::to_ascii_lowercase));
    Stage::parse(text).ok_or_else(|| format!("a stage is {}", names()))
}

/// A log's steps, or the failure to read them.
type Steps<'a> = dyn Iterator<Item = Result<LogStep, Failure>> + 'a;

impl Arguments {
    pub fn run(&self, io: &mut Io) -> Outcome {
        let name = display_name(&self.input);
        let unreadable = |error| Failure::new(format!("cannot read {name}: {error}"));
        let input: Box<dyn Read> = match self.input.as_os_str() == "-" {
            true => Box::new(&mut *io.stdin),
            false => Box::new(File::open(&self.input).map_err(unreadable)?),
        };
        let mut seen = 0;
        let is_chosen = |step: &LogStep| {
            self.shader.is_none_or(|number| number == step.after.number)
                && self.stage.is_none_or(|stage| Some(stage) == step.after.stage)
        };
        let mut steps = LogReader::new(BufReader::with_capacity(BUFFER_BYTES, input))
            .take(self.shader.map_or(usize::MAX, |number| number.saturating_add(1)))
            .inspect(|_| seen += 1)
            .filter(|step| step.as_ref().map_or(true, is_chosen))
            .map(|step| step.map_err(unreadable))
            .peekable();
        if steps.peek().is_none() {
            drop(steps);
            return Err(Failure::new(match seen {
                0 => format!("{name} has no shaders: none of its lines starts one with `shader:`"),
                _ => format!(
                    "{name} has {}, but not the one that was asked for",
                    plural(seen, "shader")
                ),
            }));
        }

        let (mut out, color) = (BufWriter::new(&mut *io.stdout), io.color_stdout);
        let exit = if let Some(pattern) = &self.find {
            find::run(&mut steps, pattern, &mut out)
        } else if let Some(path) = &self.report {
            compare::write_report(&mut steps, &name, path)
        } else if self.verify {
            let Self { layout, subgroup_size, .. } = *self;
            Verifier { log: &name, layout, subgroup_size, color }.run(&mut steps, &mut out)
        } else if self.diff {
            compare::print_diffs(&mut steps, &mut out, color)
        } else if self.shader.is_some() {
            steps
                .try_for_each(|step| Ok(out.write_all(step?.after.text.as_bytes())?))
                .map(|()| Exit::Success)
        } else {
            list(&mut steps, &mut out)
        };
        out.flush()?;
        exit
    }
}

fn list(steps: &mut Steps, out: &mut dyn Write) -> Outcome {
    writeln!(out, "shader      line  stage         instructions  change  pass")?;
    for step in steps {
        let LogStep { before, after, .. } = step?;
        let growth =
            before.map(|before| after.instructions as isize - before.instructions as isize);
        let growth = growth.filter(|&growth| growth != 0).map(|growth| format!("{growth:+}"));
        let row = format!(
            "{:6}  {:8}  {:12}  {:12}  {:>6}  {}",
            after.number,
            after.line,
            after.stage_name(),
            after.instructions,
            growth.unwrap_or_default(),
            after.pass.as_deref().unwrap_or_default()
        );
        writeln!(out, "{}", row.trim_end())?;
    }
    Ok(Exit::Success)
}
