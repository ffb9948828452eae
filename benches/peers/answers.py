"""From a user's file to an answer: Parquet, novelty, and single rows from Python."""

import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from command import Ksub, mnist, seconds
from sklearn.metrics import roc_auc_score

PAIRS = [(0, 1), (2, 3), (4, 5), (6, 7), (8, 9)]
COLUMNS = 384


def novel_digits(ksub: Ksub, data: Path) -> None:
    (x, y), (test_x, test_y) = (ksub.load(*mnist(data, part)) for part in ("train", "t10k"))
    test = ksub.save("test", test_x, test_y)[0]
    for job in ("train kmetrics --pca 50", "train svm --pca 50", "cluster kmeans -k 8 --pca 50"):
        areas = []
        for pair in PAIRS:
            known = ~np.isin(y, pair)
            ksub(*job.split(), *ksub.save("train", x[known], y[known]), "--model", "m.h5")
            ksub("predict", "m.h5", test, "--table", "t.parquet")
            novelty = pq.read_table(ksub.folder / "t.parquet")["novelty"]
            areas.append(roc_auc_score(np.isin(test_y, pair), novelty))
        print(f"{job}: ROC AUC {np.mean(areas):.3f}, least {min(areas):.3f}", flush=True)


def write_embeddings(path: Path, blocks: int, is_list: bool) -> None:
    """Row groups of 65,536 rows, 100 MB each, under pyarrow's defaults."""
    rows = np.random.default_rng(0).standard_normal((1 << 16, COLUMNS), np.float32)
    columns = {"embedding": pa.FixedSizeListArray.from_arrays(rows.ravel(), COLUMNS)}
    table = pa.table(columns if is_list else {f"c{n}": rows[:, n] for n in range(COLUMNS)})
    with pq.ParquetWriter(path, table.schema) as writer:
        for _ in range(blocks):
            writer.write_table(table)


def parquet_speed(ksub: Ksub, _: Path) -> None:
    path = ksub.folder / "rows.parquet"
    pa.set_cpu_count(1)
    pa.set_io_thread_count(1)
    for is_list in (True, False):
        write_embeddings(path, 1, is_list)
        ksub("cluster", "kmeans", path, "-k", 20, "--restarts", 1, "--epochs", 2, "--model", "m.h5")
        write_embeddings(path, 20, is_list)
        theirs = min(seconds(lambda: pq.read_table(path, use_threads=False)) for _ in range(2))
        print(
            f"{'a list' if is_list else 'columns'}, {path.stat().st_size / 1e9:.1f} GB: pyarrow {theirs:.1f} s"
        )
        for memory in ("8G", "512M"):
            run = ksub("predict", "m.h5", path, "--table", "t.parquet", "--memory", memory)
            read = run["seconds"]["read"]
            print(
                f"  --memory {memory}: read {read:.1f} s, {theirs / read:.2f}x; in all {run['wall']:.1f} s, {run['peak_mb']:.0f} MB"
            )


def single_rows(_: Ksub, data: Path) -> None:
    """Needs the Python package."""
    import ksub

    with np.load(data / "varied/packages.npz") as file:
        x, y = file["x"].astype(np.float32), file["y"]
    for model in (
        ksub.KRBM(14),
        ksub.KMeans(14),
        ksub.KMetricsClassifier(),
        ksub.KFlatsClassifier(),
        ksub.LinearSVM(),
    ):
        model.fit(x, y)
        times = []
        for row in range(2000):
            start = time.perf_counter()
            model.predict(x[row : row + 1])
            times.append(1e6 * (time.perf_counter() - start))
        print(
            f"{type(model).__name__}: median {np.median(times):.0f} µs, mean {np.mean(times):.0f} µs",
            flush=True,
        )
