//! Makes up a value for any word of any input, as a pure function of a seed.

use std::sync::Arc;

use crate::num::{FloatFormat, float_from_f64, int_max, mask, sign_bit};

bitflags::bitflags! {
    /// What a shader goes on to do with a value that it loads.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u64 {
        const FLOAT = 1 << 0;
        /// Unpacks it into 16-bit floats.
        const HALVES = 1 << 1;
        const BOOL = 1 << 2;
        /// Branches on it.
        const CONDITION = 1 << 3;
        /// Indexes by it, or ends a loop by it.
        const INDEX = 1 << 4;
        /// Takes it for a pointer or a descriptor, which should be unlike any other.
        const HANDLE = 1 << 5;
        /// Lets it reach an effect, an address or a branch.
        const NEEDED = 1 << 6;
        /// Takes it for the bytes in a buffer.
        const SIZE = 1 << 7;
        /// Adds it to an identifier, as with `first_vertex`.
        const BASE = 1 << 8;
        /// Compares it with constants. Each of these bits stands for those that hash to it.
        const COMPARED = u64::MAX << 9;
    }
}

impl Usage {
    pub fn compared_with(constant: u64) -> Self {
        let buckets = Self::COMPARED.bits();
        let bucket = mix(constant, 0) % u64::from(buckets.count_ones());
        Self::from_bits_retain(1 << buckets.trailing_zeros() << bucket)
    }
}

/// What kind of value suits a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hint {
    pub usage: Usage,
    /// The width of the values that the word holds, or is half of.
    pub bits: u8,
    /// The largest value that the shader was promised.
    pub limit: u32,
}

impl Hint {
    /// For a word of which nothing is known.
    pub const WORD: Self = Self::new(Usage::empty(), 32);

    pub const fn new(usage: Usage, bits: u8) -> Self {
        Self { usage, bits, limit: u32::MAX }
    }
}

#[derive(Clone, Copy, Debug)]
enum Indices {
    Between(u64, u64),
    Ascending,
    Constants,
    PowersOfTwo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Data {
    /// Positive and of modest size, so that roots and logarithms exist.
    Tame,
    /// Small enough for float arithmetic to be exact, and often equal.
    Small,
    Random,
    Edges,
    Mixed,
}

/// Consecutive seeds go through these.
const STYLES: [(Indices, Data); 10] = [
    (Indices::Between(1, 4), Data::Tame),
    (Indices::Ascending, Data::Random),
    (Indices::Between(0, 1), Data::Edges),
    (Indices::Constants, Data::Mixed),
    (Indices::Between(1, 1), Data::Random),
    (Indices::Between(0, 15), Data::Small),
    (Indices::PowersOfTwo, Data::Tame),
    (Indices::Between(0, 0), Data::Random),
    (Indices::Between(2, 3), Data::Mixed),
    (Indices::Between(0, 3), Data::Edges),
];

/// The largest of a shader's constants that is tried as an index.
const LARGEST_INDEX: u64 = 256;

/// How many of a shader's constants are searched for those that a value is compared with.
const MAX_TARGETS: usize = 256;

/// Scrambles two numbers into one.
#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    let spread = |x: u64| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = spread(spread(spread(a.wrapping_add(0x5851_f42d)) ^ b));
    mixed ^ mixed >> 32
}

/// [`mix`] over a text.
pub fn mix_text(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| mix(hash, byte.into()))
}

/// A source of inputs. Seed 0 gives the tamest.
#[derive(Clone, Debug, Default)]
pub struct Generator {
    pub seed: u64,
    /// Numbers that the shader compares with, which are worth hitting.
    pub constants: Arc<[u64]>,
}

impl Generator {
    /// Word `index` of the memory that `salt` stands for.
    pub fn word(&self, salt: u64, index: u64, hint: Hint) -> u32 {
        let hint = match hint.usage.contains(Usage::HALVES) {
            true => Hint::new(Usage::FLOAT, 16),
            false => hint,
        };
        let value = |position| self.value(salt, position, hint) & mask(hint.bits);
        let word = match hint.bits {
            64 => value(index / 2) >> (index % 2 * 32),
            1 | 32 => value(index),
            bits => {
                let count = u64::from(32 / bits);
                (0..count).map(|at| value(index * count + at) << (at * u64::from(bits))).sum()
            }
        };
        hint.limit.checked_add(1).map_or(word as u32, |values| word as u32 % values)
    }

