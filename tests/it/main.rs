//! Every Rust test, in one binary so that it links once.

mod algebraic;
mod amd;
mod amd_alu;
mod bless;
mod debug;
mod docs;
mod driver;
mod emulator;
mod equiv;
mod filecheck;
mod filecheck_differential;
mod flow;
mod fuzz;
mod graphics;
mod isa;
mod lit;
mod llvm;
mod numbers;
mod print;
mod properties;
mod report;
mod support;
mod syntax;
