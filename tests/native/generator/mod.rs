//! Writes random kernels whose results are defined, and depend on every step that they take.
//!
//! The blocks branch to each other at random, so loops nest, overlap and have several entries. Fuel
//! ends them. Each variable is a phi in every block, and the uniform ones never take a value from
//! the others, so any mix of uniform and divergent branches comes about.

mod lanes;
mod steps;

use std::fmt::{self, Write};

use wavekit_isa::Dialect;
use wavekit_testkit::Random;

/// Work-items in the launch, which leave part of a wave empty.
pub const ITEMS: usize = 100;
/// The same for a kernel that crosses lanes.
pub const WHOLE_WAVES: usize = 128;
pub const INPUT_BYTES: usize = 256;
/// Each work-item has a row in each of these, by their names and address spaces.
const ROWS: [[&str; 2]; 4] = [
    ["%row", "1"],
    ["%shared", "3"],
    ["%array", "5"],
    ["%other", "5"],
];
pub const ROW_BYTES: usize = 32;

/// An integer, or a vector of them.
#[derive(Clone, Copy, PartialEq)]
struct Type {
    element: u32,
    length: u32,
}

const WORD: Type = Type::scalar(32);
const PAIR: Type = Type::scalar(64);

impl Type {
    const fn scalar(element: u32) -> Type {
        Type { element, length: 1 }
    }

    fn bits(self) -> u32 {
        self.element * self.length
    }

    fn splat(self, number: i64) -> String {
        let spare = 64u32.saturating_sub(self.element);
        let number = number << spare >> spare;
        if self.length == 1 {
            number.to_string()
        } else {
            format!("splat (i{} {number})", self.element)
        }
    }

    fn suffix(self) -> String {
        if self.length == 1 {
            self.to_string()
        } else {
            format!("v{}i{}", self.length, self.element)
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.length == 1 {
            write!(f, "i{}", self.element)
        } else {
            write!(f, "<{} x i{}>", self.length, self.element)
        }
    }
}

#[derive(Clone, Copy)]
struct Variable {
    ty: Type,
    is_uniform: bool,
}

struct Generator {
    random: Random,
    variables: Vec<Variable>,
    /// Each variable's value at this point.
    values: Vec<String>,
    text: String,
    count: usize,
    may_call: bool,
    /// The processor, if the kernel crosses lanes.
    lanes: Option<Dialect>,
}

/// The last one allocates as it runs, and calls with that room in use.
const FUNCTIONS: &str = r#"
declare i32 @llvm.amdgcn.workitem.id.x()
@lds = internal addrspace(3) global [128 x [4 x i64]] undef, align 16
define internal i32 @stir(i32 %a, i32 %b) noinline {
  %odd = trunc i32 %a to i1
  br i1 %odd, label %more, label %done
more:
  %inner = call i32 @twist(i32 %b, i32 %a)
  %sum = add i32 %inner, %a
  br label %done
done:
  %result = phi i32 [ %sum, %more ], [ %b, %0 ]
  ret i32 %result
}
define internal i32 @twist(i32 %a, i32 %b) noinline {
  %product = mul i32 %a, 77
  %result = xor i32 %product, %b
  ret i32 %result
}
define internal i32 @pile(i32 %a, i32 %b) noinline {
  %last = and i32 %a, 7
  %count = add i32 %last, 1
  %room = alloca i32, i32 %count, addrspace(5)
  %top = getelementptr i32, ptr addrspace(5) %room, i32 %last
  store volatile i32 %b, ptr addrspace(5) %top
  %inner = call i32 @stir(i32 %a, i32 %b)
  %kept = load volatile i32, ptr addrspace(5) %top
  %result = sub i32 %kept, %inner
  ret i32 %result
}
"#;

/// Whether this seed's kernel has steps that read other lanes, which the host cannot run.
pub fn crosses_lanes(seed: u64) -> bool {
    seed % 4 == 3
}

/// What every function needs, to be compiled for the dialect's waves.
pub fn wave_size_attribute(dialect: Dialect) -> &'static str {
    if dialect == Dialect::from(dialect.processor) {
        ""
    } else {
        r#""target-features"="+wavefrontsize64""#
    }
}

