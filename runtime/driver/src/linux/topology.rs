//! The files under `/sys` that describe the machine: node 0 is the CPU, and the GPUs follow. They
//! exist only here.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use wavekit_isa::{Features, Generation, Processor, Version};

use crate::Settings;

const ROOTS: [&str; 2] = [
    "/sys/devices/virtual/kfd/kfd/topology",
    "/sys/class/kfd/kfd/topology",
];

pub const FIRST_RENDER_MINOR: u32 = 128;
const FIRST_GPU_ID: u32 = 0x1000;
/// It costs the host nothing until it is touched.
pub const DEVICE_MEMORY: u64 = 16 << 30;
/// Few, because ROCr sizes the grids of its copy kernels by them.
const COMPUTE_UNITS: u64 = 4;
/// Doorbells of 64 bits. The bits left clear turn off shared virtual memory and the debugger.
const CAPABILITY: u64 = 2 << 12;
const CAPABILITY_SRAM_ECC: u64 = 1 << 26;
/// Old, because ROCr leaves more to later firmware: on gfx942 from 177 on, and on gfx950 from 24,
/// reclaiming scratch.
const FIRMWARE_VERSION: u64 = 1;

pub fn gpu_id(index: usize) -> u32 {
    FIRST_GPU_ID + index as u32
}

pub fn gpu_index(id: u32) -> usize {
    id.wrapping_sub(FIRST_GPU_ID) as usize
}

/// The rest of a path that leads into the topology.
pub fn inside(path: &str) -> Option<&str> {
    let rest = ROOTS.iter().find_map(|root| path.strip_prefix(root))?;
    (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_matches('/'))
}

pub struct Topology {
    files: BTreeMap<String, String>,
}

impl Topology {
    pub fn new(settings: &Settings, host_memory: u64) -> Topology {
        let mut topology = Topology {
            files: BTreeMap::new(),
        };
        topology
            .files
            .insert("generation_id".to_owned(), "1\n".to_owned());
        topology.add("system_properties", &[("platform_oem", 0)]);
        topology
            .files
            .insert("nodes/0/gpu_id".to_owned(), "0\n".to_owned());
        // With no link from the CPU to a GPU, device memory cannot be seen from the host, and
        // reading it there crashes.
        topology.add(
            "nodes/0/properties",
            &[
                ("cpu_cores_count", 1),
                ("mem_banks_count", 1),
                ("io_links_count", 0),
            ],
        );
        topology.add(
            "nodes/0/mem_banks/0/properties",
            &[("heap_type", 0), ("size_in_bytes", host_memory)],
        );
        (0..settings.gpus as usize).for_each(|index| topology.add_gpu(settings, index));
        topology
    }

    fn add_gpu(&mut self, settings: &Settings, index: usize) {
        let processor = settings.target.processor();
        let node = index as u64 + 1;
        let is_rdna = processor.has(Features::WAVE32);
        let simds = if is_rdna { 2 } else { 4 };
        let waves = if is_rdna { 16 } else { 10 };
        self.files.insert(
            format!("nodes/{node}/gpu_id"),
            format!("{}\n", gpu_id(index)),
        );
        let properties = [
            ("simd_count", COMPUTE_UNITS * simds),
            ("mem_banks_count", 1),
            ("caches_count", 1),
            ("io_links_count", 1),
            ("max_waves_per_simd", waves),
            ("lds_size_in_kb", u64::from(processor.lds_size() >> 10)),
            ("wave_front_size", processor.default_wave_size().into()),
            ("array_count", 1),
            ("simd_arrays_per_engine", 1),
            ("cu_per_simd_array", COMPUTE_UNITS),
            ("simd_per_cu", simds),
            ("max_slots_scratch_cu", 32),
            ("num_xcc", 1),
            ("gfx_target_version", target_version(processor)),
            ("vendor_id", 0x1002),
            // A real one would override the target version.
            ("device_id", 1),
            ("location_id", node << 8),
            ("unique_id", node),
            (
                "drm_render_minor",
                u64::from(FIRST_RENDER_MINOR) + index as u64,
            ),
            ("max_engine_clk_fcompute", 1000),
            ("fw_version", FIRMWARE_VERSION),
            (
                "capability",
                if settings.has_sramecc {
                    CAPABILITY | CAPABILITY_SRAM_ECC
                } else {
                    CAPABILITY
                },
            ),
        ];
        self.add(&format!("nodes/{node}/properties"), &properties);
        self.add(
            &format!("nodes/{node}/mem_banks/0/properties"),
            &[("heap_type", 2), ("size_in_bytes", DEVICE_MEMORY)],
        );
        self.add(
            &format!("nodes/{node}/caches/0/properties"),
            &[("level", 1), ("size", 16), ("type", 9)],
        );
        // PCIe with atomics, without which HIP refuses kernels that call the host.
        let link = [
            ("type", 2),
            ("node_from", node),
            ("node_to", 0),
            ("weight", 20),
            ("flags", 1),
        ];
        self.add(&format!("nodes/{node}/io_links/0/properties"), &link);
    }

    fn add(&mut self, path: &str, properties: &[(&str, u64)]) {
        let text = self.files.entry(path.to_owned()).or_default();
        properties
            .iter()
            .for_each(|(name, value)| _ = writeln!(text, "{name} {value}"));
    }

    pub fn file(&self, path: &str) -> Option<&str> {
        self.files.get(path).map(String::as_str)
    }

    /// The names in a folder, each with whether it is a folder too. Empty if there is no such
    /// folder.
    pub fn list(&self, folder: &str) -> BTreeSet<(&str, bool)> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let below = self
            .files
            .keys()
            .filter_map(|path| path.strip_prefix(&prefix));
        below
            .map(|rest| {
                rest.split_once('/')
                    .map_or((rest, false), |(name, _)| (name, true))
            })
            .collect()
    }
}

/// The driver writes 9.0.10 as 90010.
fn target_version(processor: Processor) -> u64 {
    let Version {
        major,
        minor,
        stepping,
    } = processor.version();
    (10_000 * major + 100 * minor + stepping).into()
}

/// libdrm's `AMDGPU_FAMILY_` for the first GPUs of the processor's generation.
pub fn family(processor: Processor) -> u32 {
    match processor.generation() {
        Generation::Gfx12 => 152,
        Generation::Gfx11 => 145,
        Generation::Gfx10 => 143,
        _ => 141,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn target_versions_are_decimal() {
        let processors = [
            Processor::GFX900,
            Processor::GFX90A,
            Processor::GFX1030,
            Processor::GFX1201,
        ];
        assert_eq!(
            processors.map(target_version),
            [90000, 90010, 100300, 120001]
        );
    }
}
