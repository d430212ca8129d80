//! `disasm`.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use wavekit_formats::code_object::{Code, WaveSizes};
use wavekit_formats::fat::{self, Entry, Magic};
use wavekit_formats::object::{SectionId, SectionKind, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, FormatError, Object};
use wavekit_isa::{DecodeError, Dialect, Inst, Opcode, Target, check_instruction_set, decode};
use wavekit_loader::NoSuchKernel;

use crate::files;
use crate::terminal::{self, Out, escape_controls};

#[derive(Args)]
pub struct Disasm {
    /// Any file that holds device code
    file: PathBuf,
    /// Only the code that this target would run
    #[arg(long, value_name = "TARGET")]
    arch: Option<String>,
    /// Only this kernel or function
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
}

/// The code from one symbol to the next.
struct Function {
    name: String,
    /// Whether it starts a function or a kernel. If not, its symbol is a label or it has none.
    is_entry: bool,
    address: u64,
    bytes: Vec<u8>,
    /// What the linker will put at each address.
    relocations: HashMap<u64, String>,
}

impl Disasm {
    pub fn execute(self) -> Result<()> {
        let file = files::read(&self.file)?;
        let device: Option<Target> = self.arch.as_deref().map(str::parse).transpose()?;
        terminal::print(|out| self.print(out, &file.bytes, device)).context(file.name)
    }

    fn print(&self, out: &mut Out, file: &[u8], device: Option<Target>) -> Result<()> {
        let (mut has_printed, mut refusals, mut other_names) = (false, BTreeSet::new(), Vec::new());
        for container in fat::scan(file)? {
            let opened = container.open()?;
            let entries: Vec<Entry> = match device {
                Some(device) => wavekit_loader::best_entry(&opened, device).into_iter().collect(),
                None => opened.device_entries().collect(),
            };
            for entry in entries {
                if let Some(refusal) = refusal(&entry) {
                    refusals.insert(refusal);
                    continue;
                }
                let locate = |error| opened.locate(&entry, error);
                let code_object = CodeObject::parse(entry.bytes).map_err(locate)?;
                let processor = code_object.target().processor();
                check_instruction_set(processor)?;
                let mut functions = functions(&code_object).map_err(locate)?;
                if let Some(name) = &self.kernel {
                    other_names.extend(keep_only(&mut functions, name));
                    if functions.is_empty() {
                        continue;
                    }
                }
                let gap = if std::mem::replace(&mut has_printed, true) { "\n" } else { "" };
                writeln!(out, "{gap}; {}, code object {}", code_object.target(), code_object.version())?;
                let wave_sizes = code_object.wave_sizes().map_err(locate)?;
                let mut wave_size = wave_sizes.of("");
                for function in &functions {
                    if function.is_entry {
                        wave_size = wave_sizes.of(&function.name);
                    }
                    print_function(out, Dialect { processor, wave_size }, function)?;
                }
            }
        }
        if has_printed {
            refusals.iter().for_each(|refusal| terminal::warning(&format!("an entry is left out: {refusal}")));
            return Ok(());
        }
        if let Some(device) = device.filter(|_| other_names.is_empty() && refusals.is_empty()) {
            // This says why each entry does not fit.
            wavekit_loader::choose(file, device)?;
        }
        match (&self.kernel, refusals.first()) {
            (_, Some(refusal)) if other_names.is_empty() => bail!("{refusal}"),
            (Some(name), _) => Err(NoSuchKernel::new(name, other_names.iter().map(String::as_str)).into()),
            (None, _) => bail!("it has no code for any AMD GPU"),
        }
    }
}

/// Keeps the function of that name and the labels within it, and returns the other names.
fn keep_only(functions: &mut Vec<Function>, name: &str) -> Vec<String> {
    let mut is_within = false;
    let is_other = |function: &mut Function| {
        is_within = function.name == name || is_within && !function.is_entry;
        !is_within
    };
    functions.extract_if(.., is_other).map(|function| function.name).collect()
}

