//! Which virtual registers of one register class are live where, along that file's edges.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::native::mir::{Block, Function, Kind, RegClass, VReg};
use wavekit_ir::graph::Edges;

pub(super) struct Liveness {
    pub predecessors: SecondaryMap<Block, Edges<Block>>,
    /// Sorted, without the block's own parameters.
    pub live_in: SecondaryMap<Block, Vec<VReg>>,
    pub crosses_call: SecondaryMap<VReg, bool>,
    /// The most words that are live at once.
    pub peak: u32,
    /// Instructions and block ends are numbered in layout order. This is each block's first and last number.
    pub positions: SecondaryMap<Block, (u32, u32)>,
    /// The positions of all uses, with each virtual register's together and in order.
    uses: Vec<u32>,
    use_ranges: SecondaryMap<VReg, (u32, u32)>,
}

impl Liveness {
    /// Also marks last uses and dead results.
    pub fn compute(function: &mut Function, class: RegClass) -> Self {
        let mut homes = SecondaryMap::<VReg, PackedOption<Block>>::with_capacity(function.vregs.len());
        let mut use_ranges = SecondaryMap::<VReg, (u32, u32)>::with_capacity(function.vregs.len());
        let (mut found, mut positions, mut position) = (Vec::new(), SecondaryMap::new(), 0);
        for (block, data) in &function.blocks {
            data.parameters[class.edges()].iter().for_each(|parameter| homes[parameter.vreg] = block.into());
            positions[block] = (position, position + data.instructions.len() as u32);
            for instruction in &data.instructions {
                instruction.defs.iter().for_each(|def| homes[def.vreg] = block.into());
                let vregs = instruction.uses.iter().map(|used| used.slice.vreg);
                found.extend(
                    vregs.filter(|&vreg| function.vregs[vreg].class == class).map(|vreg| (vreg, position, block)),
                );
                position += 1;
            }
            found.extend(
                data.arguments[class.edges()]
                    .iter()
                    .filter_map(|argument| Some((argument.slice()?.vreg, position, block))),
            );
            position += 1;
        }

        // A counting sort by virtual register.
        found.iter().for_each(|&(vreg, ..)| use_ranges[vreg].1 += 1);
        let mut total = 0;
        for range in use_ranges.values_mut() {
            (*range, total) = ((total, total), total + range.1);
        }
        let (mut uses, mut blocks) = (vec![0; found.len()], vec![Function::ENTRY; found.len()]);
        for (vreg, position, block) in found {
            let index = use_ranges[vreg].1 as usize;
            (uses[index], blocks[index], use_ranges[vreg].1) = (position, block, index as u32 + 1);
        }

        // Walk back from each use to the definition.
        let (predecessors, mut live_in) =
            (function.predecessors(class.edges()), SecondaryMap::<Block, Vec<VReg>>::new());
        let mut pending = Vec::new();
        for (vreg, &(start, end)) in use_ranges.iter() {
            pending.extend(&blocks[start as usize..end as usize]);
            while let Some(block) = pending.pop() {
                if homes[vreg].expand() != Some(block) && live_in[block].last() != Some(&vreg) {
                    live_in[block].push(vreg);
                    pending.extend(&predecessors[block]);
                }
            }
        }
        let mut liveness =
            Self { predecessors, live_in, crosses_call: SecondaryMap::new(), peak: 0, positions, uses, use_ranges };
        liveness.mark_ends(function, class);
        liveness
    }

    fn mark_ends(&mut self, function: &mut Function, class: RegClass) {
        // For what is live at this point of the backward walk: the block, and the calls that had been passed.
        let mut live = SecondaryMap::<VReg, (PackedOption<Block>, u32)>::with_capacity(function.vregs.len());
        for (block, data) in function.blocks.iter_mut() {
            let live_out = data.successors[class.edges()].iter().flat_map(|&next| &self.live_in[next]).copied();
            let arguments = data.arguments[class.edges()].iter().filter_map(|argument| Some(argument.slice()?.vreg));
            let (words, mut pressure, mut calls) = (|vreg: VReg| u32::from(function.vregs[vreg].words), 0, 0);
            for vreg in live_out.chain(arguments) {
                pressure += if live[vreg].0 == block.into() { 0 } else { words(vreg) };
                live[vreg] = (block.into(), 0);
            }
            for instruction in data.instructions.iter_mut().rev() {
                self.peak = self.peak.max(pressure);
                for def in instruction.defs.iter_mut().filter(|def| function.vregs[def.vreg].class == class) {
                    def.is_dead = live[def.vreg].0.expand() != Some(block);
                    pressure -= if def.is_dead { 0 } else { words(def.vreg) };
                    if !def.is_dead && live[def.vreg].1 < calls {
                        self.crosses_call[def.vreg] = true;
                    }
                }
                calls += u32::from(matches!(instruction.kind, Kind::Call { .. }));
                let is_ours = |vreg: VReg| function.vregs[vreg].class == class;
                for used in instruction.uses.iter_mut().filter(|used| is_ours(used.slice.vreg)) {
                    used.is_last = live[used.slice.vreg].0.expand() != Some(block);
                }
                for used in instruction.uses.iter().filter(|used| used.is_last && is_ours(used.slice.vreg)) {
                    pressure += if live[used.slice.vreg].0 == block.into() { 0 } else { words(used.slice.vreg) };
                    live[used.slice.vreg] = (block.into(), calls);
                }
            }
            let from_before = self.live_in[block]
                .iter()
                .copied()
                .chain(data.parameters[class.edges()].iter().map(|parameter| parameter.vreg));
            for vreg in from_before.filter(|&vreg| live[vreg].1 < calls) {
                self.crosses_call[vreg] = true;
            }
        }
    }

    pub fn uses_of(&self, vreg: VReg) -> &[u32] {
        let (start, end) = self.use_ranges[vreg];
        &self.uses[start as usize..end as usize]
    }

    /// The first use at or after `position`, in layout order.
    pub fn next_use(&self, vreg: VReg, position: u32) -> Option<u32> {
        let uses = self.uses_of(vreg);
        uses.get(uses.partition_point(|&at| at < position)).copied()
    }
}
