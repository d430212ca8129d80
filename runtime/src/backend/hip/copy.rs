//! The private copy of a code object that HIP is given.
//!
//! HIP rebuilds a kernel's arguments from the metadata, and gets OpenCL's wrong: it zeroes the
//! global offset and the queue, ignores the size of a local pointer, and misreads the output of
//! `printf`. So in the copy every byte that HIP alone cannot supply is a plain value, and arrives
//! as the loader laid it out.
//!
//! The copy has the same segments and debug information, but only the symbols that HIP needs, no
//! relocations, and the device's own target. So it does not matter whether the file was stripped,
//! is for a generic target, or is of a version that this HIP does not know: none of that changes
//! the code.

use std::borrow::Cow;
use std::collections::HashSet;

use object::read::elf::ElfFile64;
use object::write::elf::{ProgramHeader, SectionHeader};
use object::{LittleEndian, Object as _, ObjectSection as _, elf};
use wavekit_formats::code_object::Segment;
use wavekit_formats::elf_writer::{self, ENCODER, ElfWriter, SymbolTable, segment_of};
use wavekit_formats::metadata::{self, Argument, ValueKind};
use wavekit_formats::object::{
    Binding, Place, SectionId, SectionKind, Symbol, SymbolKind, Visibility,
};
use wavekit_formats::{CodeObject, KernelDescriptor, Metadata};
use wavekit_isa::{CodeObjectVersion, Target};
use wavekit_loader::{Image, Kernel, Program};

/// A variable over the whole image. It gives the load address, and HIP copies only to addresses
/// that it has been asked for.
pub const IMAGE: &str = "wavekit.image";

const PAGE_SIZE: u64 = 4096;

pub struct Copy {
    pub bytes: Vec<u8>,
    /// Where [`IMAGE`] starts.
    pub image_offset: u64,
    /// As HIP sees them, in the program's order.
    pub kernels: Vec<metadata::Kernel>,
}

pub fn make(
    file: &CodeObject,
    program: &Program,
    image: &Image,
    target: Target,
    version: CodeObjectVersion,
) -> Copy {
    write(Some(file), program, image.segments(), target, version)
}

/// A second descriptor for a kernel's code, which asks for this much private memory.
pub struct Alias<'a> {
    pub kernel: &'a Kernel,
    pub descriptor: [u8; KernelDescriptor::SIZE],
    pub private_bytes: u32,
}

/// A code object with nothing but these descriptors, which start the image, and then `rest`. Once it
/// is loaded, the entry of each must be pointed at some code.
pub fn make_aliases(
    aliases: &[Alias],
    rest: &[u8],
    target: Target,
    version: CodeObjectVersion,
) -> Copy {
    let kernels = aliases.iter().enumerate().map(|(index, alias)| {
        let metadata = metadata::Kernel {
            private_segment_fixed_size: alias.private_bytes,
            uses_dynamic_stack: None,
            ..alias.kernel.metadata.clone()
        };
        let fields = KernelDescriptor {
            private_segment_fixed_size: alias.private_bytes,
            uses_dynamic_stack: false,
            entry_offset: 0,
            ..alias.kernel.descriptor
        };
        Kernel::new(
            index,
            metadata,
            fields,
            (index * KernelDescriptor::SIZE) as u64,
        )
    });
    let program = Program {
        kernels: kernels.collect(),
        ..Program::default()
    };
    let mut contents: Vec<u8> = aliases.iter().flat_map(|alias| alias.descriptor).collect();
    contents.extend(rest);
    // ROCr asserts that an image starts at 0.
    let segment = Segment {
        address: 0,
        size: contents.len() as u64,
        data: &contents,
        writable: false,
    };
    write(None, &program, &[segment], target, version)
}

