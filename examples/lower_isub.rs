//! A `nirt` with one more pass, which rewrites `a - b` as `a + -b`.
//!
//! ```sh
//! cargo run --example lower_isub -- --pass=lower-isub --verify-each in.nir
//! ```

use std::process::ExitCode;

use nirt::ir::{Function, Globals, Progress};
use nirt::ops::AluOp;
use nirt::passes::{Context, Pass, Registry};

const PASS: Pass = Pass::function("lower-isub", "Rewrites subtraction as addition", run);

fn run(func: &mut Function, _: &mut Globals, _: &mut Context) -> Progress {
    func.rewrite_alu(|b, alu| {
        let (AluOp::Isub, &[lhs, rhs]) = (alu.op, alu.srcs()) else { return None };
        let negated = b.ineg(rhs);
        Some(b.iadd(lhs, negated))
    })
}

pub fn registry() -> Registry {
    let mut registry = nirt::cli::registry();
    registry.add("Mine", &[&PASS]);
    registry
}

fn main() -> ExitCode {
    nirt::cli::main(&registry())
}
