//! Takes waits and nops out of machine code, one at a time. A long nop loses just one of its wait
//! states.

use wavekit_analysis::hazards::{Function, check};
use wavekit_isa::{Inst, Opcode, decode};
use wavekit_packager::functions::Routine;

pub struct Deletion {
    pub address: u64,
    pub text: String,
    /// The rules that the code breaks without it.
    pub broken: Vec<&'static str>,
}

/// `llvm` is the version that wrote the code.
pub fn deletions(routine: &Routine, llvm: u32) -> Vec<Deletion> {
    let hardware = routine.hardware().unwrap().with_rules_of_llvm(llvm);
    let code = routine.function.code;
    let mut listing: Vec<(usize, Inst)> = Vec::new();
    let mut offset = 0;
    while let Ok((inst, size)) = decode(hardware.dialect(), &code[offset..]) {
        listing.push((offset, inst));
        offset += size;
    }
    let only_waits = |inst: &Inst| {
        ["s_nop", "v_nop", "s_wait"]
            .iter()
            .any(|start| inst.opcode.name().starts_with(start))
    };
    let delete = |&(gone, inst): &(usize, Inst)| {
        let mut code = code.to_vec();
        if inst.opcode == Opcode::s_nop && inst.simm16 > 0 {
            code[gone] -= 1;
        } else {
            for &(offset, branch) in &listing {
                let Some(target) = branch.branch_target(offset as u64) else {
                    continue;
                };
                // A branch across the gap becomes one word shorter.
                let distance = match (offset > gone, target > gone as u64) {
                    (false, true) => branch.simm16 as i16 - 1,
                    (true, false) => branch.simm16 as i16 + 1,
                    _ => branch.simm16 as i16,
                };
                code[offset..][..2].copy_from_slice(&distance.to_le_bytes());
            }
            code.drain(gone..gone + 4);
        }
        let findings = check(
            &hardware,
            Function {
                code: &code,
                ..routine.function
            },
        )
        .findings;
        Deletion {
            address: routine.function.address + gone as u64,
            text: inst.display(hardware.dialect()).to_string(),
            broken: findings.iter().map(|finding| finding.rule.name()).collect(),
        }
    };
    listing
        .iter()
        .filter(|(_, inst)| only_waits(inst))
        .map(delete)
        .collect()
}
