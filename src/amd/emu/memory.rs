//! The GPU's address space.

use super::fault::{Fault, Outcome};

/// Flat addresses that start here reach LDS, and those that start at the other, scratch memory.
pub(super) const SHARED_APERTURE: u64 = 1 << 48;
pub(super) const PRIVATE_APERTURE: u64 = 2 << 48;
/// What `s_getpc_b64` gives. Nothing can be read there.
pub(super) const CODE_ADDRESS: u64 = 0x7000 << 32;
/// Addresses have 48 bits, which pointers extend by their sign.
const ADDRESS_MASK: u64 = (1 << 48) - 1;

/// Memory that starts at one address.
pub(super) struct Region {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Read-only memory of this size, which is zero after `bytes`; `None` for writable memory.
    pub constant_size: Option<u64>,
}

impl Region {
    pub fn writable(name: impl Into<String>, words: &[u32]) -> Self {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Self { name: name.into(), bytes, constant_size: None }
    }

    pub fn constant(name: impl Into<String>, words: &[u32], size: u64) -> Self {
        Self { constant_size: Some(size), ..Self::writable(name, words) }
    }

    pub fn words(&self) -> Vec<u32> {
        self.bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
    }

    fn size(&self) -> u64 {
        self.constant_size.unwrap_or(self.bytes.len() as u64)
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// By rising address.
    regions: Vec<(u64, Region)>,
}

impl Memory {
    /// Puts `region` at `address`, in place of any that starts there.
    pub fn map(&mut self, address: u64, region: Region) {
        let address = address & ADDRESS_MASK;
        match self.regions.binary_search_by_key(&address, |entry| entry.0) {
            Ok(at) => self.regions[at].1 = region,
            Err(at) => self.regions.insert(at, (address, region)),
        }
    }

    pub fn region(&self, address: u64) -> Option<&Region> {
        let at = self.regions.binary_search_by_key(&(address & ADDRESS_MASK), |entry| entry.0);
        at.ok().map(|at| &self.regions[at].1)
    }

    /// Reads up to 8 bytes.
    pub fn load(&self, address: u64, size: u8) -> Outcome<u64> {
        let (region, offset) = self.find(address, size)?;
        let present = self.regions[region].1.bytes.get(offset..).unwrap_or(&[]);
        let present = &present[..present.len().min(size.into())];
        Ok(present.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// Writes up to 8 bytes.
    pub fn store(&mut self, address: u64, size: u8, value: u64) -> Outcome {
        let (region, offset) = self.find(address, size)?;
        let region = &mut self.regions[region].1;
        if region.constant_size.is_some() {
            return Err(Fault::out_of_bounds(format!("{} cannot be written", region.name)));
        }
        region.bytes[offset..][..size.into()].copy_from_slice(&value.to_le_bytes()[..size.into()]);
        Ok(())
    }

    fn find(&self, address: u64, size: u8) -> Outcome<(usize, usize)> {
        let short = address & ADDRESS_MASK;
        let below = self.regions.partition_point(|entry| entry.0 <= short).checked_sub(1);
        let nowhere = || Fault::out_of_bounds(format!("nothing is at address {address:#x}"));
        let at = below.ok_or_else(nowhere)?;
        let (start, region) = &self.regions[at];
        let offset = short - start;
        match region.size() {
            end if offset + u64::from(size) <= end => Ok((at, offset as usize)),
            end if offset < end + (1 << 24) => Err(Fault::out_of_bounds(format!(
                "byte {offset} is past the {end} bytes of {}",
                region.name
            ))),
            _ => Err(nowhere()),
        }
    }
}
