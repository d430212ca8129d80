//! Random loads and stores, with addresses in and out of pattern and range.

use wavekit_isa::{Inst, Opcode, Operand};

use super::kernel::{DATA_BYTES, LDS_BYTES, PRIVATE_BYTES, Writer};

impl Writer<'_, '_> {
    /// Leaves in v2 a multiple of `size` that is mostly below `limit`.
    fn offsets(&mut self, size: usize, limit: usize) {
        let step = self.choices.one_of(&[1, 1, 1, 0, 2, 3, 17]);
        let lanes = match self.choices.below(8) {
            0 => format!("v_xor_b32 v2, {}, v0", self.choices.below(64)),
            1 => format!("v_lshrrev_b32 v2, {}, v0", self.choices.below(6)),
            2 => format!("v_and_b32 v2, {}, v0", self.choices.below(64)),
            3 => format!("v_and_b32 v2, 63, v{}", self.vgpr(1)),
            4 => "s_and_b32 s34, s19, 1\nv_xor_b32 v2, s34, v0".to_owned(),
            _ => "v_mov_b32 v2, v0".to_owned(),
        };
        let elements = limit / size;
        let step = if 64 * step > elements {
            step.min(elements / 64)
        } else {
            step
        };
        let last_start = elements - 63 * step - 1;
        let start = match self.choices.below(32) {
            0 => last_start + 1,
            1 => usize::MAX,
            2..8 => last_start,
            8..12 => 0,
            12..16 => (elements / 2).saturating_sub(20).min(last_start),
            _ => self.choices.below(last_start + 1),
        };
        let start = start.wrapping_mul(size) as u32;
        self.line(format_args!("{lanes}\nv_mul_u32_u24 v2, {}, v2\ns_mov_b32 s34, {start:#x}\nv_add3_u32 v2, v2, s34, 0", step * size));
    }

    pub fn access(&mut self) {
        const KINDS: [(&str, &str, usize); 9] = [
            ("dword", "b32", 4),
            ("dword", "b32", 4),
            ("dwordx2", "b64", 8),
            ("dwordx3", "b96", 12),
            ("dwordx4", "b128", 16),
            ("ubyte", "u8", 1),
            ("sbyte", "i8", 1),
            ("ushort", "u16", 2),
            ("sshort", "i16", 2),
        ];
        let (kind, lds_kind, size) = self.choices.one_of(&KINDS);
        let is_store = self.choices.below(3) == 0;
        let (operation, lds_operation) = match (is_store, size) {
            (true, ..4) => (
                format!("store_{}", &kind[1..]),
                format!("write_b{}", 8 * size),
            ),
            (true, _) => (format!("store_{kind}"), format!("write_{lds_kind}")),
            (false, _) => (format!("load_{kind}"), format!("read_{lds_kind}")),
        };
        let data = self.vgprs(size.div_ceil(4));
        let with = |address: &str| match is_store {
            true => format!("{address}, {data}"),
            false => format!("{data}, {address}"),
        };
        let immediate = self.choices.one_of(&[0, 0, 0, 0, 0, 0, 2, 16]);
        let has_flat_scratch = self.dialect.processor.has_architected_scratch();
        let (limit, line) = match self.choices.below(9) {
            0 if size == 4 => {
                let (operation, registers) = match is_store {
                    true => ("write2", format!("v2, {data}, {}", self.vgprs(1))),
                    false => ("read2", format!("{}, v2", self.vgprs(2))),
                };
                let [first, second] = [0, 1].map(|_| self.choices.below(40));
                self.offsets(size, LDS_BYTES as usize - 128);
                return self.line(format_args!(
                    "ds_{operation}_b32 {registers} offset0:{first} offset1:{second}"
                ));
            }
            0 | 1 => (
                LDS_BYTES as usize,
                format!("ds_{lds_operation} {}", with("v2")),
            ),
            2 => (
                DATA_BYTES,
                format!("global_{operation} {}, s[12:13]", with("v2")),
            ),
            3 | 4 => {
                let (space, base) = self.choices.one_of(&[("global", ", off"), ("flat", "")]);
                let sum = Inst::new(
                    Opcode::v_mad_u64_u32,
                    &[Operand::vgpr(2, 2), self.dialect.vcc()],
                    &[Operand::vgpr(2, 1), Operand::b32(1), Operand::sgpr(12, 2)],
                );
                (
                    DATA_BYTES,
                    format!(
                        "{}\n{space}_{operation} {}{base}",
                        self.encoded(&sum),
                        with("v[2:3]")
                    ),
                )
            }
            5 | 6 => (
                DATA_BYTES,
                format!("buffer_{operation} {data}, v2, s[8:11], s36 offen"),
            ),
            7 if has_flat_scratch => (
                PRIVATE_BYTES as usize,
                format!("scratch_{operation} {}, off", with("v2")),
            ),
            7 => (
                PRIVATE_BYTES as usize,
                format!("buffer_{operation} {data}, v2, s[0:3], 0 offen"),
            ),
            _ => {
                let (kind, registers) = self.choices.one_of(&[
                    ("", "s20"),
                    ("x2", "s[22:23]"),
                    ("x4", "s[24:27]"),
                    ("x8", "s[24:31]"),
                ]);
                let offset = self
                    .choices
                    .one_of(&[0, 6, 64, DATA_BYTES - 32, DATA_BYTES - 8]);
                return self.line(format_args!(
                    "s_load_dword{kind} {registers}, s[12:13], {offset}"
                ));
            }
        };
        self.offsets(size, limit - immediate);
        // Private memory is often reached by an index of each lane's own.
        if limit == PRIVATE_BYTES as usize && self.choices.below(2) == 0 {
            let index = self.vgpr(1);
            self.line(format_args!("v_and_b32 v2, 0x3c, v{index}"));
        }
        self.line(format_args!("{line} offset:{immediate}"));
    }
}
