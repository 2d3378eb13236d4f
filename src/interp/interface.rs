//! The terms in which a shader speaks of the world, which two shaders must share to be compared.

use std::collections::BTreeSet;

use crate::ops::{IntrinsicOp, Modes, TexOp};

/// What a shader relies on that only a driver could translate into other terms.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// Memory that it reaches through derefs, by a layout that the text does not give.
    pub guessed: Modes,
    /// Memory that it reaches by offset or location.
    pub explicit: Modes,
    /// Such as `@load_scalar_arg_amd` and `hardware descriptors`.
    pub features: BTreeSet<String>,
    /// Inputs and outputs whose locations had to be made up.
    pub unplaced: BTreeSet<String>,
    /// The system values, subgroup and image operations that a driver may lower for its hardware.
    pub intrinsics: BTreeSet<IntrinsicOp>,
    /// Each texture operation, with its number of sources and of coordinates.
    pub textures: BTreeSet<(TexOp, usize, u8)>,
    /// The mode, location and component of each input and output, which linking may change.
    pub varyings: BTreeSet<(Modes, u32, u32)>,
}

impl Interface {
    /// Why `after` might behave otherwise on the same inputs, and still be right.
    pub fn mismatch(&self, after: &Self) -> Option<String> {
        let laid_out = |a: &Self, b: &Self| a.guessed & b.explicit;
        let modes = laid_out(self, after) | laid_out(after, self);
        if let Some(feature) = after.features.difference(&self.features).next() {
            Some(format!("only the second shader uses {feature}"))
        } else if let Some(name) = self.unplaced.symmetric_difference(&after.unplaced).next() {
            Some(format!("only one of the shaders uses `{name}`, whose locations are not known"))
        } else if !modes.is_empty() {
            Some(format!(
                "the layout of `{modes}` is explicit in one shader and unknown in the other"
            ))
        } else {
            None
        }
    }

    /// A change that would be right for a driver which knows its hardware and the other stages.
    pub fn specialization(&self, after: &Self) -> Option<String> {
        if let Some(op) = self.intrinsics.symmetric_difference(&after.intrinsics).next() {
            Some(format!("only one of the shaders uses `@{}`", op.name()))
        } else if self.textures != after.textures {
            Some("the shaders use textures in different ways".to_owned())
        } else if self.varyings != after.varyings {
            Some("the shaders have different inputs or outputs".to_owned())
        } else {
            None
        }
    }
}
