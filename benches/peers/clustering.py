"""Clustering beside numpy, scikit-learn and faiss: error, speed and memory."""

from functools import partial
from pathlib import Path

import faiss
import h5py
import numpy as np
from command import Ksub, Labels, Matrix, mnist, seconds
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.metrics.cluster import contingency_matrix

ROUNDS = 3
Machine = tuple[Matrix, Matrix, Matrix]


def clustering_error(truth: Labels, clusters: Labels) -> float:
    table = contingency_matrix(truth, clusters)
    return float(1 - table[linear_sum_assignment(-table)].sum() / len(truth))


def clustering_errors(ksub: Ksub, data: Path) -> None:
    yale, orl, coil = "yaleb/ExtendedYaleB.mat", "orl/ORL_32x32.mat", "coil20/COIL20.mat"
    faces = [f"{data}/{yale}:EYALEB_DATA", "--transpose", "--labels", f"{data}/{yale}:EYALEB_LABEL"]
    sets: list[tuple[str, int, list[object]]] = [
        ("YaleB", 38, [*faces]),
        ("ORL", 40, [f"{data}/{orl}:fea", "--labels", f"{data}/{orl}:gnd"]),
        ("COIL-20", 20, [f"{data}/{coil}:fea", "--labels", f"{data}/{coil}:gnd"]),
        ("USPS train", 10, [data / "usps/zip.train.gz", "--label-column", "first"]),
        ("MNIST test", 10, mnist(data, "t10k")),
    ]
    for name, k, source in sets:
        print(f"{name} K-RBM: {ksub('cluster', 'krbm', *source, '-k', k)['error']:.1%}")
        rows, truth = ksub.load(*source)
        spectral = SpectralClustering(k, affinity="nearest_neighbors", random_state=0)
        for peer in (KMeans(k, n_init=10, random_state=0), spectral):
            error = clustering_error(truth, peer.fit_predict(rows))
            print(f"{name} {type(peer).__name__}: {error:.1%}", flush=True)


def stored_machines(path: Path) -> list[Machine]:
    """Each RBM's W, b and c, in the data's own units."""
    with h5py.File(path) as file:
        centre, scale = file["model/frame/centre"][:], file["model/frame/scale"][()]
        machines = []
        for index in range(file["model/machines/count"][()]):
            group = file[f"model/machines/{index}"]
            weights, middle = group["weights"][:], group["visible_bias"][:]
            hidden_bias = group["hidden_bias"][:] - weights @ middle
            machines.append((weights, middle - weights.sum(0) / 2, hidden_bias))
    return [(w * scale, b / scale + centre, c - w @ centre * scale) for w, b, c in machines]


def numpy_assignment(rows: Matrix, machines: list[Machine], scale: float, step: int) -> Labels:
    """The paper's formula in f32, `step` rows at a time."""
    labels = np.empty(len(rows), np.int64)
    decoders = [w / np.float32(scale**2) for w, _, _ in machines]
    for first in range(0, len(rows), step):
        block = rows[first : first + step]
        errors = []
        for (w, b, c), decoder in zip(machines, decoders, strict=True):
            hidden = 1 / (1 + np.exp(-(block @ w.T + c)))
            errors.append(((block - (hidden @ decoder + b)) ** 2).sum(1))
        labels[first : first + step] = np.argmin(errors, 0)
    return labels


