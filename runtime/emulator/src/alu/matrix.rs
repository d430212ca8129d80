//! Matrix products that a whole wave works out together: CDNA's MFMA and RDNA's WMMA. EXEC has no effect on them.
//!
//! Each is `D = A * B + C` on square tiles, of which MFMA may do several blocks at once. They differ in which lane and
//! which item of its registers holds each element.

use super::modifiers::widen;
use crate::lanes::Row;
use crate::op::{Flow, Op, Routine, Source, plain};
use crate::wave::Wave;
use half::{bf16, f16};
use wavekit_isa::{Dialect, Format, Generation, Info, Inst, InstructionSet};

#[derive(Clone, Copy, PartialEq)]
enum Number {
    F64,
    F32,
    /// An f32 of which only 10 bits after the point count.
    ShortF32,
    F16,
    Bf16,
    I32,
    /// Signed in MFMA. In WMMA `neg_lo` says so.
    I8,
    I4,
}

impl Number {
    const NAMED: [(&str, Number); 9] = [
        ("f64", Number::F64),
        ("f32", Number::F32),
        ("xf32", Number::ShortF32),
        ("f16", Number::F16),
        ("bf16", Number::Bf16),
        ("i32", Number::I32),
        ("i8", Number::I8),
        ("iu8", Number::I8),
        ("iu4", Number::I4),
    ];

    fn bits(self) -> usize {
        match self {
            Number::F64 => 64,
            Number::F32 | Number::ShortF32 | Number::I32 => 32,
            Number::F16 | Number::Bf16 => 16,
            Number::I8 => 8,
            Number::I4 => 4,
        }
    }

    /// Every one of them is exact as an f64.
    fn value(self, bits: u64, is_signed: bool) -> f64 {
        let unused = 64 - self.bits();
        match self {
            Number::F64 => f64::from_bits(bits),
            Number::F32 => f32::from_bits(bits as u32).into(),
            Number::ShortF32 => f32::from_bits(bits as u32 & !0x1fff).into(),
            Number::F16 => widen(bits as u32).into(),
            Number::Bf16 => bf16::from_bits(bits as u16).into(),
            _ if is_signed => ((bits << unused) as i64 >> unused) as f64,
            _ => bits as f64,
        }
    }

    fn to_bits(self, value: f64, saturates: bool) -> u64 {
        match self {
            Number::F64 => value.to_bits(),
            Number::F16 => f16::from_f32(value as f32).to_bits().into(),
            Number::Bf16 => bf16::from_f32(value as f32).to_bits().into(),
            Number::I32 if saturates => (value as i32 as u32).into(),
            Number::I32 => (value as i64 as u32).into(),
            _ => (value as f32).to_bits().into(),
        }
    }
}

/// The tiles of one instruction.
pub struct Product {
    inst: Inst,
    info: &'static Info,
    lanes: usize,
    factor: Number,
    sum: Number,
    /// The tiles of C and D have so many rows and columns, and those of A `depth` columns.
    side: usize,
    depth: usize,
    blocks: usize,
}

