//! Makes the users of a `mov` or a `vec` read what it copies.
//!
//! An ALU instruction can do so whenever the components that it reads come from one value.
//! Other users have no swizzle, and need the copy to be of a whole value.

use smallvec::SmallVec;

use crate::ir::{
    Alu, Changes, Content, Function, Globals, Inst, InstKind, Progress, Src, Swizzle, Use,
};
use crate::ops::AluOp;
use crate::passes::{Context, Pass};
use crate::small::CollectSmall;

pub const PASS: Pass = Pass::function("opt-copy-prop", "Looks through `mov` and `vec`", run)
    .aliases(&["copy_prop"])
    .depends_on(&[Changes::NEW_CODE])
    .idempotent();

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    if !func.has(Content::Copy) {
        return Progress::Unchanged;
    }
    let mut copies = Vec::with_capacity(func.count(Content::Copy));
    copies.extend(func.all(Content::Copy));
    let mut uses: Vec<Use> = Vec::with_capacity(16);
    let mut rewritten = 0;
    // A copy comes before the copies of it, so its own sources are final when its turn comes.
    for copy in copies {
        uses.extend(func.uses(copy));
        let before = rewritten;
        for each in uses.drain(..) {
            rewritten += usize::from(propagate(func, copy, each));
        }
        if rewritten > before && !func.is_used(copy) {
            func.remove(copy);
        }
    }
    cx.count("sources rewritten", rewritten);
    (rewritten > 0).into()
}

/// What `copy` gives for these components, if it is all from one value.
fn origin(func: &Function, copy: Inst, swizzle: Swizzle) -> Option<Src> {
    let srcs = func.srcs(copy);
    if let [only] = srcs {
        return Some(only.swizzled(swizzle));
    }
    let value = srcs[usize::from(swizzle.get(0))].value;
    let component = |at: u8| Some(srcs[usize::from(at)]).filter(|src| src.value == value);
    let swizzle =
        swizzle.iter().map(|at| Some(component(at)?.swizzle.get(0))).collect::<Option<_>>()?;
    Some(Src { value, swizzle })
}

fn propagate(func: &mut Function, copy: Inst, Use { user, position }: Use) -> bool {
    let swizzle = func.srcs(user)[position].swizzle;
    if swizzle.is_empty() {
        let whole = origin(func, copy, Swizzle::identity(func.components(copy)));
        let Some(whole) = whole.filter(|&src| func.is_whole(src)) else { return false };
        func.set_src(user, position, whole.value.into());
    } else if let Some(src) = origin(func, copy, swizzle) {
        func.set_src(user, position, src);
    } else if let Some(Alu { op: AluOp::Mov, flags }) = func.as_alu(user) {
        let srcs: SmallVec<[Src; 4]> =
            swizzle.iter().map(|at| func.srcs(copy)[usize::from(at)]).collect_small();
        let op = AluOp::vec(swizzle.len()).expect("a valid width");
        func.redefine(user, InstKind::Alu(Alu { op, flags }), &srcs);
    } else {
        return false;
    }
    true
}
