//! Encodes instructions whose registers have been chosen.
//!
//! While a trace runs, these of the CPU's registers have a fixed use:
//!
//! | Register | Holds |
//! |---|---|
//! | `r12` | The address of the wave's rows, plus [`ROWS_BIAS`] |
//! | `r13` | The address of the [`Context`] |
//! | `r14` | The address of the wave |
//! | `r15` | The instructions that are left of the wave's turn |
//! | `rax`, the last vector and mask registers | Nothing for longer than one node |

use crate::execute::Op;
use crate::jit::context::{Context, ROWS_BIAS, run_op};
use crate::jit::ir::{Comparison, Exit, Extension, Kind, Slot, Test};
use crate::state::row::Row;
use crate::state::{Flow, Wave};
use iced_x86::Code::{self, *};
use iced_x86::Register::{
    self, AL, EAX, K0, R12, R13, R14, R15, RAX, RCX, RDI, RDX, RIP, RSI, XMM0, YMM0, ZMM0,
};
use iced_x86::{Encoder, Instruction, OpKind};
use std::mem::offset_of;

/// Some bytes of memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub base: Register,
    pub offset: i32,
    pub kind: Kind,
}

/// An operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Register(Register),
    Memory(Address),
    Indexed {
        base: Register,
        indices: Register,
        offset: i32,
    },
    Immediate8(u8),
    Immediate32(i32),
    Constant(u64),
}

/// A jump whose target is yet to come. It has the position after the jump.
#[must_use]
pub struct Jump(usize);

pub struct Emitter {
    extension: Extension,
    encoder: Encoder,
    length: usize,
    /// Each jump's end, and its target.
    jumps: Vec<(usize, usize)>,
}

/// The register with this number, or its low part.
pub fn register(kind: Kind, number: u8) -> Register {
    let first = match kind {
        Kind::B8 | Kind::B32 => EAX,
        Kind::B64 => RAX,
        Kind::Xmm => XMM0,
        Kind::Ymm => YMM0,
        Kind::Zmm => ZMM0,
        Kind::Mask => K0,
    };
    first + u32::from(number)
}

/// Of a whole register.
fn number(register: Register) -> u8 {
    let first = [K0, ZMM0, YMM0, RAX]
        .into_iter()
        .find(|&first| first <= register);
    (register as u32 - first.expect("it is a whole register") as u32) as u8
}

pub fn in_context(offset: usize, kind: Kind) -> Address {
    Address {
        base: R13,
        offset: offset as i32,
        kind,
    }
}

fn in_wave(offset: usize, kind: Kind) -> Address {
    Address {
        base: R14,
        offset: offset as i32,
        kind,
    }
}

/// The instructions that jump, and that set a byte, if the test holds.
fn conditional(test: Test) -> [Code; 2] {
    match (test.comparison, test.is_negated) {
        (Comparison::Equal, false) => [Je_rel32_64, Sete_rm8],
        (Comparison::Equal, true) => [Jne_rel32_64, Setne_rm8],
        (Comparison::Below, false) => [Jb_rel32_64, Setb_rm8],
        (Comparison::Below, true) => [Jae_rel32_64, Setae_rm8],
        (Comparison::BelowOrEqual, false) => [Jbe_rel32_64, Setbe_rm8],
        (Comparison::BelowOrEqual, true) => [Ja_rel32_64, Seta_rm8],
        (Comparison::Less, false) => [Jl_rel32_64, Setl_rm8],
        (Comparison::Less, true) => [Jge_rel32_64, Setge_rm8],
        (Comparison::LessOrEqual, false) => [Jle_rel32_64, Setle_rm8],
        (Comparison::LessOrEqual, true) => [Jg_rel32_64, Setg_rm8],
    }
}

impl Emitter {
    pub fn new(extension: Extension) -> Emitter {
        Emitter {
            extension,
            encoder: Encoder::new(64),
            length: 0,
            jumps: Vec::new(),
        }
    }

