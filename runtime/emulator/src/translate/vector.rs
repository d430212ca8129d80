//! Vector arithmetic.
//!
//! The common instruction is one op on registers and constants. Anything else is a further op before or after it, on a
//! temporary row: DPP, SDWA, `neg`, `abs`, f16, flushing denormals, `omod` and `clamp`.

use super::{Step, Translated, index, table, unsupported};
use crate::alu::{compare, cross_lane, float, integer, modifiers, rounding, scalar};
use crate::broadcast::Broadcast;
use crate::mode::Mode;
use crate::op::{Routine, Rows, Source};
use crate::wave::TEMPORARY_ROWS;
use rustc_apfloat::Round;
use wavekit_isa::{
    DppControl, Flags, Form, Format, Generation, Info, Inst, Omod, Opcode, Operand, Register, Select, Type, Unused,
};

/// The position of the result among the operands that M0 can index.
pub const RESULT: usize = 3;

/// How one source is read.
#[derive(Clone, Copy)]
struct Reading {
    ty: Type,
    part: Select,
    signed: bool,
    neg: bool,
    abs: bool,
}

pub fn has(bits: u8, position: usize) -> bool {
    bits >> position & 1 != 0
}

pub fn half(is_high: bool) -> Select {
    if is_high { Select::Word1 } else { Select::Word0 }
}

/// The type that a routine works on, for one half of a packed type.
fn element(ty: Type) -> Type {
    match ty {
        Type::PackedF16 | Type::Literal16 => Type::F16,
        Type::Literal32 => Type::F32,
        Type::PackedB16 => Type::B16,
        other => other,
    }
}

/// How `inst` reads the source at `position`, for the high half of a packed result or else.
fn reading(inst: &Inst, info: &Info, position: usize, for_high_half: bool) -> Reading {
    let (op_sel, neg) = if for_high_half { (inst.op_sel_hi, inst.neg_hi) } else { (inst.op_sel, inst.neg) };
    let mut ty = element(info.sources()[position]);
    let mut part = if has(op_sel, position) { Select::Word1 } else { Select::Dword };
    let mut signed = false;
    if let (Form::Sdwa(sdwa), 0 | 1) = (inst.form, position) {
        (part, signed) = (sdwa.src_sel[position], has(sdwa.sext, position));
    }
    if info.has(Flags::MIX) && !has(inst.op_sel_hi, position) {
        (ty, part) = (Type::F32, Select::Dword);
    }
    Reading { ty, part, signed, neg: has(neg, position), abs: has(inst.abs, position) }
}

