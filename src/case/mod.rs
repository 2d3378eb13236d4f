//! A kernel's inputs and expected results (`case.json`), and what a run left behind.

mod expect;
mod report;

use serde::{Deserialize, Serialize};

use crate::diag::{Diagnostic, Source, Span};
pub use expect::{Compare, Expectation};
pub use report::Report;

/// The contents of one buffer binding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Buffer {
    #[serde(default)]
    pub set: u32,
    pub binding: u32,
    pub words: Vec<u32>,
}

/// One dispatch: how many workgroups run, on what, and what they should leave.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub workgroups: [u32; 3],
    pub push_constants: Vec<u32>,
    pub buffers: Vec<Buffer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Expectation>,
    /// Names the fault that the kernel is known to have. It does not change the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
}

impl Default for Case {
    fn default() -> Self {
        Self {
            workgroups: [1; 3],
            push_constants: Vec::new(),
            buffers: Vec::new(),
            expect: Vec::new(),
            fault: None,
        }
    }
}

impl Case {
    /// Reads `case.json`.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let json = source.text.trim_start_matches('\u{feff}');
        let case: Self = serde_json::from_str(json)
            .map_err(|error| located(&error, json, source.text.len() - json.len()))?;
        let mut bindings: Vec<_> = case.buffers.iter().map(|b| (b.set, b.binding)).collect();
        bindings.sort_unstable();
        match bindings.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(&[(set, binding), _]) => Err(Diagnostic::error(format!(
                "{} gives set {set}, binding {binding} twice",
                source.name
            ))),
            _ => Ok(case),
        }
    }

    /// The case as one line of JSON that [`Case::parse`] reads back.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a case has only string keys") + "\n"
    }
}

/// Points at the byte of `json`, which starts at `base` in its source, that serde stopped at.
fn located(error: &serde_json::Error, json: &str, base: usize) -> Diagnostic {
    let lines_before = json.split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = base + lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    Diagnostic::error(format!("invalid case: {cause}")).at(Span::new(at, at + 1))
}
