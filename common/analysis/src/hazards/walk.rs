//! Leads a [`Wave`] along every path through a function.
//!
//! Each block is run from the worst of what its predecessors leave in flight, and again whenever that gets worse. It
//! can get worse only so often, so the time is linear in the size of the code.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use wavekit_isa::{DecodeError, Dialect, Hazard, Inst, Opcode, Type, decode, delayed_for_valu};

use super::{Hardware, Remedy, Step, Violation, Wave};

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub address: u64,
    pub code: &'a [u8],
    pub entry: Entry,
}

/// How the wave comes to the first instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// With nothing in flight, as in a kernel.
    Fresh,
    /// By LLVM's calling convention, in which it is the callee that waits for the caller's loads.
    Called,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In the order of their addresses, at most one for an instruction and a rule.
    pub findings: Vec<Finding>,
    /// The instructions that could not be examined, by address.
    pub undecoded: Vec<(u64, DecodeError)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub address: u64,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Hazard,
    /// The first version of LLVM that obeys the rule in this case.
    pub since_llvm: u32,
    pub site: Site,
    /// `None` for an instruction of the caller.
    pub earlier: Option<Site>,
    pub remedy: Remedy,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {:#x}", self.text, self.address)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} needs {}", self.rule, self.site, self.remedy)?;
        match &self.earlier {
            Some(earlier) => write!(f, " after {earlier}"),
            None if matches!(self.remedy, Remedy::Change(_)) => Ok(()),
            None => f.write_str(" after the call, since the caller does not wait"),
        }
    }
}

pub fn check(hardware: &Hardware, function: Function) -> Report {
    let listing = Listing::read(hardware.dialect, function);
    let blocks = listing.blocks();
    let mut waves = vec![Wave::default(); blocks.len()];
    if let (Some(first), Entry::Called) = (waves.first_mut(), function.entry) {
        first.join(&Wave::called(hardware));
    }
    let mut violations: BTreeMap<(u64, Hazard), Violation> = BTreeMap::new();
    // Blocks that no branch names are run too, since a jump through a register may reach them.
    let (mut stale, mut next): (BTreeSet<usize>, usize) = ((0..blocks.len()).collect(), 0);
    // Going on to the end before turning back takes all the back edges of a loop in one round.
    while let Some(&index) = stale.range(next..).next().or(stale.first()) {
        stale.remove(&index);
        next = index + 1;
        let mut wave = waves[index].clone();
        for line in &listing.lines[blocks[index].lines.clone()] {
            line.run(hardware, &mut wave, &mut |address, violation| {
                violations
                    .entry((address, violation.rule))
                    .and_modify(|old| keep_stricter(old, violation))
                    .or_insert(violation);
            });
        }
        stale.extend(blocks[index].successors.into_iter().flatten().filter(|&successor| waves[successor].join(&wave)));
    }
    let finding = |((address, _), Violation { rule, since_llvm, earlier, remedy })| Finding {
        rule,
        since_llvm,
        site: listing.site(address),
        earlier: earlier.map(|earlier| listing.site(earlier)),
        remedy,
    };
    Report { findings: violations.into_iter().map(finding).collect(), undecoded: listing.undecoded }
}

fn keep_stricter(old: &mut Violation, new: Violation) {
    let is_stricter = match (old.remedy, new.remedy) {
        _ if new.since_llvm != old.since_llvm => new.since_llvm < old.since_llvm,
        (Remedy::Counter { name, count }, Remedy::Counter { name: other, count: fewer }) => {
            name == other && fewer < count
        }
        (Remedy::WaitStates { needed, present }, Remedy::WaitStates { needed: more, present: fewer }) => {
            more - fewer > needed - present
        }
        _ => false,
    };
    if is_stricter {
        *old = new;
    }
}

struct Line {
    address: u64,
    kind: LineKind,
}

enum LineKind {
    Step(Step),
    /// An instruction of which only the size is known.
    Opaque,
    /// A word that starts no known instruction.
    Unknown,
}

impl Line {
    fn inst(&self) -> Option<&Inst> {
        if let LineKind::Step(step) = &self.kind { Some(&step.inst) } else { None }
    }

