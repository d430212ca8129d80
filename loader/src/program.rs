//! A linked code object as a device sees it: one image to copy and relocate, and the kernels
//! within.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use wavekit_formats::code_object::{DynamicRelocation, Segment};
use wavekit_formats::interface::{self, Record};
use wavekit_formats::launch_list::MARK_SUFFIX;
use wavekit_formats::metadata::{self, KernelKind, ValueKind};
use wavekit_formats::object::{Place, RelocationKind, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, FormatError, KernelDescriptor, NumberType};

use crate::parameter::Parameter;
use crate::{LoadError, NoSuchKernel};

/// What is kept of a code object after loading. Offsets count from the load address.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub kernels: Vec<Kernel>,
    pub functions: Vec<NamedRange>,
    pub variables: Vec<NamedRange>,
    /// The formats of `printf`, as the metadata has them.
    pub printf: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub metadata: metadata::Kernel,
    pub descriptor: KernelDescriptor,
    pub descriptor_offset: u64,
    /// Its place in [`Program::kernels`].
    pub index: usize,
    /// With the hidden ones, and rounded up to whole words, since HIP drops the last bytes
    /// otherwise.
    pub argument_bytes: u64,
    pub children: Children,
    /// Places in the metadata's arguments. Unused hidden ones stay zero, and are left out.
    pub(crate) explicit: Vec<usize>,
    pub(crate) hidden: Vec<usize>,
    /// What its compiler recorded about its explicit arguments, if anything.
    pub(crate) recorded_types: Vec<Option<NumberType>>,
    pub(crate) parameters: OnceLock<Vec<Parameter>>,
}

/// Where a kernel leaves the kernels that it launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Children {
    /// It launches none.
    None,
    /// In a device queue, as OpenCL does.
    InQueue,
    /// In a launch list, as HIP does.
    InList,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedRange {
    pub name: String,
    pub offset: u64,
    pub size: u64,
}

impl Program {
    pub fn read(file: &CodeObject) -> Result<Program, LoadError> {
        if !file.is_linked() {
            return Err(LoadError::NotLinked);
        }
        let symbols = file.symbols()?;
        let size = file
            .segments()?
            .last()
            .map_or(0, |segment| segment.address + segment.size);
        let placed = |kind| {
            symbols
                .iter()
                .filter(move |symbol| symbol.kind == kind)
                .filter_map(move |symbol| match symbol.place {
                    Place::Section { offset, .. } if offset.saturating_add(symbol.size) <= size => {
                        Some((symbol, offset))
                    }
                    _ => None,
                })
        };
        let data: HashMap<&str, (&Symbol, u64)> = placed(SymbolKind::Object)
            .map(|entry| (&*entry.0.name, entry))
            .collect();
        let mut recorded = recorded_types(file);
        let marked: HashSet<&str> = data
            .keys()
            .filter_map(|name| name.strip_suffix(MARK_SUFFIX))
            .collect();
        let read_kernel = |(index, metadata): (usize, metadata::Kernel)| {
            let found = data.get(metadata.symbol.as_str());
            match found.and_then(|&(symbol, offset)| {
                Some((file.symbol_data(symbol)?.try_into().ok()?, offset))
            }) {
                Some((bytes, offset)) => {
                    let recorded_types =
                        recorded.remove(metadata.name.as_str()).unwrap_or_default();
                    let descriptor = KernelDescriptor::from_bytes(bytes, file.target());
                    let is_marked = marked.contains(metadata.name.as_str());
                    let kernel = Kernel::new(index, metadata, descriptor, offset);
                    Ok(Kernel {
                        recorded_types,
                        children: if is_marked {
                            Children::InList
                        } else {
                            kernel.children
                        },
                        ..kernel
                    })
                }
                None => Err(LoadError::NoDescriptor {
                    kernel: metadata.name,
                    symbol: metadata.symbol,
                }),
            }
        };
        let range = |(symbol, offset): (&Symbol, u64)| NamedRange {
            name: symbol.name.to_string(),
            offset,
            size: symbol.size,
        };
        let metadata = file.metadata()?.unwrap_or_default();
        Ok(Program {
            printf: metadata.printf,
            kernels: metadata
                .kernels
                .into_iter()
                .enumerate()
                .map(read_kernel)
                .collect::<Result<_, _>>()?,
            functions: placed(SymbolKind::Function).map(range).collect(),
            variables: placed(SymbolKind::Object).map(range).collect(),
        })
    }

    /// The index of the kernel of that name.
    pub fn find_kernel(&self, name: &str) -> Result<usize, NoSuchKernel> {
        let names = || {
            self.kernels
                .iter()
                .map(|kernel| kernel.metadata.name.as_str())
        };
        names()
            .position(|kernel| kernel == name)
            .ok_or_else(|| NoSuchKernel::new(name, names()))
    }

    pub fn function_at(&self, offset: u64) -> Option<&NamedRange> {
        self.functions
            .iter()
            .find(|function| offset.wrapping_sub(function.offset) < function.size)
    }
}

