//! FileCheck: matches a text against the `CHECK` directives of another, with LLVM 22's verdicts.
//!
//! ```
//! use nirt::filecheck::{Checks, Options, Text};
//!
//! let options = Options::default();
//! let file = Text::new("test", "CHECK: [[X:%[0-9]+]] = ineg\nCHECK-NEXT: use [[X]]\n", &options);
//! let input = Text::new("output", "%7 = ineg %1\nuse %7\n", &options);
//! let checks = Checks::parse(&file, &options).expect("the directives are well formed");
//! assert!(checks.run(&input).passed());
//! ```

mod checks;
mod directive;
mod dump;
mod error;
mod integer;
mod lint;
mod nearest;
mod numeric;
mod pattern;
mod regex;
mod report;
mod run;
mod text;
mod variables;

pub use checks::Checks;
pub(crate) use directive::{Kind, Scanner};
pub use dump::{DUMP_LEGEND, DumpFilter};
pub use error::Refusal;
pub use lint::{named_prefixes, orphan_directives};
pub(crate) use pattern::MAX_BACK_REFERENCE;
pub use regex::{Regex, RegexError, TooCostly};
pub use report::Report;
pub use text::Text;

/// FileCheck's flags, as far as they bear on matching.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Empty means `CHECK`.
    pub prefixes: Vec<String>,
    /// Empty means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// `NAME=text` or `#NAME=expression`.
    pub defines: Vec<String>,
    pub implicit_check_not: Vec<String>,
    pub allow_unused_prefixes: bool,
    pub allow_dag_overlap: bool,
    pub enable_var_scope: bool,
    pub ignore_case: bool,
    pub match_full_lines: bool,
    pub strict_whitespace: bool,
    /// Passes over likely typos, as LLVM does.
    pub lenient: bool,
    /// 1 also records matches; 2 also discarded matches and absent `-NOT` patterns.
    pub verbosity: u8,
}

impl Options {
    pub fn active_prefixes(&self) -> Vec<&str> {
        or_default(&self.prefixes, &["CHECK"])
    }

    pub fn active_comment_prefixes(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}
