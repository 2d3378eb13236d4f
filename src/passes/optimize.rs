//! The standard pipeline.

/// What `-O` runs.
pub const OPTIMIZE: &str = "
    inline-functions:into=entrypoints, remove-non-entrypoints, lower-returns,
    lower-continue-constructs,
    repeat(opt-remove-phis, opt-dce, opt-dead-cf, opt-barriers)";
