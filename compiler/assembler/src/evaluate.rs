//! The values of expressions that name symbols. `wavekit_isa::syntax` has their grammar.
//!
//! A label has no number until the object is linked, so a value may still hold one symbol that is
//! added and one that is subtracted. `end - start` becomes a constant once both lie in one section.

use wavekit_formats::object::{Place, SymbolId};
use wavekit_isa::syntax::{self, Cursor, Operator, Scope, Step};

use super::symbols::{Assigned, Value};
use super::{Assembler, Expression, Result, problem};

/// For symbols that are defined by other symbols.
const MAX_DEPTH: usize = 256;

/// Whether more definitions may still come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Time {
    Reading,
    End,
}

impl Assembler {
    /// An expression in a directive.
    pub(super) fn expression(&mut self, line: &mut Cursor) -> Result<Expression> {
        let expression = self.expression_with_suffix(line)?;
        if expression.suffix.is_some() {
            return problem(
                expression.at,
                "a symbol can have an `@` suffix only in an instruction or in data",
            );
        }
        Ok(expression)
    }

    pub(super) fn expression_with_suffix(&mut self, line: &mut Cursor) -> Result<Expression> {
        let constants = &|name: &str| self.symbols.constant_named(name);
        let expression = Scope {
            processor: self.object.target.processor(),
            constants,
        }
        .expression(line)?;
        if expression.as_float().is_some() {
            return problem(expression.at, "expected an integer");
        }
        Ok(self.look_up_symbols(expression))
    }

    /// `.` stands for the end of the current section, so this comes before the statement's bytes.
    pub(super) fn look_up_symbols(&mut self, expression: syntax::Expression) -> Expression {
        let here = self.here();
        expression.map_symbols(|name| self.symbols.reference(&mut self.object, &name, here))
    }

    /// An expression whose value must be known at this point.
    pub(super) fn integer(
        &mut self,
        line: &mut Cursor,
        range: std::ops::RangeInclusive<i64>,
    ) -> Result<i64> {
        let expression = self.expression(line)?;
        let value = self.constant(&expression, Time::Reading)?;
        if !range.contains(&value) {
            return problem(
                expression.at,
                format!("{value} is not from {} to {}", range.start(), range.end()),
            );
        }
        Ok(value)
    }

    pub(super) fn constant(&mut self, expression: &Expression, time: Time) -> Result<i64> {
        let value = self.evaluate(expression, time, 0)?;
        self.require_constant(value, expression.at)
    }

    fn require_constant(&self, value: Value, at: usize) -> Result<i64> {
        match value
            .plus
            .or(value.minus)
            .map(|symbol| &self.object[symbol])
        {
            None => Ok(value.offset),
            Some(symbol) if symbol.place == Place::Undefined => {
                problem(at, format!("`{}` is not defined", symbol.name))
            }
            Some(symbol) => problem(
                at,
                format!("a constant is needed, but `{}` is an address", symbol.name),
            ),
        }
    }

    pub(super) fn evaluate(
        &mut self,
        expression: &Expression,
        time: Time,
        depth: usize,
    ) -> Result<Value> {
        let at = expression.at;
        let mut stack: Vec<Value> = Vec::new();
        for &step in &expression.steps {
            let count = match step {
                Step::Integer(_) | Step::Float(_) | Step::Symbol(_) => 0,
                Step::Binary(_) => 2,
                Step::Call { arguments, .. } => arguments,
            };
            let operands = stack.split_off(stack.len() - count);
            let constants = |this: &Self| -> Result<Vec<i64>> {
                operands
                    .iter()
                    .map(|&value| this.require_constant(value, at))
                    .collect()
            };
            let located = |result: Result<i64, &str>| {
                result
                    .map(Value::constant)
                    .or_else(|cause| problem(at, cause))
            };
            stack.push(match step {
                Step::Integer(value) => Value::constant(value),
                Step::Float(_) => return problem(at, "expected an integer"),
                Step::Symbol(symbol) => self.value_of(symbol, at, time, depth)?,
                Step::Binary(Operator::Add) => self.add(operands[0], operands[1], at)?,
                Step::Binary(Operator::Subtract) => {
                    let Value {
                        plus,
                        minus,
                        offset,
                    } = operands[1];
                    self.add(
                        operands[0],
                        Value {
                            plus: minus,
                            minus: plus,
                            offset: offset.wrapping_neg(),
                        },
                        at,
                    )?
                }
                Step::Binary(operator) => {
                    let both = constants(self)?;
                    located(operator.apply(both[0], both[1]))?
                }
                Step::Call { function, .. } => {
                    located(function.apply(self.object.target.processor(), &constants(self)?))?
                }
            });
        }
        Ok(stack[0])
    }

    pub(super) fn value_of(
        &mut self,
        symbol: SymbolId,
        at: usize,
        time: Time,
        depth: usize,
    ) -> Result<Value> {
        let name = &self.object[symbol].name;
        match self.symbols.assigned.get(&symbol).cloned() {
            None if time == Time::Reading && self.object[symbol].place == Place::Undefined => {
                problem(at, format!("`{name}` must be defined before this"))
            }
            None => Ok(Value {
                plus: Some(symbol),
                minus: None,
                offset: 0,
            }),
            Some(Assigned::Known(value)) => Ok(value),
            Some(Assigned::Busy) => problem(at, format!("`{name}` is defined by itself")),
            Some(_) if depth > MAX_DEPTH => problem(
                at,
                format!("`{name}` lies under more than {MAX_DEPTH} definitions"),
            ),
            Some(Assigned::Pending(expression)) => {
                self.symbols.assigned.insert(symbol, Assigned::Busy);
                let value = self.evaluate(&expression, time, depth + 1);
                let state = value
                    .as_ref()
                    .map_or(Assigned::Pending(expression), |&value| {
                        Assigned::Known(value)
                    });
                self.symbols.assigned.insert(symbol, state);
                value
            }
        }
    }

    /// Two labels of one section cancel to their distance.
    fn add(&self, left: Value, right: Value, at: usize) -> Result<Value> {
        if (left.plus.is_some() && right.plus.is_some())
            || (left.minus.is_some() && right.minus.is_some())
        {
            return problem(at, "addresses cannot be added to each other");
        }
        let plus = left.plus.or(right.plus);
        let minus = left.minus.or(right.minus);
        let offset = left.offset.wrapping_add(right.offset);
        match [plus, minus].map(|symbol| symbol.map(|symbol| self.object[symbol].place)) {
            [
                Some(Place::Section {
                    section,
                    offset: end,
                }),
                Some(Place::Section {
                    section: other,
                    offset: start,
                }),
            ] if section == other => Ok(Value::constant(
                offset.wrapping_add(end as i64 - start as i64),
            )),
            _ => Ok(Value {
                plus,
                minus,
                offset,
            }),
        }
    }
}
