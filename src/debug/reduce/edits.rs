//! The ways in which a shader can be made smaller. An edit need not keep the shader's meaning,
//! nor even leave it valid: the reducer checks each result.

use super::declarations;
use super::stand_in::{StandIn, is_data, zero_word};
use crate::ir::{Block, FuncId, Function, Inst, Jump, Name, Node, Shader, Shape, Type, Value, Var};
use crate::ops::IntrinsicOp;
use crate::passes::flow::surgery;
use crate::passes::{Pipeline, Registry, Settings};

#[derive(Clone, Copy)]
pub enum Edit {
    /// Runs passes.
    Simplify(&'static str),
    /// Removes stores, barriers, calls and the like, with all that only they need.
    RemoveEffects,
    /// Removes ifs and loops.
    RemoveNodes,
    /// Replaces ifs by one of their arms.
    KeepArm(bool),
    /// Makes loops run once.
    UnwrapLoops,
    Replace(StandIn),
    /// Stores one value, and drops every other effect of its function.
    Observe,
    /// Removes instructions, and nothing else with them.
    RemoveAlone,
    RemoveDeclarations,
    ShrinkWorkgroup,
    Renumber,
}

pub const EDITS: &[Edit] = &[
    Edit::Simplify("inline-functions,remove-non-entrypoints"),
    Edit::Simplify("opt-dce"),
    Edit::RemoveEffects,
    Edit::RemoveNodes,
    Edit::KeepArm(true),
    Edit::KeepArm(false),
    Edit::UnwrapLoops,
    Edit::Simplify("lower-global-vars-to-local,lower-vars-to-ssa,opt-copy-prop,opt-dce"),
    Edit::Simplify("opt-remove-phis,opt-copy-prop,opt-dce"),
    Edit::Simplify("opt-constant-folding,opt-dce"),
    Edit::Simplify("opt-cse"),
    Edit::Replace(StandIn::Input),
    Edit::Replace(StandIn::Integer(0)),
    Edit::Replace(StandIn::Source(0)),
    Edit::Replace(StandIn::Source(1)),
    Edit::Replace(StandIn::Source(2)),
    Edit::Replace(StandIn::Earliest),
    Edit::Replace(StandIn::Integer(1)),
    Edit::Replace(StandIn::FloatOne),
    Edit::RemoveDeclarations,
    Edit::ShrinkWorkgroup,
    Edit::RemoveAlone,
    Edit::Observe,
    Edit::Renumber,
];

#[derive(Clone, Copy)]
pub enum Target {
    Whole,
    Inst(FuncId, Inst),
    Node(FuncId, Node),
    Function(FuncId),
    Variable(Var),
    Struct(Type),
    HeaderLine(usize),
}

fn is_effect(func: &Function, inst: Inst) -> bool {
    !func.is_removable(inst) && func.as_jump(inst) != Some(Jump::Break)
}

fn insts(shader: &Shader, accept: impl Fn(&Function, Inst) -> bool) -> Vec<Target> {
    let mut targets = Vec::new();
    for (id, func) in shader.functions.iter() {
        targets.extend(func.all_insts().filter(|&i| accept(func, i)).map(|i| Target::Inst(id, i)));
    }
    targets
}

fn nodes(shader: &Shader, accept: impl Fn(&Function, Node) -> bool) -> Vec<Target> {
    let mut targets = Vec::new();
    for (id, func) in shader.functions.iter() {
        targets.extend(func.nodes().filter(|&n| accept(func, n)).map(|n| Target::Node(id, n)));
    }
    targets
}

impl Edit {
    /// Whether it takes one target at a time.
    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Observe)
    }

    pub fn targets(self, shader: &Shader) -> Vec<Target> {
        match self {
            Self::Simplify(_) | Self::ShrinkWorkgroup | Self::Renumber => vec![Target::Whole],
            Self::RemoveEffects => insts(shader, is_effect),
            Self::RemoveNodes => nodes(shader, |_, _| true),
            Self::KeepArm(_) => nodes(shader, |func, node| func.as_if(node).is_some()),
            Self::UnwrapLoops => nodes(shader, |func, node| func.as_loop(node).is_some()),
            Self::Replace(StandIn::Source(position)) => {
                insts(shader, |func, inst| is_data(func, inst) && position < func.srcs(inst).len())
            }
            Self::Replace(_) | Self::Observe => {
                insts(shader, |func, inst| is_data(func, inst) && func.constant(inst).is_none())
            }
            Self::RemoveAlone => insts(shader, |func, inst| !func.is_used(inst)),
            Self::RemoveDeclarations => declarations::unused(shader),
        }
    }

    pub fn apply(self, original: &Shader, targets: &[Target]) -> Option<Shader> {
        let mut shader = original.clone();
        match self {
            Self::Simplify(passes) => run_passes(&mut shader, passes)?,
            Self::RemoveDeclarations => declarations::remove(&mut shader, targets),
            Self::ShrinkWorkgroup => _ = shader.globals.header.set("workgroup_size", "2"),
            Self::Renumber => shader.functions.iter_mut().for_each(renumber),
            _ => self.edit_code(&mut shader, targets)?,
        }
        Some(shader)
    }

    fn edit_code(self, shader: &mut Shader, targets: &[Target]) -> Option<()> {
        let first_new: Vec<usize> =
            shader.functions.iter().map(|(_, f)| f.inst_capacity()).collect();
        for &target in targets.iter().rev() {
            match target {
                Target::Inst(id, inst) if shader.functions[id].is_placed(inst) => {
                    self.edit_inst(&mut shader.functions[id], inst);
                }
                Target::Node(id, node) if shader.functions[id].is_live_node(node) => {
                    self.edit_node(&mut shader.functions[id], node);
                }
                _ => {}
            }
        }
        match self {
            Self::UnwrapLoops | Self::Observe => run_passes(shader, "opt-dce,opt-dead-cf,opt-dce")?,
            Self::RemoveNodes | Self::KeepArm(_) => run_passes(shader, "opt-dce")?,
            _ => {}
        }
        shader.functions.iter_mut().zip(first_new).for_each(|(f, first)| define_values(f, first));
        Some(())
    }

    fn edit_inst(self, func: &mut Function, inst: Inst) {
        match self {
            Self::RemoveEffects => remove_effect(func, inst),
            Self::RemoveAlone if func.as_jump(inst).is_none() => func.remove(inst),
            Self::Observe => observe(func, inst),
            Self::Replace(stand_in) if func.is_used(inst) => {
                if let Some(value) = stand_in.build(func, inst).filter(|&value| value != inst) {
                    func.replace_uses(inst, value);
                    func.remove_with_dead_srcs(inst);
                }
            }
            _ => {}
        }
    }

    fn edit_node(self, func: &mut Function, node: Node) {
        match self {
            Self::KeepArm(condition) => _ = surgery::fold_if(func, node, condition),
            Self::UnwrapLoops => leave_after_one_turn(func, node),
            _ => {
                for phi in surgery::phis_of(func, func.block_after(node)) {
                    let value = surgery::undef(func, func.shape(phi));
                    func.replace(phi, value);
                }
                surgery::delete_node(func, node);
            }
        }
    }
}

