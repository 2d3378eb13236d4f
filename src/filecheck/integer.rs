//! The integers of numeric expressions, which do not stop at 64 bits.

use std::cmp::Ordering;

use smallvec::{SmallVec, smallvec};

/// Far above any register, and low enough that schoolbook arithmetic is instant.
pub const MAX_BITS: usize = 4096;

/// Digits in base 2³², the least significant first, with no leading zero.
type Magnitude = SmallVec<[u32; 4]>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Integer {
    negative: bool,
    magnitude: Magnitude,
}

impl Integer {
    fn new(negative: bool, mut magnitude: Magnitude) -> Self {
        trim(&mut magnitude);
        Self { negative: negative && !magnitude.is_empty(), magnitude }
    }

    /// The value of `digits`, unless one is not of the radix or there are too many.
    pub fn parse(negative: bool, digits: &[u8], radix: u32) -> Option<Self> {
        let mut magnitude = Magnitude::new();
        for &digit in digits {
            multiply_add(&mut magnitude, radix, char::from(digit).to_digit(radix)?);
            if magnitude.len() * 32 > MAX_BITS {
                return None;
            }
        }
        Some(Self::new(negative, magnitude))
    }

    pub fn is_negative(&self) -> bool {
        self.negative
    }

    pub fn is_too_large(&self) -> bool {
        self.magnitude.len() * 32 > MAX_BITS
    }

    /// Appends the digits of the magnitude in lower case, padded with zeros to `width`.
    pub fn write_digits(&self, radix: u32, width: usize, out: &mut Vec<u8>) {
        let start = out.len();
        let mut rest = self.magnitude.clone();
        while !rest.is_empty() {
            let mut remainder = 0;
            for limb in rest.iter_mut().rev() {
                let wide = remainder << 32 | u64::from(*limb);
                *limb = (wide / u64::from(radix)) as u32;
                remainder = wide % u64::from(radix);
            }
            trim(&mut rest);
            out.push(b"0123456789abcdef"[remainder as usize]);
        }
        out.resize(out.len().max(start + width.max(1)), b'0');
        out[start..].reverse();
    }

    pub fn plus(&self, other: &Self) -> Self {
        let (larger, smaller) = match compare(&self.magnitude, &other.magnitude) {
            Ordering::Less => (other, self),
            _ => (self, other),
        };
        let sign = if self.negative == other.negative { 1 } else { -1 };
        let mut magnitude = larger.magnitude.clone();
        add_signed(&mut magnitude, &smaller.magnitude, sign);
        Self::new(larger.negative, magnitude)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&Self::new(!other.negative, other.magnitude.clone()))
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut product: Magnitude = smallvec![0; self.magnitude.len() + other.magnitude.len()];
        for (row, &left) in self.magnitude.iter().enumerate() {
            let mut carry = 0;
            for (limb, &right) in product[row..].iter_mut().zip(&other.magnitude) {
                (*limb, carry) = left.carrying_mul_add(right, *limb, carry);
            }
            product[row + other.magnitude.len()] = carry;
        }
        Self::new(self.negative != other.negative, product)
    }

    /// Rounds towards zero. `None` if `divisor` is zero.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        if divisor.magnitude.is_empty() {
            return None;
        }
        let mut quotient: Magnitude = smallvec![0; self.magnitude.len()];
        let mut remainder = Magnitude::new();
        for bit in (0..self.magnitude.len() * 32).rev() {
            multiply_add(&mut remainder, 2, self.magnitude[bit / 32] >> (bit % 32) & 1);
            if compare(&remainder, &divisor.magnitude).is_ge() {
                add_signed(&mut remainder, &divisor.magnitude, -1);
                quotient[bit / 32] |= 1 << (bit % 32);
            }
        }
        Some(Self::new(self.negative != divisor.negative, quotient))
    }
}

impl From<u32> for Integer {
    fn from(value: u32) -> Self {
        Self::new(false, smallvec![value])
    }
}

impl Ord for Integer {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_size = compare(&self.magnitude, &other.magnitude);
        let by_sign = other.negative.cmp(&self.negative);
        by_sign.then(if self.negative { by_size.reverse() } else { by_size })
    }
}

impl PartialOrd for Integer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn trim(magnitude: &mut Magnitude) {
    while magnitude.last() == Some(&0) {
        magnitude.pop();
    }
}

fn compare(left: &[u32], right: &[u32]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

fn multiply_add(magnitude: &mut Magnitude, factor: u32, mut carry: u32) {
    for limb in magnitude.iter_mut() {
        (*limb, carry) = limb.carrying_mul(factor, carry);
    }
    if carry != 0 {
        magnitude.push(carry);
    }
}

/// Adds `sign` times `smaller` to `larger`.
fn add_signed(larger: &mut Magnitude, smaller: &[u32], sign: i64) {
    let mut carry = 0;
    for (index, limb) in larger.iter_mut().enumerate() {
        carry += i64::from(*limb) + sign * i64::from(smaller.get(index).copied().unwrap_or(0));
        *limb = carry as u32;
        carry >>= 32;
    }
    if carry != 0 {
        larger.push(carry as u32);
    }
    trim(larger);
}