/// By the kernel's name. Where linked objects disagree about a name, nothing is known.
fn recorded_types<'a>(file: &CodeObject<'a>) -> HashMap<&'a str, Vec<Option<NumberType>>> {
    let mut recorded = HashMap::new();
    for record in interface::of_file(file.elf()) {
        if let Record::Parameters { kernel, types } = record {
            let known = recorded.entry(kernel).or_insert_with(|| types.clone());
            if *known != types {
                known.clear();
            }
        }
    }
    recorded
}

impl Kernel {
    pub fn new(
        index: usize,
        metadata: metadata::Kernel,
        descriptor: KernelDescriptor,
        descriptor_offset: u64,
    ) -> Kernel {
        let ends = metadata
            .args
            .iter()
            .map(|slot| u64::from(slot.offset) + u64::from(slot.size));
        let argument_bytes = ends
            .fold(metadata.kernarg_segment_size.into(), u64::max)
            .next_multiple_of(4);
        let reaches_queue = metadata.args.iter().any(|slot| {
            matches!(
                slot.value_kind,
                ValueKind::HiddenDefaultQueue
                    | ValueKind::HiddenCompletionAction
                    | ValueKind::Queue
            )
        });
        let kind = |place: usize| &metadata.args[place].value_kind;
        let (hidden, explicit) = (0..metadata.args.len())
            .filter(|&place| *kind(place) != ValueKind::HiddenNone)
            .partition(|&place| kind(place).is_hidden());
        Kernel {
            metadata,
            descriptor,
            descriptor_offset,
            index,
            argument_bytes,
            children: if reaches_queue {
                Children::InQueue
            } else {
                Children::None
            },
            explicit,
            hidden,
            recorded_types: Vec::new(),
            parameters: OnceLock::new(),
        }
    }

    /// Init kernels run once after loading and fini kernels once before unloading, as a single
    /// work-item.
    pub fn kind(&self) -> &KernelKind {
        self.metadata.kind.as_ref().unwrap_or(&KernelKind::Normal)
    }
}

/// The bytes of a code object in memory, before they have an address.
pub struct Image<'a> {
    segments: Vec<Segment<'a>>,
    fixups: Vec<Fixup>,
}

struct Fixup {
    offset: usize,
    kind: RelocationKind,
    value: u64,
    adds_base: bool,
}

impl<'a> Image<'a> {
    pub fn read(file: &CodeObject<'a>) -> Result<Image<'a>, LoadError> {
        let mut image = Image {
            segments: file.segments()?,
            fixups: Vec::new(),
        };
        for DynamicRelocation {
            address,
            kind,
            symbol,
            addend,
        } in file.dynamic_relocations()?
        {
            if address.saturating_add(kind.size() as u64) > image.size() {
                return Err(FormatError::Damaged(format!(
                    "the relocation at {address:#x} lies outside the image"
                ))
                .into());
            }
            let (origin, adds_base) = match symbol {
                _ if kind == RelocationKind::Relative64 => (0, true),
                None => (0, false),
                Some(Symbol {
                    place: Place::Section { offset, .. },
                    ..
                }) => (offset, true),
                Some(Symbol {
                    place: Place::Absolute(value),
                    ..
                }) => (value, false),
                // AMD's loader refuses these too, even weak ones.
                Some(symbol) => return Err(LoadError::Undefined(symbol.name.into_owned())),
            };
            image.fixups.push(Fixup {
                offset: address as usize,
                kind,
                value: origin.wrapping_add_signed(addend),
                adds_base,
            });
        }
        Ok(image)
    }

    pub fn size(&self) -> u64 {
        self.segments
            .last()
            .map_or(0, |segment| segment.address + segment.size)
    }

    /// Fills zeroed memory of at least [`Image::size`] bytes, which the device will see at `base`.
    pub fn write(&self, memory: &mut [u8], base: u64) {
        for segment in &self.segments {
            memory[segment.address as usize..][..segment.data.len()].copy_from_slice(segment.data);
        }
        for (offset, bytes) in self.relocations(base) {
            memory[offset as usize..][..bytes.len()].copy_from_slice(&bytes);
        }
    }

    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
    }

    /// What to write where once the image lies at `base`. Fields that follow each other are joined.
    pub fn relocations(&self, base: u64) -> Vec<(u64, Vec<u8>)> {
        let mut runs: Vec<(u64, Vec<u8>)> = Vec::new();
        for fixup in &self.fixups {
            let offset = fixup.offset as u64;
            let mut field = [0; 8];
            // At load time the ABI has a 32-bit field take the low half, whether or not the rest is
            // zero.
            _ = fixup.kind.store(
                &mut field,
                fixup
                    .value
                    .wrapping_add(if fixup.adds_base { base } else { 0 }),
            );
            let field = &field[..fixup.kind.size()];
            match runs.last_mut() {
                Some((start, bytes)) if *start + bytes.len() as u64 == offset => {
                    bytes.extend(field)
                }
                _ => runs.push((offset, field.to_vec())),
            }
        }
        runs
    }
}
