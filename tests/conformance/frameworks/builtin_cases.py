"""Cases for `builtin_kernels.cl`, which clang 22 compiles. The answers are those of ml_dtypes."""

import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cache
import ml_dtypes
import numpy as np
from launch import Argument, Array, Code, Launch, Maker, Output, wave_size
from numpy import float16, float32, int32, uint8
from samples import BF8, BF16, FP4, FP8, Type, eight_bit_floats, integers, near, normal, wide

CLANG = "clang-22"
KERNELS = Path(__file__).with_name("builtin_kernels.cl")
FP6 = ml_dtypes.float6_e2m3fn
BF6 = ml_dtypes.float6_e3m2fn
# As AMD's instructions call them.
NAMES = {
    float32: "f32",
    float16: "f16",
    BF16: "bf16",
    FP8: "fp8",
    BF8: "bf8",
    FP6: "fp6",
    BF6: "bf6",
    FP4: "fp4",
}
SOURCE_NAMES = {float32: "float", float16: "half", BF16: "bfloat"}


def run_clang(defines: dict[str, object], processor: str, stem: Path) -> None:
    command = [CLANG, "-target", "amdgcn-amd-amdhsa", f"-mcpu={processor}", "-nogpulib", "-O2"]
    command += ["-cl-std=CL2.0", str(KERNELS), *(f"-D{k}={v}" for k, v in defines.items())]
    for ending, flags in {".ll": ["-S", "-emit-llvm"], ".s": ["-S"], ".hsaco": []}.items():
        words = [*command, *flags, "-o", str(stem.with_suffix(ending))]
        subprocess.run(words, text=True, check=True, stderr=subprocess.PIPE)


def prepare(
    defines: dict[str, object], processor: str, items: int, arguments: list[Argument]
) -> Launch:
    stem = cache.files(
        [CLANG, KERNELS.read_text(), defines, processor],
        lambda stem: run_clang(defines, processor, stem),
    )
    return Launch(Code(stem, (1, 1, 1), (items, 1, 1)), arguments)


@dataclass
class Operand:
    """Its type in OpenCL C, and a row of numbers for each lane."""

    type: str
    lanes: Array


