"""Runs the ksub command for the comparisons on rows, one thread a side."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Matrix = NDArray[np.float32]
Labels = NDArray[np.int64]
Report = dict[str, Any]


class Ksub:
    """The command, with a scratch folder as its working directory."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary.resolve()
        self.folder = folder

    def __call__(self, *arguments: object) -> Report:
        """Its JSON report, with the process's `wall` seconds and `peak_mb` added."""
        command = [str(self.binary), *map(str, arguments), "--json", "-q", "--threads", "1"]
        # A child of this process would report this process's peak; GNU time starts afresh.
        measured = ["time", "--format", "%M", "--output", os.fspath(self.folder / "peak"), *command]
        start = time.perf_counter()
        output = subprocess.run(measured, cwd=self.folder, stdout=subprocess.PIPE, check=True)
        wall = time.perf_counter() - start
        peak_mb = int((self.folder / "peak").read_text()) * 1024 / 1e6
        return {**json.loads(output.stdout), "wall": wall, "peak_mb": peak_mb}

    def load(self, *source: object) -> tuple[Matrix, Labels]:
        """The rows and labels that ksub reads from `source`, so that both sides get the same."""
        import h5py

        self("convert", source[0], "loaded.h5", *source[1:])
        with h5py.File(self.folder / "loaded.h5") as file:
            return file["data"][:], file["labels"][:]

    def save(self, name: str, rows: Matrix, labels: Labels) -> list[str]:
        """Stores labelled rows, and returns the arguments that name them."""
        np.save(self.folder / f"{name}.npy", rows)
        np.save(self.folder / f"{name}-labels.npy", labels)
        return [f"{name}.npy", "--labels", f"{name}-labels.npy"]


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main(description: str | None, parts: dict[str, Callable[[Ksub, Path], None]]) -> None:
    """Runs the parts that the command line names, or all."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=Path("data"), help="the public data sets")
    parser.add_argument("--ksub", type=Path, default=Path("target/release/ksub"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name in arguments.parts or parts:
            print(f"\n## {name}", flush=True)
            parts[name](Ksub(arguments.ksub, Path(folder)), arguments.data.resolve())


def mnist(data: Path, part: str) -> list[object]:
    folder = data / "mnist"
    images, labels = f"{part}-images-idx3-ubyte.gz", f"{part}-labels-idx1-ubyte.gz"
    return [folder / images, "--labels", folder / labels]
