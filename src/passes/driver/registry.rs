//! The passes that a build of the tool knows.

use super::Pass;
use crate::diag::Diagnostic;

/// The names of Mesa's vendor-neutral passes, so that one that we lack is not taken for a typo.
const MESA_PASSES: &str = include_str!("mesa_passes.txt");

/// Feeds `--pass`, `nirt passes` and the manual.
#[derive(Clone, Default)]
pub struct Registry {
    groups: Vec<(&'static str, &'static [&'static Pass])>,
}

impl Registry {
    /// Adds passes under a heading. One replaces any earlier pass of its name.
    pub fn add(&mut self, heading: &'static str, passes: &'static [&'static Pass]) {
        self.groups.push((heading, passes));
    }

    pub fn groups(&self) -> &[(&'static str, &'static [&'static Pass])] {
        &self.groups
    }

    pub fn passes(&self) -> impl DoubleEndedIterator<Item = &'static Pass> + '_ {
        self.groups.iter().flat_map(|(_, passes)| passes.iter().copied())
    }

    /// Finds a pass by our name or Mesa's, with the options that the name implies.
    pub fn find(&self, name: &str) -> Result<(&'static Pass, &'static str), Diagnostic> {
        let mesa_name = name.replace('-', "_");
        let mesa_name = mesa_name.strip_prefix("nir_").unwrap_or(&mesa_name);
        let our_name = mesa_name.replace('_', "-");
        let by_alias = |pass: &'static Pass| {
            let mut aliases =
                pass.aliases.iter().map(|alias| alias.split_once(':').unwrap_or((alias, "")));
            aliases.find(|(alias, _)| *alias == mesa_name).map(|(_, implied)| (pass, implied))
        };
        let by_name = self.passes().rfind(|pass| pass.name == our_name).map(|pass| (pass, ""));
        by_name.or_else(|| self.passes().find_map(by_alias)).ok_or_else(|| {
            let error = if MESA_PASSES.split_ascii_whitespace().any(|each| each == mesa_name) {
                Diagnostic::error(format!("Mesa's `nir_{mesa_name}` is not implemented"))
            } else {
                let names = self.passes().map(|pass| pass.name);
                Diagnostic::error(format!("there is no pass `{name}`")).suggest(&our_name, names)
            };
            error.note("`nirt passes` lists the passes")
        })
    }
}
