//! What an entry's id says, in each spelling that compilers have used.

use std::fmt;

use wavekit_isa::{Architecture, Target};

/// Which device an entry of a bundle is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {
    /// An AMD GPU.
    Gpu(Target),
    /// An AMD GPU whose processor or features we do not know, as the id spells it.
    UnknownGpu(String),
    /// For any GPU, once a runtime has compiled it.
    Spirv,
    /// Another maker's device, with the whole id.
    Foreign(String),
    /// The host, whose entry is usually empty.
    Host,
}

impl Label {
    /// An id is an offload kind, a triple with or without its environment, and a target.
    pub fn of(id: &str) -> Label {
        let (kind, rest) = id.split_once('-').unwrap_or((id, ""));
        if kind == "host" {
            return Label::Host;
        }
        if rest.starts_with("spirv") || rest.ends_with("amdgcnspirv") {
            return Label::Spirv;
        }
        let Some(architecture) = Architecture::of_triple(rest) else {
            return Label::Foreign(id.to_string());
        };
        let name = match rest.find("-gfx") {
            Some(dash) => &rest[dash + 1..],
            None => rest
                .splitn(4, '-')
                .nth(3)
                .unwrap_or_default()
                .trim_start_matches("unknown")
                .trim_start_matches('-'),
        };
        let implied = architecture.processor_name().filter(|_| name.is_empty());
        // Before code object v4, a feature that was on was added with a plus.
        let name = implied
            .as_deref()
            .unwrap_or(name)
            .replace("+xnack", ":xnack+")
            .replace("+sram-ecc", ":sramecc+");
        name.parse().map_or(Label::UnknownGpu(name), Label::Gpu)
    }

    pub fn target(&self) -> Option<Target> {
        if let Label::Gpu(target) = self {
            Some(*target)
        } else {
            None
        }
    }

    pub fn is_for_amd_gpus(&self) -> bool {
        !matches!(self, Label::Foreign(_) | Label::Host)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Label::Gpu(target) => target.fmt(f),
            Label::UnknownGpu(name) if name.is_empty() => f.pad("amdgcn"),
            Label::UnknownGpu(name) | Label::Foreign(name) => f.pad(name),
            Label::Spirv => f.pad("amdgcnspirv"),
            Label::Host => f.pad("host"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read() {
        for (id, label) in [
            ("hipv4-amdgcn-amd-amdhsa--gfx906:xnack-", "gfx906:xnack-"),
            (
                "hip-amdgcn-amd-amdhsa-gfx90a:xnack+:sramecc-",
                "gfx90a:sramecc-:xnack+",
            ),
            (
                "openmp-amdgcn-amd-amdhsa-unknown-gfx10-3-generic",
                "gfx10-3-generic",
            ),
            ("hip-amdgpu9.00-amd-amdhsa--gfx900", "gfx900"),
            ("hip-amdgpu9.42-amd-amdhsa-", "gfx942"),
            ("hcc-amdgcn--amdhsa-gfx803", "gfx803"),
            ("hcc-amdgcn-amd-amdhsa--fiji", "gfx803"),
            (
                "hip-amdgcn-amd-amdhsa--gfx906+xnack+sram-ecc",
                "gfx906:sramecc+:xnack+",
            ),
            ("hipv4-amdgcn-amd-amdhsa--gfx1310:new+", "gfx1310:new+"),
            ("hip-spirv64-amd-amdhsa--amdgcnspirv", "amdgcnspirv"),
            ("hip-spirv64----generic", "amdgcnspirv"),
            ("host-x86_64-unknown-linux-gnu-", "host"),
            (
                "cuda-nvptx64-nvidia-cuda--sm_80",
                "cuda-nvptx64-nvidia-cuda--sm_80",
            ),
        ] {
            assert_eq!(Label::of(id).to_string(), label);
        }
    }
}
