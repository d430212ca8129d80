//! The `llvm.amdgcn.*` intrinsics that read other lanes.

use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{FloatPredicate, Predicate};
use wavekit_isa::DppControl;
use wavekit_isa::Opcode::*;

use super::Site;
use super::signature::TypeRule::{self, *};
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
        // keywords.
        let predicate = |keywords: &'static str, first: u64| {
            keywords
                .split(' ')
                .nth(self.constant_argument(site, 2).checked_sub(first)? as usize)
        };
        match name {
            "ballot" => self.map_elements(site, Int, &[I1], |this, x| ballot(this, x[0])),
            "icmp" if self.types.is_int(first_type) => {
                let predicate = predicate("eq ne ugt uge ult ule sgt sge slt sle", 32)
                    .and_then(Predicate::from_keyword);
                let (Some(predicate), bits) = (predicate, self.types.element_bits(first_type))
                else {
                    return Ok(None);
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
                    return Ok(None);
                };
                self.map_elements(site, Int, &[Floats, Floats, Immediate], |this, x| {
                    let condition =
                        this.compare_floats(predicate, this.float_of(first_type), x[0], x[1]);
                    ballot(this, condition)
                })
            }
            "ds.bpermute" | "ds.permute" => {
                let opcode = if name == "ds.permute" {
                    ds_permute_b32
                } else {
                    ds_bpermute_b32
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
                    let all = this.b.word(u32::MAX);
                    let zero = this.b.word(0);
                    let lane = [v_mbcnt_lo_u32_b32, v_mbcnt_hi_u32_b32]
                        .into_iter()
                        .fold(zero, |below, opcode| this.b.vector(opcode, &[all, below]));
                    let bits = this.b.shr(x[0], lane);
                    Ok(this.resize(bits, this.machine.wave_size, 1, false))
                })
            }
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
                let fetches_inactive = self.constant_argument(site, 4) & 1;
                let bound_ctrl = self.constant_argument(site, 5) & 1;
                let op_sel = fetches_inactive | bound_ctrl << 1;
                self.word_by_word(
                    site,
                    &[Same, Same, I32, I32, Immediate, Immediate],
                    Op::PermuteLanes(opcode, op_sel as u8),
                    &[0, 1, 2, 3],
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
