//! The wait counters: which ones an instruction counts in, and what a wait asks of them.
//!
//! A load returns at once, and writes its register later. Meanwhile it adds one to a counter, and
//! code must wait for that counter to fall before it uses the register:
//!
//! ```text
//! global_load_dword v0, ...
//! global_load_dword v1, ...
//! s_waitcnt vmcnt(1)          at most one is outstanding, and they finish in order, so v0 is there
//! ```
//!
//! A count other than 0 proves something only among operations that finish in order.
//!
//! Each generation has split the counters further:
//!
//! | [`Counter`] | to GFX9 | GFX10 and GFX11 | GFX12 |
//! |---|---|---|---|
//! | `Load` | `vmcnt` | `vmcnt` | `loadcnt` |
//! | `Store` | `vmcnt` | `vscnt` | `storecnt` |
//! | `Lds` | `lgkmcnt` | `lgkmcnt` | `dscnt` |
//! | `Scalar` | `lgkmcnt` | `lgkmcnt` | `kmcnt` |
//! | `Export` | `expcnt` | `expcnt` | `expcnt` |
//!
//! The compiler, the checker and the emulator all take these facts from here. Each tracks the
//! outstanding operations in its own way.

use arrayvec::ArrayVec;

use crate::{
    Access, Flags, Format, Generation, Immediate, Inst, Opcode, Operand, Processor, Unit, WaitCount,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Counter {
    /// Vector memory accesses that return data.
    Load,
    /// Those that return none.
    Store,
    Lds,
    /// Scalar memory accesses and messages.
    Scalar,
    /// Operations that have yet to read their registers.
    Export,
}

impl Counter {
    pub const COUNT: usize = 5;
    pub const ALL: [Counter; Counter::COUNT] = [
        Counter::Load,
        Counter::Store,
        Counter::Lds,
        Counter::Scalar,
        Counter::Export,
    ];
}

/// Among the operations of one counter, those with the same order finish as they were issued,
/// unless it is `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Order {
    Issue,
    Gds,
    Any,
}

/// A counter, and those of its operations that an operation keeps its order with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Queue {
    pub counter: Counter,
    pub order: Order,
}

/// For each counter, how many operations may stay outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait([u8; Counter::COUNT]);

/// More than any counter holds.
const ANY_COUNT: u8 = u8::MAX;

impl Wait {
    pub const NONE: Wait = Wait([ANY_COUNT; _]);
    pub const ALL: Wait = Wait([0; _]);

    /// `None` if it does not wait for that counter.
    #[inline]
    pub fn count(self, counter: Counter) -> Option<u8> {
        Some(self.0[counter as usize]).filter(|&count| count != ANY_COUNT)
    }

    #[inline]
    pub fn set(&mut self, counter: Counter, count: Option<u8>) {
        self.0[counter as usize] = count.unwrap_or(ANY_COUNT);
    }

    #[inline]
    #[must_use]
    pub fn with(mut self, counter: Counter, count: u8) -> Wait {
        self.set(counter, Some(count));
        self
    }

    /// A wait that satisfies both.
    #[inline]
    #[must_use]
    pub fn min(self, other: Wait) -> Wait {
        Wait(std::array::from_fn(|counter| {
            self.0[counter].min(other.0[counter])
        }))
    }
}

impl From<WaitCount> for Wait {
    /// It does not wait for stores, which need not share `vmcnt`.
    fn from(WaitCount { vm, exp, lgkm }: WaitCount) -> Wait {
        let with_loads = Wait::NONE
            .with(Counter::Load, vm)
            .with(Counter::Export, exp);
        with_loads
            .with(Counter::Lds, lgkm)
            .with(Counter::Scalar, lgkm)
    }
}

/// The wait counters of one processor.
#[derive(Clone, Copy, Debug)]
pub struct WaitCounters(Generation);

impl Processor {
    #[inline]
    pub fn wait_counters(self) -> WaitCounters {
        WaitCounters(self.generation())
    }
}

/// The bits of a count in the waits that name their counters.
const COUNT_BITS: u8 = 0x3f;

impl Inst {
    /// The registers that it has yet to write while it is outstanding in `counter`, or for `Export`
    /// to read.
    #[inline]
    pub fn held_in(&self, counter: Counter) -> impl Iterator<Item = Operand> + use<> {
        let only =
            |operand| std::array::from_fn(|index| if index == 0 { operand } else { Operand::Off });
        let operands = match counter {
            Counter::Export if self.gds => self.src,
            Counter::Export => only(self.data()[0]),
            _ => only(self.dst[0]),
        };
        operands
            .into_iter()
            .filter(|operand| !operand.registers().is_empty())
    }
}