/// Why an entry's instructions cannot be shown.
fn refusal(entry: &Entry) -> Option<String> {
    match (entry.label.target(), Magic::of(entry.bytes)) {
        (_, Magic::Bitcode | Magic::Spirv) => Some(format!("the code for {} is not compiled yet", entry.label)),
        (Some(target), _) => check_instruction_set(target.processor()).err().map(|error| error.to_string()),
        (None, _) => Some(format!("{} is not a target that we know", entry.label)),
    }
}

fn functions(file: &CodeObject) -> Result<Vec<Function>, FormatError> {
    let kernels = file.wave_sizes()?;
    let dialect = Dialect { processor: file.target().processor(), wave_size: kernels.of("") };
    let split = |symbols: &[Symbol], code: &Code| split(symbols, code, &kernels, dialect);
    if file.is_linked() {
        let symbols = file.symbols()?;
        return Ok(file.code()?.iter().flat_map(|code| split(&symbols, code)).collect());
    }
    let object = Object::read(file)?;
    let mut all = Vec::new();
    for (id, section) in
        (0..).map(SectionId).zip(&object.sections).filter(|(_, section)| section.kind == SectionKind::Code)
    {
        let mut functions = split(&object.symbols, &Code { section: id, address: 0, data: &section.data });
        for relocation in &section.relocations {
            let after = functions.partition_point(|function| function.address <= relocation.offset);
            let note = format!("{} {}{:+}", relocation.kind, object.symbol_name(relocation.symbol), relocation.addend);
            functions[after - 1].relocations.insert(relocation.offset, note);
        }
        all.extend(functions.into_iter().filter(|function| !function.bytes.is_empty()));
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
        let end = if is_padding(dialect, &code.data[range.end..next]) { range.end } else { next };
        functions.push(Function {
            name: symbol.map(|symbol| symbol.name.to_string()).unwrap_or_default(),
            is_entry: symbol
                .is_some_and(|symbol| symbol.kind == SymbolKind::Function || kernels.is_kernel(&symbol.name)),
            address: code.address.wrapping_add(range.start as u64),
            bytes: code.data[range.start..end].to_vec(),
            relocations: HashMap::new(),
        });
    }
    functions
}

fn is_padding(dialect: Dialect, bytes: &[u8]) -> bool {
    bytes.chunks(4).all(|word| {
        word.iter().all(|&byte| byte == 0)
            || decode(dialect, word)
                .is_ok_and(|(inst, _)| matches!((inst.opcode, inst.simm16), (Opcode::s_nop | Opcode::s_code_end, 0)))
    })
}

fn print_function(out: &mut Out, dialect: Dialect, function: &Function) -> Result<()> {
    let mut lines: Vec<(u64, &[u8], Result<Inst, DecodeError>)> = Vec::new();
    let (mut rest, mut address) = (&function.bytes[..], function.address);
    while !rest.is_empty() {
        let decoded = decode(dialect, rest);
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
        writeln!(out, "{}:", escape_controls(&function.name))?;
    }
    for (address, bytes, inst) in &lines {
        if labels.contains(address) {
            writeln!(out, ".L{address:x}:")?;
        }
        let text = match inst.map(|inst| (inst, target_of(*address, &inst))) {
            Ok((inst, Some(target))) => inst.display_with_symbol(dialect, format_args!(".L{target:x}")).to_string(),
            Ok((inst, None)) => inst.display(dialect).to_string(),
            Err(_) => {
                format!(".byte {}", bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", "))
            }
        };
        write!(out, "    {text:59} ; {address:06x}:")?;
        for word in bytes.as_chunks().0 {
            write!(out, " {:08x}", u32::from_le_bytes(*word))?;
        }
        for note in (0..bytes.len() as u64).filter_map(|index| function.relocations.get(&address.wrapping_add(index))) {
            write!(out, "  {}", escape_controls(note))?;
        }
        match inst {
            Ok(_) => writeln!(out)?,
            Err(error) => writeln!(out, "  {error}")?,
        }
    }
    Ok(())
}
