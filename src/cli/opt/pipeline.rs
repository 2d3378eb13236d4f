//! The flags that choose passes.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::cli::{Failure, Io};
use crate::diag::Diagnostic;
use crate::ir::LayoutRule;
use crate::passes::{OPTIMIZE, Pipeline, PipelineError, Registry, Settings};

/// `--pass`, `-O` and `--layout`. The derive macros would lose the order of the first two.
pub struct PipelineArguments {
    steps: Vec<String>,
    layout: Option<LayoutRule>,
}

impl clap::Args for PipelineArguments {
    fn augment_args(command: Command) -> Command {
        let pass = Arg::new("pass")
            .long("pass")
            .short('p')
            .alias("passes")
            .value_name("PASSES")
            .action(ArgAction::Append)
            .help("Run passes in order: NAME[:key=value]…[,NAME…]. `nirt passes` lists them");
        let optimize = Arg::new("optimize")
            .short('O')
            .num_args(0)
            .default_missing_value(OPTIMIZE)
            .action(ArgAction::Append)
            .help("Run the standard pipeline to a fixed point, at this place among the passes");
        let layout = Arg::new("layout")
            .long("layout")
            .value_name("RULE")
            .value_parser(layout_parser())
            .help("How buffers and push constants are laid out where the text does not say");
        command.args([pass, optimize, layout].map(|arg| arg.help_heading("Passes")))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for PipelineArguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |id| {
            let texts = matches.get_many::<String>(id).into_iter().flatten();
            matches.indices_of(id).into_iter().flatten().zip(texts)
        };
        let mut steps: Vec<_> = placed("pass").chain(placed("optimize")).collect();
        steps.sort();
        let steps = steps.into_iter().map(|(_, text)| text.clone()).collect();
        Ok(Self { steps, layout: matches.get_one("layout").copied() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

pub fn layout_parser() -> impl TypedValueParser<Value = LayoutRule> {
    PossibleValuesParser::new(LayoutRule::names())
        .map(|name| LayoutRule::from_name(&name).unwrap_or_default())
}

impl PipelineArguments {
    /// The flags as they were given.
    pub fn flags(&self) -> Vec<String> {
        flags(&self.steps, self.settings())
    }

    pub fn settings(&self) -> Settings {
        Settings { layout: self.layout }
    }

    pub fn pipeline(&self, registry: &Registry, io: &mut Io) -> Result<Pipeline, Failure> {
        let mut pipeline = Pipeline::default();
        let mut read_file = |path: &str| {
            let failed =
                |failure: Failure| failure.diagnostic.unwrap_or_else(|| Diagnostic::error(path));
            io.read_source(Path::new(path)).map_err(failed)
        };
        let appended =
            self.steps.iter().try_for_each(|text| pipeline.append(text, registry, &mut read_file));
        match appended {
            Ok(()) => Ok(pipeline),
            Err(PipelineError::Usage(error)) => Err(Failure::usage(error)),
            Err(PipelineError::InFile(source, errors)) => {
                io.report_all(&source, &errors);
                Err(Failure::reported())
            }
        }
    }
}

/// The flags that run each of `passes` with `settings`.
pub fn flags(passes: &[String], settings: Settings) -> Vec<String> {
    let flag =
        |text: &String| if text == OPTIMIZE { "-O".into() } else { format!("--pass={text}") };
    passes.iter().map(flag).chain(settings.layout.map(|rule| format!("--layout={rule}"))).collect()
}
