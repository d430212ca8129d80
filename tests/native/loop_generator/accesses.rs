//! Loads and stores, at addresses that move with the loops' counters.

use super::ranges::Operation::{Add, Mul, Sub};
use super::ranges::{Bounded, Interval};
use super::{Generator, ROW_BYTES};

const GLOBAL: u32 = 1;
const LOCAL: u32 = 3;
const PRIVATE: u32 = 5;

/// The most bytes of an access, and the alignment of every region.
const WIDEST: i128 = 16;

/// Memory that is one work-item's own, or else is only read.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Region {
    /// The argument or variable in which it lies.
    object: &'static str,
    space: u32,
    bytes: i128,
}

const fn region(object: &'static str, space: u32, bytes: i128) -> Region {
    Region {
        object,
        space,
        bytes,
    }
}

const INPUT: Region = region("%in", GLOBAL, 256);
const OUT: Region = region("%out", GLOBAL, 128);
const ALIAS: Region = region("%alias", GLOBAL, 128);

pub(super) const REGIONS: [Region; 9] = [
    INPUT,
    OUT,
    ALIAS,
    ALIAS,
    region("%apart", GLOBAL, 128),
    region("@large", LOCAL, 128),
    region("@small", LOCAL, 48),
    region("%long", PRIVATE, 128),
    region("%short", PRIVATE, 32),
];

impl Region {
    fn start(self) -> String {
        format!("%{}.own", &self.object[1..])
    }

    fn pointer_type(self) -> String {
        format!("ptr addrspace({})", self.space)
    }
}

#[derive(Clone)]
pub(super) struct Pointer {
    name: String,
    region: Region,
    /// From the region's start.
    offsets: Interval,
    align: i128,
}

/// Each with its bytes.
const TYPES: [(&str, i128); 11] = [
    ("i8", 1),
    ("i16", 2),
    ("<3 x i8>", 3),
    ("i32", 4),
    ("i32", 4),
    ("i32", 4),
    ("<2 x i16>", 4),
    ("i64", 8),
    ("<2 x i32>", 8),
    ("<3 x i32>", 12),
    ("<4 x i32>", 16),
];

/// The largest power of two that divides both.
fn common_alignment(a: i128, b: i128) -> i128 {
    1 << (a | b).trailing_zeros()
}

impl Generator {
    /// Finds the work-item's part of each region, and fills it.
    pub(super) fn open_regions(&mut self) {
        if self.regions.contains(&ALIAS) && !self.regions.contains(&OUT) {
            self.regions.push(OUT);
        }
        for region in self.regions.clone() {
            let Region { object, bytes, .. } = region;
            let ty = region.pointer_type();
            let place = match region.space {
                _ if region == INPUT => format!("getelementptr i8, {ty} {object}, i32 0"),
                GLOBAL => format!("getelementptr [{ROW_BYTES} x i8], {ty} {object}, i32 %id"),
                LOCAL => format!("getelementptr [{bytes} x i8], {ty} {object}, i32 %id"),
                _ => format!("alloca [{bytes} x i8], align {WIDEST}, addrspace({PRIVATE})"),
            };
            self.line(format!("{} = {place}", region.start()));
        }
        for (region, piece) in self.written_pieces() {
            let words = [(); 4].map(|()| format!("i32 {}", self.random.bits() as i32));
            let ty = region.pointer_type();
            self.line(format!(
                "store <4 x i32> <{}>, {ty} {piece}",
                words.join(", ")
            ));
        }
    }

    /// Pointers to all the bytes that may be written, `WIDEST` at a time.
    fn written_pieces(&mut self) -> Vec<(Region, String)> {
        let mut pieces = Vec::new();
        for region in self.regions.clone() {
            if region == INPUT || region == ALIAS {
                continue;
            }
            for offset in (0..region.bytes).step_by(WIDEST as usize) {
                pieces.push((region, self.moved(region, &region.start(), offset)));
            }
        }
        pieces
    }

    /// Words that depend on every byte that the caller cannot see for itself.
    pub(super) fn sums_of_regions(&mut self) -> Vec<String> {
        let mut sums = Vec::new();
        for (region, piece) in self.written_pieces() {
            if region != OUT {
                let ty = region.pointer_type();
                let loaded = self.emit(format!("load i128, {ty} {piece}, align {WIDEST}"));
                sums.push(self.sum_of_words(loaded, WIDEST));
            }
        }
        sums
    }

    fn sum_of_words(&mut self, number: String, bytes: i128) -> String {
        let bits = 8 * bytes;
        if bits < 32 {
            let cast = self.pick(&["sext", "zext"]);
            return self.emit(format!("{cast} i{bits} {number} to i32"));
        }
        let ty = format!("<{} x i32>", bits / 32);
        let words = self.emit(format!("bitcast i{bits} {number} to {ty}"));
        let mut sum = "0".to_owned();
        for index in 0..bits / 32 {
            let word = self.emit(format!("extractelement {ty} {words}, i32 {index}"));
            let spread = self.emit(format!("mul i32 {sum}, 3"));
            sum = self.emit(format!("add i32 {spread}, {word}"));
        }
        sum
    }

    fn moved(&mut self, region: Region, pointer: &str, bytes: i128) -> String {
        let ty = region.pointer_type();
        let distance = bytes as i64;
        self.emit(format!("getelementptr i8, {ty} {pointer}, i64 {distance}"))
    }

