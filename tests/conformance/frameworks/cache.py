"""Keeps what the frameworks' compilers wrote, since they take longer than the tests."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path.home() / ".cache/wavekit/frameworks"
STEM = "kernel"


def files(inputs: list[object], write: Callable[[Path], None]) -> Path:
    """The stem of the files that `write` makes from these inputs."""
    key = repr(inputs)
    folder = ROOT / hashlib.sha256(key.encode()).hexdigest()[:24]
    if not folder.exists():
        ROOT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=ROOT) as scratch:
            write(Path(scratch) / STEM)
            try:
                Path(scratch).rename(folder)
            except OSError:
                # Another run may have been quicker.
                if not folder.exists():
                    raise
    return folder / STEM
