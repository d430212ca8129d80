//! The hazards of GFX10 and later, which an instruction must cure since distance alone mostly does
//! not.
//!
//! On RDNA 1, a load may read its address after a later scalar instruction has replaced it:
//!
//! ```text
//! global_load_dword v0, v1, s[0:1]        puts s0 and s1 at risk
//! s_waitcnt_depctr depctr_vm_vsrc(0)      the cure
//! s_mov_b32 s1, 0                         would go wrong
//! ```
//!
//! Each hazard has a [`Tracker`] of the same name, which knows what is at risk. The trackers run
//! forwards through the blocks until what they know at each block's start is stable. A last run
//! puts each cure before the instruction that would go wrong.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavekit_isa::Opcode::*;
use wavekit_isa::{
    AluWait, Flags, Format, Hazard, Immediate, Inst, Operand, ScalarSet, Type, Unit, WaitCount,
};

use crate::native::emit::effects::{all_sources, results};
use crate::native::emit::{AsmFunction, AsmItem, CodeBlock};
use crate::native::machine::Machine;
use crate::native::mir::{Block, Function};

pub(super) fn insert_cures(code: &mut AsmFunction, is_kernel: bool) {
    let machine = code.machine;
    let mut entries = SecondaryMap::<Block, Risks>::new();
    if !is_kernel && machine.has_hazard(Hazard::SgprOverwritten) {
        entries[Function::ENTRY]
            .sgpr_overwritten
            .pass_unknown_code();
    }
    let mut changed = code.blocks.len() > 1;
    while std::mem::take(&mut changed) {
        for (block, data) in code
            .blocks
            .iter()
            .filter(|(_, data)| !data.successors.is_empty())
        {
            let mut risks = entries[block].clone();
            for line in &data.lines {
                risks.step(machine, line, drop);
            }
            risks.leave(machine, data);
            for &next in &data.successors {
                let before = (next <= block).then(|| entries[next].clone());
                entries[next].join(&risks);
                changed |= before.is_some_and(|before| before != entries[next]);
            }
        }
    }
    for (block, data) in code.blocks.iter_mut() {
        let mut risks = std::mem::take(&mut entries[block]);
        let mut lines = Vec::with_capacity(data.lines.len());
        for line in data.lines.drain(..) {
            let wait = risks.step(machine, &line, |cure| lines.push(AsmItem::inserted(cure)));
            lines.push(line);
            lines.extend(wait.map(AsmItem::inserted));
        }
        data.lines = lines;
    }
}

/// What the trackers ask about an instruction.
struct Step<'a> {
    machine: Machine,
    inst: &'a Inst,
    unit: Unit,
    reads: ScalarSet,
    writes: ScalarSet,
    /// What it waits for, if it is `s_waitcnt_depctr`.
    drains: AluWait,
}

impl<'a> Step<'a> {
    fn new(machine: Machine, inst: &'a Inst) -> Self {
        let unit = inst.opcode.info().unit();
        let reads = all_sources(inst).collect();
        Self {
            machine,
            inst,
            unit,
            reads,
            writes: results(inst).collect(),
            drains: AluWait::of(inst),
        }
    }

    fn has(&self, flags: Flags) -> bool {
        self.inst.opcode.info().has(flags)
    }

    fn is_valu(&self) -> bool {
        self.unit == Unit::VectorAlu
    }

    fn is_salu(&self) -> bool {
        self.unit == Unit::ScalarAlu
    }

    fn is_lane_memory(&self) -> bool {
        matches!(self.unit, Unit::VectorMemory | Unit::Lds)
    }

    fn writes_exec(&self) -> bool {
        self.writes.intersects(ScalarSet::EXEC)
    }

    fn reads_vgprs(&self, result: Operand) -> bool {
        all_sources(self.inst).any(|source| source.overlaps(result))
    }
}

/// What must come before an instruction.
#[derive(Default)]
struct Cures {
    /// These share one `s_waitcnt_depctr`, which comes first.
    waits: AluWait,
    insts: SmallVec<[Inst; 1]>,
}

