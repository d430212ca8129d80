"""Compiles a kernel of `triton_kernels` as Triton's JIT would, without a GPU."""

# mypy: disable-error-code="import-untyped, import-not-found"

import json
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cache
import numpy as np
from launch import Argument, Code, Extent, Launch, Output, wave_size

KERNELS = Path(__file__).with_name("triton_kernels.py")
# Triton's names for numpy's types.
TYPES = {
    "int8": "i8",
    "uint8": "u8",
    "int32": "i32",
    "uint32": "u32",
    "int64": "i64",
    "float16": "fp16",
    "bfloat16": "bf16",
    "float32": "fp32",
    "float64": "fp64",
    "float8_e4m3fn": "fp8e4nv",
    "float8_e5m2": "fp8e5",
    "float8_e4m3fnuz": "fp8e4b8",
    "float8_e5m2fnuz": "fp8e5b16",
}
ALIGNED = ("tt.divisibility", 16)
# Only for such a tensor does Triton use buffer instructions.
BELOW_2_GIB = ("tt.pointer_range", 32)


@dataclass(frozen=True)
class TypeName:
    """A constant that is one of Triton's types."""

    name: str


@dataclass
class Case:
    kernel: str
    groups: Extent
    arguments: list[Argument]
    constants: dict[str, int | str | TypeName]
    options: dict[str, int] = field(default_factory=dict)
    # Compile as for tensors of more than 2 GiB.
    huge_tensors: bool = False
    printed: list[str] = field(default_factory=list)
    failure: str | None = None


@dataclass
class Parameter:
    type: str
    attributes: list[tuple[str, int]]


def parameter(argument: Argument, huge_tensors: bool) -> Parameter:
    assert argument is not None
    value = argument.expected if isinstance(argument, Output) else argument
    name = TYPES[value.dtype.name]
    if isinstance(value, np.ndarray):
        return Parameter(f"*{name}", [ALIGNED] if huge_tensors else [ALIGNED, BELOW_2_GIB])
    return Parameter(name, [ALIGNED] if isinstance(value, np.int32) and value % 16 == 0 else [])


def run_triton(case: Case, parameters: list[Parameter], processor: str, stem: Path) -> None:
    # Triton takes seconds to import, which a run from the cache is spared.
    import triton
    import triton_kernels
    from triton.backends.compiler import GPUTarget

    kernel = getattr(triton_kernels, case.kernel)
    types = [parameter.type for parameter in parameters] + ["constexpr"] * len(case.constants)
    constants: dict[str, Any] = {
        name: triton.language.dtype(value.name) if isinstance(value, TypeName) else value
        for name, value in case.constants.items()
    }
    source = triton.compiler.ASTSource(
        kernel,
        signature=dict(zip(kernel.arg_names, types, strict=True)),
        constexprs=constants,
        attrs={(index,): parameter.attributes for index, parameter in enumerate(parameters)},
    )
    target = GPUTarget("hip", processor, wave_size(processor))
    compiled = triton.compile(
        source, target=target, options={"enable_fp_fusion": True} | case.options
    )
    stem.with_suffix(".ll").write_text(compiled.asm["llir"])
    stem.with_suffix(".s").write_text(compiled.asm["amdgcn"])
    stem.with_suffix(".hsaco").write_bytes(compiled.asm["hsaco"])
    facts = {"waves": compiled.metadata.num_warps, "shared": compiled.metadata.shared}
    stem.with_suffix(".json").write_text(json.dumps(facts))


def prepare(case: Case, processor: str) -> Launch:
    parameters = [parameter(argument, case.huge_tensors) for argument in case.arguments]
    stem = cache.files(
        [
            "triton",
            version("triton"),
            [KERNELS.read_text(), case.kernel, parameters, case.constants, case.options, processor],
        ],
        lambda stem: run_triton(case, parameters, processor, stem),
    )
    facts = json.loads(stem.with_suffix(".json").read_text())
    code = Code(stem, case.groups, (facts["waves"] * wave_size(processor), 1, 1), facts["shared"])
    # Triton adds two pointers to scratch memory, which these kernels do not use.
    return Launch(code, [*case.arguments, None, None], case.printed, case.failure)
