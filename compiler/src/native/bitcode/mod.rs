//! Takes what a module calls from ROCm's device libraries, which are bitcode.
//!
//! Only the functions that are wanted are decoded. They are written out as IR text, so that the one parser and verifier
//! serve for them too. Attributes and metadata are hints there, and are left out, but for what atomics promise.

mod attachments;
mod constants;
mod function;
mod stream;
mod types;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use self::constants::{Printer, Value, read_constants};
use self::stream::{Block, Item, Presets, Reader, Record};
use self::types::{Shape, Type, list, read_types};
use super::attributes::DenormalModes;
use super::ir::Module;
use super::machine::Machine;
use super::problem::{Result, invalid};
use crate::Options;
use crate::clang::device_libs;

const FILES: [&str; 2] = ["ocml.bc", "ockl.bc"];
const PREFIXES: [&str; 2] = ["__ocml_", "__ockl_"];

// Kinds of blocks.
const PRESETS: u64 = 0;
const MODULE: u64 = 8;
const CONSTANTS: u64 = 11;
const FUNCTION: u64 = 12;
const METADATA: u64 = 15;
const ATTACHMENTS: u64 = 16;
const TYPES: u64 = 17;
const METADATA_KINDS: u64 = 22;
const NAMES: u64 = 23;
const SCOPES: u64 = 26;

enum Definition {
    Variable { ty: Type, space: u64, is_constant: bool, initializer: Option<u64>, align: u64 },
    Function { ty: Type, body: Option<Block> },
    Alias(u64),
}

struct Symbol {
    name: String,
    definition: Definition,
}

/// One file, with all but its functions' bodies decoded.
#[derive(Default)]
struct Library {
    bytes: Vec<u8>,
    presets: Presets,
    types: Vec<Type>,
    symbols: Vec<Symbol>,
    /// The symbols' addresses, then the constants.
    values: Vec<(Type, Value)>,
    scopes: Vec<String>,
    metadata: Option<Block>,
    metadata_kinds: FxHashMap<u64, String>,
    defined: FxHashMap<String, usize>,
}

impl Library {
    fn read(bytes: Vec<u8>, label: &str) -> Option<Self> {
        let (mut top, mut module, mut library) = (Reader::new(&bytes)?, None, Self::default());
        let names = loop {
            match top.next()? {
                Item::Block(block) if block.kind == MODULE => module = Some(block),
                Item::Block(block) if block.kind == NAMES => {
                    let mut table = Reader::within(&bytes, block, &library.presets);
                    break table.next().map(|_| table.blob)?;
                }
                _ => {}
            }
        };
        let (mut reader, mut bodies) = (Reader::within(&bytes, module?, &library.presets), Vec::new());
        let mut with_bodies = Vec::new();
        loop {
            match reader.next()? {
                Item::End => break,
                Item::Record(record) => library.add_symbol(&record, names, label, &mut with_bodies)?,
                Item::Block(block) => {
                    let mut inner = Reader::within(&bytes, block, &library.presets);
                    match block.kind {
                        PRESETS => library.presets = inner.presets()?,
                        TYPES => library.types = read_types(&inner.records()?)?,
                        CONSTANTS => read_constants(inner.records()?, &library.types, &mut library.values)?,
                        SCOPES => library.scopes = inner.records()?.iter().map(|name| text_of(&name.fields)).collect(),
                        METADATA => library.metadata = Some(block),
                        METADATA_KINDS => {
                            for record in inner.records()? {
                                let (&kind, name) = record.fields.split_first()?;
                                library.metadata_kinds.insert(kind, text_of(name));
                            }
                        }
                        FUNCTION => bodies.push(block),
                        _ => {}
                    }
                }
            }
        }
        for (index, block) in with_bodies.into_iter().zip(bodies) {
            if let Definition::Function { body, .. } = &mut library.symbols[index].definition {
                *body = Some(block);
            }
        }
        Some(Self { bytes, ..library })
    }

