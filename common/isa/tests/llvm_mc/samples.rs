//! Instructions for every row, in every form and with random operands and modifiers.

use wavekit_isa::*;
use wavekit_testkit::Random;

const VARIANTS_PER_FORM: usize = 3;

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

fn operand(random: &mut Random, dialect: Dialect, ty: Type) -> Operand {
    let count = if ty == Type::Address {
        1 + random.below(2) as u8
    } else {
        ty.dwords(dialect.wave_size)
    };
    match random.below(14) {
        0 => Operand::Off,
        1 => Operand::register(Register::VCC, count),
        2 if count == 1
            && !matches!(ty, Type::Offset | Type::B32 | Type::Scalar32 | Type::Mask) =>
        {
            Operand::M0
        }
        2 if matches!(ty, Type::F32 | Type::F64) => Operand::register(Register::NULL, count),
        3 => Operand::Inline(Inline::integer(random.below(81) as i64 - 16).unwrap()),
        4 if ty.is_float() => {
            let one = if ty == Type::F64 {
                1f64.to_bits()
            } else {
                pick(random, &[0x3f80_0000, 0x3118, 0xc400])
            };
            Operand::constant(one, ty).unwrap()
        }
        4 | 5 => Operand::Literal(0x1234),
        6..9 => Operand::sgpr(random.below(86) as u16 & pick(random, &[!0, !1, !3]), count),
        9 | 10 => Operand::register(
            Register(Register::A0.0 + 2 * random.below(110) as u16),
            count,
        ),
        _ => Operand::vgpr(random.below(220) as u16, count),
    }
}

fn forms(random: &mut Random, info: &Info) -> Vec<Form> {
    let mut select = || {
        pick(
            random,
            &[Select::Byte0, Select::Byte3, Select::Word1, Select::Dword],
        )
    };
    let src_sel = [
        select(),
        if info.sources().len() > 1 {
            select()
        } else {
            Select::Dword
        },
    ];
    let mut sdwa = Sdwa {
        src_sel,
        ..Sdwa::default()
    };
    if info.format != Format::Vopc && !info.has(Flags::READS_RESULT) && !info.selects_only_source()
    {
        sdwa.dst_sel = select();
        sdwa.dst_unused = pick(random, &[Unused::Pad, Unused::SignExtend, Unused::Preserve]);
    }
    sdwa.sext =
        random.below(4) as u8 & !info.negatable_sources() & ((1 << info.sources().len()) - 1);
    let dpp = |is_vop3| {
        (
            info.has_dpp_form(is_vop3),
            Form::Dpp(Dpp {
                is_vop3,
                ..Dpp::new(DppControl::RowMirror)
            }),
        )
    };
    let optional = [
        (
            info.has_vop3_form() && !info.sources().is_empty(),
            Form::Vop3,
        ),
        (info.has_sdwa_form(), Form::Sdwa(sdwa)),
        dpp(false),
        dpp(true),
    ];
    [Form::Base]
        .into_iter()
        .chain(
            optional
                .into_iter()
                .filter_map(|(exists, form)| exists.then_some(form)),
        )
        .collect()
}

fn random_dpp(random: &mut Random, is_vop3: bool) -> Dpp {
    use DppControl::*;
    let any = random.bits() as u8;
    let shift = 1 + random.below(15) as u8;
    let rows = [
        QuadPerm(any),
        RowShl(shift),
        RowShr(shift),
        RowRor(shift),
        RowMirror,
        RowHalfMirror,
    ];
    let others = [
        WaveShl,
        WaveRol,
        WaveShr,
        WaveRor,
        RowBcast15,
        RowBcast31,
        RowShare(shift),
        RowXmask(shift),
    ];
    let control = pick(random, &[&rows[..], &others].concat());
    let fetch_inactive = any & 6 == 0;
    match random.below(4) {
        0 => Dpp {
            fetch_inactive,
            is_vop3,
            ..Dpp::new(Eight([any, shift, !any]))
        },
        _ => Dpp {
            control,
            row_mask: any >> 4,
            bank_mask: shift,
            bound_ctrl: any & 1 == 0,
            fetch_inactive,
            is_vop3,
        },
    }
}

