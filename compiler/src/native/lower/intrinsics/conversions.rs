//! `llvm.amdgcn.cvt.*` on small floats. Each is the instruction of the same name.
//!
//! The intrinsic takes the instruction's sources, and then says which part of its source it reads
//! and which part of its result it writes, if the values fill only a part. The old value of such a
//! result comes first, or else before that number:
//!
//! ```text
//! cvt.scalef32.pk.fp8.f32(old, a, b, scale, result's half)
//! cvt.pk.fp8.f32(a, b, old, result's half)
//! ```

use wavekit_ir::error::{Result, invalid};
use wavekit_isa::{Flags, Opcode};

use super::Site;
use super::signature::TypeRule::{Any, Immediate};
use crate::native::lir::{Arguments, Op, Special, Width};
use crate::native::lower::{Lowering, Parts};

impl Lowering<'_> {
    pub(super) fn conversion_intrinsic(
        &mut self,
        name: &str,
        site: &Site,
    ) -> Result<Option<Parts>> {
        let opcode = name
            .starts_with("cvt.")
            .then(|| Opcode::from_intrinsic_in(self.machine.set, name));
        let Some((opcode, conversion)) = opcode
            .flatten()
            .and_then(|opcode| Some((opcode, opcode.info().conversion?)))
        else {
            return Ok(None);
        };
        let info = opcode.info();
        let [source_parts, result_parts] =
            [conversion.source_bits(), conversion.result_bits()].map(|bits| (32 / bits) as u64);
        // A half or a bfloat is a value by itself, and no part of another.
        let reads_part = source_parts > 1 && conversion.from.bits() < 16;
        let writes_part = result_parts > 1;

        let mut rules = vec![Any; info.sources().len()];
        rules.extend(writes_part.then_some(Any));
        let operand_count = rules.len();
        rules.extend(reads_part.then_some(Immediate));
        rules.extend(writes_part.then_some(Immediate));
        self.check_signature(site, &[Any], &rules)?;

        let mut order: Vec<usize> = (0..operand_count).collect();
        if writes_part && (info.has(Flags::BLOCK_SCALES) || conversion.to.bits() == 16) {
            order.rotate_left(1);
        }
        let mut arguments = Arguments::new();
        for (position, index) in order.into_iter().enumerate() {
            let words = info.sources().get(position).map_or(1, |ty| ty.dwords(64));
            arguments.push(self.argument_of_width(site, index, Width::Words(words))?);
        }
        let part = |is_chosen: bool, index: usize, count: u64| {
            let part = self.constant_argument(site, index);
            match is_chosen {
                false => Ok(0),
                true if part < count => Ok(part as u8),
                true => invalid(
                    self.location(),
                    format!("a word has {count} such parts, but part {part} is asked for"),
                ),
            }
        };
        let special = Special {
            source_part: part(reads_part, operand_count, source_parts)?,
            result_part: part(writes_part, rules.len() - 1, result_parts)?,
            ..Special::new(opcode)
        };
        let width = Width::Words(info.results()[0].dwords(64));
        let result = self.b.emit(Op::Special(special), width, &arguments);
        self.unpacked_result(site, result)
    }
}
