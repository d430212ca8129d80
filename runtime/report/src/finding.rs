//! A finding in the terms of the source.

use wavekit_emulator::{Checks, Mistake};

use crate::lines::Line;

/// A mistake that one of the emulator's checks found. Its `Display` is the whole report.
///
/// One finding stands for every time that the same place in the source made the same mistake. Its
/// details are those of the first time.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) mistake: Mistake,
    pub(crate) kernel: String,
    pub(crate) site: Site,
    pub(crate) other_site: Option<Site>,
    pub(crate) count: u64,
    pub(crate) identity: Identity,
}

/// Findings with the same one are the same mistake in the source, such as the copies of an unrolled
/// loop.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Identity {
    pub check: Checks,
    /// Only if there is one site, since two tell mistakes apart by themselves.
    pub mistake: Option<Mistake>,
    /// Sorted, since which of two racing accesses comes first is chance.
    pub sites: Vec<SiteIdentity>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SiteIdentity {
    /// The kernel and the instruction's address, unless the source is enough.
    pub instruction: Option<(String, u64)>,
    pub frames: Vec<Frame>,
}

impl Finding {
    /// The one check that found it.
    pub fn check(&self) -> Checks {
        self.mistake.check()
    }

    /// What is wrong.
    pub fn mistake(&self) -> &Mistake {
        &self.mistake
    }

    /// The kernel's name, demangled. It may be one that the launched kernel enqueued.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// The work-item and the instruction at fault.
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// The other work-item or instruction that takes part. Each [`Mistake`] says which that is.
    pub fn other_site(&self) -> Option<&Site> {
        self.other_site.as_ref()
    }

    /// How often it happened: in work-items for `bounds`, `race` and `uninit`, in groups for
    /// `barrier`, and otherwise in waves.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The source file and line of its [`site`](Self::site).
    pub fn line(&self) -> Option<(&str, u32)> {
        self.site.line()
    }

    /// Adds it to a list, or to the count of the same one there. Says whether it was new.
    #[doc(hidden)]
    pub fn add_to(self, list: &mut Vec<Finding>) -> bool {
        if let Some(known) = list
            .iter_mut()
            .find(|known| known.identity == self.identity)
        {
            known.count += self.count;
            return false;
        }
        list.push(self);
        true
    }
}

/// One work-item at one instruction.
#[derive(Clone, Debug)]
pub struct Site {
    pub(crate) raw: wavekit_emulator::Site,
    pub(crate) line: Option<Line>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) place: Option<Place>,
}

impl Site {
    /// The coordinates of the work-group.
    pub fn work_group(&self) -> [u32; 3] {
        self.raw.work_group
    }

    /// The coordinates of the work-item within its group. Where a whole wave is at fault, this is
    /// its first active work-item.
    pub fn work_item(&self) -> [u32; 3] {
        self.raw.work_item
    }

    /// The instruction, in assembly.
    pub fn instruction(&self) -> &str {
        &self.raw.instruction
    }

    /// The bytes from the kernel's first instruction to this one.
    pub fn offset(&self) -> i64 {
        self.raw
            .pc
            .wrapping_sub(self.raw.kernel_entry)
            .cast_signed()
    }

    /// The source file and line, if the code was built with debug information. Inside a function
    /// without any, it is the line of the call.
    pub fn line(&self) -> Option<(&str, u32)> {
        self.line
            .as_ref()
            .map(|line| (line.file.as_str(), line.number))
    }

    /// The first byte that the instruction accesses, where that matters and can be named.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }
}

/// One line of a call stack.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame {
    pub role: FrameRole,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FrameRole {
    /// The instruction's own.
    At,
    /// That of an instruction just before, since the compiler gave this one no line.
    Near,
    Caller,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Position {
    Line(Line),
    /// A function and an offset.
    Symbol(String),
}

/// A byte of memory, by what it is part of or lies near.
///
/// An `offset` counts bytes from the start of that, which has `size` bytes. It is negative, or
/// not below `size`, for a byte that lies outside.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the same in each kind")]
pub enum Place {
    /// The buffer that an argument points to, from where it points.
    #[non_exhaustive]
    Argument {
        parameter: Parameter,
        offset: i64,
        size: u64,
    },
    /// A global variable. Its name is demangled.
    #[non_exhaustive]
    Variable {
        name: String,
        offset: i64,
        size: u64,
    },
    /// Other device memory, which starts at the address `start`.
    #[non_exhaustive]
    Allocation { start: u64, offset: i64, size: u64 },
    /// A buffer that has been freed, and any argument that points into it.
    #[non_exhaustive]
    Freed {
        parameter: Option<Parameter>,
        offset: i64,
        size: u64,
    },
    /// The work-group's LDS.
    #[non_exhaustive]
    Lds { offset: i64, size: u64 },
    /// The work-item's private memory.
    #[non_exhaustive]
    Private { offset: i64, size: u64 },
    /// The host's memory, and any argument that points into it.
    #[non_exhaustive]
    Host { parameter: Option<Parameter> },
    /// An address so low that it probably comes from a null pointer.
    Null,
}

/// One of a kernel's explicit parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// From 0.
    pub index: usize,
    /// From the metadata or the debug information.
    pub name: Option<String>,
}
