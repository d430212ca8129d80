//! Puts compiled functions, variables, descriptors and metadata into a relocatable object.

mod data;
mod debug;
mod descriptors;
mod interface;
mod listing;

use std::cell::LazyCell;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavekit_assembler::relocation_kind;
use wavekit_formats::object::{
    Binding, Place, Relocation, SectionId, SectionKind, Symbol, SymbolId, SymbolKind, Visibility,
};
use wavekit_formats::{KernelDescriptor, Metadata, Object};
use wavekit_isa::{Inst, Opcode, encode};

pub(crate) use self::debug::Locator;
pub(crate) use self::listing::assembly_text;
use crate::module_passes::printf;
use crate::native::compiled::Compiled;
use crate::native::limits;
use crate::native::machine::Machine;
use crate::native::plan::ModulePlan;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{self as ir, Global, Linkage};

/// Where the hardware needs a kernel's code to start.
const KERNEL_ALIGN: u64 = 256;

/// What follows the code, on the processors that fetch whole cache lines beyond it.
struct Padding {
    word: u32,
    line_bytes: u64,
    bytes: u64,
}

impl Padding {
    fn of(machine: Machine) -> Option<Self> {
        let line_bytes = u64::from(machine.processor.instruction_cache_line());
        let (opcode, lines) = if machine.has(Opcode::s_code_end) {
            (Opcode::s_code_end, 3)
        } else if machine.processor.has_unified_registers() {
            (Opcode::s_nop, 16)
        } else {
            return None;
        };
        let mut word = Vec::new();
        encode(machine.dialect(), &Inst::with_simm16(opcode, 0))
            .ok()?
            .write_to(&mut word);
        Some(Self {
            word: u32::from_le_bytes(*word.first_chunk()?),
            line_bytes,
            bytes: lines * line_bytes,
        })
    }
}

pub(crate) struct Output<'a> {
    plan: &'a ModulePlan<'a>,
    functions: &'a [Compiled],
    pub object: Object<'static>,
    symbols: SecondaryMap<Global, Option<SymbolId>>,
    /// Those that only inline assembly names.
    outside_symbols: FxHashMap<&'a str, SymbolId>,
    /// Each kernel's symbol as it was before its descriptor was added, and that descriptor.
    descriptors: Vec<(Symbol<'static>, KernelDescriptor)>,
}

