"""Times the emulator's matrix products beside numpy's, and beside Triton's interpreter."""

# mypy: disable-error-code="import-untyped, import-not-found"

import argparse
import json
import multiprocessing
import os
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from judge import compare, grid_flags, notation
from launch import Array, wave_size
from samples import near, normal, wide
from triton_compiler import TYPES, Case, TypeName, prepare

PROCESSORS = ["gfx942", "gfx1100"]
ROUNDS = 5
# Of Triton's matmul.
SIDE, TILE, STEP = 512, 64, 32
GROUPS = (SIDE // TILE, SIDE // TILE, 1)


def least_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=ROUNDS))


def emulated_seconds(wavekit: str, processor: str, folder: Path, words: list[str]) -> float:
    """From launch to completion."""
    stats = folder / "stats.json"
    command = [wavekit, "run", "--device", f"emu:{processor}", "--stats", str(stats), *words]
    times = []
    for _ in range(ROUNDS):
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        times.append(float(json.loads(stats.read_text())["seconds"]))
    return min(times)


def beside_numpy(wavekit: str, processor: str, folder: Path) -> str:
    waves, rounds, sums, side = 256, 1024, 4, 2048
    lanes = wave_size(processor)
    words = [str(Path(__file__).with_name("products.cl"))]
    words += ["--global", str(waves * lanes), "--local", str(lanes)]
    words += ["--arg", f"buf:f32:{waves * lanes}", "--arg", f"i32={rounds}"]
    ours = waves * rounds * sums * 2 * 16**3 / emulated_seconds(wavekit, processor, folder, words)
    matrix = normal(1, (side, side), np.float32)
    theirs = 2 * side**3 / least_seconds(lambda: matrix @ matrix)
    return f"{ours / 1e9:.0f} GFLOP/s, {ours / theirs:.2f} of numpy's {theirs / 1e9:.0f} in f32"


def interpret(a: Array, b: Array) -> tuple[float, Array]:
    """The seconds and the product. Triton must not have been imported yet."""
    os.environ["TRITON_INTERPRET"] = "1"
    import triton.language as tl
    import triton_kernels
    from triton.runtime.interpreter import TensorHandle

    # The interpreter takes no array but torch's.
    def pointer(array: Array) -> object:
        type_ = tl.pointer_type(tl.dtype(TYPES[array.dtype.name]))
        return tl.tensor(TensorHandle(np.array([array.ctypes.data], np.uint64), type_), type_)

    product = np.zeros(a.shape, np.float32)
    arguments = [*map(pointer, [a, b, product]), SIDE, SIDE, SIDE, TILE, STEP, tl.float32, "ieee"]
    return least_seconds(lambda: triton_kernels.matmul[GROUPS](*arguments)), product


def beside_interpreter(wavekit: str, processor: str, folder: Path) -> str:
    a, b = normal(1, (SIDE, SIDE), np.float16), normal(2, (SIDE, SIDE), np.float16)
    output = near(wide(a) @ wide(b), np.float32)
    constants: dict[str, int | str | TypeName] = {"TILE": TILE, "STEP": STEP}
    constants |= {"SUM": TypeName("fp32"), "PRECISION": "ieee"}
    sizes = [np.int32(SIDE)] * 3
    launch = prepare(Case("matmul", GROUPS, [a, b, output, *sizes], constants), processor)
    words = [str(launch.code.stem.with_suffix(".hsaco")), *grid_flags(launch.code)]
    for index, argument in enumerate(launch.arguments):
        words += ["--arg", notation(argument, folder / f"in{index}")]
    result = folder / "result"
    ours = emulated_seconds(wavekit, processor, folder, [*words, "--save", f"2={result}"])
    compare(2, output, result)

    with multiprocessing.get_context("spawn").Pool(1) as pool:
        theirs, interpreted = pool.apply(interpret, (a, b))
    interpreted.tofile(result)
    compare(2, output, result)
    return f"{ours * 1e3:.1f} ms, {theirs / ours:.0f} times as fast as the interpreter"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavekit", default="wavekit")
    wavekit = parser.parse_args().wavekit
    with tempfile.TemporaryDirectory() as scratch:
        for processor in PROCESSORS:
            products = beside_numpy(wavekit, processor, Path(scratch))
            print(f"{processor}, a loop of 16 x 16 products of f16: {products}")
            matmul = beside_interpreter(wavekit, processor, Path(scratch))
            print(f"{processor}, Triton's matmul of 512 cubed: {matmul}")


if __name__ == "__main__":
    main()
