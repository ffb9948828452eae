"""The classifiers' test error, and k-metrics beside scikit-learn's SVC(C=10)."""

import time
from functools import partial
from pathlib import Path

import numpy as np
from command import Ksub, Labels, Matrix, fashion, mnist, seconds
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC

SEEDS = range(3)
Arguments = list[object]


def public_sets(data: Path) -> dict[str, tuple[Arguments, Arguments]]:
    isolet, last = data / "isolet", ["--label-column", "last"]
    train, test = data / "20news/train.svm.gz", data / "20news/test.svm.gz"
    return {
        "MNIST": ([*mnist(data, "train"), "--pca", 50], mnist(data, "t10k")),
        "ISOLET": ([isolet / "isolet1+2+3+4.data.gz", *last], [isolet / "isolet5.data.gz", *last]),
        "20news": ([train], [test]),
        "20news idf": ([train, "--idf"], [test]),
    }


def test_error(ksub: Ksub, train: Arguments, test: Arguments) -> float:
    ksub("train", *train, "--model", "m.h5")
    return float(ksub("eval", "m.h5", *test)["error"])


def show(name: str, errors: list[float]) -> None:
    each = " ".join(f"{error:.2%}" for error in errors)
    print(f"{name}: {np.mean(errors):.3%} ({each})", flush=True)


def texts(ksub: Ksub, data: Path) -> None:
    train, test = public_sets(data)["20news idf"]
    show(
        "20news idf",
        [test_error(ksub, ["kmetrics", *train, "--seed", seed], test) for seed in SEEDS],
    )
    print(f"it trains in {ksub('train', 'kmetrics', *train, '--model', 'm.h5')['peak_mb']:.0f} MB")


def tuned(ksub: Ksub, data: Path) -> None:
    for name, (train, test) in public_sets(data).items():
        flags = ksub("train", "kmetrics", *train, "--tune", "--model", "m.h5")["tuned_flags"]
        show(f"{name}, {flags}", [ksub("eval", "m.h5", *test)["error"]])


def other_methods(ksub: Ksub, data: Path) -> None:
    for name, (train, test) in list(public_sets(data).items())[:3]:
        for method in ("krbm", "svm"):
            show(f"{name}, {method}", [test_error(ksub, [method, *train], test)])


def semi_supervised(ksub: Ksub, data: Path) -> None:
    rows, labels = ksub.load(*mnist(data, "train"))
    alone, helped = [], []
    for seed in SEEDS:
        order = np.random.default_rng(seed).permutation(len(rows))
        few = np.concatenate([order[labels[order] == digit][:10] for digit in range(10)])
        np.save(ksub.folder / "rest.npy", np.delete(rows, few, 0))
        job = ["kmetrics", *ksub.save("few", rows[few], labels[few]), "--pca", 50, "--seed", seed]
        alone.append(test_error(ksub, job, mnist(data, "t10k")))
        helped.append(test_error(ksub, [*job, "--unlabelled", "rest.npy"], mnist(data, "t10k")))
    show("100 labels alone", alone)
    show("with the rest unlabelled", helped)


def beside_svc(ksub: Ksub, x: Matrix, test_x: Matrix, y: Labels, test_y: Labels) -> list[float]:
    job: Arguments = ["kmetrics", *ksub.save("train", x, y)]
    ours = test_error(ksub, job, [*ksub.save("test", test_x, test_y)])
    return [ours, 1 - SVC(C=10).fit(x, y).score(test_x, test_y)]


def ordinary_sets(ksub: Ksub, data: Path) -> None:
    first = ["--label-column", "first"]
    x, y = ksub.load(data / "usps/zip.train.gz", *first)
    test_x, test_y = ksub.load(data / "usps/zip.test.gz", *first)
    results = {"USPS": [beside_svc(ksub, x, test_x, y, test_y)]}
    wine, cancer = datasets.load_wine(), datasets.load_breast_cancer()
    tables = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine, standardised": (scale(wine.data), wine.target),
        "breast cancer, standardised": (scale(cancer.data), cancer.target),
        "8 x 8 digits": datasets.load_digits(return_X_y=True),
        "two rings": datasets.make_circles(1000, noise=0.1, factor=0.5, random_state=7),
    }
    for name, (x, y) in tables.items():
        split = partial(train_test_split, x, y, test_size=0.3, stratify=y)
        results[name] = [beside_svc(ksub, *split(random_state=100 + n)) for n in range(10)]
    for name, errors in results.items():
        ours, theirs = np.mean(errors, 0)
        print(f"{name}: k-metrics {ours:.2%}, SVC {theirs:.2%}")


