//! The standard pipeline.

/// What `-O` runs.
pub const OPTIMIZE: &str = "
    inline-functions:into=entrypoints, remove-non-entrypoints, lower-returns,
    lower-continue-constructs, opt-copy-prop, opt-deref, lower-global-vars-to-local,
    lower-variable-initializers, split-var-copies, fold-workgroup-size,
    repeat(
        lower-vars-to-ssa, remove-dead-variables, opt-deref, opt-copy-prop-vars,
        opt-dead-write-vars:unread-locals, opt-combine-stores,
        opt-copy-prop, opt-remove-phis, opt-constant-folding, opt-undef, opt-dce, opt-dead-cf,
        opt-loop, opt-licm, opt-if, opt-cse:hoist, opt-peephole-select, opt-algebraic,
        opt-shrink-vectors, opt-loop-unroll, opt-idiv-const, opt-barrier-modes,
        opt-redundant-barriers
    )";
