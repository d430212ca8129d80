//! How long instructions take, in the figures of LLVM's scheduling models.
//!
//! Those are estimates that LLVM's scheduler goes by, and no measurements. Their unit is the time
//! between two instructions of a wave, which before GFX10 is four cycles of the clock.

use std::sync::OnceLock;

use crate::{
    Dialect, Features, Flags, Format, Generation, Immediate, Implicit, Info, Inst, Opcode,
    Processor, Type, Unit,
};

/// Instructions of one class take the same time on any one processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Scalar,
    ScalarFloat,
    Branch,
    ScalarMemory,
    Lds,
    VectorMemory,
    Vector,
    Wide,
    Conversion,
    Transcendental,
    ScalarTranscendental,
    QuarterRate,
    Multiply,
    Fma,
    Double,
    DoubleAdd,
    DoubleConversion,
    DoubleTranscendental,
}

/// A column of [`LATENCIES`].
#[derive(Clone, Copy)]
enum Model {
    Gcn,
    GcnWithFastDoubles,
    Cdna,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// By class, in its order.
#[rustfmt::skip]
const LATENCIES: [(Class, [u16; 6]); 18] = [
    (Class::Scalar,               [ 1,  1,  1,   2,   2,   2]),
    (Class::ScalarFloat,          [ 1,  1,  1,   4,   4,   4]),
    (Class::Branch,               [ 8,  8,  8,  32,  32,  32]),
    (Class::ScalarMemory,         [ 5,  5,  5,  20,  20,  20]),
    (Class::Lds,                  [ 5,  5,  5,  20,  20,  20]),
    (Class::VectorMemory,         [80, 80, 80, 320, 320, 320]),
    (Class::Vector,               [ 1,  1,  1,   5,   5,   5]),
    (Class::Wide,                 [ 2,  2,  1,   6,   6,   6]),
    (Class::Conversion,           [ 4,  4,  4,   5,   5,   5]),
    (Class::Transcendental,       [ 4,  4,  4,  10,  10,  10]),
    (Class::ScalarTranscendental, [ 4,  4,  4,  10,  10,   7]),
    (Class::QuarterRate,          [ 4,  4,  4,   8,   8,   8]),
    (Class::Multiply,             [ 4,  4,  1,   8,   8,   8]),
    (Class::Fma,                  [16,  1,  1,   5,   5,   5]),
    (Class::Double,               [16,  4,  1,  22,  38,  38]),
    (Class::DoubleAdd,            [ 8,  2,  1,  22,  38,  38]),
    (Class::DoubleConversion,     [ 4,  4,  1,  22,  38,  38]),
    (Class::DoubleTranscendental, [16,  4,  4,  24,  40,  40]),
];

/// What one instruction takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// Until the wave can start its next instruction.
    pub issue: u16,
    /// Until its result can be used, its access has ended, or the wave goes on at a branch's target.
    pub latency: u16,
    /// Until a second result can be used, such as a carry.
    pub second_latency: u16,
    /// How long before its start its first source must be ready.
    pub lead: u16,
    pub pipe: Option<Pipe>,
    /// Until another can start in that pipe.
    pub busy: u16,
}

/// The units that one instruction can keep busy for several cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Vector,
    Matrix,
}

impl Pipe {
    pub const COUNT: usize = 2;
}

/// [`Timing::lead`] of an MFMA.
const MFMA_LEAD: u16 = 4;

impl Processor {
    fn model(self) -> Model {
        match self.generation() {
            Generation::Gfx12 => Model::Gfx12,
            Generation::Gfx11 => Model::Gfx11,
            Generation::Gfx10 => Model::Gfx10,
            _ if self.has(Features::UNIFIED_REGISTERS) => Model::Cdna,
            _ if self.has(Features::FAST_DOUBLES) => Model::GcnWithFastDoubles,
            _ => Model::Gcn,
        }
    }
}