def krbm_speed(ksub: Ksub, _: Path) -> None:
    shape = ["-k", 20, "--dim", 20, "--columns", 128, "--noise", 0.5, "--coefficients", "zero-mean"]
    ksub("synth", "-o", "million.npy", "--rows", 1_000_000, *shape)
    rows = np.load(ksub.folder / "million.npy")
    np.save(ksub.folder / "part.npy", rows[:200_000])
    job = ["cluster", "krbm", "part.npy", "-k", 20, "--dim", 20, "--sample", 1000]
    job += ["--stop", "error", "--tolerance", 0, "--model", "m.h5", "--epochs"]
    times = []
    for _round in range(ROUNDS):
        short, long = ksub(*job, 1)["seconds"], ksub(*job, 11)["seconds"]
        process = ksub("predict", "m.h5", "million.npy", "-o", "labels.npy")["wall"]
        with h5py.File(ksub.folder / "m.h5") as file:
            scale = float(file["model/frame/scale"][()])
        peer = partial(
            numpy_assignment, rows[:200_000], stored_machines(ksub.folder / "m.h5"), scale
        )
        plain, blocked = seconds(partial(peer, 200_000)), seconds(partial(peer, 1024))
        times.append([long["predict"], short["fit"], long["fit"], process, plain, blocked])
    assignment, short_fit, long_fit, process, plain, blocked = np.min(times, 0)
    agreement = (np.load(ksub.folder / "labels.npy")[:200_000] == peer(1024)).mean()
    print(
        f"assignment {200_000 / assignment:,.0f} rows/s, {ksub.share(200_000 * 20 * (21 * 128 + 210), assignment)}"
    )
    print(f"whole predict of a million rows {process:.2f} s; labels agree on {agreement:.3%}")
    print(f"an epoch costs {(long_fit - short_fit) / 10 / assignment:.2f} assignments")
    for name, theirs in (("plain numpy", plain), ("numpy in blocks that stay in cache", blocked)):
        print(
            f"{name}: {200_000 / theirs:,.0f} rows/s, {ksub.share(200_000 * 20 * 40 * 128, theirs)}"
        )
        print(f"  assignment is {theirs / assignment:.1f}x, predict {5 * theirs / process:.1f}x")


def clear_million(ksub: Ksub, _: Path) -> None:
    shape = ["-k", 20, "--dim", 20, "--columns", 128, "--noise", 0.1, "--coefficients", "zero-mean"]
    ksub("synth", "-o", "million.h5", "--rows", 1_000_000, *shape)
    job = ["cluster", "krbm", "million.h5", "--labels", ":labels", "-k", 20]
    best = min((ksub(*job) for _ in range(2)), key=lambda report: float(report["wall"]))
    print(f"a million rows, given only k: {best['wall']:.1f} s, error {best['error']:.2%}")


def kmeans_speed(ksub: Ksub, _: Path) -> None:
    rows = np.random.default_rng(0).standard_normal((100_000, 128), np.float32)
    np.save(ksub.folder / "rows.npy", rows)
    faiss.omp_set_num_threads(1)

    def ours(epochs: int) -> float:
        flags = ["-k", 1000, "--restarts", 1, "--tolerance", 0, "--epochs", epochs]
        report = ksub("cluster", "kmeans", "rows.npy", *flags)
        assert report["epochs"] == epochs
        return float(report["seconds"]["fit"])

    def by_faiss(epochs: int) -> float:
        return seconds(partial(faiss.Kmeans(128, 1000, niter=epochs).train, rows))

    def by_sklearn(epochs: int) -> float:
        return seconds(partial(KMeans(1000, init=rows[:1000], tol=0, max_iter=epochs).fit, rows))

    # The difference of a long and a short run leaves the start out.
    sides = {"ksub": ours, "faiss": by_faiss, "scikit-learn": by_sklearn}
    times = np.min([[[run(1), run(7)] for run in sides.values()] for _ in range(ROUNDS)], 0)
    epoch = (times[:, 1] - times[:, 0]) / 6
    for name, each in zip(sides, epoch, strict=True):
        print(
            f"{name}: {each:.3f} s an iteration, {each / epoch[0]:.2f}x ksub's;",
            ksub.share(rows.size * 1000, each),
        )


def all_of_mnist(ksub: Ksub, data: Path) -> None:
    fit = ksub("cluster", "krbm", *mnist(data, "train"), "-k", 10, "--model", "m.h5")
    test = ksub("eval", "m.h5", *mnist(data, "t10k"))
    share = fit["peak_mb"] * 1e6 / (4 * fit["rows"] * fit["columns"])
    print(f"error {fit['error']:.1%}, on the test rows {test['error']:.1%}; {fit['wall']:.1f} s")
    print(f"peak {fit['peak_mb']:.0f} MB, {share:.2f}x the f32 matrix")
