//! The operations that give a variable its next value. None can make poison or a NaN.

use std::fmt::Write;

use super::{Generator, ROW_BYTES, Type, Variable, WORD};

impl Generator {
    pub(super) fn step(&mut self) {
        let index = 1 + self.random.below(self.variables.len() - 1);
        let Variable { ty, is_uniform } = self.variables[index];
        let old = self.values[index].clone();
        let other = self.operand(ty, is_uniform);
        self.values[index] = match self.random.below(22) {
            0 => other,
            1 => {
                let condition = self.condition(is_uniform);
                self.emit(format!("select i1 {condition}, {ty} {old}, {ty} {other}"))
            }
            _ if ty.bits() == 1 => {
                let condition = self.condition(is_uniform);
                let op = self.pick(&["and", "or", "xor"]);
                self.emit(format!("{op} i1 {old}, {condition}"))
            }
            2..=4 => self.shift(ty, old, other),
            5 => self.input(ty, is_uniform),
            6..=8 if !is_uniform => self.memory(ty, old),
            9 if !is_uniform && self.may_call => self.call(ty),
            10 => self.indexed(ty, old, is_uniform),
            11 => self.floats(ty, is_uniform),
            12 | 13 => self.intrinsic(ty, old, other),
            14 if self.random.below(2) == 0 => self.divide(ty, old, other),
            15 | 16 => self.bit_fields(ty, old, other),
            17.. if let (false, Some(dialect)) = (is_uniform, self.lanes) => {
                let word = self.across_lanes(dialect);
                let value = self.convert(word, WORD, ty);
                self.emit(format!("xor {ty} {value}, {old}"))
            }
            _ => {
                let op = self.pick(&["add", "add", "sub", "mul", "xor", "xor", "or", "and"]);
                self.emit(format!("{op} {ty} {old}, {other}"))
            }
        };
    }

    fn word(&mut self, mask: u32, is_uniform: bool) -> String {
        let word = self.operand(WORD, is_uniform);
        self.emit(format!("and i32 {word}, {mask}"))
    }

    fn amount(&mut self, ty: Type) -> String {
        let amount = self.random.below(ty.element as usize) & self.pick(&[!0, !7]);
        ty.splat(amount as i64)
    }

    fn shift(&mut self, ty: Type, old: String, other: String) -> String {
        let most = ty.splat((1 << ty.element.ilog2()) - 1);
        let amount = if self.random.below(3) == 0 {
            self.emit(format!("and {ty} {other}, {most}"))
        } else {
            self.amount(ty)
        };
        let op = self.pick(&["shl", "lshr", "ashr"]);
        let shifted = self.emit(format!("{op} {ty} {old}, {amount}"));
        let op = self.pick(&["add", "or", "xor"]);
        self.emit(format!("{op} {ty} {shifted}, {other}"))
    }

    /// Two masked and shifted values side by side, or nearly.
    fn bit_fields(&mut self, ty: Type, old: String, other: String) -> String {
        let mask = self.mask();
        let other = if self.random.below(3) == 0 {
            old.clone()
        } else {
            other
        };
        let masks = [
            mask,
            if self.random.below(2) == 0 {
                !mask
            } else {
                self.mask()
            },
        ];
        let [a, b] = [(old, masks[0]), (other, masks[1])].map(|(value, mask)| {
            let op = self.pick(&["shl", "lshr", "ashr"]);
            let amount = self.amount(ty);
            let moved = if self.random.below(3) == 0 {
                value
            } else {
                self.emit(format!("{op} {ty} {value}, {amount}"))
            };
            self.emit(format!("and {ty} {moved}, {}", ty.splat(mask)))
        });
        let op = self.pick(&["or", "or", "add"]);
        self.emit(format!("{op} {ty} {a}, {b}"))
    }

    fn intrinsic(&mut self, ty: Type, old: String, other: String) -> String {
        const NAMES: &str = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat fshl fshr ctpop ctlz abs bitreverse";
        let name = self.pick(&NAMES.split(' ').collect::<Vec<_>>());
        let rest = match name {
            "fshl" | "fshr" => {
                let amount = if self.random.below(2) == 0 {
                    other.clone()
                } else {
                    self.amount(ty)
                };
                format!(", {ty} {}, {ty} {amount}", self.pick(&[&old, &other]))
            }
            "ctlz" | "abs" => ", i1 false".to_owned(),
            "ctpop" | "bitreverse" => String::new(),
            _ => format!(", {ty} {other}"),
        };
        let result = self.emit(format!(
            "call {ty} @llvm.{name}.{}({ty} {old}{rest})",
            ty.suffix()
        ));
        let bound = ty.splat(self.mask());
        let name = self.pick(&["smin", "smax", "umin"]);
        match self.random.below(4) {
            0 => self.emit(format!(
                "call {ty} @llvm.{name}.{}({ty} {result}, {ty} {bound})",
                ty.suffix()
            )),
            _ => self.emit(format!("add {ty} {result}, {other}")),
        }
    }

    /// The divisor is neither 0 nor -1.
    fn divide(&mut self, ty: Type, old: String, other: String) -> String {
        let divisor = match self.pick(&[0, 0, 0, 3, 7, 10, 16, 100, -5]) {
            0 => {
                let even = self.emit(format!("and {ty} {other}, {}", ty.splat(-2)));
                self.emit(format!("or {ty} {even}, {}", ty.splat(2)))
            }
            constant => ty.splat(constant),
        };
        let op = self.pick(&["udiv", "sdiv", "urem", "srem"]);
        let result = self.emit(format!("{op} {ty} {old}, {divisor}"));
        self.emit(format!("xor {ty} {result}, {other}"))
    }

