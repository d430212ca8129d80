//! Checks what a kernel wrote for a block, and makes a launch of it.
//!
//! Of the hidden arguments in a slot only the global offset is kept. ROCm's library leaves others
//! stale, so the rest are made afresh, as for a launch from the host.

use wavekit_formats::DispatchPacket;
use wavekit_formats::metadata::{Argument, ValueKind};
use wavekit_loader::{Grid, Kernel};

use crate::enqueue::explicit_size;

/// The grid of the launch and its explicit arguments, or what is wrong with them.
pub fn read<'a>(
    kernel: &Kernel,
    packet: &DispatchPacket,
    slot: &'a [u8],
) -> Result<(Grid, &'a [u8]), String> {
    let number = |argument: &Argument| {
        let bytes = slot
            .get(argument.offset as usize..)
            .unwrap_or_default()
            .iter()
            .take(argument.size.min(8) as usize);
        bytes
            .rev()
            .fold(0, |value, &byte| value << 8 | u64::from(byte))
    };
    let fixed_lds = kernel.fixed_lds();
    let lds = packet.group_segment_size;
    let dynamic_lds = lds
        .checked_sub(fixed_lds)
        .ok_or_else(|| format!("it needs {fixed_lds} bytes of LDS, but was given {lds}"))?;

    let mut offset = [0; 3];
    let mut local_pointers = 0;
    for argument in &kernel.metadata.args {
        match argument.value_kind {
            ValueKind::HiddenGlobalOffsetX => offset[0] = number(argument),
            ValueKind::HiddenGlobalOffsetY => offset[1] = number(argument),
            ValueKind::HiddenGlobalOffsetZ => offset[2] = number(argument),
            ValueKind::DynamicSharedPointer
                if (fixed_lds.into()..=lds.into()).contains(&number(argument)) =>
            {
                local_pointers += 1;
            }
            ValueKind::DynamicSharedPointer => {
                return Err(format!(
                    "a local pointer is {}, but its LDS is bytes {fixed_lds} to {lds}",
                    number(argument)
                ));
            }
            _ => {}
        }
    }

    // A literal starts with its size, which is what told the library where the other arguments go.
    let literal = u64::from(slot.first_chunk().copied().map_or(0, u32::from_le_bytes));
    let given = literal.next_multiple_of(4) + 4 * local_pointers;
    let taken = explicit_size(kernel);
    let explicit = slot
        .get(..taken as usize)
        .filter(|_| given.div_ceil(8) == u64::from(taken).div_ceil(8));
    let explicit = explicit
        .ok_or_else(|| format!("it takes {taken} bytes of arguments, but was given {given}"))?;

    let axes = usize::from(packet.dimensions);
    let grid =
        Grid::new(&packet.grid_size[..axes]).local(&packet.workgroup_size.map(u32::from)[..axes]);
    Ok((
        grid.offset(&offset[..axes]).shared_bytes(dynamic_lds),
        explicit,
    ))
}
