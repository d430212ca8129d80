//! Fills in the runtime handles of enqueued blocks.
//!
//! A kernel enqueues another through a 16-byte handle: the address of the child's descriptor, its scratch size and
//! its LDS size. Compilers leave the handle empty for the runtime to fill, and only AMD's CLR does. They also disagree
//! on where it is: LLVM 15 has it in `.bss`, 19 in `.rodata`, 22 in a section of its own, and older IR leaves it
//! undefined. All agree that the child's `.device_enqueue_symbol` names it. So each such name gets a new definition
//! in writable data, with the sizes in place and a relocation for the address, which any loader gets right.

use rustc_hash::FxHashMap;
use wavekit_formats::metadata::Kernel;
use wavekit_formats::object::{Binding, Place, Relocation, RelocationKind, SectionKind, Symbol, SymbolKind};

use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};
use crate::{Error, Warning};

pub fn define<'a>(
    files: &mut [File<'a>],
    symbols: &mut Symbols<'a>,
    kernels: &[Kernel],
    descriptors: &[SymbolRef],
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    let mut owners: FxHashMap<&str, &Kernel> = FxHashMap::default();
    for (kernel, descriptor) in kernels.iter().zip(descriptors) {
        let Some(name) = &kernel.device_enqueue_symbol else { continue };
        if let Some(owner) = owners.get(name.as_str()) {
            let (first, second) = (owner.name.clone(), kernel.name.clone());
            warnings.push(Warning::SharedHandle { handle: name.clone(), first, second });
            continue;
        }
        owners.insert(name, kernel);

        let file = &mut files[descriptor.file];
        let is_local = |symbol: &Symbol| symbol.binding == Binding::Local && symbol.name == **name;
        if symbols.lookup(name).is_none() && file.object.symbols.iter().any(is_local) {
            return Err(Error::LocalHandle { file: file.name.to_string(), name: name.clone() });
        }
        let words = [0, 0, kernel.private_segment_fixed_size, kernel.group_segment_fixed_size].map(u32::to_le_bytes);
        let section = file.object.add_section(".data", SectionKind::Data);
        let offset = file.object[section].append(words.as_flattened(), 8);
        let address = Relocation { offset, kind: RelocationKind::Abs64, symbol: descriptor.symbol, addend: 0 };
        file.object[section].relocations.push(address);
        let handle = Symbol {
            name: name.clone().into(),
            place: Place::Section { section, offset },
            size: size_of_val(&words) as u64,
            kind: SymbolKind::Object,
            ..Symbol::default()
        };
        symbols.redefine(files, descriptor.file, handle);
    }
    Ok(())
}
