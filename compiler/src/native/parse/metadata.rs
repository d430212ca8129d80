//! Metadata. Tuples are kept; debug information is passed over.

use super::lexer::Token;
use super::{Forward, Parser};
use crate::native::ir::{Metadata, Node};
use crate::native::problem::{Result, invalid};

impl<'a> Parser<'a> {
    fn numbered_node(&mut self) -> Result<&mut Forward<Node>> {
        let offset = self.offset();
        let number = self.number(Token::MetadataNumber)?;
        let declare = || Forward { id: self.module.nodes.push(Vec::new()), undefined_at: Some(offset) };
        Ok(self.nodes.entry(number).or_insert_with(declare))
    }

    /// `!N = ...`
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let (offset, name) = (self.offset(), self.text());
        let entry = self.numbered_node()?;
        let node = entry.id;
        if entry.undefined_at.take().is_none() {
            return invalid(offset, format!("{name} is defined twice"));
        }
        self.expect(b'=')?;
        self.module.nodes[node] = self.node_body()?;
        Ok(())
    }

    /// `!name = !{...}`
    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let name = &self.advance()[1..];
        b"=!{".iter().try_for_each(|&mark| self.expect(mark))?;
        let nodes = self.list(b'}', Self::node)?;
        self.module.named_metadata.entry(name).or_default().extend(nodes);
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
        let body = self.nested(Self::node_body)?;
        Ok(self.module.nodes.push(body))
    }

    fn node_body(&mut self) -> Result<Vec<Metadata>> {
        self.eat_word("distinct");
        if self.token == Token::MetadataName {
            self.advance();
            self.skip_parenthesised()?;
            return Ok(Vec::new());
        }
        self.expect(b'!')?;
        self.expect(b'{')?;
        self.list(b'}', Self::metadata_operand)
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
            Token::Mark(b'!') | Token::MetadataName | Token::MetadataNumber => Metadata::Node(self.node()?),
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
