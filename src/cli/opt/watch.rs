//! The flags that show what passes do.

use std::path::PathBuf;

use crate::cli::{Failure, Io};
use crate::debug::{ChangeStyle, PassFilter, Statistics, WatchOptions};
use crate::passes::Registry;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Changed {
    /// The whole shader
    Whole,
    /// The lines that changed
    Diff,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Debugging")]
pub struct WatchArguments {
    /// Print the shader before each pass, or before these
    #[arg(long, value_name = "PASSES", num_args = 0.., require_equals = true, value_delimiter = ',')]
    print_before: Option<Vec<String>>,
    /// Print the shader after each pass, or after these
    #[arg(long, value_name = "PASSES", num_args = 0.., require_equals = true, value_delimiter = ',')]
    print_after: Option<Vec<String>>,
    /// Print the shader, or a diff, after each pass that changes it
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "whole", value_enum)]
    print_changed: Option<Changed>,
    /// Point at what each pass, or these, did and declined to do
    #[arg(long, value_name = "PASSES", num_args = 0.., require_equals = true, value_delimiter = ',')]
    explain: Option<Vec<String>>,
    /// Print how long each pass took
    #[arg(long)]
    time_passes: bool,
    /// Print how much each pass did
    #[arg(long)]
    pass_stats: bool,
    /// Write a web page with each pass's diff and remarks, and the assembly
    #[arg(long, value_name = "OUT.html", conflicts_with = "split_input_file")]
    pub report: Option<PathBuf>,
    /// Stop after N runs of passes
    #[arg(long, value_name = "N")]
    bisect_limit: Option<usize>,
    /// Find the first pass after which COMMAND fails; the output's path is appended to it
    #[arg(long, value_name = "COMMAND")]
    #[arg(conflicts_with_all = ["bisect_limit", "split_input_file", "report", "output"])]
    pub bisect: Option<String>,
}

fn filter(names: Option<&[String]>, registry: &Registry) -> Result<PassFilter, Failure> {
    Ok(match names {
        None => PassFilter::None,
        Some([]) => PassFilter::All,
        Some(names) => {
            let passes = names.iter().map(|name| Ok(registry.find(name)?.0.name));
            PassFilter::Named(passes.collect::<Result<_, _>>().map_err(Failure::usage)?)
        }
    })
}

impl WatchArguments {
    pub fn options(&self, registry: &Registry) -> Result<WatchOptions, Failure> {
        Ok(WatchOptions {
            print_before: filter(self.print_before.as_deref(), registry)?,
            print_after: filter(self.print_after.as_deref(), registry)?,
            print_changed: self.print_changed.map(|how| match how {
                Changed::Whole => ChangeStyle::Whole,
                Changed::Diff => ChangeStyle::Diff,
            }),
            explain: filter(self.explain.as_deref(), registry)?,
            keeps_remarks: false,
            has_statistics: self.time_passes || self.pass_stats,
            has_timeline: self.report.is_some(),
            limit: self.bisect_limit,
        })
    }

    pub fn print_tables(&self, statistics: &Statistics, io: &mut Io) {
        let times = self.time_passes.then(|| statistics.times());
        for table in self.pass_stats.then(|| statistics.effects()).into_iter().chain(times) {
            let _ = writeln!(io.stderr, "{table}");
        }
    }
}
