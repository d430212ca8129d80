//! Memory instructions, and the others that share their encodings.

use super::control::{REAL_TIME_CLOCK, SHADER_CLOCK};
use super::lane_patterns::{rotating_or_fft_lanes, swizzle_lanes};
use super::translator::{Translation, Translator, unsupported};
use crate::state::row::Row;
use crate::state::{BitField, Location, WAVE_NUMBER};
use crate::uop::{
    Addressing, ControlOp, CrossLaneOp, MemoryOp, ModifierOp, Operation, ScalarOp, Source,
    Transfer, VectorOp,
};
use wavekit_isa::{
    Access, Atomic, Element, Faults, Features, Flags, Format, Immediate, Inst, Opcode, Operand,
    Register, Swizzle, Type,
};

impl Translator {
    pub(super) fn memory(&mut self, inst: &Inst) -> Translation {
        let info = self.info(inst);
        let access = match info.access {
            _ if inst.gds => return unsupported("instructions on the global data share"),
            _ if info.has(Flags::FROM_LDS) => return unsupported(info.name),
            Some(Access::Atomic(Atomic::OrderedAdd)) => return unsupported(info.name),
            Some(access) => access,
            None => return self.without_access(inst),
        };
        // A load that bypasses the cache is how a kernel sees other threads' stores.
        if (inst.glc || inst.scc || inst.scope > 0) && matches!(access, Access::Load(_)) {
            self.emit(ControlOp::Fence, []);
        }
        match access {
            _ if info.has(Flags::TO_LDS) => self.load_into_lds(inst, access)?,
            Access::Load(Element::Transposed(bits)) => self.load_transposed(inst, bits)?,
            Access::Load(Element::Formatted) => {
                self.load_formatted(inst, Location::of(inst.dst[0]))?
            }
            Access::Store(Element::Formatted) => self.store_formatted(inst)?,
            Access::Load(Element::Block) => {
                self.access_block(inst, Access::Load(Element::Dwords))?
            }
            Access::Store(Element::Block) => {
                self.access_block(inst, Access::Store(Element::Dwords))?
            }
            _ => self.plain_access(inst, access)?,
        }
        // The further word says whether a page was missing, which here is a fault.
        if inst.tfe && inst.dst[0] != Operand::Off {
            let status = Location::of(inst.dst[0]).plus(inst.dst[0].registers().len() as u16 - 1);
            self.carry(status, VectorOp::MOVE, [Source::Constant(0)]);
        }
        Ok(())
    }

    /// Adds a micro-op that takes the data of an access to or from a temporary.
    pub(super) fn carry(
        &mut self,
        result: Location,
        operation: impl Into<Operation>,
        sources: impl IntoIterator<Item = Source>,
    ) {
        self.emit_to(result, operation, sources).carries_memory_data = true;
    }

    /// Adds the access at the instruction's addresses.
    pub(super) fn access(&mut self, inst: &Inst, transfer: Transfer) -> Translation {
        let (addressing, sources) = self.addressing(inst)?;
        self.emit(
            MemoryOp {
                addressing,
                offset: inst.offset,
                transfer,
            },
            sources,
        );
        Ok(())
    }

    fn plain_access(&mut self, inst: &Inst, access: Access) -> Translation {
        let info = self.info(inst);
        let mut transfer = transfer(inst, access);
        // An access to half a register goes through a temporary.
        let half = info
            .has(Flags::D16_LOW | Flags::D16_HIGH)
            .then(|| BitField::half(info.has(Flags::D16_HIGH)));
        match half {
            Some(half) if transfer.writes() => {
                transfer.data = [self
                    .then(ModifierOp::Extract(half), [Source::row(transfer.data[0])])
                    .index(); 2];
                self.last_uop().carries_memory_data = true;
            }
            Some(_) => transfer.result = Some(self.temporary().index()),
            None => {}
        }
        if info.has(Flags::READS_M0) && self.has(Features::LDS_LIMIT_IN_M0) {
            let offset = if info.has(Flags::TWO_ADDRESSES) {
                0
            } else {
                inst.offset as u32
            };
            self.emit(
                ControlOp::CheckLdsLimit { offset },
                [Source::of(inst.src[0])],
            );
        }
        if info.has(Flags::TWO_ADDRESSES) {
            self.two_addresses(inst, transfer);
            return Ok(());
        }
        self.access(inst, transfer)?;
        if let Some((half, loaded)) = half.zip(transfer.result) {
            self.load_half(inst, half, Location::Row(loaded));
        }
        Ok(())
    }

