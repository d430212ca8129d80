//! Constants, and the vectors and aggregates that are lists of scalars.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Lowering, Parts};
use crate::OptLevel;
use crate::native::abi::TRAP_ID;
use crate::native::lir::{Arguments, Op, Value, Width};
use wavekit_ir::error::Result;
use wavekit_ir::{self as ir, ConstantKind, Global, Kind, Predicate, Space, Type, Types};

/// The longest run of registers that is indexed at run time.
const INDEXED_WORDS: usize = 32;
/// Up to this many choices, selects are cheaper than indexing, which is a loop where lanes differ.
const SELECTED_CHOICES: usize = 16;

/// The scalars and vectors within `ty`, each with its byte offset.
pub(super) fn pieces(types: &Types, ty: Type) -> SmallVec<[(Type, u64); 2]> {
    match types.kind(ty) {
        Kind::Array(..) | Kind::Struct { .. } => {
            let of_member = |index| {
                let start = types.member_offset(ty, index);
                let member = types.member(ty, index).expect("the index is in range");
                pieces(types, member)
                    .into_iter()
                    .map(move |(piece, offset)| (piece, start + offset))
            };
            (0..types.member_count(ty)).flat_map(of_member).collect()
        }
        _ if types.bits(ty) == 0 => SmallVec::new(),
        _ => smallvec![(ty, 0)],
    }
}

pub(super) fn scalar_widths(types: &Types, ty: Type) -> SmallVec<[Width; 4]> {
    let of_piece = |(piece, _)| {
        std::iter::repeat_n(
            Width::of_bits(types.element_bits(piece)),
            types.element_count(piece) as usize,
        )
    };
    pieces(types, ty).into_iter().flat_map(of_piece).collect()
}

pub(super) fn scalar_count(types: &Types, ty: Type) -> usize {
    match types.kind(ty) {
        Kind::Array(element, length) => scalar_count(types, *element) * *length as usize,
        Kind::Struct { fields, .. } => fields.iter().map(|&field| scalar_count(types, field)).sum(),
        Kind::Void | Kind::Other(_) => 0,
        _ => types.element_count(ty) as usize,
    }
}

/// Which scalars of an aggregate belong to the member at `path`.
pub(super) fn member_range(types: &Types, mut ty: Type, path: &[u32]) -> Range<usize> {
    let mut start = 0;
    for &index in path {
        let member = |index: u32| {
            types
                .member(ty, index.into())
                .expect("the parser checked the path")
        };
        start += (0..index)
            .map(|before| scalar_count(types, member(before)))
            .sum::<usize>();
        ty = member(index);
    }
    start..start + scalar_count(types, ty)
}

