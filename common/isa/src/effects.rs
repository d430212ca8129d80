//! The registers that an instruction reads and writes.
//!
//! Not all of them stand among its sources and results:
//!
//! ```text
//! v_fmac_f32 v0, v1, v2         also reads v0, and EXEC as nearly every vector instruction does
//! v_swap_b32 v0, v1             reads and writes both
//! s_and_saveexec_b64 s[0:1], vcc    also reads and writes EXEC, and writes SCC
//! ```
//!
//! The row's flags say which. A caller chooses the kinds that it wants, since few care for all.

use crate::{Flags, Info, Inst, Operand, Register, Type};

bitflags::bitflags! {
    /// The kinds of operand that an instruction can use without naming them as such.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Implicit: u8 {
        /// The first result is read too. Or, in a swap, the first source is written too.
        const TIED = 1 << 0;
        /// A load into half a register keeps the other half, which may count as reading it.
        const KEPT_HALF = 1 << 1;
        const VCC = 1 << 2;
        const EXEC = 1 << 3;
        const M0 = 1 << 4;
        const SCC = 1 << 5;
    }
}

impl Info {
    #[inline]
    pub const fn implicit_reads(&self) -> Implicit {
        let result = if self.access.is_some() {
            Implicit::KEPT_HALF
        } else {
            Implicit::TIED
        };
        self.implied(Flags::READS_RESULT, result)
            .union(self.implied(Flags::READS_VCC, Implicit::VCC))
            .union(self.implied(Flags::READS_EXEC, Implicit::EXEC))
            .union(self.implied(Flags::READS_M0, Implicit::M0))
            .union(self.implied(Flags::READS_SCC, Implicit::SCC))
    }

    #[inline]
    pub const fn implicit_writes(&self) -> Implicit {
        self.implied(Flags::SWAPS, Implicit::TIED)
            .union(self.implied(Flags::WRITES_EXEC, Implicit::EXEC))
            .union(self.implied(Flags::WRITES_M0, Implicit::M0))
            .union(self.implied(Flags::WRITES_SCC, Implicit::SCC))
    }

    const fn implied(&self, flag: Flags, operand: Implicit) -> Implicit {
        if self.flags.contains(flag) {
            operand
        } else {
            Implicit::empty()
        }
    }

    /// The sources of `inst`, which this row describes, and then its implicit ones of the `wanted`
    /// kinds. Some may be constants or `Off`. Take a VOPD pair apart with [`Inst::operations`]
    /// first.
    #[inline]
    pub fn reads(
        &self,
        inst: &Inst,
        wave_size: u32,
        wanted: Implicit,
    ) -> impl Iterator<Item = Operand> + use<> {
        let left = self.implicit_reads() & wanted;
        inst.src.into_iter().chain(ImplicitOperands {
            left,
            tied: inst.dst[0],
            wave_size,
        })
    }

    /// Like [`Info::reads`], for the results.
    #[inline]
    pub fn writes(
        &self,
        inst: &Inst,
        wave_size: u32,
        wanted: Implicit,
    ) -> impl Iterator<Item = Operand> + use<> {
        let left = self.implicit_writes() & wanted;
        inst.dst.into_iter().chain(ImplicitOperands {
            left,
            tied: inst.src[0],
            wave_size,
        })
    }
}

struct ImplicitOperands {
    left: Implicit,
    tied: Operand,
    wave_size: u32,
}

impl Iterator for ImplicitOperands {
    type Item = Operand;

    #[inline]
    fn next(&mut self) -> Option<Operand> {
        if self.left.is_empty() {
            return None;
        }
        let kind = Implicit::from_bits_retain(1 << self.left.bits().trailing_zeros());
        self.left -= kind;
        let mask = |first| Operand::register(first, Type::Mask.dwords(self.wave_size));
        Some(match kind {
            Implicit::VCC => mask(Register::VCC),
            Implicit::EXEC => mask(Register::EXEC),
            Implicit::M0 => Operand::M0,
            Implicit::SCC => Operand::register(Register::SCC, 1),
            _ => self.tied,
        })
    }
}