/// The kernel for each seed is `k` and that number. A wish for many `waves` leaves them few
/// registers.
pub fn random_module(dialect: Dialect, seeds: std::ops::Range<u64>, waves: u32) -> String {
    let wave_size = wave_size_attribute(dialect);
    let functions = FUNCTIONS.replace("noinline", &format!("noinline {wave_size}"));
    let kernels: String = seeds.map(|seed| random_kernel(dialect, seed)).collect();
    let attributes = |group: u32, waves: u32| {
        let limits =
            format!(r#""amdgpu-flat-work-group-size"="1,128" "amdgpu-waves-per-eu"="{waves}""#);
        format!("attributes #{group} = {{ {wave_size} {limits} }}\n")
    };
    // The operands of a matrix product alone need more registers than the most waves leave.
    [
        functions,
        kernels,
        attributes(0, waves),
        attributes(1, waves.min(4)),
    ]
    .concat()
}

fn random_kernel(dialect: Dialect, seed: u64) -> String {
    let mut random = Random(seed);
    let (count, most_blocks) = match random.below(20) {
        0 => (70, 6),
        1 | 2 => (30, 5),
        3..=6 => (6, 14),
        _ => (2 + random.below(5), 5),
    };
    let scalars = [
        32, 32, 32, 32, 32, 32, 64, 64, 64, 16, 16, 8, 8, 1, 1, 24, 96,
    ]
    .map(Type::scalar);
    let vectors = [(16, 2), (8, 4), (16, 3)].map(|(element, length)| Type { element, length });
    let types = [&scalars[..], &vectors].concat();
    // The first two, which every kernel has, are the fuel and a word that differs between lanes.
    let mut variables = vec![
        Variable {
            ty: WORD,
            is_uniform: true,
        },
        Variable {
            ty: WORD,
            is_uniform: false,
        },
    ];
    variables.extend((0..count).map(|_| Variable {
        ty: types[random.below(types.len())],
        is_uniform: random.below(5) < 2,
    }));
    let blocks = 1 + random.below(most_blocks);
    let may_call = random.below(3) == 0;
    let lanes = crosses_lanes(seed).then_some(dialect);
    let mut generator = Generator {
        random,
        variables,
        values: Vec::new(),
        text: String::new(),
        count: 0,
        may_call,
        lanes,
    };
    let body = generator.body(blocks);
    let group = if lanes.is_some() { 1 } else { 0 };
    format!(
        "define amdgpu_kernel void @k{seed}(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %seed, ptr addrspace(1) %alias, ptr addrspace(1) %apart) #{group} {{\n{body}}}\n"
    )
}

impl Generator {
    fn emit(&mut self, operation: String) -> String {
        self.count += 1;
        writeln!(self.text, "  %t{} = {operation}", self.count).unwrap();
        format!("%t{}", self.count)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.below(choices.len())]
    }

    fn convert(&mut self, mut value: String, from: Type, to: Type) -> String {
        let narrow = Type::scalar(from.bits());
        let wide = Type::scalar(to.bits());
        let extension = self.pick(&["zext", "sext"]);
        let resize = if from.bits() > to.bits() {
            "trunc"
        } else {
            extension
        };
        for (cast, from, to) in [
            ("bitcast", from, narrow),
            (resize, narrow, wide),
            ("bitcast", wide, to),
        ] {
            value = if from == to {
                value
            } else {
                self.emit(format!("{cast} {from} {value} to {to}"))
            };
        }
        value
    }

    /// A constant of the kinds that folding looks for.
    fn mask(&mut self) -> i64 {
        let any = self.random.bits() as i64;
        self.pick(&[
            any,
            any >> 32,
            any >> 56,
            any >> 62,
            0xff,
            0xff00,
            0xffff,
            0xff_ffff,
            0xff_00ff,
            -0x1_0000,
            0x7f,
            0x3f0,
        ])
    }

    fn operand(&mut self, ty: Type, only_uniform: bool) -> String {
        let index = self.random.below(self.variables.len());
        let variable = self.variables[index];
        if only_uniform && !variable.is_uniform || self.random.below(8) == 0 {
            return ty.splat(self.mask());
        }
        self.convert(self.values[index].clone(), variable.ty, ty)
    }

    fn condition(&mut self, only_uniform: bool) -> String {
        let ty = Type::scalar(self.pick(&[32, 32, 64, 16, 8, 1]));
        let predicate = self.pick(&["ult", "sge", "ugt", "sle", "slt", "ne"]);
        let a = self.operand(ty, only_uniform);
        let b = self.operand(ty, only_uniform);
        if ty.bits() == 1 {
            a
        } else {
            self.emit(format!("icmp {predicate} {ty} {a}, {b}"))
        }
    }

    /// Ends block `number` of `blocks`, after which comes the last one. Returns the targets.
    fn terminator(&mut self, number: usize, blocks: usize) -> Vec<usize> {
        let forward = |this: &mut Self| (number + 1 + this.pick(&[0, 0, 0, 1, 2, 4])).min(blocks);
        let is_uniform = self.random.below(2) == 0 || self.lanes.is_some();
        let mut condition = self.condition(is_uniform);
        let mut targets = vec![forward(self), number + 1];
        match self.random.below(6) {
            0 => {
                writeln!(self.text, "  br label %b{}", targets[1]).unwrap();
                return vec![targets[1]];
            }
            1 => {
                let value = self.operand(WORD, is_uniform);
                let cases = self.pick(&[2, 2, 13]);
                let value = self.emit(format!(
                    "and i32 {value}, {}",
                    if cases == 2 { 3 } else { 15 }
                ));
                targets = (0..=cases)
                    .map(|case| (number + 1 + case).min(blocks))
                    .collect();
                targets.swap(0, self.random.below(cases + 1));
                let cases: String = (1..=cases)
                    .map(|case| format!("i32 {case}, label %b{} ", targets[case]))
                    .collect();
                writeln!(
                    self.text,
                    "  switch i32 {value}, label %b{} [ {cases}]",
                    targets[0]
                )
                .unwrap();
                return targets;
            }
            2 | 3 => {
                self.values[0] = self.emit(format!("sub i32 {}, 1", self.values[0]));
                let has_fuel = self.emit(format!("icmp sgt i32 {}, 0", self.values[0]));
                let always = self.random.below(3) == 0;
                condition = if always {
                    has_fuel
                } else {
                    self.emit(format!("and i1 {has_fuel}, {condition}"))
                };
                targets[0] = number - self.random.below(number.min(4) + 1);
            }
            _ => {}
        }
        writeln!(
            self.text,
            "  br i1 {condition}, label %b{}, label %b{}",
            targets[0], targets[1]
        )
        .unwrap();
        targets
    }

    fn body(&mut self, blocks: usize) -> String {
        self.text = "entry:
  %array = alloca [4 x i64], align 16, addrspace(5)
  %other = alloca [4 x i64], align 16, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [4 x i64], ptr addrspace(1) %out, i32 %id
  %shared = getelementptr [4 x i64], ptr addrspace(3) @lds, i32 %id
"
        .to_owned();
        self.values.push("12".to_owned());
        for Variable { ty, is_uniform } in self.variables.clone().into_iter().skip(1) {
            let factor = self.random.bits() as i32 | 1;
            let word = self.emit(format!(
                "mul i32 {}, {factor}",
                if is_uniform { "%seed" } else { "%id" }
            ));
            let value = self.convert(word, WORD, ty);
            self.values.push(value);
        }
        let mut text = std::mem::take(&mut self.text);
        let mut edges = vec![("%entry".to_owned(), 0, self.values.clone())];
        let mut bodies = Vec::<String>::new();
        for number in 0..=blocks {
            self.values = (0..self.variables.len())
                .map(|index| format!("%v{index}.{number}"))
                .collect();
            if number == blocks {
                self.store_digest(&bodies.concat());
            } else {
                (0..self.pick(&[0, 1, 2, 3, 5, 12])).for_each(|_| self.step());
                let targets = self.terminator(number, blocks);
                edges.extend(
                    targets
                        .into_iter()
                        .map(|target| (format!("%b{number}"), target, self.values.clone())),
                );
            }
            bodies.push(std::mem::take(&mut self.text));
        }
        for [row, space] in ROWS
            .into_iter()
            .skip(1)
            .filter(|[row, _]| bodies.iter().any(|body| body.contains(row)))
        {
            writeln!(
                text,
                "  store [4 x i64] zeroinitializer, ptr addrspace({space}) {row}"
            )
            .unwrap();
        }
        text += "  br label %b0\n";
        for (number, body) in bodies.into_iter().enumerate() {
            writeln!(text, "b{number}:").unwrap();
            for (index, variable) in self.variables.iter().enumerate() {
                let incoming = edges
                    .iter()
                    .filter(|edge| edge.1 == number)
                    .map(|(from, _, values)| format!("[ {}, {from} ]", values[index]));
                writeln!(
                    text,
                    "  %v{index}.{number} = phi {} {}",
                    variable.ty,
                    incoming.collect::<Vec<_>>().join(", ")
                )
                .unwrap();
            }
            text += &body;
        }
        text
    }

    /// Of every variable, and of the rows that `code` uses. Each step can be undone, so no
    /// difference is lost alone.
    fn store_digest(&mut self, code: &str) {
        let mut words: Vec<(String, Type)> = self
            .values
            .iter()
            .cloned()
            .zip(self.variables.iter().map(|known| known.ty))
            .collect();
        for [row, space] in ROWS
            .into_iter()
            .skip(1)
            .filter(|[row, _]| code.contains(row))
        {
            let all = self.emit(format!(
                "load <4 x i64>, ptr addrspace({space}) {row}, align 8"
            ));
            words.push((
                self.emit(format!(
                    "call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> {all})"
                )),
                PAIR,
            ));
        }
        let mut digest = self.emit("load i64, ptr addrspace(1) %row".to_owned());
        for (index, (mut value, ty)) in words.into_iter().enumerate() {
            if ty.bits() > 64 {
                let high = self.emit(format!("lshr {ty} {value}, 64"));
                value = self.emit(format!("add {ty} {value}, {high}"));
            }
            let wide = self.convert(value, ty, PAIR);
            digest = self.emit(format!(
                "{} i64 {digest}, {wide}",
                ["add", "xor", "sub"][index % 3]
            ));
        }
        writeln!(
            self.text,
            "  store i64 {digest}, ptr addrspace(1) %row\n  ret void"
        )
        .unwrap();
    }
}
