//! Illegal instructions, damaged input and constants.

use wavekit_isa::*;
use wavekit_testkit::Random;

const PROCESSOR: Processor = Processor::GFX900;

#[test]
fn errors_point_at_the_cause() {
    for (line, at, message) in [
        ("v_ad_f32 v0, v1, v2", "v_ad", "did you mean `v_add_f32`?"),
        ("v_add_f32 v0, s1, s2", "s1", "constant bus"),
        (
            "v_cndmask_b32 v0, 0x1234, v2, vcc",
            "0x1234",
            "constant bus",
        ),
        ("v_div_fmas_f32 v0, s1, v2, v3", "s1", "constant bus"),
        ("v_fma_f32 v0, v1, 0x1234, v2", "0x1234", "no room"),
        ("s_add_u32 s0, 0x1234, 0x1235", "0x1235", "second literal"),
        ("s_mov_b64 s[1:2], 0", "s[1", "multiple of 2"),
        ("s_load_dwordx4 s[2:5], s[0:1], 0", "s[2", "multiple of 4"),
        ("s_mov_b64 s[0:1], s2", "s2", "64 bits wide"),
        ("s_mov_b32 s0, v1", "v1", "an SGPR or a constant"),
        ("s_mov_b32 s102, 0", "s102", "the last register is s101"),
        ("s_mov_b32 s0, 0x100000000", "0x1", "does not fit"),
        ("s_mov_b32 s0, 1 / 0", "/", "division by zero"),
        (
            "global_load_dword v0, v[0:1], off offset:4096",
            "4096",
            "from -4096 to 4095",
        ),
        (
            "global_load_dword v0, v[0:1], s[0:1]",
            "v[0",
            "32 bits wide",
        ),
        ("buffer_load_dword v0, v1, s[0:3], 0", "v1", "must be off"),
        ("v_and_b32 v0, v1, v2 clamp", "clamp", "not allowed"),
        ("v_mov_b32 v0, v1 rowshr:1", "rowshr", "not a modifier"),
        ("v_rcp_f64 v[0:1], v[2:3] row_shr:1", "v_rcp", "no DPP form"),
    ] {
        let error = parse(PROCESSOR, line).unwrap_err();
        assert!(error.message.contains(message), "{line}: {error}");
        assert_eq!(error.offset, line.find(at).unwrap(), "{line}: {error}");
    }
}

#[test]
fn half_literals_are_rounded_once() {
    for (text, bits) in [
        ("1.00048828125001", 0x3c01),
        ("1.00146484374999", 0x3c01),
        ("1.00146484375", 0x3c02),
    ] {
        let parsed = parse(PROCESSOR, &format!("v_add_f16 v0, {text}, v1")).unwrap();
        assert_eq!(parsed.inst.literal(), Some(bits), "{text}");
    }
}

#[test]
fn other_instruction_sets_are_refused() {
    let error = decode(
        Processor::from_name("gfx1250").unwrap(),
        &[0, 0, 0x81, 0xbf],
    )
    .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("does not know the instructions of gfx1250")
    );
}

#[test]
fn what_is_refused_is_stepped_over_whole() {
    let cases: [(&[u32], &str); 5] = [
        (&[0x300a_04fe, 0x1121_3141], "lds_direct is not supported"),
        (&[0xd270_0005, 0x0002_0400], "v_interp_p1_f32_e64 is not"),
        (&[0xf000_0100, 0x0002_0501], "image_load is not"),
        (&[0xd101_0000, 0x0000_0200], "constant bus"),
        (&[0xffff_ffff], "does not start an instruction"),
    ];
    for (words, cause) in cases {
        let padded = words.iter().chain(&[0; 4]);
        let bytes: Vec<u8> = padded.flat_map(|word| word.to_le_bytes()).collect();
        let error = decode(PROCESSOR, &bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(undecoded_size(PROCESSOR.into(), &bytes), 4 * words.len());
    }
}

#[test]
fn constants_are_inline_for_their_type() {
    let inline = |bits, ty| matches!(Operand::constant(bits, ty), Some(Operand::Inline(_)));
    assert!(
        inline(0xffff_fff0, Type::B32)
            && !inline(0xffff_fff0, Type::B64)
            && inline(-16i64 as u64, Type::B64)
    );
    assert!(inline(0x3c00, Type::F16) && !inline(0x3c00, Type::B16) && !inline(0x3c00, Type::F32));
    assert!(inline(0x3f80_0000, Type::B32) && !inline(0x8000_0000, Type::F32));
    assert_eq!(
        Operand::constant(2.5f64.to_bits(), Type::F64),
        Some(Operand::Literal(0x4004_0000))
    );
    assert_eq!(Operand::constant(0.1f64.to_bits(), Type::F64), None);
    assert_eq!(Operand::constant(-100i64 as u64, Type::B64), None);
    assert_eq!(
        Operand::constant(-100i64 as u64, Type::I64),
        Some(Operand::Literal(-100i32 as u32))
    );
}

#[test]
fn whatever_decodes_also_prints_and_encodes() {
    let mut random = Random(2);
    let mut decoded = 0;
    for _ in 0..200_000 {
        let bytes = (random.bits() & (random.bits() | 0xffff_0000)).to_le_bytes();
        if let Ok((inst, size)) = decode(PROCESSOR, &bytes) {
            assert_eq!(encode(PROCESSOR, &inst).unwrap().words().len() * 4, size);
            let name = Dialect::from(PROCESSOR).info_or_general(inst.opcode).name;
            assert!(inst.display(PROCESSOR).to_string().starts_with(name));
            decoded += 1;
        }
    }
    assert!(decoded > 10_000);
}

#[test]
fn damaged_text_is_parsed_or_located() {
    let text = "v_add_f32_sdwa v0, -|v1|, 1e-1 dst_sel:WORD_1\nv_pk_add_u16 v[0:0], [s1], 2 op_sel:[1,0]\n\
                s_mov_b32 s0, \"é\"@abs32@lo+(1<<2)\ns_waitcnt vmcnt(1)\ns_branch a";
    let mut random = Random(3);
    for line in text.lines().cycle().take(20_000) {
        let damaged = String::from_utf8_lossy(&random.damage(line.as_bytes())).into_owned();
        if let Err(error) = parse(PROCESSOR, &damaged) {
            assert!(damaged.is_char_boundary(error.offset), "{damaged:?}");
        }
    }
    assert!(
        parse(PROCESSOR, &format!("s_nop {}", "(".repeat(100_000)))
            .unwrap_err()
            .message
            .contains("nest")
    );
}
