//! Makes a kernel of random instructions. Each group is one wave, which loads its registers from
//! its own part of the state, runs the instructions twice, and stores the registers there.
//!
//! | Registers | Hold |
//! |---|---|
//! | v0, v1 | The lane, and its offset in a row of the state |
//! | v2, v3 | Temporaries |
//! | v4 on, s16 to s31, VCC, EXEC | What the instructions work on |
//! | s0 to s3, s8 to s11 | The descriptors of scratch and of the data |
//! | s12 to s15 | The addresses of the data and of the state |
//! | s32 on | The count of rounds, and temporaries |

use std::fmt::Write;

use wavekit_assembler::assemble;
use wavekit_isa::{
    Dialect, Dpp, DppControl, Features, Form, Format, Generation, Info, Inst, Number, Opcode,
    Operand, Sdwa, Select, Type, Unused, decode, encode,
};

use super::device::{DATA, STATE};

pub const GROUPS: usize = 5;
pub const STATE_BYTES: usize = 128 * 256;
pub const DATA_BYTES: usize = 1 << 14;
pub const LDS_BYTES: u32 = 5120;
pub const PRIVATE_BYTES: u32 = 128;
const MOST_STEPS: usize = 64;
const FIRST_VGPR: usize = 4;

/// These jump, read the clock, or reach registers that are not in the state.
const UNREPEATABLE: [&str; 13] = [
    "pc_",
    "branch",
    "call",
    "rfe",
    "movrel",
    "swaprel",
    "gpr_idx",
    "getreg",
    "setreg",
    "sendmsg",
    "barrier",
    "sleep",
    "subvector",
];

/// When the bytes run out, every choice is the first.
pub struct Choices<'a>(pub &'a [u8]);

