//! Every amdgcn processor, one row each.
//!
//! A row gives the name, the number in an ELF header, the generation and instruction set, and in
//! brackets what the processor has beyond its generation (see `traits.rs`). No other code tells one
//! processor from another.

use std::fmt;

use crate::generation::optional;
use crate::hazard::HazardSet;
use crate::traits::*;
use crate::{Faults, Features, Generation, InstructionSet};

/// One processor, or a generic one whose code runs on each member of a family.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Processor(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub stepping: u32,
}

struct Row {
    name: &'static str,
    elf_number: u8,
    generation: Generation,
    /// `None` if the table lacks its instructions.
    instruction_set: Option<InstructionSet>,
    /// For a generic processor, only its generation's. Its members decide the rest.
    traits: Traits,
    generic: Option<Processor>,
    old_names: &'static [&'static str],
}

macro_rules! processors {
    ($($id:ident $name:literal $number:literal $generation:ident $(/$set:ident)? [$($traits:ident)*]
       $(in $generic:ident)? $(aka $($old_name:literal)+)?;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($id),* }

        impl Processor {
            $(pub const $id: Processor = Processor(Index::$id as u8);)*
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name,
            elf_number: $number,
            generation: Generation::$generation,
            instruction_set: optional!($(InstructionSet::$set)?),
            traits: Traits::of(Generation::$generation)$(.with($traits))*,
            generic: optional!($(Processor::$generic)?),
            old_names: &[$($($old_name),+)?],
        }),*];
    };
}

