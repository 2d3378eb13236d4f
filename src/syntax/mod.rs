//! NIR as text, in the classic and the modern syntax.

mod print;

pub use print::{InstLine, Printer, print, print_with_lines, value_name};
