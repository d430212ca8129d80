//! What stands at the top level of a module.

use super::lexer::{Token, unescape_text};
use super::names::{Forward, Spelling, check_defined};
use super::parser::Parser;
use crate::error::{Result, invalid, unsupported};
use crate::{
    Attributes, DataLayout, Definition, Global, GlobalData, Linkage, Module, Op, Space, Variable,
    Visibility,
};

impl<'a> Parser<'a> {
    pub(super) fn top_level_entity(&mut self) -> Result<()> {
        let location = self.location();
        let token = self.token;
        match token {
            Token::Local => self.type_definition(),
            Token::Global => self.variable_or_alias(),
            Token::MetadataNumber => self.node_definition(),
            Token::MetadataName => self.named_metadata(),
            // Each member names its COMDAT, and all are taken to be of the kind `any`.
            Token::Comdat => {
                self.advance();
                self.expect(b'=')?;
                self.expect_word("comdat")?;
                self.take(Token::Word, "a selection kind such as `any`")
                    .map(drop)
            }
            Token::Summary => {
                self.advance();
                self.expect(b'=')?;
                self.take(Token::Label, "a summary entry")?;
                if self.token == Token::Integer {
                    self.advance();
                }
                self.skip_parenthesised()
            }
            _ if self.eat_word("define") => self.function(true),
            _ if self.eat_word("declare") => self.function(false),
            _ if self.eat_word("attributes") => self.attribute_group(),
            _ if self.eat_word("target") => self.target(),
            _ if self.eat_word("source_filename") => {
                self.expect(b'=')?;
                self.string().map(drop)
            }
            _ if self.eat_word("module") => {
                self.expect_word("asm")?;
                let line = self.string()?;
                self.module.assembly.push((location, line));
                Ok(())
            }
            _ => self.expected("a function, a variable, a type, attributes or metadata"),
        }
    }

    fn target(&mut self) -> Result<()> {
        let is_triple = self.eat_word("triple");
        if !is_triple {
            self.expect_word("datalayout")?;
        }
        self.expect(b'=')?;
        let location = self.location();
        let text = self.string()?;
        if is_triple {
            return self.module.set_triple(text, location);
        }
        let has = |entry: &str| text.split('-').any(|part| part == entry);
        if has("p2:64:64") && has("p3:32:32") {
            // Until LLVM 7 the constant address space was 2, and by default the private one was 0.
            self.first_spaces = if has("p:32:32") {
                [5, 1, 4, 3, 0, 2]
            } else {
                [0, 1, 4, 3, 2, 5]
            }
            .map(Space);
        }
        let layout = DataLayout::read(&text, location, |number| self.space_numbered(number));
        self.module.set_data_layout(layout);
        Ok(())
    }

    fn global_entry(&mut self) -> &mut Forward<Global> {
        let location = self.location();
        let name = self.name();
        self.globals.entry(name).or_insert_with(|| {
            let data = match name {
                Spelling::Text(text) => GlobalData::new(unescape_text(text), location),
                Spelling::Number(number) => GlobalData {
                    number: Some(number),
                    ..GlobalData::new(String::new(), location)
                },
            };
            Forward {
                id: self.module.globals.push(data),
                undefined_at: Some(location),
            }
        })
    }

    pub(super) fn use_global(&mut self) -> Global {
        self.global_entry().id
    }

    /// Takes the name of a global that is being defined or declared.
    pub(super) fn define_global(&mut self) -> Result<Global> {
        let location = self.location();
        let text = self.text();
        if self.token != Token::Global {
            return self.expected("a name that starts with `@`");
        }
        let entry = self.global_entry();
        let global = entry.id;
        if entry.undefined_at.take().is_none() {
            return invalid(location, format!("{text} is defined twice"));
        }
        if self.module.globals[global].name.contains('\0') {
            return invalid(location, "a name cannot contain a zero byte");
        }
        self.module.globals[global].location = location;
        self.module.order.push(global);
        Ok(global)
    }

    pub(super) fn complete_global(&mut self, global: Global, data: GlobalData) {
        let entry = &mut self.module.globals[global];
        let name = std::mem::take(&mut entry.name);
        // A COMDAT without a name has that of its member.
        let comdat = data.comdat.map(|comdat| {
            if comdat.is_empty() {
                name.clone()
            } else {
                comdat
            }
        });
        *entry = GlobalData {
            name,
            comdat,
            number: entry.number,
            location: entry.location,
            ..data
        };
    }

