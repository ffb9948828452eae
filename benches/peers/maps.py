"""The map of `cluster --map` beside UMAP's, and what it adds to a run."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from command import Ksub, Matrix
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

# The cells come twice: as counts, and as the very rows that UMAP gets and both are judged against.
COUNTS, LOGS = "uneven/cbmc", "uneven/cbmc, logs"
SETS = ["texts/banking77", "texts/googlenews", COUNTS, LOGS, "uneven/frogs", "varied/pendigits"]
NEIGHBOURS = 10
RUNS = 2


def prepare(ksub: Ksub, data: Path, name: str) -> tuple[Matrix, list[object]]:
    """A set's rows, and the command that clusters them."""
    with np.load(data / f"{name.split(',')[0]}.npz") as arrays:
        rows, k = arrays["x"].astype(np.float32), len(np.unique(arrays["y"]))
    rows = as_cells_are_compared(rows) if name == LOGS else rows
    np.save(ksub.folder / "rows.npy", rows)
    return rows, ["cluster", "krbm", "rows.npy", "-k", k, "--table", "t.csv", "--model", "m.h5"]


def places(ksub: Ksub) -> Matrix:
    found: Matrix = pd.read_csv(ksub.folder / "t.csv")[["x", "y"]].to_numpy(np.float32)
    return found


def as_cells_are_compared(counts: Matrix) -> Matrix:
    """Distances between raw counts are mostly those of depth."""
    logs = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    components: Matrix = PCA(50, random_state=0).fit_transform(logs)
    return components


def map_trust(ksub: Ksub, data: Path) -> None:
    from umap import UMAP

    print(f"Trustworthiness at {NEIGHBOURS} neighbours: cluster --map, predict --map, UMAP")
    for name in SETS:
        rows, command = prepare(ksub, data, name)
        ksub(*command, "--map")
        own = places(ksub)
        ksub("predict", "m.h5", "rows.npy", "--map", "--table", "t.csv")
        again = places(ksub)
        rows = as_cells_are_compared(rows) if name == COUNTS else rows
        with warnings.catch_warnings(action="ignore"):
            peer = UMAP(random_state=0, n_jobs=1).fit_transform(rows)
        trust = (trustworthiness(rows, at, n_neighbors=NEIGHBOURS) for at in (own, again, peer))
        moved = np.median(np.hypot(*(own - again).T)) / np.ptp(own, axis=0).max()
        figures = ", ".join(f"{figure:.4f}" for figure in trust)
        print(f"{name}: {figures}; the median row is placed {moved:.2%} of the map's width away")


def map_time(ksub: Ksub, data: Path) -> None:
    for name in ["texts/banking77", COUNTS]:
        command = prepare(ksub, data, name)[1]
        runs = [(ksub(*command)["cpu"], ksub(*command, "--map")["cpu"]) for _ in range(RUNS)]
        plain, mapped = np.min(runs, axis=0)
        print(
            f"{name}: {plain:.2f} CPU seconds, {mapped:.2f} with --map: {mapped / plain - 1:+.0%}"
        )
