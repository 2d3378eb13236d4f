//! Compares what the emulator reports with what the interpreter did.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reference::Run;
use crate::amd::isa::{Fact, Header};
use crate::case::{self, Report, Resource};
use crate::interp::{self, Sample, Slack};
use crate::num::float_to_f64;
use crate::ops::Stage;

/// How far a result may move, relative to its size, after rounded inputs from a first shader.
const CARRIED_ERROR: f64 = 1.0 / 4096.0;

/// Says what the first difference is, if there is one.
pub(super) fn first_difference(run: &Run, report: &Report, header: &Header) -> Option<String> {
    if run.discarded != report.discarded {
        return Some(format!(
            "the fragments {:?} are discarded, instead of {:?}",
            report.discarded, run.discarded
        ));
    }
    memory(run, report).or_else(|| primitives(run, report, header))
}

fn admits(run: &Run, wanted: Sample, got: u64) -> bool {
    // Small integers look like denormals, and must not pass for nearly equal floats.
    let is_float = wanted.bits == 32 && f32::from_bits(wanted.value as u32).is_normal();
    let slack = match run.has_inexact_input && is_float {
        true => Slack::within(
            wanted.slack.radius() + CARRIED_ERROR * float_to_f64(wanted.value, 32).abs().max(1.0),
        ),
        false => wanted.slack,
    };
    slack.admits(wanted.value, got, slack, wanted.bits)
}

fn are_half_nans(wanted: Sample, got: u64) -> bool {
    wanted.bits == 16 && [wanted.value, got].iter().all(|&half| float_to_f64(half, 16).is_nan())
}

fn memory(run: &Run, report: &Report) -> Option<String> {
    let words = report
        .data
        .iter()
        .flat_map(|data| data.indexed().map(move |(at, word)| ((&data.name, at), word)));
    let stored: FxHashMap<(&Resource, u64), u32> = words.collect();
    let initial = |resource, index| {
        run.inputs.known(resource, index).filter(|_| !matches!(resource, Resource::Output(_)))
    };
    let word = |resource, index| {
        stored.get(&(resource, index)).copied().or_else(|| initial(resource, index))
    };
    let byte = |resource, at: u64| Some(word(resource, at / 4)?.to_le_bytes()[at as usize % 4]);
    let name = |resource: &Resource, at| resource.describe_byte(at, report.stage);
    let mut covered = FxHashSet::default();
    for written in &run.written {
        let (resource, bytes) = (
            &written.resource,
            written.address..written.address + u64::from(written.sample.bits / 8),
        );
        covered.extend(bytes.clone().map(|at| (resource, at)));
        let got =
            bytes.rev().try_fold(0, |value, at| Some(value << 8 | u64::from(byte(resource, at)?)));
        let (place, wanted) = (|| name(resource, written.address), written.sample);
        match got {
            // Widening a 16-bit output does not keep which NaN it is.
            Some(got) if matches!(resource, Resource::Output(_)) && are_half_nans(wanted, got) => {}
            Some(got) if !admits(run, wanted, got) => {
                return Some(format!(
                    "{} is {got:#x}, and the interpreter has {:#x}",
                    place(),
                    wanted.value
                ));
            }
            None if !wanted.slack.is_arbitrary() => {
                return Some(format!("{} is not written", place()));
            }
            _ => {}
        }
    }
    let others = report.data.iter().filter(|data| !matches!(data.name, Resource::Output(_)));
    let mut bytes = others.flat_map(|data| {
        data.indexed().flat_map(|(index, _)| 4 * index..4 * index + 4).map(|at| (&data.name, at))
    });
    let is_stray = |&(resource, at): &(_, u64)| {
        let before = initial(resource, at / 4).map(|word| word.to_le_bytes()[at as usize % 4]);
        !covered.contains(&(resource, at)) && byte(resource, at) != before
    };
    bytes.find(is_stray).map(|(resource, at)| {
        format!("{} is written, and the interpreter leaves it", name(resource, at))
    })
}

