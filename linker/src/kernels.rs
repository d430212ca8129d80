//! A kernel's descriptor and metadata, which must be changed together.

use wavekit_formats::KernelDescriptor;
use wavekit_formats::metadata::{Kernel, PackedArguments, ValueKind};
use wavekit_formats::object::Place;

use crate::files::File;
use crate::symbols::SymbolRef;
use wavekit_analysis::usage::ASSUMED_STACK;

type Bytes = [u8; KernelDescriptor::SIZE];

/// `None` where the symbol is not on 64 bytes of data, which the loader reports.
pub fn read_descriptor(files: &[File], symbol: SymbolRef) -> Option<KernelDescriptor> {
    let Place::Section { section, offset } = symbol.get(files).place else {
        return None;
    };
    let object = &files[symbol.file].object;
    Some(KernelDescriptor::from_bytes(
        object[section].data.get(offset as usize..)?.first_chunk()?,
        object.target,
    ))
}

/// Stores a changed [`read_descriptor`]. Bits that we have no field for stay as they are.
pub fn write_descriptor(files: &mut [File], symbol: SymbolRef, changed: &KernelDescriptor) {
    let (Some(old), Place::Section { section, offset }) =
        (read_descriptor(files, symbol), symbol.get(files).place)
    else {
        return;
    };
    let object = &mut files[symbol.file].object;
    let [old, new]: [Bytes; 2] =
        [&old, changed].map(|descriptor| descriptor.to_bytes(object.target));
    for (byte, (old, new)) in object[section].data.to_mut()[offset as usize..]
        .iter_mut()
        .zip(old.into_iter().zip(new))
    {
        *byte ^= old ^ new;
    }
}

/// Whether its compiler saw a call that it could not follow. That shows in the stack that it asked
/// for.
pub fn may_call_anything(kernel: &Kernel) -> bool {
    kernel.uses_dynamic_stack == Some(true) || kernel.private_segment_fixed_size >= ASSUMED_STACK
}

/// Arguments that cannot be read are left for the loader to report.
pub fn has_argument(arguments: PackedArguments, kinds: &[ValueKind]) -> bool {
    arguments.unpack().is_ok_and(|arguments| {
        arguments
            .iter()
            .any(|argument| kinds.contains(&argument.value_kind))
    })
}