impl Product {
    /// Reads the shape from the row's name, as `v_mfma_f32_16x16x4_4b_f16`. `None` for 8-bit floats.
    pub fn new(dialect: Dialect, inst: &Inst) -> Option<Product> {
        let info = dialect.info(inst.opcode)?;
        let number = |name: &str| Number::NAMED.iter().find(|named| named.0 == name).map(|named| named.1);
        let (sum, rest) = inst.opcode.name().trim_end_matches("_split").get("v_mfma_".len()..)?.split_once('_')?;
        let (side, rest) = rest.split_once('x')?;
        let rest = rest.split_once('x')?.1;
        let (depth, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (factor, lanes) = (number(rest.rsplit('_').next()?)?, dialect.wave_size as usize);
        let (side, depth): (usize, usize) = (side.parse().ok()?, depth.parse().ok()?);
        let held = lanes * 32 * usize::from(info.sources()[0].dwords(dialect.wave_size)) / factor.bits();
        let blocks = if info.format == Format::Mfma { held / (side * depth) } else { 1 };
        Some(Product { inst: *inst, info, lanes, factor, sum: number(sum)?, side, depth, blocks })
    }

    /// The lane and item of column `k` in this row of A, which are also those of row `k` in this column of B.
    fn factor_place(&self, block: usize, row: usize, k: usize) -> (usize, usize) {
        let items = 32 * usize::from(self.info.sources()[0].dwords(self.lanes as u32)) / self.factor.bits();
        (row + self.side * (block + self.blocks * (k / items)), k % items)
    }

    fn sum_place(&self, block: usize, row: usize, column: usize) -> (usize, usize) {
        let (side, groups) = (self.side, self.lanes / self.side);
        let (group, item) = match (self.info.generation(), self.sum) {
            (Generation::Gfx9, Number::F64) if self.blocks > 1 => (block + self.blocks * row, 0),
            (Generation::Gfx9, Number::F64) => (row % groups, row / groups),
            // A lane has four rows in a run, and the runs are dealt out to the groups of lanes.
            (Generation::Gfx9, _) => {
                let run = (block * side + row) / 4;
                (run % groups, run / groups * 4 + row % 4)
            }
            // A 16-bit sum has a whole register here, and `op_sel` says which half.
            (Generation::Gfx11, Number::F16 | Number::Bf16) => {
                (row % groups, row / groups * 2 + usize::from(self.inst.op_sel >> 2))
            }
            (Generation::Gfx11, _) => (row % groups, row / groups),
            _ if groups == 2 => (row / 8, row % 8),
            _ => (row / 8 + row / 4 % 2 * 2, row % 4),
        };
        (column + side * group, item)
    }

    /// The element of source `index`, with the instruction's modifiers.
    fn read(&self, wave: &Wave, source: &Source, index: usize, (lane, item): (usize, usize)) -> f64 {
        let number = if index == 2 { self.sum } else { self.factor };
        let (bit, has) = (item * number.bits(), |bits: u8| bits >> index & 1 == 1);
        let word = |offset: usize| u64::from(wave.rows[usize::from(source.index) + bit / 32 + offset][lane]);
        let bits = if source.is_constant() { source.value } else { (word(1) << 32 | word(0)) >> (bit % 32) };
        let (is_mfma, bits) = (self.info.format == Format::Mfma, bits & u64::MAX >> (64 - number.bits()));
        let value = number.value(bits, is_mfma || index == 2 || has(self.inst.neg));
        let (is_negated, is_absolute) = match (is_mfma, number, index) {
            (true, Number::F64, _) => (self.info.set == InstructionSet::Gfx942 && has(self.inst.broadcast[2]), false),
            (true, ..) | (_, Number::I32 | Number::I8 | Number::I4, _) => (false, false),
            (_, _, 2) => (has(self.inst.neg), has(self.inst.neg_hi)),
            _ => (has(if item % 2 == 0 { self.inst.neg } else { self.inst.neg_hi }), false),
        };
        (if is_absolute { value.abs() } else { value }) * if is_negated { -1.0 } else { 1.0 }
    }

    fn run(&self, wave: &mut Wave, op: &Op) {
        let [shared_bits, shared_block, pattern] =
            if self.factor == Number::F64 { [0; 3] } else { self.inst.broadcast.map(usize::from) };
        let permuted = |lane: usize| match pattern {
            0 => lane,
            1 | 2 => lane % 32 + 32 * (pattern - 1),
            3 => (lane + 16) % 64,
            _ => lane % 16 + 16 * (pattern - 4),
        };
        let first = usize::from(op.dst);
        let mut results: Vec<Row> = wave.rows[first..][..self.inst.dst[0].registers().len()].to_vec();
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for block in 0..self.blocks {
            let left_block =
                ((block >> shared_bits << shared_bits) | (shared_block % (1 << shared_bits))) % self.blocks;
            left.clear();
            right.clear();
            for (row, k) in (0..self.side).flat_map(|row| (0..self.depth).map(move |k| (row, k))) {
                let (lane, item) = self.factor_place(block, row, k);
                left.push(self.read(wave, &op.src[0], 0, self.factor_place(left_block, row, k)));
                right.push(self.read(wave, &op.src[1], 1, (permuted(lane), item)));
            }
            for (row, left) in left.chunks(self.depth).enumerate() {
                for (column, right) in right.chunks(self.depth).enumerate() {
                    let (lane, item) = self.sum_place(block, row, column);
                    let step = |sum: f64, (&a, &b): (&f64, &f64)| match self.factor {
                        Number::F32 => (a as f32).mul_add(b as f32, sum as f32).into(),
                        Number::F64 => a.mul_add(b, sum),
                        _ => a * b + sum,
                    };
                    let sum = left.iter().zip(right).fold(self.read(wave, &op.src[2], 2, (lane, item)), step);
                    let (bits, width) = (self.sum.to_bits(sum, self.inst.clamp), self.sum.bits());
                    for bit in (0..width).step_by(16) {
                        let (word, shift) = (&mut results[(item * width + bit) / 32][lane], (item * width + bit) % 32);
                        *word = *word & !(0xffff << shift) | u32::from((bits >> bit) as u16) << shift;
                    }
                }
            }
        }
        wave.rows[first..][..results.len()].copy_from_slice(&results);
    }

    /// What an inline constant for C is read as.
    pub fn sum_type(&self) -> wavekit_isa::Type {
        match self.sum {
            Number::F64 => wavekit_isa::Type::F64,
            Number::F16 => wavekit_isa::Type::F16,
            _ => wavekit_isa::Type::F32,
        }
    }
}

pub const PRODUCT: Routine = plain!(|wave, op, _| {
    let product = op.origin.inst.as_ref().and_then(|inst| Product::new(op.origin.dialect, inst));
    product.expect("translation has read its shape").run(wave, op);
    Flow::Next
});
