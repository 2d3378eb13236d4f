//! `nirt rules`: shows and checks algebraic rules.

use std::path::PathBuf;

use super::{Exit, Io, Outcome};
use crate::diag::{Source, plural};
use crate::passes::algebraic::check::{Effort, check};
use crate::passes::algebraic::{BUILTIN_FILES, RuleSet};

/// Show and check the rules of opt-algebraic
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nirt rules show                                     Read the built-in rules
  nirt rules check mine.rules                         Look for values on which a rule is wrong
  nirt --pass=opt-algebraic:rules=mine.rules in.nir   Apply the rules")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the built-in rules
    Show,
    /// Compute both sides of each rule, and show any values on which they differ
    Check {
        /// Rule files, or `-`; the built-in rules if there are none
        files: Vec<PathBuf>,
        /// Try every value of three 8-bit variables, and 64 times as many samples
        #[arg(long)]
        thorough: bool,
        /// Chooses the random values
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
}

impl Arguments {
    pub fn run(&self, io: &mut Io) -> Outcome {
        let Action::Check { files, thorough, seed } = &self.action else {
            for (name, text) in BUILTIN_FILES {
                writeln!(io.stdout, "// {name}\n{text}")?;
            }
            return Ok(Exit::Success);
        };
        let mut sources: Vec<Source> =
            files.iter().map(|path| io.read_source(path)).collect::<Result<_, _>>()?;
        if files.is_empty() {
            sources.extend(BUILTIN_FILES.iter().map(|&(name, text)| Source::new(name, text)));
        }
        let effort = if *thorough { Effort::THOROUGH } else { Effort::QUICK };
        let mut exit = Exit::Success;
        for source in &sources {
            exit = exit.max(check_file(source, Effort { seed: *seed, ..effort }, io)?);
        }
        Ok(exit)
    }
}

fn check_file(source: &Source, effort: Effort, io: &mut Io) -> Outcome {
    let summary = match RuleSet::parse(source) {
        Ok(set) => check(&set, effort),
        Err(errors) => return Ok(io.report_all(source, &errors)),
    };
    if summary.errors.is_empty() {
        writeln!(
            io.stdout,
            "{}: {} held on {}; {} on every value at some bit size",
            source.name,
            plural(summary.rules, "rule"),
            plural(summary.comparisons as usize, "input"),
            summary.exhaustive,
        )?;
    }
    Ok(io.report_all(source, &summary.errors))
}
