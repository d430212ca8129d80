//! Reads each instruction no more closely than it must.

use wavekit_isa::{Dialect, Inst, Skimmer, decode, undecoded_size};

pub(super) struct Reader {
    dialect: Dialect,
    pub skimmer: Skimmer,
}

impl Reader {
    pub fn new(dialect: Dialect) -> Reader {
        Reader {
            dialect,
            skimmer: Skimmer::new(dialect),
        }
    }

    /// The instruction at the start of `code`, if it is known, and its size. One of the ALU may lack
    /// its modifiers.
    pub fn read(&self, code: &[u8]) -> (Option<Inst>, usize) {
        match self.skimmer.skim(code) {
            Some(skimmed) => (Some(skimmed.without_modifiers()), skimmed.size()),
            None => self.decode(code),
        }
    }

    /// The same, for one that cannot be skimmed.
    #[inline]
    pub fn decode(&self, code: &[u8]) -> (Option<Inst>, usize) {
        match decode(self.dialect, code) {
            Ok((inst, size)) => (Some(inst), size),
            Err(_) => (None, undecoded_size(self.dialect, code)),
        }
    }

    /// Those that are known, in order.
    pub fn read_all(&self, mut code: &[u8]) -> impl Iterator<Item = Inst> {
        let next = move || {
            let (inst, size) = (!code.is_empty()).then(|| self.read(code))?;
            code = code.get(size..).unwrap_or_default();
            Some(inst)
        };
        std::iter::from_fn(next).flatten()
    }
}