pub(crate) fn build_object<'a>(
    plan: &'a ModulePlan<'a>,
    functions: &'a [Compiled],
) -> Result<Output<'a>> {
    let module = plan.module;
    let options = plan.options;
    let object = Object::new(options.target, options.code_object_version);
    let mut output = Output {
        plan,
        functions,
        object,
        symbols: SecondaryMap::new(),
        outside_symbols: FxHashMap::default(),
        descriptors: Vec::new(),
    };
    let text = output.section(".text", SectionKind::Code);
    let globals = LazyCell::new(|| {
        let globals = module.globals.keys();
        globals
            .map(|global| (module.symbol_name(global), global))
            .collect::<FxHashMap<_, _>>()
    });
    for function in functions {
        let align = output.alignment_of(function);
        if align > limits::FUNCTION_ALIGN {
            let message = format!(
                "a function can be aligned to at most {} bytes",
                limits::FUNCTION_ALIGN
            );
            return invalid(module.globals[function.global].location, message);
        }
        let start = output.object[text].append(&function.listing.bytes, align);
        output.define(
            function.global,
            Place::Section {
                section: text,
                offset: start,
            },
            function.listing.bytes.len() as u64,
        );
        for (offset, reference) in &function.listing.relocations {
            let symbol = match globals.get(&reference.name) {
                Some(&global) => output.symbol(global),
                None => output.outside_symbol(&reference.name),
            };
            output.object[text].relocations.push(Relocation {
                offset: start + offset,
                kind: relocation_kind(reference.kind),
                symbol,
                addend: reference.addend,
            });
        }
    }
    if let Some(padding) = Padding::of(plan.machine).filter(|_| !functions.is_empty()) {
        let section = &mut output.object[text];
        let bytes =
            section.size().next_multiple_of(padding.line_bytes) - section.size() + padding.bytes;
        section.append(&padding.word.to_le_bytes().repeat(bytes as usize / 4), 4);
        section.align = section.align.max(padding.line_bytes);
    }
    output.add_variables()?;

    let mut metadata = Metadata::new(options.target, options.code_object_version);
    let formats = module
        .named_nodes(printf::FORMATS)
        .iter()
        .filter_map(|&node| module.node_text(node, 0));
    metadata.printf = formats.map(str::to_owned).collect();
    let kernels = descriptors::describe_kernels(plan, functions)?;
    let lookalikes: FxHashMap<&str, Global> = (module.globals.iter())
        .filter(|(_, data)| data.name.ends_with(".kd"))
        .map(|(global, data)| (data.name.as_str(), global))
        .collect();
    for (global, descriptor, kernel) in kernels {
        let lookalike = lookalikes.get(kernel.symbol.as_str()).copied();
        if let Some(clash) = lookalike
            .map(|global| &module.globals[global])
            .filter(|data| data.is_defined())
        {
            return invalid(
                clash.location,
                "this name is needed for a kernel's descriptor",
            );
        }
        let section = output.section(".rodata", SectionKind::ReadOnly);
        let symbol = output.symbol(global);
        output
            .descriptors
            .push((output.object[symbol].clone(), descriptor.clone()));
        output.object.add_descriptor(section, symbol, &descriptor);
        // A module may declare the descriptor, to refer to it.
        if let Some(declared) = lookalike.and_then(|global| output.symbols[global]) {
            output.object[declared] = output
                .object
                .symbols
                .pop()
                .expect("the descriptor's is the last");
        }
        metadata.kernels.push(kernel);
    }
    output.object.metadata = Some(metadata);
    output
        .object
        .add_interface(&interface::records(plan, functions));
    Ok(output)
}

impl<'a> Output<'a> {
    fn outside_symbol(&mut self, name: &'a str) -> SymbolId {
        *self.outside_symbols.entry(name).or_insert_with(|| {
            self.object.add_symbol(Symbol {
                name: name.to_owned().into(),
                binding: Binding::Global,
                ..Symbol::default()
            })
        })
    }

    fn alignment_of(&self, function: &Compiled) -> u64 {
        let least = if function.kernel.is_some() {
            KERNEL_ALIGN
        } else {
            4
        };
        self.plan.module.globals[function.global]
            .align
            .map_or(0, u64::from)
            .max(least)
    }

    fn section(&mut self, name: &str, kind: SectionKind) -> SectionId {
        let known = self
            .object
            .sections
            .iter()
            .position(|section| section.name == name && section.kind == kind);
        known.map_or_else(
            || self.object.add_section(name.to_owned(), kind),
            |index| SectionId(index as u32),
        )
    }

    /// The symbol of a global, undefined until `define` says otherwise.
    fn symbol(&mut self, global: Global) -> SymbolId {
        let module = self.plan.module;
        let data = &module.globals[global];
        *self.symbols[global].get_or_insert_with(|| {
            let binding = match data.linkage {
                Linkage::Private | Linkage::Internal => Binding::Local,
                Linkage::External | Linkage::AvailableExternally | Linkage::Appending => {
                    Binding::Global
                }
                _ => Binding::Weak,
            };
            let visibility = match data.visibility {
                ir::Visibility::Default => Visibility::Default,
                ir::Visibility::Protected => Visibility::Protected,
                ir::Visibility::Hidden => Visibility::Hidden,
            };
            self.object.add_symbol(Symbol {
                name: module.symbol_name(global).into(),
                binding,
                visibility,
                ..Symbol::default()
            })
        })
    }

    fn define(&mut self, global: Global, place: Place, size: u64) {
        let symbol = self.symbol(global);
        let is_function = self.plan.module.globals[global].function().is_some();
        let symbol = &mut self.object[symbol];
        symbol.place = place;
        symbol.size = size;
        symbol.kind = if is_function {
            SymbolKind::Function
        } else {
            SymbolKind::Object
        };
    }
}
