//! How many waves of a kernel a SIMD holds at once, and what stops it from holding more.

use std::fmt;

use crate::{Features, Generation, Processor};

/// What a kernel takes from the hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    /// As the metadata counts them: with the accumulation registers.
    pub vgprs: u32,
    /// With the reserved ones.
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub group_size: u32,
    pub wave_size: u32,
    /// From GFX10 on, whether a group keeps to one compute unit rather than spreading over a pair.
    pub cu_mode: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// Waves on each SIMD.
    pub waves: u32,
    /// `None` where the SIMD is full.
    pub limit: Option<Resource>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Vgprs,
    Sgprs,
    Lds,
    /// Only whole groups fit, and each of more than one wave takes a barrier.
    GroupSize,
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Resource::Vgprs => "VGPRs",
            Resource::Sgprs => "SGPRs",
            Resource::Lds => "LDS",
            Resource::GroupSize => "group size",
        })
    }
}

impl Processor {
    /// The waves that a SIMD has slots for.
    pub fn max_waves(self) -> u32 {
        match self.generation() {
            _ if self.has_unified_registers() => 8,
            generation if generation < Generation::Gfx10 => 10,
            _ if self.has(Features::TWENTY_WAVES) => 20,
            _ => 16,
        }
    }

    /// The most vector registers that one wave can name, with the accumulation registers where they
    /// share the file.
    pub(crate) fn addressable_vgprs(self) -> u32 {
        if self.has(Features::VGPRS_1024) {
            1024
        } else if self.has_unified_registers() {
            512
        } else {
            256
        }
    }

    /// The SGPRs that can be named by their number.
    pub fn addressable_sgprs(self) -> u32 {
        self.generation().sgprs().into()
    }

    /// The step in which a wave is given SGPRs. `None` where each wave has them all.
    pub fn sgpr_granule(self) -> Option<u32> {
        match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => Some(8),
            Generation::Gfx8 | Generation::Gfx9 => Some(16),
            _ => None,
        }
    }

    /// How many SGPRs a kernel needs for the special pairs that it uses. VCC, the xnack mask and
    /// flat scratch are stacked above its own SGPRs, so reserving one takes those below.
    pub fn reserved_sgprs(self, vcc: bool, flat_scratch: bool, xnack_mask: bool) -> u32 {
        match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 if flat_scratch => 4,
            Generation::Gfx8 | Generation::Gfx9
                if flat_scratch || self.has_architected_scratch() =>
            {
                6
            }
            Generation::Gfx8 | Generation::Gfx9 if xnack_mask => 4,
            _ if vcc => 2,
            _ => 0,
        }
    }

    pub fn waves_with_vgprs(self, vgprs: u32, wave_size: u32) -> u32 {
        let (total, granule) = self.vgpr_file(wave_size);
        (total / granule / vgprs.div_ceil(granule).max(1)).min(self.max_waves())
    }

    pub fn waves_with_sgprs(self, sgprs: u32) -> u32 {
        // The most registers with which 10 waves fit, then 9, and so on.
        let steps: &[u32] = match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => &[48, 56, 64, 72, 80],
            Generation::Gfx8 | Generation::Gfx9 => &[80, 88, 100],
            _ => return self.max_waves(),
        };
        (10 - steps.partition_point(|&step| step < sgprs) as u32).min(self.max_waves())
    }

    /// The most vector registers that leave room for this many waves.
    pub fn vgprs_for_waves(self, waves: u32, wave_size: u32) -> u32 {
        let (total, granule) = self.vgpr_file(wave_size);
        (total / waves.max(1) / granule * granule).min(self.addressable_vgprs())
    }

    /// The SIMDs over which one group's waves are spread.
    pub fn simds_for_group(self, cu_mode: bool) -> u32 {
        if cu_mode && self.pairs_compute_units() {
            2
        } else {
            4
        }
    }

    pub fn occupancy(self, demand: Demand) -> Occupancy {
        let simds = self.simds_for_group(demand.cu_mode);
        let units = if self.pairs_compute_units() && !demand.cu_mode {
            2
        } else {
            1
        };
        let group_waves = demand.group_size.div_ceil(demand.wave_size.max(1)).max(1);
        let barriers = if group_waves == 1 {
            u32::MAX
        } else {
            16 * units
        };
        let groups = (self.max_waves() * simds / group_waves).min(barriers);
        let waves_of = |most_groups: u32| (groups.min(most_groups) * group_waves).div_ceil(simds);
        let limits = [
            (self.max_waves(), None),
            (
                self.waves_with_vgprs(demand.vgprs, demand.wave_size),
                Some(Resource::Vgprs),
            ),
            (self.waves_with_sgprs(demand.sgprs), Some(Resource::Sgprs)),
            (waves_of(groups), Some(Resource::GroupSize)),
            (
                waves_of(self.lds_size() * units / demand.lds_bytes.max(1)),
                Some(Resource::Lds),
            ),
        ];
        let (waves, limit) = limits
            .into_iter()
            .min_by_key(|&(waves, _)| waves)
            .expect("there are limits");
        Occupancy { waves, limit }
    }

    /// The vector registers of a SIMD for each lane, and the step in which waves are given them.
    fn vgpr_file(self, wave_size: u32) -> (u32, u32) {
        let (total, granule) = match self {
            _ if self.has_unified_registers() => return (512, 8),
            _ if self.generation() < Generation::Gfx10 => return (256, 4),
            _ if self.has(Features::TWENTY_WAVES) => (512, 4),
            _ if self.has(Features::LARGE_VGPR_FILE) => (768, 12),
            _ => (512, 8),
        };
        if wave_size == 32 {
            (2 * total, 2 * granule)
        } else {
            (total, granule)
        }
    }

    fn pairs_compute_units(self) -> bool {
        self.has(Features::WORKGROUP_PROCESSORS)
    }
}
