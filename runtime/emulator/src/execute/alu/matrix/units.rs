//! The steps of a tiled product that the Rust compiler does not vectorise well by itself.

use crate::uop::MatrixProduct;
use bytemuck::{Pod, bytes_of, cast, cast_slice, cast_slice_mut, pod_read_unaligned};
use std::arch::x86_64::*;
use std::ops::{Mul, Neg};

const WIDE: usize = MatrixProduct::PIECE_LANES;

/// Vector instructions that the CPU is known to have.
pub trait Unit: Copy {
    const VECTOR_BYTES: usize;
    /// From the f16 in the low half of each word.
    fn halves(self, words: [u32; WIDE]) -> [f32; WIDE];
}

#[derive(Clone, Copy)]
pub struct Avx2(());

#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx2 {
    #[target_feature(enable = "avx2,fma,f16c")]
    pub fn new() -> Avx2 {
        Avx2(())
    }
}

impl Avx512 {
    #[target_feature(enable = "avx512f")]
    pub fn new() -> Avx512 {
        Avx512(())
    }
}

impl Unit for Avx2 {
    const VECTOR_BYTES: usize = 32;

    #[inline(always)]
    fn halves(self, words: [u32; WIDE]) -> [f32; WIDE] {
        let [a, b, c, d]: [__m128i; 4] = cast(words);
        // SAFETY: there is no `self` without these instructions.
        unsafe {
            let low = _mm_set1_epi32(0xffff);
            cast([
                _mm256_cvtph_ps(_mm_packus_epi32(
                    _mm_and_si128(a, low),
                    _mm_and_si128(b, low),
                )),
                _mm256_cvtph_ps(_mm_packus_epi32(
                    _mm_and_si128(c, low),
                    _mm_and_si128(d, low),
                )),
            ])
        }
    }
}

impl Unit for Avx512 {
    const VECTOR_BYTES: usize = 64;

    #[inline(always)]
    fn halves(self, words: [u32; WIDE]) -> [f32; WIDE] {
        // SAFETY: there is no `self` without these instructions.
        cast(unsafe { _mm512_cvtph_ps(_mm512_cvtepi32_epi16(cast(words))) })
    }
}

/// The type in which products are summed.
pub trait Sum: Pod + From<f32> + Into<f64> + Neg<Output = Self> + Mul<Output = Self> {
    /// The value must be exact in it.
    fn of(value: f64) -> Self;
    /// `sums + a * b`, fused. `N` is 4 or more, and a power of two.
    fn add_products<U: Unit, const N: usize>(
        unit: U,
        sums: [Self; N],
        a: Self,
        b: &[Self; N],
    ) -> [Self; N];
}

macro_rules! sums {
    ($($ty:ty: $($bytes:literal $splat:ident $fused:ident),*;)*) => { $(
        impl Sum for $ty {
            #[inline(always)]
            fn of(value: f64) -> $ty {
                value as $ty
            }

            #[inline(always)]
            fn add_products<U: Unit, const N: usize>(_: U, mut sums: [$ty; N], a: $ty, b: &[$ty; N]) -> [$ty; N] {
                let bytes = U::VECTOR_BYTES.min(size_of_val(b));
                for first in (0..size_of_val(b)).step_by(bytes) {
                    let sums = &mut cast_slice_mut::<_, u8>(&mut sums)[first..first + bytes];
                    let b = &cast_slice::<_, u8>(b)[first..first + bytes];
                    match bytes {
                        $($bytes => {
                            // SAFETY: the unit has vectors of so many bytes.
                            let sum = unsafe { $fused($splat(a), pod_read_unaligned(b), pod_read_unaligned(sums)) };
                            sums.copy_from_slice(bytes_of(&sum));
                        })*
                        _ => unreachable!("no vector has this size"),
                    }
                }
                sums
            }
        }
    )* };
}

sums! {
    f32: 16 _mm_set1_ps _mm_fmadd_ps, 32 _mm256_set1_ps _mm256_fmadd_ps, 64 _mm512_set1_ps _mm512_fmadd_ps;
    f64: 32 _mm256_set1_pd _mm256_fmadd_pd, 64 _mm512_set1_pd _mm512_fmadd_pd;
}
