//! The kernel descriptor: 64 bytes that tell the hardware how to start a kernel's waves.

use std::fmt::Write;

use wavekit_isa::{Faults, Features, Processor, Target};

use crate::bytes::field;

/// Where a field of [`KernelDescriptor`] lives, and its `.amdhsa_` directive.
struct Field {
    directive: &'static str,
    bits: Bits,
    /// It exists only with this feature, and only without that one.
    only_with: Option<Features>,
    only_without: Option<Features>,
    get: fn(&KernelDescriptor) -> u32,
    set: fn(&mut KernelDescriptor, u32),
}

const RSRC3: usize = 44;
const RSRC1: usize = 48;
const RSRC2: usize = 52;
const PROPERTIES: usize = 56;

/// Bits of the descriptor: the byte offset of their word, the lowest of them, and how many.
#[derive(Clone, Copy)]
struct Bits(usize, u32, u32);

// The fields that are worked out, and not simply copied. The sizes are in granules, less one.
const VGPR_GRANULES: Bits = Bits(RSRC1, 0, 6);
const SGPR_GRANULES: Bits = Bits(RSRC1, 6, 4);
const ACCUM_OFFSET_GRANULES: Bits = Bits(RSRC3, 0, 6);
const USER_SGPR_COUNT: Bits = Bits(RSRC2, 1, 5);

const MOST_USER_SGPRS: u32 = 31;
/// What a processor with [`Faults::SGPR_INIT`] must be asked for.
const FIXED_SGPRS: u32 = 96;

