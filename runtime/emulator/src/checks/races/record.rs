//! What is remembered of one wave's access.

use crate::checks::AccessKind;
use crate::fault::Site;
use crate::launch::Launch;

pub const MOST_WAVES: usize = 32;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Read,
    Write,
    /// A write of the value that another wave has written in no set order. Whichever of the two a
    /// read sees, it gets the same.
    Repeat,
    /// A coherent load, which is atomic or volatile, or an atomic that changes nothing.
    Poll,
    /// A coherent store.
    Signal,
    /// A swap, or a compare-and-swap that is not known to stand for an update. It conflicts with
    /// nothing, since a plain store is how a lock is freed.
    Exchange,
    /// A compare-and-swap in a loop that stands for an update. It does not conflict with loads,
    /// which may be the first guesses of other such loops.
    Retry,
    /// Any other atomic.
    Update,
}

impl Kind {
    #[inline(always)]
    pub fn conflicts_with(self, earlier: Kind) -> bool {
        use Kind::*;
        match self {
            Read => matches!(earlier, Write | Signal | Update),
            Write => matches!(earlier, Read | Write | Repeat | Signal | Retry | Update),
            Retry => matches!(earlier, Write | Repeat),
            Signal | Update => matches!(earlier, Read | Write | Repeat),
            Repeat | Poll | Exchange => false,
        }
    }

    #[inline(always)]
    pub fn is_store(self) -> bool {
        matches!(self, Kind::Write | Kind::Signal)
    }

    #[inline(always)]
    pub fn is_atomic(self) -> bool {
        matches!(self, Kind::Exchange | Kind::Retry | Kind::Update)
    }

    /// Whether it makes a signal of the write that it finds.
    #[inline(always)]
    pub fn listens(self) -> bool {
        self == Kind::Poll || self.is_atomic()
    }

    pub fn access(self) -> AccessKind {
        match self {
            Kind::Read | Kind::Poll => AccessKind::Read,
            Kind::Write | Kind::Repeat | Kind::Signal => AccessKind::Write,
            Kind::Exchange | Kind::Retry | Kind::Update => AccessKind::Atomic,
        }
    }
}

/// For each wave of a group, a tick. The wave's accesses before that are covered.
pub type Ticks = [u8; MOST_WAVES];

/// Epochs and ticks stop at their largest values. Times that have stopped count as ordered.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub group: u32,
    pub epoch: u32,
    /// From the kernel's entry.
    pub pc: i32,
    pub wave: u8,
    /// The writes of its wave in this epoch so far.
    pub tick: u8,
    /// The wave had released the ticks below this.
    pub released: u8,
    /// Bytes from one lane of a run to the next.
    pub step: u8,
    pub kind: Kind,
    /// It listens, and gives its wave the value that it finds.
    pub hears: bool,
    /// Its group has made such an access to global memory by now.
    pub has_listened: bool,
}

impl Record {
    pub fn is_covered_by(&self, ticks: &Ticks) -> bool {
        let limit = ticks[usize::from(self.wave)];
        self.tick < limit || limit == u8::MAX
    }

    pub fn address(&self, launch: &Launch) -> u64 {
        launch.entry.wrapping_add_signed(self.pc.into())
    }

    pub fn site(&self, launch: &Launch, lane: usize) -> Site {
        launch.site(
            self.group.into(),
            launch.item(self.wave.into(), lane),
            self.address(launch),
        )
    }
}

/// What the signals of one group have covered: its epochs before `epoch`, and some of that one.
#[derive(Clone, Copy, Default)]
pub struct Covered {
    epoch: u32,
    ticks: Ticks,
}

impl Covered {
    /// Makes a signal of one of the group's writes.
    pub fn add(&mut self, write: &Record) {
        if write.epoch > self.epoch {
            *self = Covered {
                epoch: write.epoch,
                ..Covered::default()
            };
        }
        if write.epoch == self.epoch {
            let tick = &mut self.ticks[usize::from(write.wave)];
            *tick = write.released.max(*tick);
        }
    }

    pub fn has(&self, access: &Record) -> bool {
        access.epoch < self.epoch
            || self.epoch == u32::MAX
            || access.epoch == self.epoch && access.is_covered_by(&self.ticks)
    }
}

/// The signals that one wave has heard.
#[derive(Clone, Copy, Default)]
pub struct Heard {
    /// One from its own group, in this epoch.
    pub own_group: bool,
    /// One from another group, perhaps by way of its own.
    pub other_group: bool,
    /// It has invalidated its caches since that.
    pub has_acquired: bool,
}

impl Heard {
    /// Whether an access of this kind comes after what other groups have signalled.
    pub fn follows_other_groups(self, kind: Kind) -> bool {
        if kind == Kind::Read {
            self.has_acquired
        } else {
            self.other_group
        }
    }
}