fn leave_after_one_turn(func: &mut Function, node: Node) {
    let body = func.regions_of(node).0;
    surgery::resolve_phis(func, func.first_block(body), func.block_before(node));
    let last = func.last_block(body);
    for block in func.blocks_in(body).collect::<Vec<_>>() {
        let repeats = func.jump_of(block).map_or(block == last, |jump| jump == Jump::Continue);
        if repeats && func.innermost_loop(block) == Some(node) {
            set_jump(func, block, Some(Jump::Break));
        }
    }
}

/// Makes `block` end with another jump, or with none.
fn set_jump(func: &mut Function, block: Block, jump: Option<Jump>) {
    func.forget_edges_from(block);
    if let Some(old) = func.last_inst(block).filter(|&last| func.as_jump(last).is_some()) {
        func.remove(old);
    }
    if let Some(jump) = jump {
        func.builder(func.end_of(block)).jump(jump);
    }
    surgery::add_undefined_srcs(func, block);
}

fn remove_effect(func: &mut Function, inst: Inst) {
    if func.as_jump(inst).is_some() {
        return set_jump(func, func.block_of(inst), None);
    }
    if func.is_used(inst) {
        let value = surgery::undef(func, func.shape(inst));
        func.replace_uses(inst, value);
    }
    func.remove_with_dead_srcs(inst);
}

fn observe(func: &mut Function, value: Value) {
    let effects: Vec<Inst> = func.all_insts().filter(|&inst| is_effect(func, inst)).collect();
    let zero = zero_word(func);
    let is_boolean = func.bits(value) == 1;
    let mut builder = func.builder(func.after(value));
    let stored = if is_boolean { builder.b2i32(value) } else { value };
    builder.intrinsic(IntrinsicOp::StoreSsbo, Shape::NONE, &[stored, zero, zero], &[]);
    for effect in effects.into_iter().filter(|&effect| effect != value) {
        remove_effect(func, effect);
    }
}

/// Turns the undefined values that an edit made into zeros, as they would excuse any result.
fn define_values(func: &mut Function, first_new: usize) {
    let is_new = |&inst: &Inst| inst.as_u32() as usize >= first_new && func.is_undef(inst);
    for value in func.all_insts().filter(is_new).collect::<Vec<_>>() {
        func.turn_into_const(value, &vec![0; func.components(value).into()]);
    }
}

fn renumber(func: &mut Function) {
    let is_numbered =
        |&inst: &Inst| func.has_result(inst) && matches!(func.value_name(inst), Name::Number(_));
    let values: Vec<Value> = func.all_insts().filter(is_numbered).collect();
    (0..).zip(values).for_each(|(number, value)| func.set_value_name(value, Name::Number(number)));
}

fn run_passes(shader: &mut Shader, passes: &str) -> Option<()> {
    let pipeline = Pipeline::builtin(passes, &Registry::standard());
    pipeline.run(shader, Settings::default(), &mut []).ok().map(drop)
}
