//! Two vector instructions in one, which GFX11 and later issue together in wave32 (VOPD).

use crate::{Dual, Form, Inline, Inst, Opcode, Operand, Register, Type};

/// The operations from this opcode on can only come second.
const FIRST_OF_SECOND_ONLY: u32 = 16;

/// By their opcodes.
const OPERATIONS: [(u32, Opcode); 17] = [
    (0, Opcode::v_fmac_f32),
    (1, Opcode::v_fmaak_f32),
    (2, Opcode::v_fmamk_f32),
    (3, Opcode::v_mul_f32),
    (4, Opcode::v_add_f32),
    (5, Opcode::v_sub_f32),
    (6, Opcode::v_subrev_f32),
    (7, Opcode::v_mul_legacy_f32),
    (8, Opcode::v_mov_b32),
    (9, Opcode::v_cndmask_b32),
    (10, Opcode::v_max_f32),
    (11, Opcode::v_min_f32),
    (12, Opcode::v_dot2c_f32_f16),
    (13, Opcode::v_dot2c_f32_bf16),
    (16, Opcode::v_add_u32),
    (17, Opcode::v_lshlrev_b32),
    (18, Opcode::v_and_b32),
];

pub(crate) fn code(opcode: Opcode) -> Option<u32> {
    OPERATIONS
        .iter()
        .find(|entry| entry.1 == opcode)
        .map(|entry| entry.0)
}

pub(crate) fn operation(code: u32) -> Option<Opcode> {
    OPERATIONS
        .iter()
        .find(|entry| entry.0 == code)
        .map(|entry| entry.1)
}

impl Opcode {
    /// Whether it can be one of a pair.
    pub fn has_dual_form(self) -> bool {
        code(self).is_some()
    }
}

impl Inst {
    /// Joins two instructions that are legal in their one-word forms. `None` if one of them is not
    /// of a kind that can stand in its place; the encoder checks the rest.
    pub fn dual(first: Inst, second: Inst) -> Option<Inst> {
        let [source, vgpr] = second.fields();
        let source = match source {
            Operand::Register { first, count: 1 } => Some(first.0),
            Operand::Inline(inline) => Some(inline.code().into()),
            _ => None,
        };
        let number = |operand: Operand| operand.registers().start as u8;
        let literal = second.literal().unwrap_or(0).to_le_bytes();
        let dual = Dual {
            opcode: second.opcode,
            result: number(second.dst[0]),
            first: source,
            second: number(vgpr),
            literal,
        };
        let joined = Inst {
            form: Form::Dual(dual),
            ..first
        };
        let is_whole = first.form == Form::Base && joined.parts() == Some([first, second]);
        (is_whole && code(first.opcode)? < FIRST_OF_SECOND_ONLY && code(second.opcode).is_some())
            .then_some(joined)
    }

    /// The sources of a pair that [`vopd-parity`](crate::Hazard::VopdParity) puts at risk: two
    /// VGPRs in the same place of each operation that are both even or both odd.
    pub fn sources_of_equal_parity(&self) -> impl Iterator<Item = Operand> + use<> {
        let places = self
            .parts()
            .into_iter()
            .flat_map(|[x, y]| x.src.into_iter().zip(y.src).take(2));
        let parity = |operand: Operand| operand.registers().start % 2;
        places
            .filter(move |&(a, b)| a.is_vector() && b.is_vector() && parity(a) == parity(b))
            .flat_map(<[_; 2]>::from)
    }

    /// The instruction itself, or the two of a pair.
    #[inline]
    pub fn operations(&self) -> impl Iterator<Item = Inst> + Clone + use<> {
        let [first, second] = self
            .parts()
            .map_or([Some(*self), None], |parts| parts.map(Some));
        first.into_iter().chain(second)
    }

    /// The two instructions of a pair. Both read their sources before either writes.
    #[inline]
    pub fn parts(&self) -> Option<[Inst; 2]> {
        if let Form::Dual(dual) = self.form {
            Some(self.parts_with(dual))
        } else {
            None
        }
    }

    fn parts_with(&self, dual: Dual) -> [Inst; 2] {
        let literal = Operand::Literal(u32::from_le_bytes(dual.literal));
        let first = dual.first.map_or(literal, |code| {
            Inline::from_code(code).map_or(Operand::register(Register(code), 1), Operand::Inline)
        });
        let mut second = Inst::new(dual.opcode, &[Operand::vgpr(dual.result.into(), 1)], &[]);
        let mut fields = [first, Operand::vgpr(dual.second.into(), 1)].into_iter();
        for (source, ty) in second.src.iter_mut().zip(dual.opcode.info().sources()) {
            *source = match ty {
                Type::Mask => Operand::VCC_LO,
                Type::Literal32 => literal,
                _ => fields.next().unwrap_or_default(),
            };
        }
        [
            Inst {
                form: Form::Base,
                ..*self
            },
            second,
        ]
    }
}
