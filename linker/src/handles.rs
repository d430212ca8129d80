//! Fills in the runtime handles of enqueued blocks.
//!
//! A kernel enqueues another through a 16-byte handle: the address of the child's descriptor, its
//! scratch size and its LDS size. Compilers leave the handle empty for the runtime to fill, and
//! only AMD's CLR does. They also disagree on where it is: LLVM 15 has it in `.bss`, 19 in
//! `.rodata`, 22 in a section of its own, and older IR leaves it undefined. All agree that the
//! child's `.device_enqueue_symbol` names it. So each such name gets a new definition in writable
//! data, with the sizes in place and a relocation for the address, which any loader gets right.

use rustc_hash::{FxHashMap, FxHashSet};
use wavekit_formats::metadata::Kernel;
use wavekit_formats::object::{
    Binding, Place, Relocation, RelocationKind, SectionId, SectionKind, Symbol, SymbolKind,
};

use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};
use crate::{Error, Warning};

const SIZE: u64 = 16;
const SIZES_AT: usize = 8;

/// A handle, which has a section to itself.
pub struct Handle {
    kernel: usize,
    file: usize,
    section: SectionId,
}

/// A block is private to its source, but its symbols are global, and named after the function that
/// it is in. So two sources that each have a static function of one name can clash. The later one's
/// block gets a suffix.
pub fn rename_clashing_blocks(files: &mut [File]) {
    let mut taken = FxHashSet::default();
    for (index, file) in files.iter_mut().enumerate() {
        let is_strong = |symbol: &&Symbol| symbol.binding == Binding::Global;
        let mut strong = None;
        let mut new_names = FxHashMap::default();
        for kernel in &mut file.outline.metadata.kernels {
            let Some(handle) = &mut kernel.device_enqueue_symbol else {
                continue;
            };
            let strong: &FxHashSet<&str> = strong.get_or_insert_with(|| {
                file.object
                    .symbols
                    .iter()
                    .filter(is_strong)
                    .map(|symbol| &*symbol.name)
                    .collect()
            });
            if !strong.contains(kernel.name.as_str()) || taken.insert(kernel.name.clone()) {
                continue;
            }
            let old = kernel.name.clone();
            for name in [&mut kernel.name, &mut kernel.symbol, handle] {
                let new = match name.strip_prefix(&old) {
                    Some(ending) => format!("{old}.in.{index}{ending}"),
                    None => format!("{name}.in.{index}"),
                };
                new_names.insert(std::mem::replace(name, new.clone()), new);
            }
        }
        for symbol in file
            .object
            .symbols
            .iter_mut()
            .filter(|_| !new_names.is_empty())
        {
            if let Some(new) = new_names.get(&*symbol.name) {
                symbol.name = new.clone().into();
            }
        }
    }
}

pub fn define<'a>(
    files: &mut [File<'a>],
    symbols: &mut Symbols<'a>,
    kernels: &[Kernel],
    descriptors: &[SymbolRef],
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Handle>, Error> {
    let mut handles = Vec::new();
    let mut owners: FxHashMap<&str, &Kernel> = FxHashMap::default();
    for (index, (kernel, descriptor)) in kernels.iter().zip(descriptors).enumerate() {
        let Some(name) = &kernel.device_enqueue_symbol else {
            continue;
        };
        if let Some(owner) = owners.get(name.as_str()) {
            let first = owner.name.clone();
            let second = kernel.name.clone();
            warnings.push(Warning::SharedHandle {
                handle: name.clone(),
                first,
                second,
            });
            continue;
        }
        owners.insert(name, kernel);

        let file = &mut files[descriptor.file];
        let is_local = |symbol: &Symbol| symbol.binding == Binding::Local && symbol.name == **name;
        if symbols.lookup(name).is_none() && file.object.symbols.iter().any(is_local) {
            return Err(Error::LocalHandle {
                file: file.name.to_string(),
                name: name.clone(),
            });
        }
        let section = file.object.add_section(".data", SectionKind::Data);
        let offset = file.object[section].append_zeros(SIZE, 8);
        let address = Relocation {
            offset,
            kind: RelocationKind::Abs64,
            symbol: descriptor.symbol,
            addend: 0,
        };
        file.object[section].relocations.push(address);
        let handle = Symbol {
            name: name.clone().into(),
            place: Place::Section { section, offset },
            size: SIZE,
            kind: SymbolKind::Object,
            ..Symbol::default()
        };
        symbols.redefine(files, descriptor.file, handle);
        handles.push(Handle {
            kernel: index,
            file: descriptor.file,
            section,
        });
    }
    Ok(handles)
}

/// Comes apart from [`define`], since linking can raise the sizes.
pub fn store_sizes(files: &mut [File], handles: &[Handle], kernels: &[Kernel]) {
    for &Handle {
        kernel,
        file,
        section,
    } in handles
    {
        let sizes = [
            kernels[kernel].private_segment_fixed_size,
            kernels[kernel].group_segment_fixed_size,
        ];
        files[file].object[section].data.to_mut()[SIZES_AT..]
            .copy_from_slice(sizes.map(u32::to_le_bytes).as_flattened());
    }
}
