//! The header of a kernel whose first arguments arrive in SGPRs.
//!
//! Firmware that preloads arguments starts the kernel 256 bytes after its entry. Older firmware
//! starts at the entry, so the code there loads them:
//!
//! ```text
//! s_load_dwordx2 s[2:3], s[0:1], 0x0
//! s_waitcnt lgkmcnt(0)
//! s_branch 60                             over the nops, to byte 256
//! ```

use wavekit_ir::Location;
use wavekit_isa::Opcode::*;
use wavekit_isa::{Inst, Operand, WaitCount};

use super::{AsmFunction, AsmItem};
use crate::native::abi::Input;
use crate::native::mir::{Function, KernelSetup};

const HEADER_BYTES: usize = 256;

pub(crate) fn add_preload_header(code: &mut AsmFunction, setup: &KernelSetup) {
    if setup.preloaded.is_empty() {
        return;
    }
    let machine = code.machine;
    let arguments = Operand::register(setup.register_of(machine, Input::Arguments), 2);
    let mut insts = Vec::new();
    let mut next = setup.preloaded.start;
    while next < setup.preloaded.end {
        let (opcode, words) = [(s_load_dwordx4, 4), (s_load_dwordx2, 2)]
            .into_iter()
            .find(|&(_, words)| next.is_multiple_of(words) && next + words <= setup.preloaded.end)
            .unwrap_or((s_load_dword, 1));
        insts.push(Inst {
            offset: 4 * i32::from(next - setup.preloaded.start),
            ..Inst::new(opcode, &[Operand::sgpr(next, words as u8)], &[arguments])
        });
        next += words;
    }
    let wait = WaitCount {
        lgkm: 0,
        ..WaitCount::NONE
    };
    insts.push(wait.to_inst(machine.generation()));
    let bytes: usize = insts.iter().map(|inst| inst.size(machine.dialect())).sum();
    let nops = (HEADER_BYTES - bytes) / 4 - 1;
    insts.push(Inst::with_simm16(s_branch, nops as u16));
    insts.extend(std::iter::repeat_n(Inst::with_simm16(s_nop, 0), nops));
    let header = AsmItem::group(insts, Vec::new(), Location::default());
    code.blocks[Function::ENTRY].lines.insert(0, header);
}