def kmetrics_speed(ksub: Ksub, data: Path) -> None:
    """ksub's training is the whole command, from file to model; the peers' is their `fit` alone."""
    (x, y), (test_x, test_y) = (ksub.load(*mnist(data, part)) for part in ("train", "t10k"))
    pca = PCA(50)
    their_pca = seconds(partial(pca.fit_transform, x))
    x, test_x = pca.transform(x), pca.transform(test_x)
    test = ksub.save("test", test_x, test_y)
    for rows in (15_000, 30_000, 60_000):
        job = ["train", "kmetrics", *ksub.save("train", x[:rows], y[:rows]), "--seed"]
        fit = np.mean([ksub(*job, seed, "--model", f"{seed}.h5")["wall"] for seed in SEEDS])
        print(f"{rows} rows: {fit:.2f} s")
    reports = [ksub("eval", f"{seed}.h5", *test) for seed in SEEDS]
    show("error", [report["error"] for report in reports])
    predict = np.mean([report["seconds"]["predict"] for report in reports])
    print(f"fit {fit:.2f} s, predict {predict:.4f} s")
    pixels = [*mnist(data, "train"), "--pca", 50, "--model", "m.h5"]
    from_pixels = np.mean([ksub("train", "kmetrics", *pixels, "--seed", n)["wall"] for n in SEEDS])
    print(f"from the compressed pixels, with --pca 50: {from_pixels:.2f} s")
    from sklearnex.svm import SVC as IntelSVC

    for name, svc in (("SVC", SVC(C=10)), ("intelex", IntelSVC(C=10, n_jobs=1))):
        their_fit, start = seconds(partial(svc.fit, x, y)), time.perf_counter()
        error = 1 - svc.score(test_x, test_y)
        their_predict = time.perf_counter() - start
        print(f"{name}: error {error:.2%}")
        print(f"  fit {their_fit:.1f} s: {their_fit / fit:.1f}x")
        print(
            f"  with PCA {their_pca + their_fit:.1f} s: {(their_pca + their_fit) / from_pixels:.1f}x"
        )
        print(f"  predict {their_predict:.2f} s: {their_predict / predict:.0f}x", flush=True)
    job = ["train", "kmetrics", *ksub.save("train", x, y % 2), "--model", "m.h5"]
    one, two = np.min([[ksub(*job, threads=n)["wall"] for n in (1, 2)] for _ in SEEDS], 0)
    print(f"two classes: {one:.2f} s, and {one / two:.2f}x on two threads")


def fashion_errors(ksub: Ksub, data: Path) -> None:
    for restarts in (1, 5):
        job = ["kmetrics", *fashion(data, "train"), "--pca", 50, "--restarts", restarts, "--seed"]
        errors = [test_error(ksub, [*job, seed], fashion(data, "t10k")) for seed in SEEDS]
        show(f"{restarts} restarts", errors)


def probability_scores(probabilities: Matrix, truth: Labels) -> list[float]:
    """The error in %, the log-loss, and the calibration error over 15 bins of confidence."""
    confidence, is_right = probabilities.max(1), probabilities.argmax(1) == truth
    gaps = np.bincount((confidence * 15).astype(int).clip(max=14), confidence - is_right)
    loss = -np.log(probabilities[np.arange(len(truth)), truth].clip(1e-15)).mean()
    return [100 * (1 - is_right.mean()), loss, abs(gaps).sum() / len(truth)]


def varied_classes(ksub: Ksub, data: Path) -> None:
    """The first 70% of each set's rows train."""
    print("set | error | log-loss | calibration error | SVC's error")
    table = []
    for path in sorted((data / "varied").glob("*.npz")):
        x, y = ksub.load(f"{path}:x", "--labels", f"{path}:y")
        y, cut, scores = np.unique(y, return_inverse=True)[1], int(0.7 * len(y)), []
        train, test = ksub.save("train", x[:cut], y[:cut]), ksub.save("test", x[cut:], y[cut:])
        for seed in SEEDS:
            ksub("train", "kmetrics", *train, "--seed", seed, "--model", "m.h5")
            ksub("predict", "m.h5", test[0], "--probabilities", "p.npy")
            scores.append(probability_scores(np.load(ksub.folder / "p.npy"), y[cut:]))
        theirs = 100 * (1 - SVC(C=10).fit(x[:cut], y[:cut]).score(x[cut:], y[cut:]))
        table.append([*np.mean(scores, 0), theirs])
        print(path.stem, *(f"{value:.3f}" for value in table[-1]), sep=" | ", flush=True)
    print("mean", *(f"{value:.3f}" for value in np.mean(table, 0)), sep=" | ")


def many_classes(ksub: Ksub, _: Path) -> None:
    for classes in (100, 1000):
        shape = ["-k", classes, "--dim", 6, "--columns", 64, "--rows", 60 * classes, "--noise", 0.3]
        ksub("synth", "-o", "rows.h5", *shape)
        report = ksub("train", "kmetrics", "rows.h5", "--labels", ":labels", "--model", "m.h5")
        size = (ksub.folder / "m.h5").stat().st_size / 1e6
        print(
            f"{classes} classes: {report['wall']:.1f} s, {report['peak_mb']:.0f} MB, model {size:.1f} MB"
        )
