//! Steps that read textures.

use super::Executor;
use crate::interp::error_bounds::spread;
use crate::interp::lanes;
use crate::interp::program::{Filter, Sampling, Slot};
use crate::interp::slack::Slack;
use crate::interp::texture::{Lookup, Texture, image_word};
use crate::num::{float_from_f64, float_to_f64};
use crate::ops::{BaseType, Dim};

/// The address of a texel outside its image, which reads zeros and drops writes.
pub(super) const NO_TEXEL: u64 = 1 << 63;
/// Rounding in a sampler's arithmetic, as a share of a coordinate.
const COORDINATE_ERROR: f64 = 1.0 / (1 << 20) as f64;

impl Executor<'_, '_, '_> {
    pub(super) fn texel(&mut self, position: &[Slot; 4], result: Slot) {
        let subgroup = &mut *self.subgroup;
        for lane in lanes(subgroup.active) {
            let word = image_word(position.map(|slot| subgroup.value(slot, lane) as u32));
            let is_uncertain = position.iter().any(|&slot| subgroup.is_uncertain(slot, lane));
            let address = word.map_or(NO_TEXEL, |word| word * 4);
            subgroup.set(result, lane, address, Slack::arbitrary_if(is_uncertain));
        }
    }

    pub(super) fn sample(&mut self, sampling: &Sampling) {
        for lane in lanes(self.subgroup.active) {
            let channels = self.sample_lane(sampling, lane);
            let lacks_quad = sampling.needs_quad && self.subgroup.active >> (lane & !3) & 15 != 15;
            for (&result, (number, slack)) in sampling.results.iter().zip(channels) {
                let is_float = sampling.base == BaseType::Float;
                let value = if is_float { float_from_f64(number, 32) } else { number as u64 };
                if lacks_quad {
                    let value = value ^ u64::from(self.run.launch.undefined_byte) << 14;
                    let is_free = self.run.options.undefined().is_arbitrary();
                    self.subgroup.set(
                        result,
                        lane,
                        value,
                        if is_free { Slack::ARBITRARY } else { slack },
                    );
                } else {
                    self.subgroup.set(result, lane, value, slack);
                }
            }
        }
        self.run.outcome.steps += 16;
    }

    fn sample_lane(&self, sampling: &Sampling, lane: usize) -> [(f64, Slack); 4] {
        let subgroup = &*self.subgroup;
        let integer = |slot| subgroup.value(slot, lane) as i32;
        let texture = Texture {
            handle: integer(sampling.texture) as u32,
            sampler: integer(sampling.sampler) as u32,
        };
        let offset = sampling.offset.map(integer);
        let [x, y, z] = sampling.coordinates;
        let is_float = sampling.base == BaseType::Float;
        let any_uncertain =
            |slots: &[Slot]| slots.iter().any(|&it| subgroup.is_uncertain(it, lane));
        let is_uncertain = any_uncertain(&[sampling.texture, sampling.sampler, sampling.layer])
            || any_uncertain(&sampling.offset);

        if sampling.filter == Filter::Fetch {
            let at = |slot, axis: usize| integer(slot).wrapping_add(offset[axis]);
            let depth = at(z, 2).wrapping_add(integer(sampling.layer));
            let slack =
                Slack::arbitrary_if(is_uncertain || any_uncertain(&[x, y, z, sampling.level]));
            let texel = texture.texel([at(x, 0), at(y, 1), depth, integer(sampling.level)]);
            return texel
                .map(|it| (if is_float { Texture::normalize(it) } else { it.into() }, slack));
        }

        let floats = [x, y, z, sampling.level, sampling.reference.unwrap_or(x)];
        let numbers = floats.map(|slot| float_to_f64(subgroup.value(slot, lane), 32));
        let channels_at = |numbers: &[f64]| {
            let lookup = Lookup {
                coordinates: [numbers[0], numbers[1], numbers[2]],
                layer: integer(sampling.layer),
                offset,
                level: numbers[3],
                reference: sampling.reference.map(|_| numbers[4]),
            };
            let lookup = if sampling.dim == Dim::Cube { lookup.on_cube() } else { lookup };
            let convert = |it: u8| if is_float { Texture::shade(it, &lookup) } else { it.into() };
            match sampling.filter {
                Filter::Gather(channel) => texture.gather(&lookup, channel.into()).map(convert),
                _ if is_float => texture.sample(&lookup),
                _ => texture.nearest(&lookup).map(f64::from),
            }
        };
        let channels = channels_at(&numbers);
        if !subgroup.tracks_slack() {
            return channels.map(|number| (number, Slack::EXACT));
        }
        let arguments = [0, 1, 2, 3, 4].map(|at| {
            (
                numbers[at],
                subgroup.slack(floats[at], lane).radius() + numbers[at].abs() * COORDINATE_ERROR,
            )
        });
        // Beyond a fraction of a texel, the ends of a range say nothing about its middle.
        let is_vague = !arguments.iter().all(|&(_, radius)| radius < 0.01);
        [0, 1, 2, 3].map(|channel| {
            if is_uncertain || is_vague {
                return (channels[channel], Slack::ARBITRARY);
            }
            let radius = 2.0 * spread(&arguments, |moved| channels_at(moved)[channel]);
            let slack = match is_float {
                true => Slack::within(radius + COORDINATE_ERROR),
                false => Slack::arbitrary_if(radius > 0.0),
            };
            (channels[channel], slack)
        })
    }
}
