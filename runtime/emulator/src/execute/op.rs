//! A micro-op that is ready to run, and the macros that its function is written with.

use super::group::Group;
use super::operand::Operand;
use crate::state::{Flow, Wave};
use crate::uop::{MemoryOp, Operation};
use std::{mem, slice};

/// A micro-op that is bound to its function.
pub struct Op {
    handler: Handler,
    simd_level: SimdLevel,
    pub operation: Operation,
    pub src: [Operand; 3],
    /// A scalar register or a row.
    pub dst: u16,
    pub mask_dst: u16,
    pub carries_memory_data: bool,
    /// The address of its instruction.
    pub pc: u64,
    /// Instructions from the start of the superblock to its own, inclusive.
    pub count: u16,
    /// The op at the jump's target, once that has been looked up.
    pub link: Option<u32>,
}

impl Op {
    pub(super) fn new(
        routine: Routine,
        simd_level: SimdLevel,
        operation: Operation,
        pc: u64,
        count: u16,
    ) -> Op {
        Op {
            handler: routine.for_level(simd_level),
            simd_level,
            operation,
            src: [const { Operand::constant(0) }; 3],
            dst: 0,
            mask_dst: 0,
            carries_memory_data: false,
            pc,
            count,
            link: None,
        }
    }

    /// Runs it for each of the waves. Says whether any has a `flow` other than `Next` afterwards.
    #[inline(always)]
    pub fn run_all(&self, waves: &mut [Wave], group: &mut Group) -> bool {
        // SAFETY: a handler needs only its CPU features, and a `SimdLevel` has been detected.
        unsafe { (self.handler)(waves, self, group) }
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, group: &mut Group) -> Flow {
        if self.run_all(slice::from_mut(wave), group) {
            mem::take(&mut wave.flow)
        } else {
            Flow::Next
        }
    }

    /// Falls back from a shortcut to the general function.
    #[inline(always)]
    pub(super) fn run_instead(&self, routine: Routine, wave: &mut Wave, group: &mut Group) -> Flow {
        // SAFETY: as in `run_all`.
        unsafe { routine.for_level(self.simd_level)(slice::from_mut(wave), self, group) };
        mem::take(&mut wave.flow)
    }

    /// The operation of an op that accesses memory.
    #[inline(always)]
    pub(super) fn memory(&self) -> &MemoryOp {
        fields!(self, Memory(ref memory));
        memory
    }
}

/// Unsafe only in that it may use instructions that the CPU lacks.
pub type Handler = unsafe fn(&mut [Wave], &Op, &mut Group) -> bool;

/// One function, compiled for each level of the CPU's vector instructions.
#[derive(Clone, Copy)]
pub struct Routine {
    pub baseline: Handler,
    pub avx2: Handler,
    pub avx512: Handler,
}

impl Routine {
    #[inline(always)]
    fn for_level(self, level: SimdLevel) -> Handler {
        level.choose([self.baseline, self.avx2, self.avx512])
    }
}

/// Vector instructions that this CPU is known to have.
#[derive(Clone, Copy)]
pub struct SimdLevel(Level);

#[derive(Clone, Copy)]
enum Level {
    /// SSE2 or NEON.
    Baseline,
    Avx2,
    Avx512,
}

impl SimdLevel {
    #[inline(always)]
    pub fn choose<T>(self, [baseline, avx2, avx512]: [T; 3]) -> T {
        match self.0 {
            Level::Baseline => baseline,
            Level::Avx2 => avx2,
            Level::Avx512 => avx512,
        }
    }

    /// Runs `work`, which gains these instructions as far as it is inlined.
    #[inline(always)]
    pub fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx2")]
            fn avx2<T>(work: impl FnOnce() -> T) -> T {
                work()
            }
            #[target_feature(enable = "avx512f")]
            fn avx512<T>(work: impl FnOnce() -> T) -> T {
                work()
            }
            // SAFETY: the level has been detected.
            unsafe {
                match self.0 {
                    Level::Baseline => {}
                    Level::Avx2 => return avx2(work),
                    Level::Avx512 => return avx512(work),
                }
            }
        }
        work()
    }

    /// The widest comes last.
    pub fn available() -> impl Iterator<Item = SimdLevel> {
        let [has_avx2, has_avx512] = cfg_select! {
            target_arch = "x86_64" => {{
                use std::is_x86_feature_detected as has;
                let has_bit_operations = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
                [
                    has!("avx2") && has!("fma") && has!("f16c") && has_bit_operations,
                    has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl"),
                ]
            }}
            _ => [false; 2],
        };
        let levels = [
            (Level::Baseline, true),
            (Level::Avx2, has_avx2),
            (Level::Avx512, has_avx512),
        ];
        levels
            .into_iter()
            .map_while(|(level, is_there)| is_there.then_some(SimdLevel(level)))
    }
}

/// Binds the fields of an op's operation, as in `fields!(op, Scalar(ScalarOp::Extract(field)))`.
/// The pattern always matches, since the op was given its function by that operation.
macro_rules! fields {
    ($op:expr, $kind:ident($($pattern:tt)*)) => {
        let $crate::uop::Operation::$kind($($pattern)*) = $op.operation else { $crate::execute::op::wrong_operation() };
    };
}

#[cold]
pub fn wrong_operation() -> ! {
    unreachable!("an op has the function of its operation")
}

/// A [`Handler`] from what one wave does. With the loop over waves inside, the op's operands are
/// looked up once for all of them.
macro_rules! handler {
    ($(#[$features:meta])* $visibility:vis $name:ident, $({ $import:item })? |$wave:pat_param, $op:pat_param, $group:pat_param| $body:expr) => {
        $(#[$features])*
        $visibility fn $name(waves: &mut [$crate::state::Wave], op: &$crate::execute::Op, group: &mut $crate::execute::Group) -> bool {
            $($import)?
            $crate::execute::op::for_waves(waves, #[inline(always)] |$wave| {
                let $op = op;
                let $group = &mut *group;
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
            wave.flow = flow;
            any_leaves = true;
        }
        if flow == Flow::Fault {
            break;
        }
    }
    any_leaves
}

/// A [`Routine`] from `|wave, op, group| body`, compiled only for the baseline.
macro_rules! baseline {
    ($($function:tt)*) => {{
        $crate::execute::op::handler!(baseline, $($function)*);
        $crate::execute::op::Routine { baseline, avx2: baseline, avx512: baseline }
    }};
}

/// A [`Routine`] whose body is compiled for each level. What it calls must be inlined to gain.
///
/// A name before the body stands for that level's version of [`pack`](crate::state::row::pack).
macro_rules! vectorised {
    ($($pack:ident,)? |$($function:tt)*) => {{
        $crate::execute::op::handler!(baseline, $({ use $crate::state::row::pack as $pack; })? |$($function)*);
        #[cfg(target_arch = "x86_64")]
        $crate::execute::op::handler!(
            #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt")]
            avx2, $({ use $crate::state::row::pack_avx2 as $pack; })? |$($function)*
        );
        #[cfg(target_arch = "x86_64")]
        $crate::execute::op::handler!(
            #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
            avx512, $({ use $crate::state::row::pack_avx512 as $pack; })? |$($function)*
        );
        #[cfg(not(target_arch = "x86_64"))]
        use {baseline as avx2, baseline as avx512};
        $crate::execute::op::Routine { baseline, avx2, avx512 }
    }};
}

pub(super) use {baseline, fields, handler, vectorised};
