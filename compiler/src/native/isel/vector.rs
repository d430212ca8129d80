//! Emits vector instructions, in the form that suits their operands.
//!
//! A vector instruction gets its SGPRs and its literal over the *constant bus*, which carries one
//! of them before GFX10 and two since. So on gfx900 `v_add_f32 v0, s1, s2` does not exist, and `s2`
//! is first copied to a VGPR.

use smallvec::SmallVec;
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{
    Condition, Faults, Flags, Form, Format, Hazard, Inst, Operand, Register, Sdwa, Select, Type,
    Unused,
};

use super::Selector;
use crate::native::lir::{Modifiers, Value, low_mask};
use crate::native::mir::{Constraint, RegClass, Source, Use};

/// The operation that gives the same result with its first two sources exchanged.
pub(crate) fn commuted(opcode: Opcode) -> Option<Opcode> {
    const MIRRORED: [(Opcode, Opcode); 4] = [
        (v_sub_f32, v_subrev_f32),
        (v_sub_u32, v_subrev_u32),
        (v_sub_co_u32, v_subrev_co_u32),
        (v_subb_co_u32, v_subbrev_co_u32),
    ];
    match opcode {
        v_add_f32 | v_mul_f32 | v_min_f32 | v_max_f32 | v_add_f16 | v_mul_f16 | v_min_f16
        | v_max_f16 | v_add_u32 | v_add_co_u32 | v_addc_co_u32 | v_and_b32 | v_or_b32
        | v_xor_b32 | v_min_i32 | v_max_i32 | v_min_u32 | v_max_u32 | v_mul_u32_u24
        | v_mul_hi_u32_u24 | v_mul_i32_i24 | v_mul_hi_i32_i24 => Some(opcode),
        _ if let Some(condition) = opcode.info().condition => {
            // The table lists each type's comparisons by their condition's bits: less, equal,
            // greater.
            let mut mirrored = condition;
            mirrored.set(Condition::LESS, condition.contains(Condition::GREATER));
            mirrored.set(Condition::GREATER, condition.contains(Condition::LESS));
            let distance = isize::from(mirrored.bits()) - isize::from(condition.bits());
            Opcode::ALL
                .get((opcode as usize).wrapping_add_signed(distance))
                .copied()
        }
        _ => MIRRORED
            .iter()
            .find(|&&(plain, _)| plain == opcode)
            .map(|&(_, reversed)| reversed),
    }
}

/// `listed` is the type in the instruction's row, which for a mixed one holds only for its halves.
pub(super) fn source_type(inst: &Inst, index: usize, listed: Type) -> Type {
    let is_single = inst.opcode == v_fma_mix_f32 && inst.op_sel_hi >> index & 1 == 0;
    if is_single { Type::F32 } else { listed }
}

/// For a mask that has a bit for each source.
fn with_first_two_swapped(mask: u8) -> u8 {
    const FIRST: u8 = 1 << 0;
    const SECOND: u8 = 1 << 1;
    mask & !(FIRST | SECOND) | (mask & FIRST) << 1 | (mask & SECOND) >> 1
}

