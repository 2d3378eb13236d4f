//! Read, transform, test, run and compile Mesa's NIR shader IR.
//!
//! The modules are layered: each imports only those above it in
//! `docs/architecture.md`.

pub mod amd;
pub mod analysis;
pub mod bless;
pub mod case;
pub mod debug;
pub mod diag;
pub mod equiv;
pub mod filecheck;
pub mod generate;
pub mod interp;
pub mod ir;
pub mod lit;
pub mod names;
pub mod num;
pub mod ops;
pub mod passes;
mod small;
pub mod syntax;
pub mod validate;

pub mod cli;
