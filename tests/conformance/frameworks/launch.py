"""What a case gives a kernel, what it expects back, and the code that a framework made for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Extent = tuple[int, int, int]


@dataclass
class Output:
    """A buffer that the kernel writes. Without `initial`, it starts unwritten."""

    expected: Array
    tolerance: float = 0.0  # both relative and absolute
    initial: Array | None = None


# An array is a buffer that the kernel only reads, and None a null pointer.
Argument = Array | Output | np.int32 | np.float32 | None


@dataclass
class Code:
    """One kernel in three forms, in the files `stem`.ll, .s and .hsaco."""

    stem: Path
    groups: Extent
    group_size: Extent
    shared_bytes: int = 0


@dataclass
class Launch:
    code: Code
    arguments: list[Argument]
    # The ends of the lines that the kernel prints, in any order.
    printed: list[str] = field(default_factory=list)
    # If given, the launch must fail, with this among what it writes.
    failure: str | None = None


# Makes a case's launch for a processor.
Maker = Callable[[str], Launch]


def wave_size(processor: str) -> int:
    return 64 if processor.startswith("gfx9") else 32
