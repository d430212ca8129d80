//! The one grammar of expressions, for operands and directives alike.
//!
//! It has the GNU assembler's operators, whose precedence is not C's, and LLVM's functions.
//! Whatever is constant is worked out as it is read. The rest is kept in postfix order, for the
//! assembler to finish once it knows every symbol:
//!
//! ```text
//! max(1, 2) << 4          32
//! (end - start) >> 2      end, start, subtract, 2, shift right
//! ```

use super::functions::{FUNCTIONS, Function};
use super::{Cursor, ParseError, SymbolKind, integer, numeric_label_in};
use crate::Processor;

/// Deeper nesting than anyone writes, and shallow enough for the stack.
const MAX_DEPTH: usize = 256;

/// `S` is how it refers to a symbol: by name, until the assembler has looked that up.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression<S = String> {
    pub steps: Vec<Step<S>>,
    /// A suffix such as `@rel32@lo`. Such an expression is one symbol plus a constant.
    pub suffix: Option<SymbolKind>,
    /// Where it starts in the text.
    pub at: usize,
}

/// Each pushes one value on a stack. An operator or a call first takes its operands from there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step<S> {
    Integer(i64),
    /// Only ever a whole expression.
    Float(f64),
    Symbol(S),
    Binary(Operator),
    Call {
        function: Function,
        arguments: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    LogicalOr,
    LogicalAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

/// With their precedence. Each comes before those that it starts with.
const OPERATORS: [(&str, u8, Operator); 20] = [
    ("||", 1, Operator::LogicalOr),
    ("&&", 2, Operator::LogicalAnd),
    ("<<", 6, Operator::ShiftLeft),
    (">>", 6, Operator::ShiftRight),
    ("==", 3, Operator::Equal),
    ("!=", 3, Operator::NotEqual),
    ("<>", 3, Operator::NotEqual),
    ("<=", 3, Operator::LessOrEqual),
    (">=", 3, Operator::GreaterOrEqual),
    ("<", 3, Operator::Less),
    (">", 3, Operator::Greater),
    ("+", 4, Operator::Add),
    ("-", 4, Operator::Subtract),
    ("|", 5, Operator::Or),
    ("!", 5, Operator::OrNot),
    ("^", 5, Operator::Xor),
    ("&", 5, Operator::And),
    ("*", 6, Operator::Multiply),
    ("/", 6, Operator::Divide),
    ("%", 6, Operator::Remainder),
];

const LOWEST_PRECEDENCE: u8 = 1;

impl Operator {
    pub fn apply(self, left: i64, right: i64) -> Result<i64, &'static str> {
        let logical = |holds: bool| if holds { 1 } else { 0 };
        let comparison = |holds: bool| if holds { -1 } else { 0 };
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            Operator::Divide | Operator::Remainder if right == 0 => return Err("division by zero"),
            Operator::LogicalOr => logical(left != 0 || right != 0),
            Operator::LogicalAnd => logical(left != 0 && right != 0),
            Operator::Equal => comparison(left == right),
            Operator::NotEqual => comparison(left != right),
            Operator::Less => comparison(left < right),
            Operator::LessOrEqual => comparison(left <= right),
            Operator::Greater => comparison(left > right),
            Operator::GreaterOrEqual => comparison(left >= right),
            Operator::Add => left.wrapping_add(right),
            Operator::Subtract => left.wrapping_sub(right),
            Operator::Or => left | right,
            Operator::OrNot => left | !right,
            Operator::Xor => left ^ right,
            Operator::And => left & right,
            Operator::Multiply => left.wrapping_mul(right),
            Operator::Divide => left.wrapping_div(right),
            Operator::Remainder => left.wrapping_rem(right),
            Operator::ShiftLeft => left.unbounded_shl(shift),
            Operator::ShiftRight => (left as u64).unbounded_shr(shift) as i64,
        })
    }
}

impl<S> Expression<S> {
    pub fn as_integer(&self) -> Option<i64> {
        if let [Step::Integer(value)] = self.steps[..] {
            Some(value)
        } else {
            None
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let [Step::Float(value)] = self.steps[..] {
            Some(value)
        } else {
            None
        }
    }

    pub fn symbols(&self) -> impl Iterator<Item = &S> {
        self.steps.iter().filter_map(|step| {
            if let Step::Symbol(symbol) = step {
                Some(symbol)
            } else {
                None
            }
        })
    }

    pub fn map_symbols<T>(self, mut look_up: impl FnMut(S) -> T) -> Expression<T> {
        let steps = self.steps.into_iter().map(|step| match step {
            Step::Symbol(symbol) => Step::Symbol(look_up(symbol)),
            Step::Integer(value) => Step::Integer(value),
            Step::Float(value) => Step::Float(value),
            Step::Binary(operator) => Step::Binary(operator),
            Step::Call {
                function,
                arguments,
            } => Step::Call {
                function,
                arguments,
            },
        });
        Expression {
            steps: steps.collect(),
            suffix: self.suffix,
            at: self.at,
        }
    }
}

/// What is known where an expression stands.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub processor: Processor,
    /// The value of a name, if `.set` or the like has made it a constant.
    pub constants: &'a dyn Fn(&str) -> Option<i64>,
}

