//! Expressions over constants and symbols, with the GNU assembler's operators and LLVM's functions.

use wavekit_formats::object::{Place, SymbolId};
use wavekit_isa::syntax;

use super::line::Line;
use super::symbols::Assigned;
use super::{Assembler, Result, problem};

/// For brackets, and for symbols that are defined by other symbols.
const MAX_DEPTH: usize = 256;

/// In postfix order, so that a long one needs no recursion.
#[derive(Clone)]
pub struct Expression {
    steps: Vec<Step>,
    pub at: usize,
}

#[derive(Clone, Copy)]
enum Step {
    Constant(i64),
    Symbol(SymbolId),
    Add,
    Subtract,
    Binary(Operation),
    Call { function: Function, arguments: usize },
}

/// `None` is a division by zero.
type Operation = fn(i64, i64) -> Option<i64>;

#[derive(Clone, Copy)]
enum Function {
    Max,
    Or,
    AlignTo,
    TotalVgprs,
    ExtraSgprs,
}

const FUNCTIONS: [(&str, Function); 5] = [
    ("max", Function::Max),
    ("or", Function::Or),
    ("alignto", Function::AlignTo),
    ("totalnumvgprs", Function::TotalVgprs),
    ("extrasgprs", Function::ExtraSgprs),
];

/// With their precedence. Each comes before those that it starts with, and a true comparison is -1.
const OPERATORS: [(&str, u8, Step); 18] = [
    ("||", 1, Step::Binary(|a, b| Some((a != 0 || b != 0).into()))),
    ("&&", 2, Step::Binary(|a, b| Some((a != 0 && b != 0).into()))),
    ("<<", 6, Step::Binary(|a, b| Some(a.unbounded_shl(b.try_into().unwrap_or(u32::MAX))))),
    (">>", 6, Step::Binary(|a, b| Some((a as u64).unbounded_shr(b.try_into().unwrap_or(u32::MAX)) as i64))),
    ("==", 3, Step::Binary(|a, b| Some(-i64::from(a == b)))),
    ("!=", 3, Step::Binary(|a, b| Some(-i64::from(a != b)))),
    ("<=", 3, Step::Binary(|a, b| Some(-i64::from(a <= b)))),
    (">=", 3, Step::Binary(|a, b| Some(-i64::from(a >= b)))),
    ("<", 3, Step::Binary(|a, b| Some(-i64::from(a < b)))),
    (">", 3, Step::Binary(|a, b| Some(-i64::from(a > b)))),
    ("+", 4, Step::Add),
    ("-", 4, Step::Subtract),
    ("|", 5, Step::Binary(|a, b| Some(a | b))),
    ("^", 5, Step::Binary(|a, b| Some(a ^ b))),
    ("&", 5, Step::Binary(|a, b| Some(a & b))),
    ("*", 6, Step::Binary(|a, b| Some(a.wrapping_mul(b)))),
    ("/", 6, Step::Binary(|a, b| (b != 0).then(|| a.wrapping_div(b)))),
    ("%", 6, Step::Binary(|a, b| (b != 0).then(|| a.wrapping_rem(b)))),
];

/// Each is a binary step with a constant on its left.
const PREFIXES: [(&str, i64, Step); 4] = [
    ("-", 0, Step::Subtract),
    ("+", 0, Step::Add),
    ("~", -1, Step::Binary(|a, b| Some(a ^ b))),
    ("!", 0, Step::Binary(|a, b| Some((a == b).into()))),
];

/// `plus - minus + offset`: as much as a relocation can say.
#[derive(Clone, Copy)]
pub struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub offset: i64,
}

impl Value {
    pub fn constant(offset: i64) -> Value {
        Value { plus: None, minus: None, offset }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.offset)
    }
}

impl Expression {
    pub fn sum(symbol: SymbolId, addend: i64, at: usize) -> Expression {
        Expression { steps: vec![Step::Symbol(symbol), Step::Constant(addend), Step::Add], at }
    }

    pub fn symbol_count(&self) -> usize {
        self.steps.iter().filter(|step| matches!(step, Step::Symbol(_))).count()
    }
}

