//! Tools for finding out what a pass did, and for shrinking the case.

mod align;
mod culprit;
mod diff;
mod dot;
mod log;
mod panic;
mod reduce;
mod report;
mod statistics;
mod validate_each;
mod verify_each;
mod watch;

pub use align::align_names;
pub use culprit::{Culprit, Fault, Hunt};
pub use diff::{Change, Diff, Row};
pub use dot::write_dot;
pub use log::{Dump, LogReader, LogStep};
pub use panic::{Panic, catch_panic};
pub use reduce::{Candidate, Interesting, OnProgress, Reducer};
pub use report::{Timeline, TimelineStep};
pub use statistics::Statistics;
pub use validate_each::ValidateEach;
pub use verify_each::VerifyEach;
pub use watch::{ChangeStyle, PassFilter, Watch, WatchOptions, write_banner};
