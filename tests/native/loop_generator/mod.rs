//! Writes random kernels of counted loops over memory, whose results are defined.
//!
//! Each work-item has its own part of every region that is written, so nothing races. Counters and
//! indices carry their ranges, which keep accesses in bounds and say where `nsw` and `nuw` are true.

mod accesses;
mod control;
mod ranges;
mod steps;

use std::fmt::Write;
use std::ops::Range;

use wavekit_isa::Dialect;
use wavekit_testkit::Random;

use self::accesses::{Pointer, REGIONS, Region};
use self::ranges::Bounded;
use crate::generator::{ITEMS, wave_size_attribute};

/// A work-item's part of a global buffer: a region, and then the digest.
pub const ROW_BYTES: usize = 144;

/// How many uniform variables a kernel has, and how many others. The last few need spills.
const VARIABLE_COUNTS: [(usize, usize); 10] = [
    (2, 1),
    (2, 2),
    (2, 2),
    (2, 4),
    (2, 4),
    (4, 6),
    (2, 26),
    (2, 58),
    (110, 2),
    (110, 30),
];

struct Generator {
    random: Random,
    text: String,
    count: usize,
    /// The label of the block that is being written.
    block: String,
    /// Each variable's `i32` at this point.
    values: Vec<String>,
    /// The first so many are made from each other, and the branches around them.
    uniform_count: usize,
    regions: Vec<Region>,
    /// The counters of the loops around this point, the innermost last.
    counters: Vec<Bounded>,
    /// The last values of the counters of the loops before this point.
    final_counters: Vec<Bounded>,
    /// Those that accesses before this point have used.
    pointers: Vec<Pointer>,
    /// The metadata of the loops.
    hints: Vec<&'static str>,
    seed: u64,
}

/// The kernel for each seed is `k` and that number. A wish for many `waves` leaves them few
/// registers.
pub fn random_module(dialect: Dialect, seeds: Range<u64>, waves: u32) -> String {
    let wave_size = wave_size_attribute(dialect);
    let kernels: String = seeds.map(random_kernel).collect();
    format!(
        r#"declare i32 @llvm.amdgcn.workitem.id.x()
@large = internal addrspace(3) global [{ITEMS} x [128 x i8]] undef, align 16
@small = internal addrspace(3) global [{ITEMS} x [48 x i8]] undef, align 16
define internal {{ i32, i32 }} @both(i32 %a, i32 %b) noinline {wave_size} {{
  %sum = add i32 %a, %b
  %first = insertvalue {{ i32, i32 }} poison, i32 %sum, 0
  %pair = insertvalue {{ i32, i32 }} %first, i32 %a, 1
  ret {{ i32, i32 }} %pair
}}
{kernels}
attributes #0 = {{ {wave_size} "amdgpu-flat-work-group-size"="1,128" "amdgpu-waves-per-eu"="{waves}" }}
"#
    )
}

fn random_kernel(seed: u64) -> String {
    let mut generator = Generator {
        random: Random(seed),
        text: String::new(),
        count: 0,
        block: "entry".to_owned(),
        values: Vec::new(),
        uniform_count: 0,
        regions: Vec::new(),
        counters: Vec::new(),
        final_counters: Vec::new(),
        pointers: Vec::new(),
        hints: Vec::new(),
        seed,
    };
    generator.kernel();
    generator.text
}

impl Generator {
    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn name(&mut self, prefix: &str) -> String {
        self.count += 1;
        format!("{prefix}{}", self.count)
    }

    fn emit(&mut self, operation: String) -> String {
        let name = self.name("%t");
        self.line(format!("{name} = {operation}"));
        name
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.below(choices.len())].clone()
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.below(count) == 0
    }

    /// The indices of the uniform variables, or of the others.
    fn group(&self, is_uniform: bool) -> Range<usize> {
        if is_uniform {
            0..self.uniform_count
        } else {
            self.uniform_count..self.values.len()
        }
    }

    fn variable(&mut self, is_uniform: bool) -> String {
        let count = if is_uniform {
            self.uniform_count
        } else {
            self.values.len()
        };
        self.values[self.random.below(count)].clone()
    }

    /// Folds a word into a variable, so that the results depend on it.
    fn absorb(&mut self, word: &str, is_uniform: bool) {
        let group = self.group(is_uniform);
        let index = group.start + self.random.below(group.len());
        let mut old = self.values[index].clone();
        if self.one_in(2) {
            old = self.emit(format!("mul i32 {old}, 5"));
        }
        let operation = self.pick(&["add", "sub", "xor"]);
        self.values[index] = self.emit(format!("{operation} i32 {old}, {word}"));
    }

    /// `%alias` is `%out` again, and `%apart` is another buffer.
    fn kernel(&mut self) {
        let seed = self.seed;
        let input = self.pick(&["", "noalias", "noalias readonly"]);
        let apart = self.pick(&["", "noalias", "noalias"]);
        let global = "ptr addrspace(1)";
        self.text = format!(
            "define amdgpu_kernel void @k{seed}({global} %out, {global} {input} %in, i32 %seed, \
             {global} %alias, {global} {apart} %apart) #0 {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
"
        );
        for _ in 0..self.pick(&[1, 2, 2, 3, 4]) {
            let region = self.pick(&REGIONS);
            if !self.regions.contains(&region) {
                self.regions.push(region);
            }
        }
        self.open_regions();
        let (uniform_count, others) = self.pick(&VARIABLE_COUNTS);
        self.uniform_count = uniform_count;
        for index in 0..uniform_count + others {
            let factor = self.random.bits() as i32 | 1;
            let mut value = self.emit(format!("mul i32 %seed, {factor}"));
            if index >= uniform_count {
                let own = self.emit(format!("mul i32 %id, {}", factor.rotate_left(9)));
                value = self.emit(format!("xor i32 {value}, {own}"));
            }
            self.values.push(value);
        }
        for _ in 0..self.pick(&[1, 2, 3]) {
            self.statements(&[0, 0, 2, 8]);
            self.counted_loop();
        }
        self.statements(&[0, 2, 8]);
        self.store_digest();
        self.text += "  ret void\n}\n";
        for (index, hint) in self.hints.iter().enumerate() {
            let node = self.loop_node(index);
            writeln!(self.text, "{node} = distinct !{{{node}, !{{{hint}}}}}").unwrap();
        }
    }

    /// A name that no other kernel of the module has.
    fn loop_node(&self, index: usize) -> String {
        format!("!{}", self.seed % 1_000_000 * 1000 + index as u64)
    }

    fn store_digest(&mut self) {
        let mut words = self.values.clone();
        words.extend(self.sums_of_regions());
        let mut digest = "0".to_owned();
        for word in words {
            let spread = self.emit(format!("mul i32 {digest}, 33"));
            digest = self.emit(format!("add i32 {spread}, {word}"));
        }
        let last = ROW_BYTES - size_of::<u32>();
        let slot = self.emit(format!(
            "getelementptr [{ROW_BYTES} x i8], ptr addrspace(1) %out, i32 %id, i32 {last}"
        ));
        self.line(format!("store i32 {digest}, ptr addrspace(1) {slot}"));
    }
}
