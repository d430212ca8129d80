//! The steps before and after a vector instruction's own work.

use super::Lowering;
use super::chunks::{chunks, rule_out};
use super::float::{flushed, is_nan};
use crate::jit::x86::{Doubles, Floats, Vector};
use crate::state::Mode;
use crate::uop::{ModifierOp, Uop};
use wavekit_isa::Type;

impl Lowering<'_> {
    pub(super) fn modifier(&mut self, operation: ModifierOp, uop: &Uop) -> Option<()> {
        match operation {
            ModifierOp::Extract(field) => {
                chunks!(self, uop, |a: Vector| a >> field.offset
                    & field.extract(u32::MAX))
            }
            ModifierOp::ExtractSigned(field) => {
                chunks!(self, uop, |a: Vector| (a >> field.offset)
                    .sign_extended(field.width))
            }
            ModifierOp::Insert(field) => chunks!(self, uop, |new: Vector, old: Vector| {
                new << field.offset & field.mask() | old & !field.mask()
            }),
            ModifierOp::Sign(bits) => chunks!(self, uop, |a: Vector| a & !bits.clear ^ bits.flip),
            ModifierOp::Sign64(bits) => {
                let [clear, flip] = [bits.clear, bits.flip].map(|high| u64::from(high) << 32);
                chunks!(self, uop, |a: Doubles| a.with_bits(!clear, flip))
            }
            ModifierOp::Widen => {
                rule_out!(self, uop, |a: Vector| is_nan(Floats::from_halves(a)))?;
                chunks!(self, uop, |a: Vector| Floats::from_halves(a))
            }
            ModifierOp::Narrow => chunks!(self, uop, |a: Floats| a.to_halves()),
            ModifierOp::Flush(Type::F32) => chunks!(self, uop, |a: Floats| flushed(a)),
            ModifierOp::Clamp(Type::F32) if self.site.mode.contains(Mode::DX10_CLAMP) => {
                chunks!(self, uop, |a: Floats| a
                    .max_or(a.like(0.0))
                    .min_or(a.like(1.0)))
            }
            _ => None,
        }
    }
}