/// Whether more definitions may still come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Time {
    Reading,
    End,
}

impl Assembler {
    pub(super) fn expression(&mut self, line: &mut Line) -> Result<Expression> {
        let mut expression = Expression { steps: Vec::new(), at: line.at() };
        self.read_binary(line, &mut expression.steps, 1, 0)?;
        Ok(expression)
    }

    /// An expression whose value must be known at this point.
    pub(super) fn integer(&mut self, line: &mut Line, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
        let expression = self.expression(line)?;
        let value = self.constant(&expression, Time::Reading)?;
        if !range.contains(&value) {
            return problem(expression.at, format!("{value} is not from {} to {}", range.start(), range.end()));
        }
        Ok(value)
    }

    fn read_binary(&mut self, line: &mut Line, steps: &mut Vec<Step>, least: u8, depth: usize) -> Result<()> {
        self.read_operand(line, steps, depth)?;
        while let Some(&(operator, precedence, step)) = OPERATORS.iter().find(|entry| line.rest().starts_with(entry.0))
            && precedence >= least
        {
            line.take(operator.len());
            self.read_binary(line, steps, precedence + 1, depth + 1)?;
            steps.push(step);
        }
        Ok(())
    }

    fn read_operand(&mut self, line: &mut Line, steps: &mut Vec<Step>, depth: usize) -> Result<()> {
        let (at, is_quoted) = (line.at(), line.rest().starts_with('"'));
        if depth > MAX_DEPTH {
            return problem(at, format!("expressions may nest {MAX_DEPTH} deep"));
        }
        if line.eat("(") {
            self.read_binary(line, steps, 1, depth + 1)?;
            return line.expect(")");
        }
        if let Some(&(_, left, step)) = PREFIXES.iter().find(|prefix| line.eat(prefix.0)) {
            steps.push(Step::Constant(left));
            self.read_operand(line, steps, depth + 1)?;
            steps.push(step);
            return Ok(());
        }
        let name = line.name().or_else(|_| problem(at, "expected an expression"))?;
        let is_label = syntax::numeric_label_in(&name).is_some();
        let step = if name.starts_with(|first: char| first.is_ascii_digit()) && !is_label && !is_quoted {
            Step::Constant(
                syntax::integer(&name).map_or_else(|| problem(at, format!("`{name}` is not a 64-bit integer")), Ok)?,
            )
        } else if line.eat("(") {
            let Some(&(_, function)) = FUNCTIONS.iter().find(|function| function.0 == name) else {
                return problem(at, format!("unknown function `{name}`"));
            };
            let mut arguments = 0;
            while arguments == 0 || line.eat(",") {
                self.read_binary(line, steps, 1, depth + 1)?;
                arguments += 1;
            }
            line.expect(")")?;
            Step::Call { function, arguments }
        } else {
            // A constant may be set again later, so its value is taken now.
            let symbol = self.reference(&name, self.here().1);
            self.symbols.constant(symbol).map_or(Step::Symbol(symbol), Step::Constant)
        };
        steps.push(step);
        Ok(())
    }

    pub(super) fn constant(&mut self, expression: &Expression, time: Time) -> Result<i64> {
        let value = self.evaluate(expression, time, 0)?;
        self.require_constant(value, expression.at)
    }

    fn require_constant(&self, value: Value, at: usize) -> Result<i64> {
        match value.plus.or(value.minus).map(|symbol| &self.object[symbol]) {
            None => Ok(value.offset),
            Some(symbol) if symbol.place == Place::Undefined => {
                problem(at, format!("`{}` is not defined", symbol.name))
            }
            Some(symbol) => problem(at, format!("a constant is needed, but `{}` is an address", symbol.name)),
        }
    }

