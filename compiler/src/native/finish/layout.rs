//! Puts the blocks end to end, with the branches that this order needs, and encodes them.

use cranelift_entity::SecondaryMap;
use wavekit_formats::object::RelocationKind;
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Inst, Operand, Processor, encode};

use super::{Code, Line};
use crate::native::ir::Global;
use crate::native::mir::Block;

#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Label(Block),
    /// What follows comes from this offset in the text.
    Source(u32),
    Plain(Inst),
    Branch(Inst, Block),
    /// An instruction whose literal the linker fills: kind, symbol and addend.
    Relocated(Inst, RelocationKind, Global, i64),
}

impl Entry {
    pub fn inst(&self) -> Option<&Inst> {
        match self {
            Entry::Label(_) | Entry::Source(_) => None,
            Entry::Plain(inst) | Entry::Branch(inst, _) | Entry::Relocated(inst, ..) => Some(inst),
        }
    }
}

pub(crate) struct Listing {
    pub entries: Vec<Entry>,
    pub bytes: Vec<u8>,
    /// Byte offset, kind, symbol and addend.
    pub relocations: Vec<(u64, RelocationKind, Global, i64)>,
}

struct Jump {
    opcode: Opcode,
    target: Block,
    /// Beyond the 128 KiB that a branch reaches, it goes through a computed address.
    is_far: bool,
}

const FAR_JUMP_BYTES: i64 = 20;

impl Jump {
    fn bytes(&self) -> i64 {
        if self.is_far { FAR_JUMP_BYTES + if self.opcode == s_branch { 0 } else { 4 } } else { 4 }
    }
}

fn opposite(branch: Opcode) -> Opcode {
    match branch {
        s_cbranch_scc0 => s_cbranch_scc1,
        s_cbranch_scc1 => s_cbranch_scc0,
        s_cbranch_execz => s_cbranch_execnz,
        _ => s_cbranch_execz,
    }
}

pub(crate) fn lay_out(code: &Code, processor: Processor, notes_sources: bool) -> Listing {
    let order: Vec<Block> = code
        .blocks
        .iter()
        .filter(|(_, data)| !data.lines.is_empty() || !data.successors.is_empty())
        .map(|(block, _)| block)
        .collect();
    let jump = |opcode, target| Jump { opcode, target, is_far: false };
    let mut jumps: Vec<Vec<Jump>> = (order.iter().enumerate())
        .map(|(index, &block)| {
            let (data, next) = (&code.blocks[block], order.get(index + 1).copied());
            let (conditional, other) = match (data.condition, &data.successors[..]) {
                (Some(branch), &[taken, other]) if Some(taken) == next => (Some(jump(opposite(branch), other)), next),
                (Some(branch), &[taken, other]) => (Some(jump(branch, taken)), Some(other)),
                (_, successors) => (None, successors.first().copied()),
            };
            conditional.into_iter().chain(other.filter(|_| other != next).map(|other| jump(s_branch, other))).collect()
        })
        .collect();
    let addresses = settle_addresses(processor, code, &order, &mut jumps);

    let mut is_target = SecondaryMap::<Block, bool>::new();
    jumps.iter().flatten().for_each(|jump| is_target[jump.target] = true);
    let (count, mut source) = (code.blocks.values().map(|data| data.lines.len() + 2).sum(), 0);
    let mut listing =
        Listing { entries: Vec::with_capacity(count), bytes: Vec::with_capacity(8 * count), relocations: Vec::new() };
    for (&block, jumps) in order.iter().zip(jumps) {
        listing.entries.extend(is_target[block].then_some(Entry::Label(block)));
        for line @ (Line::One(_, offset) | Line::Group(_, offset)) in &code.blocks[block].lines {
            if notes_sources && *offset != 0 && std::mem::replace(&mut source, *offset) != *offset {
                listing.entries.push(Entry::Source(source));
            }
            listing.add_line(processor, line);
        }
        for jump in jumps {
            listing.add_jump(processor, &jump, addresses[jump.target], code.spare_pair);
        }
    }
    listing
}

