//! Vector arithmetic.
//!
//! The common instruction is one micro-op on registers and constants. Each modifier is a further
//! one before or after it, on a temporary row. In order, they are:
//!
//! 1. for each source: DPP, picking a byte or half, `abs` and `neg`, flushing, widening f16;
//! 2. the operation itself;
//! 3. `omod`, `clamp`, narrowing to f16, flushing, and merging into part of the register.

use super::equivalents::{canonical, reversed, vector_equivalent};
use super::products::dot_product;
use super::translator::{Translation, Translator, as_temporary, has_bit, unsupported};
use crate::execute::can_run;
use crate::state::{BitField, Location, Mode};
use crate::uop::{
    Compared, CrossLaneOp, ModifierOp, Relation, ScalarOp, SignBits, Source, VectorOp,
};
use rustc_apfloat::Round;
use wavekit_isa::{
    Condition, Features, Flags, Form, Format, Info, Inst, Omod, Opcode, Operand, Register, Select,
    Type, Unused,
};

/// Which half of a packed result is being worked out. Any other result counts as a low one.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Low,
    High,
}

impl Half {
    /// The instruction's `op_sel` and `neg` for this half.
    fn modifiers(self, inst: &Inst) -> (u8, u8) {
        match self {
            Half::Low => (inst.op_sel, inst.neg),
            Half::High => (inst.op_sel_hi, inst.neg_hi),
        }
    }
}

/// How one source is read.
#[derive(Clone, Copy)]
struct SourceModifiers {
    ty: Type,
    part: Select,
    is_signed: bool,
    neg: bool,
    abs: bool,
}

impl SourceModifiers {
    fn plain(ty: Type) -> SourceModifiers {
        SourceModifiers {
            ty,
            part: Select::Dword,
            is_signed: false,
            neg: false,
            abs: false,
        }
    }

    fn of(inst: &Inst, info: &Info, position: usize, half: Half) -> SourceModifiers {
        let (op_sel, neg) = half.modifiers(inst);
        let mut modifiers = SourceModifiers {
            part: if has_bit(op_sel, position) {
                Select::Word1
            } else {
                Select::Dword
            },
            neg: has_bit(neg, position),
            abs: has_bit(inst.abs, position),
            ..SourceModifiers::plain(element(info.sources()[position]))
        };
        if let (Form::Sdwa(sdwa), 0 | 1) = (inst.form, position) {
            modifiers.part = sdwa.src_sel[position];
            modifiers.is_signed = has_bit(sdwa.sext, position);
        }
        if info.has(Flags::MIX) && !has_bit(inst.op_sel_hi, position) {
            modifiers.ty = Type::F32;
            modifiers.part = Select::Dword;
        }
        modifiers
    }
}

/// The type that an operation works on, for one half of a packed type.
fn element(ty: Type) -> Type {
    match ty {
        Type::PackedF16 | Type::Literal16 => Type::F16,
        Type::Literal32 => Type::F32,
        Type::PackedB16 => Type::B16,
        other => other,
    }
}

/// The sources of an operation, with their modifiers applied.
struct Sources {
    values: Vec<Source>,
    /// As in [`Computed`].
    enabled: Option<Location>,
}

/// A result in the low bits of a temporary.
pub struct Computed {
    pub value: Location,
    /// With DPP, the mask of the lanes that may be written.
    pub enabled: Option<Location>,
}

