//! Constants. Their records may refer to later ones, so each is built when it is first used.

use smallvec::SmallVec;

use super::Reader;
use crate::bitcode::attributes::skip_range;
use crate::bitcode::codes::{self, constant, keyword_in};
use crate::bitcode::stream::Record;
use crate::bitcode::tables::ConstantRecord;
use crate::bitcode::{OrDamaged, bytes_of, damaged, signed, text_of};
use crate::error::{Result, invalid, unsupported};
use crate::{Constant, ConstantKind, InlineAsm, Instruction, Kind, Op, Type, Value, limits};

/// A constant that has been built, and how large it is when it is written out.
#[derive(Clone, Copy)]
pub(super) struct Built {
    constant: Constant,
    depth: u32,
    parts: u64,
}

/// Constants share their members, so walking one could take twice as long with each level. Text
/// this large is refused too.
const MOST_PARTS: u64 = 1 << 28;

impl Reader<'_> {
    /// The value of that number, which is a symbol's address or another constant.
    pub(super) fn constant(&mut self, number: u64) -> Result<Constant> {
        Ok(self.build(number, 0)?.constant)
    }

    /// The record of a constant of the file, or of the function that is being read.
    fn record_of(&self, number: u64) -> Option<&ConstantRecord> {
        let of_file = (number as usize).checked_sub(self.file.symbols.len())?;
        let of_body = || {
            self.body_constants
                .get((number as usize).checked_sub(self.first_body_constant)?)
        };
        self.file.constants.get(of_file).or_else(of_body)
    }

    pub(super) fn is_constant(&self, number: u64) -> bool {
        (number as usize) < self.file.symbols.len() || self.record_of(number).is_some()
    }

    /// What a call's callee is, if that is assembly.
    pub(super) fn inline_asm(&self, number: u64) -> Option<InlineAsm> {
        let record = &self.record_of(number)?.record;
        let (constant::INLINE_ASM, &[_, flags, length, ref rest @ ..]) =
            (record.code, &record.fields[..])
        else {
            return None;
        };
        let (template, rest) = rest.split_at_checked(length as usize)?;
        Some(InlineAsm {
            template: text_of(template),
            constraints: text_of(rest.get(1..)?),
            has_side_effects: flags % 2 == 1,
        })
    }

    fn build(&mut self, number: u64, nesting: u32) -> Result<Built> {
        if (number as usize) < self.file.symbols.len() {
            let global = self.symbol(number as usize)?;
            return Ok(Built {
                constant: self.module.address_of(global),
                depth: 0,
                parts: 1,
            });
        }
        let too_deep = |location| {
            invalid(
                location,
                format!(
                    "a constant is nested more than {} levels deep",
                    limits::NESTING
                ),
            )
        };
        if let Some(&built) = self.constants.get(&number) {
            return if built.depth + nesting > limits::NESTING {
                too_deep(self.location)
            } else {
                Ok(built)
            };
        }
        if nesting > limits::NESTING {
            return too_deep(self.location);
        }
        let ConstantRecord { ty, record } = self
            .record_of(number)
            .or_damaged("a constant", self.location)?;
        let ty = ty.map_or(Ok(Type::I32), |ty| self.ty(ty))?;
        let record = record.clone();

        let mut depth = 0;
        let mut parts = 1 + record.fields.len() as u64;
        let mut members = Vec::new();
        for member in member_numbers(&record).or_damaged("a constant", self.location)? {
            let member = self.build(member, nesting + 1)?;
            depth = depth.max(member.depth + 1);
            parts += member.parts;
            members.push(member.constant);
        }
        if parts > MOST_PARTS {
            return invalid(
                self.location,
                format!("a constant has more than {MOST_PARTS} parts"),
            );
        }
        let built = Built {
            constant: self.assemble(ty, &record, members)?,
            depth,
            parts,
        };
        self.constants.insert(number, built);
        Ok(built)
    }

    /// `members` are the constants that the record refers to.
    fn assemble(&mut self, ty: Type, record: &Record, members: Vec<Constant>) -> Result<Constant> {
        let types = &self.module.types;
        let (element, lanes) = types.elements(ty);
        let is_number = matches!(types.element_kind(ty), Kind::Int(_) | Kind::Float(_));
        let count = types.member_count(ty);
        let fields = &record.fields[..];
        let kind = match (record.code, types.kind(ty)) {
            (constant::UNDEF | constant::POISON, _) => ConstantKind::Undefined,
            (constant::NULL, Kind::Int(_) | Kind::Float(_)) => {
                return Ok(self.number(ty, std::iter::empty()));
            }
            (constant::NULL, _) => ConstantKind::Zero,
            // Of a vector, it is each element.
            (constant::INTEGER | constant::WIDE_INTEGER | constant::FLOAT, _) if is_number => {
                let is_splat = types.is_vector(ty);
                let scalar = match (record.code, fields) {
                    (constant::INTEGER, &[value]) => {
                        let extension =
                            std::iter::repeat(if signed(value) < 0 { u64::MAX } else { 0 });
                        self.number(element, [signed(value) as u64].into_iter().chain(extension))
                    }
                    (constant::FLOAT, _) => self.number(element, fields.iter().copied()),
                    _ => self.number(element, fields.iter().map(|&word| signed(word) as u64)),
                };
                if !is_splat {
                    return Ok(scalar);
                }
                ConstantKind::Aggregate(vec![scalar; lanes as usize])
            }
            (constant::STRING, Kind::Array(Type::I8, _)) if count == fields.len() as u64 => {
                ConstantKind::Bytes(bytes_of(fields))
            }
            (constant::C_STRING, Kind::Array(Type::I8, _)) if count == fields.len() as u64 + 1 => {
                ConstantKind::Bytes([bytes_of(fields), vec![0]].concat())
            }
            (constant::DATA, &(Kind::Array(element, _) | Kind::Vector(element, _)))
                if count == fields.len() as u64
                    && matches!(types.kind(element), Kind::Int(_) | Kind::Float(_)) =>
            {
                ConstantKind::Aggregate(
                    fields
                        .iter()
                        .map(|&bits| self.number(element, [bits].into_iter()))
                        .collect(),
                )
            }
            (constant::AGGREGATE, _) => {
                let fits = |(index, &member): (u64, &Constant)| {
                    types.member(ty, index) == Some(self.module.constants[member].ty)
                };
                let is_aggregate = matches!(
                    types.kind(ty),
                    Kind::Array(..) | Kind::Vector(..) | Kind::Struct { .. }
                );
                if !is_aggregate || count != members.len() as u64 || !(0..).zip(&members).all(fits)
                {
                    return Err(damaged("an aggregate", self.location));
                }
                ConstantKind::Aggregate(members)
            }
            (code, _) if let Some(keyword) = keyword_in(&constant::UNSUPPORTED, code) => {
                return unsupported(self.location, format!("`{keyword}`"));
            }
            _ => ConstantKind::Expression(Box::new(self.expression(ty, record, &members)?)),
        };
        Ok(self.module.add_constant(ty, kind))
    }

    /// `words` are the number's, from the lowest. Missing ones are 0, and bits beyond the type are
    /// cut off.
    fn number(&mut self, ty: Type, words: impl Iterator<Item = u64>) -> Constant {
        let bits = self.module.types.element_bits(ty);
        let mut words: SmallVec<[u64; 1]> = words
            .chain(std::iter::repeat(0))
            .take(bits.div_ceil(64) as usize)
            .collect();
        let spare_bits = bits.next_multiple_of(64) - bits;
        *words.last_mut().expect("a number has bits") &= u64::MAX >> spare_bits;
        match words[..] {
            [word] => self.module.scalar(ty, word),
            _ => self.module.add_constant(ty, ConstantKind::Bits(words)),
        }
    }

    fn expression(
        &mut self,
        ty: Type,
        record: &Record,
        operands: &[Constant],
    ) -> Result<Instruction> {
        let types: SmallVec<[Type; 3]> = operands
            .iter()
            .map(|&operand| self.module.constants[operand].ty)
            .collect();
        let &first_type = types.first().or_damaged("a constant", self.location)?;
        let op = match (record.code, &record.fields[..]) {
            (constant::BINARY, &[code, ..]) => self.binary(code, first_type),
            (constant::CAST, &[code, ..]) => codes::cast(code).map(Op::Cast),
            (constant::COMPARE, &[.., code]) => super::instructions::comparison(code),
            (constant::NEGATE, _) => Some(Op::FNeg),
            (constant::SELECT, _) => Some(Op::Select),
            (constant::EXTRACT_ELEMENT, _) => Some(Op::ExtractElement),
            (constant::INSERT_ELEMENT, _) => Some(Op::InsertElement),
            (constant::SHUFFLE | constant::RESIZING_SHUFFLE, _) => Some(Op::ShuffleVector),
            // Only the forms of `getelementptr` have operands besides those.
            (_, &[element, ..]) => Some(Op::GetElementPtr(self.ty(element)?)),
            _ => None,
        };
        let op = op.or_damaged("a constant", self.location)?;
        if !matches!(op, Op::Cast(_)) && self.module.result_type(&op, &types, self.location)? != ty
        {
            return Err(damaged("a constant", self.location));
        }
        let flags = match (record.code, &record.fields[..]) {
            (constant::BINARY, &[_, _, _, flags]) => super::instructions::flags(&op, flags),
            (constant::GEP | constant::GEP_WITH_RANGE, &[_, flags, ..]) => {
                super::instructions::flags(&op, flags)
            }
            _ => Default::default(),
        };
        let operands = operands.iter().copied().map(Value::Constant);
        Ok(Instruction {
            flags,
            ..Instruction::new(op, ty, operands, self.location)
        })
    }
}

