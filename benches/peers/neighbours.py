"""Clustering beside the methods that work on a neighbour graph: UMAP, EVoC and Leiden."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import igraph
import leidenalg
import numba
import numpy as np
from clustering import clustering_error
from command import Ksub, Labels, Matrix, mnist, seconds
from evoc import EVoC
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.preprocessing import normalize
from umap import UMAP

SEEDS = range(3)
UMAP_DIMS = 10
LEIDEN_NEIGHBOURS = 15
BISECTIONS = 12


def by_kmeans(rows: Matrix, k: int) -> Labels:
    labels: Labels = KMeans(k, n_init=10, random_state=0).fit_predict(rows)
    return labels


def by_umap(rows: Matrix, k: int, epochs: int | None = None) -> Labels:
    numba.set_num_threads(1)
    with warnings.catch_warnings(action="ignore"):
        umap = UMAP(n_components=UMAP_DIMS, n_epochs=epochs, random_state=0, n_jobs=1)
        places = umap.fit_transform(rows)
    return by_kmeans(places, k)


def by_evoc(rows: Matrix, k: int) -> Labels:
    """Its layer nearest to k clusters, with each row of noise given to its nearest cluster."""
    numba.set_num_threads(1)
    layers = EVoC(random_state=0).fit(rows).cluster_layers_
    labels: Labels = min(layers, key=lambda layer: abs(layer.max() + 1 - k))
    if (noise := labels < 0).any():
        nearest = KNeighborsClassifier(1).fit(rows[~noise], labels[~noise])
        labels[noise] = nearest.predict(rows[noise])
    return labels


def nearest_to_k(communities: Callable[[float], Labels], k: int) -> Labels:
    """The `communities` at the resolution that comes nearest to k of them."""
    low, high, found = 1e-3, 1e2, []
    for _ in range(BISECTIONS):
        resolution = (low * high) ** 0.5
        found.append(communities(resolution))
        count = found[-1].max() + 1
        if count == k:
            break
        low, high = (resolution, high) if count < k else (low, resolution)
    return min(found, key=lambda labels: abs(labels.max() + 1 - k))


def by_leiden(rows: Matrix, k: int) -> Labels:
    links = np.column_stack(kneighbors_graph(rows, LEIDEN_NEIGHBOURS).nonzero())
    graph = igraph.Graph(len(rows), links).simplify()

    def communities(resolution: float) -> Labels:
        kind = leidenalg.RBConfigurationVertexPartition
        parts = leidenalg.find_partition(graph, kind, resolution_parameter=resolution, seed=0)
        return np.array(parts.membership)

    return nearest_to_k(communities, k)


def members(group: h5py.Group) -> list[h5py.Group]:
    return [group[str(index)] for index in range(group["count"][()])]


def through(stages: h5py.Group, rows: Matrix) -> Matrix:
    """The rows after a stored list of stages."""
    for stage in members(stages):
        match stage["kind"].asstr()[()]:
            case "scale":
                rows = rows * stage["factors"][:]
            case "normalize":
                rows = normalize(rows)
            case "shares":
                rows = normalize(rows, "l1")
            case "select":
                rows = rows[:, stage["kept"][:]]
            case "root":
                rows = np.sign(rows) * np.sqrt(abs(rows))
            case "log":
                rows = np.sign(rows) * np.log1p(abs(rows))
            case "clamp":
                rows = rows.clip(stage["low"][:], stage["high"][:])
            case "project":
                rows = (rows - stage["centre"][:]) @ stage["matrix"][:]
            case "join":
                rows = np.hstack([through(chain, rows) for chain in members(stage["chains"])])
            case kind:
                raise ValueError(f"no view has a stage of the kind {kind}")
    return rows


def in_view(model: Path, rows: Matrix) -> Matrix:
    with h5py.File(model) as file:
        rows = through(file["preprocessing/stages"], rows)
        view = file.get("model/pieces/view/stages")
        return rows if view is None else through(view, rows)


def varied_peers(ksub: Ksub, data: Path) -> None:
    print("accuracy in %: set | k-means | UMAP + k-means | Leiden | k-means in our view | K-RBM")
    table = []
    for path in sorted((data / "varied").glob("*.npz")):
        source = [f"{path}:x", "--labels", f"{path}:y"]
        rows, truth = ksub.load(*source)
        k = len(np.unique(truth))
        ours = ksub("cluster", "krbm", *source, "-k", k, "--model", "m.h5")["error"]
        found = [peer(rows, k) for peer in (by_kmeans, by_umap, by_leiden)]
        found.append(by_kmeans(in_view(ksub.folder / "m.h5", rows), k))
        table.append([1 - clustering_error(truth, labels) for labels in found] + [1 - ours])
        print(path.stem, *(f"{100 * share:.1f}" for share in table[-1]), sep=" | ", flush=True)
    print("mean", *(f"{100 * share:.1f}" for share in np.mean(table, 0)), sep=" | ")


def umap_speed(ksub: Ksub, data: Path) -> None:
    """ksub's time is the whole command's. The peers get rows in memory, and are compiled first."""
    packages = data / "varied/packages.npz"
    sets = {
        "packages": ksub.load(f"{packages}:x", "--labels", f"{packages}:y"),
        "MNIST train": ksub.load(*mnist(data, "train")),
    }
    for name, (rows, truth) in sets.items():
        k, source = len(np.unique(truth)), ksub.save("rows", rows, truth)
        ours = [ksub("cluster", "krbm", *source, "-k", k, "--seed", seed) for seed in SEEDS]
        wall, error = (np.mean([report[key] for report in ours]) for key in ("wall", "error"))
        print(f"{name}: K-RBM {wall:.1f} s, error {error:.1%}, {ours[0]['peak_mb']:.0f} MB")
        # Which code they compile depends on the number of rows, so they first run on all of them.
        by_umap(rows, k, epochs=11)
        evoc_labels = by_evoc(rows, k)
        start = time.perf_counter()
        labels = by_umap(rows, k)
        found = {"UMAP + k-means": (time.perf_counter() - start, labels)}
        # Giving the noise to clusters is no part of EVoC's own time.
        own = np.mean([seconds(partial(EVoC(random_state=seed).fit, rows)) for seed in SEEDS])
        found["EVoC"] = (float(own), evoc_labels)
        for peer_name, (theirs, labels) in found.items():
            error = clustering_error(truth, labels)
            print(
                f"  {peer_name} {theirs:.1f} s, error {error:.1%}: {theirs / wall:.2f}x", flush=True
            )
