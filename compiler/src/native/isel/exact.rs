//! The accesses whose instruction lowering has settled: those to buffers, into LDS, and a few more.

use smallvec::SmallVec;
use wavekit_isa::Opcode::s_mov_b32;
use wavekit_isa::{Access, Features, Flags, Format, Inst, Operand, Setting, Type};

use super::Selector;
use super::transfers::{add_policy, set_cache_bits};
use crate::native::lir::{ExactAccess, Op, Value};
use crate::native::mir::{Constraint, Source};

impl Selector<'_> {
    pub(super) fn exact_access(&mut self, value: Value, access: ExactAccess) -> Source {
        let info = self.machine.info(access.opcode);
        let (operands, for_m0) = self.lir[value].arguments.split_at(info.sources().len());
        let is_atomic = matches!(info.access, Some(Access::Atomic(_)));
        let returns = !info.results().is_empty() && (!is_atomic || self.is_used[value]);
        let mut inst = Inst {
            glc: returns && info.returns_with_glc(),
            offen: access.has_offset,
            idxen: access.has_index,
            format: access.format,
            tfe: access.reports_failure,
            ..Inst::new(access.opcode, &[], &[])
        };
        if info.format.is_vector_memory() {
            set_cache_bits(self.machine, &mut inst, access.coherence);
        }
        if info.format != Format::Ds {
            add_policy(self.machine, &mut inst, access.policy);
        }

        let mut base = Source::OFF;
        let mut sources = SmallVec::<[Source; 4]>::new();
        for (&ty, &operand) in info.sources().iter().zip(operands) {
            sources.push(match ty {
                Type::Address if info.format == Format::Global => {
                    let vector;
                    (vector, base) = self.global_address(&mut inst, operand, 0);
                    vector
                }
                Type::Base if info.format == Format::Global => base,
                Type::Address if info.format.is_buffer() && !inst.offen && !inst.idxen => {
                    Source::OFF
                }
                Type::Offset => self.scalar_offset(info.format, operand),
                Type::Base | Type::Resource => {
                    let source = self.source(operand);
                    self.scalar(source)
                }
                _ => self.vector_value(operand),
            });
        }
        inst.offset = access.offset;
        if let Some(&word) = for_m0.first() {
            let word = self.source(word);
            self.set_special(Operand::M0, s_mov_b32, [word]);
        } else if info.has(Flags::READS_M0) {
            self.open_lds();
        }

        let result = self.emit(inst, &sources, usize::from(returns));
        self.last().has_effect = !access.only_loads();
        let Source::VReg(loaded) = result else {
            return result;
        };
        if info.returns_in_data() {
            self.out.vregs[loaded.vreg].words = sources[0].words();
            self.last().uses[0].constraint = Constraint::InResult { result: 0, word: 0 };
        } else if access.reports_failure {
            self.out.vregs[loaded.vreg].words += 1;
            return self.result(0);
        } else if info.format == Format::Smem && self.plan.options.target.xnack() != Setting::Off {
            // It may be replayed half way, and then needs its resource again.
            self.last().defs[0].constraint = Constraint::Early;
        }
        result
    }

    /// There is no room for a literal, and GFX12 takes no constant at all.
    fn scalar_offset(&mut self, format: Format, offset: Value) -> Source {
        let takes_constants =
            format.is_buffer() && !self.machine.has_feature(Features::SCOPE_FIELD);
        match self.lir[offset].op {
            Op::Constant(bits) if takes_constants && self.machine.is_inline(bits, Type::B32) => {
                Source::word(bits as u32)
            }
            Op::Constant(0) if format.is_buffer() => Source::Fixed(Operand::NULL),
            Op::Constant(0) => Source::OFF,
            _ => {
                let source = self.source(offset);
                self.scalar(source)
            }
        }
    }
}
