//! The instruction for each access, and its cache controls.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Access, Atomic, Faults, Features, Flags, Format, Info, Inst, Type};

use crate::native::lir::{Coherence, Memory, Segment, SubWord};
use crate::native::machine::Machine;

/// The kind of instruction that reaches a segment.
pub(super) fn format_for(machine: Machine, segment: Segment) -> Format {
    match segment {
        Segment::Local => Format::Ds,
        Segment::Private if machine.has_scratch_resource() => Format::Mubuf,
        Segment::Private => Format::Scratch,
        Segment::Flat => Format::Flat,
        Segment::Buffer => Format::Mubuf,
        _ if machine.has(global_load_dword) => Format::Global,
        _ if machine.has_feature(Features::FLAT_ADDRESSING) => Format::Flat,
        _ => Format::Mubuf,
    }
}

/// The load and the store.
pub(crate) fn transfer(format: Format, memory: Memory) -> (Opcode, Opcode) {
    let columns = [
        Format::Flat,
        Format::Global,
        Format::Scratch,
        Format::Mubuf,
        Format::Ds,
    ];
    let column = columns
        .iter()
        .position(|&own| own == format)
        .expect("`format_for` gives one of these");
    let (loads, stores) = match (memory.bytes, memory.sub_word != SubWord::Low) {
        (1, false) => (
            [
                flat_load_ubyte,
                global_load_ubyte,
                scratch_load_ubyte,
                buffer_load_ubyte,
                ds_read_u8,
            ],
            [
                flat_store_byte,
                global_store_byte,
                scratch_store_byte,
                buffer_store_byte,
                ds_write_b8,
            ],
        ),
        (1, true) => (
            [
                flat_load_sbyte,
                global_load_sbyte,
                scratch_load_sbyte,
                buffer_load_sbyte,
                ds_read_i8,
            ],
            [
                flat_store_byte_d16_hi,
                global_store_byte_d16_hi,
                scratch_store_byte_d16_hi,
                buffer_store_byte_d16_hi,
                ds_write_b8_d16_hi,
            ],
        ),
        (2, false) => (
            [
                flat_load_ushort,
                global_load_ushort,
                scratch_load_ushort,
                buffer_load_ushort,
                ds_read_u16,
            ],
            [
                flat_store_short,
                global_store_short,
                scratch_store_short,
                buffer_store_short,
                ds_write_b16,
            ],
        ),
        (2, true) => (
            [
                flat_load_sshort,
                global_load_sshort,
                scratch_load_sshort,
                buffer_load_sshort,
                ds_read_i16,
            ],
            [
                flat_store_short_d16_hi,
                global_store_short_d16_hi,
                scratch_store_short_d16_hi,
                buffer_store_short_d16_hi,
                ds_write_b16_d16_hi,
            ],
        ),
        (4, _) => (
            [
                flat_load_dword,
                global_load_dword,
                scratch_load_dword,
                buffer_load_dword,
                ds_read_b32,
            ],
            [
                flat_store_dword,
                global_store_dword,
                scratch_store_dword,
                buffer_store_dword,
                ds_write_b32,
            ],
        ),
        (8, _) => (
            [
                flat_load_dwordx2,
                global_load_dwordx2,
                scratch_load_dwordx2,
                buffer_load_dwordx2,
                ds_read_b64,
            ],
            [
                flat_store_dwordx2,
                global_store_dwordx2,
                scratch_store_dwordx2,
                buffer_store_dwordx2,
                ds_write_b64,
            ],
        ),
        (12, _) => (
            [
                flat_load_dwordx3,
                global_load_dwordx3,
                scratch_load_dwordx3,
                buffer_load_dwordx3,
                ds_read_b96,
            ],
            [
                flat_store_dwordx3,
                global_store_dwordx3,
                scratch_store_dwordx3,
                buffer_store_dwordx3,
                ds_write_b96,
            ],
        ),
        _ => (
            [
                flat_load_dwordx4,
                global_load_dwordx4,
                scratch_load_dwordx4,
                buffer_load_dwordx4,
                ds_read_b128,
            ],
            [
                flat_store_dwordx4,
                global_store_dwordx4,
                scratch_store_dwordx4,
                buffer_store_dwordx4,
                ds_write_b128,
            ],
        ),
    };
    (loads[column], stores[column])
}