impl Scope<'_> {
    pub fn expression(self, cursor: &mut Cursor) -> Result<Expression, ParseError> {
        self.read(cursor, |reader| reader.binary(LOWEST_PRECEDENCE, 0))
    }

    /// An expression without a binary operator outside brackets, as stands between the bars of
    /// `|x|`.
    pub fn term(self, cursor: &mut Cursor) -> Result<Expression, ParseError> {
        self.read(cursor, |reader| reader.term(0))
    }

    fn read(
        self,
        cursor: &mut Cursor,
        rule: impl FnOnce(&mut Reader) -> Result<(), ParseError>,
    ) -> Result<Expression, ParseError> {
        let at = cursor.at();
        let mut reader = Reader {
            scope: self,
            cursor,
            steps: Vec::new(),
            suffix: None,
        };
        rule(&mut reader)?;
        let expression = Expression {
            steps: reader.steps,
            suffix: reader.suffix,
            at,
        };
        let is_sum = |step: &Step<String>| {
            matches!(
                step,
                Step::Integer(_)
                    | Step::Symbol(_)
                    | Step::Binary(Operator::Add | Operator::Subtract)
            )
        };
        if expression.suffix.is_some()
            && (expression.symbols().count() > 1 || !expression.steps.iter().all(is_sum))
        {
            return Err(ParseError::new(
                at,
                "only a number can be added to a symbol with an `@` suffix",
            ));
        }
        Ok(expression)
    }
}

struct Reader<'r, 't> {
    scope: Scope<'r>,
    cursor: &'r mut Cursor<'t>,
    steps: Vec<Step<String>>,
    suffix: Option<SymbolKind>,
}

impl Reader<'_, '_> {
    fn binary(&mut self, least_precedence: u8, depth: usize) -> Result<(), ParseError> {
        self.term(depth)?;
        while let Some(&(token, precedence, operator)) = OPERATORS
            .iter()
            .find(|(token, ..)| self.cursor.rest().starts_with(token))
            && precedence >= least_precedence
        {
            let at = self.cursor.at();
            self.refuse_float(at)?;
            self.cursor.take(token.len());
            self.binary(precedence + 1, depth + 1)?;
            self.push_operator(operator, at)?;
        }
        Ok(())
    }

    fn term(&mut self, depth: usize) -> Result<(), ParseError> {
        let at = self.cursor.at();
        if depth > MAX_DEPTH {
            return Err(ParseError::new(
                at,
                format!("expressions may nest {MAX_DEPTH} deep"),
            ));
        }
        if self.cursor.eat("(") {
            self.binary(LOWEST_PRECEDENCE, depth + 1)?;
            self.cursor.expect(")")
        } else if self.cursor.eat("+") {
            self.term(depth + 1)
        } else if self.cursor.eat("-") {
            // It is 0 - x, but for a float.
            self.steps.push(Step::Integer(0));
            self.term(depth + 1)?;
            if let [.., zero, Step::Float(value)] = &mut self.steps[..] {
                *zero = Step::Float(-*value);
                self.steps.pop();
                return Ok(());
            }
            self.push_operator(Operator::Subtract, at)
        } else if self.cursor.eat("~") {
            self.term(depth + 1)?;
            self.push_with_constant(Operator::Xor, -1, at)
        } else if self.cursor.eat("!") {
            self.term(depth + 1)?;
            self.push_with_constant(Operator::Equal, 0, at)?;
            self.push_with_constant(Operator::And, 1, at)
        } else {
            self.primary(depth)
        }
    }

