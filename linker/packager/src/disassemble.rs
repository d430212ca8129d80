//! Machine code as text.

use std::collections::{BTreeSet, HashMap};

use wavekit_formats::code_object::{Code, WaveSizes};
use wavekit_formats::fat::{Entry, Magic};
use wavekit_formats::object::{SectionId, SectionKind, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, FormatError, Object};
use wavekit_isa::{
    CodeObjectVersion, DecodeError, Dialect, Inst, Opcode, Target, check_instruction_set, decode,
    undecoded_size,
};
use wavekit_loader::NoSuchKernel;

use crate::binary::Binary;
use crate::error::{Cause, Error};

/// The machine code of one code object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// What the code object says that it is for.
    pub target: Target,
    /// Its version.
    pub version: CodeObjectVersion,
    /// In the order of their addresses, section by section.
    pub functions: Vec<Function>,
}

/// The code from one symbol to the next.
#[derive(Clone, Debug)]
pub struct Function {
    name: String,
    /// Whether it starts a function or a kernel. If not, its symbol is a label or it has none.
    is_entry: bool,
    address: u64,
    bytes: Vec<u8>,
    dialect: Dialect,
    /// What the linker will put at each address.
    relocations: HashMap<u64, String>,
}

/// One instruction, or a word that is none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instruction<'f> {
    /// In a relocatable object, this counts from the start of the section.
    pub address: u64,
    /// Its encoding.
    pub bytes: &'f [u8],
    /// The label by which the function's branches name it.
    pub label: Option<String>,
    /// In the assembler's syntax. What cannot be decoded is a `.byte` directive.
    pub text: String,
    /// What the linker will put into it.
    pub relocations: Vec<&'f str>,
    /// Why it cannot be decoded.
    pub error: Option<String>,
}

impl Binary<'_> {
    /// Hands `take` the code of each code object, in the file's order.
    ///
    /// With a `device`, only the entries that it would run are taken, and with a `name`, only that
    /// kernel or function. Returns the reasons for which entries were left out, such as being
    /// bitcode. If that leaves nothing, it is an error.
    pub fn disassemble<E: From<Error>>(
        &self,
        device: Option<Target>,
        name: Option<&str>,
        mut take: impl FnMut(Listing) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        let mut has_found = false;
        let mut refusals = BTreeSet::new();
        let mut other_names = Vec::new();
        for container in &self.containers {
            let opened = container.open().map_err(Error::from)?;
            let entries: Vec<Entry> = match device {
                Some(device) => wavekit_loader::best_entry(&opened, device)
                    .into_iter()
                    .collect(),
                None => opened.device_entries().collect(),
            };
            for entry in entries {
                if let Some(refusal) = refusal(&entry) {
                    refusals.insert(refusal);
                    continue;
                }
                let mut listing = Listing::read(entry.bytes).map_err(|cause| match cause {
                    Cause::Format(error) => Error::from(opened.locate(&entry, error)),
                    cause => Error::from(cause),
                })?;
                if let Some(name) = name {
                    other_names.extend(keep_only(&mut listing.functions, name));
                    if listing.functions.is_empty() {
                        continue;
                    }
                }
                has_found = true;
                take(listing)?;
            }
        }
        if has_found {
            return Ok(refusals.into_iter().collect());
        }
        let misfit = || wavekit_loader::choose(self.bytes, device?).err();
        let cause = match (name, refusals.pop_first()) {
            (_, Some(refusal)) if other_names.is_empty() => Cause::CannotDisassemble(refusal),
            // This says why each entry does not fit.
            _ if other_names.is_empty()
                && let Some(error) = misfit() =>
            {
                error.into()
            }
            (Some(name), _) => {
                NoSuchKernel::new(name, other_names.iter().map(String::as_str)).into()
            }
            (None, _) => Cause::NoAmdCode,
        };
        Err(Error::from(cause).into())
    }
}

impl Listing {
    fn read(bytes: &[u8]) -> Result<Listing, Cause> {
        let file = CodeObject::parse(bytes)?;
        let target = file.target();
        check_instruction_set(target.processor())
            .map_err(|error| Cause::CannotDisassemble(error.to_string()))?;
        let wave_sizes = file.wave_sizes()?;
        let mut functions = functions(&file, &wave_sizes)?;
        // What follows a label has the wave size of the function that the label is in.
        let mut wave_size = wave_sizes.of("");
        for function in &mut functions {
            if function.is_entry {
                wave_size = wave_sizes.of(&function.name);
            }
            function.dialect.wave_size = wave_size;
        }
        Ok(Listing {
            target,
            version: file.version(),
            functions,
        })
    }
}

impl Function {
    /// Its symbol, not demangled. It is empty for code that no symbol covers.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Decodes it.
    pub fn instructions(&self) -> Vec<Instruction<'_>> {
        let decoded = self.decode();
        let starts_instruction = |target: &u64| {
            decoded
                .binary_search_by_key(target, |one| one.address)
                .is_ok()
        };
        let target_of = |one: &Decoded| {
            one.inst
                .ok()?
                .branch_target(one.address)
                .filter(starts_instruction)
        };
        let targets: BTreeSet<u64> = decoded.iter().filter_map(target_of).collect();
        let label = |address: u64| format!(".L{address:x}");

