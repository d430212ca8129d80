//! Marks each long run of loads as a clause, which GFX10 and later issue without turning to another
//! wave. Neighbouring addresses then meet in the cache. It changes no result.

use wavekit_isa::Opcode::s_clause;
use wavekit_isa::{Access, Flags, Format, Inst, Unit};

use super::{AsmFunction, AsmItem};

/// The mark is an instruction too, which a shorter run does not repay.
const SHORTEST: usize = 4;
const LONGEST: usize = 32;

/// Loads of one format can share a clause.
fn load_format(line: &AsmItem) -> Option<Format> {
    let AsmItem::One(inst, _) = line else {
        return None;
    };
    let info = inst.opcode.info();
    let is_load = matches!(info.access, Some(Access::Load(_))) && !info.has(Flags::TO_LDS);
    (is_load && info.unit() == Unit::VectorMemory).then_some(info.format)
}

/// Needs the waits and the cures in place, since a clause may have nothing else inside it.
pub(crate) fn form_clauses(code: &mut AsmFunction) {
    if !code.machine.has(s_clause) {
        return;
    }
    for block in code.blocks.values_mut() {
        let runs = block
            .lines
            .chunk_by(|a, b| load_format(a).is_some() && load_format(a) == load_format(b));
        let runs = runs.flat_map(|run| run.chunks(LONGEST));
        if runs.clone().all(|run| run.len() < SHORTEST) {
            continue;
        }
        let mut lines = Vec::with_capacity(block.lines.len() * 5 / 4);
        for run in runs {
            if run.len() >= SHORTEST {
                lines.push(AsmItem::inserted(Inst::with_simm16(
                    s_clause,
                    run.len() as u16 - 1,
                )));
            }
            lines.extend_from_slice(run);
        }
        block.lines = lines;
    }
}
