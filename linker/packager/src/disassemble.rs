//! Machine code as text.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Write};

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
    relocations: BTreeMap<u64, String>,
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

    /// The bytes of its code.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Decodes it.
    pub fn instructions(&self) -> Vec<Instruction<'_>> {
        let lines = self.decode().into_iter();
        let instructions = lines.map(|line| Instruction {
            address: line.address,
            bytes: line.bytes,
            label: line.is_target.then(|| Label(line.address).to_string()),
            text: line.text(self.dialect).to_string(),
            relocations: self.relocations_in(&line).collect(),
            error: line.inst.err().map(|error| error.to_string()),
        });
        instructions.collect()
    }

    /// Adds the lines that `wavekit disasm` prints for its instructions. `escape` is for the names of
    /// symbols.
    pub fn write_lines(&self, out: &mut String, escape: impl Fn(&str) -> Cow<str>) {
        const MARGIN: &str = "    ";
        const TEXT_COLUMN: &str = "                                                           ";
        for line in &self.decode() {
            if line.is_target {
                _ = writeln!(out, "{}:", Label(line.address));
            }
            out.push_str(MARGIN);
            let start = out.len();
            _ = write!(out, "{}", line.text(self.dialect));
            out.push_str(TEXT_COLUMN.get(out.len() - start..).unwrap_or_default());
            out.push_str(" ; ");
            push_hex(out, line.address, 6);
            out.push(':');
            for word in line.bytes.as_chunks().0 {
                out.push(' ');
                push_hex(out, u32::from_le_bytes(*word).into(), 8);
            }
            for relocation in self.relocations_in(line) {
                _ = write!(out, "  {}", escape(relocation));
            }
            if let Err(error) = &line.inst {
                _ = write!(out, "  {error}");
            }
            out.push('\n');
        }
    }

    fn relocations_in(&self, line: &Decoded) -> impl Iterator<Item = &str> {
        let end = line.address.saturating_add(line.bytes.len() as u64);
        self.relocations
            .range(line.address..end)
            .map(|(_, note)| note.as_str())
    }

    fn decode(&self) -> Vec<Decoded<'_>> {
        let mut all = Vec::with_capacity(self.bytes.len() / 4);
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
                target: None,
                is_target: false,
            });
            rest = after;
            address = address.wrapping_add(size as u64);
        }
        for index in 0..all.len() {
            let Decoded { inst, address, .. } = &all[index];
            if let Some(target) = inst
                .as_ref()
                .ok()
                .and_then(|inst| inst.branch_target(*address))
                && let Ok(found) = all.binary_search_by_key(&target, |line| line.address)
            {
                all[index].target = Some(Label(target));
                all[found].is_target = true;
            }
        }
        all
    }
}

struct Decoded<'f> {
    address: u64,
    bytes: &'f [u8],
    inst: Result<Inst, DecodeError>,
    /// Where it branches to, if one of the function's instructions starts there.
    target: Option<Label>,
    is_target: bool,
}

impl Decoded<'_> {
    fn text(&self, dialect: Dialect) -> impl Display {
        fmt::from_fn(move |f| match (&self.inst, self.target) {
            (Ok(inst), Some(label)) => inst.display_with_symbol(dialect, label).fmt(f),
            (Ok(inst), None) => inst.display(dialect).fmt(f),
            (Err(_), _) => f.write_str(&byte_directive(self.bytes)),
        })
    }
}

#[derive(Clone, Copy)]
struct Label(u64);

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".L{:x}", self.0)
    }
}

/// As `{number:0least$x}` would, without the cost of a formatter.
fn push_hex(out: &mut String, number: u64, least: u32) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let count = least.max((u64::BITS - number.leading_zeros()).div_ceil(4));
    let digit = |place: u32| char::from(DIGITS[(number >> (4 * place)) as usize % 16] & 0x7f);
    out.extend((0..count).rev().map(digit));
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
            relocations: BTreeMap::new(),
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
