//! Blocks, their edges, and switches. Only the blocks that an edge has led to are lowered.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::{Lowering, Parts, values};
use crate::native::lir::{Arguments, Block, Unrolling, Value, Width};
use wavekit_ir::error::Result;
use wavekit_ir::graph::Dominators;
use wavekit_ir::{self as ir, Instruction, Op, Predicate, Type};

/// Up to this many cases are simply tested in turn.
const FEW_CASES: usize = 4;
/// Lanes wait at a target that several edges lead to, and each such target holds a mask meanwhile.
const FEW_SHARED_TARGETS: usize = 8;

/// A switch's value, in a word or more, and where it stands.
#[derive(Clone, Copy)]
struct Switch {
    value: Value,
    bits: u32,
    block: ir::Block,
    default: ir::Block,
}

#[derive(Clone, Copy)]
struct Case {
    value: Value,
    target: ir::Block,
}

impl<'a> Lowering<'a> {
    pub(super) fn block_for(&mut self, block: ir::Block) -> Block {
        let instance = &mut self.instance;
        if instance.blocks[block].is_none() {
            instance.blocks[block] = self.b.function.add_block().into();
            instance
                .pending
                .push(Reverse((instance.ranks[block], block.index())));
        }
        instance.blocks[block].unwrap()
    }

    /// Gives the current block parameters for a value. Small elements arrive packed, and wide ones
    /// word by word.
    pub(super) fn receive(&mut self, ty: Type) -> Parts {
        if self.is_packed_vector(ty) {
            let words: Arguments = (0..self.types.bits(ty).div_ceil(32))
                .map(|_| self.parameter(Width::WORD))
                .collect();
            return self.unpack(ty, &words);
        }
        values::scalar_widths(self.types, ty)
            .into_iter()
            .map(|width| self.parameter(width))
            .collect()
    }

    fn parameter(&mut self, width: Width) -> Value {
        if matches!(width, Width::Bool | Width::WORD | Width::PAIR) {
            let block = self.b.block();
            return self.b.function.add_parameter(block, width);
        }
        let words: Arguments = (0..width.words())
            .map(|_| self.parameter(Width::WORD))
            .collect();
        self.b.collect(&words)
    }

    /// The counterpart of `receive`.
    fn send(&mut self, value: ir::Value, arguments: &mut Arguments) -> Result<()> {
        let ty = self.type_of(value);
        let parts = self.parts(value)?;
        self.send_parts(ty, &parts, arguments);
        Ok(())
    }

    fn send_parts(&mut self, ty: Type, parts: &[Value], arguments: &mut Arguments) {
        match self.is_packed_vector(ty) {
            true => arguments.extend(self.pack(ty, parts)),
            false => self.send_scalars(parts, arguments),
        }
    }

    /// Ends the current block with a jump that passes one value, as `receive` takes it.
    pub(super) fn jump_with(&mut self, target: Block, ty: Type, parts: &[Value]) {
        let mut arguments = Arguments::new();
        self.send_parts(ty, parts, &mut arguments);
        self.b.jump(target, &arguments);
    }

    fn send_scalars(&mut self, scalars: &[Value], arguments: &mut Arguments) {
        for &scalar in scalars {
            match self.b.width(scalar) {
                Width::Bool | Width::WORD | Width::PAIR => arguments.push(scalar),
                _ => arguments.extend(self.b.words(scalar)),
            }
        }
    }