processors! {
    GFX600          "gfx600"          0x20 Gfx6/Gfx6     [FAST_DOUBLES] aka "tahiti";
    GFX601          "gfx601"          0x21 Gfx6/Gfx6     [] aka "pitcairn" "verde";
    GFX602          "gfx602"          0x3a Gfx6/Gfx6     [] aka "hainan" "oland";
    GFX700          "gfx700"          0x22 Gfx7/Gfx7     [] aka "kaveri";
    GFX701          "gfx701"          0x23 Gfx7/Gfx7     [FAST_DOUBLES] aka "hawaii";
    GFX702          "gfx702"          0x24 Gfx7/Gfx7     [];
    GFX703          "gfx703"          0x25 Gfx7/Gfx7     [] aka "kabini" "mullins";
    GFX704          "gfx704"          0x26 Gfx7/Gfx7     [] aka "bonaire";
    GFX705          "gfx705"          0x3b Gfx7/Gfx7     [];
    GFX801          "gfx801"          0x28 Gfx8/Gfx8     [XNACK] aka "carrizo";
    GFX802          "gfx802"          0x29 Gfx8/Gfx8     [SGPR_INIT] aka "iceland" "tonga";
    GFX803          "gfx803"          0x2a Gfx8/Gfx8     [] aka "fiji" "polaris10" "polaris11";
    GFX805          "gfx805"          0x3c Gfx8/Gfx8     [SGPR_INIT] aka "tongapro";
    GFX810          "gfx810"          0x2b Gfx8/Gfx810   [XNACK] aka "stoney";
    GFX900          "gfx900"          0x2c Gfx9/Gfx900   [XNACK MAD_MIX] in GFX9_GENERIC;
    GFX902          "gfx902"          0x2d Gfx9/Gfx900   [XNACK MAD_MIX] in GFX9_GENERIC;
    GFX904          "gfx904"          0x2e Gfx9/Gfx904   [XNACK] in GFX9_GENERIC;
    GFX906          "gfx906"          0x2f Gfx9/Gfx906   [XNACK SRAMECC] in GFX9_GENERIC;
    GFX908          "gfx908"          0x30 Gfx9/Gfx908   [CDNA1];
    GFX909          "gfx909"          0x31 Gfx9/Gfx900   [XNACK MAD_MIX] in GFX9_GENERIC;
    GFX90A          "gfx90a"          0x3f Gfx9/Gfx90a   [CDNA2];
    GFX90C          "gfx90c"          0x32 Gfx9/Gfx900   [XNACK MAD_MIX] in GFX9_GENERIC;
    // LLVM has since dropped gfx940 and gfx941, but ROCm 6 libraries carry code for them.
    GFX940          "gfx940"          0x40 Gfx9/Gfx942   [CDNA3 STORE_SCOPE];
    GFX941          "gfx941"          0x4b Gfx9/Gfx942   [CDNA3 STORE_SCOPE];
    GFX942          "gfx942"          0x4c Gfx9/Gfx942   [CDNA3] in GFX9_4_GENERIC;
    GFX950          "gfx950"          0x4f Gfx9/Gfx950   [CDNA4] in GFX9_4_GENERIC;
    GFX1010         "gfx1010"         0x33 Gfx10/Gfx1010 [RDNA1] in GFX10_1_GENERIC;
    GFX1011         "gfx1011"         0x34 Gfx10/Gfx1011 [RDNA1] in GFX10_1_GENERIC;
    GFX1012         "gfx1012"         0x35 Gfx10/Gfx1011 [RDNA1] in GFX10_1_GENERIC;
    GFX1013         "gfx1013"         0x42 Gfx10/Gfx1010 [RDNA1] in GFX10_1_GENERIC;
    GFX1030         "gfx1030"         0x36 Gfx10/Gfx1030 [RDNA] in GFX10_3_GENERIC;
    GFX1031         "gfx1031"         0x37 Gfx10/Gfx1030 [RDNA] in GFX10_3_GENERIC;
    GFX1032         "gfx1032"         0x38 Gfx10/Gfx1030 [RDNA] in GFX10_3_GENERIC;
    GFX1033         "gfx1033"         0x39 Gfx10/Gfx1030 [RDNA] in GFX10_3_GENERIC;
    GFX1034         "gfx1034"         0x3e Gfx10/Gfx1030 [RDNA] in GFX10_3_GENERIC;
    GFX1035         "gfx1035"         0x3d Gfx10/Gfx1030 [RDNA] in GFX10_3_GENERIC;
    GFX1036         "gfx1036"         0x45 Gfx10/Gfx1030 [RDNA] in GFX10_3_GENERIC;
    GFX1100         "gfx1100"         0x41 Gfx11/Gfx1100 [RDNA3 USER_SGPR_INIT LARGE_VGPR_FILE] in GFX11_GENERIC;
    GFX1101         "gfx1101"         0x46 Gfx11/Gfx1100 [RDNA3 LARGE_VGPR_FILE] in GFX11_GENERIC;
    GFX1102         "gfx1102"         0x47 Gfx11/Gfx1100 [RDNA3 USER_SGPR_INIT] in GFX11_GENERIC;
    GFX1103         "gfx1103"         0x44 Gfx11/Gfx1100 [RDNA3] in GFX11_GENERIC;
    GFX1150         "gfx1150"         0x43 Gfx11/Gfx1150 [RDNA] in GFX11_GENERIC;
    GFX1151         "gfx1151"         0x4a Gfx11/Gfx1150 [RDNA LARGE_VGPR_FILE] in GFX11_GENERIC;
    GFX1152         "gfx1152"         0x55 Gfx11/Gfx1150 [RDNA] in GFX11_GENERIC;
    GFX1153         "gfx1153"         0x58 Gfx11/Gfx1150 [RDNA] in GFX11_GENERIC;
    GFX1200         "gfx1200"         0x48 Gfx12/Gfx12   [RDNA4] in GFX12_GENERIC;
    GFX1201         "gfx1201"         0x4e Gfx12/Gfx12   [RDNA4] in GFX12_GENERIC;
    GFX1250         "gfx1250"         0x49 Gfx12         [GFX125];
    GFX1251         "gfx1251"         0x5a Gfx12         [GFX125];
    GFX9_GENERIC    "gfx9-generic"    0x51 Gfx9/Gfx900   [];
    GFX9_4_GENERIC  "gfx9-4-generic"  0x5f Gfx9/Gfx942   [];
    GFX10_1_GENERIC "gfx10-1-generic" 0x52 Gfx10/Gfx1010 [];
    GFX10_3_GENERIC "gfx10-3-generic" 0x53 Gfx10/Gfx1030 [];
    GFX11_GENERIC   "gfx11-generic"   0x54 Gfx11/Gfx1100 [];
    GFX12_GENERIC   "gfx12-generic"   0x59 Gfx12/Gfx12   [];
}

/// By processor, with each generic one's worked out from its members.
static TRAITS: [Traits; ROWS.len()] = {
    let mut all = [Traits::NONE; ROWS.len()];
    let mut has_member = [false; ROWS.len()];
    let mut index = 0;
    while index < ROWS.len() {
        let row = &ROWS[index];
        all[index] = all[index].with(row.traits);
        if let Some(Processor(generic)) = row.generic {
            let generic = generic as usize;
            all[generic] = if has_member[generic] {
                all[generic].common_with(row.traits)
            } else {
                row.traits
            };
            has_member[generic] = true;
        }
        index += 1;
    }
    all
};

impl Processor {
    /// Every processor: the real ones from oldest to newest, then the generic ones.
    pub fn all() -> impl Iterator<Item = Processor> + Clone {
        (0..ROWS.len() as u8).map(Processor)
    }

    /// Looks up a name such as `gfx900`, or an old one such as `tahiti`, in either case.
    pub fn from_name(name: &str) -> Option<Processor> {
        Processor::all().find(|processor| {
            processor
                .names()
                .any(|known| known.eq_ignore_ascii_case(name))
        })
    }