/// `file` has the debug information.
fn write(
    file: Option<&CodeObject>,
    program: &Program,
    segments: &[Segment],
    target: Target,
    version: CodeObjectVersion,
) -> Copy {
    let mut names = HashSet::from([IMAGE]);
    let kernels = program.kernels.iter().map(|kernel| {
        let name = kernel.metadata.name.as_str();
        // HIP reads meanings into some names, and refuses the whole module if two are the same.
        let is_special = ["\0", ".kd", ".managed", "wavekit."]
            .iter()
            .any(|part| name.contains(part));
        let is_plain = !name.is_empty() && !is_special && names.insert(name);
        describe(
            kernel,
            if is_plain {
                name.to_owned()
            } else {
                format!("wavekit.kernel.{}", kernel.index)
            },
        )
    });
    let metadata = Metadata {
        kernels: kernels.collect(),
        ..Metadata::new(target, version)
    };

    let mut writer = ElfWriter::new(segments.len() + 1);
    let mut headers: Vec<ProgramHeader> = Vec::new();
    for segment in segments {
        let (name, kind, access) = match segment.writable {
            true => (".data", SectionKind::Data, elf::PF_W),
            false => (".text", SectionKind::Code, elf::PF_X),
        };
        let header =
            elf_writer::section_header(kind, 1 << (segment.address | PAGE_SIZE).trailing_zeros());
        let section = writer.add(
            name,
            SectionHeader {
                sh_addr: segment.address,
                ..header
            },
            segment.data,
        );
        let header = segment_of(writer.header_mut(section), elf::PT_LOAD, elf::PF_R | access);
        headers.push(ProgramHeader {
            p_memsz: segment.size,
            ..header
        });
    }
    // The sections so far are the segments, numbered from 1.
    let section_at = |address| {
        segments
            .partition_point(|segment| segment.address <= address)
            .max(1) as u32
    };
    for (kernel, described) in program.kernels.iter().zip(&metadata.kernels) {
        let section = section_at(kernel.descriptor_offset);
        let start = kernel
            .descriptor_offset
            .wrapping_sub(segments[section as usize - 1].address) as usize;
        if let Some(descriptor) = writer
            .data_mut(section)
            .get_mut(start..)
            .and_then(<[u8]>::first_chunk_mut)
        {
            match_descriptor(descriptor, described);
        }
    }

    let note = SectionHeader {
        sh_flags: elf::SectionFlags(0),
        ..elf_writer::section_header(SectionKind::Note, 4)
    };
    let note = writer.add(".note", note, &elf_writer::note(&metadata.to_msgpack()));
    headers.push(segment_of(writer.header_mut(note), elf::PT_NOTE, elf::PF_R));
    if let Some(file) = file {
        copy_debug_sections(file, &mut writer);
    }

    let symbol = |name: &'_ str, kind, binding, offset, size| {
        let place = Place::Section {
            section: SectionId(section_at(offset)),
            offset,
        };
        Symbol {
            name: Cow::Owned(name.to_owned()),
            place,
            size,
            kind,
            binding,
            visibility: Visibility::Default,
        }
    };
    let image_offset = segments.first().map_or(0, |segment| segment.address);
    let image_end = segments
        .last()
        .map_or(0, |segment| segment.address + segment.size);
    let mut exported = vec![symbol(
        IMAGE,
        SymbolKind::Object,
        Binding::Global,
        image_offset,
        image_end - image_offset,
    )];
    for (kernel, described) in program.kernels.iter().zip(&metadata.kernels) {
        let descriptor = kernel.descriptor_offset;
        let global = Binding::Global;
        let entry = descriptor.wrapping_add_signed(kernel.descriptor.entry_offset);
        exported.push(symbol(
            &described.name,
            SymbolKind::Function,
            global,
            entry,
            0,
        ));
        exported.push(symbol(
            &described.symbol,
            SymbolKind::Object,
            global,
            descriptor,
            KernelDescriptor::SIZE as u64,
        ));
    }
    // ROCr reads the symbol table and HIP the dynamic one. The local symbols are for debuggers.
    let mut all = SymbolTable::default();
    let mut dynamic = SymbolTable::default();
    for function in &program.functions {
        all.push(
            &symbol(
                &function.name,
                SymbolKind::Function,
                Binding::Local,
                function.offset,
                function.size,
            ),
            |id| id.0,
        );
    }
    for symbol in &exported {
        all.push(symbol, |id| id.0);
        dynamic.push(symbol, |id| id.0);
    }
    let unloaded = |header| SectionHeader {
        sh_flags: elf::SectionFlags(0),
        ..header
    };
    writer.add(
        ".dynsym",
        unloaded(ENCODER.dynsym_section_header(writer.next_index() + 1, 1)),
        dynamic.entries(),
    );
    writer.add(
        ".dynstr",
        unloaded(ENCODER.dynstr_section_header()),
        dynamic.names(),
    );
    writer.add_symbol_table(&all);
    Copy {
        bytes: writer.finish(elf::ET_DYN, target, version, &headers),
        image_offset,
        kernels: metadata.kernels,
    }
}

