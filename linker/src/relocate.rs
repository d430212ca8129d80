//! Fills the fields that refer to symbols.
//!
//! A code object can be loaded anywhere. The distance between two of its places is known here, but
//! an address is not, and so is left to the loader as a dynamic relocation:
//!
//! ```text
//! s_add_u32 s0, s0, table@rel32@lo+4          a distance: filled in
//! s_add_u32 s0, s0, table@gotpcrel32@lo+4     the distance to a GOT entry, which holds an address
//! .quad table                                 an address: one entry in .rela.dyn
//! ```
//!
//! The GOT and `.rela.dyn` take room, which moves what follows them. So there are two walks: one
//! before addresses are known, to size those tables, and one after, to fill them.

use rustc_hash::FxHashMap;
use wavekit_formats::elf_writer::write_relocation;
use wavekit_formats::object::{Binding, Place, Relocation, RelocationKind, SectionId};

use crate::Error;
use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};

pub const GOT_ENTRY_SIZE: u64 = 8;

/// What a reference from a loaded section comes to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Referent {
    /// Moves with the load address.
    Image {
        file: usize,
        section: SectionId,
        offset: u64,
    },
    Constant(u64),
}

/// What the relocations need from the output.
#[derive(Default)]
pub struct Needs {
    got: Vec<Referent>,
    got_slots: FxHashMap<Referent, u64>,
    pub dynamic_count: u64,
}

impl Needs {
    pub fn got_size(&self) -> u64 {
        self.got.len() as u64 * GOT_ENTRY_SIZE
    }
}

/// One relocation with its surroundings.
struct Site<'s> {
    files: &'s [File<'s>],
    file: usize,
    section: SectionId,
    relocation: &'s Relocation,
}

impl Site<'_> {
    fn referent(&self, symbols: &Symbols) -> Result<Referent, Error> {
        let reference = SymbolRef {
            file: self.file,
            symbol: self.relocation.symbol,
        };
        let SymbolRef { file, symbol } = symbols.definition(reference);
        let kind = self.relocation.kind;
        match self.files[file].place(symbol) {
            Some(Place::Section { section, offset }) => Ok(Referent::Image {
                file,
                section,
                offset,
            }),
            Some(Place::Absolute(_)) if kind.is_relative() && !kind.uses_got() => {
                Err(self.refuse("it is a constant, and code can be loaded anywhere"))
            }
            Some(Place::Absolute(value)) => Ok(Referent::Constant(value)),
            None => {
                Err(self.refuse("it is in a COMDAT group for which another object's copy was kept"))
            }
            Some(_) if reference.get(self.files).binding == Binding::Weak => {
                Ok(Referent::Constant(0))
            }
            Some(_)
                if self.name().starts_with("__enqueue_kernel") && self.lacks_flat_addressing() =>
            {
                Err(self.refuse("device enqueue needs flat addressing, which GFX6 lacks"))
            }
            Some(_) => Err(Error::Undefined {
                name: self.name(),
                referrer: self.referrer(),
            }),
        }
    }

    fn lacks_flat_addressing(&self) -> bool {
        !self.files[self.file]
            .object
            .target
            .processor()
            .has(wavekit_isa::Features::FLAT_ADDRESSING)
    }

    fn refuse(&self, reason: &'static str) -> Error {
        Error::Reference {
            name: self.name(),
            referrer: self.referrer(),
            kind: self.relocation.kind,
            reason,
        }
    }

    fn name(&self) -> String {
        self.files[self.file]
            .object
            .symbol_name(self.relocation.symbol)
            .to_string()
    }

    fn referrer(&self) -> String {
        self.files[self.file].describe(self.section, self.relocation.offset)
    }
}

/// Checks every reference from the loaded sections, and counts what they need.
pub fn scan(files: &[File], symbols: &Symbols) -> Result<Needs, Error> {
    let mut needs = Needs::default();
    for (index, file) in files.iter().enumerate() {
        for (id, section) in file
            .kept_sections()
            .filter(|(_, section)| section.kind.is_loaded())
        {
            for relocation in &section.relocations {
                let site = Site {
                    files,
                    file: index,
                    section: id,
                    relocation,
                };
                let referent = site.referent(symbols)?;
                if let Referent::Image { file, section, .. } = referent
                    && !files[file].object[section].kind.is_loaded()
                {
                    return Err(site.refuse("it is in a section that is not loaded"));
                }
                let needs_got_entry =
                    relocation.kind.uses_got() && !needs.got_slots.contains_key(&referent);
                if needs_got_entry {
                    needs.got_slots.insert(referent, needs.got_size());
                    needs.got.push(referent);
                }
                let stores_address = needs_got_entry || !relocation.kind.is_relative();
                if stores_address && matches!(referent, Referent::Image { .. }) {
                    needs.dynamic_count += 1;
                }
            }
        }
    }
    Ok(needs)
}

