//! Which modifiers an instruction may have, and their ranges.

use super::Rule;
use crate::bits::has_bit;
use crate::layout::{self, Layout};
use crate::{
    Access, Atomic, BufferFormat, Dialect, Dpp, DppControl, Faults, Flags, Form, Format,
    Generation, Immediate, Info, Inst, InstructionSet, Omod,
};
use crate::{Operand, Register, Select, Type, Unused};

type Checked = Result<(), (&'static str, Rule)>;

fn forbid(name: &'static str, is_broken: bool) -> Checked {
    if is_broken {
        Err((name, Rule::NotAllowed))
    } else {
        Ok(())
    }
}

fn at_most(name: &'static str, value: u8, most: u8) -> Checked {
    if value > most {
        Err((name, Rule::Range(0, most.into())))
    } else {
        Ok(())
    }
}

fn has_vector_modifiers(inst: &Inst) -> bool {
    let bits = inst.neg | inst.neg_hi | inst.abs | inst.op_sel | inst.op_sel_hi;
    bits != 0 || inst.clamp || inst.omod != Omod::None
}

pub(super) fn check_vector_modifiers(dialect: Dialect, inst: &Inst, info: &Info) -> Checked {
    // Only these can be wrong for what they lack.
    let is_particular = info.has(Flags::DOT) || info.half_registers() != 0;
    if matches!(inst.form, Form::Base | Form::Vop3) && !has_vector_modifiers(inst) && !is_particular
    {
        return Ok(());
    }
    let format = info.format;
    let is_vop3 = inst.is_vop3(info);
    let is_sdwa = matches!(inst.form, Form::Sdwa(_));
    let is_dpp16 =
        matches!(inst.form, Form::Dpp(dpp) if !matches!(dpp.control, DppControl::Eight(_)));
    let only_if = |allowed: bool, bits: u8| if allowed { bits } else { 0 };
    // In SDWA, a pair of halves takes the modifiers of an integer.
    let is_float_sdwa = is_sdwa && info.sources().first() != Some(&Type::PackedF16);
    let negatable = only_if(
        is_vop3 || is_float_sdwa || is_dpp16,
        info.negatable_sources(),
    );
    let sources = (1 << info.sources().len()) - 1;

    // The carry of a VOP3 instruction takes the place of its `abs` bits.
    let has_abs = !(info.is_packed() || is_vop3 && info.results().len() == 2);
    forbid("neg", inst.neg & !negatable != 0)?;
    forbid("abs", inst.abs & !only_if(has_abs, negatable) != 0)?;
    forbid(
        "neg_hi",
        inst.neg_hi & !only_if(info.is_packed(), negatable) != 0,
    )?;
    forbid("op_sel_hi", inst.op_sel_hi & !info.op_sel_hi_sources() != 0)?;
    forbid(
        "op_sel",
        inst.op_sel
            & !if is_vop3 {
                info.op_sel_operands()
            } else {
                info.half_registers()
            }
            != 0,
    )?;
    if format == Format::Vop3p && info.is_sparse() {
        at_most(
            "index_key",
            inst.op_sel,
            info.index_sets(dialect.wave_size) - 1,
        )?;
    }
    if info.has(Flags::DOT) && dialect.processor.has_fault(Faults::DOT_OP_SEL) {
        forbid("op_sel", inst.op_sel != 0)?;
        forbid("op_sel_hi", inst.op_sel_hi != info.op_sel_hi_sources())?;
    }
    let half_registers = info.half_registers();
    for (index, operand) in inst.src[..3].iter().chain(&inst.dst[..1]).enumerate() {
        // The one-word forms choose a half by the top bit of the register's number.
        if !is_vop3 && has_bit(half_registers, index) {
            forbid(
                "op_sel",
                inst.selects_high_half(index) && !operand.is_vector(),
            )?;
            forbid(
                "a half of v128 or above",
                operand.registers().end > Register::vgpr(128).0,
            )?;
        }
    }
    forbid(
        "clamp",
        inst.clamp
            && !(is_sdwa && format != Format::Vopc
                || is_vop3 && format != Format::Mfma && info.takes_clamp()),
    )?;
    let has_omod = is_vop3 || is_sdwa && info.generation() > Generation::Gfx8;
    forbid(
        "omod",
        inst.omod != Omod::None && !(has_omod && info.takes_omod()),
    )?;
    const SDWA_SOURCES: u8 = 0b11;
    match inst.form {
        Form::Sdwa(sdwa)
            if info.selects_only_source()
                && (sdwa.dst_sel, sdwa.dst_unused) != (Select::Dword, Unused::Preserve) =>
        {
            forbid("dst_sel", true)
        }
        Form::Sdwa(sdwa) => {
            // Only an integer has a sign to extend, and a pair of floats is not negatable either.
            let has_float_pairs = info.results() == [Type::PackedF16];
            let integers = if has_float_pairs {
                0
            } else {
                sources & !negatable
            };
            forbid("sext", sdwa.sext & !(integers & SDWA_SOURCES) != 0)
        }
        Form::Dpp(dpp) => check_dpp(dpp, info),
        _ => Ok(()),
    }
}

fn check_dpp(dpp: Dpp, info: &Info) -> Checked {
    use DppControl::*;
    let is_rdna = info.generation() >= Generation::Gfx10;
    let exists = match dpp.control {
        RowShare(_) => is_rdna || info.set.has_unified_registers(),
        _ if !info.has_narrow_operands() => false,
        WaveShl | WaveRol | WaveShr | WaveRor | RowBcast15 | RowBcast31 => !is_rdna,
        RowXmask(_) | Eight(_) => is_rdna,
        _ => true,
    };
    forbid("this DPP control", !exists)?;
    forbid("fi", dpp.fetch_inactive && !is_rdna)?;
    if let Eight(_) = dpp.control {
        return forbid(
            "a mask or bound_ctrl",
            (dpp.row_mask, dpp.bank_mask, dpp.bound_ctrl) != (15, 15, false),
        );
    }
    dpp.control
        .code()
        .ok_or(("row shift", Rule::Range(1, 15)))?;
    at_most("row_mask", dpp.row_mask, 15).and(at_most("bank_mask", dpp.bank_mask, 15))
}

fn check_broadcast(inst: &Inst, info: &Info) -> Checked {
    let [_, abid, blgp] = inst.broadcast;
    forbid("abid", abid != 0 && info.has(Flags::CHOOSES_FACTORS))?;
    forbid("blgp", blgp != 0 && info.is_sparse())?;
    let limits = [("cbsz", 7), ("abid", 15), ("blgp", 7)];
    for ((name, most), value) in limits.into_iter().zip(inst.broadcast) {
        forbid(name, value != 0 && info.format != Format::Mfma)?;
        at_most(name, value, most)?;
    }
    Ok(())
}

pub(super) fn check_other_modifiers(inst: &Inst, info: &Info) -> Checked {
    let format = info.format;
    forbid("simm16", inst.simm16 != 0 && info.immediate.is_none())?;
    match (info.immediate, format) {
        (Some(Immediate::IndexMode), _) if inst.simm16 > 15 => {
            return Err(("gpr_idx", Rule::Range(0, 15)));
        }
        (_, Format::Sop1) if inst.simm16 > 255 => return Err(("sendmsg", Rule::Range(0, 255))),
        (immediate, Format::Smem) => {
            let most = (1 << layout::scalar_memory_immediate(immediate).width()) - 1;
            if i32::from(inst.simm16) > most {
                return Err(("the immediate", Rule::Range(0, most)));
            }
        }
        _ => {}
    }
    forbid(
        "bitop3",
        inst.truth_table != 0 && !info.has(Flags::TRUTH_TABLE),
    )?;
    forbid("format", inst.format != 0 && format != Format::TypedBuffer)?;
    at_most("format", inst.format, BufferFormat::LAST_CODE)?;
    if inst.broadcast != [0; 3] {
        check_broadcast(inst, info)?;
    }
    if !format.is_vector_alu() && has_vector_modifiers(inst) {
        let bits = [
            inst.neg,
            inst.abs,
            inst.neg_hi,
            inst.op_sel,
            inst.op_sel_hi,
            inst.clamp.into(),
            inst.omod as u8,
        ];
        let names = [
            "neg",
            "abs",
            "neg_hi",
            "op_sel",
            "op_sel_hi",
            "clamp",
            "omod",
        ];
        names
            .into_iter()
            .zip(bits)
            .try_for_each(|(name, bits)| forbid(name, bits != 0))?;
    }

    let flags = [
        inst.glc,
        inst.slc,
        inst.dlc,
        inst.scc,
        inst.scope != 0,
        inst.offen,
        inst.idxen,
        inst.addr64,
        inst.gds,
        inst.tfe,
    ];
    if flags != [false; _] {
        let layout = Layout::of(info.set, format);
        let accesses = info.access.is_some();
        let has_address = info.sources().contains(&Type::Address);
        let has_policy = accesses || info.has(Flags::CACHE_POLICY);
        let is_float_atomic = matches!(
            info.access,
            Some(Access::Atomic(Atomic::AddFloat | Atomic::AddHalves))
        );
        let keeps_zero = format == Format::Smem && info.generation() == Generation::Gfx9;
        let allowed = [
            (
                "glc",
                has_policy
                    && layout.glc.exists()
                    && !(is_float_atomic && info.set == InstructionSet::Gfx908),
            ),
            ("slc", accesses && layout.slc.exists()),
            (
                "dlc",
                accesses
                    && layout.dlc.exists()
                    && !(info.returns_with_glc() && info.generation() == Generation::Gfx10),
            ),
            ("scc", has_policy && layout.scc.exists()),
            (
                "scope",
                has_policy && layout.scope.exists() && inst.scope < 4,
            ),
            ("offen", has_address && layout.offen.exists() || keeps_zero),
            ("idxen", has_address && layout.idxen.exists()),
            (
                "addr64",
                has_address && layout.addr64.exists() && !inst.offen && !inst.idxen,
            ),
            ("gds", layout.gds.exists()),
            (
                "tfe",
                layout.tfe.exists()
                    && matches!(info.access, Some(Access::Load(_)))
                    && !info.has(Flags::TO_LDS),
            ),
        ];
        allowed
            .into_iter()
            .zip(flags)
            .try_for_each(|((name, is_allowed), is_set)| forbid(name, is_set && !is_allowed))?;
    }
    forbid(
        "offset1",
        inst.offset1 != 0 && !info.has(Flags::TWO_ADDRESSES),
    )?;
    if format == Format::Smem && info.generation() < Generation::Gfx9 && inst.offset != 0 {
        forbid("offset", inst.source_of_type(Type::Offset) != Operand::Off)?;
        if info.generation() < Generation::Gfx8 && inst.offset % 4 != 0 {
            return Err(("offset", Rule::MustBe("a whole number of words")));
        }
    }
    match inst.offset {
        0 => Ok(()),
        offset => match info.offset_range() {
            range if range.contains(&offset) => Ok(()),
            range if *range.end() == 0 => forbid("offset", true),
            range => Err(("offset", Rule::Range(*range.start(), *range.end()))),
        },
    }
}
