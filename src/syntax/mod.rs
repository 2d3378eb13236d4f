//! NIR as text, in the classic and the modern syntax.

mod log;
mod parse;
mod print;

pub use log::{Excerpt, find_shaders, shader_start, split_parts, strip_prefix_like};
pub use parse::{Parsed, parse, parse_excerpt};
pub use print::{InstLine, Printer, print, print_with_lines, to_text, value_name};
