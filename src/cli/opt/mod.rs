//! `nirt FILE`: reads shaders, runs passes on them, and prints the result.

mod backend;
mod bisect;
mod crash;
mod job;
mod pipeline;
mod stage;
mod watch;

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use rayon::prelude::*;

use super::{Exit, Failure, Io, Outcome, write_atomically};
use crate::debug::{Statistics, WatchOptions};
use crate::diag::{Diagnostic, Source};
use crate::passes::Registry;
use crate::syntax::split_parts;
use backend::BackendArguments;
use job::{Finished, Job, run_together};
pub(super) use pipeline::layout_parser;
pub(super) use pipeline::{PipelineArguments, flags};
use watch::WatchArguments;

/// About this much text is worked on at once, so that output streams and memory stays small.
const BATCH_BYTES: usize = 4 << 20;
/// Shaders with this much text fit a processor's cache together.
const GROUP_BYTES: usize = 256 << 10;
/// For walks of control flow at its deepest.
const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// NIR, in the syntax that was read
    Nir,
    /// The control flow, for Graphviz
    Dot,
    /// AMD assembly
    Asm,
    /// The AMD back end's machine IR
    Mir,
    /// Nothing
    None,
}

#[derive(clap::Args)]
#[group(id = "opt")]
pub struct Arguments {
    /// NIR files or driver logs; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    /// Write to this file, whole or not at all
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value = "nir", value_name = "WHAT")]
    emit: Emit,
    /// Take shader N, counted from 0, out of a driver log
    #[arg(long, value_name = "N")]
    shader: Option<usize>,
    /// Treat each part between `// -----` lines as a file
    #[arg(long)]
    split_input_file: bool,

    #[command(flatten)]
    passes: PipelineArguments,
    /// Print the passes as --pass takes them, and stop
    #[arg(long, help_heading = "Passes")]
    print_pipeline: bool,

    /// Validate after every pass, and check its claim of progress
    #[arg(long, help_heading = "Checking")]
    validate_each: bool,
    /// Run the shader before and after every pass, and name the first that changes what it does
    #[arg(long, help_heading = "Checking")]
    verify_each: bool,
    /// Compare diagnostics with the input's `// expected-error {{…}}` lines
    #[arg(long, help_heading = "Checking")]
    verify_diagnostics: bool,

    #[command(flatten)]
    backend: BackendArguments,

    #[command(flatten)]
    watch: WatchArguments,
}

impl Arguments {
    pub fn run(&self, registry: &Registry, io: &mut Io) -> Outcome {
        self.backend.check(self.emit)?;
        let pipeline = self.passes.pipeline(registry, io)?;
        if self.print_pipeline {
            writeln!(io.stdout, "{pipeline}")?;
            return Ok(Exit::Success);
        }
        self.backend.stage.load(&pipeline, self.passes.settings(), io)?;
        let watch = WatchOptions {
            keeps_remarks: self.verify_diagnostics,
            ..self.watch.options(registry)?
        };
        if self.inputs.len() > 1 && (self.watch.report.is_some() || self.watch.bisect.is_some()) {
            return Err(Failure::usage(Diagnostic::error("--report and --bisect take one input")));
        }
        let sources =
            self.inputs.iter().map(|path| io.read_source(path)).collect::<Result<Vec<_>, _>>()?;
        let color = io.color_stderr;
        let jobs: Vec<Job> = sources
            .iter()
            .flat_map(|source| self.parts(source).into_iter().map(move |part| (source, part)))
            .map(|(source, part)| Job {
                arguments: self,
                pipeline: &pipeline,
                watch: &watch,
                source,
                part,
                color,
            })
            .collect();
        if let Some(command) = &self.watch.bisect {
            return bisect::run(&jobs[0], command, io);
        }

        let to_file = self.output.as_ref().is_some_and(|path| path.as_os_str() != "-");
        let (mut exit, mut file, mut is_first) = (Exit::Success, Vec::new(), true);
        let mut statistics = Statistics::default();
        run_in_order(&jobs, |finished| {
            let _ = io.stderr.write_all(finished.messages.as_bytes());
            exit = exit.max(finished.exit);
            statistics.merge(finished.statistics);
            if let Some((path, timeline)) = self.watch.report.as_ref().zip(finished.timeline) {
                write_atomically(path, timeline.to_html().as_bytes())?;
            }
            if !finished.output.is_empty() {
                let out = if to_file { &mut file } else { &mut *io.stdout };
                if !std::mem::take(&mut is_first) {
                    out.write_all(b"// -----\n")?;
                }
                out.write_all(finished.output.as_bytes())?;
            }
            Ok(())
        })?;
        self.watch.print_tables(&statistics, io);
        if to_file && exit == Exit::Success {
            io.write_output(self.output.as_deref(), &file)?;
        }
        Ok(exit)
    }

    fn parts(&self, source: &Source) -> Vec<Range<usize>> {
        let whole = 0..source.text.len();
        if !self.split_input_file {
            return vec![whole];
        }
        // A part with only comments, such as a test's RUN lines, is not a shader.
        let is_code = |line: &str| {
            !matches!(line.trim_start_matches('\u{feff}').trim().as_bytes(), [] | [b'/', b'/', ..])
        };
        let mut parts = split_parts(&source.text);
        parts.retain(|part| source.text[part.clone()].lines().any(is_code));
        if parts.is_empty() { vec![whole] } else { parts }
    }
}

/// Threads that can run passes. 0 asks for one for each processor.
pub(super) fn thread_pool(threads: usize) -> Result<rayon::ThreadPool, Failure> {
    let built =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    built.map_err(|error| Failure::new(format!("cannot start threads: {error}")))
}

/// Runs jobs in parallel, and hands over their results in order.
fn run_in_order(
    mut jobs: &[Job],
    mut take: impl FnMut(Finished) -> Result<(), Failure>,
) -> Result<(), Failure> {
    const WORTH_THREADS_BYTES: usize = 64 << 10;
    let total: usize = jobs.iter().map(|job| job.part.len()).sum();
    let pool = (jobs.len() > 1 && total > WORTH_THREADS_BYTES).then(|| thread_pool(0).ok());
    let Some(Some(pool)) = pool else { return jobs.iter().try_for_each(|job| take(job.run())) };
    let threads = pool.current_num_threads();
    while !jobs.is_empty() {
        let mut batch = take_jobs(&mut jobs, BATCH_BYTES, threads..=usize::MAX);
        // Each thread gets several groups, so that all have work until the end.
        let most = batch.len().div_ceil(4 * threads);
        let mut groups = Vec::new();
        while !batch.is_empty() {
            groups.push(take_jobs(&mut batch, GROUP_BYTES, 1..=most));
        }
        let results: Vec<_> = pool.install(|| groups.into_par_iter().map(run_together).collect());
        results.into_iter().flatten().try_for_each(&mut take)?;
    }
    Ok(())
}

/// Splits off the first jobs, with up to `bytes` of text as far as their `count` allows.
fn take_jobs<'j, 'a>(
    jobs: &mut &'j [Job<'a>],
    bytes: usize,
    count: RangeInclusive<usize>,
) -> &'j [Job<'a>] {
    let mut total = 0;
    let fits = |job: &&Job| {
        total += job.part.len();
        total <= bytes
    };
    let count = jobs.iter().take(*count.end()).take_while(fits).count().max(*count.start());
    jobs.split_off(..count.min(jobs.len())).unwrap_or_default()
}
