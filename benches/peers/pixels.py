"""Pixel average precision of `ksub train pixels`, against chance and a linear SVM.

Two tasks are scored: Weizmann horses
against outdoor images of the other sets, and a woven texture pasted into scenes. Half the positive
images train, without their masks, and the other half test.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
from command import Ksub
from PIL import Image

OUTDOOR_SCENES = ("coast", "forest", "highway", "mountain", "opencountry", "suburb")
OUTDOOR_OBJECTS = ("airplanes", "ferry", "helicopter", "joshua_tree", "pagoda", "pyramid")

Task = tuple[list[Path], list[Path], Path]
"""Positive images, negative images, and the folder of masks."""


def horses(data: Path) -> Task:
    """Horses, and 15 images of each outdoor class."""
    scenes = [path for path in (data / "scene15").iterdir() if path.name.lower() in OUTDOOR_SCENES]
    folders = sorted(scenes) + [data / "caltech101" / name for name in OUTDOOR_OBJECTS]
    negative = [path for folder in folders for path in sorted(folder.glob("*.jpg"))[:15]]
    return sorted((data / "horses/images").glob("*.jpg")), negative, data / "horses/masks"


def pasted(data: Path, work: Path) -> Task:
    """80 scenes with a noisy weave in a random square, and 80 other scenes."""
    random = np.random.default_rng(0)
    scenes = sorted((data / "scene15").rglob("*.jpg"))
    chosen = [scenes[index] for index in random.permutation(len(scenes))[:160]]
    for name in ("images", "masks"):
        (work / name).mkdir()
    for number, path in enumerate(chosen[:80]):
        levels = np.array(Image.open(path).convert("L"))
        side = int(random.integers(60, 110))
        top, left = (int(random.integers(length - side)) for length in levels.shape)
        y, x = np.mgrid[:side, :side]
        weave = 128 + 40 * np.sin(0.7 * (x + y)) + 40 * np.sin(0.5 * (x - y))
        mask = np.zeros_like(levels)
        square = np.s_[top : top + side, left : left + side]
        levels[square], mask[square] = random.normal(weave, 12).clip(0, 255), 255
        Image.fromarray(levels).save(work / f"images/{number:02}.png")
        Image.fromarray(mask).save(work / f"masks/{number:02}.png")
    return sorted((work / "images").iterdir()), chosen[80:], work / "masks"


def score(ksub: Path, task: Task, flags: str, work: Path) -> dict[str, float]:
    """Trains with these flags, and returns the average precision and that of chance."""
    positive, negative, masks = task
    parts = {"with": positive[::2], "without": negative, "new": positive[1::2]}
    for name, paths in parts.items():
        (work / name).write_text("".join(f"{path}\n" for path in paths))
    common = [str(ksub.resolve()), "--threads", "1", "--json", "-q"]
    train = f"train pixels --positive with --negative without --model m.h5 {flags}"
    subprocess.check_output(common + train.split(), cwd=work)
    evaluate = [*common, "eval", "m.h5", "new", "--labels", str(masks)]
    report = json.loads(subprocess.check_output(evaluate, cwd=work))
    return {key: report[key] for key in ("average_precision", "chance")}


def pixel_precision(ksub: Ksub, data: Path) -> None:
    """Prints a line of JSON for each task and classifier."""
    for title, task in (("horses", horses(data)), ("texture", pasted(data, ksub.folder))):
        for flags in ("", "--classifier svm", "--colour no", "--colour no --margin-share 0.7"):
            figures = score(ksub.binary, task, flags, ksub.folder)
            print(json.dumps({"task": title, "recipe": flags, **figures}), flush=True)
