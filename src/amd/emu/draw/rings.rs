//! The rings between stages, and the vertices that one stage leaves for the next.

use super::{Draw, Drawn, bad_export};
use crate::amd::emu::descriptor::{BufferDescriptor, Swizzle};
use crate::amd::emu::device::{RINGS, Table};
use crate::amd::emu::group::Group;
use crate::amd::emu::memory::Region;
use crate::amd::emu::wave::JUNK;
use crate::amd::isa::{Home, Ring, Varying};

/// Where a workgroup's part of each ring starts, so that leaving out its offset shows.
pub(super) const START: u32 = 512;
pub(super) const BY_LANE: Swizzle = Swizzle { element: 4, records: 64 };

pub(super) fn address(ring: Ring) -> u64 {
    let shared = if ring == Ring::EsGsRead { Ring::EsGsWrite } else { ring };
    RINGS + (u64::from(shared.offset()) << 28)
}

/// The bytes of a vertex with these inputs or outputs, or of a patch.
pub(super) fn slot_bytes(varyings: &[Varying], home: Home) -> u32 {
    let of_home = varyings.iter().filter(|varying| varying.home == home);
    of_home.map(|varying| 16 * (varying.index + 1)).max().unwrap_or(0)
}

impl Draw<'_, '_> {
    /// Makes a fresh ring with room for `bytes` after [`START`], and describes it as a raw buffer.
    pub(super) fn open_ring(&mut self, ring: Ring, bytes: u32) -> BufferDescriptor {
        let words = vec![JUNK; (START + bytes).div_ceil(4) as usize];
        self.device
            .memory
            .map(address(ring), Region::writable(format!("the ring {ring:?}"), &words));
        let descriptor = BufferDescriptor::raw(address(ring), u32::MAX, self.header.machine.target);
        self.describe_ring(ring, descriptor)
    }

    /// Like [`Self::open_ring`], for `records` of `stride` bytes that are interleaved.
    pub(super) fn open_swizzled(
        &mut self,
        ring: Ring,
        records: u32,
        stride: u32,
        swizzle: Swizzle,
    ) -> BufferDescriptor {
        self.open_ring(ring, records.next_multiple_of(swizzle.records) * stride);
        let (adds_lane, target) = (ring != Ring::Attributes, self.header.machine.target);
        self.describe_ring(
            ring,
            BufferDescriptor::swizzled(address(ring), stride, swizzle, adds_lane, target),
        )
    }

    fn describe_ring(&mut self, ring: Ring, descriptor: BufferDescriptor) -> BufferDescriptor {
        let at = ring.offset() as usize / 4;
        self.ring_table.resize(self.ring_table.len().max(at + 4), 0);
        self.ring_table[at..at + 4].copy_from_slice(&descriptor.0);
        self.device.map_table(Table::Rings, "the descriptors of the rings", &self.ring_table);
        descriptor
    }

    /// Byte `offset` of record `index`, in the workgroup's part of a ring.
    pub(super) fn read_ring(
        &mut self,
        ring: BufferDescriptor,
        index: u32,
        offset: u32,
    ) -> Drawn<u32> {
        let address = ring.address(index.into(), offset.into(), self.header.machine.target)
            + u64::from(START);
        self.device.memory.load(address, 4).map_err(|_| outside("its ring"))
    }

    pub(super) fn write_ring(&mut self, ring: BufferDescriptor, offset: u32, word: u32) -> Drawn {
        let address = ring.base() + u64::from(START + offset);
        self.device.memory.store(address, 4, word).map_err(|_| outside("its ring"))
    }

    /// Puts one row of the inputs into LDS, as the stage before would have.
    pub(super) fn fill_lds(&mut self, group: &mut Group, start: u32, row: u64) -> Drawn {
        for varying in &self.header.linkage.inputs {
            for component in varying.each_component() {
                let word = self.device.input(varying, row, component);
                let place = group.lds.word(start + 16 * varying.index + 4 * component);
                *place.ok_or_else(|| outside("`lds_bytes`"))? = word.to_le_bytes();
            }
        }
        Ok(())
    }
}

pub(super) fn outside(what: &str) -> crate::diag::Diagnostic {
    bad_export(format!("the header places an input or output outside {what}"))
}
