//! The standard pipeline.

/// What `-O` runs. The passes after the inner `repeat` cost much and seldom give the others more
/// to do, so they wait until those have settled.
pub const OPTIMIZE: &str = "
    inline-functions:into=entrypoints, remove-non-entrypoints, lower-returns,
    lower-continue-constructs, opt-copy-prop, opt-deref, lower-global-vars-to-local,
    lower-variable-initializers, split-var-copies, fold-workgroup-size,
    repeat(
        repeat(
            lower-vars-to-ssa, remove-dead-variables, opt-copy-prop, opt-remove-phis,
            opt-constant-folding, opt-undef, opt-dce, opt-dead-cf, opt-loop, opt-cse:hoist,
            opt-deref, opt-copy-prop-vars, opt-algebraic, opt-dce, opt-licm, opt-if,
            opt-peephole-select, opt-shrink-vectors, opt-idiv-const, opt-loop-unroll
        ),
        opt-dead-write-vars:unread-locals, opt-combine-stores, opt-barrier-modes,
        opt-redundant-barriers
    )";
