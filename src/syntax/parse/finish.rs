//! What waits for the end of the text: calls, initializers and the members of copied structs.

use super::constants::initializer_scalars;
use super::reader::{Action, PendingCall};
use super::{Range, Reader};
use crate::diag::Diagnostic;
use crate::ir::{Content, Initializer, Inst, InstKind, MAX_NESTING, Shader, Type, Var};
use crate::ops::IntrinsicOp;

impl<'t> Reader<'t> {
    /// `end` is where the shader's text ends.
    pub fn finish(mut self, end: u32) -> (Option<Shader>, Vec<Diagnostic>) {
        let last = self.text(Range(0, end)).trim_end();
        let last = &last[last.floor_char_boundary(last.len().saturating_sub(1))..];
        self.require_stage(last);
        if !self.has_given_up() {
            self.check_end(last);
        }
        if self.body.function.is_none() && !self.has_given_up() {
            self.resolve_calls();
        }
        if let Some(ty) = self.globals.types.find_too_deep() {
            let name = self.globals.types.name(ty);
            self.report(self.error(last, format!("`{name}` nests more than {MAX_NESTING} deep")));
        }
        if !self.has_errors() {
            for (var, text) in std::mem::take(&mut self.initializers) {
                self.statement(|reader| reader.read_initializer(var, text));
            }
        }
        if self.has_errors() {
            return (None, self.diagnostics);
        }
        self.share_members_of_copies();
        let dialect = self.globals.dialect;
        self.functions.iter_mut().for_each(|func| func.dialect = dialect);
        (Some(Shader { globals: self.globals, functions: self.functions }), self.diagnostics)
    }

    fn check_end(&mut self, last: &'t str) {
        let error = if self.body.function.is_some() {
            self.unclosed().label(self.span_of(last), "the text ends here")
        } else if self.open_struct.is_some() {
            self.error(last, "the text ends inside a struct")
        } else if self.functions.iter().next().is_none() && !self.has_errors() {
            self.error(last, "the text ends before any function")
                .help("code goes inside `impl main { … }`")
        } else {
            return;
        };
        self.report(error);
    }

    fn resolve_calls(&mut self) {
        for PendingCall { caller, inst, callee } in std::mem::take(&mut self.calls) {
            if let Some(&id) = self.function_ids.get(callee) {
                self.functions[caller].set_kind(inst, InstKind::Call(id));
            } else if !self.has_given_up() {
                let known =
                    self.functions.declarations().map(|(_, func)| &self.globals.names[func.name]);
                self.report(
                    self.error(callee, format!("there is no function `{callee}`"))
                        .suggest(callee, known),
                );
            }
        }
    }

    fn read_initializer(&mut self, var: Var, text: &'t str) -> Action {
        let initializer = if text == "null" {
            Initializer::Null
        } else if let Some(name) = text.strip_prefix('&') {
            let is_named = |&other: &Var| self.globals.variable_name(other) == name;
            let other =
                self.find_variable(name).or_else(|| self.globals.variables.keys().find(is_named));
            Initializer::Pointer(
                other.ok_or_else(|| self.error(name, format!("there is no variable `{name}`")))?,
            )
        } else if text.starts_with('{') && text.ends_with('}') {
            let scalars =
                initializer_scalars(text, self.globals.variables[var].ty, &self.globals.types);
            Initializer::Constant { text: self.globals.names.intern(text), scalars }
        } else {
            return Err(self
                .error(text, "an initializer is `null`, `{ … }` or `&variable`")
                .into());
        };
        self.globals.variables[var].initializer = Some(initializer);
        Ok(())
    }

    /// A copy between `S` and `S#1` moves the members that are known of either.
    fn share_members_of_copies(&mut self) {
        let types = &mut self.globals.types;
        if types.iter().all(|ty| types.members(ty).is_empty()) {
            return;
        }
        let mut pairs: Vec<(Type, Type)> = Vec::new();
        for (_, func) in self.functions.iter() {
            let is_copy = |&inst: &Inst| func.as_intrinsic(inst) == Some(IntrinsicOp::CopyDeref);
            for inst in func.all(Content::CopyDeref).filter(is_copy) {
                let mut pointees =
                    func.srcs(inst).iter().filter_map(|src| func.as_deref(src.value));
                pairs.extend(pointees.next().zip(pointees.next()).map(|(a, b)| (a.ty, b.ty)));
            }
        }
        pairs.sort();
        pairs.dedup();
        while pairs.iter().filter(|&&(a, b)| types.share_members(a, b)).count() > 0 {}
    }
}
