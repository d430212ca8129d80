//! Says what an address is part of, or what the kernel was probably after.

use std::ops::Range;

use wavekit_emulator::{self as emulator, Memory};
use wavekit_formats::demangle::demangled;
use wavekit_formats::metadata::{self, ValueKind};
use wavekit_loader::{Kernel, NamedRange};

use crate::finding::{Parameter, Place};
use crate::symbolizer::{Symbolizer, is_programs};

/// Below this, an address is taken for an offset from a null pointer.
const NEAR_NULL: u64 = 1 << 20;
/// As far as a 32-bit index reaches in words.
const NEAR_BUFFER: u64 = 1 << 33;

/// An explicit argument that is a pointer to global memory.
struct Pointer<'a> {
    index: usize,
    slot: &'a metadata::Argument,
    address: u64,
}

fn distance(data: &Range<u64>, address: u64) -> u64 {
    data.start
        .saturating_sub(address)
        .max(address.saturating_add(1).saturating_sub(data.end))
}

/// The mapping of this process that holds the address, where the system lists them.
fn host_mapping(address: u64) -> Option<Range<u64>> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let range = |line: &str| {
        let (range, _) = line
            .split_once(' ')
            .filter(|(_, permissions)| permissions.starts_with('r'))?;
        let (start, end) = range.split_once('-')?;
        Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
    };
    maps.lines()
        .filter_map(range)
        .find(|range| range.contains(&address))
}

/// The memory of one launch by the host.
pub struct Addresses<'a> {
    pub symbolizer: &'a Symbolizer,
    pub kernel: &'a Kernel,
    pub arguments: &'a [u8],
    pub memory: &'a Memory,
}

