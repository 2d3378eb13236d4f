//! The common passes that lowering runs.

use std::sync::OnceLock;

use super::Lowered;
use crate::ir::{InstKind, Jump, Progress, Shader};
use crate::ops::{Effect, Modes};
use crate::passes::{Pipeline, Registry, Settings};

/// The lists of passes, in the order in which they run.
#[derive(Clone, Copy)]
pub(super) enum Passes {
    /// Leaves one function, whose local variables are values where they can be.
    Variables,
    /// Unrolls counted loops, which often frees their arrays from scratch memory.
    Unroll,
    AfterUnroll,
    Barriers,
    /// Leaves memory accessed by address.
    Addresses,
    /// Leaves inputs and outputs by location, at offsets that are constant where they can be.
    BeforeStage,
    /// Turns the variables that a stage's lowering has made into values.
    AfterStage,
    /// Splits vectors.
    Split,
    /// Folds the arithmetic that a stage's lowering has made. Selection folds that of addresses.
    Simplify,
    /// Merges equal values and neighbouring accesses, and divides by constants.
    Join,
    /// Tidies up without bringing back an operation that the target lacks.
    Tidy,
}

impl Passes {
    fn text(self) -> &'static str {
        match self {
            Self::Variables => {
                "lower-variable-initializers, inline-functions:into=entrypoints,
                 remove-non-entrypoints, lower-returns, lower-continue-constructs,
                 lower-global-vars-to-local, opt-copy-prop, opt-deref, split-var-copies,
                 lower-var-copies, lower-vars-to-ssa, opt-copy-prop, opt-constant-folding, opt-dce,
                 opt-algebraic"
            }
            Self::Unroll => "opt-loop-unroll:limit=800:max-iterations=64",
            Self::AfterUnroll => {
                "opt-copy-prop, opt-remove-phis, opt-constant-folding, opt-dead-cf,
                 lower-vars-to-ssa"
            }
            Self::Barriers => "lower-legacy-barriers, lower-memory-model",
            Self::Addresses => {
                "remove-dead-variables:modes=function_temp+shader_temp+shared,
                 lower-system-values, lower-compute-system-values, lower-explicit-io"
            }
            Self::BeforeStage => {
                "lower-io, opt-copy-prop, opt-constant-folding, opt-dead-cf, opt-dce"
            }
            Self::AfterStage => {
                "lower-vars-to-ssa, opt-dce, remove-dead-variables:modes=function_temp"
            }
            Self::Split => {
                "lower-alu-to-scalar, lower-phis-to-scalar, opt-copy-prop, opt-constant-folding,
                 opt-dce"
            }
            Self::Simplify => "opt-algebraic, opt-copy-prop, opt-remove-phis, opt-dead-cf",
            Self::Join => "opt-cse, opt-idiv-const, opt-load-store-vectorize",
            Self::Tidy => "opt-copy-prop, opt-constant-folding, opt-cse, opt-dce",
        }
    }

    pub fn run(self, shader: &mut Shader, settings: Settings) -> Lowered {
        self.changes(shader, settings).map(drop)
    }

    /// Runs the passes, and tells whether they changed anything.
    pub fn changes(self, shader: &mut Shader, settings: Settings) -> Lowered<bool> {
        static PARSED: [OnceLock<Pipeline>; Passes::Tidy as usize + 1] =
            [const { OnceLock::new() }; _];
        let parse = || Pipeline::builtin(self.text(), &Registry::standard());
        PARSED[self as usize]
            .get_or_init(parse)
            .run(shader, settings, &mut [])
            .map(Progress::is_changed)
    }
}

/// Which of the first lists have any work. After `-O`, most have none.
pub(super) struct Needs {
    pub variables: bool,
    pub unrolling: bool,
    pub barriers: bool,
}

impl Needs {
    pub fn of(shader: &Shader) -> Self {
        let initializes = shader
            .globals
            .variables
            .values()
            .any(|it| it.initializer.is_some() && !Modes::TEMP.contains(it.mode));
        let variables = initializes || shader.functions.iter().count() > 1;
        let mut needs = Self { variables, unrolling: false, barriers: false };
        for (_, func) in shader.functions.iter() {
            for repeat in func.nodes().filter_map(|node| func.as_loop(node)) {
                needs.unrolling = true;
                needs.variables |= repeat.continuing.is_some();
            }
            for inst in func.all_insts() {
                match func.kind(inst) {
                    InstKind::Jump(jump) => needs.variables |= jump == Jump::Return,
                    InstKind::Deref(deref) => {
                        needs.variables |= deref.modes.intersects(Modes::TEMP)
                    }
                    InstKind::Intrinsic(op) => {
                        needs.variables |= op.info().effect == Effect::Copy;
                        needs.barriers |= matches!(op.info().effect, Effect::Fence(_));
                    }
                    _ => {}
                }
            }
        }
        needs
    }
}
