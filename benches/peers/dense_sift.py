"""Dense SIFT against VLFeat's flat-window mode: agreement and speed, one thread a side.

Each side's time is the sum over images of the best of five runs. ksub's includes the blur and all
allocation; VLFeat's includes neither.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import vlfeat
from command import Ksub
from numpy.typing import NDArray
from PIL import Image

STEP = 6
REPEATS = 5


def cropped(path: Path, bin_size: int) -> NDArray[np.uint8]:
    """The image without the margin by which ksub's centred grid would differ from VLFeat's."""
    levels = np.asarray(Image.open(path).convert("L"), dtype=np.uint8)
    height, width = (side - (side - 3 * bin_size - 1) % STEP for side in levels.shape)
    return levels[:height, :width]


def run_vlfeat(levels: NDArray[np.uint8], bin_size: int) -> tuple[vlfeat.Floats, float]:
    """An image's descriptors, and the least seconds that they took."""
    image = vlfeat.smooth(levels, bin_size / 6)
    sift = vlfeat.DenseSift(image.shape, bin_size, STEP)
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        sift.process(image)
        seconds.append(time.perf_counter() - start)
    return sift.descriptors(), min(seconds)


def compare(paths: list[Path], program: Path, bin_size: int) -> dict[str, float]:
    """Both sides' rates at one scale, and the distances between their unit descriptors."""
    images = [cropped(path, bin_size) for path in paths]
    with tempfile.TemporaryDirectory() as name:
        folder, output = Path(name, "images"), Path(name, "ours.npy")
        folder.mkdir()
        for number, levels in enumerate(images):
            Image.fromarray(levels).save(folder / f"{number:06}.png")
        command = [program, folder, output, bin_size, STEP, REPEATS]
        our_seconds = float(subprocess.check_output([str(part) for part in command]))
        ours = np.load(output)
    runs = [run_vlfeat(levels, bin_size) for levels in images]
    their_seconds = sum(seconds for _, seconds in runs)
    gaps = np.linalg.norm(ours - np.vstack([descriptors for descriptors, _ in runs]), axis=1)
    return {
        "bin_size": bin_size,
        "ksub_per_second": round(len(ours) / our_seconds),
        "vlfeat_per_second": round(len(ours) / their_seconds),
        "ratio": their_seconds / our_seconds,
        "median_distance": float(np.median(gaps)),
        "distance_at_99_percent": float(np.quantile(gaps, 0.99)),
    }


def sift_speed(ksub: Ksub, data: Path) -> None:
    """Prints a line of JSON for each scale."""
    paths, program = sorted((data / "scene15").rglob("*.jpg")), ksub.binary.with_name("dense_sift")
    for bin_size in (3, 6, 9):
        print(json.dumps(compare(paths[:: max(1, len(paths) // 40)], program, bin_size)))
