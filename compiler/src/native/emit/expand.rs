//! Writes out allocated machine IR as plain instructions.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{
    Faults, Features, Format, Inst, Operand, Register, SymbolKind, SymbolRef, Type, WaitCount,
};

use super::forms::shortest_form;
use super::frame::Frame;
use super::layout::{add_to_program_counter, size_of, wait_for_sgprs};
use super::{AsmFunction, AsmItem, Bundle, CodeBlock};
use crate::native::abi::RETURN_ADDRESS;
use crate::native::lir::Marker;
use crate::native::machine::Machine;
use crate::native::mir::{
    Constraint, Def, EdgeKind, Function, Instruction, Kind, Move, Origin, RegClass, Storage, Use,
};
use crate::native::plan::ModulePlan;
use crate::native::regalloc::Allocation;
use wavekit_ir::error::Result;
use wavekit_ir::{Global, Location};

/// The trap with which a kernel aborts.
const ABORT_TRAP: u16 = 2;

/// The modes of `s_set_gpr_idx_on`, which say to which operand the index is added.
const INDEX_FIRST_SOURCE: u16 = 1;
const INDEX_RESULT: u16 = 8;

pub(super) struct Expander<'a> {
    pub plan: &'a ModulePlan<'a>,
    pub machine: Machine,
    pub function: &'a Function,
    pub allocation: &'a Allocation,
    pub frame: Frame,
    pub lines: Vec<AsmItem>,
    /// Where the current instruction comes from in the text.
    pub location: Location,
}

pub(crate) fn expand(
    plan: &ModulePlan,
    function: &Function,
    allocation: &Allocation,
) -> Result<AsmFunction> {
    let mut expander = Expander {
        plan,
        machine: function.machine,
        function,
        allocation,
        frame: Frame::new(function, allocation),
        lines: Vec::new(),
        location: Location::default(),
    };
    let mut code = AsmFunction {
        machine: function.machine,
        blocks: Default::default(),
        spare_pair: allocation.spare[RegClass::Scalar][0],
        frame_bytes: expander.frame.bytes,
    };
    for block in function.blocks.values() {
        expander.lines.reserve(block.instructions.len());
        block
            .instructions
            .iter()
            .try_for_each(|instruction| expander.instruction(instruction))?;
        let lines = std::mem::take(&mut expander.lines);
        let successors = block.successors[EdgeKind::Wave].clone();
        code.blocks.push(CodeBlock {
            lines,
            condition: block.condition,
            successors,
        });
    }
    Ok(code)
}

pub(super) fn source_operand(used: &Use) -> Operand {
    Operand::register(used.at, used.slice.words)
}

