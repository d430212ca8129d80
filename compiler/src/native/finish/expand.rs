//! Writes out allocated machine IR as plain instructions.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Form, Format, Inst, Operand, Processor, Type};

use super::frame::Frame;
use super::{Code, CodeBlock, Group, Line};
use crate::native::abi::RETURN_ADDRESS;
use crate::native::allocate::Allocation;
use crate::native::mir::{Constraint, Def, File, Function, Instruction, Kind, Location, Move, Origin, Use};
use crate::native::problem::Result;

pub(super) struct Expander<'a> {
    pub processor: Processor,
    pub function: &'a Function,
    pub allocation: &'a Allocation,
    pub frame: Frame,
    pub lines: Vec<Line>,
    /// Where the current instruction comes from in the text.
    pub offset: u32,
}

pub(crate) fn expand(processor: Processor, function: &Function, allocation: &Allocation) -> Result<Code> {
    let mut expander = Expander {
        processor,
        function,
        allocation,
        frame: Frame::new(function, allocation),
        lines: Vec::new(),
        offset: 0,
    };
    let mut code = Code {
        blocks: Default::default(),
        spare_pair: allocation.spare[File::Scalar][0],
        frame_bytes: expander.frame.bytes,
    };
    for block in function.blocks.values() {
        expander.lines.reserve(block.instructions.len());
        block.instructions.iter().try_for_each(|instruction| expander.instruction(instruction))?;
        let (lines, successors) = (std::mem::take(&mut expander.lines), block.successors[File::Scalar].clone());
        code.blocks.push(CodeBlock { lines, condition: block.condition, successors });
    }
    Ok(code)
}

pub(super) fn source_operand(used: &Use) -> Operand {
    Operand::register(used.at, used.slice.words)
}

/// Whether an instruction that has a one-word form cannot use it.
fn needs_long_form(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let mut operands = info.results().iter().zip(inst.dst).chain(info.sources().iter().zip(inst.src));
    inst.neg | inst.abs != 0
        || info.format != Format::Vop1 && !inst.src[1].is_vector()
        || operands.any(|(&ty, operand)| ty == Type::Mask && operand != Operand::VCC)
}

impl Expander<'_> {
    pub fn push(&mut self, opcode: Opcode, results: &[Operand], sources: &[Operand]) {
        self.add(Inst::new(opcode, results, sources));
    }

    pub fn add(&mut self, inst: Inst) {
        self.lines.push(Line::One(inst, self.offset));
    }

    pub fn result_operand(&self, def: &Def) -> Operand {
        Operand::register(def.at, self.function.temps[def.temp].words)
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let (defs, uses) = (&instruction.defs[..], &instruction.uses[..]);
        self.offset = instruction.offset;
        match &instruction.kind {
            &Kind::Machine(mut inst) => {
                for (place, def) in inst.dst.iter_mut().zip(defs) {
                    *place = self.result_operand(def);
                }
                for used in uses.iter().filter(|used| used.constraint == Constraint::Any) {
                    inst.src[usize::from(used.field)] = source_operand(used);
                }
                if inst.form == Form::Base && inst.opcode.info().format.is_short_vector() && needs_long_form(&inst) {
                    inst.form = Form::Vop3;
                }
                self.add(inst);
            }
            Kind::Split => {}
            Kind::Start => self.prologue(),
            Kind::Return => {
                self.epilogue();
                self.push(s_setpc_b64, &[], &[Operand::register(RETURN_ADDRESS, 2)]);
            }
            Kind::Call { .. } => {
                self.push(s_swappc_b64, &[Operand::register(RETURN_ADDRESS, 2)], &[source_operand(&uses[0])])
            }
            Kind::Moves(file, moves) => self.parallel_moves(*file, moves),
            // The allocator has put the parts from the result's own file in place.
            Kind::Collect(constants) => {
                let word = |first: wavekit_isa::Register, index: u8| {
                    Location::Register(wavekit_isa::Register(first.0 + u16::from(index)))
                };
                let mut moves: Vec<Move> = constants
                    .iter()
                    .map(|&(index, bits)| Move { to: word(defs[0].at, index), from: Origin::Constant(bits) })
                    .collect();
                for used in uses.iter().filter(|used| used.constraint == Constraint::Any) {
                    let copy = |index| Move {
                        to: word(defs[0].at, used.field + index),
                        from: Origin::Location(word(used.at, index)),
                    };
                    moves.extend((0..used.slice.words).map(copy));
                }
                self.ordered_moves(File::of(defs[0].at), &moves);
            }
            &Kind::Address { global, is_in_table } => {
                let [low, high] = [0, 1].map(|word| Operand::sgpr(defs[0].at.0 + word, 1));
                let insts = vec![
                    Inst::new(s_getpc_b64, &[self.result_operand(&defs[0])], &[]),
                    Inst::new(s_add_u32, &[low], &[low, Operand::Literal(0)]),
                    Inst::new(s_addc_u32, &[high], &[high, Operand::Literal(0)]),
                ];
                self.lines.push(Line::Group(
                    Box::new(Group {
                        insts,
                        touches: Vec::new(),
                        symbol: Some((global, is_in_table)),
                        is_assembly: false,
                    }),
                    self.offset,
                ));
            }
            Kind::ReadIndexed | Kind::WriteIndexed => {
                // The mode says which operand of the move the index is added to.
                let (mode, source) =
                    if matches!(instruction.kind, Kind::ReadIndexed) { (1, &uses[0]) } else { (8, &uses[2]) };
                let insts = vec![
                    Inst { simm16: mode, ..Inst::new(s_set_gpr_idx_on, &[], &[source_operand(&uses[1])]) },
                    Inst::new(v_mov_b32, &[Operand::register(defs[0].at, 1)], &[Operand::register(source.at, 1)]),
                    Inst::new(s_set_gpr_idx_off, &[], &[]),
                ];
                self.lines.push(Line::Group(
                    Box::new(Group {
                        insts,
                        touches: vec![source_operand(&uses[0])],
                        symbol: None,
                        is_assembly: false,
                    }),
                    self.offset,
                ));
            }
            &Kind::Asm(index) => self.assembly(&self.function.assembly[index as usize], instruction)?,
        }
        Ok(())
    }
}
