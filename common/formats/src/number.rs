//! The types of number that a kernel's arguments can hold.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    F8E4M3Fn,
    F8E5M2,
    F8E4M3Fnuz,
    F8E5M2Fnuz,
}

const NAMES: [(NumberType, &str); 16] = [
    (NumberType::U8, "u8"),
    (NumberType::I8, "i8"),
    (NumberType::U16, "u16"),
    (NumberType::I16, "i16"),
    (NumberType::U32, "u32"),
    (NumberType::I32, "i32"),
    (NumberType::U64, "u64"),
    (NumberType::I64, "i64"),
    (NumberType::F16, "f16"),
    (NumberType::Bf16, "bf16"),
    (NumberType::F32, "f32"),
    (NumberType::F64, "f64"),
    (NumberType::F8E4M3Fn, "f8e4m3fn"),
    (NumberType::F8E5M2, "f8e5m2"),
    (NumberType::F8E4M3Fnuz, "f8e4m3fnuz"),
    (NumberType::F8E5M2Fnuz, "f8e5m2fnuz"),
];

impl NumberType {
    /// By its name in Rust, such as `f32`.
    pub fn named(name: &str) -> Option<NumberType> {
        NAMES
            .iter()
            .find(|(_, known)| *known == name)
            .map(|&(number, _)| number)
    }

    /// The numbers that a type of OpenCL C or C++ holds or points to, as in `const float4*` or
    /// `HIP_vector_type<unsigned int, 2u> const*`. None for a struct, a typedef or a pointer to a
    /// pointer.
    pub fn in_source_type(spelling: &str) -> Option<NumberType> {
        const WRAPPERS: [&str; 3] = ["HIP_vector_type", "_Atomic", "atomic_"];
        const IGNORED: [&str; 7] = [
            "const", "volatile", "restrict", "signed", "__vector", "AS1", "AS4",
        ];
        if spelling.matches(['*', '&']).count() > 1 {
            return None;
        }
        let unwrapped = WRAPPERS
            .iter()
            .find_map(|wrapper| spelling.strip_prefix(wrapper))
            .unwrap_or(spelling);
        let element = unwrapped.split("__attribute__").next()?.split(',').next()?;
        let words = element.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        // Lengths of vectors begin with a digit.
        let is_name = |word: &&str| {
            word.starts_with(|c: char| !c.is_ascii_digit()) && !IGNORED.contains(word)
        };
        let name = words.filter(is_name).collect::<Vec<_>>().join(" ");
        let without_length = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_vector = matches!(&name[without_length.len()..], "2" | "3" | "4" | "8" | "16");
        Self::of_source_scalar(&name)
            .or_else(|| Self::of_source_scalar(without_length).filter(|_| is_vector))
    }

    fn of_source_scalar(name: &str) -> Option<NumberType> {
        Some(match name {
            "bool" | "uchar" | "unsigned char" => Self::U8,
            "char" => Self::I8,
            "ushort" | "unsigned short" => Self::U16,
            "short" => Self::I16,
            "uint" | "unsigned int" => Self::U32,
            "int" => Self::I32,
            "ulong" | "unsigned long" | "unsigned long long" | "size_t" => Self::U64,
            "long" | "long long" => Self::I64,
            "half" | "__half" | "_Float16" | "__fp16" => Self::F16,
            "__bf16" | "__hip_bfloat16" | "__hip_bfloat162" | "hip_bfloat16" | "std bfloat16_t" => {
                Self::Bf16
            }
            "__hip_fp8_e4m3" | "__hip_fp8x2_e4m3" | "__hip_fp8x4_e4m3" => Self::F8E4M3Fn,
            "__hip_fp8_e5m2" | "__hip_fp8x2_e5m2" | "__hip_fp8x4_e5m2" => Self::F8E5M2,
            "__hip_fp8_e4m3_fnuz" | "__hip_fp8x2_e4m3_fnuz" | "__hip_fp8x4_e4m3_fnuz" => {
                Self::F8E4M3Fnuz
            }
            "__hip_fp8_e5m2_fnuz" | "__hip_fp8x2_e5m2_fnuz" | "__hip_fp8x4_e5m2_fnuz" => {
                Self::F8E5M2Fnuz
            }
            "float" => Self::F32,
            "double" => Self::F64,
            _ => return None,
        })
    }

    /// Whether a parameter of this type can be given numbers of the other. Signs do not matter, and
    /// bytes on either side stand for any data.
    #[inline]
    pub fn accepts(self, given: NumberType) -> bool {
        match (self.unsigned(), given.unsigned()) {
            (Self::U8, _) | (_, Self::U8) => true,
            // Neither numpy nor OpenCL C has these types, so they travel as their bits.
            (Self::Bf16, Self::U16) | (Self::U16, Self::Bf16) => true,
            (
                Self::U16 | Self::U32 | Self::U64,
                Self::F8E4M3Fn | Self::F8E5M2 | Self::F8E4M3Fnuz | Self::F8E5M2Fnuz,
            ) => true,
            (wanted, given) => wanted == given,
        }
    }

    #[inline]
    fn unsigned(self) -> NumberType {
        match self {
            Self::I8 => Self::U8,
            Self::I16 => Self::U16,
            Self::I32 => Self::U32,
            Self::I64 => Self::U64,
            other => other,
        }
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1)
    }
}

#[cfg(test)]
mod tests {
    use super::NumberType::{self, *};

    #[test]
    fn source_types_give_their_numbers() {
        for (spelling, number) in [
            ("float*", Some(F32)),
            ("uint16", Some(U32)),
            ("atomic_ulong*", Some(U64)),
            ("_Atomic(unsigned int)*", Some(U32)),
            ("float __attribute__((ext_vector_type(4)))*", Some(F32)),
            ("unsigned long long const volatile*", Some(U64)),
            ("HIP_vector_type<double, (unsigned int)2> const*", Some(F64)),
            ("float __vector(4)", Some(F32)),
            ("__half2*", Some(F16)),
            ("_Float16", Some(F16)),
            ("__hip_fp8_e5m2 const*", Some(F8E5M2)),
            ("__hip_fp8x4_e4m3_fnuz*", Some(F8E4M3Fnuz)),
            ("float**", None),
            ("int64*", None),
            ("real*", None),
            ("Pair<float>*", None),
            ("void (*)(int)", None),
            ("void*", None),
        ] {
            assert_eq!(NumberType::in_source_type(spelling), number, "{spelling}");
        }
    }
}
