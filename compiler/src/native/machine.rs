//! The facts about the target that passes ask for. Which instructions it has is for the instruction
//! table to say.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{
    Dialect, Faults, Features, Generation, Hazard, Info, Inline, InstructionSet, Operand,
    Processor, Type, WaitCounters,
};

use crate::{Error, Options};
use wavekit_ir::Module;
use wavekit_ir::error::{Result, invalid};

#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub processor: Processor,
    pub set: InstructionSet,
    pub wave_size: u32,
    /// From GFX10 on, whether a work-group keeps to one compute unit of a pair.
    pub cu_mode: bool,
}

/// The most vector registers that a function may use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    pub vgprs: u16,
    /// VGPRs and AGPRs together.
    pub total: u16,
}

impl Budget {
    pub fn min(self, other: Budget) -> Budget {
        Budget {
            vgprs: self.vgprs.min(other.vgprs),
            total: self.total.min(other.total),
        }
    }
}

/// Where a wave reads the count of clock cycles.
pub(crate) enum CycleCounter {
    /// `s_memtime`.
    Instruction,
    /// A hardware register of 20 bits.
    ShortRegister,
    /// Two hardware registers of 32 bits.
    RegisterPair,
}

impl Default for Machine {
    fn default() -> Self {
        let processor = Processor::GFX900;
        let set = processor
            .instruction_set()
            .expect("its instructions are known");
        Self {
            processor,
            set,
            wave_size: processor.default_wave_size(),
            cu_mode: false,
        }
    }
}

impl Machine {
    pub fn for_module(module: &Module, options: &Options) -> std::result::Result<Self, Error> {
        let processor = options.target.processor();
        let Some(set) = processor.instruction_set() else {
            let message =
                format!("the native back end cannot compile for {processor}; use `--backend llvm`");
            return Err(Error::Unsupported(message));
        };
        Ok(Self::new(processor, set, module).map_err(|error| module.sources.locate(*error))?)
    }

    /// In the modes that the module's kernels ask for, or without kernels the functions that it
    /// exports.
    fn new(processor: Processor, set: InstructionSet, module: &Module) -> Result<Self> {
        let mut machine = Self {
            processor,
            set,
            wave_size: processor.default_wave_size(),
            cu_mode: false,
        };
        let bodies = || {
            module
                .globals
                .values()
                .filter_map(|data| Some((data, data.body()?)))
        };
        let has_kernels = bodies().any(|(_, body)| body.is_kernel);
        let deciding = bodies()
            .filter(|(data, body)| {
                if has_kernels {
                    body.is_kernel
                } else {
                    !data.is_local()
                }
            })
            .filter(|_| processor.has(Features::WAVE32));
        for (index, (data, body)) in deciding.enumerate() {
            let features = body.attributes.get("target-features").unwrap_or_default();
            let has = |wanted: &str| features.split(',').any(|feature| feature == wanted);
            let wave_size = if has("+wavefrontsize64") { 64 } else { 32 };
            let cu_mode = has("+cumode");
            if index > 0 && (wave_size != machine.wave_size || cu_mode != machine.cu_mode) {
                return invalid(
                    data.location,
                    "this function has another wave size or `cumode` than those before it",
                );
            }
            machine = Self {
                wave_size,
                cu_mode,
                ..machine
            };
        }
        Ok(machine)
    }

    /// Only for encoding. A pass asks for a feature.
    pub fn generation(self) -> Generation {
        self.set.generation()
    }

    pub fn dialect(self) -> Dialect {
        Dialect {
            processor: self.processor,
            wave_size: self.wave_size,
        }
    }

    pub fn has(self, opcode: Opcode) -> bool {
        self.dialect().has(opcode)
    }

    pub fn has_fault(self, faults: Faults) -> bool {
        self.processor.has_fault(faults)
    }

    pub fn has_feature(self, feature: Features) -> bool {
        self.processor.has(feature)
    }

    pub fn has_hazard(self, hazard: Hazard) -> bool {
        self.dialect().has_hazard(hazard)
    }

    pub fn wait_counters(self) -> WaitCounters {
        self.processor.wait_counters()
    }

