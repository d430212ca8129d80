//! The MODE register. Code is translated once for each value that it runs under.

use rustc_apfloat::Round;
use wavekit_formats::KernelDescriptor;
use wavekit_isa::{Generation, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode(pub u32);

impl Mode {
    /// Clamping turns NaN into 0.
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    /// Not the hardware's bit. GFX12 has no IEEE mode, but its `min` and `max` never give a signalling NaN.
    pub const QUIETS: u32 = 1 << 31;
    /// An f16 result that overflows becomes the largest finite one.
    pub const FP16_OVERFLOW: u32 = 1 << 23;
    /// M0 is added to the numbers of VGPR operands.
    pub const GPR_INDEXING: u32 = 1 << 27;
    pub const SKIP_VECTORS: u32 = 1 << 28;

    pub fn initial(descriptor: &KernelDescriptor, generation: Generation) -> Mode {
        let flag = |set: bool, bit: u32| if set { bit } else { 0 };
        let rounding = descriptor.float_round_mode_32 | descriptor.float_round_mode_16_64 << 2;
        let denormals = descriptor.float_denorm_mode_32 << 4 | descriptor.float_denorm_mode_16_64 << 6;
        let flags = flag(descriptor.dx10_clamp, Mode::DX10_CLAMP)
            | flag(generation == Generation::Gfx12, Mode::DX10_CLAMP | Mode::QUIETS)
            | flag(descriptor.ieee_mode, Mode::IEEE)
            | flag(descriptor.fp16_overflow, Mode::FP16_OVERFLOW);
        Mode(rounding | denormals | flags)
    }

    #[inline(always)]
    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    /// The two bits at `lowest` for f32, or the next two, which f16 and f64 share.
    fn field(self, lowest: u32, ty: Type) -> u32 {
        self.0 >> (lowest + if ty == Type::F32 { 0 } else { 2 }) & 3
    }

    pub fn rounding(self, ty: Type) -> Round {
        let modes = [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];
        modes[self.field(0, ty) as usize]
    }

    pub fn flushes_inputs(self, ty: Type) -> bool {
        self.field(4, ty) & 1 == 0
    }

    pub fn flushes_results(self, ty: Type) -> bool {
        self.field(4, ty) & 2 == 0
    }
}
