//! A kernel's inputs and expected results (`case.json`), and what a run left behind.

mod data;
mod expect;
mod inline;
mod report;
mod resource;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diag::{Diagnostic, Source, Span};
pub use data::{Data, MemberPlace, StructLayout};
pub use expect::{Compare, Expectation, ExpectedData};
pub use report::{Event, Report, show_word};
pub use resource::{Resource, WORDS_PER_ROW};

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

    /// The vertices, fragments or rays in each workgroup, where the shader does not fix them.
    #[serde(skip_serializing_if = "is_default")]
    pub invocations: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub subgroup_size: Option<u32>,
    /// Parts of any memory: inputs, images, system values, or buffers that have no end.
    #[serde(skip_serializing_if = "is_default")]
    pub data: Vec<Data>,
    /// Decides every word that the case does not give.
    #[serde(skip_serializing_if = "is_default")]
    pub seed: u64,
    /// What every byte of an undefined value is.
    #[serde(skip_serializing_if = "is_default")]
    pub undefined_byte: u8,
    /// Whether a shader call leaves new contents in every buffer.
    #[serde(skip_serializing_if = "is_default")]
    pub callees_write_memory: bool,
    /// Layouts for the structs that the shader does not declare.
    #[serde(skip_serializing_if = "is_default")]
    pub structs: BTreeMap<String, StructLayout>,
    #[serde(skip_serializing_if = "is_default")]
    pub expect_data: Vec<ExpectedData>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Default for Case {
    fn default() -> Self {
        Self {
            workgroups: [1; 3],
            push_constants: Vec::new(),
            buffers: Vec::new(),
            expect: Vec::new(),
            fault: None,
            invocations: None,
            subgroup_size: None,
            data: Vec::new(),
            seed: 0,
            undefined_byte: 0,
            callees_write_memory: false,
            structs: BTreeMap::new(),
            expect_data: Vec::new(),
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