macro_rules! fields {
    (@from bool $value:ident) => { $value != 0 };
    (@from u32 $value:ident) => { $value };
    ($($(#[$doc:meta])* $name:ident: $type:ident = $word:tt[$shift:literal; $width:literal]
       $(if $with:ident)? $(unless $without:ident)?;)*) => {
        /// The fields are named after their directives, and those that a processor lacks are
        /// ignored.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct KernelDescriptor {
            $($(#[$doc])* pub $name: $type,)*
            /// The distance from the descriptor to the code. In a relocatable object a relocation
            /// supplies it.
            pub entry_offset: i64,
            /// `None` stands for the number that the `user_sgpr_` fields imply.
            pub user_sgpr_count: Option<u32>,
            /// One more than the highest vector register in use.
            pub next_free_vgpr: u32,
            /// One more than the highest scalar register in use, apart from the reserved ones.
            pub next_free_sgpr: u32,
            /// The first accumulation register, where those share a file with the vector registers.
            pub accum_offset: u32,
            pub reserve_vcc: bool,
            pub reserve_flat_scratch: bool,
        }

        const ZEROED: KernelDescriptor = KernelDescriptor {
            $($name: { let zero = 0; fields!(@from $type zero) },)*
            entry_offset: 0,
            user_sgpr_count: None,
            next_free_vgpr: 0,
            next_free_sgpr: 0,
            accum_offset: 4,
            reserve_vcc: false,
            reserve_flat_scratch: false,
        };

        static FIELDS: &[Field] = &[$(Field {
            directive: stringify!($name),
            bits: Bits($word, $shift, $width),
            only_with: [$(Some(Features::$with),)? None][0],
            only_without: [$(Some(Features::$without),)? None][0],
            get: |descriptor| descriptor.$name as u32,
            set: |descriptor, value| descriptor.$name = fields!(@from $type value),
        }),*];
    };
}

fields! {
    group_segment_fixed_size:          u32  = 0[0; 32];
    private_segment_fixed_size:        u32  = 4[0; 32];
    kernarg_size:                      u32  = 8[0; 32];
    user_sgpr_private_segment_buffer:  bool = PROPERTIES[0; 1] unless ARCHITECTED_SCRATCH;
    user_sgpr_dispatch_ptr:            bool = PROPERTIES[1; 1];
    user_sgpr_queue_ptr:               bool = PROPERTIES[2; 1];
    user_sgpr_kernarg_segment_ptr:     bool = PROPERTIES[3; 1];
    user_sgpr_dispatch_id:             bool = PROPERTIES[4; 1];
    user_sgpr_flat_scratch_init:       bool = PROPERTIES[5; 1] unless ARCHITECTED_SCRATCH;
    user_sgpr_private_segment_size:    bool = PROPERTIES[6; 1];
    user_sgpr_kernarg_preload_length:  u32  = PROPERTIES[16; 7] if KERNARG_PRELOAD;
    user_sgpr_kernarg_preload_offset:  u32  = PROPERTIES[23; 9] if KERNARG_PRELOAD;
    wavefront_size32:                  bool = PROPERTIES[10; 1] if WAVE32;
    uses_dynamic_stack:                bool = PROPERTIES[11; 1];
    /// Whether the kernel has scratch. Unless that is architected, its offset then follows the
    /// system registers.
    enable_private_segment:            bool = RSRC2[0; 1];
    system_sgpr_workgroup_id_x:        bool = RSRC2[7; 1];
    system_sgpr_workgroup_id_y:        bool = RSRC2[8; 1];
    system_sgpr_workgroup_id_z:        bool = RSRC2[9; 1];
    system_sgpr_workgroup_info:        bool = RSRC2[10; 1];
    /// 0 for x alone, 1 for x and y, 2 for all three.
    system_vgpr_workitem_id:           u32  = RSRC2[11; 2];
    float_round_mode_32:               u32  = RSRC1[12; 2];
    float_round_mode_16_64:            u32  = RSRC1[14; 2];
    /// Bit 0 keeps denormal inputs, and bit 1 denormal results.
    float_denorm_mode_32:              u32  = RSRC1[16; 2];
    float_denorm_mode_16_64:           u32  = RSRC1[18; 2];
    dx10_clamp:                        bool = RSRC1[21; 1] if IEEE_MODE;
    ieee_mode:                         bool = RSRC1[23; 1] if IEEE_MODE;
    round_robin_scheduling:            bool = RSRC1[21; 1] if ROUND_ROBIN;
    fp16_overflow:                     bool = RSRC1[26; 1] if FP16_OVERFLOW;
    workgroup_processor_mode:          bool = RSRC1[29; 1] if WORKGROUP_PROCESSORS;
    memory_ordered:                    bool = RSRC1[30; 1] if ORDERING_MODES;
    forward_progress:                  bool = RSRC1[31; 1] if ORDERING_MODES;
    tg_split:                          bool = RSRC3[16; 1] if UNIFIED_REGISTERS;
    shared_vgpr_count:                 u32  = RSRC3[0; 4] if SHARED_VGPRS;
    inst_pref_size:                    u32  = RSRC3[4; 8] if PREFETCH_SIZE;
    exception_fp_ieee_invalid_op:      bool = RSRC2[24; 1];
    exception_fp_denorm_src:           bool = RSRC2[25; 1];
    exception_fp_ieee_div_zero:        bool = RSRC2[26; 1];
    exception_fp_ieee_overflow:        bool = RSRC2[27; 1];
    exception_fp_ieee_underflow:       bool = RSRC2[28; 1];
    exception_fp_ieee_inexact:         bool = RSRC2[29; 1];
    exception_int_div_zero:            bool = RSRC2[30; 1];
}

impl Field {
    fn directive(&self, processor: Processor) -> &'static str {
        match self.directive {
            "enable_private_segment" if !processor.has_architected_scratch() => {
                "system_sgpr_private_segment_wavefront_offset"
            }
            directive => directive,
        }
    }

    fn all(processor: Processor) -> impl Iterator<Item = &'static Field> {
        let has = move |feature| processor.has(feature);
        FIELDS.iter().filter(move |field| {
            field.only_with.is_none_or(has) && !field.only_without.is_some_and(has)
        })
    }
}

fn reserves_flat_scratch(processor: Processor) -> bool {
    processor.has(Features::FLAT_ADDRESSING) && !processor.has_architected_scratch()
}

