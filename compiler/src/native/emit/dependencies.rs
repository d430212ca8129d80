//! The hazards of GFX10 and later, which an instruction must cure since distance alone mostly does not.
//!
//! It follows what is at risk forwards through the blocks, and puts the cure before the instruction that would go wrong.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavekit_isa::Opcode::*;
use wavekit_isa::{AluWait, Flags, Format, Generation, Hazard, Inst, Operand, Register, Type, WaitCount};

use super::effects::{is_transcendental, operations, overlaps, results, scalars, sources};
use super::{AsmFunction, AsmItem};
use crate::native::machine::Machine;
use crate::native::mir::{Block, Function};

const EXEC: u128 = 3 << Register::EXEC.0;
const VCC: u128 = 3 << Register::VCC.0;
const EVEN: u128 = u128::MAX / 3;
/// All that instructions can compute with.
const SGPRS: u128 = (1 << (Register::VCC.0 + 2)) - 1;

/// A result that GFX11 may still forward wrongly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fresh {
    first: u16,
    count: u8,
    /// Vector instructions since.
    age: u8,
    is_transcendental: bool,
    /// EXEC has changed since.
    is_under_old_lanes: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
struct Risks {
    // RDNA 1: the SGPRs that vector and scalar accesses may not have read yet, and whether the scalar unit EXEC.
    unread_by_memory: u128,
    unread_by_scalar_loads: u128,
    exec_is_unread: bool,
    /// RDNA 1: a bit each for LDS and vector memory if one of them was the last to be accessed, and two more if that
    /// was before a branch.
    last_memory: u8,
    exec_is_compared: bool,
    /// The results of matrix products that no other vector instruction has followed.
    products: SmallVec<[Operand; 1]>,
    fresh: SmallVec<[Fresh; 8]>,
    /// GFX11: the SGPRs that the vector unit has read as a lane mask, and that nothing has written since.
    masks: u128,
    /// GFX12: the SGPRs of which the vector unit may hold an old copy, which is any pair that it has read.
    copied: u128,
    /// Those of them that each unit has written since.
    written_by_scalar: u128,
    written_by_vector: u128,
}

/// What the rules ask about an instruction.
struct Step {
    is_vector: bool,
    is_scalar: bool,
    /// As in `Risks::last_memory`.
    memory: u8,
    reads: u128,
    writes: u128,
}

impl Step {
    fn new(inst: &Inst) -> Self {
        let format = inst.opcode.info().format;
        let memory = match format {
            Format::Ds => 1,
            _ => 2 * u8::from(format.is_vector_memory()),
        };
        let reads = scalars(operations(inst).flat_map(|operation| sources(&operation)));
        let (is_vector, is_scalar) = (format.is_vector_alu(), format.is_scalar_alu());
        Self { is_vector, is_scalar, memory, reads, writes: scalars(results(inst)) }
    }
}

fn whole_pairs(registers: u128) -> u128 {
    let pairs = (registers | registers >> 1) & EVEN;
    pairs | pairs << 1
}

fn is_call_or_return(inst: &Inst) -> bool {
    matches!(inst.opcode, s_swappc_b64 | s_setpc_b64)
}

impl Risks {
    /// The instructions that must come before `inst`.
    fn cures(&self, inst: &Inst) -> SmallVec<[Inst; 2]> {
        let (step, mut cures, mut fields) = (Step::new(inst), SmallVec::new(), AluWait::empty());
        let mut wait_if = |is_needed: bool, field: AluWait| fields |= if is_needed { field } else { AluWait::empty() };
        wait_if(!step.is_vector && step.writes & self.unread_by_memory != 0, AluWait::MEMORY_SOURCES);
        wait_if(step.is_vector && step.writes & EXEC != 0 && self.exec_is_unread, AluWait::SALU_SGPRS);

        // The other side of a call does not know what is at risk here.
        let read = if is_call_or_return(inst) { u128::MAX } else { step.reads };
        let read_by_vector = if step.is_vector || is_call_or_return(inst) { read } else { 0 };
        wait_if(step.memory == 0 && read & self.written_by_scalar != 0, AluWait::SALU_SGPRS);
        wait_if(read_by_vector & self.written_by_vector & !VCC != 0, AluWait::VALU_SGPRS);
        wait_if(read_by_vector & self.written_by_vector & VCC != 0, AluWait::VALU_VCC);

        if step.is_vector && !self.fresh.is_empty() {
            let is_read = |fresh: &&Fresh| {
                let result = Operand::register(Register(fresh.first), fresh.count);
                operations(inst).flat_map(|operation| sources(&operation)).any(|source| overlaps(source, result))
            };
            let read: SmallVec<[&Fresh; 4]> = self.fresh.iter().filter(is_read).collect();
            let is_at_risk = |fresh: &&Fresh| fresh.is_transcendental || fresh.is_under_old_lanes && read.len() > 1;
            wait_if(read.iter().any(is_at_risk), AluWait::VALU_VGPRS);
        }
        cures.extend((!fields.is_empty()).then(|| fields.to_inst()));

        if step.is_vector && step.writes & self.unread_by_scalar_loads != 0 {
            cures.push(Inst::new(s_mov_b32, &[Operand::NULL], &[Operand::b32(0)]));
        }
        if step.memory != 0 && self.last_memory >> 2 & !step.memory != 0 {
            cures.push(Inst::new(s_waitcnt_vscnt, &[], &[Operand::NULL]));
        }
        if self.exec_is_compared && inst.opcode.info().has(Flags::PERMUTES_LANES) {
            cures.push(Inst::new(v_mov_b32, &inst.src[..1], &inst.src[..1]));
        }
        let is_factor = |&result: &Operand| inst.src[..2].iter().any(|&factor| overlaps(factor, result));
        if inst.opcode.info().has(Flags::MATRIX) && self.products.iter().any(is_factor) {
            cures.push(Inst::new(v_nop, &[], &[]));
        }
        cures
    }

