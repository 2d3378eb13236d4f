//! NIR as text, in the classic and the modern syntax.

mod log;
mod parse;
mod print;

pub use log::{Excerpt, find_shaders, shader_start, split_parts};
pub use parse::{Parsed, parse, parse_excerpt};
pub use print::{InstLine, Printer, print, print_with_lines, value_name};
