//! Translated code: a function and its operands for each step.

use crate::FaultKind;
use crate::access::Transfer;
use crate::lanes::Row;
use crate::wave::{Group, Wave, ZERO_SCALAR};
use std::sync::Arc;
use wavekit_isa::{Dialect, Inst};

/// What comes after an op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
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
    /// The lanes of a vector constant: low words, then high words.
    pub rows: Option<Arc<[Row; 2]>>,
}

impl Source {
    pub const fn at(index: u16) -> Source {
        Source { index, value: 0, rows: None }
    }

    pub const fn constant(value: u64) -> Source {
        Source { index: ZERO_SCALAR, value, rows: None }
    }
}

/// The instruction that an op is a step of.
pub struct Origin {
    pub pc: u64,
    pub dialect: Dialect,
    pub inst: Option<Inst>,
    /// Why the instruction cannot run, if it cannot.
    pub fault: Option<FaultKind>,
}

impl Origin {
    /// Empty if there is no instruction.
    pub fn text(&self) -> String {
        self.inst.map(|inst| inst.display(self.dialect).to_string()).unwrap_or_default()
    }
}

pub struct Op {
    run: Handler,
    pub src: [Source; 3],
    /// A scalar register or a row.
    pub dst: u16,
    /// The scalar register or pair that takes a bit from each lane.
    pub mask_dst: u16,
    /// Instructions from the start of the trace to this one, inclusive.
    pub count: u16,
    pub parameter: u64,
    pub transfer: Transfer,
    /// The op at the jump's target, once it has been looked up.
    pub link: Option<u32>,
    pub origin: Arc<Origin>,
}

impl Op {
    pub fn new(routine: Routine, vectors: Vectors, origin: Arc<Origin>, count: u16) -> Op {
        Op {
            run: if vectors.wide { routine.wide } else { routine.baseline },
            src: [const { Source::constant(0) }; 3],
            dst: 0,
            mask_dst: 0,
            count,
            parameter: 0,
            transfer: Transfer::NONE,
            link: None,
            origin,
        }
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, group: &mut Group) -> Flow {
        // SAFETY: a handler needs only its CPU features, and `Vectors` is wide only where those were detected.
        unsafe { (self.run)(wave, self, group) }
    }
}

/// Unsafe only in that it may use instructions that the CPU lacks.
pub type Handler = unsafe fn(&mut Wave, &Op, &mut Group) -> Flow;

/// One function, compiled for the architecture's baseline (SSE2, NEON) and for wider vectors.
#[derive(Clone, Copy)]
pub struct Routine {
    pub baseline: Handler,
    pub wide: Handler,
}

impl Routine {
    pub const fn plain(handler: fn(&mut Wave, &Op, &mut Group) -> Flow) -> Routine {
        Routine { baseline: handler, wide: handler }
    }
}

/// Which of a routine's versions this CPU runs.
#[derive(Clone, Copy)]
pub struct Vectors {
    wide: bool,
}

impl Vectors {
    pub const BASELINE: Vectors = Vectors { wide: false };

    pub fn best() -> Vectors {
        cfg_select! {
            target_arch = "x86_64" => {
                use std::is_x86_feature_detected as has;
                let bits = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
                Vectors { wide: has!("avx2") && has!("fma") && bits }
            }
            _ => Vectors::BASELINE,
        }
    }
}

/// A [`Routine`] whose body is compiled for each kind of vector. What it calls must be inlined to share in that.
///
/// A name before the body stands for the best version of [`pack`](crate::lanes::pack).
macro_rules! vectorised {
    ($($pack:ident,)? |$wave:pat_param, $op:pat_param, $group:pat_param| $body:expr) => {{
        use $crate::op::{Flow, Op, Routine};
        use $crate::wave::{Group, Wave};
        fn baseline($wave: &mut Wave, $op: &Op, $group: &mut Group) -> Flow {
            $(use $crate::lanes::pack as $pack;)?
            $body
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        fn wide($wave: &mut Wave, $op: &Op, $group: &mut Group) -> Flow {
            $(use $crate::lanes::pack_avx2 as $pack;)?
            $body
        }
        #[cfg(not(target_arch = "x86_64"))]
        use baseline as wide;
        Routine { baseline, wide }
    }};
}
pub(crate) use vectorised;