        let mut instructions = Vec::with_capacity(decoded.len());
        for one @ &Decoded {
            address,
            bytes,
            inst,
        } in &decoded
        {
            let text = match (inst, target_of(one)) {
                (Ok(inst), Some(target)) => inst
                    .display_with_symbol(self.dialect, label(target))
                    .to_string(),
                (Ok(inst), None) => inst.display(self.dialect).to_string(),
                (Err(_), _) => byte_directive(bytes),
            };
            let addresses = (0..bytes.len() as u64).map(|index| address.wrapping_add(index));
            instructions.push(Instruction {
                address,
                bytes,
                label: targets.contains(&address).then(|| label(address)),
                text,
                relocations: addresses
                    .filter_map(|at| self.relocations.get(&at))
                    .map(String::as_str)
                    .collect(),
                error: inst.err().map(|error| error.to_string()),
            });
        }
        instructions
    }

    fn decode(&self) -> Vec<Decoded<'_>> {
        let mut all = Vec::new();
        let mut rest = &self.bytes[..];
        let mut address = self.address;
        while !rest.is_empty() {
            let decoded = decode(self.dialect, rest);
            let size =
                decoded.map_or_else(|_| undecoded_size(self.dialect, rest), |(_, size)| size);
            let (bytes, after) = rest.split_at(size.min(rest.len()));
            all.push(Decoded {
                address,
                bytes,
                inst: decoded.map(|(inst, _)| inst),
            });
            rest = after;
            address = address.wrapping_add(size as u64);
        }
        all
    }
}

struct Decoded<'f> {
    address: u64,
    bytes: &'f [u8],
    inst: Result<Inst, DecodeError>,
}

fn byte_directive(bytes: &[u8]) -> String {
    format!(
        ".byte {}",
        bytes
            .iter()
            .map(|byte| format!("{byte:#04x}"))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

/// Keeps the function of that name and the labels within it, and returns the other names.
fn keep_only(functions: &mut Vec<Function>, name: &str) -> Vec<String> {
    let mut is_within = false;
    let is_other = |function: &mut Function| {
        is_within = function.name == name || is_within && !function.is_entry;
        !is_within
    };
    functions
        .extract_if(.., is_other)
        .map(|function| function.name)
        .collect()
}

/// Why an entry's instructions cannot be shown.
fn refusal(entry: &Entry) -> Option<String> {
    match (entry.label.target(), Magic::of(entry.bytes)) {
        (_, Magic::Bitcode | Magic::Spirv) => {
            Some(format!("the code for {} is not compiled yet", entry.label))
        }
        (Some(target), _) => check_instruction_set(target.processor())
            .err()
            .map(|error| error.to_string()),
        (None, _) => Some(format!("{} is not a target that we know", entry.label)),
    }
}

fn functions(file: &CodeObject, kernels: &WaveSizes) -> Result<Vec<Function>, FormatError> {
    let dialect = Dialect {
        processor: file.target().processor(),
        wave_size: kernels.of(""),
    };
    let split = |symbols: &[Symbol], code: &Code| split(symbols, code, kernels, dialect);
    if file.is_linked() {
        let symbols = file.symbols()?;
        return Ok(file
            .code()?
            .iter()
            .flat_map(|code| split(&symbols, code))
            .collect());
    }
    let object = Object::read(file)?;
    let mut all = Vec::new();
    for (id, section) in (0..)
        .map(SectionId)
        .zip(&object.sections)
        .filter(|(_, section)| section.kind == SectionKind::Code)
    {
        let mut functions = split(
            &object.symbols,
            &Code {
                section: id,
                address: 0,
                data: &section.data,
            },
        );
        for relocation in &section.relocations {
            let after = functions.partition_point(|function| function.address <= relocation.offset);
            let note = format!(
                "{} {}{:+}",
                relocation.kind,
                object.symbol_name(relocation.symbol),
                relocation.addend
            );
            functions[after - 1]
                .relocations
                .insert(relocation.offset, note);
        }
        all.extend(
            functions
                .into_iter()
                .filter(|function| !function.bytes.is_empty()),
        );
    }
    Ok(all)
}

fn split(symbols: &[Symbol], code: &Code, kernels: &WaveSizes, dialect: Dialect) -> Vec<Function> {
    let pieces = code.functions(symbols);
    let mut functions = Vec::new();
    for (symbol, range) in &pieces {
        // A symbol may state too small a size, so what follows it is shown unless that is padding.
        let next = pieces.get(pieces.partition_point(|(_, other)| other.start <= range.start));
        let next = next.map_or(code.data.len(), |(_, next)| next.start);
        let end = if is_padding(dialect, &code.data[range.end..next]) {
            range.end
        } else {
            next
        };
        functions.push(Function {
            name: symbol
                .map(|symbol| symbol.name.to_string())
                .unwrap_or_default(),
            is_entry: symbol.is_some_and(|symbol| {
                symbol.kind == SymbolKind::Function || kernels.is_kernel(&symbol.name)
            }),
            address: code.address.wrapping_add(range.start as u64),
            bytes: code.data[range.start..end].to_vec(),
            dialect,
            relocations: HashMap::new(),
        });
    }
    functions
}

fn is_padding(dialect: Dialect, bytes: &[u8]) -> bool {
    bytes.chunks(4).all(|word| {
        word.iter().all(|&byte| byte == 0)
            || decode(dialect, word).is_ok_and(|(inst, _)| {
                matches!(
                    (inst.opcode, inst.simm16),
                    (Opcode::s_nop | Opcode::s_code_end, 0)
                )
            })
    })
}
