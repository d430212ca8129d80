//! The `llvm.amdgcn.*` intrinsics.

use smallvec::smallvec;
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{DppControl, HardwareField, WaitCount};

use super::floats::{CLASS, FIXUP, Family, MANTISSA, RCP};
use super::intrinsics::Site;
use super::{Lowering, Parts};
use crate::native::abi::Input;
use crate::native::lir::{Arguments, Op, Value, Width};
use crate::native::machine::CycleCounter;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{Float, FloatPredicate, Predicate, Space};

/// Intrinsics that are one instruction for each float type, with their signatures.
fn float_instruction(name: &str) -> Option<([Option<Opcode>; 3], &'static str, &'static str)> {
    let all = |family: Family| family.map(Some);
    let narrow = |half, single| [Some(half), Some(single), None];
    Some(match name {
        "rcp" => (all(RCP), "F", "F"),
        "rsq" => (all([v_rsq_f16, v_rsq_f32, v_rsq_f64]), "F", "F"),
        "sqrt" => (all([v_sqrt_f16, v_sqrt_f32, v_sqrt_f64]), "F", "F"),
        "fract" => (all([v_fract_f16, v_fract_f32, v_fract_f64]), "F", "F"),
        "frexp.mant" => (all(MANTISSA), "F", "F"),
        "class" => (all(CLASS), "B", "Fw"),
        "div.fixup" => (all(FIXUP), "F", "FFF"),
        "div.fmas" => ([None, Some(v_div_fmas_f32), Some(v_div_fmas_f64)], "F", "FFFb"),
        "exp2" => (narrow(v_exp_f16, v_exp_f32), "F", "F"),
        "log" => (narrow(v_log_f16, v_log_f32), "F", "F"),
        "sin" => (narrow(v_sin_f16, v_sin_f32), "F", "F"),
        "cos" => (narrow(v_cos_f16, v_cos_f32), "F", "F"),
        "fmed3" => (narrow(v_med3_f16, v_med3_f32), "F", "FFF"),
        _ => return None,
    })
}

/// Intrinsics that are one instruction on fixed types.
fn plain_instruction(name: &str) -> Option<(Opcode, &'static str, &'static str)> {
    Some(match name {
        "mbcnt.lo" => (v_mbcnt_lo_u32_b32, "w", "ww"),
        "mbcnt.hi" => (v_mbcnt_hi_u32_b32, "w", "ww"),
        "mul.u24" => (v_mul_u32_u24, "w", "ww"),
        "mul" => (v_mul_i32_i24, "w", "ww"),
        "mulhi.u24" => (v_mul_hi_u32_u24, "w", "ww"),
        "mulhi" => (v_mul_hi_i32_i24, "w", "ww"),
        "ubfe" => (v_bfe_u32, "w", "www"),
        "sbfe" => (v_bfe_i32, "w", "www"),
        "sffbh" => (v_ffbh_i32, "w", "w"),
        "alignbit" => (v_alignbit_b32, "w", "www"),
        "alignbyte" => (v_alignbyte_b32, "w", "www"),
        "perm" => (v_perm_b32, "w", "www"),
        "lerp" => (v_lerp_u8, "w", "www"),
        "sad.u8" => (v_sad_u8, "w", "www"),
        "sad.hi.u8" => (v_sad_hi_u8, "w", "www"),
        "sad.u16" => (v_sad_u16, "w", "www"),
        "msad.u8" => (v_msad_u8, "w", "www"),
        "cvt.pk.u8" => (v_cvt_pk_u8_f32, "w", "sww"),
        "qsad.pk.u16.u8" => (v_qsad_pk_u16_u8, "l", "lwl"),
        "mqsad.pk.u16.u8" => (v_mqsad_pk_u16_u8, "l", "lwl"),
        "cubeid" => (v_cubeid_f32, "s", "sss"),
        "cubema" => (v_cubema_f32, "s", "sss"),
        "cubesc" => (v_cubesc_f32, "s", "sss"),
        "cubetc" => (v_cubetc_f32, "s", "sss"),
        "fmul.legacy" => (v_mul_legacy_f32, "s", "ss"),
        "fmad.ftz" => (v_mad_f32, "s", "sss"),
        "trig.preop" => (v_trig_preop_f64, "d", "dw"),
        _ => return None,
    })
}