impl Expander<'_> {
    /// Puts in a pair of SGPRs the address of a global, or of its entry in the table of addresses.
    fn address(&mut self, pair: Register, global: Global, is_in_table: bool) {
        let insts = add_to_program_counter(self.machine, pair.0, [Operand::Literal(0); 2]);
        let kinds = match is_in_table {
            true => [SymbolKind::GotPcRel32Lo, SymbolKind::GotPcRel32Hi],
            false => [SymbolKind::Rel32Lo, SymbolKind::Rel32Hi],
        };
        let literals = (0..insts.len()).filter(|&index| insts[index].literal().is_some());
        let symbol = |(index, kind)| {
            let name = self.plan.module.symbol_name(global);
            // A relocation counts from its own field, but the sum from the end of `s_getpc_b64`.
            let addend = size_of(self.machine, &insts[..index]);
            (index, SymbolRef { name, kind, addend })
        };
        let bundle = Bundle {
            symbols: literals.zip(kinds).map(symbol).collect(),
            insts,
            touches: Vec::new(),
            is_assembly: false,
        };
        self.lines
            .push(AsmItem::Bundle(Box::new(bundle), self.location));
    }

    pub fn push(&mut self, opcode: Opcode, results: &[Operand], sources: &[Operand]) {
        self.add(Inst::new(opcode, results, sources));
    }

    pub fn add(&mut self, inst: Inst) {
        self.lines.push(AsmItem::One(inst, self.location));
    }

    pub fn result_operand(&self, def: &Def) -> Operand {
        Operand::register(def.at, self.function.vregs[def.vreg].words)
    }

    fn machine_instruction(&mut self, inst: Inst) {
        let everyone = Operand::b32(u32::MAX);
        match inst.opcode {
            s_barrier if !self.machine.has(s_barrier) => {
                self.push(s_barrier_signal, &[], &[everyone]);
                self.add(Inst::with_simm16(s_barrier_wait, u16::MAX));
            }
            s_trap
                if inst.simm16 == ABORT_TRAP && self.machine.has_fault(Faults::PRIVILEGED_TRAP) =>
            {
                self.trap_or_report(inst)
            }
            _ => self.add(shortest_form(self.machine, inst)),
        }
    }

    /// GFX11.0 ignores the trap while it is privileged. The wave then raises the handler's
    /// interrupt itself, and halts.
    fn trap_or_report(&mut self, trap: Inst) {
        const GET_DOORBELL: u16 = 128;
        const INTERRUPT: u16 = 1;
        const DOORBELL_ID_BITS: u32 = 0x3ff;
        const ABORT_QUEUE: u32 = 0x400;
        const HALT_FATALLY: u16 = 5;
        let doorbell = Operand::sgpr(self.allocation.spare[RegClass::Scalar][0], 1);
        let mut insts = vec![
            trap,
            Inst {
                simm16: GET_DOORBELL,
                ..Inst::new(s_sendmsg_rtn_b32, &[doorbell], &[])
            },
            WaitCount {
                lgkm: 0,
                ..WaitCount::NONE
            }
            .to_inst(self.machine.generation()),
            Inst::new(
                s_and_b32,
                &[doorbell],
                &[doorbell, Operand::b32(DOORBELL_ID_BITS)],
            ),
            Inst::new(
                s_or_b32,
                &[Operand::M0],
                &[doorbell, Operand::b32(ABORT_QUEUE)],
            ),
            Inst::with_simm16(s_sendmsg, INTERRUPT),
            Inst::with_simm16(s_sethalt, HALT_FATALLY),
            Inst::with_simm16(s_branch, -2i16 as u16),
        ];
        insts.splice(2..2, wait_for_sgprs(self.machine));
        self.lines
            .push(AsmItem::group(insts, Vec::new(), self.location));
    }

    /// One word of a tuple, by a run-time index.
    fn indexed(&mut self, reads: bool, result: &Def, uses: &[Use]) {
        let index = source_operand(&uses[1]);
        let source = &uses[if reads { 0 } else { 2 }];
        let copy = |opcode| {
            Inst::new(
                opcode,
                &[Operand::register(result.at, 1)],
                &[Operand::register(source.at, 1)],
            )
        };
        let insts = match self.machine.has(v_movrels_b32) {
            true => vec![
                Inst::new(s_mov_b32, &[Operand::M0], &[index]),
                copy(if reads { v_movrels_b32 } else { v_movreld_b32 }),
            ],
            false => vec![
                Inst {
                    simm16: if reads {
                        INDEX_FIRST_SOURCE
                    } else {
                        INDEX_RESULT
                    },
                    ..Inst::new(s_set_gpr_idx_on, &[], &[index])
                },
                copy(v_mov_b32),
                Inst::new(s_set_gpr_idx_off, &[], &[]),
            ],
        };
        self.lines.push(AsmItem::group(
            insts,
            vec![source_operand(&uses[0])],
            self.location,
        ));
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let defs = &instruction.defs[..];
        let uses = &instruction.uses[..];
        self.location = instruction.location;
        match &instruction.kind {
            &Kind::Machine(mut inst) => {
                let info = self.machine.info(inst.opcode);
                let failure = if inst.tfe { 1 } else { 0 };
                for ((place, def), &ty) in inst.dst.iter_mut().zip(defs).zip(info.results()) {
                    let is_discarded =
                        def.is_dead && ty == Type::Mask && info.format == Format::Vop3;
                    *place = match is_discarded && self.machine.has_feature(Features::NULL_REGISTER)
                    {
                        true => Operand::NULL,
                        false => {
                            Operand::register(def.at, ty.dwords(self.machine.wave_size) + failure)
                        }
                    };
                }
                for used in uses.iter().filter(|used| used.field != u8::MAX) {
                    inst.src[usize::from(used.field)] = source_operand(used);
                }
                self.machine_instruction(inst);
            }
            Kind::Split | Kind::Marker(Marker::Hint(_)) => {}
            &Kind::Marker(marker) => self.lines.push(AsmItem::Marker(marker)),
            Kind::Start => self.prologue(),
            Kind::Return => {
                self.epilogue();
                self.push(s_setpc_b64, &[], &[Operand::register(RETURN_ADDRESS, 2)]);
            }
            Kind::Call { .. } => self.push(
                s_swappc_b64,
                &[Operand::register(RETURN_ADDRESS, 2)],
                &[source_operand(&uses[0])],
            ),
            Kind::Moves(class, moves) => self.parallel_moves(*class, moves),
            // The allocator has put the parts from the result's own file in place.
            Kind::Collect(constants) => {
                let word = |first: Register, index: u8| {
                    Storage::Register(Register(first.0 + u16::from(index)))
                };
                let mut moves: Vec<Move> = constants
                    .iter()
                    .map(|&(index, bits)| Move {
                        to: word(defs[0].at, index),
                        from: Origin::Constant(bits),
                    })
                    .collect();
                for used in uses
                    .iter()
                    .filter(|used| used.constraint == Constraint::Any)
                {
                    let copy = |index| Move {
                        to: word(defs[0].at, used.field + index),
                        from: Origin::Storage(word(used.at, index)),
                    };
                    moves.extend((0..used.slice.words).map(copy));
                }
                self.ordered_moves(RegClass::of(defs[0].at), &moves);
            }
            &Kind::Address {
                global,
                is_in_table,
            } => self.address(defs[0].at, global, is_in_table),
            kind @ (Kind::ReadIndexed | Kind::WriteIndexed) => {
                self.indexed(matches!(kind, Kind::ReadIndexed), &defs[0], uses)
            }
            &Kind::Asm(index) => {
                self.assembly(&self.function.assembly[index as usize], instruction)?
            }
        }
        Ok(())
    }
}
