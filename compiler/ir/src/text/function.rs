//! Functions, and the names within them.

use super::attributes::Position;
use super::lexer::Token;
use super::names::{Forward, Scope, Spelling, check_defined};
use super::parser::Parser;
use crate::error::{Result, invalid, unsupported};
use crate::{Block, FunctionBuilder, Instruction, Local, Location, Name, Parameter, Type};

impl<'a> Parser<'a> {
    pub(super) fn use_local(&mut self, ty: Type) -> Result<Local> {
        let location = self.location();
        let name = self.name();
        let local = self.scope.local(name, ty, location).id;
        let known = self.scope.type_of(local);
        if known == ty {
            Ok(local)
        } else {
            self.module
                .mismatch(location, &format!("%{name}"), known, ty)
        }
    }

    fn define_local(
        &mut self,
        name: Option<Spelling<'a>>,
        ty: Type,
        location: Location,
    ) -> Result<Local> {
        let name = self.scope.name_or_number(name);
        let entry = self.scope.local(name, ty, location);
        let local = entry.id;
        let Some(first_use) = entry.undefined_at.take() else {
            return invalid(location, format!("%{name} is defined twice"));
        };
        let used_as = self.scope.type_of(local);
        if used_as == ty {
            Ok(local)
        } else {
            self.module
                .mismatch(first_use, &format!("%{name}"), ty, used_as)
        }
    }

    pub(super) fn use_block(&mut self) -> Result<Block> {
        let location = self.location();
        if self.token != Token::Local {
            return self.expected("a block, such as `%loop`");
        }
        let name = self.name();
        Ok(self.scope.block(name, location).id)
    }

    pub(super) fn function(&mut self, has_body: bool) -> Result<()> {
        let (mut data, _) = self.global_prefix()?;
        if !data.attachments.is_empty() {
            data = self.global_prefix()?.0;
        }
        let is_kernel = self.calling_convention()?;
        let result_extension = self.parameter_attributes(Position::Result, None)?.extension;
        self.scope = Scope::new(self.ty()?);
        let global = self.define_global()?;
        self.expect(b'(')?;
        self.list(b')', Self::parameter)?;
        let mut attributes = Default::default();
        while self.function_attribute(&mut attributes)? || self.global_property(&mut data)? {}
        if let word @ ("gc" | "prefix" | "prologue" | "personality") = self.word() {
            return unsupported(self.location(), format!("`{word}` on a function"));
        }
        if has_body {
            self.body()?;
        }

        let mut builder = std::mem::replace(&mut self.scope, Scope::new(Type::VOID)).builder;
        builder.function.is_kernel = is_kernel;
        builder.function.result_extension = result_extension;
        builder.function.attributes = attributes;
        data.definition = builder.finish();
        let location = self.module.globals[global].location;
        self.module
            .debug
            .locations
            .extend(data.attachment("dbg").map(|node| (location, node)));
        self.complete_global(global, data);
        Ok(())
    }

    fn parameter(&mut self) -> Result<()> {
        if self.token == Token::Ellipsis {
            self.advance();
            self.scope.builder.function.is_variadic = true;
            return Ok(());
        }
        self.pointee = None;
        let ty = self.ty()?;
        let pointee = self
            .pointee
            .filter(|_| self.module.types.space(ty).is_some());
        let attributes =
            self.parameter_attributes(Position::Parameter, pointee.map(|(direct, _)| direct))?;
        let location = self.location();
        let name = (self.token == Token::Local).then(|| self.name());
        let name = self.scope.name_or_number(name);
        let id = self.scope.builder.add_parameter(
            Parameter {
                ty,
                attributes,
                pointee,
            },
            name.into(),
        );
        match self.scope.local_names.insert(
            name,
            Forward {
                id,
                undefined_at: None,
            },
        ) {
            Some(_) => invalid(location, format!("%{name} is defined twice")),
            None => Ok(()),
        }
    }

    fn body(&mut self) -> Result<()> {
        self.expect(b'{')?;
        if self.skips_bodies {
            let stand_in = self.skip_body()?;
            let entry = self.scope.builder.add_block(Name::Number(0));
            self.scope.builder.start_block(entry);
            self.scope.builder.push(stand_in);
            return Ok(());
        }
        loop {
            self.block()?;
            // The order of a value's uses is nothing that we keep.
            while self.eat_word("uselistorder") {
                self.typed_value()?;
                self.expect(b',')?;
                self.expect(b'{')?;
                self.list(b'}', |parser| parser.number::<u32>(Token::Integer))?;
            }
            if self.eat(b'}') {
                break;
            }
        }
        check_defined(&self.scope.local_names, "%")?;
        check_defined(&self.scope.block_names, "the block %")
    }

    fn block(&mut self) -> Result<()> {
        let location = self.location();
        let label = (self.token == Token::Label).then(|| self.name());
        let name = self.scope.name_or_number(label);
        let entry = self.scope.block(name, location);
        let block = entry.id;
        if entry.undefined_at.take().is_none() {
            return invalid(location, format!("the block %{name} is defined twice"));
        }
        self.scope.builder.start_block(block);
        while self.scope.builder.is_in_block() {
            match self.token {
                Token::DebugRecord => {
                    self.advance();
                    self.skip_parenthesised()?;
                }
                Token::Label | Token::Mark(b'}') => {
                    return invalid(
                        self.location(),
                        "the block before this must end with `br`, `switch`, `ret` or `unreachable`",
                    );
                }
                _ => {
                    if let Some(instruction) = self.named_instruction()? {
                        self.scope.builder.push(instruction);
                    }
                }
            }
        }
        Ok(())
    }

    /// None for a call that only carries metadata, such as `llvm.dbg.value`.
    fn named_instruction(&mut self) -> Result<Option<Instruction>> {
        let location = self.location();
        let name = (self.token == Token::Local).then(|| self.name());
        if name.is_some() {
            self.expect(b'=')?;
        }
        let mut instruction = self.instruction()?;
        while self.eat(b',') {
            match self.attachment()? {
                ("dbg", node) => {
                    _ = self
                        .module
                        .debug
                        .locations
                        .insert(instruction.location, node)
                }
                (kind, node) => instruction.attach(kind, || Ok(node))?,
            }
        }
        if instruction.ty != Type::VOID {
            instruction.result = Some(self.define_local(name, instruction.ty, location)?);
        } else if name.is_some() {
            return invalid(location, "this instruction has no result to name");
        }
        let is_dropped = instruction.result.is_none()
            && instruction
                .callee()
                .is_some_and(|callee| self.module.is_annotation(callee));
        Ok((!is_dropped).then_some(instruction))
    }

    /// Since LLVM 18 an intrinsic needs no declaration. Its signature is checked at each call.
    pub(super) fn declare_intrinsics(&mut self) {
        for entry in self.globals.values_mut() {
            let data = &mut self.module.globals[entry.id];
            if data.name.starts_with("llvm.") && entry.undefined_at.take().is_some() {
                data.definition = FunctionBuilder::new(Type::VOID).finish();
            }
        }
    }
}