fn mask(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

/// Why a `.amdhsa_` directive cannot be followed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DirectiveError {
    #[error("{0} has no such directive in `.amdhsa_kernel`")]
    Unknown(Processor),
    #[error("{value} is out of range: it must be from {least} to {most}")]
    OutOfRange { value: i64, least: u32, most: u32 },
    #[error("`.amdhsa_accum_offset` must be a multiple of 4")]
    UnalignedAccumulators,
    #[error("`.amdhsa_user_sgpr_count` is {count}, but {implied} are enabled")]
    TooFewUserSgprs { count: u32, implied: u32 },
    #[error("{0} user SGPRs are enabled, but a descriptor can count only {MOST_USER_SGPRS}")]
    TooManyUserSgprs(u32),
    #[error("the preloaded arguments end at byte {end}, but `.amdhsa_kernarg_size` is {size}")]
    PreloadBeyondArguments { end: u32, size: u32 },
    #[error("`.amdhsa_accum_offset` is {offset}, but the kernel has only {vgprs} VGPRs")]
    AccumulatorsBeyondVgprs { offset: u32, vgprs: u32 },
    #[error("the kernel needs {needed} SGPRs with the reserved ones, but {processor} has {most}")]
    TooManySgprs {
        needed: u32,
        most: u32,
        processor: Processor,
    },
    #[error("`.amdhsa_shared_vgpr_count` is only for waves of 64")]
    SharedVgprsInWave32,
}

impl KernelDescriptor {
    pub const SIZE: usize = 64;
    pub const ALIGN: u64 = 64;
    /// Where the entry offset lies. Its relocation is `Rel64` against the kernel, with this as the
    /// addend.
    pub const ENTRY_OFFSET_AT: u64 = 16;

    /// What an `.amdhsa_kernel` block without directives means.
    pub fn new(processor: Processor) -> KernelDescriptor {
        KernelDescriptor {
            system_sgpr_workgroup_id_x: true,
            float_denorm_mode_16_64: 3,
            dx10_clamp: processor.has(Features::IEEE_MODE),
            ieee_mode: processor.has(Features::IEEE_MODE),
            wavefront_size32: processor.has(Features::WAVE32),
            workgroup_processor_mode: processor.has(Features::WORKGROUP_PROCESSORS),
            memory_ordered: processor.has(Features::ORDERING_MODES),
            forward_progress: processor.has(Features::ORDERING_MODES),
            reserve_vcc: true,
            reserve_flat_scratch: true,
            ..ZEROED
        }
    }

    /// The bytes hold only how many registers are granted, so the counts come back rounded up, with
    /// none reserved.
    pub fn from_bytes(bytes: &[u8; Self::SIZE], target: Target) -> KernelDescriptor {
        let processor = target.processor();
        let bits = |Bits(word, shift, width)| {
            u32::from_le_bytes(field(bytes, word)) >> shift & mask(width)
        };
        let mut descriptor = ZEROED;
        for field in Field::all(processor) {
            (field.set)(&mut descriptor, bits(field.bits));
        }
        descriptor.entry_offset = i64::from_le_bytes(field(bytes, Self::ENTRY_OFFSET_AT as usize));
        descriptor.user_sgpr_count = Some(bits(USER_SGPR_COUNT));
        descriptor.next_free_vgpr = (bits(VGPR_GRANULES) + 1) * descriptor.vgpr_granule(processor);
        if !processor.has(Features::ALL_SGPRS) {
            descriptor.next_free_sgpr =
                (bits(SGPR_GRANULES) + 1) * 8 - descriptor.reserved_sgprs(target);
        }
        if processor.has_unified_registers() {
            descriptor.accum_offset = (bits(ACCUM_OFFSET_GRANULES) + 1) * 4;
        }
        descriptor
    }

