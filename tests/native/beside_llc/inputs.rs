//! Makes up arguments from their types, and compares what two runs have left.

use wavekit::{Arg, Buffer, Device};
use wavekit_formats::metadata::{Kernel, ValueKind};
use wavekit_ir::{Float, Kind, Module, Space, Type};
use wavekit_isa::Generation;
use wavekit_testkit::Random;

use super::callers::{CELL_BYTES, Entry, LDS_BYTES, ROW_BYTES};

const ROWS: usize = 64;
/// Each pointer argument leads to an area of its own, and each work-item to a part of that.
const AREA_BYTES: usize = 32 << 10;
const AREAS: usize = 6;
const PART_BYTES: usize = LDS_BYTES / ROWS;

#[derive(Clone, Copy, Debug)]
pub enum Integers {
    /// Small multiples of 16, which differ between work-items.
    Offsets,
    Any,
}

pub struct Inputs<'m> {
    module: &'m Module,
    generation: Generation,
    /// Older intrinsics take a buffer's resource as `<4 x i32>`.
    has_plain_resources: bool,
    table: Buffer<u8>,
    memory: Buffer<u8>,
    contents: Vec<u8>,
}

/// What a value is for.
#[derive(Clone, Copy)]
struct Use {
    integers: Integers,
    parameter: usize,
    item: usize,
}

/// Sums and products of a few of these are exact in any order.
fn small_float(random: &mut Random) -> f64 {
    f64::from(random.bits() as i8 % 16) / 4.0
}

impl<'m> Inputs<'m> {
    pub fn new(device: &Device, module: &'m Module) -> Self {
        let mut random = Random(1);
        let floats = std::iter::repeat_with(|| small_float(&mut random) as f32);
        let contents: Vec<u8> = floats
            .flat_map(f32::to_le_bytes)
            .take(AREAS * AREA_BYTES)
            .collect();
        let names = module.globals.values().map(|data| &data.name);
        Inputs {
            module,
            generation: device.target().processor().generation(),
            has_plain_resources: names
                .into_iter()
                .any(|name| name.contains("buffer.") && !name.contains(".ptr.")),
            table: device.zeros(ROWS * ROW_BYTES).unwrap(),
            memory: device.zeros(contents.len()).unwrap(),
            contents,
        }
    }

    /// Fills the memory anew, and returns the kernel's arguments.
    pub fn prepare(&self, entry: &Entry, kernel: &Kernel, integers: Integers) -> Vec<Arg> {
        let mut random = Random(2);
        let mut table = vec![0; ROWS * ROW_BYTES];
        let parameters = entry.function.parameters.iter().enumerate();
        let mut arguments = Vec::new();
        if entry.function.is_kernel {
            for ((parameter, data), slot) in parameters.zip(kernel.explicit_args()) {
                let ty = data.attributes.by_reference.unwrap_or(data.ty);
                let mut bytes = vec![0; self.module.types.size(ty) as usize];
                self.fill(
                    &mut bytes,
                    ty,
                    Use {
                        integers,
                        parameter,
                        item: 0,
                    },
                    &mut random,
                );
                bytes.resize(slot.size as usize, 0);
                arguments.push(match slot.value_kind {
                    ValueKind::DynamicSharedPointer => Arg::local(LDS_BYTES as u32 / 4),
                    ValueKind::GlobalBuffer if slot.size == 8 => {
                        (&self.memory.slice(area(parameter)..).unwrap()).into()
                    }
                    _ => Arg::bytes(&bytes),
                });
            }
        } else {
            for (item, row) in table.chunks_mut(ROW_BYTES).enumerate() {
                for ((parameter, data), cell) in parameters.clone().zip(row.chunks_mut(CELL_BYTES))
                {
                    self.fill(
                        cell,
                        data.ty,
                        Use {
                            integers,
                            parameter,
                            item,
                        },
                        &mut random,
                    );
                }
            }
            arguments.extend([&self.table, &self.memory].map(Arg::from));
        }
        self.table.write(&table).unwrap();
        self.memory.write(&self.contents).unwrap();
        arguments
    }