    fn pass(&mut self, machine: Machine, inst: &Inst) {
        let step = Step::new(inst);
        let drained = AluWait::of(inst);
        let drains = |field: AluWait| drained.contains(field);
        if step.is_vector {
            self.products.clear();
            self.products.extend(inst.opcode.info().has(Flags::MATRIX).then_some(inst.dst[0]));
            self.exec_is_compared = self.exec_is_compared && inst.opcode == v_nop
                || step.writes & EXEC != 0 && machine.has_hazard(Hazard::CmpxToPermlane);
        }
        if machine.is_rdna1() {
            self.pass_on_rdna1(inst, &step, drains(AluWait::MEMORY_SOURCES), drains(AluWait::SALU_SGPRS));
        }
        if machine.has_hazard(Hazard::TranscendentalResult) || machine.has_hazard(Hazard::PartialForwarding) {
            self.follow_results(machine, inst, &step, drains(AluWait::VALU_VGPRS));
        }

        if drains(AluWait::SALU_SGPRS) {
            self.written_by_scalar = 0;
        }
        self.written_by_vector &=
            !(if drains(AluWait::VALU_VCC) { VCC } else { 0 } | if drains(AluWait::VALU_SGPRS) { !VCC } else { 0 });
        // A call cures nothing, as the callee may return at once.
        if inst.opcode == s_swappc_b64 {
            self.copied = Self::beyond_call(machine).copied;
        }
        if machine.copies_sgprs() && step.is_vector {
            self.copied |= whole_pairs(step.reads & SGPRS);
            self.written_by_vector |= step.writes & self.copied;
        } else if machine.copies_sgprs() && step.is_scalar {
            // LLVM follows VCC as a whole.
            self.written_by_scalar |= (step.writes | whole_pairs(step.writes & VCC)) & self.copied;
        }
    }

    /// `mask-overwritten`: what must be waited for right after `inst`, if it writes SGPRs that were read as a mask.
    fn pass_masks(&mut self, inst: &Inst) -> AluWait {
        let step = Step::new(inst);
        let wait = match step.writes & self.masks {
            0 => AluWait::empty(),
            _ if step.is_scalar => AluWait::SALU_SGPRS,
            _ if !step.is_vector => AluWait::empty(),
            overwritten if overwritten & VCC != 0 => AluWait::VALU_VCC,
            _ => AluWait::VALU_SGPRS,
        };
        self.masks &= !step.writes;
        if step.is_vector {
            let in_vcc = if inst.opcode.info().has(Flags::READS_VCC) { Operand::VCC } else { Operand::Off };
            self.masks |= scalars([inst.source_of_type(Type::Mask), in_vcc]) & SGPRS;
        }
        wait
    }

    /// What other code may have left.
    fn beyond_call(machine: Machine) -> Self {
        Self { copied: if machine.copies_sgprs() { SGPRS } else { 0 }, ..Self::default() }
    }

