//! What an ALU instruction promises, and what may not be assumed about it.

bitflags::bitflags! {
    /// Wrap flags and float controls.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AluFlags: u16 {
        const NO_SIGNED_WRAP = 1 << 0;
        const NO_UNSIGNED_WRAP = 1 << 1;
        const NO_CONTRACT = 1 << 2;
        const NO_REASSOC = 1 << 3;
        const NO_TRANSFORM = 1 << 4;
        const PRESERVE_SIGNED_ZERO = 1 << 5;
        const PRESERVE_INF = 1 << 6;
        const PRESERVE_NAN = 1 << 7;
        /// Written as `fadd!`, which until Mesa 25 stood for every float control at once.
        const BANG = 1 << 8;
    }
}

const PRESERVED: [(AluFlags, &str); 3] = [
    (AluFlags::PRESERVE_SIGNED_ZERO, "sz"),
    (AluFlags::PRESERVE_INF, "inf"),
    (AluFlags::PRESERVE_NAN, "nan"),
];
const RESTRICTIONS: [(AluFlags, &str); 4] = [
    (AluFlags::EXACT, "exact"),
    (AluFlags::NO_CONTRACT, "no-contract"),
    (AluFlags::NO_REASSOC, "no-reassoc"),
    (AluFlags::NO_TRANSFORM, "no-transform"),
];

impl AluFlags {
    pub const NO_WRAP: Self = Self::NO_SIGNED_WRAP.union(Self::NO_UNSIGNED_WRAP);
    /// The result may not be rounded differently.
    pub const EXACT: Self = Self::NO_CONTRACT.union(Self::NO_REASSOC).union(Self::NO_TRANSFORM);
    pub const PRESERVE_ALL: Self =
        Self::PRESERVE_SIGNED_ZERO.union(Self::PRESERVE_INF).union(Self::PRESERVE_NAN);
    /// Everything but the wrap flags: what `!` means.
    pub const FLOAT_CONTROLS: Self = Self::EXACT.union(Self::PRESERVE_ALL).union(Self::BANG);

    /// Whether any change to the rounding of the result is ruled out.
    pub fn is_exact(self) -> bool {
        self.intersects(Self::EXACT)
    }

    pub fn float_controls(self) -> Self {
        self & Self::FLOAT_CONTROLS
    }

    /// The flags of one instruction that stands in for two.
    pub fn merge(self, other: Self) -> Self {
        (self | other).float_controls() | (self & other)
    }

    /// Reads `exact, preserve:sz,inf` and the like.
    pub fn parse_float_controls(text: &str) -> Option<Self> {
        let (restrictions, preserved) = text.split_once("preserve:").unwrap_or((text, ""));
        let mut flags = Self::empty();
        for (words, table) in [(restrictions, &RESTRICTIONS[..]), (preserved, &PRESERVED[..])] {
            for word in words.split(',').map(str::trim).filter(|word| !word.is_empty()) {
                flags |= table.iter().find(|(_, name)| *name == word)?.0;
            }
        }
        Some(flags).filter(|flags| !flags.is_empty())
    }

    /// The inverse of [`Self::parse_float_controls`].
    pub fn write_float_controls(self, out: &mut String) {
        let mut separator = "";
        let mut left = self;
        for (flag, word) in RESTRICTIONS {
            if left.contains(flag) {
                out.extend([separator, word]);
                (separator, left) = (", ", left - flag);
            }
        }
        let mut lead = [separator, "preserve:"];
        for (flag, word) in PRESERVED {
            if self.contains(flag) {
                out.extend(lead.into_iter().chain([word]));
                lead = ["", ","];
            }
        }
    }
}