    fn add_symbol(&mut self, record: &Record, names: &[u8], label: &str, with_bodies: &mut Vec<usize>) -> Option<()> {
        const LOCAL_LINKAGES: [u64; 2] = [3, 9];
        let (index, get) = (self.symbols.len(), |ty: u64| self.types.get(ty as usize).cloned());
        let (definition, space, is_defined, linkage) = match (record.code, &record.fields[..]) {
            (7, &[_, _, ty, flags, initializer, linkage, align, ..]) => {
                let (space, is_constant, initializer) = (flags >> 2, flags & 1 == 1, initializer.checked_sub(1));
                let variable = Definition::Variable { ty: get(ty)?, space, is_constant, initializer, align };
                (variable, space, initializer.is_some(), linkage)
            }
            (8, &[_, _, ty, _, is_declaration, linkage, ..]) => {
                with_bodies.extend((is_declaration == 0).then_some(index));
                (Definition::Function { ty: get(ty)?, body: None }, 0, is_declaration == 0, linkage)
            }
            (14, &[_, _, _, space, target, linkage, ..]) => (Definition::Alias(target), space, true, linkage),
            _ => return Some(()),
        };
        let name = names.get(record.fields[0] as usize..)?.get(..record.fields[1] as usize)?;
        let mut name = String::from_utf8_lossy(name).into_owned();
        if LOCAL_LINKAGES.contains(&linkage) {
            name = format!("{label}.{index}.{name}");
        }
        self.defined.extend(is_defined.then(|| (name.clone(), index)));
        self.symbols.push(Symbol { name, definition });
        self.values.push((Type::pointer(space), Value::Symbol(index)));
        Some(())
    }

    /// Writes a symbol's definition or declaration, and returns the symbols that it mentions.
    fn write(&self, index: usize, out: &mut String) -> Option<Vec<usize>> {
        let (Symbol { name, definition }, mut printer) = (&self.symbols[index], Printer::new(self));
        match definition {
            Definition::Variable { ty, space, is_constant, initializer, align } => {
                let (linkage, value) = match initializer {
                    Some(initializer) => ("internal", printer.value(*initializer)?),
                    None => ("external", String::new()),
                };
                let kind = if *is_constant { "constant" } else { "global" };
                writeln!(out, "@\"{name}\" = {linkage} addrspace({space}) {kind} {ty} {value}{}", alignment(*align))
                    .ok()?
            }
            Definition::Function { ty, body } => {
                let Shape::Function { result, parameters } = ty.shape() else { return None };
                match body {
                    Some(body) => function::write(&mut printer, name, (result, parameters), *body, out)?,
                    None => writeln!(out, "declare {result} @\"{name}\"({})", list(parameters)).ok()?,
                }
            }
            Definition::Alias(target) => writeln!(out, "@\"{name}\" = alias i8, {}", printer.typed(*target)?).ok()?,
        }
        Some(printer.mentioned)
    }
}

/// Every symbol of a library as IR text, or None if it is damaged. This is the reader's entry for fuzzing.
pub fn library_as_text(bytes: &[u8]) -> Option<String> {
    let (library, mut text) = (Library::read(bytes.to_vec(), "library")?, String::new());
    for index in 0..library.symbols.len() {
        library.write(index, &mut text)?;
    }
    Some(text)
}

/// The names that a library defines, or None if it cannot be read.
pub(crate) fn defined_in_library(path: &Path) -> Option<Vec<String>> {
    Some(open(path).ok()?.defined.keys().cloned().collect())
}

/// The text of the data layout, if this is bitcode that has one.
pub(crate) fn stated_data_layout(bytes: &[u8]) -> Option<String> {
    const DATA_LAYOUT: u64 = 3;
    let mut top = Reader::new(bytes)?;
    let mut module = loop {
        if let Item::Block(block @ Block { kind: MODULE, .. }) = top.next()? {
            break Reader::within(bytes, block, &Presets::default());
        }
    };
    loop {
        match module.next()? {
            Item::Record(record) if record.code == DATA_LAYOUT => return Some(text_of(&record.fields)),
            Item::End => return None,
            _ => {}
        }
    }
}

fn text_of(letters: &[u64]) -> String {
    letters.iter().map(|&letter| char::from(letter as u8)).collect()
}

/// `code` is one more than the logarithm, or 0 for none.
fn alignment(code: u64) -> String {
    code.checked_sub(1).map_or(String::new(), |log| format!(", align {}", 1u64 << (log % 32)))
}

