//! The skimmer against the decoder.

use std::collections::BTreeSet;

use wavekit_isa::*;
use wavekit_testkit::Random;

/// Each upper half of a first word comes twice.
const SAMPLES: usize = 2 << 16;

/// Few random words are legal, since so many of their modifiers are set.
fn sparse_word(random: &mut Random) -> u32 {
    (random.bits() & random.bits()) as u32
}

#[test]
fn what_is_skimmed_has_the_decoders_operands_and_size() {
    let mut random = Random(1);
    let mut seen = Vec::new();
    for processor in Processor::all() {
        let Some(set) = processor.instruction_set() else {
            continue;
        };
        if seen.contains(&set) {
            continue;
        }
        seen.push(set);
        for wave_size in [processor.default_wave_size(), 64] {
            let dialect = Dialect {
                processor,
                wave_size,
            };
            let agreed = compare(dialect, &mut random);
            assert!(agreed > SAMPLES / 10, "{dialect:?}: only {agreed}");
        }
    }
}

/// Returns how many samples both could read.
fn compare(dialect: Dialect, random: &mut Random) -> usize {
    let skimmer = Skimmer::new(dialect);
    let mut agreed = 0;
    for sample in 0..SAMPLES {
        let low_bits = match sample >> 16 {
            0 => random.bits() as u32,
            _ => sparse_word(random),
        };
        let first = (sample as u32) << 16 | low_bits & 0xffff;
        let words = [first, sparse_word(random), random.bits() as u32].map(u32::to_le_bytes);
        let bytes = words.as_flattened();
        let (Some(skimmed), Ok((decoded, size))) = (skimmer.skim(bytes), decode(dialect, bytes))
        else {
            continue;
        };
        let parts = |inst: Inst| (inst.opcode, inst.dst, inst.src, inst.simm16);
        assert_eq!(
            (parts(skimmed.without_modifiers()), skimmed.size()),
            (parts(decoded), size),
            "{dialect:?}: {bytes:02x?}"
        );
        assert_eq!(
            skimmed.is_scalar(),
            decoded.opcode.info().format.is_scalar_alu()
                || decoded.dst.iter().any(|result| result.is_scalar_register())
        );
        check_named(&skimmed, &decoded);
        assert!(skimmer.skim(&bytes[..size - 1]).is_none());
        agreed += 1;
    }
    agreed
}

/// It must give the same SGPRs as the decoder, and the same highest VGPR.
fn check_named(skimmed: &Skimmed, decoded: &Inst) {
    let mut named = Named::default();
    named.add(skimmed);
    let mut visited = Vec::new();
    named.for_each(|first, count| visited.push(Operand::register(first, count)));
    let summary = |operands: &[Operand]| {
        let registers = (operands.iter().map(|operand| operand.registers()))
            .filter(|registers| !Register(registers.start).is_read_only())
            .flatten();
        let sgprs: BTreeSet<u16> = (registers.clone())
            .filter(|&register| register < Register::M0.0)
            .collect();
        let vgprs = registers.filter(|&register| Register(register).is_vector());
        (sgprs, vgprs.max())
    };
    let operands = [&decoded.dst[..], &decoded.src].concat();
    assert_eq!(summary(&visited), summary(&operands), "{decoded:?}");
}
