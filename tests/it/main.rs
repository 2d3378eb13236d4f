//! Every Rust test, in one binary so that it links once.

mod filecheck;
mod isa;
mod lit;
mod llvm;
mod support;