impl Dialect {
    #[inline]
    pub fn timing(self, inst: &Inst) -> Timing {
        static CLASSES: [OnceLock<Class>; Opcode::ALL.len()] = [const { OnceLock::new() }; _];
        let class = *CLASSES[inst.opcode as usize].get_or_init(|| class_of(inst.opcode));
        let info = self.info_or_general(inst.opcode);
        let model = self.processor.model();
        let of = |class: Class| LATENCIES[class as usize].1[model as usize];
        let latency = of(match class {
            // A comparison that writes only EXEC.
            Class::DoubleAdd if info.results().is_empty() => Class::Wide,
            class => class,
        });
        let is_vector = info.unit() == Unit::VectorAlu;
        let plain = Timing {
            issue: 1,
            latency,
            second_latency: latency,
            lead: 0,
            pipe: is_vector.then_some(Pipe::Vector),
            busy: 1,
        };
        let is_swap = is_vector && info.implicit_writes().contains(Implicit::TIED);
        match inst.matrix_shape(info) {
            Some(shape) if info.format == Format::Mfma => Timing {
                latency: shape.passes.into(),
                lead: MFMA_LEAD,
                pipe: Some(if shape.is_f64() {
                    Pipe::Vector
                } else {
                    Pipe::Matrix
                }),
                busy: shape.passes.into(),
                ..plain
            },
            _ if is_vector && matches!(info.results(), [_, Type::Mask]) => Timing {
                issue: 2,
                second_latency: of(Class::Scalar),
                ..plain
            },
            _ if is_swap => Timing { issue: 2, ..plain },
            _ if info.has(Flags::TO_LDS) && !info.format.is_buffer() => {
                Timing { issue: 2, ..plain }
            }
            _ => plain,
        }
    }
}

fn class_of(opcode: Opcode) -> Class {
    let info = opcode.info();
    let is_branch = match opcode {
        Opcode::s_setpc_b64 => true,
        Opcode::s_call_b64 | Opcode::s_cbranch_i_fork => false,
        _ => info.immediate == Some(Immediate::Branch),
    };
    match info.unit() {
        Unit::ScalarMemory => Class::ScalarMemory,
        Unit::Lds => Class::Lds,
        Unit::VectorMemory => Class::VectorMemory,
        Unit::ScalarAlu if is_branch => Class::Branch,
        Unit::ScalarAlu if uses(info, Type::F32) || uses(info, Type::F16) => Class::ScalarFloat,
        Unit::ScalarAlu => Class::Scalar,
        Unit::VectorAlu => vector_class(opcode),
    }
}

fn vector_class(opcode: Opcode) -> Class {
    use Opcode::*;
    let info = opcode.info();
    let is_double = uses(info, Type::F64);
    let is_transcendental = info.has(Flags::TRANSCENDENTAL);
    let is_conversion = info.name.starts_with("v_cvt_");
    match opcode {
        v_cvt_f32_ubyte0
        | v_cvt_f32_ubyte1
        | v_cvt_f32_ubyte2
        | v_cvt_f32_ubyte3
        | v_cvt_f16_u16
        | v_cvt_f16_i16
        | v_cvt_u16_f16
        | v_cvt_i16_f16
        | v_cvt_norm_i16_f16
        | v_cvt_norm_u16_f16
        | v_mqsad_pk_u16_u8
        | v_wmma_i32_16x16x16_iu4 => Class::Vector,
        v_cvt_pk_fp8_f32 | v_cvt_pk_bf8_f32 | v_cvt_sr_fp8_f32 | v_cvt_sr_bf8_f32 => {
            Class::Conversion
        }
        v_mul_lo_u32 | v_mul_lo_i32 | v_mul_hi_u32 | v_mul_hi_i32 | v_mad_u64_u32
        | v_mad_i64_i32 => Class::Multiply,
        v_div_fmas_f32 | v_div_scale_f32 => Class::Fma,
        v_div_fmas_f64 | v_div_scale_f64 | v_trig_preop_f64 => Class::Double,
        v_mqsad_u32_u8 | v_qsad_pk_u16_u8 => Class::QuarterRate,
        v_swap_b32 | v_swap_b16 | v_swaprel_b32 => Class::Wide,
        _ if is_transcendental && is_double => Class::DoubleTranscendental,
        _ if is_transcendental && info.has(Flags::SCALAR_SOURCES) => Class::ScalarTranscendental,
        _ if is_transcendental => Class::Transcendental,
        _ if is_conversion && is_double => Class::DoubleConversion,
        _ if is_conversion && info.format == Format::Vop1 => Class::Conversion,
        _ if is_double => Class::DoubleAdd,
        _ if uses(info, Type::B64) || uses(info, Type::I64) => Class::Wide,
        _ => Class::Vector,
    }
}

fn uses(info: &Info, ty: Type) -> bool {
    info.sources().contains(&ty) || info.results().contains(&ty)
}
