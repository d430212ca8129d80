//! `disasm`.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use wavekit_formats::object::{Place, SectionId, SectionKind, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, FormatError, Object};
use wavekit_isa::{DecodeError, Inst, Processor, check_instruction_set, decode};
use wavekit_loader::NoSuchKernel;

use crate::files;
use crate::terminal::{self, Out, harmless};

#[derive(Args)]
pub struct Disasm {
    /// A relocatable object, a code object or a fat binary
    file: PathBuf,
    /// Only the code that this target would run
    #[arg(long, value_name = "TARGET")]
    arch: Option<String>,
    /// Only this kernel or function
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
}

/// The code from one symbol to its end.
struct Function {
    name: String,
    address: u64,
    bytes: Vec<u8>,
    /// What the linker will put at each address.
    relocations: HashMap<u64, String>,
}

impl Disasm {
    pub fn execute(self) -> Result<()> {
        let file = files::read(&self.file)?;
        let code_objects = match &self.arch {
            Some(arch) => vec![wavekit_loader::choose(&file.bytes, arch.parse()?).context(file.name.clone())?],
            None => readable_code_objects(&file.bytes).context(file.name.clone())?,
        };
        terminal::print(|out| {
            for (index, code_object) in code_objects.iter().enumerate() {
                let processor = code_object.target().processor();
                check_instruction_set(processor).context(file.name.clone())?;
                let mut functions = functions(code_object).context(file.name.clone())?;
                if let Some(name) = &self.kernel {
                    let missing = NoSuchKernel::new(name, functions.iter().map(|function| function.name.as_str()));
                    functions.retain(|function| function.name == *name);
                    functions.first().ok_or(missing).context(file.name.clone())?;
                }
                let gap = if index > 0 { "\n" } else { "" };
                writeln!(out, "{gap}; {}, code object {}", code_object.target(), code_object.version())?;
                functions.iter().try_for_each(|function| print_function(out, processor, function))?;
            }
            Ok(())
        })
    }
}

/// Those whose instructions we know. The others get a warning, or an error if there is nothing else.
fn readable_code_objects(file: &[u8]) -> Result<Vec<CodeObject<'_>>> {
    let (mut readable, mut refusals) = (Vec::new(), Vec::new());
    for candidate in wavekit_loader::candidates(file)? {
        match candidate.target.map(|target| check_instruction_set(target.processor())) {
            Ok(Ok(())) => readable.push(CodeObject::parse(candidate.bytes)?),
            Ok(Err(error)) => refusals.push(error.to_string()),
            Err(error) => refusals.push(error.to_string()),
        }
    }
    if readable.is_empty() {
        bail!(refusals.into_iter().next().unwrap_or_else(|| "it has no code for any AMD GPU".to_string()));
    }
    refusals.iter().for_each(|refusal| terminal::note(&format!("warning: an entry is left out: {refusal}")));
    Ok(readable)
}

fn functions(file: &CodeObject) -> Result<Vec<Function>, FormatError> {
    if file.is_linked() {
        let symbols = file.symbols()?;
        return Ok(file
            .code()?
            .iter()
            .flat_map(|code| split(&symbols, code.section, code.address, code.data))
            .collect());
    }
    let object = Object::read(file)?;
    let mut all = Vec::new();
    for (id, section) in
        (0..).map(SectionId).zip(&object.sections).filter(|(_, section)| section.kind == SectionKind::Code)
    {
        let mut functions = split(&object.symbols, id, 0, &section.data);
        for relocation in &section.relocations {
            let after = functions.partition_point(|function| function.address <= relocation.offset);
            let note = format!("{} {}{:+}", relocation.kind, object.symbol_name(relocation.symbol), relocation.addend);
            functions[after - 1].relocations.insert(relocation.offset, note);
        }
        all.extend(functions.into_iter().filter(|function| !function.bytes.is_empty()));
    }
    Ok(all)
}

/// Cuts a section at its functions. The first begins where the section does, and has no name if no symbol is there.
fn split(symbols: &[Symbol], id: SectionId, address: u64, data: &[u8]) -> Vec<Function> {
    let is_code =
        |symbol: &&Symbol| matches!(symbol.kind, SymbolKind::Function | SymbolKind::Untyped) && !symbol.name.is_empty();
    let mut starts: Vec<(usize, &str, u64)> = symbols
        .iter()
        .filter(is_code)
        .filter_map(|symbol| match symbol.place {
            Place::Section { section, offset } if section == id => {
                Some((offset.checked_sub(address)? as usize, &*symbol.name, symbol.size))
            }
            _ => None,
        })
        .filter(|&(start, ..)| start < data.len())
        .collect();
    starts.sort();
    // A label within a function of known size does not begin another.
    let mut end = 0;
    starts.retain(|&(start, _, size)| {
        end = end.max((start as u64).saturating_add(size));
        size > 0 || start as u64 >= end
    });
    if starts.first().is_none_or(|&(start, ..)| start > 0) {
        starts.insert(0, (0, "", 0));
    }
    let function = |&(start, name, size): &(usize, &str, u64)| {
        let next = starts.get(starts.partition_point(|other| other.0 <= start)).map_or(data.len(), |next| next.0);
        let end = if size > 0 { start.saturating_add(size as usize).min(next) } else { next };
        let address = address.wrapping_add(start as u64);
        Function { name: name.to_string(), address, bytes: data[start..end].to_vec(), relocations: HashMap::new() }
    };
    starts.iter().map(function).collect()
}

fn print_function(out: &mut Out, processor: Processor, function: &Function) -> Result<()> {
    let mut lines: Vec<(u64, &[u8], Result<Inst, DecodeError>)> = Vec::new();
    let (mut rest, mut address) = (&function.bytes[..], function.address);
    while !rest.is_empty() {
        let decoded = decode(processor, rest);
        let size = match decoded {
            Ok((_, size)) | Err(DecodeError::Unsupported { size, .. }) => size,
            Err(_) => 4,
        };
        let (bytes, after) = rest.split_at(size.min(rest.len()));
        lines.push((address, bytes, decoded.map(|(inst, _)| inst)));
        (rest, address) = (after, address.wrapping_add(size as u64));
    }
    let starts_line = |target: &u64| lines.binary_search_by_key(target, |line| line.0).is_ok();
    let target_of = |address, inst: &Inst| inst.branch_target(address).filter(starts_line);
    let labels: BTreeSet<u64> =
        lines.iter().filter_map(|(address, _, inst)| target_of(*address, inst.as_ref().ok()?)).collect();

    writeln!(out)?;
    if !function.name.is_empty() {
        writeln!(out, "{}:", harmless(&function.name))?;
    }
    for (address, bytes, inst) in &lines {
        if labels.contains(address) {
            writeln!(out, ".L{address:x}:")?;
        }
        let text = match inst.map(|inst| (inst, target_of(*address, &inst))) {
            Ok((inst, Some(target))) => inst.display_with_symbol(processor, format_args!(".L{target:x}")).to_string(),
            Ok((inst, None)) => inst.display(processor).to_string(),
            Err(_) => {
                format!(".byte {}", bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", "))
            }
        };
        write!(out, "    {text:59} ; {address:06x}:")?;
        for word in bytes.as_chunks().0 {
            write!(out, " {:08x}", u32::from_le_bytes(*word))?;
        }
        for note in (0..bytes.len() as u64).filter_map(|index| function.relocations.get(&address.wrapping_add(index))) {
            write!(out, "  {}", harmless(note))?;
        }
        match inst {
            Ok(_) => writeln!(out)?,
            Err(error) => writeln!(out, "  {error}")?,
        }
    }
    Ok(())
}
