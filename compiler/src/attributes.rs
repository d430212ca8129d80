//! The function attributes that bound a launch or set the floating-point mode.

use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{Function, Global, Module};

const MAX_GROUP_SIZE: u32 = 1024;

pub(crate) struct KernelLimits {
    pub min_group_size: u32,
    pub max_group_size: u32,
    pub required_group_size: Option<[u32; 3]>,
    /// None also if any of the three is 0.
    pub max_groups: Option<[u32; 3]>,
    /// Waves that must fit on one SIMD.
    pub min_waves: u32,
    pub max_vgprs: u32,
    /// Bytes of static LDS.
    pub min_lds: u32,
    pub max_lds: u32,
}

impl KernelLimits {
    pub fn read(module: &Module, global: Global, function: &Function) -> Result<Self> {
        let location = module.globals[global].location;
        let numbers = |key: &str, counts: std::ops::RangeInclusive<usize>, form: &str| {
            let Some(text) = function.attributes.get(key) else {
                return Ok(None);
            };
            match text
                .split(',')
                .map(|part| part.trim().parse())
                .collect::<std::result::Result<Vec<u32>, _>>()
            {
                Ok(numbers) if counts.contains(&numbers.len()) => Ok(Some(numbers)),
                _ => invalid(
                    location,
                    format!(
                        "the attribute \"{key}\" is {text:?}, but must be \"{form}\" in numbers"
                    ),
                ),
            }
        };
        let required_group_size = group_size(module, global, "reqd_work_group_size");
        let required_total =
            required_group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        let stated = numbers("amdgpu-flat-work-group-size", 2..=2, "MIN,MAX")?;
        let [stated_min, stated_max] = [0, 1].map(|end| stated.as_ref().map(|range| range[end]));
        let max_group_size = stated_max.or(required_total).unwrap_or(MAX_GROUP_SIZE);
        if !(1..=MAX_GROUP_SIZE).contains(&max_group_size) {
            return invalid(
                location,
                format!("a work-group has 1 to {MAX_GROUP_SIZE} work-items, not {max_group_size}"),
            );
        }
        let max_groups = numbers("amdgpu-max-num-workgroups", 3..=3, "X,Y,Z")?;
        let lds = numbers("amdgpu-lds-size", 1..=2, "MIN[,MAX]")?.unwrap_or_default();
        Ok(Self {
            min_lds: lds.first().copied().unwrap_or(0),
            max_lds: lds.get(1).copied().unwrap_or(u32::MAX),
            min_group_size: required_total.or(stated_min).unwrap_or(1).max(1),
            max_group_size,
            required_group_size,
            max_groups: max_groups
                .filter(|counts| !counts.contains(&0))
                .and_then(|counts| counts.try_into().ok()),
            min_waves: numbers("amdgpu-waves-per-eu", 1..=2, "MIN[,MAX]")?
                .map_or(1, |range| range[0].max(1)),
            // No request goes below what the most waves have anyway.
            max_vgprs: numbers("amdgpu-num-vgpr", 1..=1, "COUNT")?
                .filter(|count| count[0] > 0)
                .map_or(256, |count| count[0].max(24)),
        })
    }
}

/// Three numbers attached to a kernel.
pub(crate) fn group_size(module: &Module, kernel: Global, kind: &str) -> Option<[u32; 3]> {
    let node = module.globals[kernel].attachment(kind)?;
    let [x, y, z] = [0, 1, 2].map(|axis| u32::try_from(module.node_bits(node, axis)?).ok());
    Some([x?, y?, z?])
}

/// The hardware's fields for f32, and for f16 and f64: bit 0 keeps denormal inputs, and bit 1
/// denormal results.
#[derive(Clone, Copy)]
pub(crate) struct DenormalModes {
    pub single: u32,
    pub other: u32,
    /// A function may be called in any mode.
    pub is_dynamic: bool,
}

impl DenormalModes {
    // The bits of a field of the mode register.
    const KEEP_INPUTS: u32 = 1 << 0;
    const KEEP_RESULTS: u32 = 1 << 1;
    pub const KEEP: u32 = Self::KEEP_INPUTS | Self::KEEP_RESULTS;

    pub fn read(function: &Function) -> Self {
        let mode = |key: &str| {
            let text = function.attributes.get(key)?;
            let (results, inputs) = text.split_once(',').unwrap_or((text, text));
            let unless_flushed =
                |word: &str, bit: u32| if word == "preserve-sign" { 0 } else { bit };
            Some(
                unless_flushed(results, Self::KEEP_RESULTS)
                    | unless_flushed(inputs, Self::KEEP_INPUTS),
            )
        };
        // LLVM before 11 spelled the mode as a feature.
        let features = function
            .attributes
            .get("target-features")
            .unwrap_or_default();
        let old_mode = features
            .split(',')
            .any(|feature| feature == "-fp32-denormals")
            .then_some(0);
        let keys = ["denormal-fp-math", "denormal-fp-math-f32"];
        let is_dynamic = keys.iter().any(|key| {
            function
                .attributes
                .get(key)
                .is_some_and(|text| text.contains("dynamic"))
        });
        let other = mode("denormal-fp-math").unwrap_or(Self::KEEP);
        Self {
            single: mode("denormal-fp-math-f32").or(old_mode).unwrap_or(other),
            other,
            is_dynamic,
        }
    }
}