impl Choices<'_> {
    pub fn below(&mut self, limit: usize) -> usize {
        let mut byte = || usize::from(self.0.split_off_first().copied().unwrap_or(0));
        (if limit > 256 {
            byte() << 8 | byte()
        } else {
            byte()
        }) % limit
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

pub struct Kernel {
    pub dialect: Dialect,
    pub denormals: u32,
    /// Of the first state.
    pub seed: u64,
    /// Without the loads and stores of the state.
    pub text: String,
    pub code: Vec<u8>,
}

impl Kernel {
    /// Arithmetic, accesses and branches.
    pub fn mixed(dialect: Dialect, choices: &mut Choices) -> Kernel {
        let is_arithmetic = |info: &Info| {
            let is_alu = info.format.is_vector_alu()
                || info.format.is_scalar_alu() && info.format != Format::Sopp;
            is_alu
                && info.results().iter().all(|ty| ty.dwords(64) <= 4)
                && !UNREPEATABLE.iter().any(|part| info.name.contains(part))
        };
        let opcodes = opcodes(dialect, is_arithmetic);
        let mut writer = Writer::new(dialect, choices, 12);
        for step in 0..MOST_STEPS {
            match writer.choices.below(16) {
                _ if writer.choices.0.is_empty() => {}
                0..4 => writer.access(),
                4 => writer.change_exec(),
                5 => {
                    let condition = writer
                        .choices
                        .one_of(&["scc0", "scc1", "vccz", "vccnz", "execz", "execnz"]);
                    let target = (step + writer.choices.below(8)).min(MOST_STEPS - 1);
                    writer.line(format_args!("s_cbranch_{condition} step{target}"));
                }
                // It ends a trace.
                6 => writer.line("s_sleep 0"),
                _ => _ = writer.arithmetic(&opcodes),
            }
            write!(writer.text, "step{step}: ").unwrap();
        }
        writer.finish()
    }

    /// `None` if the processor has no matrix instruction, or the choices make none.
    pub fn product(dialect: Dialect, choices: &mut Choices) -> Option<Kernel> {
        let opcodes = opcodes(dialect, |info| info.matrix.is_some());
        let mut writer = Writer::new(dialect, choices, 64);
        (!opcodes.is_empty() && writer.arithmetic(&opcodes)).then(|| writer.finish())
    }
}

fn opcodes(dialect: Dialect, is_wanted: impl Fn(&Info) -> bool) -> Vec<Opcode> {
    let all = Opcode::ALL.iter().copied();
    all.filter(|&opcode| dialect.info(opcode).is_some_and(&is_wanted))
        .collect()
}

struct Writer<'a, 'b> {
    dialect: Dialect,
    choices: &'a mut Choices<'b>,
    vgprs: usize,
    denormals: u32,
    seed: u64,
    text: String,
}

impl<'a, 'b> Writer<'a, 'b> {
    fn new(dialect: Dialect, choices: &'a mut Choices<'b>, vgprs: usize) -> Self {
        Writer {
            dialect,
            vgprs,
            denormals: choices.one_of(&[3, 3, 0, 1]),
            seed: choices.below(1 << 16) as u64,
            choices,
            text: String::new(),
        }
    }

    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").unwrap();
    }

    /// The first of so many.
    fn vgpr(&mut self, count: usize) -> usize {
        let first = FIRST_VGPR + self.choices.below(self.vgprs.saturating_sub(count) + 1);
        if count > 1 { first & !1 } else { first }
    }

    fn vgprs(&mut self, count: usize) -> String {
        let first = self.vgpr(count);
        format!("v[{first}:{}]", first + count - 1)
    }

    fn operand(&mut self, ty: Type, is_result: bool) -> Operand {
        const CONSTANTS: [u32; 8] = [
            0x0504_0100,
            0x0c07_0c02,
            0x0008_0010,
            0x260,
            0x4f80_0000,
            0x3c00_4000,
            0xffff,
            127,
        ];
        let count = ty.dwords(self.dialect.wave_size);
        match self.choices.below(8) {
            _ if ty.is_literal() => Operand::Literal(self.choices.one_of(&CONSTANTS)),
            0..4 if ty == Type::Mask => self.dialect.vcc(),
            0 if !is_result => Operand::Literal(self.choices.one_of(&CONSTANTS)),
            1 if !is_result => Operand::b32((self.choices.below(68) as u32).wrapping_sub(3)),
            choice if choice < 4 || ty == Type::Mask => {
                let first =
                    16 + self.choices.below(16) / usize::from(count.max(1)) * usize::from(count);
                Operand::sgpr(first.min(32 - usize::from(count)) as u16, count)
            }
            _ => Operand::vgpr(self.vgpr(count.into()) as u16, count),
        }
    }

    /// Says whether the encoder took one of a few tries.
    fn arithmetic(&mut self, opcodes: &[Opcode]) -> bool {
        let opcode = self.choices.one_of(opcodes);
        let Some(inst) = (0..8).find_map(|_| self.instruction(opcode)) else {
            return false;
        };
        self.line(self.encoded(&inst));
        self.settle_nans(&inst);
        true
    }

    fn instruction(&mut self, opcode: Opcode) -> Option<Inst> {
        let info = self.dialect.info(opcode)?;
        let is_scalar = info.format.is_scalar_alu();
        let mut operands = |types: &[Type], is_result: bool| {
            let operand = |&ty: &Type| match self.operand(ty, is_result) {
                Operand::Register { first, count } if is_scalar && first.is_vector() => {
                    Operand::sgpr(16 + (first.index() & !1), count)
                }
                Operand::Register { count, .. }
                    if is_result
                        && !is_scalar
                        && ty != Type::Mask
                        && info.format != Format::Vopc
                        && self.choices.below(8) > 0 =>
                {
                    Operand::vgpr(self.vgpr(count.into()) as u16, count)
                }
                operand => operand,
            };
            Vec::from_iter(types.iter().map(operand))
        };
        let (results, sources) = (
            operands(info.results(), true),
            operands(info.sources(), false),
        );
        let plain = Inst {
            simm16: if info.format == Format::Sopk {
                self.choices.below(1 << 16) as u16
            } else {
                0
            },
            ..Inst::new(opcode, &results, &sources)
        };
        let mut modified = plain;
        let bits = self.choices.below(256) as u8;
        match self.choices.below(16) {
            0 | 1 => modified.neg = bits % 8,
            2 => modified.abs = bits % 4,
            3 => modified.op_sel = bits % 16,
            4 => modified.clamp = true,
            5 => modified.neg_hi = bits % 8,
            6 => modified.broadcast = [bits % 3, bits / 4 % 4, bits / 32],
            7 | 8 => modified.truth_table = bits,
            9 => {
                modified.form = Form::Dpp(Dpp::new(DppControl::from_code(
                    self.choices.below(0x144) as u32,
                )?))
            }
            10 | 11 => {
                let mut part = || {
                    self.choices.one_of(&[
                        Select::Byte0,
                        Select::Byte3,
                        Select::Word0,
                        Select::Word1,
                        Select::Dword,
                    ])
                };
                let gives_float = info.results().iter().any(|ty| ty.is_float());
                modified.form = Form::Sdwa(Sdwa {
                    dst_sel: if gives_float { Select::Dword } else { part() },
                    dst_unused: if bits < 128 {
                        Unused::Preserve
                    } else {
                        Unused::Pad
                    },
                    src_sel: [part(), part()],
                    sext: if gives_float { 0 } else { bits % 4 },
                });
            }
            _ => {}
        }
        let forms = |inst: Inst| {
            [
                inst,
                Inst {
                    form: Form::Vop3,
                    ..inst
                },
            ]
        };
        forms(modified)
            .into_iter()
            .chain(forms(plain))
            .find_map(|inst| {
                let mut bytes = Vec::new();
                encode(self.dialect, &inst).ok()?.write_to(&mut bytes);
                Some(decode(self.dialect, &bytes).ok()?.0)
            })
    }

    /// Which NaN comes of two is left to the CPU, so any that an instruction gives becomes all ones.
    fn settle_nans(&mut self, inst: &Inst) {
        let info = self.dialect.info_or_general(inst.opcode);
        let (Operand::Register { first, count }, Some(&ty)) = (inst.dst[0], info.results().first())
        else {
            return;
        };
        let number = match (inst.matrix_shape(info), ty) {
            (Some(shape), _) => shape.sum,
            (_, Type::F16 | Type::PackedF16) => Number::F16,
            (_, Type::F32 | Type::PackedF32) => Number::F32,
            (_, Type::F64) => Number::F64,
            _ => return,
        };
        // Adding the second to the magnitude of a NaN sets its sign.
        let (signs, carry, spread) = match number {
            Number::F16 => (0x8000_8000u32, 0x03ff_03ff, "v_pk_ashrrev_i16 v2, s35, v2"),
            Number::BF16 => (0x8000_8000, 0x007f_007f, "v_pk_ashrrev_i16 v2, s35, v2"),
            Number::F32 => (1 << 31, 0x007f_ffff, "v_ashrrev_i32 v2, 31, v2"),
            Number::F64 => (1 << 31, 0x000f_ffff, "v_ashrrev_i32 v2, 31, v2"),
            _ => return,
        };
        let words = if number == Number::F64 { 2 } else { 1 };
        for low in (first.index()..).take(count.into()).step_by(words) {
            let high = low + words as u16 - 1;
            if first.is_vector() {
                self.line(format_args!("s_mov_b32 s34, {carry}\nv_and_b32 v2, {}, v{high}\nv_add3_u32 v2, v2, s34, 0\n{spread}", !signs));
                self.line(format_args!(
                    "v_or_b32 v{low}, v2, v{low}\nv_or_b32 v{high}, v2, v{high}"
                ));
            } else {
                self.line(format_args!("s_mov_b32 {first}, 0"));
            }
        }
    }

    fn change_exec(&mut self) {
        let bits = if self.dialect.wave_size == 32 { 32 } else { 64 };
        let (exec, vcc, saved) = match bits {
            32 => ("exec_lo", "vcc_lo", "s16"),
            _ => ("exec", "vcc", "s[16:17]"),
        };
        let line = match self.choices.below(8) {
            0 => format!("s_and_saveexec_b{bits} {saved}, {vcc}"),
            1 => format!("s_or_b{bits} {exec}, {exec}, {saved}"),
            2 => format!("s_not_b{bits} {exec}, {exec}"),
            3 => format!("s_lshr_b{bits} {exec}, -1, s18"),
            4 => format!(
                "s_lshl_b{bits} {exec}, {}, s18",
                self.choices.one_of(&[1, -1])
            ),
            _ => format!("s_mov_b{bits} {exec}, -1"),
        };
        self.line(line);
    }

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

    fn access(&mut self) {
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

    fn encoded(&self, inst: &Inst) -> String {
        let mut bytes = Vec::new();
        encode(self.dialect, inst)
            .expect("it has been tried")
            .write_to(&mut bytes);
        let words = Vec::from_iter(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_le_bytes(word).to_string()),
        );
        format!(
            ".long {} ; {}",
            words.join(", "),
            inst.display(self.dialect)
        )
    }

    fn finish(self) -> Kernel {
        let processor = self.dialect.processor;
        let (frame, group) = match processor.has_architected_scratch() {
            true if processor.has(Features::ARCHITECTED_SGPRS) => ("", "ttmp9"),
            true => ("", "s0"),
            false => ("s_add_u32 s0, s0, s5", "s4"),
        };
        let raw_buffer = if processor.generation() >= Generation::Gfx10 {
            0x3101_6000
        } else {
            0x2_7000
        };
        let rows = FIRST_VGPR..FIRST_VGPR + self.vgprs;
        let mut whole = format!(
            "{frame}\ns_mul_i32 s14, {group}, {STATE_BYTES}\ns_mov_b32 s15, {}
            s_mov_b32 s12, {:#x}\ns_mov_b32 s13, {}\ns_mov_b64 s[8:9], s[12:13]\ns_mov_b32 s10, {}\ns_mov_b32 s11, {raw_buffer}
            s_mov_b32 s32, 1\ns_mov_b32 s35, 0xf000f\ns_mov_b32 s36, 16\nv_lshlrev_b32 v1, 2, v0\nv_mov_b32 v2, 0\nv_mov_b32 v3, 0
            s_load_dwordx16 s[16:31], s[14:15], 0\ns_load_dwordx2 vcc, s[14:15], 256\ns_bitcmp1_b32 s16, 3\n",
            STATE >> 32, DATA as u32, DATA >> 32, DATA_BYTES - 200,
        );
        let place = |row: usize| format!("s_mov_b32 s34, {}\nv_add3_u32 v2, v1, s34, 0", 256 * row);
        for row in rows.clone() {
            writeln!(
                whole,
                "{}\nglobal_load_dword v{row}, v2, s[14:15]",
                place(row)
            )
            .unwrap();
        }
        writeln!(whole, "s_branch round\nround: {}", self.text).unwrap();
        whole += "s_cselect_b32 s33, 1, 0\ns_sub_u32 s32, s32, 1\ns_cbranch_scc0 round\ns_mov_b64 s[38:39], exec\ns_mov_b64 exec, -1\n";
        let scalars = (16..32).chain([33, 38]).map(|number| format!("s{number}"));
        for (lane, scalar) in scalars
            .chain(["vcc_lo".to_owned(), "vcc_hi".to_owned()])
            .enumerate()
        {
            writeln!(whole, "v_writelane_b32 v3, {scalar}, {lane}").unwrap();
        }
        for row in rows.chain([3]) {
            writeln!(
                whole,
                "{}\nglobal_store_dword v2, v{row}, s[14:15]",
                place(row)
            )
            .unwrap();
        }
        let code = assemble(self.dialect, &(whole + "s_endpgm"));
        Kernel {
            dialect: self.dialect,
            denormals: self.denormals,
            seed: self.seed,
            code: code
                .unwrap_or_else(|error| panic!("{processor}\n{}\n{error}", self.text))
                .bytes,
            text: self.text,
        }
    }
}
