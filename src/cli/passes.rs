//! `nirt passes`: the registry, for reading.

use std::fmt::Write;

use super::{Exit, Failure, Io, Outcome};
use crate::passes::{Pass, PassOption, Registry};

/// List the passes and their options
#[derive(clap::Args)]
pub struct Arguments {
    /// Describe one pass, with Mesa's names for it and how it differs
    name: Option<String>,
    /// Describe every pass, as a page of the manual
    #[arg(long, conflicts_with = "name")]
    markdown: bool,
}

impl Arguments {
    pub fn run(&self, registry: &Registry, io: &mut Io) -> Outcome {
        let text = match &self.name {
            Some(name) => describe(registry.find(name).map_err(Failure::usage)?.0),
            None if self.markdown => manual(registry),
            None => list(registry),
        };
        io.stdout.write_all(text.as_bytes())?;
        Ok(Exit::Success)
    }
}

fn option_line(option: &PassOption, quote: &str) -> String {
    let default = match option.default {
        "" => String::new(),
        value => format!(" (default {quote}{value}{quote})"),
    };
    format!("{quote}{}={}{quote}: {}{default}", option.name, option.syntax(), option.help)
}

fn list(registry: &Registry) -> String {
    let width = registry.passes().map(|pass| pass.name.len()).max().unwrap_or(0);
    let mut out = String::new();
    for (heading, passes) in registry.groups() {
        let _ = writeln!(out, "{}{heading}:", if out.is_empty() { "" } else { "\n" });
        for pass in *passes {
            let _ = writeln!(out, "  {:width$}  {}", pass.name, pass.summary);
            for option in pass.options {
                let _ = writeln!(out, "  {:width$}    {}", "", option_line(option, ""));
            }
        }
    }
    out
}

fn describe(pass: &Pass) -> String {
    let mut out = format!("### {}\n\n{}.", pass.name, pass.summary);
    if !pass.differences.is_empty() {
        let _ = write!(out, " {}", pass.differences);
    }
    out.push('\n');
    let aliases = pass.aliases.iter().map(|alias| match alias.split_once(':') {
        Some((name, options)) => format!("Also `nir_{name}`, which means `{options}`"),
        None => format!("Also `nir_{alias}`"),
    });
    let items: Vec<String> =
        pass.options.iter().map(|option| option_line(option, "`")).chain(aliases).collect();
    if !items.is_empty() {
        let _ = writeln!(out, "\n- {}", items.join("\n- "));
    }
    out
}

fn manual(registry: &Registry) -> String {
    let mut out = String::from(
        "# Passes\n\n\
         `--pass=NAME:key=value,NAME` runs passes in order, and `repeat(…)` runs a list until nothing changes.\n\
         Lists in a value join with `+`. Mesa's spelling of a name works too: `nir_opt_dce` for `opt-dce`.\n\
         `nirt -O --print-pipeline` shows what `-O` runs.\n\n\
         This page is the output of `nirt passes --markdown`.\n",
    );
    for (heading, passes) in registry.groups() {
        let _ = writeln!(out, "\n## {heading}");
        passes.iter().for_each(|pass| out.extend(["\n", &describe(pass)]));
    }
    out
}
