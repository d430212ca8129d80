//! Writes random kernels whose results are defined, and depend on every step that they take.
//!
//! The blocks branch to each other at random, so loops nest, overlap and have several entries. Fuel ends them. Each
//! variable is a phi in every block, and the uniform ones never take a value from the others, so any mix of uniform and
//! divergent branches comes about.

use std::fmt::Write;

use wavekit_testkit::Random;

/// Work-items in the launch, and the words that each stores.
pub const ITEMS: usize = 100;
pub const WORDS: usize = 2;

#[derive(Clone, Copy)]
struct Variable {
    ty: &'static str,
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
}

const FUNCTIONS: &str = r#"
declare i32 @llvm.amdgcn.workitem.id.x()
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
"#;

pub fn random_kernel(seed: u64) -> String {
    let mut random = Random(seed);
    let count = [4, 8, 16, 40, 90][random.below(5)];
    let types = ["i32", "i32", "i32", "i64", "i16", "i8", "i1"];
    // The first two, which every kernel has, are the fuel and a word that differs between lanes.
    let mut variables = vec![Variable { ty: "i32", is_uniform: true }, Variable { ty: "i32", is_uniform: false }];
    variables.extend(
        (0..count).map(|_| Variable { ty: types[random.below(types.len())], is_uniform: random.below(2) == 0 }),
    );
    let (blocks, may_call, waves) = (2 + random.below(12), random.below(3) == 0, [1, 4, 10][random.below(3)]);
    let mut generator = Generator { random, variables, values: Vec::new(), text: String::new(), count: 0, may_call };
    let body = generator.body(blocks);
    format!(
        r#"{FUNCTIONS}
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %seed) #0 {{
{body}}}
attributes #0 = {{ "amdgpu-flat-work-group-size"="1,128" "amdgpu-waves-per-eu"="{waves}" }}
"#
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

    fn convert(&mut self, value: String, from: &str, to: &str) -> String {
        let bits = |ty: &str| ty[1..].parse::<u32>().unwrap();
        let cast = if bits(from) > bits(to) { "trunc" } else { self.pick(&["zext", "sext"]) };
        if from == to { value } else { self.emit(format!("{cast} {from} {value} to {to}")) }
    }

    fn operand(&mut self, ty: &str, only_uniform: bool) -> String {
        let index = self.random.below(self.variables.len());
        let variable = self.variables[index];
        if only_uniform && !variable.is_uniform || self.random.below(8) == 0 {
            let constant = self.random.bits() as i64 >> self.pick(&[0, 32, 56, 62]);
            return self.convert(constant.to_string(), "i64", ty);
        }
        self.convert(self.values[index].clone(), variable.ty, ty)
    }

    fn condition(&mut self, only_uniform: bool) -> String {
        let (ty, predicate) =
            (self.pick(&["i32", "i32", "i64", "i8", "i1"]), self.pick(&["ult", "sge", "ugt", "sle", "slt", "ne"]));
        let (a, b) = (self.operand(ty, only_uniform), self.operand(ty, only_uniform));
        if ty == "i1" { a } else { self.emit(format!("icmp {predicate} {ty} {a}, {b}")) }
    }

    /// Gives one variable a new value.
    fn step(&mut self) {
        let index = 1 + self.random.below(self.variables.len() - 1);
        let Variable { ty, is_uniform } = self.variables[index];
        let (old, other) = (self.values[index].clone(), self.operand(ty, is_uniform));
        let word = |this: &mut Self, mask: u32| {
            let word = this.operand("i32", is_uniform);
            this.emit(format!("and i32 {word}, {mask}"))
        };
        let new = match self.random.below(14) {
            0 => other,
            1 => {
                let condition = self.condition(is_uniform);
                self.emit(format!("select i1 {condition}, {ty} {old}, {ty} {other}"))
            }
            _ if ty == "i1" => {
                let (condition, op) = (self.condition(is_uniform), self.pick(&["and", "or", "xor"]));
                self.emit(format!("{op} i1 {old}, {condition}"))
            }
            2 => {
                let (amount, op) = (self.emit(format!("and {ty} {other}, 7")), self.pick(&["shl", "lshr", "ashr"]));
                self.emit(format!("{op} {ty} {old}, {amount}"))
            }
            3 => {
                let (index, base) = (word(self, 63), "getelementptr i32, ptr addrspace(1) %in, i32");
                let address = self.emit(format!("{base} {index}"));
                self.emit(format!("load {ty}, ptr addrspace(1) {address}, align 4"))
            }
            4 if !is_uniform => {
                let (array, index) = (self.pick(&["%array", "%small"]), word(self, 3));
                let index = if array == "%small" { self.random.below(4).to_string() } else { index };
                let address = self.emit(format!("getelementptr i64, ptr addrspace(5) {array}, i32 {index}"));
                let loaded = self.emit(format!("load {ty}, ptr addrspace(5) {address}"));
                writeln!(self.text, "  store {ty} {old}, ptr addrspace(5) {address}").unwrap();
                loaded
            }
            5 if !is_uniform && self.may_call => {
                let (a, b, condition) = (word(self, u32::MAX), word(self, u32::MAX), self.condition(false));
                let pointer = self.emit(format!("select i1 {condition}, ptr @stir, ptr @twist"));
                let callee = self.pick(&["@stir", "@twist", &pointer]).to_owned();
                let result = self.emit(format!("call i32 {callee}(i32 {a}, i32 {b})"));
                self.convert(result, "i32", ty)
            }
            6 if ty == "i32" => {
                let (to, from) = (word(self, 7), word(self, 7));
                let vector = self.emit(format!("insertelement <9 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9>, i32 {old}, i32 {to}"));
                let element = self.emit(format!("extractelement <9 x i32> {vector}, i32 {from}"));
                self.emit(format!("add i32 {element}, {other}"))
            }
            7 if ty == "i32" => {
                let small = word(self, 1023);
                let float = self.emit(format!("uitofp i32 {small} to float"));
                let scaled = self.emit(format!("fmul float {float}, 1.5"));
                self.emit(format!("fptoui float {scaled} to i32"))
            }
            _ => {
                let op = self.pick(&["add", "add", "sub", "mul", "xor", "xor", "or"]);
                self.emit(format!("{op} {ty} {old}, {other}"))
            }
        };
        self.values[index] = new;
    }

    /// Ends block `number` of `blocks`, after which comes the last one. Returns the targets.
    fn terminator(&mut self, number: usize, blocks: usize) -> Vec<usize> {
        let forward = |this: &mut Self| (number + 1 + this.pick(&[0, 0, 0, 1, 2, 4])).min(blocks);
        let is_uniform = self.random.below(2) == 0;
        let (mut condition, mut targets) = (self.condition(is_uniform), vec![forward(self), number + 1]);
        match self.random.below(6) {
            0 => {
                writeln!(self.text, "  br label %b{}", targets[1]).unwrap();
                return vec![targets[1]];
            }
            1 => {
                let value = self.operand("i32", is_uniform);
                let value = self.emit(format!("and i32 {value}, 3"));
                targets.push(forward(self));
                let [a, b, c] = targets[..] else { unreachable!() };
                writeln!(self.text, "  switch i32 {value}, label %b{a} [ i32 0, label %b{b} i32 2, label %b{c} ]")
                    .unwrap();
                return targets;
            }
            2 | 3 => {
                self.values[0] = self.emit(format!("sub i32 {}, 1", self.values[0]));
                let has_fuel = self.emit(format!("icmp sgt i32 {}, 0", self.values[0]));
                let always = self.random.below(3) == 0;
                condition = if always { has_fuel } else { self.emit(format!("and i1 {has_fuel}, {condition}")) };
                targets[0] = number - self.random.below(number.min(4) + 1);
            }
            _ => {}
        }
        writeln!(self.text, "  br i1 {condition}, label %b{}, label %b{}", targets[0], targets[1]).unwrap();
        targets
    }

    fn body(&mut self, blocks: usize) -> String {
        self.text = "entry:
  %array = alloca [4 x i64], addrspace(5)
  %small = alloca [4 x i64], addrspace(5)
  store [4 x i64] zeroinitializer, ptr addrspace(5) %array
  store [4 x i64] zeroinitializer, ptr addrspace(5) %small
  %id = call i32 @llvm.amdgcn.workitem.id.x()
"
        .to_owned();
        self.values.push("12".to_owned());
        for Variable { ty, is_uniform } in self.variables.clone().into_iter().skip(1) {
            let factor = self.random.bits() as i32 | 1;
            let word = self.emit(format!("mul i32 {}, {factor}", if is_uniform { "%seed" } else { "%id" }));
            let value = self.convert(word, "i32", ty);
            self.values.push(value);
        }
        let mut text = std::mem::take(&mut self.text) + "  br label %b0\n";
        let mut edges = vec![("%entry".to_owned(), 0, self.values.clone())];
        let mut bodies = Vec::new();
        for number in 0..=blocks {
            self.values = (0..self.variables.len()).map(|index| format!("%v{index}.{number}")).collect();
            if number == blocks {
                self.store_digest();
            } else {
                (0..self.pick(&[0, 1, 3, 8, 20])).for_each(|_| self.step());
                let targets = self.terminator(number, blocks);
                edges.extend(targets.into_iter().map(|target| (format!("%b{number}"), target, self.values.clone())));
            }
            bodies.push(std::mem::take(&mut self.text));
        }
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

    fn store_digest(&mut self) {
        let mut digest = "0".to_owned();
        for (variable, value) in self.variables.clone().into_iter().zip(self.values.clone()) {
            let (wide, scaled) =
                (self.convert(value, variable.ty, "i64"), self.emit(format!("mul i64 {digest}, 1000003")));
            digest = self.emit(format!("add i64 {scaled}, {wide}"));
        }
        let slot = self.emit("getelementptr i64, ptr addrspace(1) %out, i32 %id".to_owned());
        writeln!(self.text, "  store i64 {digest}, ptr addrspace(1) {slot}\n  ret void").unwrap();
    }
}
