"""An addition, matrix products and a reduction from IREE, with numpy's answers."""

import importlib.metadata
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import cache
import numpy as np
from launch import Argument, Code, Extent, Launch, Maker, Output
from samples import FP8, FP8_FNUZ, Type, eight_bit_floats, near, normal, wide

PACKAGE = "iree-base-compiler"
ELEMENTS = {np.float32: "f32", np.float16: "f16", FP8: "f8E4M3FN", FP8_FNUZ: "f8E4M3FNUZ"}
ADD = """
func.func @add(%a: tensor<1000xf32>, %b: tensor<1000xf32>) -> tensor<1000xf32> {
  %sum = arith.addf %a, %b : tensor<1000xf32>
  return %sum : tensor<1000xf32>
}
"""
MATMUL = """
func.func @matmul(%a: !A, %b: !B) -> !C {
  %zeros = arith.constant dense<0.0> : !C
  %product = linalg.matmul ins(%a, %b : !A, !B) outs(%zeros : !C) -> !C
  return %product : !C
}
"""
REDUCTION = """
func.func @reduction(%a: tensor<6x2048xf32>) -> tensor<6xf32> {
  %zeros = arith.constant dense<0.0> : tensor<6xf32>
  %sums = linalg.reduce { arith.addf } ins(%a : tensor<6x2048xf32>) outs(%zeros : tensor<6xf32>)
      dimensions = [1]
  return %sums : tensor<6xf32>
}
"""
SOFTMAX = """
!Rows = tensor<7x1000xf32>
func.func @softmax(%a: !Rows) -> !Rows {
  %empty = tensor.empty() : !Rows
  %shares = linalg.softmax dimension(1) ins(%a : !Rows) outs(%empty : !Rows) -> !Rows
  return %shares : !Rows
}
"""


def run_iree(source: str, processor: str, stem: Path) -> None:
    compiler = importlib.metadata.distribution(PACKAGE).locate_file(
        "iree/compiler/_mlir_libs/iree-compile"
    )
    dumps = stem.with_name("dumps")
    command = [
        str(compiler),
        "-",
        "--iree-hal-target-device=hip",
        f"--iree-rocm-target={processor}",
    ]
    command += [f"--iree-hal-dump-executable-files-to={dumps}", "--compile-to=hal"]
    command += ["-o", str(stem.with_suffix(".mlir")), f"--dump-compilation-phases-to={dumps}"]
    subprocess.run(command, input=source, text=True, check=True, stderr=subprocess.PIPE)
    endings = {
        ".optimized.ll": ".ll",
        ".rocmasm": ".s",
        ".hsaco": ".hsaco",
        ".executable-targets.mlir": ".mlir",
    }
    for theirs, ours in endings.items():
        [file] = dumps.glob(f"*{theirs}")
        file.replace(stem.with_suffix(ours))
    shutil.rmtree(dumps)


def extent(pattern: str, text: str) -> Extent:
    [numbers] = re.findall(pattern, text)
    x, y, z = map(int, numbers)
    return x, y, z


def prepare(source: str, processor: str, arguments: list[Argument]) -> Launch:
    inputs: list[object] = [PACKAGE, importlib.metadata.version(PACKAGE), [source, processor]]
    stem = cache.files(inputs, lambda stem: run_iree(source, processor, stem))
    text = stem.with_suffix(".mlir").read_text()
    groups = extent(r"hal\.return %c(\d+), %c(\d+), %c(\d+)", text)
    size = extent(r"<workgroup_size = \[(\d+) : index, (\d+) : index, (\d+) : index\]", text)
    return Launch(Code(stem, groups, size), arguments)


def add(processor: str) -> Launch:
    a = normal(1, 1000)
    b = normal(2, 1000)
    return prepare(ADD, processor, [a, b, Output(a + b)])


def matmul(processor: str, dtype: Type, m: int = 128, n: int = 64, k: int = 96) -> Launch:
    element = ELEMENTS[dtype]
    types = f"""
!A = tensor<{m}x{k}x{element}>
!B = tensor<{k}x{n}x{element}>
!C = tensor<{m}x{n}xf32>"""
    a = normal(1, (m, k), dtype)
    b = normal(2, (k, n), dtype)
    return prepare(types + MATMUL, processor, [a, b, near(wide(a) @ wide(b))])


def skinny_fp8_matmul(processor: str) -> Launch:
    fp8, _ = eight_bit_floats(processor)
    return matmul(processor, fp8, 8, 256, 512)


def reduction(processor: str) -> Launch:
    a = normal(1, (6, 2048))
    return prepare(REDUCTION, processor, [a, near(wide(a).sum(axis=1))])


def softmax(processor: str) -> Launch:
    a = normal(1, (7, 1000))
    powers = np.exp(wide(a))
    return prepare(SOFTMAX, processor, [a, near(powers / powers.sum(axis=1, keepdims=True))])


CASES: dict[str, Maker] = {
    "iree_add": add,
    "iree_matmul_f16": partial(matmul, dtype=np.float16),
    "iree_matmul_f32": partial(matmul, dtype=np.float32),
    "iree_matmul_ragged": partial(matmul, dtype=np.float16, m=101, n=67, k=45),
    "iree_matmul_skinny": partial(matmul, dtype=np.float16, m=8, n=256, k=512),
    "iree_matmul_skinny_fp8": skinny_fp8_matmul,
    "iree_reduction": reduction,
    "iree_softmax": softmax,
}
