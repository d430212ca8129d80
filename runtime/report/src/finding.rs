//! A finding in the terms of the source.

use wavekit_emulator::{Checks, Mistake};

use crate::host::{HostFrame, HostSide};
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
    /// The file that the kernel came from.
    pub(crate) file: Option<String>,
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
    /// One that is not about a single launch. Its sites name their own kernels.
    pub(crate) fn of_host(mistake: Mistake, site: Site, other_site: Option<Site>) -> Finding {
        let sites = [&site].into_iter().chain(&other_site);
        let mut sites = Vec::from_iter(sites.map(Site::identity_across_launches));
        sites.sort();
        Finding {
            identity: Identity {
                check: mistake.check(),
                mistake: None,
                sites,
            },
            mistake,
            kernel: site.host.kernel.clone().unwrap_or_default(),
            site,
            other_site,
            count: 1,
            file: None,
        }
    }

    /// Buffers of `bytes` in all, which one call of the host has allocated and nothing has freed.
    #[doc(hidden)]
    pub fn leak(call: &'static str, stack: Vec<HostFrame>, buffers: u64, bytes: u64) -> Finding {
        Finding {
            count: buffers,
            ..Finding::of_host(Mistake::leak(Some(bytes)), Site::of_call(call, stack), None)
        }
    }

    /// Adds the host's stack at the launch, unless it has one.
    #[doc(hidden)]
    pub fn set_launch_stack(&mut self, stack: impl FnOnce() -> Vec<HostFrame>) {
        if self.site.host.stack.is_empty() {
            self.site.host.stack = stack();
        }
    }

    /// Adds the host's stacks where the buffer was allocated and freed. `stacks` is given an address
    /// in the buffer.
    #[doc(hidden)]
    pub fn set_buffer_stacks(&mut self, stacks: impl Fn(u64) -> Option<[Vec<HostFrame>; 2]>) {
        // The other site of a race is in the same buffer, and that of an unwritten value is not.
        let is_race = self.check() == Checks::RACE;
        let other_site = self.other_site.as_mut().filter(|_| !is_race);
        for site in [&mut self.site].into_iter().chain(other_site) {
            if let Some(found) = site.buffer().and_then(&stacks) {
                [site.host.allocation, site.host.release] = found;
            }
        }
    }

    /// Whether it is the same mistake in the source as one in the list.
    #[doc(hidden)]
    pub fn is_among(&self, list: &[Finding]) -> bool {
        list.iter().any(|known| known.identity == self.identity)
    }

    /// The one check that found it.
    pub fn check(&self) -> Checks {
        self.mistake.check()
    }

    /// What is wrong.
    pub fn mistake(&self) -> &Mistake {
        &self.mistake
    }

    /// The kernel's name, demangled and in full. It may be one that the launched kernel enqueued. It
    /// is empty if no kernel takes part, as when two copies race.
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
    /// `barrier`, and otherwise in waves. A race between streams counts pairs of launches or copies,
    /// and `leaks` counts allocations.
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

/// One work-item at one instruction, or else a [call](Site::call) by the host.
#[derive(Clone, Debug)]
pub struct Site {
    pub(crate) raw: wavekit_emulator::Site,
    pub(crate) line: Option<Line>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) place: Option<Place>,
    /// Of the place, if that is in device memory.
    pub(crate) address: Option<u64>,
    pub(crate) host: HostSide,
}

impl Site {
    pub(crate) fn of_call(call: &'static str, stack: Vec<HostFrame>) -> Site {
        Site {
            raw: wavekit_emulator::Site {
                work_group: [0; 3],
                work_item: [0; 3],
                pc: 0,
                callers: Vec::new(),
                kernel_entry: 0,
                instruction: String::new(),
            },
            line: stack.iter().find_map(HostFrame::source_line),
            frames: Vec::new(),
            place: None,
            address: None,
            host: HostSide {
                call: Some(call),
                stack,
                ..HostSide::default()
            },
        }
    }

    /// The host's part counts too, since that is where the mistake is mended.
    fn identity_across_launches(&self) -> SiteIdentity {
        let HostSide {
            call,
            kernel,
            stack,
            ..
        } = &self.host;
        let name = call.or(kernel.as_deref()).unwrap_or_default();
        let callers = String::from_iter(stack.iter().map(|frame| format!(" {frame}")));
        let offset = self.line.as_ref().map_or(self.offset(), |_| 0);
        SiteIdentity {
            instruction: Some((format!("{name}{callers}"), offset.cast_unsigned())),
            frames: self.frames.clone(),
        }
    }

    /// An address in the buffer that its place is part of or lies near.
    fn buffer(&self) -> Option<u64> {
        match self.place.as_ref()? {
            Place::Argument { offset, .. }
            | Place::Allocation { offset, .. }
            | Place::Freed { offset, .. } => {
                Some(self.address?.wrapping_sub(offset.cast_unsigned()))
            }
            _ => None,
        }
    }

    /// The function that the host called, where the site is a copy or an allocation. Such a site has
    /// no instruction, and its coordinates and offset are 0.
    pub fn call(&self) -> Option<&str> {
        self.host.call
    }

    /// The number of the stream, in a race between streams. They count from 1, and a new one may get
    /// the number of one that is gone. 0 stands for the null stream or for `Launch::run`.
    pub fn stream(&self) -> Option<usize> {
        self.host.stream
    }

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
    Lds {
        offset: i64,
        size: u64,
        array: Option<InArray>,
    },
    /// The work-item's private memory.
    #[non_exhaustive]
    Private {
        offset: i64,
        size: u64,
        array: Option<InArray>,
    },
    /// The host's memory, and any argument that points into it.
    #[non_exhaustive]
    Host { parameter: Option<Parameter> },
    /// An address so low that it probably comes from a null pointer.
    Null,
}

/// The array of LDS or private memory that a byte is in, or has overrun. It is known in code with gaps
/// between its arrays, and for private memory also from debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InArray {
    /// As the source has it.
    pub name: String,
    /// In bytes, from its start.
    pub offset: i64,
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
