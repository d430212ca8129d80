//! The `llvm.amdgcn.*` intrinsics, but for those of the other files here and the products.

use smallvec::smallvec;
use wavekit_ir::error::Result;
use wavekit_ir::{Float, Predicate, Space};
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{HardwareField, Register, WaitCount};

use super::Site;
use super::signature::TypeRule::{self, *};
use crate::native::abi::{BARRIER_NUMBER_SHIFT, Input};
use crate::native::lir::{Arguments, Marker, Op, ScheduleHint, Special, Value, Width};
use crate::native::lower::floats::{CLASS, FIXUP, FloatOpcodes, MANTISSA, MAX, MIN, RCP};
use crate::native::lower::{Lowering, Parts};
use crate::native::machine::CycleCounter;

/// For f16, f32 and f64.
type ByFloat = [Option<Opcode>; 3];

/// Intrinsics that are one instruction for each float type, with their signatures.
fn float_instruction(name: &str) -> Option<(ByFloat, TypeRule, &'static [TypeRule])> {
    let all = |family: FloatOpcodes| family.map(Some);
    let narrow = |half, single| [Some(half), Some(single), None];
    Some(match name {
        "rcp" => (all(RCP), Floats, &[Floats]),
        "rsq" => (all([v_rsq_f16, v_rsq_f32, v_rsq_f64]), Floats, &[Floats]),
        "sqrt" => (all([v_sqrt_f16, v_sqrt_f32, v_sqrt_f64]), Floats, &[Floats]),
        "fract" => (
            all([v_fract_f16, v_fract_f32, v_fract_f64]),
            Floats,
            &[Floats],
        ),
        "frexp.mant" => (all(MANTISSA), Floats, &[Floats]),
        "class" => (all(CLASS), Bools, &[Floats, I32]),
        "div.fixup" => (all(FIXUP), Floats, &[Floats, Floats, Floats]),
        "div.fmas" => (
            [None, Some(v_div_fmas_f32), Some(v_div_fmas_f64)],
            Floats,
            &[Floats, Floats, Floats, I1],
        ),
        "fmad.ftz" => (
            narrow(v_mad_f16, v_mad_f32),
            Floats,
            &[Floats, Floats, Floats],
        ),
        "exp2" => (narrow(v_exp_f16, v_exp_f32), Floats, &[Floats]),
        "log" => (narrow(v_log_f16, v_log_f32), Floats, &[Floats]),
        "sin" => (narrow(v_sin_f16, v_sin_f32), Floats, &[Floats]),
        "cos" => (narrow(v_cos_f16, v_cos_f32), Floats, &[Floats]),
        "fmed3" => (
            narrow(v_med3_f16, v_med3_f32),
            Floats,
            &[Floats, Floats, Floats],
        ),
        _ => return None,
    })
}

