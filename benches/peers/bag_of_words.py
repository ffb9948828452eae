"""`ksub train bow --preset paper` against VLFeat, faiss and scikit-learn, from JPEG files to score.

Both sides use one split, one thread, the same SIFT, 1000 words from 100,000 descriptors in 10
passes, a level-2 pyramid and a χ² map of three terms. Times are CPU seconds. The peer is given its
C, where ksub cross-validates, and finds only the nearest word, where ksub finds three. It is timed
with both of scikit-learn's suitable solvers, and the faster counts.
"""

import json
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import faiss
import h5py
import numpy as np
import vlfeat
from command import Ksub
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.metrics import balanced_accuracy_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC

WORDS = 1000
SAMPLE_IMAGES = 300
SAMPLE = 100_000
STEP = 6
C = 10.0


def split(root: Path, train: int) -> tuple[list[Path], list[Path]]:
    """Random training images of each class, and all the others."""
    random = np.random.default_rng(0)
    parts: tuple[list[Path], list[Path]] = ([], [])
    for folder in sorted(root.resolve().iterdir()):
        paths = sorted(folder.glob("*.jpg"))
        for place, index in enumerate(random.permutation(len(paths))):
            parts[place >= train].append(paths[index])
    return parts


def describe(path: Path, bin_size: int) -> tuple[vlfeat.Floats, vlfeat.Floats]:
    """An image's descriptors, and their centres as shares of its width and height."""
    image = vlfeat.smooth(np.asarray(Image.open(path).convert("L"), dtype=np.uint8), bin_size / 6)
    sift = vlfeat.DenseSift(image.shape, bin_size, STEP)
    sift.process(image)
    return sift.descriptors(), (sift.centres() + 0.5) / np.array(image.shape[::-1], np.float32)


def pyramid(words: NDArray[np.int64], centres: vlfeat.Floats) -> vlfeat.Floats:
    """The weighted counts of levels 0, 1 and 2."""
    x, y = (4 * centres).astype(np.int64).T
    fine = np.bincount((4 * y + x) * WORDS + words, minlength=16 * WORDS) / len(words)
    middle = fine.reshape(2, 2, 2, 2, WORDS).sum(axis=(1, 3))
    levels = (middle.sum(axis=(0, 1)) / 4, middle.ravel() / 4, fine / 2)
    return np.concatenate(levels, dtype=np.float32)