/// The instruction for an atomic update, if there is one. In LDS, returning the old value takes
/// another opcode.
pub(crate) fn atomic(
    machine: Machine,
    operation: Atomic,
    memory: Memory,
    returns: bool,
) -> Option<Opcode> {
    let format = format_for(machine, memory.segment);
    let has_width =
        |ty: Option<&Type>| ty.is_some_and(|ty| 4 * ty.dwords(machine.wave_size) == memory.bytes);
    let suits = |info: &Info| match format {
        Format::Ds => {
            let is_plain = !info.has(Flags::TWO_ADDRESSES | Flags::GDS);
            is_plain && has_width(info.sources().get(1)) && info.results().is_empty() != returns
        }
        _ => has_width(info.results().first()),
    };
    Opcode::ALL.iter().copied().find(|&opcode| {
        let info = opcode.info();
        info.format == format
            && info.access == Some(Access::Atomic(operation))
            && suits(info)
            && machine.has(opcode)
    })
}

/// For a vector memory access, or an instruction that controls the caches.
pub(super) fn set_cache_bits(machine: Machine, inst: &mut Inst, mut coherence: Coherence) {
    let access = inst.opcode.info().access;
    let loads = matches!(access, Some(Access::Load(_)));
    let stores = matches!(access, Some(Access::Store(_)));
    if stores && machine.has_fault(Faults::STORE_SCOPE) {
        coherence = Coherence::System;
    }
    let is_shared = coherence >= Coherence::Group;
    let leaves_unit = coherence >= Coherence::Agent;
    if machine.has_feature(Features::SCOPE_FIELD) {
        inst.scope = coherence.min(Coherence::System) as u8;
    } else if machine.has_feature(Features::SCOPE_BITS) {
        // `glc` and `scc` are the low and the high bit of the scope. But an atomic needs the low
        // one to say that it returns.
        if matches!(access, Some(Access::Atomic(_))) {
            inst.scc = coherence >= Coherence::System;
        } else {
            inst.glc = is_shared && coherence != Coherence::Agent;
            inst.scc = leaves_unit;
        }
    } else if machine.has_feature(Features::DLC_NO_ALLOCATE) && (loads || stores) {
        inst.glc = loads && is_shared;
        inst.dlc = coherence == Coherence::Volatile;
    } else if machine.has_feature(Features::DLC_PASSES_L1) && loads {
        inst.glc = is_shared;
        inst.dlc = leaves_unit;
    } else if loads {
        inst.glc = leaves_unit;
    }
}

/// Adds the cache controls that an intrinsic asks for, of those that the processor has.
pub(super) fn add_policy(machine: Machine, inst: &mut Inst, policy: u8) {
    let has_bit = |bit: u8| policy >> bit & 1 == 1;
    // In an atomic, the first says that it returns.
    inst.glc |= has_bit(0) && !inst.opcode.info().returns_with_glc();
    if inst.opcode.info().format == Format::Smem && !machine.has_feature(Features::SCOPE_FIELD) {
        inst.glc &= machine.has_feature(Features::XNACK_MASK);
    } else {
        inst.slc |= has_bit(1);
    }
    let has_dlc = Features::DLC_PASSES_L1 | Features::DLC_NO_ALLOCATE | Features::SCOPE_FIELD;
    inst.dlc |= has_bit(2) && machine.has_feature(has_dlc);
    if machine.has_feature(Features::SCOPE_FIELD) {
        inst.scope = inst.scope.max(policy >> 3 & 0b11);
    } else {
        inst.scc |= has_bit(4) && machine.processor.has_unified_registers();
    }
}