/// The numbers of the values that a constant is made of, in the order that the text has them.
fn member_numbers(record: &Record) -> Option<Vec<u64>> {
    // Each operand of a `getelementptr` follows its type.
    let typed = |fields: &[u64]| fields.iter().copied().skip(1).step_by(2).collect();
    Some(match (record.code, &record.fields[..]) {
        (constant::AGGREGATE, members) => members.to_vec(),
        (constant::BINARY | constant::COMPARE, &[_, left, right, ..]) => vec![left, right],
        (constant::CAST, &[_, _, value]) | (constant::NEGATE, &[_, value, ..]) => vec![value],
        (constant::SELECT | constant::SHUFFLE, &[a, b, c])
        | (constant::RESIZING_SHUFFLE, &[_, a, b, c]) => {
            vec![a, b, c]
        }
        (constant::EXTRACT_ELEMENT, &[_, vector, _, index]) => vec![vector, index],
        (constant::INSERT_ELEMENT, &[vector, element, _, index]) => vec![vector, element, index],
        (constant::GEP_WITHOUT_FLAGS | constant::INBOUNDS_GEP, [_, operands @ ..]) => {
            typed(operands)
        }
        (constant::GEP | constant::GEP_WITH_RANGE_INDEX, [_, _, operands @ ..]) => typed(operands),
        (constant::GEP_WITH_RANGE, &[_, _, bits, ref rest @ ..]) => {
            let mut rest = rest;
            skip_range(&mut rest, bits)?;
            typed(rest)
        }
        _ => Vec::new(),
    })
}
