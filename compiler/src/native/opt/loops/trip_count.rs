//! Loops whose one exit compares an induction variable with a bound, and how often they have left to
//! run.

use wavekit_ir::Predicate::{self, *};

use super::{Homes, InductionVariable, InnerLoop};
use crate::native::analysis::Loops;
use crate::native::lir::{Block, Builder, Function, Op, Terminator, Value, evaluate};

pub(super) struct CountedLoop {
    /// The block with the test, and its targets.
    pub exiting: Block,
    pub stay: Block,
    pub exit: Block,
    /// Its index among the header's parameters.
    index: usize,
    variable: InductionVariable,
    /// The test is of the variable's next value.
    tests_next: bool,
    /// It holds between that and the bound as long as the loop goes on.
    predicate: Predicate,
    bound: Value,
}

impl CountedLoop {
    pub fn find(
        function: &Function,
        loops: &Loops,
        homes: &Homes,
        inner: InnerLoop,
    ) -> Option<Self> {
        let is_inside = |block: Block| loops.contains(inner.header, block);
        let leaves = |&block: &Block| {
            !function[block]
                .terminator
                .targets()
                .into_iter()
                .all(is_inside)
        };
        let mut all_exiting = inner.blocks().filter(leaves);
        let exiting = all_exiting.next()?;
        let Terminator::Branch(condition, then, otherwise) = function[exiting].terminator else {
            return None;
        };
        let Op::Compare(predicate) = function[condition].op else {
            return None;
        };
        if all_exiting.next().is_some() || !loops.runs_on_every_iteration(exiting) {
            return None;
        }
        let (stay, exit, predicate) = match is_inside(then) {
            true => (then, otherwise, predicate),
            false => (otherwise, then, predicate.inverted()),
        };
        let (tested, bound, predicate) = match function[condition].arguments[..] {
            [a, b] if !homes.is_inside(inner, b) => (a, b, predicate),
            [a, b] if !homes.is_inside(inner, a) => (b, a, predicate.swapped()),
            _ => return None,
        };
        let parameters = &function[inner.header].parameters;
        let passed = function[inner.latch].terminator.arguments();
        let index = (0..parameters.len())
            .find(|&index| [parameters[index], passed[index]].contains(&tested))?;
        let variable = inner.induction_variable(function, homes, parameters[index])?;
        Some(Self {
            exiting,
            stay,
            exit,
            index,
            variable,
            tests_next: tested == variable.next,
            predicate,
            bound,
        })
    }

    /// How often the test runs, if that is a constant of at most `most`.
    pub fn trip_count(&self, function: &Function, most: usize) -> Option<usize> {
        let width = function[self.bound].width;
        let start = function.constant(self.variable.start)?;
        let step = function.constant(self.variable.step)?;
        let bound = function.constant(self.bound)?;
        let values = std::iter::successors(Some(start), |value| {
            Some(value.wrapping_add(step) & width.ones())
        });
        let mut tested = values.skip(self.tests_next.into()).take(most);
        let ends = |value| evaluate(Op::Compare(self.predicate), width, value, bound) == Some(0);
        Some(tested.position(ends)? + 1)
    }

    pub fn has_constant_step(&self, function: &Function) -> bool {
        function.constant(self.variable.step).is_some()
    }

    /// None if `will_stay` cannot tell anything.
    pub fn direction(&self, function: &Function) -> Option<Direction> {
        const LARGEST_STEP: u64 = 1 << 20;
        let ones = function[self.bound].width.ones();
        let direction = match function.constant(self.variable.step) {
            Some(1..LARGEST_STEP) => Direction::Up,
            Some(step) if step > ones - LARGEST_STEP => Direction::Down,
            None if self.predicate != Ne => Direction::Up,
            _ => return None,
        };
        match (self.predicate, direction) {
            (Ne, _)
            | (Ult | Ule | Slt | Sle, Direction::Up)
            | (Ugt | Uge | Sgt | Sge, Direction::Down) => Some(direction),
            _ => None,
        }
    }

    /// How far the variable moves until the last test but one of so many iterations. All ones where
    /// that could wrap.
    pub fn span(&self, builder: &mut Builder, direction: Direction, iterations: u8) -> Value {
        let count = if self.tests_next {
            iterations - 1
        } else {
            iterations - 2
        };
        let width = builder.width(self.bound);
        let step = match direction {
            Direction::Up => self.variable.step,
            Direction::Down => builder.negate(self.variable.step),
        };
        let count = builder.constant(width, count.into());
        let span = builder.multiply(step, count);
        let is_small = builder.with(Op::Compare(Ule), step, width.ones() >> u8::BITS);
        let never = builder.constant(width, u64::MAX);
        builder.select(is_small, span, never)
    }

    /// Whether, once the header has got `arguments`, all tests stay in the loop until the variable
    /// has moved on by more than `span`.
    pub fn will_stay(
        &self,
        builder: &mut Builder,
        direction: Direction,
        span: Value,
        arguments: &[Value],
        has_repeated: bool,
    ) -> Value {
        let first = arguments[self.index];
        let distance = match direction {
            Direction::Up => builder.sub(self.bound, first),
            Direction::Down => builder.sub(first, self.bound),
        };
        let is_far = builder.compare(Ugt, distance, span);
        if self.predicate == Ne || has_repeated && self.tests_next {
            return is_far;
        }
        let is_short_of_bound = builder.compare(self.predicate, first, self.bound);
        builder.and(is_short_of_bound, is_far)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Up,
    Down,
}
