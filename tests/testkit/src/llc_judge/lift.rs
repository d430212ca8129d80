//! Turns what `decode.cpp` prints into the body of a function in MIR.

use std::collections::BTreeSet;
use std::fmt::Write;

pub(super) struct Function<'a> {
    /// With that of its object.
    pub name: String,
    pub is_kernel: bool,
    pub instructions: Vec<Instruction<'a>>,
}

pub(super) struct Instruction<'a> {
    pub offset: i64,
    size: i64,
    pub opcode: String,
    /// How many of the operands are results.
    results: usize,
    pub operands: Vec<&'a str>,
}

/// `objects` are the names of the files, in the order that they were decoded in.
pub(super) fn read<'a>(
    listing: &'a str,
    mut objects: impl Iterator<Item = &'a str>,
) -> Vec<Function<'a>> {
    let mut functions: Vec<Function> = Vec::new();
    let mut object = "";
    for line in listing.lines() {
        let words: Vec<&str> = line.split(' ').collect();
        match words[..] {
            ["object"] => object = objects.next().expect("each object has a name"),
            [kind @ ("kernel" | "function"), ..] => functions.push(Function {
                name: format!("{object}: {}", words[1..].join(" ")),
                is_kernel: kind == "kernel",
                instructions: Vec::new(),
            }),
            [offset, size, opcode, results, ref operands @ ..] => {
                let mut instruction = Instruction {
                    offset: offset.parse().unwrap(),
                    size: size.parse().unwrap(),
                    opcode: opcode.to_owned(),
                    results: results.parse().unwrap(),
                    operands: operands.to_vec(),
                };
                instruction.drop_false_registers();
                functions
                    .last_mut()
                    .expect("instructions are in functions")
                    .instructions
                    .push(instruction);
            }
            _ => panic!("the decoder printed {line:?}"),
        }
    }
    functions
}

/// The pair of VGPRs that starts at `first`.
fn shortest_tuple(first: &str) -> String {
    let number: u32 = first.trim_start_matches("$vgpr").parse().expect("a VGPR");
    format!("{first}_vgpr{}", number + 1)
}

impl Instruction<'_> {
    fn end(&self) -> i64 {
        self.offset + self.size
    }

    fn number(&self, operand: usize) -> Option<i64> {
        self.operands.get(operand)?.parse().ok()
    }

    /// Takes out the sources that LLVM's passes would confuse with registers that are written.
    fn drop_false_registers(&mut self) {
        // In a scalar load, `null` means that there is no offset register.
        let offset = self.results + 1;
        if self.opcode.starts_with("S_LOAD") && self.operands.get(offset) == Some(&"$sgpr_null") {
            self.operands.splice(
                offset..=offset,
                self.opcode.ends_with("_SGPR").then_some("0"),
            );
            self.opcode = self
                .opcode
                .replace("_SGPR_IMM", "_IMM")
                .replace("_SGPR", "_IMM");
        }
        // The passes take every `ttmp` register for `s0`. Only the hardware writes them.
        for source in self.operands[self.results..]
            .iter_mut()
            .filter(|source| source.starts_with("$ttmp"))
        {
            *source = "$sgpr_null";
        }
    }

    fn is_branch(&self) -> bool {
        self.opcode == "S_BRANCH" || self.opcode.starts_with("S_CBRANCH")
    }

    fn falls_through(&self) -> bool {
        !matches!(&*self.opcode, "S_BRANCH" | "S_SETPC_B64" | "S_ENDPGM")
    }

    /// `target` is the block that it jumps to.
    fn to_mir(&self, target: Option<usize>) -> String {
        let mut operands: Vec<String> = self
            .operands
            .iter()
            .map(|operand| operand.replace(':', " "))
            .collect();
        let mut opcode = &*self.opcode;
        match (opcode, target) {
            ("S_SETPC_B64", Some(_)) => {}
            ("S_SETPC_B64", None) => opcode = "S_SETPC_B64_return",
            (_, Some(block)) => operands[0] = format!("%bb.{block}"),
            ("S_SWAPPC_B64", _) => {
                opcode = "SI_CALL";
                operands.push("0".to_owned());
            }
            // These must name the tuple that they index.
            ("V_MOVRELS_B32_e32", _) => {
                operands.push(format!("implicit {}", shortest_tuple(self.operands[1])))
            }
            ("V_MOVRELD_B32_e32", _) => {
                let tuple = shortest_tuple(self.operands[0]);
                operands.push(format!(
                    "implicit-def {tuple}, implicit {tuple}(tied-def {})",
                    operands.len()
                ));
            }
            // The hardware and the assembler take a constant in SDWA, but the verifier does not. It
            // is no hazard.
            _ if opcode.ends_with("_sdwa") => {
                let [first, second] = [1, 3].map(|source| self.results + source);
                for (place, other) in [(first, second), (second, first)] {
                    if self.takes_two_sdwa_sources() && self.number(place).is_some() {
                        operands[place] = self.operands[other].to_owned();
                    }
                }
            }
            // The disassembler gives these immediates without their sign.
            ("S_MOVK_I32" | "S_CMOVK_I32" | "S_ADDK_I32" | "S_MULK_I32", _) => {
                self.sign_extend(&mut operands)
            }
            _ if opcode.starts_with("S_SETREG")
                || opcode.starts_with("S_CMPK") && opcode.ends_with("I32") =>
            {
                self.sign_extend(&mut operands)
            }
            _ => {}
        }
        let (results, sources) = operands.split_at(self.results);
        let assignment = if results.is_empty() {
            String::new()
        } else {
            format!("{} = ", results.join(", "))
        };
        format!(
            "{assignment}{opcode} {}",
            sources
                .iter()
                .map(|source| format!("{source}, "))
                .collect::<String>()
        )
    }

    /// Beside the sources and their modifiers, one with a single source has at most five operands
    /// for SDWA's fields.
    fn takes_two_sdwa_sources(&self) -> bool {
        const MOST_WITH_ONE_SOURCE: usize = 2 + 5;
        let explicit = self.operands[self.results..]
            .iter()
            .filter(|operand| !operand.starts_with("implicit"));
        self.opcode.starts_with("V_CMP") || explicit.count() > MOST_WITH_ONE_SOURCE
    }

    /// Its last number, which has 16 bits.
    fn sign_extend(&self, operands: &mut [String]) {
        let mut numbers =
            (0..operands.len()).filter_map(|index| Some((index, self.number(index)?)));
        if let Some((index, number)) = numbers.next_back() {
            operands[index] = (number as i16).to_string();
        }
    }
}

