//! Functions, and the names within them.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::lexer::Token;
use super::{Forward, Parser, check_defined};
use crate::native::ir::{
    Attributes, Block, BlockData, Definition, Extension, Function, Instruction, Local, LocalData, Name, Op, Parameter,
    Promises, Type, Value,
};
use crate::native::problem::{Result, invalid, unsupported};

/// The function being read.
#[derive(Default)]
pub(super) struct Scope<'a> {
    locals: PrimaryMap<Local, LocalData<'a>>,
    blocks: PrimaryMap<Block, BlockData<'a>>,
    local_names: FxHashMap<Name<'a>, Forward<Local>>,
    block_names: FxHashMap<Name<'a>, Forward<Block>>,
    /// The number that the next value or block without a name gets.
    next_number: u32,
}

impl<'a> Scope<'a> {
    fn name_or_number(&mut self, name: Option<Name<'a>>) -> Name<'a> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    fn local(&mut self, name: Name<'a>, ty: Type, offset: u32) -> &mut Forward<Local> {
        let declare = || Forward { id: self.locals.push(LocalData { ty, name }), undefined_at: Some(offset) };
        self.local_names.entry(name).or_insert_with(declare)
    }

    fn block(&mut self, name: Name<'a>, offset: u32) -> &mut Forward<Block> {
        let declare =
            || Forward { id: self.blocks.push(BlockData { name, instructions: 0..0 }), undefined_at: Some(offset) };
        self.block_names.entry(name).or_insert_with(declare)
    }
}

impl<'a> Parser<'a> {
    pub(super) fn use_local(&mut self, ty: Type) -> Result<Local> {
        let offset = self.offset();
        let name = self.name();
        let local = self.scope.local(name, ty, offset).id;
        let known = self.scope.locals[local].ty;
        if known == ty { Ok(local) } else { self.mismatch(offset, &format!("%{name}"), known, ty) }
    }

    fn define_local(&mut self, name: Option<Name<'a>>, ty: Type, offset: u32) -> Result<Local> {
        let name = self.scope.name_or_number(name);
        let entry = self.scope.local(name, ty, offset);
        let local = entry.id;
        let Some(first_use) = entry.undefined_at.take() else {
            return invalid(offset, format!("%{name} is defined twice"));
        };
        let used_as = self.scope.locals[local].ty;
        if used_as == ty { Ok(local) } else { self.mismatch(first_use, &format!("%{name}"), ty, used_as) }
    }

    pub(super) fn use_block(&mut self) -> Result<Block> {
        let offset = self.offset();
        if self.token != Token::Local {
            return self.expected("a block, such as `%loop`");
        }
        let name = self.name();
        Ok(self.scope.block(name, offset).id)
    }

    pub(super) fn function(&mut self, has_body: bool) -> Result<()> {
        let (mut data, _) = self.global_prefix()?;
        if !data.attachments.is_empty() {
            data = self.global_prefix()?.0;
        }
        let is_kernel = self.calling_convention()?;
        let result_extension = self.parameter_attributes(None)?.extension;
        let result = self.ty()?;
        let global = self.define_global()?;
        let mut function = Function { is_kernel, result, result_extension, ..declaration() };
        self.scope = Scope::default();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.parameter(&mut function))?;
        while self.function_attribute(&mut function.attributes)? || self.global_property(&mut data)? {}
        if let word @ ("gc" | "prefix" | "prologue" | "personality") = self.word() {
            return unsupported(self.offset(), format!("`{word}` on a function"));
        }
        if has_body && self.skips_bodies {
            self.expect(b'{')?;
            function.instructions.push(self.skip_body()?);
            self.scope.blocks.push(BlockData { name: Name::Number(0), instructions: 0..1 });
        } else if has_body {
            self.expect(b'{')?;
            loop {
                self.block(&mut function.instructions)?;
                if self.eat(b'}') {
                    break;
                }
            }
            check_defined(&self.scope.local_names, "%")?;
            check_defined(&self.scope.block_names, "the block %")?;
        }
        function.locals = std::mem::take(&mut self.scope.locals);
        function.blocks = std::mem::take(&mut self.scope.blocks);
        self.module
            .debug
            .locations
            .extend(data.attachment("dbg").map(|node| (self.module.globals[global].offset, node)));
        data.definition = Definition::Function(Box::new(function));
        self.complete_global(global, data);
        Ok(())
    }

