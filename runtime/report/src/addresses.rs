//! Says what an address is part of, or what the kernel was probably after.

use std::ops::Range;

use wavekit_emulator::Place;
use wavekit_formats::metadata::{self, ValueKind};
use wavekit_loader::NamedRange;

use crate::guide::is_programs;
use crate::{Explainer, demangled};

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
    data.start.saturating_sub(address).max(address.saturating_add(1).saturating_sub(data.end))
}

/// The mapping of this process that holds the address, where the system lists them.
fn host_mapping(address: u64) -> Option<Range<u64>> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let range = |line: &str| {
        let (range, _) = line.split_once(' ').filter(|(_, permissions)| permissions.starts_with('r'))?;
        let (start, end) = range.split_once('-')?;
        Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
    };
    maps.lines().filter_map(range).find(|range| range.contains(&address))
}

impl Explainer<'_> {
    fn pointers(&self) -> impl Iterator<Item = Pointer<'_>> {
        let explicit = self.root.metadata.args.iter().filter(|slot| !slot.value_kind.is_hidden());
        explicit.enumerate().filter_map(|(index, slot)| {
            let bytes = self.arguments.get(slot.offset as usize..)?.first_chunk()?;
            let is_pointer = slot.value_kind == ValueKind::GlobalBuffer && slot.size == 8;
            is_pointer.then(|| Pointer { index, slot, address: u64::from_le_bytes(*bytes) })
        })
    }

    fn name(&self, pointer: &Pointer) -> String {
        let entry =
            (self.guide.base + self.root.descriptor_offset).wrapping_add_signed(self.root.descriptor.entry_offset);
        let name = pointer.slot.name.clone().or_else(|| self.guide.parameter(entry, pointer.index));
        // clang adds this to the name of a pointer that HIP passes as one to global memory.
        let name = name.map(|name| format!(" (`{}`)", name.trim_end_matches(".coerce")));
        format!("argument {}{}", pointer.index, name.unwrap_or_default())
    }

    /// The argument that points into `data`, closest below the address if there are several.
    fn pointer_into(&self, data: &Range<u64>, address: u64) -> Option<Pointer<'_>> {
        let inside = self.pointers().filter(|pointer| data.contains(&pointer.address) || pointer.address == data.start);
        inside.min_by_key(|pointer| address.wrapping_sub(pointer.address))
    }

    /// Whether the address is in a variable, or in a buffer that an argument or a member of one points to.
    pub(crate) fn is_given(&self, address: u64) -> bool {
        let Some(data) = self.memory.data_near(address) else { return false };
        let slots = self.root.metadata.args.iter();
        let slots = slots.filter(|slot| matches!(slot.value_kind, ValueKind::GlobalBuffer | ValueKind::ByValue));
        let fields = slots.filter_map(|slot| self.arguments.get(slot.offset as usize..)?.get(..slot.size as usize));
        let mut words = fields.flat_map(|field| field.as_chunks().0).map(|&bytes| u64::from_le_bytes(bytes));
        words.any(|word| data.contains(&word)) || self.variable_at(&data).is_some()
    }

    /// The variable that is `data`, or else the one that ends where it begins.
    fn variable_at(&self, data: &Range<u64>) -> Option<&NamedRange> {
        let variables = || self.guide.program.variables.iter().filter(|variable| is_programs(variable));
        let start = data.start.wrapping_sub(self.guide.base);
        let own = variables().find(|variable| variable.offset == start);
        own.or_else(|| variables().find(|variable| variable.offset + variable.size == start))
    }

    /// Whether the address is known to be in a buffer of numbers, or of vectors that fill their size.
    pub(crate) fn holds_no_padding(&self, address: u64) -> bool {
        const NUMBERS: &str = "char uchar short ushort int uint long ulong half float double";
        let pointer = self.memory.data_near(address).and_then(|data| self.pointer_into(&data, address));
        let element = pointer.and_then(|pointer| pointer.slot.type_name.as_deref()?.strip_suffix('*'));
        let number = element.filter(|name| !name.ends_with('3')).map(|name| name.trim_end_matches(char::is_numeric));
        number.is_some_and(|number| NUMBERS.split(' ').any(|known| known == number))
    }

    pub(crate) fn describe(&self, place: Place) -> Option<String> {
        let address = match place {
            Place::Device(address) => address,
            Place::Lds { offset, size } => {
                return Some(format!("that is byte {} of the group's {size} bytes of LDS", offset.cast_signed()));
            }
            Place::Private { offset, size } => {
                return Some(format!(
                    "that is byte {} of the work-item's {size} bytes of private memory",
                    offset as i32
                ));
            }
        };
        let byte = |start: u64| address.wrapping_sub(start) as i64;
        let around = self.memory.data_near(address);
        if around.is_none() {
            let whose = |data: &Range<u64>| self.pointer_into(data, address).map(|pointer| self.name(&pointer));
            if address < NEAR_NULL {
                return Some("that looks like a null pointer".to_owned());
            } else if let Some(data) = self.memory.freed_at(address) {
                let (name, size) = (whose(&data).map(|name| name + ", ").unwrap_or_default(), data.end - data.start);
                return Some(format!(
                    "that is byte {} of {name}a buffer of {size} bytes that has been freed",
                    byte(data.start)
                ));
            } else if let Some(mapping) = host_mapping(address) {
                let from = whose(&mapping).map(|name| format!("; {name} is a host pointer")).unwrap_or_default();
                return Some(format!("that is the host's memory, which the device cannot reach{from}"));
            }
        }
        let of_arguments = self.pointers().filter_map(|pointer| self.memory.data_near(pointer.address));
        let data = of_arguments.chain(around).min_by_key(|data| distance(data, address));
        let data = data.filter(|data| distance(data, address) < NEAR_BUFFER)?;
        Some(match (self.pointer_into(&data, address), self.variable_at(&data)) {
            (Some(pointer), _) => {
                let size = data.end - pointer.address;
                format!("that is byte {} of {}, a buffer of {size} bytes", byte(pointer.address), self.name(&pointer))
            }
            (_, Some(variable)) => {
                let name = demangled(&variable.name);
                format!(
                    "that is byte {} of `{name}`, a variable of {} bytes",
                    byte(self.guide.base + variable.offset),
                    variable.size
                )
            }
            _ => {
                format!("that is byte {} of the {} bytes at {:#x}", byte(data.start), data.end - data.start, data.start)
            }
        })
    }
}
