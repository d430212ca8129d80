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
use wavekit_isa::{Dialect, Features, Format, Generation, Info, Inst, Opcode, encode};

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

pub struct Writer<'a, 'b> {
    pub dialect: Dialect,
    pub choices: &'a mut Choices<'b>,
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

    pub fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").unwrap();
    }

    /// The first of so many.
    pub fn vgpr(&mut self, count: usize) -> usize {
        let first = FIRST_VGPR + self.choices.below(self.vgprs.saturating_sub(count) + 1);
        if count > 1 { first & !1 } else { first }
    }

    pub fn vgprs(&mut self, count: usize) -> String {
        let first = self.vgpr(count);
        format!("v[{first}:{}]", first + count - 1)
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

    pub fn encoded(&self, inst: &Inst) -> String {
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
