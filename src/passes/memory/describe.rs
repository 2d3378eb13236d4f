//! Words for remarks about what stands in the way.

use super::{Aliases, Effects, Path, Target};
use crate::ir::{Function, Inst, InstKind};
use crate::ops::{Effect, IntrinsicOp};

/// What a remark calls an instruction that has to do with memory.
pub fn name_of(func: &Function, inst: Inst) -> &'static str {
    match func.kind(inst) {
        InstKind::Call(_) => "call",
        InstKind::Tex => "texture operation",
        InstKind::Intrinsic(op) => match op.info().effect {
            Effect::Load(_) if func.is_volatile(inst) => "volatile load",
            Effect::Store(_) if func.is_volatile(inst) => "volatile store",
            Effect::Load(_) => "load",
            Effect::Store(_) => "store",
            Effect::Atomic(_) => "atomic",
            Effect::Copy => "copy",
            _ => op.name(),
        },
        _ => "unknown operation",
    }
}

/// A journal can name an access that the pass has since removed, and which has no sources left.
fn effects_of(func: &Function, inst: Inst) -> Effects {
    func.is_placed(inst).then(|| Effects::of(func, inst)).flatten().unwrap_or_default()
}

impl Aliases<'_> {
    /// Such as "this trace_ray may write the payload".
    pub fn describe_write(&self, func: &Function, inst: Inst, path: Path) -> String {
        let effects = effects_of(func, inst);
        let verb = if !func.is_placed(inst) {
            "may write"
        } else if effects.touches.is_empty() {
            "acquires"
        } else if effects.writes().is_empty() {
            "may find a change to"
        } else {
            "may write"
        };
        self.describe(func, inst, &effects, verb, path)
    }

    /// Such as "this barrier releases `tile`".
    pub fn describe_read(&self, func: &Function, inst: Inst, path: Path) -> String {
        let effects = effects_of(func, inst);
        let verb = match effects.touches.is_empty() {
            _ if !func.is_placed(inst) => "may read",
            true if effects.may_exit => "may end the invocation and leave",
            true => "releases",
            false if effects.reads().is_empty() => "may write",
            false => "may read",
        };
        self.describe(func, inst, &effects, verb, path)
    }

    fn describe(
        &self,
        func: &Function,
        inst: Inst,
        effects: &Effects,
        verb: &str,
        path: Path,
    ) -> String {
        let is_shader_call = matches!(
            func.as_intrinsic(inst),
            Some(IntrinsicOp::TraceRay | IntrinsicOp::ExecuteCallable)
        );
        let is_payload = |var| {
            let mut targets = effects.touches.iter().map(|touch| touch.target);
            targets.any(
                |it| matches!(it, Target::From(deref) if func.deref_variable(deref) == Some(var)),
            )
        };
        let object = match self.variable(path) {
            Some(var) if is_shader_call && is_payload(var) => "the payload".to_owned(),
            Some(var) => format!("`{}`", self.globals.variable_name(var)),
            None => format!("{} memory", self.modes(path)),
        };
        format!("this {} {verb} {object}", name_of(func, inst))
    }
}
