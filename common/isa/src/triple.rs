//! The first part of a target triple.
//!
//! Up to LLVM 22 it is `amdgcn`. Later it is `amdgpu`, and can name a processor or a family:
//!
//! | Spelling | Stands for |
//! |---|---|
//! | `amdgcn`, `amdgpu` | any processor |
//! | `amdgpu11`, `amdgpu9.4` | those whose names begin so, and `gfx11-generic` or `gfx9-4-generic` |
//! | `amdgpu9.42`, `amdgpu9.0a` | gfx942, gfx90a |

use crate::Processor;

/// The processors that a triple allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture<'a> {
    /// What follows `amdgpu`, such as `9.42`. It may be empty.
    version: &'a str,
}

impl<'a> Architecture<'a> {
    /// That of a triple such as `amdgpu9.42-amd-amdhsa`, or `None` if it is not for AMD's GPUs.
    pub fn of_triple(triple: &'a str) -> Option<Architecture<'a>> {
        let name = triple.split('-').next()?;
        if name == "amdgcn" {
            return Some(Architecture { version: "" });
        }
        let version = name.strip_prefix("amdgpu")?;
        let is_version = version
            .chars()
            .next()
            .is_none_or(|first| first.is_ascii_digit());
        is_version.then_some(Architecture { version })
    }

    /// Whether it says anything about the processor.
    pub fn is_versioned(self) -> bool {
        !self.version.is_empty()
    }

    /// The name of the processor that it stands for, which for a family is the generic one. That
    /// need not exist.
    pub fn processor_name(self) -> Option<String> {
        Some(match self.version.split_once('.') {
            _ if !self.is_versioned() => return None,
            None => format!("gfx{}-generic", self.version),
            Some((major, minor)) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
            Some((major, rest)) => format!("gfx{major}{rest}"),
        })
    }

    /// That processor, if it is known.
    pub fn processor(self) -> Option<Processor> {
        Processor::from_name(&self.processor_name()?)
    }

    /// Whether code with this triple may be built for `processor`.
    pub fn admits(self, processor: Processor) -> bool {
        let version = processor.version();
        let families = [
            String::new(),
            version.major.to_string(),
            format!("{}.{}", version.major, version.minor),
        ];
        let is_named = self
            .processor()
            .is_some_and(|named| named == processor || Some(named) == processor.generic());
        is_named || families.iter().any(|family| family == self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triple_admits_its_processor_or_family() {
        let admitted = |triple| {
            let architecture = Architecture::of_triple(triple).unwrap();
            let processors = Processor::all().filter(|&processor| architecture.admits(processor));
            processors.map(Processor::name).collect::<Vec<_>>()
        };
        assert_eq!(admitted("amdgpu9.0a-amd-amdhsa"), ["gfx90a"]);
        assert_eq!(
            admitted("amdgpu9.4-amd-amdhsa"),
            ["gfx940", "gfx941", "gfx942", "gfx950", "gfx9-4-generic"]
        );
        assert_eq!(admitted("amdgpu6"), ["gfx600", "gfx601", "gfx602"]);
        assert_eq!(admitted("amdgpu13.10-amd-amdhsa"), [""; 0]);
        assert_eq!(
            admitted("amdgcn-amd-amdhsa").len(),
            Processor::all().count()
        );
        assert_eq!(Architecture::of_triple("amdgpux-amd-amdhsa"), None);
    }
}
