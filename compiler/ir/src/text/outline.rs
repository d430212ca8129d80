//! Reads what a module declares, for IR that LLVM is to compile.
//!
//! Such IR may hold what our parser does not support, and it is for LLVM to say what is wrong with
//! it. So bodies are passed over, and so is any entity that cannot be read.

use super::lexer::Token;
use super::parser::Parser;
use crate::error::Result;
use crate::{Instruction, Module, Op, Type};

/// Each function that has a body in the text has a stand-in that is only `unreachable`.
pub fn outline(name: &str, text: &str) -> Module {
    let mut parser = Parser::new(name, text);
    parser.skips_bodies = true;
    while parser.token != Token::End {
        if parser.top_level_entity().is_err() {
            parser.skip_to_next_entity();
        }
    }
    parser.complete()
}

impl Parser<'_> {
    /// Entities begin at the start of a line, as LLVM prints them.
    fn skip_to_next_entity(&mut self) {
        self.advance();
        while self.token != Token::End
            && !self.lexer.source()[..self.lexer.span().start].ends_with('\n')
        {
            self.advance();
        }
    }

    /// Passes over the rest of a body, and gives its stand-in.
    pub(super) fn skip_body(&mut self) -> Result<Instruction> {
        let mut depth = 1;
        while depth > 0 {
            match self.token {
                Token::Mark(b'{') => depth += 1,
                Token::Mark(b'}') => depth -= 1,
                Token::End => return self.expected("`}`"),
                _ => {}
            }
            self.advance();
        }
        Ok(Instruction::new(
            Op::Unreachable,
            Type::VOID,
            [],
            self.location(),
        ))
    }
}
