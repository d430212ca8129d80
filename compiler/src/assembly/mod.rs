//! Whole assembly files, as llc and clang write them, to relocatable objects.
//!
//! The text is read once. Whatever depends on a symbol that may come later, such as a branch, a size or a kernel's
//! register count, gets its room at once and its value at the end. Macros and conditionals are not supported.

mod directives;
mod expression;
mod finish;
mod kernel;
mod line;
mod line_table;
mod symbols;

use std::collections::HashMap;

use expression::Expression;
use line::Line;
use symbols::Symbols;
use wavekit_formats::Object;
use wavekit_formats::object::{RelocationKind, SectionId, SectionKind, SymbolId};
use wavekit_isa::{Dialect, Inst, Register, SymbolKind, encode, parse_with};

use crate::{Diagnostic, Error, Options};

/// The most data that a file may spell out or ask for with `.zero`, `.fill` and the like, apart from zeroed sections.
const MAX_DATA_SIZE: u64 = 1 << 30;

/// What is wrong, and at which byte of the text.
struct Problem {
    at: usize,
    message: String,
}

type Result<T, E = Problem> = std::result::Result<T, E>;

fn problem<T>(at: usize, message: impl Into<String>) -> Result<T> {
    Err(Problem { at, message: message.into() })
}

/// A field whose value is found at the end.
struct Fixup {
    section: SectionId,
    offset: u64,
    field: Field,
    value: Expression,
}

#[derive(Clone, Copy)]
enum Field {
    /// This many bytes, which take a constant or an address.
    Data(usize),
    /// An instruction's literal that names a symbol without a suffix, which makes it relative.
    Literal,
    Branch,
    /// Always left to the linker.
    Relocation(RelocationKind),
}

struct Assembler {
    object: Object<'static>,
    symbols: Symbols,
    section: SectionId,
    /// By name, group and the number after `unique`.
    sections: HashMap<(String, Option<SymbolId>, i64), SectionId>,
    data_size: u64,
    fixups: Vec<Fixup>,
    sizes: Vec<(SymbolId, Expression)>,
    descriptors: Vec<kernel::Descriptor>,
    block: Block,
    line_table: crate::line_table::LineTable,
}

/// What the next line is part of.
enum Block {
    None,
    /// The last of the descriptors.
    Kernel,
    /// YAML that starts after the line of the directive that is at this byte.
    Metadata {
        at: usize,
    },
}

pub(crate) fn assemble(name: &str, text: &str, options: &Options) -> Result<Vec<u8>, Error> {
    let mut object = Object::new(options.target, options.code_object_version);
    let section = object.add_section(".text", SectionKind::Code);
    object[section].align = 4;
    let assembler = Assembler {
        object,
        symbols: Symbols::default(),
        section,
        sections: [((".text".to_string(), None, 0), section)].into(),
        data_size: 0,
        fixups: Vec::new(),
        sizes: Vec::new(),
        descriptors: Vec::new(),
        block: Block::None,
        line_table: crate::line_table::LineTable::default(),
    };
    match assembler.read(text) {
        Ok(object) => Ok(object.to_bytes()?),
        Err(Problem { at, message }) => Err(Diagnostic::at(name, text, at, message).into()),
    }
}

