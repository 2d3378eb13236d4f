//! Where inputs and outputs live: locations, interpolation and I/O semantics.

use std::fmt::Write;

use super::named::{named_enum, named_flags};
use super::{Modes, Stage};

/// Locations, as Mesa numbers them. Each stage and direction uses one of the three families.
pub mod slot {
    pub const POS: u32 = 0;
    /// `COL0`, `COL1`, `BFC0` and `BFC1`.
    pub const COLORS: [u32; 4] = [1, 2, 13, 14];
    pub const PSIZ: u32 = 12;
    pub const CLIP_DIST0: u32 = 17;
    pub const CLIP_DIST1: u32 = 18;
    pub const CULL_DIST1: u32 = 20;
    pub const PRIMITIVE_ID: u32 = 21;
    pub const LAYER: u32 = 22;
    pub const VIEWPORT: u32 = 23;
    pub const FACE: u32 = 24;
    pub const PRIMITIVE_SHADING_RATE: u32 = 24;
    pub const PNTC: u32 = 25;
    pub const TESS_LEVEL_OUTER: u32 = 26;
    pub const TESS_LEVEL_INNER: u32 = 27;
    pub const PRIMITIVE_COUNT: u32 = 26;
    pub const PRIMITIVE_INDICES: u32 = 27;
    pub const CULL_PRIMITIVE: u32 = 28;
    pub const TASK_COUNT: u32 = 28;
    pub const VIEW_INDEX: u32 = 30;
    pub const VAR0: u32 = 32;
    pub const PATCH0: u32 = 64;

    pub const VERT_ATTRIB_GENERIC0: u32 = 15;

    pub const FRAG_RESULT_DEPTH: u32 = 0;
    pub const FRAG_RESULT_STENCIL: u32 = 1;
    pub const FRAG_RESULT_COLOR: u32 = 2;
    pub const FRAG_RESULT_SAMPLE_MASK: u32 = 3;
    pub const FRAG_RESULT_DATA0: u32 = 4;
}

/// A run of locations with consecutive names: `(stem, count, suffix)`. A run of one has no number.
type Run = (&'static str, u32, &'static str);

const fn one(name: &'static str) -> Run {
    (name, 1, "")
}

#[rustfmt::skip]
const VERTEX_ATTRIBUTES: (&str, &[Run]) = ("VERT_ATTRIB_", &[
    one("POS"), one("NORMAL"), ("COLOR", 2, ""), one("FOG"), one("COLOR_INDEX"), ("TEX", 8, ""),
    one("POINT_SIZE"), ("GENERIC", 16, ""), one("EDGEFLAG"),
]);
#[rustfmt::skip]
const VARYINGS: (&str, &[Run]) = ("VARYING_SLOT_", &[
    one("POS"), ("COL", 2, ""), one("FOGC"), ("TEX", 8, ""), one("PSIZ"), ("BFC", 2, ""),
    one("EDGE"), one("CLIP_VERTEX"), ("CLIP_DIST", 2, ""), ("CULL_DIST", 2, ""),
    one("PRIMITIVE_ID"), one("LAYER"), one("VIEWPORT"), one("FACE"), one("PNTC"),
    one("TESS_LEVEL_OUTER"), one("TESS_LEVEL_INNER"), ("BOUNDING_BOX", 2, ""), one("VIEW_INDEX"),
    one("VIEWPORT_MASK"), ("VAR", 32, ""), ("PATCH", 32, ""), ("VAR", 16, "_16BIT"),
]);
#[rustfmt::skip]
const FRAGMENT_RESULTS: (&str, &[Run]) = ("FRAG_RESULT_", &[
    one("DEPTH"), one("STENCIL"), one("COLOR"), one("SAMPLE_MASK"), ("DATA", 8, ""),
    one("DUAL_SRC_BLEND"),
]);

/// Varying slots that some stages use for something else, and whether a stage does.
type Overlay = (&'static str, u32, fn(Stage) -> bool);
const OVERLAYS: &[Overlay] = &[
    ("PRIMITIVE_SHADING_RATE", slot::PRIMITIVE_SHADING_RATE, |stage| stage != Stage::Fragment),
    ("PRIMITIVE_COUNT", slot::PRIMITIVE_COUNT, |stage| stage == Stage::Mesh),
    ("PRIMITIVE_INDICES", slot::PRIMITIVE_INDICES, |stage| stage == Stage::Mesh),
    ("CULL_PRIMITIVE", slot::CULL_PRIMITIVE, |stage| stage == Stage::Mesh),
    ("TASK_COUNT", slot::TASK_COUNT, |stage| stage == Stage::Task),
    ("GS_HEADER_IR3", 28, |_| false),
    ("GS_VERTEX_FLAGS_IR3", 29, |_| false),
];

/// Reads a location's name or number.
pub fn parse_location(text: &str) -> Option<u32> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let (name, runs) = [VARYINGS, VERTEX_ATTRIBUTES, FRAGMENT_RESULTS]
        .into_iter()
        .find_map(|(prefix, runs)| Some((text.strip_prefix(prefix)?, runs)))?;
    let mut first = 0;
    for &(stem, count, suffix) in runs {
        match name.strip_prefix(stem).and_then(|rest| rest.strip_suffix(suffix)) {
            Some("") if count == 1 => return Some(first),
            Some(digits) if count > 1 => match digits.parse::<u32>() {
                Ok(number) if number < count => return Some(first + number),
                _ => {}
            },
            _ => {}
        }
        first += count;
    }
    OVERLAYS.iter().find(|overlay| overlay.0 == name).map(|overlay| overlay.1)
}

