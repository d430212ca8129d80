//! Accesses that do something to their data on its way, and so pass it through temporaries.
//!
//! ```text
//! global_load_lds_dwordx4 v[0:1], off
//!     t0 = Load(Dwords) of 16 bytes at Global+0 v0
//!     t4 = LdsAddress { .. } m0
//!     Store(Dwords) of 16 bytes from t0 at Lds+0 t4
//! ```
//!
//! The checks then see only plain loads and stores.

use super::translator::{Translation, Translator, unsupported};
use crate::state::{BitField, Location};
use crate::uop::{
    Components, CrossLaneOp, Formatting, ModifierOp, ScalarOp, Source, Transfer, Transposition,
    VectorOp,
};
use wavekit_isa::{Access, BufferFormat, Element, Flags, Format, Inst, Register, Type, Unit};

/// Between memory and the rows from `first` on.
fn transfer(access: Access, first: Location, words: u8) -> Transfer {
    Transfer {
        access,
        words,
        stride: 4,
        result: matches!(access, Access::Load(_)).then_some(first.index()),
        data: [first.index(); 2],
    }
}

impl Translator {
    /// Each lane has a word of LDS, or four if it loads more than one. The instruction's offset
    /// counts for both addresses.
    pub(super) fn load_into_lds(&mut self, inst: &Inst, access: Access) -> Translation {
        let words = self.info(inst).lds_dwords;
        let loaded = self.temporary_of(words);
        if access == Access::Load(Element::Formatted) {
            self.load_formatted(inst, loaded)?;
        } else {
            self.access(inst, transfer(access, loaded, words))?;
        }
        let address = self.lds_address_in_m0(4 * u32::from(words.next_power_of_two()));
        let store = transfer(Access::Store(Element::Dwords), loaded, words);
        self.access_lds(address, inst.offset, store);
        Ok(())
    }

    pub(super) fn load_transposed(&mut self, inst: &Inst, element_bits: u8) -> Translation {
        let result_words = inst.dst[0].registers().len() as u8;
        let (columns, loaded_words) = match self.info(inst).unit() {
            Unit::Lds => (16, result_words),
            _ => (8, 8 * element_bits / 32),
        };
        let loaded = self.temporary_of(loaded_words);
        let load = transfer(Access::Load(Element::Dwords), loaded, loaded_words);
        if result_words < loaded_words {
            let upper_lanes = Location::Scalar(Register::EXEC.0 + 1);
            let saved = self.temporary_scalar();
            self.emit_to(saved, ScalarOp::MOVE_32, [upper_lanes.into()]);
            self.emit_to(upper_lanes, ScalarOp::MOVE_32, [Source::Constant(0)]);
            self.access(inst, load)?;
            self.emit_to(upper_lanes, ScalarOp::MOVE_32, [saved.into()]);
        } else {
            self.access(inst, load)?;
        }
        let transposition = Transposition {
            element_bits,
            columns,
            loaded_words,
            result_words,
        };
        self.carry(
            Location::of(inst.dst[0]),
            CrossLaneOp::Transpose(transposition),
            [loaded.into()],
        );
        Ok(())
    }

    pub(super) fn load_formatted(&mut self, inst: &Inst, result: Location) -> Translation {
        let info = self.info(inst);
        let words = info
            .results()
            .first()
            .map_or(info.lds_dwords, |ty| ty.dwords(64));
        let unpack = VectorOp::Unpack(self.components(inst, words)?);
        let element = self.temporary_of(Components::ELEMENT_WORDS);
        self.access(
            inst,
            transfer(
                Access::Load(Element::Formatted),
                element,
                Components::ELEMENT_WORDS,
            ),
        )?;
        let sources = [
            element.into(),
            Source::of(inst.source_of_type(Type::Resource)),
        ];
        if info.half_components == Some(1) || info.has(Flags::D16_HIGH) {
            let loaded = self.temporary();
            self.carry(loaded, unpack, sources);
            self.load_half(inst, BitField::half(info.has(Flags::D16_HIGH)), loaded);
        } else {
            self.carry(result, unpack, sources);
        }
        Ok(())
    }

    pub(super) fn store_formatted(&mut self, inst: &Inst) -> Translation {
        let [data, _] = inst.data();
        let pack = VectorOp::Pack(self.components(inst, data.registers().len() as u8)?);
        let mut data = Location::of(data);
        if self.info(inst).has(Flags::D16_HIGH) {
            let half = self.temporary();
            self.carry(
                half,
                ModifierOp::Extract(BitField::HIGH_HALF),
                [data.into()],
            );
            data = half;
        }
        let element = self.temporary_of(Components::ELEMENT_WORDS);
        self.carry(
            element,
            pack,
            [data.into(), Source::of(inst.source_of_type(Type::Resource))],
        );
        self.access(
            inst,
            transfer(
                Access::Store(Element::Formatted),
                element,
                Components::ELEMENT_WORDS,
            ),
        )
    }

    /// `None` unless the access is formatted.
    pub(super) fn formatting(&self, inst: &Inst) -> Translation<Option<Formatting>> {
        let info = self.info(inst);
        let processor = self.machine.dialect.processor;
        let typed = if info.format == Format::TypedBuffer {
            let format = BufferFormat::from_code(info.generation(), inst.format);
            if format.is_none_or(|format| format.size() == 0) {
                return unsupported("typed accesses with an invalid format");
            }
            format
        } else {
            None
        };
        let is_formatted = matches!(
            info.access,
            Some(Access::Load(Element::Formatted) | Access::Store(Element::Formatted))
        );
        Ok(is_formatted.then_some(Formatting { processor, typed }))
    }

    /// Of a formatted access that has so many words of data.
    fn components(&self, inst: &Inst, words: u8) -> Translation<Components> {
        let info = self.info(inst);
        let formatting = self.formatting(inst)?.expect("the access is formatted");
        let (count, bits) = match info.half_components {
            Some(count) => (count, 16),
            None if info.has(Flags::D16_HIGH) => (1, 16),
            None => (words, 32),
        };
        Ok(Components {
            formatting,
            count,
            bits,
            stride: if words == count { 32 } else { bits },
        })
    }
}
