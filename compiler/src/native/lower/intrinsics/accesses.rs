//! The intrinsics that reach memory through a pointer: loads into LDS, transposing loads, and the
//! atomics that `atomicrmw` has not or had not.

use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{Access, Atomicity, Ordering, Promises, Rmw, Scope, Space};
use wavekit_isa::Opcode::{self, *};

use super::Site;
use super::signature::TypeRule::*;
use crate::native::lir::{Arguments, ExactAccess, Marker, Op, Segment, Width};
use crate::native::lower::memory::Place;
use crate::native::lower::{Lowering, Parts};

/// From a buffer, and from a global address.
fn loads_to_lds(bytes: u64) -> Option<[Opcode; 2]> {
    Some(match bytes {
        1 => [buffer_load_lds_ubyte, global_load_lds_ubyte],
        2 => [buffer_load_lds_ushort, global_load_lds_ushort],
        4 => [buffer_load_lds_dword, global_load_lds_dword],
        12 => [buffer_load_lds_dwordx3, global_load_lds_dwordx3],
        16 => [buffer_load_lds_dwordx4, global_load_lds_dwordx4],
        _ => return None,
    })
}

/// Those that are one instruction, which takes the pointer and then any data.
fn access_instruction(name: &str) -> Option<(Opcode, Space)> {
    Some(match name {
        "ds.read.tr4.b64" => (ds_read_b64_tr_b4, Space::LOCAL),
        "ds.read.tr6.b96" => (ds_read_b96_tr_b6, Space::LOCAL),
        "ds.read.tr8.b64" => (ds_read_b64_tr_b8, Space::LOCAL),
        "ds.read.tr16.b64" => (ds_read_b64_tr_b16, Space::LOCAL),
        "global.load.tr.b64" => (global_load_tr_b64, Space::GLOBAL),
        "global.load.tr.b128" => (global_load_tr_b128, Space::GLOBAL),
        "global.atomic.ordered.add.b64" => (global_atomic_ordered_add_b64, Space::GLOBAL),
        _ => return None,
    })
}

