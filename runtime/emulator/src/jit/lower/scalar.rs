//! The scalar ALU.

use super::Lowering;
use crate::jit::ir::{Comparison, Kind, Test};
use crate::jit::x86::Integer;
use crate::state::{Location, SINK_SCALAR};
use crate::uop::{Compared, ScalarOp, Source, Uop};
use wavekit_isa::{Condition, Opcode, Register};

/// What an instruction does to SCC.
enum Scc<'a> {
    Kept,
    IfNotZero,
    If(Test),
    /// 0 or 1.
    Bit(Integer<'a>),
}

impl<'a> Lowering<'a> {
    pub(super) fn scalar(&mut self, operation: ScalarOp, uop: &Uop) -> Option<()> {
        let builder = self.builder;
        let registers = &mut self.registers;
        let mut word = |position: usize| registers.uniform(&uop.sources[position], Kind::B32);
        let (value, scc) = match operation {
            ScalarOp::Alu(opcode) => return self.scalar_alu(opcode, uop),
            ScalarOp::Compare { condition, ty } => {
                let test = compare(condition, ty, word(0), word(1))?;
                (None, Scc::If(test))
            }
            ScalarOp::AndMasks => {
                let [a, b] = [0, 1].map(|position| registers.mask_bits(&uop.sources[position]));
                (Some(a & b), Scc::Kept)
            }
            ScalarOp::ReadFlag(flag) => {
                (Some(builder.flag(registers.flag(flag)).wide()), Scc::Kept)
            }
            ScalarOp::Extract(field) => {
                let value = word(0) >> field.offset & u64::from(field.extract(u32::MAX));
                (Some(value), Scc::Kept)
            }
            _ => return None,
        };
        self.finish_scalar(uop, value, scc);
        Some(())
    }

    fn finish_scalar(&mut self, uop: &Uop, value: Option<Integer<'a>>, scc: Scc<'a>) {
        let scc = match scc {
            Scc::Kept => None,
            Scc::IfNotZero => value.map(|value| self.builder.flag(!value.equals(0))),
            Scc::If(test) => Some(self.builder.flag(test)),
            Scc::Bit(bit) => Some(bit),
        };
        if let Some(scc) = scc {
            self.registers.set_scc(scc);
        }
        if let Some(value) = value {
            let result = uop.result.map_or(SINK_SCALAR, Location::index);
            self.registers.set_scalar(result, value);
        }
    }

