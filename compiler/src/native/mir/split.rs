//! Keeps vector tuples and their parts from holding registers twice, or for longer than they are
//! needed.
//!
//! The allocator frees a virtual register all at once. So a load of four words, of which only the
//! last is still needed, would hold all four. `split_tuples` gives the words names of their own.
//! The opposite waste comes when a value is copied into a tuple and then used once more, which
//! `read_parts_from_tuples` ends.

use cranelift_entity::SecondaryMap;

use super::{
    Constraint, Def, Function, Instruction, Kind, RegClass, Slice, Source, Use, VReg, VRegData,
};

#[derive(Clone, Copy, Default)]
struct Usage {
    /// A bit for each word that some use takes together with the one below it.
    joined: u64,
    /// The parts are numbered from this virtual register on.
    first_part: Option<VReg>,
}

impl Usage {
    /// The word where each part starts, and its length.
    fn parts(self, words: u8) -> impl Iterator<Item = (u8, u8)> {
        let starts = (0..words).filter(move |word| self.joined >> word & 1 == 0);
        starts.map(move |start| (start, 1 + (self.joined >> start >> 1).trailing_ones() as u8))
    }
}

/// Takes apart those that are only ever used in parts, so that each part is free after its own last
/// use.
pub(crate) fn split_tuples(function: &mut Function) {
    let mut usages = SecondaryMap::<VReg, Usage>::with_capacity(function.vregs.len());
    for block in function.blocks.values() {
        let used = block
            .instructions
            .iter()
            .flat_map(|instruction| &instruction.uses)
            .map(|used| used.slice);
        for slice in used.chain(
            block.arguments[RegClass::Vector]
                .iter()
                .filter_map(|source| source.slice()),
        ) {
            // A part starts where a tuple could, so that what is aligned within it stays so.
            let before = slice.offset % RegClass::Vector.alignment(function.machine, slice.words);
            let span = crate::native::lir::low_mask(u32::from(before + slice.words) - 1);
            usages[slice.vreg].joined |= span.unbounded_shl(u32::from(slice.offset - before) + 1);
        }
    }
    let vregs = &mut function.vregs;
    for block in function.blocks.values_mut() {
        let mut split = |usages: &mut SecondaryMap<VReg, Usage>, vreg: VReg| {
            let VRegData { class, words } = vregs[vreg];
            let usage = usages[vreg];
            if class == RegClass::Scalar
                || !(2..64).contains(&words)
                || usage.joined.count_ones() + 1 == words.into()
            {
                return None;
            }
            let mut instruction = Instruction::new(Kind::Split);
            usages[vreg].first_part = Some(vregs.next_key());
            instruction.uses.push(Use::new(
                Slice {
                    vreg,
                    offset: 0,
                    words,
                },
                0,
                Constraint::Any,
            ));
            let define = |(start, words)| {
                Def::new(
                    vregs.push(VRegData { class, words }),
                    Constraint::InSource(start),
                )
            };
            instruction.defs.extend(usage.parts(words).map(define));
            Some(instruction)
        };
        let parameters = block.parameters[RegClass::Vector].iter();
        let mut splits: Vec<_> = parameters
            .filter_map(|parameter| Some((0, split(&mut usages, parameter.vreg)?)))
            .collect();
        for (index, instruction) in block.instructions.iter_mut().enumerate() {
            instruction
                .uses
                .iter_mut()
                .for_each(|used| redirect(&mut used.slice, &usages));
            splits.extend(
                instruction
                    .defs
                    .iter()
                    .filter_map(|def| Some((index + 1, split(&mut usages, def.vreg)?))),
            );
        }
        for argument in &mut block.arguments[RegClass::Vector] {
            if let Source::VReg(slice) = argument {
                redirect(slice, &usages);
            }
        }
        block.insert_all(splits);
    }
}

fn redirect(slice: &mut Slice, usages: &SecondaryMap<VReg, Usage>) {
    let usage = usages[slice.vreg];
    let Some(first) = usage.first_part else {
        return;
    };
    if let Some((index, (start, _))) = usage.parts(slice.offset + 1).enumerate().last() {
        slice.vreg = VReg(first.0 + index as u32);
        slice.offset -= start;
    }
}

/// Positions in the function.
#[derive(Clone, Copy, Default)]
struct Span {
    defined: usize,
    last_use: usize,
}

/// A tuple may live this many instructions longer in order to save a copy.
const NEAR: usize = 8;

/// Lets the last few uses of a part read it from the tuple that it went into. It can then be made
/// right there.
pub(crate) fn read_parts_from_tuples(function: &mut Function) {
    // Instructions are numbered through the whole function, each block's arguments as one more.
    let mut spans = SecondaryMap::<VReg, Span>::with_capacity(function.vregs.len());
    let mut position = 1;
    for block in function.blocks.values() {
        for instruction in &block.instructions {
            instruction
                .defs
                .iter()
                .for_each(|def| spans[def.vreg].defined = position);
            instruction
                .uses
                .iter()
                .for_each(|used| spans[used.slice.vreg].last_use = position);
            position += 1;
        }
        block.arguments[RegClass::Vector]
            .iter()
            .filter_map(|source| source.slice())
            .for_each(|slice| spans[slice.vreg].last_use = position);
        position += 1;
    }
    let mut start = 1;
    for block in function.blocks.values_mut() {
        let end = start + block.instructions.len();
        for index in 0..block.instructions.len() {
            let (before, after) = block.instructions.split_at_mut(index + 1);
            let (Kind::Collect(_), [tuple]) = (&before[index].kind, &before[index].defs[..]) else {
                continue;
            };
            // A tuple that is taken apart at once ends there.
            if after
                .first()
                .is_some_and(|next| matches!(next.kind, Kind::Split))
            {
                continue;
            }
            let tuple = tuple.vreg;
            let here = start + index;
            for part in before[index]
                .uses
                .iter()
                .filter(|used| used.constraint != Constraint::Any)
            {
                let vreg = part.slice.vreg;
                let Span {
                    defined,
                    last_use: last,
                } = spans[part.slice.vreg];
                let is_near = (here + 1
                    ..end.min(here + 4 * NEAR).min(spans[tuple].last_use + NEAR))
                    .contains(&last);
                let VRegData { class, words } = function.vregs[vreg];
                let is_aligned = part
                    .field
                    .is_multiple_of(class.alignment(function.machine, words));
                if is_near
                    && is_aligned
                    && defined >= start
                    && class == RegClass::Vector
                    && words == part.slice.words
                {
                    let uses = after[..last - here]
                        .iter_mut()
                        .flat_map(|instruction| &mut instruction.uses);
                    for used in uses.filter(|used| used.slice.vreg == vreg) {
                        used.slice = Slice {
                            vreg: tuple,
                            offset: part.field + used.slice.offset,
                            ..used.slice
                        };
                    }
                    spans[vreg].last_use = here;
                    spans[tuple].last_use = spans[tuple].last_use.max(last);
                }
            }
        }
        start = end + 1;
    }
}
