//! Textures whose texels are a fixed function of their handle.
//!
//! Filtering is bilinear and wraps around. Whatever else picks a texel on real hardware
//! (the third coordinate, the level, gradients) moves the sample point, so that a result
//! depends on every operand, and continuously on each float.

use super::generator::mix;

/// The texels along each side of a texture.
pub const TEXTURE_SIZE: u32 = 8;
/// What a query for the number of levels, layers or samples gives.
pub const TEXTURE_LEVELS: u32 = 4;

/// The handle of element 0 of a binding. Further elements count up from it.
pub fn binding_handle(set: u32, binding: u32) -> u32 {
    set.wrapping_shl(26) ^ binding.wrapping_shl(14)
}

/// The word at which a storage image keeps channel 0 of a texel.
///
/// Each of the four channels takes two words, of which a 32-bit one uses the first.
/// `position` is x, y, z or layer, and sample or level. `None` is outside the image.
pub fn image_word(position: [u32; 4]) -> Option<u64> {
    const SIDE: u32 = 1 << 14;
    let step = |texel: u64, &at: &u32| (at < SIDE).then(|| texel * u64::from(SIDE) + u64::from(at));
    position.iter().rev().try_fold(0, step).map(|texel| texel * 8)
}

/// Where to sample a [`Texture`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Lookup {
    /// From 0 to 1 across the texture; unused ones are 0.
    pub coordinates: [f64; 3],
    /// The array layer, or six times that plus the face of a cube.
    pub layer: i32,
    /// In texels.
    pub offset: [i32; 3],
    /// The explicit level or the bias; implicit derivatives count as 0.
    pub level: f64,
    /// The depth to compare with.
    pub reference: Option<f64>,
}

impl Lookup {
    /// Turns the coordinates from a direction into a place on a face.
    pub fn on_cube(self) -> Self {
        let [t, s, major, face] = crate::ops::cube(self.coordinates);
        let coordinates = [s / major.abs() + 0.5, t / major.abs() + 0.5, 0.0];
        Self {
            coordinates,
            layer: self.layer.max(0).wrapping_mul(6).wrapping_add(face as i32),
            ..self
        }
    }
}

/// A texture, seen through one sampler.
#[derive(Clone, Copy, Debug)]
pub struct Texture {
    pub handle: u32,
    /// The sampler's handle, which is the texture's for a combined one.
    pub sampler: u32,
}

impl Texture {
    /// The width, height or depth of a level.
    pub fn size(level: u32) -> u32 {
        TEXTURE_SIZE.unbounded_shr(level).max(1)
    }

    /// The four channels at x, y, z or layer, and level or sample. An integer texture
    /// holds these numbers, and a float texture [`Self::normalize`] of them.
    pub fn texel(self, position: [i32; 4]) -> [u8; 4] {
        let [x, y, z, w] = position.map(|at| u64::from(at as u32));
        (mix(mix(self.handle.into(), z << 32 | w), x << 32 | y) as u32).to_le_bytes()
    }

    /// A channel as a float from 0 to 1, which 16 bits hold exactly.
    pub fn normalize(channel: u8) -> f64 {
        f64::from(channel) / 256.0
    }

    /// The filtered channels of a float texture.
    pub fn sample(self, lookup: &Lookup) -> [f64; 4] {
        let (texels, [across, down]) = self.footprint(lookup);
        let blend = |a: f64, b: f64, weight: f64| a + (b - a) * weight;
        [0, 1, 2, 3].map(|channel| {
            let [a, b, c, d] = texels.map(|texel| Self::shade(texel[channel], lookup));
            blend(blend(a, b, across), blend(c, d, across), down)
        })
    }

    /// The channels of the nearest texel, for an integer texture.
    pub fn nearest(self, lookup: &Lookup) -> [u8; 4] {
        let (texels, [across, down]) = self.footprint(lookup);
        texels[usize::from(across >= 0.5) + 2 * usize::from(down >= 0.5)]
    }

    /// One channel of the four texels that [`Self::sample`] would blend, in Vulkan's order.
    pub fn gather(self, lookup: &Lookup, channel: usize) -> [u8; 4] {
        let (texels, _) = self.footprint(lookup);
        [2, 3, 1, 0].map(|corner| texels[corner][channel % 4])
    }

    /// A channel as a float, or a softened comparison of it with the reference depth.
    pub fn shade(channel: u8, lookup: &Lookup) -> f64 {
        let value = Self::normalize(channel);
        match lookup.reference {
            Some(reference) if reference.is_nan() => 0.0,
            Some(reference) => (0.5 + (value - reference) / 4.0).clamp(0.0, 1.0),
            None => value,
        }
    }

    /// The four texels around the sample point, row by row, and its place among them.
    fn footprint(self, lookup: &Lookup) -> ([[u8; 4]; 4], [f64; 2]) {
        let size = f64::from(TEXTURE_SIZE);
        let [u, v, w] =
            [0, 1, 2].map(|axis| lookup.coordinates[axis] * size + f64::from(lookup.offset[axis]));
        let point = [u + w * 0.375 + lookup.level * 0.625, v + w * 0.75 + lookup.level * 0.25];
        let [x, y] = point.map(|at| if at.is_finite() { at - 0.5 } else { 0.0 });
        let (left, top) = (x.floor(), y.floor());
        let wrap = |at: f64, step: i64| (at as i64).wrapping_add(step) as i32 & (size as i32 - 1);
        let variant = (self.sampler ^ self.handle) as i32;
        let texel = |(dx, dy)| self.texel([wrap(left, dx), wrap(top, dy), lookup.layer, variant]);
        ([(0, 0), (1, 0), (0, 1), (1, 1)].map(texel), [x - left, y - top])
    }
}
