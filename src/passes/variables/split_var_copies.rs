//! Turns each copy of a struct, array or matrix into copies of vectors, with `[*]` for arrays.

use super::copies::{MAX_PIECES, Pieces, Splitter, copies_in};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Function, Globals, Progress};
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::function("split-var-copies", "Splits copies down to vectors", run)
    .differences(
        "A copy of an undeclared struct stays whole if the members that the text never names \
         could be read later.",
    )
    .depends_on(&[Changes::DEREF])
    .idempotent();

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    let mut splitter = Splitter::new(&globals.types);
    let mut split = 0;
    for copy in copies_in(func) {
        if splitter.is_done(func, copy, Pieces::Wildcards) {
            continue;
        }
        match splitter.check(func, copy, Pieces::Wildcards, MAX_PIECES) {
            Ok(()) => {
                splitter.split(func, copy, Pieces::Wildcards);
                split += 1;
            }
            Err(obstacle) => cx.remark(|| {
                obstacle
                    .explain(&globals.types, Diagnostic::remark("not split").at(func.span(copy)))
            }),
        }
    }
    cx.count("copies split", split);
    (split > 0).into()
}