/// Changes one field at random, to a value that is often illegal.
fn mutate(random: &mut Random, info: &Info, inst: &mut Inst) {
    let bits = random.bits();
    let is_atomic = matches!(info.access, Some(Access::Atomic(_)));
    match random.below(20) {
        0 => inst.neg = bits as u8 & 7,
        1 => inst.abs = bits as u8 & 7,
        2 => inst.neg_hi = bits as u8 & 7,
        3 => inst.op_sel = bits as u8 & 15,
        4 => inst.op_sel_hi = bits as u8 & 7,
        5 => inst.clamp = true,
        6 => inst.omod = pick(random, &[Omod::Mul2, Omod::Mul4, Omod::Div2]),
        7 if inst.opcode != Opcode::ds_swizzle_b32 => {
            inst.offset = bits as i32 >> pick(random, &[8, 11, 15, 19, 21, 23])
        }
        7 => {
            inst.offset = pick(
                random,
                &[0x80e4, 0x041f, 0x1c1f, 0x0058, 0x1034, 0xe005, 0xc420],
            )
        }
        8 => inst.offset1 = bits as u8,
        9 => inst.glc = true,
        10 => inst.slc = true,
        11 if info.access.is_some() => inst.gds = true,
        // Not every temporal hint has a name.
        12 if info.generation() < Generation::Gfx12 || !(is_atomic || inst.glc && inst.slc) => {
            inst.dlc = true
        }
        13 if !is_atomic => inst.scc = true,
        14 => inst.scope = bits as u8 & 3,
        15 => {
            inst.broadcast = [
                bits as u8 & 3,
                (bits >> 8) as u8 & 15,
                (bits >> 16) as u8 & 7,
            ]
        }
        16 => inst.truth_table = bits as u8,
        17 => inst.format = bits as u8 / 2,
        18 => {
            inst.tfe = true;
            if let Operand::Register { first, .. } = inst.dst[0] {
                inst.dst[0] = Operand::register(first, inst.result_dwords(info, 0, 32));
            }
        }
        _ => {
            inst.simm16 = match info.immediate {
                Some(Immediate::WaitCount) => {
                    WaitCount::from_simm16(info.generation(), bits as u16)
                        .to_simm16(info.generation())
                }
                Some(Immediate::Message) => 1,
                Some(Immediate::HardwareRegister) => {
                    bits as u16 & !63 | pick(random, &[1, 2, 7, 62])
                }
                Some(Immediate::IndexMode) => bits as u16 & 15,
                Some(Immediate::Delay) => bits as u16 & 0x3b7,
                Some(Immediate::Dependencies) => bits as u16 & pick(random, &[0xff1f, 0xffff]),
                _ => bits as u16 >> random.below(16),
            }
        }
    }
    inst.dlc &= info.generation() < Generation::Gfx12 || !(inst.glc && inst.slc);
}

/// Draws operands until the encoder accepts them.
pub fn plain_instruction(
    random: &mut Random,
    dialect: Dialect,
    opcode: Opcode,
    form: Form,
) -> Inst {
    let info = dialect.info_or_general(opcode);
    let mut inst = Inst {
        form,
        simm16: u16::from(info.immediate.is_some()),
        ..Inst::new(opcode, &[], &[])
    };
    for _ in 0..1_000_000 {
        inst.glc = info.returns_with_glc() && (random.below(2) == 0 || info.name.contains("csub"));
        if info.format.is_buffer() && info.access.is_some() {
            [inst.offen, inst.idxen, inst.addr64] = [0; 3].map(|_| random.below(2) == 0);
        }
        if let Form::Dpp(dpp) = form {
            inst.form = Form::Dpp(random_dpp(random, dpp.is_vop3));
        }
        for (slot, &ty) in inst
            .src
            .iter_mut()
            .zip(info.sources())
            .chain(inst.dst.iter_mut().zip(info.results()))
        {
            *slot = operand(random, dialect, ty);
        }
        if info.has(Flags::CHOOSES_FACTORS) {
            let mut choice = || random.below(Number::CHOICES.len()) as u8;
            inst.broadcast = [choice(), 0, choice()];
            for index in 0..2 {
                inst.src[index] =
                    Operand::vgpr(8 * index as u16, inst.source_dwords(info, index, 64));
            }
        }
        if info.name.starts_with("s_waitcnt_") && info.format == Format::Sopk {
            inst.src[0] = Operand::NULL;
        }
        if let (true, Operand::Register { first, .. }) =
            (info.returns_in_data() && inst.glc, inst.src[0])
        {
            inst.dst[0] = Operand::register(first, info.results()[0].dwords(64));
        }
        if encode(dialect, &inst).is_ok() && !llvm_is_stricter(info, &inst) {
            return inst;
        }
    }
    panic!("no operands suit {opcode} as {form:?}")
}

