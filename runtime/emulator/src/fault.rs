//! Why a dispatch stopped early.

use std::fmt;
use wavekit_isa::{DecodeError, Register};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    pub kind: FaultKind,
    /// `None` if no wave was running.
    pub site: Option<Box<Site>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub work_group: [u32; 3],
    /// Within the group. Where the whole wave is at fault, its first active work-item.
    pub work_item: [u32; 3],
    pub pc: u64,
    /// The calls that led there, outermost first. They are known only while a dispatch is observed.
    pub callers: Vec<u64>,
    /// The address of the kernel's first instruction.
    pub kernel_entry: u64,
    /// Empty if there is no instruction at `pc`.
    pub instruction: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("bad dispatch: {0}")]
    BadDispatch(String),
    #[error("{} of {size} bytes at {address:#x}, which is outside device memory", verb(*.is_write))]
    Unmapped {
        address: u64,
        size: u32,
        is_write: bool,
    },
    #[error("write to read-only memory at {address:#x}")]
    ReadOnly { address: u64 },
    #[error("{} at LDS offset {offset:#x}, but the work-group has {limit} bytes", verb(*.is_write))]
    OutsideLds {
        offset: u32,
        limit: u32,
        is_write: bool,
    },
    #[error(
        "{} at private offset {offset:#x}, but each work-item has {limit} bytes (a bad pointer or a stack overflow)",
        verb(*.is_write)
    )]
    OutsideScratch {
        offset: u32,
        limit: u32,
        is_write: bool,
    },
    #[error(
        "access at LDS offset {offset:#x}, but M0 limits it to {limit:#x}; this generation needs M0 set first"
    )]
    BeyondM0 { offset: u32, limit: u32 },
    #[error("private access through the base {base:#x}, which is not this wave's scratch")]
    BadScratchBase { base: u64 },
    #[error("atomic on an address that is not a multiple of {size}")]
    MisalignedAtomic { size: u32 },
    #[error(
        "64-bit flat atomic on private memory, which a GPU would drop; the code must test for that aperture first"
    )]
    WidePrivateAtomic,
    #[error(
        "{register} is beyond the {count} registers of its kind that the kernel descriptor asks for"
    )]
    RegisterBeyondCount { register: Register, count: u16 },
    #[error("jump to {address:#x}, where there is no code")]
    NoCode { address: u64 },
    #[error("unknown instruction: {0}")]
    UnknownInstruction(DecodeError),
    #[error("the emulator does not run {0}")]
    UnsupportedInstruction(String),
    #[error("trap {code}{}", if *.code == 2 { " (an abort or a failed assertion)" } else { "" })]
    Trap { code: u16 },
    #[error("the host is out of memory for {0}")]
    OutOfMemory(String),
    #[error("cancelled")]
    Cancelled,
    #[error("the time limit passed")]
    TimedOut,
}

impl FaultKind {
    /// The device address that could not be reached, if that was the fault.
    pub fn address(&self) -> Option<u64> {
        if let FaultKind::Unmapped { address, .. } | FaultKind::ReadOnly { address } = *self {
            Some(address)
        } else {
            None
        }
    }
}

fn verb(is_write: bool) -> &'static str {
    if is_write { "write" } else { "read" }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Fault {
        Fault { kind, site: None }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        self.site
            .iter()
            .try_for_each(|site| write!(f, "\n  {site}"))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.work_item;
        let [group_x, group_y, group_z] = self.work_group;
        let sign = if self.pc < self.kernel_entry {
            '-'
        } else {
            '+'
        };
        write!(
            f,
            "work-item ({x}, {y}, {z}) of work-group ({group_x}, {group_y}, {group_z}), "
        )?;
        write!(
            f,
            "at entry{sign}{:#x}",
            self.pc.abs_diff(self.kernel_entry)
        )?;
        if self.instruction.is_empty() {
            Ok(())
        } else {
            write!(f, ": {}", self.instruction)
        }
    }
}
