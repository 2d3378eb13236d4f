//! `nirt gen`.

use std::path::PathBuf;

use super::{Exit, Failure, Io, Outcome, write_atomically};
use crate::diag::{Diagnostic, nearest, one_of};
use crate::generate::{Config, Features, Generated, STAGES, generate};
use crate::ops::{Dialect, Stage};
use crate::syntax::print;

/// Print valid random shaders, which have no races and no undefined results
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nirt gen --count=1000 | nirt --split-input-file -O --verify-each --emit=none
  nirt gen --seed=7 --case case.json -o kernel.nir
  nirt gen --stage=fragment --syntax=classic --without=loops,calls")]
pub struct Arguments {
    /// The first shader's seed. Each later one takes the next
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// How many shaders to print, with `// -----` between them
    #[arg(long, default_value_t = 1, value_name = "N")]
    count: u32,
    /// Roughly how many instructions follow each shader's prologue
    #[arg(long, default_value_t = 400, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    size: u32,
    /// A stage such as `fragment`, `tess-ctrl` or `any-hit`, or `any` to let the seed choose
    #[arg(long, default_value = "compute", value_parser = parse_stages)]
    stage: &'static [Stage],
    /// Which generation of Mesa's text to print
    #[arg(long, value_enum, default_value = "modern")]
    syntax: Syntax,
    /// Use just these features, before --with and --without
    #[arg(long, value_name = "FEATURES", value_parser = parse_features, long_help = feature_help())]
    only: Option<Features>,
    /// Add these features
    #[arg(long, value_name = "FEATURES", value_parser = parse_features)]
    with: Vec<Features>,
    /// Leave these features out
    #[arg(long, value_name = "FEATURES", value_parser = parse_features)]
    without: Vec<Features>,
    /// Also write inputs for `nirt run --case`
    #[arg(long, value_name = "FILE")]
    case: Option<PathBuf>,
    /// Write here and not to standard output
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Syntax {
    Modern,
    /// Mesa 22.3's
    Classic,
}

fn stage_name(stage: Stage) -> String {
    stage.name().to_lowercase().replace('_', "-")
}

fn parse_stages(text: &str) -> Result<&'static [Stage], String> {
    let stage = Stage::parse(&text.replace('-', "_"));
    match STAGES.iter().find(|&&each| Some(each) == stage) {
        Some(stage) => Ok(std::slice::from_ref(stage)),
        None if text == "any" => Ok(STAGES),
        None => {
            let names = STAGES.iter().map(|&stage| stage_name(stage));
            Err(format!("choose {}", one_of(names.chain(["any".to_owned()]))))
        }
    }
}

fn parse_features(text: &str) -> Result<Features, String> {
    let known = || Features::all().words();
    let feature = |word: &str| {
        Features::from_word(word).ok_or_else(|| match nearest(word, known()) {
            Some(near) => format!("there is no feature `{word}`; did you mean `{near}`?"),
            None => format!("there is no feature `{word}`; choose {}", one_of(known())),
        })
    };
    text.split([',', '+']).filter(|word| !word.is_empty()).map(feature).collect()
}

fn list(features: Features) -> String {
    features.words().collect::<Vec<_>>().join(",")
}

fn feature_help() -> String {
    let all = list(Features::all()).replace(',', ", ");
    format!(
        "Use just these features, before --with and --without\n\n\
         Join them with commas: {all}. The default is all but `approximate`."
    )
}

impl Arguments {
    pub fn run(self, io: &mut Io) -> Outcome {
        if self.case.is_some() && self.count != 1 {
            let error = Diagnostic::error("a case is for one shader").help("leave out `--count`");
            return Err(Failure::usage(error));
        }
        let mut text = String::new();
        for position in 0..self.count {
            let seed = self.seed.wrapping_add(position.into());
            let config = self.config(seed);
            let Generated { shader, case } = generate(seed, &config);
            if position > 0 {
                text.push_str("// -----\n");
            }
            text.push_str(&command(seed, &config));
            print(&shader, &mut text);
            if let Some(path) = &self.case {
                write_atomically(path, case.to_json().as_bytes())?;
            }
            if self.output.is_none() {
                io.stdout.write_all(text.as_bytes())?;
                text.clear();
            }
        }
        io.write_output(self.output.as_deref(), text.as_bytes())?;
        Ok(Exit::Success)
    }

    fn config(&self, seed: u64) -> Config {
        let [with, without] =
            [&self.with, &self.without].map(|lists| lists.iter().copied().collect::<Features>());
        Config {
            stage: self.stage[(seed % self.stage.len() as u64) as usize],
            dialect: match self.syntax {
                Syntax::Modern => Dialect::Modern,
                Syntax::Classic => Dialect::Classic,
            },
            size: self.size as usize,
            features: (self.only.unwrap_or(Features::BIT_EXACT) | with) - without,
        }
    }
}

/// A comment with the command that prints this shader alone.
fn command(seed: u64, config: &Config) -> String {
    let usual = Config::default();
    let (with, without) = (config.features - usual.features, usual.features - config.features);
    let flags = [
        (config.size != usual.size).then(|| format!(" --size={}", config.size)),
        (config.stage != usual.stage).then(|| format!(" --stage={}", stage_name(config.stage))),
        (config.dialect != usual.dialect).then(|| " --syntax=classic".to_owned()),
        (!with.is_empty()).then(|| format!(" --with={}", list(with))),
        (!without.is_empty()).then(|| format!(" --without={}", list(without))),
    ];
    format!("// nirt gen --seed={seed}{}\n", flags.into_iter().flatten().collect::<String>())
}
