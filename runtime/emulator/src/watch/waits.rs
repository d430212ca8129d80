//! The check that a loaded register is not used before its wait.
//!
//! The emulator finishes every access at once, so a missing wait would go unnoticed. This tracks what the hardware
//! guarantees instead. Buffer, global and scratch accesses finish in order among themselves, and so do LDS ones: a
//! count of N covers all but the last N. Scalar accesses finish in any order, as do FLAT ones that reach LDS before
//! GFX10, so only 0 covers them.

use super::{Notes, Scene};
use crate::alu::modifiers::index_offset;
use crate::lanes::lanes_of;
use crate::mode::Mode;
use crate::translate::index;
use crate::wave::Wave;
use crate::{Checks, LDS_APERTURE};
use wavekit_isa::{Access, Dialect, Flags, Format, Generation, Info, Inst, Opcode, Operand, Register, WaitCount};

/// The counters, of which only GFX12 has the last. Before that, scalar accesses count with LDS.
const VECTOR: usize = 0;
const LDS: usize = 1;
const SCALAR: usize = 2;

#[derive(Default)]
pub struct Waits([Counter; 3]);

#[derive(Default)]
struct Counter {
    /// How many accesses that finish in order have begun.
    begun: u64,
    /// At most one for each set of registers, and one for the last LDS write.
    pending: Vec<Pending>,
}

struct Pending {
    /// Its place among the accesses that finish in order, if it is one.
    place: Option<u64>,
    registers: std::ops::Range<u16>,
    writes_lds: bool,
    pc: u64,
}

impl Counter {
    /// `is_awaited` says whether the result depends on this counter.
    fn begin(&mut self, inst: &Inst, info: &Info, pc: u64, is_awaited: bool, is_in_order: bool) {
        let place = is_in_order.then(|| {
            self.begun += 1;
            self.begun
        });
        let registers = inst.dst[0].registers();
        let writes_lds = info.format == Format::Ds && matches!(info.access, Some(Access::Store(_) | Access::Atomic(_)));
        if is_awaited && (writes_lds || !registers.is_empty()) {
            self.pending.retain(|older| older.registers != registers || older.writes_lds != writes_lds);
            self.pending.push(Pending { place, registers, writes_lds, pc });
        }
    }

    fn wait(&mut self, count: u8) {
        match count {
            0 => self.pending.clear(),
            u8::MAX => {}
            _ => self.pending.retain(|pending| pending.place.is_none_or(|place| self.begun - place < count.into())),
        }
    }
}

fn finishes_in_order(wave: &Wave, inst: &Inst, info: &Info, counter: usize) -> bool {
    match info.format {
        Format::Flat => info.generation() >= Generation::Gfx10 || counter == VECTOR && !reaches_lds(wave, inst),
        format => format != Format::Smem && !format.is_scalar_alu(),
    }
}

/// The counters that an instruction is outstanding in. From GFX10 on, what returns nothing has one of its own.
fn counters(inst: &Inst, info: &Info) -> [bool; 3] {
    let is_scalar = info.format != Format::Ds && info.format != Format::Flat;
    let has_own_counter = is_scalar && info.generation() == Generation::Gfx12;
    let is_load = info.generation() < Generation::Gfx10 || inst.dst[0] != Operand::Off;
    let in_vector = info.counts_in_vm() && is_load || inst.opcode == Opcode::global_inv;
    [in_vector, info.counts_in_lgkm() && !has_own_counter, info.counts_in_lgkm() && has_own_counter]
}

/// How many of each counter's accesses may still be outstanding after this instruction.
fn limits(inst: &Inst, generation: Generation) -> [u8; 3] {
    let (count, any) = (inst.simm16.min(u8::MAX.into()) as u8, u8::MAX);
    match inst.opcode {
        Opcode::s_wait_idle => [0; 3],
        Opcode::s_waitcnt if generation == Generation::Gfx12 => [0; 3],
        Opcode::s_waitcnt => {
            let count = WaitCount::from_simm16(generation, inst.simm16);
            [count.vm, count.lgkm, any]
        }
        Opcode::s_waitcnt_vmcnt | Opcode::s_wait_loadcnt => [count, any, any],
        Opcode::s_waitcnt_lgkmcnt | Opcode::s_wait_dscnt => [any, count, any],
        Opcode::s_wait_kmcnt => [any, any, count],
        Opcode::s_wait_loadcnt_dscnt => [(inst.simm16 >> 8) as u8 & 63, inst.simm16 as u8 & 63, any],
        Opcode::s_wait_storecnt_dscnt => [any, inst.simm16 as u8 & 63, any],
        _ => [any; 3],
    }
}

