//! Puts the blocks end to end, with the branches that this order needs, and encodes them.
//!
//! A branch reaches 128 KiB. One that must go further becomes a longer sequence, which may push
//! another out of reach. So all start short, and grow until none has to.

use cranelift_entity::SecondaryMap;
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{AluWait, Dialect, Faults, Hazard, Inst, Operand, SymbolRef, encode};

use super::{AsmFunction, AsmItem};
use crate::native::machine::Machine;
use crate::native::mir::Block;
use wavekit_ir::Location;

#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Label(Block),
    /// What follows comes from here.
    Source(Location),
    Plain(Inst),
    Branch(Inst, Block),
    /// An instruction that the linker completes, with the index of its relocation.
    Relocated(Inst, usize),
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
    pub has_far_jumps: bool,
    /// Each with the offset of its field.
    pub relocations: Vec<(u64, SymbolRef)>,
}

struct Jump {
    opcode: Opcode,
    target: Block,
    /// Beyond the 128 KiB that a branch reaches, it goes through a computed address.
    is_far: bool,
    /// RDNA 1 gets a branch over 63 words wrong, so a nop follows it.
    is_padded: bool,
}

impl Jump {
    fn bytes(&self, far_bytes: i64) -> i64 {
        match self {
            Jump {
                is_far: true,
                opcode: s_branch,
                ..
            } => far_bytes,
            // The opposite branch skips it.
            Jump { is_far: true, .. } => 4 + far_bytes,
            Jump {
                is_padded: true, ..
            } => 8,
            _ => 4,
        }
    }
}

/// Where the vector unit may hold an old copy of SGPRs. The pass that follows those cannot add to
/// these sequences.
pub(super) fn wait_for_sgprs(machine: Machine) -> Option<Inst> {
    let may_miss_write =
        machine.has_hazard(Hazard::SgprOverwritten) || machine.has_hazard(Hazard::MaskOverwritten);
    may_miss_write.then(|| AluWait::SALU_SGPRS.to_inst())
}

/// Leaves in a pair of SGPRs the address after its first instruction plus a 64-bit distance.
pub(super) fn add_to_program_counter(
    machine: Machine,
    pair: u16,
    distance: [Operand; 2],
) -> Vec<Inst> {
    let [low, high] = [0, 1].map(|word| Operand::sgpr(pair + word, 1));
    let mut insts = vec![
        Inst::new(s_getpc_b64, &[Operand::sgpr(pair, 2)], &[]),
        Inst::new(s_add_u32, &[low], &[low, distance[0]]),
        Inst::new(s_addc_u32, &[high], &[high, distance[1]]),
    ];
    if machine.has_fault(Faults::UNSIGNED_GETPC) {
        insts.splice(
            1..1,
            [
                Inst::new(s_sext_i32_i16, &[high], &[high]),
                AluWait::SALU_SGPRS.to_inst(),
            ],
        );
    }
    insts.splice(1..1, wait_for_sgprs(machine));
    insts
}

/// `distance` counts from its end.
fn far_jump(machine: Machine, spare: u16, distance: i64) -> Vec<Inst> {
    let with_distance = |distance: i64| {
        let halves = [
            Operand::Literal(distance as u32),
            Operand::b32((distance >> 32) as u32),
        ];
        let mut insts = add_to_program_counter(machine, spare, halves);
        insts.extend(wait_for_sgprs(machine));
        insts.push(Inst::new(s_setpc_b64, &[], &[Operand::sgpr(spare, 2)]));
        insts
    };
    let insts = with_distance(distance + size_of(machine, &with_distance(0)[1..]));
    let wait = machine
        .has_hazard(Hazard::VmemSgprOverwritten)
        .then(|| AluWait::MEMORY_SOURCES.to_inst());
    wait.into_iter().chain(insts).collect()
}