    #[rustfmt::skip]
    fn scalar_alu(&mut self, opcode: Opcode, uop: &Uop) -> Option<()> {
        use Opcode::*;
        let info = opcode.info();
        let kind_of = |ty: &wavekit_isa::Type| if ty.dwords(64) == 2 { Kind::B64 } else { Kind::B32 };
        // An immediate or the old result may follow the instruction's own sources.
        let result_kind = info.results().first().map_or(Kind::B32, kind_of);
        let [a, b] = [0, 1].map(|position| {
            let kind = info.sources().get(position).map_or(result_kind, kind_of);
            let source = uop.sources.get(position).unwrap_or(&Source::Constant(0));
            self.registers.uniform(source, kind)
        });
        if let Some(change) = exec_change(opcode) {
            let exec = self.registers.uniform(&Source::scalar(Register::EXEC.0), result_kind);
            let new = change(a, exec);
            self.registers.set_scalar(Register::EXEC.0, new);
            self.finish_scalar(uop, Some(exec), Scc::If(!new.equals(0)));
            return Some(());
        }

        let kept = |value| (Some(value), Scc::Kept);
        let tested = |value| (Some(value), Scc::IfNotZero);
        let only = |test| (None, Scc::If(test));
        let carried = |sum: Integer<'a>| (Some(sum.low()), Scc::Bit(sum.split()[1] & 1));
        let overflowed = |value, signs: Integer<'a>| (Some(value), Scc::Bit(signs >> 31));
        let chosen = |takes_a: Test| (Some(a.provided(takes_a, b)), Scc::If(takes_a));
        let shift_add = |by: u32| {
            let [sum, above] = ((a.wide() << by) + b.wide()).split();
            (Some(sum), Scc::If(!above.equals(0)))
        };
        let (value, scc) = match opcode {
            s_mov_b32 | s_movk_i32 | s_mov_b64 => kept(a),
            s_cselect_b32 | s_cselect_b64 => kept(a.provided(self.registers.scc().is_set(), b)),

            s_add_u32 => carried(a.wide() + b.wide()),
            s_sub_u32 => carried(a.wide() - b.wide()),
            s_addc_u32 => carried(a.wide() + b.wide() + self.registers.scc().wide()),
            s_subb_u32 => carried(a.wide() - b.wide() - self.registers.scc().wide()),
            s_add_i32 | s_addk_i32 => overflowed(a + b, (a ^ (a + b)) & (b ^ (a + b))),
            s_sub_i32 => overflowed(a - b, (a ^ b) & (a ^ (a - b))),
            s_lshl1_add_u32 => shift_add(1),
            s_lshl2_add_u32 => shift_add(2),
            s_lshl3_add_u32 => shift_add(3),
            s_lshl4_add_u32 => shift_add(4),
            s_min_i32 => chosen(a.is(Comparison::Less, b)),
            s_min_u32 => chosen(a.is(Comparison::Below, b)),
            s_max_i32 => chosen(!a.is(Comparison::LessOrEqual, b)),
            s_max_u32 => chosen(!a.is(Comparison::BelowOrEqual, b)),
            s_mul_i32 | s_mulk_i32 | s_mul_u64 => kept(a.times(b)),
            s_mul_hi_u32 => kept(a.wide().times(b.wide()).split()[1]),
            s_mul_hi_i32 => kept(a.wide_signed().times(b.wide_signed()).split()[1]),
            s_add_nc_u64 => kept(a + b),
            s_sub_nc_u64 => kept(a - b),

            s_not_b32 | s_not_b64 => tested(!a),
            s_and_b32 | s_and_b64 => tested(a & b),
            s_or_b32 | s_or_b64 => tested(a | b),
            s_xor_b32 | s_xor_b64 => tested(a ^ b),
            s_andn2_b32 | s_andn2_b64 => tested(a & !b),
            s_orn2_b32 | s_orn2_b64 => tested(a | !b),
            s_nand_b32 | s_nand_b64 => tested(!(a & b)),
            s_nor_b32 | s_nor_b64 => tested(!(a | b)),
            s_xnor_b32 | s_xnor_b64 => tested(!(a ^ b)),

            s_lshl_b32 | s_lshl_b64 => tested(a.shift_left(b)),
            s_lshr_b32 | s_lshr_b64 => tested(a.shift_right(b)),
            s_ashr_i32 | s_ashr_i64 => tested(a.shift_right_signed(b)),
            s_bfe_u32 => {
                let width = b.as_constant()? >> 16 & 0x7f;
                tested(a.shift_right(b) & !u64::MAX.unbounded_shl(width as u32))
            }
            s_sext_i32_i8 => kept((a << 24).shift_right_signed(a.like(24))),
            s_sext_i32_i16 => kept((a << 16).shift_right_signed(a.like(16))),
            s_bcnt1_i32_b32 | s_bcnt1_i32_b64 => tested(a.count_ones().low()),
            s_ff1_i32_b32 | s_ff1_i32_b64 => {
                let position = a.trailing_zeros().low();
                kept(position.provided(!a.equals(0), position.like(u64::MAX)))
            }
            s_bitcmp0_b32 | s_bitcmp0_b64 => only((a.shift_right(b) & 1).equals(0)),
            s_bitcmp1_b32 | s_bitcmp1_b64 => only((a.shift_right(b) & 1).equals(1)),
            s_cmp_eq_u64 => only(a.is(Comparison::Equal, b)),
            s_cmp_lg_u64 => only(!a.is(Comparison::Equal, b)),
            _ => return None,
        };
        self.finish_scalar(uop, value, scc);
        Some(())
    }
}

/// The new EXEC, from the source and the old one.
type ExecChange = for<'a> fn(Integer<'a>, Integer<'a>) -> Integer<'a>;

fn exec_change(opcode: Opcode) -> Option<ExecChange> {
    use Opcode::*;
    Some(match opcode {
        s_and_saveexec_b32 | s_and_saveexec_b64 => |mask, exec| mask & exec,
        s_or_saveexec_b32 | s_or_saveexec_b64 => |mask, exec| mask | exec,
        s_xor_saveexec_b32 | s_xor_saveexec_b64 => |mask, exec| mask ^ exec,
        s_andn2_saveexec_b32 | s_andn2_saveexec_b64 => |mask, exec| mask & !exec,
        _ => return None,
    })
}

fn compare(condition: Condition, ty: Compared, a: Integer, b: Integer) -> Option<Test> {
    let [less, less_or_equal] = match ty {
        Compared::I32 => [Comparison::Less, Comparison::LessOrEqual],
        Compared::U32 => [Comparison::Below, Comparison::BelowOrEqual],
        _ => return None,
    };
    // One that holds for a greater first side is the opposite of one that does not.
    let is_negated = condition.contains(Condition::GREATER);
    let holds = |one: Condition| condition.contains(one) != is_negated;
    let comparison = match (holds(Condition::LESS), holds(Condition::EQUAL)) {
        (true, true) => less_or_equal,
        (true, false) => less,
        (false, true) => Comparison::Equal,
        (false, false) => return None,
    };
    Some(Test {
        is_negated,
        ..a.is(comparison, b)
    })
}