/// Scalar instructions whose first argument, if any, is their immediate.
fn scalar_instruction(name: &str) -> Option<(Opcode, &'static str, &'static str)> {
    Some(match name {
        "s.barrier" => (s_barrier, "-", ""),
        "s.dcache.inv" => (s_dcache_inv, "-", ""),
        "s.dcache.inv.vol" => (s_dcache_inv_vol, "-", ""),
        "s.dcache.wb" => (s_dcache_wb, "-", ""),
        "buffer.wbinvl1" => (buffer_wbinvl1, "-", ""),
        "buffer.wbinvl1.vol" => (buffer_wbinvl1_vol, "-", ""),
        "s.memtime" => (s_memtime, "l", ""),
        "s.memrealtime" => (s_memrealtime, "l", ""),
        "s.getpc" => (s_getpc_b64, "l", ""),
        "s.waitcnt" => (s_waitcnt, "-", "k"),
        "s.sleep" => (s_sleep, "-", "k"),
        "s.nop" => (s_nop, "-", "k"),
        "s.setprio" => (s_setprio, "-", "k"),
        "s.sethalt" => (s_sethalt, "-", "k"),
        "s.getreg" => (s_getreg_b32, "w", "k"),
        "s.setreg" => (s_setreg_b32, "-", "kw"),
        "s.sendmsg" => (s_sendmsg, "-", "kw"),
        "s.sendmsghalt" => (s_sendmsghalt, "-", "kw"),
        "s.wait.loadcnt" => (s_wait_loadcnt, "-", "k"),
        "s.wait.storecnt" => (s_wait_storecnt, "-", "k"),
        "s.wait.dscnt" => (s_wait_dscnt, "-", "k"),
        "s.wait.kmcnt" => (s_wait_kmcnt, "-", "k"),
        "s.barrier.wait" => (s_barrier_wait, "-", "k"),
        "endpgm" => (s_endpgm, "-", ""),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// None for one that we do not know.
    pub(super) fn target_intrinsic(&mut self, site: &Site) -> Result<Option<Parts>> {
        let name = &site.name["amdgcn.".len()..];
        let (result_bits, first_type) = (self.types.element_bits(site.instruction.ty), self.argument_type(site, 0));
        let float = self.types.float(first_type).unwrap_or(Float::Single);
        if let Some(input) = Input::read_by(name) {
            let letter = if name.ends_with(".ptr") && result_bits == 64 {
                "p"
            } else {
                ["w", "l"][usize::from(input.words() - 1)]
            };
            return self.map_elements(site, (letter, ""), |this, _| this.input(input));
        }
        if let Some((opcodes, result, arguments)) = float_instruction(name) {
            let index = [Float::Half, Float::Single, Float::Double].iter().position(|&known| known == float);
            let Some(opcode) = index.and_then(|index| opcodes[index]) else { return Ok(None) };
            return self.map_elements(site, (result, arguments), |this, x| Ok(this.b.vector(opcode, x)));
        }
        if let Some((opcode, result, arguments)) = plain_instruction(name) {
            // Some have overloads for other types, which are valid but are not this instruction.
            if self.check_signature(site, result, arguments).is_err() {
                return Ok(None);
            }
            return self.map_elements(site, (result, arguments), |this, x| Ok(this.b.vector(opcode, x)));
        }
        if let Some((opcode, result, arguments)) = scalar_instruction(name) {
            self.check_signature(site, result, arguments)?;
            let operands: Arguments =
                site.arguments.iter().skip(1).map(|&argument| self.scalar(argument)).collect::<Result<_>>()?;
            let value = self.b.effect(opcode, self.constant_argument(site, 0) as u16, &operands);
            return Ok(Some(if result == "-" { Parts::new() } else { smallvec![value] }));
        }
        match name {
            "wavefrontsize" => self.map_elements(site, ("w", ""), |this, _| Ok(this.b.word(this.machine.wave_size))),
            "groupstaticsize" if self.root.is_kernel => {
                self.map_elements(site, ("w", ""), |this, _| Ok(this.b.word(this.plan.lds.static_size(this.global))))
            }
            "is.shared" | "is.private" if self.types.space(first_type) == Some(Space::FLAT) => {
                self.map_elements(site, ("b", "p"), |this, x| {
                    let aperture = this.aperture(if name == "is.shared" { Space::LOCAL } else { Space::PRIVATE })?;
                    let high = this.b.extract(x[0], 1);
                    Ok(this.b.compare(Predicate::Eq, high, aperture))
                })
            }
            // These only keep instructions from moving.
            "wave.barrier" | "sched.barrier" | "sched.group.barrier" | "iglp.opt" => {
                self.check_signature(site, "-", &"k".repeat(site.arguments.len()))?;
                self.wait(WaitCount::NONE);
                Ok(Some(Parts::new()))
            }
            "s.sendmsg.rtn" if matches!(result_bits, 32 | 64) => {
                self.check_signature(site, "n", "k")?;
                let opcode = if result_bits == 32 { s_sendmsg_rtn_b32 } else { s_sendmsg_rtn_b64 };
                Ok(Some(smallvec![self.b.effect(opcode, self.constant_argument(site, 0) as u16 & 0xff, &[])]))
            }
            "s.barrier.signal" => {
                self.check_signature(site, "-", "k")?;
                let barrier = self.scalar(site.arguments[0])?;
                self.b.effect(s_barrier_signal, 0, &[barrier]);
                Ok(Some(Parts::new()))
            }
            _ if let Some(parts) = self.product_intrinsic(name, site)? => Ok(Some(parts)),
            "ldexp" => self.ldexp(site, float),
            "frexp.exp" => self.map_elements(site, ("N", "F"), |this, x| {
                let exponent = this.exponent_of(float, x[0]);
                Ok(this.resize(exponent, 32, result_bits, true))
            }),
            "div.scale" if float.bits() >= 32 && !self.types.is_vector(first_type) => {
                self.check_signature(site, "Fb", "FFk")?;
                let (top, bottom) = (self.scalar(site.arguments[0])?, self.scalar(site.arguments[1])?);
                let chosen = if self.constant_argument(site, 2) == 1 { top } else { bottom };
                let (scaled, needs_scaling_back) = self.scale_for_division(float, chosen, bottom, top);
                Ok(Some(smallvec![scaled, needs_scaling_back]))
            }
            "cvt.pkrtz" if result_bits == 16 && self.types.bits(site.instruction.ty) == 32 => {
                self.check_signature(site, "F", "ss")?;
                let operands = [self.scalar(site.arguments[0])?, self.scalar(site.arguments[1])?];
                let packed = self.b.vector(v_cvt_pkrtz_f16_f32, &operands);
                Ok(Some(self.unpack(site.instruction.ty, &[packed])))
            }
            _ => self.cross_lane_intrinsic(name, site),
        }
    }

    pub(super) fn cycles(&mut self) -> Value {
        let mut read = |register, width| {
            self.b.effect(s_getreg_b32, HardwareField { register, offset: 0, width }.to_simm16(), &[])
        };
        match self.machine.cycle_counter() {
            CycleCounter::ShortRegister => {
                let low = read(HardwareField::SHADER_CYCLES, 20);
                self.b.pad(low, Width::PAIR)
            }
            // If the high half changes in between, the low one has just passed 0.
            CycleCounter::RegisterPair => {
                let halves = [HardwareField::SHADER_CYCLES_HIGH, HardwareField::SHADER_CYCLES];
                let [before, low, high] = [0, 1, 0].map(|half| read(halves[half], 32));
                let (is_whole, zero) = (self.b.compare(Predicate::Eq, before, high), self.b.word(0));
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
            false => self.b.effect(s_memrealtime, 0, &[]),
        }
    }

    /// An argument that the signature has shown to be constant; 0 if there is none.
    fn constant_argument(&self, site: &Site, index: usize) -> u64 {
        site.arguments.get(index).and_then(|&argument| self.module.bits_of(argument)).unwrap_or(0)
    }

    fn cross_lane_intrinsic(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        let (result_bits, first_type) = (self.types.element_bits(site.instruction.ty), self.argument_type(site, 0));
        let ballot = |this: &mut Self, condition: Value| {
            let mask = this.b.ballot(condition);
            Ok(this.resize(mask, 64, result_bits, false))
        };
        // LLVM numbers float predicates from 0 and integer ones from 32, in the order of their keywords.
        let predicate = |keywords: &'static str, first: u64| {
            keywords.split(' ').nth(self.constant_argument(site, 2).checked_sub(first)? as usize)
        };
        match name {
            "ballot" => self.map_elements(site, ("n", "b"), |this, x| ballot(this, x[0])),
            "icmp" if self.types.is_int(first_type) => {
                let predicate =
                    predicate("eq ne ugt uge ult ule sgt sge slt sle", 32).and_then(Predicate::from_keyword);
                let (Some(predicate), bits) = (predicate, self.types.element_bits(first_type)) else { return Ok(None) };
                self.map_elements(site, ("n", "TTk"), |this, x| {
                    let condition = this.compare_integers(predicate, bits, x[0], x[1]);
                    ballot(this, condition)
                })
            }
            "fcmp" => {
                let predicate = predicate("oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une", 1);
                let Some(predicate) = predicate.and_then(FloatPredicate::from_keyword) else { return Ok(None) };
                self.map_elements(site, ("n", "FFk"), |this, x| {
                    let condition = this.compare_floats(predicate, this.float_of(first_type), x[0], x[1]);
                    ballot(this, condition)
                })
            }
            "ds.bpermute" | "ds.permute" => {
                let opcode = if name == "ds.permute" { ds_permute_b32 } else { ds_bpermute_b32 };
                self.map_elements(site, ("w", "ww"), |this, x| Ok(this.b.emit(Op::Permute(opcode, 0), Width::WORD, x)))
            }
            "ds.swizzle" => {
                let op = Op::Permute(ds_swizzle_b32, self.constant_argument(site, 1) as u16);
                self.map_elements(site, ("w", "wk"), |this, x| Ok(this.b.emit(op, Width::WORD, &x[..1])))
            }
            "inverse.ballot" if self.types.element_bits(first_type) == self.machine.wave_size => {
                self.map_elements(site, ("b", "n"), |this, x| {
                    let (all, zero) = (this.b.word(u32::MAX), this.b.word(0));
                    let lane = [v_mbcnt_lo_u32_b32, v_mbcnt_hi_u32_b32]
                        .into_iter()
                        .fold(zero, |below, opcode| this.b.vector(opcode, &[all, below]));
                    let bits = this.b.shr(x[0], lane);
                    Ok(this.resize(bits, this.machine.wave_size, 1, false))
                })
            }
            "readfirstlane" => self.word_by_word(site, "T", Op::ReadFirstLane, &[0]),
            "readlane" => self.word_by_word(site, "Tw", Op::ReadLane, &[0, 1]),
            "writelane" => self.word_by_word(site, "TwT", Op::WriteLane, &[0, 1, 2]),
            "permlane64" => self.word_by_word(site, "T", Op::PermuteLanes(v_permlane64_b32, 0), &[0, 0]),
            "permlane16" | "permlanex16" => {
                let opcode = if name == "permlane16" { v_permlane16_b32 } else { v_permlanex16_b32 };
                let flags = self.constant_argument(site, 4) & 1 | (self.constant_argument(site, 5) & 1) << 1;
                self.word_by_word(site, "TTwwkk", Op::PermuteLanes(opcode, flags as u8), &[0, 1, 2, 3])
            }
            "mov.dpp8" => {
                let [low, middle, high, ..] = self.constant_argument(site, 1).to_le_bytes();
                let control = DppControl::Eight([low, middle, high]);
                self.word_by_word(
                    site,
                    "Tk",
                    Op::Dpp { control, row_mask: 15, bank_mask: 15, bound_ctrl: false },
                    &[0, 0],
                )
            }
            "update.dpp" | "mov.dpp" => {
                let (signature, source) = if name == "update.dpp" { ("TTkkkk", 1) } else { ("Tkkkk", 0) };
                self.check_signature(site, "T", signature)?;
                let [control, row_mask, bank_mask, bound_ctrl] =
                    [1, 2, 3, 4].map(|index| self.constant_argument(site, source + index));
                let Some(control) = DppControl::from_code(control as u32) else {
                    return invalid(self.location(), format!("{control:#x} is not a DPP control on this processor"));
                };
                let (row_mask, bank_mask) = (row_mask as u8 & 15, bank_mask as u8 & 15);
                self.word_by_word(
                    site,
                    signature,
                    Op::Dpp { control, row_mask, bank_mask, bound_ctrl: bound_ctrl != 0 },
                    &[0, source],
                )
            }
            _ => Ok(None),
        }
    }

    /// Applies `op` to each word of a value of any type. An operand of a single word, a lane number, serves for all.
    fn word_by_word(&mut self, site: &Site, signature: &str, op: Op, operands: &[usize]) -> Result<Option<Parts>> {
        self.check_signature(site, "T", signature)?;
        let ty = site.instruction.ty;
        if self.types.bits(ty) == 0 {
            return Ok(None);
        }
        let mut packed = Vec::new();
        for &index in operands {
            let parts = self.parts(site.arguments[index])?;
            packed.push(self.pack(self.type_of(site.arguments[index]), &parts));
        }
        let word = |index: usize| {
            let arguments: Arguments = packed.iter().map(|words| words[index.min(words.len() - 1)]).collect();
            self.b.emit(op, Width::WORD, &arguments)
        };
        let words: Arguments = (0..packed[0].len()).map(word).collect();
        Ok(Some(self.unpack(ty, &words)))
    }
}
