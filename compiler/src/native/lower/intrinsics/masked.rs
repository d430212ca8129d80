//! `llvm.masked.*`: loads and stores of the elements of a vector whose bit is set in a mask.
//!
//! ```text
//! load, gather:    (pointer or pointers, [alignment], mask, values for the other elements)
//! store, scatter:  (values, pointer or pointers, [alignment], mask)
//! ```
//!
//! From LLVM 22 on the alignment is an attribute of the pointer.

use wavekit_ir::Call;
use wavekit_ir::error::Result;

use super::Site;
use super::signature::TypeRule::*;
use crate::native::lower::{Lowering, Parts};

impl Lowering<'_> {
    pub(super) fn masked_access(&mut self, site: &Site, call: &Call) -> Result<Option<Parts>> {
        let loads = matches!(site.name, "masked.load" | "masked.gather");
        let has_alignment = site.arguments.len() == 4;
        let alignment: &[_] = if has_alignment { &[Immediate] } else { &[] };
        let (result, rules) = if loads {
            (Same, [&[Any], alignment, &[Bools, Same]].concat())
        } else {
            (Void, [&[Same, Any], alignment, &[Bools]].concat())
        };
        self.check_signature(site, &[result], &rules)?;
        let position = |wanted| rules.iter().position(|&rule| rule == wanted).unwrap_or(0);
        let [pointer, mask, data] = [Any, Bools, Same].map(position);
        let align = if has_alignment {
            self.constant_argument(site, pointer + 1)
        } else {
            call.arguments[pointer].align.unwrap_or(1).into()
        };

        let ty = self.types.element_type(self.argument_type(site, data));
        let space = self.types.space(self.argument_type(site, pointer));
        let pointers = self.parts(site.arguments[pointer])?;
        let mask = self.parts(site.arguments[mask])?;
        let mut elements = self.parts(site.arguments[data])?;
        let is_whole = self.types.bits(ty) == 8 * self.types.size(ty);
        let is_shaped = mask.len() == elements.len() && [1, mask.len()].contains(&pointers.len());
        let Some(space) = space.filter(|_| is_whole && is_shaped && align.is_power_of_two()) else {
            return Ok(None);
        };
        for (index, element) in elements.iter_mut().enumerate() {
            let (place, offset) = match pointers[..] {
                [only] => (only, index as u64 * self.types.size(ty)),
                _ => (pointers[index], 0),
            };
            let (chosen, other) = self.b.branch(mask[index]);
            let done = self.b.function.add_block();
            self.b.switch_to(other);
            self.jump_with(done, ty, &[*element]);

            self.b.switch_to(chosen);
            let place = self.place_at(place, space, align)?;
            let place = self.advance(place, offset);
            if loads {
                *element = self.load_value(ty, place)[0];
            } else {
                self.store_value(ty, &[*element], place);
            }
            self.jump_with(done, ty, &[*element]);

            self.b.switch_to(done);
            *element = self.receive(ty)[0];
        }
        Ok(Some(if loads { elements } else { Parts::new() }))
    }
}