impl Assembler {
    fn read(mut self, text: &str) -> Result<Object<'static>> {
        for name in [kernel::NEXT_FREE_VGPR, kernel::NEXT_FREE_SGPR] {
            self.symbols.raise(&mut self.object, name, 0);
        }
        let mut open_comment = None;
        let mut start = 0;
        for whole in text.split_inclusive('\n') {
            if let Block::Metadata { at } = self.block {
                if whole.trim_start().starts_with(".end_amdgpu_metadata") {
                    self.metadata(text, at, start)?;
                }
            } else {
                let code = line::without_comments(whole, start, &mut open_comment);
                self.statement(&mut Line::new(&code, start))?;
            }
            start += whole.len();
        }
        match (open_comment, &self.block, self.descriptors.last()) {
            (Some(at), ..) => problem(at, "this comment never ends"),
            (_, &Block::Metadata { at }, _) => problem(at, "`.end_amdgpu_metadata` is missing"),
            (_, Block::Kernel, Some(descriptor)) => problem(descriptor.at, "`.end_amdhsa_kernel` is missing"),
            _ => self.finish(),
        }
    }

    fn statement(&mut self, line: &mut Line) -> Result<()> {
        while !line.is_empty() {
            let (at, start) = (line.at(), line.clone());
            let name = line.name()?;
            if matches!(self.block, Block::Kernel) {
                self.kernel_directive(&name, at, line)?;
            } else if line.eat(":") {
                let place = self.here();
                self.symbols.define_label(&mut self.object, &name, place, at)?;
                continue;
            } else if line.eat("=") {
                self.assign(&name, at, line)?;
            } else if name.starts_with('.') {
                self.directive(&name, at, line)?;
            } else {
                return self.instruction(&start);
            }
            line.expect_end()?;
        }
        Ok(())
    }

    fn instruction(&mut self, line: &Line) -> Result<()> {
        const PLACEHOLDER: &str = ".Lexpression";
        let processor = self.object.target.processor();
        // The instruction parser knows one symbol plus a constant. Far branches need `(a-b)>>32`.
        let computed = self.computed_operand(line);
        let text = match &computed {
            Some((length, _)) => &[&line.rest()[..*length], PLACEHOLDER].concat(),
            None => line.rest(),
        };
        let parse = |dialect: Dialect| {
            parse_with(dialect, text, &|name| self.symbols.constant(self.symbols.find(name)?))
                .map(|parsed| (dialect, parsed))
        };
        // The wave size is stated only after the code, but the width of an instruction's masks shows it.
        let (dialect, parsed) = parse(processor.into())
            .or_else(|error| parse(Dialect { processor, wave_size: 64 }).or(Err(error)))
            .or_else(|error| {
                let at = line.at() + text.chars().take(error.column - 1).map(char::len_utf8).sum::<usize>();
                problem(at, error.message)
            })?;
        let mut bytes = Vec::new();
        encode(dialect, &parsed.inst).or_else(|error| problem(line.at(), error.to_string()))?.write_to(&mut bytes);
        let offset = self.emit(&bytes, line.at())?;
        self.count_registers(&parsed.inst);

        let Some(symbol) = parsed.symbol else { return Ok(()) };
        let field = match symbol.kind {
            SymbolKind::Branch => Field::Branch,
            SymbolKind::Plain if computed.is_some() => Field::Data(4),
            SymbolKind::Plain => Field::Literal,
            SymbolKind::Abs32Lo => Field::Relocation(RelocationKind::Abs32Lo),
            SymbolKind::Abs32Hi => Field::Relocation(RelocationKind::Abs32Hi),
            SymbolKind::Rel32Lo => Field::Relocation(RelocationKind::Rel32Lo),
            SymbolKind::Rel32Hi => Field::Relocation(RelocationKind::Rel32Hi),
            SymbolKind::GotPcRel32Lo => Field::Relocation(RelocationKind::GotPcRel32Lo),
            SymbolKind::GotPcRel32Hi => Field::Relocation(RelocationKind::GotPcRel32Hi),
        };
        let value = match computed {
            Some((_, expression)) => expression,
            None => {
                let at = line.at() + text.rfind(&symbol.name).unwrap_or(0);
                Expression::sum(self.reference(&symbol.name, offset), symbol.addend, at)
            }
        };
        // The field is in the last word, which for a branch is the only one.
        let offset = offset + bytes.len() as u64 - 4;
        self.fixups.push(Fixup { section: self.section, offset, field, value });
        Ok(())
    }

    /// The last operand, if it is an expression of several symbols, and the length of the text before it.
    fn computed_operand(&mut self, line: &Line) -> Option<(usize, Expression)> {
        let length = line.rest().rfind(',')? + 1;
        let mut operand = Line::new(&line.rest()[length..], line.at() + length);
        if !operand.rest().starts_with('(') {
            return None;
        }
        let expression = self.expression(&mut operand).ok()?;
        (operand.is_empty() && expression.symbol_count() > 1).then_some((length, expression))
    }

    fn count_registers(&mut self, inst: &Inst) {
        if let Some(parts) = inst.parts() {
            return parts.iter().for_each(|part| self.count_registers(part));
        }
        for operand in inst.results().iter().chain(inst.sources()).filter(|operand| !operand.is_accumulator()) {
            let end = operand.registers().end;
            if operand.is_vector() {
                self.symbols.raise(&mut self.object, kernel::NEXT_FREE_VGPR, (end - Register::V0.0).into());
            } else if self.object.target.processor().instruction_set().is_some_and(|set| end <= set.sgprs()) {
                self.symbols.raise(&mut self.object, kernel::NEXT_FREE_SGPR, end.into());
            }
        }
    }

    fn here(&self) -> (SectionId, u64) {
        (self.section, self.object[self.section].size())
    }

    /// The symbol that a name stands for in a statement at `offset` of the current section.
    fn reference(&mut self, name: &str, offset: u64) -> SymbolId {
        self.symbols.reference(&mut self.object, name, (self.section, offset))
    }

    /// Adds bytes to the current section and returns their offset.
    fn emit(&mut self, bytes: &[u8], at: usize) -> Result<u64> {
        self.repeat(bytes, 1, at)
    }

    fn repeat(&mut self, pattern: &[u8], count: u64, at: usize) -> Result<u64> {
        let size = count.saturating_mul(pattern.len() as u64);
        let section = &mut self.object[self.section];
        if section.kind != SectionKind::Zeroed {
            self.data_size = self.data_size.saturating_add(size);
            if self.data_size > MAX_DATA_SIZE {
                return problem(at, format!("the object would be larger than {MAX_DATA_SIZE} bytes"));
            }
            Ok(section.append(&pattern.repeat(count as usize), 1))
        } else if pattern.iter().any(|&byte| byte != 0) {
            problem(at, format!("`{}` can hold only zeros", section.name))
        } else if section.size().saturating_add(size) > wavekit_formats::code_object::MAX_IMAGE_SIZE {
            problem(at, format!("`{}` would be larger than a code object can be", section.name))
        } else {
            Ok(section.append_zeros(size, 1))
        }
    }
}