impl Step<'_> {
    pub(super) fn vector(&mut self, inst: &Inst) -> Translated {
        let (info, dst) = (self.info(inst), index(inst.dst[0]));
        match inst.opcode {
            _ if let Some(parts) = inst.parts() => self.together(&parts)?,
            _ if let Some(opcode) = integer::reversed(inst.opcode) => {
                self.vector(&Inst { opcode, src: [1, 0, 2, 3].map(|position| inst.src[position]), ..*inst })?;
            }
            _ if self.scalar_float(inst)? => {}
            _ if info.format == Format::Mfma || info.has(Flags::MATRIX) => self.matrix_product(inst)?,
            _ if info.results() == [Type::PackedF32] => self.packed_floats(inst)?,
            _ if inst.opcode.name().starts_with("v_permlane") => self.permute_lanes(inst)?,
            _ if let Some(value) = self.dot(inst)? => {
                let value = self.place_in_register(inst, value)?;
                self.write(value, inst.dst[0]);
            }
            Opcode::v_movreld_b32 | Opcode::v_movrels_b32 | Opcode::v_movrelsd_b32 => self.move_relative(inst)?,
            Opcode::v_swap_b16 => self.swap_halves(inst),
            Opcode::v_pk_fmac_f16 => {
                // The two instructions read an inline constant differently from GFX11 on.
                let constant = inst.src[0].constant_bits(info.sources()[0]).map(|bits| Operand::Literal(bits as u32));
                let sources = [constant.unwrap_or(inst.src[0]), inst.src[1], inst.dst[0]];
                match inst.form {
                    Form::Base | Form::Vop3 => {
                        self.vector(&Inst::new(Opcode::v_pk_fma_f16, &inst.dst[..1], &sources))?
                    }
                    _ => return unsupported("v_pk_fmac_f16 with DPP"),
                }
            }
            Opcode::v_nop | Opcode::v_clrexcp | Opcode::v_pipeflush => {}
            Opcode::v_readfirstlane_b32 => {
                let value = self.vector_source(inst.src[0], Type::B32, 0)?;
                self.emit(cross_lane::READ_FIRST_LANE, [value]).dst = dst;
            }
            Opcode::v_readlane_b32 => {
                let sources =
                    [self.vector_source(inst.src[0], Type::B32, 0)?, self.scalar_source(inst.src[1], Type::B32)?];
                self.emit(cross_lane::READ_LANE, sources).dst = dst;
            }
            Opcode::v_writelane_b32 => {
                let sources =
                    [self.scalar_source(inst.src[0], Type::B32)?, self.scalar_source(inst.src[1], Type::B32)?];
                self.emit(cross_lane::WRITE_LANE, sources).dst = dst;
            }
            Opcode::v_swap_b32 => {
                let saved = self.then(integer::MOVE, [Source::at(dst)], 0);
                self.emit(integer::MOVE, [Source::at(index(inst.src[0]))]).dst = dst;
                self.emit(integer::MOVE, [saved]).dst = index(inst.src[0]);
            }
            Opcode::v_mqsad_u32_u8 => self.quad_distances(inst)?,
            _ if info.format == Format::Vopc => self.compare(inst)?,
            _ if info.is_packed() && info.sources().len() > 1 && info.results()[0] != Type::F32 => {
                if let Form::Dpp(_) = inst.form {
                    return unsupported("packed instructions with DPP");
                }
                if (inst.neg | inst.neg_hi) != 0 && info.results() == [Type::PackedB16] {
                    return unsupported("packed integer instructions with `neg_lo` or `neg_hi`");
                }
                let (low, high) = (self.compute(inst, false, &mut None)?, self.compute(inst, true, &mut None)?);
                let both = self.then(modifiers::INSERT, [high, low], modifiers::part(Select::Word1));
                self.write(both, inst.dst[0]);
            }
            _ => {
                let mut enabled = None;
                let value = self.compute(inst, false, &mut enabled)?;
                let mut value = self.place_in_register(inst, value)?;
                if let Some(enabled) = enabled {
                    let old = self.vector_source(inst.dst[0], Type::B32, RESULT)?;
                    value = self.then(integer::SELECT, [old, value, enabled], 0);
                }
                self.write(value, inst.dst[0]);
            }
        }
        Ok(())
    }

    /// Adds an op whose result is a temporary, which is its first source if that is one.
    pub(super) fn then(
        &mut self,
        routine: Routine,
        sources: impl IntoIterator<Item = Source>,
        parameter: u64,
    ) -> Source {
        let mut sources = sources.into_iter().peekable();
        let reused = sources.peek().map(|first| first.index).filter(|&row| row < TEMPORARY_ROWS);
        let dst = reused.unwrap_or_else(|| self.temporary());
        let op = self.emit(routine, sources);
        (op.dst, op.parameter) = (dst, parameter);
        Source::at(dst)
    }

    /// Makes `value`, which the last op computed, the instruction's result.
    pub(super) fn write(&mut self, value: Source, result: Operand) {
        if self.mode.has(Mode::GPR_INDEXING) {
            for word in 0..result.registers().len() as u16 {
                self.emit(modifiers::WRITE_INDEXED, [Source::at(value.index + word)]).dst = index(result) + word;
            }
        } else if let Some(last) = self.code.ops.last_mut() {
            last.dst = index(result);
        }
    }

    /// Any operand as rows.
    pub(super) fn vector_source(&mut self, operand: Operand, ty: Type, position: usize) -> Translated<Source> {
        if operand.is_vector() {
            let source = Source::at(index(operand));
            let is_indexed = self.mode.has(Mode::GPR_INDEXING);
            return Ok(if is_indexed { self.then(modifiers::READ_INDEXED, [source], position as u64) } else { source });
        }
        let source = self.scalar_source(operand, ty)?;
        if source.index == Source::constant(0).index {
            return Ok(self.vector_constant(source.value));
        }
        let routine = if ty.dwords(64) == 2 { modifiers::BROADCAST_64 } else { modifiers::BROADCAST_32 };
        let dst = self.temporary();
        self.emit(routine, [source]).dst = dst;
        Ok(Source::at(dst))
    }

    /// As [`vector_source`](Self::vector_source), for a loop over lanes. That needs no op to broadcast an SGPR.
    fn lane_source(&mut self, operand: Operand, ty: Type, position: usize) -> Translated<Source> {
        match operand {
            Operand::Register { first, .. } if first.0 < self.setting.sgprs => {
                let broadcast = Box::new(Broadcast::new(first.0, ty.dwords(64) == 2));
                Ok(Source { rows: Rows::Broadcast(broadcast), ..Source::constant(0) })
            }
            _ => self.vector_source(operand, ty, position),
        }
    }

    /// The sources as the instruction's routine wants them. DPP leaves the lanes that may be written in `enabled`.
    fn sources(&mut self, inst: &Inst, for_high_half: bool, enabled: &mut Option<Source>) -> Translated<Vec<Source>> {
        let info = self.info(inst);
        let is_class_test = info.format == Format::Vopc && info.condition.is_none();
        let keeps_denormals = is_class_test || matches!(inst.opcode, Opcode::v_div_fmas_f32 | Opcode::v_div_fmas_f64);
        let flushes = !keeps_denormals && !self.ignores_denormal_mode(inst);
        let mut sources = Vec::new();
        for (position, (&operand, &declared)) in inst.src.iter().zip(info.sources()).enumerate() {
            if declared == Type::Mask {
                sources.push(self.scalar_source(operand, declared)?);
                continue;
            }
            let reading = reading(inst, info, position, for_high_half);
            let ty = if info.is_packed() { declared } else { reading.ty };
            // A move is quicker as a broadcast straight to its result.
            let mut value = match inst.opcode == Opcode::v_mov_b32 || matches!(inst.form, Form::Dpp(_)) {
                true => self.vector_source(operand, ty, position)?,
                false => self.lane_source(operand, ty, position)?,
            };
            if let (Form::Dpp(dpp), 0) = (inst.form, position) {
                if declared.dwords(64) > 1 {
                    return unsupported("64-bit instructions with DPP");
                }
                let (lanes, is_eight) =
                    (table(cross_lane::dpp_lanes(dpp.control)), matches!(dpp.control, DppControl::Eight(_)));
                let shuffled = self.shuffle(
                    value,
                    lanes,
                    dpp.fetch_inactive,
                    dpp.bound_ctrl || is_eight,
                    cross_lane::dpp_enabled(dpp),
                );
                (value, *enabled) = (shuffled.0, Some(shuffled.1));
            }
            sources.push(self.modified(value, reading, flushes));
        }
        if info.has(Flags::READS_RESULT) && !info.has(Flags::MIX) {
            let ty = info.results()[0];
            let old = self.vector_source(inst.dst[0], ty, RESULT)?;
            let part = if has(inst.op_sel, RESULT) { Select::Word1 } else { Select::Dword };
            let reading = Reading { ty, part, signed: false, neg: false, abs: false };
            sources.push(self.modified(old, reading, flushes));
        }
        Ok(sources)
    }

    /// Before GFX9, choosing between floats passes denormals through.
    fn ignores_denormal_mode(&self, inst: &Inst) -> bool {
        let name = inst.opcode.name();
        self.dialect.generation() < Generation::Gfx9
            && ["v_min", "v_max", "v_med3"].iter().any(|start| name.starts_with(start))
    }

    pub(super) fn set_mask_result(&mut self, scalar: u16) {
        self.code.ops.last_mut().into_iter().for_each(|op| op.mask_dst = scalar);
    }

    fn modified(&mut self, mut value: Source, reading: Reading, flushes: bool) -> Source {
        let Reading { ty, part, signed, neg, abs } = reading;
        if part != Select::Dword {
            let routine = if signed { modifiers::EXTRACT_SIGNED } else { modifiers::EXTRACT };
            value = self.then(routine, [value], modifiers::part(part));
        }
        if neg || abs {
            let sign = if matches!(ty, Type::F16 | Type::B16) { 1 << 15 } else { 1 << 31 };
            let routine = if ty == Type::F64 { modifiers::SIGN_64 } else { modifiers::SIGN_32 };
            value = self.then(routine, [value], (u64::from(neg) * sign) << 32 | (u64::from(abs) * sign));
        }
        if flushes && ty.is_float() && self.mode.flushes_inputs(ty) {
            value = self.then(modifiers::flush(ty), [value], 0);
        }
        if ty == Type::F16 { self.then(modifiers::WIDEN, [value], 0) } else { value }
    }

    fn routine(&self, inst: &Inst, result: Type) -> Translated<Routine> {
        let twin = float::twin(inst.opcode);
        let rounded_as = if self.info(inst).has(Flags::MIX) { Type::F32 } else { result };
        let is_directed = result.is_float() && self.mode.rounding(rounded_as) != Round::NearestTiesToEven;
        let directed = if is_directed { rounding::routine(twin, rounded_as) } else { None };
        match (directed.or_else(|| float::routine(twin)), integer::routine(twin)) {
            (Some(routine), _) => Ok(routine),
            (_, Some(_)) if inst.clamp => {
                integer::saturating_routine(twin).map_or_else(|| unsupported(format_args!("{twin} with `clamp`")), Ok)
            }
            (_, Some(routine)) => Ok(routine),
            _ => unsupported(inst.opcode),
        }
    }

    /// The instruction's result, or one half of a packed one, in the low bits of a temporary.
    pub(super) fn compute(
        &mut self,
        inst: &Inst,
        for_high_half: bool,
        enabled: &mut Option<Source>,
    ) -> Translated<Source> {
        let info = self.info(inst);
        let Some(&result) = info.results().first() else { return unsupported(info.name) };
        let ty = if info.is_packed() { element(result) } else { result };
        let routine = self.routine(inst, ty)?;
        let mut sources = self.sources(inst, for_high_half, enabled)?;
        let is_trigonometric = matches!(float::twin(inst.opcode), Opcode::v_sin_f32 | Opcode::v_cos_f32);
        if is_trigonometric && self.dialect.generation() < Generation::Gfx10 {
            sources = vec![self.then(float::LIMIT_TURNS, sources, 0)];
        }
        if inst.opcode == Opcode::v_mov_b32 && sources[0].index < TEMPORARY_ROWS {
            // The op that fetched the source can write the result itself.
            return Ok(sources.swap_remove(0));
        }
        if let Some(by) = inst.src[0].constant_bits(Type::B32)
            && let Some(shift) = integer::constant_shift(inst.opcode, by)
        {
            return Ok(self.then(shift, sources.pop(), by));
        }
        let mut value = self.then(routine, sources, 0);
        self.set_mask_result(index(inst.dst[1]));
        if !matches!(ty, Type::F16 | Type::F32 | Type::F64) {
            return Ok(value);
        }
        let is_double = ty == Type::F64;
        // The hardware scales results only where it need not be exact about them.
        if inst.omod != Omod::None && !self.mode.has(Mode::IEEE) && self.mode.flushes_results(ty) {
            let factor: f32 = [1.0, 2.0, 4.0, 0.5][inst.omod as usize];
            let factor =
                self.vector_constant(if is_double { f64::from(factor).to_bits() } else { factor.to_bits().into() });
            value = self.then(if is_double { float::MULTIPLY_64 } else { float::MULTIPLY_32 }, [value, factor], 0);
        }
        if inst.clamp {
            value = self.then(if is_double { modifiers::CLAMP_64 } else { modifiers::CLAMP_32 }, [value], 0);
        }
        if ty == Type::F16 {
            let is_usual = self.mode.rounding(ty) == Round::NearestTiesToEven && !self.mode.has(Mode::FP16_OVERFLOW);
            value = self.then(if is_usual { modifiers::NARROW } else { rounding::NARROW }, [value], 0);
        }
        Ok(if self.mode.flushes_results(ty) && !self.ignores_denormal_mode(inst) {
            self.then(modifiers::flush(ty), [value], 0)
        } else {
            value
        })
    }

    /// Moves a narrow result to its part of the register. The 16-bit instructions of GFX8, and most of GFX9, clear the rest.
    fn place_in_register(&mut self, inst: &Inst, value: Source) -> Translated<Source> {
        let info = self.info(inst);
        let is_narrow = matches!(info.results()[0], Type::B16 | Type::F16);
        let keeps_other_half = match self.dialect.generation() {
            Generation::Gfx9 => {
                info.has(Flags::OP_SEL | Flags::READS_RESULT) || info.sources().contains(&Type::Literal16)
            }
            generation => generation > Generation::Gfx9,
        };
        let is_high =
            has(inst.op_sel, RESULT) || matches!(inst.opcode, Opcode::v_mad_mixhi_f16 | Opcode::v_fma_mixhi_f16);
        let (part, unused) = match inst.form {
            Form::Sdwa(sdwa) => (sdwa.dst_sel, sdwa.dst_unused),
            _ if is_narrow && keeps_other_half => (half(is_high), Unused::Preserve),
            _ => return Ok(value),
        };
        let (routine, rest) = match unused {
            _ if part == Select::Dword => return Ok(value),
            Unused::Pad => (modifiers::INSERT, self.vector_constant(0)),
            Unused::SignExtend => (modifiers::INSERT_SIGNED, Source::constant(0)),
            Unused::Preserve => (modifiers::INSERT, self.vector_source(inst.dst[0], Type::B32, RESULT)?),
        };
        Ok(self.then(routine, [value, rest], modifiers::part(part)))
    }

    fn compare(&mut self, inst: &Inst) -> Translated {
        let (info, mask_dst) = (self.info(inst), index(inst.dst[0]));
        let (ty, signed) = (info.sources()[0], info.has(Flags::SIGNED));
        let mut enabled = None;
        let mut sources = self.sources(inst, false, &mut enabled)?;
        if ty == Type::B16 {
            let reading = Reading { ty, part: Select::Word0, signed, neg: false, abs: false };
            sources = sources.into_iter().map(|source| self.modified(source, reading, false)).collect();
        }
        let (routine, inverted) = match info.condition.map(|condition| compare::comparison(condition, ty, signed)) {
            Some(comparison) => {
                sources.rotate_left(comparison.swapped.into());
                (comparison.routine, comparison.inverted)
            }
            None => (compare::classification(ty), false),
        };
        // From GFX10 on, a comparison that writes EXEC has no other result.
        let mask_dst = if info.results().is_empty() { Register::EXEC.0 } else { mask_dst };
        let op = self.emit(routine, sources);
        (op.mask_dst, op.parameter) = (mask_dst, if inverted { u64::MAX } else { 0 });
        if let Some(enabled) = enabled {
            self.emit(scalar::AND_MASKS, [Source::at(mask_dst), enabled]).dst = mask_dst;
        }
        if info.has(Flags::WRITES_EXEC) && mask_dst != Register::EXEC.0 {
            self.emit(scalar::MOVE_64, [Source::at(mask_dst)]).dst = Register::EXEC.0;
        }
        Ok(())
    }

    /// `v_mqsad_u32_u8`, whose four results are too many for one op.
    fn quad_distances(&mut self, inst: &Inst) -> Translated {
        if inst.clamp {
            return unsupported("v_mqsad_u32_u8 with `clamp`");
        }
        let (bytes, reference) =
            (self.vector_source(inst.src[0], Type::B64, 0)?, self.vector_source(inst.src[1], Type::B32, 1)?);
        let high =
            if bytes.is_constant() { self.vector_constant(bytes.value >> 32) } else { Source::at(bytes.index + 1) };
        let mut sums = Vec::new();
        for word in 0..4 {
            let (shift, window) = (self.vector_constant(word.into()), self.temporary());
            self.emit(integer::ALIGN_BYTES, [high.clone(), bytes.clone(), shift]).dst = window;
            let sum = Source::at(index(inst.src[2]) + word);
            sums.push(self.then(integer::MASKED_SAD, [Source::at(window), reference.clone(), sum], 0));
        }
        for (row, sum) in (index(inst.dst[0])..).zip(sums) {
            self.emit(integer::MOVE, [sum]).dst = row;
        }
        Ok(())
    }
}