    fn value(&self, salt: u64, position: u64, Hint { usage, bits, .. }: Hint) -> u64 {
        let random = mix(mix(self.seed, salt), position);
        let (choice, random) = (random & 0xff, mix(random, 1));
        let (indices, data) = STYLES[(self.seed % STYLES.len() as u64) as usize];
        let data = match data {
            Data::Mixed => {
                [Data::Small, Data::Random, Data::Edges, Data::Tame][choice as usize / 64]
            }
            data => data,
        };
        if let Some(target) = self.target(usage, choice, random) {
            target
        } else if usage.contains(Usage::FLOAT) && bits >= 16 {
            let steers = usage.contains(Usage::INDEX) && data != Data::Small;
            self.float(if steers { Data::Tame } else { data }, random, bits)
        } else if usage.contains(Usage::BOOL) || bits == 1 {
            random & 1
        } else if usage.contains(Usage::HANDLE) && !usage.contains(Usage::INDEX) {
            random & 0x0000_3fff_3fff_f000
        } else if usage.contains(Usage::SIZE) {
            256 + random % 16 * 16
        } else if usage.contains(Usage::BASE) {
            if self.seed == 0 { 0 } else { random % 3 }
        } else if usage.contains(Usage::INDEX) {
            self.index(indices, position, random)
        } else if usage.contains(Usage::CONDITION) && self.seed != 0 && choice % 3 != 0 {
            if choice % 3 == 1 { self.near_constant(random) } else { random % 3 }
        } else {
            integer(data, random, bits)
        }
    }

    /// Often, a constant that the value is compared with, so that each case of a switch is taken.
    fn target(&self, usage: Usage, choice: u64, random: u64) -> Option<u64> {
        let is_index = usage.contains(Usage::INDEX);
        let eighths = if usage.intersects(Usage::FLOAT | Usage::HANDLE) {
            1
        } else if is_index {
            3
        } else {
            6
        };
        if self.seed == 0
            || choice % 8 >= eighths
            || !usage.intersects(Usage::COMPARED)
            || usage.contains(Usage::BOOL)
        {
            return None;
        }
        let suits = |&&constant: &&u64| {
            usage.contains(Usage::compared_with(constant))
                && (!is_index || constant <= LARGEST_INDEX)
        };
        let mut targets = self.constants.iter().take(MAX_TARGETS).filter(suits);
        let at = (random >> 8).checked_rem(targets.clone().count() as u64)?;
        targets.nth(at as usize).copied()
    }

    fn index(&self, style: Indices, position: u64, random: u64) -> u64 {
        match style {
            Indices::Between(low, high) => low + random % (high - low + 1),
            Indices::Ascending => position % 1024,
            Indices::PowersOfTwo => 4 << (random % 5),
            Indices::Constants => match self.near_constant(random) {
                index @ ..=LARGEST_INDEX => index,
                _ => random % 8,
            },
        }
    }

    fn constant(&self, random: u64) -> u64 {
        let at = (random >> 8).checked_rem(self.constants.len() as u64);
        at.map_or(random % 8, |at| self.constants[at as usize])
    }

    fn near_constant(&self, random: u64) -> u64 {
        self.constant(random).wrapping_add_signed([0, 0, 1, -1][random as usize % 4])
    }

    fn float(&self, style: Data, random: u64, bits: u8) -> u64 {
        let fraction = (random >> 11) as f64 / (1u64 << 53) as f64;
        let number = match style {
            Data::Tame => 0.05 + fraction * 2.0,
            Data::Small if random.is_multiple_of(4) => return self.constant(random),
            Data::Small => (fraction * 17.0).floor() / 2.0 - 3.0,
            Data::Edges => return float_edge(random, bits),
            Data::Random | Data::Mixed => {
                (fraction - 0.4) * [2.0, 2.0, 8.0, 64.0][random as usize % 4]
            }
        };
        float_from_f64(number, bits)
    }
}

fn integer(style: Data, random: u64, bits: u8) -> u64 {
    match style {
        Data::Tame => 1 + random % 100,
        Data::Small => (random % 12).wrapping_sub(3),
        Data::Random | Data::Mixed => random,
        Data::Edges => {
            let power = 1u64 << ((random >> 8) % u64::from(bits));
            let largest = int_max(bits) as u64;
            let edges = [0, 1, 2, u64::MAX, largest, sign_bit(bits), power, power - 1, bits.into()];
            edges[random as usize % edges.len()]
        }
    }
}

fn float_edge(random: u64, bits: u8) -> u64 {
    let format = FloatFormat::of(bits);
    let (tiny, epsilon) = (format.min_normal(), format.epsilon());
    let ordinary = [0.0, 0.0, 1.0, 1.0, 0.5, 2.0, 1.5, 1.0 + epsilon, 1.0 / epsilon];
    let extreme = [tiny, tiny / 4.0, format.max(), f64::INFINITY, f64::NAN];
    let pool: &[f64] = if random.is_multiple_of(4) { &extreme } else { &ordinary };
    let sign = if random & 4 == 0 { 0 } else { sign_bit(bits) };
    float_from_f64(pool[(random >> 8) as usize % pool.len()], bits) | sign
}
