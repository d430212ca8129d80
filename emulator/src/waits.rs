//! The check that a loaded register is not used before its wait.
//!
//! The emulator finishes every access at once, so a missing wait would go unnoticed. This tracks what the hardware
//! guarantees instead. Buffer, global and scratch accesses finish in order among themselves, and so do LDS ones: a
//! count of N covers all but the last N. Scalar accesses finish in any order, as do FLAT ones that reach LDS before
//! GFX10, so only 0 covers them.

use crate::alu::modifiers::index_offset;
use crate::lanes::lanes_of;
use crate::mode::Mode;
use crate::op::{Flow, Origin, Routine};
use crate::translate::index;
use crate::wave::Wave;
use crate::{FaultKind, LDS_APERTURE};
use std::sync::Arc;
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
    origin: Arc<Origin>,
}

impl Counter {
    /// `is_awaited` says whether the result depends on this counter.
    fn begin(&mut self, inst: &Inst, info: &Info, origin: &Arc<Origin>, is_awaited: bool, is_in_order: bool) {
        let place = is_in_order.then(|| {
            self.begun += 1;
            self.begun
        });
        let registers = inst.dst[0].registers();
        let writes_lds = info.format == Format::Ds && matches!(info.access, Some(Access::Store(_) | Access::Atomic(_)));
        if is_awaited && (writes_lds || !registers.is_empty()) {
            self.pending.retain(|older| older.registers != registers || older.writes_lds != writes_lds);
            self.pending.push(Pending { place, registers, writes_lds, origin: origin.clone() });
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
    pub fn reset(&mut self) {
        self.0.iter_mut().for_each(|counter| counter.pending.clear());
    }
}

fn check_use(
    wave: &Wave,
    inst: &Inst,
    info: &Info,
    operand: Operand,
    offset: u16,
    is_write: bool,
) -> Result<(), FaultKind> {
    let used = operand.registers().start + offset..operand.registers().end + offset;
    let names = match info.generation() {
        Generation::Gfx12 => ["s_wait_loadcnt", "s_wait_dscnt", "s_wait_kmcnt"],
        _ => ["s_waitcnt vmcnt", "s_waitcnt lgkmcnt", ""],
    };
    for (counter, counts_here) in counters(inst, info).into_iter().enumerate() {
        // A load may overwrite what an earlier one will, if it is sure to finish later.
        let follows = is_write && counts_here && finishes_in_order(wave, inst, info, counter);
        for pending in wave.waits.0[counter].pending.iter().filter(|pending| !(follows && pending.place.is_some())) {
            let first = used.start.max(pending.registers.start);
            if first < used.end.min(pending.registers.end) {
                let (register, load) = (Register(first), pending.origin.text());
                return Err(FaultKind::MissingWait { register, is_write, counter: names[counter], load });
            }
        }
    }
    Ok(())
}

fn check(wave: &Wave, dialect: Dialect, inst: &Inst) -> Result<(), FaultKind> {
    let (waits, info) = (&wave.waits, dialect.info(inst.opcode).unwrap_or(inst.opcode.info()));
    if waits.0.iter().all(|counter| counter.pending.is_empty()) {
        return Ok(());
    }
    if let Some(parts) = inst.parts() {
        return parts.iter().try_for_each(|part| check(wave, dialect, part));
    }
    // Later processors let a wave reach a barrier with accesses outstanding, so there it is for a fence to wait.
    let must_be_idle = info.generation() < Generation::Gfx10 && !info.set.has_unified_registers();
    if inst.opcode == Opcode::s_barrier
        && must_be_idle
        && let Some(pending) = waits.0[LDS].pending.iter().find(|pending| pending.writes_lds)
    {
        return Err(FaultKind::MissingWaitAtBarrier { store: pending.origin.text() });
    }
    let is_indexed = wave.mode.has(Mode::GPR_INDEXING) && info.format.is_vector_alu();
    let offset = |operand: Operand, at| if is_indexed && operand.is_vector() { index_offset(wave, at) } else { 0 };
    for (position, &source) in (0..).zip(inst.sources()) {
        check_use(wave, inst, info, source, offset(source, position), false)?;
    }
    for (flag, operand) in [(Flags::READS_VCC, dialect.vcc()), (Flags::READS_M0, Operand::M0)] {
        if info.has(flag) {
            check_use(wave, inst, info, operand, 0, false)?;
        }
    }
    inst.results().iter().try_for_each(|&result| check_use(wave, inst, info, result, offset(result, 3), true))
}

/// If a FLAT access does not, its data arrives with `vmcnt` alone. ROCr's copy kernels rely on that.
fn reaches_lds(wave: &Wave, inst: &Inst) -> bool {
    let high = &wave.rows[usize::from(index(inst.src[0])) + 1];
    lanes_of(wave.exec()).any(|lane| u64::from(high[lane]) << 32 == LDS_APERTURE)
}

/// Runs before each instruction.
pub const CHECK: Routine = Routine::plain(|wave, op, group| {
    let dialect = op.origin.dialect;
    let Some((inst, info)) = op.origin.inst.as_ref().and_then(|inst| Some((inst, dialect.info(inst.opcode)?))) else {
        return Flow::Next;
    };
    if let Err(kind) = check(wave, dialect, inst) {
        return group.fail(wave.first_active_lane(), kind);
    }
    let (limits, counts) = (limits(inst, info.generation()), counters(inst, info));
    for counter in [VECTOR, LDS, SCALAR] {
        wave.waits.0[counter].wait(limits[counter]);
        if counts[counter] {
            let is_awaited = counter != LDS || info.format != Format::Flat || reaches_lds(wave, inst);
            let is_in_order = finishes_in_order(wave, inst, info, counter);
            wave.waits.0[counter].begin(inst, info, &op.origin, is_awaited, is_in_order);
        }
    }
    Flow::Next
});