/// The second walk, or a part of it.
#[derive(Clone)]
pub struct Relocator<'s> {
    pub files: &'s [File<'s>],
    pub symbols: &'s Symbols<'s>,
    pub needs: &'s Needs,
    /// The address of each input's sections, or their offset in the output section if they are not
    /// loaded.
    pub addresses: &'s [Vec<u64>],
    pub got_address: u64,
    /// The index and address of any dynamic symbol. Only a whole address can be relocated without
    /// one.
    pub anchor: Option<(u32, u64)>,
    /// What it has added to `.rela.dyn`.
    pub dynamic: Vec<u8>,
}

impl Relocator<'_> {
    fn value(&self, referent: Referent) -> u64 {
        match referent {
            Referent::Image {
                file,
                section,
                offset,
            } => self.addresses[file][section.0 as usize] + offset,
            Referent::Constant(value) => value,
        }
    }

    pub fn fill_got(&mut self, got: &mut [u8]) {
        for ((&referent, entry), slot) in self.needs.got.iter().zip(got.as_chunks_mut().0).zip(0..)
        {
            let value = self.value(referent);
            match referent {
                Referent::Constant(_) => *entry = value.to_le_bytes(),
                Referent::Image { .. } => {
                    let address = self.got_address + slot * GOT_ENTRY_SIZE;
                    write_relocation(
                        &mut self.dynamic,
                        address,
                        RelocationKind::Relative64,
                        0,
                        value as i64,
                    );
                }
            }
        }
    }

    /// Applies an input section's relocations to its copy in the output.
    pub fn relocate(&mut self, file: usize, id: SectionId, data: &mut [u8]) -> Result<(), Error> {
        let section = &self.files[file].object[id];
        for relocation in &section.relocations {
            let site = Site {
                files: self.files,
                file,
                section: id,
                relocation,
            };
            let address = self.addresses[file][id.0 as usize] + relocation.offset;
            let value = match site.referent(self.symbols) {
                Ok(referent) if section.kind.is_loaded() => {
                    self.loaded_value(&site, referent, address)?
                }
                Ok(referent) => self.value(referent).wrapping_add_signed(relocation.addend),
                // Debug information about what is gone gets a harmless address. In these two lists,
                // 0 would end them.
                Err(_) if matches!(&*section.name, ".debug_loc" | ".debug_ranges") => 1,
                Err(_) => 0,
            };
            let value = if relocation.kind.is_relative() {
                value.wrapping_sub(address)
            } else {
                value
            };
            if !relocation
                .kind
                .store(&mut data[relocation.offset as usize..], value)
            {
                return Err(site.refuse("the value does not fit"));
            }
        }
        Ok(())
    }

    /// S + A or G + A. Where that depends on the load address, the field is left to the loader.
    fn loaded_value(
        &mut self,
        site: &Site,
        referent: Referent,
        address: u64,
    ) -> Result<u64, Error> {
        let Relocation { kind, addend, .. } = *site.relocation;
        let base = if kind.uses_got() {
            self.got_address + self.needs.got_slots[&referent]
        } else {
            self.value(referent)
        };
        let value = base.wrapping_add_signed(addend);
        if kind.is_relative() || matches!(referent, Referent::Constant(_)) {
            return Ok(value);
        }
        let (kind, (symbol, origin)) = match kind {
            RelocationKind::Abs64 => (RelocationKind::Relative64, (0, 0)),
            _ => (
                kind,
                self.anchor
                    .ok_or_else(|| site.refuse("that needs an exported function or variable"))?,
            ),
        };
        write_relocation(
            &mut self.dynamic,
            address,
            kind,
            symbol,
            value.wrapping_sub(origin) as i64,
        );
        Ok(0)
    }
}