pub(super) fn size_of(machine: Machine, insts: &[Inst]) -> i64 {
    insts
        .iter()
        .map(|inst| inst.size(machine.dialect()) as i64)
        .sum()
}

fn opposite(branch: Opcode) -> Opcode {
    match branch {
        s_cbranch_scc0 => s_cbranch_scc1,
        s_cbranch_scc1 => s_cbranch_scc0,
        s_cbranch_execz => s_cbranch_execnz,
        _ => s_cbranch_execz,
    }
}

/// The blocks keep their order, but for those with the moves of a side edge. Where one would make
/// the wave jump over it, it goes to the end.
fn block_order(code: &AsmFunction) -> Vec<Block> {
    let blocks = code.blocks.iter();
    let used = blocks.filter(|(_, data)| !data.lines.is_empty() || !data.successors.is_empty());
    let mut blocks = used.map(|(block, _)| block).peekable();
    let is_move = |line: &AsmItem| matches!(line, AsmItem::One(inst, _) if matches!(inst.opcode, s_mov_b32 | s_mov_b64 | v_mov_b32 | v_mov_b64));
    let mut order = Vec::<Block>::new();
    let mut aside = Vec::new();
    while let Some(block) = blocks.next() {
        let data = &code.blocks[block];
        let is_in_the_way = order
            .last()
            .zip(blocks.peek())
            .is_some_and(|(&last, next)| {
                let passing = &code.blocks[last].successors;
                let is_triangle = passing.contains(&block) && data.successors[..] == [*next];
                passing.contains(next) && !is_triangle
            });
        let is_side_edge =
            matches!(data.successors[..], [next] if next > block) && data.lines.iter().all(is_move);
        if is_in_the_way && is_side_edge {
            aside.push(block);
        } else {
            order.push(block);
        }
    }
    order.append(&mut aside);
    order
}

pub(crate) fn lay_out(code: &AsmFunction, notes_sources: bool) -> Listing {
    let dialect = code.machine.dialect();
    let order = block_order(code);
    let jump = |opcode, target| Jump {
        opcode,
        target,
        is_far: false,
        is_padded: false,
    };
    let mut jumps: Vec<Vec<Jump>> = (order.iter().enumerate())
        .map(|(index, &block)| {
            let data = &code.blocks[block];
            let next = order.get(index + 1).copied();
            let (conditional, other) = match (data.condition, &data.successors[..]) {
                (Some(branch), &[taken, other]) if Some(taken) == next => {
                    (Some(jump(opposite(branch), other)), next)
                }
                // The way round a loop is the likely one, so it gets the first branch.
                (Some(branch), &[taken, other]) if other <= block => {
                    (Some(jump(opposite(branch), other)), Some(taken))
                }
                (Some(branch), &[taken, other]) => (Some(jump(branch, taken)), Some(other)),
                (_, successors) => (None, successors.first().copied()),
            };
            conditional
                .into_iter()
                .chain(
                    other
                        .filter(|_| other != next)
                        .map(|other| jump(s_branch, other)),
                )
                .collect()
        })
        .collect();
    let addresses = settle_addresses(code, &order, &mut jumps);

    let mut is_target = SecondaryMap::<Block, bool>::new();
    jumps
        .iter()
        .flatten()
        .for_each(|jump| is_target[jump.target] = true);
    let count = code.blocks.values().map(|data| data.lines.len() + 2).sum();
    let mut source = Location::default();
    let mut listing = Listing {
        entries: Vec::with_capacity(count),
        bytes: Vec::with_capacity(8 * count),
        relocations: Vec::new(),
        has_far_jumps: jumps.iter().flatten().any(|jump| jump.is_far),
    };
    for (&block, jumps) in order.iter().zip(jumps) {
        listing
            .entries
            .extend(is_target[block].then_some(Entry::Label(block)));
        for line in &code.blocks[block].lines {
            if let AsmItem::One(_, location) | AsmItem::Bundle(_, location) = line
                && notes_sources
                && *location != Location::default()
                && std::mem::replace(&mut source, *location) != *location
            {
                listing.entries.push(Entry::Source(source));
            }
            listing.add_line(dialect, line);
        }
        for jump in jumps {
            listing.add_jump(code.machine, &jump, addresses[jump.target], code.spare_pair);
        }
    }
    listing
}