    pub fn info(self, opcode: Opcode) -> &'static Info {
        self.dialect().info_or_general(opcode)
    }

    /// The instruction that stands in for one that is missing here. It may have a carry as a second
    /// result.
    pub fn equivalent(self, opcode: Opcode) -> Opcode {
        let other = match opcode {
            v_add_u32 => v_add_co_u32,
            v_sub_u32 => v_sub_co_u32,
            v_mad_f16 => v_mad_legacy_f16,
            v_fma_f16 => v_fma_legacy_f16,
            v_div_fixup_f16 => v_div_fixup_legacy_f16,
            _ => return opcode,
        };
        if self.has(opcode) { opcode } else { other }
    }

    /// The scalar unit's instruction for a vector one on floats, where it has those.
    pub fn scalar_form(self, opcode: Opcode) -> Option<Opcode> {
        Some(match opcode {
            _ if !self.has(s_add_f32) => return None,
            v_add_f32 => s_add_f32,
            v_sub_f32 => s_sub_f32,
            v_mul_f32 => s_mul_f32,
            v_min_f32 => s_min_f32,
            v_max_f32 => s_max_f32,
            v_floor_f32 => s_floor_f32,
            v_ceil_f32 => s_ceil_f32,
            v_trunc_f32 => s_trunc_f32,
            v_rndne_f32 => s_rndne_f32,
            v_cvt_f32_i32 => s_cvt_f32_i32,
            v_cvt_f32_u32 => s_cvt_f32_u32,
            v_cvt_i32_f32 => s_cvt_i32_f32,
            v_cvt_u32_f32 => s_cvt_u32_f32,
            _ => return None,
        })
    }

    pub fn mask_words(self) -> u8 {
        (self.wave_size / 32) as u8
    }

    /// The form of a 64-bit scalar instruction that is as wide as a mask.
    pub fn on_masks(self, opcode: Opcode) -> Opcode {
        match opcode {
            _ if self.wave_size == 64 => opcode,
            s_mov_b64 => s_mov_b32,
            s_cselect_b64 => s_cselect_b32,
            s_and_b64 => s_and_b32,
            s_andn2_b64 => s_andn2_b32,
            s_or_b64 => s_or_b32,
            s_orn2_b64 => s_orn2_b32,
            s_xor_b64 => s_xor_b32,
            s_and_saveexec_b64 => s_and_saveexec_b32,
            s_andn1_saveexec_b64 => s_andn1_saveexec_b32,
            s_or_saveexec_b64 => s_or_saveexec_b32,
            _ => unreachable!("{opcode} is not used on masks"),
        }
    }

    pub fn is_inline(self, bits: u64, ty: Type) -> bool {
        matches!(self.constant(bits, ty), Some(Operand::Inline(_)))
    }

    /// Like [`Operand::constant`], with the inline constants that there are here.
    pub fn constant(self, bits: u64, ty: Type) -> Option<Operand> {
        let is_missing = |inline: Inline| !self.dialect().has_inline(inline);
        match Operand::constant(bits, ty)? {
            Operand::Inline(inline) if is_missing(inline) => match ty {
                Type::F16 => Some(Operand::Literal(bits as u32 & 0xffff)),
                _ => (ty.dwords(64) == 1).then_some(Operand::Literal(bits as u32)),
            },
            operand => Some(operand),
        }
    }

    /// Whether one-word vector instructions can read a byte or half of a register (SDWA), an SGPR
    /// too.
    pub fn reads_register_parts(self) -> bool {
        self.has_feature(Features::SCALAR_SDWA)
    }

    pub fn has_long_literals(self) -> bool {
        self.has_feature(Features::VOP3_LITERAL)
    }

    /// How many SGPRs and literals most vector instructions can read.
    pub fn constant_bus(self) -> usize {
        if self.has_feature(Features::WIDE_CONSTANT_BUS) {
            2
        } else {
            1
        }
    }

    /// The SGPRs that code may use. Before GFX9 the special pairs can count against the most that a
    /// wave has.
    pub fn sgprs(self) -> u16 {
        if self.has_fault(Faults::SGPR_INIT) {
            90
        } else if !self.has_feature(Features::XNACK_MASK) {
            100
        } else {
            102
        }
    }

    /// Whether a tuple of VGPRs must start at an even one.
    pub fn aligns_vector_tuples(self) -> bool {
        self.processor.has_unified_registers()
    }

    /// Whether private memory is reached through a buffer resource. If not, it has instructions of
    /// its own.
    pub fn has_scratch_resource(self) -> bool {
        !self.processor.has_architected_scratch()
    }

    /// Whether a private address may be split into an offset and a register that is negative.
    pub fn takes_negative_scratch_base(self) -> bool {
        self.has_feature(Features::NEGATIVE_SCRATCH_BASE)
            || self.has_scratch_resource() && self.has_feature(Features::UNCHECKED_SCRATCH_BUFFER)
    }

    pub fn cycle_counter(self) -> CycleCounter {
        if self.has(s_memtime) {
            CycleCounter::Instruction
        } else if self.has_feature(Features::SHADER_CYCLES_HIGH) {
            CycleCounter::RegisterPair
        } else {
            CycleCounter::ShortRegister
        }
    }

    /// What a lane's offset in its frame is multiplied by in the stack pointer, as a power of two.
    pub fn stack_shift(self) -> u32 {
        if self.has_scratch_resource() {
            self.wave_size.ilog2()
        } else {
            0
        }
    }

    /// Before GFX9 a kernel reads from memory where LDS and private memory lie among the flat
    /// addresses.
    pub fn has_aperture_registers(self) -> bool {
        self.has_feature(Features::APERTURE_REGISTERS)
    }

    /// Before GFX9 the trap handler cannot find out which queue to report to.
    pub fn traps_with_queue(self) -> bool {
        !self.has_feature(Features::TRAP_DOORBELL)
    }

    /// Whether a work-group's ids are in the trap handler's registers, where every function can
    /// read them.
    pub fn has_fixed_group_ids(self) -> bool {
        self.has_feature(Features::ARCHITECTED_SGPRS)
    }

    pub fn needs_sixteen_sgprs(self) -> bool {
        self.has_fault(Faults::USER_SGPR_INIT) && self.wave_size == 32
    }

    /// The registers with which this many waves fit on a SIMD.
    pub fn budget_for_waves(self, waves: u32) -> Budget {
        let waves = waves.min(self.processor.max_waves());
        let file = self.processor.vgprs_for_waves(waves, self.wave_size) as u16;
        let has_second_file =
            self.processor.has_accumulators() && !self.processor.has_unified_registers();
        Budget {
            vgprs: file.min(256),
            total: if has_second_file { 2 * file } else { file },
        }
    }

    /// Those with which all waves of a work-group fit on the SIMDs that it is spread over.
    pub fn budget_for_group(self, size: u32) -> Budget {
        self.budget_for_waves(
            size.div_ceil(self.processor.simds_for_group(self.cu_mode) * self.wave_size),
        )
    }

    /// The most VGPRs that cost no more waves than `used` do.
    pub fn vgprs_at_same_occupancy(self, used: u32) -> u32 {
        let waves = self.processor.waves_with_vgprs(used.max(1), self.wave_size);
        self.budget_for_waves(waves.max(1)).vgprs.into()
    }
}
