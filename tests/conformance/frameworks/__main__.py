"""Runs kernels from Triton, IREE and clang on the emulator, and compares results with numpy's.

Each kernel is tried in three ways: the framework's own code object (hsaco), its IR through the
native compiler (ll), and its assembly through the native assembler (s). Each must be right, and
silent under `run --check all` and `check`. scripts/test-triton installs the packages and runs this.
"""

import argparse
import contextlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import builtin_cases
import iree_cases
import triton_cases
import triton_compiler
from judge import WAYS, Failure, Judge, grid_flags, notation
from launch import Launch, Maker

PROCESSORS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]


def from_triton(case: Callable[[str], triton_compiler.Case]) -> Maker:
    return lambda processor: triton_compiler.prepare(case(processor), processor)


CASES = {name: from_triton(case) for name, case in triton_cases.CASES.items()} | iree_cases.CASES
CASES |= {name: maker for name, (maker, _) in builtin_cases.CASES.items()}
# The other cases run on every processor.
ONLY_ON = {name: processors for name, (_, processors) in builtin_cases.CASES.items()}
ONLY_ON |= {
    "matmul_mxfp4_transposed": ["gfx950"],
    # IREE's compiler fails on this for gfx90a and gfx950.
    "iree_matmul_skinny": ["gfx942", "gfx1100", "gfx1201"],
    "iree_matmul_skinny_fp8": ["gfx942", "gfx950", "gfx1201"],
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--wavekit", default="wavekit")
    parser.add_argument("--only", default="", metavar="REGEX", help="cases whose name matches")
    parser.add_argument("--arch", default=",".join(PROCESSORS), help="default: %(default)s")
    parser.add_argument("--way", default=",".join(WAYS), help="default: %(default)s")
    parser.add_argument("--check", default="all", help="for `wavekit run`; may be empty")
    parser.add_argument("--brief", action="store_true", help="one line for each failure")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep inputs and commands")
    parser.add_argument(
        "--export",
        type=Path,
        metavar="FOLDER",
        help="only write FOLDER/ARCH/NAME.{hsaco,ll,s}, and for a kernel that neither prints nor "
        "fails, its arguments for `wavekit run` as NAME.launch",
    )
    options = parser.parse_args()
    if not set(options.way.split(",")) <= set(WAYS):
        parser.error(f"the ways are {', '.join(WAYS)}")
    return options


def export(launch: Launch, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    for way in WAYS:
        shutil.copy(launch.code.stem.with_suffix(f".{way}"), stem.with_suffix(f".{way}"))
    if launch.printed or launch.failure is not None:
        return
    words = grid_flags(launch.code)
    # The inputs go by their bare names, so that the folder can be moved.
    with contextlib.chdir(stem.parent):
        for index, argument in enumerate(launch.arguments):
            words += ["--arg", notation(argument, Path(f"{stem.name}.in{index}"))]
    stem.with_suffix(".launch").write_text(" ".join(words) + "\n")


def problem(options: argparse.Namespace, name: str, processor: str, way: str) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)) / f"{name}-{processor}-{way}"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            judge = Judge(options.wavekit, processor, folder, options.check)
            judge.judge(CASES[name](processor), way)
        except Failure as failure:
            return str(failure).splitlines()[0] if options.brief else str(failure).rstrip()
        except subprocess.CalledProcessError as error:
            return f"{Path(error.cmd[0]).name} cannot compile it:\n{error.stderr[:1000]}"
    return None


def main() -> int:
    options = parse_options()
    names = [name for name in CASES if re.search(options.only, name)]
    passed = failed = 0
    for processor in options.arch.split(","):
        for name in names:
            if processor not in ONLY_ON.get(name, [processor]):
                continue
            if options.export:
                export(CASES[name](processor), options.export / processor / name)
                continue
            for way in options.way.split(","):
                if message := problem(options, name, processor, way):
                    print(f"FAIL {name} {processor} {way}: {message}", flush=True)
                    failed += 1
                else:
                    passed += 1
    if not options.export:
        print(f"frameworks: {passed} passed, {failed} failed")
    return 1 if failed or not names else 0


if __name__ == "__main__":
    sys.exit(main())