impl Lowering<'_> {
    pub(super) fn scalar(&mut self, value: ir::Value) -> Result<Value> {
        Ok(if let ir::Value::Local(local) = value {
            self.instance.values[local][0]
        } else {
            self.parts(value)?[0]
        })
    }

    pub(super) fn parts(&mut self, value: ir::Value) -> Result<Parts> {
        let constant = match value {
            ir::Value::Local(local) => return Ok(Parts::from_slice(&self.instance.values[local])),
            ir::Value::Constant(constant) => &self.module.constants[constant],
        };
        let widths = || scalar_widths(self.types, constant.ty).into_iter();
        Ok(match &constant.kind {
            ConstantKind::Bits(limbs) => {
                let width = Width::of_bits(self.types.element_bits(constant.ty));
                if let [bits] = limbs[..] {
                    return Ok(smallvec![self.b.constant(width, bits)]);
                }
                let words = limbs
                    .iter()
                    .flat_map(|&limb| [limb as u32, (limb >> 32) as u32])
                    .take(width.words().into());
                let words: Arguments = words.map(|word| self.b.word(word)).collect();
                smallvec![self.b.collect(&words)]
            }
            ConstantKind::Zero => widths().map(|width| self.b.constant(width, 0)).collect(),
            ConstantKind::Undefined | ConstantKind::Metadata(_) => {
                widths().map(|width| self.b.undefined(width)).collect()
            }
            ConstantKind::Bytes(bytes) => {
                bytes.iter().map(|&byte| self.b.word(byte.into())).collect()
            }
            ConstantKind::Address(global) => smallvec![self.address_of(*global, constant.ty)?],
            ConstantKind::Expression(expression) => self.operation(expression)?,
            ConstantKind::Aggregate(members) => {
                let mut parts = Parts::new();
                for &member in members {
                    parts.extend(self.parts(ir::Value::Constant(member))?);
                }
                parts
            }
        })
    }

    fn address_of(&mut self, global: Global, pointer: Type) -> Result<Value> {
        let data = &self.module.globals[global];
        if let Some(address) = self.plan.lds.address(self.global, global) {
            return Ok(self.b.word(address));
        }
        if data.space == Space::LOCAL && data.variable().is_some() {
            // Only another object's kernel can get here, and that has made no room for the
            // variable. LLVM traps too.
            self.b.effect(wavekit_isa::Opcode::s_trap, TRAP_ID, &[]);
            return Ok(self.b.word(0));
        }
        let is_in_memory = matches!(
            data.space,
            Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32BIT
        );
        if data.function().is_none() && !is_in_memory || data.is_built_in() {
            return self.unsupported(format!(
                "taking the address of @{} in address space {}",
                data.name, data.space.0
            ));
        }
        let address = self.b.emit(Op::Address(global), Width::PAIR, &[]);
        Ok(self
            .b
            .pad(address, Width::of_bits(self.types.element_bits(pointer))))
    }

    /// Every use of a frozen value must agree, which uses of an undefined one need not.
    pub(super) fn freeze(&mut self, value: Value) -> Value {
        if self.b.function[value].op == Op::Undefined {
            self.b.constant(self.b.width(value), 0)
        } else {
            value
        }
    }

    /// A vector index as a word. One beyond the vector gives an undefined result, so its high bits
    /// do not matter.
    fn index(&mut self, index: ir::Value) -> Result<Value> {
        let bits = self.types.element_bits(self.type_of(index));
        let index = self.scalar(index)?;
        let index = self.resize(index, bits, 32, false);
        Ok(self.freeze(index))
    }

    /// The vector in consecutive registers, and the first word of the chosen element, if indexing
    /// is the way to go.
    fn prepare_indexing(&mut self, elements: &[Value], index: Value) -> Option<(Value, Value)> {
        let width = self.b.width(elements[0]);
        let words = elements.len() * usize::from(width.words());
        let least = if self.plan.options.opt_level == OptLevel::O0 {
            2
        } else {
            SELECTED_CHOICES + 1
        };
        // A changed vector may have to stand beside the old one.
        let fits = words <= INDEXED_WORDS
            && 2 * words + 8 <= self.plan.info[self.global].budget.vgprs.into();
        if !matches!(width, Width::WORD | Width::PAIR) || elements.len() < least || !fits {
            return None;
        }
        // An index out of range must not reach other values' registers.
        let index = self.b.with(Op::Min, index, elements.len() as u64 - 1);
        Some((
            self.b.collect(elements),
            self.b.with(Op::Mul, index, width.words().into()),
        ))
    }

    pub(super) fn extract_element(&mut self, vector: ir::Value, index: ir::Value) -> Result<Parts> {
        let elements = self.parts(vector)?;
        let index = self.index(index)?;
        let width = self.b.width(elements[0]);
        if let Some(index) = self.b.function.constant(index) {
            return Ok(smallvec![
                elements
                    .get(index as usize)
                    .copied()
                    .unwrap_or_else(|| self.b.undefined(width))
            ]);
        }
        let ty = self.type_of(vector);
        if self.is_packed_vector(ty) && self.plan.options.opt_level > OptLevel::O0 {
            let words = self.pack(ty, &elements);
            let bits = self.types.element_bits(ty);
            let word = self.b.choose(&words, index, (32 / bits).ilog2());
            let position = self.b.with(Op::Mul, index, bits.into());
            return Ok(smallvec![self.b.shr(word, position)]);
        }
        if let Some((registers, first)) = self.prepare_indexing(&elements, index) {
            let read = |word: u8| {
                let index = self.b.with(Op::Add, first, word.into());
                self.b
                    .emit(Op::ReadIndexed, Width::WORD, &[registers, index])
            };
            let words: Arguments = (0..width.words()).map(read).collect();
            return Ok(smallvec![self.b.collect(&words)]);
        }
        Ok(smallvec![self.b.choose(&elements, index, 0)])
    }

    pub(super) fn insert_element(
        &mut self,
        vector: ir::Value,
        element: ir::Value,
        index: ir::Value,
    ) -> Result<Parts> {
        let mut elements = self.parts(vector)?;
        let element = self.scalar(element)?;
        let index = self.index(index)?;
        let width = self.b.width(element);
        if let Some(index) = self.b.function.constant(index) {
            elements
                .get_mut(index as usize)
                .into_iter()
                .for_each(|old| *old = element);
        } else if let Some((mut registers, first)) = self.prepare_indexing(&elements, index) {
            for (offset, word) in self.b.words(element).into_iter().enumerate() {
                let index = self.b.with(Op::Add, first, offset as u64);
                registers = self.b.emit(
                    Op::WriteIndexed,
                    self.b.width(registers),
                    &[registers, index, word],
                );
            }
            for (position, old) in elements.iter_mut().enumerate() {
                *old = self.b.emit(
                    Op::Extract(position as u8 * width.words()),
                    width,
                    &[registers],
                );
            }
        } else {
            for (position, old) in elements.iter_mut().enumerate() {
                let is_chosen = self
                    .b
                    .with(Op::Compare(Predicate::Eq), index, position as u64);
                *old = self.b.select(is_chosen, element, *old);
            }
        }
        Ok(elements)
    }

    pub(super) fn shuffle(
        &mut self,
        first: ir::Value,
        second: ir::Value,
        mask: ir::Value,
    ) -> Result<Parts> {
        let mut elements = self.parts(first)?;
        let mask = self.parts(mask)?;
        elements.extend(self.parts(second)?);
        let nothing = self.b.undefined(self.b.width(elements[0]));
        let choose = |index| {
            elements
                .get(self.b.function.constant(index)? as usize)
                .copied()
        };
        Ok(mask
            .into_iter()
            .map(|index| choose(index).unwrap_or(nothing))
            .collect())
    }

    /// The bits of a scalar or vector, as memory would hold them.
    pub(super) fn pack(&mut self, ty: Type, parts: &[Value]) -> Arguments {
        let bits = self.types.element_bits(ty);
        self.b.pack(
            &parts
                .iter()
                .map(|&part| (part, bits))
                .collect::<SmallVec<[_; 4]>>(),
        )
    }

    pub(super) fn unpack(&mut self, ty: Type, words: &[Value]) -> Parts {
        let bits = self.types.element_bits(ty);
        (0..self.types.element_count(ty))
            .map(|index| self.b.unpack(words, index * bits, bits))
            .collect()
    }
}
