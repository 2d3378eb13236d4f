//! The terms in which a shader speaks of the world, which two shaders must share to be compared.

use std::collections::BTreeSet;

use crate::ops::Modes;

/// What a shader relies on that only a driver could translate into other terms.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// Memory that it reaches through derefs, by a layout that the text does not give.
    pub guessed: Modes,
    /// Memory that it reaches by offset or location.
    pub explicit: Modes,
    /// Such as `@load_scalar_arg_amd` and `hardware descriptors`.
    pub features: BTreeSet<String>,
    /// The system values that it reads.
    pub system_values: BTreeSet<&'static str>,
}

impl Interface {
    /// Why `after` might behave otherwise on the same inputs, and still be right.
    pub fn mismatch(&self, after: &Self) -> Option<String> {
        let laid_out = |a: &Self, b: &Self| a.guessed & b.explicit;
        let modes = laid_out(self, after) | laid_out(after, self);
        if let Some(feature) = after.features.difference(&self.features).next() {
            Some(format!("only the second shader uses {feature}"))
        } else if !modes.is_empty() {
            Some(format!(
                "the layout of `{modes}` is explicit in one shader and unknown in the other"
            ))
        } else {
            None
        }
    }

    /// A system value that only one of the two reads, which a driver may have known more about.
    pub fn specialization(&self, after: &Self) -> Option<String> {
        let name = self.system_values.symmetric_difference(&after.system_values).next()?;
        Some(format!("only one of the shaders reads `{name}`"))
    }
}