impl Translator {
    pub(super) fn vector(&mut self, inst: &Inst) -> Translation {
        use Opcode::*;
        let info = self.info(inst);
        match inst.opcode {
            _ if let Some(parts) = inst.parts() => self.together(&parts)?,
            _ if info.swaps_lanes() => self.swap_lanes(inst),
            _ if let Some(conversion) = info.conversion => self.conversion(inst, conversion)?,
            _ if let Some(opcode) = reversed(inst.opcode) => {
                self.vector(&Inst {
                    opcode,
                    src: [1, 0, 2, 3, 4].map(|position| inst.src[position]),
                    ..*inst
                })?;
            }
            _ if let Some(opcode) = vector_equivalent(inst.opcode) => {
                self.scalar_float(inst, opcode)?
            }
            _ if let Some(shape) = inst.matrix_shape(info) => self.matrix_product(inst, shape)?,
            _ if info.results() == [Type::PackedF32] => {
                self.together(&[Half::Low, Half::High].map(|half| unpacked(inst, half)))?
            }
            _ if info.has(Flags::PERMUTES_LANES) => self.permute_lanes(inst)?,
            _ if let Some(operation) = dot_product(inst) => {
                let computed = self.dot(inst, operation)?;
                self.write_result(inst, computed)?;
            }
            v_nop | v_clrexcp | v_pipeflush => {}
            // It has a meaning only as the first half of a scaled product.
            v_mfma_ld_scale_b32 => return unsupported(info.name),
            v_readfirstlane_b32 => self.access_lane(inst, CrossLaneOp::ReadFirstLane)?,
            v_readlane_b32 => self.access_lane(inst, CrossLaneOp::ReadLane)?,
            v_writelane_b32 => self.access_lane(inst, CrossLaneOp::WriteLane)?,
            v_movreld_b32 | v_movrels_b32 | v_movrelsd_b32 => self.move_relative(inst)?,
            v_swap_b32 => self.swap(inst),
            v_swap_b16 => self.swap_halves(inst),
            v_mqsad_u32_u8 => self.quad_distances(inst)?,
            v_pk_fmac_f16 => self.packed_fmac(inst)?,
            _ if info.format == Format::Vopc => self.compare(inst)?,
            _ if info.is_packed() && info.sources().len() > 1 && info.results()[0] != Type::F32 => {
                self.packed_halves(inst)?;
            }
            _ => {
                let computed = self.compute(inst)?;
                self.write_result(inst, computed)?;
            }
        }
        Ok(())
    }

    /// Two instructions that both read their sources before either writes.
    fn together(&mut self, [first, second]: &[Inst; 2]) -> Translation {
        let mut value_of = |part: &Inst| match dot_product(part) {
            Some(operation) => self.dot(part, operation),
            None => self.compute(part),
        };
        let first_value = value_of(first)?.value;
        let second_value = value_of(second)?.value;
        self.write(second_value, second.dst[0]);
        let first_value = self.then(VectorOp::MOVE, [first_value.into()]);
        self.write(first_value, first.dst[0]);
        Ok(())
    }

    fn packed_halves(&mut self, inst: &Inst) -> Translation {
        if let Form::Dpp(_) = inst.form {
            return unsupported("packed instructions with DPP");
        }
        if (inst.neg | inst.neg_hi) != 0 && self.info(inst).results() == [Type::PackedB16] {
            return unsupported("packed integer instructions with `neg_lo` or `neg_hi`");
        }
        let low = self.compute_half(inst, Half::Low)?.value;
        let high = self.compute_half(inst, Half::High)?.value;
        let both = self.then(
            ModifierOp::Insert(BitField::HIGH_HALF),
            [high.into(), low.into()],
        );
        self.write(both, inst.dst[0]);
        Ok(())
    }

    /// It is `v_pk_fma_f16`, except in how some processors read an inline constant.
    fn packed_fmac(&mut self, inst: &Inst) -> Translation {
        if !matches!(inst.form, Form::Base | Form::Vop3) {
            return unsupported("v_pk_fmac_f16 with DPP");
        }
        let constant = inst.src[0].constant_bits(self.info(inst).sources()[0]);
        let first = constant.map_or(inst.src[0], |bits| Operand::Literal(bits as u32));
        self.vector(&Inst::new(
            Opcode::v_pk_fma_f16,
            &inst.dst[..1],
            &[first, inst.src[1], inst.dst[0]],
        ))
    }

    fn sources(&mut self, inst: &Inst, half: Half) -> Translation<Sources> {
        let info = self.info(inst);
        let is_class_test = info.format == Format::Vopc && info.condition.is_none();
        let keeps_denormals =
            is_class_test || matches!(inst.opcode, Opcode::v_div_fmas_f32 | Opcode::v_div_fmas_f64);
        let may_flush = !keeps_denormals && !self.ignores_denormal_mode(inst);
        // A shuffle needs rows, and a move is quicker as a broadcast straight to its result.
        let needs_rows = inst.opcode == Opcode::v_mov_b32 || matches!(inst.form, Form::Dpp(_));
        let mut sources = Sources {
            values: Vec::new(),
            enabled: None,
        };
        for (position, &declared) in info.sources().iter().enumerate() {
            if declared == Type::Mask {
                sources
                    .values
                    .push(self.scalar_source(inst.src[position], declared)?);
                continue;
            }
            let modifiers = SourceModifiers::of(inst, info, position, half);
            let ty = if info.is_packed() {
                declared
            } else {
                modifiers.ty
            };
            let mut value = if needs_rows {
                self.source_at(inst, position, ty)?
            } else {
                self.splat_or_source_at(inst, position, ty)?
            };
            if let (Form::Dpp(dpp), 0) = (inst.form, position) {
                let shuffled = self.dpp(dpp, value, declared);
                value = shuffled.value.into();
                sources.enabled = Some(shuffled.enabled);
            }
            sources
                .values
                .push(self.modified(value, modifiers, may_flush));
        }
        if info.has(Flags::READS_RESULT) && !info.has(Flags::MIX) {
            let ty = info.results()[0];
            let old = self.old_result(inst, ty)?;
            let part = if inst.selects_high_half(Inst::RESULT) {
                Select::Word1
            } else {
                Select::Dword
            };
            sources.values.push(self.modified(
                old,
                SourceModifiers {
                    part,
                    ..SourceModifiers::plain(ty)
                },
                may_flush,
            ));
        }
        Ok(sources)
    }