/// A vertex or the end of a strip: the invocation, the stream, and the vertex.
type Step<V> = (u64, u32, Option<V>);

/// Reads an event that is named `emit_vertex` or `end_primitive`, with any stream but 0.
fn step<V>(invocation: u64, name: &str, vertex: V) -> Step<V> {
    let (what, stream) = name.split_once(' ').unwrap_or((name, "0"));
    (invocation, stream.parse().unwrap_or(0), (what == "emit_vertex").then_some(vertex))
}

/// The primitives of each stream, without the vertices of an invocation past its `room`.
fn assemble<V: Copy>(
    steps: impl Iterator<Item = Step<V>>,
    corners: usize,
    room: usize,
) -> BTreeMap<u32, Vec<Vec<V>>> {
    let mut primitives: BTreeMap<u32, Vec<Vec<V>>> = BTreeMap::new();
    let mut strips: FxHashMap<(u64, u32), (usize, Vec<V>)> = FxHashMap::default();
    for (invocation, stream, vertex) in steps {
        let (emitted, strip) = strips.entry((invocation, stream)).or_default();
        let Some(vertex) = vertex else {
            strip.clear();
            continue;
        };
        *emitted += 1;
        strip.push(vertex);
        if let Some(first) = strip.len().checked_sub(corners).filter(|_| *emitted <= room) {
            let mut primitive = strip[first..].to_vec();
            if corners == 3 && first % 2 == 1 {
                primitive.swap(1, 2);
            }
            primitives.entry(stream).or_default().push(primitive);
        }
    }
    primitives
}

fn primitives(run: &Run, report: &Report, header: &Header) -> Option<String> {
    let corners = header.linkage.fact(Fact::PrimitiveVertices)? as usize;
    let room = header.linkage.fact(Fact::VerticesOut)? as usize;
    let wanted = run.events.iter().map(|it| step(it.invocation, &it.name, &it.outputs[..]));
    let got = report.events.iter().map(|it| step(it.invocation, &it.name, &it.outputs[..]));
    let (wanted, got) = (assemble(wanted, corners, room), assemble(got, corners, usize::MAX));
    wanted.keys().chain(got.keys()).find_map(|stream| {
        let (wanted, got) =
            (wanted.get(stream).map_or(&[][..], |it| it), got.get(stream).map_or(&[][..], |it| it));
        if wanted.len() != got.len() {
            return Some(format!(
                "stream {stream} has {} primitives, and the interpreter's has {}",
                got.len(),
                wanted.len()
            ));
        }
        let vertices = wanted.iter().flatten().zip(got.iter().flatten());
        vertices.enumerate().find_map(|(number, (wanted, got))| {
            let difference = vertex(run, header, *stream, wanted, got)?;
            Some(format!(
                "in vertex {} of primitive {} of stream {stream}, {difference}",
                number % corners,
                number / corners
            ))
        })
    })
}

fn vertex(
    run: &Run,
    header: &Header,
    stream: u32,
    wanted: &[interp::Output],
    got: &[case::Data],
) -> Option<String> {
    wanted.iter().find_map(|output| {
        let is_elsewhere = header.linkage.outputs.iter().any(|it| {
            it.location == output.location
                && it.components >> output.component & 1 != 0
                && u32::from(it.stream) != stream
        });
        let resource = Resource::Output(output.location);
        let mut words =
            got.iter().filter(|data| data.name == resource).flat_map(case::Data::indexed);
        let name =
            || format!("component {} of {}", output.component, resource.describe(Stage::Geometry));
        match words.find(|word| word.0 == u64::from(output.component)) {
            Some((_, word)) if !admits(run, output.sample, word.into()) => Some(format!(
                "{} is {word:#x}, and the interpreter has {:#x}",
                name(),
                output.sample.value
            )),
            None if !is_elsewhere && !output.sample.slack.is_arbitrary() => {
                Some(format!("{} is not written", name()))
            }
            _ => None,
        }
    })
}
