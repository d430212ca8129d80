//! The object as assembly text, which llvm-mc and our own assembler both read.

use std::fmt::{self, Write};

use cranelift_entity::EntityRef;
use wavekit_assembler::dwarf::Row;
use wavekit_formats::interface;
use wavekit_formats::object::{
    Binding, Place, Section, SectionId, SectionKind, Symbol, SymbolKind, Visibility,
};
use wavekit_isa::syntax::{spell_name, spell_string};
use wavekit_isa::{CodeObjectVersion, SymbolKind as Reference, SymbolRef};

use super::{Locator, Output, Padding};
use crate::native::compiled::Compiled;
use crate::native::emit::Entry;

/// With a locator, it says which line each instruction comes from.
pub(crate) fn assembly_text(output: &Output, mut locator: Option<Locator>) -> String {
    let mut text = String::new();
    output
        .write(&mut text, &mut locator)
        .expect("a string takes any text");
    text
}

fn write_location(
    out: &mut String,
    locator: &mut Locator,
    location: wavekit_ir::Location,
) -> fmt::Result {
    let known = locator.files.len();
    let Some(Row {
        file, line, column, ..
    }) = locator.locate(location)
    else {
        return Ok(());
    };
    if let Some([folder, name]) = locator.files.get(known) {
        writeln!(
            out,
            "\t.file {file} {} {}",
            spell_string(folder),
            spell_string(name)
        )?;
    }
    writeln!(out, "\t.loc {file} {line} {column}")
}

fn declare(out: &mut String, symbol: &Symbol) -> fmt::Result {
    let name = spell_name(&symbol.name);
    let binding = match symbol.binding {
        Binding::Global => Some("globl"),
        Binding::Weak => Some("weak"),
        _ => None,
    };
    let visibility = match symbol.visibility {
        Visibility::Protected => Some("protected"),
        Visibility::Hidden => Some("hidden"),
        _ => None,
    };
    for directive in binding.into_iter().chain(visibility) {
        writeln!(out, "\t.{directive} {name}")?;
    }
    if symbol.place != Place::Undefined {
        writeln!(
            out,
            "\t.type {name},@{}",
            if symbol.kind == SymbolKind::Function {
                "function"
            } else {
                "object"
            }
        )?;
        writeln!(out, "\t.size {name}, {}\n{name}:", symbol.size)?;
    }
    Ok(())
}