impl Waits {
    pub fn check(&mut self, scene: &mut Scene, wave: &Wave, notes: &Notes) {
        let (inst, info) = (&notes.inst, notes.info);
        if self.0.iter().any(|counter| !counter.pending.is_empty()) {
            self.check_operands(scene, wave, notes.dialect, inst);
        }
        if info.format.is_vector_alu() {
            return;
        }
        let (limits, counts) = (limits(inst, info.generation()), counters(inst, info));
        for counter in [VECTOR, LDS, SCALAR] {
            self.0[counter].wait(limits[counter]);
            if counts[counter] {
                let is_awaited = counter != LDS || info.format != Format::Flat || reaches_lds(wave, inst);
                self.0[counter].begin(inst, info, scene.pc, is_awaited, finishes_in_order(wave, inst, info, counter));
            }
        }
    }

    /// What is reported stops being pending, so that one missing wait is one finding.
    fn check_operands(&mut self, scene: &mut Scene, wave: &Wave, dialect: Dialect, inst: &Inst) {
        if let Some(parts) = inst.parts() {
            return parts.iter().for_each(|part| self.check_operands(scene, wave, dialect, part));
        }
        let (info, lane) = (dialect.info(inst.opcode).unwrap_or(inst.opcode.info()), wave.first_active_lane());
        // Later processors let a wave reach a barrier with accesses outstanding, so there it is for a fence to wait.
        if inst.opcode == Opcode::s_barrier
            && info.generation() < Generation::Gfx10
            && !info.set.has_unified_registers()
        {
            for pending in self.0[LDS].pending.extract_if(.., |pending| pending.writes_lds) {
                let summary = || "a barrier is reached before an s_waitcnt lgkmcnt covers a write to LDS".to_owned();
                scene.report_order(Checks::WAITS, lane, Some(pending.pc), summary);
            }
        }
        let names = match info.generation() {
            Generation::Gfx12 => ["s_wait_loadcnt", "s_wait_dscnt", "s_wait_kmcnt"],
            _ => ["s_waitcnt vmcnt", "s_waitcnt lgkmcnt", ""],
        };
        let is_indexed = wave.mode.has(Mode::GPR_INDEXING) && info.format.is_vector_alu();
        let mut check_use = |operand: Operand, position: u64, is_write: bool| {
            let offset = if is_indexed && operand.is_vector() { index_offset(wave, position) } else { 0 };
            let used = operand.registers().start + offset..operand.registers().end + offset;
            for (counter, name) in names.into_iter().enumerate() {
                self.0[counter].pending.retain(|pending| {
                    let first = used.start.max(pending.registers.start);
                    // A load may overwrite what an earlier one will, if it is sure to finish later. The lanes of a flat
                    // load that go to memory keep their order, and those that go to LDS are pending in its counter.
                    let is_ordered = pending.place.is_some() || counter == VECTOR;
                    let follows = || counters(inst, info)[counter] && finishes_in_order(wave, inst, info, counter);
                    if first >= used.end.min(pending.registers.end) || is_write && is_ordered && follows() {
                        return true;
                    }
                    let verb = if is_write { "overwritten" } else { "read" };
                    let summary = || format!("{} is {verb} before an {name} covers its load", Register(first));
                    scene.report_order(Checks::WAITS, lane, Some(pending.pc), summary);
                    false
                });
            }
        };
        (0..).zip(inst.sources()).for_each(|(position, &source)| check_use(source, position, false));
        for (flag, operand) in [(Flags::READS_VCC, dialect.vcc()), (Flags::READS_M0, Operand::M0)] {
            if info.has(flag) {
                check_use(operand, 0, false);
            }
        }
        inst.results().iter().for_each(|&result| check_use(result, 3, true));
    }
}

/// If a FLAT access does not, its data arrives with `vmcnt` alone. ROCr's copy kernels rely on that.
fn reaches_lds(wave: &Wave, inst: &Inst) -> bool {
    let high = &wave.rows[usize::from(index(inst.src[0])) + 1];
    lanes_of(wave.exec()).any(|lane| u64::from(high[lane]) << 32 == LDS_APERTURE)
}
