//! A whole shader.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::{Function, Header, Type, Types, Var, Variable};
use crate::names::Names;
use crate::ops::{Dialect, Modes, Stage};

/// A function of a shader.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncId(u32);
entity_impl!(FuncId, "function");

/// A shader. Its two halves can be borrowed apart.
#[derive(Clone)]
pub struct Shader {
    pub globals: Globals,
    pub functions: Functions,
}

impl Shader {
    pub fn new(stage: Stage, dialect: Dialect) -> Self {
        let globals = Globals {
            stage,
            dialect,
            header: Header::default(),
            names: Names::default(),
            types: Types::default(),
            variables: PrimaryMap::new(),
            declared: Vec::new(),
        };
        Self { globals, functions: Functions::default() }
    }

    /// The function marked `(entrypoint)`, or else the one called `main`, or else the first
    /// with a body that no function calls.
    pub fn entrypoint(&self) -> Option<FuncId> {
        let find = |accept: &dyn Fn(FuncId, &Function) -> bool| {
            self.functions.iter().find(|&(id, func)| accept(id, func)).map(|(id, _)| id)
        };
        find(&|_, func| func.is_entrypoint)
            .or_else(|| find(&|_, func| &self.globals.names[func.name] == "main"))
            .or_else(|| {
                let called: rustc_hash::FxHashSet<FuncId> =
                    self.functions.iter().flat_map(|(_, func)| func.callees()).collect();
                find(&|id, _| !called.contains(&id))
            })
    }

    /// The number of instructions in all functions.
    pub fn instruction_count(&self) -> usize {
        self.functions.iter().map(|(_, func)| func.all_insts().count()).sum()
    }
}

impl Function {
    /// The callee of each call.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> + '_ {
        self.all(super::Content::Call).filter_map(|inst| match self.kind(inst) {
            super::InstKind::Call(callee) => Some(callee),
            _ => None,
        })
    }
}

/// Everything in a shader but its functions.
#[derive(Clone)]
pub struct Globals {
    pub stage: Stage,
    pub dialect: Dialect,
    pub header: Header,
    pub names: Names,
    pub types: Types,
    /// Every variable that there has been, local ones too.
    pub variables: PrimaryMap<Var, Variable>,
    /// The variables that are not local to a function, in order. Undeclared ones are here too.
    pub declared: Vec<Var>,
}

impl Globals {
    pub fn variable_name(&self, var: Var) -> &str {
        &self.names[self.variables[var].name]
    }

    /// The name without the `#2` or `@2` that makes it unique.
    pub fn variable_stem(&self, var: Var) -> &str {
        let name = self.variable_name(var);
        name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(['#', '@']).unwrap_or(name)
    }

    /// Makes a variable whose name is like `name`, and unique. The caller adds it to
    /// [`Self::declared`] or to a function's `locals`.
    pub fn create_variable(&mut self, name: &str, ty: Type, mode: Modes) -> Var {
        let mark = if self.dialect == Dialect::Classic { '@' } else { '#' };
        let stem = match name.rsplit_once(mark) {
            Some((stem, digits)) if digits.bytes().all(|byte| byte.is_ascii_digit()) => stem,
            _ => name,
        };
        let numbered = (self.variables.len()..).map(|number| format!("{stem}{mark}{number}"));
        let mut candidates = std::iter::once(name.to_owned()).chain(numbered);
        let unique = candidates.find(|name| self.names.find(name).is_none()).unwrap_or_default();
        self.variables.push(Variable::new(self.names.intern(&unique), ty, mode))
    }

    /// The channels of the format of the image that `access` reaches, or 4 if it has none.
    pub fn image_channels(&self, func: &Function, access: super::Inst, image: Option<Var>) -> u8 {
        let declared = image.and_then(|it| self.variables[it].format);
        let format = func.index(access, crate::ops::idx::FORMAT).or(declared);
        let layout = format.map_or("", |it| &self.names[it]).split('_').next().unwrap_or_default();
        let is_channel = |pair: &&[u8]| b"rgbaRGBA".contains(&pair[0]) && pair[1].is_ascii_digit();
        match layout.as_bytes().windows(2).filter(is_channel).count() {
            count @ 1..4 => count as u8,
            _ => 4,
        }
    }

    /// The global variables of any of `modes`.
    pub fn variables_in(&self, modes: Modes) -> impl Iterator<Item = Var> + '_ {
        self.declared.iter().copied().filter(move |&var| modes.contains(self.variables[var].mode))
    }
}

/// A shader's functions, in order. Index it with a [`FuncId`].
#[derive(Clone, Default)]
pub struct Functions(PrimaryMap<FuncId, Option<Function>>);

impl Functions {
    pub fn push(&mut self, func: Function) -> FuncId {
        self.0.push(Some(func))
    }

    /// Takes a function out, for good or until it is [restored](Self::restore).
    pub fn remove(&mut self, id: FuncId) -> Function {
        self.0[id].take().expect("the function is there")
    }

    pub fn restore(&mut self, id: FuncId, func: Function) {
        self.0[id] = Some(func);
    }

    pub fn get(&self, id: FuncId) -> Option<&Function> {
        self.0.get(id)?.as_ref()
    }

    /// Every function, with a body or not.
    pub fn declarations(&self) -> impl Iterator<Item = (FuncId, &Function)> + Clone {
        (0..self.0.len()).map(FuncId::new).filter_map(|id| Some((id, self.get(id)?)))
    }

    /// The functions that have a body.
    pub fn iter(&self) -> impl Iterator<Item = (FuncId, &Function)> + Clone {
        self.declarations().filter(|(_, func)| func.has_body)
    }

    /// The functions that have a body.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.0.values_mut().flatten().filter(|func| func.has_body)
    }
}

impl Index<FuncId> for Functions {
    type Output = Function;

    fn index(&self, id: FuncId) -> &Function {
        self.get(id).expect("the function is there")
    }
}

impl IndexMut<FuncId> for Functions {
    fn index_mut(&mut self, id: FuncId) -> &mut Function {
        self.0[id].as_mut().expect("the function is there")
    }
}