    pub(super) fn evaluate(&mut self, expression: &Expression, time: Time, depth: usize) -> Result<Value> {
        let at = expression.at;
        let mut stack: Vec<Value> = Vec::new();
        for &step in &expression.steps {
            let count = match step {
                Step::Constant(_) | Step::Symbol(_) => 0,
                Step::Call { arguments, .. } => arguments,
                _ => 2,
            };
            let operands = stack.split_off(stack.len() - count);
            let constants = |this: &Self| {
                operands.iter().map(|&value| this.require_constant(value, at)).collect::<Result<Vec<_>>>()
            };
            stack.push(match step {
                Step::Constant(value) => Value::constant(value),
                Step::Symbol(symbol) => self.value_of(symbol, at, time, depth)?,
                Step::Add => self.add(operands[0], operands[1], at)?,
                Step::Subtract => {
                    let Value { plus, minus, offset } = operands[1];
                    self.add(operands[0], Value { plus: minus, minus: plus, offset: offset.wrapping_neg() }, at)?
                }
                Step::Binary(operation) => match constants(self).map(|both| operation(both[0], both[1]))? {
                    Some(value) => Value::constant(value),
                    None => return problem(at, "division by zero"),
                },
                Step::Call { function, .. } => match self.call(function, &constants(self)?) {
                    Some(value) => Value::constant(value),
                    None => return problem(at, "a function here has the wrong arguments"),
                },
            });
        }
        Ok(stack[0])
    }

    pub(super) fn value_of(&mut self, symbol: SymbolId, at: usize, time: Time, depth: usize) -> Result<Value> {
        let name = &self.object[symbol].name;
        match self.symbols.assigned.get(&symbol).cloned() {
            None if time == Time::Reading && self.object[symbol].place == Place::Undefined => {
                problem(at, format!("`{name}` must be defined before this"))
            }
            None => Ok(Value { plus: Some(symbol), minus: None, offset: 0 }),
            Some(Assigned::Known(value)) => Ok(value),
            Some(Assigned::Busy) => problem(at, format!("`{name}` is defined by itself")),
            Some(_) if depth > MAX_DEPTH => {
                problem(at, format!("`{name}` lies under more than {MAX_DEPTH} definitions"))
            }
            Some(Assigned::Pending(expression)) => {
                self.symbols.assigned.insert(symbol, Assigned::Busy);
                let value = self.evaluate(&expression, time, depth + 1);
                let state = value.as_ref().map_or(Assigned::Pending(expression), |&value| Assigned::Known(value));
                self.symbols.assigned.insert(symbol, state);
                value
            }
        }
    }

    /// Two labels of one section cancel to their distance.
    fn add(&self, left: Value, right: Value, at: usize) -> Result<Value> {
        if (left.plus.is_some() && right.plus.is_some()) || (left.minus.is_some() && right.minus.is_some()) {
            return problem(at, "addresses cannot be added to each other");
        }
        let (plus, minus) = (left.plus.or(right.plus), left.minus.or(right.minus));
        let offset = left.offset.wrapping_add(right.offset);
        match [plus, minus].map(|symbol| symbol.map(|symbol| self.object[symbol].place)) {
            [Some(Place::Section { section, offset: end }), Some(Place::Section { section: other, offset: start })]
                if section == other =>
            {
                Ok(Value::constant(offset.wrapping_add(end as i64 - start as i64)))
            }
            _ => Ok(Value { plus, minus, offset }),
        }
    }

    fn call(&self, function: Function, arguments: &[i64]) -> Option<i64> {
        let processor = self.object.target.processor();
        let align = |value: i64, to: i64| (value as u64).checked_next_multiple_of(to as u64).map(|value| value as i64);
        match (function, arguments) {
            (Function::Max, _) => arguments.iter().copied().max(),
            (Function::Or, _) => arguments.iter().copied().reduce(|a, b| a | b),
            (Function::AlignTo, &[value, to]) => align(value, to),
            (Function::TotalVgprs, &[agprs, vgprs]) if processor.has_unified_registers() && agprs != 0 => {
                align(vgprs, 4)?.checked_add(agprs)
            }
            (Function::TotalVgprs, &[agprs, vgprs]) => Some(agprs.max(vgprs)),
            (Function::ExtraSgprs, &[vcc, flat_scratch, xnack]) => {
                Some(processor.reserved_sgprs(vcc != 0, flat_scratch != 0, xnack != 0).into())
            }
            _ => None,
        }
    }
}