    /// On some processors, choosing between floats passes denormals through.
    fn ignores_denormal_mode(&self, inst: &Inst) -> bool {
        self.info(inst).has(Flags::MIN_MAX) && !self.has(Features::MIN_MAX_DENORMAL_MODE)
    }

    fn modified(
        &mut self,
        mut value: Source,
        modifiers: SourceModifiers,
        may_flush: bool,
    ) -> Source {
        let SourceModifiers {
            ty,
            part,
            is_signed,
            neg,
            abs,
        } = modifiers;
        if part != Select::Dword {
            let extract = if is_signed {
                ModifierOp::ExtractSigned
            } else {
                ModifierOp::Extract
            };
            value = self.then(extract(part.into()), [value]).into();
        }
        if neg || abs {
            let sign = if matches!(ty, Type::F16 | Type::B16) {
                1 << 15
            } else {
                1 << 31
            };
            let bits = SignBits {
                clear: if abs { sign } else { 0 },
                flip: if neg { sign } else { 0 },
            };
            let operation = if ty == Type::F64 {
                ModifierOp::Sign64(bits)
            } else {
                ModifierOp::Sign(bits)
            };
            value = self.then(operation, [value]).into();
        }
        if may_flush && ty.is_float() && self.mode.flushes_inputs(ty) {
            value = self.then(ModifierOp::Flush(ty), [value]).into();
        }
        if ty == Type::F16 {
            value = self.then(ModifierOp::Widen, [value]).into();
        }
        value
    }

    fn operation(&self, inst: &Inst, result: Type) -> Translation<VectorOp> {
        if self.info(inst).has(Flags::TRUTH_TABLE) {
            return Ok(VectorOp::TruthTable(inst.truth_table));
        }
        let opcode = canonical(inst.opcode);
        let mode_of = if self.info(inst).has(Flags::MIX) {
            Type::F32
        } else {
            result
        };
        let rounded = VectorOp::RoundedFloat { opcode, mode_of };
        if result.is_float()
            && self.mode.rounding(mode_of) != Round::NearestTiesToEven
            && can_run(rounded)
        {
            Ok(rounded)
        } else if can_run(VectorOp::Float(opcode)) {
            Ok(VectorOp::Float(opcode))
        } else if !can_run(VectorOp::Integer(opcode)) {
            unsupported(inst.opcode)
        } else if !inst.clamp {
            Ok(VectorOp::Integer(opcode))
        } else if can_run(VectorOp::SaturatingInteger(opcode)) {
            Ok(VectorOp::SaturatingInteger(opcode))
        } else {
            unsupported(format_args!("{opcode} with `clamp`"))
        }
    }

    pub(super) fn compute(&mut self, inst: &Inst) -> Translation<Computed> {
        self.compute_half(inst, Half::Low)
    }

    fn compute_half(&mut self, inst: &Inst, half: Half) -> Translation<Computed> {
        let info = self.info(inst);
        let Some(&result) = info.results().first() else {
            return unsupported(info.name);
        };
        let ty = if info.is_packed() {
            element(result)
        } else {
            result
        };
        let operation = self.operation(inst, ty)?;
        let Sources {
            mut values,
            enabled,
        } = self.sources(inst, half)?;
        let is_trigonometric = matches!(
            canonical(inst.opcode),
            Opcode::v_sin_f32 | Opcode::v_cos_f32
        );
        if is_trigonometric && !self.has(Features::TRIG_FULL_RANGE) {
            values = vec![self.then(VectorOp::LimitTurns, values).into()];
        }
        if inst.opcode == Opcode::v_mov_b32
            && let Some(value) = as_temporary(&values[0])
        {
            // The micro-op that fetched the source can write the result itself.
            return Ok(Computed { value, enabled });
        }
        if let Some(by) = inst.src[0].constant_bits(Type::B32)
            && let shift = (VectorOp::ShiftByConstant {
                opcode: inst.opcode,
                by: by as u32,
            })
            && can_run(shift)
        {
            return Ok(Computed {
                value: self.then(shift, values.pop()),
                enabled,
            });
        }
        let mut value = self.then(operation, values);
        if inst.dst[1] != Operand::Off {
            self.last_uop().mask_result = Some(Location::of(inst.dst[1]).index());
        }
        if matches!(ty, Type::F16 | Type::F32 | Type::F64) {
            value = self.finish_float(inst, ty, value);
        }
        Ok(Computed { value, enabled })
    }

