use object::elf;

use super::{bundle, compressed, offload};
use crate::archive;

/// What the first bytes of a file or an entry say that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Magic {
    Empty,
    DeviceElf,
    HostElf,
    Bundle,
    CompressedBundle,
    OffloadBinary,
    Archive,
    Bitcode,
    Spirv,
    Windows,
    Unknown,
}

impl Magic {
    /// A file that ends within a signature counts as having it, so that it is reported as cut
    /// short.
    pub fn of(bytes: &[u8]) -> Magic {
        const MACHINE_AT: usize = 18;
        let signatures: [(&[u8], Magic); 10] = [
            (&elf::ELFMAG, Magic::DeviceElf),
            (bundle::MAGIC, Magic::Bundle),
            (compressed::MAGIC, Magic::CompressedBundle),
            (offload::MAGIC, Magic::OffloadBinary),
            (archive::MAGIC, Magic::Archive),
            (archive::THIN_MAGIC, Magic::Archive),
            (b"BC\xc0\xde", Magic::Bitcode),
            (b"\xde\xc0\x17\x0b", Magic::Bitcode),
            (b"\x03\x02\x23\x07", Magic::Spirv),
            (b"MZ", Magic::Windows),
        ];
        let is_for_host = || {
            bytes
                .get(MACHINE_AT..MACHINE_AT + 2)
                .is_some_and(|machine| machine != elf::EM_AMDGPU.0.to_le_bytes())
        };
        match signatures
            .iter()
            .find(|(signature, _)| bytes.starts_with(signature) || signature.starts_with(bytes))
        {
            _ if bytes.is_empty() => Magic::Empty,
            Some((_, Magic::DeviceElf)) if is_for_host() => Magic::HostElf,
            Some(&(_, magic)) => magic,
            None => Magic::Unknown,
        }
    }

    /// Whether a member of an archive that begins so is searched for device code.
    pub(super) fn may_hold_entries(self) -> bool {
        use Magic::*;
        matches!(
            self,
            DeviceElf | HostElf | Bundle | CompressedBundle | OffloadBinary
        )
    }
}
