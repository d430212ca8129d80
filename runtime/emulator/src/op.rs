//! Translated code: a function and its operands for each step.

use crate::FaultKind;
use crate::access::Transfer;
use crate::broadcast::Broadcast;
use crate::lanes::Row;
use crate::watch::Notes;
use crate::wave::{Group, Wave, ZERO_SCALAR};
use std::sync::Arc;
use std::{mem, slice};
use wavekit_isa::{Dialect, Inst};

/// What comes after an op.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    /// Go to the address in `parameter`, under the same mode.
    Jump,
    /// Go to the wave's `pc`, under whatever its mode now is.
    JumpToPc,
    /// As `Jump`, after giving the other waves a turn.
    Yield,
    /// As `Jump`, once all waves have arrived.
    Barrier,
    End,
    Fault,
}

/// An operand. Whether it is scalar or vector is known to the routine that reads it.
#[derive(Clone)]
pub struct Source {
    /// A scalar register or a row.
    pub index: u16,
    /// The value of a constant, else 0.
    pub value: u64,
    pub rows: Rows,
}

/// Where a vector operand has its lanes: a row of low words, then one of high words.
#[derive(Clone)]
pub enum Rows {
    /// In the wave, from `index` on.
    Registers,
    Constant(Arc<[Row; 2]>),
    /// Only for routines that are made of [`lane_loop`](crate::lanes::lane_loop).
    Broadcast(Box<Broadcast>),
}

impl Source {
    pub const fn at(index: u16) -> Source {
        Source { index, value: 0, rows: Rows::Registers }
    }

    pub const fn constant(value: u64) -> Source {
        Source { index: ZERO_SCALAR, value, rows: Rows::Registers }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.rows, Rows::Constant(_))
    }
}

/// The instruction that an op is a step of.
pub struct Origin {
    pub pc: u64,
    pub dialect: Dialect,
    pub inst: Option<Inst>,
    /// Why the instruction cannot run, if it cannot.
    pub fault: Option<FaultKind>,
    /// Only the marker before a watched instruction has them.
    pub notes: Option<Box<Notes>>,
}

pub struct Op {
    run: Handler,
    vectors: Vectors,
    pub src: [Source; 3],
    /// A scalar register or a row.
    pub dst: u16,
    /// The scalar register or pair that takes a bit from each lane.
    pub mask_dst: u16,
    /// Instructions from the start of the trace to this one, inclusive.
    pub count: u16,
    /// It carries the data of a memory instruction between a register and a temporary.
    pub moves_data: bool,
    pub parameter: u64,
    pub transfer: Transfer,
    /// The op at the jump's target, once it has been looked up.
    pub link: Option<u32>,
    pub origin: Arc<Origin>,
}

impl Op {
    pub fn new(routine: Routine, vectors: Vectors, origin: Arc<Origin>, count: u16) -> Op {
        Op {
            run: routine.0[usize::from(vectors.0)],
            vectors,
            src: [const { Source::constant(0) }; 3],
            dst: 0,
            mask_dst: 0,
            count,
            moves_data: false,
            parameter: 0,
            transfer: Transfer::NONE,
            link: None,
            origin,
        }
    }

    /// Runs it for each of the waves. Says whether any has a `flow` other than `Next` afterwards.
    #[inline(always)]
    pub fn run_all(&self, waves: &mut [Wave], group: &mut Group) -> bool {
        // SAFETY: a handler needs only its CPU features, and `Vectors` names only those that were detected.
        unsafe { (self.run)(waves, self, group) }
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, group: &mut Group) -> Flow {
        if self.run_all(slice::from_mut(wave), group) { mem::take(&mut wave.flow) } else { Flow::Next }
    }

    #[inline(always)]
    pub fn run_instead(&self, routine: Routine, wave: &mut Wave, group: &mut Group) -> Flow {
        // SAFETY: as in `run_all`.
        unsafe { routine.0[usize::from(self.vectors.0)](slice::from_mut(wave), self, group) };
        mem::take(&mut wave.flow)
    }
}

/// Unsafe only in that it may use instructions that the CPU lacks.
pub type Handler = unsafe fn(&mut [Wave], &Op, &mut Group) -> bool;

/// One function, compiled for the architecture's baseline (SSE2, NEON), for AVX2 and for AVX-512.
#[derive(Clone, Copy)]
pub struct Routine(pub [Handler; 3]);

/// Which of a routine's versions to run.
#[derive(Clone, Copy)]
pub struct Vectors(u8);

impl Vectors {
    /// Those that this CPU has, the widest last.
    pub fn available() -> impl Iterator<Item = Vectors> {
        let widest = cfg_select! {
            target_arch = "x86_64" => {{
                use std::is_x86_feature_detected as has;
                let bits = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
                let has_avx2 = has!("avx2") && has!("fma") && bits;
                let has_avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
                u8::from(has_avx2) + u8::from(has_avx2 && has_avx512)
            }}
            _ => 0,
        };
        (0..=widest).map(Vectors)
    }
}

/// A [`Handler`] from what one wave does. With the loop inside, operands are looked up once for all the waves.
macro_rules! handler {
    ($(#[$features:meta])* $name:ident, $({ $import:item })? |$wave:pat_param, $op:pat_param, $group:pat_param| $body:expr) => {
        $(#[$features])*
        fn $name(waves: &mut [$crate::wave::Wave], op: &$crate::op::Op, group: &mut $crate::wave::Group) -> bool {
            $($import)?
            $crate::op::for_waves(waves, #[inline(always)] |$wave| {
                let ($op, $group) = (op, &mut *group);
                $body
            })
        }
    };
}

/// Stops at the first fault.
#[inline(always)]
pub fn for_waves(waves: &mut [Wave], mut step: impl FnMut(&mut Wave) -> Flow) -> bool {
    let mut any_leaves = false;
    for wave in waves {
        let flow = step(wave);
        if flow != Flow::Next {
            (wave.flow, any_leaves) = (flow, true);
        }
        if flow == Flow::Fault {
            break;
        }
    }
    any_leaves
}

/// A [`Routine`] that is compiled once.
macro_rules! plain {
    ($($function:tt)*) => {{
        $crate::op::handler!(baseline, $($function)*);
        $crate::op::Routine([baseline; 3])
    }};
}

/// A [`Routine`] whose body is compiled for each kind of vector. What it calls must be inlined to share in that.
///
/// A name before the body stands for the best version of [`pack`](crate::lanes::pack).
macro_rules! vectorised {
    ($($pack:ident,)? |$($function:tt)*) => {{
        $crate::op::handler!(baseline, $({ use $crate::lanes::pack as $pack; })? |$($function)*);
        #[cfg(target_arch = "x86_64")]
        $crate::op::handler!(
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
            avx2, $({ use $crate::lanes::pack_avx2 as $pack; })? |$($function)*
        );
        #[cfg(target_arch = "x86_64")]
        $crate::op::handler!(
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
            avx512, $({ use $crate::lanes::pack_avx512 as $pack; })? |$($function)*
        );
        #[cfg(not(target_arch = "x86_64"))]
        use {baseline as avx2, baseline as avx512};
        $crate::op::Routine([baseline, avx2, avx512])
    }};
}
pub(crate) use {handler, plain, vectorised};