/// Operands that have an encoding but make no sense, which llvm-mc refuses.
fn llvm_is_stricter(info: &Info, inst: &Inst) -> bool {
    let name = inst.opcode.name();
    let wants_registers = [
        "s_setpc",
        "s_rfe_b64",
        "s_movrels",
        "s_cbranch_join",
        "s_cbranch_g_fork",
    ];
    let has_constant = inst
        .sources()
        .iter()
        .any(|source| source.registers().is_empty());
    let result = inst.dst[0].registers();
    let overlaps = inst
        .sources()
        .iter()
        .flat_map(|source| source.registers())
        .any(|source| result.contains(&source));
    (has_constant
        && wants_registers
            .iter()
            .any(|prefix| name.starts_with(prefix)))
        || (name.contains("barrier")
            && info.format == Format::Sop1
            && !matches!(inst.src[0], Operand::Inline(_)))
        || (name.contains("gws") && inst.src[0].registers().start % 2 == 1)
        || (name.contains("div_fmas") && inst.src.contains(&Operand::VCC_LO))
        || (name == "global_atomic_add_f32" && inst.dst[0].is_accumulator())
        || (name == "v_pk_fmac_f16" && has_constant && info.generation() >= Generation::Gfx11)
        || (info.is_scaled_mfma() && !(inst.src[3].is_vector() && inst.src[4].is_vector()))
        || (overlaps && (name.contains("qsad") || info.format == Format::Mfma))
}

/// Each with whether it is the base form without modifiers.
pub fn samples(dialect: Dialect) -> Vec<(Inst, bool)> {
    let mut random = Random(1);
    let mut samples = Vec::new();
    for (opcode, info) in Opcode::ALL
        .iter()
        .filter_map(|&opcode| Some((opcode, dialect.info(opcode)?)))
    {
        for _ in (0..VARIANTS_PER_FORM).filter(|_| !info.has(Flags::OPAQUE)) {
            for form in forms(&mut random, info) {
                let mut inst = plain_instruction(&mut random, dialect, opcode, form);
                samples.push((inst, form == Form::Base));
                for _ in 0..random.below(24) {
                    let mut changed = inst;
                    mutate(&mut random, info, &mut changed);
                    inst = if encode(dialect, &changed).is_ok() {
                        changed
                    } else {
                        inst
                    };
                }
                samples.push((inst, false));
            }
        }
    }
    use Opcode::*;
    let operations = [
        v_fmac_f32,
        v_fmaak_f32,
        v_fmamk_f32,
        v_mul_f32,
        v_add_f32,
        v_sub_f32,
        v_subrev_f32,
        v_mul_legacy_f32,
    ];
    let operations = [
        &operations[..],
        &[
            v_mov_b32,
            v_cndmask_b32,
            v_max_f32,
            v_min_f32,
            v_add_u32,
            v_lshlrev_b32,
            v_and_b32,
        ],
    ]
    .concat();
    for _ in (0..1000).filter(|_| dialect.generation() >= Generation::Gfx11) {
        let [x, y] = [0; 2].map(|_| (pick(&mut random, &operations), Form::Base));
        let [x, y] =
            [x, y].map(|(opcode, form)| plain_instruction(&mut random, dialect, opcode, form));
        // LLVM 22 does not know that GFX12 can read one VGPR for both.
        let shares_source = x
            .src
            .iter()
            .zip(y.src)
            .any(|(&own, other)| own.is_vector() && own == other);
        samples.extend(
            Inst::dual(x, y)
                .filter(|_| !shares_source)
                .filter(|pair| encode(dialect, pair).is_ok())
                .map(|pair| (pair, false)),
        );
    }
    samples
}
