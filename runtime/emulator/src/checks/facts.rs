//! What the checks need to know of an instruction. It is worked out the first time that it runs.

use super::polling::{Guess, first_guess, is_polling};
use super::timing::Transitions;
use crate::memory::Memory;
use crate::state::{Location, Mode, NAMED_SCALARS, TEMPORARY_ROWS};
use crate::translate::Machine;
use crate::uop::IndexedOperand;
use arrayvec::ArrayVec;
use wavekit_analysis::cycles::Cost;
use wavekit_analysis::hazards::Step;
use wavekit_isa::{
    Access, Atomic, Counter, Dialect, Flags, Form, Format, Implicit, Info, Inst, Opcode, Operand,
    Queue, Register, Type, Unit, Wait,
};

/// The checks treat SCC as one more scalar register.
pub const SCC: Location = Location::Scalar(NAMED_SCALARS as u16);

pub struct InstFacts {
    /// It is arithmetic or a branch, which matters only to its timing while no register is marked.
    pub is_plain: bool,
    pub inst: Inst,
    pub info: &'static Info,
    pub dialect: Dialect,
    pub uses_lanes: bool,
    pub cost: Cost,

    // For `uninit`.
    pub effect: Effect,
    /// Without EXEC, and without the data of a memory access.
    pub reads: Vec<Location>,
    pub writes: Vec<Location>,
    /// For a comparison, each register that it reads, with what that is compared to.
    pub compared: Vec<(Location, Comparand)>,

    /// It may read another lane than its own.
    pub crosses_lanes: bool,
    /// It may switch on the lanes that are inactive in the source.
    pub enables_all_lanes: bool,

    // For `bounds`.
    /// It is a compare-and-swap, or the first guess for one.
    pub compares_and_swaps: bool,

    // For `race`.
    /// An access that is marked to pass the nearest cache, or a load that stands for an atomic one.
    pub is_coherent: bool,
    /// For the first guess of a loop that stands for an atomic update, its compare-and-swap.
    pub guesses_for: Option<u64>,
    /// It waits until the wave's stores can be seen.
    pub releases: bool,
    /// It drops what the caches hold.
    pub acquires: bool,

    // For `waits` and `hazards`.
    pub transitions: Transitions,
    /// M0 may choose its registers.
    pub is_indexed: bool,
    /// It is a call or a return.
    pub changes_function: bool,
    pub step: Step,
    pub uses: Vec<RegisterUse>,
    /// What it waits for.
    pub wait: Option<Wait>,
    /// Where it is outstanding, if a flat address leads to LDS and if it does not.
    pub queues: ArrayVec<Queue, 2>,
    pub queues_without_lds: ArrayVec<Queue, 2>,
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
    Register(Location),
    Constant(u32),
}

/// Registers that an instruction reads, or as its result writes, as the code numbers them.
#[derive(Clone, Copy)]
pub struct RegisterUse {
    pub operand: Operand,
    pub role: IndexedOperand,
}

impl InstFacts {
    pub fn new(memory: &Memory, pc: u64, inst: &Inst, machine: Machine, mode: Mode) -> InstFacts {
        let dialect = machine.dialect;
        let info = dialect.info_or_general(inst.opcode);
        let renumbered = machine.renumber(inst).expect("it has been translated");
        let effect = effect(inst, info, pc);
        let (reads, writes) = reads_and_writes(&renumbered, machine, mode, effect);
        let counters = dialect.processor.wait_counters();
        let wait = counters.decode(inst);
        let passes_cache = inst.glc || inst.scc || inst.scope > 0;
        let is_load = matches!(info.access, Some(Access::Load(_)));
        let guess = is_load
            .then(|| first_guess(memory, dialect, pc, inst))
            .flatten();
        let is_guess = guess.is_some();
        let changes_function = matches!(
            inst.opcode,
            Opcode::s_swappc_b64 | Opcode::s_call_b64 | Opcode::s_setpc_b64
        );
        let crosses_lanes = crosses_lanes(inst, info);
        let enables_all_lanes = enables_all_lanes(inst, info);
        let queues = counters.queues(inst, true);
        let is_arithmetic = matches!(info.unit(), Unit::ScalarAlu | Unit::VectorAlu);
        let polls =
            is_load && info.unit() != Unit::ScalarMemory && is_polling(memory, dialect, pc, inst);
        InstFacts {
            is_plain: is_arithmetic
                && wait.is_none()
                && queues.is_empty()
                && !(changes_function || crosses_lanes || enables_all_lanes),
            crosses_lanes,
            enables_all_lanes,
            guesses_for: match guess {
                Some(Guess::OfUpdate(swap)) => Some(swap),
                _ => None,
            },
            transitions: Transitions::default(),
            is_indexed: mode.contains(Mode::GPR_INDEXING),
            changes_function,
            inst: *inst,
            info,
            dialect,
            uses_lanes: info.has(Flags::READS_EXEC) && info.unit() != Unit::ScalarAlu,
            cost: Cost::new(dialect, inst),
            effect,
            reads,
            writes,
            compared: compared(&renumbered, info),
            compares_and_swaps: is_guess
                || info.access == Some(Access::Atomic(Atomic::CompareSwap)),
            is_coherent: passes_cache || is_guess || polls,
            releases: wait.is_some_and(|wait| wait.count(Counter::Store) == Some(0)),
            acquires: info.unit() == Unit::VectorMemory && info.has(Flags::INVALIDATES_CACHE),
            step: Step::new(dialect, pc, *inst),
            uses: register_uses(inst, dialect),
            wait,
            queues,
            queues_without_lds: counters.queues(inst, false),
        }
    }

    pub fn text(&self) -> String {
        self.inst.display(self.dialect).to_string()
    }
}

