//! Puts findings into words.

use std::fmt::{self, Display, Formatter};

use wavekit_emulator::{Absence, AccessKind, AddressSpace, Mistake, Sink};

use crate::finding::{Finding, Frame, FrameRole, InArray, Parameter, Place, Position, Site};
use crate::host::HostFrame;
use crate::names::shortened;

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.check(), summary(&self.mistake))?;
        let lead = match self.site.host.call {
            Some(_) => "in".to_owned(),
            None => format!(
                "in kernel `{}`{},",
                shortened(&self.kernel),
                stream_of(&self.site)
            ),
        };
        write_site(f, &lead, &self.site)?;
        if let Some(other) = &self.other_site {
            let mut lead = role_of_other_site(&self.mistake).to_owned();
            if let Some(kernel) = &other.host.kernel {
                lead += &format!(" kernel `{}`{},", shortened(kernel), stream_of(other));
            }
            write_site(f, &lead, other)?;
        }
        if self.count > 1 {
            write!(f, "\n  seen {} times", self.count)?;
        }
        Ok(())
    }
}

fn write_site(f: &mut Formatter<'_>, lead: &str, site: &Site) -> fmt::Result {
    match site.host.call {
        Some(call) => write!(f, "\n  {lead} `{call}`{}", stream_of(site))?,
        None => write!(f, "\n  {lead} {}", site.raw)?,
    }
    site.frames
        .iter()
        .try_for_each(|frame| write!(f, "\n    {frame}"))?;
    site.place
        .iter()
        .try_for_each(|place| write!(f, "\n    that {}", describe(place)))?;
    let verb = site.host.call.map_or("launched", |_| "called");
    write_host_stack(f, verb, &site.host.stack)?;
    write_host_stack(f, "the buffer was allocated", &site.host.allocation)?;
    write_host_stack(f, "the buffer was freed", &site.host.release)
}

fn write_host_stack(f: &mut Formatter<'_>, event: &str, stack: &[HostFrame]) -> fmt::Result {
    const SHOWN_FRAMES: usize = 8;
    let Some((first, callers)) = stack.split_first() else {
        return Ok(());
    };
    write!(f, "\n    {event} by {first}")?;
    (callers.iter().take(SHOWN_FRAMES - 1))
        .try_for_each(|frame| write!(f, "\n      called from {frame}"))
}

fn stream_of(site: &Site) -> String {
    let stream = site
        .host
        .stream
        .map(|stream| format!(" in stream {stream}"));
    stream.unwrap_or_default()
}

pub(crate) fn summary(mistake: &Mistake) -> String {
    match *mistake {
        Mistake::OutOfBounds {
            access,
            size,
            memory,
            ..
        } => {
            let bounds = match memory {
                AddressSpace::Lds => "the work-group's LDS",
                AddressSpace::Private => "the work-item's private memory",
                _ => "any buffer or variable",
            };
            format!("{} that is not within {bounds}", action(access, size))
        }
        Mistake::OutsideArray {
            access,
            size,
            memory,
            ref array,
            array_size,
            ..
        } => {
            let memory = if memory == AddressSpace::Lds {
                "LDS"
            } else {
                "private memory"
            };
            format!(
                "{} that is not within `{array}`, an array of {array_size} bytes in {memory}",
                action(access, size)
            )
        }
        Mistake::OutsideRange { access, size, .. } => {
            format!(
                "{} just outside the range of its buffer descriptor",
                action(access, size)
            )
        }
        Mistake::WriteToConstant { access, size, .. } => {
            format!("{} to read-only memory", action(access, size))
        }
        Mistake::BadAccess { ref fault, .. } => format!("{fault}; the launch stops here"),
        Mistake::ValuePastEnd { sink, .. } => {
            format!(
                "a value from past the end of a buffer or variable reaches {}",
                sink_name(sink)
            )
        }
        Mistake::Race {
            access,
            size,
            other_access,
            memory,
            is_within_group,
            ..
        } => {
            let memory = if memory == AddressSpace::Lds {
                "LDS"
            } else {
                "global memory"
            };
            let article = if other_access == AccessKind::Atomic {
                "an"
            } else {
                "a"
            };
            let other_access = access_name(other_access);
            let other = if is_within_group {
                "wave of the work-group"
            } else {
                "work-group"
            };
            format!(
                "{} in {memory} races with {article} {other_access} by another {other}",
                action(access, size)
            )
        }
        Mistake::LaneRace {
            size,
            memory,
            loses_updates,
            ..
        } => {
            let memory = if memory == AddressSpace::Lds {
                "LDS"
            } else {
                "global memory"
            };
            let other = if loses_updates {
                "an update by another lane of the wave; both start from the same old value"
            } else {
                "a write of a different value by another lane of the wave"
            };
            format!(
                "{} in {memory} races with {other}",
                action(AccessKind::Write, size)
            )
        }
        Mistake::InactiveLane { sink, .. } => {
            format!("a value from an inactive lane reaches {}", sink_name(sink))
        }
        Mistake::Misaligned {
            access,
            size,
            alignment,
            ..
        } => {
            format!(
                "{} at an address that is no multiple of {alignment}",
                action(access, size)
            )
        }
        Mistake::StreamRace {
            access,
            other_access,
            ..
        } => format!(
            "{} of device memory races with another stream's {}; nothing orders the two",
            access_name(access),
            access_name(other_access)
        ),
        Mistake::Leak { bytes, .. } => match bytes {
            Some(1) => "1 byte of device memory is never freed".to_owned(),
            Some(bytes) => format!("{bytes} bytes of device memory are never freed"),
            None => "memory from `malloc` in a kernel is never freed".to_owned(),
        },
        Mistake::Uninitialized { memory, sink, .. } => {
            let memory = match memory {
                AddressSpace::Lds => "LDS",
                AddressSpace::Private => "private memory",
                _ => "device memory",
            };
            format!(
                "a value from {memory} that was never written reaches {}",
                sink_name(sink)
            )
        }
        Mistake::DivergentBarrier {
            arrived,
            group_size,
            ..
        } => {
            format!("only {arrived} of the group's {group_size} work-items reach this barrier")
        }
        Mistake::MissingWait {
            ref register,
            is_overwritten,
            ref wait,
            ..
        } => {
            let verb = if is_overwritten {
                "overwritten"
            } else {
                "read"
            };
            format!("{register} is {verb} before an {wait} covers its load")
        }
        Mistake::MissingWaitAtBarrier { .. } => {
            "a barrier is reached before an s_waitcnt lgkmcnt covers a write to LDS".to_owned()
        }
        Mistake::LdsStillFilling {
            access,
            is_by_other_wave,
            ..
        } => {
            let (whose, remedy) = if is_by_other_wave {
                (
                    "another wave's",
                    "that wave needs an s_waitcnt vmcnt and then a barrier",
                )
            } else {
                ("a", "an s_waitcnt vmcnt must cover the load")
            };
            format!(
                "{} of LDS that {whose} load may still be filling; {remedy}",
                access_name(access)
            )
        }
        Mistake::Hazard {
            rule, ref remedy, ..
        } => format!("{remedy} must come between two instructions ({rule})"),
        _ => format!("{mistake:?}"),
    }
}

