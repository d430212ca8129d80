//! Reads the low-level IR from text, so that a pass can be tested alone.
//!
//! ```text
//! object0 (size: 16, align: 4)                      ; declarations come first
//! block0(%0: b32 known(0x3f, 7) = Input(WorkItemX)):
//!   %1: b32 = ShiftLeft %0, 2                       ; a value, its width, an `Op` and the arguments
//!   %2: b32 = Add object0, %1
//!   %3 = Store(segment: Private, bytes: 4, align: 4) %2, 0x3f800000
//!   jump block1(0:b64, true)
//! block1(%4: b64, %5: bool):
//!   return
//! ```
//!
//! - An `Op` is spelled as it is declared, without the fields that hold their default. A symbol is
//!   its number in the module.
//! - An argument is a value, a number, `true`, `false`, `undefined`, an object or `stack_top`.
//!   Those that are neither values nor truth values are words, unless a width follows.
//! - `known` gives a value's [`KnownBits`], where they do not follow from its node.
//! - Blocks and objects are numbered in order. Values keep their numbers, which may leave gaps.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{
    Arguments, Block, FrameObject, Function, KnownBits, Op, Terminator, Value, Width, notation,
};
use crate::native::machine::Machine;

type Result<T> = std::result::Result<T, String>;

/// The error names the line. The function is verified too.
pub(crate) fn parse(text: &str, machine: Machine) -> Result<Function> {
    let mut parser = Parser {
        function: Function::new(machine),
        rest: "",
        stated: SecondaryMap::new(),
    };
    // Constants get the numbers after those in the text.
    let numbers = text
        .split('%')
        .skip(1)
        .filter_map(|rest| leading_word(rest).parse::<u16>().ok());
    for _ in 0..numbers.max().map_or(0, |highest| usize::from(highest) + 1) {
        parser.function.add_node(Op::Parameter, Width::NONE, &[]);
    }
    for (number, line) in (1..).zip(text.lines()) {
        parser.rest = line;
        parser
            .line()
            .map_err(|message| format!("line {number}: {message}\n{line}"))?;
    }
    parser.finish()
}

fn leading_word(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .next()
        .unwrap_or_default()
}

fn number(word: &str) -> Result<u64> {
    let parsed = word
        .strip_prefix("0x")
        .map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16));
    parsed.map_err(|_| format!("expected a number, found `{word}`"))
}

struct Parser<'a> {
    function: Function,
    /// What is left of the current line.
    rest: &'a str,
    stated: SecondaryMap<Value, Option<KnownBits>>,
}

impl<'a> Parser<'a> {
    fn line(&mut self) -> Result<()> {
        if self.is_at_end() {
            return Ok(());
        } else if self.rest.starts_with('%') {
            let value = self.definition()?;
            let block = self.current_block()?;
            self.function[block].body.push(value);
        } else if self.eat("block") {
            self.block_header()?;
        } else if self.eat("object") {
            self.expect_number(self.function.frame.len())?;
            self.function.frame.push(notation::read(&mut self.rest)?);
        } else if self.eat("asm") {
            self.expect_number(self.function.assembly.len())?;
            self.function.assembly.push(notation::read(&mut self.rest)?);
        } else {
            match self.word() {
                "incoming_bytes" => self.function.incoming_bytes = number(self.word())? as u32,
                "outgoing_bytes" => self.function.outgoing_bytes = number(self.word())? as u32,
                "grows_stack" => self.function.grows_stack = true,
                word => {
                    let block = self.current_block()?;
                    self.function[block].terminator = self.terminator(word)?;
                }
            }
        }
        if self.is_at_end() {
            Ok(())
        } else {
            Err(format!("`{}` is left over", self.rest))
        }
    }

    fn block_header(&mut self) -> Result<()> {
        self.expect_number(self.function.blocks.len())?;
        let block = self.function.add_block();
        if self.eat("(") {
            self.function[block].parameters = self.list(Self::definition)?.into_vec();
            self.expect(")")?;
        }
        self.expect(":")
    }

    fn terminator(&mut self, word: &str) -> Result<Terminator> {
        Ok(match word {
            "unreachable" => Terminator::Unreachable,
            "return" => Terminator::Return(self.operands()?),
            "jump" => {
                let target = self.block()?;
                let mut arguments = Arguments::new();
                if self.eat("(") {
                    arguments = self.operands()?;
                    self.expect(")")?;
                }
                Terminator::Jump(target, arguments)
            }
            "branch" => {
                let condition = self.operand()?;
                self.expect(",")?;
                let then = self.block()?;
                self.expect(",")?;
                Terminator::Branch(condition, then, self.block()?)
            }
            _ => {
                return Err(format!(
                    "expected a node, a block or a terminator, found `{word}`"
                ));
            }
        })
    }