/// Follows what one hazard has put at risk. The default is that nothing is.
trait Tracker {
    /// Adds what must come before the instruction.
    fn cure(&self, step: &Step, cures: &mut Cures);
    /// Takes in what the instruction does.
    fn pass(&mut self, step: &Step);
    /// Takes in what is at risk on another path.
    fn join(&mut self, other: &Self);
}

/// Declares `Risks`, which runs the tracker of each hazard that the processor has.
macro_rules! risks {
    ($($field:ident: $hazard:ident,)*) => {
        #[derive(Clone, Default, PartialEq, Eq)]
        struct Risks { $($field: $hazard,)* }

        impl Tracker for Risks {
            fn cure(&self, step: &Step, cures: &mut Cures) {
                $(if step.machine.has_hazard(Hazard::$hazard) { self.$field.cure(step, cures); })*
            }

            fn pass(&mut self, step: &Step) {
                $(if step.machine.has_hazard(Hazard::$hazard) { self.$field.pass(step); })*
            }

            fn join(&mut self, other: &Self) {
                $(self.$field.join(&other.$field);)*
            }
        }
    };
}

risks! {
    vmem_sgpr_overwritten: VmemSgprOverwritten,
    smem_sgpr_overwritten: SmemSgprOverwritten,
    exec_read_to_cmpx: ExecReadToCmpx,
    lds_branch_vmem: LdsBranchVmem,
    cmpx_to_permlane: CmpxToPermlane,
    wmma_result: WmmaResult,
    transcendental_result: TranscendentalResult,
    partial_forwarding: PartialForwarding,
    mask_overwritten: MaskOverwritten,
    sgpr_overwritten: SgprOverwritten,
}

impl Risks {
    /// Steps over a line, and gives `add` what must come before it. Returns what must come after
    /// it.
    fn step(
        &mut self,
        machine: Machine,
        line: &AsmItem,
        mut add: impl FnMut(Inst),
    ) -> Option<Inst> {
        let steps: SmallVec<[Step; 1]> = line
            .insts()
            .iter()
            .map(|inst| Step::new(machine, inst))
            .collect();
        // Nothing can be put inside a bundle, so all of it is judged by what is at risk before it.
        for step in &steps {
            let mut cures = Cures::default();
            self.cure(step, &mut cures);
            if !cures.waits.is_empty() {
                cures.insts.insert(0, cures.waits.to_inst());
            }
            for &cure in &cures.insts {
                self.pass(&Step::new(machine, &cure));
                add(cure);
            }
        }
        let mut owed = AluWait::empty();
        for step in &steps {
            owed = (owed - step.drains) | self.mask_overwritten.wait_after(step);
            self.pass(step);
        }
        (!owed.is_empty()).then(|| owed.to_inst())
    }

    /// Takes in the branches that may end a block, which are not among its lines.
    fn leave(&mut self, machine: Machine, block: &CodeBlock) {
        self.lds_branch_vmem.pass_branch();
        // The condition may be on EXEC.
        self.exec_read_to_cmpx.is_unread |=
            machine.has_hazard(Hazard::ExecReadToCmpx) && block.condition.is_some();
    }
}

/// RDNA 1: vector memory and LDS read their SGPRs late, and only the VALU waits for that.
#[derive(Clone, Default, PartialEq, Eq)]
struct VmemSgprOverwritten {
    unread: ScalarSet,
}

impl Tracker for VmemSgprOverwritten {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        if !step.is_valu() && step.writes.intersects(self.unread) {
            cures.waits |= AluWait::MEMORY_SOURCES;
        }
    }

    fn pass(&mut self, step: &Step) {
        let waits_for_all = step.inst.opcode == s_waitcnt && step.inst.simm16 == 0;
        if step.is_valu() || step.drains.contains(AluWait::MEMORY_SOURCES) || waits_for_all {
            self.unread = ScalarSet::EMPTY;
        } else if step.is_lane_memory() {
            self.unread |= step.reads | ScalarSet::EXEC;
        }
    }

    fn join(&mut self, other: &Self) {
        self.unread |= other.unread;
    }
}

/// RDNA 1: a scalar load reads its SGPRs late, and only the SALU waits for that.
#[derive(Clone, Default, PartialEq, Eq)]
struct SmemSgprOverwritten {
    unread: ScalarSet,
}

