//! The GPU's address space.

use std::collections::BTreeMap;

use super::fault::{Fault, Outcome};
use crate::case::Resource;
use crate::interp::{Hint, Inputs, ResourceId};

/// Flat addresses that start here reach LDS, and those that start at the other, scratch memory.
pub(super) const SHARED_APERTURE: u64 = 1 << 48;
pub(super) const PRIVATE_APERTURE: u64 = 2 << 48;
/// What `s_getpc_b64` gives. Nothing can be read there.
pub(super) const CODE_ADDRESS: u64 = 0x7000 << 32;
/// Addresses have 48 bits, which pointers extend by their sign.
const ADDRESS_MASK: u64 = (1 << 48) - 1;
/// An access this close after a region is taken for an overrun of it.
const NEAR: u64 = 1 << 24;

enum Contents {
    /// Zeros follow them, up to the region's size.
    Bytes(Vec<u8>),
    /// Words that are looked up, or made up, when they are first read.
    Resource(ResourceId),
}

/// Memory that starts at one address.
pub(super) struct Region {
    name: String,
    contents: Contents,
    size: u64,
    is_writable: bool,
}

impl Region {
    pub fn writable(name: impl Into<String>, words: &[u32]) -> Self {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let size = bytes.len() as u64;
        Self { name: name.into(), contents: Contents::Bytes(bytes), size, is_writable: true }
    }

    pub fn of_resource(name: impl Into<String>, resource: ResourceId, size: u64) -> Self {
        Self { name: name.into(), contents: Contents::Resource(resource), size, is_writable: true }
    }

    /// The same contents, read-only, in a region of `size` bytes.
    pub fn constant(self, size: u64) -> Self {
        Self { size, is_writable: false, ..self }
    }
}

/// What an address leads to.
enum Found {
    Bytes { region: usize, offset: usize },
    Resource(ResourceId, u64),
}

pub(super) struct Memory<'a> {
    pub inputs: &'a mut Inputs,
    /// By rising address.
    regions: Vec<(u64, Region)>,
    /// What all other addresses reach, if they reach anything.
    elsewhere: Option<ResourceId>,
    /// The words of resources that have been stored to.
    pub written: BTreeMap<(ResourceId, u64), u32>,
}

impl<'a> Memory<'a> {
    pub fn new(inputs: &'a mut Inputs, has_global: bool) -> Self {
        let elsewhere = has_global.then(|| inputs.id(&Resource::Global));
        Self { inputs, regions: Vec::new(), elsewhere, written: BTreeMap::new() }
    }

    /// Puts `region` at `address`, in place of any that starts there.
    pub fn map(&mut self, address: u64, region: Region) {
        let address = address & ADDRESS_MASK;
        match self.regions.binary_search_by_key(&address, |entry| entry.0) {
            Ok(at) => self.regions[at].1 = region,
            Err(at) => self.regions.insert(at, (address, region)),
        }
    }

    /// What the region that was made of words at `address` holds now.
    pub fn words_at(&self, address: u64) -> Vec<u32> {
        let at = self.regions.binary_search_by_key(&(address & ADDRESS_MASK), |entry| entry.0);
        match at.map(|at| &self.regions[at].1.contents) {
            Ok(Contents::Bytes(bytes)) => {
                bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Past the end of a resource, a word is 0.
    pub fn word(&mut self, resource: ResourceId, index: u64) -> u32 {
        match self.written.get(&(resource, index)) {
            Some(&word) => word,
            None if self.inputs.size(resource).is_some_and(|size| index >= size / 4) => 0,
            None => self.inputs.word(resource, index, Hint::WORD),
        }
    }

    /// Reads up to 4 bytes.
    pub fn load(&mut self, address: u64, size: u8) -> Outcome<u32> {
        let mut bytes = [0; 4];
        match self.find(address, size)? {
            Found::Bytes { region, offset } => {
                let present = self.bytes(region).get(offset..).unwrap_or(&[]);
                bytes.iter_mut().zip(present).take(size.into()).for_each(|(to, from)| *to = *from);
            }
            Found::Resource(resource, start) => {
                for (byte, at) in bytes.iter_mut().zip(0..size.into()) {
                    let at = start.wrapping_add(at);
                    *byte = self.word(resource, at / 4).to_le_bytes()[at as usize % 4];
                }
            }
        }
        Ok(u32::from_le_bytes(bytes))
    }

    /// Writes up to 4 bytes.
    pub fn store(&mut self, address: u64, size: u8, value: u32) -> Outcome {
        if let Some((_, region)) = self.below(address).map(|at| &self.regions[at])
            && !region.is_writable
        {
            return Err(Fault::out_of_bounds(format!("{} cannot be written", region.name)));
        }
        let bytes = &value.to_le_bytes()[..size.into()];
        match self.find(address, size)? {
            Found::Bytes { region, offset } => {
                self.bytes(region)[offset..][..bytes.len()].copy_from_slice(bytes);
            }
            Found::Resource(resource, start) => {
                for (&byte, at) in bytes.iter().zip(0..) {
                    let at = start.wrapping_add(at);
                    let mut word = self.word(resource, at / 4).to_le_bytes();
                    word[at as usize % 4] = byte;
                    self.written.insert((resource, at / 4), u32::from_le_bytes(word));
                }
            }
        }
        Ok(())
    }

    fn bytes(&mut self, region: usize) -> &mut [u8] {
        match &mut self.regions[region].1.contents {
            Contents::Bytes(bytes) => bytes,
            Contents::Resource(_) => &mut [],
        }
    }

    /// The region that an address is in, or just after.
    fn below(&self, address: u64) -> Option<usize> {
        let short = address & ADDRESS_MASK;
        let at = self.regions.partition_point(|entry| entry.0 <= short).checked_sub(1)?;
        let (start, region) = &self.regions[at];
        (short - start < region.size + NEAR).then_some(at)
    }

    fn find(&self, address: u64, size: u8) -> Outcome<Found> {
        let Some(at) = self.below(address) else {
            let nothing = || Fault::out_of_bounds(format!("nothing is at address {address:#x}"));
            return self.elsewhere.map(|it| Found::Resource(it, address)).ok_or_else(nothing);
        };
        let (start, region) = &self.regions[at];
        let offset = (address & ADDRESS_MASK) - start;
        match region.contents {
            _ if offset + u64::from(size) > region.size => Err(Fault::out_of_bounds(format!(
                "byte {offset} is past the {} bytes of {}",
                region.size, region.name
            ))),
            Contents::Bytes(_) => Ok(Found::Bytes { region: at, offset: offset as usize }),
            Contents::Resource(resource) => Ok(Found::Resource(resource, offset)),
        }
    }
}
