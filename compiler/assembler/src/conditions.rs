//! `.if` and its relatives, which decide whether the lines up to `.else` or `.endif` count.

use std::cmp::Ordering;

use wavekit_isa::syntax::Cursor;

use super::{Assembler, Result, problem};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Taken,
    /// No branch has been taken yet.
    Awaited,
    /// An earlier one was, or the whole conditional lies in a branch that was not.
    Past,
}

struct Conditional {
    at: usize,
    branch: Branch,
    has_else: bool,
}

/// The conditionals that are open, from the outermost in.
#[derive(Default)]
pub struct Conditions(Vec<Conditional>);

impl Conditions {
    /// Whether lines count at this point.
    pub fn hold(&self) -> bool {
        self.0
            .last()
            .is_none_or(|innermost| innermost.branch == Branch::Taken)
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// Closes those that a macro left by `.exitm` had opened.
    pub fn return_to(&mut self, depth: usize) {
        self.0.truncate(depth);
    }

    pub fn expect_closed(&self) -> Result<()> {
        self.0
            .last()
            .map_or(Ok(()), |open| problem(open.at, "`.endif` is missing"))
    }
}

/// What a directive asks.
#[derive(Clone, Copy)]
enum Test {
    /// How a number compares with 0.
    Number(fn(Ordering) -> bool),
    Defined,
    Blank,
    SameText,
    SameString,
}

/// With the answer for which the branch is taken.
const OPENERS: [(&str, Test, bool); 16] = [
    (".if", Test::Number(Ordering::is_ne), true),
    (".ifne", Test::Number(Ordering::is_ne), true),
    (".ifeq", Test::Number(Ordering::is_eq), true),
    (".iflt", Test::Number(Ordering::is_lt), true),
    (".ifle", Test::Number(Ordering::is_le), true),
    (".ifgt", Test::Number(Ordering::is_gt), true),
    (".ifge", Test::Number(Ordering::is_ge), true),
    (".ifdef", Test::Defined, true),
    (".ifndef", Test::Defined, false),
    (".ifnotdef", Test::Defined, false),
    (".ifb", Test::Blank, true),
    (".ifnb", Test::Blank, false),
    (".ifc", Test::SameText, true),
    (".ifnc", Test::SameText, false),
    (".ifeqs", Test::SameString, true),
    (".ifnes", Test::SameString, false),
];

impl Assembler {
    /// Follows the line if it is part of a conditional, and says whether it was.
    pub(super) fn conditional(&mut self, line: &mut Cursor) -> Result<bool> {
        if !line.rest().starts_with('.') {
            return Ok(false);
        }
        let at = line.at();
        let mut rest = *line;
        let name = rest.word().to_ascii_lowercase();
        if let Some(&(_, test, wanted)) = OPENERS.iter().find(|opener| opener.0 == name) {
            let branch = if self.conditions.hold() {
                self.choose(test, wanted, rest)?
            } else {
                Branch::Past
            };
            self.conditions.0.push(Conditional {
                at,
                branch,
                has_else: false,
            });
            return Ok(true);
        }
        if !matches!(name.as_str(), ".else" | ".elseif" | ".endif") {
            return Ok(false);
        }
        let Some(mut open) = self.conditions.0.pop() else {
            return problem(at, format!("`{name}` has no `.if` before it"));
        };
        if name != ".elseif" {
            rest.expect_end()?;
        }
        open.branch = match (name.as_str(), open.branch) {
            (".endif", _) => return Ok(true),
            _ if open.has_else => return problem(at, format!("`{name}` cannot follow `.else`")),
            (".else", Branch::Awaited) => Branch::Taken,
            (_, Branch::Awaited) => self.choose(Test::Number(Ordering::is_ne), true, rest)?,
            _ => Branch::Past,
        };
        open.has_else = name == ".else";
        self.conditions.0.push(open);
        Ok(true)
    }

    fn choose(&mut self, test: Test, wanted: bool, mut line: Cursor) -> Result<Branch> {
        let answer = match test {
            Test::Number(holds) => holds(self.any_integer(&mut line)?.cmp(&0)),
            Test::Defined => self.symbols.is_defined(&self.object, &line.name()?),
            Test::Blank => line.take_rest().is_empty(),
            Test::SameText => {
                let first = line.take_while(|character| character != ',').trim_end();
                line.expect(",")?;
                first == line.take_rest()
            }
            Test::SameString => {
                let first = line.string()?;
                line.expect(",")?;
                first == line.string()?
            }
        };
        line.expect_end()?;
        Ok(if answer == wanted {
            Branch::Taken
        } else {
            Branch::Awaited
        })
    }
}
