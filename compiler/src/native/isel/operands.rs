//! Emits instructions, moving their operands to where the encoding can take them.
//!
//! Such copies are shared for a while, and those of constants are made before their loop.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Format, Inst, Operand, Type};

use super::Selector;
use super::vector::source_type;
use crate::native::lir::{Op, Value};
use crate::native::mir::{
    Block, Constraint, Def, Instruction, Kind, PerClass, RegClass, Slice, Source, Use,
};

/// A copy older than this many instructions is made again, which costs less than keeping its
/// register.
pub(super) const COPY_LIFETIME: usize = 48;
/// SGPRs are less scarce.
const SCALAR_COPY_LIFETIME: usize = 160;
/// The most words of each class that hold constants for one loop.
const HOISTED_SGPRS: u8 = 12;
const HOISTED_VGPRS: u8 = 4;

/// Constants that are made before the innermost loop that uses them.
pub(super) struct Hoisted {
    /// That of the loop around the current block.
    pub preheader: Option<Block>,
    /// The most words for one loop.
    room: PerClass<u8>,
    words: FxHashMap<(Block, RegClass), u8>,
    copies: FxHashMap<(Block, Source, RegClass), Slice>,
}

impl Hoisted {
    pub fn new(spare_vgprs: Option<u8>) -> Self {
        let mut room = PerClass::default();
        if let Some(spare) = spare_vgprs {
            room[RegClass::Scalar] = HOISTED_SGPRS;
            room[RegClass::Vector] = spare.min(HOISTED_VGPRS);
        }
        Self {
            preheader: None,
            room,
            words: FxHashMap::default(),
            copies: FxHashMap::default(),
        }
    }
}

/// Neighbouring words of one virtual register become one part, so that it need not be taken apart.
fn joined(parts: &[Source]) -> SmallVec<[Source; 4]> {
    let mut joined = SmallVec::new();
    for &part in parts {
        match (joined.last_mut(), part) {
            (Some(Source::VReg(last)), Source::VReg(next))
                if last.vreg == next.vreg && last.offset + last.words == next.offset =>
            {
                last.words += next.words
            }
            _ => joined.push(part),
        }
    }
    joined
}

