//! The way into a trace, and the way from it to the interpreter's functions.

use super::entry::Entry;
use crate::execute::{Group, Op};
use crate::memory::Range;
use crate::state::row::Row;
use crate::state::{Flow, TEMPORARY_ROWS, Wave};
use std::mem::{MaybeUninit, offset_of};
use std::slice;

/// With this added to the address of the rows, the first 64 VGPRs have offsets of one byte.
pub const ROWS_BIAS: usize = (TEMPORARY_ROWS as usize + 32) * size_of::<Row>();
pub const SPILL_PLACES: usize = 2048;

/// As large as the widest vector.
#[repr(align(64))]
struct SpillPlace(#[expect(dead_code, reason = "traces use it")] [u8; 64]);

/// What a trace needs beside the wave. Each thread has one.
#[repr(C)]
pub struct Context {
    pub(super) group: *mut Group,
    pub(super) hints: *const Range,
    pub(super) lds: *mut u32,
    pub(super) lds_bytes: usize,
    pub(super) scratch: *mut u32,
    pub(super) scratch_bytes: usize,
    pub(super) scratch_address: u64,
    /// The address of `row`.
    pub(super) row_address: *mut Row,
    /// Where a trace puts a row to read one of its lanes.
    row: Row,
    spills: [MaybeUninit<SpillPlace>; SPILL_PLACES],
}

// SAFETY: its pointers are set anew for each run.
unsafe impl Send for Context {}

/// What became of a wave in its traces. Its `flow` says why it has left them.
pub struct Outcome<'a> {
    pub instructions: u64,
    /// Where it goes on. Without one, it has ended or is at its `pc`.
    pub next: Option<&'a Entry>,
}

impl Context {
    pub fn new() -> Box<Context> {
        // SAFETY: all of its fields may be 0.
        unsafe { Box::new_zeroed().assume_init() }
    }

    pub(super) fn spill_offset(place: usize) -> usize {
        offset_of!(Context, spills) + place * size_of::<SpillPlace>()
    }

    /// # Safety
    /// `code` must be a trace whose site is true of the wave. All entries that it leads to must
    /// live for `'a`.
    #[inline(always)]
    pub(super) unsafe fn run<'a>(
        &mut self,
        code: *const u8,
        wave: &mut Wave,
        group: &mut Group,
        instructions: u64,
    ) -> Outcome<'a> {
        self.hints = group.view.hints();
        self.lds = group.lds.as_mut_ptr();
        self.lds_bytes = size_of_val(&group.lds[..]);
        self.group = group;
        self.scratch = wave.scratch.as_mut_ptr();
        self.scratch_bytes = size_of_val(&wave.scratch[..]);
        self.scratch_address = wave.scratch_address;
        self.row_address = &raw mut self.row;
        let rows = wave.rows.as_mut_ptr().wrapping_byte_add(ROWS_BIAS);
        let mut left = instructions;
        // It goes in as the code, and comes out as the next entry.
        let mut next = code.cast::<Entry>();
        cfg_select! {
            // SAFETY: a trace reaches only the registers that its machine has, and memory that its
            // guards have checked. It keeps `r12` to `r14`, and needs an aligned stack.
            target_arch = "x86_64" => unsafe {
                std::arch::asm!(
                    "push rbx",
                    "push rbp",
                    "push rax",
                    "call rax",
                    "pop rbp",
                    "pop rbp",
                    "pop rbx",
                    "vzeroupper",
                    inout("rax") next,
                    in("r12") rows,
                    in("r13") self,
                    in("r14") wave,
                    inout("r15") left,
                    clobber_abi("C"),
                )
            },
            _ => unreachable!("only x86 has traces: {:?}", (&mut next, rows, &mut left)),
        }
        Outcome {
            instructions: instructions.wrapping_sub(left),
            // SAFETY: the caller promises that it lives.
            next: unsafe { next.as_ref() },
        }
    }
}

/// Says whether the op does not fall through.
pub extern "C" fn run_op(wave: &mut Wave, op: &Op, group: &mut Group) -> bool {
    let leaves = op.run_all(slice::from_mut(wave), group);
    if leaves && wave.flow == Flow::Fault {
        wave.pc = op.pc;
    }
    leaves
}