/// Appends the name of `location` for an input or output of `stage`, or else its number.
pub fn write_location(out: &mut String, location: u32, stage: Stage, mode: Modes) {
    let (prefix, runs) = match (stage, mode) {
        (Stage::Vertex, Modes::SHADER_IN) => VERTEX_ATTRIBUTES,
        (Stage::Fragment, Modes::SHADER_OUT) => FRAGMENT_RESULTS,
        (Stage::Compute | Stage::Kernel, _) => ("", &[][..]),
        (_, Modes::SHADER_IN | Modes::SHADER_OUT) if !stage.is_ray_tracing() => VARYINGS,
        _ => ("", &[][..]),
    };
    let overlay = OVERLAYS.iter().find(|(_, slot, applies)| *slot == location && applies(stage));
    if let Some((name, ..)) = overlay.filter(|_| prefix == VARYINGS.0) {
        return out.extend([prefix, name]);
    }
    let mut rest = location;
    for &(stem, count, suffix) in runs {
        if rest < count {
            out.extend([prefix, stem]);
            if count > 1 {
                let _ = write!(out, "{rest}{suffix}");
            }
            return;
        }
        rest -= count;
    }
    let _ = write!(out, "{location}");
}

named_enum! {
    /// How a fragment shader's input varies over a primitive.
    pub enum InterpMode {
        None = "INTERP_MODE_NONE",
        Smooth = "INTERP_MODE_SMOOTH",
        Flat = "INTERP_MODE_FLAT",
        NoPerspective = "INTERP_MODE_NOPERSPECTIVE",
        Explicit = "INTERP_MODE_EXPLICIT",
        Color = "INTERP_MODE_COLOR",
    }
}

named_flags! {
    /// The yes-or-no parts of [`IoSemantics`].
    pub struct IoFlags: u16 {
        EXPLICIT_STRICT = 0 "explicit_strict",
        DUAL_SOURCE = 1 "dualsrc",
        FB_FETCH = 2 "fbfetch",
        FB_FETCH_COHERENT = 3 "coherent",
        PER_VIEW = 4 "perview",
        MEDIUMP = 5 "mediump",
        HIGH_16BITS = 6 "high_16bits",
        INVARIANT = 7 "invariant",
        HIGH_DVEC2 = 8 "high_dvec2",
        NO_VARYING = 9 "no_varying",
        NO_SYSVAL_OUTPUT = 10 "no_sysval_output",
        PER_PRIMITIVE = 11 "per_primitive",
        NO_VALIDATE = 12 "no_validate",
        NO_SIGNED_ZERO = 13 "no_signed_zero",
    }
}

/// What a lowered input or output access means, whatever its driver location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct IoSemantics {
    pub location: u32,
    /// How many locations the access's offset may reach.
    pub slots: u8,
    /// The geometry stream of each component, two bits each.
    pub gs_streams: u8,
    pub flags: IoFlags,
}

impl IoSemantics {
    pub fn stream(self, component: u8) -> u8 {
        self.gs_streams >> (2 * (component & 3)) & 3
    }

    /// The bit field as Mesa 22.3 packs it.
    pub fn classic_number(self) -> u32 {
        let flag_bits = [
            (IoFlags::DUAL_SOURCE, 13),
            (IoFlags::FB_FETCH, 14),
            (IoFlags::MEDIUMP, 23),
            (IoFlags::PER_VIEW, 24),
            (IoFlags::HIGH_16BITS, 25),
            (IoFlags::INVARIANT, 26),
            (IoFlags::NO_VARYING, 27),
            (IoFlags::NO_SYSVAL_OUTPUT, 28),
        ];
        let fields =
            self.location & 0x7f | u32::from(self.slots) << 7 | u32::from(self.gs_streams) << 15;
        flag_bits.iter().fold(fields, |number, &(flag, bit)| {
            number | u32::from(self.flags.contains(flag)) << bit
        })
    }
}
