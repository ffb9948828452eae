"""Clusters of uneven size beside k-means, Ward, Leiden and EVoC; their levels; and raw texts."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scanpy
from clustering import clustering_error
from command import Ksub, Labels, Matrix
from neighbours import SEEDS, by_evoc, by_kmeans, nearest_to_k
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score, roc_auc_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize

# What each set holds, which decides the peers' preparation. ksub is not told.
SETS = {
    "uneven/cbmc": "genes",
    "uneven/kidney": "genes",
    "uneven/frogs": "numbers",
    "uneven/re1": "words",
    "uneven/wap": "words",
    "texts/banking77": "numbers",
    "texts/googlenews": "numbers",
}
LEVEL_RESOLUTIONS = (0.1, 0.5, 2, 8)
LEAST_CLASS = 10


def prepared(rows: Matrix, kind: str) -> Matrix:
    """The rows after their field's usual steps."""
    if kind == "genes":
        cells = anndata.AnnData(rows.copy())
        scanpy.pp.normalize_total(cells)
        scanpy.pp.log1p(cells)
        scanpy.pp.scale(cells, max_value=10)
        rows = PCA(50, random_state=0).fit_transform(cells.X)
    elif kind == "words":
        weights = TfidfTransformer(sublinear_tf=True).fit_transform(rows)
        rows = normalize(TruncatedSVD(100, random_state=0).fit_transform(weights))
    return np.ascontiguousarray(rows, np.float32)


class Leiden:
    """scanpy's neighbour graph, and its communities at any resolution."""

    def __init__(self, rows: Matrix) -> None:
        self.cells = anndata.AnnData(rows)
        scanpy.pp.neighbors(self.cells, use_rep="X", transformer="sklearn")

    def __call__(self, resolution: float) -> Labels:
        scanpy.tl.leiden(self.cells, resolution, flavor="igraph", n_iterations=2)
        return np.array(self.cells.obs["leiden"], np.int64)


def scores(truth: Labels, labels: Labels) -> list[float]:
    accuracy = 1 - clustering_error(truth, labels)
    return [accuracy, adjusted_rand_score(truth, labels), adjusted_mutual_info_score(truth, labels)]


def best_f1(truth: Labels, levels: list[Labels]) -> float:
    """The mean, over the classes that are not tiny, of each one's best F1 at any level."""
    tables = np.hstack([contingency_matrix(truth, level) for level in levels])
    sizes = np.unique(truth, return_counts=True)[1]
    best = (2 * tables / (sizes[:, None] + tables.sum(0))).max(1)
    return float(best[sizes >= LEAST_CLASS].mean())


def confidence_auc(truth: Labels, answers: pd.DataFrame) -> float:
    """How well the confidence foretells that a row's class is its cluster's commonest."""
    commonest = pd.Series(truth).groupby(answers.label).transform(lambda own: own.mode()[0])
    return float(roc_auc_score(commonest == truth, answers.confidence))


def table(ksub: Ksub, *arguments: object) -> pd.DataFrame:
    ksub("cluster", "krbm", *arguments, "--table", "table.csv")
    return pd.read_csv(ksub.folder / "table.csv")


def each_set(data: Path) -> Iterator[tuple[str, str, Matrix, Labels]]:
    for name, kind in SETS.items():
        with np.load(data / f"{name}.npz") as file:
            yield name, f"{data / name}.npz:x", prepared(file["x"].astype("f4"), kind), file["y"]


def show(name: str, *cells: list[float]) -> None:
    spelt = (" ".join(f"{100 * share:.1f}" for share in cell) for cell in cells)
    print(name, *spelt, sep=" | ", flush=True)


def uneven_clusters(ksub: Ksub, data: Path) -> None:
    print("accuracy, ARI, AMI in %: set | K-RBM | k-means | Ward | Leiden | EVoC | confidence AUC")
    for name, source, rows, truth in each_set(data):
        k = len(np.unique(truth))
        ours = [table(ksub, source, "-k", k, "--seed", seed) for seed in SEEDS]
        with warnings.catch_warnings(action="ignore"):
            ward = AgglomerativeClustering(k).fit_predict(rows)
            peers = [by_kmeans(rows, k), ward, nearest_to_k(Leiden(rows), k), by_evoc(rows, k)]
        mean = np.mean([scores(truth, answers.label) for answers in ours], 0)
        area = float(np.mean([confidence_auc(truth, answers) for answers in ours]))
        show(name, mean, *(scores(truth, labels) for labels in peers), [area])


def cluster_levels(ksub: Ksub, data: Path) -> None:
    print("best F1 of each class in %: set, and k by auto | K-RBM | Leiden")
    for name, source, rows, truth in each_set(data):
        answers = table(ksub, source, "-k", "auto", "--levels")
        ours = [np.array(level) for _, level in answers.filter(like="level_").items()]
        with warnings.catch_warnings(action="ignore"):
            theirs = list(map(Leiden(rows), LEVEL_RESOLUTIONS))
        show(f"{name}, {answers.label.nunique()}", [best_f1(truth, ours)], [best_f1(truth, theirs)])


def raw_topics(ksub: Ksub, data: Path) -> None:
    print("accuracy, ARI, AMI in %: set | K-RBM | tf-idf, an SVD of 100 and k-means | of 300")
    for path in sorted((data / "texts").glob("*.csv.gz")):
        texts = pd.read_csv(path)
        truth = pd.factorize(texts.label)[0]
        ours = table(ksub, path, "--drop-column", "label", "-k", truth.max() + 1).label
        weights = TfidfVectorizer(sublinear_tf=True).fit_transform(texts.text)
        spaces = (TruncatedSVD(dims, random_state=0).fit_transform(weights) for dims in (100, 300))
        peers = [by_kmeans(normalize(rows).astype("f4"), truth.max() + 1) for rows in spaces]
        show(path.name, *(scores(truth, labels) for labels in [ours, *peers]))