impl Tracker for SmemSgprOverwritten {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        if step.is_valu() && step.writes.intersects(self.unread) {
            cures
                .insts
                .push(Inst::new(s_mov_b32, &[Operand::NULL], &[Operand::b32(0)]));
        }
    }

    fn pass(&mut self, step: &Step) {
        let has_waited = match step.inst.opcode {
            s_waitcnt => {
                WaitCount::from_simm16(step.machine.generation(), step.inst.simm16).lgkm == 0
            }
            opcode => {
                step.is_salu() && !matches!(opcode.info().format, Format::Sopp | Format::Sopk)
            }
        };
        if has_waited {
            self.unread = ScalarSet::EMPTY;
        } else if step.unit == Unit::ScalarMemory {
            self.unread |= step.reads;
        }
    }

    fn join(&mut self, other: &Self) {
        self.unread |= other.unread;
    }
}

/// RDNA 1: the VALU may replace EXEC before another unit has read it.
#[derive(Clone, Default, PartialEq, Eq)]
struct ExecReadToCmpx {
    is_unread: bool,
}

impl Tracker for ExecReadToCmpx {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        if self.is_unread && step.is_valu() && step.writes_exec() {
            cures.waits |= AluWait::SALU_SGPRS;
        }
    }

    fn pass(&mut self, step: &Step) {
        if step.drains.contains(AluWait::SALU_SGPRS) {
            self.is_unread = false;
        }
        self.is_unread |= !step.is_valu()
            && (step.reads.intersects(ScalarSet::EXEC) || step.has(Flags::READS_EXEC));
    }

    fn join(&mut self, other: &Self) {
        self.is_unread |= other.is_unread;
    }
}

/// RDNA 1: an LDS access and a vector memory access with a branch between them.
#[derive(Clone, Default, PartialEq, Eq)]
struct LdsBranchVmem {
    /// Where paths join, the last access may have been of either kind.
    last: AccessKinds,
    /// Those of them that a branch has followed.
    before_branch: AccessKinds,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct AccessKinds {
    lds: bool,
    vector_memory: bool,
}

impl AccessKinds {
    fn add(&mut self, other: AccessKinds) {
        self.lds |= other.lds;
        self.vector_memory |= other.vector_memory;
    }
}

impl LdsBranchVmem {
    fn pass_branch(&mut self) {
        self.before_branch.add(self.last);
    }
}

impl Tracker for LdsBranchVmem {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        let other_kind_came_first = match step.unit {
            _ if step.has(Flags::TO_LDS) => self.before_branch.vector_memory,
            Unit::Lds => self.before_branch.vector_memory,
            Unit::VectorMemory => self.before_branch.lds,
            _ => false,
        };
        if other_kind_came_first {
            cures
                .insts
                .push(Inst::new(s_waitcnt_vscnt, &[], &[Operand::NULL]));
        }
    }

    fn pass(&mut self, step: &Step) {
        if step.is_lane_memory() {
            let lds = step.unit == Unit::Lds || step.has(Flags::TO_LDS);
            let last = AccessKinds {
                lds,
                vector_memory: !lds,
            };
            *self = Self {
                last,
                ..Self::default()
            };
        } else if step.inst.opcode == s_waitcnt_vscnt && step.inst.simm16 == 0 {
            *self = Self::default();
        } else if step.inst.opcode.info().immediate == Some(Immediate::Branch) {
            self.pass_branch();
        }
    }

    fn join(&mut self, other: &Self) {
        self.last.add(other.last);
        self.before_branch.add(other.before_branch);
    }
}

/// `v_permlane` runs under the old EXEC if the VALU instruction before it wrote the new one.
#[derive(Clone, Default, PartialEq, Eq)]
struct CmpxToPermlane {
    exec_is_fresh: bool,
}

impl Tracker for CmpxToPermlane {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        if self.exec_is_fresh && step.has(Flags::PERMUTES_LANES) {
            let source = &step.inst.src[..1];
            cures.insts.push(Inst::new(v_mov_b32, source, source));
        }
    }

    fn pass(&mut self, step: &Step) {
        if step.is_valu() && step.inst.opcode != v_nop {
            self.exec_is_fresh = step.writes_exec();
        }
    }

    fn join(&mut self, other: &Self) {
        self.exec_is_fresh |= other.exec_is_fresh;
    }
}