    /// Looks up the low byte of an ELF header's flags.
    pub(crate) fn from_elf_number(number: u8) -> Option<Processor> {
        Processor::all().find(|processor| processor.elf_number() == number)
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The name, then the old names.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name()).chain(self.row().old_names.iter().copied())
    }

    /// The numbers in the name: gfx90a is 9.0.10. A generic processor has its first member's.
    pub fn version(self) -> Version {
        let digits = self
            .members()
            .next()
            .unwrap_or(self)
            .name()
            .trim_start_matches("gfx");
        let (major, rest) = digits.split_at(digits.len() - 2);
        let (minor, stepping) = rest.split_at(1);
        let number =
            |digits, radix| u32::from_str_radix(digits, radix).expect("a name ends in its version");
        Version {
            major: number(major, 10),
            minor: number(minor, 16),
            stepping: number(stepping, 16),
        }
    }

    pub(crate) fn elf_number(self) -> u8 {
        self.row().elf_number
    }

    #[inline]
    pub fn generation(self) -> Generation {
        self.row().generation
    }

    #[inline]
    pub fn instruction_set(self) -> Option<InstructionSet> {
        self.row().instruction_set
    }

    /// The number of lanes in a wave unless a kernel asks otherwise.
    pub fn default_wave_size(self) -> u32 {
        if self.has(Features::WAVE32) { 32 } else { 64 }
    }

    /// The most LDS that one work-group can have, in bytes.
    pub fn lds_size(self) -> u32 {
        let sizes = [
            (Features::LDS_320K, 320),
            (Features::LDS_160K, 160),
            (Features::LDS_64K, 64),
        ];
        let largest = sizes.into_iter().find(|&(feature, _)| self.has(feature));
        largest.map_or(32, |(_, kibibytes)| kibibytes) * 1024
    }

    /// The unit in which a work-group is given LDS, in bytes.
    pub fn lds_granule(self) -> u32 {
        match self.lds_size() / 1024 {
            32 => 256,
            160 => 1280,
            320 => 2048,
            _ => 512,
        }
    }

    /// Whether a formatted store fills the components that it has no data for with its first, and
    /// not with 0.
    pub fn repeats_first_component(self) -> bool {
        self.generation() >= Generation::Gfx12
    }

    /// The most private memory that one wave can have, in bytes.
    pub fn max_scratch_per_wave(self) -> u32 {
        if self.generation() < Generation::Gfx12 {
            8191 << 10
        } else {
            64 << 20
        }
    }

    /// The bytes in a line of the instruction cache.
    pub fn instruction_cache_line(self) -> u32 {
        if self.generation() < Generation::Gfx11 {
            64
        } else {
            128
        }
    }

    /// The most wait states that one `s_nop` gives.
    pub fn longest_nop(self) -> u8 {
        if self.generation() < Generation::Gfx8 {
            8
        } else {
            16
        }
    }

    pub fn supports_xnack(self) -> bool {
        self.has(Features::XNACK)
    }

    pub fn supports_sramecc(self) -> bool {
        self.has(Features::SRAMECC)
    }

    /// Whether there are accumulation registers (AGPRs) for the matrix instructions.
    pub fn has_accumulators(self) -> bool {
        self.has(Features::ACCUMULATORS)
    }

    /// Whether vector and accumulation registers are cut from one file.
    pub fn has_unified_registers(self) -> bool {
        self.has(Features::UNIFIED_REGISTERS)
    }

    /// Whether the hardware sets up flat scratch, so that kernels get no scratch buffer descriptor.
    pub fn has_architected_scratch(self) -> bool {
        self.has(Features::ARCHITECTED_SCRATCH)
    }

    /// Whether a work-item's three coordinates share v0, at ten bits each.
    pub fn has_packed_item_ids(self) -> bool {
        self.has(Features::PACKED_ITEM_IDS)
    }

    pub fn is_generic(self) -> bool {
        self.members().next().is_some()
    }

    /// The generic processor whose code runs on this one.
    pub fn generic(self) -> Option<Processor> {
        self.row().generic
    }

    /// The real processors that run this generic one's code.
    pub fn members(self) -> impl Iterator<Item = Processor> {
        Processor::all().filter(move |processor| processor.generic() == Some(self))
    }

    /// Whether it has any of `features`.
    #[inline]
    pub fn has(self, features: Features) -> bool {
        TRAITS[usize::from(self.0)].features.intersects(features)
    }

    /// Whether it has any of `faults`.
    #[inline]
    pub fn has_fault(self, faults: Faults) -> bool {
        TRAITS[usize::from(self.0)].faults.intersects(faults)
    }

    #[inline]
    pub(crate) fn hazards(self) -> HazardSet {
        TRAITS[usize::from(self.0)].hazards
    }

    #[inline]
    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
