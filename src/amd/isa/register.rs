//! Physical registers.

use std::fmt;
use std::ops::Range;

use super::WaveSize;
use super::digits::push_decimal;

/// One 32-bit register. Scalar ones are numbered below 256 and VGPRs from 256, as in an operand field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u16);

/// Consecutive registers, as one operand names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registers {
    pub first: Register,
    pub count: u8,
}

/// The registers that have names of their own.
pub(super) const NAMED: [(&str, Registers); 16] = [
    ("vcc", Register::VCC.and_next(2)),
    ("vcc_lo", Register::VCC.and_next(1)),
    ("vcc_hi", Register::VCC_HI.and_next(1)),
    ("exec", Register::EXEC.and_next(2)),
    ("exec_lo", Register::EXEC.and_next(1)),
    ("exec_hi", Register::EXEC_HI.and_next(1)),
    ("flat_scratch", Register::FLAT_SCRATCH.and_next(2)),
    ("flat_scratch_lo", Register::FLAT_SCRATCH.and_next(1)),
    ("flat_scratch_hi", Register::FLAT_SCRATCH.plus(1).and_next(1)),
    ("m0", Register::M0.and_next(1)),
    ("null", Register::NULL.and_next(1)),
    ("src_scc", Register::SCC.and_next(1)),
    ("src_vccz", Register::VCCZ.and_next(1)),
    ("src_execz", Register::EXECZ.and_next(1)),
    ("src_shared_base", Register::SHARED_BASE.and_next(2)),
    ("src_private_base", Register::PRIVATE_BASE.and_next(2)),
];

impl Register {
    /// One more than the highest number.
    pub const COUNT: usize = 512;
    pub const VCC: Self = Self(106);
    pub const VCC_HI: Self = Self(107);
    pub const FLAT_SCRATCH: Self = Self(108);
    pub const M0: Self = Self(124);
    /// Reads as zero and ignores writes, at any width.
    pub const NULL: Self = Self(125);
    pub const EXEC: Self = Self(126);
    pub const EXEC_HI: Self = Self(127);
    pub const SHARED_BASE: Self = Self(234);
    pub const PRIVATE_BASE: Self = Self(236);
    pub const VCCZ: Self = Self(251);
    pub const EXECZ: Self = Self(252);
    pub const SCC: Self = Self(253);

    pub const fn sgpr(number: u16) -> Self {
        Self(number)
    }

    pub const fn vgpr(number: u16) -> Self {
        Self(256 + number)
    }

    pub const fn is_vector(self) -> bool {
        self.0 >= 256
    }

    /// Whether this is one of `s0`, `s1`, …, and not a scalar register with a name.
    pub const fn is_sgpr(self) -> bool {
        self.0 < Self::VCC.0
    }

    /// The number within its register file: 3 for `s3` and for `v3`.
    pub const fn number(self) -> usize {
        self.0 as usize & 255
    }

    /// A number below [`Self::COUNT`] that no other register has.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub const fn plus(self, steps: u16) -> Self {
        Self(self.0 + steps)
    }

    /// The `count` registers that start with this one.
    pub const fn and_next(self, count: u8) -> Registers {
        Registers { first: self, count }
    }
}

impl Registers {
    pub fn vcc(wave_size: WaveSize) -> Self {
        Register::VCC.and_next(wave_size.mask_words())
    }

    pub fn exec(wave_size: WaveSize) -> Self {
        Register::EXEC.and_next(wave_size.mask_words())
    }

    pub fn is_vector(self) -> bool {
        self.first.is_vector()
    }

    pub fn indices(self) -> Range<usize> {
        self.first.index()..self.first.index() + usize::from(self.count)
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        (0..u16::from(self.count)).map(move |step| self.first.plus(step))
    }

    pub fn contains(self, register: Register) -> bool {
        self.indices().contains(&register.index())
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.contains(other.first) || other.contains(self.first)
    }

    /// What the number of the first of `count` SGPRs must be a multiple of.
    pub fn scalar_alignment(count: u8) -> u16 {
        u16::from(count).next_power_of_two().min(4)
    }

    /// Appends the name.
    pub(super) fn write(self, out: &mut String) {
        if !self.first.is_sgpr()
            && !self.is_vector()
            && let Some((name, _)) = NAMED.iter().find(|(_, named)| *named == self)
        {
            return out.push_str(name);
        }
        let first = self.first.number() as i32;
        out.push(if self.is_vector() { 'v' } else { 's' });
        if self.count <= 1 {
            return push_decimal(out, first);
        }
        out.push('[');
        push_decimal(out, first);
        out.push(':');
        push_decimal(out, first + i32::from(self.count) - 1);
        out.push(']');
    }
}

impl From<Register> for Registers {
    fn from(register: Register) -> Self {
        register.and_next(1)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.and_next(1).fmt(out)
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut name = String::new();
        self.write(&mut name);
        out.write_str(&name)
    }
}
