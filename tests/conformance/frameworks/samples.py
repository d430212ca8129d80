"""Repeatable inputs, and how near an answer must be."""

from typing import Any

import ml_dtypes
import numpy as np
from launch import Array, Output
from numpy import float16, float32, float64, int32

Type = Any
BF16 = ml_dtypes.bfloat16
FP8 = ml_dtypes.float8_e4m3fn
BF8 = ml_dtypes.float8_e5m2
FP8_FNUZ = ml_dtypes.float8_e4m3fnuz
BF8_FNUZ = ml_dtypes.float8_e5m2fnuz
FP4 = ml_dtypes.float4_e2m1fn
TOLERANCES: dict[Type, float] = {float64: 1e-12, float32: 2e-5, float16: 2e-3, BF16: 2e-2}


def eight_bit_floats(processor: str) -> tuple[Type, Type]:
    """What its instructions mean by fp8 and bf8."""
    return (FP8_FNUZ, BF8_FNUZ) if processor == "gfx942" else (FP8, BF8)


def normal(seed: int, shape: int | tuple[int, ...], dtype: Type = float32) -> Array:
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def integers(seed: int, low: int, high: int, shape: int | tuple[int, ...]) -> Array:
    return np.random.default_rng(seed).integers(low, high, shape, dtype=int32)


def wide(array: Array) -> Array:
    return array.astype(float64)


def near(expected: Array, dtype: Type = float32) -> Output:
    return Output(expected.astype(dtype), TOLERANCES[dtype])