impl Selector<'_> {
    pub(super) fn valu(&mut self, opcode: Opcode, sources: &[Source]) -> Source {
        self.valu_with_modifiers(
            Inst::new(self.machine.equivalent(opcode), &[], &[]),
            sources,
        )
    }

    /// Emits a vector instruction. It can read one scalar register or literal, and a literal only
    /// in its short form. From GFX10 on it can read two, and a literal in its long form too. A
    /// source beyond those of its row goes in VCC.
    pub(super) fn valu_with_modifiers(&mut self, mut inst: Inst, sources: &[Source]) -> Source {
        let mut sources = SmallVec::<[Source; 4]>::from_slice(sources);
        let in_vcc = inst
            .opcode
            .info()
            .has(Flags::READS_VCC)
            .then(|| sources.pop())
            .flatten()
            .map(|mask| self.in_class(mask, RegClass::Scalar));
        if matches!(
            self.machine.info(inst.opcode).format,
            Format::Vop2 | Format::Vopc
        ) && inst.form == Form::Base
            && !self.is_in(sources[1], RegClass::Vector)
            && (self.is_in(sources[0], RegClass::Vector)
                || matches!(sources[1], Source::Constant { .. }))
            && let Some(opcode) = commuted(inst.opcode)
        {
            inst.opcode = opcode;
            for mask in [&mut inst.neg, &mut inst.abs, &mut inst.op_sel] {
                *mask = with_first_two_swapped(*mask);
            }
            sources.swap(0, 1);
        }
        let machine = self.machine;
        let info = self.machine.info(inst.opcode);
        self.share_constant_bus(&inst, &mut sources, in_vcc.map(Source::VReg));
        let result = self.emit(inst, &sources, info.results().len());
        // These write one half before they have read their sources for the other.
        let is_wide_product = matches!(inst.opcode, v_mad_u64_u32 | v_mad_i64_i32);
        // `emit::shifts` may need the result to hold the amount.
        let is_faulty_shift = machine.has_hazard(Hazard::Shift64LastVgpr)
            && info.shifts_64_bits()
            && self.is_in(sources[0], RegClass::Vector);
        if is_faulty_shift
            || matches!(
                inst.opcode,
                v_qsad_pk_u16_u8 | v_mqsad_pk_u16_u8 | v_mqsad_u32_u8
            )
            || is_wide_product && machine.has_fault(Faults::MAD64_OVERLAP)
        {
            self.last().defs[0].constraint = Constraint::Early;
        }
        self.last().uses.extend(
            in_vcc.map(|mask| Use::new(mask, Use::NO_FIELD, Constraint::Fixed(Register::VCC))),
        );
        result
    }

    /// Moves to VGPRs the sources for which the bus has no room, and to SGPRs the constants that
    /// cannot be literals.
    fn share_constant_bus(&mut self, inst: &Inst, sources: &mut [Source], implied: Option<Source>) {
        let info = self.machine.info(inst.opcode);
        let mut on_bus = SmallVec::<[Source; 2]>::from_iter(implied);
        let mut literal = None;
        let is_short = matches!(info.format, Format::Vop1 | Format::Vop2)
            && inst.form == Form::Base
            && inst.neg | inst.abs == 0
            && info.results().len() == 1;
        let takes_long_literal =
            self.machine.has_long_literals() && !matches!(inst.form, Form::Sdwa(_));
        // Masks come last and cannot be moved, so they get the bus first.
        for (index, &ty) in info.sources().iter().enumerate().rev() {
            let ty = source_type(inst, index, ty);
            let source = sources[index];
            let constant = self.as_constant(inst, index, ty, source);
            let is_free =
                self.is_in(source, RegClass::Vector) || matches!(source, Source::Undefined { .. });
            if ty != Type::Mask && (is_free || matches!(constant, Some(Operand::Inline(_)))) {
                continue;
            }
            let leads_short_form = is_short
                && index == 0
                && sources[1..]
                    .iter()
                    .all(|&other| self.is_in(other, RegClass::Vector));
            let is_literal = constant.is_some()
                && (leads_short_form || takes_long_literal)
                && literal.is_none_or(|taken| taken == (source, ty));
            // A source that is read twice takes one place, unless it is a literal just once.
            let is_new = !on_bus.contains(&source);
            let fits = match is_new {
                _ if source.words() > 2 => false,
                true => on_bus.len() < info.constant_bus(),
                false => is_literal == literal.is_some_and(|(taken, _)| taken == source),
            };
            if fits && is_new {
                on_bus.push(source);
            }
            sources[index] = match (fits, is_literal) {
                (false, _) => self.vector(source),
                (_, true) => {
                    literal = Some((source, ty));
                    source
                }
                _ => self.scalar(source),
            };
        }
    }

    fn as_constant(&self, inst: &Inst, index: usize, ty: Type, source: Source) -> Option<Operand> {
        let Source::Constant { bits, .. } = source else {
            return None;
        };
        match (ty, self.machine.constant(bits, ty)?) {
            (Type::Mask, _) => None,
            // Assemblers take its literal for a half.
            (_, Operand::Literal(_)) if inst.opcode == v_fma_mix_f32 => None,
            // A constant gives one f32, which both halves must then read.
            (Type::PackedF32, _) if inst.op_sel_hi >> index & 1 == 1 => None,
            // Instructions differ in how they extend a literal to 64 bits.
            (Type::B64, Operand::Literal(_)) if bits >= 1 << 31 => None,
            (_, constant) => Some(constant),
        }
    }

    pub(super) fn valu_on_values(
        &mut self,
        opcode: Opcode,
        modifiers: Modifiers,
        arguments: &[Value],
    ) -> Source {
        let Modifiers {
            negated: neg,
            absolute: abs,
            high_halves: op_sel,
            mixed_halves,
            clamps: clamp,
            ..
        } = modifiers;
        let opcode = self.machine.equivalent(opcode);
        let info = self.machine.info(opcode);
        let mut inst = Inst {
            neg,
            abs,
            op_sel,
            clamp,
            ..Inst::new(opcode, &[], &[])
        };
        inst.op_sel_hi |= mixed_halves;
        if modifiers.parts != [Select::Dword; 2] {
            let src_sel = modifiers.parts;
            let sext = modifiers.sign_extended;
            inst.form = Form::Sdwa(Sdwa {
                dst_sel: Select::Dword,
                dst_unused: Unused::Pad,
                src_sel,
                sext,
            });
        } else if clamp && info.format.is_short_vector() {
            inst.form = Form::Vop3;
        }
        let mut sources: SmallVec<[Source; 4]> =
            arguments.iter().map(|&value| self.source(value)).collect();
        if info.is_packed() {
            inst.neg_hi = neg;
            // An inline constant fills only the low half, but both halves of the result can read
            // that.
            for (index, source) in sources.iter_mut().enumerate() {
                let half = 16 * u32::from(info.sources()[index].dwords(64));
                if let Source::Constant { bits, .. } = source
                    && *bits >> half == *bits & low_mask(half)
                    && self.machine.is_inline(*bits >> half, info.sources()[index])
                {
                    *bits >>= half;
                    inst.op_sel_hi &= !(1 << index);
                }
            }
        }
        if matches!(opcode, v_div_scale_f32 | v_div_scale_f64) && sources[1] != sources[2] {
            let other = if sources[0] == sources[1] { 2 } else { 1 };
            sources[other] = self.vector(sources[other]);
        }
        if opcode == v_fma_f32
            && modifiers == Modifiers::default()
            && let Some(result) = self.fma_with_literal(sources[0], sources[1], sources[2])
        {
            return result;
        }
        self.valu_with_modifiers(inst, &sources)
    }

    /// Where the long form takes no literal, the two short ones with a literal save its move.
    fn fma_with_literal(&mut self, a: Source, b: Source, addend: Source) -> Option<Source> {
        let is_literal = |source| matches!(source, Source::Constant { bits, .. } if !self.machine.is_inline(bits, Type::F32));
        let (factor, other) = if self.is_in(a, RegClass::Vector) {
            (a, b)
        } else {
            (b, a)
        };
        if self.machine.has_long_literals()
            || !self.machine.has(v_fmaak_f32)
            || !self.is_in(factor, RegClass::Vector)
        {
            return None;
        }
        let (opcode, sources) = if is_literal(other) {
            (v_fmamk_f32, [factor, other, self.vector(addend)])
        } else if is_literal(addend) && self.is_in(other, RegClass::Vector) {
            (v_fmaak_f32, [factor, other, addend])
        } else {
            return None;
        };
        Some(self.emit(Inst::new(opcode, &[], &[]), &sources, 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commuted_comparisons_mirror_their_condition() {
        for &opcode in Opcode::ALL
            .iter()
            .filter(|opcode| opcode.info().format == Format::Vopc)
        {
            let Some(condition) = opcode.info().condition else {
                continue;
            };
            let mut mirrored = condition;
            mirrored.set(Condition::LESS, condition.contains(Condition::GREATER));
            mirrored.set(Condition::GREATER, condition.contains(Condition::LESS));
            let own = opcode.info();
            let other = commuted(opcode).unwrap().info();
            assert_eq!(
                (other.condition, other.sources(), other.flags),
                (Some(mirrored), own.sources(), own.flags),
                "{opcode}"
            );
        }
    }
}
