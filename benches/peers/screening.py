"""Assignment to many components: beside SuperKMeans and scikit-learn."""

import os
import time
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from command import Ksub, Matrix, fashion, seconds
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.preprocessing import normalize
from superkmeans import SuperKMeans

ROUNDS = 3
TEN_EPOCHS = ["--restarts", 1, "--tolerance", 0, "--epochs", 10]


def embeddings(rows: int, columns: int) -> Matrix:
    """Unit rows about 3000 topics, with a spectrum that falls as sentence embeddings' does."""
    random = np.random.default_rng(0)
    scales = (1 + np.arange(columns, dtype=np.float32) / 20) ** -0.75
    topics = random.standard_normal((3000, columns), np.float32)
    points = topics[random.integers(len(topics), size=rows)]
    points += random.standard_normal((rows, columns), np.float32)
    rotation = np.linalg.qr(random.standard_normal((columns, columns)))[0]
    return np.asarray(normalize(points * scales @ rotation.astype(np.float32)), np.float32)


def mean_error(rows: Matrix, centres: Matrix) -> float:
    return float(faiss.knn(rows, centres, 1)[0].mean(dtype=np.float64))


def many_centres(ksub: Ksub, data: Path) -> None:
    """Only ksub's time includes starting, reading the file and labelling the rows."""
    sets = {
        "Fashion-MNIST": ksub.load(*fashion(data, "train"))[0],
        "embedding-like": embeddings(200_000, 384),
    }
    for name, rows in sets.items():
        np.save(ksub.folder / "rows.npy", rows)
        ours, theirs = [], []
        for _ in range(ROUNDS):
            ours.append(ksub("cluster", "kmeans", "rows.npy", "-k", 1000, *TEN_EPOCHS))
            peer = SuperKMeans(
                1000,
                rows.shape[1],
                hierarchical=False,
                iters=10,
                sampling_fraction=1.0,
                max_points_per_cluster=len(rows),
                n_threads=1,
                early_termination=False,
            )
            start = time.perf_counter()
            centres = peer.train(rows)
            theirs.append(time.perf_counter() - start)
        wall, error = min(report["wall"] for report in ours), ours[0]["reconstruction_error"]
        print(
            f"{name}: ksub {wall:.2f} s, SuperKMeans {min(theirs):.2f} s: {min(theirs) / wall:.2f}x"
        )
        print(f"  errors {error:.6g} and {mean_error(rows, centres):.6g}", flush=True)


def word_counts(rows: int, columns: int) -> sparse.csr_matrix:
    """Texts of 100 words under Zipf's law; half of them are shifted by the text's topic."""
    random = np.random.default_rng(0)
    words = (columns ** random.random((rows, 100))).astype(np.int32)
    words[:, 50:] += 997 * random.integers(50, size=(rows, 1), dtype=np.int32)
    places = (np.repeat(np.arange(rows, dtype=np.int32), 100), words.ravel() % columns)
    return normalize(sparse.csr_matrix((np.ones(words.size, np.float32), places)))


def sparse_kmeans(ksub: Ksub, data: Path) -> None:
    """Both sides start by k-means++, and neither time includes reading."""
    news = load_svmlight_file(data / "20news/train.svm.gz", dtype=np.float32)[0]
    news.indices, news.indptr = news.indices.astype(np.int32), news.indptr.astype(np.int32)
    sets = {"20 Newsgroups": (news, 20), "50,000 columns": (word_counts(50_000, 50_000), 50)}
    for name, (rows, k) in sets.items():
        dump_svmlight_file(rows, np.zeros(rows.shape[0]), os.fspath(ksub.folder / "rows.svm"))
        peer, times = KMeans(k, tol=0, max_iter=10, random_state=0), []
        for _ in range(ROUNDS):
            report = ksub("cluster", "kmeans", "rows.svm", "-k", k, *TEN_EPOCHS)
            own = report["seconds"]["fit"] + report["seconds"]["predict"]
            times.append([own, seconds(partial(peer.fit, rows))])
        ours, theirs = np.min(times, 0)
        print(f"{name}: ksub {ours:.3f} s, scikit-learn {theirs:.3f} s: {theirs / ours:.2f}x")
        print(
            f"  errors {report['reconstruction_error']:.5g} and {peer.inertia_ / rows.shape[0]:.5g};"
        )
        print(f"  epochs {report['epochs']} and {peer.n_iter_}", flush=True)