/// Intrinsics that are one instruction on fixed types.
fn plain_instruction(name: &str) -> Option<(Opcode, TypeRule, &'static [TypeRule])> {
    Some(match name {
        "mbcnt.lo" => (v_mbcnt_lo_u32_b32, I32, &[I32, I32]),
        "mbcnt.hi" => (v_mbcnt_hi_u32_b32, I32, &[I32, I32]),
        "mulhi.u24" => (v_mul_hi_u32_u24, I32, &[I32, I32]),
        "mulhi.i24" => (v_mul_hi_i32_i24, I32, &[I32, I32]),
        "ubfe" => (v_bfe_u32, I32, &[I32, I32, I32]),
        "sbfe" => (v_bfe_i32, I32, &[I32, I32, I32]),
        "sffbh" => (v_ffbh_i32, I32, &[I32]),
        "alignbit" => (v_alignbit_b32, I32, &[I32, I32, I32]),
        "alignbyte" => (v_alignbyte_b32, I32, &[I32, I32, I32]),
        "perm" => (v_perm_b32, I32, &[I32, I32, I32]),
        "lerp" => (v_lerp_u8, I32, &[I32, I32, I32]),
        "sad.u8" => (v_sad_u8, I32, &[I32, I32, I32]),
        "sad.hi.u8" => (v_sad_hi_u8, I32, &[I32, I32, I32]),
        "sad.u16" => (v_sad_u16, I32, &[I32, I32, I32]),
        "msad.u8" => (v_msad_u8, I32, &[I32, I32, I32]),
        "cvt.pk.u8.f32" => (v_cvt_pk_u8_f32, I32, &[F32, I32, I32]),
        "qsad.pk.u16.u8" => (v_qsad_pk_u16_u8, I64, &[I64, I32, I64]),
        "mqsad.pk.u16.u8" => (v_mqsad_pk_u16_u8, I64, &[I64, I32, I64]),
        "cubeid" => (v_cubeid_f32, F32, &[F32, F32, F32]),
        "cubema" => (v_cubema_f32, F32, &[F32, F32, F32]),
        "cubesc" => (v_cubesc_f32, F32, &[F32, F32, F32]),
        "cubetc" => (v_cubetc_f32, F32, &[F32, F32, F32]),
        "fmul.legacy" => (v_mul_legacy_f32, F32, &[F32, F32]),
        "fma.legacy" => (v_fma_legacy_f32, F32, &[F32, F32, F32]),
        "rcp.legacy" => (v_rcp_legacy_f32, F32, &[F32]),
        "rsq.legacy" => (v_rsq_legacy_f32, F32, &[F32]),
        "log.clamp" => (v_log_clamp_f32, F32, &[F32]),
        "cvt.off.f32.i4" => (v_cvt_off_f32_i4, F32, &[I32]),
        "cvt.pkrtz" => (v_cvt_pkrtz_f16_f32, Floats, &[F32, F32]),
        "cvt.pknorm.i16" => (v_cvt_pknorm_i16_f32, Ints, &[F32, F32]),
        "cvt.pknorm.u16" => (v_cvt_pknorm_u16_f32, Ints, &[F32, F32]),
        "cvt.pk.i16" => (v_cvt_pk_i16_i32, Ints, &[I32, I32]),
        "cvt.pk.u16" => (v_cvt_pk_u16_u32, Ints, &[I32, I32]),
        "ashr.pk.i8.i32" => (v_ashr_pk_i8_i32, Int, &[I32, I32, I32]),
        "ashr.pk.u8.i32" => (v_ashr_pk_u8_i32, Int, &[I32, I32, I32]),
        "prng.b32" => (v_prng_b32, I32, &[I32]),
        "mqsad.u32.u8" => (v_mqsad_u32_u8, Ints, &[I64, I32, Ints]),
        "fdot2.f16.f16" => (v_dot2_f16_f16, Floats, &[Any, Any, Floats]),
        "fdot2.bf16.bf16" => (v_dot2_bf16_bf16, Same, &[Any, Any, Same]),
        "trig.preop" => (v_trig_preop_f64, F64, &[F64, I32]),
        _ => return None,
    })
}

