//! The 64-byte AQL packet that asks a GPU to run a kernel.

use crate::bytes::{assemble, field};

/// The part of the `setup` field that counts the dimensions.
const DIMENSION_BITS: u16 = 0b11;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DispatchPacket {
    pub header: u16,
    pub dimensions: u16,
    pub workgroup_size: [u16; 3],
    /// In work-items.
    pub grid_size: [u32; 3],
    /// Scratch bytes for each work-item.
    pub private_segment_size: u32,
    /// LDS bytes for each work-group, static and dynamic.
    pub group_segment_size: u32,
    /// The address of the kernel's descriptor.
    pub kernel_object: u64,
    pub kernarg_address: u64,
    pub completion_signal: u64,
}

impl DispatchPacket {
    pub const SIZE: usize = 64;

    /// A kernel dispatch that waits for earlier packets, and acquires and releases memory at system
    /// scope.
    pub const ORDERED_HEADER: u16 = 2 | 1 << 8 | 2 << 9 | 2 << 11;

    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> DispatchPacket {
        DispatchPacket {
            header: u16::from_le_bytes(field(bytes, 0)),
            dimensions: u16::from_le_bytes(field(bytes, 2)) & DIMENSION_BITS,
            workgroup_size: [4, 6, 8].map(|offset| u16::from_le_bytes(field(bytes, offset))),
            grid_size: [12, 16, 20].map(|offset| u32::from_le_bytes(field(bytes, offset))),
            private_segment_size: u32::from_le_bytes(field(bytes, 24)),
            group_segment_size: u32::from_le_bytes(field(bytes, 28)),
            kernel_object: u64::from_le_bytes(field(bytes, 32)),
            kernarg_address: u64::from_le_bytes(field(bytes, 40)),
            completion_signal: u64::from_le_bytes(field(bytes, 56)),
        }
    }

    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        assemble(&[
            (0, &self.header.to_le_bytes()),
            (2, &self.dimensions.to_le_bytes()),
            (4, self.workgroup_size.map(u16::to_le_bytes).as_flattened()),
            (12, self.grid_size.map(u32::to_le_bytes).as_flattened()),
            (24, &self.private_segment_size.to_le_bytes()),
            (28, &self.group_segment_size.to_le_bytes()),
            (32, &self.kernel_object.to_le_bytes()),
            (40, &self.kernarg_address.to_le_bytes()),
            (56, &self.completion_signal.to_le_bytes()),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reserved_bytes_are_lost() {
        let mut bytes: [u8; 64] = std::array::from_fn(|index| index as u8 + 1);
        let packet = DispatchPacket::from_bytes(&bytes);
        assert_eq!(
            (packet.workgroup_size[1], packet.grid_size[2]),
            (0x0807, 0x1817_1615)
        );
        for reserved in [3..4, 10..12, 48..56] {
            bytes[reserved].fill(0);
        }
        assert_eq!(packet.to_bytes(), bytes);
    }
}