    fn parameter(&mut self, function: &mut Function<'a>) -> Result<()> {
        if self.token == Token::Ellipsis {
            self.advance();
            function.is_variadic = true;
            return Ok(());
        }
        self.pointee = None;
        let ty = self.ty()?;
        let pointee = self.pointee.filter(|_| self.module.types.space(ty).is_some());
        let attributes = self.parameter_attributes(pointee.map(|(direct, _)| direct))?;
        let offset = self.offset();
        let name = (self.token == Token::Local).then(|| self.name());
        self.define_local(name, ty, offset)?;
        function.parameters.push(Parameter { ty, attributes, pointee });
        Ok(())
    }

    fn block(&mut self, instructions: &mut Vec<Instruction>) -> Result<()> {
        let offset = self.offset();
        let label = (self.token == Token::Label).then(|| self.name());
        let name = self.scope.name_or_number(label);
        let entry = self.scope.block(name, offset);
        let block = entry.id;
        if entry.undefined_at.take().is_none() {
            return invalid(offset, format!("the block %{name} is defined twice"));
        }
        let start = instructions.len();
        while instructions[start..].last().is_none_or(|last| !last.is_terminator()) {
            match self.token {
                Token::DebugRecord => {
                    self.advance();
                    self.skip_parenthesised()?;
                }
                Token::Label | Token::Mark(b'}') => {
                    return invalid(
                        self.offset(),
                        "the block before this must end with `br`, `switch`, `ret` or `unreachable`",
                    );
                }
                _ => instructions.extend(self.named_instruction()?),
            }
        }
        self.scope.blocks[block].instructions = start..instructions.len();
        Ok(())
    }

    /// None for a call that only carries metadata, such as `llvm.dbg.value`.
    fn named_instruction(&mut self) -> Result<Option<Instruction>> {
        let offset = self.offset();
        let name = (self.token == Token::Local).then(|| self.name());
        if name.is_some() {
            self.expect(b'=')?;
        }
        let mut instruction = self.instruction()?;
        while self.eat(b',') {
            match self.attachment()? {
                ("fpmath", node) => instruction.accuracy = Some(node),
                ("dbg", node) => _ = self.module.debug.locations.insert(instruction.offset, node),
                ("invariant.load", _) => instruction.flags.is_invariant = true,
                (kind, node) => {
                    if let Op::AtomicRmw(_, access) | Op::CmpXchg(access) = &mut instruction.op {
                        if kind == Promises::EXCLUDED_SPACES {
                            access.promises.excluded_spaces = Some(node);
                        } else {
                            access.promises.mark(kind);
                        }
                    }
                }
            }
        }
        if instruction.ty != Type::VOID {
            instruction.result = Some(self.define_local(name, instruction.ty, offset)?);
        } else if name.is_some() {
            return invalid(offset, "this instruction has no result to name");
        }
        let is_annotation = |callee: Value| {
            self.module.global_of(callee).is_some_and(|global| self.module.globals[global].is_annotation())
        };
        let is_dropped = matches!(instruction.op, Op::Call(_))
            && instruction.result.is_none()
            && instruction.callee().is_some_and(is_annotation);
        Ok((!is_dropped).then_some(instruction))
    }

    /// Since LLVM 18 an intrinsic needs no declaration. Its signature is checked at each call.
    pub(super) fn declare_intrinsics(&mut self) {
        for entry in self.globals.values_mut() {
            let data = &mut self.module.globals[entry.id];
            if data.name.starts_with("llvm.") && entry.undefined_at.take().is_some() {
                data.definition = Definition::Function(Box::new(declaration()));
            }
        }
    }
}

fn declaration<'a>() -> Function<'a> {
    Function {
        is_kernel: false,
        is_variadic: false,
        result: Type::VOID,
        result_extension: Extension::None,
        parameters: Vec::new(),
        attributes: Attributes::default(),
        locals: PrimaryMap::new(),
        blocks: PrimaryMap::new(),
        instructions: Vec::new(),
    }
}
