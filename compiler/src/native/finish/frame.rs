//! The frame, and the code that starts and ends a function.
//!
//! A frame holds, from its base up: arguments that came on the stack, objects, spilled VGPRs and saved VGPRs. Spilled
//! and saved SGPRs go in the lanes of VGPRs. Those are written whichever lanes are active, so they are saved for all.

use wavekit_isa::Opcode::*;
use wavekit_isa::{Inst, Operand, Register, WaitCount};

use super::expand::Expander;
use crate::native::abi::{FRAME_POINTER, SCRATCH_RESOURCE, STACK_ALIGN, STACK_POINTER, WAVE_SIZE};
use crate::native::allocate::Allocation;
use crate::native::mir::{File, Function, KernelSetup};

/// Free at both ends of a function: nothing is passed there, and it lies below the spare pair.
const SAVED_EXEC: Operand = Operand::sgpr(18, 2);

pub(super) struct Frame {
    pub bytes: u32,
    saves_at: u32,
    /// The register that offsets count from at this point of the code.
    base: Operand,
}

impl Frame {
    pub fn new(function: &Function, allocation: &Allocation) -> Self {
        let saves_at = function.frame_bytes + 4 * allocation.slots[File::Vector].words;
        let for_lanes = if function.kernel.is_some() { 0 } else { allocation.lane_registers.len() };
        let end = saves_at + 4 * (for_lanes + allocation.saved(function, File::Vector).iter().count()) as u32;
        let bytes = if !function.extends_stack() { end } else { end.next_multiple_of(STACK_ALIGN) };
        Self { bytes, saves_at, base: function.frame_base() }
    }
}

impl Expander<'_> {
    /// Moves a word between a register and a spill slot of its file.
    pub fn access_slot(&mut self, register: Register, slot: u32, stores: bool) {
        if register.is_vector() {
            return self.access_frame(register.index(), self.function.frame_bytes + 4 * slot, stores);
        }
        let holder = Operand::vgpr(self.allocation.lane_registers[(slot / WAVE_SIZE) as usize], 1);
        let (register, lane) = (Operand::register(register, 1), Operand::b32(slot % WAVE_SIZE));
        match stores {
            true => self.push(v_writelane_b32, &[holder], &[register, lane]),
            false => self.push(v_readlane_b32, &[register], &[holder, lane]),
        }
    }

    fn access_frame(&mut self, vgpr: u16, offset: u32, stores: bool) {
        let limit = *buffer_load_dword.info().offset_range().end() as u32 + 1;
        let (data, mut base, far) = (Operand::vgpr(vgpr, 1), self.frame.base, offset - offset % limit);
        if far > 0 {
            let spare = Operand::sgpr(self.allocation.spare[File::Scalar][0], 1);
            self.push(s_add_i32, &[spare], &[base, Operand::b32(far.wrapping_mul(WAVE_SIZE))]);
            base = spare;
        }
        let inst = match stores {
            true => Inst::new(buffer_store_dword, &[], &[data, Operand::Off, SCRATCH_RESOURCE, base]),
            false => Inst::new(buffer_load_dword, &[data], &[Operand::Off, SCRATCH_RESOURCE, base]),
        };
        self.add(Inst { offset: (offset % limit) as i32, ..inst });
    }

    pub fn prologue(&mut self) {
        if let Some(setup) = &self.function.kernel {
            return self.kernel_prologue(setup);
        }
        // The caller does not wait for the arguments.
        self.add(WaitCount::ALL.to_inst(self.processor.generation()));
        self.frame.base = STACK_POINTER;
        self.transfer_saved_vectors(true);
        self.transfer_saved_scalars(true);
        if self.function.extends_stack() {
            self.push(s_mov_b32, &[FRAME_POINTER], &[STACK_POINTER]);
            self.push(
                s_add_i32,
                &[STACK_POINTER],
                &[STACK_POINTER, Operand::b32(self.frame.bytes.wrapping_mul(WAVE_SIZE))],
            );
        }
        self.frame.base = self.function.frame_base();
    }

    pub fn epilogue(&mut self) {
        if self.function.extends_stack() {
            self.push(s_mov_b32, &[STACK_POINTER], &[FRAME_POINTER]);
        }
        self.frame.base = STACK_POINTER;
        self.transfer_saved_scalars(false);
        self.transfer_saved_vectors(false);
        self.frame.base = self.function.frame_base();
        self.add(WaitCount::ALL.to_inst(self.processor.generation()));
    }

    fn transfer_saved_scalars(&mut self, stores: bool) {
        let saved = self.allocation.saved(self.function, File::Scalar);
        for (slot, register) in (self.allocation.slots[File::Scalar].words..).zip(saved.iter()) {
            self.access_slot(Register::sgpr(register), slot, stores);
        }
    }

    fn transfer_saved_vectors(&mut self, stores: bool) {
        let (allocation, mut offsets) = (self.allocation, (self.frame.saves_at..).step_by(4));
        for (register, offset) in allocation.saved(self.function, File::Vector).iter().zip(&mut offsets) {
            self.access_frame(register, offset, stores);
        }
        if !allocation.lane_registers.is_empty() {
            self.push(s_or_saveexec_b64, &[SAVED_EXEC], &[Operand::b32(u32::MAX)]);
            allocation
                .lane_registers
                .iter()
                .zip(offsets)
                .for_each(|(&register, offset)| self.access_frame(register, offset, stores));
            self.push(s_mov_b64, &[Operand::EXEC], &[SAVED_EXEC]);
        }
    }

    /// The hardware gives the start of all waves' scratch, and this wave's offset in it.
    fn kernel_prologue(&mut self, setup: &KernelSetup) {
        let has_stack = self.function.extends_stack();
        if self.frame.bytes == 0 && !has_stack {
            return;
        }
        let resource = Register(SCRATCH_RESOURCE.registers().start);
        for (to, from) in
            setup.flat_scratch_init.map(|init| (Register::FLAT_SCRATCH, init)).into_iter().chain([(resource, resource)])
        {
            let word = |first: Register, index: u16| Operand::sgpr(first.0 + index, 1);
            self.push(s_add_u32, &[word(to, 0)], &[word(from, 0), Operand::sgpr(setup.scratch_offset, 1)]);
            self.push(s_addc_u32, &[word(to, 1)], &[word(from, 1), Operand::b32(0)]);
        }
        if has_stack {
            self.push(s_mov_b32, &[STACK_POINTER], &[Operand::b32(self.frame.bytes.wrapping_mul(WAVE_SIZE))]);
        }
    }
}
