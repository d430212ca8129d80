//! Metadata. Tuples are kept, and of debug information what leads to a line.

use super::lexer::Token;
use super::names::Forward;
use super::parser::Parser;
use crate::error::{Result, invalid};
use crate::{DebugNode, Metadata, Node};

impl<'a> Parser<'a> {
    fn numbered_node(&mut self) -> Result<&mut Forward<Node>> {
        let location = self.location();
        let number = self.number(Token::MetadataNumber)?;
        let declare = || Forward {
            id: self.module.nodes.push(Vec::new()),
            undefined_at: Some(location),
        };
        Ok(self.nodes.entry(number).or_insert_with(declare))
    }

    /// `!N = ...`
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let location = self.location();
        let name = self.text();
        let entry = self.numbered_node()?;
        let node = entry.id;
        if entry.undefined_at.take().is_none() {
            return invalid(location, format!("{name} is defined twice"));
        }
        self.expect(b'=')?;
        self.node_body(node)
    }

    /// `!name = !{...}`
    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let name = &self.advance()[1..];
        b"=!{".iter().try_for_each(|&mark| self.expect(mark))?;
        let nodes = self.list(b'}', Self::node)?;
        self.module
            .named_metadata
            .entry(name.to_owned())
            .or_default()
            .extend(nodes);
        Ok(())
    }

    /// `!kind !N`
    pub(super) fn attachment(&mut self) -> Result<(&'a str, Node)> {
        let kind = self.take(Token::MetadataName, "metadata such as `!name !0`")?;
        Ok((&kind[1..], self.node()?))
    }

    fn node(&mut self) -> Result<Node> {
        if self.token == Token::MetadataNumber {
            return Ok(self.numbered_node()?.id);
        }
        let node = self.module.nodes.push(Vec::new());
        self.nested(|parser| parser.node_body(node)).map(|()| node)
    }

    fn node_body(&mut self, node: Node) -> Result<()> {
        self.eat_word("distinct");
        if self.token == Token::MetadataName {
            return match self.advance() {
                "!DILocation"
                | "!DISubprogram"
                | "!DILexicalBlock"
                | "!DILexicalBlockFile"
                | "!DIFile" => self.debug_node(node),
                _ => self.skip_parenthesised(),
            };
        }
        let location = self.location();
        self.expect(b'!')?;
        self.expect(b'{')?;
        self.module.nodes[node] = self.list(b'}', Self::metadata_operand)?;
        if let [Metadata::Constant(_), Metadata::Text(_), _] = self.module.nodes[node][..] {
            self.module.flag_locations.insert(node, location);
        }
        Ok(())
    }

    fn debug_node(&mut self, node: Node) -> Result<()> {
        let mut fields = DebugNode::default();
        self.expect(b'(')?;
        while !self.eat(b')') {
            match (self.advance(), self.token) {
                (_, Token::End) => return self.expected("`)`"),
                ("line:", Token::Integer) => fields.line = self.number(Token::Integer)?,
                ("column:", Token::Integer) => fields.column = self.number(Token::Integer)?,
                ("scope:", Token::MetadataNumber) => fields.scope = Some(self.node()?),
                ("file:", Token::MetadataNumber) => fields.file = Some(self.node()?),
                ("filename:", Token::String) => fields.filename = self.string()?,
                ("directory:", Token::String) => fields.directory = self.string()?,
                _ => self.skip_parenthesised()?,
            }
        }
        self.module.debug.nodes.insert(node, fields);
        Ok(())
    }

    pub(super) fn metadata_operand(&mut self) -> Result<Metadata> {
        if self.eat_word("null") {
            return Ok(Metadata::Nothing);
        }
        Ok(match self.token {
            Token::Mark(b'!') if self.peek() == Token::String => {
                self.advance();
                Metadata::Text(self.string()?)
            }
            Token::Mark(b'!') | Token::MetadataName | Token::MetadataNumber => {
                Metadata::Node(self.node()?)
            }
            _ => {
                let ty = self.ty()?;
                if self.token == Token::Local {
                    self.advance();
                    return Ok(Metadata::Nothing);
                }
                Metadata::Constant(self.constant(ty)?)
            }
        })
    }
}
