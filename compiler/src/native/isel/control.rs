//! Turns the lanes' control flow into the wave's, as `analysis::uniformity` planned it.
//!
//! For each block where lanes wait, the wave carries along which lanes those are and the scalar
//! arguments that they brought. Where the wave's ways meet, whatever differs between them becomes a
//! block parameter. A block that sets EXEC gets a guard in front of it for that, which is no part
//! of any lane's way. An `if` and `else` become:
//!
//! ```text
//!         %all = exec;  %others = exec & ~%condition;  exec &= %condition
//! guard:  if exec == 0, skip the next block
//! then:   ...
//! guard:  exec = %others;  if exec == 0, skip the next block
//! else:   ...
//! guard:  exec = %all
//! join:   ...
//! ```

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wavekit_isa::Opcode::{self, *};

use super::Selector;
use crate::native::lir::{self, Terminator, Value, Width};
use crate::native::mir::{self, BlockData, EdgeKind, Loop, Parameter, RegClass, Source};

/// One scalar that is on its way to a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Lanes,
    Argument(Value),
}

/// What the wave carries, sorted. An absent item means no lanes, or an undefined argument.
#[derive(Clone, Default)]
struct PendingMasks(Vec<((lir::Block, Item), Source)>);

impl PendingMasks {
    fn get(&self, key: (lir::Block, Item)) -> Option<Source> {
        Some(self.0[self.0.binary_search_by_key(&key, |&(key, _)| key).ok()?].1)
    }

    fn set(&mut self, key: (lir::Block, Item), source: Source) {
        match self.0.binary_search_by_key(&key, |&(key, _)| key) {
            Ok(index) => self.0[index].1 = source,
            Err(index) => self.0.insert(index, (key, source)),
        }
    }
}

/// An edge of the wave whose target has not been reached yet.
#[derive(Clone)]
struct PendingEdge {
    from: mir::Block,
    successor: usize,
    masks: PendingMasks,
}

#[derive(Default)]
pub(super) struct State {
    masks: PendingMasks,
    arrivals: SecondaryMap<lir::Block, Vec<PendingEdge>>,
    bodies: SecondaryMap<lir::Block, PackedOption<mir::Block>>,
    /// By header: what its scalar parameters stand for.
    carried: SecondaryMap<lir::Block, Vec<(lir::Block, Item)>>,
    /// The lanes of blocks whose lanes a later block takes up again.
    saved_lanes: SecondaryMap<lir::Block, Option<Source>>,
    current_loop: Option<u32>,
    /// By block and index: arguments that were made before the branch to that block.
    early_arguments: FxHashMap<(lir::Block, usize), Source>,
}

