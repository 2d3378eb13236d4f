//! Sources, and the components that they read.

use super::Value;

/// Up to 16 component numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Without padding, a source takes 16 bytes.
#[repr(Rust, packed(4))]
pub struct Swizzle {
    nibbles: u64,
    len: u8,
}

impl Swizzle {
    /// The whole value. Every source has it but an ALU instruction's, which lists what it reads.
    pub const WHOLE: Self = Self { nibbles: 0, len: 0 };

    /// The first `len` components, in order.
    pub const fn identity(len: u8) -> Self {
        Self { nibbles: 0xfedc_ba98_7654_3210 & crate::num::mask(4 * len), len }
    }

    /// One component, `len` times.
    pub const fn splat(component: u8, len: u8) -> Self {
        let nibbles = 0x1111_1111_1111_1111 * component as u64;
        Self { nibbles: nibbles & crate::num::mask(4 * len), len }
    }

    pub fn len(self) -> u8 {
        self.len
    }

    /// Whether this is [`Self::WHOLE`].
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    pub fn is_identity(self) -> bool {
        self == Self::identity(self.len)
    }

    /// The component that is read at `position`.
    pub fn get(self, position: u8) -> u8 {
        if self.len == 0 { position } else { (self.nibbles >> (4 * position)) as u8 & 15 }
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = u8> + Clone {
        (0..self.len).map(move |position| self.get(position))
    }

    /// The result of applying `outer` to what this swizzle gives.
    #[inline]
    pub fn then(self, outer: Self) -> Self {
        match outer.len {
            0 => self,
            1 => Self { nibbles: self.get(outer.nibbles as u8).into(), len: 1 },
            _ if outer == Self::identity(self.len) => self,
            _ => self.then_each(outer),
        }
    }

    #[inline(never)]
    fn then_each(self, outer: Self) -> Self {
        outer.iter().map(|at| self.get(at)).collect()
    }

    /// A bit for each component that is read.
    #[inline]
    pub fn mask(self) -> u16 {
        if self.len == 1 {
            return 1 << self.get(0);
        }
        self.iter().fold(0, |mask, component| mask | 1 << component)
    }
}

impl FromIterator<u8> for Swizzle {
    fn from_iter<I: IntoIterator<Item = u8>>(components: I) -> Self {
        components.into_iter().fold(Self::WHOLE, |Self { nibbles, len }, component| Self {
            nibbles: nibbles | u64::from(component) << (4 * len),
            len: len + 1,
        })
    }
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Src {
    pub value: Value,
    pub swizzle: Swizzle,
}

impl Src {
    /// The scalar that is read at `position`.
    pub fn component(self, position: u8) -> Self {
        self.value.component(self.swizzle.get(position))
    }

    /// Swizzles again.
    pub fn swizzled(self, outer: Swizzle) -> Self {
        Self { value: self.value, swizzle: self.swizzle.then(outer) }
    }
}

impl From<Value> for Src {
    fn from(value: Value) -> Self {
        Self { value, swizzle: Swizzle::WHOLE }
    }
}

impl Value {
    /// One component, as an ALU operand.
    pub fn component(self, component: u8) -> Src {
        Src { value: self, swizzle: Swizzle::splat(component, 1) }
    }
}
