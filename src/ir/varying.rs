//! How inputs and outputs occupy locations.

use rustc_hash::FxHashMap;

use super::{Globals, MissingLayout, Type, TypeKind, Types, Var, VarFlags};
use crate::ops::{Dialect, Modes, Stage, slot};

impl Globals {
    /// Whether the variable's outermost index picks a vertex, a primitive or a view, and so
    /// takes no locations.
    pub fn is_arrayed(&self, var: Var) -> bool {
        let variable = &self.variables[var];
        let has = |flag| variable.flags.contains(flag);
        if has(VarFlags::PATCH) || !self.types.is_array(variable.ty) {
            return false;
        }
        match (variable.mode, self.stage) {
            (Modes::SHADER_OUT, Stage::Mesh) => {
                // NV_mesh_shader has one flat array of indices for the workgroup.
                variable.slot() != Some(slot::PRIMITIVE_INDICES) || has(VarFlags::PER_PRIMITIVE)
            }
            (Modes::SHADER_OUT, Stage::TessCtrl) => true,
            (Modes::SHADER_OUT, _) => has(VarFlags::PER_VIEW) && self.dialect == Dialect::Modern,
            (Modes::SHADER_IN, Stage::TessCtrl | Stage::TessEval | Stage::Geometry) => true,
            (Modes::SHADER_IN, _) => has(VarFlags::PER_VERTEX),
            _ => false,
        }
    }

    /// The type that a variable has for one vertex, primitive or view.
    pub fn type_per_vertex(&self, var: Var) -> Type {
        let ty = self.variables[var].ty;
        self.types.element(ty).filter(|_| self.is_arrayed(var)).unwrap_or(ty)
    }
}

/// Counts locations of four 32-bit components. Counts saturate.
pub struct Slots<'t> {
    types: &'t Types,
    /// Where each member starts, and then where the struct ends.
    structs: FxHashMap<Type, Vec<u32>>,
}

impl<'t> Slots<'t> {
    pub fn new(types: &'t Types) -> Self {
        Self { types, structs: FxHashMap::default() }
    }

    /// One for each vector, or two if it has more than two 64-bit components.
    pub fn count(&mut self, ty: Type) -> Result<u32, MissingLayout> {
        Ok(match self.types.kind(ty) {
            TypeKind::Numeric(numeric) => {
                let is_wide = numeric.scalar.bits() == 64 && numeric.rows > 2;
                u32::from(numeric.columns) << u32::from(is_wide)
            }
            TypeKind::Array { element, length } => {
                self.count(element)?.saturating_mul(length.unwrap_or(0))
            }
            TypeKind::Struct => self.before_member(ty, self.types.members(ty).len() as u32)?,
            TypeKind::Opaque => 1,
        })
    }

    /// The locations that the members before `member` take.
    pub fn before_member(&mut self, owner: Type, member: u32) -> Result<u32, MissingLayout> {
        if !self.structs.contains_key(&owner) {
            if !self.types.is_declared(owner) {
                return Err(MissingLayout::Declaration(owner));
            }
            let (mut starts, mut next) = (vec![0], 0u32);
            for each in self.types.members(owner) {
                next = next.saturating_add(self.count(each.ty)?);
                starts.push(next);
            }
            self.structs.insert(owner, starts);
        }
        Ok(self.structs[&owner][member as usize])
    }
}