    /// A number, a call or a symbol.
    fn primary(&mut self, depth: usize) -> Result<(), ParseError> {
        let at = self.cursor.at();
        let word = self.cursor.peek_word();
        let is_number = word
            .strip_prefix('.')
            .unwrap_or(word)
            .starts_with(|first: char| first.is_ascii_digit());
        if is_number && numeric_label_in(word).is_none() {
            return self.number();
        }
        if let [b'\'', character, b'\'', ..] = *self.cursor.rest().as_bytes() {
            self.cursor.take(3);
            self.steps.push(Step::Integer(character.into()));
            return Ok(());
        }
        if word.is_empty() && !self.cursor.rest().starts_with('"') {
            return Err(self.cursor.expected("an expression"));
        }
        let name = self.cursor.name()?;
        if self.cursor.eat("(") {
            let function = FUNCTIONS.iter().find(|(known, _)| *known == name);
            let &(_, function) = function
                .ok_or_else(|| ParseError::new(at, format!("unknown function `{name}`")))?;
            return self.call(function, at, depth);
        }
        if self.cursor.rest().starts_with('@') {
            let suffix = SymbolKind::SUFFIXES.iter().find(|(text, _)| {
                self.cursor.eat(text) || self.cursor.eat(&text.to_ascii_uppercase())
            });
            let &(_, kind) = suffix.ok_or_else(|| {
                self.cursor
                    .expected("@abs32, @rel32 or @gotpcrel32, then @lo or @hi")
            })?;
            self.suffix = Some(kind);
        } else if let Some(value) = (self.scope.constants)(&name) {
            // A constant may be set again later, so its value is taken now.
            self.steps.push(Step::Integer(value));
            return Ok(());
        }
        self.steps.push(Step::Symbol(name.into_owned()));
        Ok(())
    }

    fn number(&mut self) -> Result<(), ParseError> {
        let at = self.cursor.at();
        let rest = self.cursor.rest();
        let mut word = self.cursor.peek_word();
        let is_hexadecimal = word.starts_with("0x") || word.starts_with("0X");
        let step = if !is_hexadecimal && word.contains(['.', 'e', 'E']) {
            // The sign of an exponent ends a word, but not the number.
            if word.ends_with(['e', 'E'])
                && let Some(exponent) = rest[word.len()..].strip_prefix(['+', '-'])
            {
                word = &rest
                    [..word.len() + 1 + exponent.bytes().take_while(u8::is_ascii_digit).count()];
            }
            word.parse().ok().map(Step::Float)
        } else {
            // C's suffixes mean nothing.
            integer(word.trim_end_matches(['u', 'U', 'l', 'L'])).map(Step::Integer)
        };
        self.cursor.take(word.len());
        self.steps.push(step.ok_or_else(|| {
            ParseError::new(at, format!("`{word}` is not a number that fits in 64 bits"))
        })?);
        Ok(())
    }

    /// From after its opening bracket.
    fn call(&mut self, function: Function, at: usize, depth: usize) -> Result<(), ParseError> {
        let first = self.steps.len();
        let mut arguments = 0;
        while arguments == 0 || self.cursor.eat(",") {
            self.binary(LOWEST_PRECEDENCE, depth + 1)?;
            self.refuse_float(at)?;
            arguments += 1;
        }
        self.cursor.expect(")")?;
        let constant = |step: &Step<String>| {
            if let Step::Integer(value) = step {
                Some(*value)
            } else {
                None
            }
        };
        match self.steps[first..]
            .iter()
            .map(constant)
            .collect::<Option<Vec<_>>>()
        {
            Some(values) => {
                let value = function
                    .apply(self.scope.processor, &values)
                    .map_err(|cause| ParseError::new(at, cause))?;
                self.steps.truncate(first);
                self.steps.push(Step::Integer(value));
            }
            None => self.steps.push(Step::Call {
                function,
                arguments,
            }),
        }
        Ok(())
    }

    fn push_with_constant(
        &mut self,
        operator: Operator,
        right: i64,
        at: usize,
    ) -> Result<(), ParseError> {
        self.refuse_float(at)?;
        self.steps.push(Step::Integer(right));
        self.push_operator(operator, at)
    }

    /// Applies it at once if both operands are constants.
    fn push_operator(&mut self, operator: Operator, at: usize) -> Result<(), ParseError> {
        self.refuse_float(at)?;
        if let [.., Step::Integer(left), Step::Integer(right)] = &mut self.steps[..] {
            *left = operator
                .apply(*left, *right)
                .map_err(|cause| ParseError::new(at, cause))?;
            self.steps.pop();
        } else {
            self.steps.push(Step::Binary(operator));
        }
        Ok(())
    }

    /// Checks the operand that was read last.
    fn refuse_float(&self, at: usize) -> Result<(), ParseError> {
        match self.steps.last() {
            Some(Step::Float(_)) => Err(ParseError::new(at, "this needs integers")),
            _ => Ok(()),
        }
    }
}