    fn pass_on_rdna1(&mut self, inst: &Inst, step: &Step, sources_are_read: bool, exec_is_read: bool) {
        let (info, is_zero) = (inst.opcode.info(), inst.simm16 == 0);
        if step.is_vector || sources_are_read || inst.opcode == s_waitcnt && is_zero {
            self.unread_by_memory = 0;
        }
        self.unread_by_memory |= if step.memory == 0 { 0 } else { step.reads | EXEC };
        let separates = match inst.opcode {
            s_waitcnt => WaitCount::from_simm16(Generation::Gfx10, inst.simm16).lgkm == 0,
            _ => step.is_scalar && !matches!(info.format, Format::Sopp | Format::Sopk),
        };
        if separates {
            self.unread_by_scalar_loads = 0;
        }
        self.unread_by_scalar_loads |= if info.format == Format::Smem { step.reads } else { 0 };
        self.exec_is_unread = self.exec_is_unread && !exec_is_read
            || !step.is_vector && (step.reads & EXEC != 0 || info.has(Flags::READS_EXEC));
        match step.memory {
            1 | 2 => self.last_memory = step.memory,
            _ if inst.opcode == s_waitcnt_vscnt && is_zero => self.last_memory = 0,
            _ if info.immediate == Some(wavekit_isa::Immediate::Branch) => self.branch(),
            _ => {}
        }
    }

    fn branch(&mut self) {
        self.last_memory |= (self.last_memory & 3) << 2;
    }

    fn follow_results(&mut self, machine: Machine, inst: &Inst, step: &Step, are_written: bool) {
        if are_written || step.memory != 0 {
            self.fresh.clear();
        } else if step.is_vector {
            let is_slow = machine.has_hazard(Hazard::TranscendentalResult) && is_transcendental(inst.opcode);
            let lifetime = if machine.wave_size == 64 { 8 } else { 6 };
            self.fresh.iter_mut().for_each(|fresh| fresh.age += 1);
            self.fresh.retain(|fresh| fresh.age < lifetime);
            for result in results(inst).into_iter().filter(|_| is_slow || machine.wave_size == 64) {
                if let Operand::Register { first: Register(first @ 256..), count } = result {
                    self.fresh.push(Fresh {
                        first,
                        count,
                        age: 0,
                        is_transcendental: is_slow,
                        is_under_old_lanes: false,
                    });
                }
            }
        } else if step.writes & EXEC != 0 && machine.wave_size == 64 {
            self.fresh.iter_mut().for_each(|fresh| fresh.is_under_old_lanes = true);
        }
    }

    /// Says whether this added anything.
    fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.unread_by_memory |= other.unread_by_memory;
        self.unread_by_scalar_loads |= other.unread_by_scalar_loads;
        self.exec_is_unread |= other.exec_is_unread;
        self.last_memory |= other.last_memory;
        self.exec_is_compared |= other.exec_is_compared;
        self.masks |= other.masks;
        self.copied |= other.copied;
        self.written_by_scalar |= other.written_by_scalar;
        self.written_by_vector |= other.written_by_vector;
        self.products.extend(other.products.iter().copied().filter(|new| !before.products.contains(new)));
        self.fresh.extend(other.fresh.iter().copied().filter(|new| !before.fresh.contains(new)));
        *self != before
    }

    /// Steps over a line, and gives `add` what must come before it. Returns what must come after it.
    fn step(&mut self, machine: Machine, line: &AsmItem, mut add: impl FnMut(Inst)) -> Option<Inst> {
        // Nothing can be put inside a group, so all of it is judged by what is at risk before it.
        for inst in line.insts() {
            for cure in self.cures(inst) {
                self.pass(machine, &cure);
                add(cure);
            }
        }
        let mut owed = AluWait::empty();
        for inst in line.insts() {
            self.pass(machine, inst);
            if machine.copies_masks() {
                owed = (owed - AluWait::of(inst)) | self.pass_masks(inst);
            }
        }
        (!owed.is_empty()).then(|| owed.to_inst())
    }
}

pub(super) fn cure_dependencies(code: &mut AsmFunction, is_kernel: bool) {
    let (mut entries, machine) = (SecondaryMap::<Block, Risks>::new(), code.machine);
    if !is_kernel {
        entries[Function::ENTRY] = Risks::beyond_call(machine);
    }
    let mut changed = code.blocks.len() > 1;
    while std::mem::take(&mut changed) {
        for (block, data) in code.blocks.iter().filter(|(_, data)| !data.successors.is_empty()) {
            let mut risks = entries[block].clone();
            data.lines.iter().for_each(|line| _ = risks.step(machine, line, drop));
            risks.branch();
            risks.exec_is_unread |= machine.is_rdna1() && data.condition.is_some();
            data.successors.iter().for_each(|&next| changed |= entries[next].join(&risks) && next <= block);
        }
    }
    for (block, data) in code.blocks.iter_mut() {
        let (mut risks, mut lines) = (std::mem::take(&mut entries[block]), Vec::with_capacity(data.lines.len()));
        for line in data.lines.drain(..) {
            let wait = risks.step(machine, &line, |cure| lines.push(AsmItem::inserted(cure)));
            lines.push(line);
            lines.extend(wait.map(|wait| AsmItem::inserted(wait)));
        }
        data.lines = lines;
    }
}
