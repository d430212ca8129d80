#!/usr/bin/env python3
"""Compares wavekit's assembler with llvm-mc 22 on LLVM's own tests of the AMDGPU assembler.

    scripts/unpack-llvm-tests llvm-tests
    tests/conformance/llvm_mc.py llvm-tests/MC target/debug/wavekit gfx950 directives

A processor stands for the distinct instructions of the files whose RUN lines name it, and
`directives` for the whole files that have directives. `wavekit disasm` must also step over each
instruction, even one that it does not decode.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

DEFAULT_SUBJECTS = ["gfx942", "gfx950", "gfx1100", "gfx1200", "directives"]
# The files of these two have only what is new in them.
ANCESTORS = {
    "gfx942": ["gfx900", "gfx908", "gfx90a"],
    "gfx950": ["gfx900", "gfx908", "gfx90a", "gfx942"],
}
GRAPHICS_LINE = re.compile(
    r"image_|exp(ort)?\b|v_interp|(lds|ds)_(param|direct)_load|.*\b(src_)?lds_direct\b"
)
INSTRUCTION_LINE = re.compile(r"[A-Za-z]\w*(\s+[^=\s].*)?$")
# Goes between instructions, so that their bytes can be cut out of the object.
MARK = bytes.fromhex("5a17c3e9d2b4a681")
# Four times `s_nop 1`, after which a disassembler has found its place again.
PADDING = bytes.fromhex("010080bf") * 4
LINES_PER_FILE = 100
LEAST_SHARE = 0.999
CAUSES_SHOWN = 40

SAME = "same"
DIFFERENT = "DIFFERENT BYTES"
LOST = "DISASM LOSES ITS PLACE"
GRAPHICS = "graphics"


@dataclass
class Outcome:
    case: str
    verdict: str
    """One of those above, or else why wavekit refused it."""


def run(*command: str | Path, text: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        check=False,
        input=text,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
    )


def first_match(pattern: str, text: str, default: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else default


def llvm_encodings(lines: list[str], processor: str, features: str) -> Iterator[tuple[str, bytes]]:
    """Those lines that llvm-mc encodes by themselves. A label before each says which it is."""
    done = run(
        "llvm-mc-22",
        "-triple=amdgcn",
        f"-mcpu={processor}",
        f"-mattr={features}",
        "-show-encoding",
        text="".join(f"L{index}:\n{line}\n" for index, line in enumerate(lines)),
    )
    # Some lines are encoded in spite of an error.
    rows = re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.MULTILINE)
    wrong = {int(row) // 2 - 1 for row in rows}
    encoded = re.findall(r"^L(\d+):\n\s+\S.*encoding: \[([0-9a-fx,]+)\]", done.stdout, re.MULTILINE)
    for index, encoding in encoded:
        if int(index) not in wrong:
            yield lines[int(index)], bytes(int(byte, 16) for byte in encoding.split(","))


def byte_directive(data: bytes) -> str:
    return f".byte {','.join(map(str, data))}\n"


def section_dump(path: Path) -> str:
    dump = run("llvm-readelf-22", "-x", ".text", "-x", ".rodata", "-x", ".data", path).stdout
    return re.sub(r".*warning.*\n", "", dump)


class Comparison:
    def __init__(self, tests: Path, wavekit: str, scratch: Path) -> None:
        self.files = {path: path.read_text(errors="replace") for path in sorted(tests.glob("*.s"))}
        self.wavekit = wavekit
        self.source = scratch / "lines.s"
        self.ours = scratch / "ours.o"
        self.theirs = scratch / "theirs.o"

    def wanted(self, processor: str) -> dict[str, set[bytes]]:
        """Each line, with its encodings under the features that its files ask for."""
        names = "|".join([processor, *ANCESTORS.get(processor, [])])
        found: dict[str, set[bytes]] = defaultdict(set)
        for text in self.files.values():
            commands = re.findall(rf"RUN:.*llvm-mc[^|\n]*-mcpu=(?:{names})\b[^|\n]*", text)
            if not commands:
                continue
            code = dict.fromkeys(re.split(r"//|;", line)[0].strip() for line in text.splitlines())
            lines = [line for line in code if INSTRUCTION_LINE.match(line) and "/*" not in line]
            for features in {first_match(r"-mattr=(\S+)", command, "") for command in commands}:
                for line, encoding in llvm_encodings(lines, processor, features):
                    found[line].add(encoding)
        return found

    def assemble(self, lines: list[str], processor: str) -> Iterator[tuple[str, bytes | str]]:
        """Each line with its bytes or its error. A line in error goes, and the rest try again."""
        mark = byte_directive(MARK)
        while lines:
            self.source.write_text(mark + "".join(f"{line}\n{mark}" for line in lines))
            done = run(self.wavekit, "compile", self.source, "--arch", processor, "-o", self.ours)
            if done.returncode == 0:
                yield from zip(lines, self.ours.read_bytes().split(MARK)[1:-1], strict=True)
                return
            error = re.search(r"lines\.s:(\d+):\d+: (.*)", done.stderr)
            if not error:
                sys.exit(f"wavekit ended with status {done.returncode}: {done.stderr}")
            yield lines.pop(int(error[1]) // 2 - 1), error[2]

    def misread_sizes(self, wanted: dict[str, set[bytes]], processor: str) -> set[str]:
        """The lines whose bytes `wavekit disasm` does not take for one instruction."""
        lines = {encoding: line for line, encodings in wanted.items() for encoding in encodings}
        self.source.write_text("".join(byte_directive(code + PADDING) for code in lines))
        run(self.wavekit, "compile", self.source, "--arch", processor, "-o", self.ours)
        listing = run(self.wavekit, "disasm", self.ours).stdout
        addresses = [int(address, 16) for address in re.findall(r"; ([0-9a-f]+):", listing)]
        following = dict(pairwise(addresses))
        misread = set()
        start = 0
        for code, line in lines.items():
            if following.get(start) != start + len(code):
                misread.add(line)
            start += len(code) + len(PADDING)
        return misread

    def instructions(self, processor: str) -> Iterator[Outcome]:
        wanted = self.wanted(processor)
        misread = self.misread_sizes(wanted, processor)
        yield from (Outcome(line, LOST) for line in sorted(misread))
        lines = [line for line in wanted if line not in misread]
        for start in range(0, len(lines), LINES_PER_FILE):
            for line, got in self.assemble(lines[start : start + LINES_PER_FILE], processor):
                if isinstance(got, str):
                    cause = re.sub(r"`[^`]*`|\b[a-z]+_\w+", "_", got.split("; did")[0])
                    yield Outcome(line, GRAPHICS if GRAPHICS_LINE.match(line) else cause)
                elif got in wanted[line]:
                    yield Outcome(line, SAME)
                else:
                    expected = min(wanted[line]).hex()
                    yield Outcome(f"{line} -> {got.hex()}, not {expected}", DIFFERENT)

    def directives(self) -> Iterator[Outcome]:
        for path, text in self.files.items():
            command = first_match(r"RUN: *(llvm-mc[^|\n]*)", text, "")
            is_for_hsa = command and not re.search("r600|amdpal|mesa3d|tgsplit", command)
            if is_for_hsa and re.search(r"^\s*(\.[a-z]|\w+\s*=)", text, re.MULTILINE):
                yield from self.whole_file(path, command)

    def whole_file(self, path: Path, command: str) -> Iterator[Outcome]:
        """Gives nothing if llvm-mc refuses the file."""
        processor = first_match(r"-mcpu[= ]([\w-]+)", command, "gfx700")
        version = first_match(r"code-object-version=(\d)", command, "5")
        xnack = first_match(r"([+-])xnack", command, "")
        flags = [
            "-triple=amdgcn-amd-amdhsa",
            f"-mcpu={processor}",
            f"--amdhsa-code-object-version={version}",
            *re.findall(r"-mattr=\S+", command),
        ]
        if run("llvm-mc-22", *flags, "-filetype=obj", path, "-o", self.theirs).returncode:
            return
        target = f"{processor}:xnack{xnack}" if xnack else processor
        flags = ["--arch", target, "--code-object-version", version]
        done = run(self.wavekit, "compile", path, *flags, "-o", self.ours)
        if done.returncode:
            yield Outcome(path.name, re.sub(r"^error: (\S+: )?", "", done.stderr.splitlines()[0]))
        else:
            is_same = section_dump(self.ours) == section_dump(self.theirs)
            yield Outcome(path.name, SAME if is_same else DIFFERENT)


def report(subject: str, outcomes: Iterator[Outcome], cases_shown: int) -> bool:
    """Prints the figures and the causes, and tells whether they are good enough."""
    cases: dict[str, list[str]] = defaultdict(list)
    for outcome in outcomes:
        cases[outcome.verdict].append(outcome.case)
    same = len(cases.pop(SAME, []))
    graphics = len(cases.pop(GRAPHICS, []))
    total = same + sum(map(len, cases.values()))
    share = same / max(total, 1)
    print(f"{subject}: {same} of {total} ({share:.2%}), beside {graphics} for graphics")
    for cause, examples in sorted(cases.items(), key=lambda item: -len(item[1]))[:CAUSES_SHOWN]:
        print(f"{len(examples):6} {cause}")
        for example in examples[:cases_shown]:
            print(f"           {example}", flush=True)
    # Many of the whole files are for gfx1250 or for formats other than HSA's.
    is_enough = same > 0 if subject == "directives" else share >= LEAST_SHARE
    return is_enough and DIFFERENT not in cases and LOST not in cases


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tests", type=Path, help="LLVM's folder test/MC/AMDGPU")
    parser.add_argument("wavekit")
    parser.add_argument("subjects", nargs="*", default=DEFAULT_SUBJECTS)
    parser.add_argument("--show", type=int, default=1, help="how many cases of each cause to print")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(arguments.tests, arguments.wavekit, Path(scratch))
        verdicts = [
            report(
                subject,
                comparison.directives()
                if subject == "directives"
                else comparison.instructions(subject),
                arguments.show,
            )
            for subject in arguments.subjects
        ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