def call(
    processor: str, builtin: str, inputs: list[Operand], result_type: str, output: Output
) -> Launch:
    """The call names its inputs a, b, c and e, of which the last is a `uint`."""
    lanes = wave_size(processor)
    inputs = inputs + [Operand("uint", np.zeros(lanes, int32))] * (4 - len(inputs))
    defines: dict[str, object] = {"CALL": f"__builtin_amdgcn_{builtin}"}
    operands = [*inputs[:3], Operand(result_type, output.expected)]
    for name, operand in zip("ABCD", operands, strict=True):
        defines |= {name: operand.type, f"{name}_WORDS": operand.lanes.nbytes // lanes // 4}
    return prepare(defines, processor, lanes, [*(each.lanes for each in inputs), output])


def packed(numbers: Array) -> Array:
    """The bytes of each row, with no bits between its numbers."""
    if numbers.itemsize > 1:
        return numbers
    width = {FP4: 4, FP6: 6, BF6: 6}.get(numbers.dtype.type, 8)
    bits = np.unpackbits(numbers.view(uint8)[..., None], axis=-1, count=width, bitorder="little")
    return np.packbits(bits.reshape(len(numbers), -1), axis=-1, bitorder="little")


def scales(seed: int, shape: tuple[int, ...]) -> Array:
    result: Array = (2.0 ** integers(seed, -3, 4, shape)).astype(float32)
    return result


def widen_32(processor: str, small: Type, large: Type) -> Launch:
    x = (normal(1, (64, 32)) * 4).astype(small)
    scale = scales(2, (64, 1))
    builtin = f"cvt_scalef32_pk32_{NAMES[large]}_{NAMES[small]}(a, b)"
    inputs = [Operand("uint6", packed(x)), Operand("float", scale)]
    output = Output((wide(x) * scale).astype(large))
    return call(processor, builtin, inputs, f"{SOURCE_NAMES[large]}32", output)


def narrow_32(processor: str, small: Type, large: Type) -> Launch:
    x = (normal(1, (64, 32)) * 4).astype(large)
    scale = scales(2, (64, 1))
    output = Output(packed((wide(x) / scale).astype(small)))
    if large == float32:
        builtin = f"cvt_scalef32_2xpk16_{NAMES[small]}_f32(a, b, c)"
        inputs = [Operand("float16", x[:, 0::2]), Operand("float16", x[:, 1::2])]
    else:
        builtin = f"cvt_scalef32_pk32_{NAMES[small]}_{NAMES[large]}(a, b)"
        inputs = [Operand(f"{SOURCE_NAMES[large]}32", x)]
    return call(processor, builtin, [*inputs, Operand("float", scale)], "uint6", output)


def truncate_32(processor: str) -> Launch:
    """With a seed of 0, stochastic rounding goes towards zero."""
    x = normal(1, (64, 32)) * 3
    steps = np.arange(32, dtype=uint8).view(FP6).astype(float32)
    truncated = np.copysign(steps[np.searchsorted(steps, np.abs(x), side="right") - 1], x)
    output = Output(packed(truncated.astype(FP6)))
    builtin = "cvt_scalef32_sr_pk32_fp6_f32(a, b, 1.0f)"
    return call(processor, builtin, [Operand("float32", x)], "uint6", output)


def narrow_pair(processor: str, small: Type, large: Type) -> Launch:
    """Writes the last part of a register, and keeps the rest."""
    x = (normal(1, (64, 2)) * 4).astype(large)
    scale = scales(2, (64, 1))
    old = integers(3, 0, 256, (64, 4)).astype(uint8)
    new = packed((wide(x) / scale).astype(small))
    register, part = ("uint", "3") if small == FP4 else ("short2", "true")
    values = "a.x, a.y" if large == float32 else "a"
    builtin = f"cvt_scalef32_pk_{NAMES[small]}_{NAMES[large]}(c, {values}, b, {part})"
    inputs = [
        Operand(f"{SOURCE_NAMES[large]}2", x),
        Operand("float", scale),
        Operand(register, old),
    ]
    output = Output(np.hstack([old[:, : -new.shape[1]], new]))
    return call(processor, builtin, inputs, register, output)


def widen_byte(processor: str) -> Launch:
    fp8, _ = eight_bit_floats(processor)
    x = normal(1, (wave_size(processor), 4), fp8)
    output = Output(x[:, 1].astype(float32))
    return call(processor, "cvt_f32_fp8(a, 1)", [Operand("int", x)], "float", output)


def dot_4(processor: str) -> Launch:
    a = normal(1, (32, 4), BF8)
    b = normal(2, (32, 4), FP8)
    c = normal(3, 32)
    inputs = [Operand("uint", a), Operand("uint", b), Operand("float", c)]
    output = near((wide(a) * wide(b)).sum(axis=1) + c)
    return call(processor, "dot4_f32_bf8_fp8(a, b, c)", inputs, "float", output)


def by_groups(matrix: Array, groups: int) -> Array:
    """Cuts each row into so many parts. The first lanes get the first parts, and so on."""
    return np.concatenate(np.split(matrix, groups, axis=1))


def scaled_fp6_product(processor: str) -> Launch:
    a = normal(1, (16, 128), FP6)
    b = normal(2, (16, 128), BF6)
    codes = integers(3, 125, 130, (16, 4, 4)).astype(uint8)
    left, right = (np.repeat(2 ** (wide(codes[..., byte]) - 127), 32, axis=1) for byte in (1, 2))
    product = (wide(a) * left) @ (wide(b) * right).T
    padded = [np.pad(packed(by_groups(each, 4)), ((0, 0), (0, 8))) for each in (a, b)]
    inputs = [Operand("int8", each) for each in padded]
    inputs += [Operand("float4", np.zeros((64, 4), float32)), Operand("uint", by_groups(codes, 4))]
    builtin = "mfma_scale_f32_16x16x128_f8f6f4(a, b, c, 2, 3, 1, e, 2, e)"
    return call(processor, builtin, inputs, "float4", near(by_groups(product.T, 4)))


def sparse_product(
    processor: str, builtin: str, dtype: Type, k: int, types: tuple[str, str, str], runs: int = 1
) -> Launch:
    """16 rows by 16 columns, with the second set of indices. B is dealt out in `runs` rounds."""
    groups = wave_size(processor) // 16
    a = integers(1, -8, 8, (16, k // 2)).astype(dtype)
    b = integers(2, -8, 8, (16, k)).astype(dtype)
    c = integers(3, -8, 8, (16, 16)).astype(int32 if dtype == np.int8 else float32)
    orders = np.argsort(normal(4, (16, k // 4, 4)))
    indices = np.sort(orders[..., :2]).reshape(16, -1)
    dense = np.zeros((16, k))
    np.put_along_axis(dense, np.arange(k // 2) // 2 * 4 + indices, wide(a), axis=1)
    in_lanes = by_groups(indices, groups)
    count = in_lanes.shape[1]
    words = (in_lanes << 2 * np.arange(count)).sum(axis=1) << 2 * count % 32
    right = np.hstack([by_groups(part, groups) for part in np.split(b, runs, axis=1)])
    lanes = [by_groups(a, groups), right, by_groups(c.T, groups), words.astype(np.uint32)]
    inputs = [Operand(*pair) for pair in zip([*types, "uint"], lanes, strict=True)]
    output = Output(by_groups((dense @ wide(b).T + c).T.astype(c.dtype), groups))
    return call(processor, builtin, inputs, types[2], output)


def smfmac(name: str, dtype: Type, k: int, types: tuple[str, str, str], runs: int = 1) -> Maker:
    builtin = f"smfmac_{name}(a, b, c, e, 0, 1)"
    return partial(sparse_product, builtin=builtin, dtype=dtype, k=k, types=types, runs=runs)


def swmmac_f16(processor: str) -> Launch:
    builtin = "swmmac_f32_16x16x32_f16_w32(a, b, c, e >> 16)"
    return sparse_product(processor, builtin, float16, 32, ("half8", "half16", "float8"))


def swmmac_i8(processor: str) -> Launch:
    builtin = "swmmac_i32_16x16x32_iu8_w32(true, a, true, b, c, e >> 16, false)"
    return sparse_product(processor, builtin, np.int8, 32, ("int2", "int4", "int8"))


def load_into_lds(processor: str, size: int) -> Launch:
    x = integers(1, 0, 1 << 30, 32 * size)
    return prepare({"SIZE": size}, processor, 128, [x, Output(x[::-1])])


def transposed_load(processor: str) -> Launch:
    a = normal(1, (16, 16), float16)
    b = normal(2, (16, 16), float16)
    return prepare({"TRANSPOSED_HALVES": 1}, processor, 32, [a, b, near(wide(a) @ wide(b))])


GFX950 = ["gfx950"]
CDNA3_ON = ["gfx942", "gfx950"]
GFX12 = ["gfx1201"]

# Each with the processors that have its instruction.
CASES: dict[str, tuple[Maker, list[str]]] = {
    "builtin_f32_from_fp8": (widen_byte, CDNA3_ON + GFX12),
    "builtin_fp6_truncated": (truncate_32, GFX950),
    "builtin_dot4_fp8": (dot_4, GFX12),
    "builtin_mfma_fp6": (scaled_fp6_product, GFX950),
    "builtin_smfmac_f16": (
        smfmac("f32_16x16x32_f16", float16, 32, ("half4", "half8", "float4")),
        CDNA3_ON,
    ),
    "builtin_smfmac_i8": (
        smfmac("i32_16x16x64_i8", np.int8, 64, ("int2", "int4", "int4")),
        CDNA3_ON,
    ),
    "builtin_smfmac_bf16": (
        smfmac("f32_16x16x64_bf16", BF16, 64, ("bfloat8", "bfloat16", "float4"), 2),
        GFX950,
    ),
    "builtin_smfmac_fp8": (
        smfmac("f32_16x16x128_fp8_fp8", FP8, 128, ("int4", "int8", "float4"), 2),
        GFX950,
    ),
    "builtin_swmmac_f16": (swmmac_f16, GFX12),
    "builtin_swmmac_i8": (swmmac_i8, GFX12),
    "builtin_load_lds_4": (partial(load_into_lds, size=4), ["gfx90a", *CDNA3_ON]),
    "builtin_load_lds_16": (partial(load_into_lds, size=16), GFX950),
    "builtin_load_transposed": (transposed_load, GFX12),
}
for large in SOURCE_NAMES:
    for small in FP6, BF6, FP8, BF8, FP4:
        narrow = partial(
            narrow_32 if small in (FP6, BF6) else narrow_pair, small=small, large=large
        )
        CASES[f"builtin_{NAMES[small]}_from_{NAMES[large]}"] = (narrow, GFX950)
    for small in FP6, BF6:
        widen = partial(widen_32, small=small, large=large)
        CASES[f"builtin_{NAMES[large]}_from_{NAMES[small]}"] = (widen, GFX950)