/// Leaves out all that would make HIP check, change or run anything by itself. The loader and the
/// runtime do that.
fn describe(kernel: &Kernel, name: String) -> metadata::Kernel {
    let original = &kernel.metadata;
    let size = u32::try_from(kernel.argument_bytes).unwrap_or(0);
    metadata::Kernel {
        symbol: format!("{name}.kd"),
        name,
        args: cover(&original.args, size),
        kernarg_segment_size: size,
        kernarg_segment_align: original
            .kernarg_segment_align
            .clamp(16, 256)
            .next_power_of_two(),
        group_segment_fixed_size: kernel.fixed_lds(),
        private_segment_fixed_size: kernel.private_bytes(None),
        max_flat_workgroup_size: original.max_flat_workgroup_size.clamp(1, 1024),
        wavefront_size: original.wavefront_size,
        sgpr_count: original.sgpr_count,
        vgpr_count: original.vgpr_count,
        ..metadata::Kernel::default()
    }
}

/// The hidden arguments that only HIP has, and plain values over every other byte. No two overlap.
fn cover(arguments: &[Argument], size: u32) -> Vec<Argument> {
    let is_from_hip = |argument: &&Argument| match argument.value_kind {
        ValueKind::HiddenHostcallBuffer
        | ValueKind::HiddenHeapV1
        | ValueKind::HiddenMultigridSyncArg
        | ValueKind::HiddenQueuePtr => argument.size == 8,
        ValueKind::HiddenPrivateBase | ValueKind::HiddenSharedBase => argument.size == 4,
        _ => false,
    };
    let mut kept: Vec<&Argument> = arguments.iter().filter(is_from_hip).collect();
    kept.sort_by_key(|argument| argument.offset);
    let entry = |value_kind, offset, end: u32| Argument {
        value_kind,
        offset,
        size: end - offset,
        ..Argument::default()
    };
    let mut values = Vec::new();
    let mut hidden = Vec::new();
    let mut covered = 0;
    for argument in kept {
        let end = argument.offset.saturating_add(argument.size);
        if argument.offset >= covered && end <= size {
            values.push(entry(ValueKind::ByValue, covered, argument.offset));
            hidden.push(entry(argument.value_kind.clone(), argument.offset, end));
            covered = end;
        }
    }
    values.push(entry(ValueKind::ByValue, covered, size));
    values
        .into_iter()
        .filter(|value| value.size > 0)
        .chain(hidden)
        .collect()
}

/// Releases of HIP differ in whether they read the sizes here or in the metadata, and in what they
/// make of a dynamic stack. The private size already includes that stack.
fn match_descriptor(descriptor: &mut [u8; KernelDescriptor::SIZE], kernel: &metadata::Kernel) {
    const DYNAMIC_STACK: (usize, u8) = (57, 1 << 3);
    let sizes = [
        kernel.group_segment_fixed_size,
        kernel.private_segment_fixed_size,
        kernel.kernarg_segment_size,
    ];
    descriptor[..12].copy_from_slice(sizes.map(u32::to_le_bytes).as_flattened());
    descriptor[DYNAMIC_STACK.0] &= !DYNAMIC_STACK.1;
}

fn copy_debug_sections(file: &CodeObject, writer: &mut ElfWriter) {
    let Ok(file) = ElfFile64::<LittleEndian>::parse(file.bytes()) else {
        return;
    };
    for section in file.sections() {
        if let (Ok(name), Ok(data)) = (section.name(), section.data())
            && name.starts_with(".debug_")
        {
            let sh_flags =
                section.elf_section_header().sh_flags.get(LittleEndian) & elf::SHF_COMPRESSED;
            writer.add(
                name,
                SectionHeader {
                    sh_flags,
                    ..elf_writer::section_header(SectionKind::Unloaded, 8)
                },
                data,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_covered_once() {
        let at = |value_kind, offset, size| Argument {
            value_kind,
            offset,
            size,
            ..Argument::default()
        };
        let arguments = [
            at(ValueKind::DynamicSharedPointer, 0, 4),
            at(ValueKind::HiddenHeapV1, 24, 8),
            at(ValueKind::HiddenHostcallBuffer, 16, 8),
            at(ValueKind::HiddenQueuePtr, 28, 8),
            at(ValueKind::HiddenCompletionAction, 40, 8),
            at(ValueKind::HiddenSharedBase, 52, 4),
        ];
        let expected = [
            at(ValueKind::ByValue, 0, 16),
            at(ValueKind::ByValue, 32, 20),
            at(ValueKind::HiddenHostcallBuffer, 16, 8),
            at(ValueKind::HiddenHeapV1, 24, 8),
        ];
        assert_eq!(cover(&arguments, 52), expected);
        assert_eq!(cover(&[], 0), []);
    }
}
