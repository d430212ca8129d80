//! What the checks need to know of an instruction, worked out when it is translated.

use super::shadow::{Cell, SCC};
use crate::Memory;
use crate::mode::Mode;
use crate::translate::{Setting, fetch, index};
use crate::wave::TEMPORARY_ROWS;
use wavekit_analysis::hazards::Step;
use wavekit_isa::{Access, Dialect, Flags, Format, Generation, Info, Inst, Opcode, Operand, Register, Type, WaitCount};

/// The instructions that a loop may have, and that may lead up to it, if it only waits for a flag.
const LONGEST_POLL: usize = 24;

pub struct Notes {
    pub inst: Inst,
    pub info: &'static Info,
    pub dialect: Dialect,
    pub step: Step,
    /// How many of the ops after the marker are this instruction's.
    pub ops: usize,
    pub uses_lanes: bool,
    /// Without EXEC, and without the data of a memory access.
    pub reads: Vec<Cell>,
    pub writes: Vec<Cell>,
    pub effect: Effect,
    /// For a comparison, each register that it reads, with what that is compared to.
    pub compared: Vec<(Cell, Comparand)>,
    /// An access that is marked to pass the nearest cache, or a load in a loop that waits for its value to change.
    pub is_coherent: bool,
    /// It waits until the wave's stores can be seen.
    pub releases: bool,
    /// It drops what the caches hold.
    pub acquires: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Its results are bits of its sources.
    Moves,
    Computes,
    Accesses,
    /// What it reads decides where the wave goes on.
    Branches,
    /// It changes the wave's mode or nothing, and must run only once.
    Controls,
}

#[derive(Clone, Copy)]
pub enum Comparand {
    Register(Cell),
    Constant(u32),
}

fn cells(operand: Operand) -> impl Iterator<Item = Cell> {
    let first = index(operand);
    (0..operand.registers().len() as u16).filter_map(move |word| match Register(first + word) {
        _ if operand.is_vector() => Some(Cell::Row(first + word)),
        Register::SCC => Some(SCC),
        Register::VCCZ => Some(Cell::Scalar(Register::VCC.0)),
        Register(scalar @ ..128) => Some(Cell::Scalar(scalar)),
        _ => None,
    })
}

impl Notes {
    /// `placed` is `inst` with its AGPRs numbered as rows.
    pub fn new(memory: &Memory, pc: u64, inst: Inst, placed: &Inst, setting: Setting, mode: Mode) -> Notes {
        use Opcode::*;
        let dialect = setting.dialect;
        let info = dialect.info(inst.opcode).unwrap_or(inst.opcode.info());
        let parts = placed.parts().map_or(vec![*placed], Vec::from);
        let effect = match inst.opcode {
            _ if info.access.is_some() => Effect::Accesses,
            s_setpc_b64 | s_swappc_b64 => Effect::Branches,
            _ if inst.branch_target(pc).is_some() => Effect::Branches,
            s_setreg_b32 | s_setreg_imm32_b32 | s_set_gpr_idx_on | s_barrier_signal => Effect::Controls,
            _ if info.format == Format::Sopp => Effect::Controls,
            _ if parts.iter().all(|part| only_moves(part.opcode)) => Effect::Moves,
            _ => Effect::Computes,
        };
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for part in &parts {
            let info = dialect.info(part.opcode).unwrap_or(part.opcode.info());
            let is_read = |ty: &Type| effect != Effect::Accesses || ty.is_addressing();
            let sources = info.sources().iter().zip(part.src).filter(|(ty, _)| is_read(ty));
            reads.extend(sources.flat_map(|(_, operand)| cells(operand)));
            writes.extend(part.dst.into_iter().flat_map(cells));
            let scc = Operand::register(Register::SCC, 1);
            let implied = |list: &[(Flags, Operand)]| {
                Vec::from_iter(list.iter().filter(|(flag, _)| info.has(*flag)).flat_map(|&(_, operand)| cells(operand)))
            };
            reads.extend(implied(&[(Flags::READS_SCC, scc), (Flags::READS_VCC, dialect.vcc())]));
            writes.extend(implied(&[(Flags::WRITES_SCC, scc), (Flags::WRITES_M0, Operand::M0)]));
            if effect != Effect::Accesses {
                reads.extend(implied(&[(Flags::READS_RESULT, part.dst[0]), (Flags::READS_M0, Operand::M0)]));
            }
        }
        if matches!(inst.opcode, v_swap_b32 | v_swap_b16) {
            reads.extend(cells(placed.dst[0]));
            writes.extend(cells(placed.src[0]));
        }
        // M0 may choose any register.
        let is_relative = inst.opcode.name().contains("_movrel");
        if info.format.is_vector_alu() && (is_relative || mode.has(Mode::GPR_INDEXING)) {
            writes.extend((0..setting.vgprs + setting.agprs).map(|row| Cell::Row(TEMPORARY_ROWS + row)));
            reads.extend(writes.clone());
        } else if is_relative {
            writes.extend((0..setting.sgprs).map(Cell::Scalar));
            reads.extend(writes.clone());
        }

        let is_marked = inst.glc || inst.scc || inst.scope > 0;
        let before_gfx10 = dialect.generation() < Generation::Gfx10;
        Notes {
            inst,
            info,
            dialect,
            step: Step::new(dialect, pc, inst),
            ops: 0,
            uses_lanes: info.has(Flags::READS_EXEC) && !info.format.is_scalar_alu(),
            reads,
            writes,
            effect,
            compared: compared(placed, info),
            is_coherent: match info.access {
                Some(Access::Load(_)) if info.format != Format::Smem => is_marked || polls(memory, dialect, pc, &inst),
                _ => is_marked,
            },
            releases: match inst.opcode {
                s_waitcnt if before_gfx10 => WaitCount::from_simm16(dialect.generation(), inst.simm16).vm == 0,
                s_waitcnt_vscnt | s_wait_storecnt => inst.simm16 == 0,
                s_wait_storecnt_dscnt => inst.simm16 >> 8 == 0,
                opcode => opcode == s_wait_idle,
            },
            acquires: info.access.is_none() && info.format.is_vector_memory() && inst.opcode.name().contains("inv"),
        }
    }

