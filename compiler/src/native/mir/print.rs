//! The machine IR as text.
//!
//! ```text
//! block2(%7:v1):                          a parameter, in one VGPR
//!   %8:v1 = v_add_u32 4, %5[1]            word 1 of %5
//!   wave -> block3, lanes -> block3(%8)   the two kinds of edge
//! ```
//!
//! After allocation, `@` gives each operand's first register.

use std::fmt::{self, Display, Formatter};

use wavekit_ir::Global;
use wavekit_isa::{Inst, Operand, Register, Type};

use super::{
    Block, EdgeKind, Function, Instruction, Kind, Move, Origin, RegClass, Slice, Source, Storage,
    Use, VReg,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    VirtualRegisters,
    Allocation,
}

impl Function {
    pub fn display<'a>(
        &'a self,
        detail: Detail,
        symbol: &'a dyn Fn(Global) -> String,
    ) -> impl Display {
        let printer = Printer {
            function: self,
            detail,
            symbol,
        };
        fmt::from_fn(move |f| {
            self.blocks
                .keys()
                .try_for_each(|block| printer.write_block(f, block))
        })
    }
}

struct Printer<'a> {
    function: &'a Function,
    detail: Detail,
    symbol: &'a dyn Fn(Global) -> String,
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn in_brackets(list: String) -> String {
    if list.is_empty() {
        list
    } else {
        format!("({list})")
    }
}

fn fixed(operand: Operand) -> String {
    operand.display(Type::B32).to_string()
}

impl Display for Storage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Storage::Register(register) => f.write_str(&fixed(Operand::register(register, 1))),
            Storage::Slot(vreg, word) => write!(f, "slot({vreg}[{word}])"),
        }
    }
}

impl Display for Move {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.from {
            Origin::Storage(from) => write!(f, "{} <- {from}", self.to),
            Origin::Constant(bits) => write!(f, "{} <- {bits:#x}", self.to),
        }
    }
}