    fn definition(&mut self) -> Result<Value> {
        self.expect("%")?;
        let value = self.value()?;
        if self.eat(":") {
            self.function[value].width = self.width()?;
        }
        if self.eat("known") {
            let (ones, signed_bits) = notation::read(&mut self.rest)?;
            self.stated[value] = Some(KnownBits { ones, signed_bits });
        }
        if self.eat("=") {
            let op: Op = notation::read(&mut self.rest)?;
            let arguments = self.operands()?;
            self.function.sets_mode |= op.sets_mode();
            self.function.rewrite(value, op, &arguments);
        }
        Ok(value)
    }

    fn operands(&mut self) -> Result<Arguments> {
        if self.is_at_end() || self.rest.starts_with([',', ')']) {
            return Ok(Arguments::new());
        }
        self.list(Self::operand)
    }

    fn operand(&mut self) -> Result<Value> {
        if self.eat("%") {
            return self.value();
        }
        let op = match self.word() {
            "false" => return Ok(self.function.intern(Op::Constant(0), Width::Bool)),
            "true" => return Ok(self.function.intern(Op::Constant(1), Width::Bool)),
            "undefined" => Op::Undefined,
            "stack_top" => Op::StackTop,
            word if let Some(index) = word.strip_prefix("object") => {
                match number(index)? as usize {
                    index if index < self.function.frame.len() => {
                        Op::Frame(FrameObject::new(index))
                    }
                    _ => return Err(format!("{word} is not declared")),
                }
            }
            word => Op::Constant(number(word)?),
        };
        let width = if self.eat(":") {
            self.width()?
        } else {
            Width::WORD
        };
        Ok(self.function.intern(op, width))
    }

    fn list(&mut self, item: fn(&mut Self) -> Result<Value>) -> Result<Arguments> {
        let mut values = Arguments::from_slice(&[item(self)?]);
        while self.eat(",") {
            values.push(item(self)?);
        }
        Ok(values)
    }

    fn value(&mut self) -> Result<Value> {
        let word = self.word();
        let index: u16 = word
            .parse()
            .map_err(|_| format!("a value's number is at most 65535, and not `{word}`"))?;
        Ok(Value::new(index.into()))
    }

    fn block(&mut self) -> Result<Block> {
        self.expect("block")?;
        Ok(Block::new(number(self.word())? as usize))
    }

    fn width(&mut self) -> Result<Width> {
        if self.eat("bool") {
            return Ok(Width::Bool);
        }
        self.expect("b")?;
        Ok(Width::of_bits(number(self.word())? as u32))
    }

    fn current_block(&self) -> Result<Block> {
        self.function
            .blocks
            .keys()
            .next_back()
            .ok_or_else(|| "expected `block0:` before this".to_owned())
    }

    fn is_at_end(&mut self) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.is_empty() || self.rest.starts_with(';')
    }

    fn word(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        let word = leading_word(self.rest);
        self.rest = &self.rest[word.len()..];
        word
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(format!("expected `{token}` before `{}`", self.rest))
        }
    }

    fn expect_number(&mut self, next: usize) -> Result<()> {
        if number(self.word())? == next as u64 {
            Ok(())
        } else {
            Err(format!("the next number is {next}"))
        }
    }

    /// Works out what is known of each value, after the values that it uses.
    fn finish(self) -> Result<Function> {
        let mut function = self.function;
        let mut targets = function
            .blocks
            .values()
            .flat_map(|block| block.terminator.targets());
        if let Some(missing) = targets.find(|&target| !function.blocks.is_valid(target)) {
            return Err(format!("there is no {missing}"));
        } else if function.blocks.is_empty() {
            return Err("there is no block0".to_owned());
        }
        // Known bits are worked out from a node's arguments, so it must have them.
        super::verify(&function)?;
        let dominators = function.dominators();
        let unreachable = function
            .blocks
            .keys()
            .filter(|&block| !dominators.is_reachable(block));
        for block in dominators
            .reverse_postorder
            .iter()
            .copied()
            .chain(unreachable)
        {
            for value in function.values_of(block).collect::<Vec<_>>() {
                let node = &function[value];
                let derived = KnownBits::of(&function, node.op, node.width, &node.arguments);
                function[value].known = self.stated[value].unwrap_or(derived);
            }
        }
        Ok(function)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistakes_are_named() {
        for (text, message) in [
            (
                "block0:\n  %0: b32 = Plus 1, 2",
                "line 2: Unexpected variant named `Plus`",
            ),
            (
                "block0:\n  %0: b32 = Vector(\"v_plus\") 1",
                "there is no instruction `v_plus`",
            ),
            ("block0:\n  %0: b32 = Add 1, 2 3", "`3` is left over"),
            ("block0:\n  %0: b32 = Add 1", "%0 has the wrong arguments"),
            (
                "block0:\n  %0: b32 = Add 1, 2:b64",
                "%0 has the wrong arguments",
            ),
            ("block0:\n  return %7", "%7 is used in block0"),
            ("block0:\n  jump block1", "there is no block1"),
            ("block1:", "the next number is 0"),
            ("", "there is no block0"),
        ] {
            let error = parse(text, Machine::default()).err().expect(text);
            assert!(error.contains(message), "{text}\n{error}");
        }
    }
}
