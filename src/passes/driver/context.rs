//! What a running pass is told, and what it can tell.

use super::Options;
use crate::diag::Diagnostic;
use crate::ir::LayoutRule;

/// Facts from the command line that several passes share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// `--layout`.
    pub layout: Option<LayoutRule>,
}

/// One run of one pass.
pub struct Context<'a> {
    pub options: &'a Options,
    pub settings: Settings,
    pub(super) is_explaining: bool,
    pub(super) is_counting: bool,
    pub(super) remarks: Vec<Diagnostic>,
    pub(super) counts: Vec<(&'static str, usize)>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options, settings: Settings) -> Self {
        let (remarks, counts) = Default::default();
        Self { options, settings, is_explaining: false, is_counting: false, remarks, counts }
    }

    /// Whether anyone reads remarks. Work that only they need goes behind this.
    pub fn is_explaining(&self) -> bool {
        self.is_explaining
    }

    /// Says, for `--explain`, what the pass did or what stopped it.
    pub fn remark(&mut self, remark: impl FnOnce() -> Diagnostic) {
        if self.is_explaining {
            self.remarks.push(remark());
        }
    }

    /// Adds to a figure of `--pass-stats`, such as "barriers merged".
    #[inline]
    pub fn count(&mut self, what: &'static str, amount: usize) {
        if self.is_counting && amount > 0 {
            match self.counts.iter_mut().find(|(each, _)| *each == what) {
                Some((_, total)) => *total += amount,
                None => self.counts.push((what, amount)),
            }
        }
    }
}
