//! Which temporaries of one register file are live where, along that file's edges.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::native::mir::{Block, File, Function, Kind, Temp};
use wavekit_ir::graph::Edges;

pub(super) struct Liveness {
    pub predecessors: SecondaryMap<Block, Edges<Block>>,
    /// Sorted, without the block's own parameters.
    pub live_in: SecondaryMap<Block, Vec<Temp>>,
    pub crosses_call: SecondaryMap<Temp, bool>,
    /// The most words that are live at once.
    pub peak: u32,
    /// Instructions and block ends are numbered in layout order. This is each block's first and last number.
    pub positions: SecondaryMap<Block, (u32, u32)>,
    /// The positions of all uses, with each temporary's together and in order.
    uses: Vec<u32>,
    use_ranges: SecondaryMap<Temp, (u32, u32)>,
}

impl Liveness {
    /// Also marks last uses and dead results.
    pub fn compute(function: &mut Function, file: File) -> Self {
        let mut homes = SecondaryMap::<Temp, PackedOption<Block>>::with_capacity(function.temps.len());
        let mut use_ranges = SecondaryMap::<Temp, (u32, u32)>::with_capacity(function.temps.len());
        let (mut found, mut positions, mut position) = (Vec::new(), SecondaryMap::new(), 0);
        for (block, data) in &function.blocks {
            data.parameters[file].iter().for_each(|parameter| homes[parameter.temp] = block.into());
            positions[block] = (position, position + data.instructions.len() as u32);
            for instruction in &data.instructions {
                instruction.defs.iter().for_each(|def| homes[def.temp] = block.into());
                let temps = instruction.uses.iter().map(|used| used.slice.temp);
                found.extend(
                    temps.filter(|&temp| function.temps[temp].file == file).map(|temp| (temp, position, block)),
                );
                position += 1;
            }
            found.extend(
                data.arguments[file].iter().filter_map(|argument| Some((argument.slice()?.temp, position, block))),
            );
            position += 1;
        }

        // A counting sort by temporary.
        found.iter().for_each(|&(temp, ..)| use_ranges[temp].1 += 1);
        let mut total = 0;
        for range in use_ranges.values_mut() {
            (*range, total) = ((total, total), total + range.1);
        }
        let (mut uses, mut blocks) = (vec![0; found.len()], vec![Function::ENTRY; found.len()]);
        for (temp, position, block) in found {
            let index = use_ranges[temp].1 as usize;
            (uses[index], blocks[index], use_ranges[temp].1) = (position, block, index as u32 + 1);
        }

        // Walk back from each use to the definition.
        let (predecessors, mut live_in) = (function.predecessors(file), SecondaryMap::<Block, Vec<Temp>>::new());
        let mut pending = Vec::new();
        for (temp, &(start, end)) in use_ranges.iter() {
            pending.extend(&blocks[start as usize..end as usize]);
            while let Some(block) = pending.pop() {
                if homes[temp].expand() != Some(block) && live_in[block].last() != Some(&temp) {
                    live_in[block].push(temp);
                    pending.extend(&predecessors[block]);
                }
            }
        }
        let mut liveness =
            Self { predecessors, live_in, crosses_call: SecondaryMap::new(), peak: 0, positions, uses, use_ranges };
        liveness.mark_ends(function, file);
        liveness
    }

    fn mark_ends(&mut self, function: &mut Function, file: File) {
        // For what is live at this point of the backward walk: the block, and the calls that had been passed.
        let mut live = SecondaryMap::<Temp, (PackedOption<Block>, u32)>::with_capacity(function.temps.len());
        for (block, data) in function.blocks.iter_mut() {
            let live_out = data.successors[file].iter().flat_map(|&next| &self.live_in[next]).copied();
            let arguments = data.arguments[file].iter().filter_map(|argument| Some(argument.slice()?.temp));
            let (words, mut pressure, mut calls) = (|temp: Temp| u32::from(function.temps[temp].words), 0, 0);
            for temp in live_out.chain(arguments) {
                pressure += if live[temp].0 == block.into() { 0 } else { words(temp) };
                live[temp] = (block.into(), 0);
            }
            for instruction in data.instructions.iter_mut().rev() {
                self.peak = self.peak.max(pressure);
                for def in instruction.defs.iter_mut().filter(|def| function.temps[def.temp].file == file) {
                    def.is_dead = live[def.temp].0.expand() != Some(block);
                    pressure -= if def.is_dead { 0 } else { words(def.temp) };
                    if !def.is_dead && live[def.temp].1 < calls {
                        self.crosses_call[def.temp] = true;
                    }
                }
                calls += u32::from(matches!(instruction.kind, Kind::Call { .. }));
                let is_ours = |temp: Temp| function.temps[temp].file == file;
                for used in instruction.uses.iter_mut().filter(|used| is_ours(used.slice.temp)) {
                    used.is_last = live[used.slice.temp].0.expand() != Some(block);
                }
                for used in instruction.uses.iter().filter(|used| used.is_last && is_ours(used.slice.temp)) {
                    pressure += if live[used.slice.temp].0 == block.into() { 0 } else { words(used.slice.temp) };
                    live[used.slice.temp] = (block.into(), calls);
                }
            }
            let from_before =
                self.live_in[block].iter().copied().chain(data.parameters[file].iter().map(|parameter| parameter.temp));
            for temp in from_before.filter(|&temp| live[temp].1 < calls) {
                self.crosses_call[temp] = true;
            }
        }
    }

    pub fn uses_of(&self, temp: Temp) -> &[u32] {
        let (start, end) = self.use_ranges[temp];
        &self.uses[start as usize..end as usize]
    }

    /// The first use at or after `position`, in layout order.
    pub fn next_use(&self, temp: Temp, position: u32) -> Option<u32> {
        let uses = self.uses_of(temp);
        uses.get(uses.partition_point(|&at| at < position)).copied()
    }
}
