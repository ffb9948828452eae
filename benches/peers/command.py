"""Runs the ksub command for the comparisons, on one thread unless told otherwise."""

import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Labels = NDArray[np.int64]
Report = dict[str, Any]


class Ksub:
    """The command, with a scratch folder as its working directory."""

    def __init__(self, binary: Path, folder: Path, peak: float) -> None:
        self.binary = binary.resolve()
        self.folder = folder
        self.peak = peak

    def share(self, multiplications: float, elapsed: float) -> str:
        """That many in so many seconds, against the core's peak in GFLOP/s if it is known."""
        rate = 2 * multiplications / elapsed / 1e9
        return f"{rate:.0f} GFLOP/s" + (f", {rate / self.peak:.0%} of peak" if self.peak else "")

    def __call__(self, *arguments: object, threads: int = 1) -> Report:
        """Its JSON report, with the process's `wall` and `cpu` seconds and `peak_mb` added."""
        command = [str(self.binary), *map(str, arguments), "--json", "-q", f"--threads={threads}"]
        command.append("--overwrite")
        usage_file = self.folder / "usage"
        # A child of this process would report this process's peak; GNU time starts afresh.
        measured = ["time", "--format", "%M %U %S", "--output", os.fspath(usage_file), *command]
        start, stolen = time.perf_counter(), stolen_seconds()
        output = subprocess.run(measured, cwd=self.folder, stdout=subprocess.PIPE, check=True)
        wall = time.perf_counter() - start
        kilobytes, user, system = map(float, usage_file.read_text().split())
        usage = {"wall": wall, "cpu": user + system, "peak_mb": kilobytes * 1024 / 1e6}
        usage["stolen"] = stolen_seconds() - stolen
        return {**json.loads(output.stdout), **usage}

    def serial_shares(self, *arguments: object) -> dict[str, float]:
        """For each stage, with those within it: the time that one of two threads idles, over all work."""
        command = [str(self.binary), *map(str, arguments), "-vv", "--log-format=json"]
        command += ["--threads=2", "--overwrite"]
        before = os.times()
        log = subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stderr
        work = sum(os.times()[2:4]) - sum(before[2:4])
        shares: dict[str, float] = defaultdict(float)
        for line in map(json.loads, log.splitlines()):
            if "cpu_seconds" in line:
                shares[line["stage"]] += (2 * line["seconds"] - line["cpu_seconds"]) / work
        return shares

    def load(self, *source: object) -> tuple[Matrix, Labels]:
        """The rows and labels that ksub reads from `source`, so that both sides get the same."""
        import h5py

        self("convert", source[0], "-o", "loaded.h5", *source[1:])
        with h5py.File(self.folder / "loaded.h5") as file:
            return file["data"][:], file["labels"][:]

    def save(self, name: str, rows: Matrix, labels: Labels) -> list[str]:
        """Stores labelled rows, and returns the arguments that name them."""
        np.save(self.folder / f"{name}.npy", rows)
        np.save(self.folder / f"{name}-labels.npy", labels)
        return [f"{name}.npy", "--labels", f"{name}-labels.npy"]


def stolen_seconds() -> float:
    """The time that a virtual machine's host has kept its cores from running."""
    return float(getattr(psutil.cpu_times(), "steal", 0))


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def mnist(data: Path, part: str) -> list[object]:
    return idx_files(data / "mnist", part)


def idx_files(folder: Path, part: str) -> list[object]:
    images, labels = f"{part}-images-idx3-ubyte.gz", f"{part}-labels-idx1-ubyte.gz"
    return [folder / images, "--labels", folder / labels]


def fashion(data: Path, part: str) -> list[object]:
    """From `data`, or else where Debian's dataset-fashion-mnist puts it."""
    own = data / "fashion-mnist"
    return idx_files(own if own.is_dir() else Path("/usr/share/datasets/fashion-mnist"), part)
