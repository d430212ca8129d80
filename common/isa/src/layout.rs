//! Where each generation keeps the fields of its longer formats. The encoder and the decoder both
//! read this.

use crate::bits::{Field, NONE, bit, bits};
use crate::info::VARIANT;
use crate::{Format, Generation, Immediate, InstructionSet};

/// Of a memory instruction.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub words: usize,
    /// The bits that say which format this is.
    pub prefix: u128,
    pub opcode: Field,
    pub offset: Field,
    pub address: Field,
    pub result: Field,
    pub data: [Field; 2],
    /// The scalar base or resource, which is kept divided by `base_unit`.
    pub base: Field,
    pub base_unit: u32,
    pub scalar_offset: Field,
    pub glc: Field,
    pub slc: Field,
    pub dlc: Field,
    pub scc: Field,
    pub scope: Field,
    pub offen: Field,
    pub idxen: Field,
    pub addr64: Field,
    pub gds: Field,
    /// Whether the result and the data are AGPRs.
    pub accumulators: Field,
    /// Whether a scratch access has a vector address, where its scalar address does not tell.
    pub has_address: Field,
    pub lds: Field,
    pub tfe: Field,
    pub format: Field,
    /// A part of the opcode that lies apart from the rest, as its next higher bits.
    pub opcode_top: Field,
}

const EMPTY: Layout = Layout {
    words: 2,
    prefix: 0,
    opcode: NONE,
    offset: NONE,
    address: NONE,
    result: NONE,
    data: [NONE; 2],
    base: NONE,
    base_unit: 1,
    scalar_offset: NONE,
    glc: NONE,
    slc: NONE,
    dlc: NONE,
    scc: NONE,
    scope: NONE,
    offen: NONE,
    idxen: NONE,
    addr64: NONE,
    gds: NONE,
    accumulators: NONE,
    has_address: NONE,
    lds: NONE,
    tfe: NONE,
    format: NONE,
    opcode_top: NONE,
};

/// GFX12's temporal hint has the three bits that earlier ones name, and its first still makes an
/// atomic return.
const GFX12_VECTOR: Layout = Layout {
    words: 3,
    opcode: bits(14, 8),
    result: bits(32, 8),
    scope: bits(50, 2),
    glc: bit(52),
    slc: bit(53),
    dlc: bit(54),
    address: bits(64, 8),
    offset: bits(72, 24),
    ..EMPTY
};

/// In the order of their segment numbers.
pub(crate) const FLAT_FORMATS: [Format; 3] = [Format::Flat, Format::Scratch, Format::Global];

pub(crate) const fn segment(generation: Generation) -> Field {
    match generation {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => NONE,
        Generation::Gfx9 | Generation::Gfx10 => bits(14, 2),
        Generation::Gfx11 => bits(16, 2),
        Generation::Gfx12 => bits(24, 2),
    }
}

impl Layout {
    /// The opcode in an instruction's words, as the table has it.
    pub fn code(&self, words: u128) -> u32 {
        let variant = if self.lds.is_set(words) { VARIANT } else { 0 };
        self.opcode.get(words)
            | self.opcode_top.get(words) << self.opcode.width()
            | u32::from(variant)
    }

    pub fn put_code(&self, code: u16) -> u128 {
        self.opcode.put(code % VARIANT)
            | self.opcode_top.put(code >> self.opcode.width())
            | self.lds.put(code >= VARIANT)
    }

    pub fn of(set: InstructionSet, format: Format) -> Layout {
        let layout = match format {
            Format::Smem => smem(set.generation()),
            Format::Ds => ds(set.generation()),
            Format::Mubuf => mubuf(set.generation()),
            Format::TypedBuffer => mtbuf(set.generation()),
            Format::Flat | Format::Scratch | Format::Global => flat(set, format),
            _ => return EMPTY,
        };
        match format {
            _ if !set.has_unified_registers() => layout,
            Format::Smem => layout,
            Format::Ds => Layout {
                accumulators: bit(25),
                ..layout
            },
            Format::Mubuf => Layout {
                accumulators: bit(55),
                scc: bit(15),
                tfe: NONE,
                ..layout
            },
            Format::TypedBuffer => Layout {
                accumulators: bit(55),
                scc: bit(53),
                ..layout
            },
            _ => Layout {
                accumulators: bit(55),
                scc: bit(25),
                ..layout
            },
        }
    }
}