/// Makes jumps far until all reach their targets, and returns each block's address.
fn settle_addresses(
    code: &AsmFunction,
    order: &[Block],
    jumps: &mut [Vec<Jump>],
) -> SecondaryMap<Block, i64> {
    let size = |&block: &Block| {
        code.blocks[block]
            .lines
            .iter()
            .map(|line| size_of(code.machine, line.insts()))
            .sum()
    };
    let far_bytes = size_of(code.machine, &far_jump(code.machine, 0, 0));
    let sizes: Vec<i64> = order.iter().map(size).collect();
    let mut addresses = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut address = 0;
        for ((&block, size), jumps) in order.iter().zip(&sizes).zip(&*jumps) {
            addresses[block] = address;
            address += size + jumps.iter().map(|jump| jump.bytes(far_bytes)).sum::<i64>();
        }
        for ((&block, size), jumps) in order.iter().zip(&sizes).zip(&mut *jumps) {
            let mut end = addresses[block] + size;
            for jump in jumps {
                let words = (addresses[jump.target] - (end + 4)) / 4;
                end += jump.bytes(far_bytes);
                if !jump.is_far && i16::try_from(words).is_err() {
                    jump.is_far = true;
                    changed = true;
                } else if words == 63
                    && code.machine.has_fault(Faults::BRANCH_OVER_63)
                    && !jump.is_padded
                {
                    jump.is_padded = true;
                    changed = true;
                }
            }
        }
    }
    addresses
}

impl Listing {
    fn add(&mut self, dialect: Dialect, entry: Entry) {
        match entry.inst().map(|inst| encode(dialect, inst)) {
            Some(Ok(encoded)) => encoded.write_to(&mut self.bytes),
            Some(Err(error)) => panic!(
                "selection made an illegal instruction: {error}: {:?}",
                entry.inst()
            ),
            None => {}
        }
        self.entries.push(entry);
    }

    fn add_line(&mut self, dialect: Dialect, line: &AsmItem) {
        let symbols = match line {
            AsmItem::Bundle(bundle, _) => &bundle.symbols[..],
            _ => &[],
        };
        for (index, &inst) in line.insts().iter().enumerate() {
            let Some((_, symbol)) = symbols.iter().find(|symbol| symbol.0 == index) else {
                self.add(dialect, Entry::Plain(inst));
                continue;
            };
            self.add(dialect, Entry::Relocated(inst, self.relocations.len()));
            // The field is in the last word.
            self.relocations
                .push((self.bytes.len() as u64 - 4, symbol.clone()));
        }
    }

    fn add_jump(&mut self, machine: Machine, jump: &Jump, target: i64, spare: u16) {
        let dialect = machine.dialect();
        if !jump.is_far {
            let words = (target - (self.bytes.len() as i64 + 4)) / 4;
            self.add(
                dialect,
                Entry::Branch(Inst::with_simm16(jump.opcode, words as u16), jump.target),
            );
            if jump.is_padded {
                self.add(dialect, Entry::Plain(Inst::with_simm16(s_nop, 0)));
            }
            return;
        }
        let bytes = size_of(machine, &far_jump(machine, spare, 0));
        if jump.opcode != s_branch {
            self.add(
                dialect,
                Entry::Plain(Inst::with_simm16(opposite(jump.opcode), (bytes / 4) as u16)),
            );
        }
        let distance = target - (self.bytes.len() as i64 + bytes);
        far_jump(machine, spare, distance)
            .into_iter()
            .for_each(|inst| self.add(dialect, Entry::Plain(inst)));
    }
}
