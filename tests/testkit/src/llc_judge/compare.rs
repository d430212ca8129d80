//! Finds what LLVM's passes did to a function.
//!
//! They also rewrite waits that are already there: they join neighbours, and one pass adds its wait
//! without looking for ours. So each run of waits is compared with ours in the same place by what
//! it waits for. Anything else that is new or changed is a lack.

use super::lift::{Function, Instruction};

/// A run of waits between two other instructions.
#[derive(Default)]
struct Waits<'a> {
    /// Counters with how many operations may stay outstanding. `S_WAITCNT` has several, in one
    /// number.
    counts: Vec<(&'a str, u16)>,
    /// The bits that some `S_WAITCNT_DEPCTR` has cleared.
    alu: u16,
}

impl<'a> Waits<'a> {
    /// Tells whether the instruction is a wait.
    fn add(&mut self, opcode: &'a str, operands: &[&str]) -> bool {
        /// Bits 5 to 7 are no counter of registers.
        const ALU_FIELDS: u16 = 0xff1f;
        let number = operands
            .iter()
            .find_map(|operand| operand.parse::<i32>().ok())
            .unwrap_or(0) as u16;
        let [low, high] = number.to_le_bytes().map(u16::from);
        match opcode {
            "S_WAITCNT_DEPCTR" => self.alu |= !number & ALU_FIELDS,
            "S_WAIT_LOADCNT_DSCNT" => self
                .counts
                .extend([("S_WAIT_LOADCNT", high), ("S_WAIT_DSCNT", low)]),
            "S_WAIT_STORECNT_DSCNT" => self
                .counts
                .extend([("S_WAIT_STORECNT", high), ("S_WAIT_DSCNT", low)]),
            _ if opcode.starts_with("S_WAIT") => self.counts.push((opcode, number)),
            _ => return false,
        }
        true
    }

    fn covers(&self, (counter, count): (&str, u16)) -> bool {
        let is_enough =
            |own: u16| own == count || own == 0 || counter != "S_WAITCNT" && own < count;
        self.counts
            .iter()
            .any(|&(own_counter, own)| own_counter == counter && is_enough(own))
    }
}

/// A line of MIR that is an instruction.
struct Line<'a> {
    opcode: &'a str,
    /// With the results first.
    operands: Vec<&'a str>,
    /// Its index in the function, unless a pass added it.
    original: Option<usize>,
}

impl<'a> Line<'a> {
    fn read(text: &'a str) -> Option<Line<'a>> {
        let text = text
            .strip_prefix("    ")
            .filter(|text| !text.trim().is_empty() && !text.starts_with("successors:"))?;
        let (text, number) = text.split_once("debug-instr-number ").unwrap_or((text, ""));
        let (results, rest) = text.split_once(" = ").unwrap_or(("", text));
        let (opcode, sources) = rest.split_once(' ').unwrap_or((rest, ""));
        let operands = results
            .split(',')
            .chain(sources.split(','))
            .filter_map(|operand| operand.split_whitespace().last());
        let original = number.trim().parse::<usize>().ok().map(|number| number - 1);
        Some(Line {
            opcode,
            operands: operands.collect(),
            original,
        })
    }

    /// Whether it names other registers than `original`, as after the cure for a 64-bit shift.
    fn renames(&self, original: &Instruction) -> bool {
        let mut pairs = original.operands.iter().zip(&self.operands);
        pairs.any(|(before, after)| before.starts_with('$') && before != after)
    }
}

/// `body` is what llc printed for `function`.
pub(super) fn additions(function: &Function, body: &str) -> Vec<String> {
    let originals = &function.instructions;
    let mut lacks = Vec::new();
    let mut added = Vec::new();
    let mut theirs = Waits::default();
    // The originals before this index have been compared.
    let mut next = 0;
    // What our ALU waits were for that LLVM has taken out, to join them with a later one.
    let mut postponed = 0;
    let body = body.split("\n...").next().unwrap_or_default();
    for line in body.lines().skip(1).filter_map(Line::read) {
        if theirs.add(line.opcode, &line.operands) {
            continue;
        }
        let Some(index) = line.original else {
            added.push(format!("{} {}", line.opcode, line.operands.join(", ")));
            continue;
        };
        let mut ours = Waits::default();
        for wait in &originals[next..index] {
            assert!(
                ours.add(&wait.opcode, &wait.operands),
                "{}: llc dropped {}",
                function.name,
                wait.opcode
            );
        }
        let missing = theirs.counts.iter().filter(|&&wait| !ours.covers(wait));
        added.extend(missing.map(|(counter, count)| format!("{counter} {count:#x}")));
        if theirs.alu & !(ours.alu | postponed) != 0 {
            added.push(format!("S_WAITCNT_DEPCTR {:#x}", !theirs.alu));
        }
        postponed = (postponed | ours.alu) & !theirs.alu;
        if line.renames(&originals[index]) {
            added.push("other registers".to_owned());
        }
        if !added.is_empty() {
            let Instruction { offset, opcode, .. } = &originals[index];
            lacks.push(format!(
                "{} lacks {} before the {opcode} at +{offset:#x}",
                function.name,
                added.join("; ")
            ));
        }
        added.clear();
        theirs = Waits::default();
        next = index + 1;
    }
    lacks
}