def run_peer(train: list[Path], test: list[Path], bin_size: int) -> dict[str, float]:
    """The CPU seconds and accuracy with LinearSVC, and with SVC on a Gram matrix."""
    start, random = time.process_time(), np.random.default_rng(0)
    chosen = random.permutation(len(train))[:SAMPLE_IMAGES]
    drawn = (describe(train[index], bin_size)[0] for index in chosen)
    sample = np.vstack([random.permutation(rows)[: SAMPLE // len(chosen)] for rows in drawn])
    kmeans = faiss.Kmeans(128, WORDS, niter=10)
    kmeans.train(sample)

    def encode(paths: list[Path]) -> vlfeat.Floats:
        found = (describe(path, bin_size) for path in paths)
        counts = [pyramid(kmeans.index.search(rows, 1)[1][:, 0], at) for rows, at in found]
        return np.asarray(AdditiveChi2Sampler().fit_transform(np.array(counts)), np.float32)

    x, fresh = encode(train), encode(test)
    labels, truth = ([path.parent.name for path in paths] for paths in (train, test))
    encoded = time.process_time()
    linear = LinearSVC(C=C).fit(x, labels).predict(fresh)
    middle = time.process_time()
    machines = OneVsRestClassifier(SVC(C=C, kernel="precomputed")).fit(x @ x.T, labels)
    by_gram = machines.predict(fresh @ x.T)
    return {
        "linear_svc_seconds": middle - start,
        "linear_svc_accuracy": balanced_accuracy_score(truth, linear),
        "gram_svc_seconds": encoded - start + time.process_time() - middle,
        "gram_svc_accuracy": balanced_accuracy_score(truth, by_gram),
    }


def run_ksub(ksub: Path, train: list[Path], test: list[Path]) -> dict[str, float]:
    """The CPU seconds of `train` and `eval`, the accuracy, and the preset's bin size."""
    with tempfile.TemporaryDirectory() as name:
        model, lists = Path(name, "model.h5"), (Path(name, "train.csv"), Path(name, "test.csv"))
        for file, paths in zip(lists, (train, test), strict=True):
            file.write_text("".join(f"{path},{path.parent.name}\n" for path in paths))
        common = [os.fspath(ksub), "--threads", "1", "--json", "-q"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.check_output(
            [*common, "train", "bow", lists[0], "--preset", "paper", "--model", model]
        )
        report = json.loads(subprocess.check_output([*common, "eval", model, lists[1]]))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "ksub_seconds": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        "ksub_accuracy": report["mean_class_accuracy"],
        "bin_size": report["settings"]["bin_sizes"][0],
    }


def bow_speed(ksub: Ksub, data: Path) -> None:
    """Prints one JSON object."""
    train, test = split(data / "scene15", 100)
    figures = run_ksub(ksub.binary, train, test)
    figures |= run_peer(train, test, int(figures["bin_size"]))
    fastest = min(figures["linear_svc_seconds"], figures["gram_svc_seconds"])
    print(json.dumps(figures | {"ratio": fastest / figures["ksub_seconds"]}))


def bow_memory(ksub: Ksub, data: Path) -> None:
    train = split(data / "caltech101", 30)[0]
    (ksub.folder / "train.csv").write_text(
        "".join(f"{path},{path.parent.name}\n" for path in train)
    )
    report = ksub("train", "bow", "train.csv", "--model", "m.h5", threads=2)
    print(f"Caltech-101, best preset: {report['peak_mb']:.0f} MB, {report['wall']:.0f} s")


def cluster_scenes(ksub: Ksub, data: Path) -> None:
    """All of 15 Scenes without labels; the folders' names only score the result."""
    threads = os.cpu_count() or 1
    report = ksub("cluster", "krbm", data / "scene15", "-k", 15, "--model", "m.h5", threads=threads)
    print(f"krbm from the files: {1 - report['error']:.1%}, {report['cpu']:.0f} CPU s")
    ksub("transform", "m.h5", data / "scene15", "-o", "rows.h5", threads=threads)
    with h5py.File(ksub.folder / "rows.h5") as file:
        classes = (Path(path).parent.name for path in file["paths"].asstr()[:])
        (ksub.folder / "classes.txt").write_text("\n".join(classes))
    rows = ["rows.h5:features", "--labels", "classes.txt"]
    for method, k in (("krbm", 15), ("kflats", 15), ("kmeans", 15), ("krbm", "auto")):
        runs = [ksub("cluster", method, *rows, "-k", k, "--seed", seed) for seed in range(3)]
        shown = (f"{1 - run['error']:.1%} (k {run['settings']['k']})" for run in runs)
        print(f"{method} -k {k} on its rows:", *shown, flush=True)


def draw_polygons(folder: Path, count: int, seed: int) -> None:
    """Noisy images of 48 × 48 pixels, each with a polygon whose corners, 3 to 7, are its class."""
    random = np.random.default_rng(seed)
    for number in range(count):
        corners, colours = 3 + number % 5, random.integers(0, 110, (2, 3)) + [[0], [145]]
        image = Image.new("RGB", (48, 48), tuple(colours[0]))
        circle = (*random.uniform(20, 28, 2), random.uniform(12, 20))
        turn = random.uniform(0, 360)
        ImageDraw.Draw(image).regular_polygon(circle, corners, turn, tuple(colours[1]))
        noisy = (np.asarray(image) + random.normal(0, 8, (48, 48, 1))).clip(0, 255)
        (folder / str(corners)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(noisy.astype(np.uint8)).save(folder / f"{corners}/{number}.jpg")


def many_images(ksub: Ksub, _data: Path) -> None:
    draw_polygons(ksub.folder / "many", 50_000, 0)
    draw_polygons(ksub.folder / "fresh", 2000, 1)
    report = ksub("train", "bow", "many", "--memory", "2G", "--model", "m.h5", threads=2)
    error = ksub("eval", "m.h5", "fresh", threads=2)["error"]
    print(f"{report['columns']} values: {report['peak_mb']:.0f} MB, {report['wall']:.0f} s")
    print(f"error on new images {error:.2%}; warnings {report['warnings']}")