impl Output<'_> {
    fn write(&self, out: &mut String, locator: &mut Option<Locator>) -> fmt::Result {
        let object = &self.object;
        let processor = self.object.target.processor();
        if object.version > CodeObjectVersion::V3 {
            writeln!(out, "\t.amdgcn_target \"{}\"", object.target.with_triple())?;
        }
        writeln!(
            out,
            "\t.amdhsa_code_object_version {}\n\t.text",
            object.version.number()
        )?;
        let mut placed: Vec<(SectionId, u64, &Symbol)> = Vec::new();
        let originals: rustc_hash::FxHashMap<_, _> = self
            .descriptors
            .iter()
            .map(|(symbol, _)| (&*symbol.name, symbol))
            .collect();
        // A descriptor's directive makes its symbol.
        let is_descriptor = |symbol: &&Symbol| {
            let kernel = symbol.name.strip_suffix(".kd");
            kernel.is_some_and(|kernel| originals.contains_key(kernel))
        };
        for symbol in (object.symbols.iter())
            .filter(|symbol| !is_descriptor(symbol))
            .map(|symbol| originals.get(&*symbol.name).copied().unwrap_or(symbol))
        {
            match symbol.place {
                Place::Section { section, offset } => placed.push((section, offset, symbol)),
                _ => declare(out, symbol)?,
            }
        }
        placed.sort_by_key(|&(section, offset, _)| (section, offset));
        let (code, data) = placed.split_at(
            placed.partition_point(|&(section, ..)| object[section].kind == SectionKind::Code),
        );
        for (names, function) in code.chunk_by(|a, b| a.1 == b.1).zip(self.functions) {
            writeln!(out, "\n\t.p2align {}", self.alignment_of(function).ilog2())?;
            names
                .iter()
                .try_for_each(|(.., symbol)| declare(out, symbol))?;
            self.write_code(out, function, locator)?;
        }
        if let Some(Padding {
            word,
            line_bytes,
            bytes,
        }) = Padding::of(self.plan.machine).filter(|_| !code.is_empty())
        {
            writeln!(
                out,
                "\n\t.p2alignl {}, {word:#x}\n\t.fill {}, 4, {word:#x}",
                line_bytes.ilog2(),
                bytes / 4
            )?;
        }
        *out += &self.plan.assembly.text;
        for names in data.chunk_by(|a, b| a.0 == b.0) {
            self.write_data(out, &object[names[0].0], names)?;
        }
        for (symbol, descriptor) in &self.descriptors {
            writeln!(
                out,
                "\n\t.section .rodata,\"a\",@progbits\n\t.p2align 6\n\t.amdhsa_kernel {}",
                spell_name(&symbol.name)
            )?;
            writeln!(
                out,
                "{}\t.end_amdhsa_kernel",
                descriptor.directives(processor)
            )?;
        }
        for (index, record) in object.interface().enumerate() {
            if index == 0 {
                writeln!(out, "\n\t.section {},\"\",@progbits", interface::SECTION)?;
            }
            writeln!(out, "\t.asciz {}", spell_string(&record.to_string()))?;
        }
        object.metadata.iter().try_for_each(|metadata| {
            writeln!(
                out,
                "\n\t.amdgpu_metadata\n{}\t.end_amdgpu_metadata",
                metadata.to_yaml()
            )
        })
    }

    fn write_code(
        &self,
        out: &mut String,
        function: &Compiled,
        locator: &mut Option<Locator>,
    ) -> fmt::Result {
        let dialect = self.plan.machine.dialect();
        let label = |block: crate::native::mir::Block| {
            format!(".L{}_{}", function.global.index(), block.index())
        };
        if let Some(Row {
            file, line, column, ..
        }) = locator.as_ref().and_then(Locator::nowhere)
        {
            writeln!(out, "\t.loc {file} {line} {column}")?;
        }
        for entry in &function.listing.entries {
            let (inst, symbol) = match *entry {
                Entry::Label(block) => {
                    writeln!(out, "{}:", label(block))?;
                    continue;
                }
                Entry::Source(location) => {
                    locator
                        .iter_mut()
                        .try_for_each(|locator| write_location(out, locator, location))?;
                    continue;
                }
                Entry::Plain(inst) => {
                    writeln!(out, "\t{}", inst.display(dialect))?;
                    continue;
                }
                Entry::Branch(inst, block) => (
                    inst,
                    SymbolRef {
                        name: label(block),
                        kind: Reference::Branch,
                        addend: 0,
                    },
                ),
                Entry::Relocated(inst, index) => {
                    (inst, function.listing.relocations[index].1.clone())
                }
            };
            writeln!(out, "\t{}", inst.display_with_symbol(dialect, &symbol))?;
        }
        Ok(())
    }

    fn write_data(
        &self,
        out: &mut String,
        section: &Section,
        names: &[(SectionId, u64, &Symbol)],
    ) -> fmt::Result {
        let flags = if section.kind.is_writable() {
            "aw"
        } else {
            "a"
        };
        let kind = match section.kind {
            SectionKind::Zeroed => "nobits",
            SectionKind::InitArray => "init_array",
            SectionKind::FiniArray => "fini_array",
            _ => "progbits",
        };
        writeln!(
            out,
            "\n\t.section {},\"{flags}\",@{kind}\n\t.p2align {}",
            spell_name(&section.name),
            section.align.ilog2()
        )?;
        let end = names
            .iter()
            .map(|(_, offset, symbol)| offset + symbol.size)
            .max()
            .unwrap_or(0);
        let mut position = 0;
        let mut names = names.iter().peekable();
        let mut relocations = section.relocations.iter().peekable();
        loop {
            while let Some((.., symbol)) = names.next_if(|(_, offset, _)| *offset <= position) {
                declare(out, symbol)?;
            }
            if position >= end {
                return Ok(());
            }
            if let Some(relocation) =
                relocations.next_if(|relocation| relocation.offset == position)
            {
                writeln!(
                    out,
                    "\t.quad {}{:+}",
                    spell_name(&self.object[relocation.symbol].name),
                    relocation.addend
                )?;
                position += 8;
                continue;
            }
            let next = [
                names.peek().map(|name| name.1),
                relocations.peek().map(|relocation| relocation.offset),
            ];
            let next = next.into_iter().flatten().fold(end, u64::min);
            match section
                .data
                .get(position as usize..next as usize)
                .filter(|bytes| bytes.iter().any(|&byte| byte != 0))
            {
                None => writeln!(out, "\t.zero {}", next - position)?,
                Some(bytes) => bytes.chunks(16).try_for_each(|line| {
                    writeln!(
                        out,
                        "\t.byte {}",
                        line.iter()
                            .map(u8::to_string)
                            .collect::<Vec<_>>()
                            .join(", ")
                    )
                })?,
            }
            position = next;
        }
    }
}
