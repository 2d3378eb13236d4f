//! Shows the values on which a rule is wrong.

use super::Trial;
use crate::diag::Diagnostic;
use crate::num::{Rounding, sign_extend};

impl Trial<'_> {
    pub(super) fn counterexample(&self, lane: usize) -> Diagnostic {
        let (rule, result) = (self.rule, self.rule.replacement.result);
        let mut error = Diagnostic::error("this rule is wrong").at(rule.span);
        for &node in &self.variables {
            let bits = self.values.bits[node];
            let text = format!("{} at {bits} bits", self.show(node, lane, self.is_float(node)));
            error = error.label(rule.nodes[node].span, text.replace(" at 1 bits", ""));
        }
        let is_float = self.is_float(0) || self.is_float(result);
        let [before, after] = [0, result].map(|node| self.show(node, lane, is_float));
        error = error.note(format!("the pattern gives {before}, and the replacement {after}"));
        let mode = self.values.modes.0[0];
        if mode.rounding == Rounding::TowardZero {
            error = error.note("this is in a shader that rounds toward zero");
        }
        match self.likely_aspect(lane) {
            Some(word) => {
                error.help(format!("if that is acceptable, the rule is `ignoring {word}`"))
            }
            None => error,
        }
    }

    fn likely_aspect(&self, lane: usize) -> Option<&'static str> {
        let floats = (0..self.rule.pattern_len).filter(|&node| self.is_float(node));
        let mut numbers = floats.map(|node| self.number(node, lane));
        let [before, after] = [0, self.rule.replacement.result].map(|node| self.number(node, lane));
        Some(match () {
            () if self.values.modes.0[0].flush_denormals => "flush",
            () if numbers.clone().any(f64::is_infinite) => "inf",
            () if numbers.any(f64::is_nan) => "nan",
            () if !self.is_float(0) && !self.is_float(self.rule.replacement.result) => return None,
            () if before == after => "sz",
            () if (before - after).abs() <= self.rounding_error(lane) => "rounding",
            () => return None,
        })
    }

    fn show(&self, node: usize, lane: usize, is_float: bool) -> String {
        let (value, bits) = (self.values.columns[node][lane], self.values.bits[node]);
        match sign_extend(value, bits) {
            _ if self.values.undefined[node] >> lane & 1 != 0 => "an undefined value".to_owned(),
            _ if bits == 1 => (value != 0).to_string(),
            _ if is_float => format!("{:?} ({value:#x})", self.number(node, lane)),
            small @ 0..10 => small.to_string(),
            signed => format!("{signed} ({value:#x})"),
        }
    }
}
