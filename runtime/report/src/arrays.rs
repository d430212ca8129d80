//! The arrays of a kernel in LDS and private memory, and the gaps between them.

use std::collections::HashMap;

use wavekit_emulator::{Array, Layout};
use wavekit_formats::CodeObject;
use wavekit_formats::interface::{self, ArraySpace, Record};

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
