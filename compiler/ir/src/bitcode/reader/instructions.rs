//! The record of each kind of instruction.
//!
//! An operand is the distance back to its definition. Where nothing else tells its type and it is
//! defined later, the type follows it.

use smallvec::{SmallVec, smallvec};

use super::Reader;
use super::function::Body;
use crate::bitcode::codes::{self, function as code, keyword_in};
use crate::bitcode::stream::Record;
use crate::bitcode::{OrDamaged, alignment, signed};
use crate::error::{Result, unsupported};
use crate::{
    Access, Atomicity, Binary, Block, Call, ConstantKind, Flags, Instruction, Kind, Op, Scope,
    Space, Type, Value,
};

/// The rest of a record.
struct Fields<'a, 'r, 'f> {
    body: &'a mut Body<'r, 'f>,
    rest: &'a [u64],
}

fn is_set(field: u64, bit: u32) -> bool {
    (field >> bit) % 2 == 1
}

pub(super) fn comparison(code: u64) -> Option<Op> {
    codes::float_predicate(code)
        .map(Op::FCmp)
        .or(codes::predicate(code).map(Op::ICmp))
}

/// What the bits of an instruction's flags mean depends on its operation.
pub(super) fn flags(op: &Op, field: u64) -> Flags {
    const NO_UNSIGNED_WRAP: u32 = 0;
    const NO_SIGNED_WRAP: u32 = 1;
    const DISJOINT: u32 = 0;
    const GEP_NO_UNSIGNED_WRAP: u32 = 2;
    const FAST: u32 = 0;
    const CONTRACT: u32 = 5;
    const APPROXIMATE: u32 = 6;
    let mut flags = Flags::default();
    match op {
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl)
        | Op::Cast(crate::Cast::Trunc) => {
            flags.never_carries = is_set(field, NO_UNSIGNED_WRAP);
            flags.keeps_sign = is_set(field, NO_SIGNED_WRAP);
        }
        Op::Binary(Binary::Or) => {
            flags.never_carries = is_set(field, DISJOINT);
            flags.keeps_sign = is_set(field, DISJOINT);
        }
        Op::GetElementPtr(_) => flags.never_carries = is_set(field, GEP_NO_UNSIGNED_WRAP),
        Op::FloatBinary(_)
        | Op::FNeg
        | Op::FCmp(_)
        | Op::Select
        | Op::Call(_)
        | Op::Cast(crate::Cast::FpTrunc | crate::Cast::FpExt) => {
            flags.contract = is_set(field, FAST) || is_set(field, CONTRACT);
            flags.approximate = is_set(field, FAST) || is_set(field, APPROXIMATE);
        }
        _ => {}
    }
    flags
}

impl Reader<'_> {
    /// One code serves for integers and floats.
    pub(super) fn binary(&self, code: u64, ty: Type) -> Option<Op> {
        match self.module.types.float(ty) {
            Some(_) => codes::float_binary(code).map(Op::FloatBinary),
            None => codes::binary(code).map(Op::Binary),
        }
    }
}

impl Body<'_, '_> {
    /// None for a call that only carries metadata.
    pub(super) fn instruction(&mut self, record: &Record) -> Result<Option<Instruction>> {
        let mut fields = Fields {
            body: self,
            rest: &record.fields,
        };
        Ok(Some(match record.code {
            code::CALL => return fields.call(),
            code::RETURN | code::BRANCH | code::SWITCH | code::UNREACHABLE => {
                fields.terminator(record.code)?
            }
            code::LOAD
            | code::ATOMIC_LOAD
            | code::STORE
            | code::ATOMIC_STORE
            | code::ATOMIC_RMW
            | code::CMPXCHG => fields.memory_access(record.code)?,
            code::FENCE => {
                let atomicity = fields.atomicity()?;
                fields.typed(Op::Fence(atomicity), Type::VOID, [])
            }
            code::PHI => fields.phi()?,
            code::ALLOCA => fields.alloca()?,
            code::GEP => fields.element_pointer()?,
            other => match keyword_in(&code::UNSUPPORTED, other) {
                Some(keyword) => {
                    return unsupported(fields.body.reader.location, format!("`{keyword}`"));
                }
                None => fields.pure_operation(other)?,
            },
        }))
    }
}

