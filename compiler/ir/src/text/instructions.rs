//! Instructions, and the constant expressions that look like them.

use smallvec::{SmallVec, smallvec};

use super::attributes::Position;
use super::lexer::Token;
use super::parser::Parser;
use crate::error::{Result, invalid, unsupported};
use crate::{
    Access, Atomicity, Attributes, Binary, Block, Call, Cast, Constant, ConstantKind, Flags,
    FloatBinary, FloatPredicate, InlineAsm, Instruction, Kind, Location, Op, Ordering, Predicate,
    Rmw, Scope, Type, Value,
};

type Operands = SmallVec<[(Type, Value); 3]>;

impl Parser<'_> {
    pub(super) fn instruction(&mut self) -> Result<Instruction> {
        if let Some(instruction) = self.pure_operation(false)? {
            return Ok(instruction);
        }
        let location = self.location();
        match self.take(Token::Word, "an instruction")? {
            "tail" | "notail" => {
                self.expect_word("call")?;
                self.call(location, Attributes::default())
            }
            word @ Call::MUST_BE_TAIL => {
                self.expect_word("call")?;
                self.call(
                    location,
                    Attributes {
                        entries: vec![(word.to_owned(), None)],
                        ..Attributes::default()
                    },
                )
            }
            "call" => self.call(location, Attributes::default()),
            "alloca" => self.alloca(location),
            word @ ("load" | "store" | "atomicrmw" | "cmpxchg") => {
                self.memory_access(word, location)
            }
            "fence" => Ok(Instruction::new(
                Op::Fence(self.atomicity()?),
                Type::VOID,
                [],
                location,
            )),
            "phi" => self.phi(location),
            "br" => self.branch(location),
            "switch" => self.switch(location),
            "ret" => {
                let ty = self.ty()?;
                let value = if ty == Type::VOID {
                    None
                } else {
                    Some(self.value(ty)?)
                };
                Ok(Instruction::new(Op::Return, Type::VOID, value, location))
            }
            "unreachable" => Ok(Instruction::new(Op::Unreachable, Type::VOID, [], location)),
            "callbr" => self.assembly_with_labels(location),
            word @ ("invoke" | "indirectbr" | "resume" | "landingpad" | "va_arg") => {
                unsupported(location, format!("`{word}`"))
            }
            word => invalid(location, format!("`{word}` is not an instruction")),
        }
    }

    /// The target of an alias, which has no type in front when it is an expression.
    pub(super) fn untyped_expression(&mut self) -> Result<Constant> {
        match self.nested(|parser| parser.pure_operation(true))? {
            Some(expression) => Ok(self
                .module
                .add_constant(expression.ty, ConstantKind::Expression(expression.into()))),
            None => self.expected("a type"),
        }
    }

    fn flags(&mut self) -> Result<Flags> {
        let mut flags = Flags::default();
        loop {
            match self.word() {
                "fast" => (flags.contract, flags.approximate) = (true, true),
                "nsw" => flags.keeps_sign = true,
                "nuw" => flags.never_carries = true,
                "disjoint" => (flags.keeps_sign, flags.never_carries) = (true, true),
                "contract" => flags.contract = true,
                "afn" => flags.approximate = true,
                "inbounds" | "nusw" | "exact" | "nneg" | "samesign" | "nnan" | "ninf" | "nsz"
                | "arcp" | "reassoc" => {}
                "inrange" => {
                    self.advance();
                    self.skip_parenthesised()?;
                    continue;
                }
                _ => return Ok(flags),
            }
            self.advance();
        }
    }

    /// Takes a comma that another operand follows, rather than metadata.
    fn eat_operand_comma(&mut self) -> bool {
        self.at(b',') && self.peek() != Token::MetadataName && self.eat(b',')
    }

    fn typed_values(&mut self, count: usize) -> Result<Operands> {
        let mut operands: Operands = smallvec![self.typed_value()?];
        while operands.len() < count {
            self.expect(b',')?;
            operands.push(self.typed_value()?);
        }
        Ok(operands)
    }

    /// An operation without effects, if one comes next. As a constant its operands are in
    /// parentheses, each typed.
    pub(super) fn pure_operation(&mut self, is_constant: bool) -> Result<Option<Instruction>> {
        let location = self.location();
        let word = self.word();
        let (mut op, count) = match word {
            "load" | "store" | "call" | "tail" | "br" | "phi" => return Ok(None),
            "getelementptr" => (Op::GetElementPtr(Type::VOID), 1),
            "icmp" => (Op::ICmp(Predicate::Eq), 2),
            "fcmp" => (Op::FCmp(FloatPredicate::False), 2),
            "fneg" => (Op::FNeg, 1),
            "freeze" => (Op::Freeze, 1),
            "select" => (Op::Select, 3),
            "extractelement" => (Op::ExtractElement, 2),
            "insertelement" => (Op::InsertElement, 3),
            "shufflevector" => (Op::ShuffleVector, 3),
            "extractvalue" => (Op::ExtractValue([].into()), 1),
            "insertvalue" => (Op::InsertValue([].into()), 2),
            _ if let Some(op) = Binary::from_keyword(word) => (Op::Binary(op), 2),
            _ if let Some(op) = FloatBinary::from_keyword(word) => (Op::FloatBinary(op), 2),
            _ if let Some(op) = Cast::from_keyword(word) => (Op::Cast(op), 1),
            _ => return Ok(None),
        };
        self.advance();
        let flags = self.flags()?;
        match &mut op {
            Op::ICmp(predicate) => {
                *predicate = self.keyword(Predicate::from_keyword, "a comparison such as `eq`")?
            }
            Op::FCmp(predicate) => {
                *predicate =
                    self.keyword(FloatPredicate::from_keyword, "a comparison such as `oeq`")?
            }
            _ => {}
        }
        if is_constant {
            self.expect(b'(')?;
        }
        if let Op::GetElementPtr(element) = &mut op {
            *element = self.ty()?;
            self.expect(b',')?;
        }
        let shares_type = !is_constant
            && matches!(
                op,
                Op::Binary(_) | Op::FloatBinary(_) | Op::ICmp(_) | Op::FCmp(_)
            );
        let mut operands = self.typed_values(if shares_type { 1 } else { count })?;
        if shares_type {
            self.expect(b',')?;
            operands.push((operands[0].0, self.value(operands[0].0)?));
        }
        let ty = self.finish_operation(&mut op, &mut operands, location)?;
        if is_constant {
            self.expect(b')')?;
        }
        let operands = operands.into_iter().map(|(_, value)| value);
        Ok(Some(Instruction {
            flags,
            ..Instruction::new(op, ty, operands, location)
        }))
    }

    /// Reads what follows the fixed operands, and works out the result's type.
    fn finish_operation(
        &mut self,
        op: &mut Op,
        operands: &mut Operands,
        location: Location,
    ) -> Result<Type> {
        match op {
            Op::Cast(_) => {
                self.expect_word("to")?;
                return self.ty();
            }
            Op::GetElementPtr(_) => {
                while self.eat_operand_comma() {
                    self.eat_word("inrange");
                    operands.push(self.typed_value()?);
                }
            }
            Op::ExtractValue(indices) | Op::InsertValue(indices) => {
                let mut path = Vec::new();
                while self.eat_operand_comma() {
                    path.push(self.number(Token::Integer)?);
                }
                *indices = path.into();
            }
            _ => {}
        }
        self.result_type(op, operands, location)
    }

    fn result_type(&mut self, op: &Op, operands: &Operands, location: Location) -> Result<Type> {
        let types: SmallVec<[Type; 4]> = operands.iter().map(|&(ty, _)| ty).collect();
        self.module.result_type(op, &types, location)
    }

    fn alloca(&mut self, location: Location) -> Result<Instruction> {
        let element = self.ty()?;
        let mut count = Value::Constant(self.module.scalar(Type::I32, 1));
        let mut align = None;
        let mut space = self.first_spaces[0];
        while self.eat_operand_comma() {
            match self.word() {
                "align" => align = Some(self.alignment()?),
                "addrspace" => space = self.address_space()?,
                _ => count = self.typed_value()?.1,
            }
        }
        Ok(Instruction::new(
            Op::Alloca { element, align },
            self.intern(Kind::Pointer(space)),
            [count],
            location,
        ))
    }

    fn atomicity(&mut self) -> Result<Atomicity> {
        let mut scope = Scope::System;
        if self.eat_word("syncscope") {
            self.expect(b'(')?;
            let location = self.location();
            scope = Scope::named(&self.string()?, location)?;
            self.expect(b')')?;
        }
        Ok(Atomicity {
            scope,
            ordering: self.keyword(Ordering::from_keyword, "an ordering such as `monotonic`")?,
        })
    }

    fn memory_access(&mut self, word: &str, location: Location) -> Result<Instruction> {
        let is_atomic = !matches!(word, "load" | "store") || self.eat_word("atomic");
        self.eat_word("weak");
        let mut access = Access {
            is_volatile: self.eat_word("volatile"),
            ..Access::default()
        };
        let mut rmw = Rmw::Xchg;
        let mut ty = Type::VOID;
        let operands = match word {
            "load" => {
                ty = self.ty()?;
                self.expect(b',')?;
                self.typed_values(1)?
            }
            "store" => self.typed_values(2)?,
            "atomicrmw" => {
                rmw = self.keyword(Rmw::from_keyword, "an atomic operation such as `add`")?;
                self.typed_values(2)?
            }
            _ => self.typed_values(3)?,
        };
        if is_atomic {
            let mut atomicity = self.atomicity()?;
            if word == "cmpxchg" {
                atomicity = atomicity
                    .covering(self.keyword(Ordering::from_keyword, "the ordering on failure")?);
            }
            access.atomicity = Some(atomicity);
        }
        if self.eat_operand_comma() {
            access.align = Some(self.alignment()?);
        }
        let op = match word {
            "load" => Op::Load(access),
            "store" => Op::Store(access),
            "atomicrmw" => Op::AtomicRmw(rmw, access),
            _ => Op::CmpXchg(access),
        };
        if matches!(op, Op::AtomicRmw(..) | Op::CmpXchg(_)) {
            ty = self.result_type(&op, &operands, location)?;
        }
        Ok(Instruction::new(
            op,
            ty,
            operands.into_iter().map(|(_, value)| value),
            location,
        ))
    }

    fn phi(&mut self, location: Location) -> Result<Instruction> {
        self.flags()?;
        let mut phi = Instruction::new(Op::Phi, self.ty()?, [], location);
        loop {
            self.expect(b'[')?;
            phi.operands.push(self.value(phi.ty)?);
            self.expect(b',')?;
            phi.blocks.push(self.use_block()?);
            self.expect(b']')?;
            if !self.eat_operand_comma() {
                return Ok(phi);
            }
        }
    }

    fn label(&mut self) -> Result<Block> {
        self.expect_word("label")?;
        self.use_block()
    }

    fn label_after_comma(&mut self) -> Result<Block> {
        self.expect(b',')?;
        self.label()
    }

    fn branch(&mut self, location: Location) -> Result<Instruction> {
        let mut branch = Instruction::new(Op::Branch, Type::VOID, [], location);
        if self.eat_word("label") {
            branch.blocks.push(self.use_block()?);
        } else {
            branch.operands.push(self.typed_value()?.1);
            branch.blocks = smallvec![self.label_after_comma()?, self.label_after_comma()?];
        }
        Ok(branch)
    }

    fn switch(&mut self, location: Location) -> Result<Instruction> {
        let mut switch =
            Instruction::new(Op::Switch, Type::VOID, [self.typed_value()?.1], location);
        switch.blocks.push(self.label_after_comma()?);
        self.expect(b'[')?;
        while !self.eat(b']') {
            switch
                .operands
                .push(Value::Constant(self.typed_constant()?));
            switch.blocks.push(self.label_after_comma()?);
        }
        Ok(switch)
    }

    /// C's `asm goto`. With no instruction in it, as where it only keeps an optimiser from removing
    /// its labels, it is a switch that always takes its default.
    fn assembly_with_labels(&mut self, location: Location) -> Result<Instruction> {
        let call = self.call(location, Attributes::default())?;
        let is_empty = |asm: &InlineAsm| asm.template.trim().is_empty();
        if call.ty != Type::VOID
            || !matches!(&call.op, Op::Call(call) if call.asm.as_ref().is_some_and(is_empty))
        {
            return unsupported(location, "`callbr` with instructions or results");
        }
        self.expect_word("to")?;
        let mut switch = Instruction::new(Op::Switch, Type::VOID, [], location);
        switch.blocks.push(self.label()?);
        self.expect(b'[')?;
        switch.blocks.extend(self.list(b']', Self::label)?);
        for number in 0..switch.blocks.len() as u64 {
            let number = self.module.scalar(Type::I32, number);
            switch.operands.push(Value::Constant(number));
        }
        Ok(switch)
    }

    fn operand_bundles(&mut self, callee: Option<Value>) -> Result<()> {
        let bundle = |parser: &mut Self| {
            let location = parser.location();
            let tag = parser.string()?;
            parser.module.check_operand_bundle(&tag, callee, location)?;
            parser.skip_parenthesised()
        };
        self.list(b']', bundle).map(drop)
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let has_side_effects = self.eat_word("sideeffect");
        self.eat_word("alignstack");
        let template = self.string()?;
        self.expect(b',')?;
        Ok(InlineAsm {
            template,
            constraints: self.string()?,
            has_side_effects,
        })
    }

    fn call(&mut self, location: Location, attributes: Attributes) -> Result<Instruction> {
        let flags = self.flags()?;
        self.calling_convention()?;
        self.parameter_attributes(Position::Result, None)?;
        let space = self.address_space()?;
        let written = self.ty()?;
        let (ty, fixed_arguments) = match self.module.types.kind(written) {
            Kind::Function {
                result,
                parameters,
                variadic,
            } => (*result, variadic.then_some(parameters.len())),
            _ => (written, None),
        };
        let mut call = Call {
            asm: None,
            arguments: Vec::new(),
            attributes,
            fixed_arguments,
        };
        let mut callee = None;
        if self.eat_word("asm") {
            call.asm = Some(self.inline_asm()?);
        } else {
            let pointer = self.intern(Kind::Pointer(space));
            callee = Some(self.value(pointer)?);
        }
        self.expect(b'(')?;
        let arguments = self.list(b')', |parser| {
            parser.pointee = None;
            let ty = parser.ty()?;
            call.arguments.push(parser.parameter_attributes(
                Position::Argument,
                parser.pointee.map(|(direct, _)| direct),
            )?);
            if *parser.module.types.kind(ty) == Kind::Other("metadata") {
                let kind = ConstantKind::Metadata(parser.metadata_operand()?);
                return Ok(Value::Constant(parser.module.add_constant(ty, kind)));
            }
            parser.value(ty)
        })?;
        while self.function_attribute(&mut call.attributes)? {}
        if self.eat(b'[') {
            self.operand_bundles(callee)?;
        }
        let operands = arguments.into_iter().chain(callee);
        Ok(Instruction {
            flags,
            ..Instruction::new(Op::Call(Box::new(call)), ty, operands, location)
        })
    }
}
