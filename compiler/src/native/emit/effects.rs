//! The registers that an instruction reads and writes. EXEC counts as read only where it is named.

use wavekit_isa::{Flags, Inst, Opcode, Operand};

pub(super) fn overlaps(a: Operand, b: Operand) -> bool {
    let (a, b) = (a.registers(), b.registers());
    a.start < b.end && b.start < a.end
}

/// The sources, with those that are implied. Of a pair of operations, the first's.
pub(super) fn sources(inst: &Inst) -> [Operand; 5] {
    let implied = match inst.opcode.info().flags {
        flags if flags.contains(Flags::READS_RESULT) => inst.dst[0],
        flags if flags.contains(Flags::READS_VCC) => Operand::VCC,
        _ => Operand::Off,
    };
    let [a, b, c, d] = inst.src;
    [a, b, c, d, implied]
}

pub(super) fn results(inst: &Inst) -> [Operand; 3] {
    let implied = match inst.opcode.info().flags {
        flags if flags.contains(Flags::SWAPS) => inst.src[0],
        flags if flags.contains(Flags::WRITES_EXEC) => Operand::EXEC,
        _ => Operand::Off,
    };
    [inst.dst[0], inst.dst[1], implied]
}

pub(super) fn reads(inst: &Inst, operand: Operand) -> bool {
    sources(inst).into_iter().any(|source| overlaps(source, operand))
}

pub(super) fn writes(inst: &Inst, operand: Operand) -> bool {
    results(inst).into_iter().any(|result| overlaps(result, operand))
}

/// The one or two operations of an instruction.
pub(super) fn operations(inst: &Inst) -> impl Iterator<Item = Inst> + Clone + use<> {
    let [first, second] = inst.parts().map_or([Some(*inst), None], |parts| parts.map(Some));
    first.into_iter().chain(second)
}

/// Whether it runs in the slower unit for those functions.
pub(super) fn is_transcendental(opcode: Opcode) -> bool {
    opcode.info().has(Flags::TRANSCENDENTAL)
}

/// The first 128 registers, a bit for each.
pub(super) fn scalars(operands: impl IntoIterator<Item = Operand>) -> u128 {
    let bits = |registers: std::ops::Range<u16>| match registers.start {
        first @ ..128 => ((1 << registers.len()) - 1) << first,
        _ => 0,
    };
    operands.into_iter().map(|operand| bits(operand.registers())).fold(0, |a, b| a | b)
}
