//! Instructions, and the constant expressions that look like them.

use smallvec::{SmallVec, smallvec};

use super::Parser;
use super::lexer::Token;
use crate::native::ir::{
    Access, Atomicity, Attributes, Binary, Block, Call, Cast, Constant, ConstantKind, Flags, FloatBinary,
    FloatPredicate, InlineAsm, Instruction, Kind, Op, Ordering, Predicate, Rmw, Scope, Type, Value,
};
use crate::native::problem::{Result, invalid, unsupported};

type Operands = SmallVec<[(Type, Value); 3]>;

impl Parser<'_> {
    pub(super) fn instruction(&mut self) -> Result<Instruction> {
        if let Some(instruction) = self.pure_operation(false)? {
            return Ok(instruction);
        }
        let offset = self.offset();
        match self.take(Token::Word, "an instruction")? {
            "tail" | "notail" => {
                self.expect_word("call")?;
                self.call(offset, Attributes::default())
            }
            word @ "musttail" => {
                self.expect_word("call")?;
                self.call(offset, Attributes { entries: vec![(word.to_owned(), None)], ..Attributes::default() })
            }
            "call" => self.call(offset, Attributes::default()),
            "alloca" => self.alloca(offset),
            word @ ("load" | "store" | "atomicrmw" | "cmpxchg") => self.memory_access(word, offset),
            "fence" => Ok(Instruction::new(Op::Fence(self.atomicity()?), Type::VOID, [], offset)),
            "phi" => self.phi(offset),
            "br" => self.branch(offset),
            "switch" => self.switch(offset),
            "ret" => {
                let ty = self.ty()?;
                let value = if ty == Type::VOID { None } else { Some(self.value(ty)?) };
                Ok(Instruction::new(Op::Return, Type::VOID, value, offset))
            }
            "unreachable" => Ok(Instruction::new(Op::Unreachable, Type::VOID, [], offset)),
            word @ ("invoke" | "callbr" | "indirectbr" | "resume" | "landingpad" | "va_arg" | "uselistorder") => {
                unsupported(offset, format!("`{word}`"))
            }
            word => invalid(offset, format!("`{word}` is not an instruction")),
        }
    }

    /// The target of an alias, which has no type in front when it is an expression.
    pub(super) fn untyped_expression(&mut self) -> Result<Constant> {
        match self.nested(|parser| parser.pure_operation(true))? {
            Some(expression) => {
                Ok(self.module.add_constant(expression.ty, ConstantKind::Expression(expression.into())))
            }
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
                "inbounds" | "nusw" | "exact" | "nneg" | "samesign" | "nnan" | "ninf" | "nsz" | "arcp" | "reassoc" => {}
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

    /// `element`, or a vector of it as long as `shape`.
    fn shaped_like(&mut self, shape: Type, element: Type) -> Type {
        match *self.module.types.kind(shape) {
            Kind::Vector(_, length) => self.intern(Kind::Vector(element, length)),
            _ => element,
        }
    }

    /// An operation without effects, if one comes next. As a constant its operands are in parentheses, each typed.
    pub(super) fn pure_operation(&mut self, is_constant: bool) -> Result<Option<Instruction>> {
        let offset = self.offset();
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
            Op::ICmp(predicate) => *predicate = self.keyword(Predicate::from_keyword, "a comparison such as `eq`")?,
            Op::FCmp(predicate) => {
                *predicate = self.keyword(FloatPredicate::from_keyword, "a comparison such as `oeq`")?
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
        let shares_type = !is_constant && matches!(op, Op::Binary(_) | Op::FloatBinary(_) | Op::ICmp(_) | Op::FCmp(_));
        let mut operands = self.typed_values(if shares_type { 1 } else { count })?;
        if shares_type {
            self.expect(b',')?;
            operands.push((operands[0].0, self.value(operands[0].0)?));
        }
        let ty = self.finish_operation(&mut op, &mut operands, offset)?;
        if is_constant {
            self.expect(b')')?;
        }
        let operands = operands.into_iter().map(|(_, value)| value);
        Ok(Some(Instruction { flags, ..Instruction::new(op, ty, operands, offset) }))
    }

    /// Reads what follows the fixed operands, and works out the result's type.
    fn finish_operation(&mut self, op: &mut Op, operands: &mut Operands, offset: u32) -> Result<Type> {
        let first = operands[0].0;
        let is_extract = matches!(op, Op::ExtractValue(_));
        Ok(match op {
            Op::Cast(_) => {
                self.expect_word("to")?;
                self.ty()?
            }
            Op::ICmp(_) | Op::FCmp(_) => self.shaped_like(first, Type::I1),
            Op::Select => operands[1].0,
            Op::ExtractElement => self.module.types.elements(first).0,
            Op::ShuffleVector if self.module.types.is_vector(first) => {
                self.shaped_like(operands[2].0, self.module.types.elements(first).0)
            }
            Op::GetElementPtr(_) => {
                while self.eat_operand_comma() {
                    self.eat_word("inrange");
                    operands.push(self.typed_value()?);
                }
                if self.module.types.space(first).is_none() {
                    return invalid(offset, format!("`getelementptr` needs a pointer, not `{}`", self.show(first)));
                }
                let shape = operands.iter().map(|&(ty, _)| ty).find(|&ty| self.module.types.is_vector(ty));
                self.shaped_like(shape.unwrap_or(first), self.module.types.elements(first).0)
            }
            Op::ExtractValue(indices) | Op::InsertValue(indices) => {
                let (mut member, mut path) = (first, Vec::new());
                while self.eat_operand_comma() {
                    let (offset, index) = (self.offset(), self.number::<u32>(Token::Integer)?);
                    let types = &self.module.types;
                    let exists = u64::from(index) < types.member_count(member) && !types.is_vector(member);
                    match types.member(member, index.into()) {
                        Some(inner) if exists => member = inner,
                        _ => return invalid(offset, format!("`{}` has no member {index}", self.show(member))),
                    }
                    path.push(index);
                }
                *indices = path.into();
                match operands.get(1) {
                    Some(&(inserted, _)) if inserted != member => {
                        return self.mismatch(offset, "the inserted value", inserted, member);
                    }
                    _ if is_extract => member,
                    _ => first,
                }
            }
            _ => first,
        })
    }

    fn alloca(&mut self, offset: u32) -> Result<Instruction> {
        let element = self.ty()?;
        let (mut count, mut align) = (Value::Constant(self.scalar(Type::I32, 1)), None);
        let mut space = self.first_spaces[0];
        while self.eat_operand_comma() {
            match self.word() {
                "align" => align = Some(self.alignment()?),
                "addrspace" => space = self.address_space()?,
                _ => count = self.typed_value()?.1,
            }
        }
        Ok(Instruction::new(Op::Alloca { element, align }, self.intern(Kind::Pointer(space)), [count], offset))
    }

    fn atomicity(&mut self) -> Result<Atomicity> {
        let mut scope = Scope::System;
        if self.eat_word("syncscope") {
            self.expect(b'(')?;
            let (offset, name) = (self.offset(), self.string()?);
            // A `one-as` scope orders one address space alone; ordering all of them is stronger.
            scope = match Scope::from_keyword(name.trim_end_matches("one-as").trim_end_matches('-')) {
                Some(scope) => scope,
                None => return unsupported(offset, format!("the synchronisation scope `{name}`")),
            };
            self.expect(b')')?;
        }
        Ok(Atomicity { scope, ordering: self.keyword(Ordering::from_keyword, "an ordering such as `monotonic`")? })
    }

    fn memory_access(&mut self, word: &str, offset: u32) -> Result<Instruction> {
        let is_atomic = !matches!(word, "load" | "store") || self.eat_word("atomic");
        self.eat_word("weak");
        let mut access = Access { is_volatile: self.eat_word("volatile"), ..Access::default() };
        let mut rmw = Rmw::Xchg;
        let (ty, operands) = match word {
            "load" => {
                let ty = self.ty()?;
                self.expect(b',')?;
                (ty, self.typed_values(1)?)
            }
            "store" => (Type::VOID, self.typed_values(2)?),
            "atomicrmw" => {
                rmw = self.keyword(Rmw::from_keyword, "an atomic operation such as `add`")?;
                let operands = self.typed_values(2)?;
                (operands[1].0, operands)
            }
            _ => {
                let operands = self.typed_values(3)?;
                (self.intern(Kind::Struct { fields: vec![operands[1].0, Type::I1], packed: false }), operands)
            }
        };
        if is_atomic {
            let mut atomicity = self.atomicity()?;
            if word == "cmpxchg" {
                let on_failure = self.keyword(Ordering::from_keyword, "the ordering on failure")?;
                if on_failure.acquires() {
                    atomicity.ordering = if atomicity.ordering.releases() { Ordering::Sequential } else { on_failure };
                }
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
        Ok(Instruction::new(op, ty, operands.into_iter().map(|(_, value)| value), offset))
    }

    fn phi(&mut self, offset: u32) -> Result<Instruction> {
        self.flags()?;
        let mut phi = Instruction::new(Op::Phi, self.ty()?, [], offset);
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

    fn label_after_comma(&mut self) -> Result<Block> {
        self.expect(b',')?;
        self.expect_word("label")?;
        self.use_block()
    }

    fn branch(&mut self, offset: u32) -> Result<Instruction> {
        let mut branch = Instruction::new(Op::Branch, Type::VOID, [], offset);
        if self.eat_word("label") {
            branch.blocks.push(self.use_block()?);
        } else {
            branch.operands.push(self.typed_value()?.1);
            branch.blocks = smallvec![self.label_after_comma()?, self.label_after_comma()?];
        }
        Ok(branch)
    }

    fn switch(&mut self, offset: u32) -> Result<Instruction> {
        let mut switch = Instruction::new(Op::Switch, Type::VOID, [self.typed_value()?.1], offset);
        switch.blocks.push(self.label_after_comma()?);
        self.expect(b'[')?;
        while !self.eat(b']') {
            switch.operands.push(Value::Constant(self.typed_constant()?));
            switch.blocks.push(self.label_after_comma()?);
        }
        Ok(switch)
    }

    /// Those of a call that does nothing can be dropped, and so can convergence tokens, since we move no convergent operation.
    fn operand_bundles(&mut self, callee: Option<Value>) -> Result<()> {
        let callee = callee.and_then(|callee| self.module.global_of(callee));
        let is_hint =
            callee.is_some_and(|callee| matches!(&*self.module.globals[callee].name, "llvm.assume" | "llvm.donothing"));
        let bundle = |parser: &mut Self| {
            let offset = parser.offset();
            match parser.string()? {
                tag if is_hint || tag == "convergencectrl" => parser.skip_parenthesised(),
                tag => unsupported(offset, format!("the operand bundle \"{tag}\"")),
            }
        };
        self.list(b']', bundle).map(drop)
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let has_side_effects = self.eat_word("sideeffect");
        self.eat_word("alignstack");
        let template = self.string()?;
        self.expect(b',')?;
        Ok(InlineAsm { template, constraints: self.string()?, has_side_effects })
    }

    fn call(&mut self, offset: u32, attributes: Attributes) -> Result<Instruction> {
        let flags = self.flags()?;
        self.calling_convention()?;
        self.parameter_attributes(None)?;
        let space = self.address_space()?;
        let written = self.ty()?;
        let (ty, fixed_arguments) = match self.module.types.kind(written) {
            Kind::Function { result, parameters, variadic } => (*result, variadic.then_some(parameters.len())),
            _ => (written, None),
        };
        let mut call = Call { asm: None, arguments: Vec::new(), attributes, fixed_arguments };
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
            call.arguments.push(parser.parameter_attributes(parser.pointee.map(|(direct, _)| direct))?);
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
        Ok(Instruction { flags, ..Instruction::new(Op::Call(Box::new(call)), ty, operands, offset) })
    }
}