    pub fn to_bytes(&self, target: Target) -> [u8; Self::SIZE] {
        let processor = target.processor();
        let mut words = [0u32; Self::SIZE / 4];
        let mut put = |Bits(word, shift, width), value: u32| {
            words[word / 4] |= (value & mask(width)) << shift
        };
        for field in Field::all(processor) {
            put(field.bits, (field.get)(self));
        }
        put(
            Bits(Self::ENTRY_OFFSET_AT as usize, 0, 32),
            self.entry_offset as u32,
        );
        put(
            Bits(Self::ENTRY_OFFSET_AT as usize + 4, 0, 32),
            (self.entry_offset >> 32) as u32,
        );
        put(USER_SGPR_COUNT, self.user_sgprs());
        put(
            VGPR_GRANULES,
            self.next_free_vgpr
                .max(1)
                .div_ceil(self.vgpr_granule(processor))
                - 1,
        );
        if !processor.has(Features::ALL_SGPRS) {
            put(
                SGPR_GRANULES,
                self.sgpr_count(target).max(1).div_ceil(8) - 1,
            );
        }
        if processor.has_unified_registers() {
            put(ACCUM_OFFSET_GRANULES, self.accum_offset.max(4) / 4 - 1);
        }
        field(words.map(u32::to_le_bytes).as_flattened(), 0)
    }

    /// The scalar registers that a wave needs with the reserved ones, which is the metadata's
    /// `.sgpr_count`.
    pub fn sgpr_count(&self, target: Target) -> u32 {
        if target.processor().has_fault(Faults::SGPR_INIT) {
            return FIXED_SGPRS;
        }
        // Preloaded arguments are written whether or not the code names their registers.
        let preloaded = if self.user_sgpr_kernarg_preload_length > 0 {
            self.user_sgprs()
        } else {
            0
        };
        self.next_free_sgpr.max(preloaded) + self.reserved_sgprs(target)
    }

    pub fn wave_size(&self) -> u32 {
        if self.wavefront_size32 { 32 } else { 64 }
    }

    fn reserved_sgprs(&self, target: Target) -> u32 {
        target.processor().reserved_sgprs(
            self.reserve_vcc,
            self.reserve_flat_scratch,
            target.may_replay(),
        )
    }

    fn vgpr_granule(&self, processor: Processor) -> u32 {
        if processor.has_unified_registers() || self.wavefront_size32 {
            8
        } else {
            4
        }
    }

    fn user_sgprs(&self) -> u32 {
        self.user_sgpr_count
            .unwrap_or_else(|| self.implied_user_sgprs())
    }

    /// The number of scalar registers that the `user_sgpr_` fields fill.
    pub fn implied_user_sgprs(&self) -> u32 {
        let sizes = [
            (self.user_sgpr_private_segment_buffer, 4),
            (self.user_sgpr_dispatch_ptr, 2),
            (self.user_sgpr_queue_ptr, 2),
            (self.user_sgpr_kernarg_segment_ptr, 2),
            (self.user_sgpr_dispatch_id, 2),
            (self.user_sgpr_flat_scratch_init, 2),
            (self.user_sgpr_private_segment_size, 1),
            (true, self.user_sgpr_kernarg_preload_length),
        ];
        sizes
            .iter()
            .filter(|(is_enabled, _)| *is_enabled)
            .map(|(_, size)| size)
            .sum()
    }

    /// The lines between `.amdhsa_kernel NAME` and `.end_amdhsa_kernel`.
    pub fn directives(&self, processor: Processor) -> String {
        let registers = [
            self.user_sgpr_count.map(|count| ("user_sgpr_count", count)),
            Some(("next_free_vgpr", self.next_free_vgpr)),
            Some((
                "next_free_sgpr",
                self.next_free_sgpr.min(processor.addressable_sgprs()),
            )),
            processor
                .has_unified_registers()
                .then_some(("accum_offset", self.accum_offset)),
            Some(("reserve_vcc", self.reserve_vcc.into())),
            reserves_flat_scratch(processor)
                .then_some(("reserve_flat_scratch", self.reserve_flat_scratch.into())),
        ];
        // What is left out means the same, and some directives are unknown to older assemblers and
        // versions.
        let defaults = KernelDescriptor::new(processor);
        // Assemblers differ in their default for forward progress.
        let is_stated = |field: &&Field| {
            field.directive == "forward_progress" || (field.get)(self) != (field.get)(&defaults)
        };
        let changed = Field::all(processor).filter(is_stated);
        let fields = changed.map(|field| (field.directive(processor), (field.get)(self)));
        let mut text = String::new();
        for (directive, value) in fields.chain(registers.into_iter().flatten()) {
            writeln!(text, "\t\t.amdhsa_{directive} {value}").expect("strings can be written to");
        }
        text
    }

