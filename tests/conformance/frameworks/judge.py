"""Builds, checks and runs one form of a kernel, and compares what it gives with numpy's answer."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from launch import Argument, Code, Launch, Output

# The forms of a kernel, by the endings of their files.
WAYS = ["hsaco", "ll", "s"]
TIMEOUT_SECONDS = 120


class Failure(Exception):
    pass


def notation(argument: Argument, file: Path) -> str:
    """What `--arg` takes. The contents of a buffer are written to `file`."""
    if argument is None:
        return "null"
    if isinstance(argument, np.int32):
        return f"i32={argument}"
    if isinstance(argument, np.float32):
        return f"f32={argument}"
    if isinstance(argument, Output):
        if argument.initial is None:
            return f"buf:u8:{argument.expected.nbytes}:unwritten"
        argument = argument.initial
    file.write_bytes(argument.tobytes())
    return f"buf:raw={file}"


def grid_flags(code: Code) -> list[str]:
    grid = [count * size for count, size in zip(code.groups, code.group_size, strict=True)]
    flags = ["--global", ",".join(map(str, grid)), "--local", ",".join(map(str, code.group_size))]
    return [*flags, "--shared", str(code.shared_bytes)]


def compare(index: int, output: Output, file: Path) -> None:
    expected = output.expected.ravel()
    actual = np.frombuffer(file.read_bytes(), expected.dtype)
    right = np.isclose(
        actual.astype(np.float64), expected.astype(np.float64), output.tolerance, output.tolerance
    )
    wrong = np.flatnonzero(~right)
    if wrong.size:
        first = wrong[0]
        raise Failure(
            f"{wrong.size} of the {expected.size} numbers of argument {index} are wrong; "
            f"number {first} is {actual[first]}, not {expected[first]}"
        )


def compare_lines(printed: str, endings: list[str]) -> None:
    lines = printed.splitlines()
    for ending in endings:
        if not any(line.endswith(ending) for line in lines):
            raise Failure(f"no line ends in `{ending}`:\n{printed}")
    if len(lines) != len(endings):
        raise Failure(f"it printed {len(lines)} lines, not {len(endings)}:\n{printed}")


@dataclass
class Judge:
    wavekit: str
    processor: str
    folder: Path
    checks: str

    def call(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self.wavekit, *map(str, words)]
        with (self.folder / "commands").open("a") as log:
            print(shlex.join(command), file=log)
        try:
            return subprocess.run(
                command, check=False, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"{words[0]} did not end") from None

    def call_quietly(self, *words: str | Path) -> str:
        """The standard output of a command that must succeed without a warning."""
        done = self.call(*words)
        remarks = [line for line in done.stderr.splitlines() if not line.startswith("running on")]
        if done.returncode or remarks:
            raise Failure(f"{words[0]}: " + "\n".join([*remarks, done.stdout]))
        return done.stdout

    def judge(self, launch: Launch, way: str) -> None:
        code = launch.code.stem.with_suffix(f".{way}")
        if way != "hsaco":
            built = self.folder / "kernel.hsaco"
            flags = ["--backend", "native", "--arch", self.processor]
            self.call_quietly("build", code, *flags, "-o", built)
            code = built
        self.run(launch, code)
        verdict = self.call_quietly("check", code)
        if "warning" in verdict:
            raise Failure(f"check: {verdict}")

    def run(self, launch: Launch, code: Path) -> None:
        words: list[str | Path] = ["run", code, "--device", f"emu:{self.processor}"]
        words += grid_flags(launch.code)
        if self.checks:
            words += ["--check", self.checks]
        outputs = []
        for index, argument in enumerate(launch.arguments):
            words += ["--arg", notation(argument, self.folder / f"in{index}")]
            if isinstance(argument, Output):
                file = self.folder / f"out{index}"
                words += ["--save", f"{index}={file}"]
                outputs.append((index, argument, file))
        if launch.failure is not None:
            done = self.call(*words)
            if done.returncode != 1 or launch.failure not in done.stdout + done.stderr:
                raise Failure(f"run should fail with `{launch.failure}`: {done.stderr}")
            return
        compare_lines(self.call_quietly(*words), launch.printed)
        for index, output, file in outputs:
            compare(index, output, file)
