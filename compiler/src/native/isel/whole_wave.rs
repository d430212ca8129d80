//! Code that runs in all lanes of a wave, the inactive ones too.
//!
//! A scan or a reduction by DPP passes its partial results through every lane. So the inactive lanes
//! are given a value that changes nothing, and take part:
//!
//! ```text
//! %1 = SetInactive %0, 0          v_mov_b32 w0, v0
//! %2 = Dpp(RowShr(1)) 0, %1       s_or_saveexec_b64 s[0:1], -1
//! %3 = Add %1, %2                 v_cndmask_b32 w0, 0, w0, s[0:1]
//! %4 = WholeWave %3               ... w1 ...
//!                                 s_mov_b64 exec, s[0:1]
//!                                 v_mov_b32 v1, w1
//! ```
//!
//! At each `WholeWave`, all that leads to its argument is selected once more, with EXEC full. An
//! inactive lane may keep a value of its own in any VGPR, so that code has registers of its own.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use wavekit_ir::error::{Result, unsupported};
use wavekit_isa::Opcode::{s_mov_b64, v_cndmask_b32};

use super::Selector;
use crate::native::lir::{Function, Op, Value};
use crate::native::mir::{Constraint, Kind, RegClass, Source, VReg};

/// What leads to a value.
#[derive(Default)]
struct Computation {
    /// The nodes to run again, each after its arguments.
    steps: Vec<Value>,
    /// What they use and cannot make again, such as the results of loads.
    inputs: Vec<Value>,
}

impl Computation {
    fn of(function: &Function, result: Value) -> Self {
        let mut computation = Self::default();
        let mut seen = FxHashSet::default();
        let mut stack = vec![(result, false)];
        while let Some((value, has_arguments)) = stack.pop() {
            let node = &function[value];
            let is_repeatable = !node.op.has_effect()
                && node.op.memory().is_none()
                && !node.arguments.is_empty()
                && !matches!(node.op, Op::LoopExitValue(_) | Op::WholeWave)
                && !matches!(node.op, Op::Result(_) if function[node.arguments[0]].op.has_effect());
            if has_arguments {
                computation.steps.push(value);
            } else if node.op.is_blockless() || !seen.insert(value) {
                continue;
            } else if !is_repeatable {
                computation.inputs.push(value);
            } else {
                // The active lanes' value comes as it is.
                let arguments = &node.arguments[usize::from(node.op == Op::SetInactive)..];
                stack.push((value, true));
                stack.extend(arguments.iter().map(|&argument| (argument, false)));
            }
        }
        computation
    }
}

/// Which lanes are inactive must not change on the way, so the way must lie within a block.
pub(crate) fn check_whole_wave_code(function: &Function) -> Result<()> {
    for block in function.blocks.values() {
        let mut ends = block
            .body
            .iter()
            .filter(|&&value| function[value].op == Op::WholeWave)
            .peekable();
        if ends.peek().is_none() {
            continue;
        }
        let own: FxHashSet<Value> = block.body.iter().copied().collect();
        for &end in ends {
            let Computation { steps, inputs } =
                Computation::of(function, function[end].arguments[0]);
            let is_elsewhere =
                |step: &Value| function[*step].op.crosses_lanes() && !own.contains(step);
            let is_merged = |input: &Value| function[*input].op == Op::Parameter;
            let starts_elsewhere = || {
                let mut nodes = function.blocks.values().flat_map(|data| &data.body);
                nodes.any(|value| function[*value].op == Op::SetInactive && !own.contains(value))
            };
            let has_start = steps
                .iter()
                .any(|&step| function[step].op == Op::SetInactive);
            if steps.iter().any(is_elsewhere)
                || !has_start && inputs.iter().any(is_merged) && starts_elsewhere()
            {
                return unsupported(
                    function[end].location,
                    "whole-wave code that spans several blocks",
                );
            }
        }
    }
    Ok(())
}

impl Selector<'_> {
    pub(super) fn whole_wave(&mut self, result: Value) -> Source {
        let lir = self.lir;
        let Computation { steps, inputs } = Computation::of(lir, result);
        let sources_before: Vec<(Value, Source)> = (steps.iter().chain(&inputs))
            .map(|&value| (value, self.sources[value]))
            .collect();
        let results_before = self.further_results.clone();
        let starts = steps
            .iter()
            .filter(|&&step| lir[step].op == Op::SetInactive);
        let actives: Vec<Source> = starts
            .map(|&step| self.source(lir[step].arguments[0]))
            .collect();

        // Nothing that was made for the active lanes alone may be used, or the other way round.
        let preheader = self.hoisted.preheader.take();
        self.copies.clear();
        let first_vreg = self.out.vregs.len();
        let first_instruction = self.out.blocks[self.block].instructions.len();
        for &input in &inputs {
            let source = self.sources[input];
            if self.is_in(source, RegClass::Vector) {
                self.sources[input] = if self.uniformity.is_divergent(input) {
                    Source::VReg(self.collect(RegClass::Vector, &[source]))
                } else {
                    self.scalar(source)
                };
            }
        }
        let copy = |source| Source::VReg(self.collect(RegClass::Vector, &[source]));
        let mut actives = actives
            .into_iter()
            .map(copy)
            .collect::<Vec<_>>()
            .into_iter();

        let active_lanes = self.on_masks(s_mov_b64, [self.exec()]);
        self.set_exec(s_mov_b64, [self.mask_constant(true)]);
        for &step in &steps {
            self.sources[step] = if lir[step].op == Op::SetInactive {
                let inactive = self.source(lir[step].arguments[1]);
                let active = actives.next().expect("each has been copied");
                self.valu(v_cndmask_b32, &[inactive, active, active_lanes])
            } else {
                self.node(step)
            };
        }
        let result = self.source(result);
        self.set_exec(s_mov_b64, [active_lanes]);

        for vreg in (first_vreg..self.out.vregs.len()).map(VReg::new) {
            if self.out.vregs[vreg].class == RegClass::Vector {
                self.out.vregs[vreg].class = RegClass::WholeWave;
            }
        }
        // The inputs now come from another class.
        for instruction in &mut self.out.blocks[self.block].instructions[first_instruction..] {
            let is_copy = matches!(instruction.kind, Kind::Collect(_));
            for used in instruction.uses.iter_mut().filter(|_| is_copy) {
                if self.out.vregs[used.slice.vreg].class == RegClass::Vector {
                    used.constraint = Constraint::Any;
                }
            }
        }
        self.out.has_whole_wave_code = true;
        self.hoisted.preheader = preheader;
        self.copies.clear();
        self.further_results = results_before;
        for (value, source) in sources_before {
            self.sources[value] = source;
        }
        Source::VReg(self.collect(RegClass::Vector, &[result]))
    }
}
