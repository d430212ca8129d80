//! The check that a loaded register is not used before its `s_waitcnt`.
//!
//! The emulator finishes every access at once, so a missing wait would go unnoticed. This tracks what the hardware
//! guarantees instead. Buffer, global and scratch accesses finish in order among themselves, and so do LDS ones: a
//! count of N covers all but the last N. Scalar and FLAT accesses finish in any order, so only 0 covers them.

use crate::alu::modifiers::index_offset;
use crate::lanes::lanes_of;
use crate::mode::Mode;
use crate::op::{Flow, Origin, Routine};
use crate::translate::index;
use crate::wave::Wave;
use crate::{FaultKind, LDS_APERTURE};
use std::sync::Arc;
use wavekit_isa::{Access, Flags, Format, Inst, Opcode, Operand, Processor, Register, WaitCount};

#[derive(Default)]
pub struct Waits {
    /// The processor that instructions are printed for, once the check is on.
    processor: Option<Processor>,
    vm: Counter,
    lgkm: Counter,
}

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
    fn begin(&mut self, inst: &Inst, origin: &Arc<Origin>) {
        let info = inst.opcode.info();
        let place = finishes_in_order(info.format).then(|| {
            self.begun += 1;
            self.begun
        });
        let registers = inst.dst[0].registers();
        let writes_lds = info.format == Format::Ds && matches!(info.access, Some(Access::Store(_) | Access::Atomic(_)));
        if writes_lds || !registers.is_empty() {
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

fn finishes_in_order(format: Format) -> bool {
    !matches!(format, Format::Smem | Format::Flat | Format::Sopp)
}

impl Waits {
    pub fn reset(&mut self, processor: Processor) {
        self.processor = Some(processor);
        self.vm.pending.clear();
        self.lgkm.pending.clear();
    }

    fn text(&self, pending: &Pending) -> String {
        let inst = pending.origin.inst.as_ref().zip(self.processor);
        inst.map(|(inst, processor)| inst.display(processor).to_string()).unwrap_or_default()
    }

    fn check_use(&self, inst: &Inst, operand: Operand, offset: u16, is_write: bool) -> Result<(), FaultKind> {
        let (info, used) = (inst.opcode.info(), operand.registers());
        let used = used.start + offset..used.end + offset;
        let counters = [("vmcnt", &self.vm, info.counts_in_vm()), ("lgkmcnt", &self.lgkm, info.counts_in_lgkm())];
        for (counter, state, counts_here) in counters {
            // A load may overwrite what an earlier one will, if it is sure to finish later.
            let follows = is_write && counts_here && finishes_in_order(info.format);
            for pending in state.pending.iter().filter(|pending| !(follows && pending.place.is_some())) {
                let first = used.start.max(pending.registers.start);
                if first < used.end.min(pending.registers.end) {
                    let (register, load) = (Register(first), self.text(pending));
                    return Err(FaultKind::MissingWait { register, is_write, counter, load });
                }
            }
        }
        Ok(())
    }
}

fn check(wave: &Wave, inst: &Inst) -> Result<(), FaultKind> {
    let (waits, info) = (&wave.waits, inst.opcode.info());
    if waits.vm.pending.is_empty() && waits.lgkm.pending.is_empty() {
        return Ok(());
    }
    if inst.opcode == Opcode::s_barrier
        && let Some(pending) = waits.lgkm.pending.iter().find(|pending| pending.writes_lds)
    {
        return Err(FaultKind::MissingWaitAtBarrier { store: waits.text(pending) });
    }
    let is_indexed = wave.mode.has(Mode::GPR_INDEXING) && info.format.is_vector_alu();
    let offset = |operand: Operand, at| if is_indexed && operand.is_vector() { index_offset(wave, at) } else { 0 };
    for (position, &source) in (0..).zip(inst.sources()) {
        waits.check_use(inst, source, offset(source, position), false)?;
    }
    for (flag, operand) in [(Flags::READS_VCC, Operand::VCC), (Flags::READS_M0, Operand::M0)] {
        if info.has(flag) {
            waits.check_use(inst, operand, 0, false)?;
        }
    }
    inst.results().iter().try_for_each(|&result| waits.check_use(inst, result, offset(result, 3), true))
}

/// If a FLAT access does not, its data arrives with `vmcnt` alone. ROCr's copy kernels rely on that.
fn reaches_lds(wave: &Wave, inst: &Inst) -> bool {
    let high = &wave.rows[usize::from(index(inst.src[0])) + 1];
    lanes_of(wave.exec()).any(|lane| u64::from(high[lane]) << 32 == LDS_APERTURE)
}

/// Runs before each instruction.
pub const CHECK: Routine = Routine::plain(|wave, op, group| {
    let Some((inst, processor)) = op.origin.inst.as_ref().zip(wave.waits.processor) else { return Flow::Next };
    if let Err(kind) = check(wave, inst) {
        return group.fail(wave.first_active_lane(), kind);
    }
    let info = inst.opcode.info();
    let counts_in_lgkm = info.counts_in_lgkm() && (info.format != Format::Flat || reaches_lds(wave, inst));
    let waits = &mut wave.waits;
    if inst.opcode == Opcode::s_waitcnt {
        let count = WaitCount::from_simm16(processor.generation(), inst.simm16);
        waits.vm.wait(count.vm);
        waits.lgkm.wait(count.lgkm);
    }
    if info.counts_in_vm() {
        waits.vm.begin(inst, &op.origin);
    }
    if counts_in_lgkm {
        waits.lgkm.begin(inst, &op.origin);
    }
    Flow::Next
});
