//! The intrinsics that make a buffer's resource, and those that take one.
//!
//! Their names and their arguments are made of the same parts:
//!
//! ```text
//! raw | struct   [.ptr]   .buffer | .tbuffer   .load | .store | .atomic.add | ...
//!
//! (data..., resource, [index], offset, scalar offset, [format], cache controls)
//! ```
//!
//! A `struct` access has the index, and a `tbuffer` one the format. With `.ptr` the resource is a
//! pointer, and otherwise four words.

use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{Float, Kind, Rmw, Space, Type};
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Atomic, BufferFormat};

use super::Site;
use super::signature::TypeRule::{self, *};
use crate::native::isel::atomic_instruction;
use crate::native::lir::{Arguments, Coherence, ExactAccess, Op, Segment, Value, Width};
use crate::native::lower::buffers::{HIGH_ADDRESS_BITS, RESOURCE};
use crate::native::lower::memory::{Buffer, Place};
use crate::native::lower::{Lowering, Parts};

/// The bit among the cache controls that makes an access volatile.
const VOLATILE: u64 = 1 << 31;

/// The instructions for one to four components.
type ByComponents = [Opcode; 4];

/// The load and the store that convert their components.
#[rustfmt::skip]
fn formatted_instructions(is_typed: bool, has_halves: bool) -> [ByComponents; 2] {
    match (is_typed, has_halves) {
        (false, false) => [
            [buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz, buffer_load_format_xyzw],
            [buffer_store_format_x, buffer_store_format_xy, buffer_store_format_xyz, buffer_store_format_xyzw],
        ],
        (false, true) => [
            [buffer_load_format_d16_x, buffer_load_format_d16_xy, buffer_load_format_d16_xyz, buffer_load_format_d16_xyzw],
            [buffer_store_format_d16_x, buffer_store_format_d16_xy, buffer_store_format_d16_xyz, buffer_store_format_d16_xyzw],
        ],
        (true, false) => [
            [tbuffer_load_format_x, tbuffer_load_format_xy, tbuffer_load_format_xyz, tbuffer_load_format_xyzw],
            [tbuffer_store_format_x, tbuffer_store_format_xy, tbuffer_store_format_xyz, tbuffer_store_format_xyzw],
        ],
        (true, true) => [
            [tbuffer_load_format_d16_x, tbuffer_load_format_d16_xy, tbuffer_load_format_d16_xyz, tbuffer_load_format_d16_xyzw],
            [tbuffer_store_format_d16_x, tbuffer_store_format_d16_xy, tbuffer_store_format_d16_xyz, tbuffer_store_format_d16_xyzw],
        ],
    }
}

/// Which arguments an access has between its data and its cache controls.
#[derive(Clone, Copy)]
struct Shape {
    has_index: bool,
    is_typed: bool,
}