/// Scalar instructions with an effect. An `Immediate` argument comes first, and is theirs.
fn scalar_instruction(name: &str) -> Option<(Opcode, TypeRule, &'static [TypeRule])> {
    Some(match name {
        "s.barrier" => (s_barrier, Void, &[]),
        "s.dcache.inv" => (s_dcache_inv, Void, &[]),
        "s.dcache.inv.vol" => (s_dcache_inv_vol, Void, &[]),
        "s.dcache.wb" => (s_dcache_wb, Void, &[]),
        "buffer.wbinvl1" => (buffer_wbinvl1, Void, &[]),
        "buffer.wbinvl1.vol" => (buffer_wbinvl1_vol, Void, &[]),
        "s.memtime" => (s_memtime, I64, &[]),
        "s.memrealtime" => (s_memrealtime, I64, &[]),
        "s.getpc" => (s_getpc_b64, I64, &[]),
        "s.waitcnt" => (s_waitcnt, Void, &[Immediate]),
        "s.sleep" => (s_sleep, Void, &[Immediate]),
        "s.nop" => (s_nop, Void, &[Immediate]),
        "s.setprio" => (s_setprio, Void, &[Immediate]),
        "s.sethalt" => (s_sethalt, Void, &[Immediate]),
        "s.getreg" => (s_getreg_b32, I32, &[Immediate]),
        "s.setreg" => (s_setreg_b32, Void, &[Immediate, I32]),
        "s.sendmsg" => (s_sendmsg, Void, &[Immediate, I32]),
        "s.sendmsghalt" => (s_sendmsghalt, Void, &[Immediate, I32]),
        "s.wait.loadcnt" => (s_wait_loadcnt, Void, &[Immediate]),
        "s.wait.storecnt" => (s_wait_storecnt, Void, &[Immediate]),
        "s.wait.dscnt" => (s_wait_dscnt, Void, &[Immediate]),
        "s.wait.kmcnt" => (s_wait_kmcnt, Void, &[Immediate]),
        "s.wait.expcnt" => (s_wait_expcnt, Void, &[Immediate]),
        "s.wait.samplecnt" => (s_wait_samplecnt, Void, &[Immediate]),
        "s.wait.bvhcnt" => (s_wait_bvhcnt, Void, &[Immediate]),
        "s.dcache.wb.vol" => (s_dcache_wb_vol, Void, &[]),
        "buffer.wbinvl1.sc" => (buffer_wbinvl1_sc, Void, &[]),
        "s.incperflevel" => (s_incperflevel, Void, &[Immediate]),
        "s.decperflevel" => (s_decperflevel, Void, &[Immediate]),
        "s.ttracedata" => (s_ttracedata, Void, &[I32]),
        "s.ttracedata.imm" => (s_ttracedata_imm, Void, &[Immediate]),
        "s.sleep.var" => (s_sleep_var, Void, &[I32]),
        "s.get.waveid.in.workgroup" => (s_get_waveid_in_workgroup, I32, &[]),
        "s.barrier.signal" => (s_barrier_signal, Void, &[I32]),
        "s.get.barrier.state" => (s_get_barrier_state, I32, &[I32]),
        "s.barrier.wait" => (s_barrier_wait, Void, &[Immediate]),
        "endpgm" => (s_endpgm, Void, &[]),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// None for one that we do not know.
    pub(super) fn target_intrinsic(&mut self, site: &Site) -> Result<Option<Parts>> {
        let name = &site.name["amdgcn.".len()..];
        let result_bits = self.types.element_bits(site.instruction.ty);
        let first_type = self.argument_type(site, 0);
        let float = self.types.float(first_type).unwrap_or(Float::Single);
        if let Some(input) = Input::read_by(name) {
            let result = match input.words() {
                1 => I32,
                _ if name.ends_with(".ptr") && result_bits == 64 => Pointer,
                _ => I64,
            };
            return self.map_elements(site, result, &[], |this, _| this.input(input));
        }
        if let Some((opcodes, result, arguments)) = float_instruction(name) {
            let index = [Float::Half, Float::Single, Float::Double]
                .iter()
                .position(|&known| known == float);
            let Some(opcode) = index.and_then(|index| opcodes[index]) else {
                return Ok(None);
            };
            return self.map_elements(site, result, arguments, |this, x| {
                Ok(this.b.vector(opcode, x))
            });
        }
        if let Some((opcode, result, arguments)) = plain_instruction(name) {
            // Some have overloads for other types, which are valid but are not this instruction.
            if self.check_signature(site, &[result], arguments).is_err() {
                return Ok(None);
            }
            let mut operands = Arguments::new();
            for (index, ty) in opcode.info().sources().iter().enumerate() {
                operands.push(self.argument_of_width(site, index, Width::Words(ty.dwords(64)))?);
            }
            let result = self.b.vector(opcode, &operands);
            return self.unpacked_result(site, result);
        }
        if let Some((opcode, result, arguments)) = scalar_instruction(name) {
            self.check_signature(site, &[result], arguments)?;
            let (immediate, rest) = match arguments {
                [Immediate, ..] => (self.constant_argument(site, 0), &site.arguments[1..]),
                _ => (0, site.arguments),
            };
            let operands: Arguments = rest
                .iter()
                .map(|&argument| self.scalar(argument))
                .collect::<Result<_>>()?;
            let value = self.b.effect(opcode, immediate as u16, &operands);
            return Ok(Some(if result == Void {
                Parts::new()
            } else {
                smallvec![value]
            }));
        }
        match name {
            "wavefrontsize" => self.map_elements(site, I32, &[], |this, _| {
                Ok(this.b.word(this.machine.wave_size))
            }),
            "groupstaticsize" if self.root.is_kernel => {
                self.map_elements(site, I32, &[], |this, _| {
                    Ok(this.b.word(this.plan.lds.static_size(this.global)))
                })
            }
            "is.shared" | "is.private" if self.types.space(first_type) == Some(Space::FLAT) => self
                .map_elements(site, I1, &[Pointer], |this, x| {
                    let aperture = this.aperture(if name == "is.shared" {
                        Space::LOCAL
                    } else {
                        Space::PRIVATE
                    })?;
                    let high = this.b.extract(x[0], 1);
                    Ok(this.b.compare(Predicate::Eq, high, aperture))
                }),
            "sched.barrier" | "sched.group.barrier" | "iglp.opt" => {
                let count = if name == "sched.group.barrier" { 3 } else { 1 };
                self.check_signature(site, &[Void], &[Immediate; 3][..count])?;
                let hint = match name {
                    "sched.barrier" => ScheduleHint::Barrier,
                    "iglp.opt" => ScheduleHint::Interleave,
                    _ => ScheduleHint::Group {
                        kinds: self.constant_argument(site, 0) as u16,
                        size: self.constant_argument(site, 1).min(u16::MAX.into()) as u16,
                    },
                };
                self.b
                    .emit(Op::Marker(Marker::Hint(hint)), Width::NONE, &[]);
                Ok(Some(Parts::new()))
            }
            // It only keeps accesses from moving.
            "wave.barrier" => {
                self.check_signature(site, &[Void], &[])?;
                self.wait(WaitCount::NONE);
                Ok(Some(Parts::new()))
            }
            "s.sendmsg.rtn" if matches!(result_bits, 32 | 64) => {
                self.check_signature(site, &[Int], &[Immediate])?;
                let opcode = if result_bits == 32 {
                    s_sendmsg_rtn_b32
                } else {
                    s_sendmsg_rtn_b64
                };
                Ok(Some(smallvec![self.b.effect(
                    opcode,
                    self.constant_argument(site, 0) as u16 & 0xff,
                    &[]
                )]))
            }
            "s.barrier.signal.isfirst" => self.map_elements(site, I1, &[Immediate], |this, x| {
                let op = Op::Effect(s_barrier_signal_isfirst, 0);
                let is_first = this.b.emit(op, Width::WORD, x);
                Ok(this.b.with(Op::Compare(Predicate::Ne), is_first, 0))
            }),
            "s.barrier.leave" => {
                self.check_signature(site, &[Void], &[Immediate])?;
                self.b.effect(s_barrier_leave, 0, &[]);
                Ok(Some(Parts::new()))
            }
            "s.barrier.init" => self.named_barrier(site, s_barrier_init, Void, &[Pointer, I32]),
            "s.barrier.signal.var" => {
                self.named_barrier(site, s_barrier_signal, Void, &[Pointer, I32])
            }
            "s.barrier.join" => self.named_barrier(site, s_barrier_join, Void, &[Pointer]),
            "s.get.named.barrier.state" => {
                self.named_barrier(site, s_get_barrier_state, I32, &[Pointer])
            }
            "wave.id" => self.map_elements(site, I32, &[], |this, _| this.wave_id()),
            "mul.i24" | "mul.u24" if matches!(result_bits, 32 | 64) => {
                let opcodes = if name == "mul.i24" {
                    [v_mul_i32_i24, v_mul_hi_i32_i24]
                } else {
                    [v_mul_u32_u24, v_mul_hi_u32_u24]
                };
                self.map_elements(site, Int, &[I32, I32], |this, x| {
                    let halves = opcodes.map(|opcode| this.b.vector(opcode, x));
                    Ok(this.b.collect(&halves[..result_bits as usize / 32]))
                })
            }
            "bitop3" if matches!(result_bits, 16 | 32) => {
                let op = Op::Special(Special {
                    truth_table: self.constant_argument(site, 3) as u8,
                    ..Special::new(v_bitop3_b32)
                });
                self.map_elements(site, Ints, &[Ints, Ints, Ints, Immediate], |this, x| {
                    Ok(this.b.emit(op, Width::WORD, &x[..3]))
                })
            }
            "s.bitreplicate" | "s.quadmask" | "s.wqm" => {
                let opcode = match (name, result_bits) {
                    ("s.bitreplicate", _) => s_bitreplicate_b64_b32,
                    ("s.quadmask", 32) => s_quadmask_b32,
                    ("s.quadmask", _) => s_quadmask_b64,
                    (_, 32) => s_wqm_b32,
                    _ => s_wqm_b64,
                };
                self.check_signature(site, &[Int], &[Int])?;
                let [source, result] = [opcode.info().sources(), opcode.info().results()]
                    .map(|types| Width::Words(types[0].dwords(64)));
                let source = self.argument_of_width(site, 0, source)?;
                let result = self.b.emit(Op::Scalar(opcode), result, &[source]);
                self.unpacked_result(site, result)
            }
            "rsq.clamp" if float.bits() >= 32 => {
                self.map_elements(site, Floats, &[Floats], |this, x| {
                    let most = if float == Float::Double {
                        f64::MAX
                    } else {
                        f32::MAX.into()
                    };
                    let [most, least] =
                        [most, -most].map(|bound| this.float_constant(float, bound));
                    let root = this.float_op([v_rsq_f16, v_rsq_f32, v_rsq_f64], float, x);
                    let root = this.float_op(MIN, float, &[root, most]);
                    Ok(this.float_op(MAX, float, &[root, least]))
                })
            }
            "fdiv.fast" => self.map_elements(site, F32, &[F32, F32], |this, x| {
                Ok(this.divide_floats(float, x[0], x[1], 2.5))
            }),
            "addrspacecast.nonnull" => self.map_elements(site, Pointer, &[Pointer], |this, x| {
                let to = this.space_of(site.instruction.ty);
                this.change_space(x[0], this.space_of(first_type), to)
            }),
            "dead" | "unreachable" => Ok(Some(self.undefined_result(site))),
            _ if let Some(parts) = self.buffer_intrinsic(name, site)? => Ok(Some(parts)),
            _ if let Some(parts) = self.access_intrinsic(name, site)? => Ok(Some(parts)),
            _ if let Some(parts) = self.product_intrinsic(name, site)? => Ok(Some(parts)),
            _ if let Some(parts) = self.conversion_intrinsic(name, site)? => Ok(Some(parts)),
            "ldexp" => self.ldexp(site, float),
            "frexp.exp" => self.map_elements(site, AnyInts, &[Floats], |this, x| {
                let exponent = this.exponent_of(float, x[0]);
                Ok(this.resize(exponent, 32, result_bits, true))
            }),
            "div.scale" if float.bits() >= 32 && !self.types.is_vector(first_type) => {
                self.check_signature(site, &[Floats, I1], &[Floats, Floats, Immediate])?;
                let top = self.scalar(site.arguments[0])?;
                let bottom = self.scalar(site.arguments[1])?;
                let chosen = if self.constant_argument(site, 2) == 1 {
                    top
                } else {
                    bottom
                };
                let (scaled, needs_scaling_back) =
                    self.scale_for_division(float, chosen, bottom, top);
                Ok(Some(smallvec![scaled, needs_scaling_back]))
            }
            _ => self.cross_lane_intrinsic(name, site),
        }
    }

    /// The wave's number in its work-group, which comes in a register of the trap handler's.
    fn wave_id(&mut self) -> Result<Value> {
        const FIRST_BIT: u64 = 25;
        const BITS: u32 = 5;
        if !self.machine.has_fixed_group_ids() {
            return self.lacks("a register with the wave's id");
        }
        let register = Op::Register(Register(Register::TTMP0.0 + 8));
        let word = self.b.emit(register, Width::WORD, &[]);
        let field = self.b.with(Op::ShiftRight, word, FIRST_BIT);
        Ok(self.extend(field, BITS, false))
    }

    /// A barrier's number is a field of its address. The instruction takes it with the count of the
    /// barrier's members in the high half.
    fn named_barrier(
        &mut self,
        site: &Site,
        opcode: Opcode,
        result: TypeRule,
        arguments: &[TypeRule],
    ) -> Result<Option<Parts>> {
        const FIELD_BITS: u32 = 6;
        self.check_signature(site, &[result], arguments)?;
        let address = self.argument_of_width(site, 0, Width::WORD)?;
        let number = self
            .b
            .with(Op::ShiftRight, address, BARRIER_NUMBER_SHIFT.into());
        let mut word = self.extend(number, FIELD_BITS, false);
        if let Some(&members) = site.arguments.get(1) {
            let members = self.scalar(members)?;
            let members = self.extend(members, FIELD_BITS, false);
            let members = self.b.with(Op::ShiftLeft, members, 16);
            word = self.b.or(word, members);
        }
        let state = self.b.effect(opcode, 0, &[word]);
        Ok(Some(
            (result != Void).then_some(state).into_iter().collect(),
        ))
    }

    pub(super) fn cycles(&mut self) -> Value {
        let mut read = |register, width| {
            self.b.effect(
                s_getreg_b32,
                HardwareField {
                    register,
                    offset: 0,
                    width,
                }
                .to_simm16(),
                &[],
            )
        };
        match self.machine.cycle_counter() {
            CycleCounter::ShortRegister => {
                let low = read(HardwareField::SHADER_CYCLES, 20);
                self.b.pad(low, Width::PAIR)
            }
            // If the high half changes in between, the low one has just passed 0.
            CycleCounter::RegisterPair => {
                let halves = [
                    HardwareField::SHADER_CYCLES_HIGH,
                    HardwareField::SHADER_CYCLES,
                ];
                let [before, low, high] = [0, 1, 0].map(|half| read(halves[half], 32));
                let is_whole = self.b.compare(Predicate::Eq, before, high);
                let zero = self.b.word(0);
                let low = self.b.select(is_whole, low, zero);
                self.b.collect(&[low, high])
            }
            CycleCounter::Instruction => self.b.effect(s_memtime, 0, &[]),
        }
    }

    pub(super) fn steady_time(&mut self) -> Value {
        const GET_REALTIME: u16 = 131;
        match self.machine.has(s_sendmsg_rtn_b64) {
            true => self.b.effect(s_sendmsg_rtn_b64, GET_REALTIME, &[]),
            // LLVM documents 0 where there is no such counter.
            false if !self.machine.has(s_memrealtime) => self.b.constant(Width::PAIR, 0),
            false => self.b.effect(s_memrealtime, 0, &[]),
        }
    }

    /// An argument that the signature has shown to be constant; 0 if there is none.
    pub(in crate::native::lower) fn constant_argument(&self, site: &Site, index: usize) -> u64 {
        site.arguments
            .get(index)
            .and_then(|&argument| self.module.bits_of(argument))
            .unwrap_or(0)
    }
}