/// The words that lead up to the other site.
pub(crate) fn role_of_other_site(mistake: &Mistake) -> &'static str {
    match mistake {
        Mistake::Race { .. } | Mistake::LaneRace { .. } | Mistake::StreamRace { .. } => {
            "the other access is by"
        }
        Mistake::Uninitialized { .. }
        | Mistake::ValuePastEnd { .. }
        | Mistake::InactiveLane { .. } => "it was read by",
        Mistake::LdsStillFilling { .. } => "the load is by",
        Mistake::DivergentBarrier {
            absence: Absence::Ended,
            ..
        } => "the kernel has ended for",
        Mistake::DivergentBarrier {
            absence: Absence::AtAnotherBarrier,
            ..
        } => "another barrier holds",
        Mistake::DivergentBarrier { .. } => "it is branched around by",
        _ => "it follows",
    }
}

fn access_name(access: AccessKind) -> &'static str {
    match access {
        AccessKind::Read => "read",
        AccessKind::Write => "write",
        AccessKind::Atomic => "atomic update",
    }
}

/// Such as "write of 4 bytes".
fn action(access: AccessKind, size: u32) -> String {
    format!(
        "{} of {size} byte{}",
        access_name(access),
        if size == 1 { "" } else { "s" }
    )
}

fn sink_name(sink: Sink) -> &'static str {
    match sink {
        Sink::Branch => "a branch",
        Sink::Address => "an address",
        Sink::GlobalMemory => "global memory",
        Sink::AtomicUpdate => "global memory, through an atomic update",
        Sink::Lds => "LDS",
        _ => "something that it must not",
    }
}

/// Completes a sentence that starts with "that".
pub fn describe(place: &Place) -> String {
    match place {
        Place::Argument {
            parameter,
            offset,
            size,
        } => {
            format!("is byte {offset} of {parameter}, a buffer of {size} bytes")
        }
        Place::Variable { name, offset, size } => {
            let name = shortened(name);
            format!("is byte {offset} of `{name}`, a variable of {size} bytes")
        }
        Place::Allocation {
            start,
            offset,
            size,
        } => format!("is byte {offset} of the {size} bytes at {start:#x}"),
        Place::Freed {
            parameter,
            offset,
            size,
        } => {
            let whose = parameter
                .as_ref()
                .map(|parameter| format!("{parameter}, "))
                .unwrap_or_default();
            format!("is byte {offset} of {whose}a buffer of {size} bytes that has been freed")
        }
        Place::Lds {
            offset,
            size,
            array,
        } => {
            format!(
                "is byte {offset} of the group's {size} bytes of LDS{}",
                in_array(array)
            )
        }
        Place::Private {
            offset,
            size,
            array,
        } => {
            format!(
                "is byte {offset} of the work-item's {size} bytes of private memory{}",
                in_array(array)
            )
        }
        Place::Host { parameter } => {
            let whose = parameter
                .as_ref()
                .map(|parameter| format!("; {parameter} is a host pointer"))
                .unwrap_or_default();
            format!("is the host's memory, which the device cannot reach{whose}")
        }
        Place::Null => "looks like a null pointer".to_owned(),
    }
}

fn in_array(array: &Option<InArray>) -> String {
    let words = |InArray { name, offset }: &InArray| format!(", and byte {offset} of `{name}`");
    array.as_ref().map(words).unwrap_or_default()
}

/// Such as ``argument 0 (`out`)``.
impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "argument {}", self.index)?;
        self.name
            .iter()
            .try_for_each(|name| write!(f, " (`{name}`)"))
    }
}

impl Display for Frame {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lead = match self.role {
            FrameRole::At => "at",
            FrameRole::Near => "near",
            FrameRole::Caller => "called from",
        };
        match &self.position {
            Position::Line(line) => write!(f, "{lead} {line}"),
            Position::Symbol(symbol) => write!(f, "{lead} {symbol}"),
        }
    }
}
