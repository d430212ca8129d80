//! A function's code as decoded lines, and as blocks between which control flows.

use std::ops::Range;

use wavekit_isa::{
    DecodeError, Dialect, Inst, Opcode, Type, decode, delayed_for_valu, undecoded_size,
};

use super::Step;

pub(super) struct Line {
    pub address: u64,
    pub kind: LineKind,
}

#[expect(clippy::large_enum_variant, reason = "nearly every line is a step")]
pub(super) enum LineKind {
    Step(Step),
    /// An instruction of which only the size is known.
    Opaque,
    /// An illegal instruction, or a word that starts none.
    Unknown,
}

impl Line {
    pub fn step(&self) -> Option<&Step> {
        if let LineKind::Step(step) = &self.kind {
            Some(step)
        } else {
            None
        }
    }

    pub fn inst(&self) -> Option<&Inst> {
        self.step().map(|step| &step.inst)
    }

    fn falls_through(&self) -> bool {
        use Opcode::*;
        /// The trap with which a kernel aborts.
        const ABORT: u16 = 2;
        self.inst().is_none_or(|inst| match inst.opcode {
            s_branch
            | s_setpc_b64
            | s_rfe_b64
            | s_endpgm
            | s_endpgm_saved
            | s_endpgm_ordered_ps_done => false,
            s_trap => inst.simm16 != ABORT,
            _ => true,
        })
    }
}

pub(super) struct Block {
    pub lines: Range<usize>,
    /// The block that it falls into.
    pub next: Option<usize>,
    /// The block that it jumps to.
    pub target: Option<usize>,
}

pub(super) struct Listing {
    dialect: Dialect,
    pub lines: Vec<Line>,
    pub undecoded: Vec<(u64, DecodeError)>,
}

impl Listing {
    pub fn read(dialect: Dialect, start: u64, code: &[u8]) -> Listing {
        /// About the mean of the two common sizes.
        const BYTES_TO_A_LINE: usize = 6;
        let mut lines = Vec::with_capacity(code.len() / BYTES_TO_A_LINE);
        let mut undecoded = Vec::new();
        let mut offset = 0;
        while let Some(rest) = code.get(offset..).filter(|rest| !rest.is_empty()) {
            let address = start.wrapping_add(offset as u64);
            let (kind, size) = match decode(dialect, rest) {
                Ok((inst, size)) => (LineKind::Step(Step::new(dialect, address, inst)), size),
                // Zeros are padding.
                Err(_) if rest.iter().take(4).all(|&byte| byte == 0) => (LineKind::Unknown, 4),
                Err(error) => {
                    undecoded.push((address, error));
                    let kind = match error {
                        DecodeError::Unsupported { .. } => LineKind::Opaque,
                        _ => LineKind::Unknown,
                    };
                    (kind, undecoded_size(dialect, rest))
                }
            };
            lines.push(Line { address, kind });
            offset += size;
        }
        for index in 0..lines.len() {
            let Some(delay) = lines[index]
                .inst()
                .filter(|inst| inst.opcode == Opcode::s_delay_alu)
            else {
                continue;
            };
            for position in delayed_for_valu(delay.simm16) {
                if let Some(Line {
                    kind: LineKind::Step(step),
                    ..
                }) = lines.get_mut(index + 1 + position)
                {
                    step.is_delayed_for_valu = true;
                }
            }
        }
        Listing {
            dialect,
            lines,
            undecoded,
        }
    }

    fn index_of(&self, address: u64) -> Option<usize> {
        let start = self.lines.first()?.address;
        self.lines
            .binary_search_by_key(&address.wrapping_sub(start), |line| {
                line.address.wrapping_sub(start)
            })
            .ok()
    }

    pub fn text_at(&self, address: u64) -> String {
        let inst = self
            .index_of(address)
            .and_then(|index| self.lines[index].inst());
        inst.map(|inst| inst.display(self.dialect).to_string())
            .unwrap_or_default()
    }

    /// The line that this one may jump to.
    fn target(&self, index: usize) -> Option<usize> {
        let inst = self.lines[index].inst()?;
        self.index_of(match inst.opcode {
            Opcode::s_call_b64 => return None,
            Opcode::s_setpc_b64 => self.long_branch_target(index)?,
            _ => inst.branch_target(self.lines[index].address)?,
        })
    }

    /// A branch beyond 16 bits is `s_getpc_b64`, an addition of the distance, and `s_setpc_b64`.
    fn long_branch_target(&self, index: usize) -> Option<u64> {
        const LONGEST_SEQUENCE: usize = 8;
        let pair = self.lines[index].inst()?.src[0];
        let mut distance = None;
        for line in self.lines[..index].iter().rev().take(LONGEST_SEQUENCE) {
            let inst = line.inst()?;
            if inst.dst[0].registers().next() != pair.registers().next() {
                continue;
            }
            let constant = inst.src[1]
                .constant_bits(Type::B32)
                .map(|bits| i64::from(bits as i32));
            distance = match (inst.opcode, distance) {
                (Opcode::s_add_u32, None) => Some(constant?),
                (Opcode::s_sub_u32, None) => Some(-constant?),
                (Opcode::s_getpc_b64, Some(distance)) => {
                    return Some(line.address.wrapping_add_signed(4 + distance));
                }
                _ => return None,
            };
        }
        None
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut starts = vec![0, self.lines.len()];
        for (index, line) in self.lines.iter().enumerate() {
            let target = self.target(index);
            starts.extend(target);
            starts.extend((target.is_some() || !line.falls_through()).then_some(index + 1));
        }
        starts.sort_unstable();
        starts.dedup();
        let block_at = |line: usize| {
            starts
                .binary_search(&line)
                .ok()
                .filter(|_| line < self.lines.len())
        };
        let block = |&[start, end]: &[usize; 2]| {
            let next = block_at(end).filter(|_| self.lines[end - 1].falls_through());
            Block {
                lines: start..end,
                next,
                target: self.target(end - 1).and_then(block_at),
            }
        };
        starts.array_windows().map(block).collect()
    }
}