impl Selector<'_> {
    pub(super) fn is_in(&self, source: Source, class: RegClass) -> bool {
        source
            .slice()
            .is_some_and(|slice| self.out.vregs[slice.vreg].class == class)
    }

    /// Emits `inst` on operands that suit it, with a new virtual register for each result. Returns
    /// the first.
    pub(super) fn emit(
        &mut self,
        mut inst: Inst,
        sources: &[Source],
        result_count: usize,
    ) -> Source {
        let info = self.machine.info(inst.opcode);
        let mut instruction = Instruction::new(Kind::Start);
        for (field, &source) in sources.iter().enumerate() {
            match source {
                Source::VReg(slice) if slice.offset % 2 == 1 && slice.words > 1 => {
                    let aligned = self.in_class(source, self.out.vregs[slice.vreg].class);
                    instruction
                        .uses
                        .push(Use::new(aligned, field, Constraint::Any))
                }
                Source::VReg(slice) => {
                    instruction
                        .uses
                        .push(Use::new(slice, field, Constraint::Any))
                }
                Source::Fixed(operand) => inst.src[field] = operand,
                Source::Constant { bits, .. } => {
                    inst.src[field] = self
                        .machine
                        .constant(bits, source_type(&inst, field, info.sources()[field]))
                        .expect("the constant was legalised");
                }
                Source::Undefined { .. } => inst.src[field] = Operand::b32(0),
            }
        }
        for &ty in &info.results()[..result_count] {
            let is_scalar = info.format.is_scalar_alu()
                || info.format == Format::Smem
                || matches!(ty, Type::Mask | Type::Scalar32);
            let result = self.new_vreg(
                if is_scalar {
                    RegClass::Scalar
                } else {
                    RegClass::Vector
                },
                ty.dwords(self.machine.wave_size),
            );
            instruction
                .defs
                .push(Def::new(result.vreg, Constraint::Any));
        }
        instruction.kind = Kind::Machine(inst);
        instruction.has_effect = false;
        self.push(instruction);
        if result_count > 0 {
            self.result(0)
        } else {
            Source::OFF
        }
    }

    /// A result of the last instruction.
    pub(super) fn result(&mut self, index: usize) -> Source {
        let vreg = self.last().defs[index].vreg;
        Source::VReg(self.out.whole(vreg))
    }

    /// Joins parts into a new tuple. Parts of a scalar one must not be in vector registers.
    pub(super) fn collect(&mut self, class: RegClass, parts: &[Source]) -> Slice {
        let mut constants = SmallVec::new();
        let mut uses = SmallVec::new();
        let mut word = 0;
        for part in joined(parts) {
            match part {
                Source::VReg(slice) => {
                    let constraint = if self.is_in(part, class) {
                        Constraint::InResult { result: 0, word }
                    } else {
                        Constraint::Any
                    };
                    uses.push(Use::new(slice, word.into(), constraint));
                }
                Source::Constant { bits, words } => constants
                    .extend((0..words).map(|index| (word + index, (bits >> (32 * index)) as u32))),
                Source::Undefined { .. } => {}
                Source::Fixed(_) => unreachable!("special registers are copied by instructions"),
            }
            word += part.words();
        }
        let result = self.new_vreg(class, word);
        let defs = [Def::new(result.vreg, Constraint::Any)].into();
        self.push(Instruction {
            defs,
            uses,
            ..Instruction::new(Kind::Collect(constants))
        });
        result
    }

    pub(super) fn collect_values(&mut self, class: RegClass, parts: &[Value]) -> Source {
        let parts: SmallVec<[Source; 4]> = parts.iter().map(|&part| self.source(part)).collect();
        Source::VReg(self.collect(class, &parts))
    }

    /// `source` in registers of `class` that an instruction can name. For a scalar, it must be
    /// uniform.
    pub(super) fn in_class(&mut self, source: Source, class: RegClass) -> Slice {
        let is_aligned = |slice: &Slice| {
            slice
                .offset
                .is_multiple_of(class.alignment(self.machine, slice.words))
        };
        if let Some(slice) = source
            .slice()
            .filter(|slice| self.is_in(source, class) && is_aligned(slice))
        {
            return slice;
        }
        if let Some(copy) = self.before_loop(source, class) {
            return copy;
        }
        let now = self.out.blocks[self.block].instructions.len();
        let lifetime = if class == RegClass::Scalar {
            SCALAR_COPY_LIFETIME
        } else {
            COPY_LIFETIME
        };
        if let Some((Source::VReg(copy), then)) = self
            .copies
            .get_mut(&(source, class))
            .filter(|(_, then)| now - *then < lifetime)
        {
            if class == RegClass::Scalar {
                *then = now;
            }
            return *copy;
        }
        let copy = if class == RegClass::Scalar && self.is_in(source, RegClass::Vector) {
            let read = |word| {
                self.emit(
                    Inst::new(v_readfirstlane_b32, &[], &[]),
                    &[source.part(word, 1)],
                    1,
                )
            };
            let words: SmallVec<[Source; 2]> = (0..source.words()).map(read).collect();
            if let [Source::VReg(only)] = words[..] {
                only
            } else {
                self.collect(class, &words)
            }
        } else {
            self.collect(class, &[source])
        };
        self.copies
            .insert((source, class), (Source::VReg(copy), now));
        copy
    }

    fn before_loop(&mut self, source: Source, class: RegClass) -> Option<Slice> {
        let preheader = self
            .hoisted
            .preheader
            .filter(|_| matches!(source, Source::Constant { .. }))?;
        if let Some(&copy) = self.hoisted.copies.get(&(preheader, source, class)) {
            return Some(copy);
        }
        let words = self.hoisted.words.entry((preheader, class)).or_default();
        if *words + source.words() > self.hoisted.room[class] {
            return None;
        }
        *words += source.words();
        let current = std::mem::replace(&mut self.block, preheader);
        let copy = self.collect(class, &[source]);
        self.block = current;
        self.hoisted.copies.insert((preheader, source, class), copy);
        Some(copy)
    }

    pub(super) fn vector(&mut self, source: Source) -> Source {
        Source::VReg(self.in_class(source, RegClass::Vector))
    }

    pub(super) fn scalar(&mut self, source: Source) -> Source {
        Source::VReg(self.in_class(source, RegClass::Scalar))
    }

    /// A value in vector registers. A scalar tuple is not put together first.
    pub(super) fn vector_value(&mut self, value: Value) -> Source {
        let node = &self.lir[value];
        let source = self.source(value);
        if node.op == Op::Collect && !self.is_in(source, RegClass::Vector) {
            return self.collect_values(RegClass::Vector, &node.arguments);
        }
        self.vector(source)
    }

    /// The low and high word of a pair, which need not be put together for this.
    pub(super) fn halves(&mut self, value: Value) -> [Source; 2] {
        match self.lir[value].arguments[..] {
            [low, high] if self.lir[value].op == Op::Collect => {
                [self.source(low), self.source(high)]
            }
            _ => {
                let pair = self.source(value);
                [pair.part(0, 1), pair.part(1, 1)]
            }
        }
    }

    /// The same for any tuple.
    pub(super) fn halves_of_tuple(&mut self, value: Value) -> [Source; 2] {
        let node = &self.lir[value];
        let words = node.width.words() / 2;
        let (low, high) = node.arguments.split_at(node.arguments.len() / 2);
        let low_words: u8 = low.iter().map(|&part| self.lir[part].width.words()).sum();
        if node.op != Op::Collect || low_words != words {
            let whole = self.source(value);
            return [whole.part(0, words), whole.part(words, words)];
        }
        [low, high].map(|parts| {
            let parts: SmallVec<[Source; 4]> =
                parts.iter().map(|&part| self.source(part)).collect();
            match joined(&parts)[..] {
                [only] => only,
                _ => Source::VReg(self.collect(RegClass::Vector, &parts)),
            }
        })
    }

    /// Makes the sources of a scalar instruction legal: it has room for one literal.
    pub(super) fn scalar_operands<const N: usize>(
        &mut self,
        opcode: Opcode,
        sources: [Source; N],
    ) -> [Source; N] {
        let mut has_literal = false;
        std::array::from_fn(|index| match sources[index] {
            source @ Source::Constant { bits, .. } => {
                match self.machine.constant(bits, opcode.info().sources()[index]) {
                    Some(Operand::Inline(_)) => source,
                    Some(_) if !std::mem::replace(&mut has_literal, true) => source,
                    _ => self.scalar(source),
                }
            }
            source @ Source::VReg(_) => self.scalar(source),
            source => source,
        })
    }

    pub(super) fn salu<const N: usize>(&mut self, opcode: Opcode, sources: [Source; N]) -> Source {
        let sources = self.scalar_operands(opcode, sources);
        self.emit(
            Inst::new(opcode, &[], &[]),
            &sources,
            opcode.info().results().len(),
        )
    }

    /// `opcode` is the instruction for a wave of 64.
    pub(super) fn on_masks<const N: usize>(
        &mut self,
        opcode: Opcode,
        sources: [Source; N],
    ) -> Source {
        self.salu(self.machine.on_masks(opcode), sources)
    }

    pub(super) fn set_exec<const N: usize>(&mut self, opcode: Opcode, sources: [Source; N]) {
        self.set_special(
            self.machine.dialect().exec(),
            self.machine.on_masks(opcode),
            sources,
        );
    }

    /// A scalar instruction whose result is EXEC or M0.
    pub(super) fn set_special<const N: usize>(
        &mut self,
        register: Operand,
        opcode: Opcode,
        sources: [Source; N],
    ) {
        let sources = self.scalar_operands(opcode, sources);
        self.emit(Inst::new(opcode, &[register], &[]), &sources, 0);
        self.last().has_effect = true;
    }
}
