//! Checks every row of the table against llvm-mc, in every form and with random operands and modifiers.

use wavekit_isa::*;
use wavekit_testkit::{LLVM_MC, Random, Suite, run_with_input, tests};

const PROCESSOR: Processor = Processor::GFX900;
const VARIANTS_PER_FORM: usize = 8;

fn main() {
    let mut suite = Suite::default();
    tests!(suite, [LLVM_MC]: every_row_agrees_with_llvm, loose_syntax_agrees_with_llvm);
    tests!(suite, []: every_row_survives_bytes_and_text);
    suite.run()
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

fn operand(random: &mut Random, ty: Type) -> Operand {
    let count = if ty == Type::Address { 1 + random.below(2) as u8 } else { ty.dwords(64) };
    match random.below(12) {
        0 => Operand::Off,
        1 => Operand::register(Register::VCC, count),
        2 if count == 1 && !matches!(ty, Type::Offset | Type::B32 | Type::Scalar32) => Operand::M0,
        3 => Operand::Inline(Inline::integer(random.below(81) as i64 - 16).unwrap()),
        4 if ty.is_float() => {
            let one = if ty == Type::F64 { 1f64.to_bits() } else { pick(random, &[0x3f80_0000, 0x3118, 0xc400]) };
            Operand::constant(one, ty).unwrap()
        }
        4 | 5 => Operand::Literal(0x1234),
        6..9 => Operand::sgpr(random.below(86) as u16 & pick(random, &[!0, !1, !3]), count),
        _ => Operand::vgpr(random.below(240) as u16, count),
    }
}

fn forms(random: &mut Random, info: &Info) -> Vec<Form> {
    let mut select = || pick(random, &[Select::Byte0, Select::Byte3, Select::Word1, Select::Dword]);
    let src_sel = [select(), if info.sources().len() > 1 { select() } else { Select::Dword }];
    let mut sdwa = Sdwa { src_sel, ..Sdwa::default() };
    if info.format != Format::Vopc {
        sdwa.dst_sel = select();
        sdwa.dst_unused = pick(random, &[Unused::Pad, Unused::SignExtend, Unused::Preserve]);
    }
    sdwa.sext = random.below(4) as u8 & !info.negatable_sources() & ((1 << info.sources().len()) - 1);
    use DppControl::*;
    let (any, shift) = (random.bits() as u8, 1 + random.below(15) as u8);
    let rows = [QuadPerm(any), RowShl(shift), RowShr(shift), RowRor(shift), RowMirror, RowHalfMirror];
    let control = pick(random, &[&rows[..], &[WaveShl, WaveRol, WaveShr, WaveRor, RowBcast15, RowBcast31]].concat());
    let dpp = Dpp { control, row_mask: any >> 4, bank_mask: shift, bound_ctrl: any & 1 == 0 };
    let optional = [
        (info.has_vop3_form() && !info.sources().is_empty(), Form::Vop3),
        (info.has_sdwa_form(), Form::Sdwa(sdwa)),
        (info.has_dpp_form(), Form::Dpp(dpp)),
    ];
    [Form::Base].into_iter().chain(optional.into_iter().filter_map(|(exists, form)| exists.then_some(form))).collect()
}

/// Changes one field at random, to a value that is often illegal.
fn mutate(random: &mut Random, inst: &mut Inst) {
    let info = inst.opcode.info();
    let bits = random.bits();
    match random.below(13) {
        0 => inst.neg = bits as u8 & 7,
        1 => inst.abs = bits as u8 & 7,
        2 => inst.neg_hi = bits as u8 & 7,
        3 => inst.op_sel = bits as u8 & 15,
        4 => inst.op_sel_hi = bits as u8 & 7,
        5 => inst.clamp = true,
        6 => inst.omod = pick(random, &[Omod::Mul2, Omod::Mul4, Omod::Div2]),
        7 if inst.opcode != Opcode::ds_swizzle_b32 => inst.offset = bits as i32 >> pick(random, &[11, 15, 19, 23]),
        7 => inst.offset = pick(random, &[0x80e4, 0x041f, 0x1c1f, 0x0058, 0x1035, 0xc020]),
        8 => inst.offset1 = bits as u8,
        9 => inst.glc = true,
        10 => inst.slc = true,
        11 if info.access.is_some() => inst.gds = true,
        _ => {
            inst.simm16 = match info.immediate {
                Some(Immediate::WaitCount) => bits as u16 & 0xcf7f,
                Some(Immediate::Message) => pick(random, &[1, 4, 10, 0x1000]),
                Some(Immediate::IndexMode) => bits as u16 & 15,
                _ => bits as u16 >> random.below(16),
            }
        }
    }
}

/// Draws operands until the encoder accepts them, then adds whichever modifiers it accepts.
fn legal_instruction(random: &mut Random, opcode: Opcode, form: Form) -> Inst {
    let info = opcode.info();
    let mut inst = Inst { form, simm16: u16::from(info.immediate.is_some()), ..Inst::new(opcode, &[], &[]) };
    if info.format == Format::Mubuf && info.access.is_some() {
        [inst.offen, inst.idxen] = [random.below(2) == 0, random.below(2) == 0];
    }
    inst.glc = info.returns_with_glc() && random.below(2) == 0;
    for attempt in 0.. {
        assert!(attempt < 100_000, "no operands suit {opcode} as {form:?}");
        for (operand_slot, &ty) in inst.src.iter_mut().zip(info.sources()) {
            *operand_slot = operand(random, ty);
        }
        for (operand_slot, &ty) in inst.dst.iter_mut().zip(info.results()) {
            *operand_slot = operand(random, ty);
        }
        if let (true, Operand::Register { first, .. }) = (info.returns_in_data() && inst.glc, inst.src[0]) {
            inst.dst[0] = Operand::register(first, info.results()[0].dwords(64));
        }
        if encode(PROCESSOR, &inst).is_ok() && !llvm_is_stricter(&inst) {
            break;
        }
    }
    for _ in 0..random.below(16) {
        let mut changed = inst;
        mutate(random, &mut changed);
        if encode(PROCESSOR, &changed).is_ok() {
            inst = changed;
        }
    }
    inst
}

/// Operands that have an encoding but make no sense, which llvm-mc refuses.
fn llvm_is_stricter(inst: &Inst) -> bool {
    let name = inst.opcode.name();
    let wants_registers = ["s_setpc", "s_rfe_b64", "s_movrels", "s_cbranch_join", "s_cbranch_g_fork"];
    let has_constant = inst.sources().iter().any(|source| source.registers().is_empty());
    let result = inst.dst[0].registers();
    let overlaps = inst.sources().iter().flat_map(|source| source.registers()).any(|source| result.contains(&source));
    (has_constant && wants_registers.iter().any(|prefix| name.starts_with(prefix)))
        || (overlaps && name.contains("qsad"))
}

fn samples() -> Vec<Inst> {
    let mut random = Random(1);
    let mut samples = Vec::new();
    for &opcode in Opcode::ALL {
        for _ in 0..VARIANTS_PER_FORM {
            for form in forms(&mut random, opcode.info()) {
                samples.push(legal_instruction(&mut random, opcode, form));
            }
        }
    }
    samples
}

fn bytes_of(inst: &Inst) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(PROCESSOR, inst).unwrap().write_to(&mut bytes);
    bytes
}