impl Lowering<'_> {
    /// None for another intrinsic. `name` is without `llvm.amdgcn.`.
    pub(super) fn buffer_intrinsic(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        let (has_index, rest) = match name.split_once('.') {
            Some(("raw", rest)) => (false, rest),
            Some(("struct", rest)) => (true, rest),
            Some(("make", "buffer.rsrc")) => return self.make_resource(site),
            Some(("s", "buffer.load")) => return self.scalar_buffer_load(site),
            _ => return Ok(None),
        };
        let operation = rest.strip_prefix("ptr.").unwrap_or(rest);
        let shape = Shape {
            has_index,
            is_typed: operation.starts_with("tbuffer."),
        };
        let ty = site.instruction.ty;
        let (place, parts) = match operation {
            "buffer.load" | "atomic.buffer.load" => {
                let mut place = self.buffer_place(site, shape, Any, &[])?;
                place.is_ordered |= operation != "buffer.load";
                (place, self.load_value(ty, place))
            }
            "buffer.store" => {
                let place = self.buffer_place(site, shape, Void, &[Any])?;
                let parts = self.parts(site.arguments[0])?;
                self.store_value(self.argument_type(site, 0), &parts, place);
                (place, Parts::new())
            }
            "buffer.load.format" | "tbuffer.load" => {
                let place = self.buffer_place(site, shape, Any, &[])?;
                (place, self.formatted_load(site, shape, place)?)
            }
            "buffer.store.format" | "tbuffer.store" => {
                let place = self.buffer_place(site, shape, Void, &[Any])?;
                self.formatted_store(site, shape, place)?;
                (place, Parts::new())
            }
            "buffer.load.lds" | "buffer.load.async.lds" => {
                return self.buffer_to_lds(site, shape, operation == "buffer.load.async.lds");
            }
            _ if let Some(operation) = operation.strip_prefix("buffer.atomic.") => {
                return self.buffer_atomic(site, shape, operation);
            }
            _ => return Ok(None),
        };
        if place.coherence == Coherence::Volatile {
            self.wait_for_memory(u8::MAX);
        }
        Ok(Some(parts))
    }

    fn make_resource(&mut self, site: &Site) -> Result<Option<Parts>> {
        self.check_signature(site, &[Pointer], &[Pointer, Int, Int, I32])?;
        let space = self.space_of(site.instruction.ty);
        if !matches!(
            space,
            Space::BUFFER | Space::RESOURCE | Space::STRIDED_BUFFER
        ) {
            return self.wrong_types(site);
        }
        let base = self.argument_of_width(site, 0, Width::PAIR)?;
        let (low, high) = self.b.halves(base);
        let stride = self.argument_of_width(site, 1, Width::WORD)?;
        let second = self
            .b
            .pack(&[(high, HIGH_ADDRESS_BITS), (stride, 32 - HIGH_ADDRESS_BITS)])[0];
        let records = self.packed_argument(site, 2)?;
        let records = self.b.extract(records, 0);
        let flags = self.scalar(site.arguments[3])?;
        let resource = self.b.collect(&[low, second, records, flags]);
        let pointer = self.buffer_pointer(resource, space);
        self.unpacked_result(site, pointer)
    }

    /// Checks the signature of an access that takes `data` first, and reads its address.
    fn buffer_place(
        &mut self,
        site: &Site,
        shape: Shape,
        result: TypeRule,
        data: &[TypeRule],
    ) -> Result<Place> {
        let mut rules = [data, &[Any]].concat();
        rules.extend(shape.has_index.then_some(I32));
        rules.extend([I32, I32, Immediate]);
        rules.extend(shape.is_typed.then_some(Immediate));
        self.check_signature(site, &[result], &rules)?;
        self.place_from_arguments(site, shape, data.len(), data.len() + 1)
    }

    /// The arguments from `address` on are the index if there is one, and the two offsets.
    fn place_from_arguments(
        &mut self,
        site: &Site,
        shape: Shape,
        resource: usize,
        mut address: usize,
    ) -> Result<Place> {
        let resource = self.argument_of_width(site, resource, RESOURCE)?;
        let mut next = || {
            address += 1;
            self.scalar(site.arguments[address - 1])
        };
        let index = shape.has_index.then(&mut next).transpose()?;
        let offset = next()?;
        let scalar_offset = next()?;
        let controls = self.constant_argument(site, site.arguments.len() - 1);
        let is_volatile = controls & VOLATILE != 0;
        Ok(Place {
            buffer: Some(Buffer {
                resource,
                index,
                scalar_offset,
                policy: controls as u8,
            }),
            is_ordered: is_volatile,
            coherence: if is_volatile {
                Coherence::Volatile
            } else {
                Coherence::Any
            },
            // It is split only where no instruction is as wide.
            ..Place::new(Segment::Buffer, offset, 16)
        })
    }

    /// The load and the store for components of type `ty`.
    fn formatted_accesses(&self, site: &Site, shape: Shape, ty: Type) -> Result<[ExactAccess; 2]> {
        let bits = self.types.element_bits(ty);
        let count = self.types.element_count(ty) as usize;
        if !matches!(bits, 16 | 32) || count > 4 {
            return self.wrong_types(site);
        }
        let mut format = 0;
        if shape.is_typed {
            let code = self.constant_argument(site, site.arguments.len() - 2);
            format = match u8::try_from(code) {
                Ok(code) if code <= BufferFormat::LAST_CODE => code,
                _ => return invalid(self.location(), format!("there is no format {code}")),
            };
        }
        let opcodes = formatted_instructions(shape.is_typed, bits == 16);
        Ok(opcodes.map(|family| ExactAccess {
            format,
            ..ExactAccess::new(family[count - 1])
        }))
    }

    fn formatted_load(&mut self, site: &Site, shape: Shape, place: Place) -> Result<Parts> {
        let (ty, reports_failure) = match self.types.kind(site.instruction.ty) {
            Kind::Struct { fields, .. } if let [ty, Type::I32] = fields[..] => (ty, true),
            _ => (site.instruction.ty, false),
        };
        let [mut load, _] = self.formatted_accesses(site, shape, ty)?;
        load.reports_failure = reports_failure;
        let length = self.machine.info(load.opcode).results()[0].dwords(64);
        let width = Width::Words(if reports_failure { length + 1 } else { length });
        let loaded = self.buffer_access(load, width, place, None);
        let words = self.b.words(loaded);
        let (components, failure) = words.split_at(length.into());
        // Some of GFX8 give each half a word of its own.
        let mut parts = if u32::from(length) == self.types.element_count(ty) {
            components.into()
        } else {
            self.unpack(ty, components)
        };
        parts.extend_from_slice(failure);
        Ok(parts)
    }

    fn formatted_store(&mut self, site: &Site, shape: Shape, place: Place) -> Result<()> {
        let ty = self.argument_type(site, 0);
        let [_, store] = self.formatted_accesses(site, shape, ty)?;
        let parts = self.parts(site.arguments[0])?;
        let length = self.machine.info(store.opcode).sources()[0].dwords(64);
        let words = if usize::from(length) == parts.len() {
            parts[..].into()
        } else {
            self.pack(ty, &parts)
        };
        let data = self.b.collect(&words);
        self.buffer_access(store, Width::NONE, place, Some(data));
        Ok(())
    }

    fn buffer_atomic(&mut self, site: &Site, shape: Shape, name: &str) -> Result<Option<Parts>> {
        let ty = site.instruction.ty;
        let of = |op: Rmw| self.atomic_operation(op, ty);
        let is_pair = self.types.is_vector(ty) && self.types.bits(ty) == 32;
        let operation = match name {
            "swap" => Some(Atomic::Swap),
            "cmpswap" => Some(Atomic::CompareSwap),
            "smin" => of(Rmw::Min),
            "smax" => of(Rmw::Max),
            "inc" => of(Rmw::Increment),
            "dec" => of(Rmw::Decrement),
            "cond.sub.u32" => Some(Atomic::SubIfFits),
            "sub.clamp.u32" => Some(Atomic::SubClamp),
            "fadd" if is_pair && self.types.float(ty) != Some(Float::Half) => {
                Some(Atomic::AddBrainHalves)
            }
            _ => Rmw::from_keyword(name).and_then(of),
        };
        let Some(operation) = operation else {
            return Ok(None);
        };
        let data: &[_] = if name == "cmpswap" {
            &[Same, Same]
        } else {
            &[Same]
        };
        let place = self.buffer_place(site, shape, Same, data)?;
        let mut operands = Arguments::new();
        for index in 0..data.len() {
            operands.push(self.packed_argument(site, index)?);
        }
        let memory = place.memory(self.types.bits(ty).div_ceil(8));
        let Some(opcode) = atomic_instruction(self.machine, operation, memory, true) else {
            return self.lacks(format!(
                "an instruction for `{name}` on `{}` in a buffer",
                self.types.display(ty)
            ));
        };
        if self.lacks_atomic_result(site.instruction, operation) {
            return self.lacks("a float atomic that returns the old value");
        }
        let data = self.b.collect(&operands);
        let old = self.buffer_access(
            ExactAccess::new(opcode),
            self.b.width(operands[0]),
            place,
            Some(data),
        );
        self.unpacked_result(site, old)
    }

    /// (resource, address in LDS, bytes, [index], offset, scalar offset, common offset, controls)
    fn buffer_to_lds(
        &mut self,
        site: &Site,
        shape: Shape,
        is_asynchronous: bool,
    ) -> Result<Option<Parts>> {
        let mut rules = vec![Any, Pointer, Immediate];
        rules.extend(shape.has_index.then_some(I32));
        rules.extend([I32, I32, Immediate, Immediate]);
        self.check_signature(site, &[Void], &rules)?;
        let place = self.place_from_arguments(site, shape, 0, 3)?;
        self.load_to_lds(site, place, is_asynchronous)
    }

    /// (resource, offset, controls), through the scalar cache.
    fn scalar_buffer_load(&mut self, site: &Site) -> Result<Option<Parts>> {
        self.check_signature(site, &[Any], &[Any, I32, Immediate])?;
        let resource = self.argument_of_width(site, 0, RESOURCE)?;
        let start = self.scalar(site.arguments[1])?;
        let bits = self.types.bits(site.instruction.ty);
        let mut words = Arguments::new();
        while 32 * (words.len() as u64) < bits {
            let (opcode, length) = match (bits, bits.div_ceil(32) - words.len() as u64) {
                (8, _) => (s_buffer_load_ubyte, 1),
                (16, _) => (s_buffer_load_ushort, 1),
                (_, 8..) => (s_buffer_load_dwordx8, 8),
                (_, 4..) => (s_buffer_load_dwordx4, 4),
                (_, 2..) => (s_buffer_load_dwordx2, 2),
                _ => (s_buffer_load_dword, 1),
            };
            let access = ExactAccess {
                policy: self.constant_argument(site, 2) as u8,
                ..ExactAccess::new(opcode)
            };
            let offset: Value = self.b.with(Op::Add, start, 4 * words.len() as u64);
            let loaded = self
                .b
                .emit(Op::Exact(access), Width::Words(length), &[resource, offset]);
            words.extend(self.b.words(loaded));
        }
        if words.is_empty() {
            return self.wrong_types(site);
        }
        Ok(Some(self.unpack(site.instruction.ty, &words)))
    }
}