    /// Linkage and the like. Says whether a linkage was spelled.
    pub(super) fn global_prefix(&mut self) -> Result<(GlobalData, bool)> {
        let mut data = GlobalData::new(String::new(), self.location());
        let linkage = self.eat_keyword(Linkage::from_keyword);
        data.linkage = linkage.unwrap_or(Linkage::External);
        data.is_dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        data.visibility = self
            .eat_keyword(Visibility::from_keyword)
            .unwrap_or(Visibility::Default);
        _ = self.eat_word("dllexport") || self.eat_word("dllimport");
        if self.word() == "thread_local" {
            return unsupported(self.location(), "thread-local variables");
        }
        while self.global_property(&mut data)? {}
        Ok((data, linkage.is_some()))
    }

    /// Reads one of the properties that functions and variables share, if one comes next.
    pub(super) fn global_property(&mut self, data: &mut GlobalData) -> Result<bool> {
        match self.word() {
            "align" => data.align = Some(self.alignment()?),
            "addrspace" => data.space = self.address_space()?,
            "section" => {
                self.advance();
                data.section = Some(self.string()?);
            }
            "partition" | "code_model" => {
                self.advance();
                self.string()?;
            }
            "comdat" => {
                self.advance();
                let mut name = String::new();
                if self.eat(b'(') {
                    name = unescape_text(
                        self.take(Token::Comdat, "a name that starts with `$`")?[1..]
                            .trim_matches('"'),
                    );
                    self.expect(b')')?;
                }
                data.comdat = Some(name);
            }
            "unnamed_addr"
            | "local_unnamed_addr"
            | "no_sanitize_address"
            | "no_sanitize_hwaddress" => {
                self.advance();
            }
            _ if self.token == Token::MetadataName && self.peek() != Token::Mark(b'=') => {
                let (kind, node) = self.attachment()?;
                data.attachments.push((kind.to_owned(), node));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn variable_or_alias(&mut self) -> Result<()> {
        let global = self.define_global()?;
        self.expect(b'=')?;
        let (mut data, has_linkage) = self.global_prefix()?;
        let is_externally_initialized = self.eat_word("externally_initialized");
        if self.eat_word("alias") {
            self.ty()?;
            self.expect(b',')?;
            let location = self.location();
            let target = if self.at_type() {
                self.typed_constant()?
            } else {
                self.untyped_expression()?
            };
            let Some(space) = self.module.types.space(self.module.constants[target].ty) else {
                return invalid(location, "an alias stands for a pointer");
            };
            data.space = space;
            data.definition = Definition::Alias(target);
        } else {
            let is_constant = self.eat_word("constant");
            if !is_constant && !self.eat_word("global") {
                return self.expected("`global`, `constant` or `alias`");
            }
            let ty = self.ty()?;
            let is_declaration =
                has_linkage && matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
            let initializer = if is_declaration {
                None
            } else {
                Some(self.constant(ty)?)
            };
            data.definition = Definition::Variable(Variable {
                ty,
                initializer,
                is_constant,
                is_externally_initialized,
            });
        }
        while self.eat(b',') {
            if !self.global_property(&mut data)? {
                return self.expected("`align`, `section`, `comdat` or metadata");
            }
        }
        while self.function_attribute(&mut Attributes::default())? {}
        self.complete_global(global, data);
        Ok(())
    }

    pub(super) fn check_names(&mut self) -> Result<()> {
        check_defined(&self.types, "the type %")?;
        check_defined(&self.nodes, "the metadata !")?;
        self.declare_intrinsics();
        check_defined(&self.globals, "@")?;
        for &(global, ty, location) in &self.addresses {
            let data = &self.module.globals[global];
            if data.function().is_none() && self.module.types.space(ty) != Some(data.space) {
                let name = &data.name;
                let space = data.space.0;
                let ty = self.show(ty);
                return invalid(
                    location,
                    format!("@{name} is in address space {space}, but is used as `{ty}`"),
                );
            }
        }
        Ok(())
    }

    /// Fills in what had to wait for the end of the text.
    pub(super) fn complete(mut self) -> Module {
        // Like LLVM, take a group that is never defined as empty.
        let expand = |attributes: &mut Attributes| {
            for group in attributes
                .groups
                .drain(..)
                .filter_map(|number| self.groups.get(&number))
            {
                attributes.entries.extend_from_slice(&group.entries);
            }
        };
        for data in self.module.globals.values_mut() {
            let Definition::Function(function) = &mut data.definition else {
                continue;
            };
            expand(&mut function.attributes);
            for instruction in &mut function.instructions {
                if let Op::Call(call) = &mut instruction.op {
                    expand(&mut call.attributes);
                }
            }
        }
        self.module.types.lay_out();
        self.module
    }
}