impl Selector<'_> {
    fn open_block(&mut self) -> mir::Block {
        self.block = self.out.blocks.push(BlockData {
            innermost_loop: self.control.current_loop,
            ..BlockData::default()
        });
        // Clearing takes as long as the table is large, which one big block must not cost every
        // later one.
        if self.copies.capacity().max(self.address_parts.capacity()) > 512 {
            (self.copies, self.address_parts) = Default::default();
        }
        self.copies.clear();
        self.address_parts.clear();
        self.lds_is_open = false;
        self.exec_changes += 1;
        self.block
    }

    /// Adds an edge of the wave from the current block, with what it now carries.
    fn depart(&mut self, next: lir::Block) {
        let successors = &mut self.out.blocks[self.block].successors[EdgeKind::Wave];
        let arrival = PendingEdge {
            from: self.block,
            successor: successors.len(),
            masks: self.control.masks.clone(),
        };
        successors.push(self.block);
        self.control.arrivals[next].push(arrival);
    }

    /// Adds an edge of the wave from `from` to a new block, and goes on there.
    fn open_successor(&mut self, from: mir::Block) {
        let block = self.open_block();
        self.out.blocks[from].successors[EdgeKind::Wave].push(block);
    }

    fn needs_lanes(&self, block: lir::Block) -> bool {
        self.uniformity.lanes[block].sets_lanes
            && self.uniformity.lanes[block].same_lanes_as.is_none()
    }

    fn carried_source(&self, masks: &PendingMasks, key: (lir::Block, Item)) -> Source {
        let (_, item) = key;
        masks.get(key).unwrap_or(match item {
            Item::Lanes => self.mask_constant(false),
            Item::Argument(parameter) => Source::Undefined {
                words: self.words_of(parameter),
            },
        })
    }

    pub(super) fn enter(&mut self, block: lir::Block) {
        let plan = &self.uniformity.lanes[block];
        let is_header = self.loops.is_header(block);
        if block == lir::Function::ENTRY {
            for start in self
                .uniformity
                .lanes
                .values()
                .filter_map(|plan| plan.same_lanes_as)
            {
                self.control.saved_lanes[start] = Some(self.exec());
            }
        }
        if is_header {
            let header = self.out.blocks.next_key();
            self.out.loops.push(Loop {
                header,
                latch: header,
                outer: self.control.current_loop,
            });
            self.control.current_loop = Some(self.out.loops.len() as u32 - 1);
        }
        let header = self
            .loops
            .around(block)
            .next()
            .filter(|_| self.out.callees.is_empty());
        self.hoisted.preheader =
            header.and_then(|header| self.control.bodies[self.loops.preheader(header)].expand());
        self.open_block();
        self.gather_arrivals(block, is_header);

        // What was carried for this block sorts first.
        let own = self
            .control
            .masks
            .0
            .partition_point(|((target, _), _)| *target == block);
        let own = PendingMasks(self.control.masks.0.drain(..own).collect());
        if plan.sets_lanes {
            let lanes = plan
                .same_lanes_as
                .and_then(|start| self.control.saved_lanes[start]);
            match lanes.unwrap_or_else(|| self.carried_source(&own, (block, Item::Lanes))) {
                lanes if lanes == self.exec() => {}
                lanes => self.set_exec(s_mov_b64, [lanes]),
            }
            let guard = self.block;
            if let Some(next) = plan.skip_target() {
                self.out.blocks[guard].condition = Some(s_cbranch_execz);
                self.open_successor(guard);
                self.depart(next);
            }
            self.open_successor(guard);
        }
        self.control.bodies[block] = self.block.into();
        for &parameter in self.lir[block]
            .parameters
            .iter()
            .filter(|_| block != lir::Function::ENTRY)
        {
            self.sources[parameter] = match self.class_of(parameter) {
                RegClass::Scalar => self.carried_source(&own, (block, Item::Argument(parameter))),
                class => self.add_parameter(class, self.words_of(parameter)),
            };
        }
    }

    fn add_parameter(&mut self, class: RegClass, words: u8) -> Source {
        let parameter = self.new_vreg(class, words);
        self.out.blocks[self.block].parameters[class].push(Parameter {
            vreg: parameter.vreg,
            at: None,
        });
        Source::VReg(parameter)
    }

    fn gather_arrivals(&mut self, block: lir::Block, is_header: bool) {
        let arrivals = std::mem::take(&mut self.control.arrivals[block]);
        let mut keys: Vec<_> = arrivals
            .iter()
            .flat_map(|arrival| &arrival.masks.0)
            .map(|&(key, _)| key)
            .collect();
        if is_header {
            // Besides its own parameters, an iteration of a loop changes which lanes wait at its
            // exits.
            let exits = self.uniformity.lanes[block].waiting.iter().copied();
            let exits = exits.filter(|&exit| {
                self.needs_lanes(exit)
                    && self
                        .loops
                        .contains(block, self.loops.immediate_dominator(exit))
            });
            let mut carried: Vec<_> = keys
                .iter()
                .copied()
                .filter(|&(target, _)| target == block)
                .chain(exits.map(|exit| (exit, Item::Lanes)))
                .collect();
            carried.sort_unstable();
            keys.extend(&carried);
            self.control.carried[block] = carried;
        }
        keys.sort_unstable();
        keys.dedup();
        self.control.masks.0.clear();
        for key in keys {
            let sources: SmallVec<[Source; 2]> = arrivals
                .iter()
                .map(|arrival| self.carried_source(&arrival.masks, key))
                .collect();
            let mut merged = sources[0];
            if sources.iter().any(|&source| source != merged)
                || self.control.carried[block].binary_search(&key).is_ok()
            {
                merged = self.add_parameter(RegClass::Scalar, merged.words());
                for (arrival, source) in arrivals.iter().zip(sources) {
                    self.out.blocks[arrival.from].arguments[RegClass::Scalar].push(source);
                }
            }
            self.control.masks.0.push((key, merged));
        }
        for arrival in arrivals {
            self.out.blocks[arrival.from].successors[EdgeKind::Wave][arrival.successor] =
                self.block;
        }
    }

    pub(super) fn leave(&mut self, block: lir::Block) {
        if self.control.saved_lanes[block].is_some() {
            self.control.saved_lanes[block] = Some(self.on_masks(s_mov_b64, [self.exec()]));
        }
        if let Terminator::Branch(condition, then, otherwise) = self.lir[block].terminator {
            self.make_arguments_early(block, condition, [then, otherwise]);
        }
        match &self.lir[block].terminator {
            Terminator::Jump(target, arguments) => self.jump(block, *target, arguments),
            &Terminator::Branch(condition, then, otherwise)
                if self.uniformity.is_divergent(condition) =>
            {
                let (condition, is_direct) = self.without_negation(condition);
                let mask = self.source(condition);
                let targets = if is_direct {
                    [then, otherwise]
                } else {
                    [otherwise, then]
                };
                self.split_lanes(block, mask, targets);
            }
            &Terminator::Branch(condition, then, otherwise) => {
                self.branch(block, condition, [then, otherwise])
            }
            Terminator::Return(results) => self.finish(results),
            Terminator::Unreachable => unreachable!("structuring leaves one return"),
        }
    }

    /// A side that only passes on constants needs no code, and no mask, if they are in their VGPRs
    /// before the branch.
    fn make_arguments_early(
        &mut self,
        block: lir::Block,
        condition: Value,
        sides: [lir::Block; 2],
    ) {
        /// Where the wave may skip the side, more would cost the other one too much.
        const MOST_IF_UNIFORM: usize = 4;
        let lir = self.lir;
        let Some(side) = sides.into_iter().find(|&side| lir[side].body.is_empty()) else {
            return;
        };
        let Terminator::Jump(target, arguments) = &lir[side].terminator else {
            return;
        };
        let is_made = |&index: &usize| {
            self.class_of(lir[*target].parameters[index]) == RegClass::Vector
                && self.class_of(arguments[index]) == RegClass::Scalar
                && lir[arguments[index]].op != lir::Op::Undefined
        };
        let indices: SmallVec<[usize; 4]> = (0..arguments.len()).filter(is_made).collect();
        let is_cheap = self.uniformity.is_divergent(condition) || indices.len() <= MOST_IF_UNIFORM;
        if is_cheap && self.loops.left_between(block, side).next().is_none() {
            for index in indices {
                let copy = self.collect_values(RegClass::Vector, &[arguments[index]]);
                self.control.early_arguments.insert((side, index), copy);
            }
        }
    }

    /// Lets `lanes` wait at `target`.
    fn add_lanes(&mut self, target: lir::Block, lanes: Source) {
        if self.needs_lanes(target) {
            let all = match self.control.masks.get((target, Item::Lanes)) {
                Some(waiting) => self.on_masks(s_or_b64, [waiting, lanes]),
                None if lanes == self.exec() => self.on_masks(s_mov_b64, [lanes]),
                None => lanes,
            };
            self.control.masks.set((target, Item::Lanes), all);
        }
    }

    fn jump(&mut self, block: lir::Block, target: lir::Block, arguments: &[Value]) {
        let pairs = arguments.iter().zip(&self.lir[target].parameters);
        for (index, (&argument, &parameter)) in pairs.enumerate() {
            let early = self.control.early_arguments.remove(&(block, index));
            let mut source = early.unwrap_or_else(|| self.source(argument));
            let key = (target, Item::Argument(parameter));
            if self.class_of(parameter) == RegClass::Vector {
                source = if self.is_in(source, RegClass::Scalar) {
                    self.vector_value(argument)
                } else {
                    source
                };
                self.out.blocks[self.block].arguments[RegClass::Vector].push(source);
                continue;
            }
            // The lanes that already wait keep their bits of a truth value.
            let gathers = self.lir[parameter].width == Width::Bool
                && self.uniformity.lanes[target].gathers_lanes;
            if let Some(old) = self.control.masks.get(key).filter(|_| gathers) {
                source = self.merge_masks(old, source);
            }
            self.control.masks.set(key, source);
        }
        if target > block {
            self.add_lanes(target, self.exec());
            return self.depart(self.uniformity.lanes[block].next(target));
        }
        let arguments = self.control.carried[target]
            .iter()
            .map(|&key| self.carried_source(&self.control.masks, key))
            .collect();
        let latch = &mut self.out.blocks[self.block];
        latch.arguments[RegClass::Scalar] = arguments;
        latch.successors[EdgeKind::Wave] = smallvec![self.control.bodies[target].unwrap()];
        let closed = &mut self.out.loops
            [self.control.current_loop.expect("a latch is in its loop") as usize];
        closed.latch = self.block;
        self.control.current_loop = closed.outer;
    }

    fn merge_masks(&mut self, old: Source, new: Source) -> Source {
        match (old, new) {
            (_, Source::Undefined { .. }) => old,
            (Source::Undefined { .. }, _) => new,
            (_, Source::Constant { bits, .. }) => self.on_masks(
                if bits == 0 { s_andn2_b64 } else { s_or_b64 },
                [old, self.exec()],
            ),
            _ => {
                let parts = [
                    self.on_masks(s_andn2_b64, [old, self.exec()]),
                    self.on_masks(s_and_b64, [new, self.exec()]),
                ];
                self.on_masks(s_or_b64, parts)
            }
        }
    }

    /// The lanes in `mask` go to the first target, and the other active ones to the second.
    fn split_lanes(&mut self, block: lir::Block, mask: Source, targets: [lir::Block; 2]) {
        let mut ways: [(lir::Block, Opcode); 2] =
            [(targets[0], s_and_b64), (targets[1], s_andn2_b64)];
        ways.sort_by_key(|&(target, _)| std::cmp::Reverse(target));
        for (target, opcode) in ways {
            // Nothing else leads to the very next block, so its lanes can go straight to EXEC.
            if target.index() == block.index() + 1 && self.needs_lanes(target) {
                self.set_exec(opcode, [self.exec(), mask]);
                self.control.masks.set((target, Item::Lanes), self.exec());
            } else {
                let joins_others = self.control.masks.get((target, Item::Lanes)).is_some();
                let lanes = match opcode {
                    s_and_b64 if joins_others && self.has_only_active_lanes(mask) => mask,
                    _ => self.on_masks(opcode, [self.exec(), mask]),
                };
                self.add_lanes(target, lanes);
            }
        }
        let [_, (earlier, _)] = ways;
        self.depart(self.uniformity.lanes[block].next(earlier));
    }

    fn branch(&mut self, block: lir::Block, condition: Value, targets: [lir::Block; 2]) {
        let is_direct = self.set_scc(condition);
        let from = self.block;
        self.out.blocks[from].condition = Some(if is_direct {
            s_cbranch_scc1
        } else {
            s_cbranch_scc0
        });
        let masks = self.control.masks.clone();
        for target in targets {
            self.block = from;
            self.control.masks = masks.clone();
            if self.uniformity.lanes[target].sets_lanes {
                self.open_successor(from);
                self.add_lanes(target, self.exec());
            }
            self.depart(self.uniformity.lanes[block].next(target));
        }
    }

    pub(super) fn connect_lanes(&mut self) {
        let body = |block: lir::Block| self.control.bodies[block].unwrap();
        for (block, data) in &self.lir.blocks {
            self.out.blocks[body(block)].successors[EdgeKind::Lane] =
                data.terminator.targets().into_iter().map(body).collect();
        }
    }
}