    /// The steps after an operation whose result is a float of type `ty`.
    pub(super) fn finish_float(&mut self, inst: &Inst, ty: Type, mut value: Location) -> Location {
        // The hardware scales results only where it need not be exact about them.
        if inst.omod != Omod::None
            && !self.mode.contains(Mode::IEEE)
            && self.mode.flushes_results(ty)
        {
            let factor: f32 = [1.0, 2.0, 4.0, 0.5][inst.omod as usize];
            let (multiply, factor) = match ty {
                Type::F64 => (Opcode::v_mul_f64, f64::from(factor).to_bits()),
                _ => (Opcode::v_mul_f32, factor.to_bits().into()),
            };
            value = self.then(
                VectorOp::Float(multiply),
                [value.into(), Source::Constant(factor)],
            );
        }
        if inst.clamp {
            value = self.then(
                ModifierOp::Clamp(if ty == Type::F64 { ty } else { Type::F32 }),
                [value.into()],
            );
        }
        if ty == Type::F16 {
            let is_usual = self.mode.rounding(ty) == Round::NearestTiesToEven
                && !self.mode.contains(Mode::FP16_OVERFLOW);
            value = self.then(
                if is_usual {
                    ModifierOp::Narrow
                } else {
                    ModifierOp::NarrowByMode
                },
                [value.into()],
            );
        }
        if self.mode.flushes_results(ty) && !self.ignores_denormal_mode(inst) {
            value = self.then(ModifierOp::Flush(ty), [value.into()]);
        }
        value
    }

    pub(super) fn write_result(
        &mut self,
        inst: &Inst,
        Computed { value, enabled }: Computed,
    ) -> Translation {
        let mut value = self.place_in_register(inst, value)?;
        if let Some(enabled) = enabled {
            if inst.dst[0].registers().len() == 2 {
                let result = Location::of(inst.dst[0]);
                for word in 0..2 {
                    let sources = [result.plus(word), value.plus(word), enabled];
                    self.emit_to(
                        result.plus(word),
                        VectorOp::SELECT,
                        sources.map(Source::from),
                    );
                }
                return Ok(());
            }
            let old = self.old_result(inst, Type::B32)?;
            value = self.then(VectorOp::SELECT, [old, value.into(), enabled.into()]);
        }
        self.write(value, inst.dst[0]);
        Ok(())
    }

    /// Moves a narrow result to its part of the register.
    fn place_in_register(&mut self, inst: &Inst, value: Location) -> Translation<Location> {
        let info = self.info(inst);
        let is_narrow = matches!(info.results()[0], Type::B16 | Type::F16);
        let is_high = inst.selects_high_half(Inst::RESULT)
            || matches!(
                inst.opcode,
                Opcode::v_mad_mixhi_f16 | Opcode::v_fma_mixhi_f16
            );
        let (field, unused) = match inst.form {
            _ if let Some(bits @ ..32) = info
                .conversion
                .map(|conversion| conversion.result_bits() as u32) =>
            {
                let part = u32::from(inst.result_part(info));
                (BitField::new(part * bits, bits), Unused::Preserve)
            }
            Form::Sdwa(_) if info.selects_only_source() => return Ok(value),
            Form::Sdwa(sdwa) if sdwa.dst_sel == Select::Dword => return Ok(value),
            Form::Sdwa(sdwa) => (sdwa.dst_sel.into(), sdwa.dst_unused),
            _ if is_narrow && info.keeps_other_half() => {
                (BitField::half(is_high), Unused::Preserve)
            }
            _ => return Ok(value),
        };
        let rest = match unused {
            Unused::SignExtend => {
                return Ok(self.then(ModifierOp::InsertSigned(field), [value.into()]));
            }
            Unused::Pad => Source::Constant(0),
            Unused::Preserve => self.old_result(inst, Type::B32)?,
        };
        Ok(self.then(ModifierOp::Insert(field), [value.into(), rest]))
    }