    /// Moves the registers of a block that M0 has a bit for. Each is an access of its own, which has
    /// no active lanes if its bit is clear.
    fn access_block(&mut self, inst: &Inst, access: Access) -> Translation {
        let whole = transfer(inst, access);
        let (addressing, mut sources) = self.addressing(inst)?;
        let exec = Location::Scalar(Register::EXEC.0);
        let saved = self.temporary_scalar();
        let is_chosen = self.temporary_scalar();
        self.emit_to(saved, ScalarOp::MOVE_64, [exec.into()]);
        // A load may overwrite its own address.
        if let address @ Source::Register(Location::Row(_)) = &mut sources[0] {
            *address = self.then(VectorOp::MOVE_64, [address.clone()]).into();
        }
        for (word, (skipped, transfer)) in (0..).zip(whole.pieces()) {
            self.emit_to(
                is_chosen,
                ScalarOp::Extract(BitField::new(word, 1)),
                [Source::of(Operand::M0)],
            );
            for half in 0..2 {
                let factors = [saved.plus(half), is_chosen].map(Source::from);
                self.emit_to(exec.plus(half), ScalarOp::Alu(Opcode::s_mul_i32), factors);
            }
            let offset = inst.offset + skipped as i32;
            self.emit(
                MemoryOp {
                    addressing,
                    offset,
                    transfer,
                },
                sources.clone(),
            );
        }
        self.emit_to(exec, ScalarOp::MOVE_64, [saved.into()]);
        Ok(())
    }

    /// Puts what was loaded into one half of the result.
    pub(super) fn load_half(&mut self, inst: &Inst, half: BitField, loaded: Location) {
        let result = Location::of(inst.dst[0]);
        // Error correction covers whole words, so with it a load writes all of its register.
        let other_half = if self.machine.has_sramecc {
            Source::Constant(0)
        } else {
            result.into()
        };
        self.carry(
            result,
            ModifierOp::Insert(half),
            [loaded.into(), other_half],
        );
    }

    fn addressing(&mut self, inst: &Inst) -> Translation<(Addressing, Vec<Source>)> {
        let address = inst.source_of_type(Type::Address);
        let base = inst.source_of_type(Type::Base);
        let descriptor = Source::of(inst.source_of_type(Type::Resource));
        let offset = self.scalar_source(inst.source_of_type(Type::Offset), Type::B32)?;
        let vector = if address == Operand::Off {
            Source::Constant(0)
        } else {
            Source::of(address)
        };
        let processor = self.machine.dialect.processor;
        Ok(match inst.opcode.info().format {
            Format::Smem if self.info(inst).has(Flags::SCALAR_SCRATCH) => {
                return unsupported(inst.opcode);
            }
            Format::Smem if base == Operand::Off => {
                (Addressing::ScalarFromBuffer, vec![descriptor, offset])
            }
            Format::Smem => (Addressing::ScalarFromBase, vec![Source::of(base), offset]),
            Format::Ds if address == Operand::Off => {
                (Addressing::Lds, vec![self.lds_address_in_m0(4)])
            }
            Format::Ds => (Addressing::Lds, vec![vector]),
            format if format.is_buffer() && inst.addr64 => {
                if self.formatting(inst)?.is_some() {
                    return unsupported("formatted accesses with `addr64`");
                }
                let address = self.then(VectorOp::AddBufferBase, [vector, descriptor, offset]);
                (Addressing::Global, vec![address.into()])
            }
            format if format.is_buffer() => {
                let is_indexed = inst.idxen;
                let vector = if is_indexed && !inst.offen {
                    self.then(VectorOp::ZeroExtend, [vector]).into()
                } else {
                    vector
                };
                let addressing = match self.formatting(inst)? {
                    Some(formatting) => Addressing::FormattedBuffer {
                        formatting,
                        is_indexed,
                    },
                    None if is_indexed => Addressing::IndexedBuffer(processor),
                    None => Addressing::Buffer(processor),
                };
                (addressing, vec![vector, descriptor, offset])
            }
            Format::Scratch => (Addressing::Scratch, vec![vector, offset]),
            // The `addtid` forms.
            Format::Global if address == Operand::Off => {
                let offsets = Source::Table(Row::from_fn(|lane| 4 * lane as u32).into());
                let base = self.scalar_source(base, Type::B64)?;
                (Addressing::GlobalFromBase, vec![offsets, base])
            }
            Format::Global if base != Operand::Off => {
                (Addressing::GlobalFromBase, vec![vector, Source::of(base)])
            }
            Format::Flat => (Addressing::Flat, vec![vector]),
            _ => (Addressing::Global, vec![vector]),
        })
    }

