//! Variables.

use cranelift_entity::entity_impl;

use super::Type;
use crate::diag::Span;
use crate::names::Symbol;
use crate::ops::named::{named_enum, named_flags};
use crate::ops::{Access, InterpMode, Modes};

/// A variable of a shader.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

named_flags! {
    /// The yes-or-no qualifiers of a variable.
    pub struct VarFlags: u16 {
        BINDLESS = 0 "bindless",
        CENTROID = 1 "centroid",
        SAMPLE = 2 "sample",
        PATCH = 3 "patch",
        INVARIANT = 4 "invariant",
        PER_VIEW = 5 "per_view",
        PER_PRIMITIVE = 6 "per_primitive",
        PER_VERTEX = 7 "per_vertex",
        RAY_QUERY = 8 "ray_query",
        FB_FETCH_OUTPUT = 9 "fb_fetch_output",
        /// An array of scalars that is packed four to a slot. Printed after the location.
        COMPACT = 10 "compact",
    }
}

named_enum! {
    pub enum Precision {
        None = "",
        High = "highp",
        Medium = "mediump",
        Low = "lowp",
    }
}

/// The first thing in a declaration's parentheses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Location {
    /// There are no parentheses.
    #[default]
    None,
    /// `~0`.
    Unassigned,
    /// See [`slot`](crate::ops::slot).
    Slot(u32),
    /// A system value, or another name that has no number here.
    Named(Symbol),
}

/// The geometry streams of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Streams {
    /// `stream=1`.
    One(u8),
    /// `stream=packed(0,1,2,3)`: two bits for each component.
    Packed(u8),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Initializer {
    /// All zeros.
    Null,
    /// `{ … }`, as written.
    Constant {
        text: Symbol,
        /// The bits of each scalar, in order, if the text and the type tell them. They do not
        /// for a struct that is not declared.
        scalars: Option<Vec<u64>>,
    },
    /// `&other`.
    Pointer(Var),
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// As printed, with any `#2` or `@2` that makes it unique.
    pub name: Symbol,
    pub span: Span,
    /// Mesa uses some variables without declaring them, and so do we.
    pub is_declared: bool,
    pub ty: Type,
    pub mode: Modes,
    pub flags: VarFlags,
    pub interpolation: InterpMode,
    pub access: Access,
    /// An image's format, such as `r32_uint` or `none`.
    pub format: Option<Symbol>,
    pub precision: Precision,
    pub location: Location,
    /// The first component within the location.
    pub component: u8,
    /// `None` where the parentheses hold only a location, as a system value's do.
    pub driver_location: Option<u32>,
    pub binding: u32,
    /// Mesa prints none of these three. They have a syntax of ours: `set=`, `index=`, `stream=`.
    pub descriptor_set: Option<u32>,
    pub dual_source_index: Option<u8>,
    pub streams: Option<Streams>,
    pub initializer: Option<Initializer>,
}

impl Variable {
    pub fn new(name: Symbol, ty: Type, mode: Modes) -> Self {
        Self {
            name,
            span: Span::NONE,
            is_declared: true,
            ty,
            mode,
            flags: VarFlags::empty(),
            interpolation: InterpMode::None,
            access: Access::empty(),
            format: None,
            precision: Precision::None,
            location: Location::None,
            component: 0,
            driver_location: None,
            binding: 0,
            descriptor_set: None,
            dual_source_index: None,
            streams: None,
            initializer: None,
        }
    }

    pub fn slot(&self) -> Option<u32> {
        if let Location::Slot(slot) = self.location { Some(slot) } else { None }
    }
}