    pub fn position(&self) -> usize {
        self.length
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut bytes = self.encoder.take_buffer();
        for (end, target) in self.jumps {
            let distance = target as i32 - end as i32;
            bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        bytes
    }

    /// Adds a constant among the code.
    pub fn data(&mut self, words: &[u32]) -> Address {
        let address = Address {
            base: RIP,
            offset: self.length as i32,
            kind: self.extension.kind(),
        };
        for &byte in bytemuck::cast_slice(&words[..self.extension.lanes()]) {
            self.encoder.write_u8(byte);
            self.length += 1;
        }
        address
    }

    pub fn address_of(&self, slot: Slot) -> Address {
        let kind = self.extension.kind();
        match slot {
            Slot::Scalar(index) => in_wave(Wave::scalar_offset(index), Kind::B32),
            Slot::Scc => in_wave(offset_of!(Wave, scc), Kind::B8),
            Slot::Chunk { row, chunk } => {
                let offset =
                    usize::from(row) * size_of::<Row>() + usize::from(chunk) * kind.bytes();
                Address {
                    base: R12,
                    offset: offset as i32 - ROWS_BIAS as i32,
                    kind,
                }
            }
        }
    }

    pub fn emit(&mut self, code: Code, places: &[Place]) {
        self.emit_masked(code, places, Register::None);
    }

    pub fn emit_masked(&mut self, code: Code, places: &[Place], mask: Register) {
        let mut instruction = Instruction::new();
        instruction.set_code(code);
        instruction.set_op_mask(mask);
        for (position, &place) in (0..).zip(places) {
            let is_wide = matches!(places[0], Place::Register(first) if first.is_gpr64());
            let kind = match place {
                Place::Register(_) => OpKind::Register,
                Place::Memory(_) | Place::Indexed { .. } => OpKind::Memory,
                Place::Immediate8(_) => OpKind::Immediate8,
                Place::Immediate32(_) if is_wide => OpKind::Immediate32to64,
                Place::Immediate32(_) => OpKind::Immediate32,
                Place::Constant(_) => OpKind::Immediate64,
            };
            instruction.set_op_kind(position, kind);
            match place {
                Place::Register(register) => instruction.set_op_register(position, register),
                Place::Memory(Address { base, offset, .. })
                | Place::Indexed { base, offset, .. } => {
                    if let Place::Indexed { indices, .. } = place {
                        instruction.set_memory_index(indices);
                    }
                    instruction.set_memory_base(base);
                    instruction.set_memory_displacement64(offset as u64);
                    // The encoder makes it longer where it must.
                    instruction.set_memory_displ_size(1);
                }
                Place::Immediate8(value) => instruction.set_immediate8(value),
                Place::Immediate32(value) => instruction.set_immediate_i32(position, value),
                Place::Constant(value) => instruction.set_immediate64(value),
            }
        }
        self.encode(&instruction);
    }

    /// Such an instruction clears its mask, and so gets a copy.
    pub fn emit_indexed(&mut self, code: Code, places: &[Place], lanes: Option<Place>) {
        let kind = self.extension.choose([Kind::Ymm, Kind::Mask]);
        let mask = register(kind, self.spare(kind));
        let all_ones = self
            .extension
            .choose([VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Kxnorw_kr_kr_kr]);
        let any = Place::Register(register(kind, 0));
        match lanes {
            Some(lanes) => self.load(kind, self.spare(kind), lanes),
            None => self.emit(all_ones, &[Place::Register(mask), any, any]),
        }
        if let result @ Place::Register(_) = places[0] {
            let clear = [
                VEX_Vpxor_ymm_ymm_ymmm256,
                EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32,
            ];
            self.emit(self.extension.choose(clear), &[result; 3]);
        }
        match self.extension {
            Extension::Avx2 => self.emit(code, &[places[0], places[1], Place::Register(mask)]),
            Extension::Avx512 => self.emit_masked(code, places, mask),
        }
    }

    fn encode(&mut self, instruction: &Instruction) {
        match self.encoder.encode(instruction, self.length as u64) {
            Ok(length) => self.length += length,
            Err(error) => panic!("{:?} has wrong operands: {error}", instruction.code()),
        }
    }

    /// The instructions that load and that store a value of this kind.
    fn moves(&self, kind: Kind) -> [Code; 2] {
        match kind {
            Kind::B8 => [Movzx_r32_rm8, Mov_rm8_r8],
            Kind::B32 => [Mov_r32_rm32, Mov_rm32_r32],
            Kind::B64 => [Mov_r64_rm64, Mov_rm64_r64],
            Kind::Mask => [VEX_Kmovd_kr_km32, VEX_Kmovd_m32_kr],
            Kind::Xmm | Kind::Ymm | Kind::Zmm => self.extension.choose([
                [VEX_Vmovdqa_ymm_ymmm256, VEX_Vmovdqa_ymmm256_ymm],
                [
                    EVEX_Vmovdqa32_zmm_k1z_zmmm512,
                    EVEX_Vmovdqa32_zmmm512_k1z_zmm,
                ],
            ]),
        }
    }

    /// Fills the whole register with this number, which is of this kind. It leaves the flags alone.
    pub fn load(&mut self, kind: Kind, number: u8, from: Place) {
        let to = |kind: Kind| Place::Register(register(kind, number));
        match from {
            Place::Constant(value) => match u32::try_from(value) {
                Ok(word) => self.emit(
                    Mov_r32_imm32,
                    &[to(Kind::B32), Place::Immediate32(word as i32)],
                ),
                Err(_) => self.emit(Mov_r64_imm64, &[to(Kind::B64), from]),
            },
            Place::Memory(Address { kind, .. }) => {
                self.emit(self.moves(kind)[0], &[to(kind), from])
            }
            _ => self.emit(self.moves(kind)[0], &[to(kind), from]),
        }
    }

    /// The number of the register of this kind that is never given to a value.
    fn spare(&self, kind: Kind) -> u8 {
        match kind {
            Kind::B8 | Kind::B32 | Kind::B64 => 0,
            Kind::Mask => 7,
            Kind::Xmm | Kind::Ymm | Kind::Zmm => self.extension.choose([15, 31]),
        }
    }

    /// The number of a register that has the value.
    fn in_register(&mut self, kind: Kind, from: Place) -> u8 {
        if let Place::Register(register) = from {
            return number(register);
        }
        self.load(kind, self.spare(kind), from);
        self.spare(kind)
    }

    pub fn store(&mut self, to: Address, from: Place) {
        let number = self.in_register(to.kind, from);
        let from = match to.kind {
            Kind::B8 => {
                self.emit(
                    Mov_r32_rm32,
                    &[EAX, register(Kind::B32, number)].map(Place::Register),
                );
                AL
            }
            kind => register(kind, number),
        };
        self.emit(
            self.moves(to.kind)[1],
            &[Place::Memory(to), Place::Register(from)],
        );
    }

    pub fn store_lanes(&mut self, to: Address, from: Place, mask: Place) {
        let old = Place::Memory(to);
        let spare = Place::Register(register(to.kind, self.spare(to.kind)));
        if self.extension == Extension::Avx512 {
            let mask = register(Kind::Mask, self.in_register(Kind::Mask, mask));
            // On some CPUs a later load would have to wait for a masked store.
            self.load(to.kind, self.spare(to.kind), old);
            self.emit_masked(EVEX_Vmovdqa32_zmm_k1z_zmmm512, &[spare, from], mask);
        } else {
            let new = Place::Register(register(to.kind, self.in_register(to.kind, from)));
            self.emit(VEX_Vpxor_ymm_ymm_ymmm256, &[spare, new, old]);
            self.emit(VEX_Vpand_ymm_ymm_ymmm256, &[spare, spare, mask]);
            self.emit(VEX_Vpxor_ymm_ymm_ymmm256, &[spare, spare, old]);
        }
        self.store(to, spare);
    }

    /// After the test has set the flags.
    pub fn set_if(&mut self, test: Test, number: u8) {
        let result = register(Kind::B32, number);
        self.emit(conditional(test)[1], &[Place::Register(AL)]);
        self.emit(Movzx_r32_rm8, &[result, AL].map(Place::Register));
    }

    /// Likewise.
    pub fn jump_if(&mut self, test: Test) -> Jump {
        self.jump(conditional(test)[0])
    }

    fn jump(&mut self, code: Code) -> Jump {
        self.encode(&Instruction::with_branch(code, 0).expect("it is a jump"));
        Jump(self.length)
    }

    /// Makes the next instruction its target.
    pub fn land(&mut self, Jump(end): Jump) {
        self.jumps.push((end, self.length));
    }

    /// It jumps if the op does not fall through.
    pub fn call(&mut self, op: *const Op) -> Jump {
        let group = in_context(offset_of!(Context, group), Kind::B64);
        let arguments = [
            (RDI, Place::Register(R14)),
            (RSI, Place::Constant(op as u64)),
            (RDX, Place::Memory(group)),
            (RAX, Place::Constant(run_op as *const () as u64)),
        ];
        for (register, value) in arguments {
            self.load(Kind::B64, number(register), value);
        }
        self.emit(VEX_Vzeroupper, &[]);
        self.emit(Call_rm64, &[Place::Register(RAX)]);
        self.emit(Test_rm8_r8, &[Place::Register(AL); 2]);
        self.jump(Jne_rel32_64)
    }

    /// Goes straight on to the target's trace if there is one and the turn lasts. Otherwise it
    /// returns the target.
    pub fn leave(
        &mut self,
        Exit {
            count,
            flow,
            target,
        }: Exit,
    ) {
        let next = Place::Register(RCX);
        self.load(
            Kind::B64,
            0,
            Place::Constant(target.map_or(0, |entry| entry as u64)),
        );
        self.emit(
            Sub_rm64_imm32,
            &[Place::Register(R15), Place::Immediate32(count as i32)],
        );
        if flow != Flow::Next {
            let place = Place::Memory(in_wave(offset_of!(Wave, flow), Kind::B8));
            self.emit(Mov_rm8_imm8, &[place, Place::Immediate8(flow as u8)]);
        } else if target.is_some() {
            let turn_is_over = self.jump(Jle_rel32_64);
            // An entry starts with the address of its code.
            let code = Place::Memory(Address {
                base: RAX,
                offset: 0,
                kind: Kind::B64,
            });
            self.emit(Mov_r64_rm64, &[next, code]);
            self.emit(Test_rm64_r64, &[next, next]);
            let is_not_compiled = self.jump(Je_rel32_64);
            self.emit(Jmp_rm64, &[next]);
            self.land(turn_is_over);
            self.land(is_not_compiled);
        }
        self.emit(Retnq, &[]);
    }
}