    pub(super) fn lds_address_in_m0(&mut self, lane_stride: u32) -> Source {
        let size = self.machine.dialect.processor.lds_size();
        let field = BitField::new(0, size.next_power_of_two().ilog2().max(16));
        self.then(
            VectorOp::LdsAddress { field, lane_stride },
            [Source::of(Operand::M0)],
        )
        .into()
    }

    pub(super) fn access_lds(&mut self, address: Source, offset: i32, transfer: Transfer) {
        self.emit(
            MemoryOp {
                addressing: Addressing::Lds,
                offset,
                transfer,
            },
            [address],
        );
    }

    /// `ds_read2`, `ds_write2` and `ds_wrxchg2`.
    fn two_addresses(&mut self, inst: &Inst, whole: Transfer) {
        let words = inst.dst[0]
            .registers()
            .len()
            .max(2 * inst.data()[0].registers().len()) as u8
            / 2;
        let elements_in_unit = if inst.opcode.info().has(Flags::STRIDE_64) {
            64
        } else {
            1
        };
        let unit = 4 * i32::from(words) * elements_in_unit;
        let offsets = [inst.offset * unit, i32::from(inst.offset1) * unit];
        let address = Source::of(inst.src[0]);
        // A load of two words is one access with a stride.
        if words == 1
            && !whole.writes()
            && let Ok(stride) = u32::try_from(offsets[1] - offsets[0])
        {
            return self.access_lds(address, offsets[0], Transfer { stride, ..whole });
        }
        // The first result is held back, since it may overwrite what the second access needs.
        let held = whole.result.map(|_| self.temporary().index());
        let results = [held, whole.result.map(|first| first + u16::from(words))];
        for ((offset, data), result) in offsets.into_iter().zip(inst.data()).zip(results) {
            let data = [Location::of(data).index(); 2];
            self.access_lds(
                address.clone(),
                offset,
                Transfer {
                    words,
                    result,
                    data,
                    ..whole
                },
            );
        }
        if let Some((held, first)) = held.zip(whole.result) {
            for word in 0..u16::from(words) {
                self.carry(
                    Location::Row(first + word),
                    VectorOp::MOVE,
                    [Source::row(held + word)],
                );
            }
        }
    }

