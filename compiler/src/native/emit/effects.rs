//! The registers that an instruction reads and writes, as the passes here count them.
//!
//! EXEC counts as read only where it is named, and VCC and EXEC always count as pairs.

use wavekit_isa::{Implicit, Inst, Operand};

const WIDEST_WAVE: u32 = 64;

/// Of a VOPD pair, only the first operation's.
pub(super) fn sources(inst: &Inst) -> impl Iterator<Item = Operand> + use<> {
    inst.opcode.info().reads(
        inst,
        WIDEST_WAVE,
        Implicit::TIED | Implicit::KEPT_HALF | Implicit::VCC,
    )
}

/// Of a VOPD pair, both operations'.
pub(super) fn all_sources(inst: &Inst) -> impl Iterator<Item = Operand> + use<> {
    let second = inst.parts().map(|[_, second]| sources(&second));
    sources(inst).chain(second.into_iter().flatten())
}

/// Of a VOPD pair, only the first operation's.
pub(super) fn results(inst: &Inst) -> impl Iterator<Item = Operand> + use<> {
    inst.opcode
        .info()
        .writes(inst, WIDEST_WAVE, Implicit::TIED | Implicit::EXEC)
}

pub(super) fn reads(inst: &Inst, operand: Operand) -> bool {
    sources(inst).any(|source| source.overlaps(operand))
}

pub(super) fn writes(inst: &Inst, operand: Operand) -> bool {
    results(inst).any(|result| result.overlaps(operand))
}