    fn compare(&mut self, inst: &Inst) -> Translation {
        let info = self.info(inst);
        let ty = info.sources()[0];
        let is_signed = info.has(Flags::SIGNED);
        let Sources {
            mut values,
            enabled,
        } = self.sources(inst, Half::Low)?;
        if ty == Type::B16 {
            let widening = SourceModifiers {
                part: Select::Word0,
                is_signed,
                ..SourceModifiers::plain(ty)
            };
            values = values
                .into_iter()
                .map(|value| self.modified(value, widening, false))
                .collect();
        }
        let operation = match info.condition {
            Some(condition) => comparison(condition, ty, is_signed, &mut values),
            None => VectorOp::Classify(ty),
        };
        // On some processors a comparison that writes EXEC has no other result.
        let exec = Location::Scalar(Register::EXEC.0);
        let result = if info.results().is_empty() {
            exec
        } else {
            Location::of(inst.dst[0])
        };
        self.emit(operation, values).mask_result = Some(result.index());
        if let Some(enabled) = enabled {
            self.emit_to(result, ScalarOp::AndMasks, [result.into(), enabled.into()]);
        }
        if info.has(Flags::WRITES_EXEC) && result != exec {
            self.emit_to(exec, ScalarOp::MOVE_64, [result.into()]);
        }
        Ok(())
    }
}

/// Reduces a condition to one of a few relations, swapping the sources where that takes it.
fn comparison(
    mut condition: Condition,
    ty: Type,
    is_signed: bool,
    sources: &mut [Source],
) -> VectorOp {
    // Integers are never unordered, so they can treat it in whichever way leaves fewer relations.
    if !ty.is_float() {
        condition.set(
            Condition::UNORDERED,
            (condition - Condition::UNORDERED).iter().count() > 1,
        );
    }
    let is_negated = condition.contains(Condition::UNORDERED);
    let condition = if is_negated { !condition } else { condition };
    let [less, equal, greater] =
        [Condition::LESS, Condition::EQUAL, Condition::GREATER].map(|one| condition.contains(one));
    if greater && !less {
        sources.swap(0, 1);
    }
    let relation = match (less, equal, greater) {
        (false, false, false) => Relation::Never,
        (false, true, false) => Relation::Equal,
        (true, true, true) => Relation::Ordered,
        (true, false, true) => Relation::LessOrGreater,
        (_, true, _) => Relation::LessOrEqual,
        (_, false, _) => Relation::Less,
    };
    let ty = match ty {
        Type::F64 => Compared::F64,
        Type::F32 | Type::F16 => Compared::F32,
        Type::I64 => Compared::I64,
        Type::B64 => Compared::U64,
        _ if is_signed => Compared::I32,
        _ => Compared::U32,
    };
    VectorOp::Compare {
        relation,
        ty,
        is_negated,
    }
}

/// The plain instruction that gives one register of a packed f32 result.
fn unpacked(inst: &Inst, half: Half) -> Inst {
    let word = |operand: Operand, is_high: bool| match operand {
        Operand::Register { first, .. } if first.is_read_only() => operand,
        Operand::Register { first, .. } if is_high => Operand::register(Register(first.0 + 1), 1),
        Operand::Register { first, .. } => Operand::register(first, 1),
        _ if is_high => {
            Operand::Literal((operand.constant_bits(Type::F32).unwrap_or(0) >> 32) as u32)
        }
        _ => operand,
    };
    let selected =
        |position: usize, op_sel: u8| word(inst.src[position], has_bit(op_sel, position));
    let (op_sel, neg) = half.modifiers(inst);
    let result = [word(inst.dst[0], half == Half::High)];
    let sources = [0, 1, 2].map(|position| selected(position, op_sel));
    let plain = |opcode, count| Inst {
        neg,
        clamp: inst.clamp,
        ..Inst::new(opcode, &result, &sources[..count])
    };
    match (inst.opcode, half) {
        (Opcode::v_pk_add_f32, _) => plain(Opcode::v_add_f32, 2),
        (Opcode::v_pk_mul_f32, _) => plain(Opcode::v_mul_f32, 2),
        (Opcode::v_pk_fma_f32, _) => plain(Opcode::v_fma_f32, 3),
        // `v_pk_mov_b32` takes each half from a source of its own.
        (_, Half::Low) => Inst::new(Opcode::v_mov_b32, &result, &[selected(0, inst.op_sel)]),
        (_, Half::High) => Inst::new(Opcode::v_mov_b32, &result, &[selected(1, inst.op_sel)]),
    }
}
