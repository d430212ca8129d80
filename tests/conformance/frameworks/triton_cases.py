"""Inputs for `triton_kernels`, and numpy's answers. Each case is a function of the processor."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from launch import Argument, Array, Output, wave_size
from numpy import float16, float32, float64, int32
from samples import (
    BF8,
    BF8_FNUZ,
    BF16,
    FP4,
    FP8,
    FP8_FNUZ,
    Type,
    eight_bit_floats,
    integers,
    near,
    normal,
    wide,
)
from triton_compiler import Case, TypeName


def elementwise(kernel: str, inputs: list[Array], output: Output, *scalars: Argument) -> Case:
    block = 512
    count = len(inputs[0])
    arguments: list[Argument] = [*inputs, output, int32(count), *scalars]
    return Case(kernel, (math.ceil(count / block), 1, 1), arguments, {"BLOCK": block})


def add(processor: str, count: int = 1000, huge_tensors: bool = False) -> Case:
    x = normal(1, count)
    y = normal(2, count)
    case = elementwise("add", [x, y], Output(x + y))
    case.huge_tensors = huge_tensors
    return case


def swiglu(processor: str) -> Case:
    x = normal(1, 1008, BF16)
    y = normal(2, 1008, BF16)
    return elementwise("swiglu", [x, y], near(wide(x) / (1 + np.exp(-wide(x))) * wide(y), BF16))


def gelu(processor: str) -> Case:
    x = normal(1, 700)
    return elementwise("gelu", [x], near(0.5 * x * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))))


def bits(processor: str) -> Case:
    a = integers(1, 0, 1 << 30, 900)
    b = integers(2, 1, 5000, 900)
    i = np.arange(900, dtype=int32)
    return elementwise("bits", [a, b], Output(((a & b) ^ (~a | i)) + a // b + (a % 7 << 3)))


def stencil(processor: str) -> Case:
    x = normal(1, 600)
    padded = np.pad(x, 1)
    return elementwise("stencil", [x], Output(padded[:-2] + padded[2:]))


def finite_values(dtype: Type) -> Array:
    values = np.arange(256, dtype=np.uint8).view(dtype)
    finite: Array = values[np.isfinite(values.astype(float32))]
    return finite


def widen(processor: str, source: Type, result: Type) -> Case:
    x = np.resize(finite_values(source), 1024)
    return elementwise("convert", [x], Output(x.astype(float32).astype(result)))


def narrow(processor: str, source: Type, result: Type) -> Case:
    """Rounds each value of an 8-bit type, the ties between them, and numbers close to those."""
    values = np.unique(finite_values(result).astype(float32))
    ties = (values[1:] + values[:-1]) / 2
    x = np.resize(np.concatenate([values, ties, ties * 1.01, ties * 0.99]), 1024).astype(source)
    return elementwise("convert", [x], Output(x.astype(float32).astype(result)))


def to_bf16(processor: str) -> Case:
    x = normal(1, 1024)
    return elementwise("convert", [x], Output(x.astype(BF16)))


def softmax_of(x: Array) -> Array:
    weights = np.exp(x - x.max(axis=1, keepdims=True))
    result: Array = weights / weights.sum(axis=1, keepdims=True)
    return result


def softmax(processor: str) -> Case:
    x = normal(1, (3, 781))
    return Case("softmax", (3, 1, 1), [x, near(softmax_of(wide(x))), int32(781)], {"BLOCK": 1024})


def cross_entropy(processor: str) -> Case:
    x = normal(1, (4, 300))
    labels = integers(2, 0, 300, 4).astype(np.int64)
    loss = near(-np.log(softmax_of(wide(x))[np.arange(4), labels]))
    return Case("cross_entropy", (4, 1, 1), [x, labels, loss, int32(300)], {"BLOCK": 512})


def layer_norm(processor: str) -> Case:
    x = normal(1, (3, 400), float16)
    weight = normal(2, 400, float16)
    bias = normal(3, 400, float16)
    centred = wide(x) - wide(x).mean(axis=1, keepdims=True)
    result = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5) * weight + bias
    arguments: list[Argument] = [x, weight, bias, near(result, float16), int32(400), float32(1e-5)]
    return Case("layer_norm", (3, 1, 1), arguments, {"BLOCK": 512})


def rms_norm(processor: str) -> Case:
    x = normal(1, (2, 1200), BF16)
    weight = normal(2, 1200, BF16)
    result = wide(x) / np.sqrt((wide(x) ** 2).mean(axis=1, keepdims=True) + 1e-6) * wide(weight)
    return Case("rms_norm", (2, 1, 1), [x, weight, near(result, BF16), int32(1200)], {"BLOCK": 512})


def whole_tile(kernel: str, x: Array, output: Output) -> Case:
    return Case(kernel, (1, 1, 1), [x, output], {"ROWS": x.shape[0], "COLUMNS": x.shape[1]})


def argmax(processor: str) -> Case:
    x = normal(1, (8, 128))
    return whole_tile("argmax", x, Output(x.argmax(axis=1).astype(int32)))


def column_sums(processor: str) -> Case:
    x = normal(1, (32, 32), float64)
    return whole_tile("column_sums", x, near(x.sum(axis=0), float64))


def sort(processor: str) -> Case:
    x = normal(1, (4, 128))
    return whole_tile("sort", x, Output(np.sort(x)))


def matmul(
    processor: str, left: Type, right: Type = None, tile: int = 64, precision: str = "ieee"
) -> Case:
    m, n, k = 80, 48, 160
    if left == np.int8:
        a = integers(1, -128, 128, (m, k)).astype(left)
        b = integers(2, -128, 128, (k, n)).astype(left)
        output = Output(a.astype(int32) @ b.astype(int32))
    else:
        a = normal(1, (m, k), left)
        b = normal(2, (k, n), right or left)
        output = near(wide(a) @ wide(b), float64 if left == float64 else float32)
    if precision != "ieee":
        output.tolerance = 0.05
    sums = {"int32": "int32", "float32": "fp32", "float64": "fp64"}[output.expected.dtype.name]
    return Case(
        "matmul",
        (math.ceil(m / tile), math.ceil(n / tile), 1),
        [a, b, output, int32(m), int32(n), int32(k)],
        {
            "TILE": tile,
            "STEP": 64 if a.itemsize == 1 else 32,
            "SUM": TypeName(sums),
            "PRECISION": precision,
        },
    )


def matmul_tf32(processor: str) -> Case:
    """Only gfx942 has instructions for it. Elsewhere, three products of bf16 stand in."""
    return matmul(
        processor, float32, tile=32, precision="tf32" if processor == "gfx942" else "bf16x3"
    )


def matmul_fp8(processor: str, mixed: bool = False, tile: int = 64) -> Case:
    fp8, bf8 = eight_bit_floats(processor)
    return matmul(processor, fp8, bf8 if mixed else fp8, tile)


def pipelined(
    processor: str, tile: int, stages: int, waves: int = 4, huge_tensors: bool = False
) -> Case:
    """On gfx950, the loads go straight into LDS, some turns of the loop ahead."""
    a = normal(1, (tile, 256), float16)
    b = normal(2, (256, tile), float16)
    return Case(
        "pipelined_matmul",
        (1, 1, 1),
        [a, b, near(wide(a) @ wide(b), float16), int32(tile), int32(256)],
        {"TILE": tile, "STEP": 32 if tile > 128 else 64},
        {"num_stages": stages, "num_warps": waves},
        huge_tensors,
    )


def block_scaled(seed: int, rows: int, k: int, kind: str) -> tuple[Array, Array, Array]:
    """A matrix as it is stored, its scales, one to 32 numbers of a row, and what they stand for."""
    numbers = normal(seed, (rows, k), {"e2m1": FP4, "e4m3": FP8, "e5m2": BF8}[kind])
    scales = integers(seed + 1, 124, 130, (rows, k // 32)).astype(np.uint8)
    values = wide(numbers) * np.repeat(2 ** (wide(scales) - 127), 32, axis=1)
    codes = numbers.view(np.uint8)
    return codes[:, 0::2] | codes[:, 1::2] << 4 if kind == "e2m1" else numbers, scales, values


def scaled_matmul(processor: str, left: str, right: str, tile: int) -> Case:
    a, a_scales, a_values = block_scaled(1, tile, 128, left)
    b, b_scales, b_values = block_scaled(3, tile, 128, right)
    output = Output((a_values @ b_values.T).astype(float32), 1e-3)
    return Case(
        "scaled_matmul",
        (1, 1, 1),
        [a, a_scales, b.T, b_scales, output],
        {"TILE": tile, "K": 128, "A": left, "B": right},
    )


def transposed_fp4_matmul(processor: str) -> Case:
    """The two numbers of a byte are neighbours along M or N, and not along K."""
    arguments: list[Argument] = []
    factors = []
    for seed in 1, 3:
        _, scales, values = block_scaled(seed, 64, 128, "e2m1")
        codes = normal(seed, (64, 128), FP4).view(np.uint8).T
        arguments += [codes[:, 0::2] | codes[:, 1::2] << 4, scales]
        factors.append(values)
    arguments.append(Output((factors[0] @ factors[1].T).astype(float32), 1e-3))
    return Case("transposed_fp4_matmul", (1, 1, 1), arguments, {"TILE": 64, "K": 128})


def weight_only_matmul(processor: str) -> Case:
    a = normal(1, (32, 128), BF16)
    b, scales, values = block_scaled(3, 32, 128, "e2m1")
    output = Output((wide(a) @ values.T).astype(float32), 1e-3)
    return Case("weight_only_matmul", (1, 1, 1), [a, b.T, scales, output], {"TILE": 32, "K": 128})


def attention(processor: str, dtype: Type, causal: bool) -> Case:
    q, k, v = (normal(seed, (128, 64), dtype) for seed in range(3))
    scores = wide(q) @ wide(k).T / 8
    if causal:
        scores[np.triu_indices(128, 1)] = -np.inf
    return Case(
        "attention",
        (2, 1, 1),
        [q, k, v, near(softmax_of(scores) @ wide(v), dtype), int32(128), float32(1 / 8)],
        {"BLOCK": 64, "HEAD": 64, "CAUSAL": causal},
    )


def rotary(processor: str) -> Case:
    x = normal(1, (16, 32))
    angles = np.outer(np.arange(16), 2 ** (-np.arange(16) / 4))
    turned = (wide(x).view(np.complex128) * np.exp(1j * angles)).view(float64)
    return Case("rotary", (1, 1, 1), [x, near(turned)], {"ROWS": 16, "HEAD": 32})


def cumsum(processor: str) -> Case:
    x = integers(1, -100, 100, 1000)
    return Case(
        "cumsum", (1, 1, 1), [x, Output(x.cumsum(dtype=int32)), int32(1000)], {"BLOCK": 1024}
    )


def recurrence(processor: str) -> Case:
    a = np.tanh(normal(1, 512))
    b = normal(2, 512)
    states = wide(b)
    for i in range(1, 512):
        states[i] += a[i] * states[i - 1]
    return Case("recurrence", (1, 1, 1), [a, b, near(states)], {"BLOCK": 512})


def transpose(processor: str) -> Case:
    x = normal(1, (48, 80), float16)
    return Case("transpose", (2, 3, 1), [x, Output(x.T), int32(48), int32(80)], {"TILE": 32})


def embedding(processor: str) -> Case:
    table = normal(1, (50, 64), float16)
    ids = integers(2, 0, 50, 16)
    return Case("embedding", (1, 1, 1), [table, ids, Output(table[ids])], {"ROWS": 16, "WIDTH": 64})


def gather(processor: str) -> Case:
    x = normal(1, 256)
    indices = integers(2, 0, 256, 256)
    return Case("gather", (1, 1, 1), [x, indices, Output(x[indices])], {"BLOCK": 256})


def from_zeros(expected: Array) -> Output:
    return Output(expected, initial=np.zeros_like(expected))


def histogram(processor: str) -> Case:
    x = integers(1, 0, 64, 1024)
    counts = from_zeros(np.bincount(x, minlength=64).astype(int32))
    return Case("histogram", (2, 1, 1), [x, counts], {"BLOCK": 512, "BINS": 64})


def scatter_add(processor: str, dtype: Type) -> Case:
    # Small whole numbers have the same sum in any order.
    x = integers(1, -4, 5, 700)
    indices = integers(2, 0, 40, 700)
    sums = from_zeros(np.bincount(indices, x, 40).astype(dtype))
    return elementwise("scatter_add", [x.astype(dtype), indices], sums)


def add_rows(processor: str, dtype: Type) -> Case:
    x = integers(1, -9, 9, (3, 512))
    sums = from_zeros(x.sum(axis=0).astype(dtype))
    return Case("add_rows", (3, 1, 1), [x.astype(dtype), sums], {"BLOCK": 512})


def extremes(processor: str) -> Case:
    x = normal(1, 1024)
    return Case(
        "extremes", (4, 1, 1), [x, from_zeros(np.array([x.min(), x.max()]))], {"BLOCK": 256}
    )


def locked_sum(processor: str) -> Case:
    x = integers(1, -99, 99, (4, 256))
    lock = from_zeros(np.zeros(1, int32))
    sums = from_zeros(x.sum(axis=0, dtype=int32))
    return Case("locked_sum", (4, 1, 1), [x, lock, sums], {"BLOCK": 256})


def philox(seed: int, count: int) -> Array:
    """The first word of Philox 4x32 with ten rounds, for each counter below `count`."""
    low = (1 << 32) - 1
    zeros = np.zeros(count, np.uint64)
    words: list[Array] = [np.arange(count, dtype=np.uint64), zeros, zeros, zeros]
    for turn in range(10):
        first = words[0] * 0xD2511F53
        second = words[2] * 0xCD9E8D57
        words = [
            second >> 32 ^ words[1] ^ (seed + turn * 0x9E3779B9) & low,
            second & low,
            first >> 32 ^ words[3] ^ (turn * 0xBB67AE85) & low,
            first & low,
        ]
    return words[0].astype(np.uint32)


def random_integers(processor: str) -> Case:
    return Case(
        "random_integers", (2, 1, 1), [Output(philox(123, 512)), int32(123)], {"BLOCK": 256}
    )


def dropout(processor: str) -> Case:
    x = normal(1, 1000)
    signed = philox(77, 1000).view(int32)
    uniform = np.where(signed < 0, ~signed, signed) / 2**31
    kept = near(np.where(uniform > 0.25, x / 0.75, 0))
    return elementwise("dropout", [x], kept, float32(0.25), int32(77))


def device_print(processor: str) -> Case:
    count = wave_size(processor)
    x = integers(1, -999, 999, count)
    y = normal(2, count)
    case = Case("show", (1, 1, 1), [x, y], {"BLOCK": count}, {"num_warps": 1})
    case.printed = [f"idx ({i:2}) x: {value}" for i, value in enumerate(x)]
    case.printed += [f"idx ({i:2}) y: {value:f}" for i, value in enumerate(y)]
    return case


def device_assert(processor: str, holds: bool) -> Case:
    x = np.abs(normal(1, 512))
    case = Case("checked_root", (2, 1, 1), [x, Output(np.sqrt(x))], {"BLOCK": 256}, {"debug": True})
    if not holds:
        x[300] = -1
        case.failure = "x is negative"
    return case


CASES: dict[str, Callable[[str], Case]] = {
    "add": add,
    "add_aligned": partial(add, count=2000),
    "add_huge": partial(add, huge_tensors=True),
    "swiglu": swiglu,
    "gelu": gelu,
    "bits": bits,
    "stencil": stencil,
    "to_bf16": to_bf16,
    "to_fp8": partial(narrow, source=float32, result=FP8),
    "to_bf8": partial(narrow, source=float32, result=BF8),
    "to_fp8_fnuz": partial(narrow, source=float32, result=FP8_FNUZ),
    "to_bf8_fnuz": partial(narrow, source=float32, result=BF8_FNUZ),
    "to_fp8_from_f16": partial(narrow, source=float16, result=FP8),
    "to_bf8_from_bf16": partial(narrow, source=BF16, result=BF8),
    "from_fp8": partial(widen, source=FP8, result=float32),
    "from_bf8": partial(widen, source=BF8, result=float32),
    "from_fp8_fnuz": partial(widen, source=FP8_FNUZ, result=float32),
    "from_bf8_fnuz": partial(widen, source=BF8_FNUZ, result=float32),
    "from_fp8_to_f16": partial(widen, source=FP8, result=float16),
    "from_bf8_to_bf16": partial(widen, source=BF8, result=BF16),
    "softmax": softmax,
    "cross_entropy": cross_entropy,
    "layer_norm": layer_norm,
    "rms_norm": rms_norm,
    "argmax": argmax,
    "column_sums": column_sums,
    "matmul_f64": partial(matmul, left=float64, tile=32),
    "matmul_f32": partial(matmul, left=float32, tile=32),
    "matmul_tf32": matmul_tf32,
    "matmul_f16": partial(matmul, left=float16),
    "matmul_f16_small": partial(matmul, left=float16, tile=16),
    "matmul_bf16": partial(matmul, left=BF16),
    "matmul_i8": partial(matmul, left=np.int8),
    "matmul_fp8": matmul_fp8,
    "matmul_fp8_bf8": partial(matmul_fp8, mixed=True, tile=16),
    "matmul_mxfp4": partial(scaled_matmul, left="e2m1", right="e2m1", tile=32),
    "matmul_mxfp8_mxfp4": partial(scaled_matmul, left="e4m3", right="e2m1", tile=16),
    "matmul_mxfp8": partial(scaled_matmul, left="e5m2", right="e4m3", tile=64),
    "matmul_mxfp4_transposed": transposed_fp4_matmul,
    "matmul_bf16_mxfp4": weight_only_matmul,
    "pipelined": partial(pipelined, tile=64, stages=3),
    "pipelined_huge": partial(pipelined, tile=64, stages=2, huge_tensors=True),
    "pipelined_8_waves": partial(pipelined, tile=128, stages=2, waves=8),
    "pipelined_256": partial(pipelined, tile=256, stages=2),
    "attention": partial(attention, dtype=float16, causal=False),
    "attention_causal": partial(attention, dtype=BF16, causal=True),
    "rotary": rotary,
    "cumsum": cumsum,
    "recurrence": recurrence,
    "sort": sort,
    "transpose": transpose,
    "embedding": embedding,
    "gather": gather,
    "histogram": histogram,
    "scatter_add_f32": partial(scatter_add, dtype=float32),
    "scatter_add_f16": partial(scatter_add, dtype=float16),
    "add_rows_f32": partial(add_rows, dtype=float32),
    "add_rows_f16": partial(add_rows, dtype=float16),
    "add_rows_bf16": partial(add_rows, dtype=BF16),
    "add_rows_i64": partial(add_rows, dtype=np.int64),
    "extremes": extremes,
    "locked_sum": locked_sum,
    "random_integers": random_integers,
    "dropout": dropout,
    "device_print": device_print,
    "device_assert": partial(device_assert, holds=True),
    "device_assert_fails": partial(device_assert, holds=False),
}
