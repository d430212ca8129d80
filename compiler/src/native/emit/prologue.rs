//! The code that starts and ends a function, and that reaches its frame.

use wavekit_isa::Opcode::*;
use wavekit_isa::{Features, HardwareField, Inst, Operand, Register, WaitCount};

use super::expand::Expander;
use crate::native::abi::{FRAME_POINTER, SCRATCH_RESOURCE, STACK_POINTER};
use crate::native::mir::{KernelSetup, RegClass};

impl Expander<'_> {
    /// Moves a word between a register and a spill slot of `class`.
    pub fn access_slot(&mut self, class: RegClass, register: Register, slot: u32, stores: bool) {
        if let Some(offset) = self.slot_offset(class, slot) {
            self.access_frame(register, 1, offset, stores);
        } else if class == RegClass::Scalar {
            self.access_lane(register, slot, stores);
        } else {
            let index = self.allocation.spill_agprs.start + slot as u16;
            let agpr = RegClass::Accumulator.register(index);
            let (to, from) = if stores {
                (agpr, register)
            } else {
                (register, agpr)
            };
            self.copy(to, Operand::register(from, 1));
        }
    }

    /// Where a spill slot lies in the frame, unless it is in a register.
    pub fn slot_offset(&self, class: RegClass, slot: u32) -> Option<u32> {
        match class {
            RegClass::Scalar => None,
            RegClass::Accumulator => Some(self.frame.accumulators_at + 4 * slot),
            RegClass::Vector | RegClass::WholeWave => {
                let word = slot.checked_sub(self.allocation.spill_agprs.len() as u32)?;
                Some(self.function.frame_bytes + 4 * word)
            }
        }
    }

    fn access_lane(&mut self, register: Register, slot: u32, stores: bool) {
        let holder = Operand::vgpr(
            self.allocation.lane_registers[(slot / self.machine.wave_size) as usize],
            1,
        );
        let register = Operand::register(register, 1);
        let lane = Operand::b32(slot % self.machine.wave_size);
        match stores {
            true => self.push(v_writelane_b32, &[holder], &[register, lane]),
            false => self.push(v_readlane_b32, &[register], &[holder, lane]),
        }
    }

    /// More than one word takes the scratch instructions.
    pub fn access_frame(&mut self, register: Register, words: u8, offset: u32, stores: bool) {
        if register.is_accumulator() && !self.machine.processor.has_unified_registers() {
            let spare = self.spare(RegClass::Vector, 0);
            if stores {
                self.copy(spare, Operand::register(register, 1));
            }
            self.access_frame(spare, 1, offset, stores);
            if !stores {
                self.copy(register, Operand::register(spare, 1));
            }
            return;
        }
        let has_resource = self.machine.has_scratch_resource();
        let (load, store) = if has_resource {
            (buffer_load_dword, buffer_store_dword)
        } else {
            [
                (scratch_load_dword, scratch_store_dword),
                (scratch_load_dwordx2, scratch_store_dwordx2),
                (scratch_load_dwordx3, scratch_store_dwordx3),
                (scratch_load_dwordx4, scratch_store_dwordx4),
            ][usize::from(words) - 1]
        };
        let limit = *self.machine.info(load).offset_range().end() as u32 + 1;
        let data = Operand::register(register, words);
        let mut base = self.frame.base;
        let far = offset - offset % limit;
        if far > 0 {
            // The spare pair may itself be among the registers that are yet to be saved.
            let spare = if offset >= self.frame.saves_at {
                Operand::M0
            } else {
                Operand::register(self.spare(RegClass::Scalar, 0), 1)
            };
            self.push(
                s_add_i32,
                &[spare],
                &[base, Operand::b32(far << self.machine.stack_shift())],
            );
            base = spare;
        }
        let scalar = if base.is_scalar_register() {
            base
        } else {
            Operand::Off
        };
        let inst = match (stores, has_resource) {
            (true, true) => Inst::new(store, &[], &[data, Operand::Off, SCRATCH_RESOURCE, base]),
            (false, true) => Inst::new(load, &[data], &[Operand::Off, SCRATCH_RESOURCE, base]),
            (true, false) => Inst::new(store, &[], &[Operand::Off, data, scalar]),
            (false, false) => Inst::new(load, &[data], &[Operand::Off, scalar]),
        };
        self.add(Inst {
            offset: (offset % limit) as i32,
            ..inst
        });
    }

    pub fn prologue(&mut self) {
        if let Some(setup) = &self.function.kernel {
            return self.kernel_prologue(setup);
        }
        // The caller does not wait for the arguments.
        self.add(WaitCount::ALL.to_inst(self.machine.generation()));
        if self.machine.has(s_wait_samplecnt) {
            [s_wait_samplecnt, s_wait_bvhcnt]
                .into_iter()
                .for_each(|images| self.push(images, &[], &[]));
        }
        self.frame.base = STACK_POINTER;
        self.transfer_saved_vectors(true);
        self.transfer_saved_scalars(true);
        if self.function.extends_stack() {
            self.push(s_mov_b32, &[FRAME_POINTER], &[STACK_POINTER]);
            self.push(
                s_add_i32,
                &[STACK_POINTER],
                &[
                    STACK_POINTER,
                    Operand::b32(self.frame.bytes << self.machine.stack_shift()),
                ],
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
        self.add(WaitCount::ALL.to_inst(self.machine.generation()));
    }

    fn transfer_saved_scalars(&mut self, stores: bool) {
        let saved = self.allocation.saved(self.function, RegClass::Scalar);
        for (slot, register) in (self.allocation.slots[RegClass::Scalar].words..).zip(saved.iter())
        {
            self.access_lane(Register::sgpr(register), slot, stores);
        }
    }

    fn transfer_saved_vectors(&mut self, stores: bool) {
        let allocation = self.allocation;
        let mut offsets = (self.frame.saves_at..).step_by(4);
        for (register, offset) in allocation.saved_vectors(self.function).zip(&mut offsets) {
            self.access_frame(register, 1, offset, stores);
        }
        if allocation.in_all_lanes().next().is_some() {
            let machine = self.machine;
            // Nothing is passed in VCC.
            let saved = machine.dialect().vcc();
            self.push(
                machine.on_masks(s_or_saveexec_b64),
                &[saved],
                &[Operand::b32(u32::MAX)],
            );
            allocation
                .in_all_lanes()
                .zip(offsets)
                .for_each(|(register, offset)| {
                    self.access_frame(Register::vgpr(register), 1, offset, stores)
                });
            self.push(
                machine.on_masks(s_mov_b64),
                &[machine.dialect().exec()],
                &[saved],
            );
        }
    }

    /// Where it does not set scratch up itself, the hardware gives the start of all waves' scratch,
    /// and this wave's offset in it.
    fn kernel_prologue(&mut self, setup: &KernelSetup) {
        let has_stack = self.function.extends_stack();
        if self.frame.bytes == 0 && !has_stack {
            return;
        }
        let offset = Operand::sgpr(setup.scratch_offset, 1);
        let resource = Register(SCRATCH_RESOURCE.registers().start);
        let halves = |first: Register| [0, 1].map(|word| Operand::sgpr(first.0 + word, 1));
        let add_offset = |this: &mut Self, to: [Operand; 2], from: [Operand; 2]| {
            this.push(s_add_u32, &to[..1], &[from[0], offset]);
            this.push(s_addc_u32, &to[1..], &[from[1], Operand::b32(0)]);
        };
        match (
            setup.flat_scratch_init.map(halves),
            self.machine.set.flat_scratch().map(halves),
        ) {
            (None, _) => {}
            // The pair holds a lane's size, and the wave's start in units of 256 bytes.
            (Some([start, size]), Some([low, high]))
                if !self.machine.has_feature(Features::FLAT_SCRATCH_POINTER) =>
            {
                self.push(s_mov_b32, &[low], &[size]);
                self.push(s_add_i32, &[start], &[start, offset]);
                self.push(s_lshr_b32, &[high], &[start, Operand::b32(8)]);
            }
            (Some(start), Some(pair)) => add_offset(self, pair, start),
            (Some(start), None) => {
                add_offset(self, start, start);
                for (register, half) in [
                    HardwareField::FLAT_SCRATCH_LOW,
                    HardwareField::FLAT_SCRATCH_HIGH,
                ]
                .into_iter()
                .zip(start)
                {
                    let simm16 = HardwareField {
                        register,
                        offset: 0,
                        width: 32,
                    }
                    .to_simm16();
                    self.add(Inst {
                        simm16,
                        ..Inst::new(s_setreg_b32, &[], &[half])
                    });
                }
            }
        }
        if self.machine.has_scratch_resource() {
            add_offset(self, halves(resource), halves(resource));
        }
        if has_stack {
            self.push(
                s_mov_b32,
                &[STACK_POINTER],
                &[Operand::b32(self.frame.bytes << self.machine.stack_shift())],
            );
        }
    }
}
