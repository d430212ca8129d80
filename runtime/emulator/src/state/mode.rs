//! The MODE register. Code is translated once for each value that it runs under.

use super::BitField;
use rustc_apfloat::Round;
use wavekit_formats::KernelDescriptor;
use wavekit_isa::{Features, Processor, Type};

bitflags::bitflags! {
    /// Its single bits are named here, and its fields in [`Mode::ROUNDING`] and the like.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Mode: u32 {
        /// Clamping turns NaN into 0.
        const DX10_CLAMP = 1 << 8;
        const IEEE = 1 << 9;
        /// An f16 result that overflows becomes the largest finite one.
        const FP16_OVERFLOW = 1 << 23;
        /// M0 is added to the numbers of VGPR operands.
        const GPR_INDEXING = 1 << 27;
        const SKIP_VECTORS = 1 << 28;
        /// Not a bit of the hardware's. Where there is no IEEE mode, `min` and `max` still never
        /// give a signalling NaN.
        const QUIETS = 1 << 31;
        const _ = !0;
    }
}

const ROUND_32: BitField = BitField::new(0, 2);
const ROUND_16_64: BitField = BitField::new(2, 2);
const DENORM_32: BitField = BitField::new(4, 2);
const DENORM_16_64: BitField = BitField::new(6, 2);

/// The bits of a field for denormals.
const KEEPS_INPUTS: u32 = 1;
const KEEPS_RESULTS: u32 = 2;

impl Mode {
    /// What `s_round_mode` sets.
    pub const ROUNDING: BitField = BitField::new(0, 4);
    /// What `s_denorm_mode` sets.
    pub const DENORMALS: BitField = BitField::new(4, 4);
    pub const GPR_INDEXING_FIELD: BitField =
        BitField::new(Mode::GPR_INDEXING.bits().trailing_zeros(), 1);

    pub fn initial(descriptor: &KernelDescriptor, processor: Processor) -> Mode {
        let mut mode = Mode::empty()
            .with_field(ROUND_32, descriptor.float_round_mode_32)
            .with_field(ROUND_16_64, descriptor.float_round_mode_16_64)
            .with_field(DENORM_32, descriptor.float_denorm_mode_32)
            .with_field(DENORM_16_64, descriptor.float_denorm_mode_16_64);
        mode.set(Mode::DX10_CLAMP, descriptor.dx10_clamp);
        mode.set(Mode::IEEE, descriptor.ieee_mode);
        mode.set(Mode::FP16_OVERFLOW, descriptor.fp16_overflow);
        if !processor.has(Features::IEEE_MODE) {
            mode |= Mode::DX10_CLAMP | Mode::QUIETS;
        }
        mode
    }

    pub fn with_field(self, field: BitField, value: u32) -> Mode {
        Mode::from_bits_retain(field.insert(self.bits(), value))
    }

    pub fn rounding(self, ty: Type) -> Round {
        let field = if ty == Type::F32 {
            ROUND_32
        } else {
            ROUND_16_64
        };
        let modes = [
            Round::NearestTiesToEven,
            Round::TowardPositive,
            Round::TowardNegative,
            Round::TowardZero,
        ];
        modes[field.extract(self.bits()) as usize]
    }

    fn denormals(self, ty: Type) -> u32 {
        let field = if ty == Type::F32 {
            DENORM_32
        } else {
            DENORM_16_64
        };
        field.extract(self.bits())
    }

    pub fn flushes_inputs(self, ty: Type) -> bool {
        self.denormals(ty) & KEEPS_INPUTS == 0
    }

    pub fn flushes_results(self, ty: Type) -> bool {
        self.denormals(ty) & KEEPS_RESULTS == 0
    }
}
