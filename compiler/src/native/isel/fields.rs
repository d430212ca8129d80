//! The patterns of `combine` that take bit fields out of words, or put words together from them.

use wavekit_isa::Opcode::*;

use super::combine::{Choice, Combiner, plain};
use crate::native::lir::{Op, SubWord, Value, Width, low_mask, shifted};

impl Combiner<'_> {
    /// Whether a small load could extend its sign without harm to its other users.
    pub fn may_load_signed(&self, load: Value, bits: u8) -> bool {
        let fits = matches!(self.function[load].op, Op::Load(memory) if 8 * u32::from(memory.bytes) == bits.into());
        fits && self.demands[load] <= low_mask(bits.into())
    }

    pub fn sign_extension(&mut self, count: u8, word: Value) -> Option<Choice> {
        if self.may_load_signed(word, count)
            && let node = &mut self.function.nodes[word]
            && let Op::Load(memory) = &mut node.op
        {
            memory.sub_word = SubWord::SignExtended;
            node.known.ones = low_mask(32);
            return Some((Op::Copy, [word][..].into()));
        }
        let inner = [Op::ShiftRight, Op::ShiftRightSigned]
            .into_iter()
            .find_map(|op| self.function.with_constant(word, op));
        let (whole, start) = inner.filter(|&(_, start)| start + u64::from(count) <= 32)?;
        Some((
            Op::Bits {
                start: start as u8,
                count,
                is_signed: true,
            },
            [whole][..].into(),
        ))
    }

    /// The uniform pair whose halves these two count the ones of.
    pub fn counted_pair(&self, a: Value, b: Value) -> Option<Value> {
        let half = |count: Value| {
            let count = Some(&self.function[count]).filter(|node| node.op == Op::CountOnes)?;
            let half = &self.function[count.arguments[0]];
            let Op::Extract(index) = half.op else {
                return None;
            };
            Some((half.arguments[0], index))
        };
        let (pair, index) = half(a)?;
        let is_whole = self.function[pair].width == Width::PAIR && half(b)? == (pair, index ^ 1);
        (is_whole && self.is_scalar(pair)).then_some(pair)
    }

    /// A field that is masked before it is moved down.
    pub fn masked_field(&self, word: Value, amount: Value) -> Option<Choice> {
        let start = self.function.constant(amount).filter(|&start| start < 32)?;
        let (whole, mask) = self.function.with_constant(word, Op::And)?;
        let count = (mask >> start).trailing_ones();
        let field = Op::Bits {
            start: start as u8,
            count: count as u8,
            is_signed: false,
        };
        (mask >> start == low_mask(count) && (1..32).contains(&count))
            .then(|| (field, [whole][..].into()))
    }

    pub fn bit_field(&mut self, word: Value, mask: Value) -> Option<Choice> {
        let mask = self.function.constant(mask)?;
        let count = mask.trailing_ones();
        let Some((whole, start)) = self.function.with_constant(word, Op::ShiftRight) else {
            let [whole, start] = self.absorbable(word, Op::ShiftRight)?;
            let count = (mask == low_mask(count) && count < 32).then(|| self.word(count))?;
            return plain(v_bfe_u32, &[whole, start, count]);
        };
        let is_field = mask == low_mask(count)
            && start + u64::from(count) < 32
            && (self.uses[word] == 1 || mask > 64);
        is_field.then(|| {
            (
                Op::Bits {
                    start: start as u8,
                    count: count as u8,
                    is_signed: false,
                },
                [whole][..].into(),
            )
        })
    }

    /// `(a & mask) | (b & !mask)`
    pub fn bit_select(&self, [x, y]: [Value; 2], other: Value) -> Option<Choice> {
        let [p, q] = self.absorbable(other, Op::And)?;
        let is_opposite = |inverse: Value, mask: Value| match (
            self.function.constant(inverse),
            self.function.constant(mask),
        ) {
            (Some(inverse), Some(mask)) => inverse ^ mask == low_mask(32),
            _ => self.function.with_constant(inverse, Op::Xor) == Some((mask, low_mask(32))),
        };
        let mut ways = [(x, y), (y, x)]
            .into_iter()
            .flat_map(|first| [(first, (p, q)), (first, (q, p))]);
        let ((a, mask), (b, _)) =
            ways.find(|&((_, mask), (_, inverse))| is_opposite(inverse, mask))?;
        plain(v_bfi_b32, &[mask, a, b])
    }

    /// A word whose every byte is zero or comes whole from one of two others.
    pub fn permutation(&mut self, value: Value, sides: [Value; 2]) -> Option<Choice> {
        /// In the selector, 0 to 3 stand for the bytes of the second source, and 4 to 7 for those
        /// of the first.
        const ZERO: u32 = 0x0c;
        let fields = sides.map(|side| self.function.field(side));
        let mut selector = 0;
        for byte in 0..4 {
            let wanted = self.demands[value] as u32 & 0xff << (8 * byte);
            let mut choice = ZERO;
            for (field, first) in fields.into_iter().zip([4, 0]) {
                if wanted
                    & field.mask
                    & shifted(self.function[field.source].known.ones as u32, field.shift)
                    != 0
                {
                    let is_whole =
                        field.shift % 8 == 0 && wanted & !field.mask == 0 && choice == ZERO;
                    choice = is_whole.then_some((first + byte - field.shift / 8) as u32)?;
                }
            }
            selector |= choice << (8 * byte);
        }
        // The selector takes an SGPR, so it must save more than another instruction would.
        let steps = |index: usize| {
            let source = fields[index].source;
            match self.function[sides[index]].arguments.first() {
                _ if sides[index] == source => 0,
                Some(&argument) if argument == source => 1,
                _ => 2,
            }
        };
        let is_worthwhile =
            steps(0) + steps(1) >= 2 && fields.iter().all(|field| !self.is_scalar(field.source));
        let selector =
            (is_worthwhile && self.machine.has(v_perm_b32)).then(|| self.word(selector))?;
        plain(v_perm_b32, &[fields[0].source, fields[1].source, selector])
    }
}
