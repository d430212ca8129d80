//! Memory instructions, and the others that share their encodings.

use super::control::{REAL_TIME_CLOCK, SHADER_CLOCK};
use super::lane_patterns::swizzle_lanes;
use super::translator::{Translation, Translator, unsupported};
use crate::state::{BitField, Location};
use crate::uop::{
    Addressing, ControlOp, CrossLaneOp, MemoryOp, ModifierOp, Source, Transfer, VectorOp,
};
use wavekit_isa::{
    Access, Atomic, Element, Faults, Features, Flags, Format, Inst, Opcode, Operand, Swizzle, Type,
};

impl Translator {
    pub(super) fn memory(&mut self, inst: &Inst) -> Translation {
        let info = self.info(inst);
        let access = match info.access {
            _ if inst.gds => return unsupported("instructions on the global data share"),
            Some(Access::Load(Element::Formatted) | Access::Store(Element::Formatted)) => {
                return unsupported(info.name);
            }
            Some(
                Access::Load(Element::Transposed(_) | Element::Block)
                | Access::Store(Element::Block)
                | Access::Atomic(wavekit_isa::Atomic::OrderedAdd),
            ) => return unsupported(info.name),
            _ if inst.tfe || info.has(Flags::TO_LDS | Flags::FROM_LDS) => {
                return unsupported(info.name);
            }
            Some(access) => access,
            None => return self.without_access(inst),
        };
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
        // A load that bypasses the cache is how a kernel sees other threads' stores.
        if (inst.glc || inst.scc || inst.scope > 0) && !transfer.writes() {
            self.emit(ControlOp::Fence, []);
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
        let (addressing, sources) = self.addressing(inst)?;
        self.emit(
            MemoryOp {
                addressing,
                offset: inst.offset,
                transfer,
            },
            sources,
        );
        if let Some((half, loaded)) = half.zip(transfer.result) {
            let result = Location::of(inst.dst[0]);
            // Error correction covers whole words, so with it a load writes all of its register.
            let other_half = if self.machine.has_sramecc {
                Source::Constant(0)
            } else {
                result.into()
            };
            self.emit_to(
                result,
                ModifierOp::Insert(half),
                [Source::row(loaded), other_half],
            )
            .carries_memory_data = true;
        }
        Ok(())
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
            Format::Mubuf if inst.addr64 => (
                Addressing::Global,
                vec![
                    self.then(VectorOp::AddBufferBase, [vector, descriptor, offset])
                        .into(),
                ],
            ),
            Format::Mubuf if inst.idxen => {
                let both = if inst.offen {
                    vector
                } else {
                    self.then(VectorOp::ZeroExtend, [vector]).into()
                };
                (
                    Addressing::IndexedBuffer(processor),
                    vec![both, descriptor, offset],
                )
            }
            Format::Mubuf => (
                Addressing::Buffer(processor),
                vec![vector, descriptor, offset],
            ),
            Format::Scratch => (Addressing::Scratch, vec![vector, offset]),
            Format::Global if address == Operand::Off => return unsupported(self.info(inst).name),
            Format::Global if base != Operand::Off => {
                (Addressing::GlobalFromBase, vec![vector, Source::of(base)])
            }
            Format::Flat => (Addressing::Flat, vec![vector]),
            _ => (Addressing::Global, vec![vector]),
        })
    }

    fn lds_address_in_m0(&mut self, lane_stride: u32) -> Source {
        self.then(
            VectorOp::LdsAddress { lane_stride },
            [Source::of(Operand::M0)],
        )
        .into()
    }

    fn access_lds(&mut self, address: Source, offset: i32, transfer: Transfer) {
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
                let copy = self.emit_to(
                    Location::Row(first + word),
                    VectorOp::MOVE,
                    [Source::row(held + word)],
                );
                copy.carries_memory_data = true;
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
            _ if self
                .info(inst)
                .has(Flags::INVALIDATES_CACHE | Flags::WRITES_BACK_CACHE) =>
            {
                self.emit(ControlOp::Fence, []);
            }
            ds_nop | s_dcache_discard | s_dcache_discard_x2 => {}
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
                let Some(swizzle) = Swizzle::from_offset(inst.offset as u16) else {
                    return unsupported("the rotating and FFT patterns of ds_swizzle_b32");
                };
                let shuffle = CrossLaneOp::Shuffle {
                    reads_inactive: false,
                    writes_zeros: true,
                    enabled: u64::MAX,
                };
                self.emit_to(
                    result,
                    shuffle,
                    [first, Source::Table(swizzle_lanes(swizzle).into())],
                );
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
