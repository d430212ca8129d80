//! Checks every row of the table against llvm-mc on each instruction set, in every form and with
//! random operands and modifiers.

mod samples;
mod timing;

use wavekit_isa::*;
use wavekit_testkit::{LLVM_MC, LLVM_MC_22, LLVM_MCA_22, Random, Scratch, Suite, Tool, tests};

use samples::{plain_instruction, samples};

fn main() {
    let mut suite = Suite::default();
    let mut processors: Vec<_> = Processor::all()
        .filter(|processor| processor.instruction_set().is_some())
        .collect();
    // LLVM 22 no longer has these.
    processors.retain(|processor| !matches!(*processor, Processor::GFX940 | Processor::GFX941));
    for &processor in processors
        .iter()
        .filter(|processor| !processor.is_generic())
    {
        let name = format!("every_row_takes_the_time_that_llvm_says on {processor}");
        suite.test(name, &[LLVM_MCA_22], move || {
            timing::every_row_takes_the_time_that_llvm_says(processor.into())
        });
    }
    processors.sort_by_key(|processor| processor.instruction_set());
    processors.dedup_by_key(|processor| processor.instruction_set());
    let wave64 =
        [Processor::GFX1030, Processor::GFX1100, Processor::GFX1200].map(|processor| Dialect {
            processor,
            wave_size: 64,
        });
    for dialect in processors.into_iter().map(Dialect::from).chain(wave64) {
        suite.test(
            format!("every_row_agrees_with_llvm on {dialect:?}"),
            &[LLVM_MC_22],
            move || every_row_agrees_with_llvm(dialect),
        );
        suite.test(
            format!("every_row_survives_bytes_and_text on {dialect:?}"),
            &[],
            move || every_row_survives_bytes_and_text(dialect),
        );
    }
    for processor in [
        Processor::GFX803,
        Processor::GFX942,
        Processor::GFX1030,
        Processor::GFX1100,
        Processor::GFX1200,
    ] {
        suite.test(
            format!("constants_agree_with_llvm on {processor}"),
            &[LLVM_MC_22],
            move || constants_agree_with_llvm(processor.into()),
        );
    }
    tests!(suite, [LLVM_MC_22]: generic_targets_have_what_llvm_gives_them, bound_ctrl_agrees_with_llvm);
    tests!(suite, [LLVM_MC_22]: terse_selects_agree_with_llvm);
    tests!(suite, []: gfx12_pairs_may_share_a_source);
    tests!(suite, [LLVM_MC]: loose_syntax_agrees_with_llvm);
    suite.run()
}

fn bytes_of(dialect: Dialect, inst: &Inst) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(dialect, inst).unwrap().write_to(&mut bytes);
    bytes
}

/// How llvm-mc prints and encodes each line, or why it will not.
fn assemble_with_llvm(
    judge: Tool,
    dialect: Dialect,
    lines: &[String],
) -> Vec<Result<(String, Vec<u8>), String>> {
    let scratch = Scratch::default();
    scratch.write("a.s", lines.join("\n"));
    let mut command = judge.command();
    command.current_dir(scratch.folder()).args([
        "a.s",
        "-triple=amdgcn-amd-amdhsa",
        "-show-encoding",
    ]);
    command
        .arg(format!("-mcpu={}", dialect.processor))
        .arg(format!("-mattr=+wavefrontsize{}", dialect.wave_size));
    let output = command
        .args((dialect.generation() >= Generation::Gfx11).then_some("-mattr=+real-true16"))
        .output()
        .unwrap();
    let [printed, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let mut answers = vec![Ok(Default::default()); lines.len()];
    for (place, error) in errors
        .lines()
        .filter_map(|line| line.strip_prefix("a.s:")?.split_once(" error: "))
    {
        answers[place.split(':').next().unwrap().parse::<usize>().unwrap() - 1] =
            Err(error.to_owned());
    }
    let mut encoded = printed
        .lines()
        .filter_map(|line| line.split_once("; encoding: ["));
    for answer in answers.iter_mut().flatten() {
        let (text, bytes) = encoded.next().expect(&errors);
        let bytes = bytes
            .trim_end_matches(']')
            .split(',')
            .map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap());
        *answer = (text.trim().to_owned(), bytes.collect());
    }
    answers
}