impl Function<'_> {
    /// The offset that an instruction jumps to within the function.
    fn target(&self, index: usize) -> Option<i64> {
        const LONGEST_FAR_JUMP: usize = 8;
        let jump = &self.instructions[index];
        if jump.is_branch() {
            return Some(jump.end() + 4 * i64::from(jump.number(0)? as i16));
        }
        if jump.opcode != "S_SETPC_B64" {
            return None;
        }
        // A far jump adds its distance to the program counter.
        let before = &self.instructions[index.saturating_sub(LONGEST_FAR_JUMP)..index];
        let start = before
            .iter()
            .rposition(|it| it.opcode == "S_GETPC_B64" && it.operands[0] == jump.operands[0])?;
        let distance = before[start..]
            .iter()
            .find(|it| it.opcode == "S_ADD_U32")?
            .number(2)?;
        Some(before[start].end() + i64::from(distance as i32))
    }

    /// Each instruction's `debug-instr-number` is one more than its index, which tells it from
    /// those that passes add.
    pub fn to_mir(&self) -> Result<String, String> {
        let targets: Vec<Option<i64>> = (0..self.instructions.len())
            .map(|index| self.target(index))
            .collect();
        let mut starts = BTreeSet::from([0]);
        let mut loop_headers = BTreeSet::new();
        for (instruction, &target) in self.instructions.iter().zip(&targets) {
            if instruction.opcode == "?" {
                return Err(format!(
                    "LLVM cannot decode the word at {:#x}",
                    instruction.offset
                ));
            }
            if target.is_some_and(|target| {
                self.instructions
                    .binary_search_by_key(&target, |it| it.offset)
                    .is_err()
            }) {
                return Err(format!(
                    "the jump at {:#x} leads to no instruction",
                    instruction.offset
                ));
            }
            starts.extend(target);
            starts.extend(
                (target.is_some() || !instruction.falls_through()).then_some(instruction.end()),
            );
            loop_headers.extend(target.filter(|&target| target <= instruction.offset));
        }
        let starts = Vec::from_iter(starts);
        let block_at = |offset: i64| starts.binary_search(&offset).ok();

        let mut blocks = vec![String::new(); starts.len()];
        let mut block = 0;
        for (index, (instruction, target)) in self.instructions.iter().zip(targets).enumerate() {
            block = block_at(instruction.offset).unwrap_or(block);
            let target = target.and_then(block_at);
            if let ("S_SETPC_B64", Some(target)) = (&*instruction.opcode, target) {
                blocks[block].insert_str(0, &format!("    successors: %bb.{target}\n"));
            }
            writeln!(
                blocks[block],
                "    {}debug-instr-number {}",
                instruction.to_mir(target),
                index + 1
            )
            .unwrap();
        }
        // The last block is empty, unless the code runs off its end, as it may after a trap.
        *blocks.last_mut().expect("there is a block") += "    S_ENDPGM 0\n";
        // LLVM moves waits from a loop to the one block before it, for speed alone. A second way in
        // prevents that.
        blocks.extend(
            loop_headers
                .into_iter()
                .filter_map(block_at)
                .map(|header| format!("    S_BRANCH %bb.{header}\n")),
        );
        Ok(blocks
            .iter()
            .enumerate()
            .map(|(number, lines)| format!("  bb.{number}:\n{lines}"))
            .collect())
    }
}