    fn without_access(&mut self, inst: &Inst) -> Translation {
        use Opcode::*;
        let result = Location::of(inst.dst[0]);
        let [first, second, ..] = inst.src.map(Source::of);
        let offset = inst.offset as u32;
        let is_split = self
            .machine
            .dialect
            .processor
            .has_fault(Faults::HALF_WAVE_PERMUTE);
        let reach = if is_split {
            32
        } else {
            self.machine.dialect.wave_size
        };
        match inst.opcode {
            // It serves only the work-group, whose waves share a thread.
            buffer_gl0_inv => {}
            _ if self
                .info(inst)
                .has(Flags::INVALIDATES_CACHE | Flags::WRITES_BACK_CACHE) =>
            {
                self.emit(ControlOp::Fence, []);
            }
            // There are no caches to prepare.
            _ if self.info(inst).immediate == Some(Immediate::PrefetchLength) => {}
            ds_nop | s_dcache_discard | s_dcache_discard_x2 | s_atc_probe | s_atc_probe_buffer => {}
            s_get_waveid_in_workgroup => {
                _ = self.emit_to(result, ScalarOp::MOVE_32, [Source::scalar(WAVE_NUMBER)])
            }
            s_memtime => _ = self.emit_to(result, SHADER_CLOCK, []),
            s_memrealtime => _ = self.emit_to(result, REAL_TIME_CLOCK, []),
            ds_permute_b32 => {
                _ = self.emit_to(
                    result,
                    CrossLaneOp::ForwardPermute { offset, reach },
                    [second, first],
                )
            }
            ds_bpermute_b32 | ds_bpermute_fi_b32 => {
                let reads_inactive = inst.opcode == ds_bpermute_fi_b32;
                self.emit_to(
                    result,
                    CrossLaneOp::BackwardPermute {
                        offset,
                        reach,
                        reads_inactive,
                    },
                    [second, first],
                );
            }
            ds_swizzle_b32 => {
                let pattern = inst.offset as u16;
                let lanes = Swizzle::from_offset(pattern).map(swizzle_lanes);
                let Some(lanes) = lanes.or_else(|| rotating_or_fft_lanes(pattern)) else {
                    return unsupported("this pattern of ds_swizzle_b32");
                };
                let shuffle = CrossLaneOp::Shuffle {
                    reads_inactive: false,
                    writes_zeros: true,
                    enabled: u64::MAX,
                };
                self.emit_to(result, shuffle, [first, Source::Table(lanes.into())]);
            }
            ds_append => self.count_lanes(inst, Atomic::Add),
            ds_consume => self.count_lanes(inst, Atomic::Sub),
            _ => return unsupported(self.info(inst).name),
        }
        Ok(())
    }

    /// Every lane counts itself in one word of LDS, and all get what the first one found.
    fn count_lanes(&mut self, inst: &Inst, operation: Atomic) {
        let address = self.lds_address_in_m0(0);
        let one = self.then(VectorOp::MOVE, [Source::Constant(1)]);
        let found = self.temporary();
        let access = Access::Atomic(operation);
        let transfer = Transfer {
            access,
            words: 1,
            stride: 4,
            result: Some(found.index()),
            data: [one.index(); 2],
        };
        self.access_lds(address, inst.offset, transfer);
        let first = self.temporary_scalar();
        self.emit_to(first, CrossLaneOp::ReadFirstLane, [found.into()]);
        self.emit_to(
            Location::of(inst.dst[0]),
            VectorOp::Broadcast { is_pair: false },
            [first.into()],
        );
    }
}

fn transfer(inst: &Inst, access: Access) -> Transfer {
    let info = inst.opcode.info();
    let index = |operand: Operand| Location::of(operand).index();
    let [first, second] = inst.data();
    let words = info
        .results()
        .first()
        .map_or(first.registers().len() as u8, |ty| ty.dwords(64));
    let is_compare_swap = matches!(
        access,
        Access::Atomic(Atomic::CompareSwap | Atomic::CompareSwapFloat)
    );
    let data = if is_compare_swap && info.format != Format::Ds {
        // The expected value is the second half of the one data operand.
        [index(first), index(first) + u16::from(words)]
    } else if is_compare_swap && !info.has(Flags::NEW_VALUE_FIRST) {
        [second, first].map(index)
    } else if second == Operand::Off {
        [first, first].map(index)
    } else {
        [first, second].map(index)
    };
    let result = (inst.dst[0] != Operand::Off).then(|| index(inst.dst[0]));
    Transfer {
        access,
        words,
        stride: 4,
        result,
        data,
    }
}
