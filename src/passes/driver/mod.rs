//! What a pass is, and how a list of them is read and run.

mod context;
mod options;
mod pass;
mod pipeline;
mod registry;
mod runner;

pub use context::{Context, Settings};
pub use options::{OptionKind, Options, PassOption};
pub use pass::{Pass, Run};
pub use pipeline::{Pipeline, PipelineError, Step};
pub use registry::Registry;
pub use runner::{Observer, Report};
