//! Lists of passes, and their text: `a,b:key=value,repeat(c,d)`.

use std::fmt;

use super::options::ReadFile;
use super::{Options, Pass, Registry};
use crate::diag::{Diagnostic, Source};

const REPEAT: &str = "repeat(";
const MAX_REPEAT_NESTING: usize = 4;

/// A pass with its options.
#[derive(Clone)]
pub struct Step {
    pub pass: &'static Pass,
    pub options: Options,
    /// As `--pass` takes it, under our name for the pass.
    pub text: String,
}

#[derive(Clone)]
pub(super) enum Item {
    /// A position in [`Pipeline::steps`].
    Step(usize),
    /// Runs until nothing changes.
    Repeat(Vec<Item>),
}

/// Passes to run in order.
#[derive(Clone, Default)]
pub struct Pipeline {
    /// Each distinct step, once.
    pub(super) steps: Vec<Step>,
    pub(super) items: Vec<Item>,
}

/// Why a pipeline's text cannot be used.
#[derive(Debug)]
pub enum PipelineError {
    Usage(Diagnostic),
    /// A file that an option names is at fault.
    InFile(Source, Vec<Diagnostic>),
}

impl From<Diagnostic> for PipelineError {
    fn from(error: Diagnostic) -> Self {
        Self::Usage(error)
    }
}

impl Pipeline {
    /// For text that is written into the program, and names no file.
    ///
    /// # Panics
    /// If the text is not a pipeline.
    pub fn builtin(text: &str, registry: &Registry) -> Self {
        let mut pipeline = Self::default();
        let mut no_files = |path: &str| Err(Diagnostic::error(format!("cannot read {path}")));
        pipeline.append(text, registry, &mut no_files).expect("a valid pipeline");
        pipeline
    }

    /// Adds the passes in `text`.
    pub fn append(
        &mut self,
        text: &str,
        registry: &Registry,
        read_file: &mut ReadFile,
    ) -> Result<(), PipelineError> {
        let unbalanced = || Diagnostic::error(format!("the parentheses in `{text}` do not match"));
        let mut outer: Vec<Vec<Item>> = Vec::new();
        for mut word in text.split(',').map(str::trim) {
            while let Some(rest) = word.strip_prefix(REPEAT) {
                if outer.len() == MAX_REPEAT_NESTING {
                    let message = format!("`repeat` nests more than {MAX_REPEAT_NESTING} deep");
                    return Err(Diagnostic::error(message).into());
                }
                outer.push(std::mem::take(&mut self.items));
                word = rest.trim_start();
            }
            let step = word.trim_end_matches([')', ' ', '\n']);
            if !step.is_empty() {
                let position = self.intern_step(step, registry, read_file)?;
                self.items.push(Item::Step(position));
            }
            for _ in word[step.len()..].matches(')') {
                let inner = std::mem::replace(&mut self.items, outer.pop().ok_or_else(unbalanced)?);
                self.items.push(Item::Repeat(inner));
            }
        }
        if outer.is_empty() { Ok(()) } else { Err(unbalanced().into()) }
    }

    fn intern_step(
        &mut self,
        text: &str,
        registry: &Registry,
        read_file: &mut ReadFile,
    ) -> Result<usize, PipelineError> {
        let (name, given) = text.split_once(':').unwrap_or((text, ""));
        let (pass, implied) = registry.find(name)?;
        let words = || implied.split(':').chain(given.split(':')).filter(|word| !word.is_empty());
        let text = [pass.name].into_iter().chain(words()).collect::<Vec<_>>().join(":");
        if let Some(position) = self.steps.iter().position(|step| step.text == text) {
            return Ok(position);
        }
        self.steps.push(Step { pass, options: Options::parse(pass, words(), read_file)?, text });
        Ok(self.steps.len() - 1)
    }

    /// The pipeline that runs `step` once.
    pub fn of_step(step: &Step) -> Self {
        Self { steps: vec![step.clone()], items: vec![Item::Step(0)] }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Each distinct step.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    fn write_items(&self, items: &[Item], f: &mut fmt::Formatter) -> fmt::Result {
        for (position, item) in items.iter().enumerate() {
            f.write_str(if position > 0 { "," } else { "" })?;
            match item {
                Item::Step(step) => f.write_str(&self.steps[*step].text)?,
                Item::Repeat(inner) => {
                    f.write_str(REPEAT)?;
                    self.write_items(inner, f)?;
                    f.write_str(")")?;
                }
            }
        }
        Ok(())
    }
}

/// As `--pass` takes it.
impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write_items(&self.items, f)
    }
}