/// How llvm-mc prints and encodes each line.
fn assemble_with_llvm(lines: &[String]) -> Vec<(String, Vec<u8>)> {
    let mut command = LLVM_MC.command();
    command.args(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-show-encoding"]);
    let output = run_with_input(&mut command, lines.join("\n").as_bytes());
    let read = |(text, bytes): (&str, &str)| {
        let bytes = bytes.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap());
        (text.trim().to_owned(), bytes.collect())
    };
    let answers: Vec<_> = output.lines().filter_map(|line| line.split_once("; encoding: [")).map(read).collect();
    assert_eq!(answers.len(), lines.len());
    answers
}

fn every_row_agrees_with_llvm() {
    let samples = samples();
    let lines: Vec<String> = samples.iter().map(|inst| inst.display(PROCESSOR).to_string()).collect();
    let mut differences = Vec::new();
    for ((inst, line), (text, bytes)) in samples.iter().zip(&lines).zip(assemble_with_llvm(&lines)) {
        if (line, &bytes_of(inst)) != (&text, &bytes) {
            differences.push(format!("ours: {line} {:02x?}\nLLVM: {text} {bytes:02x?}", bytes_of(inst)));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn every_row_survives_bytes_and_text() {
    for inst in samples() {
        let (text, bytes) = (inst.display(PROCESSOR).to_string(), bytes_of(&inst));
        assert_eq!(decode(PROCESSOR, &bytes), Ok((inst, bytes.len())), "{text}");
        assert_eq!(parse(PROCESSOR, &text), Ok(Parsed { inst, symbol: None }), "{text}");
    }
}

/// What people write, as opposed to what is printed.
fn loose_syntax_agrees_with_llvm() {
    let lines = "v_add_f32 v0, v1, v2 ; the short form
        v_add_f32 v0, v1, s2 // needs VOP3
        V_MOV_B32 v0 , /* inline */ 0x3f800000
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
        ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, \"01pip\")
        global_atomic_add v0, v[2:3], v1, off offset:-8 glc";
    let lines: Vec<String> = lines.lines().map(str::to_owned).collect();
    for (line, (text, bytes)) in lines.iter().zip(assemble_with_llvm(&lines)) {
        let inst = parse(PROCESSOR, line).unwrap_or_else(|error| panic!("{line}: {error}")).inst;
        assert_eq!(bytes_of(&inst), bytes, "{line} is {text}");
    }
}
