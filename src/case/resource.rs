//! Names for the memories that a shader reads and writes.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ops::{Modes, Stage, parse_location, write_location};

/// The words of one row of an input or output: the components of one location.
pub const WORDS_PER_ROW: u64 = 4;

/// A memory that is seen from outside the shader.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Resource {
    /// A storage or uniform buffer. `element` counts within an array of descriptors.
    Buffer { set: u32, binding: u32, element: u32 },
    /// Push constants, or a kernel's arguments.
    PushConstants,
    /// All that 64-bit addresses reach.
    Global,
    /// One location, with a row for each invocation or vertex.
    Input(u32),
    /// One location, with a row for each invocation, vertex or primitive.
    Output(u32),
    /// A storage image, by its handle.
    Image(u32),
    /// Anything else, such as `system instance_id`.
    Named(Arc<str>),
}

impl Resource {
    pub fn buffer(set: u32, binding: u32) -> Self {
        Self::Buffer { set, binding, element: 0 }
    }

    pub fn named(name: impl AsRef<str>) -> Self {
        Self::Named(name.as_ref().into())
    }

    /// Where a case gives the system value that NIR reads with `load_` and `name`.
    pub fn system(name: &str) -> Self {
        Self::named(format!("system {name}"))
    }

    /// Its name, with a location spelled as `stage` has it.
    pub fn describe(&self, stage: Stage) -> String {
        let (mut text, mode, location) = match *self {
            Self::Input(location) => ("input ".to_owned(), Modes::SHADER_IN, location),
            Self::Output(location) => ("output ".to_owned(), Modes::SHADER_OUT, location),
            _ => return self.to_string(),
        };
        write_location(&mut text, location, stage, mode);
        text
    }

    /// Names the word or component that a byte is in.
    pub fn describe_byte(&self, address: u64, stage: Stage) -> String {
        let (name, word) = (self.describe(stage), address / 4);
        match self {
            Self::Input(_) | Self::Output(_) => {
                let component = ['x', 'y', 'z', 'w'][(word % WORDS_PER_ROW) as usize];
                format!("{name}.{component} in row {}", word / WORDS_PER_ROW)
            }
            Self::Global => format!("address {address:#x}"),
            _ if address.is_multiple_of(4) => format!("word {word} of {name}"),
            _ => format!("byte {address} of {name}"),
        }
    }

    /// The one word that tells a shader how many bytes this buffer has.
    pub fn size(&self) -> Self {
        Self::named(format!("size of {self}"))
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Buffer { set, binding, element: 0 } => write!(out, "buffer {set}.{binding}"),
            Self::Buffer { set, binding, element } => {
                write!(out, "buffer {set}.{binding}[{element}]")
            }
            Self::PushConstants => out.write_str("push_constants"),
            Self::Global => out.write_str("global"),
            Self::Input(location) => write!(out, "input {location}"),
            Self::Output(location) => write!(out, "output {location}"),
            Self::Image(handle) => write!(out, "image {handle}"),
            Self::Named(name) => out.write_str(name),
        }
    }
}

/// The first words of the names of [`Resource::Named`].
const FAMILIES: [&str; 7] = ["system", "variable", "size", "payload", "after", "constants", "ray"];

impl FromStr for Resource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (family, rest) = text.split_once(' ').unwrap_or((text, ""));
        let rest = rest.trim();
        let resource = match family {
            "push_constants" if rest.is_empty() => Some(Self::PushConstants),
            "global" if rest.is_empty() => Some(Self::Global),
            "buffer" => parse_buffer(rest),
            "input" => location(rest).map(Self::Input),
            "output" => location(rest).map(Self::Output),
            "image" => rest.parse().ok().map(Self::Image),
            _ => FAMILIES.contains(&family).then(|| Self::named(text)),
        };
        resource.ok_or_else(|| {
            format!("`{text}` is not a memory such as `buffer 0.1`, `input VAR0` or `global`")
        })
    }
}

fn parse_buffer(text: &str) -> Option<Resource> {
    let (text, element) = match text.strip_suffix(']') {
        Some(text) => text.split_once('[')?,
        None => (text, "0"),
    };
    let (set, binding) = text.split_once('.').unwrap_or(("0", text));
    let [set, binding, element] = [set, binding, element].map(|number| number.parse().ok());
    Some(Resource::Buffer { set: set?, binding: binding?, element: element? })
}

/// Mesa's name of a location, whose prefix may be left out.
fn location(name: &str) -> Option<u32> {
    let prefixes = ["", "VARYING_SLOT_", "FRAG_RESULT_", "VERT_ATTRIB_"];
    prefixes.iter().find_map(|prefix| parse_location(&format!("{prefix}{name}")))
}

impl TryFrom<String> for Resource {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Resource> for String {
    fn from(resource: Resource) -> Self {
        resource.to_string()
    }
}
