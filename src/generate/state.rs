//! What the generator knows, and its dice.

use fastrand::Rng;

use super::calls::Callee;
use super::interface::Interface;
use super::loops::OpenLoop;
use super::memory::{Path, Place};
use super::sharing::Phases;
use super::values::Val;
use super::{Config, Features};
use crate::ir::{Block, Builder, Function, Functions, Globals, Shader, Type, Value, Var};
use crate::ops::Dialect;

pub(super) struct Generator {
    pub rng: Rng,
    pub features: Features,
    pub globals: Globals,
    pub functions: Functions,
    /// The types that variables and buffers are made of. Few, so that copies find partners.
    pub types: Vec<Type>,
    pub interface: Interface,
    pub callees: Vec<Callee>,
    pub frame: Frame,
}

/// The function that is being written. Code is only ever added at the end of `block`.
pub(super) struct Frame {
    pub func: Function,
    pub block: Block,
    /// These three hold what dominates the end of `block`.
    pub values: Vec<Val>,
    pub places: Vec<Place>,
    pub paths: Vec<Path>,
    /// Words to fall back on: one that differs among invocations, and one that does not.
    pub seeds: Vec<Val>,
    /// The invocation's index in its workgroup or patch, and in the whole dispatch.
    pub local_index: Option<Value>,
    pub global_index: Option<Value>,
    /// The deref of the invocation's hashes, which most blocks update.
    pub hashes: Option<Value>,
    /// Descriptors that are loaded at the top of the function.
    pub descriptors: Vec<(Var, Value)>,
    pub flow: Flow,
    pub loops: Vec<OpenLoop>,
    /// Whether some invocations may have returned while others have not.
    pub is_depleted: bool,
    /// About how many instructions an invocation executes, at most.
    pub cost: usize,
}

/// What is true of the point that is being written.
#[derive(Clone, Copy)]
pub(super) struct Flow {
    /// Whether all the conditions that lead here are the same in the whole workgroup.
    pub is_uniform: bool,
    pub phases: Phases,
    /// False in a loop whose every iteration starts in the same phases.
    pub may_switch_phases: bool,
    pub may_jump: bool,
    pub depth: usize,
    /// How often it can run.
    pub repeats: usize,
}

/// How much was known when a region began.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub values: usize,
    places: usize,
    paths: usize,
}

impl Frame {
    pub fn new(func: Function, is_uniform: bool, phases: Phases) -> Self {
        Self {
            block: func.entry_block(),
            func,
            values: Vec::new(),
            places: Vec::new(),
            paths: Vec::new(),
            seeds: Vec::new(),
            local_index: None,
            global_index: None,
            hashes: None,
            descriptors: Vec::new(),
            flow: Flow {
                is_uniform,
                phases,
                may_switch_phases: is_uniform,
                may_jump: true,
                depth: 0,
                repeats: 1,
            },
            loops: Vec::new(),
            is_depleted: false,
            cost: 0,
        }
    }

    pub fn builder(&mut self) -> Builder<'_> {
        let cursor = self.func.end_of(self.block);
        self.func.builder(cursor)
    }

    /// Whether every invocation of the workgroup gets here, or none.
    pub fn is_converged(&self) -> bool {
        self.flow.is_uniform && !self.is_depleted
    }

    pub fn scope(&self) -> Scope {
        Scope { values: self.values.len(), places: self.places.len(), paths: self.paths.len() }
    }

    pub fn leave(&mut self, scope: Scope) {
        self.values.truncate(scope.values);
        self.places.truncate(scope.places);
        self.paths.truncate(scope.paths);
    }
}

impl Generator {
    pub fn new(seed: u64, config: &Config) -> Self {
        let Shader { mut globals, functions } = Shader::new(config.stage, config.dialect);
        let main = Function::new(globals.names.intern("main"), config.dialect);
        let mut features = config.features;
        if config.dialect == Dialect::Classic {
            features -= Features::CONTINUE_CONSTRUCTS;
        }
        if !config.stage.has_workgroups() {
            features -= Features::SHARED | Features::SUBGROUPS;
        }
        Self {
            rng: Rng::with_seed(seed),
            features,
            globals,
            functions,
            types: Vec::new(),
            interface: Interface::default(),
            callees: Vec::new(),
            frame: Frame::new(main, true, Phases::default()),
        }
    }

    pub fn b(&mut self) -> Builder<'_> {
        self.frame.builder()
    }

    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    pub fn is_classic(&self) -> bool {
        self.globals.dialect == Dialect::Classic
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// Draws 32 bits whatever the machine, so that a seed means the same everywhere.
    pub fn below(&mut self, limit: usize) -> usize {
        self.rng.u32(..limit as u32) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A position in a list of `len` things, most often one of the last few.
    pub fn recent(&mut self, len: usize) -> usize {
        let window = self.pick(&[2, 4, 4, 12, 12, 40, len]).min(len);
        len - 1 - self.below(window)
    }
}
