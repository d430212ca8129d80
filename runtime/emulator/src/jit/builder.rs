//! Appends nodes to a [`Program`], and finds those that it has already.
//!
//! So a value that is the same in all lanes is worked out once, and not for each chunk.

use super::ir::{Extension, Instruction, Kind, Node, Program, Value};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Between two 32-bit halves and the 64-bit form.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Regrouping {
    Join,
    Split,
}

type Pair = [Value; 2];

/// It is shared by the values of an expression, and so changes behind `&self`.
pub struct Builder {
    pub extension: Extension,
    program: RefCell<Program>,
    known: RefCell<FxHashMap<Node, usize>>,
    regrouped: RefCell<FxHashMap<(Regrouping, Pair), Pair>>,
}

impl Builder {
    pub fn new(extension: Extension) -> Builder {
        Builder {
            extension,
            program: RefCell::new(Program {
                extension,
                nodes: Vec::new(),
                kinds: Vec::new(),
            }),
            known: RefCell::default(),
            regrouped: RefCell::default(),
        }
    }

    pub fn finish(self) -> Program {
        self.program.into_inner()
    }

    pub fn length(&self) -> usize {
        self.program.borrow().nodes.len()
    }

    /// Adds a node without a result.
    pub fn push(&self, node: Node) {
        self.append(node, None);
    }

    fn append(&self, node: Node, kind: Option<Kind>) -> usize {
        let program = &mut *self.program.borrow_mut();
        program.nodes.push(node);
        program.kinds.push(kind);
        program.nodes.len() - 1
    }

    /// Adds a node whose result depends on when it runs.
    pub fn fresh(&self, kind: Kind, node: Node) -> Value {
        let node = self.append(node, Some(kind));
        Value { node, kind }
    }

    /// Adds a node whose result depends on nothing but its operands, unless there is such a one.
    pub fn pure(&self, kind: Kind, node: Node) -> Value {
        let known = &mut *self.known.borrow_mut();
        let node = *known
            .entry(node)
            .or_insert_with_key(|node| self.append(node.clone(), Some(kind)));
        Value { node, kind }
    }

    pub fn compute(&self, kind: Kind, instruction: Instruction) -> Value {
        self.pure(kind, Node::Compute(instruction))
    }

    pub fn inspect<T>(&self, value: Value, look: impl FnOnce(&Node) -> T) -> T {
        look(&self.program.borrow().nodes[value.node])
    }

    /// What `convert` makes of `from`, which is at hand if `from` came of the reverse.
    pub fn regroup(
        &self,
        regrouping: Regrouping,
        from: Pair,
        convert: impl FnOnce() -> Pair,
    ) -> Pair {
        if let Some(&to) = self.regrouped.borrow().get(&(regrouping, from)) {
            return to;
        }
        let to = convert();
        let reverse = match regrouping {
            Regrouping::Join => Regrouping::Split,
            Regrouping::Split => Regrouping::Join,
        };
        self.regrouped.borrow_mut().insert((reverse, to), from);
        to
    }

    /// No later node will use an earlier one.
    pub fn forget(&self) {
        self.known.borrow_mut().clear();
        self.regrouped.borrow_mut().clear();
    }
}
