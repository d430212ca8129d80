//! Gives up a kernel's VGPRs before it ends, on GFX11 and later. A wave ends only when its stores are
//! complete, and another wave can use the registers meanwhile.

use wavekit_isa::Opcode::{s_endpgm, s_nop, s_sendmsg};
use wavekit_isa::{Access, Features, Format, Inst, Unit};

use super::{AsmFunction, AsmItem};

const DEALLOCATE_VGPRS: u16 = 3;

/// For a kernel that calls nothing, and uses this many VGPRs.
pub(crate) fn release_vgprs(code: &mut AsmFunction, vgprs: u32) {
    let machine = code.machine;
    let limits_waves = vgprs > machine.vgprs_at_same_occupancy(0);
    // The message frees the wave's scratch too, which a store may still be on its way to.
    if !machine.has_feature(Features::VGPR_DEALLOCATION) || !limits_waves || code.frame_bytes > 0 {
        return;
    }
    let lines = code.blocks.values().flat_map(|block| &block.lines);
    let infos = lines
        .flat_map(AsmItem::insts)
        .map(|inst| inst.opcode.info());
    let mut stores = infos.filter(|info| {
        info.unit() == Unit::VectorMemory && matches!(info.access, Some(Access::Store(_)))
    });
    if stores.clone().next().is_none() || stores.any(|info| info.format == Format::Scratch) {
        return;
    }
    for block in code.blocks.values_mut() {
        if let Some(AsmItem::One(
            Inst {
                opcode: s_endpgm, ..
            },
            _,
        )) = block.lines.last()
        {
            // `dealloc-without-nop`
            let release = [
                Inst::with_simm16(s_nop, 0),
                Inst::with_simm16(s_sendmsg, DEALLOCATE_VGPRS),
            ];
            let end = block.lines.len() - 1;
            block.lines.splice(end..end, release.map(AsmItem::inserted));
        }
    }
}