/// LLVM has a list for each operation of the forms and modifiers that it takes, where we have rules
/// for their kinds. So it may refuse a few of ours, but never a plain one, and what it takes must
/// be the same.
fn every_row_agrees_with_llvm(dialect: Dialect) {
    let samples = samples(dialect);
    let lines: Vec<String> = samples
        .iter()
        .map(|(inst, _)| inst.display(dialect).to_string())
        .collect();
    let mut differences = Vec::new();
    let mut refused = Vec::new();
    for (((inst, is_plain), line), answer) in samples
        .iter()
        .zip(&lines)
        .zip(assemble_with_llvm(LLVM_MC_22, dialect, &lines))
    {
        match (answer, bytes_of(dialect, inst)) {
            (Ok((text, bytes)), ours) if (&text, &bytes) == (line, &ours) => {}
            (Ok((text, bytes)), ours) => differences.push(format!(
                "ours: {line} {ours:02x?}\nLLVM: {text} {bytes:02x?}"
            )),
            (Err(error), _) => (if *is_plain {
                &mut differences
            } else {
                &mut refused
            })
            .push(format!("{line}: {error}")),
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(refused.len() * 50 < samples.len(), "{}", refused.join("\n"));
}

fn every_row_survives_bytes_and_text(dialect: Dialect) {
    for (inst, _) in samples(dialect) {
        let text = inst.display(dialect).to_string();
        let bytes = bytes_of(dialect, &inst);
        assert_eq!(decode(dialect, &bytes), Ok((inst, bytes.len())), "{text}");
        assert_eq!(
            parse(dialect, &text),
            Ok(Parsed { inst, symbol: None }),
            "{text}"
        );
    }
}

/// Asserts that each line which both assemblers take gets the same bytes. Returns the lines that
/// only one of them takes.
fn compare_lines(dialect: Dialect, lines: &[String]) -> Vec<String> {
    let mut differences = Vec::new();
    let mut refused = Vec::new();
    for (line, answer) in lines
        .iter()
        .zip(assemble_with_llvm(LLVM_MC_22, dialect, lines))
    {
        match (
            parse(dialect, line).map(|parsed| bytes_of(dialect, &parsed.inst)),
            answer,
        ) {
            (Ok(ours), Ok((_, theirs))) if ours != theirs => {
                differences.push(format!("{line}: ours {ours:02x?}, LLVM's {theirs:02x?}"))
            }
            (Ok(_), Err(_)) | (Err(_), Ok(_)) => refused.push(line.clone()),
            _ => {}
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    refused
}

/// How a number is encoded depends on the operand's type. This puts telling ones in each source of
/// each operation.
fn constants_agree_with_llvm(dialect: Dialect) {
    const PLACEHOLDER: &str = "63";
    const CONSTANTS: [&str; 10] = [
        "2.0",
        "3.0",
        "-0.1",
        "0.15915494",
        "0x3c00",
        "0x3f80",
        "0x40004000",
        "0x40000000",
        "0xffff",
        "-1",
    ];
    let mut lines = Vec::new();
    for (opcode, info) in Opcode::ALL
        .iter()
        .filter_map(|&opcode| Some((opcode, dialect.info(opcode)?)))
    {
        if info.has(Flags::OPAQUE) || !(info.format.is_vector_alu() || info.format.is_scalar_alu())
        {
            continue;
        }
        let plain = plain_instruction(&mut Random(1), dialect, opcode, Form::Base);
        for index in 0..info.sources().len() {
            let mut inst = plain;
            inst.src[index] = Operand::b32(PLACEHOLDER.parse().unwrap());
            let text = inst.display(dialect).to_string();
            let placeholder = format!(" {PLACEHOLDER}");
            if encode(dialect, &inst).is_ok() && text.matches(&placeholder).count() == 1 {
                let constants = CONSTANTS
                    .into_iter()
                    .filter(|constant| !llvm_reads_otherwise(info, index, constant));
                lines.extend(
                    constants.map(|constant| text.replace(&placeholder, &format!(" {constant}"))),
                );
            }
        }
    }
    assert!(lines.len() > 5000);
    compare_lines(dialect, &lines);
}

fn llvm_reads_otherwise(info: &Info, source: usize, constant: &str) -> bool {
    match info.sources()[source] {
        // It makes this high half the inline 2.0, which is the same value.
        Type::F64 => constant == "0x40000000",
        // It types the scalar unit's halves as words, so that 3.0 would be read as 0.
        Type::F16 => info.format.is_scalar_alu() && constant.contains('.'),
        // And a pair of 8-bit floats as an f16.
        Type::B16 => matches!(info.name, "v_cvt_pk_f32_fp8" | "v_cvt_pk_f32_bf8"),
        _ => false,
    }
}

fn bound_ctrl_agrees_with_llvm() {
    let lines = [0, 1].map(|bit| {
        format!("v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:{bit}")
    });
    for processor in [
        Processor::GFX900,
        Processor::GFX1030,
        Processor::GFX1100,
        Processor::GFX1200,
    ] {
        assert_eq!(compare_lines(processor.into(), &lines), [""; 0]);
    }
}

/// MIOpen's kernels leave out masks and commas.
fn terse_selects_agree_with_llvm() {
    let lines = [
        "v_cndmask_b32 v0, 0, 1",
        "v_cndmask_b32 v0, 0, v1",
        "v_cndmask_b32 v0, 0, 1 vcc_lo",
    ];
    let lines = lines.map(String::from);
    assert_eq!(compare_lines(Processor::GFX1030.into(), &lines), [""; 0]);
}

/// Of the instructions of its members, that is.
fn generic_targets_have_what_llvm_gives_them() {
    for generic in Processor::all().filter(|processor| processor.is_generic()) {
        let mut lines = std::collections::BTreeSet::new();
        for member in generic.members().map(Dialect::from) {
            for &opcode in Opcode::ALL {
                if member
                    .info(opcode)
                    .is_some_and(|info| !info.has(Flags::OPAQUE))
                {
                    lines.insert(
                        plain_instruction(&mut Random(1), member, opcode, Form::Base)
                            .display(member)
                            .to_string(),
                    );
                }
            }
        }
        assert_eq!(
            compare_lines(generic.into(), &Vec::from_iter(lines)),
            [""; 0],
            "{generic}"
        );
    }
}

/// LLVM writes and takes this from version 23 on.
fn gfx12_pairs_may_share_a_source() {
    let text = "v_dual_sub_f32 v11, v11, v18 :: v_dual_sub_f32 v12, v12, v18";
    let dialect = Dialect::from(Processor::GFX1201);
    let pair = parse(dialect, text).unwrap().inst;
    let bytes = [0xc94a_250b_u32, 0x0b0c_250c]
        .map(u32::to_le_bytes)
        .concat();
    assert_eq!(bytes_of(dialect, &pair), bytes);
    assert_eq!(decode(dialect, &bytes), Ok((pair, 8)));
    assert!(parse(Processor::GFX1100, text).is_err());
    assert!(
        parse(
            Processor::GFX1100,
            "v_dual_fmamk_f32 v0, v4, 3.0, v3 :: v_dual_fmac_f32 v1, v5, v6"
        )
        .is_err()
    );
    assert!(parse(dialect, &text.replacen("v18", "v22", 1)).is_err());
}

/// What people write, as opposed to what is printed.
fn loose_syntax_agrees_with_llvm() {
    let lines = "v_add_f32 v0, v1, v2
        v_add_f32 v0, v1, s2
        V_MOV_B32 v0 , 0x3f800000
        v_add_f32 v0, neg(1.0), v1
        v_add_f32 v0, -abs(v1), 0.5 mul:2
        v_add_f32 v0, 1.5e-3, v[1]
        v_add_f16 v0, 0.1, v1
        v_add_u16 v0, -100, v1
        v_add_u16 v0, 0xffff, v1
        v_rcp_f64 v[0:1], 2.5
        v_cndmask_b32 v0, v1, v2
        v_add_co_u32 v0, v1, v2
        v_cmp_eq_u32 v1, v2
        v_cmp_eq_u32 s[2:3], v1, v2
        v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0
        v_mov_b32 v0, sext(v1) src0_sel:BYTE_1
        v_mov_b32 v0, scc
        v_madak_f32 v0, v1, v2, 1.0
        v_writelane_b32 v0, s1, m0
        s_mov_b32 m0, 1 + 2 * 3 | 1 << 4
        s_mov_b32 exec_hi, ~(010 + 0b11)
        s_mov_b64 [s2, s3], -100
        s_mov_b64 flat_scratch, ttmp[2:3]
        s_mov_b64 s[2*2:2*2+1], src_shared_base
        s_movk_i32 s0, -1
        s_waitcnt 0
        s_waitcnt vmcnt(17) & lgkmcnt(1)
        s_load_dword s1, s[2:3]
        s_load_dword s1, s[2:3], s4 offset:0
        s_setreg_imm32_b32 hwreg(1, 4, 2), 3
        s_branch -3
        s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)
        s_getreg_b32 s2, {id: 51, size: 31}
        v_rcp_f32 v0, v1 mul:1
        buffer_load_dword v0, off, s[0:3], 0 noglc
        tbuffer_load_format_x v1, off, s[4:7], dfmt:4, nfmt:7, s1
        ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, \"01pip\")
        global_atomic_add v0, v[2:3], v1, off offset:-8 glc";
    let dialect = Dialect::from(Processor::GFX900);
    let lines: Vec<String> = lines.lines().map(str::to_owned).collect();
    for (line, (text, bytes)) in lines.iter().zip(
        assemble_with_llvm(LLVM_MC, dialect, &lines)
            .into_iter()
            .map(Result::unwrap),
    ) {
        let inst = parse(dialect, line)
            .unwrap_or_else(|error| panic!("{line}: {error}"))
            .inst;
        assert_eq!(bytes_of(dialect, &inst), bytes, "{line} is {text}");
    }
}