    fn input(&mut self, ty: Type, is_uniform: bool) -> String {
        let index = self.word(31, is_uniform);
        let step = self.random.below(8);
        let cast = self.pick(&["sext", "zext"]);
        let index = self.emit(format!("add nuw nsw i32 {index}, {step}"));
        let index = self.emit(format!("{cast} i32 {index} to i64"));
        let address = self.emit(format!(
            "getelementptr i32, ptr addrspace(1) %in, i64 {index}"
        ));
        self.emit(format!("load {ty}, ptr addrspace(1) {address}, align 4"))
    }

    /// A few loads and stores in one of the work-item's rows, often side by side.
    fn memory(&mut self, ty: Type, mut value: String) -> String {
        let (mut base, space) = self.pick(&super::ROWS).map(String::from).into();
        let mut pointer = format!("ptr addrspace({space})");
        if self.random.below(4) == 0 {
            base = self.emit(format!("addrspacecast {pointer} {base} to ptr"));
            pointer = "ptr".to_owned();
        }
        let access = Type::scalar(self.pick(&[8, 16, 32, 32, 64]));
        let bytes = access.bits() as usize / 8;
        let mut slots = ROW_BYTES * 8 / access.bits() as usize;
        if self.random.below(3) == 0 {
            slots /= 2;
            let index = self.word(slots as u32 - 1, false);
            base = self.emit(format!(
                "getelementptr {access}, {pointer} {base}, i32 {index}"
            ));
        }
        let mut slot = self.random.below(slots);
        let mut stores = self.random.below(2) == 0;
        for _ in 0..=self.random.below(4) {
            let address = self.emit(format!(
                "getelementptr {access}, {pointer} {base}, i32 {slot}"
            ));
            if stores {
                let stored = self.operand(access, false);
                writeln!(
                    self.text,
                    "  store {access} {stored}, {pointer} {address}, align {bytes}"
                )
                .unwrap();
            } else {
                let loaded =
                    self.emit(format!("load {access}, {pointer} {address}, align {bytes}"));
                let loaded = self.convert(loaded, access, ty);
                value = self.emit(format!("add {ty} {value}, {loaded}"));
            }
            slot = (slot + self.pick(&[1, 1, 1, 0, 2])) % slots;
            stores = stores != (self.random.below(5) == 0);
        }
        value
    }

    fn call(&mut self, ty: Type) -> String {
        let a = self.operand(WORD, false);
        let b = self.operand(WORD, false);
        let condition = self.condition(false);
        let pointer = self.emit(format!("select i1 {condition}, ptr @stir, ptr @twist"));
        let callee = self
            .pick(&["@stir", "@twist", "@pile", &pointer])
            .to_owned();
        let result = self.emit(format!("call i32 {callee}(i32 {a}, i32 {b})"));
        self.convert(result, WORD, ty)
    }

    fn indexed(&mut self, ty: Type, old: String, is_uniform: bool) -> String {
        let length = self.pick(&[2, 5, 9, 17]);
        let element = Type::scalar(self.pick(&[8, 16, 32, 32]));
        let [to, from] = [(); 2].map(|()| self.word((1 << u32::ilog2(length)) - 1, is_uniform));
        let vector = format!("<{length} x {element}>");
        let new = self.convert(old.clone(), ty, element);
        let members = (0..length)
            .map(|index| format!("{element} {index}"))
            .collect::<Vec<_>>()
            .join(", ");
        let changed = self.emit(format!(
            "insertelement {vector} <{members}>, {element} {new}, i32 {to}"
        ));
        let chosen = self.emit(format!("extractelement {vector} {changed}, i32 {from}"));
        let chosen = self.convert(chosen, element, ty);
        self.emit(format!("add {ty} {chosen}, {old}"))
    }

    /// On whole numbers so small that every result is exact.
    fn floats(&mut self, ty: Type, is_uniform: bool) -> String {
        let (float, suffix) = self.pick(&[
            ("float", "f32"),
            ("double", "f64"),
            ("half", "f16"),
            ("<2 x half>", "v2f16"),
            ("<2 x float>", "v2f32"),
        ]);
        let integer = Type {
            element: 16,
            length: if float.starts_with('<') { 2 } else { 1 },
        };
        let [mut a, b] = [(); 2].map(|()| {
            let whole = self.operand(integer, is_uniform);
            let small = self.emit(format!("ashr {integer} {whole}, {}", integer.splat(11)));
            let number = self.emit(format!("sitofp {integer} {small} to {float}"));
            match self.random.below(4) {
                0 => self.emit(format!("fneg {float} {number}")),
                1 => self.emit(format!(
                    "call {float} @llvm.fabs.{suffix}({float} {number})"
                )),
                _ => number,
            }
        });
        for choices in [
            ["fmul contract", "fadd", "maxnum"],
            ["fadd contract", "fsub contract", "minnum"],
        ] {
            a = match self.pick(&choices) {
                name if name.ends_with("num") => self.emit(format!(
                    "call {float} @llvm.{name}.{suffix}({float} {a}, {float} {b})"
                )),
                op => self.emit(format!("{op} {float} {a}, {b}")),
            };
        }
        let result = self.emit(format!("fptosi {float} {a} to {integer}"));
        self.convert(result, integer, ty)
    }
}