impl Addresses<'_> {
    fn pointers(&self) -> impl Iterator<Item = Pointer<'_>> {
        let explicit = self
            .kernel
            .metadata
            .args
            .iter()
            .filter(|slot| !slot.value_kind.is_hidden());
        explicit.enumerate().filter_map(|(index, slot)| {
            let bytes = self.arguments.get(slot.offset as usize..)?.first_chunk()?;
            let is_pointer = slot.value_kind == ValueKind::GlobalBuffer && slot.size == 8;
            is_pointer.then(|| Pointer {
                index,
                slot,
                address: u64::from_le_bytes(*bytes),
            })
        })
    }

    fn parameter(&self, pointer: &Pointer) -> Parameter {
        let entry = (self.symbolizer.base + self.kernel.descriptor_offset)
            .wrapping_add_signed(self.kernel.descriptor.entry_offset);
        let name = pointer
            .slot
            .name
            .clone()
            .or_else(|| self.symbolizer.parameter(entry, pointer.index));
        // clang adds this to the name of a pointer that HIP passes as one to global memory.
        Parameter {
            index: pointer.index,
            name: name.map(|name| name.trim_end_matches(".coerce").to_owned()),
        }
    }

    /// The argument that points into `data`, closest below the address if there are several.
    fn pointer_into(&self, data: &Range<u64>, address: u64) -> Option<Pointer<'_>> {
        let inside = self
            .pointers()
            .filter(|pointer| data.contains(&pointer.address) || pointer.address == data.start);
        inside.min_by_key(|pointer| address.wrapping_sub(pointer.address))
    }

    /// Whether the address is in a variable, or in a buffer that an argument or a member of one
    /// points to.
    pub fn is_given(&self, address: u64) -> bool {
        let Some(data) = self.memory.data_near(address) else {
            return false;
        };
        let slots = self.kernel.metadata.args.iter();
        let slots = slots.filter(|slot| {
            matches!(
                slot.value_kind,
                ValueKind::GlobalBuffer | ValueKind::ByValue
            )
        });
        let fields = slots.filter_map(|slot| {
            self.arguments
                .get(slot.offset as usize..)?
                .get(..slot.size as usize)
        });
        let mut words = fields
            .flat_map(|field| field.as_chunks().0)
            .map(|&bytes| u64::from_le_bytes(bytes));
        words.any(|word| data.contains(&word)) || self.variable_at(&data).is_some()
    }

    /// The variable that is `data`, or else the one that ends where it begins.
    fn variable_at(&self, data: &Range<u64>) -> Option<&NamedRange> {
        let variables = || {
            self.symbolizer
                .program
                .variables
                .iter()
                .filter(|variable| is_programs(variable))
        };
        let start = data.start.wrapping_sub(self.symbolizer.base);
        let own = variables().find(|variable| variable.offset == start);
        own.or_else(|| variables().find(|variable| variable.offset + variable.size == start))
    }

    /// Whether the address is known to be in a buffer of numbers, or of vectors that fill their
    /// size.
    pub fn holds_no_padding(&self, address: u64) -> bool {
        const NUMBERS: &str = "char uchar short ushort int uint long ulong half float double";
        let pointer = self
            .memory
            .data_near(address)
            .and_then(|data| self.pointer_into(&data, address));
        let element =
            pointer.and_then(|pointer| pointer.slot.type_name.as_deref()?.strip_suffix('*'));
        let number = element
            .filter(|name| !name.ends_with('3'))
            .map(|name| name.trim_end_matches(char::is_numeric));
        number.is_some_and(|number| NUMBERS.split(' ').any(|known| known == number))
    }

    /// `None` for an address that is near nothing.
    pub fn resolve(&self, place: emulator::Place) -> Option<Place> {
        match place {
            emulator::Place::Lds { offset, size } => Some(Place::Lds {
                offset: offset.cast_signed().into(),
                size: size.into(),
                array: None,
            }),
            emulator::Place::Private { offset, size } => Some(Place::Private {
                offset: offset.cast_signed().into(),
                size: size.into(),
                array: None,
            }),
            emulator::Place::Device(address) => self
                .outside_device(address)
                .or_else(|| self.nearest_data(address)),
        }
    }

    fn outside_device(&self, address: u64) -> Option<Place> {
        let whose = |data: &Range<u64>| {
            self.pointer_into(data, address)
                .map(|pointer| self.parameter(&pointer))
        };
        if self.memory.data_near(address).is_some() {
            None
        } else if address < NEAR_NULL {
            Some(Place::Null)
        } else if let Some(data) = self.memory.freed_at(address) {
            Some(Place::Freed {
                parameter: whose(&data),
                offset: offset_from(data.start, address),
                size: data.end - data.start,
            })
        } else {
            host_mapping(address).map(|mapping| Place::Host {
                parameter: whose(&mapping),
            })
        }
    }

    /// Among the arguments' buffers, and the data of the range that has the address.
    fn nearest_data(&self, address: u64) -> Option<Place> {
        let of_arguments = self
            .pointers()
            .filter_map(|pointer| self.memory.data_near(pointer.address));
        let data = of_arguments
            .chain(self.memory.data_near(address))
            .min_by_key(|data| distance(data, address));
        let data = data.filter(|data| distance(data, address) < NEAR_BUFFER)?;
        Some(if let Some(pointer) = self.pointer_into(&data, address) {
            let offset = offset_from(pointer.address, address);
            Place::Argument {
                parameter: self.parameter(&pointer),
                offset,
                size: data.end - pointer.address,
            }
        } else if let Some(variable) = self.variable_at(&data) {
            let offset = offset_from(self.symbolizer.base + variable.offset, address);
            Place::Variable {
                name: demangled(&variable.name).into_owned(),
                offset,
                size: variable.size,
            }
        } else {
            Place::Allocation {
                start: data.start,
                offset: offset_from(data.start, address),
                size: data.end - data.start,
            }
        })
    }
}

fn offset_from(start: u64, address: u64) -> i64 {
    address.wrapping_sub(start).cast_signed()
}