impl Printer<'_> {
    fn write_block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let data = &self.function.blocks[block];
        let parameters = data.parameters.values().flatten();
        let parameters = parameters.map(|parameter| self.definition(parameter.vreg, parameter.at));
        writeln!(f, "{block}{}:", in_brackets(list(parameters)))?;
        for instruction in &data.instructions {
            let results = list(
                instruction
                    .defs
                    .iter()
                    .map(|def| self.definition(def.vreg, Some(def.at))),
            );
            let equals = if results.is_empty() { "" } else { " = " };
            writeln!(
                f,
                "  {results}{equals}{}",
                self.operation(instruction).trim_end()
            )?;
        }
        let mut ways = Vec::new();
        for (edges, name) in [(EdgeKind::Wave, "wave"), (EdgeKind::Lane, "lanes")] {
            let classes = RegClass::ALL
                .into_iter()
                .filter(|class| class.edges() == edges);
            let arguments = in_brackets(list(
                classes
                    .flat_map(|class| &data.arguments[class])
                    .map(|&argument| self.source(argument)),
            ));
            ways.extend(match (&data.successors[edges][..], data.condition) {
                ([], _) => None,
                ([first, second], Some(branch)) if edges == EdgeKind::Wave => {
                    Some(format!("{name} -> {first} if {branch} else {second}"))
                }
                ([first, second], _) => Some(format!("{name} -> {first} or {second}")),
                ([only, ..], _) => Some(format!("{name} -> {only}{arguments}")),
            });
        }
        if ways.is_empty() {
            Ok(())
        } else {
            writeln!(f, "  {}", list(ways))
        }
    }

    fn operation(&self, instruction: &Instruction) -> String {
        let uses = list(instruction.uses.iter().map(|used| self.used(used)));
        match &instruction.kind {
            Kind::Machine(inst) => self.machine_instruction(inst, &instruction.uses),
            Kind::Marker(marker) => format!("marker {marker:?}"),
            Kind::Collect(constants) => {
                let mut parts: Vec<_> = instruction
                    .uses
                    .iter()
                    .map(|used| (used.field, self.used(used)))
                    .collect();
                parts.extend(
                    constants
                        .iter()
                        .map(|&(word, bits)| (word, format!("{bits:#x}"))),
                );
                parts.sort();
                format!(
                    "collect {}",
                    list(
                        parts
                            .into_iter()
                            .map(|(word, part)| format!("{word}: {part}"))
                    )
                )
            }
            Kind::Start => "start".to_owned(),
            Kind::Split => format!("split {uses}"),
            Kind::Address {
                global,
                is_in_table: false,
            } => format!("address {}", (self.symbol)(*global)),
            Kind::Address {
                global,
                is_in_table: true,
            } => format!("address_in_table {}", (self.symbol)(*global)),
            Kind::ReadIndexed => format!("read_indexed {uses}"),
            Kind::WriteIndexed => format!("write_indexed {uses}"),
            Kind::Call { .. } => format!("call {uses}"),
            Kind::Return => format!("return {uses}"),
            Kind::Asm(index) => format!("asm{index} {uses}"),
            Kind::Moves(_, moves) => format!("moves {}", list(moves.iter().map(Move::to_string))),
        }
    }

    /// Its fixed results, such as EXEC, then its sources. Of its modifiers, only numbers and
    /// the DPP control show.
    fn machine_instruction(&self, inst: &Inst, uses: &[Use]) -> String {
        let named = |operand: &Operand| (*operand != Operand::Off).then(|| fixed(*operand));
        let use_in = |field: usize| {
            uses.iter()
                .find(|used| usize::from(used.field) == field)
                .map(|used| self.used(used))
        };
        let sources = inst
            .src
            .iter()
            .enumerate()
            .filter_map(|(field, operand)| use_in(field).or_else(|| named(operand)));
        let mut text = format!(
            "{} {}",
            inst.opcode,
            list(inst.dst.iter().filter_map(named).chain(sources))
        );
        text.truncate(text.trim_end().len());
        for (name, number) in [
            ("offset", inst.offset),
            ("offset1", inst.offset1.into()),
            ("simm16", inst.simm16.into()),
        ] {
            if number != 0 {
                text += &format!(" {name}:{number}");
            }
        }
        if let wavekit_isa::Form::Dpp(dpp) = inst.form {
            text += &format!(" {:?}", dpp.control);
        }
        text.extend(use_in(Use::NO_FIELD).map(|old| format!(" old:{old}")));
        text
    }

    fn definition(&self, vreg: VReg, at: Option<Register>) -> String {
        let data = self.function.vregs[vreg];
        let class = match data.class {
            RegClass::Scalar => 's',
            RegClass::Vector => 'v',
            RegClass::Accumulator => 'a',
            RegClass::WholeWave => 'w',
        };
        format!(
            "{vreg}:{class}{}{}",
            data.words,
            self.place(at.map_or(Storage::Slot(vreg, 0), Storage::Register))
        )
    }

    fn used(&self, used: &Use) -> String {
        self.slice(used.slice) + &self.place(Storage::Register(used.at))
    }

    fn place(&self, storage: Storage) -> String {
        if self.detail == Detail::Allocation {
            format!("@{storage}")
        } else {
            String::new()
        }
    }

    fn slice(
        &self,
        Slice {
            vreg,
            offset,
            words,
        }: Slice,
    ) -> String {
        match words {
            _ if words == self.function.vregs[vreg].words => vreg.to_string(),
            1 => format!("{vreg}[{offset}]"),
            _ => format!("{vreg}[{offset}:{}]", offset + words - 1),
        }
    }

    fn source(&self, source: Source) -> String {
        match source {
            Source::VReg(slice) => self.slice(slice),
            Source::Constant { bits, .. } => format!("{bits:#x}"),
            Source::Fixed(operand) => fixed(operand),
            Source::Undefined { .. } => "undefined".to_owned(),
        }
    }
}
