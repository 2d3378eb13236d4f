//! Jumps, conditions and calls.

use super::{Checked, Checker, require};
use crate::diag::{Diagnostic, plural};
use crate::ir::{Block, FuncId, Inst, Jump, MAX_NESTING, Shape};

impl Checker<'_> {
    pub(super) fn check_jump(&self, inst: Inst, block: Block, jump: Jump) -> Checked {
        let func = self.func;
        let next_node = || func.node_after(block).map(|node| func.node_span(node));
        if let Some(next) = func.next_inst(inst).map(|next| self.span(next)).or_else(next_node) {
            let error =
                self.error(inst, format!("nothing may follow `{jump}` before the next `}}`"));
            return Err(error.label(next, "this would never run"));
        }
        if matches!(jump, Jump::Return | Jump::Halt) {
            return Ok(());
        }
        let Some(node) = func.innermost_loop(block) else {
            return Err(self.error(inst, format!("`{jump}` is outside any loop")));
        };
        let number = |block| self.cfg.number(block);
        let continuing = func.regions_of(node).1.map(|region| func.first_block(region));
        let restarts =
            jump == Jump::Continue && continuing.is_some_and(|b| number(b) <= number(block));
        require!(self, inst, !restarts, "`continue` is inside its loop's continue construct");
        Ok(())
    }

    pub(super) fn check_condition(&self, test: Inst) -> Checked {
        self.check_width(test, self.func.src(test, 0), "condition", 1)
    }

    pub(super) fn check_nesting(&self, block: Block, depth: u32) -> Checked {
        match self.func.node_after(block) {
            Some(node) if depth as usize == MAX_NESTING => {
                let message = format!("control flow nests more than {MAX_NESTING} deep");
                Err(Diagnostic::error(message).at(self.func.node_span(node)))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_call(&self, call: Inst, callee: FuncId) -> Checked {
        let Some(callee) = self.shader.functions.get(callee) else {
            return Err(self.error(call, "the function that is called was removed".into()));
        };
        let (name, arguments) = (&self.globals.names[callee.name], self.func.srcs(call));
        if arguments.len() != callee.params.len() {
            let wanted = plural(callee.params.len(), "argument");
            let message = format!("`{name}` takes {wanted}, not {}", arguments.len());
            return Err(self.error(call, message).label(callee.span, "declared here"));
        }
        for (position, (argument, param)) in arguments.iter().zip(&callee.params).enumerate() {
            let (wanted, found) = (param.shape, self.func.shape(argument.value));
            if wanted != Shape::NONE && wanted != found {
                let message =
                    format!("parameter {position} of `{name}` is a `{wanted}`, not a `{found}`");
                return Err(self.source_error(call, argument.value, message));
            }
        }
        Ok(())
    }
}