/// Makes jumps far until all reach their targets, and returns each block's address.
fn settle_addresses(
    processor: Processor,
    code: &Code,
    order: &[Block],
    jumps: &mut [Vec<Jump>],
) -> SecondaryMap<Block, i64> {
    let size = |&block: &Block| {
        code.blocks[block].lines.iter().flat_map(Line::insts).map(|inst| inst.size(processor) as i64).sum()
    };
    let (sizes, mut addresses): (Vec<i64>, _) = (order.iter().map(size).collect(), SecondaryMap::new());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut address = 0;
        for ((&block, size), jumps) in order.iter().zip(&sizes).zip(&*jumps) {
            addresses[block] = address;
            address += size + jumps.iter().map(Jump::bytes).sum::<i64>();
        }
        for ((&block, size), jumps) in order.iter().zip(&sizes).zip(&mut *jumps) {
            let mut end = addresses[block] + size;
            for jump in jumps {
                end += jump.bytes();
                if !jump.is_far && i16::try_from((addresses[jump.target] - end) / 4).is_err() {
                    (jump.is_far, changed) = (true, true);
                }
            }
        }
    }
    addresses
}

impl Listing {
    fn add(&mut self, processor: Processor, entry: Entry) {
        if let Entry::Relocated(_, kind, global, addend) = entry {
            self.relocations.push((self.bytes.len() as u64 + 4, kind, global, addend));
        }
        match entry.inst().map(|inst| encode(processor, inst)) {
            Some(Ok(encoded)) => encoded.write_to(&mut self.bytes),
            Some(Err(error)) => panic!("selection made an illegal instruction: {error}: {:?}", entry.inst()),
            None => {}
        }
        self.entries.push(entry);
    }

    fn add_line(&mut self, processor: Processor, line: &Line) {
        if let Line::Group(group, _) = line
            && let Some((global, is_in_table)) = group.symbol
        {
            let kinds = match is_in_table {
                true => [RelocationKind::GotPcRel32Lo, RelocationKind::GotPcRel32Hi],
                false => [RelocationKind::Rel32Lo, RelocationKind::Rel32Hi],
            };
            // A relocation counts from its own field, but the sum from the end of `s_getpc_b64`.
            self.add(processor, Entry::Plain(group.insts[0]));
            self.add(processor, Entry::Relocated(group.insts[1], kinds[0], global, 4));
            return self.add(processor, Entry::Relocated(group.insts[2], kinds[1], global, 12));
        }
        line.insts().iter().for_each(|&inst| self.add(processor, Entry::Plain(inst)));
    }

    fn add_jump(&mut self, processor: Processor, jump: &Jump, target: i64, spare: u16) {
        let distance = |listing: &Self| target - (listing.bytes.len() as i64 + 4);
        if !jump.is_far {
            return self.add(
                processor,
                Entry::Branch(Inst::with_simm16(jump.opcode, (distance(self) / 4) as u16), jump.target),
            );
        }
        if jump.opcode != s_branch {
            self.add(processor, Entry::Plain(Inst::with_simm16(opposite(jump.opcode), (FAR_JUMP_BYTES / 4) as u16)));
        }
        let (distance, pair, [low, high]) =
            (distance(self), Operand::sgpr(spare, 2), [0, 1].map(|word| Operand::sgpr(spare + word, 1)));
        for inst in [
            Inst::new(s_getpc_b64, &[pair], &[]),
            Inst::new(s_add_u32, &[low], &[low, Operand::Literal(distance as u32)]),
            Inst::new(s_addc_u32, &[high], &[high, Operand::b32((distance >> 32) as u32)]),
            Inst::new(s_setpc_b64, &[], &[pair]),
        ] {
            self.add(processor, Entry::Plain(inst));
        }
    }
}