    /// Mostly a linear function of the innermost counter.
    fn index(&mut self) -> Bounded {
        let mut index = match self.counters.last().cloned() {
            Some(counter) if !self.one_in(8) => counter,
            _ if self.one_in(2) => Bounded::constant(32, 0),
            _ => self.small_number(32, 3),
        };
        for _ in 0..self.pick(&[0, 1, 1, 2, 3]) {
            let bits = index.bits;
            let operation = self.pick(&[Add, Add, Sub]);
            index = match self.random.below(8) {
                0 => {
                    let factor = self.pick(&[2, 3, 4, -1]);
                    self.compute_with(Mul, &index, factor)
                }
                1 => {
                    let even = self.compute_with(Mul, &index, 2);
                    Bounded {
                        name: self.emit(format!("or disjoint i{bits} {}, 1", even.name)),
                        bits,
                        range: even.range.plus(1),
                    }
                }
                2 => self.compute(Sub, &Bounded::constant(bits, 20), &index),
                3 => self.resize(&index, 64),
                4 | 5 if self.counters.len() + self.final_counters.len() > 0 => {
                    let known = [&self.counters[..], &self.final_counters].concat();
                    let other = self.pick(&known);
                    let other = self.resize(&other, bits);
                    let is_small = Interval::new(-4, 4).contains(other.range);
                    self.compute(if is_small { Mul } else { operation }, &index, &other)
                }
                _ => {
                    let term = self.pick(&[1, 2, 5, -1, -3]);
                    self.compute_with(operation, &index, term)
                }
            };
        }
        index
    }

    /// One from which `bytes` can be reached.
    fn new_pointer(&mut self, bytes: i128) -> Pointer {
        let region = self.pick(&self.regions.clone());
        let room = region.bytes - bytes;
        let mut index = self.index();
        if index.range.high - index.range.low > room {
            index.name = self.emit(format!("and i{} {}, 7", index.bits, index.name));
            index.range = Interval::new(0, 7);
        }
        let index = self.resize(&index, 64);
        let length = index.range.high - index.range.low;
        let mut scale = self.pick(&[1, 2, 4, 4, 4, 8, 16, 16]);
        while length * scale > room {
            scale /= 2;
        }
        let first = self.random.below((room / scale - length + 1) as usize) as i128;
        let distance = (first - index.range.low) * scale;
        let ty = region.pointer_type();
        let scaled = |this: &mut Self, base: &str| {
            let index = &index.name;
            this.emit(format!(
                "getelementptr [{scale} x i8], {ty} {base}, i64 {index}"
            ))
        };
        let name = if self.one_in(2) {
            let base = self.moved(region, &region.start(), distance);
            scaled(self, &base)
        } else {
            let base = scaled(self, &region.start());
            self.moved(region, &base, distance)
        };
        Pointer {
            name,
            region,
            offsets: Interval::new(first * scale, (first + length) * scale),
            align: scale,
        }
    }

    /// At or near a recent one, if there is room.
    fn neighbour(&mut self, bytes: i128) -> Option<Pointer> {
        let back = self.pick(&[0, 0, 0, 1, 2]);
        let old = self.pointers.iter().nth_back(back)?.clone();
        let distance = self.pick(&[0, 0, bytes, bytes, -bytes, 1, 2, 4, 8, -4]);
        let offsets = old.offsets.plus(distance);
        let fits = Interval::new(0, old.region.bytes - bytes).contains(offsets);
        fits.then(|| Pointer {
            name: self.moved(old.region, &old.name, distance),
            region: old.region,
            offsets,
            align: common_alignment(old.align, distance),
        })
    }

    pub(super) fn access(&mut self) {
        let (ty, bytes) = self.pick(&TYPES);
        let is_new = self.one_in(3) || self.pointers.is_empty();
        let near = if is_new { None } else { self.neighbour(bytes) };
        let mut pointer = near.unwrap_or_else(|| self.new_pointer(bytes));
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            self.pointers.push(pointer.clone());
            self.load_or_store(&pointer, ty, bytes);
            let Some(next) = self.neighbour(bytes) else {
                return;
            };
            pointer = next;
        }
    }

    fn load_or_store(&mut self, pointer: &Pointer, ty: &str, bytes: i128) {
        let volatile = if self.one_in(16) { "volatile " } else { "" };
        let place = format!(
            "{} {}, align {}",
            pointer.region.pointer_type(),
            pointer.name,
            pointer.align
        );
        let bits = 8 * bytes;
        if pointer.region == INPUT || self.one_in(2) {
            let loaded = self.emit(format!("load {volatile}{ty}, {place}"));
            let number = self.emit(format!("bitcast {ty} {loaded} to i{bits}"));
            let word = self.sum_of_words(number, bytes);
            let may_be_uniform = pointer.region == INPUT && self.one_in(4);
            self.absorb(&word, may_be_uniform);
        } else if ty == "i32" && pointer.align >= bytes && self.one_in(8) {
            let term = self.variable(false);
            let (address, align) = place.split_once(',').unwrap();
            let old = self.emit(format!(
                "atomicrmw add {address}, i32 {term} monotonic,{align}"
            ));
            self.absorb(&old, false);
        } else {
            let number = self.data(bytes);
            let data = self.emit(format!("bitcast i{bits} {number} to {ty}"));
            self.line(format!("store {volatile}{ty} {data}, {place}"));
        }
    }

    /// An integer of that size.
    fn data(&mut self, bytes: i128) -> String {
        let bits = 8 * bytes;
        if bits < 32 {
            let word = self.variable(false);
            return self.emit(format!("trunc i32 {word} to i{bits}"));
        }
        let ty = format!("<{} x i32>", bits / 32);
        let mut words = "poison".to_owned();
        for index in 0..bits / 32 {
            let word = self.variable(false);
            words = self.emit(format!(
                "insertelement {ty} {words}, i32 {word}, i32 {index}"
            ));
        }
        self.emit(format!("bitcast {ty} {words} to i{bits}"))
    }
}
