//! The intrinsics that read and set how floats are rounded.
//!
//! The mode register has two bits for the rounding of f32, and two for that of f16 and f64. C has
//! one mode for all types, which it numbers differently. LLVM numbers the twelve pairs of different
//! modes from 8.

use smallvec::smallvec;
use wavekit_ir::error::Result;
use wavekit_ir::{self as ir, ConstantKind, Float, Predicate};
use wavekit_isa::HardwareField;
use wavekit_isa::Opcode::{s_getreg_b32, s_setreg_b32};

use super::Site;
use super::signature::TypeRule::*;
use crate::native::lir::{Op, Value, Width};
use crate::native::lower::{Lowering, Parts};

const fn field(register: u8, width: u8) -> HardwareField {
    HardwareField {
        register,
        offset: 0,
        width,
    }
}

const ROUNDING: HardwareField = field(HardwareField::MODE, 4);
/// LLVM's floating-point environment is these two, as the halves of a pair.
const MODES: HardwareField = field(HardwareField::MODE, 23);
const EXCEPTIONS: HardwareField = field(HardwareField::TRAP_STATUS, 5);
/// Those of `MODES` that concern floats: rounding, denormals, clamping, IEEE and the traps.
const FLOAT_MODE_BITS: u64 = 0x7_f3ff;

/// LLVM's names, in the hardware's order.
const DIRECTIONS: [&str; 4] = [
    "round.tonearest",
    "round.upward",
    "round.downward",
    "round.towardzero",
];

/// C has four modes. LLVM's numbers for the others come after a gap of four.
const STANDARD_MODES: u64 = 4;
const GAP: u64 = 4;

/// LLVM's number for a value of `ROUNDING`, with the gap closed.
fn mode_number(rounding: u64) -> u64 {
    let single = rounding % 4;
    let other = rounding / 4;
    match other.cmp(&single) {
        std::cmp::Ordering::Equal => (single + 1) % STANDARD_MODES,
        std::cmp::Ordering::Less => STANDARD_MODES + 3 * single + other,
        std::cmp::Ordering::Greater => STANDARD_MODES + 3 * single + other - 1,
    }
}

impl Lowering<'_> {
    /// None for another intrinsic.
    pub(super) fn mode_intrinsic(&mut self, site: &Site) -> Result<Option<Parts>> {
        let value = match site.name {
            "get.rounding" => {
                self.check_signature(site, &[I32], &[])?;
                let rounding = self.read_field(ROUNDING);
                let number = self.look_up(
                    rounding,
                    (0..16).map(|rounding| (rounding, mode_number(rounding))),
                );
                let is_standard = self
                    .b
                    .with(Op::Compare(Predicate::Ult), number, STANDARD_MODES);
                let beyond = self.b.with(Op::Add, number, GAP);
                self.b.select(is_standard, number, beyond)
            }
            "set.rounding" => {
                self.check_signature(site, &[Void], &[I32])?;
                let number = self.scalar(site.arguments[0])?;
                let closed = self.b.with(Op::Sub, number, GAP);
                let number = self.b.min(number, closed);
                let rounding = self.look_up(
                    number,
                    (0..16).map(|rounding| (mode_number(rounding), rounding)),
                );
                self.write_field(ROUNDING, rounding);
                return Ok(Some(Parts::new()));
            }
            "get.fpmode" => {
                self.check_signature(site, &[I32], &[])?;
                let modes = self.read_field(MODES);
                self.b.with(Op::And, modes, FLOAT_MODE_BITS)
            }
            "get.fpenv" => {
                self.check_signature(site, &[I64], &[])?;
                let halves = [MODES, EXCEPTIONS].map(|field| self.read_field(field));
                self.b.collect(&halves)
            }
            "set.fpenv" => {
                self.check_signature(site, &[Void], &[I64])?;
                let both = self.scalar(site.arguments[0])?;
                let (modes, exceptions) = self.b.halves(both);
                self.write_field(MODES, modes);
                self.write_field(EXCEPTIONS, exceptions);
                return Ok(Some(Parts::new()));
            }
            "fptrunc.round" => return self.rounded_truncation(site),
            _ => return Ok(None),
        };
        Ok(Some(smallvec![value]))
    }

    fn read_field(&mut self, field: HardwareField) -> Value {
        self.b.effect(s_getreg_b32, field.to_simm16(), &[])
    }

    fn write_field(&mut self, field: HardwareField, value: Value) {
        self.b.effect(s_setreg_b32, field.to_simm16(), &[value]);
    }

    /// The value for `key`, in a table whose keys and values are below 16.
    fn look_up(&mut self, key: Value, entries: impl Iterator<Item = (u64, u64)>) -> Value {
        let table = entries.map(|(key, value)| value << (4 * key)).sum();
        let table = self.b.constant(Width::PAIR, table);
        let position = self.b.with(Op::Mul, key, 4);
        let entry = self.b.shr(table, position);
        let entry = self.b.extract(entry, 0);
        self.extend(entry, 4, false)
    }

    fn rounded_truncation(&mut self, site: &Site) -> Result<Option<Parts>> {
        self.check_signature(site, &[Floats], &[Any, Any])?;
        let from = self.argument_type(site, 0);
        let to = site.instruction.ty;
        let direction = DIRECTIONS
            .iter()
            .position(|&name| Some(name) == self.text_argument(site, 1));
        let floats = [from, to].map(|ty| self.types.float(ty));
        let (Some(direction), [Some(wide), Some(narrow)]) = (direction, floats) else {
            return Ok(None);
        };
        if !matches!(
            (wide, narrow),
            (Float::Single, Float::Half) | (Float::Double, Float::Single)
        ) || self.types.element_count(from) != self.types.element_count(to)
        {
            return Ok(None);
        }
        let before = self.read_field(ROUNDING);
        let for_both = self.b.word(direction as u32 * 0b0101);
        self.write_field(ROUNDING, for_both);
        let parts = self.for_each_element(to, &site.arguments[..1], |this, x| {
            Ok(this.convert_float(x[0], wide, narrow))
        })?;
        self.write_field(ROUNDING, before);
        Ok(Some(parts))
    }

    /// An argument that is a metadata string.
    pub(super) fn text_argument(&self, site: &Site, index: usize) -> Option<&str> {
        let &ir::Value::Constant(constant) = site.arguments.get(index)? else {
            return None;
        };
        match &self.module.constants[constant].kind {
            ConstantKind::Metadata(ir::Metadata::Text(text)) => Some(text),
            _ => None,
        }
    }
}