    fn fill(&self, bytes: &mut [u8], ty: Type, purpose: Use, random: &mut Random) {
        let types = &self.module.types;
        let part = purpose.item * PART_BYTES;
        let value: u128 = match (types.kind(ty), purpose.integers) {
            (Kind::Int(1), _) => (random.bits() & 1).into(),
            (Kind::Int(_), Integers::Offsets) => (16 * (purpose.item + purpose.parameter)) as u128,
            (Kind::Int(_), Integers::Any) => random.bits().into(),
            (Kind::Float(format), _) => format.encode(small_float(random)).into(),
            (Kind::Pointer(Space::LOCAL), _) => part as u128,
            (Kind::Pointer(Space::RESOURCE), _) => self.resource(purpose),
            (Kind::Vector(Type::I32, 4), _) if self.has_plain_resources => self.resource(purpose),
            (Kind::Pointer(Space::BUFFER), _) => {
                bytes[4..20].copy_from_slice(&self.resource(purpose).to_le_bytes());
                return bytes[..4].copy_from_slice(&(part as u32).to_le_bytes());
            }
            (Kind::Pointer(_), _) => {
                u128::from(self.memory.address()) + (area(purpose.parameter) + part) as u128
            }
            _ => {
                for index in 0..types.member_count(ty) {
                    let start = types.member_offset(ty, index) as usize;
                    if let Some(rest) = bytes.get_mut(start..) {
                        self.fill(rest, types.member(ty, index).unwrap(), purpose, random);
                    }
                }
                return;
            }
        };
        let value = match *types.kind(ty) {
            Kind::Int(bits @ ..128) => value & ((1 << bits) - 1),
            _ => value,
        };
        let size = bytes.len().min(types.size(ty) as usize).min(16);
        bytes[..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    /// One of three, so that it differs between work-items. It has four f32 in each element.
    fn resource(&self, purpose: Use) -> u128 {
        const COMPONENTS_IN_ORDER: u32 = 0xfac;
        const CHECKS_BYTES: u32 = 3 << 28;
        let format = match self.generation {
            generation if generation >= Generation::Gfx11 => 63 << 12 | CHECKS_BYTES,
            Generation::Gfx10 => 77 << 12 | 1 << 24 | CHECKS_BYTES,
            _ => 7 << 12 | 14 << 15,
        };
        let base = self.memory.address() + (area(purpose.parameter) + purpose.item % 3 * 64) as u64;
        u128::from(base)
            | (AREA_BYTES as u128 - 1024) << 64
            | u128::from(format | COMPONENTS_IN_ORDER) << 96
    }

    pub fn results(&self) -> [Vec<u8>; 2] {
        [&self.table, &self.memory].map(|buffer| buffer.read().unwrap())
    }

    /// The first word that differs. LLVM leaves open which NaN an operation gives.
    pub fn difference(&self, found: &[Vec<u8>; 2], expected: &[Vec<u8>; 2]) -> Option<String> {
        let is_same = |a: u32, b: u32| {
            let halves_are_same = [0, 16]
                .map(|shift| [a, b].map(|word| (word >> shift) as u16))
                .into_iter()
                .all(|halves| {
                    halves[0] == halves[1]
                        || halves.iter().all(|&half| {
                            u64::from(half & 0x7fff) > Float::Half.encode(f64::INFINITY)
                        })
                });
            halves_are_same || f32::from_bits(a).is_nan() && f32::from_bits(b).is_nan()
        };
        let words = |bytes: &[u8]| {
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_le_bytes(word))
                .collect::<Vec<_>>()
        };
        let buffers = ["table", "memory"]
            .into_iter()
            .zip(found.iter().zip(expected));
        buffers
            .filter(|(_, (found, expected))| found != expected)
            .find_map(|(name, (found, expected))| {
                let mut pairs = words(found).into_iter().zip(words(expected)).enumerate();
                let (index, (a, b)) = pairs.find(|&(_, (a, b))| !is_same(a, b))?;
                Some(format!(
                    "byte {:#x} of the {name} has {a:#x}, not {b:#x}",
                    4 * index
                ))
            })
    }
}

fn area(parameter: usize) -> usize {
    (1 + parameter % (AREAS - 1)) * AREA_BYTES
}