/// Before GFX10, further bits say what the offset is. The encoder and decoder see to those.
fn smem(generation: Generation) -> Layout {
    let data = bits(6, 7);
    let common = Layout {
        opcode: bits(18, 8),
        result: data,
        data: [data, NONE],
        base: bits(0, 6),
        base_unit: 2,
        ..EMPTY
    };
    let rdna = Layout {
        prefix: 0x3d << 26,
        offset: bits(32, 21),
        scalar_offset: bits(57, 7),
        ..common
    };
    match generation {
        Generation::Gfx6 | Generation::Gfx7 => Layout {
            words: 1,
            prefix: 0x18 << 27,
            opcode: bits(22, 5),
            result: bits(15, 7),
            base: bits(9, 6),
            ..common
        },
        Generation::Gfx8 | Generation::Gfx9 => Layout {
            prefix: 0x30 << 26,
            glc: bit(16),
            ..common
        },
        Generation::Gfx10 => Layout {
            glc: bit(16),
            dlc: bit(14),
            ..rdna
        },
        Generation::Gfx11 => Layout {
            glc: bit(14),
            dlc: bit(13),
            ..rdna
        },
        Generation::Gfx12 => Layout {
            opcode: bits(13, 6),
            scope: bits(21, 2),
            glc: bit(23),
            slc: bit(24),
            offset: bits(32, 24),
            ..rdna
        },
    }
}

fn ds(generation: Generation) -> Layout {
    let address = bits(32, 8);
    let data = [bits(40, 8), bits(48, 8)];
    let result = bits(56, 8);
    let common = Layout {
        prefix: 0x36 << 26,
        opcode: bits(18, 8),
        offset: bits(0, 16),
        address,
        data,
        result,
        ..EMPTY
    };
    match generation {
        Generation::Gfx8 | Generation::Gfx9 => Layout {
            opcode: bits(17, 8),
            gds: bit(16),
            ..common
        },
        Generation::Gfx12 => common,
        _ => Layout {
            gds: bit(17),
            ..common
        },
    }
}

fn mubuf(generation: Generation) -> Layout {
    let common = Layout {
        prefix: 0x38 << 26,
        opcode: bits(18, 7),
        offset: bits(0, 12),
        offen: bit(12),
        idxen: bit(13),
        glc: bit(14),
        slc: bit(54),
        address: bits(32, 8),
        result: bits(40, 8),
        data: [bits(40, 8), NONE],
        base: bits(48, 5),
        base_unit: 4,
        scalar_offset: bits(56, 8),
        lds: bit(16),
        tfe: bit(55),
        ..EMPTY
    };
    match generation {
        Generation::Gfx6 | Generation::Gfx7 => Layout {
            addr64: bit(15),
            ..common
        },
        Generation::Gfx8 | Generation::Gfx9 => Layout {
            slc: bit(17),
            ..common
        },
        Generation::Gfx10 => Layout {
            opcode: bits(18, 8),
            dlc: bit(15),
            ..common
        },
        Generation::Gfx11 => {
            let offen = bit(54);
            let idxen = bit(55);
            Layout {
                opcode: bits(18, 8),
                slc: bit(12),
                dlc: bit(13),
                offen,
                idxen,
                lds: NONE,
                tfe: bit(53),
                ..common
            }
        }
        Generation::Gfx12 => Layout {
            // With the format that untyped accesses are given.
            prefix: 0x31 << 26 | 1 << 55,
            scalar_offset: bits(0, 7),
            data: [bits(32, 8), NONE],
            base: bits(41, 9),
            offen: bit(62),
            idxen: bit(63),
            tfe: bit(22),
            ..GFX12_VECTOR
        },
    }
}

/// In GFX12 this bit sets the typed accesses apart from the other buffer accesses.
pub(crate) const GFX12_TYPED: Field = bit(21);

fn mtbuf(generation: Generation) -> Layout {
    let common = Layout {
        prefix: 0x3a << 26,
        opcode: bits(15, 4),
        format: bits(19, 7),
        lds: NONE,
        tfe: NONE,
        ..mubuf(generation)
    };
    match generation {
        Generation::Gfx6 | Generation::Gfx7 => Layout {
            opcode: bits(16, 3),
            ..common
        },
        Generation::Gfx8 | Generation::Gfx9 => Layout {
            slc: bit(54),
            ..common
        },
        Generation::Gfx10 => Layout {
            opcode: bits(16, 3),
            opcode_top: bit(53),
            ..common
        },
        Generation::Gfx11 => common,
        Generation::Gfx12 => Layout {
            prefix: 0x31 << 26 | GFX12_TYPED.put(true),
            opcode: bits(14, 7),
            format: bits(55, 7),
            ..common
        },
    }
}