/// A process that compiles many kernels reads each file once.
fn open(path: &Path) -> std::result::Result<Arc<Library>, String> {
    static OPENED: Mutex<Vec<(PathBuf, Arc<Library>)>> = Mutex::new(Vec::new());
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, library)) = opened.iter().find(|(known, _)| known == path) {
        return Ok(library.clone());
    }
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let label = path.file_stem().unwrap_or_default().to_string_lossy();
    let library = Arc::new(Library::read(bytes, &label).ok_or_else(|| unreadable(path))?);
    opened.push((path.to_owned(), library.clone()));
    Ok(library)
}

fn unreadable(path: &Path) -> String {
    format!("{} is damaged, or is bitcode of a kind that the native back end cannot read", path.display())
}

/// The variables through which the libraries learn about the target. clang links a tiny file for each.
fn settings(module: &Module, machine: Machine, options: &Options) -> [(&'static str, &'static str, u32); 8] {
    let mut kernels = module.globals.values().filter_map(|data| data.body()).filter(|body| body.is_kernel).peekable();
    let flushes = kernels.peek().is_some() && kernels.all(|kernel| DenormalModes::read(kernel).single == 0);
    // gfx90a is 9010 and gfx1030 is 10300.
    let digits = machine.processor.members().next().unwrap_or(machine.processor).name().trim_start_matches("gfx");
    let (major, rest) = digits.split_at(digits.len() - 2);
    let [major, rest] = [(major, 10), (rest, 16)].map(|(text, radix)| u32::from_str_radix(text, radix).unwrap_or(0));
    [
        ("ISA_version", "i32", 1000 * major + 100 * (rest >> 4) + (rest & 15)),
        ("ABI_version", "i32", 100 * options.code_object_version.number().max(4)),
        ("wavefrontsize64", "i8", (machine.wave_size == 64).into()),
        ("wavefrontsize_log2", "i32", machine.wave_size.ilog2()),
        ("correctly_rounded_sqrt32", "i8", 1),
        ("daz_opt", "i8", flushes.into()),
        ("finite_only_opt", "i8", 0),
        ("unsafe_math_opt", "i8", 0),
    ]
}

/// IR text that defines the `__ocml_*` and `__ockl_*` functions which `module` uses but lacks, with all that they need.
pub(crate) fn device_library_text(module: &Module, machine: Machine, options: &Options) -> Result<String> {
    let is_wanted = |name: &str| PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let wanted: Vec<_> = module.globals.values().filter(|data| !data.is_defined() && is_wanted(&data.name)).collect();
    let Some(first) = wanted.first() else { return Ok(String::new()) };
    let names = wanted.iter().map(|data| data.name.as_str());
    take_from_libraries(names, &settings(module, machine, options)).or_else(|cause| {
        invalid(first.offset, format!("@{} comes from ROCm's device libraries, but {cause}", first.name))
    })
}

fn take_from_libraries<'a>(
    wanted: impl Iterator<Item = &'a str>,
    settings: &[(&str, &str, u32)],
) -> std::result::Result<String, String> {
    let missing = "they were not found; install them (Debian and conda-forge call them rocm-device-libs), or name \
                   their folder in WAVEKIT_DEVICE_LIBS";
    let folder = &device_libs().map_err(|error| error.to_string())?.first().ok_or(missing)?.folder;
    let libraries = FILES.iter().map(|file| open(&folder.join(file))).collect::<std::result::Result<Vec<_>, _>>()?;
    let find = |name: &str| (0..FILES.len()).find_map(|file| Some((file, *libraries[file].defined.get(name)?)));

    let (mut text, mut written) = (String::new(), FxHashSet::default());
    let mut pending: Vec<(usize, usize)> = wanted.filter_map(find).collect();
    while let Some((file, index)) = pending.pop() {
        let name = &libraries[file].symbols[index].name;
        if !written.insert(name) {
            continue;
        }
        let (file, index) = find(name).unwrap_or((file, index));
        if let Some((_, ty, value)) = settings.iter().find(|known| name.strip_prefix("__oclc_") == Some(known.0)) {
            text += &format!("@{name} = internal addrspace(4) constant {ty} {value}\n");
            continue;
        }
        let mentioned = libraries[file].write(index, &mut text).ok_or_else(|| unreadable(&folder.join(FILES[file])))?;
        pending.extend(mentioned.into_iter().map(|index| (file, index)));
    }
    Ok(text)
}
