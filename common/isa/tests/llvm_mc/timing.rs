//! Checks the time of every row against llvm-mca's tables.

use wavekit_isa::{Dialect, Flags, Form, Info, Inst, Opcode};
use wavekit_testkit::{LLVM_MCA_22, Random, run_with_input};

use crate::samples::plain_instruction;

pub fn every_row_takes_the_time_that_llvm_says(dialect: Dialect) {
    let mut random = Random(1);
    let is_known = |&opcode: &Opcode| dialect.info(opcode).is_some_and(is_comparable);
    let insts: Vec<Inst> = (Opcode::ALL.iter().copied().filter(is_known))
        .map(|opcode| plain_instruction(&mut random, dialect, opcode, Form::Base))
        .collect();
    let lines: Vec<String> = insts
        .iter()
        .map(|inst| inst.display(dialect).to_string())
        .collect();

    let mut command = LLVM_MCA_22.command();
    command.args([
        "-mtriple=amdgcn-amd-amdhsa",
        "--instruction-tables",
        "--resource-pressure=false",
    ]);
    command.args([
        format!("-mcpu={}", dialect.processor),
        "-mattr=+real-true16".to_owned(),
    ]);
    let report = run_with_input(&mut command, lines.join("\n").as_bytes());
    let rows: Vec<&str> = report
        .lines()
        .skip_while(|line| !line.ends_with("Instructions:"))
        .skip(1)
        .take_while(|line| !line.is_empty())
        .collect();
    assert_eq!(rows.len(), insts.len(), "{report}");

    let mut differences = Vec::new();
    for (inst, row) in insts.iter().zip(rows) {
        let theirs: Vec<u16> = row
            .split_whitespace()
            .take(2)
            .map(|number| number.parse().unwrap())
            .collect();
        let timing = dialect.timing(inst);
        let ours = [
            timing.issue,
            timing.latency.max(timing.second_latency) + timing.lead,
        ];
        if theirs != ours {
            differences.push(format!(
                "{} on {}: {ours:?}, but LLVM has {theirs:?}",
                inst.opcode.name(),
                dialect.processor
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn is_comparable(info: &Info) -> bool {
    let exceptions = [
        info.has(Flags::OPAQUE),
        // llvm-mca corrupts its heap on loads into half a register.
        info.format.is_buffer() && info.has(Flags::READS_RESULT),
        // It does not look at which factors are chosen.
        info.has(Flags::CHOOSES_FACTORS),
        // Its time for a barrier stands for the other waves.
        info.name.contains("barrier"),
        // The emulator does not trace rays.
        info.name.contains("bvh"),
    ];
    !exceptions.contains(&true)
}