    /// Applies `step` to the values for as long as `goes_on` holds, and returns what they have then
    /// become.
    pub(super) fn repeat_while<const N: usize>(
        &mut self,
        values: [Value; N],
        goes_on: impl FnOnce(&mut Self, [Value; N]) -> Value,
        step: impl FnOnce(&mut Self, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let header = self.b.function.add_block();
        let enter = |this: &mut Self, values: [Value; N]| {
            let mut arguments = Arguments::new();
            this.send_scalars(&values, &mut arguments);
            this.b.jump(header, &arguments);
        };
        enter(self, values);
        self.b.switch_to(header);
        let values = values.map(|value| self.parameter(self.b.width(value)));
        let condition = goes_on(self, values);
        let (again, done) = self.b.branch(condition);
        self.b.switch_to(again);
        let next = step(self, values);
        enter(self, next);
        self.b.switch_to(done);
        values
    }

    /// Adds what the phis of `to` take from `from`.
    fn phi_arguments(
        &mut self,
        from: ir::Block,
        to: ir::Block,
        arguments: &mut Arguments,
    ) -> Result<()> {
        let phis = self
            .instance
            .function
            .instructions_of(to)
            .iter()
            .take_while(|phi| matches!(phi.op, Op::Phi));
        for phi in phis {
            let mut index = phi
                .blocks
                .iter()
                .take(FEW_CASES)
                .position(|&block| block == from);
            if index.is_none() {
                let places = self.instance.phi_places.entry(phi.result);
                index = places
                    .or_insert_with(|| phi.blocks.iter().copied().zip(0..).collect())
                    .get(&from)
                    .copied();
            }
            self.send(phi.operands[index.expect("phis were verified")], arguments)?;
        }
        Ok(())
    }

    /// Ends the current block with the edge from `from` to `to`.
    fn edge(&mut self, from: ir::Block, to: ir::Block) -> Result<()> {
        let gate = self
            .instance
            .gates
            .get(&to)
            .copied()
            .filter(|_| self.instance.ranks[from] < self.instance.ranks[to]);
        let mut arguments: Arguments = gate.map(|(_, case)| case).into_iter().collect();
        self.phi_arguments(from, to, &mut arguments)?;
        let target = gate.map_or_else(|| self.block_for(to), |(gate, _)| gate);
        self.b.jump(target, &arguments);
        Ok(())
    }

    /// Takes the edge if `condition` holds, and otherwise goes on in a new block. Says whether that
    /// can happen.
    fn edge_if(&mut self, condition: Value, from: ir::Block, to: ir::Block) -> Result<bool> {
        match self.b.function.constant(condition) {
            Some(1) => self.edge(from, to).map(|()| false),
            Some(_) => Ok(true),
            None => {
                let (then, otherwise) = self.b.branch(condition);
                self.b.switch_to(then);
                self.edge(from, to)?;
                self.b.switch_to(otherwise);
                Ok(true)
            }
        }
    }

    pub(super) fn terminator(
        &mut self,
        block: ir::Block,
        instruction: &'a Instruction,
    ) -> Result<()> {
        if let Some(hints) = instruction.loop_hints {
            self.note_unrolling(block, &instruction.blocks, hints);
        }
        match (&instruction.op, &instruction.operands[..]) {
            (Op::Branch, []) => self.edge(block, instruction.blocks[0]),
            (Op::Branch, &[condition]) => {
                let condition = self.scalar(condition)?;
                match self.edge_if(condition, block, instruction.blocks[0])? {
                    true => self.edge(block, instruction.blocks[1]),
                    false => Ok(()),
                }
            }
            (Op::Switch, &[value, ref cases @ ..]) => {
                let bits = self.types.element_bits(self.type_of(value));
                let value = self.scalar(value)?;
                let value = self.extend(value, bits, false);
                let mut targets = Vec::with_capacity(cases.len());
                for (&target, &case) in instruction.blocks[1..].iter().zip(cases) {
                    let case = self.scalar(case)?;
                    targets.push(Case {
                        value: self.extend(case, bits, false),
                        target,
                    });
                }
                let bits = bits.next_multiple_of(32);
                self.switch(
                    Switch {
                        value,
                        bits,
                        block,
                        default: instruction.blocks[0],
                    },
                    targets,
                )
            }
            (Op::Return, returned) => match self.instance.continuation {
                Some(continuation) => {
                    let mut arguments = Arguments::new();
                    returned
                        .iter()
                        .try_for_each(|&value| self.send(value, &mut arguments))?;
                    self.b.jump(continuation, &arguments);
                    Ok(())
                }
                None => self.return_to_caller(returned.first().copied()),
            },
            // A block ends in `unreachable` until it is given another terminator.
            _ => Ok(()),
        }
    }

    /// Gives the hints of a branch to the header that it leads back to.
    fn note_unrolling(&mut self, from: ir::Block, targets: &[ir::Block], hints: ir::Node) {
        let module = self.module;
        let read = |hint: &ir::Metadata| {
            let &ir::Metadata::Node(hint) = hint else {
                return None;
            };
            Some(
                match module
                    .node_text(hint, 0)?
                    .strip_prefix("llvm.loop.unroll.")?
                {
                    "disable" => Unrolling::Never,
                    "runtime.disable" => Unrolling::OnlyFully,
                    "enable" | "full" => Unrolling::Wanted,
                    "count" => Unrolling::By(module.node_bits(hint, 1)?.min(u8::MAX.into()) as u8),
                    _ => return None,
                },
            )
        };
        let wishes = module.nodes[hints].iter().filter_map(read);
        let unrolling = wishes.min().unwrap_or_default();
        for &target in targets {
            if self.instance.ranks[target] <= self.instance.ranks[from] {
                let header = self.block_for(target);
                self.b.function[header].unrolling = unrolling;
            }
        }
    }

    fn switch(&mut self, switch: Switch, mut cases: Vec<Case>) -> Result<()> {
        cases.retain(|case| case.target != switch.default);
        cases.sort_by_key(|case| self.instance.ranks[case.target]);
        let targets = || {
            cases
                .chunk_by(|a, b| a.target == b.target)
                .map(|same| same[0].target)
        };
        if targets().count() <= FEW_CASES
            || switch.bits > 64
            || self.b.function.constant(switch.value).is_some()
        {
            return self.test_in_turn(switch, &cases, |_| false);
        }
        let function = self.instance.function;
        let make = || {
            Box::new(Dominators::new(ir::Function::ENTRY, |block| {
                function.successors(block)
            }))
        };
        let dominators = self.instance.dominators.take().unwrap_or_else(make);
        if targets()
            .filter(|&target| dominators.predecessors[target].len() > 1)
            .count()
            <= FEW_SHARED_TARGETS
        {
            cases.sort_by_key(|case| self.b.function.constant(case.value));
            self.search(switch, &cases)?;
        } else {
            self.test_in_turn(switch, &cases, |target| {
                let is_fallen_into = dominators.predecessors[target]
                    .iter()
                    .any(|&from| from != switch.block);
                let is_inside = dominators.rank(switch.block) < dominators.rank(target);
                is_fallen_into
                    && is_inside
                    && dominators.parent(target) == switch.block
                    && (dominators.rank(target) < dominators.rank(switch.default)
                        || dominators.rank(switch.default) <= dominators.rank(switch.block))
            })?;
        }
        self.instance.dominators = Some(dominators);
        Ok(())
    }

    /// `cases` are sorted by their numbers.
    fn search(&mut self, switch: Switch, cases: &[Case]) -> Result<()> {
        if cases.len() <= FEW_CASES {
            return self.test_in_turn(switch, cases, |_| false);
        }
        let (low_cases, high_cases) = cases.split_at(cases.len() / 2);
        let is_low = self
            .b
            .compare(Predicate::Ult, switch.value, high_cases[0].value);
        let (low, high) = self.b.branch(is_low);
        [(low, low_cases), (high, high_cases)]
            .into_iter()
            .try_for_each(|(block, half)| {
                self.b.switch_to(block);
                self.search(switch, half)
            })
    }

    /// Lowers a switch to a chain of tests.
    ///
    /// If case A falls through into case B, A's lanes would wait at B, and hold a mask in SGPRs
    /// until then: one mask for each such case. Where `is_gated` holds for B, they jump to B's test
    /// instead, with the switch's value set to B's constant. We call such a test a *gate*.
    fn test_in_turn(
        &mut self,
        mut switch: Switch,
        cases: &[Case],
        is_gated: impl Fn(ir::Block) -> bool,
    ) -> Result<()> {
        let original = switch.value;
        for same in cases.chunk_by(|a, b| a.target == b.target) {
            let target = same[0].target;
            let mut passed = Arguments::new();
            if is_gated(target) {
                let gate = self.b.function.add_block();
                let mut arguments = Arguments::from_slice(&[original]);
                self.phi_arguments(switch.block, target, &mut arguments)?;
                self.b.jump(gate, &arguments);
                self.b.switch_to(gate);
                passed = arguments
                    .iter()
                    .map(|&argument| self.parameter(self.b.width(argument)))
                    .collect();
                self.instance.gates.insert(target, (gate, same[0].value));
            }
            switch.value = passed.first().copied().unwrap_or(original);
            let mut matches = self.b.truth(false);
            for case in same {
                let is_equal =
                    self.compare_integers(Predicate::Eq, switch.bits, switch.value, case.value);
                matches = self.b.or(matches, is_equal);
            }
            if let Some((_, arguments)) = passed.split_first() {
                let (then, otherwise) = self.b.branch(matches);
                let target = self.block_for(target);
                self.b.switch_to(then);
                self.b.jump(target, arguments);
                self.b.switch_to(otherwise);
            } else if !self.edge_if(matches, switch.block, target)? {
                return Ok(());
            }
        }
        self.edge(switch.block, switch.default)
    }
}