    pub fn text(&self) -> String {
        self.inst.display(self.dialect).to_string()
    }
}

fn only_moves(opcode: Opcode) -> bool {
    const MOVERS: &str =
        "mov and or lshl lshr ashr perm bperm align bfe bfi pack cndmask cselect read write swap swizzle acc";
    let operation = opcode.name().split('_').nth(1).unwrap_or_default();
    MOVERS.split(' ').any(|mover| operation.starts_with(mover)) && !opcode.name().contains("add")
}

fn compared(inst: &Inst, info: &Info) -> Vec<(Cell, Comparand)> {
    let is_comparison = info.condition.is_some() || matches!(inst.opcode, Opcode::s_cmp_eq_u64 | Opcode::s_cmp_lg_u64);
    let Some(&ty) = info.sources().first().filter(|_| is_comparison) else { return Vec::new() };
    let immediate = if info.has(Flags::SIGNED) { inst.simm16 as i16 as u32 } else { inst.simm16.into() };
    let pair = [inst.src[0], if info.format == Format::Sopk { Operand::Literal(immediate) } else { inst.src[1] }];
    let words = |side: usize| {
        let other = pair[1 - side];
        cells(pair[side]).enumerate().map(move |(word, cell)| {
            let constant = Comparand::Constant((other.constant_bits(ty).unwrap_or(0) >> (32 * word)) as u32);
            (cell, cells(other).nth(word).map_or(constant, Comparand::Register))
        })
    };
    words(0).chain(words(1)).collect()
}

/// Whether `load` is in, or just before, a short loop that repeats it at one address and writes no memory.
///
/// An atomic load within a work-group is the same instruction as a plain one, but a plain one would have been moved out
/// of such a loop.
fn polls(memory: &Memory, dialect: Dialect, pc: u64, load: &Inst) -> bool {
    let from = |pc: u64| {
        let read = move |pc: u64| fetch(dialect, memory, pc).ok().map(|(inst, size)| (pc, inst, size as u64));
        std::iter::successors(read(pc), move |&(pc, _, size)| read(pc + size)).take(LONGEST_POLL)
    };
    let is_quiet = |inst: &Inst| {
        let leaves = matches!(inst.opcode, Opcode::s_barrier | Opcode::s_barrier_wait | Opcode::s_swappc_b64);
        !leaves && matches!(inst.opcode.info().access, None | Some(Access::Load(_)))
    };
    let mut ahead = from(pc).take_while(|(_, inst, _)| is_quiet(inst));
    let back = ahead.find_map(|(at, inst, _)| Some((inst.branch_target(at).filter(|&target| target <= at)?, at)));
    let Some((start, end)) = back else { return false };
    let body = Vec::from_iter(from(start).take_while(|(at, ..)| *at <= end));
    let overlap = |a: Operand, b: Operand| a.registers().any(|register| b.registers().contains(&register));
    let writers = |operand| body.iter().filter(move |(_, inst, _)| inst.dst.iter().any(|&dst| overlap(dst, operand)));
    // A load may overwrite its own address, which is then copied afresh from elsewhere.
    let is_fixed = |&operand: &Operand| {
        let is_copy = |inst: &Inst| inst.opcode == Opcode::v_mov_b32 && writers(inst.src[0]).next().is_none();
        writers(operand).next().is_none()
            || writers(operand).any(|(_, inst, _)| is_copy(inst))
                && writers(operand).all(|(_, inst, _)| is_copy(inst) || inst.opcode == load.opcode)
    };
    let repeats = |inst: &Inst| (inst.opcode, inst.src, inst.offset) == (load.opcode, load.src, load.offset);
    body.last().is_some_and(|last| last.0 == end)
        && body.iter().all(|(_, inst, _)| is_quiet(inst))
        && body.iter().any(|(_, inst, _)| repeats(inst))
        && load.src.iter().all(is_fixed)
}