/// Where the wave keeps each word of an operand that the checks follow.
fn locations(operand: Operand) -> impl Iterator<Item = Location> {
    let first = Location::of(operand);
    (0..operand.registers().len() as u16).filter_map(move |word| match first.plus(word) {
        Location::Scalar(index) if index == Register::SCC.0 => Some(SCC),
        Location::Scalar(index) if index == Register::VCCZ.0 => {
            Some(Location::Scalar(Register::VCC.0))
        }
        Location::Scalar(index) if usize::from(index) >= NAMED_SCALARS => None,
        location => Some(location),
    })
}

fn crosses_lanes(inst: &Inst, info: &Info) -> bool {
    use Opcode::*;
    matches!(inst.form, Form::Dpp(_))
        || info.has(Flags::PERMUTES_LANES)
        || matches!(
            inst.opcode,
            v_readlane_b32 | v_writelane_b32 | ds_bpermute_b32 | ds_swizzle_b32
        )
}

/// Compilers enter whole-wave mode with an operand of all ones, or by inverting EXEC.
fn enables_all_lanes(inst: &Inst, info: &Info) -> bool {
    let writes_exec =
        info.has(Flags::WRITES_EXEC) || inst.dst[0].registers().contains(&Register::EXEC.0);
    let is_all_ones = |source: &Operand| {
        source
            .constant_bits(Type::B32)
            .is_some_and(|bits| bits as u32 == u32::MAX)
    };
    info.unit() == Unit::ScalarAlu
        && writes_exec
        && (inst.src.iter().any(is_all_ones)
            || matches!(inst.opcode, Opcode::s_not_b32 | Opcode::s_not_b64))
}

fn effect(inst: &Inst, info: &Info, pc: u64) -> Effect {
    use Opcode::*;
    match inst.opcode {
        _ if info.access.is_some() => Effect::Accesses,
        s_setpc_b64 | s_swappc_b64 => Effect::Branches,
        _ if inst.branch_target(pc).is_some() => Effect::Branches,
        s_setreg_b32
        | s_setreg_imm32_b32
        | s_set_gpr_idx_on
        | s_barrier_signal
        | s_barrier_signal_isfirst => Effect::Controls,
        _ if info.format == Format::Sopp => Effect::Controls,
        _ if inst
            .operations()
            .into_iter()
            .all(|part| part.opcode.info().has(Flags::MOVES_BITS)) =>
        {
            Effect::Moves
        }
        _ => Effect::Computes,
    }
}

fn reads_and_writes(
    inst: &Inst,
    machine: Machine,
    mode: Mode,
    effect: Effect,
) -> (Vec<Location>, Vec<Location>) {
    let dialect = machine.dialect;
    let implicit = Implicit::TIED | Implicit::VCC | Implicit::M0 | Implicit::SCC;
    let mut reads = Vec::new();
    let mut writes = Vec::new();
    for part in inst.operations() {
        let info = dialect.info_or_general(part.opcode);
        if effect == Effect::Accesses {
            let addressing = info
                .sources()
                .iter()
                .zip(part.src)
                .filter(|(ty, _)| ty.is_addressing());
            reads.extend(addressing.flat_map(|(_, operand)| locations(operand)));
        } else {
            reads.extend(
                info.reads(&part, dialect.wave_size, implicit)
                    .flat_map(locations),
            );
        }
        writes.extend(
            info.writes(&part, dialect.wave_size, implicit)
                .flat_map(locations),
        );
    }
    // M0 may choose any register.
    let info = inst.opcode.info();
    let is_vector = info.unit() == Unit::VectorAlu;
    if info.has(Flags::INDEXED_BY_M0) || is_vector && mode.contains(Mode::GPR_INDEXING) {
        if is_vector {
            writes.extend(
                (0..machine.vgprs + machine.agprs).map(|row| Location::Row(TEMPORARY_ROWS + row)),
            );
        } else {
            writes.extend((0..machine.sgprs).map(Location::Scalar));
        }
        reads.extend(&writes);
    }
    (reads, writes)
}

/// The registers that a load could be writing.
fn register_uses(inst: &Inst, dialect: Dialect) -> Vec<RegisterUse> {
    let mut uses = Vec::new();
    for part in inst.operations() {
        let reads = dialect.info_or_general(part.opcode).reads(
            &part,
            dialect.wave_size,
            Implicit::VCC | Implicit::M0,
        );
        uses.extend(reads.enumerate().map(|(position, operand)| RegisterUse {
            operand,
            role: IndexedOperand::Source(position),
        }));
        uses.extend(part.dst.map(|operand| RegisterUse {
            operand,
            role: IndexedOperand::Result,
        }));
    }
    uses.retain(|used| !used.operand.registers().is_empty());
    uses
}

fn compared(inst: &Inst, info: &Info) -> Vec<(Location, Comparand)> {
    let is_comparison = info.condition.is_some()
        || matches!(inst.opcode, Opcode::s_cmp_eq_u64 | Opcode::s_cmp_lg_u64);
    let Some(&ty) = info.sources().first().filter(|_| is_comparison) else {
        return Vec::new();
    };
    let immediate = if info.has(Flags::SIGNED) {
        inst.simm16 as i16 as u32
    } else {
        inst.simm16.into()
    };
    let left = inst.src[0];
    let right = if info.format == Format::Sopk {
        Operand::Literal(immediate)
    } else {
        inst.src[1]
    };
    let words = |own: Operand, other: Operand| {
        locations(own).enumerate().map(move |(word, location)| {
            let constant =
                Comparand::Constant((other.constant_bits(ty).unwrap_or(0) >> (32 * word)) as u32);
            (
                location,
                locations(other)
                    .nth(word)
                    .map_or(constant, Comparand::Register),
            )
        })
    };
    words(left, right).chain(words(right, left)).collect()
}
