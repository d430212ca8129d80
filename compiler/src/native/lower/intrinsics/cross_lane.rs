//! The `llvm.amdgcn.*` intrinsics that read other lanes.

use smallvec::smallvec;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{FloatPredicate, Predicate, Rmw};
use wavekit_isa::Opcode::*;
use wavekit_isa::{DppControl, Faults};

use super::Site;
use super::signature::TypeRule::{self, *};
use crate::native::abi::Input;
use crate::native::lir::{Arguments, Op, Value, Width};
use crate::native::lower::{Lowering, Parts};

/// A DPP mask that enables all four rows, or all four banks.
const ALL_FOUR: u8 = 0b1111;

impl Lowering<'_> {
    pub(super) fn cross_lane_intrinsic(
        &mut self,
        name: &str,
        site: &Site,
    ) -> Result<Option<Parts>> {
        let result_bits = self.types.element_bits(site.instruction.ty);
        let first_type = self.argument_type(site, 0);
        let ballot = |this: &mut Self, condition: Value| {
            let mask = this.b.ballot(condition);
            Ok(this.resize(mask, 64, result_bits, false))
        };
        // LLVM numbers float predicates from 0 and integer ones from 32, in the order of their
        // keywords. Any other number gives poison.
        let predicate = |keywords: &'static str, first: u64| {
            keywords
                .split(' ')
                .nth(self.constant_argument(site, 2).checked_sub(first)? as usize)
        };
        match name {
            "ballot" => self.map_elements(site, Int, &[I1], |this, x| ballot(this, x[0])),
            _ if let Some(operation) = name.strip_prefix("wave.reduce.") => {
                self.reduce_wave(site, operation)
            }
            "wave.shuffle" => self.shuffle_wave(site),
            "icmp" if self.types.is_int(first_type) || self.types.space(first_type).is_some() => {
                let predicate = predicate("eq ne ugt uge ult ule sgt sge slt sle", 32)
                    .and_then(Predicate::from_keyword);
                let (Some(predicate), bits) = (predicate, self.types.element_bits(first_type))
                else {
                    return Ok(Some(self.undefined_result(site)));
                };
                self.map_elements(site, Int, &[Same, Same, Immediate], |this, x| {
                    let condition = this.compare_integers(predicate, bits, x[0], x[1]);
                    ballot(this, condition)
                })
            }
            "fcmp" => {
                let predicate =
                    predicate("oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une", 1);
                let Some(predicate) = predicate.and_then(FloatPredicate::from_keyword) else {
                    return Ok(Some(self.undefined_result(site)));
                };
                self.map_elements(site, Int, &[Floats, Floats, Immediate], |this, x| {
                    let condition =
                        this.compare_floats(predicate, this.float_of(first_type), x[0], x[1]);
                    ballot(this, condition)
                })
            }
            "ds.bpermute" | "ds.permute" | "ds.bpermute.fi.b32" => {
                let opcode = match name {
                    "ds.permute" => ds_permute_b32,
                    "ds.bpermute" => ds_bpermute_b32,
                    _ => ds_bpermute_fi_b32,
                };
                self.map_elements(site, I32, &[I32, I32], |this, x| {
                    Ok(this.b.emit(Op::Permute(opcode, 0), Width::WORD, x))
                })
            }
            "ds.swizzle" => {
                let op = Op::Permute(ds_swizzle_b32, self.constant_argument(site, 1) as u16);
                self.map_elements(site, I32, &[I32, Immediate], |this, x| {
                    Ok(this.b.emit(op, Width::WORD, &x[..1]))
                })
            }
            "inverse.ballot" if self.types.element_bits(first_type) == self.machine.wave_size => {
                self.map_elements(site, I1, &[Int], |this, x| {
                    let lane = this.lane_id();
                    let bits = this.b.shr(x[0], lane);
                    Ok(this.resize(bits, this.machine.wave_size, 1, false))
                })
            }
            "set.inactive" => self.word_by_word(site, &[Same, Same], Op::SetInactive, &[0, 1]),
            "wwm" | "strict.wwm" => self.word_by_word(site, &[Same], Op::WholeWave, &[0]),
            "readfirstlane" => self.word_by_word(site, &[Same], Op::ReadFirstLane, &[0]),
            "readlane" => self.word_by_word(site, &[Same, I32], Op::ReadLane, &[0, 1]),
            "writelane" => self.word_by_word(site, &[Same, I32, Same], Op::WriteLane, &[0, 1, 2]),
            "permlane64" => self.word_by_word(
                site,
                &[Same],
                Op::PermuteLanes(v_permlane64_b32, 0),
                &[0, 0],
            ),
            "permlane16" | "permlanex16" => {
                let opcode = if name == "permlane16" {
                    v_permlane16_b32
                } else {
                    v_permlanex16_b32
                };
                let op = Op::PermuteLanes(opcode, self.permute_flags(site, 4));
                let rules = [Same, Same, I32, I32, Immediate, Immediate];
                self.word_by_word(site, &rules, op, &[0, 1, 2, 3])
            }
            "permlane16.var" | "permlanex16.var" => {
                let opcode = if name == "permlane16.var" {
                    v_permlane16_var_b32
                } else {
                    v_permlanex16_var_b32
                };
                let op = Op::PermuteLanes(opcode, self.permute_flags(site, 3));
                self.word_by_word(
                    site,
                    &[Same, Same, I32, Immediate, Immediate],
                    op,
                    &[0, 1, 2],
                )
            }
            "permlane16.swap" | "permlane32.swap" => {
                let opcode = if name == "permlane16.swap" {
                    v_permlane16_swap_b32
                } else {
                    v_permlane32_swap_b32
                };
                let op = Op::SwapLanes(opcode, self.permute_flags(site, 2));
                self.map_to_pairs(
                    site,
                    [I32, I32],
                    &[I32, I32, Immediate, Immediate],
                    |this, x| {
                        let first = this.b.emit(op, Width::WORD, &x[..2]);
                        (first, this.b.emit(Op::Result(1), Width::WORD, &[first]))
                    },
                )
            }
            "mov.dpp8" => {
                let [low, middle, high, ..] = self.constant_argument(site, 1).to_le_bytes();
                let control = DppControl::Eight([low, middle, high]);
                self.word_by_word(
                    site,
                    &[Same, Immediate],
                    Op::Dpp {
                        control,
                        row_mask: ALL_FOUR,
                        bank_mask: ALL_FOUR,
                        bound_ctrl: false,
                    },
                    &[0, 0],
                )
            }
            "update.dpp" | "mov.dpp" => {
                // Only the first takes an old value before its source.
                let rules = [Same, Same, Immediate, Immediate, Immediate, Immediate];
                let (signature, source) = if name == "update.dpp" {
                    (&rules[..], 1)
                } else {
                    (&rules[1..], 0)
                };
                self.check_signature(site, &[Same], signature)?;
                let [control, row_mask, bank_mask, bound_ctrl] =
                    [1, 2, 3, 4].map(|index| self.constant_argument(site, source + index));
                let Some(control) = DppControl::from_code(control as u32) else {
                    return invalid(
                        self.location(),
                        format!("{control:#x} is not a DPP control on this processor"),
                    );
                };
                let row_mask = row_mask as u8 & ALL_FOUR;
                let bank_mask = bank_mask as u8 & ALL_FOUR;
                self.word_by_word(
                    site,
                    signature,
                    Op::Dpp {
                        control,
                        row_mask,
                        bank_mask,
                        bound_ctrl: bound_ctrl != 0,
                    },
                    &[0, source],
                )
            }
            _ => Ok(None),
        }
    }

    /// `fi` and `bound_ctrl`, from the argument `first` on, as `op_sel` has them.
    fn permute_flags(&self, site: &Site, first: usize) -> u8 {
        let fetches_inactive = self.constant_argument(site, first) & 1;
        let bound_ctrl = self.constant_argument(site, first + 1) & 1;
        (fetches_inactive | bound_ctrl << 1) as u8
    }

    fn lane_id(&mut self) -> Value {
        let all = self.b.word(u32::MAX);
        let zero = self.b.word(0);
        [v_mbcnt_lo_u32_b32, v_mbcnt_hi_u32_b32]
            .into_iter()
            .fold(zero, |below, opcode| self.b.vector(opcode, &[all, below]))
    }

    /// Runs `step` on each active lane's number in turn, from the lowest, with what the last step gave.
    fn fold_lanes(
        &mut self,
        start: Value,
        step: impl FnOnce(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let always = self.b.truth(true);
        let active = self.b.ballot(always);
        let has_more = |this: &mut Self, [lanes, _]: [Value; 2]| {
            this.b.with(Op::Compare(Predicate::Ne), lanes, 0)
        };
        let [_, result] = self.repeat_while([active, start], has_more, |this, [lanes, so_far]| {
            let lane = this.count_bits(Op::TrailingZeros, 64, lanes);
            let below = this.b.with(Op::Sub, lanes, 1);
            [this.b.and(lanes, below), step(this, so_far, lane)]
        });
        result
    }

    fn read_lane(&mut self, value: Value, lane: Value) -> Value {
        let words = self.b.words(value).into_iter();
        let words: Arguments = words
            .map(|word| self.b.emit(Op::ReadLane, Width::WORD, &[word, lane]))
            .collect();
        self.b.collect(&words)
    }

    /// Combines the values of the active lanes. The second argument is a hint at how.
    fn reduce_wave(&mut self, site: &Site, operation: &str) -> Result<Option<Parts>> {
        let ty = site.instruction.ty;
        let bits = self.types.element_bits(ty);
        let float = |value: f64| self.types.float(ty).map(|float| float.encode(value));
        let sign = 1 << (bits.clamp(1, 64) - 1);
        let start = match operation {
            "add" | "sub" | "or" | "xor" | "umax" => Some(0),
            "and" | "umin" => Some(u64::MAX),
            "min" => Some(sign - 1),
            "max" => Some(sign),
            "fadd" => float(-0.0),
            "fsub" => float(0.0),
            "fmin" | "fmax" => float(f64::NAN),
            _ => None,
        };
        let (Some(start), Some(op)) = (start, Rmw::from_keyword(operation)) else {
            return Ok(None);
        };
        let rule = if operation.starts_with('f') {
            Floats
        } else {
            Ints
        };
        self.check_signature(site, &[rule], &[rule, Immediate])?;
        if bits > 64 || self.types.is_vector(ty) {
            return Ok(None);
        }
        let value = self.scalar(site.arguments[0])?;
        let is_idempotent = matches!(operation, "and" | "or" | "min" | "max" | "umin" | "umax");
        if is_idempotent && self.is_plainly_uniform(value) {
            return Ok(Some(smallvec![value]));
        }
        let start = self.b.constant(self.b.width(value), start);
        let result = self.fold_lanes(start, |this, so_far, lane| {
            let term = this.read_lane(value, lane);
            this.modify(op, ty, so_far, term)
        });
        Ok(Some(smallvec![result]))
    }

    /// Whether it is a constant or a kernel's argument. Uniformity is worked out only later.
    fn is_plainly_uniform(&self, value: Value) -> bool {
        let node = &self.b.function[value];
        match node.op {
            Op::Load(_) => self.b.function[node.arguments[0]].op == Op::Input(Input::Arguments),
            op => op.is_blockless(),
        }
    }

    /// Gives each lane the value of the lane that it names.
    fn shuffle_wave(&mut self, site: &Site) -> Result<Option<Parts>> {
        self.check_signature(site, &[Same], &[Same, I32])?;
        let value = self.argument_of_width(site, 0, Width::WORD)?;
        let wanted = self.scalar(site.arguments[1])?;
        let reaches_all = self.machine.has(ds_bpermute_b32)
            && (self.machine.wave_size == 32 || !self.machine.has_fault(Faults::HALF_WAVE_PERMUTE));
        let result = if reaches_all {
            let address = self.b.with(Op::Mul, wanted, 4);
            self.b.emit(
                Op::Permute(ds_bpermute_b32, 0),
                Width::WORD,
                &[address, value],
            )
        } else {
            self.fold_lanes(value, |this, so_far, lane| {
                let offered = this.read_lane(value, lane);
                let is_wanted = this.b.compare(Predicate::Eq, wanted, lane);
                this.b.select(is_wanted, offered, so_far)
            })
        };
        self.unpacked_result(site, result)
    }

    /// Applies `op` to each word of a value of any type. An operand of a single word, a lane
    /// number, serves for all.
    fn word_by_word(
        &mut self,
        site: &Site,
        signature: &[TypeRule],
        op: Op,
        operands: &[usize],
    ) -> Result<Option<Parts>> {
        self.check_signature(site, &[Same], signature)?;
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
            let arguments: Arguments = packed
                .iter()
                .map(|words| words[index.min(words.len() - 1)])
                .collect();
            self.b.emit(op, Width::WORD, &arguments)
        };
        let words: Arguments = (0..packed[0].len()).map(word).collect();
        Ok(Some(self.unpack(ty, &words)))
    }
}
