//! Memory instructions, and the permutes that share an encoding with LDS.

use super::scalar::FENCE;
use super::{Step, Translated, index, table, unsupported};
use crate::access::{self, Transfer};
use crate::alu::{cross_lane, integer, modifiers};
use crate::lanes::{LaneIndex, Row, Uniform, rare};
use crate::op::{Flow, Routine, Source, plain};
use std::sync::LazyLock;
use std::time::Instant;
use wavekit_isa::{
    Access, Atomic, Element, Flags, Format, Generation, Inst, Opcode, Operand, Register, Select, Swizzle, Type,
};

/// Reads a clock that ticks every `parameter` nanoseconds.
pub const READ_CLOCK: Routine = plain!(|wave, op, _| {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    wave.set_pair(op.dst, START.elapsed().as_nanos() as u64 / op.parameter);
    Flow::Next
});

impl Step<'_> {
    pub(super) fn memory(&mut self, inst: &Inst) -> Translated {
        let info = self.info(inst);
        let access = match info.access {
            _ if inst.gds => return unsupported("instructions on the global data share"),
            Some(Access::Load(Element::Formatted) | Access::Store(Element::Formatted)) => {
                return unsupported(info.name);
            }
            Some(access) => access,
            None => return self.without_access(inst),
        };
        let mut transfer = transfer(inst, access);
        let is_half = info.has(Flags::D16_LOW | Flags::D16_HIGH);
        let half = modifiers::part(if info.has(Flags::D16_HIGH) { Select::Word1 } else { Select::Word0 });
        if is_half && transfer.writes() {
            transfer.data[0] = self.then(modifiers::EXTRACT, [Source::at(transfer.data[0])], half).index;
            self.code.ops.last_mut().into_iter().for_each(|op| op.moves_data = true);
        } else if is_half {
            transfer.result = Some(self.temporary());
        }
        // A load that bypasses the cache is how a kernel sees other threads' stores.
        if (inst.glc || inst.scc || inst.scope > 0) && !transfer.writes() {
            self.emit(FENCE, []);
        }
        if info.has(Flags::READS_M0) && self.dialect.generation() < Generation::Gfx9 {
            let offset = if info.has(Flags::TWO_ADDRESSES) { 0 } else { inst.offset as u64 };
            self.emit(access::CHECK_LDS_LIMIT, [Source::at(index(inst.src[0]))]).parameter = offset;
        }
        if info.has(Flags::TWO_ADDRESSES) {
            self.two_addresses(inst, transfer);
            return Ok(());
        }
        let (routine, sources) = self.addressing(inst, &transfer)?;
        self.access(routine, sources, inst.offset, transfer);
        if let (true, Some(loaded)) = (is_half, transfer.result) {
            let dst = index(inst.dst[0]);
            // Error correction covers whole words, so with it a load writes all of its register.
            let other_half = if self.setting.has_sramecc { self.vector_constant(0) } else { Source::at(dst) };
            let op = self.emit(modifiers::INSERT, [Source::at(loaded), other_half]);
            (op.dst, op.parameter, op.moves_data) = (dst, half, true);
        }
        Ok(())
    }

    fn access(&mut self, routine: Routine, sources: Vec<Source>, offset: i32, transfer: Transfer) {
        let op = self.emit(routine, sources);
        (op.parameter, op.transfer) = (i64::from(offset) as u64, transfer);
    }

    fn has_shortcut(&self, transfer: &Transfer) -> bool {
        transfer.is_of_words() && !self.setting.is_watched
    }

    /// The routines for LDS, for a flat address and for one with a scalar base.
    fn routines(&self, transfer: &Transfer) -> [Routine; 3] {
        match self.has_shortcut(transfer) {
            true => [access::runs::LDS, access::runs::FLAT, access::runs::GLOBAL_FROM_BASE],
            false => [access::LDS, access::FLAT, access::GLOBAL_FROM_BASE],
        }
    }

    fn addressing(&mut self, inst: &Inst, transfer: &Transfer) -> Translated<(Routine, Vec<Source>)> {
        let [lds, flat, from_base] = self.routines(transfer);
        let [address, base, resource] = [Type::Address, Type::Base, Type::Resource].map(|ty| inst.source_of_type(ty));
        let offset = self.scalar_source(inst.source_of_type(Type::Offset), Type::B32)?;
        let vector = if address == Operand::Off { self.vector_constant(0) } else { Source::at(index(address)) };
        let at = |operand| Source::at(index(operand));
        Ok(match inst.opcode.info().format {
            Format::Smem if inst.opcode.name().starts_with("s_scratch") => return unsupported(inst.opcode),
            Format::Smem if base == Operand::Off => (access::scalar::FROM_BUFFER, vec![at(resource), offset]),
            Format::Smem => {
                let is_short = self.has_shortcut(transfer) && !transfer.writes();
                let short = access::scalar::short_load(transfer.words).filter(|_| is_short);
                (short.unwrap_or(access::scalar::FROM_BASE), vec![at(base), offset])
            }
            Format::Ds if address == Operand::Off => {
                let dst = self.temporary();
                let own_word = rare!(|m0: Uniform<u32>, lane: LaneIndex| (m0.0 & 0xffff) + 4 * lane.0);
                self.emit(own_word, [Source::at(Register::M0.0)]).dst = dst;
                (lds, vec![Source::at(dst)])
            }
            Format::Ds => (lds, vec![vector]),
            Format::Mubuf if inst.addr64 => {
                let address = self.then(access::ADD_BASE, [vector, at(resource), offset], 0);
                (flat, vec![address, Source::constant(0)])
            }
            Format::Global if address == Operand::Off => return unsupported(self.info(inst).name),
            Format::Mubuf if inst.idxen => {
                let zero_extended = rare!(|index: u32| u64::from(index));
                let both = if inst.offen { vector } else { self.then(zero_extended, [vector], 0) };
                (access::INDEXED_BUFFER, vec![both, at(resource), offset])
            }
            Format::Mubuf => (access::BUFFER, vec![vector, at(resource), offset]),
            Format::Scratch => (access::SCRATCH, vec![vector, offset]),
            Format::Global if base != Operand::Off => (from_base, vec![vector, at(base)]),
            format => (flat, vec![vector, Source::constant((format == Format::Flat).into())]),
        })
    }

    /// `ds_read2`, `ds_write2` and `ds_wrxchg2`.
    fn two_addresses(&mut self, inst: &Inst, whole: Transfer) {
        let words = inst.dst[0].registers().len().max(2 * inst.data()[0].registers().len()) as u8 / 2;
        let unit = 4 * i32::from(words) * if inst.opcode.info().has(Flags::STRIDE_64) { 64 } else { 1 };
        let (offsets, address) = ([inst.offset * unit, i32::from(inst.offset1) * unit], Source::at(index(inst.src[0])));
        let [lds, ..] = self.routines(&whole);
        if let (1, false, Ok(stride)) = (words, whole.writes(), u32::try_from(offsets[1] - offsets[0])) {
            return self.access(lds, vec![address], offsets[0], Transfer { stride, ..whole });
        }
        // The first result is held back, since it may overwrite what the second access needs.
        let held = whole.result.map(|_| self.temporary());
        let results = [held, whole.result.map(|first| first + u16::from(words))];
        for ((offset, data), result) in offsets.into_iter().zip(inst.data()).zip(results) {
            let transfer = Transfer { words, result, data: [index(data); 2], ..whole };
            self.access(lds, vec![address.clone()], offset, transfer);
        }
        if let Some((held, first)) = held.zip(whole.result) {
            for word in 0..u16::from(words) {
                let op = self.emit(integer::MOVE, [Source::at(held + word)]);
                (op.dst, op.moves_data) = (first + word, true);
            }
        }
    }

    fn without_access(&mut self, inst: &Inst) -> Translated {
        use Opcode::*;
        let (dst, [first, second, ..]) = (index(inst.dst[0]), inst.src.map(|operand| Source::at(index(operand))));
        // In GFX10 and GFX11 the halves of a wave of 64 cannot reach each other.
        let is_split = matches!(self.dialect.generation(), Generation::Gfx10 | Generation::Gfx11);
        let reach = Source::constant(if is_split { 32 } else { self.dialect.wave_size.into() });
        let (routine, sources, parameter) = match inst.opcode {
            buffer_wbinvl1 | buffer_wbinvl1_vol | buffer_wbinvl1_sc | buffer_wbl2 | buffer_invl2 | buffer_inv
            | buffer_gl0_inv | buffer_gl1_inv | global_inv | global_wb | global_wbinv | s_dcache_inv
            | s_dcache_inv_vol | s_dcache_wb | s_dcache_wb_vol | s_gl1_inv => (FENCE, vec![], 0),
            ds_nop | s_dcache_discard | s_dcache_discard_x2 => return Ok(()),
            s_memtime => (READ_CLOCK, vec![], 1),
            s_memrealtime => (READ_CLOCK, vec![], 10),
            ds_permute_b32 => (cross_lane::FORWARD_PERMUTE, vec![second, first, reach], inst.offset as u64),
            ds_bpermute_b32 => (cross_lane::BACKWARD_PERMUTE, vec![second, first, reach], inst.offset as u64),
            ds_bpermute_fi_b32 => (cross_lane::BACKWARD_PERMUTE_ANY, vec![second, first, reach], inst.offset as u64),
            ds_swizzle_b32 => match Swizzle::from_offset(inst.offset as u16) {
                Some(swizzle) => (cross_lane::SHUFFLE, vec![first, table(cross_lane::swizzle_lanes(swizzle))], 0),
                None => return unsupported("the rotating and FFT patterns of ds_swizzle_b32"),
            },
            ds_append | ds_consume => {
                self.count_lanes(inst);
                return Ok(());
            }
            _ => return unsupported(self.info(inst).name),
        };
        let mask_dst = self.temporary_scalar();
        let op = self.emit(routine, sources);
        (op.dst, op.mask_dst, op.parameter) = (dst, mask_dst, parameter);
        Ok(())
    }

    /// `ds_append` and `ds_consume`: every lane counts itself, and all get what the first one found.
    fn count_lanes(&mut self, inst: &Inst) {
        let [address, one, found] = [(); 3].map(|()| self.temporary());
        self.emit(rare!(|m0: Uniform<u32>| m0.0 & 0xffff), [Source::at(Register::M0.0)]).dst = address;
        self.emit(integer::MOVE, [table(Row::splat(1))]).dst = one;
        let access = Access::Atomic(if inst.opcode == Opcode::ds_append { Atomic::Add } else { Atomic::Sub });
        let transfer = Transfer { access, words: 1, result: Some(found), data: [one; 2], ..Transfer::NONE };
        self.access(access::LDS, vec![Source::at(address)], inst.offset, transfer);
        let first = self.temporary_scalar();
        self.emit(cross_lane::READ_FIRST_LANE, [Source::at(found)]).dst = first;
        self.emit(modifiers::BROADCAST_32, [Source::at(first)]).dst = index(inst.dst[0]);
    }
}

fn transfer(inst: &Inst, access: Access) -> Transfer {
    let info = inst.opcode.info();
    let [first, second] = inst.data();
    let words = info.results().first().map_or(first.registers().len() as u8, |ty| ty.dwords(64));
    let data = match access {
        // In LDS the expected value comes first, until GFX11. Elsewhere it is the second half of the one data operand.
        Access::Atomic(Atomic::CompareSwap | Atomic::CompareSwapFloat) if info.format == Format::Ds => {
            if info.has(Flags::NEW_VALUE_FIRST) { [first, second] } else { [second, first] }.map(index)
        }
        Access::Atomic(Atomic::CompareSwap | Atomic::CompareSwapFloat) => {
            [index(first), index(first) + u16::from(words)]
        }
        _ => [index(first), index(if second == Operand::Off { first } else { second })],
    };
    Transfer { access, words, stride: 4, result: (inst.dst[0] != Operand::Off).then(|| index(inst.dst[0])), data }
}
