//! The arrays of a kernel in LDS and private memory, and the gaps between them.

use std::collections::HashMap;

use wavekit_emulator::{Array, Layout};
use wavekit_formats::CodeObject;
use wavekit_formats::interface::{self, ArraySpace, Record};
use wavekit_loader::Kernel;

use crate::finding::{InArray, Place};
use crate::symbolizer::Symbolizer;

#[derive(Clone, Default)]
pub struct Layouts {
    pub lds: Layout,
    pub private: Layout,
}

/// What our compiler has recorded of the gaps that it left, by the kernel's name.
pub fn recorded(file: &CodeObject) -> HashMap<String, Layouts> {
    let mut kernels = HashMap::<String, Layouts>::new();
    for record in interface::of_file(file.elf()) {
        let Record::Array {
            kernel,
            space,
            name,
            bytes,
            with_gaps,
        } = record
        else {
            continue;
        };
        let layouts = kernels.entry(kernel.to_owned()).or_default();
        let layout = match space {
            ArraySpace::Lds => &mut layouts.lds,
            ArraySpace::Private => &mut layouts.private,
        };
        // Two objects may both define an inline kernel, and then both describe it.
        if layout.arrays.iter().all(|known| known.bytes != bytes) {
            layout
                .gaps
                .extend([with_gaps.start..bytes.start, bytes.end..with_gaps.end]);
            let name = name.to_owned();
            layout.arrays.push(Array { name, bytes });
        }
    }
    kernels
}

impl Symbolizer {
    /// Adds to a place the array that it is in, or that it has overrun. `entry` is where the kernel starts.
    pub(crate) fn with_array(&self, kernel: &Kernel, entry: u64, mut place: Place) -> Place {
        let layouts = self.layouts.get(&kernel.metadata.name);
        match &mut place {
            Place::Lds { offset, array, .. } => {
                *array = layouts.and_then(|layouts| among_gaps(&layouts.lds, *offset));
            }
            Place::Private {
                offset,
                size,
                array,
            } => {
                *array = match layouts.filter(|layouts| !layouts.private.arrays.is_empty()) {
                    Some(layouts) => among_gaps(&layouts.private, *offset),
                    None => (self.frame_arrays(entry))
                        .and_then(|arrays| in_frame(&arrays, *offset, *size)),
                };
            }
            _ => {}
        }
        place
    }
}

fn from_start_of(array: &Array, offset: i64) -> InArray {
    InArray {
        name: array.name.clone(),
        offset: offset - i64::from(array.bytes.start),
    }
}

fn among_gaps(Layout { arrays, gaps }: &Layout, offset: i64) -> Option<InArray> {
    let byte = u32::try_from(offset).ok()?;
    let mut known = arrays.iter().map(|array| &array.bytes).chain(gaps);
    known.find(|bytes| bytes.contains(&byte))?;
    let distance = |array: &&Array| {
        (array.bytes.start.saturating_sub(byte)).max((byte + 1).saturating_sub(array.bytes.end))
    };
    Some(from_start_of(arrays.iter().min_by_key(distance)?, offset))
}

/// A byte past the end of private memory goes with an array that ends just before that.
fn in_frame(arrays: &[Array], offset: i64, size: u64) -> Option<InArray> {
    const MOST_PADDING: u64 = 16;
    let byte = u32::try_from(offset).ok()?;
    let mut found = arrays.iter().filter(|array| match u64::from(byte) < size {
        true => array.bytes.contains(&byte),
        false => u64::from(array.bytes.end) + MOST_PADDING >= size,
    });
    // Arrays that are not in use at the same time may share their bytes.
    let only = found.next().filter(|_| found.next().is_none())?;
    Some(from_start_of(only, offset))
}
