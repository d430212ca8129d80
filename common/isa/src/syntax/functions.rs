//! The functions and constants that LLVM's assembler has for AMD's GPUs.

use crate::{Generation, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Max,
    Min,
    Or,
    AlignTo,
    TotalVgprs,
    ExtraSgprs,
    Occupancy,
    PrefetchSize,
}

pub(super) const FUNCTIONS: [(&str, Function); 8] = [
    ("max", Function::Max),
    ("min", Function::Min),
    ("or", Function::Or),
    ("alignto", Function::AlignTo),
    ("totalnumvgprs", Function::TotalVgprs),
    ("extrasgprs", Function::ExtraSgprs),
    ("occupancy", Function::Occupancy),
    ("instprefsize", Function::PrefetchSize),
];

impl Function {
    pub fn apply(self, processor: Processor, arguments: &[i64]) -> Result<i64, &'static str> {
        let align = |value: i64, to: i64| {
            (value as u64)
                .checked_next_multiple_of(to as u64)
                .map(|value| value as i64)
        };
        let value = match (self, arguments) {
            (Function::Max, _) => arguments.iter().copied().max(),
            (Function::Min, _) => arguments.iter().copied().min(),
            (Function::Occupancy, _) => occupancy(arguments),
            (Function::PrefetchSize, &[bytes]) => {
                let most = if processor.generation() < Generation::Gfx12 {
                    63
                } else {
                    255
                };
                Some(
                    (bytes as u64)
                        .div_ceil(processor.instruction_cache_line().into())
                        .min(most) as i64,
                )
            }
            (Function::Or, _) => arguments.iter().copied().reduce(|a, b| a | b),
            (Function::AlignTo, &[value, to]) => align(value, to),
            (Function::TotalVgprs, &[agprs, vgprs])
                if processor.has_unified_registers() && agprs != 0 =>
            {
                align(vgprs, 4).and_then(|first_agpr| first_agpr.checked_add(agprs))
            }
            (Function::TotalVgprs, &[agprs, vgprs]) => Some(agprs.max(vgprs)),
            (Function::ExtraSgprs, &[vcc, flat_scratch, xnack]) => Some(
                processor
                    .reserved_sgprs(vcc != 0, flat_scratch != 0, xnack != 0)
                    .into(),
            ),
            _ => None,
        };
        value.ok_or("a function here has the wrong arguments")
    }
}

/// The waves on a SIMD, from the figures that LLVM passes, which begin with the processor's own.
fn occupancy(arguments: &[i64]) -> Option<i64> {
    /// LLVM's numbers for GFX8 and GFX10.
    const GFX8: i64 = 7;
    const GFX10: i64 = 9;
    let &[slots, granule, file, generation, most, sgprs, vgprs] = arguments else {
        return None;
    };
    let like = match generation {
        ..GFX8 => Some(Processor::GFX600),
        GFX8..GFX10 => Some(Processor::GFX900),
        GFX10.. => None,
    };
    let by_sgprs = like.map_or(slots, |like| {
        like.waves_with_sgprs(sgprs.try_into().unwrap_or(u32::MAX))
            .into()
    });
    let by_vgprs = (vgprs as u64)
        .checked_next_multiple_of(granule as u64)
        .filter(|_| vgprs >= granule)
        .and_then(|granted| (file as u64).checked_div(granted))
        .map_or(slots, |waves| slots.min(waves.max(1) as i64));
    let limits = [(sgprs, by_sgprs), (vgprs, by_vgprs)];
    Some(
        limits
            .iter()
            .filter(|(count, _)| *count != 0)
            .fold(most, |waves, &(_, limit)| waves.min(limit)),
    )
}

/// The names that have a value before any text is read.
pub fn predefined_constants(processor: Processor) -> [(&'static str, i64); 10] {
    let version = processor.version();
    [
        (".amdgcn.gfx_generation_number", version.major.into()),
        (".amdgcn.gfx_generation_minor", version.minor.into()),
        (".amdgcn.gfx_generation_stepping", version.stepping.into()),
        // For `s_version`.
        ("UC_VERSION_GFX7", 0),
        ("UC_VERSION_GFX10", 4),
        ("UC_VERSION_GFX11", 6),
        ("UC_VERSION_GFX12", 9),
        ("UC_VERSION_W64_BIT", 0x2000),
        ("UC_VERSION_W32_BIT", 0x4000),
        ("UC_VERSION_MDP_BIT", 0x8000),
    ]
}