fn flat(set: InstructionSet, format: Format) -> Layout {
    let generation = set.generation();
    let is_scratch = format == Format::Scratch;
    let number = FLAT_FORMATS
        .iter()
        .position(|&known| known == format)
        .unwrap_or(0) as u32;
    let prefix = segment(generation).put(number)
        | if generation == Generation::Gfx12 {
            0x3b << 26
        } else {
            0x37 << 26
        };
    let if_scratch = |field| if is_scratch { field } else { NONE };
    let address = bits(32, 8);
    let data = [bits(40, 8), NONE];
    let result = bits(56, 8);
    let first = Layout {
        prefix,
        opcode: bits(18, 7),
        glc: bit(16),
        slc: bit(17),
        address,
        data,
        result,
        ..EMPTY
    };
    let segmented = Layout {
        offset: bits(0, 13),
        base: bits(48, 7),
        lds: bit(13),
        ..first
    };
    match generation {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => first,
        _ if set.is_from_cdna3() => Layout {
            has_address: if_scratch(bit(13)),
            lds: NONE,
            ..segmented
        },
        Generation::Gfx9 => segmented,
        Generation::Gfx10 => Layout {
            offset: bits(0, 12),
            dlc: bit(12),
            ..segmented
        },
        Generation::Gfx11 => {
            let has_address = if_scratch(bit(55));
            Layout {
                dlc: bit(13),
                glc: bit(14),
                slc: bit(15),
                has_address,
                lds: NONE,
                ..segmented
            }
        }
        Generation::Gfx12 => Layout {
            prefix,
            base: bits(0, 7),
            has_address: if_scratch(bit(49)),
            data: [bits(55, 8), NONE],
            ..GFX12_VECTOR
        },
    }
}

/// The scalar address of a flat access that has none, before GFX10 and in GFX10's scratch without
/// any address.
pub(crate) const NO_SCALAR_ADDRESS: u32 = 0x7f;

/// Where the eight bits of `v_bitop3`'s table lie, from the lowest up: in place of `neg`, `abs` and
/// `omod`.
pub(crate) const TRUTH_TABLE: [Field; 3] = [bits(61, 3), bits(8, 3), bits(59, 2)];

/// An immediate of SMEM takes the place of its data.
pub(crate) fn scalar_memory_immediate(immediate: Option<Immediate>) -> Field {
    match immediate {
        Some(Immediate::Probe | Immediate::PrefetchLength) => bits(6, 5),
        _ => NONE,
    }
}

/// Of VOP3 and VOP3P.
#[derive(Clone, Copy)]
pub(crate) struct Vop3Layout {
    pub prefix: u32,
    pub packed_prefix: u32,
    pub opcode: Field,
    pub clamp: Field,
    pub op_sel: Field,
    /// Where the short vector formats lie among the opcodes.
    pub bases: [(Format, u16); 3],
}

impl Vop3Layout {
    pub fn of(generation: Generation) -> Vop3Layout {
        let bases = |vop1| {
            [
                (Format::Vopc, 0),
                (Format::Vop2, 0x100),
                (Format::Vop1, vop1),
            ]
        };
        let prefix = 0x34 << 26;
        let packed_prefix = 0x1a7 << 23;
        let middle = Vop3Layout {
            prefix,
            packed_prefix,
            opcode: bits(16, 10),
            clamp: bit(15),
            op_sel: bits(11, 4),
            bases: bases(0x140),
        };
        match generation {
            Generation::Gfx6 | Generation::Gfx7 => Vop3Layout {
                opcode: bits(17, 9),
                clamp: bit(11),
                op_sel: NONE,
                bases: bases(0x180),
                ..middle
            },
            Generation::Gfx8 | Generation::Gfx9 => middle,
            _ => Vop3Layout {
                prefix: 0x35 << 26,
                packed_prefix: 0xcc << 24,
                bases: bases(0x180),
                ..middle
            },
        }
    }
}
