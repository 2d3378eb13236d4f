//! The state of one subgroup.

use super::Run;
use crate::interp::fault::Detour;
use crate::interp::history::{Touch, Witness};
use crate::interp::lanes;
use crate::interp::order::{Order, Standing};
use crate::interp::program::{Preset, Slot};
use crate::interp::slack::{ByteSlack, Sample, Slack};
use crate::num::mask;
use crate::ops::MAX_LANES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Running,
    AtBarrier,
    Ended,
}

/// An `if`, a loop or a call that is under way. A lane that is not active is in exactly one
/// frame's masks, or has ended.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    /// The lanes that become active at `join`.
    pub waiting: u64,
    /// The lanes that become active when the construct ends.
    pub finished: u64,
    /// The step at which to go on when no lane is active.
    pub join: u32,
}

/// Values, slot by slot, and private memory, lane by lane.
#[derive(Debug, Default)]
pub(super) struct Storage {
    pub values: Vec<u64>,
    pub private: Vec<u8>,
    /// These two are empty unless slack is tracked.
    pub slacks: Vec<Slack>,
    pub private_slacks: Vec<ByteSlack>,
}

#[derive(Debug)]
pub(super) struct Subgroup {
    pub state: State,
    /// The next step.
    pub next: u32,
    /// The lanes in each slot.
    pub width: usize,
    pub present: u64,
    pub active: u64,
    /// Fragments that run only for their neighbours' derivatives.
    pub helpers: u64,
    pub frames: Vec<Frame>,
    pub storage: Storage,
    pub order: Order,
    /// The row of lane 0.
    pub first_row: u64,
    pub last_barrier: Option<u32>,
    /// Where each lane last parted from the others.
    pub detours: [Option<(u32, Detour)>; MAX_LANES],
    /// The loop iterations that looked at memory which others may change, since it last yielded.
    pub polls: u32,
    pub has_polled: bool,
}

impl Subgroup {
    pub fn start(run: &Run, mut storage: Storage, workgroup: u32, id: usize) -> Self {
        let (program, launch) = (run.program, run.launch);
        let (width, workgroup_size) = (launch.width(), launch.lanes_per_workgroup());
        let first = id * width;
        let present = mask((workgroup_size - first).min(width) as u8);
        let real = mask(launch.invocations().saturating_sub(first).min(width) as u8);
        let tracked = if run.options.slack.is_some() { width } else { 0 };
        // A slot is written before it is read, so what an earlier run left does no harm.
        storage.values.resize(storage.values.len().max(program.slot_count * width), 0);
        storage.private.resize(program.private_bytes * width + 8, 0);
        storage.slacks.resize(program.slot_count * tracked, Slack::EXACT);
        storage.private_slacks.resize(program.private_bytes * tracked, ByteSlack::default());
        let standing = Standing { workgroup, workgroup_size, first, width, time: run.now };
        let end = program.steps.len() as u32 - 1;
        let mut subgroup = Self {
            state: State::Running,
            next: 0,
            width,
            present,
            active: present,
            helpers: present & !real,
            frames: vec![Frame { join: end, ..Frame::default() }],
            storage,
            order: Order::new(standing, present, program.written),
            first_row: u64::from(workgroup) * workgroup_size as u64 + first as u64,
            last_barrier: None,
            detours: [None; MAX_LANES],
            polls: 0,
            has_polled: false,
        };
        program.presets.iter().for_each(|&(slot, preset)| subgroup.preset(run, slot, preset));
        subgroup
    }