    fn run(&self, hardware: &Hardware, wave: &mut Wave, report: &mut impl FnMut(u64, Violation)) {
        let report = &mut |violation| report(self.address, violation);
        match &self.kind {
            LineKind::Step(step) => {
                wave.run(hardware, step, report);
                if step.is_return() {
                    wave.leave(hardware, report);
                } else if step.is_call() {
                    *wave = Wave::after_call(hardware);
                }
            }
            LineKind::Opaque => wave.pass_unknown(),
            LineKind::Unknown => *wave = Wave::default(),
        }
    }

    fn falls_through(&self) -> bool {
        use Opcode::*;
        /// The trap with which a kernel aborts.
        const ABORT: u16 = 2;
        self.inst().is_none_or(|inst| match inst.opcode {
            s_branch | s_setpc_b64 | s_rfe_b64 | s_endpgm | s_endpgm_saved | s_endpgm_ordered_ps_done => false,
            s_trap => inst.simm16 != ABORT,
            _ => true,
        })
    }
}

struct Block {
    lines: Range<usize>,
    successors: [Option<usize>; 2],
}

struct Listing {
    dialect: Dialect,
    lines: Vec<Line>,
    undecoded: Vec<(u64, DecodeError)>,
}

impl Listing {
    fn read(dialect: Dialect, function: Function) -> Listing {
        let (mut lines, mut undecoded, mut offset) = (Vec::new(), Vec::new(), 0);
        while let Some(rest) = function.code.get(offset..).filter(|rest| !rest.is_empty()) {
            let address = function.address.wrapping_add(offset as u64);
            let (kind, size) = match decode(dialect, rest) {
                Ok((inst, size)) => (LineKind::Step(Step::new(dialect, address, inst)), size),
                // Zeros are padding.
                Err(_) if rest.iter().take(4).all(|&byte| byte == 0) => (LineKind::Unknown, 4),
                Err(error) => {
                    undecoded.push((address, error));
                    if let DecodeError::Unsupported { size, .. } = error {
                        (LineKind::Opaque, size)
                    } else {
                        (LineKind::Unknown, 4)
                    }
                }
            };
            lines.push(Line { address, kind });
            offset += size;
        }
        for index in 0..lines.len() {
            let Some(delay) = lines[index].inst().filter(|inst| inst.opcode == Opcode::s_delay_alu) else { continue };
            for position in delayed_for_valu(delay.simm16) {
                if let Some(Line { kind: LineKind::Step(step), .. }) = lines.get_mut(index + 1 + position) {
                    step.is_delayed_for_valu = true;
                }
            }
        }
        Listing { dialect, lines, undecoded }
    }

    fn index_of(&self, address: u64) -> Option<usize> {
        let start = self.lines.first()?.address;
        self.lines.binary_search_by_key(&address.wrapping_sub(start), |line| line.address.wrapping_sub(start)).ok()
    }

    fn site(&self, address: u64) -> Site {
        let inst = self.index_of(address).and_then(|index| self.lines[index].inst());
        Site { address, text: inst.map(|inst| inst.display(self.dialect).to_string()).unwrap_or_default() }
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
            let constant = inst.src[1].constant_bits(Type::B32).map(|bits| i64::from(bits as i32));
            distance = match (inst.opcode, distance) {
                (Opcode::s_add_u32, None) => Some(constant?),
                (Opcode::s_sub_u32, None) => Some(-constant?),
                (Opcode::s_getpc_b64, Some(distance)) => return Some(line.address.wrapping_add_signed(4 + distance)),
                _ => return None,
            };
        }
        None
    }

    fn blocks(&self) -> Vec<Block> {
        let mut starts = vec![0, self.lines.len()];
        for (index, line) in self.lines.iter().enumerate() {
            let target = self.target(index);
            starts.extend(target);
            starts.extend((target.is_some() || !line.falls_through()).then_some(index + 1));
        }
        starts.sort_unstable();
        starts.dedup();
        let block_at = |line: usize| starts.binary_search(&line).ok().filter(|_| line < self.lines.len());
        let block = |&[start, end]: &[usize; 2]| {
            let next = self.lines[end - 1].falls_through().then_some(end);
            Block { lines: start..end, successors: [next, self.target(end - 1)].map(|line| block_at(line?)) }
        };
        starts.array_windows().map(block).collect()
    }
}
