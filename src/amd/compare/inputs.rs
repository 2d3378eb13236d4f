//! Chooses launches, and makes generated inputs into ones that hardware can deliver.

use crate::amd::isa::{Fact, Header, TessMode, Varying, VaryingFlags};
use crate::case::{Case, Resource, WORDS_PER_ROW};
use crate::interp::{Inputs, PIXEL_SLOPES, Program, Usage, VIEW_ROWS};
use crate::num::{float_from_f64, float_to_f64};
use crate::ops::{Stage, slot};

/// Consecutive seeds go through these: more than a workgroup, a few, and a partial quad.
const INVOCATIONS: [u32; 3] = [150, 4, 70];
const ITEMS: [u32; 4] = [3, 1, 45, 2];
const PATCH_VERTICES: [u32; 2] = [32, 4];

/// Where lanes see each other, a wave holds only what the interpreter puts in one subgroup.
pub(super) fn choose_case(
    header: &Header,
    last: &Program,
    sees_lanes: bool,
    seed: u64,
    inputs: &mut Inputs,
) -> Case {
    let pick = |choices: &[u32]| choices[(seed % choices.len() as u64) as usize];
    let linkage = &header.linkage;
    if linkage.has(Stage::TessCtrl) || linkage.has(Stage::TessEval) {
        inputs.set(&Resource::system("patch_vertices_in"), 0, pick(&PATCH_VERTICES));
        inputs.set(
            &Resource::system("tess_mode"),
            0,
            linkage.fact(Fact::TessMode).unwrap_or(pick(&[1, 2, 3])),
        );
    }
    let (items, invocations) = match last.stage {
        Stage::Vertex | Stage::Fragment => (1, Some(pick(&INVOCATIONS))),
        Stage::TessEval => (pick(&ITEMS).min(3), Some(pick(&INVOCATIONS))),
        Stage::TessCtrl => (pick(&ITEMS), linkage.fact(Fact::VerticesOut)),
        Stage::Geometry => (pick(&ITEMS), None),
        _ => (pick(&[1, 2]), None),
    };
    let items = if sees_lanes && last.stage != Stage::Compute { 1 } else { items };
    Case {
        workgroups: [items, 1, 1],
        invocations,
        subgroup_size: Some(header.machine.lanes()),
        seed,
        ..Case::default()
    }
}

/// The vertices of the patch or primitive that a shader of this stage reads.
pub(super) fn vertices_in(header: &Header, stage: Stage, inputs: &mut Inputs) -> Option<u32> {
    match stage {
        Stage::Geometry => header.linkage.fact(Fact::VerticesIn),
        Stage::TessCtrl | Stage::TessEval => {
            Some(inputs.word_of(&Resource::system("patch_vertices_in"), 0, Usage::INDEX))
        }
        _ => None,
    }
}

fn update(
    inputs: &mut Inputs,
    resource: &Resource,
    index: u64,
    usage: Usage,
    change: impl FnOnce(u32) -> u32,
) -> u32 {
    let new = change(inputs.word_of(resource, index, usage));
    inputs.set(resource, index, new);
    new
}

/// A multiple of 1/16 within ±`limit`, with which interpolation is exact even in 16 bits.
fn coarse(word: u32, bits: u8, limit: f64) -> f64 {
    let number = float_to_f64(u64::from(word) & crate::num::mask(bits), bits);
    if number.is_finite() { (number % limit * 16.0).round() / 16.0 + 0.0 } else { 0.0 }
}

fn single(number: f64) -> u32 {
    (number as f32).to_bits()
}

pub(super) fn fit_to_hardware(
    header: &Header,
    case: &Case,
    has_offsets: bool,
    inputs: &mut Inputs,
) {
    let rows = u64::from(case.workgroups[0] * case.invocations.unwrap_or(1));
    if header.linkage.has(Stage::TessEval) {
        return (0..rows).for_each(|row| fit_tess_coord(inputs, row));
    }
    (0..rows.next_multiple_of(4)).for_each(|row| fit_fragment(inputs, row));
    for varying in &header.linkage.inputs {
        for (quad, component) in
            (0..rows).step_by(4).flat_map(|quad| varying.each_component().map(move |it| (quad, it)))
        {
            fit_attribute(
                inputs,
                varying,
                quad * WORDS_PER_ROW + u64::from(component),
                has_offsets,
            );
        }
    }
}

fn fit_tess_coord(inputs: &mut Inputs, row: u64) {
    let (coordinates, mode) = (
        Resource::system("tess_coord"),
        inputs.word_of(&Resource::system("tess_mode"), 0, Usage::INDEX),
    );
    let [u, v] = [0, 1].map(|axis| {
        f32::from_bits(update(inputs, &coordinates, 3 * row + axis, Usage::FLOAT, |it| {
            single(coarse(it, 32, 1.0).abs())
        }))
    });
    let w = if mode == TessMode::Triangles as u32 { 1.0 - u - v } else { 0.0 };
    inputs.set(&coordinates, 3 * row + 2, w.to_bits());
}

/// The system values of one fragment.
fn fit_fragment(inputs: &mut Inputs, row: u64) {
    let first = row * WORDS_PER_ROW;
    let [x, y] = [row / 4 * 2 + row % 2, row / 2 % 2].map(|pixel| pixel as f64 + 0.5);
    for (index, number) in [(0, x), (1, y), (3, f64::from(1 << (row % 3)))] {
        inputs.set(&Resource::Input(slot::POS), first + index, single(number));
    }
    update(inputs, &Resource::Input(slot::FACE), first, Usage::BOOL, |it| {
        if it != 0 { u32::MAX } else { 0 }
    });
    update(inputs, &Resource::Input(slot::LAYER), first, Usage::INDEX, |it| it % 2048);
    let sample = update(inputs, &Resource::system("sample_id"), row, Usage::INDEX, |it| it % 16);
    inputs.set(&Resource::system("sample_mask_in"), row, 1 << sample);
    for name in ["sample_pos", "sample_pos_or_center"] {
        (0..2).for_each(|axis| inputs.set(&Resource::system(name), 2 * row + axis, single(0.5)));
    }
}

/// One component of an input over a quad, from its word in the quad's first row.
fn fit_attribute(inputs: &mut Inputs, varying: &Varying, first: u64, has_offsets: bool) {
    let resource = Resource::Input(varying.location);
    let at = |row: u64| first + row * WORDS_PER_ROW;
    if varying.flags.intersects(VaryingFlags::FLAT | VaryingFlags::EXPLICIT) {
        let vertices = if varying.flags.contains(VaryingFlags::EXPLICIT) { 3 } else { 1 };
        for start in (0..vertices).map(|vertex| vertex * VIEW_ROWS) {
            let shared = inputs.word_of(&resource, at(start), Usage::FLOAT);
            (1..4).for_each(|pixel| inputs.set(&resource, at(start + pixel), shared));
        }
        return;
    }
    let (bits, usage) = if varying.flags.contains(VaryingFlags::HALF) {
        (16, Usage::HALVES)
    } else {
        (32, Usage::FLOAT)
    };
    let [corner, right, below] =
        [0, 1, 2].map(|pixel| coarse(inputs.word_of(&resource, at(pixel), usage), bits, 16.0));
    let [across, down] = if has_offsets { PIXEL_SLOPES } else { [right - corner, below - corner] };
    for (pixel, number) in
        (0..).zip([corner, corner + across, corner + down, corner + across + down])
    {
        inputs.set(&resource, at(pixel), float_from_f64(number, bits) as u32);
    }
}