    /// Follows one line of an `.amdhsa_kernel` block.
    pub fn apply_directive(
        &mut self,
        target: Target,
        directive: &str,
        value: i64,
    ) -> Result<(), DirectiveError> {
        let processor = target.processor();
        let within = |least: u32, most: u32| {
            let value_in_range = u32::try_from(value)
                .ok()
                .filter(|value| (least..=most).contains(value));
            value_in_range.ok_or(DirectiveError::OutOfRange { value, least, most })
        };
        match directive
            .strip_prefix(".amdhsa_")
            .ok_or(DirectiveError::Unknown(processor))?
        {
            "user_sgpr_count" => self.user_sgpr_count = Some(within(0, MOST_USER_SGPRS)?),
            "next_free_vgpr" => {
                self.next_free_vgpr = within(
                    0,
                    if processor.has_unified_registers() {
                        512
                    } else {
                        256
                    },
                )?
            }
            "next_free_sgpr" => self.next_free_sgpr = within(0, processor.addressable_sgprs())?,
            "accum_offset" if processor.has_unified_registers() => {
                self.accum_offset = within(4, 256)?;
                if !self.accum_offset.is_multiple_of(4) {
                    return Err(DirectiveError::UnalignedAccumulators);
                }
            }
            "reserve_vcc" => self.reserve_vcc = within(0, 1)? != 0,
            "reserve_flat_scratch" if reserves_flat_scratch(processor) => {
                self.reserve_flat_scratch = within(0, 1)? != 0
            }
            "reserve_xnack_mask" if processor.has(Features::XNACK_MASK) => {
                let implied = target.may_replay().into();
                within(implied, implied)?;
            }
            name => {
                let field = Field::all(processor).find(|field| field.directive(processor) == name);
                let field = field.ok_or(DirectiveError::Unknown(processor))?;
                let Bits(.., width) = field.bits;
                (field.set)(self, within(0, mask(width))?);
            }
        }
        Ok(())
    }

    /// Checks the directives of a block against each other.
    pub fn validate(&self, target: Target) -> Result<(), DirectiveError> {
        let processor = target.processor();
        let implied = self.implied_user_sgprs();
        if implied > MOST_USER_SGPRS {
            return Err(DirectiveError::TooManyUserSgprs(implied));
        }
        if let Some(count) = self.user_sgpr_count.filter(|&count| count < implied) {
            return Err(DirectiveError::TooFewUserSgprs { count, implied });
        }
        let end =
            4 * (self.user_sgpr_kernarg_preload_offset + self.user_sgpr_kernarg_preload_length);
        if self.user_sgpr_kernarg_preload_length > 0 && (1..end).contains(&self.kernarg_size) {
            return Err(DirectiveError::PreloadBeyondArguments {
                end,
                size: self.kernarg_size,
            });
        }
        let vgprs = self.next_free_vgpr.max(1).next_multiple_of(4);
        if self.accum_offset > vgprs {
            return Err(DirectiveError::AccumulatorsBeyondVgprs {
                offset: self.accum_offset,
                vgprs,
            });
        }
        let needed = self.next_free_sgpr + self.reserved_sgprs(target);
        if processor.has_fault(Faults::SGPR_INIT) && needed > FIXED_SGPRS {
            return Err(DirectiveError::TooManySgprs {
                needed,
                most: FIXED_SGPRS,
                processor,
            });
        }
        if self.shared_vgpr_count > 0 && self.wavefront_size32 {
            return Err(DirectiveError::SharedVgprsInWave32);
        }
        Ok(())
    }
}