/// A WMMA cannot take the result of the VALU instruction before it as a factor, if that is a WMMA.
#[derive(Clone, Default, PartialEq, Eq)]
struct WmmaResult {
    /// One for each path.
    results: SmallVec<[Operand; 1]>,
}

impl Tracker for WmmaResult {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        let is_factor = |&result: &Operand| {
            // A sparse product's indices are read as early.
            let count = if step.inst.opcode.info().is_sparse() {
                3
            } else {
                2
            };
            step.inst.src[..count]
                .iter()
                .any(|factor| factor.overlaps(result))
        };
        if step.has(Flags::MATRIX) && self.results.iter().any(is_factor) {
            cures.insts.push(Inst::new(v_nop, &[], &[]));
        }
    }

    fn pass(&mut self, step: &Step) {
        if step.is_valu() {
            self.results.clear();
        }
        if step.has(Flags::MATRIX) {
            self.results.push(step.inst.dst[0]);
        }
    }

    fn join(&mut self, other: &Self) {
        add_new(&mut self.results, &other.results);
    }
}

fn add_new<A: smallvec::Array<Item: Copy + PartialEq>>(list: &mut SmallVec<A>, other: &[A::Item]) {
    let known = list.len();
    for &item in other {
        if !list[..known].contains(&item) {
            list.push(item);
        }
    }
}

/// VALU results that have not reached their VGPRs yet.
#[derive(Clone, Default, PartialEq, Eq)]
struct FreshResults(SmallVec<[FreshResult; 8]>);

#[derive(Clone, Copy, PartialEq, Eq)]
struct FreshResult {
    vgprs: Operand,
    /// VALU instructions since.
    age: u8,
    /// EXEC has changed since.
    is_under_old_exec: bool,
}

impl FreshResults {
    /// Drops those that have arrived once this instruction has been issued.
    fn age(&mut self, step: &Step) {
        if step.is_lane_memory() || step.drains.contains(AluWait::VALU_VGPRS) {
            self.0.clear();
        } else if step.is_valu() {
            let lifetime = if step.machine.wave_size == 64 { 8 } else { 6 };
            self.0.retain(|fresh| {
                fresh.age += 1;
                fresh.age < lifetime
            });
        }
    }

    fn add(&mut self, step: &Step) {
        let vgprs = results(step.inst).filter(|result| result.is_vector());
        self.0.extend(vgprs.map(|vgprs| FreshResult {
            vgprs,
            age: 0,
            is_under_old_exec: false,
        }));
    }

    fn read_by(&self, step: &Step) -> impl Iterator<Item = &FreshResult> {
        self.0
            .iter()
            .filter(|fresh| step.is_valu() && step.reads_vgprs(fresh.vgprs))
    }
}

/// GFX11.0: nothing holds back a VALU instruction that reads a transcendental result.
#[derive(Clone, Default, PartialEq, Eq)]
struct TranscendentalResult(FreshResults);

impl Tracker for TranscendentalResult {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        if self.0.read_by(step).next().is_some() {
            cures.waits |= AluWait::VALU_VGPRS;
        }
    }

    fn pass(&mut self, step: &Step) {
        self.0.age(step);
        if step.has(Flags::TRANSCENDENTAL) {
            self.0.add(step);
        }
    }

    fn join(&mut self, other: &Self) {
        add_new(&mut self.0.0, &other.0.0);
    }
}

/// GFX11 in wave64: two fresh results are forwarded wrongly if EXEC changed between them.
#[derive(Clone, Default, PartialEq, Eq)]
struct PartialForwarding(FreshResults);

impl Tracker for PartialForwarding {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        let read: SmallVec<[&FreshResult; 4]> = self.0.read_by(step).collect();
        if read.len() > 1 && read.iter().any(|fresh| fresh.is_under_old_exec) {
            cures.waits |= AluWait::VALU_VGPRS;
        }
    }

    fn pass(&mut self, step: &Step) {
        self.0.age(step);
        if step.is_valu() {
            self.0.add(step);
        } else if step.writes_exec() {
            self.0
                .0
                .iter_mut()
                .for_each(|fresh| fresh.is_under_old_exec = true);
        }
    }

    fn join(&mut self, other: &Self) {
        add_new(&mut self.0.0, &other.0.0);
    }
}

