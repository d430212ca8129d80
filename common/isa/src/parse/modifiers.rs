//! The words that follow the operands.

use super::Parser;
use crate::Inst;
use crate::bits::{bit_if, has_bit};
use crate::immediate::{LaterSwizzle, SCOPES, temporal_hints};
use crate::syntax::ParseError;
use crate::{
    BufferFormat, Dpp, DppControl, Flags, Form, Format, Generation, Omod, Opcode, Place, Sdwa,
    Select, Swizzle, Unused,
};

/// The modifiers that the encoder's rules can name.
const CHECKED: [&str; 19] = [
    "abid",
    "blgp",
    "bitop3",
    "index_key",
    "tfe",
    "clamp",
    "op_sel",
    "op_sel_hi",
    "neg_hi",
    "glc",
    "slc",
    "dlc",
    "scc",
    "scope",
    "addr64",
    "offen",
    "idxen",
    "gds",
    "offset1",
];

impl Parser<'_> {
    pub(super) fn modifiers(&mut self) -> Result<(), ParseError> {
        let mut control = None;
        let mut lanes = Dpp::new(DppControl::RowMirror);
        let mut first_dpp_word = None;
        while !self.cursor.at_end() {
            self.cursor.eat(",");
            let start = self.cursor.at();
            if !self
                .cursor
                .peek_word()
                .starts_with(|c: char| c.is_ascii_alphabetic())
            {
                return Err(self.cursor.expected("a modifier or the end of the line"));
            }
            let name = self.cursor.word();
            self.places.extend(
                CHECKED
                    .iter()
                    .find(|&&known| known == name)
                    .map(|name| (Place::Modifier(name), start)),
            );
            match name {
                "fi" | "bound_ctrl" if self.info.swaps_lanes() => {
                    let position = if name == "fi" { 0 } else { 1 };
                    let is_set = self.argument(0, 1)? == 1 || name == "bound_ctrl";
                    self.inst.op_sel |= bit_if(is_set, position);
                    self.needs_vop3 = true;
                    continue;
                }
                "row_mask" => lanes.row_mask = self.argument(0, 15)? as u8,
                "bank_mask" => lanes.bank_mask = self.argument(0, 15)? as u8,
                // Before GFX11 both spellings set the bit.
                "bound_ctrl" => {
                    lanes.bound_ctrl =
                        self.argument(0, 1)? == 1 || self.info.generation() < Generation::Gfx11
                }
                "fi" => lanes.fetch_inactive = self.argument(0, 1)? == 1,
                _ if self.modifier(name)? => continue,
                _ => control = Some(self.dpp_control(name, start)?),
            }
            first_dpp_word.get_or_insert(start);
        }
        match (first_dpp_word, control) {
            (None, _) => {}
            (Some(start), _) if self.inst.form != Form::Base => {
                return Err(ParseError::new(start, "DPP and SDWA cannot be combined"));
            }
            (Some(start), None) => {
                return Err(ParseError::new(
                    start,
                    "DPP needs a control such as `row_shr:1`",
                ));
            }
            (_, Some(control)) => self.inst.form = Form::Dpp(Dpp { control, ..lanes }),
        }
        Ok(())
    }

    /// Reads the rest of any modifier but those of DPP. Returns whether `name` is one.
    fn modifier(&mut self, name: &str) -> Result<bool, ParseError> {
        let info = self.info;
        let has_two_offsets = info.has(Flags::TWO_ADDRESSES);
        let is_renamed = info.set.is_from_cdna3() && info.format != Format::Smem;
        self.needs_vop3 |= matches!(name, "byte_sel" | "mul" | "div");
        match name {
            "noglc" | "noslc" | "nodlc" | "noscc" | "nosc0" | "nosc1" | "nont" | "nogds"
            | "notfe" | "nolds"
                if !info.format.is_vector_alu() => {}
            "clamp" => self.inst.clamp = true,
            "glc" | "slc" | "dlc" | "scc" if info.generation() == Generation::Gfx12 => {
                return Ok(false);
            }
            "glc" | "slc" | "scc" if is_renamed => return Ok(false),
            "sc0" | "nt" | "sc1" if !is_renamed => return Ok(false),
            "glc" | "sc0" => self.inst.glc = true,
            "slc" | "nt" => self.inst.slc = true,
            "scc" | "sc1" => self.inst.scc = true,
            "dlc" => self.inst.dlc = true,
            "th" if info.generation() == Generation::Gfx12 => self.temporal_hint()?,
            "scope" => {
                self.cursor.expect(":")?;
                self.inst.scope = if self.cursor.peek_word().starts_with("SCOPE") {
                    self.cursor
                        .named(&[0, 1, 2, 3].map(|scope| (SCOPES[scope], scope as u8)))?
                } else {
                    self.integer(0..=3)? as u8
                };
            }
            "addr64" => self.inst.addr64 = true,
            "cbsz" => self.inst.broadcast[0] = self.argument(0, 7)? as u8,
            "abid" => self.inst.broadcast[1] = self.argument(0, 15)? as u8,
            "blgp" => self.inst.broadcast[2] = self.argument(0, 7)? as u8,
            "neg" if info.format == Format::Mfma => self.inst.broadcast[2] = self.bit_list()?,
            "offen" if info.format != Format::Smem => self.inst.offen = true,
            "idxen" => self.inst.idxen = true,
            "lds" if info.has_lds_bit() => {}
            "tfe" => self.inst.tfe = true,
            "format" if info.format == Format::TypedBuffer => self.buffer_format()?,
            "bitop3" => self.inst.truth_table = self.argument(0, 255)? as u8,
            "index_key" if info.format == Format::Vop3p && info.is_sparse() => {
                self.inst.op_sel = self.argument(0, 3)? as u8
            }
            "byte_sel" if info.byte_sel_bits() != 0 => {
                let byte = self.argument(0, 3)? as u8;
                let form = self.inst.form;
                if info.converts_to_byte() {
                    self.inst.set_result_part(info, byte);
                } else {
                    self.inst.set_source_part(info, byte);
                }
                // The form is settled once all modifiers are read.
                self.inst.form = form;
            }
            "op_sel" if info.byte_sel_bits() != 0 || info.is_sparse() => return Ok(false),
            "gds" => self.inst.gds = true,
            "offset" | "offset0" if has_two_offsets == (name == "offset0") => {
                self.cursor.expect(":")?;
                let is_pattern =
                    self.inst.opcode == Opcode::ds_swizzle_b32 && self.cursor.eat_call("swizzle");
                self.inst.offset = if is_pattern {
                    self.any_swizzle()?.into()
                } else {
                    self.offset()?
                };
                self.inst.offen |= info.format == Format::Smem
                    && info.generation() == Generation::Gfx9
                    && self.inst.offset == 0;
            }
            "offset1" => self.inst.offset1 = self.argument(0, 255)? as u8,
            "mul" | "div" => {
                self.cursor.expect(":")?;
                self.places
                    .push((Place::Modifier("omod"), self.cursor.at()));
                self.inst.omod = match name {
                    "mul" => self.cursor.named(&[
                        ("1", Omod::None),
                        ("2", Omod::Mul2),
                        ("4", Omod::Mul4),
                    ])?,
                    _ => self.cursor.named(&[("1", Omod::None), ("2", Omod::Div2)])?,
                };
            }
            "op_sel" => {
                let written = self.bit_list()?;
                let sources = if info.converts_to_byte() {
                    Inst::RESULT
                } else {
                    info.sources().len().min(Inst::RESULT)
                };
                self.inst.op_sel |= written & ((1 << sources) - 1);
                // The result's bit is written after those of the sources, however many they are.
                let result = if info.accumulates_in_half() {
                    sources + 1
                } else {
                    sources
                };
                if has_bit(info.op_sel_operands(), Inst::RESULT) && has_bit(written, result) {
                    self.inst.op_sel |= 1 << Inst::RESULT;
                }
            }
            "op_sel_hi" => {
                self.inst.op_sel_hi = self.bit_list()? & ((1 << info.sources().len()) - 1)
            }
            "neg_lo" if info.is_packed() => self.inst.neg = self.bit_list()?,
            "neg_hi" => self.inst.neg_hi = self.bit_list()?,
            "dst_sel" if info.format != Format::Vopc => {
                self.sdwa().dst_sel = self.named_argument(&Select::NAMED)?
            }
            "dst_unused" if info.format != Format::Vopc => {
                self.sdwa().dst_unused = self.named_argument(&Unused::NAMED)?
            }
            "src0_sel" => self.sdwa().src_sel[0] = self.named_argument(&Select::NAMED)?,
            "src1_sel" if info.sources().len() > 1 => {
                self.sdwa().src_sel[1] = self.named_argument(&Select::NAMED)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `format:22`, `format:[BUF_FMT_32_FLOAT]` or `format:[BUF_DATA_FORMAT_32, BUF_NUM_FORMAT_FLOAT]`.
    fn buffer_format(&mut self) -> Result<(), ParseError> {
        self.cursor.expect(":")?;
        let start = self.cursor.at();
        if !self.cursor.eat("[") {
            self.inst.format = self.integer(0..=BufferFormat::LAST_CODE.into())? as u8;
            return Ok(());
        }
        let mut format = BufferFormat::DEFAULT;
        loop {
            let before = self.cursor;
            let named = format.with_name(self.info.generation(), self.cursor.word());
            format = named.ok_or_else(|| before.expected("the name of a format"))?;
            if !self.cursor.eat(",") {
                self.cursor.expect("]")?;
                return self.set_buffer_format(format, start);
            }
        }
    }

    fn set_buffer_format(&mut self, format: BufferFormat, start: usize) -> Result<(), ParseError> {
        let code = format.code(self.info.generation());
        self.inst.format =
            code.ok_or_else(|| ParseError::new(start, "this processor has no such format"))?;
        Ok(())
    }

    /// The older way to write a format, as `dfmt:4, nfmt:7` or `format:22` before the scalar offset.
    pub(super) fn early_buffer_format(&mut self) -> Result<(), ParseError> {
        let mut format = BufferFormat::DEFAULT;
        loop {
            let before = self.cursor;
            self.cursor.eat(",");
            let start = self.cursor.at();
            format = match (self.cursor.word(), self.cursor.rest().starts_with(':')) {
                ("format", true) => return self.buffer_format(),
                ("dfmt", true) => format.with_data(self.argument(0, 15)? as u8),
                ("nfmt", true) => {
                    let mut changed = format;
                    changed.number =
                        BufferFormat::from_fields(0, self.argument(0, 7)? as u8).number;
                    changed
                }
                _ => {
                    self.cursor = before;
                    return self.set_buffer_format(format, start);
                }
            };
        }
    }

    fn temporal_hint(&mut self) -> Result<(), ParseError> {
        self.cursor.expect(":")?;
        let start = self.cursor.at();
        let name = self.cursor.word();
        let mut tables = [0, 3]
            .into_iter()
            .map(|scope| temporal_hints(self.info.access, scope));
        // Two of them have longer names too.
        let name = name
            .replace("STORE_RT_WB", "STORE_WB")
            .replace("ATOMIC_RT_RETURN", "ATOMIC_RETURN");
        let hint = tables.find_map(|(prefix, hints)| {
            hints
                .iter()
                .position(|&hint| name.strip_prefix(prefix) == Some(hint))
        });
        let hint = hint.ok_or_else(|| {
            ParseError::new(start, format!("`{name}` is no hint for {}", self.info.name))
        })?;
        [self.inst.glc, self.inst.slc, self.inst.dlc] = [1, 2, 4].map(|bit| hint & bit != 0);
        Ok(())
    }

    /// The SDWA fields, switching to that form.
    pub(super) fn sdwa(&mut self) -> &mut Sdwa {
        if !matches!(self.inst.form, Form::Sdwa(_)) {
            self.inst.form = Form::Sdwa(Sdwa::default());
        }
        let Form::Sdwa(sdwa) = &mut self.inst.form else {
            unreachable!("the form was just set")
        };
        sdwa
    }

    pub(super) fn offset(&mut self) -> Result<i32, ParseError> {
        let range = self.info.offset_range();
        Ok(self.integer((*range.start()).into()..=(*range.end()).into())? as i32)
    }

    fn argument(&mut self, least: i64, most: i64) -> Result<i64, ParseError> {
        self.cursor.expect(":")?;
        self.integer(least..=most)
    }

    fn named_argument<T: Copy>(&mut self, names: &[(&str, T)]) -> Result<T, ParseError> {
        self.cursor.expect(":")?;
        self.cursor.named(names)
    }

    /// `:[1,0]`, with up to four bits, lowest first.
    fn bit_list(&mut self) -> Result<u8, ParseError> {
        self.cursor.expect(":")?;
        self.cursor.expect("[")?;
        let mut bits = self.integer(0..=1)? as u8;
        for index in 1..4 {
            if self.cursor.eat(",") {
                bits |= (self.integer(0..=1)? as u8) << index;
            }
        }
        self.cursor.expect("]")?;
        Ok(bits)
    }

    fn quad(&mut self) -> Result<u8, ParseError> {
        let mut lanes = self.integer(0..=3)? as u8;
        for shift in [2, 4, 6] {
            self.cursor.expect(",")?;
            lanes |= (self.integer(0..=3)? as u8) << shift;
        }
        Ok(lanes)
    }

    fn dpp_control(&mut self, name: &str, start: usize) -> Result<DppControl, ParseError> {
        Ok(match name {
            "quad_perm" => {
                self.cursor.expect(":")?;
                self.cursor.expect("[")?;
                let lanes = self.quad()?;
                self.cursor.expect("]")?;
                DppControl::QuadPerm(lanes)
            }
            "dpp8" => {
                let mut lanes = 0;
                for (lane, before) in [":[", ",", ",", ",", ",", ",", ",", ","]
                    .into_iter()
                    .enumerate()
                {
                    before
                        .split_inclusive(':')
                        .try_for_each(|token| self.cursor.expect(token))?;
                    lanes |= self.integer(0..=7)? << (3 * lane);
                }
                self.cursor.expect("]")?;
                DppControl::Eight([0, 8, 16].map(|lowest| (lanes >> lowest) as u8))
            }
            "row_share" | "row_newbcast" => DppControl::RowShare(self.argument(0, 15)? as u8),
            "row_xmask" => DppControl::RowXmask(self.argument(0, 15)? as u8),
            "row_shl" => DppControl::RowShl(self.argument(1, 15)? as u8),
            "row_shr" => DppControl::RowShr(self.argument(1, 15)? as u8),
            "row_ror" => DppControl::RowRor(self.argument(1, 15)? as u8),
            _ if DppControl::FIXED.iter().any(|fixed| fixed.1 == name) => {
                let argument = if self.cursor.rest().starts_with(':') {
                    Some(self.argument(0, 63)?)
                } else {
                    None
                };
                let found = DppControl::FIXED
                    .iter()
                    .find(|fixed| (fixed.1, fixed.2) == (name, argument));
                found
                    .ok_or_else(|| {
                        ParseError::new(start, format!("`{name}` does not take that argument"))
                    })?
                    .0
            }
            _ => {
                let message = format!(
                    "`{name}` is not a modifier that wavekit accepts on {}",
                    self.inst.opcode
                );
                return Err(ParseError::new(start, message));
            }
        })
    }

    fn group_size(&mut self, least: i64, most: i64) -> Result<u8, ParseError> {
        let start = self.cursor.at();
        let size = self.integer(least..=most)? as u8;
        if size.is_power_of_two() {
            Ok(size)
        } else {
            Err(ParseError::new(start, "expected a power of two"))
        }
    }

    /// The offset that the rest of `swizzle(FFT, 5)` or any other pattern stands for.
    fn any_swizzle(&mut self) -> Result<u16, ParseError> {
        let mode = self.cursor.peek_word();
        if !matches!(mode, "FFT" | "ROTATE") || self.info.generation() < Generation::Gfx9 {
            return Ok(self.swizzle()?.to_offset());
        }
        self.cursor.word();
        let mut next = |most| {
            self.cursor
                .expect(",")
                .and_then(|()| self.integer(0..=most))
        };
        let pattern = match mode {
            "FFT" => LaterSwizzle::Fft(next(31)? as u8),
            _ => LaterSwizzle::Rotate {
                direction: next(1)? as u8,
                lanes: next(31)? as u8,
            },
        };
        self.cursor.expect(")").map(|()| pattern.to_offset())
    }

    /// The rest of `swizzle(SWAP, 1)`.
    fn swizzle(&mut self) -> Result<Swizzle, ParseError> {
        let modes = ["QUAD_PERM", "SWAP", "REVERSE", "BROADCAST", "BITMASK_PERM"];
        let mode = self.cursor.named(&modes.map(|mode| (mode, mode)))?;
        self.cursor.expect(",")?;
        let swizzle = match mode {
            "QUAD_PERM" => Swizzle::Quad(self.quad()?),
            "SWAP" => Swizzle::Masks {
                and: 31,
                or: 0,
                xor: self.group_size(1, 16)?,
            },
            "REVERSE" => Swizzle::Masks {
                and: 31,
                or: 0,
                xor: self.group_size(2, 32)? - 1,
            },
            "BROADCAST" => {
                let size = self.group_size(2, 32)?;
                self.cursor.expect(",")?;
                Swizzle::Masks {
                    and: 32 - size,
                    or: self.integer(0..=i64::from(size) - 1)? as u8,
                    xor: 0,
                }
            }
            _ => {
                let start = self.cursor.at();
                let letters = self.cursor.quoted()?;
                if letters.len() != 5 || !letters.chars().all(|letter| "01pi".contains(letter)) {
                    return Err(ParseError::new(
                        start,
                        "expected five letters, each 0, 1, p or i",
                    ));
                }
                let mask = |set: &str| {
                    letters.chars().fold(0, |mask, letter| {
                        mask << 1 | bit_if(set.contains(letter), 0)
                    })
                };
                Swizzle::Masks {
                    and: mask("pi"),
                    or: mask("1"),
                    xor: mask("i"),
                }
            }
        };
        self.cursor.expect(")")?;
        Ok(swizzle)
    }
}