impl WaitCounters {
    /// The counter that stands for `counter` here: itself, or the one that it shares.
    #[inline]
    pub fn actual(self, counter: Counter) -> Counter {
        match counter {
            Counter::Store if self.0 < Generation::Gfx10 => Counter::Load,
            Counter::Scalar if !self.have_own_waits() => Counter::Lds,
            _ => counter,
        }
    }

    /// Whether `counter` exists apart from the others.
    #[inline]
    pub fn has(self, counter: Counter) -> bool {
        self.actual(counter) == counter
    }

    /// Whether each has an instruction such as `s_wait_loadcnt`, in place of `s_waitcnt`.
    #[inline]
    pub fn have_own_waits(self) -> bool {
        self.0 >= Generation::Gfx12
    }

    /// Whether a store is outstanding in `Export` until it has read its data.
    #[inline]
    pub fn stores_read_late(self) -> bool {
        self.0 == Generation::Gfx6
    }

    pub fn name(self, counter: Counter) -> &'static str {
        let (old, new) = match self.actual(counter) {
            Counter::Load => ("vmcnt", "loadcnt"),
            Counter::Store => ("vscnt", "storecnt"),
            Counter::Lds => ("lgkmcnt", "dscnt"),
            Counter::Scalar => ("lgkmcnt", "kmcnt"),
            Counter::Export => ("expcnt", "expcnt"),
        };
        if self.have_own_waits() { new } else { old }
    }

    /// The most that can be outstanding.
    #[inline]
    pub fn limit(self, counter: Counter) -> u8 {
        let limits = WaitCount::limits(self.0);
        match counter {
            Counter::Load | Counter::Store => limits.vm,
            Counter::Lds | Counter::Scalar => limits.lgkm,
            Counter::Export => limits.exp,
        }
    }

    /// Where `inst` is outstanding until it completes. Each counter is an [actual](Self::actual)
    /// one.
    ///
    /// A flat access counts both as vector memory and as LDS. A caller that knows that it does not
    /// lead to LDS says so, and it then counts like a global one.
    #[inline]
    pub fn queues(self, inst: &Inst, flat_may_reach_lds: bool) -> ArrayVec<Queue, 2> {
        let info = inst.opcode.info();
        let mut queues = ArrayVec::new();
        let mut add = |counter, order| {
            queues.push(Queue {
                counter: self.actual(counter),
                order,
            })
        };
        match info.unit() {
            Unit::VectorAlu => {}
            Unit::ScalarAlu => {
                if info.immediate == Some(Immediate::Message)
                    || matches!(
                        inst.opcode,
                        Opcode::s_get_barrier_state | Opcode::s_barrier_signal_isfirst
                    )
                {
                    add(Counter::Scalar, Order::Any);
                }
            }
            Unit::ScalarMemory => add(Counter::Scalar, Order::Any),
            Unit::Lds if inst.gds => {
                add(Counter::Lds, Order::Gds);
                add(Counter::Export, Order::Gds);
            }
            Unit::Lds => add(Counter::Lds, Order::Issue),
            Unit::VectorMemory if info.has(Flags::WRITES_BACK_CACHE) => {
                add(Counter::Store, Order::Issue)
            }
            Unit::VectorMemory if info.has(Flags::INVALIDATES_CACHE) => {
                if !matches!(self.0, Generation::Gfx10 | Generation::Gfx11) {
                    add(Counter::Load, Order::Issue);
                }
            }
            Unit::VectorMemory => {
                let may_reach_lds = info.format == Format::Flat && flat_may_reach_lds;
                let order = if may_reach_lds && self.0 < Generation::Gfx10 {
                    Order::Any
                } else {
                    Order::Issue
                };
                add(
                    if inst.dst[0] == Operand::Off && !info.has(Flags::TO_LDS) {
                        Counter::Store
                    } else {
                        Counter::Load
                    },
                    order,
                );
                if may_reach_lds {
                    add(Counter::Lds, order);
                }
                if self.stores_read_late()
                    && matches!(info.access, Some(Access::Store(_) | Access::Atomic(_)))
                {
                    add(Counter::Export, Order::Issue);
                }
            }
        }
        queues
    }

    /// What `inst` waits for, if it is a wait. A count holds for all that share its counter.
    #[inline]
    pub fn decode(self, inst: &Inst) -> Option<Wait> {
        let [low, high] = inst.simm16.to_le_bytes().map(|byte| byte & COUNT_BITS);
        let only = |counter| Wait::NONE.with(counter, low);
        let wait = match inst.opcode {
            Opcode::s_wait_idle => Wait::ALL,
            Opcode::s_waitcnt if self.have_own_waits() => Wait::ALL,
            Opcode::s_waitcnt => WaitCount::from_simm16(self.0, inst.simm16).into(),
            Opcode::s_waitcnt_vmcnt | Opcode::s_wait_loadcnt => only(Counter::Load),
            Opcode::s_waitcnt_vscnt | Opcode::s_wait_storecnt => only(Counter::Store),
            Opcode::s_waitcnt_lgkmcnt | Opcode::s_wait_dscnt => only(Counter::Lds),
            Opcode::s_waitcnt_expcnt | Opcode::s_wait_expcnt => only(Counter::Export),
            Opcode::s_wait_kmcnt => only(Counter::Scalar),
            Opcode::s_wait_loadcnt_dscnt => only(Counter::Lds).with(Counter::Load, high),
            Opcode::s_wait_storecnt_dscnt => only(Counter::Lds).with(Counter::Store, high),
            _ => return None,
        };
        Some(Wait(
            Counter::ALL.map(|counter| wait.0[self.actual(counter) as usize]),
        ))
    }

    /// The fewest instructions that wait for this.
    pub fn encode(self, wait: Wait) -> ArrayVec<Inst, { Counter::COUNT }> {
        let mut left = Wait::NONE;
        for counter in Counter::ALL {
            left = left.min(Wait::NONE.with(self.actual(counter), wait.0[counter as usize]));
        }
        let mut insts = ArrayVec::new();
        if !self.have_own_waits() {
            let field = |counter: Counter| left.0[counter as usize];
            let fields = WaitCount {
                vm: field(Counter::Load),
                exp: field(Counter::Export),
                lgkm: field(Counter::Lds),
            };
            if fields != WaitCount::NONE {
                insts.push(fields.to_inst(self.0));
            }
            if let Some(count) = left.count(Counter::Store) {
                insts.push(Inst {
                    simm16: count.into(),
                    ..Inst::new(Opcode::s_waitcnt_vscnt, &[], &[Operand::NULL])
                });
            }
            return insts;
        }
        let with_lds = [
            (Counter::Load, Opcode::s_wait_loadcnt_dscnt),
            (Counter::Store, Opcode::s_wait_storecnt_dscnt),
        ];
        for (counter, opcode) in with_lds {
            if let (Some(count), Some(lds)) = (left.count(counter), left.count(Counter::Lds)) {
                insts.push(Inst::with_simm16(opcode, u16::from_le_bytes([lds, count])));
                left.set(counter, None);
                left.set(Counter::Lds, None);
            }
        }
        for counter in Counter::ALL {
            let opcode = match counter {
                Counter::Load => Opcode::s_wait_loadcnt,
                Counter::Store => Opcode::s_wait_storecnt,
                Counter::Lds => Opcode::s_wait_dscnt,
                Counter::Scalar => Opcode::s_wait_kmcnt,
                Counter::Export => Opcode::s_wait_expcnt,
            };
            insts.extend(
                left.count(counter)
                    .map(|count| Inst::with_simm16(opcode, count.into())),
            );
        }
        insts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_encoded_wait_decodes_to_itself() {
        for processor in Processor::all() {
            let counters = processor.wait_counters();
            for first in Counter::ALL {
                for second in Counter::ALL {
                    let asked = Wait::NONE.with(first, 3).min(Wait::NONE.with(second, 5));
                    let decoded = counters
                        .encode(asked)
                        .into_iter()
                        .map(|inst| counters.decode(&inst).unwrap());
                    let decoded = decoded.fold(Wait::NONE, Wait::min);
                    for counter in Counter::ALL {
                        let shares = |other| counters.actual(other) == counters.actual(counter);
                        let expected = [(first, 3), (second, 5)]
                            .into_iter()
                            .find(|&(other, _)| shares(other));
                        assert_eq!(
                            decoded.count(counter),
                            expected.map(|(_, count)| count),
                            "{processor} {asked:?}"
                        );
                    }
                }
            }
        }
    }
}
