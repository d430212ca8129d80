//! The steps that read other lanes: matrix products, DPP and the like, and with them dot products.
//!
//! Their results are defined only while all lanes are active, so a kernel that has them branches
//! uniformly.

use wavekit_isa::{Dialect, Generation, Opcode};

use super::{Generator, Type, WORD};

/// A matrix product. Each of its operands is an element type and how many of those a lane holds.
#[derive(Clone, Copy)]
struct Product {
    opcode: Opcode,
    intrinsic: &'static str,
    factor: (&'static str, u32),
    sum: (&'static str, u32),
}

fn products(dialect: Dialect) -> Vec<Product> {
    use Opcode::*;
    let product = |opcode, intrinsic, factor, sum| Product {
        opcode,
        intrinsic,
        factor,
        sum,
    };
    let share = |elements: u32| elements / dialect.wave_size;
    let all = [
        product(
            v_mfma_f32_4x4x1_16b_f32,
            "mfma.f32.4x4x1f32",
            ("float", 1),
            ("float", 4),
        ),
        product(
            v_mfma_f32_16x16x4_f32,
            "mfma.f32.16x16x4f32",
            ("float", 1),
            ("float", 4),
        ),
        product(
            v_mfma_f32_32x32x2_f32,
            "mfma.f32.32x32x2f32",
            ("float", 1),
            ("float", 16),
        ),
        product(
            v_mfma_f32_4x4x4_16b_f16,
            "mfma.f32.4x4x4f16",
            ("half", 4),
            ("float", 4),
        ),
        product(
            v_mfma_f32_16x16x16_f16,
            "mfma.f32.16x16x16f16",
            ("half", 4),
            ("float", 4),
        ),
        product(
            v_mfma_f32_16x16x4_4b_f16,
            "mfma.f32.16x16x4f16",
            ("half", 4),
            ("float", 16),
        ),
        product(
            v_mfma_f32_32x32x8_f16,
            "mfma.f32.32x32x8f16",
            ("half", 4),
            ("float", 16),
        ),
        product(
            v_mfma_i32_4x4x4_16b_i8,
            "mfma.i32.4x4x4i8",
            ("i32", 1),
            ("i32", 4),
        ),
        product(
            v_mfma_i32_16x16x16i8,
            "mfma.i32.16x16x16i8",
            ("i32", 1),
            ("i32", 4),
        ),
        product(
            v_mfma_f64_4x4x4_4b_f64,
            "mfma.f64.4x4x4f64",
            ("double", 1),
            ("double", 1),
        ),
        product(
            v_mfma_f64_16x16x4_f64,
            "mfma.f64.16x16x4f64",
            ("double", 1),
            ("double", 4),
        ),
        product(
            v_wmma_f32_16x16x16_f16,
            "wmma.f32.16x16x16.f16",
            ("half", 16),
            ("float", share(256)),
        ),
        product(
            v_wmma_i32_16x16x16_iu8,
            "wmma.i32.16x16x16.iu8",
            ("i32", 4),
            ("i32", share(256)),
        ),
        product(
            v_wmma_f32_16x16x16_f16_split,
            "wmma.f32.16x16x16.f16",
            ("half", share(256)),
            ("float", share(256)),
        ),
        product(
            v_wmma_i32_16x16x16_iu8_split,
            "wmma.i32.16x16x16.iu8",
            ("i32", share(64)),
            ("i32", share(256)),
        ),
    ];
    all.into_iter()
        .filter(|product| dialect.has(product.opcode))
        .collect()
}

fn spell((element, length): (&str, u32)) -> String {
    if length == 1 {
        element.to_owned()
    } else {
        format!("<{length} x {element}>")
    }
}

/// As in the name of an overloaded intrinsic.
fn mangle((element, length): (&str, u32)) -> String {
    let element = element.replace("half", "f16").replace("float", "f32");
    if length == 1 {
        element
    } else {
        format!("v{length}{element}")
    }
}

impl Generator {
    /// A word that differs between lanes.
    pub(super) fn across_lanes(&mut self, dialect: Dialect) -> String {
        let products = products(dialect);
        let [a, b] = [(); 2].map(|()| self.operand(WORD, false));
        match self.random.below(6) {
            0 if dialect.has(Opcode::v_dot4_u32_u8) => {
                let dot = |addend: &str| {
                    format!("call i32 @llvm.amdgcn.udot4(i32 {a}, i32 {b}, i32 {addend}, i1 false)")
                };
                let first = self.emit(dot(&a));
                if self.random.below(2) == 0 {
                    first
                } else {
                    self.emit(dot(&first))
                }
            }
            2.. if !products.is_empty() => {
                let product = self.pick(&products);
                self.multiply_matrices(dialect, product)
            }
            0..4 if dialect.generation() >= Generation::Gfx8 => {
                const ROW_SHIFT_RIGHT: usize = 0x110;
                let control = ROW_SHIFT_RIGHT + 1 + self.random.below(15);
                self.emit(format!(
                    "call i32 @llvm.amdgcn.update.dpp.i32(i32 {a}, i32 {b}, i32 {control}, i32 15, i32 15, i1 false)"
                ))
            }
            _ => {
                let first = self.emit(format!("call i32 @llvm.amdgcn.readfirstlane.i32(i32 {a})"));
                let lane = self.emit(format!("and i32 {first}, 31"));
                self.emit(format!(
                    "call i32 @llvm.amdgcn.readlane.i32(i32 {b}, i32 {lane})"
                ))
            }
        }
    }

    /// One lane's part of a matrix. Floats are whole numbers so small that every sum is exact.
    fn tile(&mut self, tile: (&str, u32), is_uniform: bool) -> String {
        let (element, length) = tile;
        if element == "i32" {
            return self.operand(
                Type {
                    element: 32,
                    length,
                },
                is_uniform,
            );
        }
        let bytes = Type { element: 8, length };
        let whole = self.operand(bytes, is_uniform);
        let small = self.emit(format!("ashr {bytes} {whole}, {}", bytes.splat(4)));
        self.emit(format!("sitofp {bytes} {small} to {}", spell(tile)))
    }

    /// A chain of up to three products, in which each takes the last one's result, and a word made
    /// of the final one.
    fn multiply_matrices(
        &mut self,
        dialect: Dialect,
        Product {
            intrinsic,
            factor,
            sum,
            ..
        }: Product,
    ) -> String {
        let factor_type = spell(factor);
        let sum_type = spell(sum);
        // On GFX11 each half of a wave must hold the same factors.
        let must_repeat = dialect.generation() == Generation::Gfx11;
        let [mut a, b] = [(); 2].map(|()| self.tile(factor, must_repeat));
        let mut result = self.tile(sum, false);
        for _ in 0..=self.random.below(3) {
            let [x, y, addend] = [(&factor_type, &a), (&factor_type, &b), (&sum_type, &result)]
                .map(|(ty, value)| format!("{ty} {value}"));
            let overloads = format!("{}.{}", mangle(sum), mangle(factor));
            let call = match (intrinsic.starts_with("mfma"), factor.0) {
                (true, _) => format!("{intrinsic}({x}, {y}, {addend}, i32 0, i32 0, i32 0)"),
                (false, "i32") => format!(
                    "{intrinsic}.{overloads}(i1 true, {x}, i1 false, {y}, {addend}, i1 false)"
                ),
                (false, _) => format!("{intrinsic}.{overloads}({x}, {y}, {addend})"),
            };
            result = self.emit(format!("call {sum_type} @llvm.amdgcn.{call}"));
            if factor.0 == "i32" && !must_repeat && self.random.below(2) == 0 {
                a = self.convert(
                    result.clone(),
                    Type {
                        element: 32,
                        length: sum.1,
                    },
                    Type {
                        element: 32,
                        length: factor.1,
                    },
                );
            }
        }
        let words = Type {
            element: 32,
            length: sum.1,
        };
        if sum.0 != "i32" {
            result = self.emit(format!("fptosi {sum_type} {result} to {words}"));
        }
        match (words.length as usize, self.random.below(2)) {
            (1, _) => result,
            (length, 0) => {
                let index = self.random.below(length);
                self.emit(format!("extractelement {words} {result}, i32 {index}"))
            }
            _ => self.emit(format!(
                "call i32 @llvm.vector.reduce.xor.{}({words} {result})",
                words.suffix()
            )),
        }
    }
}