    fn preset(&mut self, run: &Run, slot: Slot, preset: Preset) {
        let launch = run.launch;
        let Standing { workgroup, first, width, .. } = self.order.standing;
        let (size, first_row) = (launch.workgroup_size, self.first_row);
        let local_id = |lane| local_id((first + lane) as u64, size, run.program.has_square_quads);
        let values = &mut self.storage.values[slot.0 as usize * width..][..width];
        let mut each = |value: &dyn Fn(usize) -> u64| {
            values.iter_mut().enumerate().for_each(|(lane, it)| *it = value(lane));
        };
        match preset {
            Preset::Lane => each(&|lane| lane as u64),
            Preset::Row => each(&|lane| first_row + lane as u64),
            Preset::LocalId(axis) => each(&|lane| local_id(lane)[usize::from(axis)]),
            Preset::LocalIndex => each(&|lane| {
                let [x, y, z] = local_id(lane);
                x + u64::from(size[0]) * (y + u64::from(size[1]) * z)
            }),
            Preset::Constant(value) => values.fill(value),
            Preset::Undefined(bits) => values.fill(launch.undefined_value(bits)),
            Preset::SubgroupId => values.fill((first / width) as u64),
            Preset::SubgroupSize => values.fill(launch.subgroup_size.into()),
            Preset::SubgroupCount => values.fill(launch.subgroup_count() as u64),
            Preset::WorkgroupSize(axis) => values.fill(size[usize::from(axis)].into()),
            Preset::WorkgroupCount(axis) => {
                values.fill(launch.workgroups[usize::from(axis)].into())
            }
            Preset::WorkgroupIndex => values.fill(workgroup.into()),
            Preset::WorkgroupId(axis) => {
                values.fill(unflatten(workgroup.into(), launch.workgroups)[usize::from(axis)]);
            }
        }
        if let Some(slacks) = self.storage.slacks.chunks_mut(width).nth(slot.0 as usize) {
            let is_undefined = matches!(preset, Preset::Undefined(_));
            slacks.fill(if is_undefined { run.options.undefined() } else { Slack::EXACT });
        }
    }

    /// The step that is being run, or waited at.
    #[inline]
    pub fn site(&self) -> u32 {
        self.next - 1
    }

    pub fn witness(&self, lane: usize, touch: Touch) -> Witness {
        let Standing { workgroup, first, time, .. } = self.order.standing;
        Witness { touch, site: self.site(), workgroup, position: (first + lane) as u32, time }
    }

    pub fn waits_with(&self, other: &Self) -> bool {
        self.state == other.state && self.next == other.next
    }

    pub fn note_detour(&mut self, parted: u64, detour: Detour) {
        let note = Some((self.site(), detour));
        lanes(parted).for_each(|lane| self.detours[lane] = note);
    }

    #[inline(always)]
    pub fn tracks_slack(&self) -> bool {
        !self.storage.slacks.is_empty()
    }

    #[inline(always)]
    pub fn column(&self, slot: Slot) -> &[u64] {
        &self.storage.values[slot.0 as usize * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn value(&self, slot: Slot, lane: usize) -> u64 {
        self.storage.values[slot.0 as usize * self.width + lane]
    }

    #[inline(always)]
    pub fn slack(&self, slot: Slot, lane: usize) -> Slack {
        self.storage.slacks.get(slot.0 as usize * self.width + lane).copied().unwrap_or_default()
    }

    pub fn sample(&self, slot: Slot, lane: usize, bits: u8) -> Sample {
        Sample { value: self.value(slot, lane), bits, slack: self.slack(slot, lane) }
    }

    /// Whether the bits of an integer in one lane could be others.
    pub fn is_uncertain(&self, slot: Slot, lane: usize) -> bool {
        !self.slack(slot, lane).is_exact()
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, lane: usize, value: u64, slack: Slack) {
        let at = slot.0 as usize * self.width + lane;
        self.storage.values[at] = value;
        if let Some(old) = self.storage.slacks.get_mut(at) {
            *old = slack;
        }
    }

    /// The active lanes in which a boolean is true.
    #[inline]
    pub fn lanes_where(&self, slot: Slot) -> u64 {
        let bits = self.column(slot).iter().rev();
        bits.fold(0, |lanes, &value| lanes << 1 | u64::from(value != 0)) & self.active
    }
}

fn unflatten(index: u64, size: [u32; 3]) -> [u64; 3] {
    let [width, height, _] = size.map(u64::from);
    [index % width, index / width % height, index / width / height]
}

fn local_id(position: u64, size: [u32; 3], has_square_quads: bool) -> [u64; 3] {
    if !has_square_quads || size[0] % 2 == 1 || size[1] % 2 == 1 {
        return unflatten(position, size);
    }
    let [x, y, z] = unflatten(position / 4, [size[0] / 2, size[1] / 2, size[2]]);
    [x * 2 + position % 2, y * 2 + position / 2 % 2, z]
}