/// Those that LLVM now reads as an `atomicrmw`.
fn atomic_update(name: &str) -> Option<Rmw> {
    let name = name
        .strip_prefix("global.")
        .or(name.strip_prefix("flat."))
        .unwrap_or(name);
    Some(match name {
        "atomic.inc" => Rmw::Increment,
        "atomic.dec" => Rmw::Decrement,
        "ds.fadd" | "atomic.fadd" => Rmw::FAdd,
        "ds.fmin" | "atomic.fmin" | "atomic.fmin.num" => Rmw::FMin,
        "ds.fmax" | "atomic.fmax" | "atomic.fmax.num" => Rmw::FMax,
        "atomic.csub" => Rmw::SubSaturating,
        "atomic.cond.sub.u32" => Rmw::SubIfPossible,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// None for another intrinsic. `name` is without `llvm.amdgcn.`.
    pub(super) fn access_intrinsic(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        if let Some((opcode, space)) = access_instruction(name) {
            return self.access_at_pointer(site, opcode, space);
        } else if let Some(op) = atomic_update(name) {
            return self.older_atomic(site, op);
        }
        let marker = match name {
            "global.load.lds" | "load.to.lds" | "global.load.async.lds" | "load.async.to.lds" => {
                let rules = [Pointer, Pointer, Immediate, Immediate, Immediate];
                self.check_signature(site, &[Void], &rules)?;
                let mut place = self.place(site.arguments[0], 1)?;
                if let Some(buffer) = &mut place.buffer {
                    buffer.policy = self.constant_argument(site, 4) as u8;
                }
                return self.load_to_lds(site, place, name.contains("async"));
            }
            "ds.append" => return self.count_lanes(site, ds_append),
            "ds.consume" => return self.count_lanes(site, ds_consume),
            // These are hints.
            "s.prefetch.data" | "s.buffer.prefetch.data" => {
                self.check_signature(site, &[Void], &vec![Any; site.arguments.len()])?;
                return Ok(Some(Parts::new()));
            }
            "asyncmark" => {
                if !self.concerns_loads_into_lds(site, 0)? {
                    return Ok(Some(Parts::new()));
                }
                Marker::EndOfBatch
            }
            "wait.asyncmark" => {
                if !self.concerns_loads_into_lds(site, 1)? {
                    return Ok(Some(Parts::new()));
                }
                Marker::WaitForBatches(self.constant_argument(site, 0) as u16)
            }
            _ => return Ok(None),
        };
        self.b.emit(Op::Marker(marker), Width::NONE, &[]);
        Ok(Some(Parts::new()))
    }

    /// From LLVM 24 on, a mark or a wait ends with a mask of the kinds of access that it is for,
    /// where 0 stands for all. The other kinds are gfx1250's, so here they leave nothing to wait for.
    fn concerns_loads_into_lds(&self, site: &Site, mask_position: usize) -> Result<bool> {
        const LOADS_INTO_LDS: u64 = 1 << 5;
        let count = site.arguments.len().clamp(mask_position, mask_position + 1);
        self.check_signature(site, &[Void], &vec![Immediate; count])?;
        let mask = self.constant_argument(site, mask_position);
        Ok(mask == 0 || mask & LOADS_INTO_LDS != 0)
    }

    /// The second and third arguments are the address in LDS and each lane's bytes. The last two are
    /// an offset for both addresses, and the cache controls.
    pub(super) fn load_to_lds(
        &mut self,
        site: &Site,
        mut from: Place,
        is_asynchronous: bool,
    ) -> Result<Option<Parts>> {
        let bytes = self.constant_argument(site, 2);
        let Some([from_buffer, from_address]) = loads_to_lds(bytes) else {
            let message = format!("a load into LDS moves 1, 2, 4, 12 or 16 bytes, not {bytes}");
            return invalid(self.location(), message);
        };
        let opcode = match from.segment {
            Segment::Buffer => from_buffer,
            Segment::Global | Segment::Constant | Segment::Flat => from_address,
            _ => return self.wrong_types(site),
        };
        let mut to = self.argument_of_width(site, 1, Width::WORD)?;
        let last = site.arguments.len() - 1;
        let mut access = ExactAccess {
            offset: self.constant_argument(site, last - 1) as i32,
            policy: self.constant_argument(site, last) as u8,
            ..ExactAccess::new(opcode)
        };
        if !self
            .machine
            .info(opcode)
            .offset_range()
            .contains(&access.offset)
        {
            let offset = i64::from(std::mem::take(&mut access.offset)) as u64;
            from = self.advance(from, offset);
            to = self.b.with(Op::Add, to, offset);
        }
        if from.buffer.is_some() {
            self.buffer_access(access, Width::NONE, from, Some(to));
        } else {
            let base = self.b.undefined(Width::PAIR);
            self.b
                .emit(Op::Exact(access), Width::NONE, &[from.address, base, to]);
        }
        if !is_asynchronous {
            self.b
                .emit(Op::Marker(Marker::BeforeLdsUse), Width::NONE, &[]);
        }
        Ok(Some(Parts::new()))
    }

    fn access_at_pointer(
        &mut self,
        site: &Site,
        opcode: Opcode,
        space: Space,
    ) -> Result<Option<Parts>> {
        let info = opcode.info();
        let has_data = info.sources().iter().any(|ty| !ty.is_addressing());
        let rules: &[_] = if has_data {
            &[Pointer, Same]
        } else {
            &[Pointer]
        };
        self.check_signature(site, &[Same], rules)?;
        if self.types.space(self.argument_type(site, 0)) != Some(space) {
            return self.wrong_types(site);
        }
        let width = Width::Words(info.results()[0].dwords(self.machine.wave_size));
        let mut access = ExactAccess::new(opcode);
        let mut arguments = Arguments::from_slice(&[self.scalar(site.arguments[0])?]);
        if has_data {
            arguments.push(self.argument_of_width(site, 1, width)?);
        }
        if space == Space::LOCAL {
            (arguments[0], access.offset) = self.split_offset(opcode, arguments[0]);
        } else {
            arguments.push(self.b.undefined(Width::PAIR));
        }
        let result = self.b.emit(Op::Exact(access), width, &arguments);
        self.unpacked_result(site, result)
    }

    /// Adds the number of active lanes to a word in LDS, or takes it away.
    fn count_lanes(&mut self, site: &Site, opcode: Opcode) -> Result<Option<Parts>> {
        self.check_signature(site, &[I32], &[Pointer, Immediate])?;
        let place = self.place(site.arguments[0], 4)?;
        if place.segment != Segment::Local {
            return self.wrong_types(site);
        }
        let op = Op::Exact(ExactAccess::new(opcode));
        let old = self.b.emit(op, Width::WORD, &[place.address]);
        self.unpacked_result(site, old)
    }

    /// It is taken as LLVM takes it: at agent scope, on memory where the instruction works. Some
    /// have an ordering, a scope and a volatile flag, which the strongest ordering covers.
    fn older_atomic(&mut self, site: &Site, op: Rmw) -> Result<Option<Parts>> {
        let rules = [Pointer, Same, Immediate, Immediate, Immediate];
        let count = if site.arguments.len() == 2 { 2 } else { 5 };
        self.check_signature(site, &[Same], &rules[..count])?;
        let ty = site.instruction.ty;
        let is_on_floats = matches!(op, Rmw::FAdd | Rmw::FMin | Rmw::FMax);
        let fits = if is_on_floats {
            self.types.float(ty).is_some()
        } else {
            self.types.is_int(ty) && !self.types.is_vector(ty)
        };
        if !fits {
            return Ok(None);
        }
        let access = Access {
            atomicity: Some(Atomicity {
                ordering: Ordering::Sequential,
                scope: Scope::Agent,
            }),
            promises: Promises {
                is_not_fine_grained: true,
                may_flush_denormals: true,
                ..Promises::default()
            },
            ..Access::default()
        };
        self.read_modify_write(site.instruction, op, access)
            .map(Some)
    }
}