impl Fields<'_, '_, '_> {
    fn known<T>(&self, decoded: Option<T>) -> Result<T> {
        decoded.or_damaged("an instruction", self.body.reader.location)
    }

    fn next(&mut self) -> Result<u64> {
        let field = self.rest.split_off_first().copied();
        self.known(field)
    }

    fn keyword<T>(&mut self, decode: impl FnOnce(u64) -> Option<T>) -> Result<T> {
        let field = self.next()?;
        self.known(decode(field))
    }

    fn ty(&mut self) -> Result<Type> {
        let number = self.next()?;
        self.body.reader.ty(number)
    }

    fn block(&mut self) -> Result<Block> {
        let number = self.next()?;
        self.body.block_numbered(number)
    }

    /// Distances wrap around at 32 bits.
    fn number(&mut self) -> Result<u64> {
        Ok((self.body.next_number() as u32)
            .wrapping_sub(self.next()? as u32)
            .into())
    }

    fn operand(&mut self) -> Result<Value> {
        let number = self.number()?;
        self.operand_numbered(number)
    }

    fn operand_numbered(&mut self, number: u64) -> Result<Value> {
        let ty = (number >= self.body.next_number())
            .then(|| self.ty())
            .transpose()?;
        self.body.value(number, ty)
    }

    fn operand_of(&mut self, ty: Type) -> Result<Value> {
        let number = self.number()?;
        self.body.value(number, Some(ty))
    }

    fn typed(&self, op: Op, ty: Type, operands: impl IntoIterator<Item = Value>) -> Instruction {
        Instruction::new(op, ty, operands, self.body.reader.location)
    }

    /// For an operation whose type follows from those of its operands.
    fn inferred(&mut self, op: Op, operands: &[Value]) -> Result<Instruction> {
        let types: SmallVec<[Type; 4]> = operands
            .iter()
            .map(|&operand| self.body.type_of(operand))
            .collect();
        let reader = &mut *self.body.reader;
        let ty = reader.module.result_type(&op, &types, reader.location)?;
        Ok(self.typed(op, ty, operands.iter().copied()))
    }

    /// The flags come last, if there are any.
    fn pure_operation(&mut self, kind: u64) -> Result<Instruction> {
        let first = self.operand()?;
        let ty = self.body.type_of(first);
        let mut instruction = match kind {
            code::BINARY => {
                let second = self.operand_of(ty)?;
                let code = self.next()?;
                let op = self.known(self.body.reader.binary(code, ty))?;
                self.inferred(op, &[first, second])?
            }
            code::COMPARE => {
                let second = self.operand_of(ty)?;
                let op = self.keyword(comparison)?;
                self.inferred(op, &[first, second])?
            }
            code::CAST => {
                let to = self.ty()?;
                let cast = self.keyword(codes::cast)?;
                self.typed(Op::Cast(cast), to, [first])
            }
            code::NEGATE => {
                self.next()?;
                self.inferred(Op::FNeg, &[first])?
            }
            code::FREEZE => self.inferred(Op::Freeze, &[first])?,
            code::SELECT => {
                let otherwise = self.operand_of(ty)?;
                let condition = self.operand()?;
                self.inferred(Op::Select, &[condition, first, otherwise])?
            }
            code::EXTRACT_ELEMENT => {
                let index = self.operand()?;
                self.inferred(Op::ExtractElement, &[first, index])?
            }
            code::INSERT_ELEMENT => {
                let element = self.operand_of(self.body.reader.module.types.element_type(ty))?;
                let index = self.operand()?;
                self.inferred(Op::InsertElement, &[first, element, index])?
            }
            code::SHUFFLE => {
                let second = self.operand_of(ty)?;
                let mask = self.operand()?;
                self.inferred(Op::ShuffleVector, &[first, second, mask])?
            }
            code::EXTRACT_VALUE => {
                let path = self.path()?;
                self.inferred(Op::ExtractValue(path), &[first])?
            }
            code::INSERT_VALUE => {
                let member = self.operand()?;
                let path = self.path()?;
                self.inferred(Op::InsertValue(path), &[first, member])?
            }
            _ => return self.body.damaged(),
        };
        instruction.flags = flags(&instruction.op, self.rest.first().copied().unwrap_or(0));
        Ok(instruction)
    }

    fn path(&mut self) -> Result<Box<[u32]>> {
        let indices = std::mem::take(&mut self.rest)
            .iter()
            .map(|&index| u32::try_from(index).ok());
        self.known(indices.collect())
    }

    fn element_pointer(&mut self) -> Result<Instruction> {
        let field = self.next()?;
        let op = Op::GetElementPtr(self.ty()?);
        let flags = flags(&op, field);
        let mut operands: SmallVec<[Value; 4]> = smallvec![self.operand()?];
        while !self.rest.is_empty() {
            operands.push(self.operand()?);
        }
        Ok(Instruction {
            flags,
            ..self.inferred(op, &operands)?
        })
    }

    fn terminator(&mut self, kind: u64) -> Result<Instruction> {
        let mut instruction = self.typed(Op::Unreachable, Type::VOID, []);
        match kind {
            code::RETURN => {
                instruction.op = Op::Return;
                if !self.rest.is_empty() {
                    instruction.operands.push(self.operand()?);
                }
            }
            code::BRANCH => {
                instruction.op = Op::Branch;
                instruction.blocks.push(self.block()?);
                if !self.rest.is_empty() {
                    instruction.blocks.push(self.block()?);
                    instruction.operands.push(self.operand_of(Type::I1)?);
                }
            }
            code::SWITCH => {
                instruction.op = Op::Switch;
                let ty = self.ty()?;
                instruction.operands.push(self.operand_of(ty)?);
                instruction.blocks.push(self.block()?);
                while !self.rest.is_empty() {
                    let case = self.next()?;
                    instruction
                        .operands
                        .push(Value::Constant(self.body.reader.constant(case)?));
                    instruction.blocks.push(self.block()?);
                }
            }
            _ => {}
        }
        Ok(instruction)
    }

    /// Its distances have a sign, since most lead forward or back along a loop.
    fn phi(&mut self) -> Result<Instruction> {
        let ty = self.ty()?;
        let mut phi = self.typed(Op::Phi, ty, []);
        while self.rest.len() >= 2 {
            let distance = signed(self.next()?);
            let number = self.known(self.body.next_number().checked_sub_signed(distance))?;
            phi.operands.push(self.body.value(number, Some(ty))?);
            phi.blocks.push(self.block()?);
        }
        if phi.operands.is_empty() {
            self.body.damaged()
        } else {
            Ok(phi)
        }
    }

    fn alloca(&mut self) -> Result<Instruction> {
        // The alignment's low five bits, three flags, and then its other three bits.
        const LOW: u64 = 1 << 5;
        const HIGH_AT: u32 = 8;
        let element = self.ty()?;
        let count_type = self.ty()?;
        let count = self.next()?;
        let count = self.body.value(count, Some(count_type))?;
        let packed = self.next()?;
        let align = alignment(packed % LOW + (packed >> HIGH_AT) % 8 * LOW);
        let space = self
            .rest
            .first()
            .map_or(self.body.reader.file.stack_space, |&number| {
                Space(number as u32)
            });
        let pointer = self.body.reader.module.types.pointer(space);
        Ok(self.typed(Op::Alloca { element, align }, pointer, [count]))
    }

    fn atomicity(&mut self) -> Result<Atomicity> {
        let ordering = self.keyword(codes::ordering)?;
        let file = self.body.reader.file;
        let name = self.keyword(|number| file.scopes.get(number as usize))?;
        Ok(Atomicity {
            ordering,
            scope: Scope::named(name, self.body.reader.location)?,
        })
    }

    fn plain_access(&mut self, is_atomic: bool) -> Result<Access> {
        let align = alignment(self.next()?);
        let is_volatile = self.next()? != 0;
        let atomicity = is_atomic.then(|| self.atomicity()).transpose()?;
        Ok(Access {
            align,
            is_volatile,
            atomicity,
            ..Access::default()
        })
    }

    fn memory_access(&mut self, kind: u64) -> Result<Instruction> {
        let pointer = self.operand()?;
        if matches!(kind, code::LOAD | code::ATOMIC_LOAD) {
            let ty = self.ty()?;
            let access = self.plain_access(kind == code::ATOMIC_LOAD)?;
            return Ok(self.typed(Op::Load(access), ty, [pointer]));
        }
        let value = self.operand()?;
        match kind {
            code::ATOMIC_RMW => {
                let operation = self.keyword(codes::rmw)?;
                let is_volatile = self.next()? != 0;
                let atomicity = Some(self.atomicity()?);
                let access = Access {
                    align: alignment(self.next()?),
                    is_volatile,
                    atomicity,
                    ..Access::default()
                };
                self.inferred(Op::AtomicRmw(operation, access), &[pointer, value])
            }
            code::CMPXCHG => {
                let replacement = self.operand_of(self.body.type_of(value))?;
                let is_volatile = self.next()? != 0;
                let on_success = self.atomicity()?;
                let atomicity = Some(on_success.covering(self.keyword(codes::ordering)?));
                let _is_weak = self.next()?;
                let access = Access {
                    align: alignment(self.next()?),
                    is_volatile,
                    atomicity,
                    ..Access::default()
                };
                self.inferred(Op::CmpXchg(access), &[pointer, value, replacement])
            }
            _ => {
                let access = self.plain_access(kind == code::ATOMIC_STORE)?;
                Ok(self.typed(Op::Store(access), Type::VOID, [value, pointer]))
            }
        }
    }

    fn call(&mut self) -> Result<Option<Instruction>> {
        // The bits of the second field: whether it is a tail call, ten for the convention, and then
        // these.
        const MUST_BE_TAIL: u32 = 14;
        const HAS_FLAGS: u32 = 17;
        let attributes = self.next()?;
        let properties = self.next()?;
        self.body
            .reader
            .is_kernel_convention((properties >> 1) % (1 << 10))?;
        let flag_field = if is_set(properties, HAS_FLAGS) {
            self.next()?
        } else {
            0
        };
        let signature = self.next()?;
        let (result, parameters, is_variadic) = self.body.reader.signature(signature)?;

        let number = self.number()?;
        let asm = self.body.reader.inline_asm(number);
        let callee = asm
            .is_none()
            .then(|| self.operand_numbered(number))
            .transpose()?;
        let reader = &*self.body.reader;
        for tag in std::mem::take(&mut self.body.bundles) {
            let tag = self.known(reader.file.bundle_tags.get(tag as usize))?;
            reader
                .module
                .check_operand_bundle(tag, callee, reader.location)?;
        }
        if callee.is_some_and(|callee| {
            reader
                .module
                .types
                .space(self.body.type_of(callee))
                .is_none()
        }) {
            return self.body.damaged();
        }
        if result == Type::VOID && callee.is_some_and(|callee| reader.module.is_annotation(callee))
        {
            return Ok(None);
        }

        let mut operands = parameters
            .iter()
            .map(|&ty| self.argument(ty))
            .collect::<Result<Vec<Value>>>()?;
        while is_variadic && !self.rest.is_empty() {
            operands.push(self.operand()?);
        }
        let mut list = self
            .body
            .reader
            .attribute_list(attributes, operands.len())?;
        if is_set(properties, MUST_BE_TAIL) {
            list.function
                .entries
                .insert(0, (Call::MUST_BE_TAIL.to_owned(), None));
        }
        let fixed_arguments = is_variadic.then_some(parameters.len());
        let op = Op::Call(Box::new(Call {
            asm,
            arguments: list.parameters,
            attributes: list.function,
            fixed_arguments,
        }));
        let flags = flags(&op, flag_field);
        Ok(Some(Instruction {
            flags,
            ..self.typed(op, result, operands.into_iter().chain(callee))
        }))
    }

    /// Metadata is counted back like a value, although it has numbers of its own.
    fn argument(&mut self, ty: Type) -> Result<Value> {
        if *self.body.reader.module.types.kind(ty) != Kind::Other("metadata") {
            return self.operand_of(ty);
        }
        let number = self.number()?;
        let reader = &mut *self.body.reader;
        let kind = ConstantKind::Metadata(reader.metadata(number)?);
        Ok(Value::Constant(reader.module.add_constant(ty, kind)))
    }
}