/// GFX11 in wave64: the VALU may miss a write of SGPRs that it has read as a lane mask.
#[derive(Clone, Default, PartialEq, Eq)]
struct MaskOverwritten {
    /// Read as a mask, and not written since.
    masks: ScalarSet,
}

impl MaskOverwritten {
    /// This hazard is cured right after the write, and not before the next read.
    fn wait_after(&self, step: &Step) -> AluWait {
        let overwritten = step.writes & self.masks;
        match step.unit {
            _ if overwritten.is_empty() => AluWait::empty(),
            Unit::ScalarAlu => AluWait::SALU_SGPRS,
            Unit::VectorAlu if overwritten.intersects(ScalarSet::VCC) => AluWait::VALU_VCC,
            Unit::VectorAlu => AluWait::VALU_SGPRS,
            _ => AluWait::empty(),
        }
    }
}

impl Tracker for MaskOverwritten {
    fn cure(&self, _: &Step, _: &mut Cures) {}

    fn pass(&mut self, step: &Step) {
        self.masks -= step.writes;
        if step.is_valu() {
            let mask = if step.has(Flags::READS_VCC) {
                Operand::VCC
            } else {
                step.inst.source_of_type(Type::Mask)
            };
            self.masks |= ScalarSet::from_iter([mask]) & ScalarSet::GENERAL;
        }
    }

    fn join(&mut self, other: &Self) {
        self.masks |= other.masks;
    }
}

/// GFX12: the VALU keeps a copy of each pair of SGPRs that it has read, and may miss a write of it.
#[derive(Clone, Default, PartialEq, Eq)]
struct SgprOverwritten {
    copied: ScalarSet,
    /// Those of them that each unit has written, with no wait since.
    written_by_salu: ScalarSet,
    written_by_valu: ScalarSet,
}

impl SgprOverwritten {
    /// Other code may have read any of them.
    fn pass_unknown_code(&mut self) {
        self.copied = ScalarSet::GENERAL;
    }
}

impl Tracker for SgprOverwritten {
    fn cure(&self, step: &Step, cures: &mut Cures) {
        // The other side of a call does not know what is at risk here.
        let leaves = matches!(step.inst.opcode, s_swappc_b64 | s_setpc_b64);
        let read = if leaves { ScalarSet::ALL } else { step.reads };
        if !step.is_lane_memory() && read.intersects(self.written_by_salu) {
            cures.waits |= AluWait::SALU_SGPRS;
        }
        // The other units wait for the VALU by themselves.
        if step.is_valu() || leaves {
            let stale = read & self.written_by_valu;
            if stale.intersects(ScalarSet::VCC) {
                cures.waits |= AluWait::VALU_VCC;
            }
            if !(stale - ScalarSet::VCC).is_empty() {
                cures.waits |= AluWait::VALU_SGPRS;
            }
        }
    }

    fn pass(&mut self, step: &Step) {
        if step.drains.contains(AluWait::SALU_SGPRS) {
            self.written_by_salu = ScalarSet::EMPTY;
        }
        if step.drains.contains(AluWait::VALU_VCC) {
            self.written_by_valu -= ScalarSet::VCC;
        }
        if step.drains.contains(AluWait::VALU_SGPRS) {
            self.written_by_valu = self.written_by_valu & ScalarSet::VCC;
        }
        // A call cures nothing, as the callee may return at once.
        if step.inst.opcode == s_swappc_b64 {
            self.pass_unknown_code();
        }
        if step.is_valu() {
            self.copied |= (step.reads & ScalarSet::GENERAL).whole_pairs();
            self.written_by_valu |= step.writes & self.copied;
        } else if step.is_salu() {
            // LLVM follows VCC as a whole.
            let written = step.writes | (step.writes & ScalarSet::VCC).whole_pairs();
            self.written_by_salu |= written & self.copied;
        }
    }

    fn join(&mut self, other: &Self) {
        self.copied |= other.copied;
        self.written_by_salu |= other.written_by_salu;
        self.written_by_valu |= other.written_by_valu;
    }
}
