//! Chooses statements, and writes those that only compute.

use super::Generator;

/// Clears the highest bit of both exponents, so that two halves are finite and below 2.
const SMALL_HALVES: i32 = 0xbfff_bfff_u32 as i32;

impl Generator {
    /// As many as one of `lengths` says.
    pub(super) fn statements(&mut self, lengths: &[usize]) {
        for _ in 0..self.pick(lengths) {
            match self.random.below(40) {
                0..18 => self.access(),
                18..24 => self.diamond(),
                24..28 => self.arithmetic(),
                28..32 => self.bit_field(),
                32..36 => self.halves(),
                36 => self.call(),
                37 => self.scheduling_hint(),
                38 => self.chain(),
                _ => self.counted_loop(),
            }
        }
    }

    fn arithmetic(&mut self) {
        let is_uniform = self.one_in(3);
        let [a, b] = [(); 2].map(|()| self.variable(is_uniform));
        let operation = self.pick(&["mul", "and", "or", "lshr", "shl"]);
        let b = match operation {
            "lshr" | "shl" => self.emit(format!("and i32 {b}, 31")),
            _ => b,
        };
        let result = self.emit(format!("{operation} i32 {a}, {b}"));
        self.absorb(&result, is_uniform);
    }

    /// Adds each variable of a group to the next, so that a loop has to spill and reload.
    pub(super) fn chain(&mut self) {
        let is_uniform = self.one_in(2);
        for index in self.group(is_uniform).skip(1) {
            let [before, own] = [index - 1, index].map(|index| self.values[index].clone());
            self.values[index] = self.emit(format!("add i32 {own}, {before}"));
        }
    }

    fn bit_field(&mut self) {
        let is_uniform = self.one_in(3);
        let [word, other] = [(); 2].map(|()| self.variable(is_uniform));
        let start = self.random.below(32);
        let mask = u32::MAX >> self.pick(&[1, 8, 16, 24, 27, 31]);
        let field = match self.random.below(4) {
            0 => {
                let masked = self.emit(format!("and i32 {word}, {}", (mask << start) as i32));
                self.emit(format!("lshr i32 {masked}, {start}"))
            }
            1 => {
                let amount = self.emit(format!("and i32 {other}, 31"));
                let shifted = self.emit(format!("lshr i32 {word}, {amount}"));
                self.emit(format!("and i32 {shifted}, {mask}"))
            }
            2 => {
                let shifted = self.emit(format!("lshr i32 {word}, {start}"));
                let bit = self.emit(format!("trunc i32 {shifted} to i1"));
                let [a, b] = self.pick(&[[1i64, 0], [-1, 0], [0, 1], [(1 << 32) + 1, 0]]);
                let pair = self.emit(format!("select i1 {bit}, i64 {a}, i64 {b}"));
                self.middle_word(&pair)
            }
            _ => {
                let wide = self.emit(format!("sext i32 {word} to i64"));
                let product = self.emit(format!("mul i64 {wide}, 123456789123"));
                let masked = self.emit(format!("and i64 {product}, {}", u64::from(mask) << start));
                let shifted = self.emit(format!("lshr i64 {masked}, {start}"));
                self.middle_word(&shifted)
            }
        };
        self.absorb(&field, is_uniform);
    }

    /// A word that depends on both words of a pair.
    fn middle_word(&mut self, pair: &str) -> String {
        let high = self.emit(format!("lshr i64 {pair}, 31"));
        let sum = self.emit(format!("add i64 {pair}, {high}"));
        self.emit(format!("trunc i64 {sum} to i32"))
    }

    /// A half as an f32, or some other small f32.
    fn float(&mut self, is_uniform: bool) -> String {
        let word = self.variable(is_uniform);
        match self.random.below(6) {
            0 => self.pick(&["1.0", "-0.0", "0.5", "-3.25"]).to_owned(),
            1 => {
                let short = self.emit(format!("ashr i32 {word}, 20"));
                self.emit(format!("sitofp i32 {short} to float"))
            }
            _ => {
                let finite = self.emit(format!("and i32 {word}, {SMALL_HALVES}"));
                let both = self.emit(format!("bitcast i32 {finite} to <2 x half>"));
                let index = self.random.below(2);
                let mut half = self.emit(format!("extractelement <2 x half> {both}, i32 {index}"));
                if self.one_in(4) {
                    half = self.emit(format!("fneg half {half}"));
                }
                self.emit(format!("fpext half {half} to float"))
            }
        }
    }

    fn halves(&mut self) {
        let is_uniform = self.one_in(4);
        let [a, b, c] = [(); 3].map(|()| self.float(is_uniform));
        let result = match self.pick(&["fadd", "fsub", "fmul", "fma"]) {
            "fma" => self.emit(format!(
                "call float @llvm.fma.f32(float {a}, float {b}, float {c})"
            )),
            operation => self.emit(format!("{operation} float {a}, {b}")),
        };
        let word = if self.one_in(3) {
            let large = self.emit(format!("fmul float {result}, 68719476736.0"));
            let pair = self.emit(format!("fptosi float {large} to i64"));
            self.middle_word(&pair)
        } else {
            self.emit(format!("bitcast float {result} to i32"))
        };
        self.absorb(&word, is_uniform);
    }

    fn call(&mut self) {
        let [a, b] = [(); 2].map(|()| self.variable(false));
        let pair = self.emit(format!("call {{ i32, i32 }} @both(i32 {a}, i32 {b})"));
        for index in 0..2 {
            let word = self.emit(format!("extractvalue {{ i32, i32 }} {pair}, {index}"));
            self.absorb(&word, false);
        }
    }

    fn scheduling_hint(&mut self) {
        let hint = self.pick(&[
            "sched.barrier(i32 0)",
            "sched.group.barrier(i32 32, i32 2, i32 0)",
            "sched.group.barrier(i32 64, i32 1, i32 0)",
            "sched.group.barrier(i32 2, i32 5, i32 0)",
            "sched.group.barrier(i32 128, i32 2, i32 0)",
        ]);
        self.line(format!("call void @llvm.amdgcn.{hint}"));
    }
}
